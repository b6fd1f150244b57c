//! Writes the diff of a file that `git diff-tree` cannot give: one in Git LFS, where it would compare the pointers, or a
//! large one, for which it would need sixteen times the file's size in memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Cursor, Read, Seek, Write};
use std::ops::Range;

use anyhow::{Result, ensure};
use gitreins_core::change::MAX_FILE_BYTES;

use super::bare::Bare;
use super::{LARGE_FILE_BYTES, NotFetched, Objects, TreeEntry};

/// Git calls a file binary if it has a NUL within this many bytes.
const SNIFFED_BYTES: u64 = 8_000;

struct Text {
    size: u64,
    lines: Box<dyn BufRead>,
}

impl Text {
    fn empty() -> Self {
        Self { size: 0, lines: Box::new(io::empty()) }
    }

    /// `None` for a binary file.
    fn of(objects: &Objects, path: &str, entry: Option<&TreeEntry>) -> Result<Option<Self>> {
        let Some(entry) = entry else { return Ok(Some(Self::empty())) };
        let ((size, mut rest), mut start) = (objects.open(path, &entry.id)?, Vec::new());
        rest.by_ref().take(SNIFFED_BYTES).read_to_end(&mut start)?;
        let is_text = !start.contains(&0);
        let lines = Box::new(BufReader::with_capacity(1 << 16, Cursor::new(start).chain(rest)));
        Ok(is_text.then_some(Self { size, lines }))
    }
}

/// One changed path, with its entry in the base and in the snapshot.
pub(super) struct Pair<'a> {
    pub objects: &'a Objects,
    pub path: &'a str,
    pub entries: [Option<TreeEntry>; 2],
}

impl Pair<'_> {
    pub fn is_beyond_git(&self) -> Result<bool> {
        for entry in self.entries.iter().flatten() {
            if self.objects.size(&entry.id)? > LARGE_FILE_BYTES || self.objects.pointer(&entry.id)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Appends the diff to `patch`, and returns its parts in the order of reading. `from_git` is the start of git's own.
    pub fn append_diff(&self, bare: &Bare, from_git: &str, mut patch: &File) -> Result<Vec<Range<u64>>> {
        let is_header = |line: &&str| !["--- ", "Binary files ", "@@ "].iter().any(|start| line.starts_with(start));
        let mut header: String = from_git.split_inclusive('\n').take_while(is_header).collect();
        let [old_name, new_name] = self.names(&header);
        let start = patch.seek(io::SeekFrom::End(0))?;
        let texts = self.texts()?;
        header += &match texts {
            None => format!("Binary files {old_name} and {new_name} differ\n"),
            Some(_) => format!("--- {old_name}\n+++ {new_name}\n"),
        };
        match texts {
            Some(texts) if texts.iter().all(|text| (1..=MAX_FILE_BYTES).contains(&text.size)) => {
                compare(bare, texts, patch)?
            }
            Some([old, new]) => {
                let [removed, added] = [mark_lines(b'-', old, patch)?, mark_lines(b'+', new, patch)?];
                header += &format!("@@ -{},{removed} +{},{added} @@\n", removed.min(1), added.min(1));
            }
            None => {}
        }
        let end = patch.stream_position()?;
        patch.write_all(header.as_bytes())?;
        Ok(vec![end..end + header.len() as u64, start..end])
    }

    /// As git quotes them in the header's first line, where both have the same length.
    fn names(&self, header: &str) -> [String; 2] {
        let both = header.lines().next().unwrap_or_default().trim_start_matches("diff --git ");
        let (old, new) = both.split_at_checked(both.len() / 2).unwrap_or_default();
        let name = |side: usize, name: &str| self.entries[side].as_ref().map_or("/dev/null", |_| name).to_owned();
        [name(0, old), name(1, new.trim_start())]
    }

    /// `None` if there are no lines to show. A clone seldom has an LFS file's earlier content, and then every line is new.
    fn texts(&self) -> Result<Option<[Text; 2]>> {
        let text = |side: usize, if_not_fetched| match Text::of(self.objects, self.path, self.entries[side].as_ref()) {
            Err(error) if error.is::<NotFetched>() => Ok(if_not_fetched),
            text => text,
        };
        let Some(new) = text(1, None)? else { return Ok(None) };
        Ok(text(0, (new.size > 0).then(Text::empty))?.map(|old| [old, new]))
    }
}

/// Appends git's hunks between two texts.
fn compare(bare: &Bare, texts: [Text; 2], mut patch: &File) -> Result<()> {
    for (name, mut text) in ["old", "new"].into_iter().zip(texts) {
        io::copy(&mut text.lines, &mut File::create(bare.path().join(name))?)?;
    }
    let mut git = bare.git();
    git.args(["-c", "diff.suppressBlankEmpty=false", "-c", "core.autocrlf=false", "diff", "--no-index", "--text"]);
    git.args(["--no-color", "--no-ext-diff", "--unified=3", "--inter-hunk-context=0", "--diff-algorithm=myers"]);
    let ended = git.args(["--output=diff", "old", "new"]).output()?;
    ensure!(matches!(ended.status.code(), Some(0 | 1)), "git: {}", String::from_utf8_lossy(&ended.stderr).trim());
    let (mut diff, mut line) = (BufReader::new(File::open(bare.path().join("diff"))?), Vec::new());
    while !line.starts_with(b"+++ ") {
        line.clear();
        if diff.read_until(b'\n', &mut line)? == 0 {
            break;
        }
    }
    io::copy(&mut diff, &mut patch)?;
    Ok(["old", "new", "diff"].iter().try_for_each(|name| std::fs::remove_file(bare.path().join(name)))?)
}

/// Appends each line of `text` behind `sign`, and counts them.
fn mark_lines(sign: u8, mut text: Text, patch: &File) -> io::Result<u64> {
    let (mut count, mut within_a_line, mut marked) = (0, false, BufWriter::with_capacity(1 << 16, patch));
    while let chunk @ [_, ..] = text.lines.fill_buf()? {
        let line_end = memchr::memchr(b'\n', chunk);
        let length = line_end.map_or(chunk.len(), |at| at + 1);
        if !within_a_line {
            count += 1;
            marked.write_all(&[sign])?;
        }
        marked.write_all(&chunk[..length])?;
        within_a_line = line_end.is_none();
        text.lines.consume(length);
    }
    if within_a_line {
        marked.write_all(b"\n\\ No newline at end of file\n")?;
    }
    marked.flush().map(|()| count)
}
