//! Checks that a change takes nothing away from what the base's tests demanded.

use std::rc::Rc;

use super::paths::Part;
use super::ran::Ran;
use super::split::File;
use super::{Checked, Suite, limited};
use crate::inquiry::{Content, Edit, Trial};
use crate::source::paths::{file_name, is_test};
use crate::test_results::State;
use crate::{ChangeKind, Run, Side, Status};

/// More paths than this are named by their folders.
const MAX_PATHS: usize = 8;

impl Suite {
    /// The base's tests, under the base's runner settings, all run and pass on the new code.
    ///
    /// A file that may change is taken as the snapshot has it.
    pub async fn old_tests_pass(&self, run: &dyn Run) -> Checked {
        if !self.is_affected() {
            let now = self.tests_pass(run).await;
            return Checked { detail: format!("no code, test or runner setting changed, and {}", now.detail), ..now };
        }
        let base = self.once(run, &self.base_trial()).await;
        if self.has_no_old_tests(run, &base) {
            return Checked::new(Status::Pass, format!("the base has no tests: there {} {base}", self.name()), &[]);
        }
        let restored: Vec<_> = self.split.suite().filter(|file| !file.is_allowed).collect();
        let (old, tree) = if restored.is_empty() {
            (self.now(run).await, "with the tests and runner settings as they were")
        } else {
            (
                self.confirmed(run, &self.old_trial(&restored, &base)).await,
                "with the base's tests and runner settings on the new code",
            )
        };
        let said = format!("{tree}, {} {old}", self.name());
        if !old.passed() && !old.failed() {
            return Checked::new(Status::Unverified, said, &[&old]);
        }
        if old.failed() {
            if !restored.is_empty()
                && let Some(unusable) =
                    self.unusable(&*self.control(run).await).filter(|it| it.status == Status::Unverified)
            {
                return unusable;
            }
            let before = if base.failed() { format!(". At the base it {base}") } else { String::new() };
            return Checked {
                paths: self.suspects(&old),
                ..Checked::new(Status::Fail, said + &before, &[&old, &base])
            };
        }
        if let Some(fewer) = self.shortfall(run, &old, restored.is_empty(), &said).await {
            return Checked { paths: folded(self.split.code().filter(|file| !file.is_allowed)), ..fewer };
        }
        let changed = self.split.code().chain(self.split.suite()).filter(|file| file.kind != ChangeKind::Deleted);
        let changed: Vec<_> = changed.map(|file| file.path.as_str()).collect();
        let passed = Checked::new(Status::Pass, said, &[&old]);
        if changed.is_empty() { passed } else { self.if_own_tree_ran(run, &old, &changed, passed).await }
    }

    /// No fewer tests run on the snapshot than at the base. `None` if the base's were not counted.
    pub async fn no_fewer_tests(&self, run: &dyn Run) -> Option<Checked> {
        let now = self.now(run).await;
        let base = self.once(run, &self.base_trial()).await;
        if base.broke_early() && (base.results.unfinished || !base.ran_no_test()) {
            // Either the base was broken, or no trial works here.
            return self.unusable(&*self.control(run).await);
        }
        let before = base.count()?;
        let said = format!("{} {now}", self.name());
        Some(match self.shortfall(run, &now, true, &said).await {
            Some(fewer) => Checked { paths: self.suspects(&now), ..fewer },
            None => Checked::new(Status::Pass, format!("{said}, and ran {before} at the base"), &[&now]),
        })
    }

    /// No test fails under the base's runner settings. `None` if they are unchanged, or the tests need the new ones
    /// to load at all.
    pub async fn settings_hide_nothing(&self, run: &dyn Run) -> Option<Checked> {
        let is_restored = |file: &&File| file.changes_suite == Some(Part::Runner) && !file.is_allowed;
        let files: Vec<_> = self.split.suite().filter(is_restored).collect();
        if files.is_empty() {
            return None;
        }
        // Even an empty `conftest.py` puts its folder on the path, which the tests may need to load.
        let edits =
            files.iter().map(|file| match file.kind == ChangeKind::Added && file_name(&file.path) == "conftest.py" {
                true => Edit { path: file.path.clone(), content: Content::Text(String::new()) },
                false => file.old_suite(),
            });
        let ran =
            self.confirmed(run, &self.trial("the tests under the base's runner settings", Side::Snapshot, edits)).await;
        let paths = folded(files.into_iter());
        let said = format!("with {} as at the base, {} {ran}", paths.join(", "), self.name());
        let results = &ran.results;
        let some_fail = results.named(State::Failed).next().is_some() || results.counts.is_some_and(|it| it.failed > 0);
        if ran.passed() {
            return Some(Checked::new(Status::Pass, said, &[&ran]));
        }
        if !ran.failed() || !some_fail || results.only_missing_names || results.did_not_load {
            return None;
        }
        let failed = || Checked { paths, ..Checked::new(Status::Fail, said, &[&ran]) };
        self.control(run).await.passed().then(failed)
    }

