//! One call of the hook: finds the repository, hands the event on, and answers in time.

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use gitreins_core::redact::Redactor;
use gitreins_git::Repo;
use gitreins_system::{environment, places};
use serde_json::Value;

use super::agent::{Agent, Answer};
use super::settings::Settings;
use super::stop::Stop;
use super::{Event, prompt, report};

const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);
/// After this share of the agent's timeout, the hook answers even if a run has not ended.
const ANSWER_SHARE: f64 = 0.95;
/// As much as the main thread has.
const STACK_BYTES: usize = 8 << 20;
/// Each names the folder in which its agent was started.
const PROJECT_VARIABLES: [&str; 3] = ["CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "CURSOR_PROJECT_DIR"];

/// The hook's command line.
#[derive(Clone, Copy)]
pub struct Call {
    /// The agent whose settings hold the hook.
    pub agent: Agent,
    /// How often in a row the agent may be sent back.
    pub rounds: u32,
    /// Only take note of the event, which is no stop.
    pub only_notes: bool,
}

/// What the hook prints.
pub struct Reply {
    /// For standard output.
    pub document: Value,
    /// For standard error: the messages for the user, where the agent may not show them.
    pub log: Vec<String>,
}

impl Call {
    /// Reads the agent's event from standard input. The process should exit soon after, since a run may still be going.
    pub fn answer(self, redactor: &Redactor) -> Reply {
        let (began, event) = (Instant::now(), Event::read(io::stdin().lock()));
        let only_notes = self.only_notes || event.as_ref().is_ok_and(|event| event.is_noted_by(self.agent));
        let nested = event.as_ref().is_ok_and(Event::may_be_from_vs_code);
        let answer = event.and_then(|event| Self { only_notes, ..self }.handle(event, began, redactor));
        let answer = answer.unwrap_or_else(|error| {
            let what = if only_notes { "the prompt was not noted" } else { "the work was NOT JUDGED" };
            Answer { for_user: vec![format!("{what}: {}", report::cause(&error, redactor))], ..Answer::default() }
        });
        let mut document = self.agent.document(&answer, nested);
        if only_notes && self.agent == Agent::Cursor {
            document["continue"] = true.into();
        }
        Reply { document, log: if self.agent.shows_messages() { Vec::new() } else { answer.for_user } }
    }

    fn handle(self, event: Event, began: Instant, redactor: &Redactor) -> Result<Answer> {
        let agent = self.agent;
        let repo = match repository(&event) {
            // The stop will say so.
            Err(_) if self.only_notes => return Ok(Answer::default()),
            found => project(found?, agent),
        };
        if agent == Agent::Claude && event.borrower().is_some_and(|other| installed(&repo, other).is_some()) {
            return Ok(Answer::default());
        }
        let settings = installed(&repo, agent);
        let has_the_hook = settings.as_ref().is_some_and(|it| it.notes_prompts() && !it.switches_the_hook_off());
        if self.only_notes {
            return prompt::note(&repo, agent, &event, has_the_hook, redactor).map(|()| Answer::default());
        }
        let timeout = settings.as_ref().map_or(agent.default_timeout(), Settings::timeout).min(MAX_TIMEOUT);
        let notes_prompts = settings.map(|settings| settings.notes_prompts());
        let stop =
            Stop { repo, call: self, event, notes_prompts, has_the_hook, began, timeout, redactor: redactor.clone() };
        let (sender, answered) = mpsc::channel();
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || drop(sender.send(stop.decide())))?;
        answered.recv_timeout(timeout.mul_f64(ANSWER_SHARE).saturating_sub(began.elapsed())).map_err(
            |why| match why {
                RecvTimeoutError::Timeout => anyhow!("the hook's {timeout:?} ran out. {}", report::more_time(agent)),
                RecvTimeoutError::Disconnected => anyhow!("the judge crashed"),
            },
        )?
    }
}

/// The repository that the agent is in, or else the one in which it was started.
fn repository(event: &Event) -> Result<Repo> {
    Repo::discover(&event.folder()).or_else(|error| {
        let started_in = PROJECT_VARIABLES.into_iter().find_map(environment::absolute_path);
        started_in.and_then(|folder| Repo::discover(&folder).ok()).ok_or(error)
    })
}

/// The project's settings that hold our hook. A linked working tree lacks them until they are committed, and Codex
/// reads the main tree's in any case.
fn installed(repo: &Repo, agent: Agent) -> Option<Settings> {
    let mut trees = [Some(repo.clone()), repo.main_tree()];
    if agent == Agent::Codex {
        trees.reverse();
    }
    trees.iter().flatten().find_map(|tree| Settings::with_our_hook(tree, agent).ok()?)
}

/// The working tree whose hook this is, though the agent has stepped into a submodule or a clone within it. A hook in
/// the home folder is the user's, for every project, even if that folder is a repository.
fn project(innermost: Repo, agent: Agent) -> Repo {
    let (mut repo, home) = (innermost.clone(), places::home().and_then(|home| home.canonicalize().ok()));
    while installed(&repo, agent).is_none() {
        let outer = repo.root.parent().filter(|_| repo.git_dir == repo.common_dir).map(Repo::discover);
        match outer {
            Some(Ok(outer)) if outer.root != repo.root && Some(&outer.root) != home.as_ref() => repo = outer,
            _ => return innermost,
        }
    }
    repo
}
