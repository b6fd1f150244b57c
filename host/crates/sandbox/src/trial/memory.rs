//! Remembers reusable trials that exited 0, in the cache that the sandbox hides from commands.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use gitreins_core::change::Side;
use gitreins_core::digest::sha256;
use gitreins_core::sandbox::{Enforced, Files};
use gitreins_core::trial::{Content, Trial, TrialResult};
use gitreins_git::Change;
use gitreins_system::{disk, places};

use super::sides::tree_and_head;

const MAX_RESULTS: usize = 100;
/// The variables that choose which programs a command finds.
const TOOLCHAIN: [&str; 4] = ["PATH", "VIRTUAL_ENV", "PYTHONPATH", "RUSTUP_TOOLCHAIN"];

/// The place of one trial's result. A cache that cannot be used only costs time.
pub struct Memory(PathBuf);

impl Memory {
    /// `None` unless the trial is reusable, and commands are kept from the cache.
    pub fn of(trial: &Trial, change: &Change, enforced: &Enforced) -> Option<Self> {
        if !trial.reusable || enforced.files != Files::Landlock {
            return None;
        }
        let edited = trial.edits.iter().filter_map(|edit| match edit.content {
            Content::Copied(side) | Content::Spliced { side, .. } => Some(side),
            Content::Removed | Content::Text(_) => None,
        });
        let sides: Vec<Side> = edited.chain([trial.side]).collect();
        let trees: Vec<_> = sides.into_iter().map(|side| tree_and_head(&change.trees, side)).collect();
        let (root, toolchain) = (&change.repo().root, TOOLCHAIN.map(std::env::var_os));
        let key = format!("{:?}", (env!("CARGO_PKG_VERSION"), root, trees, trial.sha256(), enforced, toolchain));
        Some(Self(places::policy_cache()?.join("trials").join(sha256(key))))
    }

    pub fn recall(&self) -> Option<TrialResult> {
        let result: TrialResult = serde_json::from_slice(&fs::read(&self.0).ok()?).ok()?;
        Some(TrialResult { reused: true, ..result }).filter(is_worth_keeping)
    }

    pub fn keep(&self, result: &TrialResult) {
        let Some(folder) = self.0.parent().filter(|_| is_worth_keeping(result)) else { return };
        let _ = DirBuilder::new().recursive(true).mode(0o700).create(folder);
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut kept: Vec<_> =
            entries.filter_map(|it| Some((it.metadata().ok()?.modified().ok()?, it.path()))).collect();
        kept.sort();
        kept.iter().rev().skip(MAX_RESULTS - 1).for_each(|(_, oldest)| drop(fs::remove_file(oldest)));
        let _ = serde_json::to_vec(result).map(|bytes| disk::write_atomic(&self.0, &bytes));
    }
}

/// A failure may be the machine's, and would then stand for good.
fn is_worth_keeping(result: &TrialResult) -> bool {
    result.exit_code == Some(0) && result.certain
}
