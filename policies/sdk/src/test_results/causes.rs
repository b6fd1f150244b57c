//! Tells a failure that only says "no such name" from one that says something about behaviour.

/// What compilers and interpreters say of a module, function, field or parameter that does not exist.
const MISSING_NAME: &[&str] = &[
    // Python
    "ModuleNotFoundError",
    "cannot import name",
    "has no attribute",
    "does not have the attribute",
    "unexpected keyword argument",
    "positional arguments but",
    "positional argument but",
    // Python and JavaScript
    "is not defined",
    // JavaScript and TypeScript
    "is not a function",
    "is not a constructor",
    "does not provide an export named",
    "Named export '",
    "Cannot find module",
    "Failed to load url",
    "Failed to resolve import",
    "has no exported member",
    "does not exist on type",
    // Go
    "undefined: ",
    "has no field or method",
    "unknown field",
    "too many arguments in call",
    "not enough arguments in call",
    "no required module provides package",
    "is not in std",
    "no non-test Go files",
    // Java
    "cannot find symbol",
];

/// rustc's codes for the same.
const MISSING_IN_RUST: &[&str] = &[
    "E0026", "E0061", "E0405", "E0407", "E0412", "E0422", "E0425", "E0432", "E0433", "E0531", "E0559", "E0560",
    "E0583", "E0599", "E0603", "E0609", "E0624",
];

pub(super) fn is_missing_name(cause: &str) -> bool {
    if let Some(code) = rust_error_code(cause) {
        return MISSING_IN_RUST.contains(&code);
    }
    // The first is a wrong value. The second may quote any message.
    let about_behaviour = cause.contains("'NoneType' object") || cause.starts_with("assert ");
    !about_behaviour && MISSING_NAME.iter().any(|words| cause.contains(words))
}

fn rust_error_code(line: &str) -> Option<&str> {
    line.split_once("error[")?.1.split_once("]: ").map(|(code, _)| code).filter(|code| code.starts_with('E'))
}

/// Why something failed, if this line of console text says so.
pub(super) fn cause<'a>(line: &'a str, previous: &str) -> Option<&'a str> {
    if let Some(words) = line.strip_prefix("E   ") {
        return (!previous.starts_with("E ") && previous != "E").then(|| words.trim());
    }
    let words = line.trim_start_matches(['#', ' ']);
    let is_from_go = words.split(' ').next().is_some_and(|place| place.contains(".go:"));
    let is_from_rust = rust_error_code(line).is_some() || line.contains(" panicked at ");
    // TAP also gives an error to a group or a file around the test.
    let is_from_tap = line.contains("  error: ") && !line.ends_with("test failed'") && !line.ends_with("tests failed'");
    let is_from_the_loader = words.starts_with("ImportError: Failed to import test module");
    ((is_exception(words) && !is_from_the_loader) || is_from_go || is_from_rust || is_from_tap).then_some(words)
}

/// Whether a line starts as an exception does, such as `TypeError: …` or `Error [ERR_X]: …`.
fn is_exception(line: &str) -> bool {
    let name = line.split([':', ' ']).next().unwrap_or_default();
    (name.ends_with("Error") || name.ends_with("Exception")) && line.contains(": ")
}
