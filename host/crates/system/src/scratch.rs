//! Temporary folders that go even if this process is killed.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, PipeWriter};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};

/// Waits until every holder of the pipe has ended. A child that holds none may still spoil a first try.
const REMOVER: &str = r#"trap '' HUP INT TERM; while read -r _; do :; done
for _ in 1 2 3; do chmod -R u+rwx "$FOLDER"; rm -rf "$FOLDER" && break; sleep 1; done"#;

/// A private folder. Dropping it removes it, and a waiting shell does so if this process dies first.
pub struct Folder {
    path: PathBuf,
    remover: Child,
    in_use: PipeWriter,
}

impl Folder {
    /// Makes one in the user's temporary folder.
    pub fn new() -> Result<Self> {
        Self::unless(|_| false)
    }

    /// Takes `/tmp` in place of a temporary folder that is missing or `is_unsuitable`.
    pub fn unless(is_unsuitable: impl Fn(&Path) -> bool) -> Result<Self> {
        let preferred = std::env::temp_dir().canonicalize().ok().filter(|parent| !is_unsuitable(parent));
        let made = preferred.and_then(|parent| Self::within(&parent).ok());
        made.map_or_else(|| Self::within(&fs::canonicalize("/tmp")?), Ok).context("cannot make a temporary folder")
    }

    fn within(parent: &Path) -> io::Result<Self> {
        let name: String = std::iter::repeat_with(fastrand::alphanumeric).take(8).collect();
        let (path, (waiting, in_use)) = (parent.join(format!("gr-{name}")), io::pipe()?);
        // The remover comes first, so that the folder is never without one.
        let mut remover = Command::new("/bin/sh");
        remover.args(["-c", REMOVER]).env_clear().env("FOLDER", &path).current_dir("/").process_group(0);
        let mut remover = remover.stdin(waiting).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        DirBuilder::new().mode(0o700).create(&path).inspect_err(|_| end(&mut remover))?;
        Ok(Self { path, remover, in_use })
    }

    /// The folder's canonical path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// An output for a child that writes in the folder. After a kill, the removal waits for that child.
    pub fn hold(&self) -> io::Result<Stdio> {
        self.in_use.try_clone().map(Stdio::from)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = remove(&self.path);
        end(&mut self.remover);
    }
}

/// The time by the clock that dates files, in seconds and nanoseconds. It lags the system's by up to a tick.
pub fn now(folder: &Path) -> io::Result<(i64, i64)> {
    let file = tempfile::tempfile_in(folder)?.metadata()?;
    Ok((file.mtime(), file.mtime_nsec()))
}

fn end(child: &mut Child) {
    let _ = child.kill();
    let _ = child.wait();
}

/// Removes whatever is at `path`, even folders that deny their owner access. It follows no link.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(_) => Ok(()),
        Ok(found) if !found.is_dir() => fs::remove_file(path),
        Ok(_) => fs::remove_dir_all(path).or_else(|_| {
            fs::set_permissions(path, Permissions::from_mode(0o700))?;
            fs::read_dir(path)?.try_for_each(|entry| remove(&entry?.path()))?;
            fs::remove_dir(path)
        }),
    }
}
