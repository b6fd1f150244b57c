//! Reads the tasks file and applies one edit to it.
//!
//! An edit replaces only the lines that it is about, which keeps comments and layout. Where that cannot work (a file
//! in JSON style, a task that holds an anchor), the whole file is written anew from its data. Either way the new
//! text is parsed, and must hold exactly the data that was meant, before it replaces the old.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gitreins_system::disk;
use gitreins_system::input;

use super::FILE;
use super::entry::Entry;
use super::prose::Prose;
use crate::yaml::{self, Node, after_dash, has_content, indent};

/// A change to the task at an index, or a new task.
pub enum Edit {
    Append(Node),
    Replace(usize, Node),
    /// Sets fields, and removes those that are `None`.
    Set(usize, Vec<(&'static str, Option<Node>)>),
    Remove(usize),
}

pub struct TaskFile {
    path: PathBuf,
    text: String,
    has_crlf: bool,
    root: Node,
    pub entries: Vec<Entry>,
    /// The indexes of the entries that have each id.
    by_id: HashMap<String, Vec<usize>>,
}

/// Lines to replace, counted from 0, and the whole lines that take their place.
type Splice = (Range<usize>, String);

impl TaskFile {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, &input::read_bytes(path, yaml::MAX_BYTES)?.unwrap_or_default())
    }

    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        let text = input::decode(bytes).with_context(|| format!("cannot read {FILE}"))?.into_owned();
        let prose = Prose::quote(&text);
        let root = yaml::parse(FILE, &prose.text)?;
        let mut entries =
            task_nodes(&root)?.iter().map(|node| Entry::read(node, &prose)).collect::<Result<Vec<_>>>()?;
        let mut by_id = HashMap::<String, Vec<usize>>::new();
        for at in 0..entries.len() {
            let same = by_id.entry(entries[at].task.id.clone()).or_default();
            if let Some(&first) = same.first() {
                let (id, line) = (&entries[at].task.id, entries[first].node.line());
                let fault = format!("duplicate id {id}, also on line {line}; rename or remove one of the two tasks");
                entries[at].fault = Some(entries[at].node.remark(fault));
            }
            same.push(at);
        }
        let has_crlf = bytes.split(|&byte| byte == b'\n').next().is_some_and(|line| line.ends_with(b"\r"));
        Ok(Self { path: path.into(), text, has_crlf, root, entries, by_id })
    }

    /// The index of the task with this id. An error if there are several.
    pub fn position(&self, id: &str) -> Result<Option<usize>> {
        let same = self.by_id.get(id).map_or(&[][..], Vec::as_slice);
        if let Some(&second) = same.get(1) {
            self.entries[second].sound()?;
        }
        Ok(same.first().copied())
    }

    pub fn write(&self, edit: &Edit) -> Result<()> {
        let meant = self.edited(edit).to_yaml(0);
        let reads_as_meant =
            |text: &str| yaml::parse(FILE, &Prose::quote(text).text).map(|root| root.to_yaml(0) == meant);
        let mut text = match self.spliced(edit).filter(|text| reads_as_meant(text).unwrap_or(false)) {
            Some(text) => text,
            None => {
                let sound = reads_as_meant(&meant).context("the change is not saved")?;
                ensure!(sound, "cannot change {FILE} without altering other tasks; make this change by hand");
                meant
            }
        };
        if self.has_crlf {
            text = text.replace('\n', "\r\n");
        }
        let limit = input::size(yaml::MAX_BYTES);
        ensure!(text.len() <= yaml::MAX_BYTES, "{FILE} would pass the limit of {limit}; delete finished tasks");
        disk::write_atomic(&self.path, text.as_bytes())
    }

    fn edited(&self, edit: &Edit) -> Node {
        let mut tasks: Vec<Node> = self.entries.iter().map(|entry| entry.node.clone()).collect();
        match edit {
            Edit::Append(task) => tasks.push(task.clone()),
            Edit::Replace(at, task) => tasks[*at] = task.clone(),
            Edit::Set(at, fields) => {
                fields.iter().for_each(|(key, value)| tasks[*at] = tasks[*at].with(key, value.clone()));
            }
            Edit::Remove(at) => drop(tasks.remove(*at)),
        }
        self.root.with("tasks", Some(tasks.into_iter().collect()))
    }

    /// The text with the edit made in place, as far as the layout can be told.
    fn spliced(&self, edit: &Edit) -> Option<String> {
        let lines = Lines(self.text.lines().collect());
        let item = |task: &Node, dash: usize| Node::from_iter([task.clone()]).to_yaml(dash);
        let place = |at: usize| lines.item(self.entries[at].node.line());
        let heading = self.root.pair("tasks").map(|(key, _)| key.line().saturating_sub(1));
        let splices = match (edit, self.entries.len()) {
            (Edit::Append(task), 0) => match heading {
                Some(line) => vec![lines.heading(line, "", &item(task, indent(lines.0.get(line)?)))?],
                None => vec![(lines.0.len()..lines.0.len(), format!("tasks:\n{}", item(task, 0)))],
            },
            (Edit::Append(task), count) => {
                let (last, dash) = place(count - 1)?;
                vec![(last.end..last.end, item(task, dash))]
            }
            (Edit::Replace(at, task), _) => place(*at).map(|(old, dash)| vec![(old, item(task, dash))])?,
            // gitreins cannot read `tasks:` with nothing after it.
            (Edit::Remove(at), 1) => vec![lines.heading(heading?, " []", "")?, (place(*at)?.0, String::new())],
            (Edit::Remove(at), _) => vec![(place(*at)?.0, String::new())],
            (Edit::Set(at, fields), _) => {
                let end = place(*at)?.0.end;
                let set = |(key, value): &(&str, Option<Node>)| lines.field(&self.entries[*at].node, end, key, value);
                fields.iter().map(set).collect::<Option<_>>()?
            }
        };
        lines.apply(splices)
    }
}

