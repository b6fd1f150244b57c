//! Finds out whether commands ran a copy's code, where nothing keeps them from the working tree's.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use gitreins_core::trial::{Content, Edit, Trial, TrialState};

use super::{RunTree, Trials};

/// Files that an import or a build can find through a path that leads to the working tree.
const SOURCES: &str = "c cc cjs cpp cs cts cxx dart ex go h hpp hs java jl js jsx kt lua m mjs mts php pl pm py pyx r rb rs \
                       scala sh svelte swift ts tsx vue zig";
const BROKEN: &str = "(]} this file is broken on purpose\n";

fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|found| SOURCES.split(' ').any(|known| found.eq_ignore_ascii_case(known)))
}

impl Trials {
    /// `commands` have passed in `tree`. With the sources broken in which the working tree differs, one must fail.
    /// Gives those sources if none does.
    pub async fn unconfirmed(&self, tree: &RunTree, commands: &[String], limit: Duration) -> Result<Vec<String>> {
        let mut sources: Vec<String> =
            tree.unlike().filter(|path| is_source(path)).map(|path| path.to_string_lossy().into()).collect();
        if sources.is_empty() && tree.extra().any(is_source) {
            let changed = self.change.paths()?.iter().filter(|it| it.kind != "deleted" && is_source(it.path.as_ref()));
            sources = changed.map(|changed| changed.path.clone()).collect();
        }
        if sources.is_empty() || commands.is_empty() {
            return Ok(Vec::new());
        }
        let edits: Vec<Edit> =
            sources.iter().map(|path| Edit { path: path.clone(), content: Content::Text(BROKEN.into()) }).collect();
        for command in commands {
            let control = Trial { edits: edits.clone(), ..Trial::on_snapshot("a control", command) };
            let result = self.run(&control, limit).await?;
            if result.state == TrialState::Done && result.exit_code != Some(0) {
                return Ok(Vec::new());
            }
        }
        Ok(sources)
    }
}
