//! A run as Markdown, for `summary.md` and for CI. Text from tasks and models stays text.

use std::fmt::Write;

use gitreins_core::proof::Proof;
use gitreins_core::record::Record;
use gitreins_core::redact::Redactor;
use gitreins_core::text;

/// One line in which nothing is markup, a link or a mention.
fn escaped(words: &str) -> String {
    let mut safe = String::new();
    for c in text::one_line(words).chars() {
        match c {
            '<' => safe.push_str("&lt;"),
            '&' => safe.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' | '@' | '>' => safe.extend(['\\', c]),
            '/' if safe.ends_with(':') => safe.push_str("\\/"),
            _ => safe.push(c),
        }
    }
    safe
}

/// The verdict for people to read, redacted.
pub fn to_markdown(record: &Record, redactor: &Redactor) -> String {
    let plain = |words: &str| escaped(&redactor.text(words));
    let mut page = format!("# Verdict: {}\n\n", plain(&record.task_id));
    let _ = writeln!(page, "- **Task:** {}", plain(&record.task_title));
    let _ = writeln!(page, "- **Evaluated:** {}", record.evaluated_at);
    let _ = writeln!(page, "- **Result:** {}", record.outcome);
    let labelled = [("Cause", &record.message), ("Next", &record.next)];
    page.extend(
        labelled.iter().filter_map(|(label, words)| Some(format!("- **{label}:** {}\n", plain(words.as_ref()?)))),
    );

    page.push_str("\n## Criteria\n\n| # | Status | Criterion | Evidence | Grade |\n| --- | --- | --- | --- | --- |\n");
    for (number, item) in (1..).zip(&record.items) {
        let (criterion, detail) = (plain(&item.criterion), plain(&item.detail));
        let grade = item.grade.map(|grade| grade.to_string()).unwrap_or_default();
        let _ = writeln!(page, "| {number} | {} | {criterion} | {detail} | {grade} |", item.status);
    }
    if !record.violations.is_empty() {
        page.push_str("\n## Rules broken\n\n");
        page.extend(
            record
                .violations
                .iter()
                .map(|broken| format!("- Rule {}: {}\n", plain(&broken.rule), plain(&broken.detail))),
        );
    }
    if !record.rules.is_empty() {
        page.push_str("\n## Rules\n\n| Result | Rule | What came out |\n| --- | --- | --- |\n");
        page.extend(
            record.rules.iter().map(|it| format!("| {} | {} | {} |\n", it.state, plain(&it.rule), plain(&it.detail))),
        );
    }
    let of_items = (1..).zip(&record.items).map(|(number, item)| (format!("Criterion {number}"), &item.proofs));
    let of_rules = record.rules.iter().map(|rule| (format!("Rule {}", plain(&rule.rule)), &rule.proofs));
    let line = |owner: &str, proof: &Proof| format!("- {owner}: {}\n", plain(&proof.to_string()));
    let proofs: String = of_items
        .chain(of_rules)
        .flat_map(|(owner, proofs)| proofs.iter().map(move |proof| line(&owner, proof)))
        .collect();
    if !proofs.is_empty() {
        let _ = write!(page, "\n## Proofs\n\n{proofs}");
    }
    page.push_str("\n## Pipeline Stages\n\n");
    for (id, stage) in record.stages.as_object().into_iter().flatten() {
        let _ = writeln!(
            page,
            "- Stage {}: {}",
            plain(id),
            if stage["passed"] == true { "passed" } else { "did not pass" }
        );
    }
    if !record.summary.is_empty() {
        let _ = write!(page, "\n## Summary\n\nIn brief: {}\n", plain(&record.summary));
    }
    page
}
