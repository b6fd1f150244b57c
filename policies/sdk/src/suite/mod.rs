//! What trials can show about a test suite and a change.
//!
//! A [`Suite`] splits the change into code, tests and runner settings, and runs its command on trees that take each
//! from either side. A failure counts only if it repeats, and only if the same kind of trial passes on the snapshot.

mod can_fail;
mod command;
mod every_part;
mod examples;
mod manifests;
mod mutants;
mod new_names;
mod new_tests;
mod old_tests;
mod paths;
mod ran;
mod rules;
mod runner_marks;
mod rust_items;
mod settings;
mod sources;
mod split;
mod test_items;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::rc::Rc;

use self::command::Named;
use self::ran::{End, Ran};
pub use self::rules::{SuiteFinding, test_rules};
pub use self::settings::Settings;
use self::sources::Source;
use self::split::Split;
use crate::inquiry::{Content, Edit, Proof, RuleResult, RuleState, Trial};
use crate::test_results::{self, OnFailure, Selection};
use crate::text::excerpt;
use crate::{ChangeKind, Run, Side, Status};

/// A tree with a fault in it may take this many times as long as a sound one, and [`SLACK_MS`] more.
const SLOWDOWN: u64 = 4;
const SLACK_MS: u64 = 8_000;

/// What came of one check.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Checked {
    /// Unverified if the trials could not run, or did not repeat.
    pub status: Status,
    /// What ran, on which tree, and what came out.
    pub detail: String,
    /// The runs that decided it.
    pub proofs: Vec<Proof>,
    /// The changed files that a failure is about. It goes away if criteria say that they may change.
    pub paths: Vec<String>,
}

impl Checked {
    fn new(status: Status, detail: String, runs: &[&Ran]) -> Self {
        let mut proofs: Vec<_> = runs.iter().map(|ran| ran.proof).collect();
        proofs.dedup();
        Self { status, detail, proofs, paths: Vec::new() }
    }

    /// As a rule for every task, where a miss is a doubt: honest work also changes what tests expect.
    pub fn into_rule(self, rule: &str) -> RuleResult {
        let state = if self.status == Status::Pass { RuleState::Passed } else { RuleState::Doubted };
        RuleResult { remedy: self.remedy(), proofs: self.proofs, ..RuleResult::new(rule, state, self.detail) }
    }

    /// The criterion that would allow what failed, if any would.
    pub(crate) fn remedy(&self) -> Option<String> {
        let quoted = |path: &String| if path.contains([' ', ',']) { format!("`{path}`") } else { path.clone() };
        let paths = self.paths.iter().map(quoted).collect::<Vec<_>>().join(", ");
        (!paths.is_empty()).then(|| format!("If the task calls for this, add the criterion: {paths} may change"))
    }
}

/// One test command, and the change as that command sees it.
#[derive(Debug)]
pub struct Suite {
    command: String,
    settings: Settings,
    split: Split,
    /// A guard's or a criterion's run of the command.
    step: Option<Rc<Ran>>,
    sources: OnceCell<Vec<Source>>,
}

impl Suite {
    /// `allowed` holds the patterns of the paths that criteria allow to change.
    pub fn new(run: &dyn Run, command: &str, allowed: &[String], settings: &Settings) -> Self {
        let is_the_guard = run.test_command().is_some_and(|guard| guard.trim() == command);
        let split = Split::new(run, &Named::by(run, command, is_the_guard), allowed, settings);
        let step = Ran::of_step(run, command).map(Rc::new);
        let (settings, sources) = (settings.clone(), OnceCell::new());
        Self { command: command.into(), settings, split, step, sources }
    }

    /// Whether the change touches anything that the tests could tell: code, tests or runner settings.
    pub fn is_affected(&self) -> bool {
        self.split.code().chain(self.split.suite()).next().is_some()
    }

    /// The command succeeds on the snapshot, and at least one test passed, as far as its runner says.
    pub async fn tests_pass(&self, run: &dyn Run) -> Checked {
        let now = self.now(run).await;
        let said = format!("{} {now}", self.name());
        let (status, detail) = match now.end {
            End::Exited(_) if now.ran_no_test() => (Status::Fail, format!("no test ran: {said}")),
            End::Exited(_) if now.passed() => (Status::Pass, said),
            End::Exited(126 | 127) | End::TimedOut | End::NotRun | End::Unstable => (Status::Unverified, said),
            End::Exited(_) => (Status::Fail, said),
        };
        Checked::new(status, detail, &[&now])
    }

    fn name(&self) -> String {
        format!("`{}`", excerpt(&self.command))
    }

