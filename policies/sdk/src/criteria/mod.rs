//! The standard criterion rules: checkable sentences are settled without the model, and the rest are linted.

#[cfg(test)]
mod as_people_write;
mod at_the_base;
mod bare_command;
mod checks;
mod clauses;
mod code;
mod command;
mod definitions;
mod files;
mod globs;
mod inquiry;
mod lint;
mod path;
mod sentence;
#[cfg(test)]
mod tests;
mod tokens;

use serde::Deserialize;

use self::checks::Standing;
use self::clauses::Reading;
use self::command::Finished;
use self::sentence::{Expected, Sentence};
pub use crate::source::{ChangedLines, Line, changed_lines};
use crate::text::excerpt;
use crate::{Criteria, Finding, Note, Route, Routing, Run, Status, suite};

/// The settings of [`StandardCriteria`].
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// Refuse a task that has an open-ended criterion, before any spend; false by default.
    pub refuse_open_ended: bool,
    /// Apply the test rules to every task; true by default.
    pub test_rules: bool,
    /// Doubt an empty change even where no test ran.
    #[doc(hidden)]
    #[serde(skip)]
    pub needs_a_change: bool,
    /// Files, folders and globs that hold tests, beside those that their names give away; none by default.
    pub test_paths: Vec<String>,
    /// Files, folders and globs that hold code, whatever their names suggest; none by default.
    pub code_paths: Vec<String>,
    /// The most mutants that one sentence tries, from 1 to 50; 8 by default.
    pub mutants: u32,
    /// One sentence starts no further trial of a hunk or a mutant after this time; 600 by default.
    pub mutant_seconds: u32,
}

impl Default for Settings {
    fn default() -> Self {
        let suite::Settings { test_paths, code_paths, mutants, mutant_seconds } = Default::default();
        Self {
            refuse_open_ended: false,
            test_rules: true,
            needs_a_change: false,
            test_paths,
            code_paths,
            mutants,
            mutant_seconds,
        }
    }
}

impl Settings {
    fn of_suite(&self) -> suite::Settings {
        let Self { test_paths, code_paths, mutants, mutant_seconds, .. } = self.clone();
        suite::Settings { test_paths, code_paths, mutants, mutant_seconds }
    }
}

/// The criteria and inquiry roles of `standard`.
///
/// It settles whole sentences such as ``calc.py contains `def subtract` `` by itself, leaves every other criterion
/// to the model, and lints for `open-ended`, `compound`, `external`, `hidden-exit` and `provable` criteria.
/// Sentences that need trials, such as `the old tests still pass`, are settled only where it fills the inquiry role too.
/// That role also applies the [test rules](crate::suite::test_rules).
#[derive(Debug, Default)]
pub struct StandardCriteria {
    settings: Settings,
    criteria: Vec<Criterion>,
    finished: Finished,
}

/// One criterion of the task, parsed.
#[derive(Debug)]
struct Criterion {
    number: u32,
    text: String,
    reading: Reading,
    /// What lint would tell the model about it.
    hint: Option<String>,
    /// Where its sentences stand. The snapshot never changes, so nothing is checked twice.
    standings: Vec<Standing>,
}

/// A status with its evidence.
type Outcome = (Status, String);

impl StandardCriteria {
    /// An error says which setting is wrong.
    pub fn new(settings: Settings) -> Result<Self, String> {
        settings.of_suite().validate()?;
        Ok(Self { settings, ..Self::default() })
    }

    /// Parses the task's criteria, the first time that any role is asked about them.
    fn parse(&mut self, run: &dyn Run) {
        let texts = run.task().criteria;
        if !self.criteria.iter().map(|criterion| &criterion.text).eq(&texts) {
            self.criteria = (1..).zip(texts).map(|(number, text)| Criterion::new(number, text)).collect();
        }
    }
}

impl Criterion {
    fn new(number: u32, text: String) -> Self {
        let reading = clauses::read(&text);
        let hint = if reading.is_whole { None } else { lint::hint(&text) };
        Self { number, text, reading, hint, standings: Vec::new() }
    }

