//! Where verdicts are kept.
//!
//! The work under judgement can edit these settings. The folder is written to and pruned, and its entries are left
//! out of the change, so it must be a real folder inside the working tree that holds nothing else.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gitreins_core::stored::names;
use gitreins_git::{self as git, Change, Repo};

use super::{setting, spelling};
use crate::yaml::Node;

const DEFAULT_PATH: &str = ".gitreins/history";
const MAX_VERDICTS: usize = 1000;
/// What `.gitreins/` holds besides the history.
const RESERVED: [&str; 6] = ["config.yaml", "policies", "policy.lock", "tasks.yaml", "usage.jsonl", "verdicts"];

/// The config's `history` section.
#[derive(Clone, Debug, PartialEq)]
pub struct History {
    /// Whether runs are stored at all.
    pub enabled: bool,
    /// Absolute, below the working tree's root, and free of links.
    pub path: PathBuf,
    /// Whether entries are also committed to a git ref.
    pub git: bool,
    /// `None` keeps everything.
    pub max_verdicts: Option<usize>,
}

impl History {
    pub(super) fn read(repo: &Repo, root: &Node, warnings: &mut Vec<String>) -> Result<Self> {
        let get = |key| setting(root, "history", key);
        let path = match get("path") {
            Some(node) => node.parsed(|typed| folder(repo, typed))?,
            None => folder(repo, DEFAULT_PATH).context("cannot keep the history")?,
        };
        Ok(Self {
            enabled: get("enabled").map_or(Ok(true), Node::boolean)?,
            path,
            git: get("storage").map_or(Ok(true), |node| is_git(node, warnings))?,
            max_verdicts: limit(root)?,
        })
    }

    /// Raises the limit to the base's, so that the work cannot have earlier runs pruned. If the base's cannot be
    /// read, nothing is pruned.
    pub fn keep_as_many_as_the_base(&mut self, change: &Change) {
        let of_base = super::in_base(change).and_then(|document| limit(&document.unwrap_or_default()));
        self.max_verdicts = self.max_verdicts.zip(of_base.ok().flatten()).map(|(ours, theirs)| ours.max(theirs));
    }
}

fn limit(root: &Node) -> Result<Option<usize>> {
    setting(root, "history", "max_verdicts").map_or(Ok(Some(MAX_VERDICTS)), |node| node.parsed(max_verdicts))
}

fn is_git(storage: &Node, warnings: &mut Vec<String>) -> Result<bool> {
    let word = storage.text()?.trim().to_lowercase();
    if !matches!(word.as_str(), "git" | "filesystem" | "files" | "file" | "local") {
        warnings.push(storage.remark("neither `git` nor `filesystem`, so verdicts are kept as files only"));
    }
    Ok(word == "git")
}

fn max_verdicts(typed: &str) -> Result<Option<usize>> {
    if spelling::lifts(typed) {
        return Ok(None);
    }
    let count = spelling::count(typed)?;
    ensure!(count.fract() == 0.0, "{} is not a whole number", spelling::shown(typed));
    Ok(Some(count as usize))
}

fn folder(repo: &Repo, typed: &str) -> Result<PathBuf> {
    let relative = inside(repo, typed)?;
    refuse_links(repo, &relative)?;
    if relative != Path::new(DEFAULT_PATH) {
        refuse_other_files(repo, &relative)?;
    }
    Ok(repo.root.join(relative))
}

/// `typed` relative to the root, by its spelling alone.
fn inside(repo: &Repo, typed: &str) -> Result<PathBuf> {
    let shown = spelling::shown(typed);
    let path = PathBuf::from(typed.trim().replace('\\', "/"));
    let mut relative = PathBuf::new();
    for part in path.strip_prefix(&repo.root).unwrap_or(&path).components() {
        match part {
            Component::CurDir => {}
            Component::Normal(name) if name.eq_ignore_ascii_case(".git") => bail!("{shown} is in git's own folder"),
            Component::Normal(name) if name != "~" => relative.push(name),
            _ => bail!("{shown} may lead out of the repository; name a folder inside it, such as {DEFAULT_PATH}"),
        }
    }
    let lower = PathBuf::from(relative.to_string_lossy().to_lowercase());
    let own = Path::new(".gitreins");
    let taken = own.starts_with(&lower)
        || RESERVED.iter().any(|name| lower.starts_with(own.join(name)))
        || repo.common_dir.starts_with(&repo.root) && repo.root.join(&relative).starts_with(&repo.common_dir);
    ensure!(!taken, "{shown} has another use; give the history a folder of its own, such as {DEFAULT_PATH}");
    Ok(relative)
}

/// A link on the way, or in place of a day's folder, would carry writes and pruning elsewhere.
fn refuse_links(repo: &Repo, relative: &Path) -> Result<()> {
    let days = fs::read_dir(repo.root.join(relative)).into_iter().flatten().flatten();
    // The sandbox shows its commands, which may call `guard`, a repository under a hidden name here.
    let days = days.filter(|day| !day.file_name().as_encoded_bytes().starts_with(b".") || day.path().is_symlink());
    let on_the_way = relative.ancestors().filter(|step| !step.as_os_str().is_empty()).map(Path::to_owned);
    for step in on_the_way.chain(days.map(|day| relative.join(day.file_name()))) {
        let path = repo.root.join(&step);
        ensure!(!path.is_symlink(), "{} is a symbolic link; the history needs a real folder", step.display());
        ensure!(!path.join(".git").exists(), "{} is another repository", step.display());
    }
    Ok(())
}

/// The snapshot does not look into untracked entries, so this is what keeps other files from hiding there.
fn refuse_other_files(repo: &Repo, relative: &Path) -> Result<()> {
    let listing = ["--literal-pathspecs", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"];
    let listed = git::output(repo.git().args(listing).arg(relative))?;
    let listed = String::from_utf8_lossy(&listed);
    let is_ours =
        |file: &str| Path::new(file).strip_prefix(relative).is_ok_and(|rest| names::belongs(&rest.to_string_lossy()));
    match listed.split_terminator('\0').find(|file| !is_ours(file)) {
        Some(file) => bail!("the folder holds {file}, which is no verdict; give the history a folder of its own"),
        None => Ok(()),
    }
}
