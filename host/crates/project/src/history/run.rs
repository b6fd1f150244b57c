//! One row of the history: what lists and comparisons need of a verdict, whoever wrote it.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use gitreins_core::caps::Caps;
use gitreins_core::finding::{Outcome, Status};
use gitreins_core::policy::Arm;
use gitreins_core::spent::Spent;
use gitreins_core::stored::VERDICT_VERSION;
use serde::Deserialize;
use serde_json::Value;

use super::foreign;
use super::layout::Name;

/// The summary of one stored run, ours or gitreins's.
#[derive(Clone, Debug)]
pub struct Run {
    /// The name of its folder. Two days may have the same id; [`Run::path`] is unique.
    pub id: String,
    /// The name of its day's folder, such as `2026-03-01`.
    pub day: String,
    /// When it ended.
    pub time: DateTime<Utc>,
    /// The id of the judged task.
    pub task_id: String,
    /// The title of the judged task.
    pub task_title: String,
    /// How the run ended.
    pub outcome: Outcome,
    /// Why it ended so, if the verdict says.
    pub reason: Option<String>,
    /// The commit that was checked out; empty if it is not known.
    pub commit: String,
    /// The branch that was checked out; empty if there was none, or it is not known.
    pub branch: String,
    /// The coding agent whose hook asked for the run.
    pub agent: Option<String>,
    /// What the user asked that agent for, in a run with no task. Such a run never leaves this machine.
    pub request: Option<String>,
    /// The status of each criterion, in order.
    pub statuses: Vec<Status>,
    /// A pass that its own items do not bear out.
    pub unsupported: bool,
    /// Written by this program, not by gitreins, whose runs have none of the fields below but `entry_point`.
    pub ours: bool,
    /// What started it, such as `cli` or `mcp`.
    pub entry_point: String,
    /// The id of the judged tree.
    pub tree: Option<String>,
    /// Whether `tree` was just what `commit` holds.
    pub committed: bool,
    /// The digest that its journal must have.
    pub journal_sha256: Option<String>,
    /// Whether only the guards ran, as with `--skip-tier2`.
    pub guards_only: bool,
    /// The arm of an A/B test that the task fell to.
    pub arm: Option<Arm>,
    /// What it spent.
    pub usage: Option<Spent>,
    /// Without their `sources`.
    pub caps: Option<Caps>,
    pub(super) place: Place,
}

/// Where a verdict was read from. Entries in git are named by their tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Folder,
    Git(String),
    Received(String),
}

/// The fields of a [`Record`](super::Record) that a row holds. Skipping the others makes long lists quick.
#[derive(Deserialize)]
struct Brief {
    format_version: u32,
    task_id: String,
    task_title: String,
    task_criteria: Vec<serde::de::IgnoredAny>,
    evaluated_at: String,
    outcome: Outcome,
    passed: Value,
    reason: Option<String>,
    commit: String,
    branch: String,
    agent: Option<String>,
    request: Option<String>,
    items: Vec<BriefItem>,
    entry_point: String,
    tree: String,
    committed: bool,
    journal_sha256: String,
    guards_only: bool,
    arm: Option<Arm>,
    usage: Spent,
    caps: Caps,
}

#[derive(Deserialize)]
struct BriefItem {
    status: Status,
}

/// A time with a zone, or without one and then in UTC.
pub fn parse_time(text: &str) -> Option<DateTime<Utc>> {
    let text = text.trim().replacen(' ', "T", 1);
    let plain = || text.parse().or_else(|_| NaiveDateTime::parse_from_str(&text, "%Y-%m-%dT%H:%M")).ok();
    plain().map(|time| time.and_utc()).or_else(|| text.parse().ok())
}

