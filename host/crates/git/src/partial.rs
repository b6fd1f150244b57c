//! Fetches what a partial clone lacks in one go. Left to itself, git makes one fetch for each file that is read.

use anyhow::{Context, Result};

use super::{Objects, output_with_input};

impl Objects {
    /// The remote that promised the missing objects, in a partial clone.
    pub(super) fn promisor(&self) -> Option<&str> {
        let settings = self.settings();
        let mut remotes = settings.each("remote", "promisor").map(|(name, _)| name);
        let remote = remotes.find(|name| !settings.is_off(&format!("remote.{name}.promisor")));
        remote.or(settings.get("extensions.partialclone"))
    }

    /// Fetches the objects within `trees` that are missing and `wanted`.
    pub(super) fn fetch_missing(&self, trees: &[&str], wanted: impl Fn(&str) -> bool) -> Result<()> {
        let Some(remote) = self.promisor() else { return Ok(()) };
        let list = ["rev-list", "--objects", "--no-object-names", "--missing=print"];
        let listing = self.repo.run(&[&list, trees].concat())?;
        let missing = listing.lines().filter_map(|row| row.strip_prefix('?')).filter(|id| wanted(id));
        let missing: String = missing.flat_map(|id| [id, "\n"]).collect();
        if !missing.is_empty() {
            // The flags are those of git's own fetch of one missing object.
            let mut git = self.repo.git();
            git.args([
                "-c",
                "fetch.negotiationAlgorithm=noop",
                "fetch",
                "--quiet",
                "--no-tags",
                "--no-write-fetch-head",
            ]);
            git.args(["--recurse-submodules=no", "--filter=blob:none", "--stdin", "--", remote]);
            output_with_input(&mut git, missing.as_bytes())
                .with_context(|| format!("cannot fetch the files that this partial clone lacks from {remote}"))?;
        }
        Ok(())
    }
}
