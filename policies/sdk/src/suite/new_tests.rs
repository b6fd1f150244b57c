//! Checks that the change's own tests, run alone, pass on the new code and fail on the base's, for a reason that says
//! something of the new code.

use std::collections::BTreeSet;

use super::mutants::{Allowance, Fault, faults_in, in_turns, with_fault};
use super::parts::Part;
use super::scope::Tests;
use super::split::File;
use super::test_run::{End, TestRun};
use super::weakened::edits_what_its_tests_use;
use super::{ExperimentResult, Suite};
use crate::source::paths::file_name;
use crate::source::{MutantKind, changed_lines};
use crate::test_results::{OnFailure, State, Test};
use crate::text::{some_of, words};
use crate::{ChangeKind, Run, Side, Status};

/// Parts of the names by which a test checks something.
const ASSERTIONS: [&str; 12] = [
    "t.equal",
    "t.same",
    "t.deepequal",
    ">>>",
    "assert",
    "expect",
    "should",
    "raises",
    "require.",
    "t.error",
    "t.fatal",
    "snapshot",
];

impl Suite {
    /// The command succeeds now, and fails with the change's tests on the base's code. If `by_new_tests`, that failure
    /// must come from a test that the change adds or edits.
    pub async fn fails_without_the_change(&self, run: &dyn Run, by_new_tests: bool) -> ExperimentResult {
        if by_new_tests && self.split.new_tests().next().is_none() {
            return ExperimentResult::new(Status::Fail, "the change adds or edits no test".into(), &[]);
        }
        // A file that nothing refers to may be code, if there is no other.
        let has_code = self.split.code().next().is_some();
        let is_suite = |file: &&File| has_code || file.suite_part != Some(Part::Runner);
        if self.split.files.len() == self.split.suite().filter(is_suite).count() && !has_code {
            return ExperimentResult::new(
                Status::Fail,
                "the change holds no code, so nothing can fail without it".into(),
                &[],
            );
        }
        let new = if by_new_tests { self.new_tests(run).await } else { None };
        let (tests, sound) = match self.alone(run, new.as_deref(), by_new_tests).await {
            Ok(alone) => alone,
            Err(unusable) => return unusable,
        };
        let edits = self.split.suite().filter(is_suite).map(File::new_suite).collect();
        let trial = self.on_base("the new tests on the base's code", &tests, OnFailure::Continue, edits);
        let without = self.limited(run, &trial, &sound).await;
        let tree = if trial.edits.is_empty() { "at the base" } else { "with the change's tests on the base's code" };
        let said = format!("{tree}, {} {without}", self.command);
        let result = |status, detail| ExperimentResult::new(status, detail, &[&sound, &without]);
        let stranded = self.split.new_tests().find(|file| file.strands_tests);
        let is_new = |test: &Test| test.name.is_empty() || new.iter().flatten().any(|it| is_the_same(it, test));
        let only_old_fail = new.is_some() && without.failures().next().is_some() && !without.failures().any(is_new);
        if stranded.is_none() {
            if without.tests_passed() && (by_new_tests || without.passed()) || (without.failed() && only_old_fail) {
                let why = if only_old_fail { "but no new test fails there" } else { "so no test needs the change" };
                return self.if_the_tests_see_it(run, result(Status::Fail, format!("{said}, {why}"))).await;
            }
            if !without.has_exited() && without.end != End::Hung
                || without.ran_no_test() && by_new_tests && new.is_none()
            {
                return result(Status::Unverified, said);
            }
            if by_new_tests
                && new.is_none()
                && let Some((status, why)) = self.old_failure(run, &tests, &without).await
            {
                return result(status, format!("{said}. {why}"));
            }
        }
        let new_lines = self.new_test_lines(run);
        let (new_name, faults) = self.faults_for(run, &new_lines);
        let is_telling = (without.shows_a_failing_test(&sound)
            || !by_new_tests && without.tests_passed() && !without.passed())
            && !without.results.only_missing_names;
        let is_plain = format!("{said}; with the change it {}", sound.briefly());
        if is_telling && new_name.is_none() && stranded.is_none() {
            return result(Status::Pass, is_plain);
        }
        let said = match (stranded, new_name) {
            (Some(file), _) => format!("the tests in {} have no module on the base to run in", file.path),
            (None, Some(name)) => format!("{said}, which may show only that `{name}` is new"),
            (None, None) => format!("{said}, which may show only that a name is new"),
        };
        match self.catch_a_mutant(run, &tests, new.as_deref(), &sound, &faults, &new_lines).await {
            Some(ExperimentResult { status, detail, proofs, .. }) => {
                let mut result = result(status, format!("{said}. {detail}"));
                result.proofs.extend(proofs);
                result
            }
            None if is_telling && faults.is_empty() => result(Status::Pass, is_plain),
            None => result(Status::Unverified, format!("{said}, and no mutant of the new code could be tried")),
        }
    }

