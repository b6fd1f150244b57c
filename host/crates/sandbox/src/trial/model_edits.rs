//! Finds how a command has made the model's tree differ from the judged one, even if only for a moment.
//!
//! A write to a judged file counts, as its change time shows one that was undone, unless it was the only one and left the
//! file as it was. Builds and tests write other files all the time. So a new file counts only if the command names it, and
//! a file that git ignores only if the command writes it by hand. No name or ending exempts a file.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gitreins_core::change::{Kind, Side};
use gitreins_git::{MAX_PATHS, Objects, Repo, TreeEntry, output_with_input};

use super::PreparedTree;
use super::comparison::{find, inner_repository};
use super::git::path_of;
use super::layers::{entry_at, is_opaque};
use super::named_paths;
use super::sides::Sides;
use crate::shell::FileEvents;

/// A file's number and its change time.
pub type Stamp = (u64, i64, i64);

/// Paths are relative to the root.
pub struct Watch {
    /// The user's repository, whose ignore rules count.
    repo: Repo,
    /// The tree's root as commands find it.
    root: PathBuf,
    /// The folder that takes their writes: an overlay's upper one, or the copy itself.
    written: PathBuf,
    /// The same for the root and then for each ignored folder that has an overlay of its own, with its path.
    all_written: Vec<(PathBuf, PathBuf)>,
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
        let watch =
            Self { repo, root, written, all_written: tree.written.clone(), files, folders, latest: Listing::default() };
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

    /// Call it before each command. It gives the unjudged paths that the command may write by hand, with their stamps.
    pub fn before(&self, command: &str) -> Vec<(PathBuf, Option<Stamp>)> {
        let paths = named_paths::edited(command, &self.root).into_iter().filter(|path| !self.is_judged(path));
        paths.map(|path| (path.clone(), self.stamp_of(&path))).collect()
    }

    fn stamp_of(&self, path: &Path) -> Option<Stamp> {
        let (name, folder) = self.all_written.iter().rfind(|(name, _)| path.starts_with(name))?;
        entry_at(folder, path.strip_prefix(name).ok()?).filter(|found| !found.is_dir()).as_ref().map(stamp)
    }

    /// Call it after each command, with what [`before`](Self::before) gave.
    pub fn edits_by(
        &mut self,
        command: &str,
        by_hand: &[(PathBuf, Option<Stamp>)],
        events: &FileEvents,
        sides: &Sides,
    ) -> Edits {
        let now = self.list();
        let before = std::mem::replace(&mut self.latest, now);
        let removed = events.removed.iter().filter_map(|path| Path::new(path).strip_prefix(&self.root).ok());
        let (gone, mut others): (Vec<&Path>, _) = removed.partition(|path| self.is_judged(path));
        others.extend(differences(&before.others, &self.latest.others));
        // Undoing an edit takes a second write.
        let never_differed =
            |path: &Path| events.written_once.contains(&self.root.join(path).into()) && self.is_as_judged(path, sides);
        let written = differences(&before.judged, &self.latest.judged).filter(|path| !never_differed(path));
        let edited = by_hand.iter().filter(|(path, then)| self.stamp_of(path) != *then).map(|(path, _)| path.as_path());
        let (edited, planted): (Vec<_>, Vec<_>) = edited.partition(|path| self.repo.root.join(path).is_file());
        let changed: BTreeSet<&Path> = written.chain(gone).chain(edited).collect();

        let (named, mut added) = (named_paths::named(command, &self.root), BTreeSet::new());
        let is_folder = |path: &Path| entry_at(&self.written, path).is_some_and(|found| found.is_dir());
        for other in others {
            // After a `cd` or a variable, the command gives only the end of a file's path.
            let is_named = named.iter().any(|path| path.file_name() == other.file_name());
            added.extend(Some(other).filter(|path| is_named && !is_folder(path)));
            added.extend(named.iter().copied().filter(|path| path.starts_with(other) && !is_folder(path)));
        }
        let is_by_hand = |path: &&Path| by_hand.iter().any(|(typed, _)| typed.file_name() == path.file_name());
        let (typed, built): (BTreeSet<_>, _) = added.into_iter().partition(is_by_hand);
        let added = self.without_ignored(built).into_iter().chain(typed).chain(planted);
        let added = added.filter(|path| !changed.contains(path) && !path.starts_with(".git")).collect();
        Edits { changed: texts(changed), added: texts(added) }
    }

    fn is_as_judged(&self, path: &Path, sides: &Sides) -> bool {
        let stored = sides.files(Side::Snapshot).ok().and_then(|files| find(files, path.as_os_str().as_bytes()));
        stored.zip(entry_at(&self.written, path)).is_some_and(|(stored, found)| {
            found.is_file()
                && (found.mode() ^ stored.mode) & 0o100 == 0
                && sides.change.read(Side::Snapshot, &stored.path()).ok().flatten().is_some_and(|bytes| {
                    bytes.len() as u64 == found.len() && fs::read(self.written.join(path)).is_ok_and(|now| now == bytes)
                })
        })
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

fn texts(paths: BTreeSet<&Path>) -> Vec<String> {
    paths.into_iter().take(MAX_PATHS).map(|path| path.to_string_lossy().into()).collect()
}
