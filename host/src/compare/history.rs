//! The runs and labels of each repository that a comparison reads.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use gitreins_git::Repo;
use gitreins_project::config::Config;
use gitreins_project::history::{Filter, Labels, Run, Store};

pub struct History {
    /// The repository's folder as it was typed; `None` for the current one.
    pub name: Option<String>,
    pub repo: Repo,
    pub config: Config,
    pub store: Store,
    /// Oldest first.
    pub runs: Vec<Run>,
    pub labels: Labels,
    /// Why a verdict or a label could not be read, for each one.
    pub unreadable: Vec<String>,
}

/// A task's repository and id, since two repositories may use the same id.
pub(super) type TaskKey<'a> = (Option<&'a str>, &'a str);

impl History {
    /// Those of `folders`, or else the current one. A run that several hold, as after `sync`, counts in the first.
    pub fn open_all(folders: &[PathBuf], filter: &Filter) -> Result<Vec<Self>> {
        if folders.is_empty() {
            return Ok(vec![Self::open(Repo::here()?, None, filter)?]);
        }
        let (mut histories, mut seen) = (Vec::new(), HashSet::new());
        for folder in folders {
            let name = folder.display().to_string();
            let opened = Repo::discover(folder).and_then(|repo| Self::open(repo, Some(name.clone()), filter));
            let mut history = opened.with_context(|| format!("--repo {name}"))?;
            history.runs.retain(|run| seen.insert((run.path(), run.time)));
            histories.push(history);
        }
        Ok(histories)
    }

    fn open(repo: Repo, name: Option<String>, filter: &Filter) -> Result<Self> {
        let config = Config::load(&repo)?;
        let store = Store::open(&repo, &config.history)?;
        let (mut listing, labels) = (store.runs(filter)?, store.labels()?);
        listing.runs.reverse();
        let unreadable = listing.unreadable.iter().chain(&labels.unreadable).map(ToString::to_string).collect();
        Ok(Self { name, repo, config, store, runs: listing.runs, labels, unreadable })
    }

    pub(super) fn task<'a>(&'a self, run: &'a Run) -> TaskKey<'a> {
        (self.name.as_deref(), &run.task_id)
    }
}
