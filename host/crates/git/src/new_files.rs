//! Lists the files that commands have left in a working tree. Git walks it only if a folder has changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use super::objects::path_text;
use super::stamp::{Stamp, stamp};
use super::{RuntimeFiles, ScratchIndex};

/// Far more than git needs to walk a large working tree that it has just read.
const LISTING_LIMIT: Duration = Duration::from_secs(30);
/// File times move in ticks, so a folder that changed this lately may change again and keep its time.
const TICK: Duration = Duration::from_millis(20);
/// The same, where times are whole seconds.
const COARSE_TICK: Duration = Duration::from_secs(3);

pub(super) struct NewFiles {
    index: ScratchIndex,
    runtime: RuntimeFiles,
    /// Those that hold a judged file or one of ours, at any depth.
    folders: Vec<PathBuf>,
    /// Their stamps when git last found nothing else to look into.
    when_empty: Option<Vec<Option<Stamp>>>,
    has_found_any: bool,
}

impl NewFiles {
    /// `index` holds the snapshot, whose `files` lie under `root`.
    pub fn new<'a>(
        index: ScratchIndex,
        runtime: &'a RuntimeFiles,
        root: &'a Path,
        files: impl Iterator<Item = &'a Path>,
    ) -> Self {
        let ours = runtime.folders.iter().map(PathBuf::as_path);
        let mut parents: Vec<&Path> = files.chain(ours).filter_map(Path::parent).chain([root]).collect();
        parents.dedup_by_key(|parent| parent.as_os_str());
        let within = |parent: &'a Path| parent.ancestors().take_while(|folder| folder.starts_with(root));
        let folders =
            BTreeSet::from_iter(parents.into_iter().flat_map(within)).into_iter().map(PathBuf::from).collect();
        Self { index, runtime: runtime.clone(), folders, when_empty: None, has_found_any: false }
    }

    /// All files that are there now, but neither in the snapshot nor ignored.
    pub fn all(&self) -> Result<Vec<String>> {
        self.list(&[])
    }

    /// The same, but that a file which was ignored and no longer is may be missing until [`all`](Self::all).
    pub fn after_a_command(&mut self) -> Result<Vec<String>> {
        if !self.has_found_any {
            let (now, stamps) = (SystemTime::now(), Vec::from_iter(self.folders.iter().map(|folder| stamp(folder))));
            if self.when_empty.as_ref() == Some(&stamps) {
                return Ok(Vec::new());
            }
            // This names empty folders too, in which a file could appear without a change to any of ours.
            self.has_found_any = !self.list(&["--directory"])?.is_empty();
            self.when_empty = stamps.iter().flatten().all(|stamp| is_settled(stamp, now)).then_some(stamps);
        }
        if self.has_found_any { self.all() } else { Ok(Vec::new()) }
    }

    fn list(&self, flags: &[&str]) -> Result<Vec<String>> {
        let listing = super::output_within(self.index.others(&self.runtime).args(flags), LISTING_LIMIT);
        let listing = listing.context("cannot list the files that commands left")?;
        Ok(listing.split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(path_text).collect())
    }
}

fn is_settled(stamp: &Stamp, now: SystemTime) -> bool {
    let (seconds, nanoseconds) = stamp.changed;
    let changed = SystemTime::UNIX_EPOCH + Duration::new(seconds.max(0) as u64, nanoseconds as u32);
    changed + if nanoseconds == 0 { COARSE_TICK } else { TICK } < now
}
