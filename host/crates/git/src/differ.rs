//! Takes diffs through one long-lived `git diff-tree`, so that it can start before the trees are known, and so that
//! replaying many runs costs no process for each.

use std::io::{BufRead, BufWriter, Read, Write};

use anyhow::{Context, Result, ensure};
use gitreins_core::change::Trees;

use super::Repo;
use super::bare::Bare;
use super::dialogue::Dialogue;

/// Git repeats a line that names no object. No line of a diff is like this one.
const END: &str = "the end\n";
/// A line is copied in pieces of this size.
const PIECE_BYTES: u64 = 64 << 10;
/// Git keeps every tree that it has met, so a process is replaced after this many diffs.
const MAX_DIFFS: usize = 500;

pub(super) struct Differ {
    git: Dialogue,
    pub bare: Bare,
    diffs: usize,
}

impl Differ {
    /// `any_id` and `hidden` are as for [`Bare`].
    pub fn start(repo: &Repo, any_id: &str, hidden: &[String]) -> Result<Self> {
        let bare = Bare::over(repo, any_id)?;
        bare.hide(hidden)?;
        let mut git = bare.git();
        git.args(["-c", "diff.suppressBlankEmpty=false", "diff-tree", "--stdin", "-r", "-p", "--no-renames"]);
        git.args(["--no-ext-diff", "--no-textconv", "--ignore-submodules=none"]);
        Ok(Self { git: Dialogue::start(&mut git).context("cannot start git diff-tree")?, bare, diffs: 0 })
    }

    pub fn is_worn(&self) -> bool {
        self.diffs >= MAX_DIFFS
    }

    /// After an error, the differ is of no further use.
    pub fn write_diff(&mut self, trees: &Trees, to: impl Write) -> Result<()> {
        self.diffs += 1;
        let question = format!("{} {}\n", trees.base_tree, trees.tree);
        self.git.questions.write_all([&question, END].concat().as_bytes()).context("cannot reach git diff-tree")?;
        let (mut to, mut piece) = (BufWriter::with_capacity(PIECE_BYTES as usize, to), Vec::new());
        self.git.answers.read_until(b'\n', &mut piece)?;
        ensure!(piece == question.as_bytes(), "git cannot read the trees {}", question.trim_end());
        loop {
            let starts_a_line = piece.ends_with(b"\n");
            piece.clear();
            let length = self.git.answers.by_ref().take(PIECE_BYTES).read_until(b'\n', &mut piece)?;
            ensure!(length > 0, "git diff-tree ended early; `git fsck` shows whether the repository is damaged");
            if starts_a_line && piece == END.as_bytes() {
                return Ok(to.flush()?);
            }
            to.write_all(&piece)?;
        }
    }
}
