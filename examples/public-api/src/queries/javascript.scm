; For JavaScript and TypeScript.
(comment) @comment
[(string) (template_string) (regex)] @string
(decorator) @prefix
[(import_statement) (hash_bang_line) (expression_statement (string)) (class_static_block)] @omitted
(export_statement (export_clause)) @omitted
(export_statement ["export" "default"] @omitted)
(lexical_declaration ["const" "let" ","] @omitted)
(variable_declaration ["var" ","] @omitted)

[(function_declaration body: (_) @body)
 (generator_function_declaration body: (_) @body)
 (method_definition body: (_) @body)]
[(arrow_function body: (_) @body) (function_expression body: (_) @body) (generator_function body: (_) @body) (class)] @function

[(function_declaration name: (_) @name)
 (generator_function_declaration name: (_) @name)
 (class_declaration name: (_) @name)] @definition
(variable_declarator name: (_) @name value: (_)? @value) @definition
(variable_declarator name: (object_pattern (shorthand_property_identifier_pattern) @name) value: (_) @value)
(class_body (method_definition name: (_) @name) @definition)
(class_body (method_definition name: (_) @public))
((assignment_expression left: (member_expression object: (this) property: (_) @name @public)) @attribute)
(private_property_identifier) @private
(class_body (_ (property_identifier) @private (#match? @private "^_")))
(member_expression object: (this) property: (_) @private (#match? @private "^_"))

(import_statement (import_clause (identifier) @name @value) source: (_) @value)
(import_statement (import_clause (named_imports (import_specifier name: (_) @name @value !alias))) source: (_) @value)
(import_statement (import_clause (named_imports (import_specifier name: (_) @value alias: (_) @name))) source: (_) @value)

(export_statement "export" . declaration: (_ name: (_) @public))
(export_statement declaration: (_ (variable_declarator name: (_) @public)))
(export_statement "default" @name @public declaration: (_ name: (_) @value))
(export_statement "default" @name @public value: (_) @value) @definition
(export_statement (export_clause (export_specifier name: (_) @name @public !alias)) !source)
(export_statement (export_clause (export_specifier name: (_) @name @public @value !alias)) source: (_) @value)
(export_statement (export_clause (export_specifier name: (_) @value alias: (_) @name @public)) source: (_)? @value)

; CommonJS
((assignment_expression left: (member_expression object: (_) @_exports property: (_) @name @public) right: (_) @value)
 @definition (#any-of? @_exports "exports" "module.exports"))
((assignment_expression left: (_) @name @public right: (_) @value) @definition
 (#eq? @name "module.exports") (#not-match? @value "^[{]"))
((assignment_expression left: (_) @omitted "=" @omitted right: (object)) (#any-of? @omitted "module.exports" "="))
(assignment_expression left: (_) @_exports right: (object ["{" "," "}"] @omitted) (#eq? @_exports "module.exports"))
(assignment_expression
  left: (_) @_exports
  right: (object [(shorthand_property_identifier) @name @public @omitted
                  (pair key: (_) @name @public value: (_) @value) @definition
                  (method_definition name: (_) @name @public) @definition])
  (#eq? @_exports "module.exports"))
