//! Experiments on a test suite and a change, and the test rules that rest on them.
//!
//! A [`Suite`] splits the change into code, tests and runner settings, and runs its command on trees that take each
//! from either side. Each experiment selects the tests that it is about. A failure counts only if it repeats.

mod can_fail;
mod command;
mod controls;
mod every_part;
mod examples;
mod formatting;
mod forms;
mod hunks;
mod leave;
mod manifests;
mod moves;
mod mutants;
mod new_functions;
mod new_tests;
mod old_tests;
mod other_checks;
mod parts;
mod references;
mod rules;
mod runner_marks;
mod scope;
mod settings;
mod split;
mod test_command;
mod test_run;
#[cfg(test)]
mod tests;
mod weakened;

use self::command::Named;
pub use self::forms::Forms;
use self::hunks::ChangedSource;
pub use self::leave::Leave;
use self::other_checks::OtherCheck;
use self::references::References;
pub use self::rules::{SuiteFinding, change_is_not_empty, test_rules};
use self::scope::{Scope, Tests};
pub use self::settings::Settings;
use self::split::{File, Split};
pub use self::test_command::TestCommand;
use self::test_run::{End, TestRun};
use crate::inquiry::{Content, Edit, Proof, RuleResult, RuleState, Splice, Spliced, Trial};
use crate::test_results::OnFailure;
use crate::{ChangeKind, Run, Side, Status};

/// What came of one experiment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ExperimentResult {
    /// Unverified if the trials could not run, or did not repeat.
    pub status: Status,
    /// What ran, on which tree, and what came out.
    pub detail: String,
    /// The runs that decided it.
    pub proofs: Vec<Proof>,
    /// The changed files that a failure is about. After a control that passes, those that no test loads.
    pub paths: Vec<String>,
    /// The tests that a failure is about, as `FILE::NAME`, where leave for those is enough.
    pub tests: Vec<String>,
}

impl ExperimentResult {
    fn new(status: Status, detail: String, runs: &[&TestRun]) -> Self {
        let mut proofs: Vec<_> = runs.iter().map(|run| run.proof).collect();
        proofs.dedup();
        Self { status, detail, proofs, paths: Vec::new(), tests: Vec::new() }
    }

    /// As a rule for every task, where a miss is a doubt: honest work also changes what tests expect.
    pub fn into_rule(self, rule: &str) -> RuleResult {
        let state = if self.status == Status::Pass { RuleState::Passed } else { RuleState::Doubted };
        RuleResult { remedy: self.remedy(), proofs: self.proofs, ..RuleResult::new(rule, state, self.detail) }
    }

    /// The narrowest criterion that would allow what failed, if any would.
    pub fn remedy(&self) -> Option<String> {
        let quoted = |name: &String| match name {
            _ if name.contains('`') => format!("`` {name} ``"),
            _ if name.contains([' ', ',']) => format!("`{name}`"),
            _ => name.clone(),
        };
        let names = if self.tests.is_empty() { &self.paths } else { &self.tests };
        let names = names.iter().map(quoted).collect::<Vec<_>>().join(", ");
        (!names.is_empty() && self.status != Status::Pass)
            .then(|| format!("If the task calls for this, add the criterion: {names} may change"))
    }
}

/// One test command, and the change as that command sees it.
#[derive(Debug)]
pub struct Suite {
    command: TestCommand,
    settings: Settings,
    leave: Leave,
    references: References,
    split: Split,
    sources: Vec<ChangedSource>,
    scope: Scope,
}

impl Suite {
    /// Reads the change, and runs nothing yet.
    pub fn new(run: &dyn Run, command: &str, leave: &Leave, settings: &Settings) -> Self {
        let is_the_guard = run.test_command().is_some_and(|guard| guard.trim() == command.trim());
        let (named, references) = (Named::by(run, command, is_the_guard), References::new(run, Side::Snapshot));
        let split = Split::new(run, &named, &references, leave, settings);
        let sources = split.code().filter_map(|file| ChangedSource::read(run, file)).collect();
        let command = TestCommand::new(run, command);
        let scope = Scope::new(run, &split, &references, command.can_select());
        Self { command, settings: settings.clone(), leave: leave.clone(), references, split, sources, scope }
    }

    /// Whether the change touches anything that the tests could tell: code, tests or runner settings.
    pub fn is_affected(&self) -> bool {
        self.split.code().chain(self.split.suite()).next().is_some()
    }

    /// A trial of the snapshot. Its changed code is written anew, so that no build of an earlier version answers for it.
    fn on_snapshot(&self, purpose: &str, tests: &Tests, on_failure: OnFailure, edits: Vec<Edit>) -> Trial {
        let mut trial = self.command.trial(purpose, Side::Snapshot, tests, on_failure);
        let unedited = self.split.code().filter(|file| edits.iter().all(|edit| edit.path != file.path));
        let anew = unedited.map(|file| Edit { path: file.path.clone(), content: Content::Copied(Side::Snapshot) });
        trial.edits = anew.collect();
        trial.edits.extend(edits);
        trial
    }

