//! Finds a run's trees among the repository's commits.
//!
//! A recorded tree lacks our runtime files, so where those are tracked, no commit holds it and no clone brings it.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::rc::Rc;

use anyhow::Result;
use gitreins_core::run::Recording;
use gitreins_git::{Change, Objects, Repo, RuntimeFiles};

use super::Store;
use super::layout::is_object_id;
use crate::config::History;

/// The newest commits from which the runtime files are taken out in search of a tree. Each may cost two processes.
const MAX_DERIVED: usize = 200;

/// The trees of the commits on branches and tags. A stash is uncommitted work.
pub(super) struct Commits {
    runtime: RuntimeFiles,
    /// Newest first.
    trees: OnceCell<(Vec<String>, HashSet<String>)>,
    derived: OnceCell<HashSet<String>>,
}

impl Commits {
    pub fn new(repo: &Repo, history: &History) -> Self {
        Self { runtime: RuntimeFiles::new(repo, &history.path), trees: OnceCell::new(), derived: OnceCell::new() }
    }

    /// Whether a commit holds just `tree`. If so, the tree is now in the repository.
    pub fn hold(&self, objects: &Objects, tree: &str) -> bool {
        let (newest, all) = self.trees.get_or_init(|| {
            let log = ["rev-list", "--format=%T", "--ignore-missing", "--exclude=gitreins", "--branches"];
            let listed =
                objects.repo.run(&[&log[..], &["--tags", "--remotes", "HEAD", "--"]].concat()).unwrap_or_default();
            let trees = || listed.lines().filter(|line| !line.starts_with("commit ")).map(String::from);
            (trees().take(MAX_DERIVED).collect(), trees().collect())
        });
        let derive = || newest.iter().filter_map(|whole| self.runtime.remove_from(objects, whole).ok()).collect();
        all.contains(tree) || self.derived.get_or_init(derive).contains(tree)
    }

    fn restore(&self, objects: &Objects, tree: &str, commit: Option<&str>) -> Result<()> {
        if objects.tree(tree).is_ok() {
            return Ok(());
        }
        let commit = commit.map(|commit| objects.commit(commit)).transpose()?.flatten();
        let derived = commit.map(|commit| self.runtime.remove_from(objects, &commit.tree)).transpose()?;
        if derived.as_deref() != Some(tree) {
            self.hold(objects, tree);
        }
        Ok(())
    }
}

impl Store {
    /// The change that a run judged. If this repository cannot supply its trees, reading from it fails.
    pub fn change(&self, recording: &Recording) -> Result<Rc<Change>> {
        let trees = &recording.start.trees;
        // They become arguments of git, and the journal may come from anywhere.
        let mut ids = [&trees.tree, &trees.base_tree].into_iter().chain(&trees.head).chain(&trees.base);
        anyhow::ensure!(
            ids.all(|id| is_object_id(id)),
            "its journal names a tree or commit by something other than an id"
        );
        self.commits.restore(&self.objects, &trees.tree, trees.head.as_deref())?;
        self.commits.restore(&self.objects, &trees.base_tree, trees.base.as_deref())?;
        Ok(Rc::new(Change::recorded(&self.objects, trees.clone())))
    }
}
