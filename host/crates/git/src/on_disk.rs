//! Where a working tree is not what its snapshot says. Commands see the disk, while the record names the snapshot.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use gitreins_core::change::Kind;
use gitreins_core::text;

use super::{Change, TreeEntry, ignored};

/// What taking the snapshot showed of the working tree.
#[derive(Default)]
pub struct OnDisk {
    pub(super) unmerged: Vec<String>,
    /// Files that the snapshot has from the index: outside a sparse checkout, or marked `skip-worktree` and removed.
    pub(super) absent: Vec<String>,
    /// Ignore files in tracked folders that git does not list, since they are ignored themselves.
    pub(super) unlisted_ignore_files: Vec<String>,
    pub(super) mentions_lfs: bool,
    /// The ignore rules that are in no tree, as of the task's start.
    pub(super) earlier_excludes: Option<String>,
}

impl Change {
    /// The snapshot would hold the conflict markers as if they were the work.
    pub fn refuse_unmerged(&self) -> Result<()> {
        let unmerged = self.on_disk.as_ref().map_or(&[][..], |on_disk| &on_disk.unmerged);
        ensure!(
            unmerged.is_empty(),
            "a merge is unresolved in {}; resolve it and `git add` the files, or abort it",
            text::some_of(unmerged)
        );
        Ok(())
    }

    /// The judged files that the working tree lacks, or has with another mode. Commands cannot run in place if there are any.
    pub fn unlike_on_disk(&self) -> Result<Vec<String>> {
        let absent = self.on_disk.iter().flat_map(|on_disk| on_disk.absent.clone());
        Ok(absent.chain(self.with_another_mode()?).collect())
    }

    pub(super) fn place(&self, entry: &TreeEntry) -> PathBuf {
        self.repo().root.join(OsStr::from_bytes(&entry.name))
    }

    /// Git takes a mode from the index, and not from the disk, where it is told that the disk keeps none.
    fn with_another_mode(&self) -> Result<Vec<String>> {
        let settings = self.objects.settings();
        if self.on_disk.is_none() || !(settings.is_off("core.filemode") || settings.is_off("core.symlinks")) {
            return Ok(Vec::new());
        }
        let differs = |entry: &&TreeEntry| {
            fs::symlink_metadata(self.place(entry)).is_ok_and(|found| match entry.kind() {
                Kind::File => (found.mode() ^ entry.mode) & 0o100 != 0,
                Kind::Symlink => !found.is_symlink(),
                Kind::Directory | Kind::Submodule => false,
            })
        };
        Ok(self.objects.files(&self.trees.tree)?.iter().filter(differs).map(TreeEntry::path).collect())
    }

    /// What commands will see otherwise than the record names it.
    pub fn disk_warnings(&self) -> Result<Vec<String>> {
        let mut found = vec![(
            "commands do not see a submodule that is not checked out",
            self.absent_submodules()?.optional.clone(),
        )];
        if let Some(on_disk) = &self.on_disk {
            let mut modes = self.with_another_mode()?;
            let changed = self.paths()?;
            modes.retain(|path| changed.iter().any(|changed| changed.path == *path));
            let [pointers, filtered] = [&self.filtered()?.pointers, &self.filtered()?.converted]
                .map(|files| files.iter().map(TreeEntry::path).collect());
            found.extend([
                (
                    "a new ignore rule keeps files on disk out of the change, and commands still see them",
                    ignored::newly_ignored(self, &on_disk.unlisted_ignore_files, on_disk.earlier_excludes.as_deref())?,
                ),
                ("a file is judged with the mode that git would commit, not the one on disk; `git add --chmod=+x` sets it", modes),
                ("commands see Git LFS pointers in place of files, until `git lfs pull`", pointers),
                ("a git filter stores files otherwise than they are on disk; commands and sentences see the disk, and the diff shows what is stored", filtered),
            ]);
        }
        found.retain(|(_, paths)| !paths.is_empty());
        Ok(found.iter().map(|(what, paths)| format!("{what}: {}", text::some_of(paths))).collect())
    }
}
