//! Adds files to git refs through one `git fast-import`, which needs no index, checkout or user identity, and
//! rewrites only the trees on the way to them.

use std::io::{self, BufWriter, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use gitreins_core::text;
use gitreins_git::{self as git, Repo};
use gitreins_system::disk::Lock;
use tempfile::SpooledTempFile;

use super::layout::{GITREINS_BRANCH, GITREINS_REF};

const AUTHOR: &str = "GitReins <gitreins@localhost>";
/// More than this waits in a temporary file.
const MAX_BYTES_IN_MEMORY: usize = 4 << 20;
/// Races that may be lost to a writer which does not take our lock.
const MAX_RACES: usize = 100;
/// Tries while no other writer is seen to get ahead. Git waits a moment for a locked ref in each.
const MAX_IDLE_TRIES: usize = 3;

/// A commit in the making.
pub struct Draft {
    reference: String,
    subject: String,
    files: SpooledTempFile,
    bytes: usize,
}

impl Draft {
    pub fn new(reference: &str, subject: &str) -> Self {
        let files = SpooledTempFile::new(MAX_BYTES_IN_MEMORY);
        Self { reference: reference.into(), subject: text::one_line(subject), files, bytes: 0 }
    }

    pub fn add(&mut self, path: impl AsRef<Path>, content: &[u8]) -> Result<()> {
        let header = git::import_header("100644", path.as_ref().as_os_str().as_bytes(), content.len());
        for part in [header.as_bytes(), content, b"\n"] {
            self.files.write_all(part).context("cannot write a temporary file")?;
            self.bytes += part.len();
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.bytes == 0
    }

    fn write(&mut self, parent: Option<&str>, out: &mut impl Write) -> io::Result<()> {
        let (now, message) = (chrono::Utc::now().timestamp(), format!("{}\n", self.subject));
        write!(out, "commit {}\ncommitter {AUTHOR} {now} +0000\ndata {}\n{message}", self.reference, message.len())?;
        parent.iter().try_for_each(|parent| writeln!(out, "from {parent}"))?;
        self.files.rewind()?;
        io::copy(&mut self.files, out).map(drop)
    }
}

/// Commits each draft that has files on top of its ref. Git moves a ref only forwards, so no writer's commit is lost.
pub fn append(repo: &Repo, drafts: impl IntoIterator<Item = Draft>) -> Result<()> {
    let mut drafts: Vec<_> = drafts.into_iter().filter(|draft| !draft.is_empty()).collect();
    if drafts.is_empty() {
        return Ok(());
    }
    let _turn = Lock::acquire(&repo.shared_dir().join("history.lock"))?;
    let (mut races, mut idle_tries) = (0, 0);
    let mut parents = parents_of(repo, &drafts)?;
    while let Err(error) = import(repo, &mut drafts, &parents) {
        let earlier = std::mem::replace(&mut parents, parents_of(repo, &drafts)?);
        // Only the first ref can have other writers; ours may have moved the rest.
        *(if earlier[0] == parents[0] { &mut idle_tries } else { &mut races }) += 1;
        if races == MAX_RACES || idle_tries == MAX_IDLE_TRIES {
            return Err(error);
        }
    }
    Ok(())
}

fn parents_of(repo: &Repo, drafts: &[Draft]) -> Result<Vec<Option<String>>> {
    let parent = |draft: &Draft| match tip(repo, &draft.reference)? {
        None if draft.reference == GITREINS_REF => tip(repo, GITREINS_BRANCH),
        found => Ok(found),
    };
    drafts.iter().map(parent).collect()
}

/// What a ref points at. One that was written since the last `git gc` is a file, and costs no process.
pub fn tip(repo: &Repo, reference: &str) -> Result<Option<String>> {
    let loose = std::fs::read_to_string(repo.common_dir.join(reference)).unwrap_or_default();
    if super::layout::is_object_id(loose.trim_end()) {
        return Ok(Some(loose.trim_end().into()));
    }
    let listed = repo.run(&["for-each-ref", "--format=%(refname) %(objectname)", reference])?;
    Ok(listed.lines().find_map(|line| line.strip_prefix(reference)?.strip_prefix(' ')).map(String::from))
}

fn import(repo: &Repo, drafts: &mut [Draft], parents: &[Option<String>]) -> Result<()> {
    let mut git = repo.git();
    if drafts.iter().all(|draft| !draft.files.is_rolled()) {
        // A small pack is unpacked at once, so compressing it is wasted time.
        git.args(["-c", "pack.compression=0"]);
    }
    git.args(["fast-import", "--quiet", "--done"]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    // An interrupted run is still stored, and Ctrl-C goes to the terminal's whole process group.
    let mut child = git.process_group(0).spawn().context("cannot start git")?;
    let mut input = BufWriter::new(child.stdin.take().context("no pipe")?);
    let mut commits = drafts.iter_mut().zip(parents);
    let written = commits.try_for_each(|(draft, parent)| draft.write(parent.as_deref(), &mut input));
    let written = written.and_then(|()| input.write_all(b"done\n")).and_then(|()| input.flush());
    drop(input);
    let ended = child.wait_with_output()?;
    ensure!(ended.status.success(), "git: {}", String::from_utf8_lossy(&ended.stderr).trim());
    Ok(written?)
}
