//! `search_pattern`, on ripgrep's searcher.

use std::collections::{HashMap, HashSet};
use std::fmt::Write as _;
use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result};
use gitreins_core::change::{Kind, Side};
use gitreins_core::redact::Redactor;
use gitreins_core::text;
use gitreins_core::tool::ToolResult;
use gitreins_git::{Change, NotFetched, TreeEntry};
use globset::{GlobBuilder, GlobMatcher};
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, sinks};

use super::{MAX_ANSWER_BYTES, is_binary};

const MAX_MATCHES: usize = 200;
/// Shown of a matching line, starting a little before the match.
const WINDOW_BYTES: usize = 300;
/// One NUL makes source code binary, so such files are searched too, up to a size that spares large assets.
const MAX_BINARY_BYTES: usize = 1 << 20;
/// Files past this many bytes in all go to a temporary file.
const MAX_MEMORY_BYTES: usize = 12 << 20;

enum Place {
    Memory(Box<[u8]>),
    File(Range<u64>),
}

enum Blob {
    Text(Place),
    Binary(Place),
    TooLarge,
    NotFetched,
}

/// The snapshot's files, unpacked once, so that later searches cost none of git's time.
#[derive(Default)]
pub struct Texts {
    in_memory: usize,
    file: Option<File>,
    blobs: HashMap<String, Blob>,
    listing: Option<Vec<(String, TreeEntry)>>,
}

impl Texts {
    fn unpack(&mut self, change: &Change, files: &[&TreeEntry]) -> Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let mut end = file.stream_position()?;
        let mut writer = BufWriter::with_capacity(1 << 16, file);
        let by_id: HashMap<&str, &TreeEntry> = files.iter().map(|file| (&*file.id, *file)).collect();
        let mut store = |id: &str, blob: Option<&[u8]>| {
            let in_lfs = match blob.map_or(Ok(None), |blob| change.objects.lfs_content(&by_id[id].path(), blob)) {
                Err(error) if error.is::<NotFetched>() => {
                    self.blobs.insert(id.into(), Blob::NotFetched);
                    return Ok(());
                }
                in_lfs => in_lfs?,
            };
            let bytes = in_lfs.as_ref().map_or(blob, |content| content.bytes.as_deref());
            let mut keep = |content: &[u8]| {
                if self.in_memory + content.len() <= MAX_MEMORY_BYTES {
                    self.in_memory += content.len();
                    return Ok(Place::Memory(content.into()));
                }
                end += content.len() as u64;
                writer.write_all(content).map(|()| Place::File(end - content.len() as u64..end))
            };
            let blob = match bytes.map(|bytes| (bytes, text::decode(bytes))) {
                Some((_, content)) if !is_binary(&content) => Blob::Text(keep(content.as_bytes())?),
                // Without its NULs, UTF-16 that has no byte order mark matches too.
                Some((bytes, content)) if bytes.len() <= MAX_BINARY_BYTES => {
                    Blob::Binary(keep(content.replace('\0', "").as_bytes())?)
                }
                _ => Blob::TooLarge,
            };
            self.blobs.insert(id.into(), blob);
            Ok(())
        };
        let mut only_in_git = Vec::new();
        for file in files {
            match change.repo().disk_copy(file) {
                Some(bytes) => store(&file.id, Some(&bytes))?,
                None => only_in_git.push(file.id.as_str()),
            }
        }
        change.objects.for_each(&only_in_git, store)?;
        Ok(writer.flush()?)
    }
}

/// As in `.gitignore`, a pattern may match at any depth, and a folder stands for all that is in it.
fn globs(pattern: &str) -> Result<Vec<GlobMatcher>, globset::Error> {
    let pattern = pattern.trim_matches('/');
    let forms = [format!("**/{pattern}"), format!("**/{pattern}/**")];
    forms.iter().map(|form| Ok(GlobBuilder::new(form).build()?.compile_matcher())).collect()
}