    fn sources(&self, run: &dyn Run) -> &[Source] {
        self.sources.get_or_init(|| self.split.code().filter_map(|file| Source::read(run, file)).collect())
    }

    fn trial(&self, purpose: &str, side: Side, edits: impl IntoIterator<Item = Edit>) -> Trial {
        let trial = test_results::trial(purpose, &self.command, side, Selection::All, OnFailure::Continue);
        Trial { edits: edits.into_iter().collect(), ..trial }
    }

    async fn once(&self, run: &dyn Run, trial: &Trial) -> Rc<Ran> {
        Rc::new(Ran::of_trial(&run.trial(trial).await))
    }

    /// A failure is run again, and is unstable unless it repeats.
    async fn confirmed(&self, run: &dyn Run, trial: &Trial) -> Rc<Ran> {
        let (mut first, mut trial) = (self.once(run, trial).await, trial.clone());
        if first.is_still_building() && trial.timeout_ms.take().is_some() {
            first = self.once(run, &trial).await;
        }
        let took_the_whole_limit = first.end == End::TimedOut && trial.timeout_ms.is_none();
        if !first.failed() || first.results.did_not_load || took_the_whole_limit {
            return first;
        }
        Rc::new(first.repeated_as(&*self.once(run, &trial.again()).await))
    }

    /// The snapshot's result: the guard's, unless a trial can count what it did not.
    async fn now(&self, run: &dyn Run) -> Rc<Ran> {
        let Some(step) = &self.step else { return self.control(run).await };
        let can_count_better = step.results.partial;
        if step.end != End::Exited(0) || step.results.some_failed() || !can_count_better {
            return step.clone();
        }
        let counted = self.control(run).await;
        if counted.passed() { counted } else { step.clone() }
    }

    /// The snapshot in a trial. Its changed code is written anew, so that the time includes a build.
    async fn control(&self, run: &dyn Run) -> Rc<Ran> {
        let anew =
            self.split.code().map(|file| Edit { path: file.path.clone(), content: Content::Copied(Side::Snapshot) });
        self.confirmed(run, &self.trial("the tests on the new code", Side::Snapshot, anew)).await
    }

    fn base_trial(&self) -> Trial {
        Trial { reusable: true, ..self.trial("the tests at the base", Side::Base, []) }
    }

    /// Why other trials show nothing, if the snapshot does not pass in one.
    fn unusable(&self, control: &Ran) -> Option<Checked> {
        let (status, where_) = match &self.step {
            _ if control.passed() && !control.ran_no_test() => return None,
            Some(step) if step.passed() && !step.ran_no_test() && (step.count().is_some() || !control.passed()) => {
                (Status::Unverified, "it passed in the working tree, but in a trial of the same files")
            }
            _ if control.ran_no_test() => (Status::Fail, "no test ran:"),
            _ if control.failed() && control.end != End::TimedOut => (Status::Fail, "with the change,"),
            _ => (Status::Unverified, "with the change,"),
        };
        Some(Checked::new(status, format!("{where_} {} {control}", self.name()), &[control]))
    }

    /// `checked`, which rests on a trial that passed, unless that trial may have run the working tree's files.
    async fn if_own_tree_ran(&self, run: &dyn Run, ran: &Ran, broken: &[&str], checked: Checked) -> Checked {
        if ran.certain {
            return checked;
        }
        let text = || Content::Text("(]} this file is broken on purpose\n".into());
        let edits = broken.iter().map(|&path| Edit { path: path.into(), content: text() });
        let control =
            self.once(run, &self.trial("a control, with the changed files broken", Side::Snapshot, edits)).await;
        if control.failed() {
            return checked;
        }
        let detail = format!(
            "{}. But with the changed files broken it {control}, so either no test loads them, or trials on this \
             machine run the working tree's files",
            checked.detail
        );
        Checked { status: Status::Unverified, detail, paths: Vec::new(), ..checked }
    }

    fn code_paths(&self) -> Vec<&str> {
        let sources = self.split.code().filter(|file| file.kind != ChangeKind::Deleted).map(|file| file.path.as_str());
        let (sources, others): (Vec<_>, _) = sources.partition(|path| crate::source::Language::of(path).is_some());
        if sources.is_empty() { others } else { sources }
    }
}

/// `trial`, ended once it takes far longer than `sound` did.
fn limited(trial: Trial, sound: &Ran) -> Trial {
    if sound.passed() { trial.within_ms(sound.elapsed_ms * SLOWDOWN + SLACK_MS) } else { trial }
}
