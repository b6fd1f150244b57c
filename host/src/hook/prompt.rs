//! Takes note of a prompt: the user's words, and the files as the agent finds them.

use anyhow::Result;
use gitreins_core::redact::Redactor;
use gitreins_git::Repo;
use gitreins_project::tasks::Tasks;
use gitreins_system::parallel;

use super::checkpoint::{self, Checkpoint};
use super::session::{self, Session, Work};
use super::{Agent, Event, linked_trees, requests};

/// What changed in a turn that never came to a stop is the agent's, unless the turn began longer ago than this.
const MAX_TURN_SECONDS: i64 = 12 * 60 * 60;
/// How Claude Code begins the prompt with which it reports the end of work in the background.
const NOTIFICATION: &str = "<task-notification>";
/// One of these is in the git folder while a merge or the like is under way.
const UNDER_WAY: [&str; 5] = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];

/// `has_the_hook` if the project's settings run the hook.
pub fn note(repo: &Repo, agent: Agent, event: &Event, has_the_hook: bool, redactor: &Redactor) -> Result<()> {
    let mut session = Session::open(repo, agent, event.session());
    session.is_read_only = event.is_read_only_mode().unwrap_or(session.is_read_only);
    session.message = event.message().map(|message| requests::kept_message(message, redactor));
    if let Some(prompt) = event.prompt() {
        let is_the_hooks = session.sent_back.take().is_some_and(|ours| prompt.contains(&ours));
        if !is_the_hooks && !prompt.trim_start().starts_with(NOTIFICATION) {
            begin_turn(repo, &mut session)?;
            session.requests.add(prompt, redactor);
            session.had_the_hook = has_the_hook;
        }
    }
    session.save()
}

fn begin_turn(repo: &Repo, session: &mut Session) -> Result<()> {
    let (here, linked) = (session::key(repo), linked_trees::roots(repo));
    let mut own = std::mem::take(&mut session.own_trees);
    own.retain(|root| linked.contains(root) && !session.is_anothers(root));
    // What changes in any other working tree that the agent has left is somebody else's.
    session.works.retain(|root, work| *root == here || own.contains(root) || work.left.is_none());
    for tree in own.iter().filter(|root| **root != here).filter_map(|root| linked_trees::open(root)) {
        note_files(&tree, session)?;
    }
    session.own_trees = own;
    session.linked_trees = Some(linked);
    let open = Tasks::new(repo).open().unwrap_or_default();
    session.tasks_at_prompt = open.here.into_iter().map(|open| open.task.id).collect();
    note_files(repo, session)
}

fn note_files(repo: &Repo, session: &mut Session) -> Result<()> {
    let (files, mut now) = parallel::both(|| checkpoint::snapshot(repo), || Checkpoint::around(repo, String::new()));
    let was_obstructed = files.is_err() || UNDER_WAY.iter().any(|name| repo.git_dir.join(name).exists());
    now.tree = files.or_else(|_| checkpoint::files_of(repo, now.head.as_deref()))?;

    let mut work = match session.works.remove(&session::key(repo)) {
        Some(work) if work.left.is_none() && now.time - work.base.time <= MAX_TURN_SECONDS => work,
        Some(Work { left: Some(left), base, settled, baseline, attempts, .. }) if left != base.tree => {
            let has_come_along = base.branch == now.branch || base.head == now.head || left == now.tree;
            match base.files_after_the_user(repo, &left, &now.tree) {
                Ok(tree) if has_come_along => {
                    let settled = (settled == Some(left)).then(|| now.tree.clone());
                    Work { settled, baseline, attempts, ..Work::since(Checkpoint { tree, ..now.clone() }) }
                }
                // The user has put that work aside.
                _ => {
                    session.requests.clear();
                    Work::since(now.clone())
                }
            }
        }
        _ => Work::since(now.clone()),
    };
    work.attempts.failed_stops.clear();
    session.works.insert(session::key(repo), Work { found: now.tree, was_obstructed, ..work });
    Ok(())
}
