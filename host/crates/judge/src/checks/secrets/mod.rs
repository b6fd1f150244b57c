//! The secrets guard, over the lines that the change adds. It names places and kinds, never a secret.
//!
//! The built-in patterns always run, and gitleaks adds to them where it is installed. Only the gate's own allowlist
//! can excuse a line: the change's copy of it, and `gitleaks:allow` comments, have no effect.

mod added_lines;
mod allowlist;
mod built_in;
mod gitleaks;

use anyhow::{Context, Result};
use gitreins_core::check::CheckState;
use gitreins_core::text;

use self::added_lines::Finding;
pub use self::allowlist::{Allowlist, IGNORE_FILE, RULES_FILE};
use super::outcome::{Outcome, Runner};

const MAX_LISTED: usize = 20;

pub async fn scan(runner: &Runner<'_>, allowlist: &Allowlist) -> Result<Outcome> {
    let mut findings = built_in::scan(runner.change, allowlist)?;
    let mut scanners = String::from("built-in patterns");
    if let Some(program) = gitleaks::find(&runner.change.repo().root) {
        // The change's own paths can make this fail, so it is no reason to do without gitleaks.
        let folder = gitleaks::lay_out(runner.change, allowlist)
            .context("the added lines could not be laid out for gitleaks")?;
        match gitleaks::scan(&program, &folder, runner).await {
            Ok(Some(more)) => {
                findings.extend(more);
                scanners += " and gitleaks";
            }
            Ok(None) if findings.is_empty() => {
                return Ok(Outcome::plain(CheckState::Missing, "gitleaks timed out or was interrupted"));
            }
            Ok(None) => {}
            Err(error) => scanners += &format!(", as {error:#}"),
        }
    }
    Ok(outcome(findings, &scanners))
}

fn outcome(mut findings: Vec<Finding>, scanners: &str) -> Outcome {
    if findings.is_empty() {
        return Outcome::plain(CheckState::Passed, format!("no secret in the added lines ({scanners})"));
    }
    findings.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    findings.dedup_by(|a, b| (&a.path, a.line) == (&b.path, b.line));
    let row = |found: &Finding| format!("{}:{}: {}\n", text::one_line(&found.path), found.line, found.kind);
    let rows: String = findings.iter().take(MAX_LISTED).map(row).collect();
    let count = text::count(findings.len(), "secret");
    let advice = format!("A false alarm can be allowed in the base commit's {RULES_FILE}.");
    let outcome =
        Outcome::plain(CheckState::Failed, format!("{rows}{advice}\n{count} in the added lines ({scanners})"));
    Outcome { truncated: findings.len() > MAX_LISTED, ..outcome }
}
