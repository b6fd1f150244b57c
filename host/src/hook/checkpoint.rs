//! A working tree at one moment, from which an agent's change is measured. Taking one loads no policy.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use gitreins_git::{self as git, Objects, Repo, RuntimeFiles, ScratchIndex};
use gitreins_project::config::Config;
use serde::{Deserialize, Serialize};

/// Bounds a command line.
const MAX_TIPS: usize = 2_000;

/// The files, and the state of the repository around them.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkpoint {
    /// The files, as a git tree.
    pub tree: String,
    /// `None` before the first commit.
    pub head: Option<String>,
    /// Empty for a detached HEAD.
    pub branch: String,
    /// Seconds since 1970.
    pub time: i64,
    /// The ignore rules that are in no tree.
    pub excludes: Option<String>,
    /// Where the branches stood. No commit under them is the agent's.
    pub tips: Vec<String>,
}

/// The files of a working tree, as the judge would take them.
pub fn snapshot(repo: &Repo) -> Result<String> {
    let runtime = runtime_files(repo);
    let index = ScratchIndex::copy(repo, &repo.git_dir.join("index"))?;
    let tree = index.write_working_tree(&runtime);
    let tree = tree.with_context(|| format!("cannot take a snapshot of {}", repo.root.display()))?;
    runtime.remove_from(&Objects::new(repo), &tree)
}

/// A broken config is reported where the work is judged.
fn runtime_files(repo: &Repo) -> RuntimeFiles {
    Config::load(repo).map(|config| RuntimeFiles::new(repo, &config.history.path)).unwrap_or_default()
}

/// The files of a commit, in the form that [`snapshot`] gives.
pub fn files_of(repo: &Repo, commit: Option<&str>) -> Result<String> {
    let tree = match commit {
        Some(commit) => repo.run(&["rev-parse", "--verify", &format!("{commit}^{{tree}}")])?,
        None => repo.run(&["mktree"])?,
    };
    runtime_files(repo).remove_from(&Objects::new(repo), &tree)
}

impl Checkpoint {
    /// The repository as it is now, with `tree` for its files.
    pub fn around(repo: &Repo, tree: String) -> Self {
        let time = chrono::Utc::now().timestamp();
        // This fails before the first commit.
        let listing = repo.run(&["rev-parse", "HEAD", "--branches", "--remotes", "--"]).unwrap_or_default();
        let mut seen = BTreeSet::new();
        let tips = listing.lines().filter(|tip| *tip != "--" && seen.insert(*tip));
        let tips: Vec<String> = tips.take(MAX_TIPS).map(String::from).collect();
        let excludes = Some(Objects::new(repo).excludes());
        Self { tree, head: tips.first().cloned(), branch: repo.branch(), time, excludes, tips }
    }

    /// Where an agent began that has since gone to the working tree `repo`: at the newest commit there that it did not
    /// make.
    pub fn in_another_tree(&self, repo: &Repo) -> Result<Self> {
        let head = self.newest_known_commit(repo).or(self.head.clone());
        Ok(Self { tree: files_of(repo, head.as_deref())?, head, branch: repo.branch(), ..self.clone() })
    }

    /// This checkpoint, moved to the other people's commits that the agent has checked out or pulled. The working tree
    /// now holds the files `now`.
    pub fn followed(&self, repo: &Repo, now: &str) -> Result<Self> {
        let Some(old) = &self.head else { return Ok(self.clone()) };
        let head = match repo.branch() == self.branch {
            true => repo.has_only_pulled_since(old, self.time)?.then(|| repo.commit("HEAD")).flatten(),
            false => self.newest_known_commit(repo),
        };
        let Some(head) = head.filter(|head| head != old) else { return Ok(self.clone()) };
        let (left, reached) = (files_of(repo, Some(old))?, files_of(repo, Some(&head))?);
        // The user's uncommitted edits stay the user's, as far as they have come along.
        let uncommitted = changed_paths(repo, &reached, now)?;
        let tree = with_edits(repo, &reached, [&left, &self.tree], |path| uncommitted.contains(path))?;
        Ok(Self { tree, head: Some(head), branch: repo.branch(), ..self.clone() })
    }

