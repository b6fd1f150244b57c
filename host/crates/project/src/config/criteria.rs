//! `criteria:`, the team's definition of done. It is part of the gate, so it comes from the base.

use std::fmt;

use anyhow::{Context, Result, ensure};
use gitreins_core::change::Side;
use gitreins_core::task::Subject;
use gitreins_git::Change;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::{Config, FILE, in_base};
use crate::tasks;
use crate::yaml::Node;

/// The keys under which an entry may give its sentence.
pub(crate) const TEXT_KEYS: [&str; 2] = ["text", "criterion"];
pub(crate) const WHEN: &str = "when";

/// One entry of the list.
#[derive(Debug, PartialEq)]
pub struct TeamCriterion {
    text: String,
    /// It joins only the runs that change one of these paths. With none, it joins every run.
    when: Vec<String>,
}

impl TeamCriterion {
    fn read(item: &Node) -> Result<Self> {
        let text = TEXT_KEYS.iter().find_map(|key| item.get(key));
        let Some(text) = text else {
            ensure!(item.pair(WHEN).is_none(), item.remark("`when` needs a criterion beside it, under `text`"));
            return Ok(Self { text: tasks::criterion(item)?, when: Vec::new() });
        };
        let other = item.entries()?.find(|(key, _)| !TEXT_KEYS.contains(key) && *key != WHEN);
        if let Some((key, value)) = other {
            return Err(value.error(format!("a criterion has `text` and `when`, but no `{key}`")));
        }
        let mut when = Vec::new();
        for path in item.get(WHEN).map_or(&[][..], Node::one_or_many) {
            let typed = patterns_in(path.text()?);
            if let Some(words) = typed.iter().find(|it| path.is_plain() && it.contains(' ')) {
                return Err(
                    path.error(format!("`{words}` has a space; write a list such as [a/, b/], or quote one path"))
                );
            }
            path.parsed(|_| matcher(&typed))?;
            when.extend(typed);
        }
        let lacks_paths = item.pair(WHEN).is_some() && when.is_empty();
        ensure!(!lacks_paths, item.remark("`when` names no path; list some, or leave it out for every change"));
        Ok(Self { text: tasks::criterion(text)?, when })
    }

    fn applies_to(&self, change: &Change) -> Result<bool> {
        if self.when.is_empty() {
            return Ok(true);
        }
        let paths = matcher(&self.when)?;
        Ok(change.paths()?.iter().any(|changed| paths.is_match(&changed.path)))
    }

    /// A warning if no file has one of its paths, which may be a slip that keeps it from ever joining a run.
    fn never_applies(&self, change: &Change) -> Result<Option<String>> {
        let paths = matcher(&self.when)?;
        let names_a_file = change.files(Side::Snapshot)?.iter().any(|file| paths.is_match(file.path()));
        Ok((!names_a_file).then(|| format!("no file has a path that `when` names in {FILE}: {}", self.when.join(", "))))
    }
}

impl fmt::Display for TeamCriterion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)?;
        if self.when.is_empty() { Ok(()) } else { write!(out, " (when {} changes)", self.when.join(" or ")) }
    }
}

/// People also put several patterns in one value, on lines of their own or with commas. Those in braces are a glob's.
fn patterns_in(value: &str) -> Vec<String> {
    let (mut patterns, mut depth) = (vec![String::new()], 0);
    for c in value.chars() {
        depth += i32::from(c == '{') - i32::from(c == '}');
        match patterns.last_mut() {
            Some(_) if c == ' ' && depth > 0 => {}
            Some(pattern) if c != '\n' && (c != ',' || depth > 0) => pattern.push(c),
            _ => patterns.push(String::new()),
        }
    }
    patterns.iter().map(|pattern| pattern.trim().to_owned()).filter(|pattern| !pattern.is_empty()).collect()
}

/// As in `.gitignore`, a pattern names a file or a folder, and one with no `/` before its end does so at any depth.
fn matcher(patterns: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for typed in patterns {
        let pattern = typed.trim().replace('\\', "/");
        ensure!(!pattern.starts_with('!'), "`when` cannot leave paths out; list those that count");
        let pattern = pattern.trim_end_matches('/');
        let depth = if pattern.contains('/') { "" } else { "**/" };
        let path = pattern.trim_start_matches("./").trim_start_matches('/');
        let is_inside = path.split('/').all(|name| !matches!(name, "" | "." | ".."));
        ensure!(is_inside, "`{typed}` is no path within the repository; write one such as `migrations/`");
        for glob in [format!("{depth}{path}"), format!("{depth}{path}/**")] {
            set.add(GlobBuilder::new(&glob).literal_separator(true).build()?);
        }
    }
    Ok(set.build()?)
}

pub(super) fn read(document: Option<&Node>) -> Result<Vec<TeamCriterion>> {
    let items = document.and_then(|document| document.get("criteria")).map_or(&[][..], Node::one_or_many);
    items.iter().map(TeamCriterion::read).collect()
}

/// The criteria in force, and a warning if the change edits them.
pub fn in_force(
    change: &Change,
    config: &Config,
    trust_worktree: bool,
) -> Result<(Vec<TeamCriterion>, Option<String>)> {
    let edited = read(config.document.as_ref())?;
    let base = if trust_worktree { None } else { in_base(change)? };
    let Some(base) = base else { return Ok((edited, None)) };
    let criteria = read(Some(&base)).context("cannot use the base commit's criteria; commit mended ones")?;
    let warning = (criteria != edited)
        .then(|| format!("the change edits `criteria` in {FILE}; such edits apply once they are in the base commit"));
    Ok((criteria, warning))
}

/// Adds those that apply to the change and that `task` lacks after its own. It gives warnings.
pub fn join(change: &Change, config: &Config, trust_worktree: bool, task: &mut Subject) -> Result<Vec<String>> {
    let (criteria, edited) = in_force(change, config, trust_worktree)?;
    let mut warnings = Vec::from_iter(edited);
    for criterion in criteria {
        if !criterion.applies_to(change)? {
            warnings.extend(criterion.never_applies(change)?);
        } else if !task.criteria.contains(&criterion.text) {
            task.criteria.push(criterion.text);
        }
    }
    Ok(warnings)
}
