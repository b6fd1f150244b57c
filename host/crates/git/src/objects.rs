//! Reads git objects through one long-lived `git cat-file`, so that a look-up costs no process.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fmt::Write as _;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::process::{ChildStdout, Stdio};
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use gitreins_core::change::{Kind, MAX_FILE_BYTES};

use super::Repo;
use super::dialogue::Dialogue;
use super::differ::Differ;
use super::settings::Settings;

/// Parsed trees kept for later look-ups; the cache starts again past this many entries in all.
const MAX_CACHED_ENTRIES: usize = 100_000;
const MAX_CACHED_FILES: usize = 64;
const SMALL_FILE_BYTES: usize = 64 << 10;

/// One entry of a tree. In a recursive listing, `name` is the whole path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeEntry {
    /// The name in git's bytes, which need not be UTF-8.
    pub name: Vec<u8>,
    /// Git's file mode, such as `0o100644`.
    pub mode: u32,
    /// The id of the blob, the tree or the submodule's commit.
    pub id: String,
}

impl TreeEntry {
    /// The mode of an entry that is itself a tree.
    pub(crate) const DIRECTORY_MODE: u32 = 0o040000;

    /// What the mode says that the entry is.
    pub fn kind(&self) -> Kind {
        match self.mode & 0o170000 {
            Self::DIRECTORY_MODE => Kind::Directory,
            0o120000 => Kind::Symlink,
            0o160000 => Kind::Submodule,
            _ => Kind::File,
        }
    }

    /// The name as text. Bytes that are not UTF-8 become `\xNN`, so that different names stay different.
    pub fn path(&self) -> String {
        path_text(&self.name)
    }
}

pub fn path_text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}

pub struct Object {
    pub id: String,
    pub size: u64,
    /// `None` past [`MAX_FILE_BYTES`].
    pub bytes: Option<Vec<u8>>,
}

/// Reads the id and size with which an answer of `git cat-file` starts; `None` if git has no such object.
fn read_header(answers: &mut impl BufRead) -> Result<Option<(String, u64)>> {
    let mut header = String::new();
    if answers.read_line(&mut header)? == 0 {
        bail!("git cat-file ended early; `git fsck` shows whether the repository is damaged");
    }
    let fields: Vec<&str> = header.split_whitespace().collect();
    let [id, _, size] = fields[..] else { return Ok(None) };
    Ok(size.parse().ok().map(|size| (id.into(), size)))
}

/// Reads one answer of `git cat-file --batch`.
fn read_object(answers: &mut impl BufRead) -> Result<Option<Object>> {
    let Some((id, size)) = read_header(answers)? else { return Ok(None) };
    let bytes = if size <= MAX_FILE_BYTES {
        let mut bytes = vec![0; size as usize];
        answers.read_exact(&mut bytes)?;
        Some(bytes)
    } else {
        io::copy(&mut answers.take(size), &mut io::sink())?;
        None
    };
    answers.read_exact(&mut [0])?;
    Ok(Some(Object { id, size, bytes }))
}

#[derive(Default)]
struct TreeCache {
    trees: HashMap<String, Rc<[TreeEntry]>>,
    entries: usize,
}

/// A repository's object store. The process starts on first use.
pub struct Objects {
    /// The repository whose objects these are.
    pub repo: Repo,
    reader: RefCell<Option<Dialogue>>,
    /// A second process, which answers with sizes alone.
    sizer: RefCell<Option<Dialogue>>,
    /// Kept between diffs.
    pub(super) differ: RefCell<Option<Differ>>,
    settings: OnceCell<Settings>,
    cache: RefCell<TreeCache>,
    small_files: RefCell<HashMap<String, Vec<u8>>>,
}

impl Objects {
    /// Opens the store of `repo`.
    pub fn new(repo: &Repo) -> Rc<Self> {
        Rc::new(Self {
            repo: repo.clone(),
            reader: RefCell::default(),
            sizer: RefCell::default(),
            differ: RefCell::default(),
            settings: OnceCell::new(),
            cache: RefCell::default(),
            small_files: RefCell::default(),
        })
    }

    /// A configuration that git cannot read fails every other call too, with its cause.
    pub(super) fn settings(&self) -> &Settings {
        self.settings.get_or_init(|| Settings::read(&self.repo, &[]).unwrap_or_default())
    }

    /// The object that `name` (an id or any revision) names.
    pub fn get(&self, name: &str) -> Result<Option<Object>> {
        if name.contains(['\n', '\0']) {
            return Ok(None);
        }
        self.ask(&self.reader, "--batch", name, read_object)
    }

    /// The size of an object that must be there.
    pub(super) fn size(&self, id: &str) -> Result<u64> {
        let found = self.ask(&self.sizer, "--batch-check", id, read_header)?;
        Ok(found.with_context(|| format!("the git object {id} is not in this repository"))?.1)
    }

    fn ask<Answer>(
        &self,
        slot: &RefCell<Option<Dialogue>>,
        mode: &str,
        name: &str,
        read: fn(&mut BufReader<ChildStdout>) -> Result<Answer>,
    ) -> Result<Answer> {
        let mut reader = match slot.take() {
            Some(reader) => reader,
            None => Dialogue::start(self.repo.git().args(["cat-file", mode])).context("cannot start git cat-file")?,
        };
        reader.questions.write_all(format!("{name}\n").as_bytes()).context("cannot reach git cat-file")?;
        let answer = read(&mut reader.answers)?;
        slot.replace(Some(reader));
        Ok(answer)
    }

