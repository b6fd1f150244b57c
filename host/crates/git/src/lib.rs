//! The one route to git: a repository, the change under judgement, its snapshot and its objects.
//!
//! It never runs hooks, fsmonitor, an external diff or textconv, never touches the user's index, and never reads the
//! config or the tasks.
//!
//! This crate is internal to gitreins-host. Any release may change any of it.

mod audit;
mod bare;
mod base;
mod change;
mod content;
mod content_diff;
mod dialogue;
mod differ;
mod disk_copy;
mod edited;
mod filters;
mod ignored;
mod large_files;
mod lfs;
mod objects;
mod on_disk;
mod partial;
mod patch;
pub mod ref_locks;
mod runtime_files;
mod sealed;
mod settings;
mod snapshot;
mod stamp;
mod submodules;
mod tree;

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use gitreins_system::environment;
use rustix::process::{Pid, Signal, kill_process};

pub use audit::{Audit, MAX_PATHS};
pub use base::{BaseOrigin, Bounds, BranchOrigin, StartPlace, TaskStart};
pub use change::Change;
pub use change::SNAPSHOT_REFS;
pub use lfs::NotFetched;
pub use objects::{Objects, TreeEntry};
pub use patch::diff_lines;
pub use runtime_files::RuntimeFiles;
pub use sealed::Sealed;
pub use snapshot::ScratchIndex;

/// Git streams a larger file where it would load it, and leaves it out of a diff.
const LARGE_FILE_BYTES: u64 = 4 << 20;

/// A working tree.
#[derive(Clone, Debug)]
pub struct Repo {
    /// The top folder of the working tree.
    pub root: PathBuf,
    /// This working tree's own git folder.
    pub git_dir: PathBuf,
    /// The git folder that linked worktrees share.
    pub common_dir: PathBuf,
}

impl Repo {
    /// The repository that holds `folder`.
    pub fn discover(folder: &Path) -> Result<Self> {
        let mut git = command(folder);
        git.args(["rev-parse", "--path-format=absolute"]).args(["--show-toplevel", "--git-dir", "--git-common-dir"]);
        let shown = std::path::absolute(folder).unwrap_or_else(|_| folder.into());
        let found = output(&mut git).map_err(|error| {
            let (shown, cause) = (shown.display(), error.to_string());
            error.context(
                match cause.contains("not a git repository") || cause.contains("must be run in a work tree") {
                    true => {
                        format!("{shown} is not in a git repository's working tree; change to one, or run `git init`")
                    }
                    false => format!("git cannot open the repository at {shown}"),
                },
            )
        })?;
        let lines = found.strip_suffix(b"\n").unwrap_or(&found).split(|&byte| byte == b'\n');
        let paths: Vec<PathBuf> = lines.map(|line| OsStr::from_bytes(line).into()).collect();
        let Ok([root, git_dir, common_dir]) = <[PathBuf; 3]>::try_from(paths) else {
            // An older git repeats the flag that it does not know.
            if found.starts_with(b"--path-format") {
                bail!("git 2.31 or later is needed, and this is {}", line(&output(command(folder).arg("--version"))?));
            }
            bail!("cannot use {}: its path holds a line break", shown.display());
        };
        Ok(Self { root, git_dir, common_dir })
    }

    /// The repository that holds the current folder.
    pub fn here() -> Result<Self> {
        Self::discover(Path::new("."))
    }

    /// A git command in the root, ready for its arguments.
    pub fn git(&self) -> Command {
        let mut git = command(&self.root);
        if self.git_dir.ends_with(sealed::FOLDER) {
            git.env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", &self.root);
        }
        git
    }

    /// Runs git and returns its output without the final line break.
    pub fn run(&self, args: &[&str]) -> Result<String> {
        output(self.git().args(args)).map(|bytes| line(&bytes))
    }

    /// The full id of the commit that `revision` names, if it names one.
    pub fn commit(&self, revision: &str) -> Option<String> {
        let peeled = format!("{revision}^{{commit}}");
        self.run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &peeled]).ok()
    }

    /// Also true of the same commit, and false if either is not in this repository.
    pub fn is_ancestor(&self, earlier: &str, later: &str) -> bool {
        earlier == later || self.run(&["merge-base", "--is-ancestor", "--end-of-options", earlier, later]).is_ok()
    }

    /// Where we keep this working tree's private state: journals in progress, locks and indexes.
    pub fn state_dir(&self) -> PathBuf {
        self.git_dir.join("gitreins-host")
    }

    /// Where we keep what all of the repository's working trees share.
    pub fn shared_dir(&self) -> PathBuf {
        self.common_dir.join("gitreins-host")
    }

    /// The short name of the branch that is checked out, or nothing.
    pub fn branch(&self) -> String {
        let head = std::fs::read_to_string(self.git_dir.join("HEAD")).unwrap_or_default();
        match head.trim_end().strip_prefix("ref: refs/heads/") {
            // The file is a placeholder when refs are kept in a reftable.
            Some(".invalid") => self.run(&["symbolic-ref", "--quiet", "--short", "HEAD"]).unwrap_or_default(),
            name => name.unwrap_or_default().into(),
        }
    }
}

