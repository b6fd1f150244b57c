//! The files to write and to remove so that a folder holds a trial's tree.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gitreins_core::change::{Kind, Side};
use gitreins_core::trial::{Content, Edit, Trial, spliced};
use gitreins_git::{TreeEntry, output_with_input};
use gitreins_system::scratch;

use super::comparison::{Comparison, find};
use super::git::{git, path_of};
use super::layers::{Layers, entry_at};
use super::sides::Sides;

enum Source {
    Stored(Side),
    Bytes { bytes: Vec<u8>, is_executable: bool },
}

/// Paths are relative to the root. Removals come first, and take all that lies beneath.
#[derive(Default)]
pub struct Patch {
    removed: BTreeSet<PathBuf>,
    written: BTreeMap<PathBuf, Source>,
}

impl Patch {
    /// Makes the compared folder hold the tree of `side`.
    pub fn towards(side: Side, comparison: Comparison) -> Result<Self> {
        let mut patch =
            Self { removed: comparison.extra.into_iter().chain(comparison.bytecode).collect(), ..Self::default() };
        comparison.unlike.iter().try_for_each(|entry| patch.copy(side, entry))?;
        Ok(patch)
    }

    fn copy(&mut self, side: Side, entry: &TreeEntry) -> Result<()> {
        ensure!(entry.kind() != Kind::Submodule, "{} is a submodule, which cannot be replaced", entry.path());
        self.written.insert(path_of(&entry.name), Source::Stored(side));
        Ok(())
    }

    pub fn add_edits(&mut self, trial: &Trial, sides: &Sides) -> Result<()> {
        for Edit { path: text, content } in &trial.edits {
            let path = sides.path_named(text)?;
            self.written.retain(|other, _| !other.starts_with(&path));
            self.removed.insert(path.clone());
            let (side, bytes) = match content {
                Content::Removed => continue,
                Content::Copied(side) => {
                    let start = path.as_os_str().as_bytes();
                    let files = sides.files(*side)?.iter().filter(|file| file.name.starts_with(start));
                    for file in files.filter(|file| path_of(&file.name).starts_with(&path)) {
                        self.make_way(&path);
                        self.copy(*side, file)?;
                    }
                    continue;
                }
                Content::Text(text) => (trial.side, text.clone().into_bytes()),
                Content::Spliced { side, splices } => {
                    let bytes = sides.change.read(*side, text)?.with_context(|| format!("there is no file {text}"))?;
                    (
                        *side,
                        spliced(bytes, splices).with_context(|| format!("a splice reaches past the end of {text}"))?,
                    )
                }
            };
            let stored = find(sides.files(side)?, path.as_os_str().as_bytes());
            let is_executable = stored.is_some_and(|file| file.mode & 0o100 != 0);
            self.make_way(&path);
            self.written.insert(path, Source::Bytes { bytes, is_executable });
        }
        Ok(())
    }

    /// A file that stands where `path` needs a folder is removed.
    fn make_way(&mut self, path: &Path) {
        for folder in path.ancestors().skip(1) {
            self.removed.extend(self.written.remove(folder).map(|_| folder.to_owned()));
        }
    }

    /// Git has no empty folders, and Python takes one for a package.
    pub fn remove_emptied_folders(&mut self, root: &Path) {
        let parents = |path: &PathBuf| path.ancestors().skip(1).map(PathBuf::from).collect::<Vec<_>>();
        let needed: BTreeSet<PathBuf> = self.written.keys().flat_map(parents).chain([PathBuf::new()]).collect();
        let folders: BTreeSet<PathBuf> = self.removed.iter().flat_map(parents).collect();
        for folder in folders.into_iter().rev().filter(|folder| !needed.contains(folder)) {
            let is_real = entry_at(root, &folder).is_some_and(|found| found.is_dir());
            let mut entries = fs::read_dir(root.join(&folder)).into_iter().flatten().flatten();
            if is_real && entries.all(|entry| self.removed.contains(&folder.join(entry.file_name()))) {
                self.removed.insert(folder);
            }
        }
    }

    /// Writes the files to a new folder, which gives them new times. Git's filters apply to stored ones.
    fn stage(&self, sides: &Sides, staged: &Path) -> Result<()> {
        scratch::remove(staged)?;
        fs::create_dir_all(staged)?;
        for side in [Side::Base, Side::Snapshot] {
            let stored = self.written.iter().filter(|(_, source)| matches!(source, Source::Stored(of) if *of == side));
            let names: Vec<&[u8]> = stored.map(|(path, _)| path.as_os_str().as_bytes()).collect();
            if !names.is_empty() {
                let mut git = git(sides.change.repo(), staged, sides.index(side)?);
                git.args(["checkout-index", "-z", "--stdin"]).stdout(sides.folder.hold()?);
                output_with_input(&mut git, &names.join(&0))?;
            }
        }
        for (path, source) in &self.written {
            if let Source::Bytes { bytes, is_executable } = source {
                let file = staged.join(path);
                fs::create_dir_all(file.parent().unwrap_or(staged))?;
                fs::write(&file, bytes).with_context(|| format!("cannot write {}", path.display()))?;
                fs::set_permissions(file, fs::Permissions::from_mode(if *is_executable { 0o755 } else { 0o644 }))?;
            }
        }
        Ok(())
    }

    /// Applies it to the layers over `root`. `staged` is a free path on the same disk.
    pub fn lay_over(&self, layers: &Layers, root: &Path, sides: &Sides, staged: &Path) -> Result<()> {
        self.stage(sides, staged)?;
        for path in self.written.keys() {
            fs::rename(staged.join(path), layers.place_for(&root.join(path))?)?;
        }
        let is_outermost = |path: &&PathBuf| !path.ancestors().skip(1).any(|folder| self.removed.contains(folder));
        self.removed.iter().filter(is_outermost).try_for_each(|path| layers.hide(&root.join(path)))
    }

    /// Applies it to a copy. No link is followed, since it could lead to the user's files.
    pub fn apply(&self, root: &Path, sides: &Sides, staged: &Path) -> Result<()> {
        self.stage(sides, staged)?;
        for path in self.removed.iter().filter(|path| entry_at(root, path).is_some()) {
            scratch::remove(&root.join(path))?;
        }
        for path in self.written.keys() {
            let folder = path.parent().unwrap_or(path);
            let in_the_way = folder.ancestors().find(|part| entry_at(root, part).is_some_and(|found| !found.is_dir()));
            in_the_way.map_or(Ok(()), |part| scratch::remove(&root.join(part)))?;
            fs::create_dir_all(root.join(folder))?;
            fs::rename(staged.join(path), root.join(path))?;
        }
        Ok(())
    }
}