    /// Gives `visit` each object's id and bytes, as [`Object`] has them, without a round trip for each.
    pub fn for_each(&self, ids: &[&str], mut visit: impl FnMut(&str, Option<&[u8]>) -> Result<()>) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let mut questions = tempfile::tempfile()?;
        questions.write_all((ids.join("\n") + "\n").as_bytes())?;
        questions.rewind()?;
        let mut git = self.repo.git();
        git.args(["cat-file", "--batch", "--buffer"]).stdin(questions).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = git.spawn()?;
        let mut answers = BufReader::with_capacity(1 << 16, child.stdout.take().context("no pipe")?);
        let visited = ids.iter().try_for_each(|id| {
            let object = read_object(&mut answers)?.with_context(|| format!("the git object {id} is missing"))?;
            visit(id, object.bytes.as_deref())
        });
        drop(answers);
        child.wait()?;
        visited
    }

    /// An object that must be there.
    pub fn require(&self, id: &str) -> Result<Object> {
        self.get(id)?.with_context(|| format!("the git object {id} is not in this repository"))
    }

    /// A blob's bytes; `None` past [`MAX_FILE_BYTES`]. Small ones are kept, since policies ask for the same again.
    pub fn file(&self, id: &str) -> Result<Option<Vec<u8>>> {
        if let Some(bytes) = self.small_files.borrow().get(id) {
            return Ok(Some(bytes.clone()));
        }
        let (bytes, mut kept) = (self.require(id)?.bytes, self.small_files.borrow_mut());
        if kept.len() >= MAX_CACHED_FILES {
            kept.clear();
        }
        kept.extend(
            bytes.iter().filter(|bytes| bytes.len() <= SMALL_FILE_BYTES).map(|bytes| (id.into(), bytes.clone())),
        );
        Ok(bytes)
    }

    /// The entries of a tree, in git's order.
    pub fn tree(&self, id: &str) -> Result<Rc<[TreeEntry]>> {
        if let Some(entries) = self.cache.borrow().trees.get(id) {
            return Ok(entries.clone());
        }
        let object = self.require(id)?;
        let parsed = object.bytes.and_then(|bytes| parse_tree(&bytes, object.id.len() / 2));
        let entries: Rc<[TreeEntry]> = parsed.with_context(|| format!("{id} is no readable git tree"))?.into();
        let mut cache = self.cache.borrow_mut();
        if cache.entries > MAX_CACHED_ENTRIES {
            *cache = TreeCache::default();
        }
        cache.entries += entries.len();
        cache.trees.insert(id.into(), entries.clone());
        Ok(entries)
    }

    /// Stores a tree and returns its id.
    pub(crate) fn write_tree(&self, entries: &[TreeEntry]) -> Result<String> {
        let mut listing = Vec::new();
        for entry in entries {
            let kind = match entry.kind() {
                Kind::Directory => "tree",
                Kind::Submodule => "commit",
                Kind::File | Kind::Symlink => "blob",
            };
            write!(listing, "{:06o} {kind} {}\t", entry.mode, entry.id)?;
            listing.extend(entry.name.iter().chain(&[0]));
        }
        let id = super::output_with_input(self.repo.git().args(["mktree", "-z", "--missing"]), &listing)?;
        Ok(super::line(&id))
    }

    /// The commit that `revision` names.
    pub fn commit(&self, revision: &str) -> Result<Option<Commit>> {
        let Some(object) = self.get(&format!("{revision}^{{commit}}"))? else { return Ok(None) };
        let text = String::from_utf8_lossy(object.bytes.as_deref().unwrap_or_default());
        let header = |name: &str| {
            let mut headers = text.lines().take_while(|line| !line.is_empty());
            headers.find_map(|line| line.strip_prefix(name)).map(String::from)
        };
        let tree = header("tree ").with_context(|| format!("the commit {} has no tree", object.id))?;
        let time = header("committer ").and_then(|who| who.rsplit(' ').nth(1)?.parse().ok()).unwrap_or_default();
        Ok(Some(Commit { tree, parent: header("parent "), time, id: object.id }))
    }
}

/// The headers of a commit.
#[derive(Clone, Debug)]
pub struct Commit {
    /// The commit's full id.
    pub id: String,
    /// The id of its tree.
    pub tree: String,
    /// The first parent, even if a shallow clone lacks it.
    pub parent: Option<String>,
    /// When it was committed, in seconds since 1970.
    pub time: u64,
}

fn parse_tree(mut bytes: &[u8], id_bytes: usize) -> Option<Vec<TreeEntry>> {
    let mut entries = Vec::new();
    while !bytes.is_empty() {
        let (space, end) = (memchr::memchr(b' ', bytes)?, memchr::memchr(0, bytes)?);
        entries.push(TreeEntry {
            mode: u32::from_str_radix(str::from_utf8(&bytes[..space]).ok()?, 8).ok()?,
            name: bytes.get(space + 1..end)?.to_vec(),
            id: hex::encode(bytes.get(end + 1..end + 1 + id_bytes)?),
        });
        bytes = &bytes[end + 1 + id_bytes..];
    }
    Some(entries)
}

/// The empty tree, in the hash function of `like`. Git knows it without storing it.
pub(crate) fn empty_tree(like: &str) -> &'static str {
    match like.len() {
        64 => "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
        _ => "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    }
}
