//! The way that copies nothing: the files in which a trial's tree differs, laid over the repository's own path.

use std::cell::OnceCell;
use std::fs;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use gitreins_core::change::Side;
use gitreins_core::trial::{Method, Trial};
use gitreins_git::TreeEntry;
use gitreins_system::scratch;
use rustix::fs::{AtFlags, Mode, OFlags};

use super::comparison::Indexed;
use super::layers::Layers;
use super::outside::Outside;
use super::patch::Patch;
use super::sides::{Sides, tree_and_head};
use super::{PreparedTree, RunTree, cached, services};
use crate::shell::Site;

/// What a change's overlays lie on: the run's own tree, or else the working tree.
#[derive(Default)]
pub struct Ground {
    pub run_tree: Option<Rc<RunTree>>,
    indexed: OnceCell<Indexed>,
}

impl Ground {
    pub fn on(run_tree: Option<Rc<RunTree>>) -> Self {
        Self { run_tree, indexed: OnceCell::new() }
    }

    /// Writes the trial's layers to `home`, in place of what it held.
    pub fn prepare(&self, trial: &Trial, sides: &Sides, home: &Path) -> Result<PreparedTree> {
        self.lay(trial, sides, home, false)
    }

    /// Like [`prepare`](Self::prepare), for a run whose audit vouches for the working tree's files. None is written again.
    pub fn prepare_audited(&self, trial: &Trial, sides: &Sides, home: &Path) -> Result<PreparedTree> {
        self.lay(trial, sides, home, self.run_tree.is_none())
    }

    fn lay(&self, trial: &Trial, sides: &Sides, home: &Path, holds_the_files: bool) -> Result<PreparedTree> {
        scratch::remove(home)?;
        let repo = sides.change.repo();
        let (root, spare) = (&repo.root, home.join("spare"));
        let ground = self.run_tree.as_ref().map_or(repo, |tree| &tree.repo);
        let mut layers = Layers::new(home.join("layers"), root)?;
        let indexed = cached(&self.indexed, || Indexed::new(repo, ground, sides.folder.path().join("ground.index")))?;
        let mut comparison = indexed.compare(sides.files(trial.side)?)?;
        comparison.unlike.retain(|_| !holds_the_files);
        let outside = Outside::find(root, &comparison.ignored, home);
        let git_dir = if let Some(tree) = &self.run_tree {
            tree.prepare_for_command()?;
            layers.cover_all(&tree.site.mounts)?;
            root.join(".git")
        } else {
            let git_folder = Some(&repo.common_dir).filter(|folder| !folder.starts_with(root));
            for folder in git_folder.into_iter().chain([root]).chain(&outside.folders) {
                layers.cover(folder.clone(), vec![folder.clone()])?;
            }
            repo.git_dir.clone()
        };

        let mut patch = Patch::towards(trial.side, comparison)?;
        patch.add_edits(trial, sides)?;
        patch.remove_emptied_folders(&ground.root);
        patch.lay_over(&layers, root, sides, &home.join("staged"))?;
        self.show_as_checked_out(trial.side, sides, &layers, &git_dir)?;

        fs::create_dir_all(&spare)?;
        let env = [outside.variables(&spare, Path::to_owned), services::variables(&spare, root, None)?].concat();
        let within = |(target, upper): (&Path, &Path)| Some((target.strip_prefix(root).ok()?.into(), upper.into()));
        let written = layers.uppers().filter_map(within).collect();
        let git_folder = self.run_tree.is_none().then(|| repo.common_dir.clone());
        let writable = outside.build_folders().into_iter().chain(git_folder).chain([spare]).collect();
        Ok(PreparedTree {
            method: Method::Overlay,
            site: Site { root: root.clone(), writable, mounts: layers.mounts, env, ..Site::default() },
            written,
        })
    }

    /// Whether the working tree's version of a file of `side` has changed since `began`, and so may have shown through.
    pub fn has_changed(&self, side: Side, sides: &Sides, began: (i64, i64)) -> Result<bool> {
        let root = rustix::fs::open(&sides.change.repo().root, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?;
        let is_newer = |file: &TreeEntry| {
            let found = rustix::fs::statat(&root, &file.name[..], AtFlags::SYMLINK_NOFOLLOW);
            found.is_ok_and(|found| began.lt(&(found.st_ctime as _, found.st_ctime_nsec as _)))
        };
        Ok(self.run_tree.is_none() && sides.files(side)?.iter().any(is_newer))
    }

    /// Gives git the tree's own HEAD and index, unless it is the judged work, which has them already.
    fn show_as_checked_out(&self, side: Side, sides: &Sides, layers: &Layers, git_dir: &Path) -> Result<()> {
        let change = &sides.change;
        let (_, head) = tree_and_head(&change.trees, side);
        let is_current = || anyhow::Ok(change.objects.commit("HEAD")?.map(|commit| commit.id).as_deref() == head);
        if side == Side::Snapshot && (self.run_tree.is_some() || is_current()?) {
            return Ok(());
        }
        fs::copy(sides.index(side)?, layers.place_for(&git_dir.join("index"))?)?;
        if let Some(head) = head.filter(|_| !change.repo().common_dir.join("reftable").exists()) {
            fs::write(layers.place_for(&git_dir.join("HEAD"))?, format!("{head}\n"))?;
        }
        Ok(())
    }
}
