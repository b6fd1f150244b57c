//! A stack of overlays: which folders it covers, and how files are added and hidden before it is mounted.

use std::ffi::CString;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::process::{getegid, geteuid};

use crate::shell::{Mount, holds_a_mount};

const OPAQUE: [&str; 2] = ["trusted.overlay.opaque", "user.overlay.opaque"];

pub struct Layers {
    /// Holds the upper folders.
    home: PathBuf,
    /// A mount comes after any that holds its target.
    pub mounts: Vec<Mount>,
}

impl Layers {
    /// Fails if an overlay of `root` would mount, but not behave as the folder does.
    pub fn new(home: PathBuf, root: &Path) -> Result<Self> {
        let (owner, user) = (fs::metadata(root)?, geteuid());
        let is_ours = (owner.uid(), owner.gid()) == (user.as_raw(), getegid().as_raw());
        ensure!(user.is_root() || is_ours, "a user namespace cannot write the files of another user or group");
        ensure!(!holds_a_mount(root)?, "an overlay does not show the mounts beneath its folder");
        fs::create_dir_all(&home)?;
        make_opaque(&home).context("the temporary folder has no extended attributes")?;
        Ok(Self { home, mounts: Vec::new() })
    }

    pub fn cover(&mut self, target: PathBuf, lower: Vec<PathBuf>) -> Result<()> {
        let [upper, work] = ["upper", "work"].map(|name| self.home.join(format!("{name}{}", self.mounts.len())));
        fs::create_dir(&upper)?;
        self.mounts.push(Mount::Overlay { lower, upper, work, target });
        Ok(())
    }

    /// Shows what another stack shows, without writing to it.
    pub fn cover_all(&mut self, beneath: &[Mount]) -> Result<()> {
        for mount in beneath.iter().cloned() {
            match mount {
                Mount::Bind { source, target } => self.cover(target, vec![source])?,
                Mount::Overlay { lower, upper, target, .. } => self.cover(target, [vec![upper], lower].concat())?,
                Mount::ReadOnly { .. } => self.mounts.push(mount),
            }
        }
        Ok(())
    }

    /// Each covered folder, with the one that takes its writes.
    pub fn uppers(&self) -> impl Iterator<Item = (&Path, &Path)> {
        self.mounts.iter().filter_map(|mount| match mount {
            Mount::Overlay { upper, target, .. } => Some((target.as_path(), upper.as_path())),
            _ => None,
        })
    }

    /// The lower folders and the upper one in which `path` lies, and its path within them.
    fn locate<'a>(&'a self, path: &'a Path) -> Result<(&'a [PathBuf], &'a Path, &'a Path)> {
        match self.mounts.iter().rfind(|mount| path.starts_with(mount.target())) {
            Some(Mount::Overlay { lower, upper, target, .. }) if path != target => {
                Ok((lower, upper, path.strip_prefix(target)?))
            }
            _ => anyhow::bail!("{} is a mount of its own", path.display()),
        }
    }

    /// Where to write the file that is to be seen at `path`.
    pub fn place_for(&self, path: &Path) -> Result<PathBuf> {
        let (_, upper, within) = self.locate(path)?;
        fs::create_dir_all(upper.join(within.parent().unwrap_or(within)))?;
        Ok(upper.join(within))
    }

    /// Hides what the lower folders have at `path`. Call it once the upper ones have their files.
    pub fn hide(&self, path: &Path) -> Result<()> {
        let (lower, upper, within) = self.locate(path)?;
        let is_replaced = |part: &Path| entry_at(upper, part).is_some_and(|found| !found.is_dir());
        if within.ancestors().any(is_replaced) || !lower.iter().any(|folder| entry_at(folder, within).is_some()) {
            return Ok(());
        }
        let place = self.place_for(path)?;
        Ok(if place.is_dir() { make_opaque(&place) } else { make_whiteout(&place) }?)
    }
}

/// What is at `path` in `root`, if no link is on the way.
pub fn entry_at(root: &Path, path: &Path) -> Option<fs::Metadata> {
    let is_linked = path.ancestors().skip(1).any(|folder| root.join(folder).is_symlink());
    fs::symlink_metadata(root.join(path)).ok().filter(|_| !is_linked)
}

/// In an upper folder, such a folder hides the entries of its namesakes below.
fn make_opaque(folder: &Path) -> io::Result<()> {
    let mark = |name| rustix::fs::setxattr(folder, name, b"y", rustix::fs::XattrFlags::empty());
    // Only root may set the first, and only root's overlays read it.
    let _ = mark(OPAQUE[0]);
    Ok(mark(OPAQUE[1])?)
}

/// Whether a folder in an upper one has taken the place of its namesake below.
pub fn is_opaque(folder: &Path) -> bool {
    OPAQUE.into_iter().any(|name| rustix::fs::getxattr(folder, name, &mut [0u8; 1]).is_ok())
}

/// In an upper folder, this device hides its namesakes below. Making it needs no privilege.
fn make_whiteout(path: &Path) -> io::Result<()> {
    let path = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: the pointer is a C string that outlives the call.
    if unsafe { libc::mknod(path.as_ptr(), libc::S_IFCHR, 0) } < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
