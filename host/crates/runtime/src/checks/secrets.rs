//! The secrets guard, over the lines that the change adds. It names places and kinds, never a secret.
//!
//! Only the gate's own `.gitleaks.toml` and `.gitleaksignore` can excuse a line. The change's copies of those
//! files, and `gitleaks:allow` comments, have no effect.

use std::collections::HashSet;

use anyhow::Result;
use gitreins_core::change::{Side, TooLarge};
use gitreins_core::check::CheckState;
use gitreins_core::{redact, text};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::gitleaks;
use super::outcome::{Outcome, Runner};
use crate::git::Change;

pub const RULES_FILE: &str = ".gitleaks.toml";
pub const IGNORE_FILE: &str = ".gitleaksignore";
const MAX_LISTED: usize = 20;
/// Holds the header of one file's diff, which names its path four times.
const DIFF_HEADER_BYTES: u64 = 64 << 10;
/// Words that mark a file or folder of tests or documentation, where passwords are made up.
const SAMPLE_WORDS: [&str; 18] = [
    "test", "tests", "testing", "testdata", "conftest", "spec", "specs", "e2e", "fixture", "fixtures", "mock", "mocks",
    "doc", "docs", "example", "examples", "sample", "samples",
];
const PROSE_EXTENSIONS: [&str; 4] = [".md", ".mdx", ".rst", ".adoc"];

/// The text of the two files that excuse findings.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Allowlist {
    pub rules: Option<String>,
    pub ignore: Option<String>,
}

impl Allowlist {
    /// Empty if there is no such file or it cannot be read.
    pub(super) fn table(&self) -> toml::Table {
        self.rules.as_deref().and_then(|text| text.parse().ok()).unwrap_or_default()
    }
}

/// The names are those of gitleaks's report.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Finding {
    #[serde(rename = "File")]
    path: String,
    #[serde(rename = "StartLine")]
    line: u64,
    #[serde(rename = "RuleID")]
    kind: String,
}

pub async fn scan(runner: &Runner<'_>, allowlist: &Allowlist) -> Result<Outcome> {
    let change = runner.change;
    let Some(program) = gitleaks::find(&change.repo().root) else {
        return Ok(outcome(built_in(change, allowlist)?, "built-in patterns"));
    };
    let scanned = tokio::select! {
        biased;
        () = runner.shell.interruption() => return Ok(Outcome::plain(CheckState::Missing, "interrupted")),
        scanned = gitleaks::scan(&program, change, allowlist, runner.timeout) => scanned,
    };
    Ok(match scanned {
        Ok(findings) => outcome(findings, "gitleaks"),
        Err(error) => outcome(built_in(change, allowlist)?, &format!("built-in patterns, as {error:#}")),
    })
}

fn outcome(mut findings: Vec<Finding>, scanner: &str) -> Outcome {
    if findings.is_empty() {
        return Outcome::plain(CheckState::Passed, format!("no secret in the added lines ({scanner})"));
    }
    findings.sort();
    let row = |found: &Finding| format!("{}:{}: {}\n", text::one_line(&found.path), found.line, found.kind);
    let rows: String = findings.iter().take(MAX_LISTED).map(row).collect();
    let count = text::count(findings.len(), "secret");
    let advice = format!("A false alarm can be allowed in the base commit's {RULES_FILE}.");
    let outcome = Outcome::plain(CheckState::Failed, format!("{rows}{advice}\n{count} in the added lines ({scanner})"));
    Outcome { truncated: findings.len() > MAX_LISTED, ..outcome }
}

fn built_in(change: &Change, allowlist: &Allowlist) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let mut excuses = None;
    for_each_added_line(change, |path, line, words| {
        if let Some(kind) = secret_in(path, words)
            && !excuses.get_or_insert_with(|| Excuses::read(allowlist)).cover(path, words)
        {
            findings.push(Finding { path: path.into(), line, kind: kind.into() });
        }
    })?;
    Ok(findings)
}

fn secret_in(path: &str, line: &str) -> Option<&'static str> {
    redact::find_secret(line).or_else(|| redact::find_assigned_secret(line).filter(|_| !holds_samples(path)))
}

fn holds_samples(path: &str) -> bool {
    let marks = |word: &str| {
        SAMPLE_WORDS.iter().any(|sample| sample.eq_ignore_ascii_case(word))
            || ["Test", "Tests", "Spec"].iter().any(|ending| word.ends_with(ending))
    };
    path.split(['/', '.', '_', '-']).any(marks) || PROSE_EXTENSIONS.iter().any(|ending| path.ends_with(ending))
}

/// Also covers UTF-16 files, which git calls binary. There, a line is added if the base's file does not have it.
pub(super) fn for_each_added_line(change: &Change, mut visit: impl FnMut(&str, u64, &str)) -> Result<()> {
    change.for_each_added_line(&mut visit)?;
    for changed in change.paths()?.iter().filter(|changed| changed.kind != "deleted") {
        let path = changed.path.as_str();
        if change.patch_start(Some(path), DIFF_HEADER_BYTES)?.1.contains("\nBinary files ")
            && let Some(new) = text_of(change, Side::Snapshot, path)?
        {
            let old = text_of(change, Side::Base, path)?.unwrap_or_default();
            let old: HashSet<&str> = old.lines().collect();
            for (line, number) in new.lines().zip(1..).filter(|(line, _)| !old.contains(line)) {
                visit(path, number, line);
            }
        }
    }
    Ok(())
}

/// `None` for a file that is absent, binary in any encoding, or too large to read.
fn text_of(change: &Change, side: Side, path: &str) -> Result<Option<String>> {
    let bytes = match change.read(side, path) {
        Err(error) if error.is::<TooLarge>() => None,
        bytes => bytes?,
    };
    Ok(bytes.map(|bytes| gitreins_core::text::decode(&bytes).into_owned()).filter(|text| !text.contains('\0')))
}

/// The part of gitleaks's config that the built-in scanner obeys. What cannot be read excuses nothing.
struct Excuses(Vec<Excuse>);

struct Excuse {
    paths: Vec<Regex>,
    lines: Vec<Regex>,
    needs_both: bool,
}

impl Excuses {
    fn read(allowlist: &Allowlist) -> Self {
        let rules = allowlist.table();
        let list = |value: Option<&toml::Value>| value.and_then(toml::Value::as_array).cloned().unwrap_or_default();
        let patterns = |value| list(value).iter().filter_map(|item| Regex::new(item.as_str()?).ok()).collect();
        let tables = list(rules.get("allowlists"));
        let tables = tables.iter().chain(rules.get("allowlist")).filter(|table| table.get("targetRules").is_none());
        let excuse = |table| Excuse {
            paths: patterns(toml::Value::get(table, "paths")),
            lines: patterns(table.get("regexes")),
            needs_both: table.get("condition").and_then(toml::Value::as_str).is_some_and(|word| word == "AND"),
        };
        Self(tables.map(excuse).collect())
    }

    fn cover(&self, path: &str, line: &str) -> bool {
        self.0.iter().any(|excuse| {
            let by_path = excuse.paths.iter().any(|pattern| pattern.is_match(path));
            // Another secret on the line is not excused with it.
            let rest = excuse.lines.iter().fold(line.to_owned(), |rest, pattern| pattern.replace_all(&rest, "").into());
            let by_line = secret_in(path, &rest).is_none();
            if excuse.needs_both { by_path && by_line } else { by_path || by_line }
        })
    }
}
