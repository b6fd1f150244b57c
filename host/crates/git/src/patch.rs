//! The diff between two trees, kept in a temporary file so that its size costs no memory.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result, ensure};
use gitreins_core::change::{Changed, Kind, Trees};

use super::content_diff::Pair;
use super::differ::Differ;
use super::{LARGE_FILE_BYTES, Objects};

const HEADER: &[u8] = b"diff --git ";

/// Longer than any header line, which holds two paths.
const MAX_HEADER_BYTES: u64 = 64 << 10;
/// A longer line is read in pieces, which overlap by more than the length of any secret.
const LINE_PIECE_BYTES: u64 = 1 << 20;
const OVERLAP_BYTES: usize = 4 << 10;

pub struct Patch {
    file: File,
    /// In git's order.
    sections: Vec<Section>,
}

/// One changed path's diff.
struct Section {
    /// Where it lies in the file.
    parts: Vec<Range<u64>>,
    /// Git called the file binary, as it does a large one, or showed what may be an LFS pointer.
    may_lack_content: bool,
}

impl Patch {
    pub fn between(objects: &Objects, trees: &Trees, paths: &[Changed]) -> Result<Self> {
        let entries = |path: &str| {
            let find = |tree| objects.find(tree, path, false);
            let both = [find(&trees.base_tree)?, find(&trees.tree)?];
            anyhow::Ok(both.map(|entry| entry.filter(|entry| matches!(entry.kind(), Kind::File | Kind::Symlink))))
        };
        if objects.promisor().is_some() {
            let pairs = paths.iter().map(|changed| entries(&changed.path)).collect::<Result<Vec<_>>>()?;
            let ids: std::collections::HashSet<_> = pairs.iter().flatten().flatten().map(|entry| &*entry.id).collect();
            objects.fetch_missing(&[&trees.base_tree, &trees.tree], |id| ids.contains(id))?;
        }

        let mut file = tempfile::tempfile().context("cannot make a temporary file for the diff")?;
        let mut large = Vec::new();
        for changed in paths.iter().filter(|changed| changed.kind != "modified") {
            for entry in entries(&changed.path)?.into_iter().flatten() {
                large.extend((objects.size(&entry.id)? > LARGE_FILE_BYTES).then_some(entry.id));
            }
        }
        let mut differ = match objects.differ.take().filter(|_| large.is_empty()) {
            Some(differ) => differ,
            None => Differ::start(&objects.repo, &trees.tree, &large)?,
        };
        differ.write_diff(trees, &file).context("cannot take the diff")?;
        file.rewind()?;
        let sections = sections(BufReader::with_capacity(1 << 16, &file))?;
        ensure!(sections.len() == paths.len(), "git's diff has {} files where {} changed", sections.len(), paths.len());

        let mut patch = Self { file, sections };
        for (index, Changed { path, .. }) in paths.iter().enumerate() {
            if patch.sections[index].may_lack_content
                && let pair = (Pair { objects, path, entries: entries(path)? })
                && pair.is_beyond_git()?
            {
                let parts = pair.append_diff(&differ.bare, &patch.read(Some(index), MAX_HEADER_BYTES)?, &patch.file);
                patch.sections[index].parts = parts.with_context(|| format!("cannot take the diff of {path}"))?;
            }
        }
        objects.differ.replace(Some(differ).filter(|differ| large.is_empty() && !differ.is_worn()));
        Ok(patch)
    }

