//! The `pipeline` section, read into stages that can run without further complaint.

use std::time::Duration;

use anyhow::{Result, bail};
use gitreins_project::config::parse_duration;
use gitreins_project::yaml::Node;
use gitreins_system::input::nearest;

use super::condition::Condition;
use super::script::Script;
use super::stage::{Action, Guard, Stage, Step};
use super::template::Template;

/// The most stages in a pipeline, and the most steps in a stage.
const MAX_ENTRIES: usize = 200;

const STAGE_KEYS: [&str; 2] = ["steps", "parallel"];
const COMMON_KEYS: [&str; 7] = ["id", "name", "description", "type", "on", "condition", "on_fail"];
const ACTION_KEYS: [&str; 8] = ["run", "timeout", "env", "format", "prompt_template", "model", "tools", "mode"];
const CAP_KEYS: [&str; 8] = [
    "max_iterations",
    "max_time",
    "max_input_tokens",
    "max_output_tokens",
    "tool_call_weight",
    "max_cost",
    "max_prompt_tokens",
    "max_tokens_per_call",
];
const JUDGING: &str = "pre-eval";
const TRIGGERS: [&str; 6] = [JUDGING, "pre-commit", "commit-msg", "post-commit", "pre-push", "pre-merge"];

/// What a config says about the pipeline.
#[derive(Default)]
pub struct Pipeline {
    /// The stages that a judgement triggers; `None` if the config lists no stage at all.
    pub stages: Option<Vec<Stage>>,
    /// The `ai_eval` steps among them that set a cap.
    pub cap_nodes: Vec<Node>,
    pub warnings: Vec<String>,
}

impl Pipeline {
    pub fn read(document: &Node) -> Result<Self> {
        let mut pipeline = Self::default();
        let Some(section) = document.section("pipeline")? else { return Ok(pipeline) };
        pipeline.warnings = section.unknown_keys(&["stages"]);
        let (mut stages, mut earlier) = (Vec::new(), Vec::new());
        for node in entries(section.get("stages"))? {
            let id = id_of(node, "stage", &earlier)?;
            let caps_before = pipeline.cap_nodes.len();
            let stage = pipeline.stage(node, &id, &earlier)?;
            if is_for_judging(node)? {
                stages.push(stage);
            } else {
                pipeline.cap_nodes.truncate(caps_before);
            }
            earlier.push(id);
        }
        pipeline.stages = (!earlier.is_empty()).then_some(stages);
        Ok(pipeline)
    }

    fn stage(&mut self, node: &Node, id: &str, earlier: &[String]) -> Result<Stage> {
        let listed = entries(node.get("steps"))?;
        let as_a_step = if listed.is_empty() { [&ACTION_KEYS[..], &CAP_KEYS].concat() } else { Vec::new() };
        self.warnings.extend(node.unknown_keys(&[&STAGE_KEYS[..], &COMMON_KEYS, &as_a_step].concat()));
        let (mut steps, mut ids) = (Vec::new(), Vec::new());
        if listed.is_empty() {
            steps.push(Step::plain(id, self.action(node, earlier)?));
        } else if let Some(own) = node.get("run").or(node.get("type").filter(|kind| kind.scalar() != Some("script"))) {
            return Err(own.error("a stage with `steps` runs only those; make this one of its steps"));
        }
        for step in listed {
            if let Some(nested) = step.get("steps") {
                return Err(nested.error("steps cannot have steps of their own; make this a stage"));
            }
            self.warnings.extend(step.unknown_keys(&[&COMMON_KEYS[..], &ACTION_KEYS, &CAP_KEYS].concat()));
            let id = id_of(step, "step", &ids)?;
            ids.push(id.clone());
            let (condition, continues) = (condition_of(step, earlier)?, continues(step)?);
            steps.push(Step { id, condition, continues, action: self.action(step, earlier)? });
        }
        let parallel = node.get("parallel").map(Node::boolean).transpose()?.unwrap_or(false);
        Ok(Stage { id: id.into(), condition: condition_of(node, earlier)?, parallel, steps })
    }

