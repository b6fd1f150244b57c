//! `.gitreins/tasks.yaml`, shared with gitreins.
//!
//! A criterion reaches the judge whole, or its task is refused with the cause. A write changes only the task that it
//! is about, under gitreins's lock, and a file that cannot be read is never written.

mod entry;
mod file;
mod in_progress;
mod prose;
mod starts;
mod unfinished;

use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use gitreins_core::task::Subject;
use gitreins_git::{Change, Repo, TaskStart};
use gitreins_system::disk::Lock;
use gitreins_system::input;
use serde::Serialize;

pub(crate) use self::entry::criterion;
use self::file::{Edit, TaskFile};
pub use self::in_progress::{OpenTask, OpenTasks};
pub(crate) use self::prose::Prose;
use crate::yaml::Node;

/// The file's place in a working tree.
pub const FILE: &str = ".gitreins/tasks.yaml";

/// How far a task has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    /// Created, and not yet started.
    #[default]
    Pending,
    /// Started, and not yet complete.
    InProgress,
    /// Marked as done.
    Complete,
}

impl TaskStatus {
    /// Every status, in the order in which a task takes them.
    pub const ALL: [Self; 3] = [Self::Pending, Self::InProgress, Self::Complete];

    /// The status as the file spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::InProgress => "in_progress",
            Self::Complete => "complete",
        }
    }
}

/// Serializes as gitreins's MCP tools give a task.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Task {
    /// The name by which commands refer to the task.
    pub id: String,
    /// One line for people.
    pub title: String,
    /// What must hold when the task is done.
    pub criteria: Vec<String>,
    /// How far the task has come.
    pub status: TaskStatus,
    /// Empty if the file does not say.
    pub created_at: String,
    /// When it was marked complete.
    pub completed_at: Option<String>,
    /// The ids of the tasks that must be complete first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<String>,
    /// For the user: what in the task's lines may not mean what its author thinks.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// No task has the id.
#[derive(Debug)]
pub struct NotFound {
    /// The id that was asked for.
    pub id: String,
    /// An id that may have been meant.
    pub near: Option<String>,
}

impl fmt::Display for NotFound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Task not found: {}", self.id)?;
        self.near.iter().try_for_each(|near| write!(f, " (did you mean `{near}`?)"))
    }
}

impl std::error::Error for NotFound {}

/// The tasks of one working tree. Every call reads the file anew.
#[derive(Clone, Debug)]
pub struct Tasks {
    repo: Repo,
    path: PathBuf,
}

impl Tasks {
    /// The tasks of `repo`. Nothing is read yet.
    pub fn new(repo: &Repo) -> Self {
        Self { repo: repo.clone(), path: repo.root.join(FILE) }
    }

    /// Every task, in the file's order. One that [`Tasks::get`] would refuse has the cause among its warnings.
    pub fn list(&self) -> Result<Vec<Task>> {
        Ok(TaskFile::read(&self.path)?.entries.into_iter().map(entry::Entry::into_listed).collect())
    }

    /// The task, if it is there. An error if it cannot be read in full, or its id is used twice.
    pub fn get(&self, id: &str) -> Result<Option<Task>> {
        let file = TaskFile::read(&self.path)?;
        file.position(id)?.map(|at| file.entries[at].sound().cloned()).transpose()
    }

    /// Like [`Tasks::get`], with [`NotFound`] for a task that is not there.
    pub fn require(&self, id: &str) -> Result<Task> {
        let file = TaskFile::read(&self.path)?;
        file.entries[locate(&file, id)?].sound().cloned()
    }

    /// The task as the base commit has it, where the file is tracked.
    pub fn in_base(change: &Change, id: &str) -> Option<Task> {
        let stored = change.objects.get(&format!("{}:{FILE}", change.trees.base.as_ref()?)).ok()??;
        let file = TaskFile::parse(FILE.as_ref(), &stored.bytes?).ok()?;
        Some(file.entries[file.position(id).ok()??].task.clone())
    }

    /// Adds a pending task. One with the same id is an error, unless `replace` is set.
    pub fn create(
        &self,
        id: &str,
        title: &str,
        criteria: &[String],
        depends_on: &[String],
        replace: bool,
    ) -> Result<Task> {
        ensure!(!id.trim().is_empty(), "a task needs an id that is not blank");
        ensure!(
            id == id.trim() && !id.contains(char::is_control),
            "the id {id:?} has a control character or outer space"
        );
        ensure!(!depends_on.iter().any(|other| other == id), "task {id} cannot depend on itself");
        ensure!(!depends_on.iter().any(|other| other.trim().is_empty()), "a dependency's id is blank");
        if let Some(at) = criteria.iter().position(|criterion| criterion.trim().is_empty()) {
            bail!("criterion {} is blank; give it text or leave it out", at + 1);
        }
        let task = Task {
            id: id.into(),
            title: title.into(),
            criteria: criteria.into(),
            created_at: now(),
            depends_on: depends_on.into(),
            ..Task::default()
        };
        let (_lock, file) = self.locked()?;
        let existing = file.position(id)?;
        ensure!(
            replace || existing.is_none(),
            "task {id} already exists; choose another id, or replace it with --force"
        );
        let node = entry::node(&task);
        file.write(&existing.map_or(Edit::Append(node.clone()), |at| Edit::Replace(at, node)))?;
        Ok(task)
    }

