//! Where the branch that is checked out came from.

use std::collections::BTreeSet;

use anyhow::Result;

use super::ownership::TRUNK_NAMES;
use super::reflog;
use crate::Repo;

/// What a branch was made from, as its reflog tells.
#[derive(Debug)]
pub struct BranchOrigin {
    /// Seconds since 1970.
    pub time: i64,
    /// The branch's first tip.
    pub commit: String,
    /// The branch or revision that was named or checked out then, without a remote's name. `None` if it is not known.
    pub source: Option<String>,
}

impl Repo {
    /// The repository's main working tree, if this is a linked one and there is a main one.
    pub fn main_tree(&self) -> Option<Self> {
        let Self { git_dir, common_dir, .. } = self;
        let root = common_dir.parent().filter(|_| git_dir != common_dir && common_dir.ends_with(".git"))?;
        Some(Self { root: root.into(), git_dir: common_dir.clone(), common_dir: common_dir.clone() })
    }

    /// The newest commit that `revision` shares with its upstream: the trunks, and a branch of another name that it
    /// pulls from. A trunk's only upstream is its namesake on a remote. `None` if there is no upstream.
    pub fn fork_point(&self, revision: &str) -> Result<Option<String>> {
        let is_named = self.commit(&format!("refs/heads/{revision}")).is_some();
        let branch = if is_named { revision.into() } else { self.branch() };
        let format = "--format=%(refname) %(symref:lstrip=3) %(upstream)";
        let listing = self.run(&["for-each-ref", format, "refs/heads", "refs/remotes"])?;
        let rows: Vec<Vec<&str>> = listing.lines().map(|row| row.split(' ').collect()).collect();
        let rows = || rows.iter().filter_map(|row| <[&str; 3]>::try_from(&row[..]).ok());
        let defaults = rows().map(|[_, default, _]| default).filter(|name| !name.is_empty());
        let trunks: BTreeSet<&str> = defaults.chain(TRUNK_NAMES).collect();
        let own = format!("refs/heads/{branch}");
        let pulled = rows().find(|[name, ..]| *name == own).map(|[.., upstream]| upstream);
        let is_upstream = |name: &&str| match short_name(name) {
            short if trunks.contains(branch.as_str()) => short == branch && *name != own,
            short => trunks.contains(short) || (Some(*name) == pulled && short != branch),
        };
        let upstream: Vec<&str> = rows().map(|[name, ..]| name).filter(is_upstream).collect();
        if upstream.is_empty() || self.commit(revision).is_none() {
            return Ok(None);
        }
        let found = self.run(&[&["merge-base", "--end-of-options", revision], &upstream[..]].concat());
        found.map(Some).map_err(|_| {
            anyhow::anyhow!(
                "this branch shares no commit with {}; if the clone is shallow, run `git fetch --unshallow`, or else \
                 name a base with --base",
                short_name(upstream[0])
            )
        })
    }

    /// `None` if the reflog does not reach back to the branch's creation.
    pub fn origin_of(&self, branch: &str) -> Result<Option<BranchOrigin>> {
        let moves = reflog::read(self, &[format!("refs/heads/{branch}")])?;
        let Some(first) = moves.first() else { return Ok(None) };
        let Some(named) = first.message.strip_prefix("branch: Created from ") else { return Ok(None) };
        let source = if named == "HEAD" {
            let ending = format!(" to {branch}");
            let left = |step: &reflog::Move| {
                let left = step.message.strip_prefix("checkout: moving from ")?.strip_suffix(&ending)?;
                (step.time >= first.time).then(|| left.to_owned())
            };
            reflog::read(self, &["HEAD".into()])?.iter().find_map(left)
        } else {
            let full =
                self.run(&["rev-parse", "--symbolic-full-name", "--verify", "--quiet", "--end-of-options", named]);
            Some(full.ok().filter(|full| !full.is_empty()).map_or(named.into(), |full| short_name(&full).into()))
        };
        Ok(Some(BranchOrigin { time: first.time, commit: first.tip.clone(), source }))
    }

    /// A branch on which this working tree has made a commit since `time`, and which it has left. Commits that `known`
    /// names are older.
    pub fn branch_left_since(&self, time: i64, known: &[String]) -> Result<Option<String>> {
        let moves = reflog::read(self, &["HEAD".into()])?;
        let made = moves.iter().rev().take_while(|it| it.time >= time).find(|it| it.is_plain_commit());
        let Some(made) = made.filter(|it| !known.contains(&it.tip) && !self.is_ancestor(&it.tip, "HEAD")) else {
            return Ok(None);
        };
        let holders =
            self.run(&["for-each-ref", "--format=%(refname:short)", "--contains", &made.tip, "refs/heads"])?;
        Ok(holders.lines().next().map(str::to_owned))
    }

    /// Whether HEAD has moved since it stood at `commit` at `time`, and only by pulls that made no commit.
    pub fn has_only_pulled_since(&self, commit: &str, time: i64) -> Result<bool> {
        let moves = reflog::read(self, &["HEAD".into()])?;
        let since: Vec<_> =
            moves.iter().rev().take_while(|it| it.time > time || (it.time == time && it.tip != commit)).collect();
        let is_pull = |step: &&reflog::Move| step.message.starts_with("pull") && step.message.ends_with("Fast-forward");
        Ok(!since.is_empty() && since.iter().all(is_pull))
    }
}

/// `main`, for `refs/heads/main` and `refs/remotes/origin/main`.
fn short_name(name: &str) -> &str {
    let remote = || Some(name.strip_prefix("refs/remotes/")?.split_once('/')?.1);
    name.strip_prefix("refs/heads/").or_else(remote).unwrap_or(name)
}
