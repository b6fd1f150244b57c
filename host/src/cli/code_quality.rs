//! What stands against a pass, by file and line, as GitLab's code quality report. The GitHub Action annotates from it.

use std::fs;
use std::path::{Component, Path};
use std::sync::LazyLock;

use gitreins_core::check::CheckState;
use gitreins_core::finding::{Outcome, RuleResult, RuleState, Status};
use gitreins_core::record::Record;
use gitreins_core::run::Decision;
use gitreins_core::{digest, text};
use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::secrets;

/// These two tell our reports from any other file.
pub const OPENING: &str = r#"[{"check_name":"gitreins-host: "#;
pub const EMPTY: &str = "[]\n";

const MAX_PLACES: usize = 5;
const MAX_DESCRIPTION_BYTES: usize = 2_000;
const CHECK_LINES: usize = 15;
/// The format wants a path, also for a finding about the whole repository.
const WHOLE_REPOSITORY: &str = ".";

/// A path, perhaps in quotes, and then perhaps `:12`, `:12-14`, `, line 12` or `::test_name`.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let path = r#"[`"](?<quoted>[\w./@+-]+(?: [\w./@+-]+)+\.\w+)[`"]?|(?<path>[\w./@+-]*\w)[`"]?"#;
    let within = r"(?::|#L|,? lines? )(?<line>[0-9]+)(?:-L?(?<end>[0-9]+))?|(?:::\w+)*::(?<test>\w+)";
    Regex::new(&format!("(?:{path})(?:{within})?")).expect("a valid pattern")
});

struct Finding {
    title: String,
    description: String,
    /// A failure, and not a doubt.
    is_certain: bool,
    places: Vec<Place>,
}

#[derive(Clone, PartialEq)]
struct Place {
    path: String,
    /// The first and the last, if the text gives any.
    lines: Option<(usize, usize)>,
}

pub fn report(record: &Record, decision: &Decision) -> String {
    document(&findings(record, decision))
}

/// A report whose only finding is that there is no verdict.
pub fn without_verdict(why: &str) -> String {
    document(&[Finding { title: "No verdict".into(), description: why.into(), is_certain: false, places: vec![] }])
}

fn findings(record: &Record, decision: &Decision) -> Vec<Finding> {
    let finding = |title: String, description: String, is_certain: bool, evidence: &str| Finding {
        title,
        description,
        is_certain,
        places: places(evidence, Path::new(&record.worktree)),
    };
    let mut all = Vec::new();
    for (number, item) in (1..).zip(&decision.items).filter(|(_, item)| item.status != Status::Pass) {
        let (is_failed, description) = (item.status == Status::Fail, format!("{}\n{}", item.criterion, item.detail));
        let title = format!("Criterion {number} {}", if is_failed { "failed" } else { "is unverified" });
        // One that the run never reached has nothing to add to the reason for that.
        all.extend(
            Some(finding(title, description, is_failed, &item.detail)).filter(|it| is_failed || !it.places.is_empty()),
        );
    }
    for rule in RuleResult::all(&decision.violations, &decision.rules) {
        let state = match rule.state {
            RuleState::Failed => "failed",
            RuleState::Doubted => "is in doubt",
            RuleState::Passed | RuleState::Skipped => continue,
        };
        let description = [rule.detail.clone()].into_iter().chain(rule.remedy).collect::<Vec<_>>().join("\n");
        all.push(finding(format!("Rule {} {state}", rule.rule), description, state == "failed", &rule.detail));
    }
    for check in decision.checks.iter().filter(|check| check.state == CheckState::Failed) {
        let lines: Vec<_> = check.output.lines().filter(|line| !line.trim().is_empty()).collect();
        let end = lines[lines.len().saturating_sub(CHECK_LINES)..].join("\n");
        let description = if end.is_empty() { check.headline() } else { end };
        let mut failed = finding(format!("Check {} failed", check.id), description, true, &check.output);
        // A tool also names the files in which it found nothing.
        failed.places.retain(|place| place.lines.is_some());
        all.push(failed);
    }
    if record.outcome == Outcome::Unobtained || (record.outcome == Outcome::Incomplete && all.is_empty()) {
        let why = record.message.iter().chain(&record.next).cloned().collect::<Vec<_>>().join("\n");
        all.push(finding("No verdict".into(), why, false, ""));
    }
    all
}

