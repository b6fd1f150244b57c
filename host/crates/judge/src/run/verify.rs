//! The merge gate: whether a stored pass covers the work as it stands. It calls no model.

use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use chrono::Utc;
use gitreins_core::change::Trees;
use gitreins_core::finding::Outcome;
use gitreins_core::policy::PolicyRef;
use gitreins_core::redact::Redactor;
use gitreins_core::run::{Recording, Replay, Start};
use gitreins_core::stored::label::Label;
use gitreins_core::stored::lock::Pin;
use gitreins_core::task::Subject;
use gitreins_core::text;
use gitreins_git::{Bounds, Change, Repo, RuntimeFiles};
use gitreins_project::config::Config;
use gitreins_project::history::{Filter, Labels, Run, Store, attempts};
use gitreins_project::private;
use gitreins_project::tasks::Tasks;

use super::last_word::{Covering, last_word, reaches_back_to};
use super::order::check_criteria;
use super::prepare::find_task;
use super::reprove::reprove;
use super::{Rerunner, Target, gate_edits};
use crate::checks::Gate;
use crate::policy::Runtime;
use crate::policy::archive::Archive;
use crate::policy::select::Pinned;

/// Each costs a walk over two trees, only to word an objection.
const PASSES_COMPARED: usize = 20;

/// Whether the history holds a pass for the work as it is.
pub struct Verification {
    /// The id of the tree that was looked for.
    pub tree: String,
    /// The run that has the last word on the work, whatever its outcome.
    pub run: Option<Run>,
    /// The policies that a pass is required of.
    pub policies: Vec<PolicyRef>,
    /// Why the gate stays shut; `None` if it opens.
    pub objection: Option<String>,
    /// For the user.
    pub warnings: Vec<String>,
}

/// What a run must have judged, and under which rules.
struct Demand {
    task: Subject,
    /// The change as `judge` would take it now.
    change: Rc<Change>,
    /// Whether the change itself brings the pin.
    brought: bool,
    gate: Gate,
    config: Config,
    pins: Vec<Pin>,
    redactor: Redactor,
}

impl Demand {
    fn check(&self, trees: &Trees, criteria_sha256: &str, gate_sha256: &str, policies: &[PolicyRef]) -> Result<()> {
        ensure!(trees.tree == self.change.trees.tree, "judged another tree");
        ensure!(criteria_sha256 == self.task.criteria_sha256(), "judged other criteria");
        ensure!(self.is_within(trees), "had another base; `--base {}` names that one", trees.short_base());
        ensure!(gate_sha256 == self.gate.digest(), "ran other guards");
        for pin in &self.pins {
            ensure!(
                policies.iter().any(|policy| is_pinned_by(pin, policy)),
                "did not use the pinned policy {}",
                pin.name
            );
        }
        Ok(())
    }

    /// A guessed base moves on with each commit, so an earlier one will do. A later one would leave part of the change
    /// unjudged.
    fn is_within(&self, judged: &Trees) -> bool {
        let now = &self.change.trees;
        let is_guessed = self.change.base_origin.is_guess();
        judged.base_tree == now.base_tree
            || (is_guessed && reaches_back_to(self.change.repo(), judged.base.as_ref(), now.base.as_ref()))
    }

    /// Those of `runs` that meet the demand, or else what the nearest one lacks.
    fn covering(&self, store: &Store, runs: Vec<Run>) -> Result<Vec<Covering>> {
        let judged = runs.into_iter().filter(|run| run.ours && !run.guards_only);
        let (of_this_tree, others): (Vec<_>, Vec<_>) =
            judged.partition(|run| run.tree.as_ref() == Some(&self.change.trees.tree));
        let (mut covering, mut nearest) = (Vec::new(), None);
        for run in of_this_tree {
            let record = store.record(&run)?.context("the run has no record")?;
            match self.check(&record.trees, &record.criteria_sha256, &record.gate_sha256, &record.policies) {
                Ok(()) => covering.push(Covering { run, record }),
                Err(lack) => nearest = nearest.or(Some(format!("the nearest, {}, {lack}", run.id))),
            }
        }
        if covering.is_empty() {
            let nearest = nearest.or_else(|| self.nearest_tree(&others));
            bail!(
                "no run covers this work; {}",
                nearest.context("no run of gitreins-host has judged this task's criteria")?
            );
        }
        Ok(covering)
    }

