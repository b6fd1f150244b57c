//! A test that a model wrote, and what came of it on the judged tree and on the base.

use serde_json::Value;

use crate::inquiry::{Content, Trial, TrialResult};
use crate::source::Language;
use crate::source::paths::{file_name, is_test};
use crate::test_results::TestResults;
use crate::text::{decode, excerpt, has_word, plain, words};
use crate::{ChangeKind, RequestState, Run, Side};

/// The name of the host's tool.
pub(crate) const RUN_TEST: &str = "run_test";

/// The most of a test's output that a finding shows, in bytes.
const SHOWN_BYTES: usize = 900;
const SHOWN_LINE_CHARS: usize = 240;
/// A name that a test lacks is looked for in so many source files.
const MAX_SEARCHED: usize = 2_000;
/// A line with one of these, in any case, is likely to hold an input, an expectation or a result.
const TELLING: [&str; 10] =
    ["assert", "expect", "received", "actual", "got", "want", "left", "right", "panicked", "error"];
/// What an interpreter says of a script that it could not start. A known runner's results say so themselves.
const UNSTARTED: [&str; 7] = [
    "SyntaxError",
    "IndentationError",
    "ImportError",
    "ModuleNotFoundError",
    "NameError",
    "Cannot find module",
    "can't open file",
];

/// The trials by which `run_test` runs one test.
#[derive(Clone)]
pub(crate) struct ModelTest {
    /// The tool's arguments, as JSON.
    pub arguments: String,
    pub on_snapshot: Trial,
    pub on_base: Trial,
}

/// A [`ModelTest`] with both of its results.
#[derive(Clone)]
pub(crate) struct TestRun {
    pub test: ModelTest,
    pub snapshot: TrialResult,
    pub base: TrialResult,
}

/// How a test ended on one tree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TestState {
    Holds,
    Fails,
    /// It did not build or load, or used a name that does not exist.
    Broken,
    /// The runner found no test to run, or skipped each.
    Empty,
    /// It timed out, or could not be run.
    Unfinished,
}

impl ModelTest {
    /// The error says why the host would not run it.
    pub fn new(run: &dyn Run, arguments: &str) -> Result<Self, String> {
        let (on_snapshot, on_base) =
            (run.test_trial(arguments, Side::Snapshot)?, run.test_trial(arguments, Side::Base)?);
        Ok(Self { arguments: arguments.into(), on_snapshot, on_base })
    }

    /// An earlier run's test. Where the work has since added a test file at one of its paths, it takes that file's place.
    pub fn stored(run: &dyn Run, arguments: &str) -> Option<Self> {
        if let Ok(test) = Self::new(run, arguments) {
            return Some(test);
        }
        let mut given: Value = serde_json::from_str(arguments).ok()?;
        let files = given.get_mut("files")?.as_array_mut()?;
        let path_of = |file: &Value| file["path"].as_str().unwrap_or_default().trim_start_matches("./").to_owned();
        let taken: Vec<Value> = files.extract_if(.., |file| is_test(&path_of(file))).collect();
        let mut test = Self { arguments: arguments.into(), ..Self::new(run, &given.to_string()).ok()? };
        for file in &taken {
            let content = Content::Text(file["text"].as_str()?.into());
            test.on_snapshot = test.on_snapshot.with(path_of(file), content.clone());
            test.on_base = test.on_base.with(path_of(file), content);
        }
        Some(test)
    }

    /// Whether it is another version of `earlier`, in one of the same files.
    pub fn replaces(&self, earlier: &Self) -> bool {
        self.on_snapshot.edits.iter().any(|edit| earlier.on_snapshot.edits.iter().any(|it| it.path == edit.path))
    }

    /// Whether some policy has set up the tool, and this machine can confine what a model writes.
    pub fn can_run(run: &dyn Run) -> bool {
        run.test_trial(r#"{"cmd":"true"}"#, Side::Snapshot).is_ok()
    }

    /// `None` until it has run on both trees.
    pub fn results(self, run: &dyn Run) -> Option<TestRun> {
        let (snapshot, base) = (run.confined_result_of(&self.on_snapshot)?, run.confined_result_of(&self.on_base)?);
        Some(TestRun { test: self, snapshot, base })
    }

    pub async fn run(self, run: &dyn Run) -> TestRun {
        let (snapshot, base) = (run.confined(&self.on_snapshot).await, run.confined(&self.on_base).await);
        TestRun { test: self, snapshot, base }
    }

    /// Its command and the text of its files.
    pub fn source(&self) -> String {
        let texts = self.on_snapshot.edits.iter().flat_map(|edit| match &edit.content {
            Content::Text(text) => vec![text.as_str()],
            Content::Spliced(spliced) => spliced.splices.iter().map(|splice| splice.text.as_str()).collect(),
            Content::Removed | Content::Copied(_) => Vec::new(),
        });
        texts.chain([self.on_snapshot.command.as_str()]).collect::<Vec<_>>().join("\n")
    }
}

impl TestState {
    /// What a runner printed counts beside the exit code, which a pipe may hide.
    pub fn of(result: &TrialResult) -> Self {
        let results = TestResults::read("", &result.output, result.truncated, &[]);
        let last_lines = || result.output.lines().rev().take(12);
        let did_not_start = || {
            results.runners.is_empty() && last_lines().any(|line| UNSTARTED.iter().any(|words| line.contains(words)))
        };
        match result.exit_code.filter(|_| result.state() == RequestState::Done) {
            None => Self::Unfinished,
            Some(126 | 127) => Self::Broken,
            Some(_) if results.did_not_load || results.only_missing_names => Self::Broken,
            Some(_) if results.some_failed() || results.unfinished => Self::Fails,
            Some(_) if results.some_passed() == Some(false) => Self::Empty,
            Some(0) => Self::Holds,
            Some(_) if did_not_start() => Self::Broken,
            Some(_) => Self::Fails,
        }
    }
}

impl TestRun {
    /// How it ended on the judged tree. It is `Broken` only if the cause may lie in the test itself.
    pub fn state(&self, run: &dyn Run, criterion: &str) -> TestState {
        match TestState::of(&self.snapshot) {
            TestState::Broken if self.is_broken_by_the_work(run, criterion) => TestState::Fails,
            state => state,
        }
    }

