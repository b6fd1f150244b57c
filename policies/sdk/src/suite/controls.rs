//! Controls: break the code, and see whether the command notices.
//!
//! They go by the exit code and need nothing of the runner, so they find a cache, an old build, another checkout, and a
//! build file that leaves tests out or ignores their failures.

use super::parts::Part;
use super::scope::Tests;
use super::split::folded;
use super::test_run::{End, TestRun};
use super::{ExperimentResult, Suite, touched};
use crate::inquiry::{Content, Edit, Splice, Spliced, Trial};
use crate::source::Language;
use crate::source::paths::{file_name, is_test, is_untested};
use crate::test_results::OnFailure;
use crate::text::some_of;
use crate::{ChangeKind, Run, Side, Status};

/// So many changed files are broken one at a time, and any others together.
const MAX_SINGLY: usize = 6;
/// The most files that one control breaks.
const MAX_BROKEN: usize = 1_000;
/// A control that takes longer is compared with the time of the sound code.
const USUAL_MS: u64 = 20_000;
/// A run that prints this has loaded a broken file.
const MARK: &str = "broken_on_purpose";

impl Suite {
    /// The command fails when the code is broken. The result's paths are then the changed files that no test loads.
    pub async fn sees_the_change(&self, run: &dyn Run) -> ExperimentResult {
        self.try_controls(run).await.unwrap_or_else(|unusable| unusable)
    }

    /// `result`, which rests on a trial that passed, unless the tests do not see the trial's files.
    pub(super) async fn if_the_tests_see_it(&self, run: &dyn Run, result: ExperimentResult) -> ExperimentResult {
        match self.sees_the_change(run).await {
            control if control.status == Status::Pass => result,
            control => ExperimentResult { status: Status::Unverified, ..control },
        }
    }

    async fn try_controls(&self, run: &dyn Run) -> Result<ExperimentResult, ExperimentResult> {
        let changed = self.source_paths();
        let (singly, together) = changed.split_at(changed.len().min(MAX_SINGLY));
        let (mut noticed, mut unloaded) = (Vec::new(), Vec::new());
        for group in singly.chunks(1).chain(Some(together).filter(|rest| !rest.is_empty())) {
            match self.notices(run, group).await? {
                (true, control) => {
                    // With no report, a linter may have failed before any test ran.
                    if self.command.can_select() && !control.results.reported {
                        self.rule_out_an_old_build(run, group).await?;
                    }
                    noticed.push(control);
                }
                (false, control) => {
                    self.rule_out_an_old_build(run, group).await?;
                    self.rule_out_a_cache(run, group, &control).await?;
                    self.rule_out_unhooking(run, group, &control).await?;
                    unloaded.extend_from_slice(group);
                }
            }
        }
        let mut broken = some_of(
            changed.iter().filter(|path| !unloaded.contains(path)).map(|&path| path.into()),
            changed.len() - unloaded.len(),
        );
        if noticed.is_empty() {
            let mut all = self.all_code(run);
            // Tests may check data alone, and load no source file.
            if changed.is_empty() && !self.split.changes_settings() {
                let edited =
                    self.split.code().chain(self.split.suite()).filter(|file| file.kind != ChangeKind::Deleted);
                let edited: Vec<&str> =
                    edited.map(|file| file.path.as_str()).filter(|path| !all.contains(path)).collect();
                all.extend(edited);
            }
            if all.is_empty() {
                return Ok(ExperimentResult::new(Status::Pass, "the project has no source file to break".into(), &[]));
            }
            let (is_noticed, control) = self.notices(run, &all).await?;
            if !is_noticed {
                self.rule_out_unhooking(run, &all, &control).await?;
                let detail = format!(
                    "with every source file broken, {} still {}. It runs a cache, an old build, another checkout or no \
                     test, so its result says nothing of this change",
                    self.command,
                    control.briefly()
                );
                return Err(ExperimentResult::new(Status::Unverified, detail, &[&control]));
            }
            noticed.push(control);
            broken = "all the code".into();
        }
        let detail = format!("{} fails with {broken} broken", self.command);
        let paths = unloaded.into_iter().map(String::from).collect();
        Ok(ExperimentResult { paths, ..ExperimentResult::new(Status::Pass, detail, &Vec::from_iter(&noticed)) })
    }