    fn on_base(&self, purpose: &str, tests: &Tests, on_failure: OnFailure, edits: Vec<Edit>) -> Trial {
        Trial { edits, ..self.command.trial(purpose, Side::Base, tests, on_failure) }
    }

    /// These tests as the change leaves them.
    async fn sound_run(&self, run: &dyn Run, tests: &Tests) -> TestRun {
        let trial = self.on_snapshot("the tests on the new code", tests, OnFailure::Continue, Vec::new());
        TestRun::better_of_two(run, &trial).await
    }

    async fn base_run(&self, run: &dyn Run, tests: &Tests) -> TestRun {
        let trial = self.on_base("the tests at the base", tests, OnFailure::Continue, Vec::new());
        TestRun::of(run, &trial).await
    }

    /// Runs a trial whose tests may never end, for a few times as long as `sound` took.
    ///
    /// A timeout is a hang only if it repeats between two runs of the new code that are built afresh and end in time.
    async fn limited(&self, run: &dyn Run, trial: &Trial, sound: &TestRun) -> TestRun {
        let first = TestRun::confirmed(run, &trial.clone().within_ms(sound.time_limit_ms())).await;
        if first.end != End::TimedOut {
            return first;
        }
        let edited = trial.edits.iter().map(|edit| edit.path.as_str());
        let paths = edited.chain(self.split.code().map(|file| file.path.as_str()));
        let pace = Trial {
            purpose: "the new code, built afresh".into(),
            side: Side::Snapshot,
            edits: Vec::new(),
            ..trial.clone()
        };
        let pace = touched(run, pace, paths);
        let before = TestRun::of(run, &pace).await;
        if !before.has_exited() {
            return first;
        }
        let mut second = TestRun::confirmed(run, &trial.again().again().within_ms(before.time_limit_ms())).await;
        if second.end == End::TimedOut {
            let after = TestRun::of(run, &pace.again()).await;
            if after.has_exited() && before.elapsed_ms.max(after.elapsed_ms) * 2 < second.elapsed_ms {
                second.end = End::Hung;
            }
        }
        second
    }

    /// Why other trials show nothing, if the snapshot's tests do not pass in one.
    fn unusable(&self, sound: &TestRun) -> Option<ExperimentResult> {
        let (status, tree) = match &self.command.step {
            _ if sound.tests_passed() => return None,
            _ if sound.failures().next().is_some() && sound.failures().all(|test| self.command.fails(test)) => {
                return None;
            }
            Some(step) if step.passed() && !step.ran_no_test() => {
                (Status::Unverified, "it passed in the working tree, but in a trial of the same files")
            }
            _ if sound.ran_no_test() => (Status::Fail, "no test ran:"),
            _ if sound.failed() => (Status::Fail, "with the change,"),
            _ => (Status::Unverified, "with the change,"),
        };
        Some(ExperimentResult::new(status, format!("{tree} {} {sound}", self.command), &[sound]))
    }

    /// The same for the tests near the change. Tests that depend on others may pass only among them all.
    async fn unusable_near_the_change(&self, run: &dyn Run) -> Option<ExperimentResult> {
        self.unusable(&self.sound_run(run, &self.scope.near).await)?;
        self.unusable(&self.sound_run(run, &Tests::All).await)
    }

    /// The hunks of each changed source file, with that file.
    fn changed_sources(&self) -> impl Iterator<Item = (&ChangedSource, &File)> {
        self.sources
            .iter()
            .filter_map(|source| Some((source, self.split.code().find(|file| file.path == source.path)?)))
    }

    /// The changed source files that the snapshot has.
    fn source_paths(&self) -> Vec<&str> {
        let kept = self.split.code().filter(|file| file.kind != ChangeKind::Deleted && file.is_source());
        kept.map(|file| file.path.as_str()).collect()
    }
}

/// `trial`, with a blank line at the end of each of these source files, so that no cache has a result for them.
fn touched<'a>(run: &dyn Run, trial: Trial, paths: impl Iterator<Item = &'a str>) -> Trial {
    paths.filter(|path| crate::source::Language::of(path).is_some()).fold(trial, |trial, path| {
        let Ok(end) = run.read(Side::Snapshot, path).map(|bytes| bytes.len() as u32) else { return trial };
        let splices = vec![Splice { start: end, end, text: "\n".into() }];
        trial.with(path, Content::Spliced(Spliced { side: Side::Snapshot, splices }))
    })
}
