//! Files that a git filter stores otherwise than they are on disk.
//!
//! Commands see the disk, so policies must too. The snapshot and the diff keep what git stores, since a filter may be
//! there to encrypt a file or to strip its secrets.

use std::fs;
use std::os::unix::fs::MetadataExt;

use anyhow::Result;
use gitreins_core::change::{Changed, Kind, MAX_FILE_BYTES, TooLarge};

use super::change::cached;
use super::lfs::{MAX_POINTER_BYTES, Pointer};
use super::{Change, TreeEntry, output, output_with_input};

#[derive(Default)]
pub(super) struct Filtered {
    /// LFS files that are pointers on disk.
    pub pointers: Vec<TreeEntry>,
    /// Files that another filter has changed on their way into the snapshot.
    pub converted: Vec<TreeEntry>,
}

impl Change {
    /// Empty unless this is a snapshot of the working tree.
    pub(super) fn filtered(&self) -> Result<&Filtered> {
        cached(&self.filtered, || {
            let mut found = Filtered::default();
            let Some(on_disk) = &self.on_disk else { return Ok(found) };
            let settings = self.objects.settings();
            let drivers = settings.each("filter", "clean").chain(settings.each("filter", "process"));
            let drivers: Vec<&[u8]> = drivers.map(|(name, _)| name.as_bytes()).filter(|name| name != b"lfs").collect();
            if !on_disk.mentions_lfs && drivers.is_empty() {
                return Ok(found);
            }
            let mut files = self.objects.files(&self.trees.tree)?;
            files.retain(|entry| entry.kind() == Kind::File);
            let names = Vec::from_iter(files.iter().map(|entry| &entry.name[..])).join(&0);
            let answer = output_with_input(self.repo().git().args(["check-attr", "-z", "--stdin", "filter"]), &names)?;
            for (entry, filter) in files.into_iter().zip(answer.split(|&byte| byte == 0).skip(2).step_by(3)) {
                let size = || fs::metadata(self.place(&entry)).ok().map(|found| found.len());
                if filter == b"lfs" && size().is_some_and(|size| size <= MAX_POINTER_BYTES) {
                    found.pointers.extend(Pointer::parse(&fs::read(self.place(&entry))?).map(|_| entry));
                } else if drivers.contains(&filter) && size().is_some() && self.repo().disk_copy(&entry).is_none() {
                    found.converted.push(entry);
                }
            }
            Ok(found)
        })
    }

    /// What the disk holds at `path`, if a filter has stored something else.
    pub(super) fn unfiltered(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let is_at_path = |entry: &&TreeEntry| entry.path() == path.trim_start_matches("./");
        let Some(entry) = self.filtered()?.converted.iter().find(is_at_path) else { return Ok(None) };
        if fs::metadata(self.place(entry))?.len() > MAX_FILE_BYTES {
            return Err(TooLarge(path.into()).into());
        }
        Ok(Some(fs::read(self.place(entry))?))
    }

    /// The paths that differ, with those whose edit a filter has dropped.
    pub(super) fn paths_on_disk(&self) -> Result<&[Changed]> {
        let (stored, converted) = (self.paths()?, &self.filtered()?.converted);
        if converted.is_empty() {
            return Ok(stored);
        }
        let with_hidden_edits = || {
            let base = self.trees.base.as_ref().map(|base| self.objects.commit(base)).transpose()?.flatten();
            let mut changed = stored.to_vec();
            for entry in converted.iter().filter(|entry| stored.iter().all(|it| it.path != entry.path())) {
                // What the filter dropped before the base was committed, such as a notebook's output, is not the work's.
                let written = fs::metadata(self.place(entry))?.ctime();
                if base.as_ref().is_none_or(|base| written >= base.time as i64) && !self.is_as_checked_out(entry)? {
                    changed.push(Changed { path: entry.path(), kind: "modified" });
                }
            }
            changed.sort_by(|a, b| a.path.cmp(&b.path));
            Ok(changed)
        };
        cached(&self.paths_on_disk, with_hidden_edits).map(Vec::as_slice)
    }

    /// Whether the disk holds what git would make of the stored file, as it does under a filter that encrypts.
    fn is_as_checked_out(&self, entry: &TreeEntry) -> Result<bool> {
        let path = format!("--path={}", entry.path());
        let checked_out = output(self.repo().git().args(["cat-file", "--filters", &path, &entry.id]));
        let on_disk = fs::read(self.place(entry))?;
        Ok(checked_out.is_ok_and(|bytes| bytes == on_disk))
    }
}