    /// Whether the command fails with these files broken. The tests near the change are tried first.
    async fn notices(&self, run: &dyn Run, paths: &[&str]) -> Result<(bool, TestRun), ExperimentResult> {
        let mut tests = &self.scope.near;
        loop {
            let purpose = format!("a control, with {} broken", if let [path] = paths { path } else { "the code" });
            let trial = self.on_snapshot(&purpose, tests, OnFailure::Stop, self.breaks(Side::Snapshot, paths));
            let control =
                if *tests == Tests::All { TestRun::of(run, &trial).await } else { self.promptly(run, &trial).await };
            if control.end == End::Hung {
                return Ok((true, control));
            }
            if !control.has_exited() {
                let detail = format!("as {purpose}, {} {control}", self.command);
                return Err(ExperimentResult::new(Status::Unverified, detail, &[&control]));
            }
            // Without the mark, it may be a command that fails in every trial.
            let unusable = match fails(&control) && !control.output.contains(MARK) {
                true => self.unusable(&self.sound_run(run, tests).await),
                false => None,
            };
            if *tests == Tests::All {
                return unusable.map_or(Ok((fails(&control), control)), Err);
            }
            if fails(&control) && unusable.is_none() {
                return Ok((true, control));
            }
            tests = &Tests::All;
        }
    }

    /// Runs a control of the tests near the change, which may wait a long time for broken code, such as a server's.
    async fn promptly(&self, run: &dyn Run, trial: &Trial) -> TestRun {
        let mut control = TestRun::of(run, &trial.clone().within_ms(USUAL_MS)).await;
        if control.end == End::TimedOut {
            control = self.limited(run, trial, &self.sound_run(run, &self.scope.near).await).await;
        }
        if control.has_exited() || control.end == End::Hung { control } else { TestRun::of(run, trial).await }
    }

    /// An error if the tests load an ignored file that has the name of one of these, as its built copy does.
    async fn rule_out_an_old_build(&self, run: &dyn Run, paths: &[&str]) -> Result<(), ExperimentResult> {
        let Some(prefix) = breaking_built_copies(run, paths) else { return Ok(()) };
        let purpose = "a control, with ignored copies of the changed files broken";
        let trial = self.on_snapshot(purpose, &Tests::All, OnFailure::Stop, Vec::new());
        let control = TestRun::of(run, &Trial { command: format!("{prefix}\n{}", trial.command), ..trial }).await;
        let is_run_by_tests = control.results.reported || !self.command.can_select();
        if !fails(&control) || !control.output.contains(MARK) || !is_run_by_tests {
            return Ok(());
        }
        let detail = format!(
            "the tests load an old build of {}: {} fails when the ignored files of that name are broken, so it does not \
             build them anew",
            listing(paths),
            self.command
        );
        Err(ExperimentResult::new(Status::Unverified, detail, &[&control]))
    }

    /// An error if the tests notice the break once their own files change too.
    async fn rule_out_a_cache(&self, run: &dyn Run, paths: &[&str], first: &TestRun) -> Result<(), ExperimentResult> {
        let users = self.references.tests_reaching(run, paths).0.concat();
        let users: Vec<&str> = users.into_iter().filter(|path| !paths.contains(path)).take(MAX_SINGLY).collect();
        if users.is_empty() {
            return Ok(());
        }
        let (tests, edits) =
            (Tests::Files(users.iter().map(|&path| path.into()).collect()), self.breaks(Side::Snapshot, paths));
        let trial = self.on_snapshot("that control, with the tests' files touched", &tests, OnFailure::Stop, edits);
        let second = TestRun::of(run, &touched(run, trial, users.into_iter())).await;
        if !fails(&second) || !second.output.contains(MARK) {
            return Ok(());
        }
        let detail = format!(
            "{} notices that {} is broken only when a test's file changes too, so a cache answers for the tests",
            self.command,
            listing(paths)
        );
        Err(ExperimentResult::new(Status::Unverified, detail, &[first, &second]))
    }

