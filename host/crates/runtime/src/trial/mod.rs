//! Runs one command on one tree, and leaves nothing behind.

use std::fs;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use gitreins_core::change::{Side, Trees};
use gitreins_core::redact::Redactor;
use gitreins_core::trial::{Content, Edit, Method, Trial, TrialResult, TrialState};
use tokio::sync::watch;

use crate::disk;
use crate::git::{Change, Checkout};
use crate::shell::{Isolation, Shell};

/// The trials of one change.
pub struct Trials {
    change: Rc<Change>,
    isolation: Isolation,
    redactor: Redactor,
    interrupted: watch::Sender<bool>,
}

impl Trials {
    /// Costs nothing until a trial runs.
    pub fn new(change: &Rc<Change>, isolation: &Isolation, redactor: &Redactor) -> Self {
        let (isolation, redactor) = (isolation.clone(), redactor.clone());
        Self { change: change.clone(), isolation, redactor, interrupted: watch::Sender::new(false) }
    }

    /// Makes the running trial end promptly.
    pub fn interrupt(&self) {
        self.interrupted.send_replace(true);
    }

    /// `limit` is the user's limit for one command. A trial that this machine cannot run as asked is a result.
    pub async fn run(&self, trial: &Trial, limit: Duration) -> Result<TrialResult> {
        let began = Instant::now();
        let isolation = Isolation { no_network: self.isolation.no_network || !trial.network, ..self.isolation.clone() };
        let ready = self.tree(trial).and_then(|tree| Ok((Shell::new(&tree.repo, &isolation, &self.redactor)?, tree)));
        let (shell, _tree) = match ready {
            Ok(ready) => ready,
            Err(error) => return Ok(TrialResult::not_run(TrialState::Unavailable, format!("{error:#}"))),
        };
        let limit = trial.timeout_ms.map_or(limit, |ms| limit.min(Duration::from_millis(ms)));
        let mut interruption = self.interrupted.subscribe();
        let ran = tokio::select! {
            ran = shell.run(&trial.command, &[], limit) => ran?,
            _ = interruption.wait_for(|&interrupted| interrupted) => Default::default(),
        };
        shell.close().await;
        let state = if ran.exit_code.is_some() { TrialState::Done } else { TrialState::TimedOut };
        Ok(TrialResult {
            exit_code: ran.exit_code,
            truncated: ran.truncated,
            elapsed_ms: began.elapsed().as_millis() as u64,
            method: Some(Method::Copy),
            ..TrialResult::not_run(state, ran.output)
        })
    }

    fn tree(&self, trial: &Trial) -> Result<Checkout> {
        let trees = &self.change.trees;
        let tree = if trial.side == Side::Base { &trees.base_tree } else { &trees.tree };
        let checkout = Checkout::new(self.change.repo(), &Trees { tree: tree.clone(), ..trees.clone() })?;
        for edit in &trial.edits {
            let path = checkout.repo.root.join(&edit.path);
            match self.content(edit)? {
                Some(bytes) => disk::write_inside(&checkout.repo.root, &path, &bytes)?,
                None => drop(fs::remove_file(path)),
            }
        }
        Ok(checkout)
    }

    fn content(&self, Edit { path, content }: &Edit) -> Result<Option<Vec<u8>>> {
        match content {
            Content::Removed => Ok(None),
            Content::Copied(side) => self.change.read(*side, path),
            Content::Text(text) => Ok(Some(text.clone().into_bytes())),
            Content::Spliced { side, splices } => {
                let mut bytes = self.change.read(*side, path)?.with_context(|| format!("there is no file {path}"))?;
                for splice in splices.iter().rev() {
                    let range = splice.start as usize..splice.end as usize;
                    anyhow::ensure!(range.end <= bytes.len(), "a splice reaches past the end of {path}");
                    bytes.splice(range, splice.text.bytes());
                }
                Ok(Some(bytes))
            }
        }
    }
}
