//! Tier 1 on its own, for the `guard` command and the MCP tool. It asks no model and stores nothing.

use std::fmt::Write;
use std::rc::Rc;

use anyhow::Result;
use futures_util::future::join_all;
use gitreins_core::change::Source;
use gitreins_core::check::{Check, CheckState};
use gitreins_core::redact::Redactor;
use gitreins_core::stored::stages::skip_reasons;
use gitreins_core::task::Subject;
use gitreins_core::text;
use gitreins_git::{Bounds, Change, Repo, RuntimeFiles};
use gitreins_project::config::Config;
use gitreins_project::private;
use gitreins_sandbox::shell::{Isolation, Shell};
use serde_json::Value;

use super::gate::{Gate, TIER1};
use super::judged_change;
use super::outcome::{Outcome, Runner};
use super::stage::{Action, Guard, Step};
use crate::evidence::Evidence;
use crate::workspace::Workspace;

/// Leaves room for the line between head and tail within the evidence document's limit for a text.
const MAX_EVIDENCE_OUTPUT: usize = 2000;

/// Which changes are checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    /// What is in the index.
    #[default]
    Staged,
    /// Staged, unstaged and untracked files.
    WorkingTree,
}

impl Scope {
    /// Every scope.
    pub const ALL: [Self; 2] = [Self::Staged, Self::WorkingTree];

    /// The scope as `--scope` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Staged => "staged",
            Self::WorkingTree => "working-tree",
        }
    }
}

/// The flags of the `guard` command.
#[derive(Clone, Debug, Default)]
pub struct GuardOptions {
    /// Which changes are checked.
    pub scope: Scope,
    /// Run lint and tests even if nothing has changed.
    pub full: bool,
    /// Ask for gitreins's dead-code check, as `guards.dead_code` does.
    pub dead_code: bool,
    /// Take the guards from the working tree's config, not from HEAD's.
    pub trust_worktree: bool,
    /// The limits on the guards' commands.
    pub isolation: Isolation,
}

pub struct GuardReport {
    pub scope: Scope,
    pub checks: Vec<Check>,
    pub changed_files: usize,
    pub warnings: Vec<String>,
    /// The line that tells the run which started this command of checks that `allow_skips` excused.
    pub skip_line: Option<String>,
}

/// What the guards' results come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GuardOutcome {
    /// Every check passed, or was skipped with the config's leave.
    Passed,
    /// A check failed, timed out or had no command to run.
    Failed,
    /// Nothing failed, but a check was skipped and the config does not allow that.
    Incomplete,
}

/// Checks the change against HEAD with the guards that HEAD's config sets. As a command of a run, it checks that
/// run's change instead, whether or not the work is staged or committed.
pub async fn guard(repo: &Repo, config: &Config, options: &GuardOptions, redactor: &Redactor) -> Result<GuardReport> {
    let (search, judged) = (private::Search::begin(repo, &config.history.path), judged_change::find(repo));
    let is_in_a_run = judged.is_some();
    let (change, trust_worktree) = match judged {
        Some(judged) => judged,
        None => (against_head(repo, config, options.scope)?, options.trust_worktree),
    };
    let mut redactor = redactor.clone();
    search.finish(&change.objects)?.teach(&mut redactor, &change.trees, &Subject::default());
    let redactor = &redactor;
    let mut gate = Gate::load_guards(&change, config, trust_worktree)?;
    if options.dead_code && !gate.tier1.iter().any(|step| step.id == "dead_code") {
        gate.tier1.push(Step::plain("dead_code", Action::Guard(Guard::Unsupported)));
    }
    let changed_files = change.paths()?.len();
    let idle = changed_files == 0 && !is_in_a_run && !options.full && !gate.guards.test_on_clean;

    let (change, in_place) = (Rc::new(change), Shell::new(repo, &options.isolation, redactor)?);
    let source = if options.scope == Scope::Staged { Source::Staged } else { Source::WorkingTree };
    let files = RuntimeFiles::new(repo, &config.history.path);
    let runs_tools = gate.tier1.iter().any(|step| matches!(step.action, Action::Guard(Guard::Tool(_))));
    // A run has already put its tree before this command. With no change to check, `--full` asks about the disk.
    let workspace = (runs_tools && !is_in_a_run && changed_files > 0)
        .then(|| Workspace::new(&change, source, &files, &options.isolation, redactor))
        .transpose()?;
    let shell = workspace.as_ref().map_or(&in_place, |workspace| &workspace.shell);
    let allow_skips = gate.guards.allow_skips;
    let runner = &Runner { shell, change: &change, timeout: config.command_timeout, allow_skips };
    let checks = gate.tier1.iter().map(|step| async move {
        let outcome = match &step.action {
            Action::Guard(Guard::Tool(_)) if idle => nothing_to_check(options.scope, allow_skips),
            Action::Guard(guard) => guard.run(runner).await,
            _ => return None,
        };
        Some(outcome.named(TIER1, &step.id, redactor))
    });
    let mut checks: Vec<Check> = join_all(checks).await.into_iter().flatten().collect();
    shell.close().await;
    if let Some(workspace) = &workspace
        && let Some(doubt) = workspace.doubt(&checks, &[], config.command_timeout).await?
    {
        checks.push(runner.skip(&doubt.message).named(TIER1, "control", redactor));
    }
    if checks.is_empty() {
        gate.warnings.push("every guard is switched off, so nothing was checked".into());
    }
    let skips = skip_reasons(checks.iter().filter(|check| check.is_skip()));
    let skip_line = (is_in_a_run && allow_skips && !skips.is_empty()).then(|| format!("GITREINS_SKIP: {skips}"));
    Ok(GuardReport { scope: options.scope, checks, changed_files, warnings: gate.warnings, skip_line })
}

