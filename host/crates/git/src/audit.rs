//! Notices when the working tree stops matching the snapshot.
//!
//! Commands can rewrite git's config, attributes and index, so once one has run, this relies on file times and
//! contents alone.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result};
use gitreins_core::change::{Kind, Side};
use gitreins_system::parallel;

use super::lfs::Pointer;
use super::objects::path_text;
use super::snapshot::ScratchIndex;
use super::stamp::{Stamp, stamp};
use super::{Change, Repo, RuntimeFiles, TreeEntry, output};

/// Paths named in one report.
pub const MAX_PATHS: usize = 100;
/// More files than this are looked at by two threads.
const MANY_FILES: usize = 500;
/// Far more than git needs to walk a large working tree that it has just read.
const LISTING_LIMIT: Duration = Duration::from_secs(30);

struct Watched {
    entry: TreeEntry,
    path: PathBuf,
    /// `None` for a file outside a sparse checkout.
    stamp: Option<Stamp>,
}

/// Watches the files of a snapshot while commands run beside them.
pub struct Audit {
    change: Rc<Change>,
    /// Holds the snapshot.
    index: ScratchIndex,
    runtime: RuntimeFiles,
    files: Vec<Watched>,
    /// What already differed when the audit began.
    earlier: Vec<String>,
}

impl Audit {
    /// Call it before the first command. `repo` is where commands run, and `index` holds the snapshot as it lies there.
    pub fn begin(change: &Rc<Change>, repo: &Repo, index: ScratchIndex, runtime: &RuntimeFiles) -> Result<Self> {
        change.refuse_absent_submodules()?;
        let watch = |entry: TreeEntry| {
            let path = repo.root.join(OsStr::from_bytes(&entry.name));
            Watched { stamp: stamp(&path), path, entry }
        };
        let files = change.files(Side::Snapshot)?.into_iter().filter(|entry| entry.kind() != Kind::Submodule);
        let files: Vec<Watched> = files.map(watch).collect();
        let flags = ["--name-only", "-z", "--no-ext-diff", "--no-textconv", "--no-relative", "--ignore-submodules"];
        let differing = output(index.git().args(["-c", "diff.autoRefreshIndex=true", "diff"]).args(flags))?;
        let is_judged = |name: &&[u8]| files.binary_search_by(|file| file.entry.name[..].cmp(name)).is_ok();
        let earlier = differing.split(|&byte| byte == 0).filter(is_judged).map(path_text).take(MAX_PATHS).collect();
        Ok(Self { change: change.clone(), index, runtime: runtime.clone(), files, earlier })
    }

    /// The judged files that differ now.
    pub fn altered(&mut self) -> Result<Vec<String>> {
        let mut altered = self.earlier.clone();
        let stamps = |files: &[Watched]| Vec::from_iter(files.iter().map(|file| stamp(&file.path)));
        let (first, second) = match self.files.split_at(self.files.len() / 2) {
            (first, second) if self.files.len() > MANY_FILES => parallel::both(|| stamps(first), || stamps(second)),
            _ => (stamps(&self.files), Vec::new()),
        };
        for (file, now) in self.files.iter_mut().zip(first.into_iter().chain(second)) {
            if now == file.stamp || altered.len() >= MAX_PATHS {
                continue;
            }
            let same_shape =
                now.zip(file.stamp).is_some_and(|(now, then)| (now.size, now.mode) == (then.size, then.mode));
            if same_shape && holds_the_snapshot(&self.change, file)? {
                file.stamp = now;
            } else {
                altered.push(file.entry.path());
            }
        }
        Ok(altered)
    }

    /// All files that are there now, but neither in the snapshot nor ignored.
    pub fn created(&self) -> Result<Vec<String>> {
        let listing = super::output_within(&mut self.index.others(&self.runtime), LISTING_LIMIT);
        let listing = listing.context("cannot list the files that commands left")?;
        Ok(listing.split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(path_text).collect())
    }
}

/// Formatters and generators often write a file again just as it was.
fn holds_the_snapshot(change: &Change, file: &Watched) -> Result<bool> {
    let Some(stored) = change.objects.file(&file.entry.id)? else { return Ok(false) };
    if let Some(pointer) = Pointer::parse(&stored)
        && fs::File::open(&file.path).and_then(|on_disk| pointer.is_content(&on_disk)).unwrap_or(false)
    {
        return Ok(true);
    }
    let on_disk = match file.entry.kind() {
        Kind::Symlink => fs::read_link(&file.path).map(|target| target.as_os_str().as_bytes().to_vec()),
        _ => fs::read(&file.path),
    };
    // Git may have stored the file with other line ends.
    let without_returns = |bytes: &[u8]| bytes.iter().copied().filter(|&byte| byte != b'\r').collect::<Vec<_>>();
    Ok(on_disk.is_ok_and(|bytes| bytes == stored || without_returns(&bytes) == stored))
}
