//! The change under judgement: two stored trees, and everything that can be read from them.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use gitreins_core::change::{Changed, Files, Kind, MAX_FILE_BYTES, Side, TooLarge, Trees};
use gitreins_system::{environment, parallel};

use super::base::{self, BaseOrigin, Bounds, Heads, named_commit};
use super::differ::Differ;
use super::filters::Filtered;
use super::objects::{TreeEntry, empty_tree};
use super::on_disk::OnDisk;
use super::patch::Patch;
use super::submodules::Absent;
use super::{Objects, Repo, ScratchIndex};

/// The refs under this prefix keep judged trees from git's garbage collection.
pub const SNAPSHOT_REFS: &str = "refs/gitreins-host/snapshots";

/// The work under judgement: a snapshot and its base, as two git trees.
pub struct Change {
    /// The ids of both trees, and of the commits that they rest on.
    pub trees: Trees,
    /// The store that holds both trees.
    pub objects: Rc<Objects>,
    /// How the base was chosen.
    pub base_origin: BaseOrigin,
    /// For a snapshot of the working tree.
    pub(super) on_disk: Option<OnDisk>,
    absent_submodules: OnceCell<Absent>,
    /// Set once a partial clone has been asked for all of the snapshot's files, and the base's.
    fetched: [OnceCell<()>; 2],
    paths: OnceCell<Vec<Changed>>,
    pub(super) filtered: OnceCell<Filtered>,
    pub(super) paths_on_disk: OnceCell<Vec<Changed>>,
    positions: OnceCell<HashMap<String, usize>>,
    patch: OnceCell<Patch>,
    /// The index from which a snapshot of the working tree was written.
    index: Cell<Option<ScratchIndex>>,
}

