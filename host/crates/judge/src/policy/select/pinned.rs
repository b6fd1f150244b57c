//! Finds the lock that gates a change.

use anyhow::{Context, Result, bail};
use gitreins_core::change::Side;
use gitreins_core::policy::{Arm, Member};
use gitreins_core::stored::lock::{self, LockFile, Pin};
use gitreins_git::Change;

use super::choose_arm;
use crate::policy::{Runtime, pins};

/// The lock that applies to a change, and the tree that it and its policies are read from.
pub struct Pinned<'a> {
    change: &'a Change,
    side: Side,
    trust_worktree: bool,
    /// The change itself brings the lock, so the lock may add to the gate but not replace it.
    pub brought: bool,
    /// The lock; empty if there is none.
    pub lock: LockFile,
    /// For the user, if the lock that applies may not be the one that they expect.
    pub warning: Option<String>,
}

impl<'a> Pinned<'a> {
    /// The base's lock if it has one, so that the work cannot repin its own judge.
    pub fn of(change: &'a Change, trust_worktree: bool) -> Result<Self> {
        let in_base = !trust_worktree && change.kind(Side::Base, lock::PATH)?.is_some();
        let side = if in_base { Side::Base } else { Side::Snapshot };
        let lock = match change.read(side, lock::PATH)? {
            Some(bytes) => pins::parse(&bytes)?,
            None if change.kind(side, lock::PATH)?.is_some() => bail!("{} is not a file", lock::PATH),
            None => LockFile::default(),
        };
        let differs = |path| anyhow::Ok(change.entry(Side::Base, path)? != change.entry(Side::Snapshot, path)?);
        let gates = !(lock.policy.is_empty() && lock.arm.is_empty());
        let brought = gates && !in_base && !trust_worktree;
        let warning = if in_base && (differs(lock::PATH)? || differs(lock::FOLDER)?) {
            Some(
                "the change edits the pinned policies; the base's apply until it is in the base, or with --trust-worktree",
            )
        } else if brought {
            Some(
                "the change adds .gitreins/policy.lock; its policies only add to the default ones until it is in the \
                 base, or with --trust-worktree",
            )
        } else if change.kind(side, lock::PATH)?.is_none()
            && !change.trees.committed
            && change.repo().root.join(lock::PATH).exists()
        {
            Some(".gitreins/policy.lock is not in the judged tree, so nothing is pinned; does git ignore it?")
        } else {
            None
        };
        Ok(Self { change, side, trust_worktree, brought, lock, warning: warning.map(String::from) })
    }

    /// Whether the lock is the base's, or the user has chosen to trust the working tree's.
    pub(super) fn is_trusted(&self) -> bool {
        self.side == Side::Base || self.trust_worktree
    }

    pub(super) fn load(&self, runtime: &Runtime, pin: &Pin) -> Result<Member> {
        pins::load(runtime, pin, self.change.read(self.side, &pin.path())?)
    }

    /// The pins that gate a task: the stack, and the task's arm.
    pub(crate) fn gating(&self, task_id: &str) -> Result<impl Iterator<Item = &Pin>> {
        Ok(self.lock.policy.iter().chain(self.arm(task_id)?.map(|(pin, _)| pin)))
    }

    pub(super) fn arm(&self, task_id: &str) -> Result<Option<(&Pin, Arm)>> {
        let chosen = choose_arm(task_id, &self.lock.arm).context(lock::PATH)?;
        Ok(chosen.map(|(index, arm)| (&self.lock.arm[index], arm)))
    }
}
