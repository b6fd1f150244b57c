//! Looks up a finding's references: lines of a file, a step with its result, or an absence.

use std::cell::OnceCell;

use super::evidence::{Evidence, Reference};
use super::model_test::{ModelTest, RUN_TEST, TestRun, TestState, telling_lines};
use super::{clipped, quotes, wording};
use crate::inquiry::{Grade, Proof};
use crate::source::paths::file_name;
use crate::test_results::TestResults;
use crate::text::{excerpt, has_word, words};
use crate::{Change, PathKind, Run, Side, Status, Step, StepState};

/// An absence is looked up in this many files at most.
const MAX_SEARCHED: usize = 5_000;
/// Shorter words say nothing of what a text is about.
const MIN_WORD_BYTES: usize = 4;

/// What came of looking up a finding's references.
#[derive(Default)]
pub(crate) struct Support {
    /// Each real reference that bears on the criterion, in words.
    pub(super) real: Vec<String>,
    /// Whether the model's own words hold a real reference.
    pub(super) is_cited_in_prose: bool,
    /// What is wrong with each false one.
    pub faults: Vec<String>,
    pub proofs: Vec<Proof>,
    /// The files that are cited.
    pub files: Vec<String>,
    pub tests: Vec<(TestRun, TestState)>,
    /// A test from the reply, which has not run yet.
    pub waiting_test: Option<ModelTest>,
}

impl Support {
    pub fn grade(&self) -> Grade {
        let is_cited = self.is_cited_in_prose || !self.real.is_empty();
        if is_cited && self.faults.is_empty() { Grade::Cited } else { Grade::Stated }
    }

    pub fn tests_that(&self, wanted: TestState) -> impl Iterator<Item = &TestRun> {
        self.tests.iter().filter(move |(_, state)| *state == wanted).map(|(test, _)| test)
    }

    /// The model's words, and then the real references.
    pub fn after(&self, detail: &str) -> String {
        // A reference that ends in lines of output goes last, so that no other reads as part of them.
        let mut real = self.real.clone();
        real.sort_by_key(|reference| reference.contains('\n'));
        match (clipped(detail), real.join("; ")) {
            (detail, cited) if detail.is_empty() && cited.is_empty() => "The model gave no reason.".into(),
            (detail, cited) if detail.is_empty() || cited.is_empty() => detail + &cited,
            (detail, cited) => format!("{}; {cited}", detail.trim_end_matches('.')),
        }
    }
}

/// A reference in words, or `None` if it is true but shows nothing. The error says why it is false.
pub(super) type Found = Result<Option<String>, String>;

/// The parts of a run that references point at, each fetched once.
pub(crate) struct Lookup<'a> {
    pub(super) run: &'a dyn Run,
    steps: OnceCell<Vec<Step>>,
    changes: OnceCell<Vec<Change>>,
    paths: OnceCell<Vec<String>>,
    shown: OnceCell<String>,
}

impl<'a> Lookup<'a> {
    pub fn new(run: &'a dyn Run) -> Self {
        let (steps, changes, paths, shown) = Default::default();
        Self { run, steps, changes, paths, shown }
    }

    pub(super) fn steps(&self) -> &[Step] {
        self.steps.get_or_init(|| self.run.steps(0))
    }

    fn changes(&self) -> &[Change] {
        self.changes.get_or_init(|| self.run.changes())
    }

    fn paths(&self) -> &[String] {
        self.paths.get_or_init(|| self.run.paths(Side::Snapshot))
    }

    /// The first prompt's diff, and each step's command and output.
    pub(super) fn shown(&self) -> &str {
        self.shown.get_or_init(|| {
            let steps = self.steps().iter().filter(|step| step.state() == StepState::Done);
            let texts = steps.flat_map(|step| [step.call.command.as_deref().unwrap_or_default(), "\n", &step.output]);
            texts.fold(self.run.shown_diff(), |shown, text| shown + text)
        })
    }

