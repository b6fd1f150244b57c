//! A disposable working tree, so that a commit can be judged while work goes on in the main one.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gitreins_core::change::Trees;

use super::{Repo, output};
use crate::disk::Lock;

/// Marks the checkouts that are ours to remove.
const PREFIX: &str = "gitreins-host-checkout-";

pub struct Checkout {
    pub repo: Repo,
    origin: Repo,
    folder: PathBuf,
    /// Tells a live checkout from one that a killed judge left behind.
    _in_use: Lock,
}

impl Checkout {
    pub fn new(origin: &Repo, trees: &Trees) -> Result<Self> {
        let make = || {
            let _turn = take_turn(origin)?;
            remove_abandoned(origin);
            let folder = tempfile::Builder::new().prefix(PREFIX).tempdir()?;
            let in_use = Lock::acquire(&folder.path().join("lock"))?;
            let root =
                folder.path().join(origin.root.file_name().filter(|name| *name != "lock").unwrap_or("work".as_ref()));
            let head = trees.head.as_deref().context("the repository has no commit yet")?;
            output(
                origin.git().args(["worktree", "add", "--quiet", "--detach", "--no-checkout"]).arg(&root).arg(head),
            )?;
            anyhow::Ok(Self {
                repo: Repo::discover(&root)?,
                origin: origin.clone(),
                folder: folder.keep(),
                _in_use: in_use,
            })
        };
        let fill = |checkout: Self| checkout.repo.run(&["read-tree", "--reset", "-u", &trees.tree]).map(|_| checkout);
        make().and_then(fill).context("cannot make a disposable checkout")
    }
}

impl Drop for Checkout {
    fn drop(&mut self) {
        let _turn = take_turn(&self.origin);
        remove(&self.origin, &self.repo.root, &self.folder);
    }
}

/// Git fails on a worktree that another process has half added.
fn take_turn(origin: &Repo) -> Result<Lock> {
    Lock::acquire(&origin.shared_dir().join("checkouts.lock"))
}

fn remove(origin: &Repo, root: &Path, folder: &Path) {
    let _ = output(origin.git().args(["worktree", "remove", "--force", "--force"]).arg(root));
    let _ = fs::remove_dir_all(folder);
}

fn remove_abandoned(origin: &Repo) {
    let listing = origin.run(&["worktree", "list", "--porcelain"]).unwrap_or_default();
    for root in listing.lines().filter_map(|line| line.strip_prefix("worktree ")).map(Path::new) {
        let is_ours =
            |folder: &&Path| folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(PREFIX));
        let Some(folder) = root.parent().filter(is_ours) else { continue };
        if let Ok(Some(_abandoned)) = Lock::try_acquire(&folder.join("lock")) {
            remove(origin, root, folder);
        }
    }
}
