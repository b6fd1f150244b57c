//! Makes a case from a recorded run. The case is written only if it gives the recorded result by itself.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use gitreins_core::caps::Caps;
use gitreins_core::change::{Kind, Side};
use gitreins_core::check::{Check, CheckState};
use gitreins_core::model::{Call, Finish, Reply};
use gitreins_core::policy::{Member, Trace};
use gitreins_core::run::{Event, Recording, Start};
use gitreins_core::task::Attempt;
use gitreins_core::tool::{ToolCall, ToolResult, ToolState};
use gitreins_git::{Change, Repo};
use gitreins_judge::policy::Runtime;
use gitreins_judge::policy::archive::Archive;
use gitreins_project::config::Config;
use gitreins_project::history::{Run, Store};
use gitreins_system::disk;
use serde_json::{Map, Value, json};

use super::case::Case;
use super::{CASES, emit};
use crate::secrets;

/// Writes the case into `project`, and returns its path. `tested` is the stack that the case is meant for.
pub fn case_from_run(repo: &Repo, runtime: &Runtime, run: &str, tested: &[Member], project: &Path) -> Result<PathBuf> {
    let store = Store::open(repo, &Config::load(repo)?.history)?;
    let run = store.find(run)?;
    let path = project.join(CASES).join(format!("run-{}.yaml", run.id));
    ensure!(path.symlink_metadata().is_err(), "{} exists already", path.display());
    let make = || {
        let recording = store.recording(&run)?.context("it has no journal on this machine")?;
        let change = store.change(&recording)?;
        let recorded = Archive::new(runtime).stack(&change, &recording.start.policies)?;
        text(&run, &recording, &change, &recorded, tested)
    };
    let text = make().with_context(|| format!("cannot make a case from the run {}", run.id))?;
    disk::write_atomic(&path, text.as_bytes())?;
    Ok(path)
}

fn text(
    run: &Run,
    recording: &Recording,
    change: &Rc<Change>,
    recorded: &[Member],
    tested: &[Member],
) -> Result<String> {
    let namesake = recorded
        .iter()
        .find(|member| tested.first().is_some_and(|it| it.policy.about.name == member.policy.about.name));
    let names: Vec<&str> = recorded.iter().map(|member| member.policy.about.name.as_str()).collect();
    let (steps, replies) = script(recording);
    let Start { task, caps, attempts, .. } = &recording.start;
    let mut case = json!({
        "task": task, "before": {}, "after": {},
        "settings": namesake.map(|member| &member.settings),
        "caps": unusual_caps(caps)?,
        "attempts": attempts.iter().map(|earlier| attempt(earlier, &recording.start)).collect::<Vec<_>>(),
        "steps": steps, "replies": replies,
        "expect": tidy(json!({"outcome": run.outcome, "statuses": run.statuses, "reason": run.reason})),
    });
    let for_inquiries = super::inquiry::from_recording(recording, tidy);
    for_inquiries.as_object().into_iter().flatten().for_each(|(key, value)| case[key] = value.clone());
    let written = |case: &Value| {
        let header = format!("# From the run {}. `expect` is what {} decided.\n", run.id, names.join(" + "));
        let text = header + &emit::to_yaml(&tidy(case.clone()));
        Case::parse("the case", &text).map(|case| (text, case))
    };
    let consulted = consulted(&written(&case)?.1, change, [recorded, tested])?;
    let mut differences = Vec::new();
    // A policy may decide by the list of paths alone, so the second try names every file.
    for name_all in [false, true] {
        (case["before"], case["after"]) = files(change, &consulted, name_all)?;
        let (text, case) = written(&case)?;
        differences = case.play(recorded, &case.files.store()?.change)?.differences;
        if differences.is_empty() {
            return Ok(text);
        }
    }
    bail!(
        "it rests on something that a case cannot hold, such as a signal, a later pipeline step or a secret ({})",
        differences.join("; ")
    )
}

/// The paths that these stacks look at when the case is played on the whole recorded change.
fn consulted(case: &Case, change: &Rc<Change>, stacks: [&[Member]; 2]) -> Result<BTreeSet<String>> {
    let trace = Trace::default();
    for stack in stacks {
        let traced: Vec<_> =
            stack.iter().map(|member| Member { trace: Some(trace.clone()), ..member.clone() }).collect();
        case.play(&traced, change)?;
    }
    Ok(trace.paths())
}

