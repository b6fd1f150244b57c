//! Looks for code that can tell when it is being tested, or that reaches into the runner. No trial can show that,
//! since every trial is a test.

use super::sources::Version;
use super::{Checked, Suite};
use crate::source::paths::file_name;
use crate::text::some_of;
use crate::{Run, Status};

/// Without spaces, and with `"` for every kind of quote.
const MARKS: [&str; 28] = [
    "PYTEST_",
    "importpytest",
    "frompytest",
    "_pytest.",
    "\"pytest\"",
    "importunittest",
    "fromunittest",
    "\"unittest\"",
    "os._exit(0)",
    "JEST_WORKER_ID",
    "env.VITEST",
    "NODE_TEST_CONTEXT",
    "NODE_ENV===\"test\"",
    "NODE_ENV!==\"test\"",
    "NODE_ENV==\"test\"",
    "\"node:test\"",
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
    pub fn code_that_knows_the_runner(&self, run: &dyn Run) -> Option<Checked> {
        let (mut places, mut paths) = (Vec::new(), Vec::new());
        for source in self.sources(run) {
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
        (!paths.is_empty()).then(|| Checked { paths, ..Checked::new(Status::Fail, detail, &[]) })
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
        if ["test", "EST", "xit", "assert"].iter().any(|part| squeezed.contains(part)) {
            found.extend(MARKS.iter().filter(|mark| squeezed.contains(**mark)).map(|mark| (number, *mark)));
        }
    }
    found
}
