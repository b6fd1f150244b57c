//! A journal's first line: the facts that are settled before any spend.

use anyhow::Result;
use gitreins_core::redact::Redactor;
use gitreins_core::run::{self, Start};
use gitreins_core::stored::JOURNAL_VERSION;
use gitreins_core::task::{Commit, Subject};
use gitreins_git::Change;
use gitreins_project::config::Config;
use gitreins_project::history::attempts;

use super::Order;
use crate::checks::Gate;
use crate::tools;

/// As `wit/1.1/inquiry.wit` promises.
const MAX_COMMITS: usize = 1_000;
const MAX_MESSAGE_BYTES: usize = 8 << 10;

/// The source of a time cap that the order has lowered.
pub const TIME_LIMIT: &str = "the hook's timeout";

/// All but who judges and where: the policies, the models and the sandbox.
pub(super) fn start_of(
    order: &Order,
    task: Subject,
    change: &Change,
    config: &Config,
    gate: &Gate,
    redactor: &Redactor,
) -> Result<Start> {
    let (flags, repo) = (&order.flags, change.repo());
    let mut caps = config.caps(&flags.caps, &gate.cap_nodes())?;
    let limit = order.time_limit.map(|limit| limit.as_millis() as u64);
    if limit.is_some_and(|limit| caps.max_time_ms.is_none_or(|cap| limit < cap)) {
        caps.max_time_ms = limit;
        caps.sources.insert("max_time".into(), TIME_LIMIT.into());
    }
    let (attempts, earlier_runs) = attempts::of_task(change, &config.history, &task.id);
    Ok(Start {
        format_version: JOURNAL_VERSION,
        host_version: env!("CARGO_PKG_VERSION").into(),
        started_at: chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Micros, true),
        entry_point: order.entry_point.clone(),
        criteria_sha256: task.criteria_sha256(),
        trees: change.trees.clone(),
        source: flags.source(),
        branch: if flags.rev.is_some() { String::new() } else { repo.branch() },
        agent: order.agent.clone(),
        request: order.target.turn().map(|turn| turn.request.clone()),
        claim: order.target.turn().and_then(|turn| turn.claim.clone()),
        gate_sha256: gate.digest(),
        later_steps: gate.has_later_steps(),
        trust_worktree: flags.trust_worktree,
        guards_only: flags.skip_tier2,
        attempts,
        earlier_runs,
        test_command: gate.test_command().map(|command| redactor.text(command).into()),
        commits: commits(change, redactor),
        diff: tools::excerpt(change, run::diff_budget(caps.max_prompt_tokens), redactor)?,
        task,
        caps,
        ..Start::default()
    })
}

/// `None` if they are too many, or git cannot list them.
fn commits(change: &Change, redactor: &Redactor) -> Option<Vec<Commit>> {
    let selection = change.commit_selection(MAX_COMMITS + 1);
    if selection.is_empty() {
        return Some(Vec::new());
    }
    let mut arguments = vec!["rev-list", "--reverse", "--encoding=UTF-8", "--format=%B%x00"];
    arguments.extend(selection.iter().map(String::as_str));
    let listing = change.repo().run(&arguments).ok()?;
    let commit = |entry: &str| {
        let (id, message) = entry.trim_start().strip_prefix("commit ")?.split_once('\n')?;
        let message = redactor.text(message);
        Some(Commit { id: id.into(), message: message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)].into() })
    };
    Some(Vec::from_iter(listing.split('\0').filter_map(commit))).filter(|commits| commits.len() <= MAX_COMMITS)
}
