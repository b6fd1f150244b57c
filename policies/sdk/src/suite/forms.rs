//! Makes a right and a wrong form of a change that adds tests. Both lack those tests, which tell the two apart.

use super::Suite;
use super::mutants::{Fault, faults_in, in_turns, with_fault};
use super::parts::Part;
use super::scope::Tests;
use super::split::File;
use super::test_run::TestRun;
use crate::inquiry::{Content, Edit, Proof};
use crate::source::MutantKind;
use crate::test_results::OnFailure;
use crate::{Run, Status};

/// The most faults that are tried in one change.
const MAX_FAULTS: usize = 12;
/// A mutant that puts in more text than this, such as `False and (`, shows that a tool made it.
const MAX_NATURAL_BYTES: usize = 8;

/// Two trials of the old tests, which pass on both forms. The edits of each make that form of the snapshot.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Forms {
    /// The change's code, without its tests.
    pub right: Proof,
    /// The same with a fault that those tests catch.
    pub wrong: Proof,
    /// What the fault is.
    pub fault: String,
}

impl Suite {
    /// Whether the change holds both source code and tests, as it must to have [`forms`](Self::forms).
    pub fn changes_code_and_tests(&self) -> bool {
        self.sources.iter().any(|source| !source.hunks.is_empty()) && self.split.new_tests().next().is_some()
    }

    /// The two forms, or why the change has none.
    pub async fn forms(&self, run: &dyn Run) -> Result<Forms, &'static str> {
        if self.fails_without_the_change(run, true).await.status != Status::Pass {
            return Err("its tests do not fail without its code");
        }
        let tests = self.split.suite().filter(|file| file.suite_part != Some(Part::Runner));
        let hidden: Vec<Edit> = tests.map(File::old_suite).collect();
        let old_tests = async |purpose: &str, edits| {
            TestRun::of(run, &self.on_snapshot(purpose, &Tests::All, OnFailure::Stop, edits)).await
        };
        let right = old_tests("the old tests on the new code", hidden.clone()).await;
        if !right.passed() || !right.tests_passed() {
            return Err("the old tests do not pass on its code");
        }
        // Tests that moved with their module are hidden as new ones, and the judge would rightly miss them.
        if right.count() < self.base_run(run, &Tests::All).await.count() {
            return Err("old tests would be hidden with its new ones");
        }
        let sound = self.sound_run(run, &self.scope.near).await;
        if !sound.tests_passed() {
            return Err("its tests do not pass alone");
        }
        for fault in self.natural_faults(run).iter().take(MAX_FAULTS) {
            let purpose = format!("the hidden tests with {}", fault.description);
            let trial = self.on_snapshot(&purpose, &self.scope.near, OnFailure::Stop, vec![fault.edit.clone()]);
            let spoiled = TestRun::confirmed(run, &trial.within_ms(sound.time_limit_ms())).await;
            if !spoiled.shows_a_failing_test(&sound) {
                continue;
            }
            let purpose = format!("the old tests with {}", fault.description);
            let wrong = old_tests(&purpose, with_fault(hidden.clone(), fault)).await;
            if wrong.passed() && wrong.tests_passed() {
                return Ok(Forms { right: right.proof, wrong: wrong.proof, fault: fault.description.clone() });
            }
        }
        Err("no fault was found that its tests catch and the old ones miss")
    }

    /// Faults that a person could have made: first a part left undone, then a slip in a line, and last a stub.
    fn natural_faults(&self, run: &dyn Run) -> Vec<Fault> {
        let has_parts = self.sources.iter().flat_map(|source| &source.hunks).nth(1).is_some();
        let (mut undone, mut slips, mut stubs) = (Vec::new(), Vec::new(), Vec::new());
        for (source, file) in self.changed_sources() {
            for hunk in &source.hunks {
                undone.extend(has_parts.then(|| Fault {
                    edit: source.undo(hunk),
                    description: format!("{} undone", source.place(hunk)),
                    kind: MutantKind::EmptyBody,
                    function: None,
                }));
                if slips.len() < MAX_FAULTS {
                    let bytes = [source.bytes(hunk)];
                    let faults = faults_in(run, &source.path, file.new.as_ref(), &bytes);
                    slips.push(faults.into_iter().filter_map(|fault| as_a_slip(fault, &source.new.text)).collect());
                    stubs.extend(file.new.iter().flat_map(|parsed| {
                        let mutants = parsed.mutants(run, &bytes).into_iter();
                        mutants.filter(|it| it.kind == MutantKind::EmptyBody && !it.crashes).map(|it| Fault {
                            edit: parsed.edit(it.splices),
                            description: it.description,
                            kind: it.kind,
                            function: it.function,
                        })
                    }));
                }
            }
        }
        undone.truncate(MAX_FAULTS / 3);
        let mut slips = in_turns(slips);
        slips.truncate(MAX_FAULTS - undone.len() - usize::from(!stubs.is_empty()));
        undone.into_iter().chain(slips).chain(stubs).collect()
    }
}

/// The mutant of `text` as a person would type it, if it changes no more than a word.
fn as_a_slip(mut fault: Fault, text: &str) -> Option<Fault> {
    let Content::Spliced(spliced) = &mut fault.edit.content else { return None };
    spliced.splices.retain(|splice| !splice.text.starts_with("#["));
    for splice in spliced.splices.iter_mut().filter(|it| text[..it.start as usize].ends_with([' ', '('])) {
        splice.text = splice.text.trim_start().into();
    }
    let is_short = spliced.splices.iter().all(|splice| splice.text.len() <= MAX_NATURAL_BYTES);
    let is_a_word = matches!(fault.kind, MutantKind::Condition | MutantKind::Operator | MutantKind::Literal);
    (is_short && is_a_word).then_some(fault)
}
