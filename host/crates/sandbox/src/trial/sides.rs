//! What trials need of a change's two trees. Each part is made once.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use gitreins_core::change::{Kind, Side, Trees};
use gitreins_git::{Change, TreeEntry, output};
use gitreins_system::scratch::Folder;

use super::cached;
use super::git::{git, path_of};

pub struct Sides {
    pub change: Rc<Change>,
    /// Holds all that the trials write.
    pub folder: Arc<Folder>,
    files: [OnceCell<Vec<TreeEntry>>; 2],
    indexes: [OnceCell<PathBuf>; 2],
}

/// The tree of `side`, and the commit that git shows as checked out with it.
pub fn tree_and_head(trees: &Trees, side: Side) -> (&str, Option<&str>) {
    match side {
        Side::Base => (&trees.base_tree, trees.base.as_deref()),
        Side::Snapshot => (&trees.tree, trees.head.as_deref()),
    }
}

impl Sides {
    pub fn new(change: &Rc<Change>, folder: Arc<Folder>) -> Self {
        Self { change: change.clone(), folder, files: Default::default(), indexes: Default::default() }
    }

    /// In git's order.
    pub fn files(&self, side: Side) -> Result<&[TreeEntry]> {
        cached(&self.files[side as usize], || self.change.files(side)).map(Vec::as_slice)
    }

    pub fn differ_in_submodules(&self) -> Result<bool> {
        let submodules = |side| anyhow::Ok(self.files(side)?.iter().filter(|file| file.kind() == Kind::Submodule));
        Ok(submodules(Side::Base)?.ne(submodules(Side::Snapshot)?))
    }

    /// An index file that holds the tree.
    pub fn index(&self, side: Side) -> Result<&Path> {
        let write = || {
            let index = self.folder.path().join(format!("{side:?}.index"));
            let mut git = git(self.change.repo(), self.folder.path(), &index);
            output(git.args(["read-tree", tree_and_head(&self.change.trees, side).0]).stdout(self.folder.hold()?))?;
            Ok(index)
        };
        cached(&self.indexes[side as usize], write).map(PathBuf::as_path)
    }

    /// The path that policies know as `text`, in which a byte that is not UTF-8 is an escape.
    pub fn path_named(&self, text: &str) -> Result<PathBuf> {
        if !text.contains("\\x") {
            return Ok(text.into());
        }
        let mut files = self.files(Side::Snapshot)?.iter().chain(self.files(Side::Base)?);
        Ok(files.find(|file| file.path() == text).map_or(text.into(), |file| path_of(&file.name)))
    }
}
