//! Changes what a repository has pinned.

mod edit;
mod settings;
mod update;

use anyhow::{Context, Result, bail};
use edit::Edit;
use gitreins_core::policy::{Member, Role};
use gitreins_core::stored::lock::{LockFile, Pin};
use gitreins_core::text;
use gitreins_git::Repo;
use gitreins_wasm::bundled;

use super::Runtime;
use super::select::{self, PolicyLoader};
pub use edit::Edited;
pub use settings::set;
pub use update::{StackChange, Updated, update};

/// What to pin, as typed. An empty list keeps that part of the lock as it is.
pub struct Wanted<'a> {
    /// The policies of the gate.
    pub policies: &'a [String],
    /// The policies that are recorded beside the gate, and decide nothing.
    pub shadows: &'a [String],
    /// Whether those shadows may run trials.
    pub shadow_trials: bool,
    /// The arms of an A/B test, as `NAME` or `NAME:WEIGHT`.
    pub arms: &'a [String],
    /// Settings as `NAME.KEY=VALUE`.
    pub settings: &'a [String],
    /// Whether each list joins what is pinned, where it replaces only the pins of the same names.
    pub add: bool,
}

/// Copies the wanted policies into the working tree, and writes the lock.
pub fn pin(repo: &Repo, wanted: &Wanted) -> Result<Edited> {
    let runtime = Runtime::new(Some(repo))?.with_registries();
    let mut edit = Edit::begin(repo, &runtime)?;
    let mut loader = PolicyLoader::new(&runtime, wanted.settings);
    let place = |section: &mut Vec<Pin>, pins: Vec<Pin>| if wanted.add { add(section, pins) } else { *section = pins };
    if !wanted.policies.is_empty() {
        let mut stack = open_all(&mut loader, wanted.policies)?;
        if !wanted.add || edit.before.policy.is_empty() {
            loader.fill(&mut stack)?;
        }
        let stack = edit.with_pinned_settings(&edit.before.policy, stack);
        let pins = edit.admit_all(&stack)?;
        place(&mut edit.lock.policy, pins);
        // A shadow that now gates has nothing left to show.
        let is_same = |a: &Pin, b: &Pin| (&a.sha256, &a.roles, &a.settings) == (&b.sha256, &b.roles, &b.settings);
        edit.lock.shadow.retain(|shadow| !edit.lock.policy.iter().any(|pin| is_same(pin, shadow)));
    }
    if !wanted.shadows.is_empty() {
        let shadows = edit.with_pinned_settings(&edit.before.shadow, open_all(&mut loader, wanted.shadows)?);
        let mut pins = edit.admit_all(&shadows)?;
        pins.iter_mut().for_each(|pin| pin.trials = wanted.shadow_trials);
        place(&mut edit.lock.shadow, pins);
    }
    if !wanted.arms.is_empty() {
        let mut pins = Vec::new();
        for (name, weight) in wanted.arms.iter().map(|arm| select::split_weight(arm)) {
            pins.push(Pin { weight: Some(weight), ..edit.admit(&loader.open(name)?)? });
        }
        place(&mut edit.lock.arm, pins);
        select::choose_arm("", &edit.lock.arm).context("--ab")?;
    }
    loader.finish()?;
    edit.fill()?;
    let mut edited = edit.finish()?;
    let dropped = dropped_gates(&edited);
    edited.warnings.extend(dropped);
    Ok(edited)
}

fn open_all(loader: &mut PolicyLoader, names: &[String]) -> Result<Vec<Member>> {
    names.iter().map(|name| loader.open(name)).collect()
}

/// A pin takes the place of its namesake. Any other goes last, but before a `standard` that only fills in.
fn add(section: &mut Vec<Pin>, pins: Vec<Pin>) {
    let mut replaceable: Vec<String> = section.iter().map(|pin| pin.name.clone()).collect();
    for pin in pins {
        let namesake = section.iter().position(|old| old.name == pin.name && replaceable.contains(&old.name));
        replaceable.retain(|name| *name != pin.name);
        match namesake {
            Some(at) => section[at] = pin,
            None => section.insert(section.iter().position(only_fills_in).unwrap_or(section.len()), pin),
        }
    }
}

fn only_fills_in(pin: &Pin) -> bool {
    pin.name == bundled::DEFAULT && !Role::REQUIRED.iter().all(|role| pin.roles.contains(role))
}

fn dropped_gates(Edited { before, after, .. }: &Edited) -> Option<String> {
    let gates = |lock: &LockFile| -> Vec<String> {
        lock.policy.iter().filter(|pin| !only_fills_in(pin)).map(|pin| pin.name.clone()).collect()
    };
    let (mut dropped, kept) = (gates(before), gates(after));
    dropped.retain(|name| !kept.contains(name));
    (!dropped.is_empty()).then(|| {
        format!("this drops {} from the gate; `policy pin --add` keeps the rest of the stack", text::some_of(&dropped))
    })
}

/// With no names, everything is unpinned.
pub fn unpin(repo: &Repo, names: &[String]) -> Result<Edited> {
    let runtime = Runtime::new(Some(repo))?;
    let mut edit = Edit::begin(repo, &runtime)?;
    edit.require_pinned(names)?;
    let LockFile { policy, shadow, arm, .. } = &mut edit.lock;
    for pins in [&mut *policy, shadow, &mut *arm] {
        pins.retain(|pin| !names.is_empty() && !names.contains(&pin.name));
    }
    if arm.len() == 1 {
        arm.clear();
    }
    if arm.is_empty() && policy.iter().all(only_fills_in) {
        policy.clear();
    }
    edit.fill()?;
    if let Some(needed) = edit.lock.policy.iter().find(|pin| names.contains(&pin.name)) {
        bail!(
            "{} stays pinned, as no other pinned policy fills these roles: {}",
            needed.name,
            Role::list(&needed.roles)
        );
    }
    edit.finish()
}