    /// The tests that ran on the snapshot and that the change adds or edits. `None` if the runner does not name its
    /// tests, or the change edits what several of them use.
    async fn new_tests(&self, run: &dyn Run) -> Option<Vec<Test>> {
        let now = self.command.step.as_ref().filter(|step| step.results.reported)?;
        let is_by_test = |file: &File| match file.suite_part {
            Some(Part::Test) => file.is_parsed() && file.new_examples.is_empty() && !edits_what_its_tests_use(file),
            _ => file.kind == ChangeKind::Added,
        };
        if !self.split.new_tests().all(is_by_test) {
            return None;
        }
        let (written, base) = (self.split.tests_only_on(Side::Snapshot), self.base_run(run, &self.scope.near).await);
        let old_ids: BTreeSet<String> = base.results.tests.iter().map(Test::id).collect();
        let is_new = |test: &&Test| {
            let is_in = |path: &String| test.file.as_ref().is_none_or(|file| file == path);
            // A row that is added to a table or a folder of cases makes a test with no text of its own.
            let is_generated = || {
                base.results.reported
                    && self.scope.near_files.iter().any(is_in)
                    && !old_ids.contains(&test.id())
                    && !self.is_an_example(test)
            };
            written.iter().any(|(file, _, it)| it.name == test.bare_name() && is_in(&file.path)) || is_generated()
        };
        Some(now.results.named(State::Passed).filter(is_new).cloned().collect::<Vec<_>>())
            .filter(|tests| !tests.is_empty())
    }

    /// The narrowest selection that holds the new tests, and its run on the new code.
    async fn alone(
        &self,
        run: &dyn Run,
        new: Option<&[Test]>,
        by_new_tests: bool,
    ) -> Result<(Tests, TestRun), ExperimentResult> {
        let mut failed_alone = None;
        if let Some(new) = new {
            let tests = Tests::Named(new.to_vec());
            let alone = self.sound_run(run, &tests).await;
            if alone.tests_passed() {
                return Ok((tests, alone));
            }
            failed_alone = Some(alone).filter(|alone| alone.failed() && alone.failures().next().is_some());
        }
        let edits_support = self.split.new_tests().any(|file| file.suite_part == Some(Part::Support));
        let tests = match (by_new_tests, edits_support) {
            (false, _) => &Tests::All,
            (true, true) => &self.scope.related,
            (true, false) => &self.scope.near,
        };
        let sound = self.sound_run(run, tests).await;
        if let Some(unusable) = self.unusable(&sound) {
            return Err(unusable);
        }
        match failed_alone {
            Some(alone) => {
                let detail =
                    format!("the new tests pass only after other tests: with them alone, {} {alone}", self.command);
                Err(ExperimentResult::new(Status::Unverified, detail, &[&alone, &sound]))
            }
            None if !by_new_tests && !sound.passed() => Err(ExperimentResult::new(
                Status::Fail,
                format!("with the change, {} {sound}", self.command),
                &[&sound],
            )),
            None => Ok((tests.clone(), sound)),
        }
    }