/// The lines of the repository that `evidence` points to, or else the files that it names.
fn places(evidence: &str, root: &Path) -> Vec<Place> {
    let (mut lined, mut bare) = (Vec::new(), Vec::new());
    for place in REFERENCE.captures_iter(evidence).filter_map(|reference| place(&reference, root)) {
        let kind = if place.lines.is_some() { &mut lined } else { &mut bare };
        if !kind.contains(&place) {
            kind.push(place);
        }
        if lined.len() == MAX_PLACES {
            break;
        }
    }
    bare.truncate(MAX_PLACES);
    if lined.is_empty() { bare } else { lined }
}

fn place(reference: &Captures, root: &Path) -> Option<Place> {
    let named = Path::new(reference.name("quoted").or(reference.name("path"))?.as_str());
    let path = named.strip_prefix(root).or(named.strip_prefix(".")).unwrap_or(named);
    let file = root.join(path);
    if !path.components().all(|part| matches!(part, Component::Normal(_))) || !file.is_file() {
        return None;
    }
    let number = |name| reference.name(name)?.as_str().parse::<usize>().ok().filter(|line| *line > 0);
    let line_of_the_test = || {
        let (test, source) = (reference.name("test")?.as_str(), fs::read_to_string(&file).ok()?);
        let names_it = |line: &str| line.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == test);
        Some(source.lines().position(names_it)? + 1)
    };
    let first = number("line").or_else(line_of_the_test);
    let lines = first.map(|first| (first, number("end").unwrap_or(first).max(first)));
    Some(Place { path: path.to_str()?.into(), lines })
}

/// Each finding's first place comes before any second one, since GitHub shows only ten annotations of a step.
fn document(findings: &[Finding]) -> String {
    let anywhere = Place { path: WHOLE_REPOSITORY.into(), lines: None };
    let rows = (0..MAX_PLACES).flat_map(|rank| {
        let fallback = (rank == 0).then_some(&anywhere);
        findings.iter().filter_map(move |finding| Some(row(finding, finding.places.get(rank).or(fallback)?)))
    });
    format!("{}\n", rows.collect::<Value>())
}

fn row(finding: &Finding, place: &Place) -> Value {
    let description = text::inert(&secrets::redact(&finding.description)).into_owned();
    let (begin, end) = place.lines.unwrap_or((1, 1));
    json!({
        "check_name": format!("gitreins-host: {}", text::one_line(&finding.title)),
        "description": text::clip(&description, MAX_DESCRIPTION_BYTES),
        "severity": if finding.is_certain { "blocker" } else { "major" },
        "fingerprint": digest::sha256(json!([finding.title, description, place.path, begin, end]).to_string()),
        "location": {"path": place.path, "lines": {"begin": begin, "end": end}},
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evidence_points_only_to_files_of_the_repository() {
        let folder = tempfile::tempdir().unwrap();
        let root = &folder.path().join("repo");
        fs::create_dir_all(root.join("src")).unwrap();
        for path in ["src/a.py", "my notes.md", "Makefile", "../outside.py"] {
            fs::write(root.join(path), "test_one_more\n\ndef test_one():\n").unwrap();
        }
        for (evidence, expected) in [
            ("see src/a.py:3, and (./src/a.py:1-2).".into(), "src/a.py 3 3; src/a.py 1 2"),
            (format!("File \"{}/src/a.py\", line 2, in f", root.display()), "src/a.py 2 2"),
            ("src/a.py::Sums::test_one fails".into(), "src/a.py 3 3"),
            ("`my notes.md:2` and Makefile:1:7, unlike src/a.py".into(), "my notes.md 2 2; Makefile 1 1"),
            ("src/a.py has no such name.".into(), "src/a.py 0 0"),
            ("../outside.py:1, gone.py:1, src:1 and localhost:8080".into(), ""),
        ] {
            let shown =
                |Place { path, lines }| format!("{path} {} {}", lines.unwrap_or((0, 0)).0, lines.unwrap_or((0, 0)).1);
            assert_eq!(places(&evidence, root).into_iter().map(shown).collect::<Vec<_>>().join("; "), expected);
        }
    }
}
