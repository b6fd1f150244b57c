//! The task that is meant where none is named.

use anyhow::{Context, Result, ensure};
use gitreins_core::text;

use super::{Task, TaskStatus, Tasks};

impl Tasks {
    /// The one task that the file shows in progress.
    pub fn in_progress(&self) -> Result<Task> {
        let mut tasks = self.list()?;
        tasks.retain(|task| task.status == TaskStatus::InProgress);
        let ids: Vec<_> = tasks.iter().map(|task| task.id.clone()).collect();
        ensure!(ids.len() < 2, "several tasks are in progress: {}; name one", text::some_of(&ids));
        tasks.pop().context("no task is in progress; name a task (`task list` shows them), or run `task start ID`")
    }
}
