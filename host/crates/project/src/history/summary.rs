//! A run as Markdown, for `summary.md` and for CI. Text from tasks and models stays text.

use std::fmt::Write;

use gitreins_core::overview::{Overview, Problem};
use gitreins_core::proof::Proof;
use gitreins_core::record::Record;
use gitreins_core::redact::Redactor;
use gitreins_core::text;

/// One line in which nothing is markup, a link or a mention.
fn escaped(words: &str) -> String {
    let mut safe = String::new();
    let line = text::one_line(words);
    for (at, c) in line.char_indices() {
        match c {
            // Within a word, as in the name of a test, it is no emphasis.
            '_' if safe.ends_with(char::is_alphanumeric) && line[at + 1..].starts_with(char::is_alphanumeric) => {
                safe.push(c)
            }
            '<' => safe.push_str("&lt;"),
            '&' => safe.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' | '@' | '>' => safe.extend(['\\', c]),
            '/' if safe.ends_with(':') => safe.push_str("\\/"),
            _ => safe.push(c),
        }
    }
    safe
}

/// A block of code that nothing in `lines` can end.
fn fenced(lines: &str) -> String {
    let longest = lines.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    let lines: String = text::inert(lines).lines().flat_map(|line| ["  ", line, "\n"]).collect();
    format!("\n  {fence}text\n{lines}  {fence}\n\n")
}

/// The verdict for people to read, redacted. What failed comes first, and what passed is folded away.
pub fn to_markdown(record: &Record, redactor: &Redactor) -> String {
    let plain = |words: &str| escaped(&redactor.text(words));
    let overview = Overview::of_record(record);
    let mut page = format!("# Verdict: {}\n\n", plain(&record.task_id));
    let _ = writeln!(page, "**{}**: {}\n", record.outcome, plain(&record.task_title));
    page.extend(overview.problems.iter().map(|problem| problem_item(problem, redactor)));

    let labelled = [
        ("Passed", &overview.passed),
        ("Not judged", &overview.unjudged),
        ("Test command", &overview.test_command),
        ("Cause", &record.message),
        ("Next", &record.next),
    ];
    let labelled = labelled.into_iter().filter_map(|(label, words)| Some((label, words.as_ref()?)));
    let skipped = overview.skipped.iter().map(|words| ("Skipped", words));
    page.extend(labelled.chain(skipped).map(|(label, words)| format!("- **{label}:** {}\n", plain(words))));
    let _ = writeln!(page, "- **In brief:** {}", plain(&record.in_brief()));
    let _ = writeln!(page, "- **Evaluated:** {}", record.evaluated_at);
    let findings = all_findings(record, &overview, &plain);
    if !findings.is_empty() {
        let _ = write!(page, "\n<details><summary>Every finding</summary>\n{findings}\n</details>\n");
    }
    page
}

fn problem_item(problem: &Problem, redactor: &Redactor) -> String {
    let plain = |words: &str| escaped(&redactor.text(words));
    let mut item = format!("- **{}** {}\n", problem.severity, plain(&problem.topic.to_string()));
    let lines = problem.detail.lines().chain(problem.remedy.as_deref()).filter(|line| !line.trim().is_empty());
    item.extend(lines.map(|line| format!("  - {}\n", plain(line))));
    let command = problem.command.iter().map(|command| format!("$ {command}"));
    let shown = Vec::from_iter(command.chain(problem.output.iter().cloned())).join("\n");
    if !shown.is_empty() {
        item += &fenced(&redactor.text(&shown));
    }
    item
}

fn all_findings(record: &Record, overview: &Overview, plain: &dyn Fn(&str) -> String) -> String {
    let mut page = String::new();
    if !record.items.is_empty() {
        page.push_str("\n| # | Status | Criterion | Evidence | Grade |\n| --- | --- | --- | --- | --- |\n");
    }
    for (number, item) in (1..).zip(&record.items) {
        let (criterion, detail) = (plain(&item.criterion), plain(&overview.reworded(&item.detail)));
        let grade = item.grade.map(|grade| grade.to_string()).unwrap_or_default();
        let _ = writeln!(page, "| {number} | {} | {criterion} | {detail} | {grade} |", item.status);
    }
    if !record.rules.is_empty() {
        page.push_str("\n| Result | Rule | What came out |\n| --- | --- | --- |\n");
    }
    for rule in &record.rules {
        let _ =
            writeln!(page, "| {} | {} | {} |", rule.state, plain(&rule.rule), plain(&overview.reworded(&rule.detail)));
    }
    let of_items = (1..).zip(&record.items).map(|(number, item)| (format!("Criterion {number}"), &item.proofs));
    let of_rules = record.rules.iter().map(|rule| (format!("Rule {}", plain(&rule.rule)), &rule.proofs));
    let line = |owner: &str, proof: &Proof| {
        let again = proof.number.map(|_| format!(" ({})", proof.to_paste(&record.run))).unwrap_or_default();
        let ending = gitreins_core::proof::ending(proof.exit_code);
        format!("- {owner}: {}\n", plain(&format!("{}: {ending}{again}", overview.reworded(&proof.what.purpose))))
    };
    let proofs: String = of_items
        .chain(of_rules)
        .flat_map(|(owner, proofs)| proofs.iter().map(move |proof| line(&owner, proof)))
        .collect();
    if !proofs.is_empty() {
        let _ = write!(page, "\nProofs:\n\n{proofs}");
    }
    page
}