    /// Sets the task in progress. The first start also fixes [`Tasks::start_of`].
    pub fn start(&self, id: &str) -> Result<Task> {
        let (_lock, file) = self.locked()?;
        let at = locate(&file, id)?;
        let stored = file.entries[at].sound()?;
        // The time is what tells this task from a later one with the same id.
        let created_at = starts::record(&self.repo, stored, now())?;
        let task = Task { status: TaskStatus::InProgress, completed_at: None, created_at, ..stored.clone() };
        let mut fields = vec![("status", Some(task.status.name().into())), ("completed_at", None)];
        if stored.created_at.is_empty() {
            fields.push(("created_at", Some(task.created_at.as_str().into())));
        }
        self.keep_as_started(&task)?;
        file.write(&Edit::Set(at, fields))?;
        Ok(task)
    }

    /// The repository at the task's first start; `None` if it was started in none of its working trees.
    pub fn start_of(&self, task: &Task) -> Option<TaskStart> {
        starts::of(&self.repo, task)
    }

    /// HEAD at that start, or `none` if there was no commit yet.
    pub fn start_commit(&self, task: &Task) -> Option<String> {
        Some(self.start_of(task)?.commit.unwrap_or_else(|| "none".into()))
    }

    /// `None` also for a start that an earlier release recorded.
    pub fn criteria_at_start(&self, task: &Task) -> Option<Vec<String>> {
        starts::criteria(&self.repo, task)
    }

    /// Removes the task and what was noted at its start. Its verdicts stay.
    pub fn delete(&self, id: &str) -> Result<()> {
        let (_lock, file) = self.locked()?;
        let at = locate(&file, id)?;
        file.write(&Edit::Remove(at))?;
        starts::forget(&self.repo, &file.entries[at].task);
        self.forget_as_started(id);
        Ok(())
    }

    /// The ids that `task` depends on and that are not complete, or are no task at all.
    pub fn open_dependencies(&self, task: &Task) -> Result<Vec<String>> {
        let file = TaskFile::read(&self.path)?;
        let mut open = Vec::new();
        for id in &task.depends_on {
            if file.position(id)?.is_none_or(|at| file.entries[at].task.status != TaskStatus::Complete) {
                open.push(id.clone());
            }
        }
        Ok(open)
    }

    /// Marks a task that passed as complete, unless its criteria have changed since `judged` was read.
    pub fn mark_complete(&self, judged: &Task) -> Result<Task> {
        let (_lock, file) = self.locked()?;
        let at = locate(&file, &judged.id)?;
        let stored = file.entries[at].sound()?;
        ensure!(
            stored.criteria == judged.criteria,
            "the criteria of task {} changed while it was judged, so it is not marked complete; judge it again",
            judged.id
        );
        let (status, time) = (TaskStatus::Complete, now());
        let fields = vec![("status", Some(status.name().into())), ("completed_at", Some(Node::from(time.as_str())))];
        file.write(&Edit::Set(at, fields))?;
        // A pass on edited criteria leaves the first ones unmet.
        if self.as_started(&judged.id).ok().flatten().is_none_or(|started| started.criteria == judged.criteria) {
            self.forget_as_started(&judged.id);
        }
        Ok(Task { status, completed_at: Some(time), ..stored.clone() })
    }

    fn locked(&self) -> Result<(Lock, TaskFile)> {
        let lock = Lock::acquire(&self.path.with_added_extension("lock"))?;
        Ok((lock, TaskFile::read(&self.path)?))
    }
}

fn locate(file: &TaskFile, id: &str) -> Result<usize> {
    file.position(id)?.ok_or_else(|| {
        let near = input::nearest(id, file.entries.iter().map(|entry| entry.task.id.as_str()));
        NotFound { id: id.into(), near: near.map(str::to_owned) }.into()
    })
}

/// The present time as gitreins spells it.
fn now() -> String {
    chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Micros, false)
}

#[cfg(test)]
mod tests;

impl From<&Task> for Subject {
    fn from(task: &Task) -> Self {
        Self { id: task.id.clone(), title: task.title.clone(), criteria: task.criteria.clone() }
    }
}
