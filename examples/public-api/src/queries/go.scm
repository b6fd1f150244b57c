; A build constraint stays unread.
((comment) @comment (#not-match? @comment "^//go:build"))
[(interpreted_string_literal) (raw_string_literal)] @string
(source_file [(import_declaration) (type_declaration) (const_declaration) (var_declaration)] @omitted)
(method_declaration receiver: (parameter_list (parameter_declaration name: (_) @omitted)))

[(function_declaration body: (_) @body) (method_declaration body: (_) @body)]
(func_literal body: (_) @body)

(package_clause "package" @name @public) @definition
[(function_declaration name: (_) @name)
 (type_spec name: (_) @name)
 (type_alias name: (_) @name)
 (field_declaration name: (_) @name)] @definition
[(const_spec (identifier) @name value: (_)? @value) (var_spec (identifier) @name value: (_)? @value)] @definition
(method_declaration
  receiver: (parameter_list (parameter_declaration type: [
    (type_identifier) @owner
    (generic_type type: (_) @owner)
    (pointer_type [(type_identifier) @owner (generic_type type: (_) @owner)])]))
  name: (_) @name) @definition

([(function_declaration name: (_) @public)
  (method_declaration name: (_) @public)
  (type_spec name: (_) @public)
  (type_alias name: (_) @public)
  (field_declaration name: (_) @public)
  (const_spec (identifier) @public)
  (var_spec (identifier) @public)]
 (#match? @public "^\\p{Lu}"))