fn task_nodes(root: &Node) -> Result<&[Node]> {
    let Ok(mut keys) = root.entries() else {
        bail!(root.remark("the file must begin with `tasks:`, and list each task under it as `- id: NAME`"));
    };
    if root.pair("tasks").is_none()
        && let Some((_, value)) = keys.find(|(key, _)| *key == "id" || input::nearest(key, ["tasks"]).is_some())
    {
        bail!(value.remark("unknown key; did you mean to list the tasks under `tasks:`?"));
    }
    root.get("tasks").map_or(Ok(&[]), Node::items)
}

struct Lines<'a>(Vec<&'a str>);

impl Lines<'_> {
    /// From `first` to the last line that is indented beyond `parent`.
    fn block(&self, first: usize, parent: usize) -> Range<usize> {
        let within = |at: &usize| !has_content(self.0[*at]) || indent(self.0[*at]) > parent;
        let counts = |at: &usize| !self.0[*at].trim().is_empty() && indent(self.0[*at]) > parent;
        first..(first + 1..self.0.len()).take_while(within).filter(counts).last().unwrap_or(first) + 1
    }

    /// The lines of the list item whose value begins on line `number`, and the column of its dash.
    fn item(&self, number: usize) -> Option<(Range<usize>, usize)> {
        let first = self.0.get(..number)?.iter().rposition(|line| after_dash(line).is_some())?;
        let dash = indent(self.0[first]);
        Some((self.block(first, dash), dash))
    }

    /// Gives the `tasks:` line a new value and lines to follow it.
    fn heading(&self, line: usize, value: &str, following: &str) -> Option<Splice> {
        let (key, rest) = self.0.get(line)?.split_once(':')?;
        Some((line..line + 1, format!("{key}:{value}{}\n{following}", trailing_comment(rest))))
    }

    /// Sets or removes a one-line field of `task`, whose lines end at `end`.
    fn field(&self, task: &Node, end: usize, key: &str, value: &Option<Node>) -> Option<Splice> {
        let column = task.pairs().first()?.0.column();
        let written = value.clone().map(|value| Node::default().with(key, Some(value)).to_yaml(column));
        let Some((name, _)) = task.pair(key) else {
            return Some((end..end, written.unwrap_or_default()));
        };
        let line = name.line().checked_sub(1)?;
        let (lead, old) = self.0.get(line)?.split_at_checked(column)?;
        let new = written.map(|written| format!("{lead}{}{}\n", written.trim(), trailing_comment(old)));
        Some((line..line + 1, new.unwrap_or_default()))
    }

    fn apply(&self, mut splices: Vec<Splice>) -> Option<String> {
        splices.sort_by_key(|(range, _)| range.start);
        splices.push((self.0.len()..self.0.len(), String::new()));
        let (mut text, mut copied) = (String::new(), 0);
        for (range, new) in splices {
            text.extend(self.0.get(copied..range.start)?.iter().flat_map(|line| [line, "\n"]));
            text += &new;
            copied = range.end;
        }
        Some(text)
    }
}

/// A line's comment, with the space before it.
fn trailing_comment(line: &str) -> &str {
    line.find(" #").map_or("", |at| &line[line[..at].trim_end().len()..])
}
