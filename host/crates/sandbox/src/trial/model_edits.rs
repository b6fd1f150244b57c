//! Finds how a command has made the model's tree differ from the judged one, even if only for a moment.
//!
//! Any write to a judged file counts, as its change time shows one that was undone. Builds and tests add files all the
//! time, so a new file counts only if the command names it and git does not ignore it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gitreins_core::change::{Kind, Side};
use gitreins_git::{MAX_PATHS, Objects, Repo, TreeEntry, output_with_input};

use super::PreparedTree;
use super::comparison::inner_repository;
use super::git::path_of;
use super::layers::{entry_at, is_opaque};
use super::sides::Sides;

/// A file's number and its change time.
type Stamp = (u64, i64, i64);

/// Paths are relative to the root.
pub struct Watch {
    /// The user's repository, whose ignore rules count.
    repo: Repo,
    /// The tree's root as commands find it.
    root: PathBuf,
    /// The folder that takes their writes: an overlay's upper one, or the copy itself.
    written: PathBuf,
    files: HashSet<PathBuf>,
    folders: HashSet<PathBuf>,
    latest: Listing,
}

/// What `written` holds in the judged folders.
#[derive(Default)]
struct Listing {
    /// The judged files, and whatever has taken the place of a judged folder.
    judged: BTreeMap<PathBuf, Stamp>,
    others: BTreeMap<PathBuf, Stamp>,
}

pub struct Edits {
    pub changed: Vec<String>,
    pub added: Vec<String>,
}

impl Watch {
    pub fn begin(sides: &Sides, tree: &PreparedTree) -> Result<Self> {
        let (repo, mut files) = (sides.change.repo().clone(), HashSet::new());
        add_files(&mut files, Path::new(""), &repo.root, sides.files(Side::Snapshot)?)?;
        let parents: HashSet<&Path> = files.iter().filter_map(|file| file.parent()).chain([Path::new("")]).collect();
        let folders = parents.into_iter().flat_map(Path::ancestors).map(PathBuf::from).collect();
        let (_, written) =
            tree.written.iter().find(|(name, _)| name.as_os_str().is_empty()).context("the tree has no root")?;
        let (root, written) = (tree.site.root.clone(), written.clone());
        let watch = Self { repo, root, written, files, folders, latest: Listing::default() };
        Ok(Self { latest: watch.list(), ..watch })
    }

    /// The judged folders as commands find them.
    pub fn folders(&self) -> Vec<PathBuf> {
        self.folders.iter().map(|folder| self.root.join(folder)).collect()
    }

    fn list(&self) -> Listing {
        let (mut listing, mut ahead) = (Listing::default(), vec![PathBuf::new()]);
        while let Some(folder) = ahead.pop() {
            for entry in fs::read_dir(self.written.join(&folder)).into_iter().flatten().flatten() {
                let (name, Ok(found)) = (folder.join(entry.file_name()), entry.metadata()) else { continue };
                let is_judged_folder = self.folders.contains(&name);
                if is_judged_folder && found.is_dir() {
                    listing.judged.extend(is_opaque(&entry.path()).then(|| (name.clone(), (found.ino(), 0, 0))));
                    ahead.push(name);
                } else if is_judged_folder || self.files.contains(&name) {
                    listing.judged.insert(name, stamp(&found));
                } else {
                    listing.others.insert(name, stamp(&found));
                }
            }
        }
        listing
    }

