(comment) @comment
(string) @string
(decorator) @prefix
[(pass_statement) (import_statement) (future_import_statement) (expression_statement [(string) (ellipsis)])] @omitted
(import_from_statement name: (_)) @omitted
((if_statement condition: (comparison_operator . (identifier) @_left)) @omitted @body (#eq? @_left "__name__"))

(function_definition name: (_) @name body: (_) @body) @definition
(class_definition name: (_) @name) @definition
(lambda body: (_) @body) @function

; A class's annotated fields stay in its signature, since they may be its constructor's parameters.
((assignment left: (identifier) @name !type right: (_) @value) @definition (#not-eq? @name "__all__"))
(module (expression_statement (assignment left: (identifier) @name type: (_) right: (_)? @value) @definition)
  (#not-eq? @name "__all__"))
(class_definition body: (block (expression_statement
  (assignment left: (identifier) @name type: (_) (#match? @name "^_")) @definition)))
((assignment left: (attribute object: (identifier) @_self attribute: (_) @name)) @attribute (#eq? @_self "self"))

(import_from_statement module_name: (_) @value name: (dotted_name) @name @value)
(import_from_statement module_name: (_) @value name: (aliased_import name: (_) @value alias: (_) @name))

([(function_definition name: (_) @public)
  (class_definition name: (_) @public)
  (assignment left: (identifier) @public)
  (assignment left: (attribute attribute: (_) @public))]
 (#match? @public "^([^_]|__.+__$)"))

; A name in `__all__` is public, and must stay in the list.
((assignment left: (identifier) @_all right: [(list) (tuple)]) @omitted (#eq? @_all "__all__"))
(assignment left: (identifier) @_all right: (_ (string (string_content) @name @public)) (#eq? @_all "__all__"))
(assignment left: (identifier) @owner right: (_ (string (string_content) @name)) (#eq? @owner "__all__"))
