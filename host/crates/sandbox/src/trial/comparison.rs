//! How the files in a folder differ from a stored tree.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use gitreins_core::change::Kind;
use gitreins_git::{Repo, TreeEntry, output};

use super::git::{git, path_of};

/// A folder with a private copy of its index, which spares reading the files that have not changed.
pub struct Indexed {
    repo: Repo,
    root: PathBuf,
    index: PathBuf,
    /// In git's order. The id is empty where the index does not vouch for the file.
    tracked: Vec<TreeEntry>,
}

#[derive(Default)]
pub struct Comparison {
    /// The tree's entries that the folder lacks, or holds otherwise.
    pub unlike: Vec<TreeEntry>,
    /// What the folder holds besides, and git does not ignore.
    pub extra: Vec<PathBuf>,
    /// The ignored files and folders, less Python's bytecode.
    pub ignored: Vec<PathBuf>,
    /// Python takes bytecode for current if the source has the same size and second, so none of it is trusted.
    /// Nor is pytest's cache, which names and reorders the tests of another tree.
    pub bytecode: Vec<PathBuf>,
}

impl Indexed {
    /// `checkout` is `repo` itself or a checkout of it. The copy of its index is written to `index`.
    pub fn new(repo: &Repo, checkout: &Repo, index: PathBuf) -> Result<Self> {
        gitreins_system::scratch::remove(&index)?;
        if let Ok(mut original) = File::open(checkout.git_dir.join("index")) {
            let mut copy = File::create(&index)?;
            std::io::copy(&mut original, &mut copy)?;
            // Git distrusts cached file times that are as new as the index; a later date would hide such edits.
            copy.set_modified(original.metadata()?.modified()?)?;
        }
        let mut indexed = Self { repo: repo.clone(), root: checkout.root.clone(), index, tracked: Vec::new() };
        let listing = output(indexed.git().args(["ls-files", "-z", "--stage", "-v"]))?;
        let rows = listing.split(|&byte| byte == 0).filter(|row| !row.is_empty());
        indexed.tracked = rows.map(tracked_entry).collect::<Option<_>>().context("git's listing is unreadable")?;
        Ok(indexed)
    }

    fn git(&self) -> Command {
        let mut git = git(&self.repo, &self.root, &self.index);
        if self.root != self.repo.root {
            let mut setting = OsString::from("core.excludesFile=");
            setting.push(self.root.join(".git/info/exclude"));
            git.arg("-c").arg(setting);
        }
        git
    }

    /// The folders that hold nothing at all, but for those within an `ignored` one.
    pub fn empty_folders(&self, ignored: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let listing = output(self.git().args(["ls-files", "-z", "--others", "--exclude-standard", "--directory"]))?;
        let mut ahead: Vec<PathBuf> =
            listing.split(|&byte| byte == 0).filter(|row| row.ends_with(b"/")).map(path_of).collect();
        let mut empty = Vec::new();
        while let Some(folder) = ahead.pop() {
            let entries: Vec<_> = fs::read_dir(self.root.join(&folder)).into_iter().flatten().flatten().collect();
            if entries.is_empty() {
                empty.push(folder);
            } else if !entries.iter().any(|entry| entry.file_name() == ".git") {
                let inner = entries.iter().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
                ahead.extend(inner.map(|entry| folder.join(entry.file_name())).filter(|path| !ignored.contains(path)));
            }
        }
        Ok(empty)
    }

    /// `files` are a tree's, in git's order.
    pub fn compare(&self, files: &[TreeEntry]) -> Result<Comparison> {
        let flags = ["--untracked-files=all", "--ignored=matching", "--ignore-submodules=untracked", "--no-renames"];
        let status = output(self.git().args(["status", "--porcelain=v1", "-z"]).args(flags))?;
        let (mut comparison, mut edited) = (Comparison::default(), HashSet::new());
        let mut add_if_extra = |name: &[u8]| {
            if find(files, name).is_none() {
                comparison.extra.push(path_of(name));
            }
        };
        self.tracked.iter().for_each(|entry| add_if_extra(&entry.name));
        let mut ignored = Vec::new();
        for row in status.split(|&byte| byte == 0) {
            match row {
                [b'?', b'?', b' ', name @ ..] => add_if_extra(name.strip_suffix(b"/").unwrap_or(name)),
                [b'!', b'!', b' ', name @ ..] => ignored.push(path_of(name)),
                [_, on_disk, b' ', name @ ..] if *on_disk != b' ' => drop(edited.insert(name)),
                _ => {}
            }
        }
        (comparison.bytecode, comparison.ignored) = ignored.into_iter().partition(|path| is_bytecode(path));
        let is_alike = |file: &TreeEntry| match (find(&self.tracked, &file.name), file.kind()) {
            (Some(_), Kind::Submodule) if !self.root.join(path_of(&file.name)).join(".git").exists() => false,
            (Some(tracked), _) => tracked == file && !edited.contains(&file.name[..]),
            (None, Kind::Submodule) => inner_repository(&self.root, file)
                .is_some_and(|inner| inner.commit("HEAD").is_some_and(|head| head == file.id)),
            (None, _) => false,
        };
        comparison.unlike = files.iter().filter(|file| !is_alike(file)).cloned().collect();
        Ok(comparison)
    }
}

/// The entry at `name`, among `files` in git's order.
pub fn find<'a>(files: &'a [TreeEntry], name: &[u8]) -> Option<&'a TreeEntry> {
    files.binary_search_by(|file| file.name[..].cmp(name)).ok().map(|at| &files[at])
}

/// The repository that is checked out at a submodule's path.
pub fn inner_repository(root: &Path, submodule: &TreeEntry) -> Option<Repo> {
    let folder = root.join(path_of(&submodule.name));
    fs::symlink_metadata(folder.join(".git")).ok()?;
    Repo::discover(&folder).ok().filter(|inner| inner.root == folder)
}

fn is_bytecode(path: &Path) -> bool {
    path.ends_with("__pycache__")
        || path.ends_with(".pytest_cache")
        || path.extension().is_some_and(|extension| extension == "pyc")
}

/// Reads `TAG MODE ID STAGE\tPATH`.
fn tracked_entry(row: &[u8]) -> Option<TreeEntry> {
    let tab = memchr::memchr(b'\t', row)?;
    let fields = str::from_utf8(&row[..tab]).ok()?;
    let is_vouched_for = fields.starts_with('H') && fields.ends_with('0');
    Some(TreeEntry {
        name: row[tab + 1..].to_vec(),
        mode: u32::from_str_radix(fields.get(2..8)?, 8).ok()?,
        id: if is_vouched_for { fields.get(9..tab - 2)?.into() } else { String::new() },
    })
}
