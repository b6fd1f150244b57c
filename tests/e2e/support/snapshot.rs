//! Compares what commands print with a file in `tests/snapshots/`, so that a change of wording shows in review.
//!
//! With `INSTA_UPDATE=always`, the files are written instead.

use std::env;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::{Outcome, World, in_tests};

/// What differs between two runs of one command, and the text that stands for it.
static VARYING: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let patterns = [
        (r"127\.0\.0\.1:\d+", "[ADDRESS]"),
        (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|\+00:00)?", "[TIME]"),
        (r"\d{4}-\d\d-\d\d", "[DAY]"),
        (r"\b\d+(\.\d)? s\b|\b\d+ min( \d+ s)?\b", "[DURATION]"),
        (r#""elapsed_ms": \d+"#, r#""elapsed_ms": [DURATION]"#),
    ];
    patterns.into_iter().map(|(pattern, text)| (Regex::new(pattern).unwrap(), text)).collect()
});
static HEX_DIGITS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b[0-9a-f]{7,64}\b").unwrap());

pub fn is_updating_snapshots() -> bool {
    env::var_os("INSTA_UPDATE").is_some_and(|value| value == "always")
}

/// The commands run in one world, each with its exit code and output.
#[must_use = "a snapshot checks nothing until `check`"]
pub struct Snapshot<'a> {
    world: &'a World,
    commands: Vec<String>,
}

impl<'a> Snapshot<'a> {
    pub fn of(world: &'a World) -> Self {
        Self { world, commands: Vec::new() }
    }

    /// Runs the binary, and adds the result. JSON is spread over lines, so that a difference is easy to find.
    #[track_caller]
    pub fn run(&mut self, arguments: &[&str]) -> &mut Self {
        let Outcome { code, stdout, stderr, .. } = self.world.run(arguments);
        let stdout = serde_json::from_str::<Value>(&stdout).map_or(stdout, |document| format!("{document:#}\n"));
        let quoted = |word: &&str| if word.contains(' ') { format!("'{word}'") } else { word.to_string() };
        let typed: Vec<String> = arguments.iter().map(quoted).collect();
        let mut text = format!("$ gitreins-host {}\nexit {code}\n", typed.join(" "));
        for (name, output) in [("stdout", stdout), ("stderr", stderr)] {
            if !output.is_empty() {
                text += &format!("--- {name}\n{output}");
            }
        }
        self.commands.push(text);
        self
    }

    /// Compares the results with `tests/snapshots/NAME.snap`, leaving aside paths, times and ids.
    #[track_caller]
    pub fn check(&self, name: &str) {
        let root = self.world.repo.parent().unwrap().to_str().unwrap();
        let mut text = self.commands.join("\n").replace(root, "[ROOT]");
        for (pattern, replacement) in VARYING.iter() {
            text = pattern.replace_all(&text, *replacement).into_owned();
        }
        // A round number, such as a cap on tokens, is no id.
        let id = |found: &Captures| if found[0].ends_with("000000") { found[0].to_owned() } else { "[ID]".into() };
        check_snapshot(name, &HEX_DIGITS.replace_all(&text, id));
    }
}

/// Compares `actual`, as it is, with `tests/snapshots/NAME.snap`.
#[track_caller]
pub fn check_snapshot(name: &str, actual: &str) {
    let path = in_tests("snapshots").join(name);
    insta::with_settings!({snapshot_path => path.parent().unwrap(), prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(path.file_name().unwrap().to_str().unwrap(), actual);
    });
}
