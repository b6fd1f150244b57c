//! Stores a tree that is another with edits or a patch. No file of the working tree is read or written.

use std::path::Path;

use anyhow::{Context, Result};
use gitreins_core::change::Side;
use gitreins_core::trial::{Content, Edit, spliced};

use super::{Change, Repo, ScratchIndex, line, output, output_with_input};

const PLAIN_FILE: u32 = 0o100644;

fn index_of(repo: &Repo, tree: &str) -> Result<ScratchIndex> {
    let index = ScratchIndex::copy(repo, Path::new(""))?;
    output(index.git().args(["read-tree", tree])).map(|_| index)
}

impl Repo {
    /// The id of `tree` with a unified diff applied.
    pub fn patched(&self, tree: &str, patch: &str) -> Result<String> {
        let index = index_of(self, tree)?;
        // An editor or a JSON tool may have trimmed the last line break.
        let patch = format!("{}\n", patch.strip_suffix('\n').unwrap_or(patch));
        output_with_input(index.git().args(["apply", "--cached", "--whitespace=nowarn"]), patch.as_bytes())?;
        index.write_tree()
    }
}

impl Change {
    /// The id of the snapshot with a trial's edits of single files.
    pub fn edited(&self, edits: &[Edit]) -> Result<String> {
        let (index, mut rows) = (index_of(self.repo(), &self.trees.tree)?, String::new());
        for Edit { path, content } in edits {
            let stored = |side| self.objects.find(self.tree(side), path, false);
            let written = |side, bytes: &[u8]| {
                let id = output_with_input(self.repo().git().args(["hash-object", "-w", "--stdin"]), bytes)?;
                anyhow::Ok(Some((stored(side)?.map_or(PLAIN_FILE, |entry| entry.mode), line(&id))))
            };
            let entry = match content {
                Content::Removed => None,
                Content::Copied(side) => stored(*side)?.map(|entry| (entry.mode, entry.id)),
                Content::Text(text) => written(Side::Snapshot, text.as_bytes())?,
                Content::Spliced { side, splices } => {
                    let bytes = self.read(*side, path)?.and_then(|bytes| spliced(bytes, splices));
                    written(*side, &bytes.with_context(|| format!("cannot splice {path}"))?)?
                }
            };
            let (mode, id) = entry.unwrap_or_else(|| (0, "0".repeat(self.trees.tree.len())));
            rows += &format!("{mode:o} {id}\t{path}\0");
        }
        output_with_input(index.git().args(["update-index", "-z", "--index-info"]), rows.as_bytes())?;
        index.write_tree()
    }
}
