//! Mutants of a whole Python function.

use super::CRASH_MESSAGE;
use crate::inquiry::Splice;
use crate::source::file::{holds, insert, wrap};
use crate::source::{Function, SourceFile};

/// Gives a value like `v` that differs in every part. The file may have its own `list` or `str`, hence `builtins`.
const WRONG_VALUE: &str = r#"def _gitreins_wrong(v, depth=0):
    import builtins as b, copy, datetime, enum, numbers, os, types
    inner = lambda part: _gitreins_wrong(part, depth + 1)
    kind = b.type(v)
    if kind is b.bool: return not v
    if b.isinstance(v, enum.Enum): return b.next((other for other in kind if other is not v), "wrong")
    if b.isinstance(v, numbers.Number): return (v + 1 or v + 2) if v == v and v + 1 != v else kind(1)
    if b.isinstance(v, b.str): return v + "x"
    if b.isinstance(v, (b.bytes, b.bytearray)): return v + b"x"
    if b.isinstance(v, (datetime.date, datetime.timedelta)): return v + datetime.timedelta(1)
    if b.isinstance(v, os.PathLike): return kind(os.fspath(v) + "x")
    if depth > 3: return v
    if b.isinstance(v, b.tuple): return b.tuple.__new__(kind, [inner(part) for part in v] or ["x"])
    if kind in (b.list, b.set, b.frozenset):
        parts = [inner(part) for part in v]
        return kind(parts + [inner(parts[0]) if parts else "x"])
    if b.isinstance(v, b.dict):
        other = copy.copy(v)
        for key, part in v.items() or [("x", "")]: other[key] = inner(part)
        return other if other != v else {**v, "x": "x"}
    if b.isinstance(v, types.GeneratorType): return (inner(part) for part in v)
    if b.getattr(v, "__dict__", None) and not b.callable(v):
        try:
            other = copy.copy(v)
            for key, part in b.list(v.__dict__.items()): other.__dict__[key] = inner(part)
            return other
        except b.Exception: pass
    return v if depth else "wrong"
"#;

pub fn wrong_result(file: &SourceFile, function: &Function) -> Option<Vec<Splice>> {
    let outermost = file.statements.iter().find(|statement| holds(statement, &function.range))?;
    // After a `;` there is no room for a definition.
    let before = file.slice(&(0..outermost.start)).trim_start_matches('\u{feff}');
    if !before.is_empty() && !before.ends_with('\n') {
        return None;
    }
    let values = function.returned.iter().chain(function.is_expression.then_some(&function.body));
    let wrapped = values.flat_map(|value| wrap(value, " _gitreins_wrong((", "))"));
    Some([insert(outermost.start, WRONG_VALUE)].into_iter().chain(wrapped).collect())
}

pub fn early_return(file: &SourceFile, function: &Function) -> Vec<Splice> {
    vec![first(file, function, "return", "None")]
}

pub fn crash(file: &SourceFile, function: &Function) -> Splice {
    let error = format!("RuntimeError('{CRASH_MESSAGE}')");
    first(file, function, &format!("raise {error}"), &format!("(_ for _ in ()).throw({error})"))
}

/// Puts `statement` first in the body, or `expression` in the place of a lambda's. The rest stays, so that a generator
/// is still one.
fn first(file: &SourceFile, function: &Function, statement: &str, expression: &str) -> Splice {
    let start = function.body.start;
    let indent = file.slice(&(file.line_start(start)..start));
    match function.preamble_end {
        _ if function.is_expression => insert(start, format!(" {expression} if 1 else ")),
        // The docstring stays first, since it may hold the function's tests.
        Some(end) => insert(end, format!("; {statement}")),
        None if indent.trim().is_empty() => insert(start, format!("{statement}\n{indent}")),
        None => insert(start, format!("{statement}; ")),
    }
}
