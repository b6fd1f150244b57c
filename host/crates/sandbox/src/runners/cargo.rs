//! The stand-in for `cargo test` and `cargo nextest run`.
//!
//! Stable Rust has no report for `cargo test`, so the stand-in reads the whole of its output as it comes.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;

use super::report::{Report, State, Test};
use super::settings::{OnFailure, functions};
use super::stand_in::{Call, show};

const NEXTEST_TESTS_FAILED: i32 = 100;
/// With these, a program reads the output, or no test runs.
const LEFT_ALONE: [&str; 8] = ["--message-format", "--format", "--no-run", "--list", "--help", "-h", "--version", "-V"];

pub fn run(mut call: Call) -> Result<ExitCode> {
    let is_word = |(_, it): &(usize, String)| !it.starts_with(['-', '+']);
    let words = call.arguments.iter().map(|it| it.to_string_lossy().into_owned()).enumerate().filter(is_word);
    let words: Vec<_> = words.take(2).collect();
    let (after, is_nextest) = match &words.iter().map(|(at, word)| (at + 1, &**word)).collect::<Vec<_>>()[..] {
        _ if call.has(&LEFT_ALONE) => return call.exec(),
        [(after, "test" | "t"), ..] => (*after, false),
        [(_, "nextest"), (after, "run" | "r")] => (*after, true),
        _ => return call.exec(),
    };
    call.hide_hooks();
    let mut report = Report::begin(&call.settings, if is_nextest { "nextest" } else { "cargo test" })?;
    let selected = call.settings.request.selected_in(".rs");
    if selected.as_ref().is_some_and(Vec::is_empty) {
        return report.end().map(|()| ExitCode::SUCCESS);
    }
    let filters: Vec<String> = selected.and_then(|it| functions(&it)).into_iter().flatten().map(Into::into).collect();
    if !filters.is_empty() && !call.has(&["--exact"]) {
        call.variables.push(("NEXTEST_NO_TESTS".into(), Some("pass".into())));
        call.push((!call.has(&["--"])).then_some("--"));
        call.push(filters);
    }
    if let Some(on_failure) = call.on_failure().filter(|_| !call.has(&["--max-fail"])) {
        call.remove(&["--no-fail-fast", "--fail-fast"]);
        call.insert(after, (on_failure == OnFailure::Continue).then_some("--no-fail-fast"));
    }
    let junit = call.settings.report_path("xml");
    if is_nextest {
        let config = call.settings.folder.join(junit.with_extension("toml").file_name().unwrap_or_default());
        fs::write(&config, format!("[profile.default.junit]\npath = {}\n", serde_json::to_string(&junit)?))?;
        call.insert(after, [format!("--tool-config-file=gitreins:{}", config.display())]);
    } else {
        // A quiet run names no test.
        call.remove(&["-q", "--quiet"]);
    }

    let mut output = Output { reads_tests: !is_nextest, ..Output::default() };
    let code = call.follow(true, |line| {
        show(line);
        let line = anstream::adapter::strip_str(&String::from_utf8_lossy(line)).to_string();
        output.read(line.trim_end());
        output.ended.drain(..).try_for_each(|test| report.add(placed(&call, test)))
    })?;
    output.end_program(false);
    output.ended.drain(..).try_for_each(|test| report.add(placed(&call, test)))?;
    if !output.broke_off {
        report.end()?;
    }
    // The project's own config sends nextest's report elsewhere, or cargo gave up before it built anything.
    let has_no_tests = if is_nextest { !junit.exists() } else { !output.has_begun };
    // A failure in a run that succeeded is something that a test printed.
    if if report.has_failure { code == 0 } else { has_no_tests } {
        report.withdraw()?;
        return call.exit(code, false);
    }
    call.exit(code, report.has_failure || (is_nextest && code == NEXTEST_TESTS_FAILED))
}

/// Cargo's paths start at the workspace, which is this folder or one above it.
fn placed(call: &Call, test: Test) -> Test {
    let here = std::env::current_dir().unwrap_or_default();
    let in_tree = |file: String| here.ancestors().find_map(|folder: &Path| call.settings.in_tree(&folder.join(&file)));
    let file = test.file.and_then(in_tree);
    Test { line: test.line.filter(|_| file.is_some()), file, ..test }
}

/// Reads the compiler's errors, and what each test program prints.
#[derive(Default)]
struct Output {
    reads_tests: bool,
    /// The tests that are ready for the report.
    ended: Vec<Test>,
    /// The compiler's errors so far. A build script may print such lines and succeed.
    errors: Vec<Test>,
    program: String,
    /// The tests of the program that is running.
    tests: Option<Vec<Test>>,
    /// Under `--nocapture`, a test's own output parts its name from its result.
    started: Option<String>,
    /// The test whose captured output is being printed.
    quoted: Option<String>,
    /// How many runs, which the tests themselves have started, are printing.
    inner_runs: u32,
    has_begun: bool,
    broke_off: bool,
}