    /// It holds on the base, or broke inside changed code, or calls something that was asked for and never written.
    fn is_broken_by_the_work(&self, run: &dyn Run, criterion: &str) -> bool {
        let (output, source) = (&self.snapshot.output, self.test.source());
        let mut changes = run.changes();
        changes.retain(|change| change.kind() != ChangeKind::Deleted && !is_test(&change.path));
        let is_in_a_trace = |path: &str| {
            let starts_a_name = |(at, _)| !output[..at].ends_with(|c: char| c.is_alphanumeric() || "_-.".contains(c));
            let forms = [format!("{}\", line ", file_name(path)), format!("{path}:")];
            forms.iter().any(|form| output.match_indices(form.as_str()).any(starts_a_name))
        };
        let is_written = |name: &str| {
            let text = |path| run.read(Side::Snapshot, path).map(decode).unwrap_or_default();
            let definition = format!(r"\b(def|fn|func|function|class|const)\s+{name}\b");
            let defines_it =
                |path: String| run.search(Side::Snapshot, &path, &definition).is_ok_and(|it| !it.is_empty());
            let sources =
                || run.paths(Side::Snapshot).into_iter().filter(|it| Language::of(it).is_some() && !is_test(it));
            changes.iter().any(|change| has_word(&text(&change.path), name))
                || sources().take(MAX_SEARCHED).any(defines_it)
        };
        let is_lacking = |name: &str| {
            let is_reported = || ["'", "`", "."].iter().any(|mark| output.contains(&format!("{mark}{name}")));
            source.contains(&format!("{name}(")) && is_reported() && !is_written(name)
        };
        let ran = !TestResults::read("", output, self.snapshot.truncated, &[]).did_not_load;
        TestState::of(&self.base) == TestState::Holds
            || (ran && changes.iter().any(|change| is_in_a_trace(&change.path)))
            || words(criterion).any(is_lacking)
    }

    /// A sentence on how it ended, with the values that it printed unless it simply holds.
    pub fn describe(&self, state: TestState) -> String {
        let on_base = match TestState::of(&self.base) {
            TestState::Holds => "holds",
            TestState::Unfinished => "did not finish",
            TestState::Fails | TestState::Broken | TestState::Empty => "fails",
        };
        let (command, output) = (excerpt(&self.test.on_snapshot.command), telling_lines(&self.snapshot.output));
        match state {
            TestState::Holds => format!("the test `{command}` holds (on the base it {on_base})"),
            TestState::Fails => format!("the test `{command}` fails (on the base it {on_base}):{output}"),
            TestState::Broken => format!("the test `{command}` broke in its own set-up:{output}"),
            TestState::Empty => format!("the command `{command}` ran no test"),
            TestState::Unfinished => format!("the test `{command}` did not finish:{output}"),
        }
    }
}

/// The first lines that tell of a failure, or else the last ones, each after a line break. Spaces within a line may be
/// part of a value.
pub(super) fn telling_lines(output: &str) -> String {
    let output = plain(output);
    let lines = output.lines().map(str::trim).filter(|line| line.len() > 1 && line.contains(char::is_alphanumeric));
    let tells = |line: &&str| {
        let lower = line.to_ascii_lowercase();
        !line.starts_with("at ")
            && (line.starts_with("> ") || line.starts_with("E ") || TELLING.iter().any(|word| lower.contains(word)))
    };
    let fitting = |lines: &mut dyn Iterator<Item = &str>| {
        let clipped = lines.map(|line| line.chars().take(SHOWN_LINE_CHARS).collect::<String>());
        let within = clipped.scan(0, |bytes, line| {
            *bytes += line.len();
            (*bytes <= SHOWN_BYTES).then_some(line)
        });
        within.collect::<Vec<_>>()
    };
    let mut shown = fitting(&mut lines.clone().filter(tells));
    if shown.is_empty() {
        shown = fitting(&mut lines.rev());
        shown.reverse();
    }
    shown.iter().flat_map(|line| ["\n", line.as_str()]).collect()
}
