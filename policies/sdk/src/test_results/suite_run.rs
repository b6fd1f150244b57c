//! One run of one runner, as a reader hands it over.

use super::{Counts, State, Test};

#[derive(Debug, Default)]
pub(super) struct SuiteRun {
    pub runner: &'static str,
    pub counts: Option<Counts>,
    pub tests: Vec<Test>,
    /// The line that says why, for each failure that has one.
    pub causes: Vec<String>,
    pub unfinished: bool,
    pub did_not_load: bool,
}

impl SuiteRun {
    pub fn new(runner: &'static str) -> Self {
        Self { runner, ..Self::default() }
    }

    pub fn push(&mut self, suite: &str, name: &str, state: State) {
        self.tests.push(Test::new(suite, name, state));
    }

    pub fn add(&mut self, test: Test) {
        if test.is_failure() {
            self.did_not_load |= test.name.is_empty();
            self.causes.push(test.message.lines().next().unwrap_or_default().into());
        }
        self.tests.push(test);
    }

    /// Adds a failure from a closing list, unless the run has named it already.
    pub fn push_failure(&mut self, suite: &str, name: &str, state: State) {
        let test = Test::new(suite, name, state);
        if !self.tests.contains(&test) {
            self.tests.push(test);
        }
    }

    pub fn counted(self, counts: Counts) -> Self {
        Self { counts: Some(counts), ..self }
    }

    /// Counts the named tests, for a runner that names them all.
    pub fn counted_by_name(self) -> Self {
        let counts = Counts::of(&self.tests);
        self.counted(counts)
    }

    /// Ends a run that has no summary. One whose tests did not load never had any to give.
    pub fn broken_off(self) -> Self {
        Self { unfinished: !self.did_not_load, ..self.counted_by_name() }
    }
}

/// The run of a Python runner that `command` surely starts, and that has left no trace in the output.
///
/// The other runners say that they have started before any test can end the process.
pub(super) fn silent_runner(command: &str, output: &str) -> Option<SuiteRun> {
    let last = command.rsplit([';', '&']).next()?;
    let mut words = last.split_whitespace().skip_while(|word| word.contains('='));
    let program = words.next()?.rsplit('/').next()?;
    let started = if program.starts_with("python") { words.skip_while(|word| *word != "-m").nth(1)? } else { program };
    let runner = ["pytest", "unittest"].into_iter().find(|runner| *runner == started)?;
    let run = SuiteRun::new(runner).broken_off();
    // A plugin may have told of the tests in words of its own.
    let counts = run.counts.filter(|_| output.trim().is_empty());
    (!last.contains(['>', '|'])).then_some(SuiteRun { counts, ..run })
}

/// `text` without the time in brackets at its end, such as `(4 ms)`.
pub(super) fn without_time(text: &str) -> &str {
    let is_time = |time: &str| time.starts_with(|c: char| c.is_ascii_digit()) && time.ends_with("s)");
    text.rsplit_once(" (").filter(|(_, time)| is_time(time)).map_or(text, |(name, _)| name)
}

/// The width of a line's indent, and the rest of it.
pub(super) fn indented(line: &str) -> (usize, &str) {
    let text = line.trim_start();
    (line.len() - text.len(), text)
}

/// The titles of the groups around the present line, by their indent.
#[derive(Default)]
pub(super) struct Groups<'a>(Vec<(usize, &'a str)>);

impl<'a> Groups<'a> {
    pub fn open(&mut self, indent: usize, title: &'a str) {
        self.0.retain(|(outer, _)| *outer < indent);
        self.0.push((indent, title));
    }

    pub fn is_open(&self, indent: usize, title: &str) -> bool {
        self.0.contains(&(indent, title))
    }

    /// Closes the groups that a test at this indent is outside of, and gives its whole name.
    pub fn name(&mut self, indent: usize, test: &str) -> String {
        self.0.retain(|(outer, _)| *outer < indent);
        self.0.iter().map(|(_, title)| *title).chain([test]).collect::<Vec<_>>().join(" > ")
    }
}
