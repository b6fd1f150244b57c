//! The diff between two trees, kept in a temporary file so that its size costs no memory.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result, ensure};

use super::Repo;

const HEADER: &[u8] = b"diff --git ";

/// Longer than any header line, which holds two paths.
const MAX_HEADER_BYTES: u64 = 64 << 10;

pub struct Patch {
    file: File,
    /// Where each changed path's part lies, in git's order.
    sections: Vec<Range<u64>>,
}

impl Patch {
    pub fn between(repo: &Repo, old: &str, new: &str, paths: usize) -> Result<Self> {
        let mut file = tempfile::tempfile().context("cannot make a temporary file for the diff")?;
        let mut git = repo.git();
        // Otherwise the work could hide a file's lines by calling it binary in `.gitattributes`.
        git.env("GIT_ATTR_SOURCE", super::objects::empty_tree(new))
            .args(["-c", "diff.suppressBlankEmpty=false"])
            .args(["diff-tree", "-r", "-p", "--no-renames", "--no-ext-diff", "--no-textconv"])
            .args(["--ignore-submodules=none", old, new])
            .stdout(file.try_clone()?);
        super::output(&mut git).context("cannot take the diff")?;
        file.rewind()?;
        let sections = sections(BufReader::with_capacity(1 << 16, &file))?;
        ensure!(sections.len() == paths, "git's diff has {} files where {paths} changed", sections.len());
        Ok(Self { file, sections })
    }

    /// The place of the changed path with this index, or of all.
    pub fn range(&self, index: Option<usize>) -> Range<u64> {
        match index {
            Some(index) => self.sections[index].clone(),
            None => 0..self.sections.last().map_or(0, |last| last.end),
        }
    }

    /// The start of `range`, `limit` bytes at most.
    pub fn read(&self, range: Range<u64>, limit: u64) -> Result<String> {
        let mut bytes = vec![0; (range.end - range.start).min(limit) as usize];
        self.file.read_exact_at(&mut bytes, range.start).context("cannot read the diff")?;
        Ok(String::from_utf8(bytes).unwrap_or_else(|broken| String::from_utf8_lossy(broken.as_bytes()).into()))
    }
}

fn sections(mut patch: impl BufRead) -> Result<Vec<Range<u64>>> {
    let mut sections: Vec<Range<u64>> = Vec::new();
    let (mut line, mut header, mut at) = (Vec::new(), Vec::new(), 0);
    while patch.by_ref().take(MAX_HEADER_BYTES).read_until(b'\n', &mut line)? > 0 {
        // A file that became a link has two parts under the same header.
        if line.starts_with(HEADER) && line != header {
            sections.push(at..at);
            header.clone_from(&line);
        }
        at += line.len() as u64;
        if !line.ends_with(b"\n") {
            at += patch.skip_until(b'\n')? as u64;
        }
        if let Some(section) = sections.last_mut() {
            section.end = at;
        }
        line.clear();
    }
    Ok(sections)
}

/// One line of a hunk.
pub struct DiffLine<'a> {
    /// `+`, `-` or a space.
    pub sign: char,
    /// Its number in the new file; for a removed line, that of the next line there.
    pub number: u64,
    pub text: &'a str,
}

/// The hunks' lines in one path's diff.
pub fn diff_lines(section: &str) -> impl Iterator<Item = DiffLine<'_>> {
    let mut next: Option<u64> = None;
    section.lines().filter_map(move |line| {
        if line.starts_with("@@ ") {
            next = line.split_once('+').and_then(|(_, range)| range.split([',', ' ']).next()?.parse().ok());
        } else if line.as_bytes().starts_with(HEADER) {
            next = None;
        }
        let (number, sign) = (next?, line.chars().next().filter(|sign| "+- ".contains(*sign))?);
        next = Some(number + u64::from(sign != '-'));
        Some(DiffLine { sign, number, text: &line[1..] })
    })
}