/// `GIT_*` variables that say how git is set up for this user. The others, which a hook exports to name its
/// own repository and index, would redirect our calls.
const USER_SETUP: [&str; 8] = [
    "GIT_CONFIG",
    "GIT_SSH",
    "GIT_SSL",
    "GIT_ASKPASS",
    "GIT_TERMINAL_PROMPT",
    "GIT_EXEC_PATH",
    "GIT_CEILING_DIRECTORIES",
    "GIT_DISCOVERY_ACROSS_FILESYSTEM",
];

fn command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    for (name, _) in environment::all() {
        let text = name.to_string_lossy();
        let redirects = text.starts_with("GIT_") && !USER_SETUP.iter().any(|kept| text.starts_with(kept));
        if redirects || text.ends_with("_API_KEY") {
            git.env_remove(&name);
        }
    }
    git.current_dir(folder)
        .env("GIT_NO_REPLACE_OBJECTS", "1")
        .env("GIT_OPTIONAL_LOCKS", "0")
        .env("LC_ALL", "C")
        .stdin(Stdio::null());
    for setting in [
        "core.hooksPath=/dev/null",
        "core.fsmonitor=false",
        "core.quotePath=false",
        "gc.auto=0",
        "maintenance.auto=false",
        // These bound git's memory.
        &format!("core.bigFileThreshold={LARGE_FILE_BYTES}"),
        "core.packedGitWindowSize=16m",
        "core.packedGitLimit=96m",
    ] {
        git.args(["-c", setting]);
    }
    git
}

/// Runs a git command to its end. A failure carries git's own message.
pub fn output(git: &mut Command) -> Result<Vec<u8>> {
    checked(git.output())
}

/// Like [`output`], with `input` as standard input.
pub fn output_with_input(git: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    checked(run_with_input(git, input))
}

/// Like [`output_with_input`], for a command whose exit code 1 is an answer, such as "there are conflicts".
fn output_of_either_answer(git: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    match run_with_input(git, input) {
        Ok(ended) if ended.status.code() == Some(1) => Ok(ended.stdout),
        ended => checked(ended),
    }
}

fn run_with_input(git: &mut Command, input: &[u8]) -> std::io::Result<std::process::Output> {
    let spawned = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    spawned.and_then(|mut child| {
        let stdin = child.stdin.take();
        std::thread::scope(|scope| {
            // If git stops reading, its exit status tells why.
            scope.spawn(|| stdin.map(|mut pipe| pipe.write_all(input)));
            child.wait_with_output()
        })
    })
}

/// Like [`output`], for a call that reads what commands may have left, such as a named pipe that nobody writes to.
fn output_within(git: &mut Command, limit: Duration) -> Result<Vec<u8>> {
    let child = git.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().context("cannot start git")?;
    let (pid, (sender, ended)) = (Pid::from_child(&child), std::sync::mpsc::channel());
    std::thread::spawn(move || sender.send(child.wait_with_output()));
    checked(ended.recv_timeout(limit).with_context(|| {
        let _ = kill_process(pid, Signal::KILL);
        format!("git did not answer in {} s", limit.as_secs())
    })?)
}

/// The line of `git fast-import` that adds a file, and the one that announces its `size` bytes.
pub fn import_header(mode: &str, path: &[u8], size: usize) -> String {
    let quoted: String = path.iter().map(|byte| format!("\\{byte:03o}")).collect();
    format!("M {mode} inline \"{quoted}\"\ndata {size}\n")
}

fn checked(ended: std::io::Result<std::process::Output>) -> Result<Vec<u8>> {
    let ended = ended.context("cannot start git; is it installed, and does the folder exist?")?;
    if !ended.status.success() {
        bail!("git: {}", String::from_utf8_lossy(&ended.stderr).trim());
    }
    Ok(ended.stdout)
}

fn line(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\n').to_owned()
}
