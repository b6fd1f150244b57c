//! The model's commands. They share a tree of their own, which is made like a trial's and lasts from one to the next.
//!
//! A command that makes the tree differ from the judged one is no evidence. The tree is then made anew, with all that
//! the command has built or started, so that the next one is.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use anyhow::Result;
use gitreins_core::sandbox::ModelShell;
use gitreins_core::text;
use gitreins_core::tool::{ToolResult, ToolState};
use gitreins_core::trial::{Method, Trial};

use super::model_edits::Watch;
use super::{Choice, Trials, named_paths, require_no_copy};
use crate::shell::{Owner, Ran, Shell, Site};

/// Runs the commands of one run's model. It costs nothing until the first.
pub struct ModelCommands {
    kind: ModelShell,
    tree: Option<ModelTree>,
    must_copy: bool,
    created: BTreeSet<String>,
}

struct ModelTree {
    shell: Shell,
    watch: Watch,
    method: Method,
    home: PathBuf,
}

impl ModelCommands {
    /// `kind` comes from [`Isolation::model_shell`](crate::shell::Isolation::model_shell).
    pub fn new(kind: ModelShell) -> Self {
        Self { kind, tree: None, must_copy: false, created: BTreeSet::new() }
    }

    /// What confines the commands.
    pub fn kind(&self) -> ModelShell {
        self.kind
    }

    /// The files that the model has added to its tree by name, whether or not they are still there.
    pub fn created(&self) -> impl Iterator<Item = String> {
        self.created.iter().cloned()
    }

    /// Runs one command, with `env` added to its variables. Interrupting `trials` ends it.
    pub async fn run(
        &mut self,
        trials: &Trials,
        command: &str,
        env: &[(String, String)],
        limit: Duration,
    ) -> Result<ToolResult> {
        if self.kind == ModelShell::Withheld {
            return Ok(ToolResult::error("this machine cannot confine commands, so none can run; use the other tools"));
        }
        let choice = Choice::from_environment()?;
        let may_overlay =
            choice == Choice::Overlay || (choice == Choice::Auto && !self.must_copy && !trials.must_copy.get());
        let method =
            self.tree.as_ref().map_or(if may_overlay { Method::Overlay } else { Method::Copy }, |tree| tree.method);
        if method == Method::Overlay {
            let tried = self.run_by(method, trials, command, env, limit).await;
            if let Some(result) = choice.try_overlay(|| tried)? {
                return Ok(result);
            }
            self.must_copy = true;
        }
        self.run_by(Method::Copy, trials, command, env, limit).await
    }

    async fn run_by(
        &mut self,
        method: Method,
        trials: &Trials,
        command: &str,
        env: &[(String, String)],
        limit: Duration,
    ) -> Result<ToolResult> {
        let mut tree = self.tree.take().map_or_else(|| self.make_tree(method, trials), Ok)?;
        let by_hand = tree.watch.before(command);
        let ran = tree.run(trials, command, env, limit).await?;
        if method == Method::Overlay && Choice::from_environment()? == Choice::Auto {
            require_no_copy(&tree.home, ran.exit_code, &ran.output)?;
        }
        let edits = tree.watch.edits_by(command, &by_hand, &ran.files, trials.sides()?);
        self.created.extend(edits.added.iter().cloned());
        let mut differing = [edits.changed, edits.added].concat();
        differing.extend((differing.is_empty() && named_paths::edits_in_place(command)).then(|| "a file".into()));
        if differing.is_empty() {
            self.tree = Some(tree);
            return Ok(ran.into());
        }
        tree.shell.close().await;
        let notice = format!(
            "[This is no evidence: the command changed or added {}, so it did not run on the judged files alone. \
             The tree and $TMPDIR are back as they were at first.]",
            trials.redactor.text(&text::some_of(&differing))
        );
        Ok(ToolResult { state: ToolState::OtherTree, output: format!("{notice}\n{}", ran.output), ..ran.into() })
    }

    fn make_tree(&self, method: Method, trials: &Trials) -> Result<ModelTree> {
        let whole = Trial { network: self.kind != ModelShell::Offline, ..Trial::on_snapshot("", "") };
        let sides = trials.sides()?;
        let home = sides.folder.path().join(format!("model-{method}"));
        let tree = match method {
            Method::Overlay => trials.ground.prepare_audited(&whole, sides, &home)?,
            Method::Copy => trials.copy_in(&home, &whole)?,
        };
        let watch = Watch::begin(sides, &tree)?;
        let site = Site { owner: Owner::Model, watched: watch.folders(), ..tree.site };
        Ok(ModelTree { shell: trials.shell_at(site, trials.enforced(&whole)?)?, watch, method, home })
    }

    /// Ends the commands' processes if a trial could reach a server among them.
    pub async fn make_way_for_a_trial(&self) {
        if self.kind != ModelShell::Offline {
            self.close().await;
        }
    }

    /// Ends everything that the commands have started.
    pub async fn close(&self) {
        if let Some(tree) = &self.tree {
            tree.shell.close().await;
        }
    }
}

impl ModelTree {
    async fn run(&self, trials: &Trials, command: &str, env: &[(String, String)], limit: Duration) -> Result<Ran> {
        let (mut interruption, mut running) =
            (trials.interrupted.subscribe(), pin!(self.shell.run(command, env, limit)));
        tokio::select! {
            biased;
            _ = interruption.wait_for(|&interrupted| interrupted) => self.shell.interrupt(),
            ran = &mut running => return ran,
        }
        running.await
    }
}
