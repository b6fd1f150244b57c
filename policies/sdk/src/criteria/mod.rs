//! The standard criterion rules: checkable sentences are settled without the model, and the rest are linted.

mod changed_lines;
mod code;
mod command;
mod files;
mod inquiry;
mod lint;
mod path;
mod sentence;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::Deserialize;

pub use self::changed_lines::{ChangedLines, Line, changed_lines};
pub(crate) use self::code::{Language, mask};
use self::command::Finished;
pub(crate) use self::command::plain;
pub use self::inquiry::describes_the_work;
use self::sentence::{Expected, Sentence};
use crate::excerpt::excerpt;
use crate::suite::{Checked, Suite};
use crate::{Criteria, Finding, Note, Route, Routing, Run, Status};

/// The most paths or lines that one detail names.
const NAMED: usize = 5;
const MAX_MUTANTS: u32 = 50;

/// The settings of [`StandardCriteria`].
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// Refuse a task that has an open-ended criterion, before any spend.
    pub refuse_open_ended: bool,
    /// Doubt a `tests` guard that ran no test, and a test command that fails under the base's runner settings.
    pub doubt_test_runs: bool,
    /// Files, folders and globs that hold tests, beside those that their names give away.
    pub test_paths: Vec<String>,
    /// Those that hold code, whatever their names suggest.
    pub code_paths: Vec<String>,
    /// The most mutants that one sentence tries, from 1 to 50.
    pub mutants: u32,
    /// One sentence starts no further trial of a hunk or a mutant after this time.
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
    /// Each criterion's route, once it is final. The snapshot never changes, so nothing is checked twice.
    settled: Vec<Option<Route>>,
    finished: Finished,
    /// By command.
    suites: BTreeMap<String, Suite>,
    /// What trials have settled, by criterion.
    checked: BTreeMap<u32, Checked>,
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
        let outcome = match sentence::parse(text) {
            None => return Route::AskModel(lint::hint(text)),
            Some(Sentence::File(name, claim)) => files::check(run, name, &claim),
            Some(Sentence::OnlyUnder(names)) => files::only_under(run, &names),
            Some(Sentence::Tried(_)) => None,
            Some(Sentence::MayChange(names)) => may_change(run, &names),
            Some(Sentence::NoSkipMarkers) => Some(code::no_skip_markers_added(run)),
            Some(Sentence::NoAssertionsRemoved) => Some(code::no_assertions_removed(run)),
            Some(Sentence::Command(command, expected)) => match self.finished.check(run, command, &expected) {
                None => return Route::Run(command.into()),
                outcome => outcome,
            },
        };
        outcome.map_or(Route::AskModel(None), |(status, detail)| Route::Decided(Finding { criterion, status, detail }))
    }
}

impl Criteria for StandardCriteria {
    fn lint(&mut self, run: &dyn Run) -> Vec<Note> {
        let criteria = run.task().criteria;
        let notes = |(criterion, text): (u32, &String)| match sentence::parse(text) {
            None => lint::notes(criterion, text).into_iter().chain(lint::provable::note(criterion, text)).collect(),
            Some(Sentence::Command(command, Expected::Exit(0))) => {
                Vec::from_iter(lint::hidden_exit(criterion, command))
            }
            Some(_) => Vec::new(),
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
        self.settled.resize(criteria.len(), None);
        let mut routes = Vec::new();
        for (index, text) in criteria.iter().enumerate() {
            let route = self.settled[index].take().unwrap_or_else(|| self.route(run, index as u32 + 1, text));
            self.settled[index] = (!matches!(route, Route::Run(_))).then(|| route.clone());
            routes.push(route);
        }
        Ok(Routing { routes, violations: Vec::new() })
    }
}

/// "Prices may change" is about no path.
fn may_change(run: &dyn Run, names: &[&str]) -> Option<Outcome> {
    let is_a_path =
        |name: &&str| name.contains(['*', '/']) || matches!(path::resolve(run, name, true), path::Subject::Path(_));
    names.iter().all(is_a_path).then(|| (Status::Pass, format!("the task allows changes to {}", names.join(", "))))
}

fn pass_if(holds: bool, detail: String) -> Outcome {
    (if holds { Status::Pass } else { Status::Fail }, detail)
}

/// The first few of `total` items, and how many are left out.
pub(crate) fn some_of(items: impl Iterator<Item = String>, total: usize) -> String {
    let named = items.take(NAMED).collect::<Vec<_>>().join(", ");
    if total > NAMED { format!("{named} and {} more", total - NAMED) } else { named }
}

/// Whether `word` is in a list of words with a space between each two.
pub(crate) fn listed(list: &str, word: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|entry| entry == word.as_bytes())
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
