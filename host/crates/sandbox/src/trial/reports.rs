//! Collects the files that a trial asks for, if its command wrote them.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gitreins_core::redact::Redactor;
use gitreins_core::trial::{MAX_REPORT_BYTES, Report};
use globset::{GlobBuilder, GlobSet};

/// A time in seconds and nanoseconds.
type Time = (i64, i64);

pub struct Reports {
    globs: GlobSet,
    /// The folders that take the command's writes, each with its path from the root.
    folders: Vec<(PathBuf, PathBuf)>,
    before: BTreeMap<PathBuf, (PathBuf, Time, Time)>,
    began: Time,
}

impl Reports {
    /// Call it just before the command. `spare` is a folder on the same disk.
    pub fn await_in(folders: Vec<(PathBuf, PathBuf)>, patterns: &[String], spare: &Path) -> Result<Self> {
        let mut globs = GlobSet::builder();
        for pattern in patterns {
            let glob = GlobBuilder::new(pattern.trim_start_matches("./")).literal_separator(true).build();
            globs.add(glob.with_context(|| format!("the report `{pattern}` is no glob"))?);
        }
        let began = gitreins_system::scratch::now(spare)?;
        let reports = Self { globs: globs.build()?, folders, before: BTreeMap::new(), began };
        Ok(Self { before: reports.matching(), ..reports })
    }

    /// By path from the root: each file's place, and when it was last written and last changed. No link is followed.
    fn matching(&self) -> BTreeMap<PathBuf, (PathBuf, Time, Time)> {
        let mut found = BTreeMap::new();
        let mut ahead = if self.globs.is_empty() { Vec::new() } else { self.folders.clone() };
        while let Some((name, folder)) = ahead.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let (name, Ok(kind)) = (name.join(entry.file_name()), entry.file_type()) else { continue };
                if kind.is_dir() {
                    ahead.push((name, entry.path()));
                } else if kind.is_file()
                    && self.globs.is_match(&name)
                    && let Ok(file) = entry.metadata()
                {
                    let (written, changed) = ((file.mtime(), file.mtime_nsec()), (file.ctime(), file.ctime_nsec()));
                    found.insert(name, (entry.path(), written, changed));
                }
            }
        }
        found
    }

    /// Call it once the command's processes have ended.
    pub fn collect(&self, redactor: &Redactor) -> Result<Vec<Report>> {
        let (mut reports, mut room) = (Vec::new(), MAX_REPORT_BYTES);
        for (name, file) in self.matching() {
            let (place, written, _) = &file;
            if *written < self.began || self.before.get(&name) == Some(&file) {
                continue;
            }
            let mut bytes = Vec::new();
            let read = fs::File::open(place).and_then(|file| file.take(room as u64 + 1).read_to_end(&mut bytes));
            read.with_context(|| format!("cannot read the report {}", name.display()))?;
            ensure!(bytes.len() <= room, "the reports hold more than {} MiB", MAX_REPORT_BYTES >> 20);
            room -= bytes.len();
            let text = redactor.text(&String::from_utf8_lossy(&bytes)).into_owned();
            reports.push(Report { path: name.to_string_lossy().into(), text });
        }
        Ok(reports)
    }
}
