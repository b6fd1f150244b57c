//! Checks one sentence against the run.

use super::command::Finished;
use super::files::{self, describe};
use super::globs::Glob;
use super::path::{self, Subject};
use super::sentence::{Expected, Sentence};
use super::{Outcome, bare_command, code, pass_if};
use crate::text::excerpt;
use crate::{Change, Run, Status};

/// The shell's codes for a program that is not there, or cannot be started.
const NOT_STARTED: [i32; 2] = [126, 127];

/// Where one sentence stands.
#[derive(Clone, Debug)]
pub(super) enum Standing {
    Settled(Outcome),
    NeedsCommand(String),
    NeedsTrials,
    /// Only the model can tell what is meant.
    Unclear,
}

pub(super) fn check(run: &dyn Run, sentence: &Sentence, finished: &mut Finished) -> Standing {
    let mut command = |command: &str, expected| match finished.check(run, command, expected) {
        Some(outcome) => outcome.map_or(Standing::Unclear, Standing::Settled),
        None => Standing::NeedsCommand(command.into()),
    };
    let outcome = match sentence {
        Sentence::File(name, claim) => match Glob::new(name) {
            Some(glob) => glob.check(run, name, claim),
            None => files::check(run, name, claim),
        },
        Sentence::OnlyUnder(names) => only_under(run, names),
        Sentence::Tried(_) => return Standing::NeedsTrials,
        Sentence::MayChange(names) => may_change(run, names),
        Sentence::NoSkipMarkers => Some(code::no_skip_markers_added(run)),
        Sentence::NoAssertionsRemoved => Some(code::no_assertions_removed(run)),
        Sentence::CommitMessage(text) => commit_message(run, text),
        Sentence::Command(typed, expected) => return command(typed, expected),
        Sentence::BareCommand(typed) if bare_command::is_for_the_root(run, typed) => {
            let standing = command(typed, &Expected::Exit(0));
            // Prose names a tool, and not where it is installed.
            let is_absent = finished.exit_code_of(typed).is_some_and(|code| NOT_STARTED.contains(&code));
            return if is_absent { Standing::Unclear } else { standing };
        }
        Sentence::BareCommand(_) => None,
    };
    outcome.map_or(Standing::Unclear, Standing::Settled)
}

fn commit_message(run: &dyn Run, text: &str) -> Option<Outcome> {
    let commits = run.commits().ok()?;
    let found = commits.iter().find(|commit| super::command::line_with(&commit.message, text).is_some());
    let detail = match found {
        Some(commit) => format!("the message of {} contains `{}`", &commit.id[..commit.id.len().min(8)], excerpt(text)),
        None if commits.is_empty() => "the task has no commit since the base".into(),
        None => format!("no message of the task's {} commit(s) contains `{}`", commits.len(), excerpt(text)),
    };
    Some(pass_if(found.is_some(), detail))
}

/// "Prices may change" is about no path.
fn may_change(run: &dyn Run, names: &[String]) -> Option<Outcome> {
    let is_a_path = |name: &String| {
        let file = name.split("::").next().unwrap_or(name);
        file.contains(['*', '/']) || matches!(path::resolve(run, file, true), Subject::Path(_))
    };
    names.iter().all(is_a_path).then(|| (Status::Pass, format!("the task allows changes to {}", names.join(", "))))
}

fn only_under(run: &dyn Run, names: &[String]) -> Option<Outcome> {
    let globs: Vec<_> = names.iter().filter_map(|name| Glob::new(name)).collect();
    let mut folders = Vec::new();
    for name in names.iter().filter(|name| Glob::new(name).is_none()) {
        match path::resolve(run, name, true) {
            Subject::Path(path) => folders.push(path),
            Subject::Outside => return Some(files::outside(name)),
            Subject::Unclear => return None,
        }
    }
    let changes = run.changes();
    let is_allowed = |Change { path, .. }: &Change| {
        folders.iter().any(|folder| path::is_under(path, folder)) || globs.iter().any(|glob| glob.matches(path))
    };
    let strays: Vec<_> = changes.iter().filter(|change| !is_allowed(change)).collect();
    Some(if !strays.is_empty() {
        (Status::Fail, format!("changed elsewhere: {}", describe(&strays)))
    } else if changes.is_empty() {
        (Status::Pass, "no file is changed".into())
    } else {
        (Status::Pass, format!("the whole change is {}", describe(&changes.iter().collect::<Vec<_>>())))
    })
}