    /// Call it after each command, with what that has removed from the [`folders`](Self::folders).
    pub fn edits_by(&mut self, command: &str, removed: &[PathBuf]) -> Result<Edits> {
        let now = self.list();
        let before = std::mem::replace(&mut self.latest, now);
        let removed = removed.iter().filter_map(|path| path.strip_prefix(&self.root).ok());
        let (gone, mut others): (Vec<&Path>, _) = removed.partition(|path| self.is_judged(path));
        others.extend(differences(&before.others, &self.latest.others));
        let changed: BTreeSet<&Path> = differences(&before.judged, &self.latest.judged).chain(gone).collect();

        let named = named_paths(command, &self.root);
        let mut added = BTreeSet::new();
        for other in others {
            let is_folder = |path: &Path| entry_at(&self.written, path).is_some_and(|found| found.is_dir());
            // After a `cd`, the command gives only the end of a file's path.
            added.extend(
                named.iter().any(|path| other.ends_with(path)).then_some(other).filter(|path| !is_folder(path)),
            );
            added.extend(named.iter().copied().filter(|path| path.starts_with(other) && !is_folder(path)));
        }
        Ok(Edits { changed: texts(changed), added: texts(self.without_ignored(added)) })
    }

    fn is_judged(&self, path: &Path) -> bool {
        self.files.contains(path) || self.folders.contains(path)
    }

    fn without_ignored<'a>(&self, mut paths: BTreeSet<&'a Path>) -> BTreeSet<&'a Path> {
        paths.retain(|path| !path.iter().any(|name| name == ".git"));
        if !paths.is_empty() {
            // With the slash, a rule for folders applies to one that is gone. Git fails if it ignores none.
            let forms = |path: &Path| {
                [&b"\0"[..], b"/\0"].map(|end| [b"./", path.as_os_str().as_bytes(), end].concat()).concat()
            };
            let input: Vec<u8> = paths.iter().flat_map(|path| forms(path)).collect();
            let ignored =
                output_with_input(self.repo.git().args(["check-ignore", "--no-index", "-z", "--stdin"]), &input);
            for name in ignored.unwrap_or_default().split(|&byte| byte == 0).filter_map(|name| name.strip_prefix(b"./"))
            {
                paths.remove(path_of(name).as_path());
            }
        }
        paths
    }
}

/// Adds a tree's files, and those of its submodules.
fn add_files(files: &mut HashSet<PathBuf>, within: &Path, root: &Path, entries: &[TreeEntry]) -> Result<()> {
    for entry in entries {
        let name = within.join(path_of(&entry.name));
        if entry.kind() != Kind::Submodule {
            files.insert(name);
        } else if let Some(inner) = inner_repository(root, entry).map(|inner| Objects::new(&inner))
            && let Some(commit) = inner.commit(&entry.id)?
        {
            add_files(files, &name, &inner.repo.root, &inner.files(&commit.tree)?)?;
        }
    }
    Ok(())
}

fn stamp(file: &fs::Metadata) -> Stamp {
    (file.ino(), file.ctime(), file.ctime_nsec())
}

fn differences<'a>(
    before: &'a BTreeMap<PathBuf, Stamp>,
    now: &'a BTreeMap<PathBuf, Stamp>,
) -> impl Iterator<Item = &'a Path> {
    before.keys().chain(now.keys()).filter(|path| before.get(*path) != now.get(*path)).map(PathBuf::as_path)
}

/// The words of a command that may be paths in the tree. One that is first given to `-o` or after `=` is a tool's output.
fn named_paths<'a>(command: &'a str, root: &Path) -> Vec<&'a Path> {
    let (mut seen, mut named, mut previous) = (HashSet::new(), Vec::new(), "");
    for word in
        command.split(|c: char| c.is_whitespace() || ";&|<>()[]{},`'\"\\".contains(c)).filter(|word| !word.is_empty())
    {
        let (option, value) = word.rsplit_once('=').unwrap_or((previous, word));
        let is_output = option == "-o" || (option.starts_with('-') && word != value);
        let path = Path::new(value.trim_start_matches("./"));
        let path = path.strip_prefix(root).unwrap_or(path);
        if path.is_relative() && path.file_name().is_some() && seen.insert(path) && !is_output {
            named.push(path);
        }
        previous = word;
    }
    named
}

fn texts(paths: BTreeSet<&Path>) -> Vec<String> {
    paths.into_iter().take(MAX_PATHS).map(|path| path.to_string_lossy().into()).collect()
}
