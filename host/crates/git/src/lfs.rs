//! Finds the content for which a Git LFS pointer stands. Nothing is downloaded.

use std::fs::{File, OpenOptions};
use std::io::{BufRead, BufReader, Seek};
use std::os::unix::fs::OpenOptionsExt;

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::Objects;

/// As the specification of pointers has it.
pub(super) const MAX_POINTER_BYTES: u64 = 1024;

pub(super) struct Pointer {
    sha256: String,
    pub size: u64,
}

impl Pointer {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let rest = bytes.strip_prefix(b"version https://git-lfs.github.com/spec/v1")?;
        let text = str::from_utf8(rest).ok().filter(|_| bytes.len() as u64 <= MAX_POINTER_BYTES)?;
        let field = |name| text.lines().find_map(|line| line.strip_prefix(name));
        let sha256 =
            field("oid sha256:").filter(|id| id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        Some(Self { sha256: sha256?.into(), size: field("size ")?.parse().ok()? })
    }

    /// Whether `file` holds just the content. It is left at its start.
    pub fn is_content(&self, mut file: &File) -> std::io::Result<bool> {
        if !file.metadata().is_ok_and(|found| found.is_file() && found.len() == self.size) {
            return Ok(false);
        }
        let (mut hash, mut reader) = (Sha256::new(), BufReader::with_capacity(1 << 16, file));
        while let chunk @ [_, ..] = reader.fill_buf()? {
            hash.update(chunk);
            let read = chunk.len();
            reader.consume(read);
        }
        file.rewind()?;
        Ok(hex::encode(hash.finalize()) == self.sha256)
    }
}

/// The content of the file at this path is in Git LFS, and not on this machine.
#[derive(Debug)]
pub struct NotFetched(pub String);

impl std::fmt::Display for NotFetched {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} is in Git LFS, and its content is not on this machine; run `git lfs fetch --all`", self.0)
    }
}

impl std::error::Error for NotFetched {}

impl Objects {
    /// The content, from the LFS store or the working tree. `None` if the file at `path` only looks like a pointer.
    pub(super) fn lfs_file(&self, path: &str, pointer: &Pointer) -> Result<Option<File>> {
        let (id, store) = (&pointer.sha256, self.settings().get("lfs.storage").unwrap_or("lfs"));
        let stored = self.repo.common_dir.join(store).join("objects").join(&id[..2]).join(&id[2..4]).join(id);
        for place in [stored, self.repo.root.join(path)] {
            let opened = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(place);
            if let Some(file) = opened.ok().filter(|file| pointer.is_content(file).unwrap_or(false)) {
                return Ok(Some(file));
            }
        }
        let is_in_lfs = self.repo.run(&["check-attr", "filter", "--", path])?.ends_with(": lfs");
        if is_in_lfs { Err(NotFetched(path.into()).into()) } else { Ok(None) }
    }
}
