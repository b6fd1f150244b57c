
; TypeScript's grammar has another name for a field.
(field_definition property: (_) @name @public value: (_)? @value) @definition