    /// The tests that the model has run with the tool, each with the place of its step.
    pub(super) fn test_runs(&self) -> impl Iterator<Item = (usize, TestRun)> {
        self.steps().iter().enumerate().filter_map(|(place, step)| Some((place, self.test_of(step)?)))
    }

    fn test_of(&self, step: &Step) -> Option<TestRun> {
        let is_a_test = step.call.tool == RUN_TEST && step.state() != StepState::Refused;
        is_a_test.then(|| ModelTest::new(self.run, &step.call.arguments).ok()?.results(self.run))?
    }

    /// With `reads_prose`, an item that has nothing but words is searched for references too.
    pub fn support(&self, criterion: &str, status: Status, evidence: &Evidence, reads_prose: bool) -> Support {
        let mut finding = FindingLookup { lookup: self, criterion, status, support: Support::default() };
        for reference in &evidence.references {
            let found = finding.reference(reference);
            finding.add(found);
        }
        if let Some(arguments) = &evidence.test {
            let found = finding.test_in_the_reply(arguments);
            finding.add(found);
        }
        if reads_prose && status == Status::Pass && finding.support.real.is_empty() && evidence.test.is_none() {
            finding.prose(&evidence.detail);
        }
        finding.support
    }

    /// The file that `name` stands for. Models leave out leading folders, or copy an absolute path.
    pub(super) fn file(&self, name: &str) -> Option<String> {
        let name = name.trim_start_matches("./");
        if matches!(self.run.kind(Side::Snapshot, name), Some(PathKind::File | PathKind::Symlink)) {
            return Some(name.into());
        }
        let ends_in = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|start| start.ends_with('/'));
        let fits = |path: &&String| ends_in(path, name) || (name.starts_with('/') && ends_in(name, path));
        let changed = self.changes().iter().map(|change| &change.path).filter(|path| self.paths().contains(path));
        changed.chain(self.paths()).find(fits).cloned()
    }
}

/// The look-up of one finding's references.
pub(super) struct FindingLookup<'a> {
    pub lookup: &'a Lookup<'a>,
    pub criterion: &'a str,
    status: Status,
    pub support: Support,
}

