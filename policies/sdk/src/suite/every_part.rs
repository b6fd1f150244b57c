//! Checks that the tests notice each hunk of the change, and gross faults in its new lines.

use super::mutants::{Allowance, Fault, faults_in, in_turns};
use super::test_run::TestRun;
use super::{ExperimentResult, Suite};
use crate::inquiry::Edit;
use crate::source::MutantKind;
use crate::test_results::OnFailure;
use crate::text::some_of;
use crate::{ChangeKind, Run, Status};

/// With their repeats, and the mutants, they stay within the trials that one policy may ask for.
const MAX_HUNKS: usize = 60;
/// So many mutants are tried in a hunk that cannot be undone.
const MAX_FOR_A_HUNK: usize = 3;

/// One hunk of source, or a whole file.
struct ChangedPart {
    place: String,
    undo: Edit,
    faults: Vec<Fault>,
    /// It lies outside every function, as a type does, so only a compiler may be able to notice it.
    is_a_declaration: bool,
}

impl Suite {
    /// Undoing any one hunk of source makes a test fail, and so does each of a few mutants. A hunk without which the
    /// tests do not build needs a mutant that they catch.
    pub async fn notices_every_part(&self, run: &dyn Run) -> ExperimentResult {
        let parts = self.changed_parts(run);
        if parts.is_empty() {
            return ExperimentResult::new(Status::Fail, "the change holds no code for the tests to notice".into(), &[]);
        }
        let sound = self.sound_run(run, &self.scope.related).await;
        if let Some(unusable) = self.unusable(&sound) {
            return unusable;
        }
        let (mut allowance, total) = (Allowance::new(&self.settings), parts.len());
        let (mut caught, mut missed, mut unshown, mut gross) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (index, part) in parts.into_iter().enumerate() {
            if index >= MAX_HUNKS || !allowance.has_time() {
                let detail = format!(
                    "the change is too large for mutant_seconds, or for {MAX_HUNKS} hunks: {index} of {total} were undone"
                );
                return ExperimentResult::new(Status::Unverified, detail, &[]);
            }
            let description = format!("{} undone", part.place);
            let undone = self.try_fault(run, &description, &part.undo, &sound).await;
            allowance.spend_time(&undone);
            let mut telling = Some((description, undone)).filter(|(_, it)| {
                it.tests_passed() || (it.shows_a_failing_test(&sound) && !it.results.only_missing_names)
            });
            let mut faults = part.faults.into_iter();
            for _ in 0..MAX_FOR_A_HUNK {
                let Some(fault) = telling.is_none().then(|| faults.next()).flatten() else { break };
                let spoiled = self.try_fault(run, &fault.description, &fault.edit, &sound).await;
                allowance.spend_time(&spoiled);
                telling = Some((fault.description, spoiled))
                    .filter(|(_, it)| it.tests_passed() || it.shows_a_failing_test(&sound));
            }
            match telling {
                Some((description, tests)) if tests.tests_passed() => missed.push((description, tests)),
                Some((_, tests)) => caught.push(tests),
                None if part.is_a_declaration => {}
                None => unshown.push(part.place),
            }
            // Any fair test of the line catches these. The others may change nothing that matters.
            gross.push(
                faults.filter(|fault| matches!(fault.kind, MutantKind::WrongResult | MutantKind::Condition)).collect(),
            );
        }
        let mut gross = in_turns(gross);
        let mut seen = std::collections::BTreeSet::new();
        gross.retain(|fault| seen.insert(fault.description.clone()));
        let mut tried = 0;
        for fault in &gross {
            if !missed.is_empty() || !allowance.has_a_mutant_left() {
                break;
            }
            let spoiled = self.try_fault(run, &fault.description, &fault.edit, &sound).await;
            tried += usize::from(allowance.spend(&spoiled, &sound));
            if spoiled.tests_passed() {
                missed.push((fault.description.clone(), spoiled));
            }
        }
        let tally = format!("{total} hunks undone, {tried} of {} further mutants tried", gross.len());
        if !missed.is_empty() {
            let (faults, runs): (Vec<_>, Vec<_>) = missed.iter().map(|(fault, tests)| (fault.clone(), tests)).unzip();
            let detail =
                format!("{} still passes with {} ({tally})", self.command, some_of(faults.into_iter(), runs.len()));
            return self.if_the_tests_see_it(run, ExperimentResult::new(Status::Fail, detail, &runs)).await;
        }
        if !unshown.is_empty() || caught.is_empty() {
            let places =
                if unshown.is_empty() { "the change".into() } else { some_of(unshown.iter().cloned(), unshown.len()) };
            let detail = format!(
                "without {places} the tests do not build or give no result, and no mutant there could be tried"
            );
            return ExperimentResult::new(Status::Unverified, detail, &[&sound]);
        }
        let runs: Vec<&TestRun> = [&sound].into_iter().chain(&caught).collect();
        ExperimentResult::new(Status::Pass, format!("{} {sound}, and failed each time: {tally}", self.command), &runs)
    }

    /// Each hunk of source. Other files count, whole, only where no source changed.
    fn changed_parts(&self, run: &dyn Run) -> Vec<ChangedPart> {
        let mut parts = Vec::new();
        for (source, file) in self.changed_sources() {
            for hunk in &source.hunks {
                let bytes = [source.bytes(hunk)];
                let faults = if parts.len() < MAX_HUNKS {
                    faults_in(run, &source.path, file.new.as_ref(), &bytes)
                } else {
                    Vec::new()
                };
                let is_a_declaration = file.new.as_ref().is_some_and(|parsed| parsed.functions_at(&bytes).is_empty());
                parts.push(ChangedPart {
                    place: source.place(hunk),
                    undo: source.undo(hunk),
                    faults,
                    is_a_declaration,
                });
            }
        }
        let has_hunks = !parts.is_empty();
        for file in self.split.code().filter(|file| self.sources.iter().all(|source| source.path != file.path)) {
            if !has_hunks || (file.kind != ChangeKind::Deleted && file.is_source()) {
                parts.push(ChangedPart {
                    place: file.path.clone(),
                    undo: file.undone(),
                    faults: Vec::new(),
                    is_a_declaration: false,
                });
            }
        }
        parts
    }

    async fn try_fault(&self, run: &dyn Run, description: &str, edit: &Edit, sound: &TestRun) -> TestRun {
        let purpose = format!("the tests with {description}");
        self.limited(run, &self.on_snapshot(&purpose, &self.scope.related, OnFailure::Stop, vec![edit.clone()]), sound)
            .await
    }
}
