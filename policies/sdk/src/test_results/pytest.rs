//! pytest's output, from `-qq` to `-v`.

use super::{Counts, State, SuiteRun};

pub(super) fn read(lines: &[&str]) -> Vec<SuiteRun> {
    let mut runs: Vec<SuiteRun> = Vec::new();
    let mut open: Option<Session> = None;
    let mut previous = "";
    for &line in lines {
        let title = line.trim_matches('=').trim();
        if line.starts_with('=') && title == "test session starts" {
            runs.extend(open.replace(Session::new()).map(Session::without_summary));
        } else if let Some(counts) = summary(title) {
            runs.push(open.take().unwrap_or_else(Session::new).run.counted(counts));
        } else if line.starts_with('!') && line.contains("outcomes.Exit") {
            // `pytest.exit` prints a summary of the tests before it, and then this.
            runs.last_mut().into_iter().for_each(|run| run.unfinished = true);
        } else if open.is_some() || starts_a_quiet_session(line) {
            open.get_or_insert_with(Session::new).read(line, previous);
        }
        previous = line;
    }
    runs.extend(open.map(Session::without_summary));
    runs
}

struct Session {
    run: SuiteRun,
    /// From the marks in the lines of progress, for a session that prints no summary.
    marks: Counts,
    reached_the_end: bool,
}

impl Session {
    fn new() -> Self {
        Self { run: SuiteRun::new("pytest"), marks: Counts::default(), reached_the_end: false }
    }

    fn read(&mut self, line: &str, previous: &str) {
        self.reached_the_end |= line.ends_with("[100%]");
        self.run.did_not_load |= failed_to_load(line);
        if let Some(marks) = progress_marks(line) {
            marks.chars().filter_map(state_of_mark).for_each(|state| self.marks.add(state, 1));
        } else if let Some(cause) = line.strip_prefix("E   ") {
            if !previous.starts_with("E ") && previous != "E" {
                self.run.causes.push(cause.trim().into());
            }
        } else if let Some((id, state)) = verbose_result(line) {
            let (file, name) = id.split_once("::").unwrap_or((id, ""));
            self.run.push(file, name, state);
        } else if let Some((id, state)) = listed_result(line) {
            let (file, name) = id.split_once("::").unwrap_or((id, ""));
            self.run.push_failure(file, name, state);
        }
    }

    fn without_summary(self) -> SuiteRun {
        if self.reached_the_end { self.run.counted(self.marks) } else { self.run.broken_off() }
    }
}

/// Reads `1 failed, 2 passed in 0.05s`, which may end in `(0:01:05)`.
fn summary(title: &str) -> Option<Counts> {
    let (list, time) = title.rsplit_once(" in ")?;
    time.split(' ').next()?.strip_suffix('s')?.parse::<f64>().ok()?;
    let is_pytests = |part: &str| {
        ["passed", "failed", "skipped", "deselected", "error", "errors", "warning", "warnings"]
            .iter()
            .any(|word| part.ends_with(word))
    };
    match list {
        "no tests ran" => Some(Counts::default()),
        _ => Counts::listed(list, ',').filter(|_| list.split(',').any(is_pytests)),
    }
}

fn starts_a_quiet_session(line: &str) -> bool {
    progress_marks(line).is_some() || failed_to_load(line)
}

fn failed_to_load(line: &str) -> bool {
    (line.starts_with('_') && line.contains(" ERROR collecting "))
        || (line.starts_with('!') && line.contains(" during collection "))
        || line.starts_with("ImportError while loading conftest")
}

/// The marks of `tests/test_a.py ..F.  [ 50%]`.
fn progress_marks(line: &str) -> Option<&str> {
    let marks = line.strip_suffix("%]")?.rsplit_once('[')?.0.split_whitespace().next_back()?;
    marks.chars().all(|mark| state_of_mark(mark).is_some()).then_some(marks)
}

fn state_of_mark(mark: char) -> Option<State> {
    match mark {
        '.' | 'X' => Some(State::Passed),
        'F' => Some(State::Failed),
        'E' => Some(State::Error),
        's' | 'x' => Some(State::Skipped),
        _ => None,
    }
}

const STATES: [(&str, State); 6] = [
    ("PASSED", State::Passed),
    ("XPASS", State::Passed),
    ("FAILED", State::Failed),
    ("ERROR", State::Error),
    ("SKIPPED", State::Skipped),
    ("XFAIL", State::Skipped),
];

/// Reads `tests/test_a.py::test_b PASSED  [ 50%]`.
fn verbose_result(line: &str) -> Option<(&str, State)> {
    line.split(' ').next()?.contains("::").then_some(())?;
    STATES.iter().find_map(|(word, state)| Some((line.rsplit_once(&format!(" {word}"))?.0, *state)))
}

/// Reads `FAILED tests/test_a.py::test_b - why`, from the closing list.
fn listed_result(line: &str) -> Option<(&str, State)> {
    let (word, rest) = line.split_once(' ')?;
    let (_, state) = STATES.iter().find(|(known, _)| *known == word)?;
    let start = rest.split(' ').next()?;
    if !start.contains("::") && !start.ends_with(".py") {
        return None;
    }
    // Parameters are in square brackets, and may hold the separator.
    let end = if start.contains('[') { rest.find("] - ").map(|at| at + 1) } else { rest.find(" - ") };
    Some((&rest[..end.unwrap_or(rest.len())], *state))
}
