//! Writes a run's journal. Each event is written before it takes effect.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use gitreins_core::redact::Redactor;
use gitreins_core::run::{Entry, Event, Start};
use gitreins_core::stored::journal::{line, whole_lines};
use gitreins_core::stored::seal;

/// A journal being written. The record gets the copy in memory, which no command can reach.
pub struct Journal {
    bytes: Vec<u8>,
    file: Option<(File, PathBuf)>,
    /// The latest reply, on its way to the disk while its tools run. The next reply and the end of the run wait for it.
    sync: Option<JoinHandle<io::Result<()>>>,
    redactor: Redactor,
    /// Whether the run had ended before this process took it up.
    pub was_closed: bool,
}

impl Journal {
    /// With no `path`, it is kept in memory only.
    pub fn create(path: Option<&Path>, start: &Start, redactor: &Redactor) -> Result<Self> {
        let mut bytes = Vec::new();
        seal::append(&mut bytes, &line(start, redactor)?, None);
        Self::with(path, bytes, redactor)
    }

    /// Goes on with the journal at `path`, which holds `bytes`.
    pub fn reopen(path: Option<&Path>, bytes: &[u8], redactor: &Redactor) -> Result<Self> {
        let bytes = whole_lines(bytes);
        Ok(Self { was_closed: seal::ended_at(bytes).is_some(), ..Self::with(path, bytes.to_vec(), redactor)? })
    }

    fn with(path: Option<&Path>, bytes: Vec<u8>, redactor: &Redactor) -> Result<Self> {
        let open = |path: &Path| {
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            let mut file = OpenOptions::new().create(true).append(true).mode(0o600).open(path)?;
            match file.metadata()?.len() {
                0 => file.write_all(&bytes).inspect_err(|_| drop(fs::remove_file(path)))?,
                _ => file.set_len(bytes.len() as u64)?,
            }
            io::Result::Ok((file, path.to_owned()))
        };
        let file = path.map(|path| open(path).with_context(|| format!("cannot write the journal {}", path.display())));
        Ok(Self { file: file.transpose()?, bytes, sync: None, redactor: redactor.clone(), was_closed: false })
    }

    /// After a failure, the file is left at its last whole line, and the journal goes on in memory.
    pub fn append(&mut self, entry: &Entry) -> Result<()> {
        let (whole, ended_at) = (self.bytes.len(), matches!(entry.event, Event::Closed(_)).then(Utc::now));
        seal::append(&mut self.bytes, &line(entry, &self.redactor)?, ended_at);
        let Some((mut file, path)) = self.file.take() else { return Ok(()) };
        // Only replies cost money, so only they must survive a power cut.
        let is_paid = matches!(entry.event, Event::Replied { .. } | Event::Asked { .. });
        let mut write = || {
            if is_paid || ended_at.is_some() {
                self.wait_for_the_sync()?;
            }
            file.write_all(&self.bytes[whole..])?;
            if is_paid {
                let file = file.try_clone()?;
                self.sync = Some(thread::Builder::new().spawn(move || file.sync_data())?);
            }
            io::Result::Ok(())
        };
        write()
            .inspect_err(|_| drop(file.set_len(whole as u64)))
            .with_context(|| format!("cannot write the journal {}", path.display()))?;
        self.file = Some((file, path));
        Ok(())
    }

    fn wait_for_the_sync(&mut self) -> io::Result<()> {
        self.sync.take().map_or(Ok(()), |sync| sync.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }

    /// The record is named by this time, so a run that is stored again gets the same name.
    pub fn ended_at(&self) -> DateTime<Utc> {
        seal::ended_at(&self.bytes).unwrap_or_else(Utc::now)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}