    fn route(&mut self, run: &dyn Run, finished: &mut Finished) -> Route {
        let (criterion, standings) = (self.number, &mut self.standings);
        let (sentences, is_whole) = (&self.reading.sentences, self.reading.is_whole);
        // `lint` asks with no files. A missing file then says nothing of whether the rest needs a model.
        let is_about_a_file = sentences.iter().any(|sentence| matches!(sentence, Sentence::File(..)));
        if !is_whole && is_about_a_file && run.changes().is_empty() && run.paths(crate::Side::Snapshot).is_empty() {
            return Route::AskModel(self.hint.clone());
        }
        for (place, sentence) in sentences.iter().enumerate() {
            if matches!(standings.get(place), None | Some(Standing::NeedsCommand(_))) {
                standings.truncate(place);
                standings.push(checks::check(run, sentence, finished));
            }
            match &standings[place] {
                Standing::NeedsCommand(command) => return Route::Run(command.clone()),
                Standing::Settled((Status::Fail, _)) => break,
                _ => {}
            }
        }
        if let Some((status, detail)) = add_up(standings, is_whole) {
            return Route::Decided(Finding { criterion, status, detail });
        }
        let passed = settled(standings).map(|(_, detail)| detail.as_str()).collect::<Vec<_>>().join("; ");
        let passed =
            (!passed.is_empty()).then(|| format!("Part of it has been checked, so judge only the rest: {passed}"));
        let hints: Vec<_> = self.hint.clone().into_iter().chain(passed).collect();
        Route::AskModel((!hints.is_empty()).then(|| hints.join(" ")))
    }
}

fn settled(standings: &[Standing]) -> impl Iterator<Item = &Outcome> + Clone {
    standings.iter().filter_map(|standing| if let Standing::Settled(outcome) = standing { Some(outcome) } else { None })
}

/// What a criterion's sentences settle. They can fail it by themselves, but pass it only if they are all that it says.
fn add_up(standings: &[Standing], is_whole: bool) -> Option<Outcome> {
    let outcomes = settled(standings);
    let first = |status| outcomes.clone().find(|(found, _)| *found == status).cloned();
    let all_pass = || {
        let details: Vec<_> = outcomes.clone().map(|(_, detail)| detail.as_str()).collect();
        (is_whole && details.len() == standings.len()).then(|| (Status::Pass, details.join("; ")))
    };
    first(Status::Fail).or_else(|| first(Status::Unverified)).or_else(all_pass)
}

impl Criteria for StandardCriteria {
    fn lint(&mut self, run: &dyn Run) -> Vec<Note> {
        self.parse(run);
        let notes = |Criterion { number, text, reading, .. }: &Criterion| {
            let (criterion, sentences, is_whole) = (*number, &reading.sentences, reading.is_whole);
            let mut notes = if is_whole { Vec::new() } else { lint::notes(criterion, text) };
            let runs_the_tests = sentences.iter().any(|sentence| matches!(sentence, Sentence::Tried(_)));
            notes.extend(lint::provable::note(criterion, text).filter(|_| !is_whole && !runs_the_tests));
            notes.extend(sentences.iter().find_map(|sentence| match sentence {
                Sentence::Command(command, Expected::Exit(0)) => lint::hidden_exit(criterion, command),
                _ => None,
            }));
            notes
        };
        self.criteria.iter().flat_map(notes).collect()
    }

    fn plan(&mut self, run: &dyn Run) -> Result<Routing, String> {
        self.parse(run);
        if self.settings.refuse_open_ended
            && let Some(note) = self.lint(run).into_iter().find(|note| note.severe)
        {
            return Err(format!(
                "criterion {} (\"{}\") is open-ended, and refuse_open_ended is set. {} Write instead: {}",
                note.criterion,
                excerpt(&self.criteria[note.criterion as usize - 1].text),
                note.message,
                note.rewrite.unwrap_or_default()
            ));
        }
        let routes = self.criteria.iter_mut().map(|criterion| criterion.route(run, &mut self.finished)).collect();
        Ok(Routing { routes, violations: Vec::new() })
    }
}

fn pass_if(holds: bool, detail: String) -> Outcome {
    (if holds { Status::Pass } else { Status::Fail }, detail)
}
