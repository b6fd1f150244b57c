//! Finds out whether commands ran a copy's code, where nothing keeps them from the working tree's.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use gitreins_core::trial::{Content, Edit, Trial};

use super::{RunTree, Trials};

/// Files that an import or a build can find through a path that leads to the working tree.
const SOURCES: &str = "c cc cjs cpp cs cts cxx dart ex go h hpp hs java jl js jsx kt lua m mjs mts php pl pm py pyx r rb rs \
                       scala sh svelte swift ts tsx vue zig";
const BROKEN: &str = "(]} this file is broken on purpose\n";

fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|found| SOURCES.split(' ').any(|known| found.eq_ignore_ascii_case(known)))
}

impl Trials {
    /// `commands` have passed in `tree`. They must pass in a trial too, and one must fail once the sources are broken
    /// in which the working tree differs. Gives those sources if that is not so.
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
        let broken = |path: &String| Edit { path: path.clone(), content: Content::Text(BROKEN.into()) };
        let in_order: Vec<String> = commands.iter().map(|command| format!("(\n{command}\n)")).collect();
        let sound = Trial::on_snapshot("a control", &in_order.join(" && "));
        let control = Trial { edits: sources.iter().map(broken).collect(), ..sound.clone() };
        let limit = limit.saturating_mul(commands.len() as u32);
        let is_confirmed = self.run(&control, limit).await?.exit_code.is_some_and(|code| code != 0)
            && self.run(&sound, limit).await?.exit_code == Some(0);
        Ok(if is_confirmed { Vec::new() } else { sources })
    }
}
