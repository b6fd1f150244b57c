//! What a test does when this machine lacks something that it needs.

use std::env;
use std::io::{self, Write};

/// Fails the test if `CI` is set, and otherwise says that checks were left out.
#[track_caller]
pub fn skip_for_lack_of(need: &str) {
    assert!(env::var_os("CI").is_none(), "this test needs {need}");
    // The test harness would swallow `eprintln!`.
    let _ = writeln!(io::stderr(), "skipped checks that need {need}");
}