impl FindingLookup<'_> {
    fn add(&mut self, found: Found) {
        match found {
            Ok(real) => self.support.real.extend(real.filter(|real| !self.support.real.contains(real))),
            Err(fault) => self.support.faults.push(fault),
        }
    }

    fn reference(&mut self, reference: &Reference) -> Found {
        match reference {
            Reference::File { place, lines, quote } => self.lines(place, lines.as_deref(), quote.as_deref()),
            Reference::Quote(quote) if quotes::is_within(quote, self.lookup.shown()) => {
                Ok(Some(quotes::in_backticks(quote)))
            }
            Reference::Quote(quote) => Err(format!("`{}` is not in the diff or in any output", excerpt(quote))),
            Reference::Step { number, exit, quote } => {
                let place = number.parse().ok().filter(|&place| place < self.lookup.steps().len());
                let place = place.ok_or_else(|| format!("there is no step {}", excerpt(number)))?;
                self.step(place, exit.as_deref(), quote.as_deref())
            }
            Reference::Absence { text, place } => self.absence(text, place.as_deref()),
        }
    }

    /// A quote decides where the lines are, since models miscount them.
    pub fn lines(&mut self, place: &str, lines: Option<&str>, quote: Option<&str>) -> Found {
        let run = self.lookup.run;
        let (name, rest) = place.split_at(place.find([':', ',', '#', ' ']).unwrap_or(place.len()));
        let Some(path) = self.lookup.file(place).or_else(|| self.lookup.file(name)) else {
            let is_there = |side| run.kind(side, name.trim_end_matches('/')).is_some();
            let is_known = is_there(Side::Snapshot) || is_there(Side::Base);
            return if is_known { Ok(None) } else { Err(format!("there is no file {}", excerpt(name))) };
        };
        let text = run.read(Side::Snapshot, &path).map(crate::text::decode).unwrap_or_default();
        let claimed = lines.or(Some(rest).filter(|_| !path.ends_with(rest))).and_then(range);
        let quote = quote.filter(|quote| quote.chars().filter(|c| c.is_alphanumeric()).count() > 2);
        let (first, last) = match (quote, claimed) {
            (Some(quote), _) => match quotes::find(run, Side::Snapshot, &path, quote, claimed.map_or(1, |it| it.0)) {
                Ok(lines) => lines,
                // The diff shows removed lines too. They do not show what the work now is.
                Err(fault) if self.status == Status::Pass => return Err(self.removed(&path, quote).unwrap_or(fault)),
                Err(fault) => return Err(fault),
            },
            (None, None) => return Ok(None),
            (None, Some((first, last))) => {
                let count = text.lines().count();
                if first == 0 || first > last || last as usize > count {
                    return Err(format!("{path} has {count} lines, and no line {}", if first == 0 { 0 } else { last }));
                }
                let cited: Vec<_> = text.lines().take(last as usize).skip(first as usize - 1).collect();
                if !self.is_changed(&path) && !self.names(&path) && !self.shares_a_word(&cited.join("\n")) {
                    return Ok(None);
                }
                (first, last)
            }
        };
        let place = if first == last { format!("{path}:{first}") } else { format!("{path}:{first}-{last}") };
        self.support.files.push(path);
        Ok(Some(quote.map_or(place.clone(), |quote| format!("{place}: {}", quotes::in_backticks(quote)))))
    }

    fn removed(&self, path: &str, quote: &str) -> Option<String> {
        quotes::find(self.lookup.run, Side::Base, path, quote, 1).ok()?;
        Some(format!("{path} no longer has `{}`; cite it as \"absent\", or quote the new lines", excerpt(quote)))
    }

    fn is_changed(&self, path: &str) -> bool {
        self.lookup.changes().iter().any(|change| change.path == path)
    }

    fn names(&self, path: &str) -> bool {
        let name = file_name(path);
        self.criterion.contains(name) || self.shares_a_word(name.split('.').next().unwrap_or(name))
    }

    fn shares_a_word(&self, text: &str) -> bool {
        let (criterion, text) = (wording::plain(self.criterion), wording::plain(text));
        words(&text).any(|word| word.len() >= MIN_WORD_BYTES && has_word(&criterion, word))
    }

    pub fn step(&mut self, place: usize, exit: Option<&str>, quote: Option<&str>) -> Found {
        let steps = self.lookup.steps();
        let step = &steps[place];
        if let Some(test) = self.lookup.test_of(step) {
            return self.test(test);
        }
        let (command, code) = match (&step.call.command, step.exit_code) {
            (Some(command), Some(code)) => (command, code),
            (None, _) if step.state() == StepState::Done => return Ok(None),
            _ => return Err(format!("step {place} did not run to its end on the judged tree")),
        };
        let shown = format!("`{}` exits {code}", excerpt(command));
        if self.status == Status::Fail {
            self.support.proofs.push(Proof::Step(place as u32));
            return Ok(Some(format!("{shown}:{}", telling_lines(&step.output))));
        }
        let found_nothing = code == 1 && words(command).next().is_some_and(|first| matches!(first, "grep" | "rg"));
        let expected = exit.unwrap_or(if found_nothing { "1" } else { "0" });
        let latest = steps.iter().rfind(|later| later.call == step.call).and_then(|later| later.exit_code);
        let results = TestResults::read("", &step.output, step.truncated, &[]);
        if expected != code.to_string() {
            Err(format!("{shown}, not {}", excerpt(expected)))
        } else if latest != Some(code) {
            Err(format!("the command of step {place} ended otherwise when it ran again"))
        } else if results.some_failed() || results.some_passed() == Some(false) {
            Err(format!("{shown}, but its tests did not pass: {results}"))
        } else if quote.is_some_and(|quote| !quotes::is_within(quote, &step.output)) {
            Err(format!("step {place} did not print the quote"))
        } else {
            self.support.proofs.push(Proof::Step(place as u32));
            Ok(Some(shown))
        }
    }

    fn test_in_the_reply(&mut self, arguments: &str) -> Found {
        let test = ModelTest::new(self.lookup.run, arguments).map_err(|why| format!("the test cannot run: {why}"))?;
        match test.clone().results(self.lookup.run) {
            Some(test) => self.test(test),
            None => {
                self.support.waiting_test = Some(test);
                Ok(None)
            }
        }
    }

    /// A PASS may rest only on a test that holds. A FAIL may rest on any that reached the work.
    fn test(&mut self, test: TestRun) -> Found {
        let state = test.state(self.lookup.run, self.criterion);
        let mut words = test.describe(state);
        if state == TestState::Holds && self.status == Status::Fail {
            words += &format!(", and prints:{}", telling_lines(&test.snapshot.output));
        }
        let counts = match state {
            TestState::Holds => true,
            TestState::Fails => self.status == Status::Fail,
            TestState::Unfinished => self.status == Status::Fail && test.snapshot.timed_out(),
            TestState::Broken | TestState::Empty => false,
        };
        if counts {
            let at = if state == TestState::Holds { self.support.proofs.len() } else { 0 };
            self.support.proofs.splice(at..at, [test.snapshot.proof(), test.base.proof()]);
        }
        self.support.tests.push((test, state));
        if counts { Ok(Some(words)) } else { Err(words) }
    }

    /// `text` is in no file at `place`. With no place, it may be a path, which then must not exist.
    fn absence(&self, text: &str, place: Option<&str>) -> Found {
        let run = self.lookup.run;
        let place = place.map(|place| place.trim_start_matches("./").trim_end_matches('/'));
        let place = place.filter(|place| !matches!(*place, "" | "."));
        let exists = |side, path| run.kind(side, path).is_some();
        let path = place.filter(|place| !exists(Side::Snapshot, place)).unwrap_or(text);
        if place.is_none_or(|place| place == path) && (exists(Side::Base, path) || exists(Side::Snapshot, path)) {
            let is_there = exists(Side::Snapshot, path);
            return if is_there { Err(format!("{path} exists")) } else { Ok(Some(format!("{path} is gone"))) };
        }
        if let Some(place) = place.filter(|place| !exists(Side::Snapshot, place)) {
            return Err(format!("there is no file or folder {}", excerpt(place)));
        }
        let is_within = |path: &&String| match place {
            Some(place) => path.strip_prefix(place).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')),
            // The task's own criteria name the text.
            None => !path.starts_with(".gitreins/"),
        };
        let paths: Vec<_> = self.lookup.paths().iter().filter(is_within).collect();
        if paths.len() > MAX_SEARCHED {
            return Err(format!("an absence is looked up in {MAX_SEARCHED} files at most; name a folder"));
        }
        let (pattern, shown) = (quotes::pattern(text), excerpt(text));
        for path in paths {
            match run.search(Side::Snapshot, path, &pattern).as_deref() {
                Ok([line, ..]) => return Err(format!("`{shown}` is at {path}:{line}")),
                Err(why) if run.kind(Side::Snapshot, path) == Some(PathKind::File) => {
                    return Err(format!("{path} cannot be searched: {}", excerpt(why)));
                }
                _ => {}
            }
        }
        let mut changed = self.lookup.changes().iter().map(|change| &change.path).filter(is_within);
        let was_removed = changed.any(|path| run.search(Side::Base, path, &pattern).is_ok_and(|it| !it.is_empty()));
        let is_named = words(text).next().is_some() && words(text).all(|word| has_word(self.criterion, word));
        let bears = was_removed || is_named || self.status == Status::Fail;
        Ok(bears.then(|| format!("`{shown}` is not in {}", place.unwrap_or("any file"))))
    }
}

/// The first and last number of `5`, `5-9` or `5, 9`.
fn range(lines: &str) -> Option<(u32, u32)> {
    let lines = lines.split(['.', '/']).next()?;
    let numbers: Vec<u32> = lines.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse().ok()).collect();
    Some((*numbers.first()?, *numbers.iter().max()?))
}
