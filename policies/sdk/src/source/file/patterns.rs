//! The queries for a file's outline. Every language uses the same names for its captures:
//!
//! | Capture | Is |
//! | --- | --- |
//! | `function` | Anything that `return` leaves, with its `body`, and perhaps its `name` and declared `result` |
//! | `labelled` | A function that takes its `name` or its `whole` range from the code around it |
//! | `returned` | A value that is returned or yielded |
//! | `preamble` | What must stay first in a function's body |
//! | `part` | The type of one of a Go function's results, perhaps with its `name` |
//! | `definition` | Anything else with a `name` |
//! | `statement` | A statement of the file or of a `block`, or a Rust attribute |
//! | `block` | A Python class or a Rust `mod` or `impl`, with its `body` |
//! | `test`, `group` | A JavaScript test, with its `name` and `body`, and something that holds tests |

use crate::source::Grammar;

const PYTHON: &str = r#"
(function_definition name: (_) @name body: (_) @body) @function
(lambda body: (_) @body) @function
(decorated_definition definition: (function_definition) @labelled) @whole
(assignment left: (identifier) @name right: (lambda) @labelled) @whole
(return_statement [(expression) (expression_list)] @returned)
(yield [(expression) (expression_list)] @returned)
(function_definition body: (block . (expression_statement . [(string) (concatenated_string)] .) @preamble))
(class_definition name: (_) @name) @definition
(class_definition body: (_) @body) @block
(module (expression_statement (assignment left: (identifier) @name) @definition))
(class_definition body: (block (expression_statement (assignment left: (identifier) @name) @definition)))
(type_alias_statement left: (_) @name) @definition
(module (_) @statement (#not-match? @statement "^#"))
"#;

/// TypeScript has `RESULT` and JavaScript does not.
const JAVASCRIPT_AND_TYPESCRIPT: &str = r#"
(function_declaration name: (_) @name RESULT body: (_) @body) @function
(generator_function_declaration name: (_) @name RESULT body: (_) @body) @function
(method_definition name: (_) @name RESULT body: (_) @body) @function
(function_expression name: (_)? @name RESULT body: (_) @body) @function
(generator_function name: (_)? @name RESULT body: (_) @body) @function
(arrow_function RESULT body: (_) @body) @function
(variable_declarator name: (identifier) @name value: ANONYMOUS @labelled) @whole
(pair key: (_) @name value: ANONYMOUS @labelled) @whole
(assignment_expression left: (member_expression property: (_) @name) right: ANONYMOUS @labelled) @whole
(return_statement [(expression) (sequence_expression)] @returned)
(yield_expression (expression) @returned)
(method_definition body: (statement_block (expression_statement (call_expression function: (super))) @preamble))
(class_declaration name: (_) @name) @definition
(program [(lexical_declaration (variable_declarator name: (identifier) @name) @definition)
          (variable_declaration (variable_declarator name: (identifier) @name) @definition)])
(export_statement [(lexical_declaration (variable_declarator name: (identifier) @name) @definition)
                   (variable_declaration (variable_declarator name: (identifier) @name) @definition)])
(export_specifier alias: (_) @name) @definition
(assignment_expression
  left: (member_expression object: (_) @_object property: (_) @name)
  (#any-of? @_object "exports" "module.exports")) @definition
(program (_) @statement (#not-match? @statement "^/[/*]"))
(call_expression
  function: (_) @_callee
  arguments: (arguments . (_) @name [(arrow_function body: (_) @body) (function_expression body: (_) @body)])
  (#match? @_callee "^([xf]?it|x?test|specify|[A-Za-z]+[.]test)MODIFIERS")) @test
(call_expression
  function: (_) @_callee
  arguments: (arguments . (_) [(arrow_function) (function_expression)])
  (#match? @_callee "^([xf]?describe|suite|test[.]describe)MODIFIERS")) @group
(if_statement condition: (_) @_condition !alternative (#eq? @_condition "(import.meta.vitest)")) @group
"#;

const ANONYMOUS: &str = "[(arrow_function) (function_expression) (generator_function)]";
/// What may follow `test` or `describe`, up to the bracket before the title.
const MODIFIERS: &str = "([.](only|skip|todo|each|for|concurrent|serial|sequential|failing|fails|fail|fixme|skipIf|runIf)\
    ([(`](?s:.*))?)*$";

const JAVASCRIPT: &str = r#"
(field_definition property: (_) @name value: ANONYMOUS @labelled) @whole
(field_definition property: (_) @name) @definition
"#;

const TYPESCRIPT: &str = r#"
(public_field_definition name: (_) @name value: ANONYMOUS @labelled) @whole
[(public_field_definition name: (_) @name) (abstract_class_declaration name: (_) @name)
 (interface_declaration name: (_) @name) (type_alias_declaration name: (_) @name)
 (enum_declaration name: (_) @name)] @definition
"#;

const RUST: &str = r#"
(function_item name: (_) @name return_type: (_)? @result body: (_) @body) @function
(closure_expression body: (_) @body) @function
(async_block (block) @body) @function
(return_expression (_expression) @returned)
(function_item body: (block (inner_attribute_item) @preamble))
(function_item body: (block (line_comment inner: (_)) @preamble))
[(struct_item name: (_) @name) (enum_item name: (_) @name) (union_item name: (_) @name) (trait_item name: (_) @name)
 (type_item name: (_) @name) (const_item name: (_) @name) (static_item name: (_) @name) (mod_item name: (_) @name)
 (macro_definition name: (_) @name) (function_signature_item name: (_) @name) (enum_variant name: (_) @name)
 (field_declaration name: (_) @name)] @definition
[(mod_item body: (_) @body) (impl_item body: (_) @body)] @block
(source_file (_) @statement (#not-match? @statement "^/[/*]"))
(declaration_list (_) @statement (#not-match? @statement "^/[/*]"))
"#;

const GO: &str = r#"
(function_declaration name: (_) @name result: (_)? @result body: (_) @body) @function
(method_declaration name: (_) @name result: (_)? @result body: (_) @body) @function
(func_literal result: (_)? @result body: (_) @body) @function
(function_declaration result: (parameter_list (parameter_declaration name: (identifier)? @name type: (_) @part)))
(method_declaration result: (parameter_list (parameter_declaration name: (identifier)? @name type: (_) @part)))
(func_literal result: (parameter_list (parameter_declaration name: (identifier)? @name type: (_) @part)))
[(type_spec name: (_) @name) (type_alias name: (_) @name) (const_spec name: (identifier) @name)
 (var_spec name: (identifier) @name) (field_declaration name: (field_identifier) @name)] @definition
(source_file (_) @statement (#not-match? @statement "^/[/*]"))
"#;

pub fn of(grammar: Grammar) -> String {
    let script = |result: &str, own: &str| {
        let patterns = [JAVASCRIPT_AND_TYPESCRIPT, own].concat();
        patterns.replace("RESULT", result).replace("ANONYMOUS", ANONYMOUS).replace("MODIFIERS", MODIFIERS)
    };
    match grammar {
        Grammar::Python => PYTHON.into(),
        Grammar::JavaScript => script("", JAVASCRIPT),
        Grammar::TypeScript | Grammar::Tsx => script("return_type: (_)? @result", TYPESCRIPT),
        Grammar::Rust => RUST.into(),
        Grammar::Go => GO.into(),
    }
}
