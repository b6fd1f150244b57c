//! The output of `cargo test` and nextest, and the compiler's errors before it.

use super::causes::rust_error_code;
use super::{Counts, State, SuiteRun};

pub(super) fn read(lines: &[&str]) -> Vec<SuiteRun> {
    let mut runs = Vec::from_iter(failed_build(lines));
    let mut rest = lines;
    // nextest repeats the output of each failed test's own program, which is no run.
    while let Some(start) = rest.iter().position(|line| starts_nextest(line)) {
        runs.extend(test_programs(&rest[..start]));
        let (run, length) = nextest(&rest[start..]);
        runs.push(run);
        rest = &rest[start + length..];
    }
    runs.extend(test_programs(rest));
    runs
}

fn failed_build(lines: &[&str]) -> Option<SuiteRun> {
    let end = lines.iter().rposition(|line| line.starts_with("error: could not compile `"))?;
    let is_cause = |line: &str| {
        rust_error_code(line).is_some()
            || (line.starts_with("error: ") && !line.starts_with("error: could not compile"))
    };
    let causes = lines[..end].iter().filter(|line| is_cause(line)).map(ToString::to_string).collect();
    Some(SuiteRun { causes, did_not_load: true, ..SuiteRun::new("cargo test") }.broken_off())
}

fn test_programs(lines: &[&str]) -> Vec<SuiteRun> {
    let mut runs = Vec::new();
    let mut open: Option<SuiteRun> = None;
    let mut program = String::new();
    let mut in_captured_output = false;
    // Under `--nocapture`, a test's own output parts its name from its result.
    let mut running = None;
    for &line in lines {
        if line.starts_with("---- ") && line.ends_with(" stdout ----") {
            in_captured_output = open.is_some();
        } else if in_captured_output {
            in_captured_output = line != "failures:" && line != "successes:";
        } else if let Some(name) = program_name(line) {
            program = name;
        } else if starts_a_program(line) {
            runs.extend(open.replace(SuiteRun::new("cargo test")).map(SuiteRun::broken_off));
        } else if let Some(counts) = summary(line) {
            runs.push(open.take().unwrap_or_else(|| SuiteRun::new("cargo test")).counted(counts));
        } else if let Some(run) = &mut open {
            let named = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ..."));
            let named = named.or_else(|| line.split_once(" ---"));
            running = named.map(|(name, _)| name).or(running);
            if let Some(state) = state_of(named.map_or(line, |(_, result)| result.trim()))
                && let Some(name) = running.take()
            {
                run.push(&program, stable_name(name), state);
                run.causes.extend((state == State::Failed).then(|| "the test ran and failed".into()));
            }
        }
    }
    runs.extend(open.map(SuiteRun::broken_off));
    runs
}

/// `calc` for `Running unittests src/lib.rs (target/debug/deps/calc-c6626fb6)`.
fn program_name(line: &str) -> Option<String> {
    let line = line.trim_start();
    if let Some(name) = line.strip_prefix("Doc-tests ") {
        return Some(format!("{name} (doc)"));
    }
    let file = line.strip_prefix("Running ")?.strip_suffix(')')?.rsplit(['/', '\\']).next()?;
    Some(file.rsplit_once('-')?.0.into())
}

fn starts_a_program(line: &str) -> bool {
    let words = line.strip_prefix("running ").and_then(|rest| rest.split_once(' '));
    words.is_some_and(|(number, noun)| number.parse::<u32>().is_ok() && matches!(noun, "test" | "tests"))
}

fn summary(line: &str) -> Option<Counts> {
    let (_, list) = line.strip_prefix("test result: ")?.split_once(". ")?;
    Counts::listed(list.split("; finished in").next()?, ';')
}

fn state_of(result: &str) -> Option<State> {
    match result {
        "ok" => Some(State::Passed),
        "FAILED" => Some(State::Failed),
        _ => (result == "ignored" || result.starts_with("ignored, ")).then_some(State::Skipped),
    }
}

fn stable_name(name: &str) -> &str {
    let name = name.strip_suffix(" - should panic").unwrap_or(name);
    name.split(" (line ").next().unwrap_or(name)
}

fn starts_nextest(line: &str) -> bool {
    line.trim_start().starts_with("Starting ") && line.contains(" across ") && line.contains(" binar")
}

/// The run that starts at the first line, and how many lines it takes.
fn nextest(lines: &[&str]) -> (SuiteRun, usize) {
    let mut run = SuiteRun::new("nextest");
    for (at, line) in lines.iter().enumerate() {
        let Some((status, rest)) = line.trim_start().split_once(" [") else { continue };
        let Some((_, rest)) = rest.split_once("] ") else { continue };
        let state = match status.rsplit(' ').next().unwrap_or(status) {
            "Summary" => {
                let counts = rest.split_once(" run: ").and_then(|(_, list)| nextest_counts(list));
                return (SuiteRun { counts, ..run }, at + 1);
            }
            "PASS" | "LEAK" => State::Passed,
            "SKIP" => State::Skipped,
            word if word == "FAIL" || word == "TIMEOUT" || word.starts_with("SIG") => State::Failed,
            _ => continue,
        };
        let id = rest.strip_prefix('(').and_then(|rest| rest.split_once(") ")).map_or(rest, |(_, id)| id);
        if let Some((program, name)) = id.split_once(' ') {
            if status.starts_with("TRY ") {
                run.tests.retain(|test| test.suite != program || test.name != name.trim());
            }
            run.push(program, name.trim(), state);
        }
    }
    (run.broken_off(), lines.len())
}

/// Reads `3 passed (1 slow, 1 flaky), 1 failed`.
fn nextest_counts(list: &str) -> Option<Counts> {
    let outside_brackets: String = list.split(['(', ')']).step_by(2).map(str::trim_end).collect();
    Counts::listed(&outside_brackets, ',')
}
