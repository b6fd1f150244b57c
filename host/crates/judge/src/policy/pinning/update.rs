//! Moves pins on to the builds that are at their origins now.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use gitreins_core::policy::{Member, Policy, Role};
use gitreins_core::stored::lock::{LockFile, Pin};
use gitreins_git::Repo;

use super::edit::{Edit, Edited};
use crate::policy::select::{self, PolicyLoader};
use crate::policy::{Runtime, origin};

/// The result of [`update`].
pub struct Updated {
    /// The lock before and after.
    pub edited: Edited,
    /// The stacks that now hold another build.
    pub changes: Vec<StackChange>,
}

/// A stack that an update changes: the gate, an arm with the gate, or a shadow.
pub struct StackChange {
    /// The stack's name in messages.
    pub name: String,
    /// Its policies before the update.
    pub before: Vec<Member>,
    /// Its policies after the update.
    pub after: Vec<Member>,
}

/// With no names, every pin that has an origin is updated. If one cannot be, none is.
pub fn update(repo: &Repo, names: &[String], dry_run: bool) -> Result<Updated> {
    let runtime = Runtime::new(Some(repo))?.with_registries();
    let mut edit = Edit::begin(repo, &runtime)?;
    edit.require_pinned(names)?;
    let (mut lock, mut warnings) = (edit.lock.clone(), Vec::new());
    let mut builds = HashMap::<String, Arc<Policy>>::new();
    let LockFile { policy, shadow, arm, .. } = &mut lock;
    let pins = policy.iter_mut().chain(shadow.iter_mut()).chain(arm.iter_mut());
    for pin in pins.filter(|pin| names.is_empty() || names.contains(&pin.name)) {
        let Some(source) = origin::source(pin)? else {
            let unknown = format!("{} has no origin in the lock; pin it again to take a new build", pin.name);
            ensure!(names.is_empty(), "{unknown}");
            warnings.push(unknown);
            continue;
        };
        if !builds.contains_key(&source) {
            builds.insert(source.clone(), runtime.open(&source).context("nothing was changed")?);
        }
        if builds[&source].sha256 != pin.sha256 {
            let updated = with_build(&mut edit, pin, builds[&source].clone());
            *pin = updated.with_context(|| format!("cannot update {}, so nothing was changed", pin.name))?;
        }
    }
    select::choose_arm("", &lock.arm).context("nothing was changed")?;
    edit.lock = lock;
    edit.fill()?;
    let changes = stack_changes(&edit, &runtime)?;
    let mut edited = if dry_run || edit.lock == edit.before { edit.abandon() } else { edit.finish()? };
    edited.warnings.extend(warnings);
    Ok(Updated { edited, changes })
}

fn with_build(edit: &mut Edit, pin: &Pin, build: Arc<Policy>) -> Result<Pin> {
    let name = &build.about.name;
    ensure!(*name == pin.name, "its origin now holds a policy named {name}; use `policy pin` if you want that one");
    let had_every_role = edit.member(pin)?.policy.roles.iter().all(|role| pin.roles.contains(role));
    let roles = if had_every_role { build.roles.clone() } else { Role::standing_in(&pin.roles, &build.roles) };
    ensure!(!roles.is_empty(), "the new build fills none of its roles");
    let admitted = edit.admit(&Member { roles, ..Member::new(build, pin.settings.clone()) })?;
    Ok(Pin { weight: pin.weight, trials: pin.trials, origin: pin.origin.clone(), ..admitted })
}

fn stack_changes(edit: &Edit, runtime: &Runtime) -> Result<Vec<StackChange>> {
    let stack = |gate: &[Pin], more: Option<&Pin>| {
        let mut members = gate.iter().chain(more).map(|pin| edit.member(pin)).collect::<Result<Vec<_>>>()?;
        PolicyLoader::new(runtime, &[]).fill(&mut members)?;
        anyhow::Ok(members)
    };
    let (old, new, mut changes) = (&edit.before, &edit.lock, Vec::new());
    if old.policy != new.policy {
        let (before, after) = (stack(&old.policy, None)?, stack(&new.policy, None)?);
        changes.push(StackChange { name: "gate".into(), before, after });
    }
    for (was, is) in old.arm.iter().zip(&new.arm).filter(|(was, is)| was != is) {
        let (before, after) = (stack(&old.policy, Some(was))?, stack(&new.policy, Some(is))?);
        changes.push(StackChange { name: format!("arm {}", is.name), before, after });
    }
    for (was, is) in old.shadow.iter().zip(&new.shadow).filter(|(was, is)| was != is) {
        let (before, after) = (stack(&[], Some(was))?, stack(&[], Some(is))?);
        changes.push(StackChange { name: format!("shadow {}", is.name), before, after });
    }
    Ok(changes)
}
