//! Makes the base of a task whose branch has taken in upstream's commits: the start, with those commits and no others.
//!
//! That is upstream's newest commit, unless the start had commits of its own or upstream has some of the task's work. Then
//! a commit is made for it, which has the same id each time.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result};

use super::ownership::Ownership;
use crate::bare::Bare;
use crate::objects::{Commit, path_text};
use crate::{Objects, line, output, output_of_either_answer, output_with_input};

pub struct Moved {
    pub(super) start: String,
    /// The branches that the commits came from, and how many they are.
    pub(super) sources: Vec<String>,
    pub(super) others: usize,
    /// Paths at which the start and upstream conflict.
    pub(super) conflicts: Vec<String>,
    /// The task's commits, newest first.
    pub(super) own: Vec<String>,
}

/// By path, a mode and an id as `git update-index --index-info` reads them. Zeros remove the path.
type Versions = BTreeMap<Vec<u8>, String>;

pub(super) fn past_upstream(
    objects: &Objects,
    start: &Commit,
    head: &str,
    ownership: &Ownership,
) -> Result<(Commit, Moved)> {
    let maker = Maker { objects, bare: Bare::over(&objects.repo, head)? };
    let (mut base, mut conflicts) = (start.clone(), Vec::new());
    for import in &ownership.imports {
        let import = objects.commit(import)?.context("a commit is missing")?;
        base = if objects.repo.is_ancestor(&base.id, &import.id) {
            import
        } else {
            maker.merge(&base, &import, &mut conflicts)?
        };
    }
    let before_the_work = maker.before_the_work(start, ownership)?;
    if !before_the_work.is_empty() {
        base = maker.commit(&maker.replace(&base.tree, &before_the_work)?, &[&base])?;
    }
    // A rebase copies the commits that the branch had at the start, and those are not the task's either.
    let range = format!("{}...{head}", start.id);
    let since = objects.repo.run(&["rev-list", "--topo-order", "--right-only", "--cherry-pick", &range])?;
    let moved = Moved {
        start: start.id.clone(),
        sources: ownership.sources.iter().cloned().collect(),
        others: ownership.imported.iter().filter(|id| !ownership.own.contains(*id)).count(),
        conflicts,
        own: since.lines().filter(|id| ownership.own.contains(*id)).map(String::from).collect(),
    };
    Ok((base, moved))
}

/// What one commit did to one path.
struct Edit {
    commit: String,
    path: Vec<u8>,
    before: String,
    after: String,
}

struct Maker<'a> {
    objects: &'a Objects,
    bare: Bare,
}

impl Maker<'_> {
    /// Where the two conflict, upstream's file stands, so that the change shows how the conflict was resolved.
    fn merge(&self, ours: &Commit, upstream: &Commit, conflicts: &mut Vec<String>) -> Result<Commit> {
        let mut git = self.bare.git();
        git.args(["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", &ours.id, &upstream.id]);
        let answer = output_of_either_answer(&mut git, b"")?;
        let mut fields = answer.split(|&byte| byte == 0).filter(|field| !field.is_empty());
        let tree = line(fields.next().context("git merge-tree gave no tree")?);
        let mut upstreams = Versions::new();
        for path in fields {
            conflicts.push(path_text(path));
            upstreams.insert(path.into(), self.version(&upstream.tree, path)?);
        }
        self.commit(&self.replace(&tree, &upstreams)?, &[ours, upstream])
    }

    fn version(&self, tree: &str, path: &[u8]) -> Result<String> {
        let entry = self.objects.find(tree, &path_text(path), false)?;
        Ok(match entry.filter(|entry| entry.mode != crate::TreeEntry::DIRECTORY_MODE) {
            Some(entry) => format!("{:06o} {}", entry.mode, entry.id),
            None => format!("000000 {}", "0".repeat(tree.len())),
        })
    }

    /// For each path at which upstream has the task's work, the version before it. Upstream may have the commit itself, or
    /// a squashed or rebased copy, which is known by the file that it results in.
    fn before_the_work(&self, start: &Commit, ownership: &Ownership) -> Result<Versions> {
        let own_edits = self.edits(ownership.own.iter())?;
        let results: HashSet<_> = own_edits.iter().map(|edit| (&edit.path, &edit.after)).collect();
        let mut versions = Versions::new();
        for edit in self.edits(ownership.imported.iter())? {
            let is_a_copy =
                results.contains(&(&edit.path, &edit.after)) && edit.after != self.version(&start.tree, &edit.path)?;
            if is_a_copy || ownership.own.contains(&edit.commit) {
                versions.entry(edit.path).or_insert(edit.before);
            }
        }
        Ok(versions)
    }

    /// In the order of `commits`. A merge has none.
    fn edits<'a>(&self, commits: impl Iterator<Item = &'a String>) -> Result<Vec<Edit>> {
        let commits: String = commits.flat_map(|id| [id, "\n"]).collect();
        let mut git = self.objects.repo.git();
        git.args([
            "diff-tree",
            "--stdin",
            "-r",
            "-z",
            "--raw",
            "--root",
            "--no-abbrev",
            "--no-renames",
            "--ignore-submodules=none",
        ]);
        let listing = output_with_input(&mut git, commits.as_bytes())?;
        let (mut fields, mut commit, mut edits) = (listing.split(|&byte| byte == 0), String::new(), Vec::new());
        while let Some(field) = fields.next().map(line) {
            match Vec::from_iter(field.trim_start_matches(':').split(' '))[..] {
                [old_mode, new_mode, old, new, _] => edits.push(Edit {
                    commit: commit.clone(),
                    path: fields.next().context("git's listing is unreadable")?.into(),
                    before: format!("{old_mode} {old}"),
                    after: format!("{new_mode} {new}"),
                }),
                _ => commit.clone_from(&field),
            }
        }
        Ok(edits)
    }

    fn replace(&self, tree: &str, versions: &Versions) -> Result<String> {
        if versions.is_empty() {
            return Ok(tree.into());
        }
        let rows = versions.iter().map(|(path, version)| [version.as_bytes(), b"\t", path, b"\0"].concat());
        output(self.bare.git().args(["read-tree", tree]))?;
        output_with_input(
            self.bare.git().args(["update-index", "-z", "--index-info"]),
            &rows.flatten().collect::<Vec<_>>(),
        )?;
        Ok(line(&output(self.bare.git().args(["write-tree", "--missing-ok"]))?))
    }

    fn commit(&self, tree: &str, parents: &[&Commit]) -> Result<Commit> {
        let who =
            format!("gitreins-host <> {} +0000", parents.iter().map(|parent| parent.time).max().unwrap_or_default());
        let parents: String = parents.iter().flat_map(|parent| ["parent ", &parent.id, "\n"]).collect();
        let text = format!(
            "tree {tree}\n{parents}author {who}\ncommitter {who}\n\nThe task's start, with upstream's commits\n"
        );
        let id = output_with_input(
            self.objects.repo.git().args(["hash-object", "-t", "commit", "-w", "--stdin"]),
            text.as_bytes(),
        )?;
        self.objects.commit(&line(&id))?.context("the base that was just made is missing")
    }
}
