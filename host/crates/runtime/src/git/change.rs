//! The change under judgement: two stored trees, and everything that can be read from them.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use gitreins_core::change::{Changed, Files, Kind, MAX_FILE_BYTES, Side, TooLarge, Trees};

use super::objects::{Commit, TreeEntry, empty_tree};
use super::patch::{Patch, diff_lines};
use super::{Objects, Repo, RuntimeFiles, ScratchIndex};

const SNAPSHOT_REFS: &str = "refs/gitreins-host/snapshots";
/// The start of a task that began before the first commit. Its base is the empty tree.
pub const NO_COMMIT: &str = "none";

/// What decides the base and what is left out.
#[derive(Clone, Debug, Default)]
pub struct Bounds<'a> {
    /// The user's `--base`.
    pub base: Option<&'a str>,
    /// The commit at `task start`, or [`NO_COMMIT`].
    pub start: Option<&'a str>,
    pub runtime: RuntimeFiles,
}

pub struct Change {
    pub trees: Trees,
    pub objects: Rc<Objects>,
    paths: OnceCell<Vec<Changed>>,
    positions: OnceCell<HashMap<String, usize>>,
    patch: OnceCell<Patch>,
    /// The index from which a snapshot of the working tree was written.
    index: Cell<Option<ScratchIndex>>,
}

/// `OnceCell::get_or_try_init`, which is not stable yet.
fn cached<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

impl Change {
    /// A change whose trees are already known. Nothing is read until it is asked for.
    pub fn recorded(objects: &Rc<Objects>, trees: Trees) -> Self {
        let objects = objects.clone();
        Self {
            trees,
            objects,
            paths: OnceCell::new(),
            positions: OnceCell::new(),
            patch: OnceCell::new(),
            index: Cell::new(None),
        }
    }

