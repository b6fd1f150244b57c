//! How branches have moved on this machine.

use anyhow::Result;

use crate::Repo;

/// One entry of a reflog.
pub(super) struct Move {
    /// The ref's full name, or `HEAD`.
    pub name: String,
    pub tip: String,
    pub time: i64,
    pub message: String,
}

/// The moves of those of `names` that exist, oldest first.
pub(super) fn read(repo: &Repo, names: &[String]) -> Result<Vec<Move>> {
    let mut arguments = vec!["log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gD %gs"];
    arguments.push("--ignore-missing");
    arguments.extend(names.iter().map(String::as_str).chain(["--"]));
    let parse = |row: &str| {
        let (tip, rest) = row.split_once(' ')?;
        let (name, rest) = rest.split_once("@{")?;
        let (time, message) = rest.split_once('}')?;
        Some(Move { name: name.into(), tip: tip.into(), time: time.parse().ok()?, message: message.trim().into() })
    };
    Ok(repo.run(&arguments)?.lines().rev().filter_map(parse).collect())
}

impl Move {
    /// What git did, such as `commit (amend)` or `pull --rebase (finish)`.
    fn action(&self) -> &str {
        self.message.split(':').next().unwrap_or_default()
    }

    /// It made the tip, and brought no other commit.
    pub fn is_plain_commit(&self) -> bool {
        let steps = ["(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)"];
        let makes = matches!(
            self.action(),
            "commit" | "commit (amend)" | "commit (cherry-pick)" | "cherry-pick" | "revert" | "am"
        );
        makes || steps.iter().any(|step| self.action().ends_with(step))
    }

    pub fn made_the_tip(&self) -> bool {
        // A rebase with nothing to replay ends on the commit that it was onto.
        let replayed = self.action().ends_with("(finish)")
            && self.message.contains(" onto ")
            && !self.message.ends_with(&self.tip);
        let merged = self.action() == "commit (merge)" || self.message.contains(": Merge made by ");
        self.is_plain_commit() || replayed || merged
    }

    pub fn is_merge_or_rebase(&self) -> bool {
        ["merge", "pull", "rebase", "commit (merge)"].iter().any(|start| self.action().starts_with(start))
    }

    pub fn is_creation(&self) -> bool {
        self.message.starts_with("branch: Created from ")
    }

    pub fn renames(&self, name: &str) -> bool {
        self.message.starts_with(&format!("Branch: renamed {name} to "))
    }

    pub fn is_push(&self) -> bool {
        self.message == "update by push"
    }

    pub fn merges(&self, branch: &str) -> bool {
        self.action().strip_prefix("merge ") == Some(branch)
    }
}
