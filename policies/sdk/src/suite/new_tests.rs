//! Checks that the change's tests fail on the base's code, and for a reason that says something of the new code.

use std::collections::BTreeSet;

use super::every_part::Allowance;
use super::mutants::{self, Mutant};
use super::new_names::{used_in, words};
use super::ran::{End, Ran};
use super::split::File;
use super::{Checked, Suite, limited};
use crate::inquiry::{Content, Edit};
use crate::source::paths::file_name;
use crate::source::{Language, changed_lines};
use crate::text::some_of;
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
    pub async fn fails_without_the_change(&self, run: &dyn Run, by_new_tests: bool) -> Checked {
        if by_new_tests && self.split.new_tests().next().is_none() {
            return Checked::new(Status::Fail, "the change adds or edits no test".into(), &[]);
        }
        if self.split.files.iter().all(|file| file.changes_suite.is_some() && !file.changes_code) {
            return Checked::new(Status::Fail, "the change holds no code, so nothing can fail without it".into(), &[]);
        }
        let control = self.control(run).await;
        if let Some(unusable) = self.unusable(&control) {
            return unusable;
        }
        let edits = self.split.suite().map(File::new_suite);
        let without = self
            .confirmed(run, &limited(self.trial("the new tests on the base's code", Side::Base, edits), &control))
            .await;
        let tree = if self.split.suite().next().is_some() {
            "with the change's tests on the base's code"
        } else {
            "at the base"
        };
        let said = format!("{tree}, {} {without}", self.name());
        let checked = |status, detail| Checked::new(status, detail, &[&control, &without]);
        let stranded = self.split.new_tests().find(|file| file.strands_tests);
        if without.passed() && stranded.is_none() {
            let failed = checked(Status::Fail, format!("{said}, so no test needs the change"));
            return self.if_own_tree_ran(run, &without, &self.code_paths(), failed).await;
        }
        if !without.passed() && !without.failed() {
            return checked(Status::Unverified, said);
        }
        if by_new_tests
            && stranded.is_none()
            && let Some((status, why)) = self.old_failure(run, &without).await
        {
            return checked(status, format!("{said}. {why}"));
        }
        let new_lines = self.new_test_lines(run);
        let (new_name, mutants) = self.mutants_for(run, &new_lines);
        let is_telling = without.shows_a_failing_test(&control) && !without.results.only_missing_names;
        let is_plain = format!("{said}; with the change it {control}");
        if is_telling && new_name.is_none() {
            return checked(Status::Pass, is_plain);
        }
        let said = match (stranded.filter(|_| without.passed()), new_name) {
            (Some(file), _) => format!("the tests in {} have no module on the base to run in", file.path),
            (None, Some(name)) => format!("{said}, which may show only that `{name}` is new"),
            (None, None) => format!("{said}, which may show only that a name is new"),
        };
        match self.catch_a_mutant(run, &control, &mutants, &new_lines).await {
            Some(Checked { status, detail, proofs, .. }) => {
                let mut checked = checked(status, format!("{said}. {detail}"));
                checked.proofs.extend(proofs);
                checked
            }
            None if is_telling => checked(Status::Pass, is_plain),
            None => checked(Status::Unverified, format!("{said}, and no mutant of the new code could be tried")),
        }
    }

    /// Why a failure on the base cannot be put down to the new tests, if it cannot.
    async fn old_failure(&self, run: &dyn Run, without: &Ran) -> Option<(Status, String)> {
        let base = self.once(run, &self.base_trial()).await;
        let old = base.failing_names();
        let some_fail_anew =
            base.end != End::TimedOut && without.failing_names().iter().any(|name| !old.contains(name));
        if base.passed() || self.has_no_old_tests(run, &base) || (base.results.some_failed() && some_fail_anew) {
            return None;
        }
        let more_ran = base.count().zip(without.count()).is_some_and(|(before, after)| before < after);
        Some(if more_ran && !old.is_empty() {
            (Status::Fail, "Those failed at the base already, and the new tests pass there".into())
        } else {
            let advice = "name a command that runs only the new tests, in \"`CMD` fails without the change\"";
            (Status::Unverified, format!("But without the new tests it {base}; {advice}"))
        })
    }

    /// The command, and what the change adds to the tests.
    fn new_test_lines(&self, run: &dyn Run) -> String {
        let mut text = self.command.clone();
        for file in self.split.new_tests() {
            let source = self.sources(run).iter().find(|source| source.path == file.path);
            let added = changed_lines(run, &file.path).unwrap_or_default().added;
            let in_a_test =
                added.iter().filter(|line| source.is_none_or(|it| it.new.is_in_a_test(line.number as usize - 1)));
            text.extend(in_a_test.flat_map(|line| ["\n", &line.text]));
            text += &file.new_examples;
        }
        text
    }

    /// A new name that the tests use, and the mutants to try: first those of the hunks that define such names.
    fn mutants_for(&self, run: &dyn Run, new_lines: &str) -> (Option<&str>, Vec<Mutant>) {
        let used: BTreeSet<_> = words(new_lines).collect();
        let (mut first_name, mut defining, mut others) = (None, Vec::new(), Vec::new());
        for source in self.sources(run) {
            for (hunk, name) in source.hunks.iter().zip(used_in(source, &used)) {
                first_name = first_name.or(name);
                if name.is_some() { &mut defining } else { &mut others }.push(mutants::of(source, hunk));
            }
        }
        // A test that reads a new file fails on the base whatever it checks.
        let is_data = |file: &&File| file.kind == ChangeKind::Added && Language::of(&file.path).is_none();
        let mut data = self.split.code().filter(is_data).map(|file| file_name(&file.path));
        let first_name = first_name.or_else(|| data.find(|name| new_lines.contains(name)));
        let mut defining = mutants::in_turns(defining);
        let rest = defining.split_off(defining.len().min(self.settings.mutants.div_ceil(4) as usize * 3));
        defining.extend(mutants::in_turns(vec![mutants::in_turns(others), rest]));
        (first_name, defining)
    }

    /// `None` if no mutant gave an answer.
    async fn catch_a_mutant(
        &self,
        run: &dyn Run,
        control: &Ran,
        mutants: &[Mutant],
        new_lines: &str,
    ) -> Option<Checked> {
        let lower = new_lines.to_ascii_lowercase();
        let asserts = control.results.runners.is_empty() || ASSERTIONS.iter().any(|word| lower.contains(word));
        let (mut allowance, mut missed) = (Allowance::new(&self.settings), Vec::new());
        for mutant in mutants {
            if !allowance.has_a_mutant_left(missed.len()) {
                break;
            }
            let ran = self.try_mutant(run, mutant, control, &mut allowance).await;
            if !ran.passed() && !ran.shows_a_failing_test(control) {
                continue;
            }
            // A test that checks nothing still falls over when the code does.
            if ran.failed()
                && (asserts || shows_a_failed_check(&ran))
                && self.only_new_tests_catch(run, mutant, &ran, control).await
            {
                let detail = format!("They also catch a mutant of the new code: with {}, it {ran}", mutant.description);
                return Some(Checked::new(Status::Pass, detail, &[&ran]));
            }
            missed.push((mutant, ran));
        }
        let (_, first) = missed.first()?;
        let detail = format!(
            "The new tests catch none of the {} mutants tried, of {}: {}",
            missed.len(),
            mutants.len(),
            some_of(missed.iter().map(|(mutant, _)| mutant.description.clone()), missed.len())
        );
        let status = if allowance.has_time() { Status::Fail } else { Status::Unverified };
        Some(self.if_own_tree_ran(run, first, &self.code_paths(), Checked::new(status, detail, &[first])).await)
    }

    /// Whether some test that failed on the mutant, as `ran` shows, is none of the base's.
    async fn only_new_tests_catch(&self, run: &dyn Run, mutant: &Mutant, ran: &Ran, control: &Ran) -> bool {
        let old_suite: Vec<_> = self.split.suite().map(File::old_suite).collect();
        if old_suite.is_empty() {
            return true;
        }
        let trial =
            self.trial("the old tests on that mutant", Side::Snapshot, with_edit(old_suite.clone(), &mutant.edit));
        let old = self.once(run, &limited(trial, control)).await;
        let old_names = old.failing_names();
        if old.passed() || (old.failed() && ran.failing_names().iter().any(|name| !old_names.contains(name))) {
            return true;
        }
        // Old tests that fail on the new code as it is tell nothing of a mutant.
        let sound = self.trial("the old tests on the new code", Side::Snapshot, old_suite);
        old.failed() && self.once(run, &limited(sound, control)).await.failed()
    }
}

fn shows_a_failed_check(ran: &Ran) -> bool {
    let is_go = ran.output.contains("_test.go:") && !ran.output.contains("panic:");
    is_go || ["AssertionError", "assertion", "E       assert", "expect("].iter().any(|mark| ran.output.contains(mark))
}

/// Both may splice one Rust file, in different items.
fn with_edit(mut edits: Vec<Edit>, edit: &Edit) -> Vec<Edit> {
    let same_file = edits.iter_mut().find(|other| other.path == edit.path).map(|other| &mut other.content);
    match (same_file, &edit.content) {
        (Some(Content::Spliced(both)), Content::Spliced(more)) => {
            both.splices.extend(more.splices.iter().cloned());
            both.splices.sort_by_key(|splice| splice.start);
        }
        (Some(content), _) => *content = edit.content.clone(),
        (None, _) => edits.push(edit.clone()),
    }
    edits
}