/// `OnceCell::get_or_try_init`, which is not stable yet.
pub(super) fn cached<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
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
            base_origin: BaseOrigin::Recorded,
            on_disk: None,
            absent_submodules: OnceCell::new(),
            fetched: Default::default(),
            paths: OnceCell::new(),
            filtered: OnceCell::new(),
            paths_on_disk: OnceCell::new(),
            positions: OnceCell::new(),
            patch: OnceCell::new(),
            index: Cell::new(None),
        }
    }

    /// Staged, unstaged and untracked files, less ignored ones.
    pub fn of_working_tree(repo: &Repo, bounds: &Bounds) -> Result<Self> {
        let snapshot = || {
            let index = ScratchIndex::copy(repo, &repo.git_dir.join("index"))?;
            let on_disk = index.add_working_tree(&bounds.runtime)?;
            anyhow::Ok((index.write_tree()?, index, on_disk))
        };
        let objects = Objects::new(repo);
        let (taken, heads) = parallel::both(snapshot, || {
            let heads = Heads::checked_out(&objects);
            // Every run needs these, and here they take no time of their own.
            objects.settings();
            // Elsewhere a pipe is inheritable for a moment, and a child that lasts could hold another git's open.
            if cfg!(target_os = "linux")
                && let Ok(Heads { head: Some(head), .. }) = &heads
            {
                objects.differ.replace(Differ::start(repo, &head.id, &[]).ok());
            }
            heads
        });
        let (tree, index, on_disk) =
            taken.with_context(|| format!("cannot take a snapshot of {}", repo.root.display()))?;
        let on_disk = OnDisk { earlier_excludes: bounds.start.and_then(|start| start.excludes.clone()), ..on_disk };
        let change = Self::against_base(&objects, &tree, heads?, bounds)?;
        Ok(Self { index: Cell::new(Some(index)), on_disk: Some(on_disk), ..change })
    }

    /// What is staged. In a hook, that is the index which git names, as `git commit -a` needs.
    pub fn of_index(repo: &Repo, bounds: &Bounds) -> Result<Self> {
        let named = environment::path("GIT_INDEX_FILE").map(|path| repo.root.join(path));
        let source = named.filter(|path| path.starts_with(&repo.git_dir)).unwrap_or_else(|| repo.git_dir.join("index"));
        let tree = ScratchIndex::copy(repo, &source)?.write_tree().context("cannot take a snapshot of the index")?;
        let objects = Objects::new(repo);
        Self::against_base(&objects, &tree, Heads::checked_out(&objects)?, bounds)
    }

    /// One commit's tree.
    pub fn of_revision(repo: &Repo, revision: &str, bounds: &Bounds) -> Result<Self> {
        let objects = Objects::new(repo);
        let commit = named_commit(&objects, "--rev", revision)?;
        let is_branch = objects.commit(&format!("refs/heads/{revision}"))?.is_some_and(|tip| tip.id == commit.id);
        let (tree, branch) = (commit.tree.clone(), if is_branch { revision.into() } else { repo.branch() });
        Self::against_base(&objects, &tree, Heads { head: Some(commit), merging: None, branch }, bounds)
    }

    fn against_base(objects: &Rc<Objects>, tree: &str, heads: Heads, bounds: &Bounds) -> Result<Self> {
        let work_in = |tree: &str| bounds.runtime.remove_from(objects, tree);
        let tree = work_in(tree)?;
        let committed = heads.head.as_ref().map(|head| work_in(&head.tree)).transpose()?.as_ref() == Some(&tree);
        let (base, base_origin) = base::choose(objects, &heads, committed, bounds)?;
        let base_tree = match &base {
            Some(base) => work_in(&base.tree)?,
            None => empty_tree(&tree).into(),
        };
        let (base, head) = (base.map(|base| base.id), heads.head.map(|head| head.id));
        Ok(Self { base_origin, ..Self::recorded(objects, Trees { base, base_tree, tree, head, committed }) })
    }

    /// What the user should know of how the base was chosen.
    pub fn base_warnings(&self) -> Vec<String> {
        let empty = (self.trees.base_tree == self.trees.tree).then(|| {
            "the change is empty, so nothing that was done is judged; if the work is in the base already, name an older \
             one with --base"
                .into()
        });
        self.base_origin.warning(self.repo(), &self.trees).into_iter().chain(empty).collect()
    }

    /// The arguments with which `git rev-list` gives the newest `most` of the task's commits; none if there are none.
    pub fn commit_selection(&self, most: usize) -> Vec<String> {
        self.base_origin.commits(&self.trees, most)
    }

    /// The index that a snapshot of the working tree came from, once, if commands may run in that working tree.
    pub fn take_index(&self) -> Option<ScratchIndex> {
        self.index.take().filter(|_| self.unlike_on_disk().is_ok_and(|paths| paths.is_empty()))
    }

    pub(super) fn absent_submodules(&self) -> Result<&Absent> {
        cached(&self.absent_submodules, || Absent::of(self))
    }

    /// For a run with commands.
    pub fn refuse_absent_submodules(&self) -> Result<()> {
        self.absent_submodules()?.refuse()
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

    /// The repository that the change is in.
    pub fn repo(&self) -> &Repo {
        &self.objects.repo
    }

    pub(super) fn tree(&self, side: Side) -> &str {
        match side {
            Side::Base => &self.trees.base_tree,
            Side::Snapshot => &self.trees.tree,
        }
    }

    /// The paths that differ.
    pub fn paths(&self) -> Result<&[Changed]> {
        cached(&self.paths, || self.objects.changes(&self.trees.base_tree, &self.trees.tree)).map(Vec::as_slice)
    }

    /// Every file, link and submodule. Whoever lists them goes on to read many, so a partial clone fetches them now.
    pub fn files(&self, side: Side) -> Result<Vec<TreeEntry>> {
        let files = self.objects.files(self.tree(side))?;
        // Without the remote, only the reading of a missing file fails.
        self.fetched[side as usize].get_or_init(|| drop(self.objects.fetch_missing(&[self.tree(side)], |_| true)));
        Ok(files)
    }

    /// What is at `path`, without following a final link.
    pub fn kind(&self, side: Side, path: &str) -> Result<Option<Kind>> {
        Ok(self.objects.find(self.tree(side), path, false)?.map(|entry| entry.kind()))
    }

    /// What `path` leads to.
    pub fn entry(&self, side: Side, path: &str) -> Result<Option<TreeEntry>> {
        self.objects.find(self.tree(side), path, true)
    }

    /// A file's bytes, or `None` if `path` leads to no file. A file past 64 MiB is a [`TooLarge`] error.
    pub fn read(&self, side: Side, path: &str) -> Result<Option<Vec<u8>>> {
        let Some(entry) = self.entry(side, path)?.filter(|entry| entry.kind() == Kind::File) else { return Ok(None) };
        let bytes = self.objects.content(path, &entry.id)?.bytes;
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
        let (patch, index) = (self.whole_patch()?, index.flatten());
        Ok((patch.size(index), patch.read(index, limit)?))
    }

    fn whole_patch(&self) -> Result<&Patch> {
        cached(&self.patch, || Patch::between(&self.objects, &self.trees, self.paths()?))
    }

    /// The unified diff of one path or of all. One past 64 MiB is a [`TooLarge`] error.
    pub fn patch(&self, path: Option<&str>) -> Result<String> {
        if self.patch_start(path, 0)?.0 > MAX_FILE_BYTES {
            bail!(TooLarge(format!("the diff of {}", path.unwrap_or("the change"))));
        }
        Ok(self.patch_start(path, MAX_FILE_BYTES)?.1)
    }

    /// Calls `visit` with the path, number and text of each added line. One over 1 MiB comes in pieces that overlap.
    pub fn for_each_added_line(&self, mut visit: impl FnMut(&str, u64, &str)) -> Result<()> {
        for (index, changed) in self.paths()?.iter().enumerate().filter(|(_, changed)| changed.kind != "deleted") {
            let visited =
                self.whole_patch()?.for_each_added_line(index, |number, text| visit(&changed.path, number, text));
            visited.context("cannot read the diff")?;
        }
        Ok(())
    }
}

impl Files for Change {
    fn changes(&self) -> Result<&[Changed]> {
        self.paths_on_disk()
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
        let on_disk = if side == Side::Snapshot { self.unfiltered(path)? } else { None };
        on_disk.map_or_else(|| Self::read(self, side, path), |bytes| Ok(Some(bytes)))
    }
}
