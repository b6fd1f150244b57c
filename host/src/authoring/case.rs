//! Reads a case file.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gitreins_core::caps::Caps;
use gitreins_core::check::{Check, CheckState};
use gitreins_core::model::{Call, Finish, Reply, Usage};
use gitreins_core::policy::Settings;
use gitreins_core::stop::Stop;
use gitreins_core::task::{Attempt, Subject};
use gitreins_core::tool::{ToolResult, ToolState};
use gitreins_project::yaml::{self, Node};
use gitreins_system::input::{self};
use serde_json::json;

use super::CASES;
use super::expect::Expect;
use super::fields::{flag, number, only, optional_text, required, typed, whole_text, word};
use super::files::Files;
use super::inquiry::ScriptedInquiry;

const KEYS: [&str; 14] = [
    "task",
    "before",
    "after",
    "settings",
    "caps",
    "attempts",
    "steps",
    "replies",
    "expect",
    "test_command",
    "commits",
    "models",
    "trials",
    "answers",
];
const REPLY_KEYS: [&str; 9] =
    ["text", "run", "calls", "finish", "input_tokens", "output_tokens", "cost", "elapsed_ms", "stop"];

/// What a reply uses if the case does not say.
const INPUT_TOKENS: u64 = 1_000;
const OUTPUT_TOKENS: u64 = 100;

pub struct Case {
    pub(super) task: Subject,
    pub(super) files: Files,
    pub(super) settings: Settings,
    pub(super) caps: Caps,
    pub(super) attempts: Vec<Attempt>,
    pub(super) guards: Vec<Check>,
    /// The results of commands, whether a policy or the model asks for them.
    pub(super) commands: Vec<(String, ToolResult)>,
    pub(super) turns: Vec<ScriptedTurn>,
    pub(super) inquiry: ScriptedInquiry,
    pub(super) expect: Expect,
}

/// What comes of one request to the model.
pub(super) struct ScriptedTurn {
    pub reply: Result<Reply, Stop>,
    /// For each call, the output that the case gives it, if any.
    pub outputs: Vec<Option<ToolResult>>,
    pub elapsed_ms: u64,
}