    fn action(&mut self, node: &Node, earlier: &[String]) -> Result<Action> {
        let kind = node.get("type").map(|kind| one_of(kind, &["script", "ai_eval", "output", "commit_audit"]));
        match kind.transpose()? {
            Some("ai_eval") => {
                if CAP_KEYS.iter().any(|key| node.get(key).is_some()) {
                    self.cap_nodes.push(node.clone());
                }
                let prompt = written(node, "prompt_template")?;
                let prompt = prompt.map(|prompt| prompt.parsed(|text| Template::parse_prompt(text, earlier)));
                Ok(Action::Eval { prompt: prompt.transpose()? })
            }
            Some("output") => Ok(Action::Output(match node.get("format") {
                Some(format) => format.parsed(|text| Template::parse(text, earlier))?,
                None => Template::parse("{{ stages }}", earlier)?,
            })),
            Some("commit_audit") => Ok(Action::Guard(Guard::Unsupported)),
            _ => script(node, earlier),
        }
    }
}

fn script(node: &Node, earlier: &[String]) -> Result<Action> {
    let Some(run) = written(node, "run")? else {
        return Err(node.error("nothing to run; give a `run` command, `steps`, or another `type`"));
    };
    let script = run.parsed(|text| Script::compile(Template::parse(text, earlier)?))?;
    let mut env = Vec::new();
    for (name, value) in node.get("env").map(Node::entries).transpose()?.into_iter().flatten() {
        if name.is_empty() || name.contains(['=', '\0']) {
            return Err(value.error("this is not the name of an environment variable"));
        }
        env.push((name.to_owned(), value.parsed(|text| Template::parse(text, earlier))?));
    }
    env.sort_by(|(one, _), (other, _)| one.cmp(other));
    Ok(Action::Script { script, env, timeout: node.get("timeout").map(timeout).transpose()? })
}

/// The value of `key`, unless it is absent or blank.
pub fn written<'a>(node: &'a Node, key: &str) -> Result<Option<&'a Node>> {
    match node.get(key) {
        Some(value) if !value.text()?.trim().is_empty() => Ok(Some(value)),
        _ => Ok(None),
    }
}

pub fn timeout(node: &Node) -> Result<Duration> {
    node.parsed(|text| match parse_duration(text)? {
        Duration::ZERO => bail!("a timeout must be longer than zero, such as 90 or 10m"),
        limit => Ok(limit),
    })
}

/// A list of stages or steps.
fn entries(list: Option<&Node>) -> Result<&[Node]> {
    let Some(list) = list else { return Ok(&[]) };
    let items = list.items()?;
    if items.len() > MAX_ENTRIES {
        return Err(list.error(format!("more than the limit of {MAX_ENTRIES} entries")));
    }
    items.iter().try_for_each(|item| item.entries().map(drop))?;
    Ok(items)
}

/// Results are found again by id, so ids must differ.
fn id_of(node: &Node, noun: &str, taken: &[String]) -> Result<String> {
    let named = written(node, "id")?;
    let id = named.and_then(Node::scalar).map_or_else(|| format!("{noun}-{}", taken.len() + 1), |id| id.trim().into());
    if taken.contains(&id) {
        return Err(named.unwrap_or(node).error(format!("an earlier {noun} is also called `{id}`; rename one")));
    }
    Ok(id)
}

fn condition_of(node: &Node, earlier: &[String]) -> Result<Condition> {
    match written(node, "condition")? {
        Some(condition) => condition.parsed(|text| Condition::parse(text, earlier)),
        None => Ok(Condition::always()),
    }
}

fn continues(step: &Node) -> Result<bool> {
    let choice = step.get("on_fail").map(|node| one_of(node, &["continue", "block", "stop", "fail", "skip_remaining"]));
    Ok(choice.transpose()? == Some("continue"))
}

/// Other programs may have triggers of their own, but a slip for `pre-eval` would switch a stage off in silence.
fn is_for_judging(stage: &Node) -> Result<bool> {
    let Some(triggers) = stage.get("on") else { return Ok(true) };
    let mut judging = false;
    for trigger in triggers.one_or_many() {
        for name in trigger.text()?.split([',', ' ']) {
            if name != JUDGING && nearest(name, TRIGGERS) == Some(JUDGING) {
                return Err(trigger.error(format!("unknown trigger `{name}`; did you mean `{JUDGING}`?")));
            }
            judging |= name == JUDGING;
        }
    }
    Ok(judging)
}

fn one_of(node: &Node, choices: &[&'static str]) -> Result<&'static str> {
    node.parsed(|typed| match nearest(typed, choices.iter().copied()) {
        Some(choice) if choice.eq_ignore_ascii_case(typed.trim()) => Ok(choice),
        Some(choice) => bail!("unknown value `{typed}`; did you mean `{choice}`?"),
        None => bail!("unknown value `{typed}`; use one of: {}", choices.join(", ")),
    })
}
