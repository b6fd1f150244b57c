
(public_field_definition name: (_) @name @public value: (_)? @value) @definition
(class_body (method_signature name: (_) @name @public) @definition)
(class_body (_ (accessibility_modifier) @_access name: (_) @private (#eq? @_access "private")))

[(function_signature name: (_) @name)
 (abstract_class_declaration name: (_) @name)
 (interface_declaration name: (_) @name)
 (type_alias_declaration name: (_) @name)
 (enum_declaration name: (_) @name)
 (internal_module name: (_) @name)] @definition

; Everything in a declaration is visible, exported or not.
(ambient_declaration "declare" @omitted) @public
