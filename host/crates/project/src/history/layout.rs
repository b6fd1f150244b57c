//! Where entries lie. Only names that pass here ever become paths, and no link is followed.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::{Result, ensure};
use gitreins_core::change::Kind;
use gitreins_core::stored::names::is_day;
use gitreins_git::{Objects, TreeEntry};
use gitreins_system::input;

/// gitreins's git storage, which we share.
pub const GITREINS_REF: &str = "refs/gitreins/history";
/// Where gitreins 0.14 kept it.
pub const GITREINS_BRANCH: &str = "refs/heads/gitreins";
/// Never pushed: journals of uncommitted work, labels, the runs of `calibrate`, and the entries that `sync` has received.
pub const LOCAL_REF: &str = "refs/gitreins-host/local";

/// Real verdicts have some tens of kilobytes.
pub const MAX_VERDICT_BYTES: usize = 16 << 20;
/// Entries in one git tree. A few small trees that name each other can stand for billions.
const MAX_ENTRIES: usize = 1_000_000;
const MAX_ID_BYTES: usize = 64;

/// An entry's two folders.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name {
    pub day: String,
    pub id: String,
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.day, self.id)
    }
}

impl Name {
    pub fn new(day: &str, id: &str) -> Option<Self> {
        (is_day(day) && is_id(id)).then(|| Self { day: day.into(), id: id.into() })
    }

    pub fn under(&self, root: &Path) -> PathBuf {
        root.join(&self.day).join(&self.id)
    }
}

fn is_id(name: &str) -> bool {
    (1..=MAX_ID_BYTES).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
}

pub fn is_object_id(id: &str) -> bool {
    matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The names of the real folders in `parent`.
pub fn folders(parent: &Path) -> impl Iterator<Item = String> + use<> {
    let children = fs::read_dir(parent).into_iter().flatten().flatten();
    children
        .filter(|child| child.file_type().is_ok_and(|kind| kind.is_dir()))
        .filter_map(|child| child.file_name().into_string().ok())
}

pub fn days(root: &Path) -> impl Iterator<Item = String> + use<> {
    folders(root).filter(|name| is_day(name))
}

/// The folders below `root` that are named like entries.
pub fn in_folder(root: &Path) -> Vec<Name> {
    let of_day =
        |day: String| folders(&root.join(&day)).filter(|id| is_id(id)).map(move |id| Name { day: day.clone(), id });
    days(root).flat_map(of_day).collect()
}

/// The folders below a git tree that are named like entries, each with its own tree.
pub fn in_tree(objects: &Objects, tree: &str) -> Result<Vec<(Name, String)>> {
    let folder = |entry: &TreeEntry, fits: fn(&str) -> bool| {
        let name = str::from_utf8(&entry.name).ok().filter(|name| entry.kind() == Kind::Directory && fits(name))?;
        Some((name.to_owned(), entry.id.clone()))
    };
    let (mut found, mut seen) = (Vec::new(), 0);
    for (day, tree) in objects.tree(tree)?.iter().filter_map(|entry| folder(entry, is_day)) {
        let entries = objects.tree(&tree)?;
        seen += entries.len();
        ensure!(seen <= MAX_ENTRIES, "it holds more than the limit of {MAX_ENTRIES} entries");
        let named = entries.iter().filter_map(|entry| folder(entry, is_id));
        found.extend(named.map(|(id, tree)| (Name { day: day.clone(), id }, tree)));
    }
    Ok(found)
}

/// A file of an entry's folder, if it is there.
pub fn read_file(path: &Path, limit: usize) -> Result<Option<Vec<u8>>> {
    ensure!(!path.is_symlink(), "{} is a link", path.display());
    input::read_bytes(path, limit)
}

/// The git object that `name` names, if it is there.
pub fn read_blob(objects: &Objects, name: &str, limit: usize) -> Result<Option<Vec<u8>>> {
    let Some(object) = objects.get(name)? else { return Ok(None) };
    let limit = limit.min(gitreins_core::change::MAX_FILE_BYTES as usize);
    ensure!(object.size <= limit as u64, "it is larger than the limit of {}", input::size(limit));
    Ok(object.bytes)
}