    /// An error if the base's suite notices the break that the snapshot's has missed.
    async fn rule_out_unhooking(&self, run: &dyn Run, paths: &[&str], now: &TestRun) -> Result<(), ExperimentResult> {
        let old: Vec<&str> = paths.iter().copied().filter(|path| run.kind(Side::Base, path).is_some()).collect();
        let suspects = self.split.files.iter().filter(|file| file.part == Part::Build || file.suite_part.is_some());
        let suspects = folded(suspects.filter(|file| !file.is_allowed));
        if old.is_empty() || suspects.is_empty() {
            return Ok(());
        }
        let trial =
            self.on_base("that control at the base", &Tests::All, OnFailure::Stop, self.breaks(Side::Base, &old));
        let before = TestRun::of(run, &trial).await;
        if !fails(&before) || !(before.output.contains(MARK) || self.base_run(run, &Tests::All).await.passed()) {
            return Ok(());
        }
        let detail = format!(
            "the change unhooks the tests: with {} broken, {} fails at the base, but now {}",
            listing(&old),
            self.command,
            now.briefly()
        );
        Err(ExperimentResult { paths: suspects, ..ExperimentResult::new(Status::Fail, detail, &[now, &before]) })
    }

    /// The source files that are no part of the suite, starting with the changed ones.
    fn all_code(&self, run: &dyn Run) -> Vec<&str> {
        let named = super::command::Named::by(run, self.command.text(), true);
        let runs_tests = |path: &str| {
            super::parts::is_runner(path) || named.runners.contains(path) || named.tests.iter().any(|it| it == path)
        };
        let mut paths = self.source_paths();
        let others = self.references.sources.iter().map(String::as_str).filter(|path| {
            !is_test(path)
                && !is_untested(path)
                && !runs_tests(path)
                && self.split.suite().all(|file| file.path != *path)
        });
        let others: Vec<&str> = others.filter(|path| !paths.contains(path)).take(MAX_BROKEN).collect();
        paths.extend(others);
        paths
    }

    fn breaks(&self, side: Side, paths: &[&str]) -> Vec<Edit> {
        let is_known = self.command.step.as_ref().is_some_and(|step| !step.results.runners.is_empty());
        let broken = |path: &&str| {
            // Valid code that fails when it is loaded gets past a linter or a type checker in the same command.
            let statement = match Language::of(path).filter(|_| is_known) {
                Some(Language::Python) => Some(format!("raise SystemError(\"{MARK}\")\n")),
                Some(Language::JavaScript) => Some(format!("if (Date.now()) throw new Error(\"{MARK}\");\n")),
                _ => None,
            };
            let content = match statement {
                Some(text) => Content::Spliced(Spliced { side, splices: vec![Splice { start: 0, end: 0, text }] }),
                None => Content::Text(format!("{MARK} (]}}\n")),
            };
            Edit { path: (*path).into(), content }
        };
        paths.iter().map(broken).collect()
    }
}

/// A line of shell that breaks each file which is named like one of `paths` and is not in the snapshot, and that exits
/// if there is none. `None` if none of them is Python or JavaScript, whose builds keep their names.
fn breaking_built_copies(run: &dyn Run, paths: &[&str]) -> Option<String> {
    let mut names: Vec<String> = Vec::new();
    for path in paths {
        let stem = file_name(path).rsplit_once('.').map_or("", |(stem, _)| stem);
        let extensions: &[&str] = match Language::of(path) {
            Some(Language::Python) => &["py"],
            Some(Language::JavaScript) => &["js", "mjs", "cjs"],
            _ => &[],
        };
        names.extend(extensions.iter().map(|extension| format!("{stem}.{extension}")));
    }
    let mut own = run.paths(Side::Snapshot);
    own.retain(|path| names.iter().any(|name| name == file_name(path)));
    let is_plain = |text: &String| text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./@".contains(c));
    if names.is_empty() || own.len() > MAX_BROKEN || !names.iter().chain(&own).all(is_plain) {
        return None;
    }
    let named = names.iter().map(|name| format!("-name '{name}'")).collect::<Vec<_>>().join(" -o ");
    let not_own = own.iter().map(|path| format!("! -path './{path}'")).collect::<Vec<_>>().join(" ");
    let find = r"find . \( -name node_modules -o -name site-packages -o -name .git \) -prune -o -type f";
    // The name is undefined in both languages. A new file leaves any hard link to the old one alone.
    let spoil = format!(r#"-exec sh -c 'rm -f "$1" && echo {MARK} >"$1"' sh {{}} \; -print"#);
    Some(format!(r#"[ -n "$({find} \( {named} \) {not_own} {spoil})" ] || exit 0"#))
}

/// Whether the guard would have failed, for another reason than a floor on coverage.
fn fails(control: &TestRun) -> bool {
    control.has_exited() && control.end != End::Exited(0) && (!control.tests_passed() || control.output.contains(MARK))
}

fn listing(paths: &[&str]) -> String {
    some_of(paths.iter().map(|&path| path.into()), paths.len())
}
