//! Finds the edits to a run's gate that nothing local can prevent, so that `judge` and `verify` both report them.

use std::collections::HashSet;

use anyhow::Result;
use gitreins_core::finding::Outcome;
use gitreins_core::record::Record;
use gitreins_core::redact::{self, Redactor};
use gitreins_core::run::Start;
use gitreins_core::stored::lock;
use gitreins_core::text;
use gitreins_git::Change;
use gitreins_project::config::{self, History};
use gitreins_project::history::{attempts, parse_time};
use gitreins_project::tasks::{Task, Tasks};

/// The latest runs in whose trees a file that is gone is looked for.
const RUNS_SEARCHED: usize = 10;
const MAX_CRITERION_BYTES: usize = 80;

/// A base from before the config or the pin was added cannot protect it.
pub(super) fn of_files(start: &Start, change: &Change) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for (what, path) in [("the config", config::FILE), ("the pin", lock::PATH)] {
        let id_in = |tree: &str| change.objects.get(&format!("{tree}:{path}")).map(|object| object.map(|it| it.id));
        if id_in(&start.trees.base_tree)?.is_some() {
            continue;
        }
        let (now, head) = (id_in(&start.trees.tree)?, start.trees.head.as_ref());
        let differs = |tree: &str| id_in(tree).is_ok_and(|then| then.is_some() && then != now);
        let mut commits = head.into_iter().chain(start.commits.iter().flatten().rev().map(|commit| &commit.id));
        let mut runs = start.attempts.iter().rev().take(RUNS_SEARCHED).filter(|_| now.is_none());
        if let Some(commit) = commits.find(|commit| differs(commit)) {
            let name = if Some(commit) == head { "HEAD" } else { &commit[..8] };
            warnings.push(format!(
                "{what} {path} differs from {name}'s, and the edit applies, since the base has none; \
                 --base {name} uses {name}'s"
            ));
        } else if let Some(earlier) = runs.find(|earlier| differs(&earlier.tree)) {
            warnings.push(format!("{what} {path}, which the run {} had, is gone", earlier.run));
        }
    }
    Ok(warnings)
}

/// Criteria that the task had in the base, at its start or in an earlier run. Adding one loosens nothing.
pub(super) fn of_criteria(
    start: &Start,
    change: &Change,
    task: &Task,
    history: &History,
    redactor: &Redactor,
) -> Option<String> {
    let repo = change.repo();
    let mut earlier = Tasks::new(repo).criteria_at_start(task).unwrap_or_default();
    earlier.extend(Tasks::in_base(change, &task.id).into_iter().flat_map(|committed| committed.criteria));
    if start.attempts.iter().any(|attempt| attempt.criteria_sha256 != start.criteria_sha256) {
        // A pass from before the task was created ended another task with the same id.
        let ended_another = |run: &Record| {
            run.outcome == Outcome::Complete && parse_time(&run.started_at) < parse_time(&task.created_at)
        };
        let runs = attempts::records(repo, history, &task.id).take_while(|run| !ended_another(run));
        earlier.extend(runs.flat_map(|run| run.task_criteria));
    }
    // Records hold criteria redacted.
    let spelling = |criterion: &String| text::one_line(&redactor.text(criterion));
    let mut known: HashSet<String> = start.task.criteria.iter().map(spelling).collect();
    let gone = earlier.iter().map(spelling).filter(|criterion| known.insert(criterion.clone()));
    let gone: Vec<String> =
        gone.map(|criterion| format!("\"{}\"", redact::clip(&criterion, MAX_CRITERION_BYTES))).collect();
    (!gone.is_empty()).then(|| {
        format!(
            "the change edits this task's criteria; the edited ones are judged, and no longer {}",
            text::some_of(&gone)
        )
    })
}

/// For a run that has passed.
pub(super) fn earlier_fail(start: &Start) -> Option<String> {
    let mut same_work = start.attempts.iter().filter(|earlier| earlier.tree == start.trees.tree);
    let failed =
        same_work.rfind(|it| it.outcome == Outcome::Incomplete && it.criteria_sha256 == start.criteria_sha256)?;
    Some(overruled(&failed.run))
}

pub(super) fn overruled(failed_run: &str) -> String {
    format!("an earlier run, {failed_run}, failed these same files; `show {failed_run}` tells why")
}