    /// Why a failure on the base cannot be put down to the new tests, if it cannot.
    async fn old_failure(&self, run: &dyn Run, tests: &Tests, without: &TestRun) -> Option<(Status, String)> {
        let base = self.base_run(run, tests).await;
        let failed_before = |test: &Test| base.failures().any(|old| is_the_same(old, test));
        let failed = |tests: &TestRun| tests.results.counts.map_or(0, |counts| counts.failed + counts.errors);
        let some_fail_anew = base.results.some_failed()
            && if base.results.reported {
                without.failures().any(|test| !failed_before(test))
            } else {
                failed(without) > failed(&base)
            };
        if base.tests_passed() || self.has_no_old_tests(run, &base) || some_fail_anew {
            return None;
        }
        let more_ran = base.count().zip(without.count()).is_some_and(|(before, after)| before < after);
        Some(if more_ran && base.results.some_failed() {
            (Status::Fail, "Those failed at the base already, and the new tests pass there".into())
        } else {
            let advice = "name a command that runs only the new tests, in \"`CMD` fails without the change\"";
            (Status::Unverified, format!("But without the new tests it {base}; {advice}"))
        })
    }

    /// The command, and what the change adds to the tests.
    fn new_test_lines(&self, run: &dyn Run) -> String {
        let mut text = self.command.text().to_owned();
        for file in self.split.new_tests() {
            let source = self.sources.iter().find(|source| source.path == file.path);
            let added = changed_lines(run, &file.path).unwrap_or_default().added;
            let in_a_test =
                added.iter().filter(|line| source.is_none_or(|it| it.new.is_in_a_test(line.number as usize - 1)));
            text.extend(in_a_test.flat_map(|line| ["\n", &line.text]));
            text += &file.new_examples;
        }
        text
    }

    /// A new name that the tests use, and the mutants of the new code: first those of the functions that they name.
    fn faults_for(&self, run: &dyn Run, new_lines: &str) -> (Option<&str>, Vec<Fault>) {
        let used: BTreeSet<_> = words(new_lines).collect();
        let (mut new_name, mut lists) = (None, Vec::new());
        for (source, file) in self.changed_sources() {
            let old: BTreeSet<_> = words(&source.old.code).collect();
            let defined = file.new.iter().flat_map(|it| &it.definitions).map(|it| it.name.as_str());
            let module = words(file_name(&source.path)).next().filter(|_| file.kind == ChangeKind::Added);
            // With no grammar, a new word before a bracket may be a new function.
            let added =
                source.hunks.iter().filter(|_| file.new.is_none()).map(|hunk| &source.new.code[source.bytes(hunk)]);
            let called =
                added.flat_map(|code| code.split_inclusive('(').filter_map(|it| words(it.strip_suffix('(')?).last()));
            new_name = new_name
                .or(defined.chain(module).chain(called).find(|name| used.contains(name) && !old.contains(name)));
            let ranges: Vec<_> = source.hunks.iter().map(|hunk| source.bytes(hunk)).collect();
            lists.push(faults_in(run, &source.path, file.new.as_ref(), &ranges));
        }
        // A test that reads a new file fails on the base whatever it checks.
        let data = self.split.code().filter(|file| file.kind == ChangeKind::Added && !file.is_source());
        let new_name =
            new_name.or_else(|| data.map(|file| file_name(&file.path)).find(|name| new_lines.contains(name)));
        let mut faults = in_turns(lists);
        faults.sort_by_key(|fault| !fault.function.as_deref().is_some_and(|name| used.contains(name)));
        (new_name, faults)
    }