impl Output {
    fn read(&mut self, line: &str) {
        if self.tests.is_some() && self.quoted.is_none() && line.contains("process didn't exit successfully: ") {
            self.end_program(false);
        } else if self.tests.is_some() && self.quoted.is_none() && starts_a_program(line) {
            self.inner_runs += 1;
        } else if self.inner_runs > 0 {
            self.inner_runs -= u32::from(line.starts_with("test result: "));
        } else if let Some(name) = line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----")) {
            self.quoted = self.tests.is_some().then(|| stable_name(name).into());
        } else if self.quoted.is_some() {
            self.read_quoted(line);
        } else if self.tests.is_some() {
            self.read_result(line);
        } else if let Some(program) = program_name(line) {
            self.program = program;
        } else if starts_a_program(line) && self.reads_tests {
            (self.tests, self.has_begun) = (Some(Vec::new()), true);
        } else if line.starts_with("error: could not compile `") {
            self.ended.append(&mut self.errors);
        } else if line.starts_with("error[") || line.starts_with("error: ") {
            self.errors.push(Test { message: line.into(), ..Test::default() });
        } else if let Some(place) = line.trim_start().strip_prefix("--> ")
            && let Some(error) = self.errors.last_mut().filter(|error| error.file.is_none())
        {
            set_place(error, place);
            error.suite = error.file.clone().unwrap_or_default();
        }
    }

    fn read_quoted(&mut self, line: &str) {
        if line == "failures:" || line == "successes:" {
            self.quoted = None;
            return;
        }
        let is_quoted = |test: &&mut Test| test.state == State::Failed && self.quoted.as_ref() == Some(&test.name);
        let Some(test) = self.tests.iter_mut().flatten().rfind(is_quoted) else { return };
        if let Some((_, place)) = line.split_once(" panicked at ").filter(|_| line.starts_with("thread ")) {
            // What the test printed before is of less use than the panic.
            test.message.clear();
            set_place(test, place);
        } else if !line.starts_with("note: run with `RUST_BACKTRACE") && !test.message.contains("stack backtrace:") {
            test.message.extend([line, "\n"]);
        }
    }

    fn read_result(&mut self, line: &str) {
        if line.starts_with("test result: ") {
            return self.end_program(true);
        }
        // Another test's child process may have begun the line.
        let named = line.split_once("test ").and_then(|(_, rest)| rest.split_once(" ..."));
        if let Some((name, _)) = named {
            self.started = Some(stable_name(name).into());
        }
        let result = named.map_or(line, |(_, result)| result.trim());
        let state = match result {
            "ok" => State::Passed,
            "FAILED" => State::Failed,
            _ if result == "ignored" || result.starts_with("ignored, ") => State::Skipped,
            _ => return,
        };
        if let Some((tests, name)) = self.tests.as_mut().zip(self.started.take()) {
            let function = name.rsplit([':', ' ']).next().unwrap_or_default().into();
            tests.push(Test { suite: self.program.clone(), name, function, state, ..Test::default() });
        }
    }

    fn end_program(&mut self, is_whole: bool) {
        if let Some(tests) = self.tests.take() {
            self.broke_off |= !is_whole;
            self.inner_runs = 0;
            self.ended.extend(tests);
        }
    }
}

/// Reads `src/lib.rs:7:5`.
fn set_place(test: &mut Test, place: &str) {
    let mut parts = place.split(':');
    (test.file, test.line) = (parts.next().map(Into::into), parts.next().and_then(|line| line.parse().ok()));
}

/// `calc` for `Running unittests src/lib.rs (target/debug/deps/calc-c6626fb6)`.
fn program_name(line: &str) -> Option<String> {
    let line = line.strip_prefix("   ")?.trim_start();
    if let Some(name) = line.strip_prefix("Doc-tests ") {
        return Some(format!("{name} (doc)"));
    }
    let file = line.strip_prefix("Running ")?.strip_suffix(')')?.rsplit('/').next()?;
    Some(file.rsplit_once('-')?.0.into())
}

fn starts_a_program(line: &str) -> bool {
    let words = line.strip_prefix("running ").and_then(|rest| rest.split_once(' '));
    words.is_some_and(|(number, noun)| number.parse::<u32>().is_ok() && matches!(noun, "test" | "tests"))
}

/// Without a doctest's line, which any edit above it moves.
fn stable_name(name: &str) -> &str {
    let name = name.strip_suffix(" - should panic").unwrap_or(name);
    name.split(" (line ").next().unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> (Vec<String>, bool) {
        let mut output = Output { reads_tests: true, ..Output::default() };
        text.lines().for_each(|line| output.read(line));
        output.end_program(false);
        (output.ended.iter().map(|test| format!("{}::{}", test.suite, test.name)).collect(), output.broke_off)
    }

    const START: &str = "     Running unittests src/lib.rs (target/debug/deps/calc-c6626fb6)\nrunning 2 tests\n";
    const NEXT: &str = "   Doc-tests calc\nrunning 1 test\ntest src/lib.rs - add (line 3) ... ok\ntest result: ok.\n";

    #[test]
    fn a_run_that_a_test_starts_is_left_out() {
        let inner = "     Running tests/x.rs (target/x-1)\nrunning 1 test\ntest x ... FAILED\ntest result: FAILED.\n";
        let (names, broke_off) =
            read(&format!("{START}test a ... ok\n{inner}>test b ... ok\ntest result: ok.\n{NEXT}"));
        assert_eq!(names, ["calc::a", "calc::b", "calc (doc)::src/lib.rs - add"]);
        assert!(!broke_off);
    }

    #[test]
    fn a_program_that_ends_before_its_result_broke_off() {
        assert_eq!(read(&format!("{START}test a ... ok\n{NEXT}")), (vec!["calc::a".into()], true));
        let crash = "  process didn't exit successfully: `calc` (signal: 6, SIGABRT)\n";
        assert_eq!(read(&format!("{START}{crash}{NEXT}")), (vec!["calc (doc)::src/lib.rs - add".into()], true));
    }
}
