//! The built-in scanner, and the part of gitleaks's settings that it obeys.

use anyhow::Result;
use gitreins_core::redact;
use gitreins_git::Change;
use regex::Regex;

use super::added_lines::{Finding, for_each_added_line};
use super::allowlist::Allowlist;

/// Words that mark a file or folder of tests or documentation, where passwords are made up.
const SAMPLE_WORDS: [&str; 18] = [
    "test", "tests", "testing", "testdata", "conftest", "spec", "specs", "e2e", "fixture", "fixtures", "mock", "mocks",
    "doc", "docs", "example", "examples", "sample", "samples",
];
const PROSE_EXTENSIONS: [&str; 4] = [".md", ".mdx", ".rst", ".adoc"];

pub fn scan(change: &Change, allowlist: &Allowlist) -> Result<Vec<Finding>> {
    let (mut findings, mut excuses) = (Vec::new(), None);
    for_each_added_line(change, |path, line, words| {
        if let Some(kind) = secret_in(path, words)
            && !allowlist.ignores(path, line)
            && !excuses.get_or_insert_with(|| Excuse::all(allowlist)).iter().any(|excuse| excuse.covers(path, words))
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

/// One `allowlist` table. What cannot be read excuses nothing.
struct Excuse {
    paths: Vec<Regex>,
    lines: Vec<Regex>,
    needs_both: bool,
}

impl Excuse {
    fn all(allowlist: &Allowlist) -> Vec<Self> {
        let list = |value: Option<&toml::Value>| value.and_then(toml::Value::as_array).cloned().unwrap_or_default();
        let patterns = |value| list(value).iter().filter_map(|item| Regex::new(item.as_str()?).ok()).collect();
        let configs = allowlist.configs().filter_map(|text| text.parse::<toml::Table>().ok());
        let tables: Vec<toml::Value> = configs
            .flat_map(|mut config| config.remove("allowlist").into_iter().chain(list(config.get("allowlists"))))
            .filter(|table| table.get("targetRules").is_none())
            .collect();
        let excuse = |table| Self {
            paths: patterns(toml::Value::get(table, "paths")),
            lines: patterns(table.get("regexes")),
            needs_both: table.get("condition").and_then(toml::Value::as_str) == Some("AND"),
        };
        tables.iter().map(excuse).collect()
    }

    fn covers(&self, path: &str, line: &str) -> bool {
        let by_path = self.paths.iter().any(|pattern| pattern.is_match(path));
        // Another secret on the line is not excused with it.
        let rest = self.lines.iter().fold(line.to_owned(), |rest, pattern| pattern.replace_all(&rest, "").into());
        let by_line = secret_in(path, &rest).is_none();
        if self.needs_both { by_path && by_line } else { by_path || by_line }
    }
}
