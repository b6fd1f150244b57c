//! Which of the runs that cover the same work has the last word. Clocks can be wrong, so they decide only between runs
//! of which neither knew the other.

use chrono::Utc;
use gitreins_core::finding::Outcome;
use gitreins_core::record::Record;
use gitreins_git::Repo;
use gitreins_project::history::{Run, Store};

pub(super) struct Covering {
    pub run: Run,
    pub record: Record,
}

impl Covering {
    pub fn is(&self, outcome: Outcome) -> bool {
        self.run.outcome == outcome
    }
}

/// Whether `run` began from `base` or from a commit before it.
pub(super) fn reaches_back_to(repo: &Repo, run: Option<&String>, base: Option<&String>) -> bool {
    run.is_none_or(|run| base.is_some_and(|base| repo.is_ancestor(run, base)))
}

/// `runs` are newest first, by their clocks.
pub(super) fn last_word<'a>(repo: &Repo, store: &Store, runs: &'a [Covering]) -> Option<&'a Covering> {
    if runs.iter().all(|it| it.is(Outcome::Complete)) {
        return runs.first();
    }
    // From an earlier base, the undoing of what came after it is no change at all.
    let hides_a_fail = |pass: &Covering| {
        let (ours, mut fails) = (&pass.record.trees, runs.iter().filter(|it| it.is(Outcome::Incomplete)));
        fails.any(|fail| {
            let theirs = &fail.record.trees;
            ours.base_tree != theirs.base_tree && reaches_back_to(repo, ours.base.as_ref(), theirs.base.as_ref())
        })
    };
    let runs: Vec<&Covering> = runs.iter().filter(|it| !(it.is(Outcome::Complete) && hides_a_fail(it))).collect();

    let journals = runs.iter().filter_map(|it| store.recording(&it.run).ok()?);
    let followed: Vec<String> = journals.flat_map(|it| it.start.attempts).map(|attempt| attempt.run).collect();
    let is_followed = |it: &Covering| followed.contains(&it.record.run);
    let is_a_pass_from_the_future = |it: &Covering| it.is(Outcome::Complete) && it.run.time > Utc::now();
    runs.into_iter().min_by_key(|it| (is_followed(it), is_a_pass_from_the_future(it)))
}