    /// Staged, unstaged and untracked files, less ignored ones.
    pub fn of_working_tree(repo: &Repo, bounds: &Bounds) -> Result<Self> {
        let snapshot = || {
            let index = ScratchIndex::copy(repo, &repo.git_dir.join("index"))?;
            index.add_working_tree(&bounds.runtime)?;
            anyhow::Ok((index.write_tree()?, index))
        };
        let objects = Objects::new(repo);
        let (tree, head) = std::thread::scope(|scope| {
            let tree = scope.spawn(snapshot);
            let head = objects.commit("HEAD");
            (tree.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), head)
        });
        let (tree, index) = tree.with_context(|| format!("cannot take a snapshot of {}", repo.root.display()))?;
        Ok(Self { index: Cell::new(Some(index)), ..Self::against_base(&objects, &tree, head?, bounds)? })
    }

    /// What is staged. In a hook, that is the index which git names, as `git commit -a` needs.
    pub fn of_index(repo: &Repo, bounds: &Bounds) -> Result<Self> {
        let named = std::env::var_os("GIT_INDEX_FILE").map(|path| repo.root.join(path));
        let source = named.filter(|path| path.starts_with(&repo.git_dir)).unwrap_or_else(|| repo.git_dir.join("index"));
        let tree = ScratchIndex::copy(repo, &source)?.write_tree().context("cannot take a snapshot of the index")?;
        let objects = Objects::new(repo);
        Self::against_base(&objects, &tree, objects.commit("HEAD")?, bounds)
    }

    /// One commit's tree.
    pub fn of_revision(repo: &Repo, revision: &str, bounds: &Bounds) -> Result<Self> {
        let objects = Objects::new(repo);
        let commit = named_commit(&objects, "--rev", revision)?;
        Self::against_base(&objects, &commit.tree.clone(), Some(commit), bounds)
    }

    fn against_base(objects: &Rc<Objects>, tree: &str, head: Option<Commit>, bounds: &Bounds) -> Result<Self> {
        let work_in = |tree: &str| bounds.runtime.remove_from(objects, tree);
        let tree = work_in(tree)?;
        let committed = head.as_ref().map(|head| work_in(&head.tree)).transpose()?.as_ref() == Some(&tree);
        let base = match (bounds.base, bounds.start, &head) {
            (Some(base), ..) => Some(named_commit(objects, "--base", base)?),
            (_, Some(NO_COMMIT), _) => None,
            (_, Some(start), _) => Some(objects.commit(start)?.with_context(|| {
                format!(
                    "the task was started at the commit {start}, which is not in this repository; \
                     fetch it, or name a base with --base"
                )
            })?),
            (.., Some(head)) if committed => parent(objects, head)?,
            _ => head.clone(),
        };
        let base_tree = match &base {
            Some(base) => work_in(&base.tree)?,
            None => empty_tree(&tree).into(),
        };
        let (base, head) = (base.map(|base| base.id), head.map(|head| head.id));
        Ok(Self::recorded(objects, Trees { base, base_tree, tree, head, committed }))
    }

    /// The index that a snapshot of the working tree came from, once.
    pub fn take_index(&self) -> Option<ScratchIndex> {
        self.index.take()
    }

    /// Points local refs at both trees, so that git keeps them for replay.
    pub fn keep(repo: &Repo, trees: &Trees) -> Result<()> {
        let unkept =
            |tree: &&String| *tree != empty_tree(tree) && !repo.common_dir.join(SNAPSHOT_REFS).join(tree).exists();
        let trees: BTreeSet<_> = [&trees.base_tree, &trees.tree].into_iter().filter(unkept).collect();
        let updates: String = trees.iter().map(|tree| format!("update {SNAPSHOT_REFS}/{tree} {tree}\n")).collect();
        if !updates.is_empty() {
            let mut git = repo.git();
            git.args(["-c", "core.filesRefLockTimeout=20000", "update-ref", "--stdin"]);
            super::output_with_input(&mut git, updates.as_bytes()).context("cannot keep the snapshot")?;
        }
        Ok(())
    }

    pub fn repo(&self) -> &Repo {
        &self.objects.repo
    }

    fn tree(&self, side: Side) -> &str {
        match side {
            Side::Base => &self.trees.base_tree,
            Side::Snapshot => &self.trees.tree,
        }
    }

    /// The paths that differ.
    pub fn paths(&self) -> Result<&[Changed]> {
        cached(&self.paths, || self.objects.changes(&self.trees.base_tree, &self.trees.tree)).map(Vec::as_slice)
    }

    /// Every file, link and submodule.
    pub fn files(&self, side: Side) -> Result<Vec<TreeEntry>> {
        self.objects.files(self.tree(side))
    }

    /// What is at `path`, without following a final link.
    pub fn kind(&self, side: Side, path: &str) -> Result<Option<Kind>> {
        Ok(self.objects.find(self.tree(side), path, false)?.map(|entry| entry.kind()))
    }

    /// Whether `path` was committed after the base, which lacks it, and has been edited or removed since.
    pub fn reworks_a_later_file(&self, path: &str) -> Result<bool> {
        let Some(head) = self.trees.head.as_ref().filter(|_| self.trees.head != self.trees.base) else {
            return Ok(false);
        };
        if self.trees.committed || self.entry(Side::Base, path)?.is_some() {
            return Ok(false);
        }
        let committed = self.objects.find(&named_commit(&self.objects, "HEAD", head)?.tree, path, true)?;
        Ok(committed.is_some() && committed != self.entry(Side::Snapshot, path)?)
    }

    /// What `path` leads to.
    pub fn entry(&self, side: Side, path: &str) -> Result<Option<TreeEntry>> {
        self.objects.find(self.tree(side), path, true)
    }

    /// A file's bytes, or `None` if `path` leads to no file. A file past 64 MiB is a [`TooLarge`] error.
    pub fn read(&self, side: Side, path: &str) -> Result<Option<Vec<u8>>> {
        let Some(entry) = self.entry(side, path)?.filter(|entry| entry.kind() == Kind::File) else { return Ok(None) };
        let bytes = self.objects.file(&entry.id)?;
        Ok(Some(bytes.ok_or_else(|| TooLarge(path.into()))?))
    }

    /// The size of one changed path's diff, or of the whole diff, and its first `limit` bytes.
    pub fn patch_start(&self, path: Option<&str>, limit: u64) -> Result<(u64, String)> {
        let paths = self.paths()?;
        let positions = || paths.iter().enumerate().map(|(index, changed)| (changed.path.clone(), index)).collect();
        let index = path.map(|path| self.positions.get_or_init(positions).get(path.trim_start_matches("./")).copied());
        if paths.is_empty() || index == Some(None) {
            return Ok((0, String::new()));
        }
        let take = || Patch::between(self.repo(), &self.trees.base_tree, &self.trees.tree, paths.len());
        let patch = cached(&self.patch, take)?;
        let range = patch.range(index.flatten());
        Ok((range.end - range.start, patch.read(range, limit)?))
    }

    /// The unified diff of one path or of all. One past 64 MiB is a [`TooLarge`] error.
    pub fn patch(&self, path: Option<&str>) -> Result<String> {
        if self.patch_start(path, 0)?.0 > MAX_FILE_BYTES {
            bail!(TooLarge(format!("the diff of {}", path.unwrap_or("the change"))));
        }
        Ok(self.patch_start(path, MAX_FILE_BYTES)?.1)
    }

    /// Calls `visit` with the path, number and text of each added line.
    pub fn for_each_added_line(&self, mut visit: impl FnMut(&str, u64, &str)) -> Result<()> {
        for changed in self.paths()?.iter().filter(|changed| changed.kind != "deleted") {
            for line in diff_lines(&self.patch(Some(&changed.path))?).filter(|line| line.sign == '+') {
                visit(&changed.path, line.number, line.text);
            }
        }
        Ok(())
    }
}

impl Files for Change {
    fn changes(&self) -> Result<&[Changed]> {
        self.paths()
    }

    fn diff(&self, path: Option<&str>) -> Result<String> {
        self.patch(path)
    }

    fn all_paths(&self, side: Side) -> Result<Vec<String>> {
        Ok(self.files(side)?.iter().map(TreeEntry::path).collect())
    }

    fn kind(&self, side: Side, path: &str) -> Result<Option<Kind>> {
        Self::kind(self, side, path)
    }

    fn read(&self, side: Side, path: &str) -> Result<Option<Vec<u8>>> {
        Self::read(self, side, path)
    }
}

fn named_commit(objects: &Objects, flag: &str, revision: &str) -> Result<Commit> {
    objects.commit(revision)?.with_context(|| {
        format!(
            "{flag} {revision} names no commit in this repository; check the name, or fetch it if the clone is shallow"
        )
    })
}

fn parent(objects: &Objects, commit: &Commit) -> Result<Option<Commit>> {
    let Some(parent) = &commit.parent else { return Ok(None) };
    let found = objects.commit(parent)?.context(
        "nothing is uncommitted, so the change is the last commit, but this shallow clone lacks its parent; \
         run `git fetch --deepen=1`, or name a base with --base",
    );
    found.map(Some)
}
