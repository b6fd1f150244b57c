//! The mounts that put another tree before commands, and those that keep their writes from the judge's own folders.

use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use anyhow::{Context, Result};
use gitreins_system::scratch;
use rustix::fs::{Mode, OFlags};

use super::namespaces::Mounts;
use crate::shell::{Mount, Site};

/// A file or folder as it was before any mount. Its path needs no escaping in mount options.
pub struct Opened(OwnedFd);

impl Opened {
    pub fn new(path: &Path) -> io::Result<Self> {
        Ok(Self(rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?))
    }

    pub fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.0.as_raw_fd()).into()
    }
}

/// Makes the site's mounts for this process, which must have only one thread.
pub fn mount(site: &Site) -> Result<()> {
    if site.mounts.is_empty() { Ok(()) } else { mount_after(site, |_| Ok(())) }
}

/// Like [`mount`], on top of the mounts that `first` makes.
pub fn mount_after<T>(site: &Site, first: impl FnOnce(&Mounts) -> io::Result<T>) -> Result<T> {
    let namespace = Mounts::enter().context(NoNamespace)?;
    let sources: Vec<Vec<Opened>> = site.mounts.iter().map(open_sources).collect::<io::Result<_>>()?;
    let made = first(&namespace).context("cannot cover the folders that commands share with the user")?;
    for (mount, sources) in site.mounts.iter().zip(&sources) {
        let paths: Vec<PathBuf> = sources.iter().map(Opened::path).collect();
        // The model's home folder lacks the way to a repository that lies in the user's.
        if !mount.target().exists() {
            fs::create_dir_all(mount.target())?;
        }
        match mount {
            Mount::Bind { target, .. } => namespace.bind(&paths[0], target),
            Mount::ReadOnly { target, .. } => namespace.bind(&paths[0], target).and_then(|()| namespace.freeze(target)),
            Mount::Overlay { target, .. } => namespace.overlay(&paths[2..], &paths[0], &paths[1], target),
        }
        .with_context(|| format!("cannot mount {}", mount.target().display()))?;
    }
    Ok(made)
}

/// The error of [`mount_after`] on a system where nothing can be mounted.
#[derive(Debug)]
pub struct NoNamespace;

impl fmt::Display for NoNamespace {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("the system grants no mount namespace")
    }
}

fn open_sources(mount: &Mount) -> io::Result<Vec<Opened>> {
    match mount {
        Mount::Bind { source, .. } | Mount::ReadOnly { source, .. } => Ok(vec![Opened::new(source)?]),
        Mount::Overlay { lower, upper, work, .. } => {
            // The kernel refuses a folder that an earlier mount has used without syncing.
            scratch::remove(work)?;
            fs::create_dir(work)?;
            [upper, work].into_iter().chain(lower).map(|folder| Opened::new(folder)).collect()
        }
    }
}

/// Lays an overlay in memory over each shielded folder. `spare` is any folder, which is covered for a moment.
///
/// Unlike a read-only mount, an overlay lets `git clean` and `git stash` succeed.
pub fn shield(site: &Site, spare: &Path) -> io::Result<()> {
    let covered = || site.mounts.iter().map(Mount::target).chain(&site.fenced);
    let mut folders: Vec<PathBuf> = site.shielded.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
    folders.retain(|folder| !covered().any(|other| folder.starts_with(other)));
    folders.retain(|folder| !site.root.starts_with(folder) && !spare.starts_with(folder));
    folders.dedup();
    if folders.is_empty() {
        return Ok(());
    }
    let namespace = Mounts::enter()?;
    namespace.with_memory_at(spare, || {
        for (number, folder) in folders.iter().enumerate() {
            let [upper, work] = ["upper", "work"].map(|name| spare.join(format!("{name}{number}")));
            fs::create_dir(&upper)?;
            fs::create_dir(&work)?;
            hide_from_git(&upper)?;
            let opened = [Opened::new(folder)?, Opened::new(&upper)?, Opened::new(&work)?];
            let [lower, upper, work] = opened.each_ref().map(Opened::path);
            namespace.overlay(&[lower], &upper, &work, folder)?;
        }
        Ok(())
    })
}

/// Git cannot remove a mount point, and does not try to if it is ignored and holds a repository.
fn hide_from_git(folder: &Path) -> io::Result<()> {
    fs::write(folder.join(".gitignore"), "*\n")?;
    let repository = folder.join(".shielded/.git");
    ["objects", "refs"].iter().try_for_each(|name| fs::create_dir_all(repository.join(name)))?;
    fs::write(repository.join("HEAD"), "ref: refs/heads/main\n")
}