/// `before` and `after`: the changed and the consulted files, and with `name_all` the rest as empty ones.
fn files(change: &Change, consulted: &BTreeSet<String>, name_all: bool) -> Result<(Value, Value)> {
    let changed: BTreeSet<&String> = change.paths()?.iter().map(|changed| &changed.path).collect();
    let tree = |side| {
        let mut files = Map::new();
        for entry in change.files(side)? {
            let path = entry.path();
            let is_consulted = consulted.contains(&path);
            if is_consulted || changed.contains(&path) {
                let bytes =
                    if entry.kind() == Kind::Submodule { None } else { change.objects.require(&entry.id)?.bytes };
                let content = match (entry.kind(), bytes.map(String::from_utf8)) {
                    (Kind::Symlink, Some(Ok(target))) => json!({"link": target}),
                    (_, Some(Ok(text))) if is_consulted || !text.contains('\0') => secrets::redact(&text).into(),
                    (_, Some(Err(binary))) if is_consulted => json!({"hex": hex::encode(binary.as_bytes())}),
                    // Nobody read these bytes, so any others that differ when they do will serve.
                    _ => json!({"hex": format!("00{}", entry.id)}),
                };
                files.insert(path, content);
            } else if name_all {
                files.insert(path, "".into());
            }
        }
        anyhow::Ok(files)
    };
    let (before, mut after) = (tree(Side::Base)?, tree(Side::Snapshot)?);
    let deleted: Vec<String> = before.keys().filter(|path| !after.contains_key(*path)).cloned().collect();
    after.retain(|path, content| before.get(path) != Some(content));
    after.extend(deleted.into_iter().map(|path| (path, Value::Null)));
    Ok((before.into(), after.into()))
}

/// An object without the fields that say nothing.
fn tidy(mut object: Value) -> Value {
    let is_empty = |value: &Value| [Value::Null, json!([]), json!({}), json!("")].contains(value);
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !is_empty(value)));
    object
}

fn unusual_caps(caps: &Caps) -> Result<Value> {
    let usual = serde_json::to_value(Caps::default())?;
    let mut caps = serde_json::to_value(Caps { sources: Default::default(), ..caps.clone() })?;
    caps.as_object_mut().into_iter().for_each(|caps| caps.retain(|name, value| usual[name] != *value));
    Ok(caps)
}

fn attempt(earlier: &Attempt, start: &Start) -> Value {
    tidy(json!({
        "outcome": earlier.outcome, "reason": earlier.reason, "score": earlier.score, "statuses": earlier.statuses,
        "same_criteria": earlier.criteria_sha256 == start.criteria_sha256, "same_tree": earlier.tree == start.trees.tree,
    }))
}

/// `steps` and `replies`.
fn script(recording: &Recording) -> (Vec<Value>, Vec<Value>) {
    let (mut steps, mut replies, mut unanswered) = (Vec::new(), Vec::new(), VecDeque::new());
    for entry in &recording.entries {
        match &entry.event {
            Event::Opened(opening) => steps.extend(opening.checks.iter().filter_map(guard_step)),
            Event::Ran { command, answer } => steps.push(command_step(command, answer)),
            Event::Replied { reply, .. } => {
                replies.push(turn(reply, entry.ms));
                unanswered = reply.calls.iter().enumerate().collect();
            }
            Event::Answered(answer) => {
                let Some(((place, call), turn)) = unanswered.pop_front().zip(replies.last_mut()) else { continue };
                match (ToolCall::parse(call, recording.start.task.criteria.len()), answer.state) {
                    (_, ToolState::Refused | ToolState::Error) | (Ok(ToolCall::Record { .. }), _) => {}
                    (Ok(ToolCall::Run { command }), _) => steps.push(command_step(&command, answer)),
                    _ => turn["calls"][place]["output"] = answer.output.as_str().into(),
                }
            }
            Event::Halted(stop) => replies.push(json!({"stop": stop.reason, "text": stop.message})),
            Event::Tried { .. } | Event::Asked { .. } | Event::Overflowed { .. } | Event::Closed(_) => {}
        }
    }
    (steps, replies)
}

fn guard_step(check: &Check) -> Option<Value> {
    let exit_code = match check.state {
        CheckState::Passed => Some(0),
        CheckState::Failed => check.exit_code.filter(|&code| code != 0).or(Some(1)),
        CheckState::Missing => None,
        CheckState::Skipped => return None,
    };
    Some(tidy(json!({
        "guard": check.id, "command": check.command, "exit_code": exit_code, "output": check.output,
        "truncated": check.truncated.then_some(true), "timed_out": exit_code.is_none().then_some(true),
    })))
}

fn command_step(command: &str, answer: &ToolResult) -> Value {
    tidy(json!({
        "command": command, "exit_code": answer.exit_code, "output": answer.output,
        "truncated": answer.truncated.then_some(true), "timed_out": answer.exit_code.is_none().then_some(true),
    }))
}

fn turn(reply: &Reply, elapsed_ms: u64) -> Value {
    let call = |call: &Call| json!({"tool": call.name, "arguments": call.arguments});
    tidy(json!({
        "text": reply.text, "calls": reply.calls.iter().map(call).collect::<Vec<_>>(),
        "finish": Some(reply.finish).filter(|&finish| finish != Finish::Stop),
        "input_tokens": reply.usage.input_tokens, "output_tokens": reply.usage.output_tokens,
        "cost": reply.usage.cost, "elapsed_ms": elapsed_ms,
    }))
}
