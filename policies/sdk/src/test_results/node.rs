//! The output of `node --test`, as TAP or from the `spec` reporter, and that of tape, which has the same summary.

use super::causes::is_exception;
use super::suite_run::{Groups, indented, without_time};
use super::{Counts, State, SuiteRun};

pub(super) fn read(lines: &[&str]) -> Vec<SuiteRun> {
    let mut runs = Vec::new();
    let mut rest = lines;
    while let Some((at, counts)) = (0..rest.len()).find_map(|at| Some((at, summary(&rest[at..])?))) {
        let mut run = SuiteRun::new("node --test").counted(counts);
        let is_tap = rest[at].starts_with('#');
        let length = if is_tap {
            read_tap(&rest[..at], &mut run);
            at + 1
        } else {
            let length = at + length_with_failure_list(&rest[at..]);
            read_spec(&rest[..at], &mut run);
            run.causes = rest[..length]
                .iter()
                .map(|line| line.trim())
                .filter(|line| is_exception(line))
                .map(Into::into)
                .collect();
            length
        };
        set_files_apart(&mut run);
        runs.push(run);
        rest = &rest[length..];
    }
    runs
}

/// Reads the block that starts with `# tests 5` or `ℹ tests 5`.
fn summary(lines: &[&str]) -> Option<Counts> {
    let entry = |line: &'_ str| -> Option<(String, u32)> {
        let (name, number) = line.strip_prefix("# ").or_else(|| line.strip_prefix("ℹ "))?.split_once(' ')?;
        Some((name.into(), number.trim().parse().ok()?))
    };
    entry(lines.first()?).filter(|(name, _)| name == "tests")?;
    let mut counts = None;
    for (name, number) in lines[1..].iter().map_while(|line| entry(line)) {
        let state = match name.as_str() {
            "pass" => State::Passed,
            "fail" | "cancelled" => State::Failed,
            "skipped" | "todo" => State::Skipped,
            _ => continue,
        };
        counts.get_or_insert_with(Counts::default).add(state, number);
    }
    counts
}

fn read_tap(lines: &[&str], run: &mut SuiteRun) {
    let (mut groups, mut comment) = (Groups::default(), "");
    for (at, line) in lines.iter().enumerate() {
        let (indent, text) = indented(line);
        if let Some(title) = text.strip_prefix("# Subtest: ") {
            groups.open(indent, title);
        } else if let Some(printed) = text.strip_prefix("# ").filter(|printed| is_exception(printed)) {
            run.causes.push(printed.into());
        } else if let Some((title, state)) = tap_result(text) {
            let notes = || lines[at + 1..].iter().take_while(|line| indented(line).0 > indent).map(|line| line.trim());
            let name = groups.name(indent, title).replace("\\#", "#");
            if notes().any(|note| note == "type: 'suite'") {
                continue;
            }
            run.push("", &name, state);
            let is_own =
                state == State::Failed && !is_file(&name) && !notes().any(|note| note.ends_with("'subtestsFailed'"));
            let mut error =
                notes().skip_while(|note| !note.starts_with("error: ")).filter(|note| !note.ends_with("|-"));
            run.causes.extend(error.next().filter(|_| is_own).map(Into::into));
        } else if let Some(title) = line.strip_prefix("# ") {
            comment = title;
        } else if line.starts_with("not ok ") && !line.contains(" # ") {
            // tape numbers assertions, under a comment that names their test.
            run.push_failure("", comment, State::Failed);
        }
    }
}

/// Reads `not ok 2 - name # SKIP`.
fn tap_result(text: &str) -> Option<(&str, State)> {
    let (state, rest) = match text.strip_prefix("not ") {
        Some(rest) => (State::Failed, rest),
        None => (State::Passed, text),
    };
    let (number, title) = rest.strip_prefix("ok ")?.split_once(" - ")?;
    number.parse::<u32>().ok()?;
    Some(title.split_once(" # ").map_or((title, state), |(title, _)| (title, State::Skipped)))
}

fn read_spec(lines: &[&str], run: &mut SuiteRun) {
    let mut groups = Groups::default();
    for line in lines {
        let (indent, text) = indented(line);
        let Some((mark, rest)) = text.split_once(' ') else { continue };
        let (rest, is_excused) =
            rest.rsplit_once("s) # ").map_or((rest, false), |(start, _)| (&rest[..start.len() + 2], true));
        let title = without_time(rest);
        let state = match mark {
            "▶" if title == rest => {
                groups.open(indent, title);
                continue;
            }
            "✔" | "✖" | "﹣" | "⚠" if is_excused => State::Skipped,
            "✔" => State::Passed,
            "✖" => State::Failed,
            _ => continue,
        };
        let closes_a_group = groups.is_open(indent, title);
        let name = groups.name(indent, title);
        if !closes_a_group {
            run.push("", &name, state);
        }
    }
}

/// The `spec` reporter lists the failures again after its summary, with their errors.
fn length_with_failure_list(lines: &[&str]) -> usize {
    let belongs = |line: &str| line.is_empty() || line.starts_with([' ', '✖']) || line.starts_with("test at ");
    let summary = lines.iter().take_while(|line| line.starts_with("ℹ ")).count();
    summary + lines[summary..].iter().take_while(|line| belongs(line)).count()
}

/// A file stands as a test of its own if it registered none, or if it ended in an error.
fn set_files_apart(run: &mut SuiteRun) {
    let counts = run.counts.get_or_insert_default();
    let empty = run.tests.extract_if(.., |test| test.state == State::Passed && is_file(&test.name)).count();
    counts.passed = counts.passed.saturating_sub(empty as u32);
    run.did_not_load = run.tests.iter().any(|test| test.state == State::Failed && is_file(&test.name));
}

fn is_file(name: &str) -> bool {
    let is_script = [".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"].iter().any(|ending| name.ends_with(ending));
    is_script && (name.starts_with('/') || (!name.contains(' ') && name.contains("test")))
}
