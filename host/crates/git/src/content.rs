//! A stored file as its users know it: for one in Git LFS, the content and not the pointer.

use std::io::{self, Cursor, Read};
use std::process::{Child, Stdio};

use anyhow::Result;
use gitreins_core::change::MAX_FILE_BYTES;

use super::lfs::{MAX_POINTER_BYTES, Pointer};
use super::{LARGE_FILE_BYTES, Objects};

pub struct Content {
    pub size: u64,
    /// `None` past [`MAX_FILE_BYTES`].
    pub bytes: Option<Vec<u8>>,
}

/// A blob as git unpacks it.
struct Unpacking(Child);

impl Read for Unpacking {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.stdout.as_mut().map_or(Ok(0), |pipe| pipe.read(buffer))? {
            0 if !buffer.is_empty() && !self.0.wait()?.success() => Err(io::Error::other("git cannot unpack it")),
            read => Ok(read),
        }
    }
}

impl Drop for Unpacking {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Objects {
    /// The file at `path`, whose blob is `id`. The error may be [`super::NotFetched`].
    pub fn content(&self, path: &str, id: &str) -> Result<Content> {
        match self.file(id)? {
            Some(blob) => {
                Ok(self.lfs_content(path, &blob)?.unwrap_or(Content { size: blob.len() as u64, bytes: Some(blob) }))
            }
            None => Ok(Content { size: self.size(id)?, bytes: None }),
        }
    }

    /// What `blob` stands for, if it is an LFS pointer.
    pub fn lfs_content(&self, path: &str, blob: &[u8]) -> Result<Option<Content>> {
        let Some(pointer) = Pointer::parse(blob) else { return Ok(None) };
        if pointer.size > MAX_FILE_BYTES {
            return Ok(Some(Content { size: pointer.size, bytes: None }));
        }
        let Some(mut file) = self.lfs_file(path, &pointer)? else { return Ok(None) };
        let mut bytes = vec![0; pointer.size as usize];
        file.read_exact(&mut bytes)?;
        Ok(Some(Content { size: pointer.size, bytes: Some(bytes) }))
    }

    pub(super) fn pointer(&self, id: &str) -> Result<Option<Pointer>> {
        let blob = if self.size(id)? <= MAX_POINTER_BYTES { self.file(id)? } else { None };
        Ok(blob.and_then(|blob| Pointer::parse(&blob)))
    }

    /// Like [`Objects::content`], for a file of any size: its size, and its bytes as a stream.
    pub(super) fn open(&self, path: &str, id: &str) -> Result<(u64, Box<dyn Read>)> {
        if let Some(pointer) = self.pointer(id)?
            && let Some(file) = self.lfs_file(path, &pointer)?
        {
            return Ok((pointer.size, Box::new(file)));
        }
        let size = self.size(id)?;
        if size <= LARGE_FILE_BYTES {
            return Ok((size, Box::new(Cursor::new(self.file(id)?.unwrap_or_default()))));
        }
        let child =
            self.repo.git().args(["cat-file", "blob", id]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        Ok((size, Box::new(Unpacking(child))))
    }
}
