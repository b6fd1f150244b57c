//! Mutants of a whole JavaScript or TypeScript function.

use super::{CRASH_MESSAGE, first_statement};
use crate::inquiry::Splice;
use crate::source::file::{insert, wrap};
use crate::source::{Function, Grammar, SourceFile};

/// It always holds, but TypeScript does not know that, and so checks the code after it as before.
pub const ALWAYS: &str = "Math.PI > 0";

/// Gives a value like `v` that differs in every part. In TypeScript, each `/*any*/` is a type.
const WRONG_VALUE: &str = r#"
function gitreinsWrong(v/*any*/, depth/*any*/ = 0)/*any*/ {
  var inner = function (part/*any*/)/*any*/ { return gitreinsWrong(part, depth + 1); };
  if (typeof v === "boolean") return !v;
  if (typeof v === "number") return v + 1 !== v ? v + 1 || 1 : 1;
  if (typeof v === "bigint") return v.constructor(String(v) + "1");
  if (typeof v === "string") return v + "x";
  if (v === null || typeof v !== "object" || depth > 3) return depth ? v : "wrong";
  if (typeof v.then === "function") return v.then(function (later/*any*/) { return gitreinsWrong(later, depth); });
  if (Array.isArray(v)) return v.map(inner).concat([v.length ? inner(v[0]) : "x"]);
  if (typeof v.getTime === "function") return new Date(v.getTime() + 86400000);
  var copy = Object.create(Object.getPrototypeOf(v));
  Object.keys(v).concat("gitreins").forEach(function (key) {
    Object.defineProperty(copy, key, { value: inner(key in v ? v[key] : key), enumerable: true, writable: true });
  });
  return copy;
}
"#;

pub fn wrong_result(file: &SourceFile, function: &Function) -> Option<Vec<Splice>> {
    let definition = match file.grammar {
        Grammar::JavaScript => WRONG_VALUE.into(),
        _ => {
            format!("\nfunction gitreinsWrong<T>(v: T, depth?: number): T;{}", WRONG_VALUE.replace("/*any*/", ": any"))
        }
    };
    let values = function.returned.iter().chain(function.is_expression.then_some(&function.body));
    let wrapped = values.flat_map(|value| wrap(value, " gitreinsWrong((", "))"));
    // A declaration is hoisted, so at the end it moves no line.
    Some(wrapped.chain([insert(file.text.len(), definition)]).collect())
}

/// `None` for a constructor in TypeScript, which must give each field a value before it returns.
pub fn early_return(file: &SourceFile, function: &Function) -> Option<Vec<Splice>> {
    let nothing = match file.grammar {
        Grammar::JavaScript => "undefined",
        _ if function.name == "constructor" => return None,
        _ if function.returns_value || function.result.is_some() => "undefined as never",
        _ => "",
    };
    Some(vec![first(function, &format!("return {nothing}"), nothing)])
}

pub fn crash(function: &Function) -> Splice {
    let throw = format!("throw new Error(\"{CRASH_MESSAGE}\")");
    first(function, &throw, &format!("(() => {{ {throw}; }})()"))
}

/// Puts `statement` first in the body, or `expression` in the place of an arrow function's.
fn first(function: &Function, statement: &str, expression: &str) -> Splice {
    match function.is_expression {
        true => insert(function.body.start, format!(" {ALWAYS} ? {expression} : ")),
        false => first_statement(function, &format!(";if ({ALWAYS}) {statement};")),
    }
}