    /// Of runs that judged other trees, the recent pass that is fewest paths away, or else the newest run.
    fn nearest_tree(&self, runs: &[Run]) -> Option<String> {
        let distance = |run: &Run| {
            let tree = run.tree.as_ref().filter(|tree| tree.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
            let changes = self.change.objects.changes(tree, &self.change.trees.tree).ok()?;
            Some(changes.iter().map(|changed| format!("{} ({})", changed.path, changed.kind)).collect::<Vec<_>>())
        };
        let passes = runs.iter().filter(|run| run.outcome == Outcome::Complete).take(PASSES_COMPARED);
        Some(match passes.filter_map(|run| Some((run, distance(run)?))).min_by_key(|(_, paths)| paths.len()) {
            Some((run, paths)) => {
                format!("the nearest pass, {}, judged another tree; changed since: {}", run.id, text::some_of(&paths))
            }
            None => format!("the newest, {}, judged another tree", runs.first()?.id),
        })
    }

    /// The record is only a claim. The journal must bear it out, and the policies must decide the same again.
    fn confirm(
        &self,
        store: &Store,
        runtime: &Runtime,
        run: &Run,
        rerun: Option<&dyn Fn(&str)>,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let Recording { mut start, entries } = store.recording(run)?.context("its journal is not on this machine")?;
        let checked = self.check(&start.trees, &start.criteria_sha256, &start.gate_sha256, &start.policies);
        checked.map_err(|lack| anyhow!("its journal shows that it {lack}"))?;

        ensure!(!(self.brought && start.trust_worktree), "it took its policies from the change itself");
        if run.storage() == "sync" {
            warnings.push("that run came from another machine, and is only as trustworthy as the remote".into());
        }

        // Under `--trust-worktree`, a policy that the base does not pin may have taken criteria over from those it does.
        for policy in start.policies.iter_mut().filter(|_| !self.pins.is_empty() && !self.brought) {
            let is_pinned = self.pins.iter().any(|pin| is_pinned_by(pin, policy));
            policy.only_adds |= !is_pinned;
        }

        // The digests match, and the stored text may be redacted.
        let recording = Recording { start: Start { task: self.task.clone(), ..start }, entries };
        let change = store.change(&recording)?;
        let stack = Archive::new(runtime).stack(&change, &recording.start.policies)?;
        warnings.extend(stack.iter().filter_map(|member| member.policy.about.warning.clone()));
        // Under a git filter, policies read the disk, which only the change as it is now has.
        let files = if self.change.trees.base_tree == change.trees.base_tree { &self.change } else { &change }.clone();
        let replay = Replay { recording: &recording, files, redactor: &self.redactor, rerun: None };
        let decision = (replay.under(&stack)?.result)
            .map_err(|divergence| anyhow!("its replay diverges at turn {}: {}", divergence.turn, divergence.why))?;
        ensure!(decision.outcome() == Outcome::Complete, "its journal replays as {}", decision.outcome());
        let Some(progress) = rerun else { return Ok(()) };
        let redactor = private::redactor_for(&change, &self.config.history.path, &self.task, &self.redactor)?;
        let rerunner = Rerunner::new(&change, &self.config, &redactor, progress);
        reprove(&rerunner, &self.gate, &recording, &stack, &decision).context("on this machine")
    }
}

fn is_pinned_by(pin: &Pin, policy: &PolicyRef) -> bool {
    (&policy.sha256, &policy.settings) == (&pin.sha256, &pin.settings)
        && pin.roles.iter().all(|role| policy.roles.contains(role))
}

/// A label is a person's word on the work, so judging the same work again does not lift it.
fn check_labels(labels: &Labels, pass: &Run, covering: &[Covering]) -> Result<()> {
    let is_vouched_for = labels.of(pass) == Some(Label::Pass);
    ensure!(labels.of(pass) != Some(Label::Fail), "it is labelled as a false pass");
    for Covering { run, .. } in covering.iter().filter(|it| !is_vouched_for || it.run.path() == pass.path()) {
        if let Some(fault) = labels.unreadable.iter().find(|fault| fault.belongs_to(run)) {
            bail!("a label on this work cannot be read, so label the run {} again: {fault}", run.id);
        }
        let id = &run.id;
        ensure!(
            labels.of(run) != Some(Label::Fail),
            "the same work is labelled as failed in the run {id}; `label {id} clear` lifts that"
        );
    }
    Ok(())
}

/// An error is a refusal to look: a bad config, task, lock or revision. With `rerun`, which is told of each, the pass's
/// commands are run again.
pub fn verify(
    repo: &Repo,
    target: &Target,
    base: Option<&str>,
    rev: Option<&str>,
    redactor: Redactor,
    rerun: Option<&dyn Fn(&str)>,
) -> Result<Verification> {
    let config = Config::load(repo)?;
    let (mut task, stored) = find_task(repo, target)?;
    check_criteria(&task)?;
    let start = stored.and_then(|stored| Tasks::new(repo).start_of(&stored));
    let bounds = Bounds { base, start: start.as_ref(), runtime: RuntimeFiles::new(repo, &config.history.path) };
    let change = match rev {
        Some(rev) => Change::of_revision(repo, rev, &bounds)?,
        None => Change::of_working_tree(repo, &bounds)?,
    };
    gitreins_project::config::criteria::join(&change, &config, false, &mut task)?;
    let pinned = Pinned::of(&change, false)?;
    let (pins, brought) = (pinned.gating(&task.id)?.cloned().collect(), pinned.brought);
    let gate = Gate::load(&change, &config, false)?;
    let demand = Demand { task, change: Rc::new(change), brought, gate, config: config.clone(), pins, redactor };
    let (store, runtime) = (Store::open(repo, &config.history)?, Runtime::new(Some(repo))?);
    let listing = store.runs(&Filter { task: Some(demand.task.id.clone()), ..Filter::default() })?;

    let mut found = Verification {
        tree: demand.change.trees.tree.clone(),
        run: None,
        policies: Vec::new(),
        objection: None,
        warnings: demand.change.base_warnings(),
    };
    let listed = Vec::from_iter(listing.runs.iter().map(|run| run.id.clone()));
    let examined = demand.covering(&store, listing.runs).and_then(|covering| {
        let Covering { run, record } = last_word(repo, &store, &covering).context("no run covers this work")?;
        (found.run, found.policies) = (Some(run.clone()), record.policies.clone());
        ensure!(run.outcome == Outcome::Complete, "the newest run for this work, {}, is {}", run.id, run.outcome);
        // An entry that cannot be read might be a later failure, also if the pass's clock was ahead.
        let day = run.day.clone().min(Utc::now().date_naive().to_string());
        if let Some(fault) = listing.unreadable.iter().find(|fault| !fault.is_from_before(&day)) {
            bail!("a run that may be newer than {} cannot be read, so mend or remove it: {fault}", run.id);
        }
        if let Some(deleted) = attempts::deleted_failure(repo, record, &listed) {
            bail!("the run {deleted} failed this work after {}, and its record has been deleted", run.id);
        }
        let failed = covering.iter().find(|other| other.is(Outcome::Incomplete));
        found.warnings.extend(failed.map(|failed| gate_edits::overruled(&failed.run.id)));
        found.warnings.extend(record.gate_warnings.iter().cloned());
        check_labels(&store.labels()?, run, &covering)
            .and_then(|()| demand.confirm(&store, &runtime, run, rerun, &mut found.warnings))
            .with_context(|| format!("the run {} is no proof", run.id))
    });
    Ok(Verification { objection: examined.err().map(|error| format!("{error:#}")), ..found })
}
