//! Criteria from where they already stand: a pull request, an issue, a spec file or a tracker's JSON.
//!
//! A criterion is its source text, with wrapped lines joined. Whether its box is ticked makes no difference.
//! One that is dropped in silence would let work pass without it, so whatever is left out among them is named.

mod criteria_section;
mod json;
mod markdown;
mod outline;
mod sections;
mod spec_tools;
mod wording;

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gitreins_system::input;

/// Many times the longest body that GitHub takes.
const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, Default)]
pub struct Imported {
    pub criteria: Vec<String>,
    /// For the user: what was left out, or cannot be judged as it stands.
    pub warnings: Vec<String>,
    /// Whether something that was left out may have been meant as a criterion.
    may_lack_some: bool,
}

impl Imported {
    fn leave_out(&mut self, line: usize, what: &str) {
        self.may_lack_some = true;
        self.pass_over(line, what);
    }

    /// For what is sure to be no criterion.
    fn pass_over(&mut self, line: usize, what: &str) {
        self.warnings.push(format!("line {line}: {what} is left out"));
    }

    /// With each warning after the name of its source.
    fn found_in(self, name: &str) -> Imported {
        Imported { warnings: self.warnings.iter().map(|warning| format!("{name}: {warning}")).collect(), ..self }
    }

    fn add(&mut self, more: Imported) {
        self.criteria.extend(more.criteria);
        self.warnings.extend(more.warnings);
        self.may_lack_some |= more.may_lack_some;
    }
}

/// The criteria in a file, or on standard input if `path` is `-`. Unless it `may_be_empty`, it must have some.
pub fn read(path: &Path, may_be_empty: bool) -> Result<Imported> {
    let name = if path == "-" { "standard input".into() } else { path.display().to_string() };
    let imported = contents(path).and_then(|bytes| parse(&bytes, path)).and_then(|imported| {
        ensure!(
            (may_be_empty && !imported.may_lack_some) || !imported.criteria.is_empty(),
            "it has no criteria; list them under a heading \"Acceptance criteria\", each after `- `{}",
            imported.warnings.iter().map(|warning| format!("; {warning}")).collect::<String>()
        );
        Ok(imported)
    });
    let imported = imported.with_context(|| format!("cannot take criteria from {name}"))?;
    Ok(imported.found_in(&name))
}

fn contents(path: &Path) -> Result<Vec<u8>> {
    // A pipe is welcome, as in `--from <(gh pr view --json body)`.
    let source: Box<dyn Read> = if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    source.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_BYTES, "it is larger than the limit of {}", input::size(MAX_BYTES));
    Ok(bytes)
}

/// The criteria in `bytes`, each once. `path` tells what kind of file they came from.
pub fn parse(bytes: &[u8], path: &Path) -> Result<Imported> {
    let text = input::decode(bytes)?;
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_json = name.ends_with(".json") || name.ends_with(".jsonl");
    let mut imported = match serde_json::from_str(&text) {
        Ok(document) => json::criteria(&document)?,
        Err(error) if is_json => return Err(error).context("it is not one JSON document"),
        Err(_) => {
            let document = markdown::Document::parse(&text)?;
            let mut imported = document.criteria(name == "tasks.md")?;
            if imported.criteria.is_empty() {
                imported.add(document.test_plan()?);
                imported.warnings.extend(document.unread_issue());
            }
            imported
        }
    };
    let mut seen = HashSet::new();
    let trimmed = imported.criteria.iter().map(|criterion| criterion.trim());
    imported.criteria = trimmed.filter(|text| !text.is_empty() && seen.insert(*text)).map(Into::into).collect();
    Ok(imported)
}
