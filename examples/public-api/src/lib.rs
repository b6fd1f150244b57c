//! Settles the criterion "the public API is unchanged" with no model, in Python, JavaScript, TypeScript, Rust and Go.
//!
//! It compares the public definitions of the changed files on the base and now. `README.md` has the rules and limits.

mod api;
mod comparison;
mod source_text;

use gitreins_policy::inquiry::{Conclusion, Grade, GradedFinding, Stage};
use gitreins_policy::{Inquiry, Policy, Run, Status};

use crate::comparison::Comparison;

const SENTENCE: &str = "the public API is unchanged";

/// The most differences that a finding names.
const SHOWN: usize = 20;

#[derive(serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// Files, folders and globs that hold no public API.
    private: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        let private = [
            "**/tests/**",
            "**/__tests__/**",
            "**/test_*.py",
            "**/conftest.py",
            "**/*_test.*",
            "**/*.test.*",
            "**/*.spec.*",
            "**/internal/**/*.go",
        ];
        Self { private: private.map(String::from).into() }
    }
}

struct PublicApi(Settings);

impl Policy for PublicApi {
    const NAME: &'static str = "public-api";
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
    const SUMMARY: &'static str = "Settles `the public API is unchanged` by comparing signatures";

    type Settings = Settings;

    fn new(settings: Settings) -> Result<Self, String> {
        Ok(Self(settings))
    }
}

impl Inquiry for PublicApi {
    /// The criteria that are the sentence and nothing more. Naming them here is what spares them the model.
    fn settles(&mut self, run: &dyn Run) -> Vec<u32> {
        let is_ours = |text: &str| {
            let words: Vec<_> = text.trim().trim_end_matches('.').split_whitespace().collect();
            words.join(" ").eq_ignore_ascii_case(SENTENCE)
        };
        (1..).zip(run.task().criteria).filter(|(_, text)| is_ours(text)).map(|(number, _)| number).collect()
    }

    async fn conclude(&mut self, run: &dyn Run, stage: Stage) -> Conclusion {
        let numbers = self.settles(run);
        if stage == Stage::AfterModel || numbers.is_empty() {
            return Conclusion::default();
        }
        let (status, detail) = result(&Comparison::of(run, &self.0.private));
        let findings = numbers.into_iter().map(|number| GradedFinding::new(number, status, Grade::Checked, &detail));
        Conclusion { findings: findings.collect(), ..Conclusion::default() }
    }
}

fn result(comparison: &Comparison) -> (Status, String) {
    if !comparison.broken.is_empty() {
        return (Status::Fail, list(&comparison.broken));
    }
    if !comparison.unknown.is_empty() {
        return (Status::Unverified, list(&comparison.unknown));
    }
    let mut detail = format!("no public definition is removed or changed ({} compared)", comparison.kept);
    if !comparison.added.is_empty() {
        detail += &format!("; {}", list(&comparison.added));
    }
    (Status::Pass, detail)
}

fn list(differences: &[String]) -> String {
    match differences.split_at_checked(SHOWN) {
        Some((shown, rest)) if !rest.is_empty() => format!("{}; and {} more", shown.join("; "), rest.len()),
        _ => differences.join("; "),
    }
}

gitreins_policy::export!(PublicApi: inquiry);
