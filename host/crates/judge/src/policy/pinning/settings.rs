//! Changes the settings of pinned policies, and nothing else.

use anyhow::{Context, Result, ensure};
use gitreins_core::policy::Member;
use gitreins_core::stored::lock::{self, LockFile, Pin};
use gitreins_git::Repo;

use super::edit::{Edit, Edited};
use crate::policy::Runtime;
use crate::policy::select::{self, PolicyLoader};

/// `settings` are `NAME.KEY=VALUE`, and `unset` are `NAME.KEY`. A name stands for the pins that gate, or else for the
/// shadows; with `shadows_only`, just for the shadows.
pub fn set(repo: &Repo, settings: &[String], unset: &[String], shadows_only: bool) -> Result<Edited> {
    let runtime = Runtime::new(Some(repo))?;
    let mut edit = Edit::begin(repo, &runtime)?;
    let mut lock = edit.lock.clone();
    let LockFile { policy, shadow, arm, .. } = &mut lock;
    let mut pins: Vec<&mut Pin> = policy.iter_mut().chain(arm.iter_mut()).filter(|_| !shadows_only).collect();
    let gating: Vec<String> = pins.iter().map(|pin| pin.name.clone()).collect();
    pins.extend(shadow.iter_mut().filter(|pin| !gating.contains(&pin.name)));

    for typed in settings {
        let fits = |pin: &&mut Pin| key_of(pin, typed).is_some_and(|rest| rest.find('=').is_some_and(|at| at > 0));
        ensure!(
            pins.iter().any(fits),
            "{typed} fits no pinned policy; write NAME.KEY=VALUE with a name from `policy list`"
        );
    }
    for typed in unset {
        let has_it = |pin: &&mut Pin| key_of(pin, typed).is_some_and(|key| pin.settings.contains_key(key));
        ensure!(pins.iter().any(has_it), "{} has no setting {typed}; `policy list` shows those it has", lock::PATH);
    }
    let mut loader = PolicyLoader::new(&runtime, settings);
    for pin in pins {
        let mut changed = pin.settings.clone();
        changed.retain(|key, _| !unset.iter().any(|typed| key_of(pin, typed) == Some(key.as_str())));
        changed.extend(loader.settings_for(&pin.name));
        changed.sort_keys();
        if changed != pin.settings {
            let member = Member { settings: changed.clone(), ..edit.member(pin)? };
            edit.admit(&member)?;
            pin.settings = changed;
        }
    }
    select::choose_arm("", &lock.arm).context("nothing was changed")?;
    edit.lock = lock;
    edit.finish()
}

/// What follows the pin's name and a dot.
fn key_of<'a>(pin: &Pin, typed: &'a str) -> Option<&'a str> {
    typed.strip_prefix(pin.name.as_str())?.strip_prefix('.')
}
