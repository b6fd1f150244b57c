//! Notes what commands remove or rename in some folders. Afterwards nothing else shows that such a file was ever there.

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use rustix::fs::inotify::{self, CreateFlags, Reader, WatchFlags};

/// Folders past the system's limit on watches are left out.
pub struct Removals {
    events: Option<OwnedFd>,
    folders: HashMap<i32, PathBuf>,
}

impl Removals {
    pub fn watch(folders: &[PathBuf]) -> Self {
        let events = folders.first().and_then(|_| inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok());
        let watch = |folder: &PathBuf| {
            let id = inotify::add_watch(events.as_ref()?, folder, WatchFlags::DELETE | WatchFlags::MOVED_FROM);
            Some((id.ok()?, folder.clone()))
        };
        Self { folders: folders.iter().filter_map(watch).collect(), events }
    }

    /// The paths that have gone since the last call.
    pub fn take(&self) -> Vec<OsString> {
        let Some(events) = &self.events else { return Vec::new() };
        let (mut buffer, mut removed) = ([MaybeUninit::uninit(); 4096], BTreeSet::new());
        let mut reader = Reader::new(events, &mut buffer);
        while let Ok(event) = reader.next() {
            if let Some((folder, name)) = self.folders.get(&event.wd()).zip(event.file_name()) {
                removed.insert(folder.join(OsStr::from_bytes(name.to_bytes())).into_os_string());
            }
        }
        removed.into_iter().collect()
    }
}