/// A project's case files in order, of which there is at least one, and whatever else lies among them.
pub fn find_cases(project: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let folder = project.join(CASES);
    let listing = fs::read_dir(&folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listing.with_context(|| format!("there are no cases in {}", folder.display()))?;
    paths.retain(|path| path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")));
    paths.sort();
    let is_case = |path: &PathBuf| {
        path.extension().is_some_and(|ending| ["yaml", "yml"].iter().any(|known| ending.eq_ignore_ascii_case(known)))
    };
    let (cases, others): (Vec<_>, _) = paths.into_iter().partition(is_case);
    ensure!(!cases.is_empty(), "there are no cases in {}; each is a .yaml file", folder.display());
    Ok((cases, others))
}

impl Case {
    pub fn read(path: &Path) -> Result<Self> {
        let text = input::read(path, yaml::MAX_BYTES)?.with_context(|| format!("{} is gone", path.display()))?;
        Self::parse(&path.to_string_lossy(), &text)
    }

    pub(super) fn parse(name: &str, text: &str) -> Result<Self> {
        let root = yaml::parse(name, text)?;
        ensure!(!root.is_null(), "{name} is empty");
        only(&root, &KEYS)?;
        let list = |key| root.get(key).map_or(Ok(&[][..]), Node::items);
        let task = task(required(&root, "task")?)?;
        let (guards, commands): (Vec<_>, Vec<_>) = list("steps")?.iter().partition(|step| step.get("guard").is_some());
        Ok(Self {
            files: Files::read(&root)?,
            settings: root.section("settings")?.map(typed).transpose()?.unwrap_or_default(),
            caps: root.get("caps").map(caps).transpose()?.unwrap_or_default(),
            attempts: (1..).zip(list("attempts")?).map(|(n, node)| attempt(n, node, &task)).collect::<Result<_>>()?,
            guards: guards.into_iter().map(guard).collect::<Result<_>>()?,
            commands: commands.into_iter().map(command).collect::<Result<_>>()?,
            turns: list("replies")?.iter().map(turn).collect::<Result<_>>()?,
            inquiry: ScriptedInquiry::read(&root)?,
            expect: Expect::read(required(&root, "expect")?)?,
            task,
        })
    }
}

fn task(node: &Node) -> Result<Subject> {
    let criteria = required(only(node, &["id", "title", "criteria"])?, "criteria")?;
    let task = Subject {
        id: optional_text(node, "id")?.unwrap_or_else(|| "case".into()),
        title: optional_text(node, "title")?.unwrap_or_default(),
        criteria: criteria.one_or_many().iter().map(whole_text).collect::<Result<_>>()?,
    };
    let is_usable = !task.criteria.is_empty() && task.criteria.iter().all(|criterion| !criterion.trim().is_empty());
    ensure!(is_usable, criteria.remark("expected one or more criteria, and no blank one"));
    Ok(task)
}

/// The names and units are those of `caps` in a stored verdict.
fn caps(node: &Node) -> Result<Caps> {
    let mut caps = serde_json::to_value(Caps::default())?;
    let names = caps.as_object().into_iter().flat_map(|caps| caps.keys()).filter(|name| *name != "sources");
    only(node, &names.map(String::as_str).collect::<Vec<_>>())?;
    for (name, value) in node.entries()? {
        caps[name] = value.to_json();
        serde_json::from_value::<Caps>(caps.clone()).map_err(|error| value.error(error))?;
    }
    Ok(serde_json::from_value(caps)?)
}

fn attempt(place: u32, node: &Node, task: &Subject) -> Result<Attempt> {
    only(node, &["outcome", "reason", "score", "statuses", "same_criteria", "same_tree"])?;
    let statuses = node.get("statuses").map_or(&[][..], Node::one_or_many);
    Ok(Attempt {
        run: format!("attempt-{place}"),
        outcome: word(required(node, "outcome")?)?,
        reason: optional_text(node, "reason")?,
        score: number(node, "score")?,
        statuses: statuses.iter().map(word).collect::<Result<_>>()?,
        criteria_sha256: if flag(node, "same_criteria", true)? { task.criteria_sha256() } else { String::new() },
        // Empty stands for the case's own tree, whose id is not known yet.
        tree: if flag(node, "same_tree", false)? { String::new() } else { "another".into() },
    })
}

fn result(step: &Node) -> Result<ToolResult> {
    only(step, &["guard", "command", "exit_code", "output", "truncated", "timed_out"])?;
    let timed_out = flag(step, "timed_out", false)?;
    Ok(ToolResult {
        state: if timed_out { ToolState::TimedOut } else { ToolState::Done },
        exit_code: Some(number(step, "exit_code")?.unwrap_or(0)).filter(|_| !timed_out),
        output: optional_text(step, "output")?.unwrap_or_default(),
        truncated: flag(step, "truncated", false)?,
    })
}

fn command(step: &Node) -> Result<(String, ToolResult)> {
    let answer = result(step)?;
    Ok((required(step, "command")?.text()?.into(), answer))
}

fn guard(step: &Node) -> Result<Check> {
    let ToolResult { exit_code, output, truncated, .. } = result(step)?;
    let state = match exit_code {
        Some(0) => CheckState::Passed,
        Some(_) => CheckState::Failed,
        None => CheckState::Missing,
    };
    let (id, command) = (required(step, "guard")?.text()?.into(), optional_text(step, "command")?);
    Ok(Check { stage: "guards".into(), id, state, command, exit_code, output, truncated, reports: Vec::new() })
}

fn turn(node: &Node) -> Result<ScriptedTurn> {
    let text = if node.is_map() { optional_text(only(node, &REPLY_KEYS)?, "text")? } else { Some(whole_text(node)?) };
    let commands = node.get("run").map_or(&[][..], Node::one_or_many).iter();
    let commands =
        commands.map(|command| Ok(("run_command".into(), json!({"cmd": command.text()?}).to_string(), None)));
    let others = node.get("calls").map_or(&[][..], Node::one_or_many).iter().map(call);
    let (mut calls, mut outputs) = (Vec::new(), Vec::new());
    for asked in commands.chain(others) {
        let (name, arguments, output) = asked?;
        calls.push(Call { id: format!("call-{}", calls.len()), name, arguments });
        outputs.push(output);
    }
    let usage = Usage {
        input_tokens: number(node, "input_tokens")?.unwrap_or(INPUT_TOKENS),
        output_tokens: number(node, "output_tokens")?.unwrap_or(OUTPUT_TOKENS),
        cost: number(node, "cost")?,
        ..Usage::default()
    };
    let (text, finish) = (text.unwrap_or_default(), node.get("finish").map_or(Ok(Finish::Stop), typed)?);
    let reply = match optional_text(node, "stop")? {
        Some(reason) => Err(Stop::new(&reason, text)),
        None => Ok(Reply { wire: json!({"content": text, "calls": calls}), text, calls, finish, usage }),
    };
    Ok(ScriptedTurn { reply, outputs, elapsed_ms: number(node, "elapsed_ms")?.unwrap_or(0) })
}

/// A call's tool, its arguments as JSON text, and the output that it is given.
fn call(node: &Node) -> Result<(String, String, Option<ToolResult>)> {
    let tool = required(only(node, &["tool", "arguments", "output"])?, "tool")?.text()?.into();
    let arguments =
        node.get("arguments").map(|given| given.scalar().map_or_else(|| given.to_json().to_string(), String::from));
    let output = optional_text(node, "output")?.map(|output| ToolResult::new(ToolState::Done, output));
    Ok((tool, arguments.unwrap_or_else(|| "{}".into()), output))
}