fn against_head(repo: &Repo, config: &Config, scope: Scope) -> Result<Change> {
    let head = repo.commit("HEAD");
    let bounds = Bounds { base: head.as_deref(), start: None, runtime: RuntimeFiles::new(repo, &config.history.path) };
    match scope {
        Scope::Staged => Change::of_index(repo, &bounds),
        Scope::WorkingTree => Change::of_working_tree(repo, &bounds),
    }
}

fn nothing_to_check(scope: Scope, allow_skips: bool) -> Outcome {
    let (why, advice) = match scope {
        Scope::Staged => ("no staged files", "Stage the change with `git add`, pass --scope working-tree or --full,"),
        Scope::WorkingTree => ("no changed files", "Pass --full to run it all the same,"),
    };
    if allow_skips {
        return Outcome::plain(CheckState::Skipped, why);
    }
    Outcome::plain(CheckState::Missing, format!("{why}\n{advice} or set guards.allow_skips: true."))
}

/// Whether the check was tried and did not pass, as opposed to being left out.
fn went_wrong(check: &Check) -> bool {
    check.state == CheckState::Failed || (check.blocks() && check.command.is_some() && check.exit_code != Some(0))
}

impl GuardReport {
    /// What the results come to.
    pub fn outcome(&self) -> GuardOutcome {
        if self.checks.iter().any(went_wrong) {
            GuardOutcome::Failed
        } else if self.checks.iter().any(Check::blocks) {
            GuardOutcome::Incomplete
        } else {
            GuardOutcome::Passed
        }
    }

    fn skips(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| check.is_skip())
    }

    /// The first line of the text, in gitreins's words where it has the same outcome.
    pub fn title(&self) -> String {
        let skips = skip_reasons(self.skips());
        match self.outcome() {
            GuardOutcome::Failed => "Tier 1 Guards: FAIL".into(),
            GuardOutcome::Incomplete => format!("Tier 1: NO PASS (skips: {skips})"),
            GuardOutcome::Passed if skips.is_empty() => "Tier 1 Guards: PASS".into(),
            GuardOutcome::Passed => format!("Tier 1: DEGRADED PASS (skips: {skips})"),
        }
    }

    /// A line for each check. With `details`, the output of one that rules out a pass stands under it.
    pub fn rows(&self, details: bool) -> String {
        let mut rows = String::new();
        for check in &self.checks {
            let words = match (check.is_skip() && !went_wrong(check), check.headline()) {
                (true, why) => format!("skipped ({why})"),
                (false, headline) => headline,
            };
            let _ = writeln!(rows, "  {} {} — {words}", check.mark(), check.id);
            if details && check.blocks() && check.output.trim().contains('\n') {
                for line in check.output.trim_end().lines().skip(usize::from(check.is_skip())) {
                    let _ = writeln!(rows, "      {line}");
                }
            }
        }
        rows.trim_end().into()
    }

    /// The evidence v1 document.
    pub fn evidence(&self, redactor: &Redactor) -> Value {
        let passed = self.outcome() == GuardOutcome::Passed;
        let mut evidence = Evidence::new("guard", self.scope.name(), Some(passed), &self.rows(false))
            .metadata("changedFileCount", self.changed_files)
            .metadata("degraded", self.skips().next().is_some())
            .metadata("skippedSteps", Value::from_iter(self.skips().map(|check| check.id.as_str())));
        for check in &self.checks {
            let passed = if went_wrong(check) { Some(false) } else { (!check.is_skip()).then_some(true) };
            evidence = evidence.check(&check.id, passed, &text::head_and_tail(&check.output, MAX_EVIDENCE_OUTPUT));
        }
        evidence.finish(redactor)
    }
}
