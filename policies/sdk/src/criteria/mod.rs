//! The standard criterion rules: checkable sentences are settled without the model, and the rest are linted.

#[cfg(test)]
mod as_people_write;
mod bare_command;
mod changed_lines;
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

use std::collections::BTreeMap;

use serde::Deserialize;

pub use self::changed_lines::{ChangedLines, Line, changed_lines};
use self::checks::Standing;
use self::clauses::Reading;
pub(crate) use self::code::{Language, mask};
use self::command::Finished;
pub(crate) use self::command::plain;
#[doc(hidden)]
pub use self::inquiry::describes_the_work;
use self::sentence::{Expected, Sentence};
use crate::excerpt::excerpt;
use crate::suite::{Checked, Suite};
pub(crate) use crate::word_list::listed;
use crate::{Criteria, Finding, Note, Route, Routing, Run, Status};

/// The most paths or lines that one detail names.
const NAMED: usize = 5;
const MAX_MUTANTS: u32 = 50;

/// The settings of [`StandardCriteria`].
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// Refuse a task that has an open-ended criterion, before any spend; false by default.
    pub refuse_open_ended: bool,
    /// Doubt a `tests` guard that ran no test, and a test command that fails under the base's runner settings.
    #[doc(hidden)]
    #[serde(skip)]
    pub doubt_test_runs: bool,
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
        Self {
            refuse_open_ended: false,
            doubt_test_runs: false,
            test_paths: Vec::new(),
            code_paths: Vec::new(),
            mutants: 8,
            mutant_seconds: 600,
        }
    }
}

/// The criteria and inquiry roles of `standard`.
///
/// It settles whole sentences such as ``calc.py contains `def subtract` `` by itself, leaves every other criterion
/// to the model, and lints for `open-ended`, `compound`, `external`, `hidden-exit` and `provable` criteria.
/// Sentences that need trials, such as `the old tests still pass`, are settled only where it fills the inquiry role too.
#[derive(Debug, Default)]
pub struct StandardCriteria {
    settings: Settings,
    /// Where each criterion's sentences stand. The snapshot never changes, so nothing is checked twice.
    standings: BTreeMap<u32, Vec<Standing>>,
    /// The criteria that hold no checkable sentence, with their hints. They are read only once.
    free_text: BTreeMap<u32, Option<String>>,
    finished: Finished,
    /// By command.
    suites: BTreeMap<String, Suite>,
    /// What trials have settled, by criterion and sentence.
    checked: BTreeMap<(u32, usize), Checked>,
}

/// A status with its evidence.
type Outcome = (Status, String);

impl StandardCriteria {
    /// An error says which setting is wrong.
    pub fn new(settings: Settings) -> Result<Self, String> {
        if !(1..=MAX_MUTANTS).contains(&settings.mutants) {
            return Err(format!("mutants is {}, but must be from 1 to {MAX_MUTANTS}", settings.mutants));
        }
        if settings.mutant_seconds == 0 {
            return Err("mutant_seconds must be at least 1".into());
        }
        Ok(Self { settings, ..Self::default() })
    }

    fn route(&mut self, run: &dyn Run, criterion: u32, text: &str) -> Route {
        if let Some(hint) = self.free_text.get(&criterion) {
            return Route::AskModel(hint.clone());
        }
        let Reading { sentences, is_whole } = clauses::read(text);
        if sentences.is_empty() && !is_whole {
            return Route::AskModel(self.free_text.entry(criterion).or_insert(lint::hint(text)).clone());
        }
        let standings = self.standings.entry(criterion).or_default();
        for (place, sentence) in sentences.iter().enumerate() {
            if matches!(standings.get(place), None | Some(Standing::NeedsCommand(_))) {
                standings.truncate(place);
                standings.push(checks::check(run, sentence, &mut self.finished));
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
        let hints: Vec<_> = lint::hint(text).filter(|_| !is_whole).into_iter().chain(passed).collect();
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
        let criteria = run.task().criteria;
        let notes = |(criterion, text): (u32, &String)| {
            let Reading { sentences, is_whole } = clauses::read(text);
            let mut notes = if is_whole { Vec::new() } else { lint::notes(criterion, text) };
            let runs_the_tests = sentences.iter().any(|sentence| matches!(sentence, Sentence::Tried(_)));
            notes.extend(lint::provable::note(criterion, text).filter(|_| !is_whole && !runs_the_tests));
            notes.extend(sentences.iter().find_map(|sentence| match sentence {
                Sentence::Command(command, Expected::Exit(0)) => lint::hidden_exit(criterion, command),
                _ => None,
            }));
            notes
        };
        (1..).zip(&criteria).flat_map(notes).collect()
    }

    fn plan(&mut self, run: &dyn Run) -> Result<Routing, String> {
        let criteria = run.task().criteria;
        if self.settings.refuse_open_ended
            && let Some(note) = self.lint(run).into_iter().find(|note| note.severe)
        {
            return Err(format!(
                "criterion {} (\"{}\") is open-ended, and refuse_open_ended is set. {} Write instead: {}",
                note.criterion,
                excerpt(&criteria[note.criterion as usize - 1]),
                note.message,
                note.rewrite.unwrap_or_default()
            ));
        }
        let routes = (1..).zip(&criteria).map(|(criterion, text)| self.route(run, criterion, text)).collect();
        Ok(Routing { routes, violations: Vec::new() })
    }
}

fn pass_if(holds: bool, detail: String) -> Outcome {
    (if holds { Status::Pass } else { Status::Fail }, detail)
}

/// The first few of `total` items, and how many are left out.
pub(crate) fn some_of(items: impl Iterator<Item = String>, total: usize) -> String {
    let named = items.take(NAMED).collect::<Vec<_>>().join(", ");
    if total > NAMED { format!("{named} and {} more", total - NAMED) } else { named }
}

/// A file's text, in UTF-8 or, after a byte order mark, UTF-16.
fn decode(bytes: Vec<u8>) -> String {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let units = rest.as_chunks::<2>().0.iter().map(|&pair| unit(pair));
        char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    };
    match &bytes[..] {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8_lossy(rest).into_owned(),
        _ => String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
    }
}
