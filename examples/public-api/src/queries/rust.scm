[(line_comment) (block_comment)] @comment
[(string_literal) (raw_string_literal)] @string
(attribute_item) @prefix
([(attribute_item (attribute . (identifier) @_name)) (inner_attribute_item (attribute . (identifier) @_name))] @omitted
 (#any-of? @_name "allow" "expect" "warn" "deny" "forbid" "doc" "inline" "cold" "must_use" "track_caller"))
(parameter (mutable_specifier) @omitted)

[(function_item body: (_) @body) (const_item value: (_) @body) (static_item value: (_) @body)]
[(function_item name: (_) @name)
 (function_signature_item name: (_) @name)
 (struct_item name: (_) @name)
 (union_item name: (_) @name)
 (enum_item name: (_) @name)
 (trait_item name: (_) @name)
 (type_item name: (_) @name)
 (const_item name: (_) @name)
 (static_item name: (_) @name)
 (mod_item name: (_) @name)] @definition
[(enum_item body: (_) @whole) (trait_item body: (_) @whole)]
(_ (visibility_modifier) @_visibility name: (_) @public (#eq? @_visibility "pub"))

; Public fields stay in a struct's signature, since a new one breaks code that builds the struct.
; A private one is named by its whole text, so that a method may have the same name.
((field_declaration) @name @definition (#not-match? @definition "^pub\\s"))

(macro_definition name: (_) @name (macro_rule) @value) @definition
((attribute_item (attribute . (identifier) @_name)) . [(attribute_item) (line_comment)]* . (macro_definition name: (_) @public)
 (#eq? @_name "macro_export"))

(impl_item !trait type: [(generic_type type: (_) @name) (type_identifier) @name (scoped_type_identifier) @name]) @block
(impl_item trait: (_) @name @public type: (generic_type type: (_) @owner)) @definition
((impl_item trait: (_) @name @public type: (_) @owner) @definition (#not-match? @owner "^[\\w:]+<"))
(impl_item trait: (_) body: (declaration_list (type_item name: (_) @public)))

; `pub use a::*` stays unread.
((use_declaration) @omitted (#not-match? @omitted "^pub\\s[^*]*[*]"))
((attribute_item) @omitted . (use_declaration) @_use (#match? @_use "^use"))
((use_declaration (visibility_modifier) @_visibility) @public (#eq? @_visibility "pub"))
(use_declaration argument: (identifier) @name)
(use_declaration argument: (scoped_identifier path: (_) @value name: (_) @name @value))
(scoped_use_list path: (_) @value list: (use_list [(identifier) (self)] @name @value))
(use_list (scoped_identifier path: (_) @value name: (_) @name @value))
(use_as_clause path: (_) @value alias: (_) @name)