    fn newest_known_commit(&self, repo: &Repo) -> Option<String> {
        let tips = self.tips.iter().map(String::as_str);
        repo.run(&Vec::from_iter(["merge-base", "HEAD"].into_iter().chain(tips))).ok()
    }

    /// These files with the user's edits from `left` to `now`, except in the files that the agent had changed.
    pub fn files_after_the_user(&self, repo: &Repo, left: &str, now: &str) -> Result<String> {
        let agents = changed_paths(repo, &self.tree, left)?;
        with_edits(repo, &self.tree, [left, now], |path| !agents.contains(path))
    }

    /// A commit of these files: HEAD as it was, or a child of that which no branch holds.
    pub fn commit(&self, repo: &Repo) -> Result<String> {
        if let Some(head) = &self.head
            && files_of(repo, Some(head))? == self.tree
        {
            return Ok(head.clone());
        }
        let (tree, who) = (&self.tree, format!("gitreins-host <> {} +0000", self.time));
        let parent = self.head.as_ref().map(|head| format!("parent {head}\n")).unwrap_or_default();
        let text = format!("tree {tree}\n{parent}author {who}\ncommitter {who}\n\nThe files that the agent found\n");
        let id =
            git::output_with_input(repo.git().args(["hash-object", "-t", "commit", "-w", "--stdin"]), text.as_bytes())?;
        Ok(String::from_utf8_lossy(&id).trim().into())
    }

    /// This checkpoint, or that of its commit if `git gc` has dropped the files, which no ref keeps.
    pub fn or_its_commit(self, repo: &Repo) -> Result<Self> {
        match repo.run(&["cat-file", "-e", &self.tree]) {
            Ok(_) => Ok(self),
            Err(_) => Ok(Self { tree: files_of(repo, self.head.as_deref())?, ..self }),
        }
    }
}

/// Each path that differs, with its new mode and id as `git update-index --index-info` reads them.
fn edits(repo: &Repo, from: &str, to: &str) -> Result<Vec<(Vec<u8>, String)>> {
    if from == to {
        return Ok(Vec::new());
    }
    let flags = ["-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"];
    let listing = git::output(repo.git().arg("diff-tree").args(flags).args([from, to]))?;
    let fields: Vec<&[u8]> = listing.split(|&byte| byte == 0).collect();
    let edit = |[row, path]: &[&[u8]; 2]| match Vec::from_iter(str::from_utf8(row).ok()?.split(' '))[..] {
        [_, mode, _, id, _] => Some((path.to_vec(), format!("{mode} {id}"))),
        _ => None,
    };
    fields.as_chunks().0.iter().map(edit).collect::<Option<_>>().context("git's listing is unreadable")
}

fn changed_paths(repo: &Repo, from: &str, to: &str) -> Result<BTreeSet<Vec<u8>>> {
    Ok(edits(repo, from, to)?.into_iter().map(|(path, _)| path).collect())
}

/// `tree`, with the files that differ between `from` and `to` as the latter has them, at the paths that are `wanted`.
fn with_edits(repo: &Repo, tree: &str, [from, to]: [&str; 2], wanted: impl Fn(&Vec<u8>) -> bool) -> Result<String> {
    let wanted = edits(repo, from, to)?.into_iter().filter(|(path, _)| wanted(path));
    let rows: Vec<u8> = wanted.flat_map(|(path, version)| [version.as_bytes(), b"\t", &path, b"\0"].concat()).collect();
    if rows.is_empty() {
        return Ok(tree.into());
    }
    let index = ScratchIndex::copy(repo, &repo.git_dir.join("index"))?;
    git::output(index.git().args(["read-tree", tree]))?;
    git::output_with_input(index.git().args(["update-index", "-z", "--replace", "--index-info"]), &rows)?;
    index.write_tree()
}