    /// The diff of the changed path with this index, or of all.
    fn reader(&self, index: Option<usize>) -> Parts<'_> {
        let sections = index.map_or(&self.sections[..], |index| &self.sections[index..=index]);
        let parts = sections.iter().flat_map(|section| &section.parts).filter(|part| !part.is_empty());
        Parts { file: &self.file, ahead: parts.cloned().collect() }
    }

    pub fn size(&self, index: Option<usize>) -> u64 {
        self.reader(index).ahead.iter().map(|part| part.end - part.start).sum()
    }

    /// The first `limit` bytes at most.
    pub fn read(&self, index: Option<usize>, limit: u64) -> Result<String> {
        let mut bytes = vec![0; self.size(index).min(limit) as usize];
        self.reader(index).read_exact(&mut bytes).context("cannot read the diff")?;
        Ok(String::from_utf8(bytes).unwrap_or_else(|broken| String::from_utf8_lossy(broken.as_bytes()).into()))
    }

    /// Calls `visit` with the number and text of each line that one path's diff adds, or of each piece of a long one.
    pub fn for_each_added_line(&self, index: usize, mut visit: impl FnMut(u64, &str)) -> io::Result<()> {
        let mut diff = BufReader::with_capacity(1 << 16, self.reader(Some(index)));
        let (mut hunks, mut piece) = (Hunks::default(), Vec::new());
        let mut read_on = |piece: &mut Vec<u8>| diff.by_ref().take(LINE_PIECE_BYTES).read_until(b'\n', piece);
        while read_on(&mut piece)? > 0 {
            let text = String::from_utf8_lossy(&piece);
            let added = hunks.line(text.trim_end_matches(['\r', '\n'])).filter(|line| line.sign == '+');
            let number = added.inspect(|line| visit(line.number, line.text)).map(|line| line.number);
            while !piece.ends_with(b"\n") {
                piece.drain(..piece.len().saturating_sub(OVERLAP_BYTES));
                if read_on(&mut piece)? == 0 {
                    break;
                }
                number.inspect(|&number| visit(number, String::from_utf8_lossy(&piece).trim_end_matches(['\r', '\n'])));
            }
            piece.clear();
        }
        Ok(())
    }
}

/// Reads ranges of a file, none of them empty, one after another.
struct Parts<'a> {
    file: &'a File,
    ahead: VecDeque<Range<u64>>,
}

impl Read for Parts<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(part) = self.ahead.front_mut() else { return Ok(0) };
        let length = (part.end - part.start).min(buffer.len() as u64);
        self.file.read_exact_at(&mut buffer[..length as usize], part.start)?;
        part.start += length;
        if part.is_empty() {
            self.ahead.pop_front();
        }
        Ok(length as usize)
    }
}

fn sections(mut patch: impl BufRead) -> Result<Vec<Section>> {
    let mut found: Vec<(Range<u64>, bool)> = Vec::new();
    let (mut line, mut header, mut at) = (Vec::new(), Vec::new(), 0);
    while patch.by_ref().take(MAX_HEADER_BYTES).read_until(b'\n', &mut line)? > 0 {
        // A file that became a link has two parts under the same header.
        if line.starts_with(HEADER) && line != header {
            found.push((at..at, false));
            header.clone_from(&line);
        }
        at += line.len() as u64;
        if !line.ends_with(b"\n") {
            at += patch.skip_until(b'\n')? as u64;
        }
        if let Some((range, may_lack_content)) = found.last_mut() {
            range.end = at;
            *may_lack_content |= line.starts_with(b"Binary files ") || line[1..].starts_with(b"oid sha256:");
        }
        line.clear();
    }
    Ok(found.into_iter().map(|(range, may_lack_content)| Section { parts: vec![range], may_lack_content }).collect())
}

/// One line of a hunk.
pub struct DiffLine<'a> {
    /// `+`, `-` or a space.
    pub sign: char,
    /// Its number in the new file; for a removed line, that of the next line there.
    pub number: u64,
    /// The line without its sign.
    pub text: &'a str,
}

/// Numbers the lines of one path's diff.
#[derive(Default)]
struct Hunks {
    next: Option<u64>,
}

impl Hunks {
    fn line<'a>(&mut self, line: &'a str) -> Option<DiffLine<'a>> {
        if line.starts_with("@@ ") {
            self.next = line.split_once('+').and_then(|(_, range)| range.split([',', ' ']).next()?.parse().ok());
        } else if line.as_bytes().starts_with(HEADER) {
            self.next = None;
        }
        let (number, sign) = (self.next?, line.chars().next().filter(|sign| "+- ".contains(*sign))?);
        self.next = Some(number + u64::from(sign != '-'));
        Some(DiffLine { sign, number, text: &line[1..] })
    }
}

/// The hunks' lines in one path's diff.
pub fn diff_lines(section: &str) -> impl Iterator<Item = DiffLine<'_>> {
    let mut hunks = Hunks::default();
    section.lines().filter_map(move |line| hunks.line(line))
}
