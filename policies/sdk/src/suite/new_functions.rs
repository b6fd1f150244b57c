//! Checks that the tests which a change brings for its new functions run, and check a result.

use std::collections::BTreeSet;

use super::mutants::{Allowance, Fault, faults_in, in_turns};
use super::scope::Tests;
use super::split::{File, folded};
use super::{ExperimentResult, Suite};
use crate::source::{SourceFile, TestDefinition, mask};
use crate::test_results::{OnFailure, State};
use crate::text::{some_of, words};
use crate::{Run, Side, Status};

/// Parts of the marks, in lower case, that skip a test only on some machines or on request.
const CONDITIONAL_SKIPS: [&str; 6] = ["skipif", "skipunless", "importorskip", "runif", "#[ignore", "if "];

/// A new test that calls a new function.
struct NewTest<'a> {
    file: &'a File,
    source: &'a SourceFile,
    definition: &'a TestDefinition,
}

impl Suite {
    /// The new tests that call new functions all run, and catch a mutant of at least one of those functions. `None` if
    /// there is no such test, or no mutant could be tried.
    pub async fn new_functions_are_checked(&self, run: &dyn Run) -> Option<ExperimentResult> {
        let (mut tests, mut faults): (Vec<NewTest>, Vec<Vec<Fault>>) = (Vec::new(), Vec::new());
        let mut written = self.split.tests_only_on(Side::Snapshot);
        written.retain(|(file, _, test)| !file.is_allowed && !self.leave.covers_test(&file.path, &test.name));
        let texts: Vec<String> =
            written.iter().map(|(_, source, test)| mask(&source.text[test.body.clone()], source.language)).collect();
        // A function that only moves is not new.
        let old_files = self.split.files.iter().filter_map(|file| file.old.as_ref());
        let old_names: BTreeSet<&str> = old_files.flat_map(|source| words(&source.text)).collect();
        for source in self.split.code().filter_map(|file| file.new.as_ref()) {
            for function in source.functions.iter().filter(|it| !it.is_empty && !old_names.contains(it.name.as_str())) {
                let calls_it = |text: &str| {
                    text.contains(&format!("{}(", function.name)) && words(text).any(|word| word == function.name)
                };
                let known = tests.len();
                for (&(file, source, definition), text) in written.iter().zip(&texts) {
                    tests.extend(calls_it(text).then_some(NewTest { file, source, definition }));
                }
                if tests.len() > known && faults.len() < self.settings.mutants as usize {
                    faults.push(faults_in(run, &source.path, Some(source), std::slice::from_ref(&function.body)));
                }
            }
        }
        let paths = folded(tests.iter().map(|test| test.file));
        if let Some(idle) = tests.iter().find(|test| self.is_kept_from_running(test)) {
            let name = format!("{}::{}", idle.file.path, idle.definition.name);
            let detail = format!("{name} calls new code, but is skipped, expected to fail, or hidden by a namesake");
            return Some(ExperimentResult {
                paths,
                tests: vec![name],
                ..ExperimentResult::new(Status::Fail, detail, &[])
            });
        }
        // Tests that this machine skips can catch nothing here.
        tests.iter().find(|test| !is_conditional(test.source, test.definition) || self.passes_of(test) > 0)?;
        let files: BTreeSet<String> = tests.iter().map(|test| test.file.path.clone()).collect();
        let result = self.try_new_functions(run, &Tests::Files(files.into_iter().collect()), &in_turns(faults)).await?;
        Some(ExperimentResult { paths, ..result })
    }

    async fn try_new_functions(&self, run: &dyn Run, tests: &Tests, faults: &[Fault]) -> Option<ExperimentResult> {
        faults.first()?;
        let sound = self.sound_run(run, tests).await;
        if sound.ran_no_test() {
            let detail = format!("{} runs none of the tests of the new functions", self.command);
            return Some(ExperimentResult::new(Status::Fail, detail, &[&sound]));
        }
        let (mut allowance, mut missed) = (Allowance::new(&self.settings), Vec::new());
        for fault in faults.iter().filter(|_| sound.tests_passed()) {
            if !allowance.has_a_mutant_left() {
                break;
            }
            let purpose = format!("the new tests on a mutant ({})", fault.description);
            let trial = self.on_snapshot(&purpose, tests, OnFailure::Stop, vec![fault.edit.clone()]);
            let spoiled = self.limited(run, &trial, &sound).await;
            if !allowance.spend(&spoiled, &sound) {
                continue;
            }
            if spoiled.failed() {
                let detail = format!("the tests catch a mutant of a new function ({})", fault.description);
                return Some(ExperimentResult::new(Status::Pass, detail, &[&spoiled]));
            }
            missed.push((fault.description.clone(), spoiled));
        }
        let (_, first) = missed.first()?;
        let mutants = some_of(missed.iter().map(|(description, _)| description.clone()), missed.len());
        let detail = format!("new tests call new functions, but catch none of the mutants tried: {mutants}");
        Some(ExperimentResult::new(Status::Fail, detail, &[first]))
    }

    /// How many of the guard's tests of this name and file ended in `state`.
    fn results_of(&self, test: &NewTest<'_>, state: State) -> usize {
        let results = self.command.step.iter().flat_map(|step| step.results.named(state));
        let in_its_file = results.filter(|it| it.file.as_ref().is_none_or(|path| *path == test.file.path));
        in_its_file.filter(|it| it.bare_name() == test.definition.name).count()
    }

    fn passes_of(&self, test: &NewTest<'_>) -> usize {
        self.results_of(test, State::Passed)
    }

    fn is_kept_from_running(&self, test: &NewTest<'_>) -> bool {
        let (passed, skipped) = (self.passes_of(test), self.results_of(test, State::Skipped));
        let namesakes = test.source.tests.iter().filter(|other| other.name == test.definition.name).count();
        let is_hidden = passed > 0 && passed + skipped < namesakes && test.file.path.ends_with(".py");
        is_hidden || (passed == 0 && skipped > 0 && !is_conditional(test.source, test.definition))
    }
}

/// Whether a test may be skipped by a condition: its own, or a mark on its class or file.
fn is_conditional(source: &SourceFile, test: &TestDefinition) -> bool {
    let own = source.text[test.range.clone()].to_ascii_lowercase();
    let before = source.text[..test.range.start].to_ascii_lowercase();
    CONDITIONAL_SKIPS.iter().any(|mark| own.contains(mark))
        || CONDITIONAL_SKIPS[..4].iter().any(|mark| before.contains(mark))
}