    /// `None` if no mutant gave an answer.
    async fn catch_a_mutant(
        &self,
        run: &dyn Run,
        tests: &Tests,
        new: Option<&[Test]>,
        sound: &TestRun,
        faults: &[Fault],
        new_lines: &str,
    ) -> Option<ExperimentResult> {
        let lower = new_lines.to_ascii_lowercase();
        let asserts = sound.results.runners.is_empty() || ASSERTIONS.iter().any(|word| lower.contains(word));
        let (mut allowance, mut missed) = (Allowance::new(&self.settings), Vec::new());
        for fault in faults {
            if !allowance.has_a_mutant_left() {
                break;
            }
            let purpose = format!("the new tests on a mutant ({})", fault.description);
            let trial = self.on_snapshot(&purpose, tests, OnFailure::Continue, vec![fault.edit.clone()]);
            let spoiled = self.limited(run, &trial, sound).await;
            if !allowance.spend(&spoiled, sound) {
                continue;
            }
            // A test that checks nothing still falls over when the code does.
            let is_checked = shows_a_failed_check(&spoiled)
                || (asserts && (fault.kind == MutantKind::WrongResult || !spoiled.results.reported));
            let is_caught = spoiled.failed()
                && is_checked
                && match new {
                    Some(new) => spoiled.failures().any(|test| new.iter().any(|it| is_the_same(it, test))),
                    None => self.old_tests_miss(run, tests, fault, &spoiled, sound).await,
                };
            if is_caught {
                let detail = format!("They also catch a mutant of the new code ({}): it {spoiled}", fault.description);
                return Some(ExperimentResult::new(Status::Pass, detail, &[&spoiled]));
            }
            missed.push((fault, spoiled));
        }
        let (_, first) = missed.first()?;
        let detail = format!(
            "The new tests catch none of the {} mutants tried, of {}: {}",
            missed.len(),
            faults.len(),
            some_of(missed.iter().map(|(fault, _)| fault.description.clone()), missed.len())
        );
        let status = if allowance.has_time() { Status::Fail } else { Status::Unverified };
        Some(self.if_the_tests_see_it(run, ExperimentResult::new(status, detail, &[first])).await)
    }

    /// Whether some test that failed on the mutant, as `spoiled` shows, is none of the base's.
    async fn old_tests_miss(
        &self,
        run: &dyn Run,
        tests: &Tests,
        fault: &Fault,
        spoiled: &TestRun,
        sound: &TestRun,
    ) -> bool {
        let old_suite: Vec<_> = self.split.suite().map(File::old_suite).collect();
        if old_suite.is_empty() {
            return true;
        }
        let trial = self.on_snapshot(
            "the old tests on that mutant",
            tests,
            OnFailure::Continue,
            with_fault(old_suite.clone(), fault),
        );
        let old = self.limited(run, &trial, sound).await;
        let fails_anew = |test: &Test| old.failures().all(|it| !is_the_same(it, test));
        if old.tests_passed() || old.ran_no_test() || (old.failed() && spoiled.failures().any(fails_anew)) {
            return true;
        }
        // Old tests that fail on the new code as it is tell nothing of a mutant.
        let unspoiled = self.on_snapshot("the old tests on the new code", tests, OnFailure::Continue, old_suite);
        old.failed() && TestRun::of(run, &unspoiled).await.failed()
    }
}

/// Whether both are runs of one function, whose parameters may differ from run to run.
fn is_the_same(one: &Test, other: &Test) -> bool {
    one.bare_name() == other.bare_name() && (one.file == other.file || one.file.is_none() || other.file.is_none())
}

fn shows_a_failed_check(tests: &TestRun) -> bool {
    let is_go = tests.output.contains("_test.go:") && !tests.output.contains("panic:");
    let marks = ["AssertionError", "assertion", "assert ", "expect(", "DID NOT RAISE", "did not panic", "xpected"];
    let is_a_check = |text: &str| marks.iter().any(|mark| text.contains(mark));
    is_go
        || match tests.failures().any(|test| !test.message.is_empty()) {
            true => tests.failures().any(|test| is_a_check(&test.message)),
            false => is_a_check(&tests.output),
        }
}