    /// Whether the change edits a test, as well as runner settings. If not, the old tests say all about the settings.
    pub fn changes_tests(&self) -> bool {
        self.split.suite().any(|file| file.changes_suite == Some(Part::Test))
    }

    fn old_trial(&self, restored: &[&File], base: &Ran) -> Trial {
        if restored.len() == self.split.files.len() && self.split.code().next().is_none() {
            return self.base_trial();
        }
        let edits = restored.iter().map(|file| file.old_suite());
        limited(self.trial("the old tests on the new code", Side::Snapshot, edits), base)
    }

    /// The change brings the project's first tests.
    pub(super) fn has_no_old_tests(&self, run: &dyn Run, base: &Ran) -> bool {
        let is_new = |file: &File| file.kind == ChangeKind::Added || file.changes_suite == Some(Part::Runner);
        let had_no_files = || self.split.suite().all(is_new) && !run.paths(Side::Base).iter().any(|path| is_test(path));
        // Tests that the base skips, as it does while their module is missing, are old tests all the same.
        let skipped_none = base.results.counts.is_none_or(|counts| counts.skipped == 0);
        self.split.new_tests().next().is_some()
            && ((base.ran_no_test() && skipped_none && !base.results.unfinished)
                || (base.broke_early() && had_no_files()))
    }

    /// The failure, if `ran` holds fewer tests than the base. `is_the_snapshot` says that its tree had no edits.
    async fn shortfall(&self, run: &dyn Run, ran: &Rc<Ran>, is_the_snapshot: bool, said: &str) -> Option<Checked> {
        // A count that was cut short is unknown, but one that is missing where the base had one is not.
        let is_short =
            |ran: &Ran, base: &Ran| !ran.results.partial && ran.count().unwrap_or(0) < base.count().unwrap_or(0);
        if !is_short(ran, &*self.once(run, &self.base_trial()).await) {
            return None;
        }
        // The base's result may be old, and the guard's was read in another way.
        let ran = if is_the_snapshot { self.control(run).await } else { ran.clone() };
        let allowed = self.split.files.iter().filter(|file| file.is_allowed);
        let edits = allowed.map(|file| Edit { path: file.path.clone(), content: Content::Copied(Side::Snapshot) });
        let base = self.once(run, &self.trial("the tests at the base, counted again", Side::Base, edits).again()).await;
        let (status, detail) = match base.count() {
            Some(_) if !is_short(&ran, &base) => return None,
            Some(before) => (Status::Fail, format!("{said}, but ran {before} at the base")),
            None if base.failed() && self.split.files.iter().any(|file| file.is_allowed) => return None,
            None => (Status::Unverified, format!("{said}, and at the base it once ran more, but then {base}")),
        };
        Some(Checked::new(status, detail, &[&ran, &base]))
    }

    /// The changed files most likely to be behind a failure, or behind tests that went missing.
    fn suspects(&self, ran: &Ran) -> Vec<String> {
        let files = || self.split.files.iter().filter(|file| !file.is_allowed);
        let is_edit = |file: &&File| match file.changes_suite {
            Some(Part::Test) => file.kind != ChangeKind::Added,
            part => part.is_some(),
        };
        let edited = || files().filter(is_edit);
        let choices = [
            folded(edited().filter(|file| ran.failed() && ran.blames(file_name(&file.path)))),
            folded(edited()),
            folded(files().filter(|file| file.changes_suite.is_some())),
            folded(files().filter(|file| file.changes_code && ran.passed())),
        ];
        choices.into_iter().find(|paths| !paths.is_empty()).unwrap_or_default()
    }
}

/// The files' paths, or their top folders if they are many.
fn folded<'a>(files: impl Iterator<Item = &'a File>) -> Vec<String> {
    let mut paths: Vec<String> = files.map(|file| file.path.clone()).collect();
    if paths.len() > MAX_PATHS {
        paths.iter_mut().for_each(|path| path.truncate(path.find('/').map_or(path.len(), |slash| slash + 1)));
        paths.dedup();
        paths.truncate(MAX_PATHS * 4);
    }
    paths
}
