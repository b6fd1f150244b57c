//! One task's mapping, to and from a [`Task`]. A fault in one task leaves the others usable.

use anyhow::{Result, anyhow, bail};
use gitreins_system::input;

use super::prose::Prose;
use super::{Task, TaskStatus};
use crate::yaml::Node;

const KEYS: [&str; 7] = ["id", "title", "criteria", "status", "created_at", "completed_at", "depends_on"];
const KEPT_COMMENT: &str = "the text after `#` is read as part of the criterion, though gitreins would drop it; \
    put the criterion in quotes, and a comment on its own line";
const SPLIT: &str = "a parenthesis, backtick or quote does not close, and in `[ ]` every comma ends a criterion; \
    put the criterion in quotes";
const NO_CRITERION: &str = "this is read as an unknown key and is not judged; \
    if it is a criterion, list it under `criteria:` and begin it with `- `";

pub struct Entry {
    pub node: Node,
    /// As much as could be read.
    pub task: Task,
    /// Why the task must not be judged.
    pub fault: Option<String>,
}

impl Entry {
    /// An error only if the task has no id.
    pub fn read(node: &Node, prose: &Prose) -> Result<Self> {
        let id = node.pair("id").map(|(_, id)| id.text()).transpose()?.map(str::trim).filter(|id| !id.is_empty());
        let id = id.ok_or_else(|| node.error("this task has no id; begin each task with `- id: NAME`"))?;
        let mut task = Task { id: id.into(), ..Task::default() };
        let fault = fill(&mut task, node, prose).err().map(|error| format!("{error:#} (task {id})"));
        Ok(Self { node: node.clone(), task, fault })
    }

    pub fn sound(&self) -> Result<&Task> {
        self.fault.as_ref().map_or(Ok(&self.task), |fault| Err(anyhow!("{fault}")))
    }

    pub fn into_listed(mut self) -> Task {
        self.task.warnings.extend(self.fault);
        self.task
    }
}

fn fill(task: &mut Task, node: &Node, prose: &Prose) -> Result<()> {
    let text = |key| node.get(key).map_or(Ok(""), Node::text).map(str::to_owned);
    let many = |key| node.get(key).map_or(&[][..], Node::one_or_many);
    task.title = text("title")?;
    task.status =
        node.get("status").map_or(Ok(TaskStatus::Pending), |status| read_status(status, &mut task.warnings))?;
    task.created_at = text("created_at")?;
    task.completed_at = Some(text("completed_at")?).filter(|time| !time.is_empty());
    for other in many("depends_on") {
        task.depends_on.extend(Some(other.text()?.trim().to_owned()).filter(|id| !id.is_empty()));
    }
    let mut is_flow_list = None;
    for item in many("criteria") {
        let text = criterion(item)?;
        let is_bare = item.is_plain() || !item.pairs().is_empty();
        if is_bare && !is_balanced(&text) && *is_flow_list.get_or_insert_with(|| has_brackets(node, prose)) {
            bail!(item.remark(SPLIT));
        }
        task.criteria.push(text);
        if prose.kept_a_comment(item.line()) {
            task.warnings.push(item.remark(KEPT_COMMENT));
        }
    }
    check_keys(node, &mut task.warnings)
}

/// Unknown keys are anyone's to add, but some are slips.
fn check_keys(node: &Node, warnings: &mut Vec<String>) -> Result<()> {
    let (mut is_next_to_criteria, mut follows_criteria) = (false, false);
    for (key, value) in node.entries()? {
        // `-add: sums`, or the wrapped end of a criterion, at the indentation of the task's keys.
        let is_prose = key.starts_with(['-', '–', '—', '•']) || (is_next_to_criteria && key.split(' ').count() > 2);
        if is_prose {
            bail!(
                value.remark("this looks like criterion text; begin a criterion with `- ` and indent its later lines")
            );
        }
        let is_unknown = !KEYS.contains(&key);
        let rivals_criteria = node.get("criteria").is_some() && is_named_like_criteria(key);
        if is_unknown && (rivals_criteria || (follows_criteria && reads_as_a_sentence(key, value))) {
            warnings.push(value.remark(NO_CRITERION));
        }
        is_next_to_criteria = key == "criteria";
        follows_criteria = is_next_to_criteria || (follows_criteria && is_unknown);
    }
    for missing in KEYS.into_iter().filter(|key| node.get(key).is_none()) {
        let slip = node.entries()?.find(|(key, _)| !KEYS.contains(key) && input::nearest(key, [missing]).is_some());
        warnings
            .extend(slip.map(|(_, value)| value.remark(format!("unknown key, ignored; did you mean `{missing}`?"))));
    }
    Ok(())
}

fn is_named_like_criteria(key: &str) -> bool {
    key.to_lowercase().contains("criteri") || input::nearest(key, ["criteria"]).is_some()
}

/// `Output: is sorted`, as opposed to a field such as `owner: sam`.
fn reads_as_a_sentence(key: &str, value: &Node) -> bool {
    let is_a_field = key.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "_-".contains(c));
    !is_a_field || value.scalar().is_some_and(|text| text.trim().contains(' '))
}

fn is_balanced(text: &str) -> bool {
    let count = |sign| text.matches(sign).count();
    count('(') == count(')') && count('`') % 2 == 0 && count('"') % 2 == 0
}

/// Whether the task's criteria are written as `[a, b]`.
fn has_brackets(task: &Node, prose: &Prose) -> bool {
    let first = |node: &Node| prose.text.lines().nth(node.line().checked_sub(1)?)?.chars().nth(node.column());
    task.get("criteria").and_then(first) == Some('[')
}

/// An unknown status is not complete, so it can open no gate.
fn read_status(node: &Node, warnings: &mut Vec<String>) -> Result<TaskStatus> {
    Ok(match node.text()?.trim().to_lowercase().replace(['-', ' '], "_").as_str() {
        "pending" | "" => TaskStatus::Pending,
        "in_progress" => TaskStatus::InProgress,
        "complete" | "completed" => TaskStatus::Complete,
        _ => {
            warnings.push(node.remark("not `pending`, `in_progress` or `complete`, so it is read as pending"));
            TaskStatus::Pending
        }
    })
}

/// [`Prose`] has made text of every criterion that stands on its own line. Those in brackets are as YAML reads them.
pub fn criterion(item: &Node) -> Result<String> {
    let whole = |part: &Node| match part.scalar() {
        _ if part.ends_at_comment() => {
            Err(part.error("YAML would drop the text after `#`; put the criterion in quotes"))
        }
        Some(text) => Ok(text.to_owned()),
        None => Err(part.error("a criterion must be text; put it in quotes")),
    };
    let text = match item.pairs() {
        [(before, after)] => format!("{}: {}", whole(before)?, whole(after)?),
        _ => whole(item)?,
    };
    if text.trim().is_empty() {
        bail!(item.remark("a criterion is blank; give it text or remove its line"));
    }
    Ok(text)
}

/// A new task's mapping, in gitreins's order.
pub fn node(task: &Task) -> Node {
    let list = |texts: &[String]| texts.iter().map(|text| Node::from(text.as_str())).collect::<Node>();
    Node::default()
        .with("id", Some(task.id.as_str().into()))
        .with("title", Some(task.title.as_str().into()))
        .with("criteria", Some(list(&task.criteria)))
        .with("status", Some(task.status.name().into()))
        .with("created_at", Some(task.created_at.as_str().into()))
        .with("depends_on", (!task.depends_on.is_empty()).then(|| list(&task.depends_on)))
}
