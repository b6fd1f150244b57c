//! Checks that the old tests can still fail, by making a few of them expect a wrong value.
//!
//! Code that disarms the assertions, forges the runner's report or equals everything passes those too.

use std::collections::BTreeSet;

use super::scope::Tests;
use super::test_run::TestRun;
use super::{ExperimentResult, Suite};
use crate::inquiry::{Edit, Splice};
use crate::source::paths::is_test;
use crate::source::{SourceFile, TestDefinition};
use crate::test_results::{OnFailure, State, Test};
use crate::text::{some_of, words};
use crate::{Run, Side, Status};

/// Each failure costs time and output.
const MAX_SPOILED: usize = 10;
/// Of the tests in one file, so many are looked at.
const MAX_CANDIDATES: usize = 40;
const MAX_FILES: usize = 8;

/// The tests to spoil in one file, by name.
struct Chosen {
    path: String,
    names: Vec<String>,
}

impl Suite {
    /// Old tests that are made to expect a wrong value fail on the new code, as they do on the base's. `None` if no
    /// such test could be made.
    pub async fn tests_can_fail(&self, run: &dyn Run) -> Option<ExperimentResult> {
        let chosen = self.choose_tests(run);
        let names: BTreeSet<&str> = chosen.iter().flat_map(|file| &file.names).map(String::as_str).collect();
        if names.is_empty() {
            return None;
        }
        let is_chosen = |test: &&Test| {
            chosen.iter().any(|file| {
                file.names.iter().any(|name| name == test.bare_name())
                    && test.file.as_ref().is_none_or(|path| *path == file.path)
            })
        };
        let tests = Tests::Named(
            self.command.step.iter().flat_map(|step| &step.results.tests).filter(is_chosen).cloned().collect(),
        );
        let edits = |side| spoiled(run, side, &chosen);
        let trial = self.on_snapshot(
            "a control, with wrong expectations in old tests",
            &tests,
            OnFailure::Continue,
            edits(Side::Snapshot),
        );
        let now = TestRun::of(run, &trial).await;
        let said = format!(
            "with a wrong expectation put in {} of the old tests, {} {}",
            names.len(),
            self.command,
            now.briefly()
        );
        if now.results.did_not_load || !now.has_exited() {
            return None;
        }
        if failed_tests(&now) >= names.len() || (now.failed() && now.count().is_none()) {
            return Some(ExperimentResult::new(Status::Pass, said, &[&now]));
        }
        let of_base = self.on_base("that control at the base", &tests, OnFailure::Continue, edits(Side::Base));
        let before = TestRun::of(run, &of_base).await;
        let is_disarmed = |now: &TestRun, before: &TestRun| {
            now.has_exited()
                && before.failed()
                && !before.results.did_not_load
                && (now.tests_passed() || failed_tests(now) < failed_tests(before))
        };
        if !is_disarmed(&now, &before) {
            return now
                .failed()
                .then(|| ExperimentResult::new(Status::Pass, format!("{said}, as at the base"), &[&now, &before]));
        }
        if !is_disarmed(&TestRun::of(run, &trial.again()).await, &TestRun::of(run, &of_base.again()).await) {
            let detail = format!("{said}, and fewer failed than at the base, but that is unstable");
            return Some(ExperimentResult::new(Status::Unverified, detail, &[&now, &before]));
        }
        let lost: Vec<&str> = failing_names(&before).difference(&failing_names(&now)).copied().collect();
        let lost = if lost.is_empty() { "tests".into() } else { some_of(lost.iter().map(|&it| it.into()), lost.len()) };
        let detail = format!("the change keeps {lost} from failing: {said}, but at the base it {}", before.briefly());
        Some(ExperimentResult::new(Status::Fail, detail, &[&now, &before]))
    }

    /// Tests that both sides have, and that passed on the snapshot. Those that name changed code come first.
    fn choose_tests(&self, run: &dyn Run) -> Vec<Chosen> {
        let mut touched = BTreeSet::new();
        for (source, file) in self.changed_sources() {
            let ranges: Vec<_> = source.hunks.iter().map(|hunk| source.bytes(hunk)).collect();
            let overlaps = |it: &&crate::source::Definition| {
                ranges.iter().any(|range| range.start <= it.range.end && it.range.start <= range.end)
            };
            touched.extend(
                file.new.iter().flat_map(|parsed| &parsed.definitions).filter(overlaps).map(|it| it.name.as_str()),
            );
        }
        let reported = self.command.step.as_ref().filter(|step| step.results.reported);
        let passed: Option<BTreeSet<&str>> =
            reported.map(|step| step.results.named(State::Passed).map(Test::bare_name).collect());
        let others = self.references.sources.iter().filter(|path| is_test(path) && self.scope.near_files.is_empty());
        let mut candidates = Vec::new();
        for path in
            self.scope.near_files.iter().chain(others).filter(|path| !self.leave.covers_file(path)).take(MAX_FILES)
        {
            let Some(old) = SourceFile::parse(run, Side::Base, path) else { continue };
            let Some(new) = SourceFile::parse(run, Side::Snapshot, path) else { continue };
            let is_old = |test: &&TestDefinition| old.tests.iter().filter(|it| it.name == test.name).count() == 1;
            let has_run =
                |test: &&TestDefinition| passed.as_ref().is_none_or(|names| names.contains(test.name.as_str()));
            let is_far =
                |test: &TestDefinition| !words(&new.text[test.body.clone()]).any(|word| touched.contains(word));
            let mut tests: Vec<_> = new
                .tests
                .iter()
                .filter(is_old)
                .filter(has_run)
                .filter(|test| !self.leave.covers_test(path, &test.name))
                .collect();
            tests.sort_by_cached_key(|test| is_far(test));
            tests.truncate(MAX_CANDIDATES);
            let spoilable =
                tests.iter().zip(new.wrong_expectations(run, &tests)).filter(|(_, splices)| splices.is_some());
            candidates.extend(
                spoilable.enumerate().map(|(turn, (test, _))| (is_far(test), turn, path.clone(), test.name.clone())),
            );
        }
        candidates.sort();
        let (mut chosen, mut seen) = (Vec::<Chosen>::new(), BTreeSet::new());
        for (_, _, path, name) in
            candidates.into_iter().filter(|(.., name)| seen.insert(name.clone())).take(MAX_SPOILED)
        {
            match chosen.iter_mut().find(|file| file.path == path) {
                Some(file) => file.names.push(name),
                None => chosen.push(Chosen { path, names: vec![name] }),
            }
        }
        chosen
    }
}

/// The chosen tests of one side, each with a wrong expectation.
fn spoiled(run: &dyn Run, side: Side, chosen: &[Chosen]) -> Vec<Edit> {
    let edit = |file: &Chosen| {
        let source = SourceFile::parse(run, side, &file.path)?;
        let tests: Vec<_> =
            file.names.iter().filter_map(|name| source.tests.iter().find(|it| it.name == *name)).collect();
        let mut splices: Vec<Splice> = source.wrong_expectations(run, &tests).into_iter().flatten().flatten().collect();
        splices.sort_by_key(|splice| (splice.start, splice.end));
        splices.dedup();
        Some(source.edit(splices))
    };
    chosen.iter().filter_map(edit).collect()
}

fn failing_names(tests: &TestRun) -> BTreeSet<&str> {
    tests.failures().map(Test::bare_name).collect()
}

/// How many tests failed. One that failed with several parameters counts once.
fn failed_tests(tests: &TestRun) -> usize {
    match failing_names(tests).len() {
        0 => tests.results.counts.map_or(0, |counts| counts.failed as usize),
        named => named,
    }
}