/// An editor may have put a byte order mark first.
pub(super) fn json_text(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

impl Run {
    /// `None` for an entry that is no judgement.
    pub(super) fn parse(name: &Name, place: Place, bytes: &[u8]) -> Result<Option<Self>> {
        let fault = match serde_json::from_slice::<Brief>(json_text(bytes)) {
            Ok(brief) if brief.format_version == VERDICT_VERSION => return Ok(Some(Self::of_ours(name, place, brief))),
            other => other.err(),
        };
        let verdict: Value = serde_json::from_slice(json_text(bytes)).context("it is not JSON")?;
        match (&verdict["format_version"], fault) {
            (Value::Null, _) => {}
            (version, Some(fault)) if *version == VERDICT_VERSION => bail!(fault),
            _ => bail!("its format version is not {VERDICT_VERSION}; upgrade gitreins-host"),
        }
        if verdict["kind"] == "resolution" {
            return Ok(None);
        }
        ensure!(verdict["task_id"].is_string() || verdict["task_id"].is_number(), "it names no task");
        Ok(Some(Self::of_foreign(name, place, &verdict)))
    }

    fn of_ours(name: &Name, place: Place, brief: Brief) -> Self {
        let statuses: Vec<_> = brief.items.iter().map(|item| item.status).collect();
        let is_denied = brief.outcome == Outcome::Complete && brief.passed != true;
        let outcome = if is_denied { Outcome::Incomplete } else { brief.outcome };
        Self {
            task_id: brief.task_id,
            task_title: brief.task_title,
            outcome,
            reason: brief.reason,
            commit: brief.commit,
            branch: brief.branch,
            agent: brief.agent,
            request: brief.request,
            unsupported: outcome == Outcome::Complete
                && !(statuses.is_empty() && brief.task_criteria.is_empty())
                && !bear_out(&statuses, statuses.len(), brief.task_criteria.len()),
            statuses,
            ours: true,
            entry_point: brief.entry_point,
            tree: Some(brief.tree),
            committed: brief.committed,
            journal_sha256: Some(brief.journal_sha256),
            guards_only: brief.guards_only,
            arm: brief.arm,
            usage: Some(brief.usage),
            caps: Some(Caps { sources: Default::default(), ..brief.caps }),
            ..Self::blank(name, place, &brief.evaluated_at)
        }
    }

    fn of_foreign(name: &Name, place: Place, verdict: &Value) -> Self {
        let items = foreign::items(verdict);
        let (outcome, reason) = foreign::ending(verdict, &items);
        let statuses: Vec<_> = items.iter().map(|item| item.status).collect();
        let answered = items.iter().map(|item| &item.criterion).collect::<HashSet<_>>().len();
        let asked = foreign::criteria(verdict).into_iter().collect::<HashSet<_>>().len();
        Self {
            task_id: foreign::text(&verdict["task_id"]),
            task_title: foreign::text(&verdict["task_title"]),
            outcome,
            reason: reason.map(String::from),
            commit: foreign::text(&verdict["commit"]),
            branch: foreign::text(&verdict["branch"]),
            unsupported: outcome == Outcome::Complete && !bear_out(&statuses, answered, asked),
            statuses,
            entry_point: foreign::entry_point(verdict).into(),
            ..Self::blank(name, place, verdict["evaluated_at"].as_str().unwrap_or_default())
        }
    }

    fn blank(name: &Name, place: Place, evaluated_at: &str) -> Self {
        let midnight = || name.day.parse::<NaiveDate>().unwrap_or_default().and_time(NaiveTime::MIN).and_utc();
        Self {
            id: name.id.clone(),
            day: name.day.clone(),
            time: parse_time(evaluated_at).unwrap_or_else(midnight),
            task_id: String::new(),
            task_title: String::new(),
            outcome: Outcome::Unobtained,
            reason: None,
            commit: String::new(),
            branch: String::new(),
            agent: None,
            request: None,
            statuses: Vec::new(),
            unsupported: false,
            ours: false,
            entry_point: String::new(),
            tree: None,
            committed: false,
            journal_sha256: None,
            guards_only: false,
            arm: None,
            usage: None,
            caps: None,
            place,
        }
    }

    pub(super) fn name(&self) -> Name {
        Name { day: self.day.clone(), id: self.id.clone() }
    }

    /// Whether `calibrate` made the change that it judged.
    pub fn is_calibration(&self) -> bool {
        self.entry_point == super::calibration::ENTRY_POINT
    }

    /// `DAY/ID`.
    pub fn path(&self) -> String {
        self.name().to_string()
    }

    /// Where it is kept: `files`, `git`, or `sync` for a run that came from another machine.
    pub fn storage(&self) -> &'static str {
        match self.place {
            Place::Folder => "files",
            Place::Git(_) => "git",
            Place::Received(_) if self.is_calibration() => "git",
            Place::Received(_) => "sync",
        }
    }
}

fn bear_out(statuses: &[Status], answered: usize, asked: usize) -> bool {
    answered >= asked.max(1) && statuses.iter().all(|status| *status == Status::Pass)
}
