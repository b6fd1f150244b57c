
; What `__init__.py` imports by name, its package exports.
(import_from_statement name: [(dotted_name) @public (aliased_import alias: (_) @public)] (#match? @public "^[^_]"))
