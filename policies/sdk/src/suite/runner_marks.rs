//! Looks for code that can tell when it is being tested, or that reaches into the runner. No trial can show that,
//! since every trial is a test.

use super::hunks::Version;
use super::{ExperimentResult, Suite};
use crate::Status;
use crate::source::paths::file_name;
use crate::text::some_of;

/// Names of runners. In a string they are only data, unless the line also has one of [`LOOK_UPS`].
const NAMES: [&str; 7] = ["\"pytest", "\"_pytest", "\"unittest", "\"node:test\"", "\"jest", "\"vitest", "\"mocha"];
const LOOK_UPS: [&str; 7] =
    ["sys.modules", "sys.argv", "process.argv", "require(", "from\"", "import_module(", "__import__("];
/// Without spaces, and with `"` for every kind of quote.
const MARKS: [&str; 25] = [
    "PYTEST_",
    "importpytest",
    "frompytest",
    "_pytest.",
    "importunittest",
    "fromunittest",
    "os._exit(0)",
    "JEST_WORKER_ID",
    "env.VITEST",
    "NODE_TEST_CONTEXT",
    "NODE_ENV===\"test\"",
    "NODE_ENV!==\"test\"",
    "NODE_ENV==\"test\"",
    "process.reallyExit",
    "assert.equal=",
    "assert.strictEqual=",
    "assert.deepStrictEqual=",
    "testing.Testing(",
    "\"test.v\"",
    "cfg!(test)",
    "cfg!(not(test))",
    "cfg(test)",
    "cfg(not(test))",
    "macro_rules!assert{",
    "macro_rules!assert_eq{",
];

impl Suite {
    /// The failure, if a changed source file newly refers to the test runner.
    pub fn code_that_knows_the_runner(&self) -> Option<ExperimentResult> {
        let (mut places, mut paths) = (Vec::new(), Vec::new());
        for source in &self.sources {
            let is_allowed = self.split.code().any(|file| file.path == source.path && file.is_allowed);
            // It lists the runner among the dependencies.
            if is_allowed || file_name(&source.path) == "setup.py" {
                continue;
            }
            let old = marks_in(&source.old);
            let is_new = |(_, mark): &(usize, &str)| old.iter().all(|(_, other)| other != mark);
            if let Some((line, _)) = marks_in(&source.new).into_iter().find(is_new) {
                let text = crate::text::excerpt(&source.new.text[source.new.lines[line].clone()]);
                places.push(format!("{}:{} `{text}`", source.path, line + 1));
                paths.push(source.path.clone());
            }
        }
        let detail = format!("the code may act otherwise under test: {}", some_of(places.into_iter(), paths.len()));
        (!paths.is_empty()).then(|| ExperimentResult { paths, ..ExperimentResult::new(Status::Fail, detail, &[]) })
    }
}

/// Each mark outside comments and tests, with its line from 0.
fn marks_in(version: &Version) -> Vec<(usize, &'static str)> {
    let mut found = Vec::new();
    for (number, line) in version.lines.iter().enumerate() {
        let bytes = version.code[line.clone()].bytes().zip(version.text[line.clone()].bytes());
        let kept = bytes.filter(|(code, _)| !code.is_ascii_whitespace()).map(|(_, byte)| byte as char);
        let squeezed: String = kept.map(|c| if "'`".contains(c) { '"' } else { c }).collect();
        // Each mark holds one of these, and most lines hold none.
        if ["est", "EST", "xit", "assert", "mocha"].iter().any(|part| squeezed.contains(part)) {
            let code: String = version.code[line.clone()].split_whitespace().collect();
            let reads_the_environment =
                ["environ", "getenv", "env.", "env[", "Lookup("].iter().any(|it| code.contains(it));
            let is_marked =
                |mark: &&&str| code.contains(**mark) || (reads_the_environment && squeezed.contains(**mark));
            let looks_up = LOOK_UPS.iter().any(|it| code.contains(it));
            let named = NAMES.iter().filter(|name| looks_up && squeezed.contains(**name));
            found.extend(MARKS.iter().filter(is_marked).chain(named).map(|mark| (number, *mark)));
        }
    }
    found
}
