//! The report files of `judge` and `task complete`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gitreins_judge::Judged;
use gitreins_system::disk;
use rustix::fs::Access;

use super::{code_quality, junit};

const NO_VERDICT: &str = "The latest run has no verdict: it was refused, was killed, or is still going.";

/// The files to write beside the record.
#[derive(clap::Args, Default)]
#[command(about = None, long_about = None)]
pub struct Reports {
    /// Also write the verdict to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,

    /// Also write the verdict to this file as Markdown
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,

    /// Also write what failed, by file and line, to this file as a GitLab code quality report
    #[arg(long, value_name = "FILE")]
    pub code_quality: Option<PathBuf>,
}

impl Reports {
    /// Refuses a path that could not take its report, while that still costs nothing.
    pub fn check_writable(&self) -> Result<()> {
        [&self.junit, &self.markdown, &self.code_quality]
            .into_iter()
            .flatten()
            .try_for_each(|path| probe(path).with_context(|| format!("cannot write the report {}", path.display())))
    }

    /// Makes each earlier report that `may_change` say that there is no verdict. Any other file is left alone.
    pub fn withdraw(&self, may_change: impl Fn(&Path) -> bool) -> Result<()> {
        let kinds = [
            (&self.junit, junit::OPENING, junit::without_verdict(NO_VERDICT)),
            (&self.markdown, "# Verdict: ", format!("# Verdict: none\n\n{NO_VERDICT}\n")),
            (&self.code_quality, code_quality::OPENING, code_quality::without_verdict(NO_VERDICT)),
            (&self.code_quality, code_quality::EMPTY, code_quality::without_verdict(NO_VERDICT)),
        ];
        for (path, opening, notice) in kinds {
            if let Some(path) = path.as_ref().filter(|path| opens_with(path, opening) && may_change(path)) {
                disk::write_atomic(path, notice.as_bytes())?;
            }
        }
        Ok(())
    }

    pub fn write(&self, Judged { record, decision, .. }: &Judged) -> Result<()> {
        if let Some(path) = &self.junit {
            disk::write_atomic(path, junit::report(record, decision).as_bytes())?;
        }
        if let Some(path) = &self.code_quality {
            disk::write_atomic(path, code_quality::report(record, decision).as_bytes())?;
        }
        if let Some(path) = &self.markdown {
            disk::write_atomic(
                path,
                gitreins_project::history::to_markdown(record, &crate::secrets::redactor()).as_bytes(),
            )?;
        }
        Ok(())
    }

    /// The flags that ask a job's worker for the same files.
    pub fn flags(&self) -> impl Iterator<Item = OsString> {
        let named =
            [("--junit=", &self.junit), ("--markdown=", &self.markdown), ("--code-quality=", &self.code_quality)]
                .into_iter();
        named.filter_map(|(flag, path)| Some(OsString::from_iter([flag.as_ref(), path.as_ref()?.as_os_str()])))
    }
}

fn opens_with(path: &Path, opening: &str) -> bool {
    let mut start = vec![0; opening.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == opening.as_bytes()
}

/// Fails where [`disk::write_atomic`] would, and leaves nothing behind.
fn probe(path: &Path) -> io::Result<()> {
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    if target.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    match fs::metadata(&target) {
        Ok(existing) if !existing.is_file() => Ok(rustix::fs::access(&target, Access::WRITE_OK)?),
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => {
            let folder = target.ancestors().skip(1).find(|folder| folder.symlink_metadata().is_ok());
            tempfile::tempfile_in(folder.unwrap_or(Path::new("/"))).map(drop)
        }
    }
}
