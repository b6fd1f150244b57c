//! Prunes the refs that keep judged trees. A tree is as old as the latest run, in any working tree, that judged it or
//! started from it.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use gitreins_git::{self as git, Repo, SNAPSHOT_REFS};

use super::{Filter, Run, RunKind, Store};
use crate::config::Config;

/// What pruning would do. Making a plan changes no ref.
pub struct Plan {
    /// The trees whose refs go.
    pub trees: BTreeSet<String>,
    /// The number of trees whose refs stay.
    pub kept: usize,
    /// The runs with a tree that goes and that no commit holds, oldest first.
    pub losing_replay: Vec<Run>,
    /// Verdicts that cannot be read. While there are any, a tree that no run names is kept.
    pub unreadable: Vec<String>,
}

impl Plan {
    /// Plans to drop the trees that nothing has used since `cutoff`.
    pub fn before(repo: &Repo, cutoff: DateTime<Utc>) -> Result<Self> {
        // Listed first, so that a tree which is kept meanwhile is not among them.
        let listed = repo.run(&["for-each-ref", "--format=%(refname:lstrip=3)", SNAPSHOT_REFS])?;
        let (mut runs, mut unreadable, mut unfinished) = (Vec::new(), Vec::new(), String::new());
        for worktree in worktrees(repo)? {
            unfinished += &first_lines(&worktree.state_dir().join("runs"));
            let config = Config::load(&worktree).with_context(|| format!("in {}", worktree.root.display()))?;
            let store = Store::open(&worktree, &config.history)?;
            let listing = store.runs(&Filter::of_kind(RunKind::Any))?;
            unreadable.extend(listing.unreadable.iter().map(ToString::to_string));
            for run in listing.runs {
                match store.record(&run) {
                    Ok(record) => runs.extend(record.map(|it| (run, [it.trees.base_tree, it.trees.tree]))),
                    Err(error) => unreadable.push(format!("{error:#}")),
                }
            }
        }
        runs.sort_by_key(|(run, _)| (run.time, run.id.clone()));
        runs.dedup_by_key(|(run, _)| run.path());

        let used_since = |since: DateTime<Utc>| -> HashSet<&str> {
            runs.iter().filter(|(run, _)| run.time >= since).flat_map(|(_, trees)| trees).map(String::as_str).collect()
        };
        let (recent, named) = (used_since(cutoff), used_since(DateTime::<Utc>::MIN_UTC));
        let is_old = |tree: &&str| match named.contains(tree) {
            true => !recent.contains(tree),
            false => unreadable.is_empty() && written_at(repo, tree).is_none_or(|time| time < cutoff),
        };
        let trees: BTreeSet<String> =
            listed.lines().filter(is_old).filter(|tree| !unfinished.contains(*tree)).map(String::from).collect();

        let store = Store::open(repo, &Config::load(repo)?.history)?;
        let is_lost = |tree: &String| trees.contains(tree) && !store.commits.hold(&store.objects, tree);
        let losing_replay =
            runs.iter().filter(|(_, trees)| trees.iter().any(is_lost)).map(|(run, _)| run.clone()).collect();
        Ok(Self { kept: listed.lines().count() - trees.len(), trees, losing_replay, unreadable })
    }

    /// Deletes all of the refs or none.
    pub fn carry_out(&self, repo: &Repo) -> Result<()> {
        let deletions: String = self.trees.iter().map(|tree| format!("delete {SNAPSHOT_REFS}/{tree}\n")).collect();
        git::output_with_input(repo.git().args(["update-ref", "--stdin"]), deletions.as_bytes())
            .context("cannot delete the snapshot refs")?;
        Ok(())
    }
}

/// The working trees that share this repository's refs. Each may have a history of its own.
fn worktrees(repo: &Repo) -> Result<Vec<Repo>> {
    let listed = repo.run(&["worktree", "list", "--porcelain"])?;
    let found = listed.lines().filter_map(|line| Repo::discover(Path::new(line.strip_prefix("worktree ")?)).ok());
    let others = found.filter(|other| other.common_dir == repo.common_dir && other.root != repo.root);
    Ok(std::iter::once(repo.clone()).chain(others).collect())
}

/// The journal of a run that is under way, or can be resumed, names its trees in its first line.
fn first_lines(folder: &Path) -> String {
    let first_line = |path: &Path| BufReader::new(File::open(path).ok()?).lines().next()?.ok();
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter_map(|path| if path.is_dir() { Some(first_lines(&path)) } else { first_line(&path) }).collect()
}

/// `None` once git has packed the ref.
fn written_at(repo: &Repo, tree: &str) -> Option<DateTime<Utc>> {
    Some(fs::metadata(repo.common_dir.join(SNAPSHOT_REFS).join(tree)).ok()?.modified().ok()?.into())
}
