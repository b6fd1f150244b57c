//! Finds the values that are no part of the work, though a command can print them: those of variables, of small
//! ignored files and of git's settings.

mod files;
mod public;

use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result};
use gitreins_core::change::Trees;
use gitreins_core::redact::{Collector, PrivateValue, PrivateValues, Redactor};
use gitreins_core::task::Subject;
use gitreins_git::{Change, Objects, Repo};
use gitreins_system::environment;

use self::public::Work;

/// The search for private values. It has a thread of its own, so that it takes no longer than the snapshot.
pub struct Search(JoinHandle<Vec<PrivateValue>>);

/// The private values of one working tree.
pub struct Private {
    repo: Repo,
    values: Arc<PrivateValues>,
}

impl Search {
    /// `history` is the history's folder, whose records are not searched.
    pub fn begin(repo: &Repo, history: &Path) -> Self {
        let (repo, history) = (repo.clone(), history.to_owned());
        Self(thread::spawn(move || {
            collect(&repo, |collector| {
                // Our own variables hold the model's key, which is known already, or settings that records name.
                for (_, value) in
                    environment::all().filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"GITREINS_"))
                {
                    collector.variable(&value.to_string_lossy());
                }
                files::collect(&repo, &history, collector);
            })
        }))
    }

    /// Adds git's settings, which `objects` has mostly read by now.
    pub fn finish(self, objects: &Objects) -> Result<Private> {
        let mut values = self.0.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let names_a_branch = |key: &str| key.starts_with("branch.") || key.ends_with(".fetch");
        values.extend(collect(&objects.repo, |collector| {
            for (key, value) in objects.all_settings().filter(|(key, _)| !names_a_branch(key)) {
                collector.git_setting(key, value);
            }
        }));
        let values = PrivateValues::new(values).context("cannot keep the values of ignored files private")?;
        Ok(Private { repo: objects.repo.clone(), values })
    }
}

impl Private {
    /// Has `redactor` keep the values back, but for those that `trees` or `task` spell out.
    pub fn teach(&self, redactor: &mut Redactor, trees: &Trees, task: &Subject) {
        redactor.learn_private(&self.values, Work::new(&self.repo, trees, task));
    }
}

/// `redactor`, with the private values of the repository in which `change` is judged.
pub fn redactor_for(change: &Change, history: &Path, task: &Subject, redactor: &Redactor) -> Result<Redactor> {
    let mut redactor = redactor.clone();
    Search::begin(change.repo(), history).finish(&change.objects)?.teach(&mut redactor, &change.trees, task);
    Ok(redactor)
}

fn collect(repo: &Repo, gather: impl FnOnce(&mut Collector)) -> Vec<PrivateValue> {
    let is_path = |word: &str| match word.strip_prefix('/').and_then(|rest| rest.split('/').next()) {
        // A key in base64 may start with a slash too.
        Some(top) => !top.is_empty() && Path::new("/").join(top).exists(),
        None => ["./", "../", "~/"].iter().any(|start| word.starts_with(start)) || repo.root.join(word).exists(),
    };
    let mut collector = Collector::new(&is_path);
    gather(&mut collector);
    collector.finish()
}
