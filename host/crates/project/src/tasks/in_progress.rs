//! The tasks that are meant where none is named.
//!
//! A task belongs to the branch on which it was started, and to the branches that were made from that one since, in any
//! working tree.

use anyhow::{Context, Result, ensure};
use gitreins_core::text;
use gitreins_git::StartPlace;

use super::{Task, TaskStatus, Tasks};

/// How many branches, each made from the one before, a task is followed through.
const MAX_GENERATIONS: usize = 8;

/// A started task that has not been completed.
#[derive(Clone, Debug)]
pub struct OpenTask {
    /// The task as it was at its start.
    pub task: Task,
    /// The tasks of the working tree in which it was started.
    pub owner: Tasks,
    /// The branch on which it was started; empty if there was none, or it is not known.
    pub branch: String,
}

/// The open tasks of a working tree and of the repository's main one.
#[derive(Debug, Default)]
pub struct OpenTasks {
    /// Those that belong to the branch that is checked out.
    pub here: Vec<OpenTask>,
    /// Those that belong to other branches.
    pub elsewhere: Vec<OpenTask>,
}

/// How a task is related to the branch that is checked out, closest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Relation {
    Own,
    Inherited,
    Foreign,
}

impl Tasks {
    /// The one task that is in progress on this branch.
    pub fn in_progress(&self) -> Result<Task> {
        self.current()?.context("no task is in progress; name a task (`task list` shows them), or run `task start ID`")
    }

    /// Like [`Tasks::in_progress`], with `None` if there is no such task.
    pub fn current(&self) -> Result<Option<Task>> {
        let mut tasks = self.list()?;
        tasks.retain(|task| task.status == TaskStatus::InProgress);
        let own = tasks.into_iter().map(|task| (task, self.clone()));
        let OpenTasks { mut here, .. } = self.sort_by_branch(own.chain(self.of_the_main_tree()?))?;
        let ids: Vec<_> = here.iter().map(|open| open.task.id.clone()).collect();
        ensure!(ids.len() < 2, "several tasks are in progress: {}; name one", text::some_of(&ids));
        Ok(here.pop().map(|open| open.task))
    }

    /// Every task that [`Tasks::unfinished`] knows, here or in the main working tree.
    pub fn open(&self) -> Result<OpenTasks> {
        let own = self.unfinished()?.into_iter().map(|task| (task, self.clone()));
        self.sort_by_branch(own.chain(self.of_the_main_tree()?))
    }

    /// The task as it was started in the main working tree, if this is a linked one.
    pub fn inherited(&self, id: &str) -> Result<Option<Task>> {
        self.main_tree().map_or(Ok(None), |main| main.as_started(id))
    }

    fn main_tree(&self) -> Option<Self> {
        self.repo.main_tree().as_ref().map(Self::new)
    }

    fn of_the_main_tree(&self) -> Result<Vec<(Task, Self)>> {
        let Some(main) = self.main_tree() else { return Ok(Vec::new()) };
        Ok(main.unfinished()?.into_iter().map(|task| (task, main.clone())).collect())
    }

    /// A branch with a task of its own inherits none. Of two tasks with one id, the first counts.
    fn sort_by_branch(&self, tasks: impl Iterator<Item = (Task, Self)>) -> Result<OpenTasks> {
        let mut related: Vec<(Relation, OpenTask)> = Vec::new();
        for (task, owner) in tasks {
            if related.iter().all(|(_, open)| open.task.id != task.id) {
                let place = owner.place_of(&task);
                let relation = self.relation(&task, &owner, place.as_ref())?;
                related
                    .push((relation, OpenTask { task, owner, branch: place.map(|it| it.branch).unwrap_or_default() }));
            }
        }
        let closest = related.iter().map(|(relation, _)| *relation).min().filter(|it| *it != Relation::Foreign);
        let mut sorted = OpenTasks::default();
        for (relation, open) in related {
            if Some(relation) == closest { sorted.here.push(open) } else { sorted.elsewhere.push(open) }
        }
        Ok(sorted)
    }

    fn relation(&self, task: &Task, owner: &Self, place: Option<&StartPlace>) -> Result<Relation> {
        let (repo, branch) = (&self.repo, self.repo.branch());
        let is_owner = owner.repo.git_dir == repo.git_dir;
        let Some(place) = place.filter(|place| !place.branch.is_empty()) else {
            return Ok(if is_owner { Relation::Own } else { Relation::Foreign });
        };
        if place.branch == branch {
            return Ok(Relation::Own);
        }
        let start = owner.start_of(task).and_then(|start| start.commit);
        let follows_the_start = |commit: &str| start.as_ref().is_none_or(|start| repo.is_ancestor(start, commit));
        let owner_stays = owner.repo.branch() == place.branch;
        let inherits = |holds| Ok(if holds { Relation::Inherited } else { Relation::Foreign });
        // With a detached HEAD, or a branch that was renamed or deleted, only the commits can tell.
        if branch.is_empty() || repo.commit(&format!("refs/heads/{}", place.branch)).is_none() {
            return inherits((is_owner || owner_stays) && follows_the_start("HEAD"));
        }
        let mut child = branch;
        for _ in 0..MAX_GENERATIONS {
            let Some(origin) = repo.origin_of(&child)?.filter(|origin| origin.time >= place.time) else { break };
            match origin.source {
                Some(source) if source == place.branch => return inherits(true),
                Some(source) => child = source,
                None => return inherits((is_owner || owner_stays) && follows_the_start(&origin.commit)),
            }
        }
        inherits(false)
    }
}
