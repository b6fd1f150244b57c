//! Copies files with their times, which build tools go by. A second run over the same copy only mends what differs.

use std::collections::HashSet;
use std::fs::{self, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gitreins_system::scratch;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, utimensat};

use super::relocation::{Relocation, may_name_paths};

#[derive(Default)]
pub struct Mirror<'a> {
    /// Applied to links, and to the files in which installers write paths.
    pub relocation: Option<&'a Relocation>,
    pub left_out: &'a [PathBuf],
}

impl Mirror<'_> {
    /// Makes `to` like `from`. What vanishes meanwhile or may not be read is left out, as are sockets and pipes.
    pub fn run(&self, from: &Path, to: &Path) -> Result<()> {
        let Some(source) = fs::symlink_metadata(from).ok().filter(|_| !self.left_out.iter().any(|it| it == from))
        else {
            return Ok(scratch::remove(to)?);
        };
        let copied = if source.is_dir() {
            match self.folder(from, to) {
                Ok(names) => return names.iter().try_for_each(|name| self.run(&from.join(name), &to.join(name))),
                Err(error) => Err(error),
            }
        } else if source.is_symlink() {
            self.link(from, to)
        } else if source.is_file() {
            self.file(from, &source, to)
        } else {
            scratch::remove(to)
        };
        match copied {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => {
                scratch::remove(to)
            }
            copied => copied,
        }
        .with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
    }

    /// Makes `to` a folder with no other names than `from` has, and gives those.
    fn folder(&self, from: &Path, to: &Path) -> io::Result<HashSet<std::ffi::OsString>> {
        let names = fs::read_dir(from)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<HashSet<_>>>()?;
        if fs::symlink_metadata(to).is_ok_and(|old| old.is_dir()) {
            fs::set_permissions(to, Permissions::from_mode(0o755))?;
            let mut strays = fs::read_dir(to)?.flatten().filter(|entry| !names.contains(&entry.file_name()));
            strays.try_for_each(|stray| scratch::remove(&stray.path()))?;
        } else {
            scratch::remove(to)?;
            fs::create_dir(to)?;
        }
        Ok(names)
    }

    fn link(&self, from: &Path, to: &Path) -> io::Result<()> {
        let target = fs::read_link(from)?;
        let target = self.relocation.map_or(target.clone(), |relocation| relocation.link(from, to, target));
        scratch::remove(to)?;
        symlink(target, to)
    }

    fn file(&self, from: &Path, source: &Metadata, to: &Path) -> io::Result<()> {
        let shape = |file: &Metadata| (file.len(), file.mode(), file.mtime(), file.mtime_nsec());
        let relocation = self.relocation.filter(|_| may_name_paths(from, source));
        if relocation.is_none() && fs::symlink_metadata(to).is_ok_and(|old| shape(&old) == shape(source)) {
            return Ok(());
        }
        scratch::remove(to)?;
        if let Some(relocation) = relocation {
            fs::write(to, relocation.text(fs::read(from)?))?;
            fs::set_permissions(to, source.permissions())?;
        } else {
            fs::copy(from, to)?;
        }
        copy_time(source, to)
    }
}

pub fn copy_time(source: &Metadata, to: &Path) -> io::Result<()> {
    set_time(to, Timespec { tv_sec: source.mtime(), tv_nsec: source.mtime_nsec() as _ })
}

pub fn touch(path: &Path) -> io::Result<()> {
    set_time(path, Timespec { tv_sec: 0, tv_nsec: rustix::fs::UTIME_NOW })
}

fn set_time(path: &Path, time: Timespec) -> io::Result<()> {
    let times = Timestamps { last_access: time, last_modification: time };
    Ok(utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW)?)
}

/// How much may still be copied.
#[derive(Clone, Copy)]
pub struct Room {
    pub entries: u64,
    pub bytes: u64,
}

impl Room {
    /// Takes what `path` needs, if there is that much. It stops counting once there is not.
    pub fn take(&mut self, path: &Path) -> bool {
        let (mut left, mut ahead) = (*self, vec![path.to_owned()]);
        while let Some(path) = ahead.pop() {
            let Ok(found) = fs::symlink_metadata(&path) else { continue };
            let Some((entries, bytes)) = left.entries.checked_sub(1).zip(left.bytes.checked_sub(found.len())) else {
                return false;
            };
            left = Self { entries, bytes };
            if found.is_dir() {
                ahead.extend(fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()));
            }
        }
        *self = left;
        true
    }
}
