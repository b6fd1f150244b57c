//! The tools that read and write tasks, and lint their criteria. Each reads the task file anew.

use anyhow::{Result, anyhow, bail, ensure};
use gitreins_core::task::Subject;
use gitreins_judge::describe_note;
use gitreins_judge::lint;
use gitreins_judge::policy::select::PolicyFlags;
use gitreins_project::tasks::{Task, TaskStatus, Tasks};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::arguments::{Text, repo};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Named {
    /// The task's id.
    pub id: Text,
    /// A folder in the repository. The default is the server's own.
    pub workdir: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Create {
    /// A short name for the task.
    id: Text,
    /// What the task is about.
    title: String,
    /// What must hold when the task is done, one sentence each.
    criteria: Vec<String>,
    /// The ids of tasks that must be complete first.
    #[serde(default)]
    depends_on: Vec<String>,
    /// Replace a task that has this id.
    #[serde(default)]
    force: bool,
    /// A folder in the repository. The default is the server's own.
    workdir: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct List {
    /// Only tasks with this status: pending, in_progress or complete.
    status: Option<String>,
    /// A folder in the repository. The default is the server's own.
    workdir: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lint {
    /// A stored task's id. Give this or `criteria`.
    id: Option<Text>,
    /// Criteria to lint instead of a stored task's.
    #[serde(default)]
    criteria: Vec<String>,
    /// A folder in the repository. The default is the server's own.
    workdir: Option<String>,
}

pub fn document(task: &Task) -> Value {
    let mut document = json!(task);
    if !task.warnings.is_empty() {
        document["warnings"] = json!(task.warnings);
    }
    document
}

fn tasks(workdir: Option<&str>) -> Result<Tasks> {
    Ok(Tasks::new(&repo(workdir)?))
}

pub fn create(Create { id, title, criteria, depends_on, force, workdir }: Create) -> Result<Value> {
    let repo = repo(workdir.as_deref())?;
    let mut task = Tasks::new(&repo).create(&id.0, &title, &criteria, &depends_on, force)?;
    task.warnings = match lint::notes(Some(&repo), &Subject::from(&task), &PolicyFlags::default()) {
        _ if criteria.is_empty() => vec!["a task with no criteria cannot be judged".into()],
        Ok(notes) => notes.iter().map(describe_note).collect(),
        Err(error) => vec![format!("the criteria were not linted: {error:#}")],
    };
    Ok(document(&task))
}

pub fn start(Named { id, workdir }: Named) -> Result<Value> {
    Ok(document(&tasks(workdir.as_deref())?.start(&id.0)?))
}

pub fn get(Named { id, workdir }: Named) -> Result<Value> {
    Ok(document(&tasks(workdir.as_deref())?.require(&id.0)?))
}

pub fn delete(Named { id, workdir }: Named) -> Result<Value> {
    tasks(workdir.as_deref())?.delete(&id.0).map(|()| json!({"deleted": id.0}))
}

pub fn list(List { status, workdir }: List) -> Result<Value> {
    let read = |status: String| {
        TaskStatus::ALL
            .into_iter()
            .find(|known| known.name().eq_ignore_ascii_case(&status))
            .ok_or_else(|| anyhow!("the status must be pending, in_progress or complete"))
    };
    let status = status.filter(|status| !status.is_empty()).map(read).transpose()?;
    let mut listed = tasks(workdir.as_deref())?.list()?;
    listed.retain(|task| status.is_none_or(|status| task.status == status));
    Ok(json!({"tasks": listed.iter().map(document).collect::<Vec<_>>()}))
}

pub fn lint(Lint { id, criteria, workdir }: Lint) -> Result<Value> {
    let found = repo(workdir.as_deref());
    let repo = if id.is_some() || workdir.is_some() { Some(found?) } else { found.ok() };
    let task = match id.zip(repo.as_ref()) {
        Some(_) if !criteria.is_empty() => bail!("give `id` or `criteria`, not both"),
        Some((id, repo)) => Subject::from(&Tasks::new(repo).require(&id.0)?),
        None => Subject { criteria, ..Subject::default() },
    };
    ensure!(!task.criteria.is_empty(), "there are no criteria to lint; name a task that has some, or give `criteria`");
    Ok(lint::document(&task, &lint::report(repo.as_ref(), &task, &PolicyFlags::default())?))
}
