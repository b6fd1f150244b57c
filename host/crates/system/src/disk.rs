//! Writes that are whole or absent, and locks between processes.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use anyhow::{Context, Result};

/// Replaces `path` with `bytes`, synced to disk. On any failure the old file stays as it was.
/// An existing file keeps its permissions, and a link keeps pointing at the file that it names.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let existing = fs::metadata(&target).ok();
        if existing.as_ref().is_some_and(|old| !old.is_file()) {
            // A device or a pipe, such as /dev/stdout, must not be renamed over.
            return fs::write(&target, bytes);
        }
        let folder = target.parent().unwrap_or(Path::new("/"));
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        if let Some(old) = existing {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(&target)?;
        sync_folder(folder)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Like [`write_atomic`], for a fixed place in a working tree, which the work could have made a link to any file.
pub fn write_inside(root: &Path, path: &Path, bytes: &[u8]) -> Result<()> {
    let is_link = |part: &&Path| part.is_symlink();
    if let Some(link) = path.ancestors().take_while(|part| *part != root).find(is_link) {
        anyhow::bail!("cannot write {}: {} is a link", path.display(), link.display());
    }
    write_atomic(path, bytes)
}

/// Adds one line to a log, whole or not at all. A link is not followed.
pub fn append_line(path: &Path, line: &str) -> Result<()> {
    let append = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
        let mut file = OpenOptions::new().create(true).append(true).custom_flags(flags).open(path)?;
        file.lock()?;
        let length = file.metadata()?.len();
        file.write_all(format!("{line}\n").as_bytes()).inspect_err(|_| drop(file.set_len(length)))
    };
    append().with_context(|| format!("cannot write {}", path.display()))
}

/// Makes a folder's new or renamed entries survive a power cut.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

/// Syncs files and folders at the same time, so that the disk can serve them with one flush.
pub fn sync_together(files: &[File]) -> io::Result<()> {
    std::thread::scope(|scope| {
        let syncs: Vec<_> = files.iter().map(|file| scope.spawn(|| file.sync_all())).collect();
        syncs.into_iter().try_for_each(|sync| sync.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// An exclusive `flock`, held until it is dropped or the process dies.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    /// Waits for the lock.
    pub fn acquire(path: &Path) -> Result<Self> {
        let file = Self::open(path)?;
        file.lock().with_context(|| format!("cannot lock {}", path.display()))?;
        Ok(Self(file))
    }

    /// `None` if another process holds the lock.
    pub fn try_acquire(path: &Path) -> Result<Option<Self>> {
        let file = Self::open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(fs::TryLockError::Error(error)) => {
                Err(error).with_context(|| format!("cannot lock {}", path.display()))
            }
        }
    }

    fn open(path: &Path) -> Result<File> {
        let open = || {
            fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
            OpenOptions::new().create(true).append(true).open(path)
        };
        open().with_context(|| format!("cannot open the lock {}", path.display()))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing alone would leave it held by a child that is between fork and exec.
        let _ = self.0.unlock();
    }
}
