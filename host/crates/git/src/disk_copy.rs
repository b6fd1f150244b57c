//! Takes a snapshot's file from the working tree when its hash shows it to be the same, which is several times
//! quicker than having git unpack it.

use std::ffi::OsStr;
use std::fs::OpenOptions;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;

use gitreins_core::change::MAX_FILE_BYTES;
use sha1::Sha1;
use sha2::{Digest, Sha256};

use super::{Repo, TreeEntry};

fn blob_id<Hash: Digest>(bytes: &[u8]) -> String {
    hex::encode(Hash::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize())
}

impl Repo {
    /// The content of `file`, an entry with its whole path, if the working tree holds just that.
    pub fn disk_copy(&self, file: &TreeEntry) -> Option<Vec<u8>> {
        let path = self.root.join(OsStr::from_bytes(&file.name));
        let opened = OpenOptions::new().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path).ok()?;
        let size = opened.metadata().ok().filter(|found| found.is_file() && found.len() <= MAX_FILE_BYTES)?.len();
        let mut bytes = vec![0; size as usize];
        (&opened).read_exact(&mut bytes).ok()?;
        let id = if file.id.len() == 64 { blob_id::<Sha256>(&bytes) } else { blob_id::<Sha1>(&bytes) };
        (id == file.id).then_some(bytes)
    }
}
