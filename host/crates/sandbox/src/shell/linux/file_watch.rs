//! Notes what commands do to the files of some folders. Afterwards nothing else shows that a file was there for a while,
//! or how often one was written.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, Reader, WatchFlags};

use crate::shell::FileEvents;

/// Folders past the system's limit on watches are left out.
pub struct FileWatch {
    events: Option<OwnedFd>,
    folders: HashMap<i32, PathBuf>,
}

impl FileWatch {
    pub fn begin(folders: &[PathBuf]) -> Self {
        let events = folders.first().and_then(|_| inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok());
        let kinds = WatchFlags::DELETE | WatchFlags::MOVE | WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE;
        let watch =
            |folder: &PathBuf| Some((inotify::add_watch(events.as_ref()?, folder, kinds).ok()?, folder.clone()));
        Self { folders: folders.iter().filter_map(watch).collect(), events }
    }

    /// What has happened since the last call.
    pub fn take(&self) -> FileEvents {
        let Some(events) = &self.events else { return FileEvents::default() };
        let (mut buffer, mut is_whole) = ([MaybeUninit::uninit(); 4096], true);
        let (mut removed, mut being_written, mut writes) = (BTreeSet::new(), BTreeSet::new(), BTreeMap::new());
        let mut reader = Reader::new(events, &mut buffer);
        while let Ok(event) = reader.next() {
            let kind = event.events();
            is_whole &= !kind.contains(ReadFlags::QUEUE_OVERFLOW);
            let Some((folder, name)) = self.folders.get(&event.wd()).zip(event.file_name()) else { continue };
            let path = folder.join(OsStr::from_bytes(name.to_bytes())).into_os_string();
            if kind.intersects(ReadFlags::DELETE | ReadFlags::MOVED_FROM) {
                removed.insert(path);
            } else if kind.contains(ReadFlags::MODIFY) {
                being_written.insert(path);
            } else {
                let is_a_write = kind.contains(ReadFlags::MOVED_TO) || being_written.remove(&path);
                *writes.entry(path).or_insert(0) += u32::from(is_a_write);
            }
        }
        writes.retain(|path, count| is_whole && *count <= 1 && !being_written.contains(path));
        FileEvents { removed: removed.into_iter().collect(), written_once: writes.into_keys().collect() }
    }
}