pub fn search(
    change: &Change,
    texts: &mut Texts,
    regex: &str,
    glob: Option<&str>,
    redactor: &Redactor,
) -> Result<ToolResult> {
    let matcher = match RegexMatcherBuilder::new().multi_line(true).crlf(true).line_terminator(Some(b'\n')).build(regex)
    {
        Ok(matcher) => matcher,
        Err(error) => return Ok(ToolResult::error(format!("the regex is not valid: {error}"))),
    };
    let globs = match glob.filter(|glob| !matches!(*glob, "" | ".")).map(globs).transpose() {
        Ok(globs) => globs,
        Err(error) => return Ok(ToolResult::error(format!("file_glob is not valid: {error}"))),
    };
    let listing = match texts.listing.take() {
        Some(listing) => listing,
        None => {
            let files = change.files(Side::Snapshot)?.into_iter().filter(|entry| entry.kind() == Kind::File);
            files.map(|entry| (entry.path(), entry)).collect()
        }
    };
    let is_wanted = |path: &str| globs.as_ref().is_none_or(|globs| globs.iter().any(|glob| glob.is_match(path)));
    let wanted: Vec<_> = listing.iter().filter(|(path, _)| is_wanted(path)).collect();
    let answer = match wanted.is_empty() {
        // "No matches" would read as proof that something is absent.
        true => Ok(ToolResult::error("no file was searched, because none matches file_glob")),
        false => search_files(change, texts, &matcher, &wanted, redactor),
    };
    texts.listing = Some(listing);
    answer
}

fn search_files(
    change: &Change,
    texts: &mut Texts,
    matcher: &RegexMatcher,
    files: &[&(String, TreeEntry)],
    redactor: &Redactor,
) -> Result<ToolResult> {
    let mut seen = HashSet::new();
    let entries = files.iter().map(|(_, entry)| entry);
    let missing: Vec<_> =
        entries.filter(|entry| !texts.blobs.contains_key(&entry.id) && seen.insert(&entry.id)).collect();
    texts.unpack(change, &missing).context("cannot unpack the snapshot for searching")?;

    let (mut output, mut matches, mut buffer, mut searcher) = (String::new(), 0, Vec::new(), Searcher::new());
    let (mut binary, mut too_large, mut not_fetched) = (Vec::new(), Vec::new(), Vec::new());
    for (path, entry) in files {
        let content = match (texts.blobs.get(&entry.id), &texts.file) {
            (Some(Blob::Text(Place::Memory(content)) | Blob::Binary(Place::Memory(content))), _) => &content[..],
            (Some(Blob::Text(Place::File(range)) | Blob::Binary(Place::File(range))), Some(file)) => {
                buffer.resize((range.end - range.start) as usize, 0);
                file.read_exact_at(&mut buffer, range.start)?;
                &buffer
            }
            (Some(Blob::NotFetched), _) => {
                not_fetched.push(path.clone());
                continue;
            }
            _ => {
                too_large.push(path.clone());
                continue;
            }
        };
        let mut numbers = Vec::new();
        let note = |number: u64, _: &[u8]| {
            numbers.push(number as usize);
            Ok(matches + numbers.len() <= MAX_MATCHES)
        };
        searcher.search_slice(matcher, content, sinks::Bytes(note))?;
        if numbers.is_empty() {
            continue;
        }
        if matches!(texts.blobs.get(&entry.id), Some(Blob::Binary(_))) {
            binary.push(path.clone());
            continue;
        }
        // Secrets are searched as they are, so that a hunt for them finds them, but shown redacted.
        let raw = text::decode(content);
        let shown = redactor.text(&raw);
        let lines = (1..).zip(shown.lines()).filter(|(number, _)| numbers.binary_search(number).is_ok());
        for (number, line) in lines.take(numbers.len()) {
            if matches == MAX_MATCHES || output.len() > MAX_ANSWER_BYTES {
                return Ok(ToolResult::page(output + "[more matches follow; narrow the search]", true));
            }
            matches += 1;
            writeln!(output, "{path}:{number}:{}", window(matcher, line))?;
        }
    }
    for (paths, remark) in [
        (&binary, "binary, with matches that are not shown"),
        (&too_large, "too large, so not searched"),
        (&not_fetched, "in Git LFS and not on this machine, so not searched"),
    ] {
        if !paths.is_empty() {
            writeln!(output, "[{remark}: {}]", text::some_of(paths))?;
        }
    }
    let searched = files.len() - too_large.len() - not_fetched.len();
    if matches == 0 && binary.is_empty() && searched > 0 {
        write!(output, "[no matches in {}]", text::count(searched, "file"))?;
    }
    Ok(ToolResult::page(output, false))
}

fn window(matcher: &RegexMatcher, line: &str) -> String {
    let found = (line.len() > WINDOW_BYTES).then(|| matcher.find(line.as_bytes()).ok().flatten()).flatten();
    let start = line.floor_char_boundary(found.map_or(0, |found| found.start().saturating_sub(WINDOW_BYTES / 4)));
    format!("{}{}", if start > 0 { "…" } else { "" }, text::clip(&line[start..], WINDOW_BYTES))
}
