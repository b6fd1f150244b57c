//! gitleaks's settings, as one side of the change has them.

use anyhow::{Context, Result};
use gitreins_core::change::Side;
use gitreins_git::Change;
use gitreins_system::input;

pub const RULES_FILE: &str = ".gitleaks.toml";
pub const IGNORE_FILE: &str = ".gitleaksignore";
/// gitleaks follows no more.
const MAX_EXTENDED: usize = 2;

/// The text of the files that excuse findings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Allowlist {
    pub rules: Option<String>,
    pub ignore: Option<String>,
    /// The config that `rules` extends, then the one that this extends, as far as the tree holds them.
    pub extended: Vec<String>,
    /// Whether `extended` is the change's own, and not what the base holds.
    pub extends_an_edit: bool,
}

impl Allowlist {
    pub fn read(change: &Change, side: Side) -> Result<Self> {
        let rules = read_text(change, side, RULES_FILE)?;
        let extended = extended_by(rules.as_deref(), change, side)?;
        let is_the_bases = || extended_by(rules.as_deref(), change, Side::Base).is_ok_and(|base| base == extended);
        let extends_an_edit = side == Side::Snapshot && !is_the_bases();
        Ok(Self { rules, ignore: read_text(change, side, IGNORE_FILE)?, extended, extends_an_edit })
    }

    pub fn has_the_files_of(&self, other: &Self) -> bool {
        self.ignore == other.ignore && self.configs().eq(other.configs())
    }

    /// Each config extends the next.
    pub fn configs(&self) -> impl Iterator<Item = &str> {
        self.rules.iter().chain(&self.extended).map(String::as_str)
    }

    /// Whether a fingerprint, `PATH:RULE:LINE`, names this line. The two scanners have different names for a rule.
    pub fn ignores(&self, path: &str, line: u64) -> bool {
        let (start, end) = (format!("{path}:"), format!(":{line}"));
        let mut fingerprints = self.ignore.iter().flat_map(|text| text.lines()).map(str::trim);
        fingerprints.any(|fingerprint| fingerprint.starts_with(&start) && fingerprint.ends_with(&end))
    }
}

/// The path that `config` extends. gitleaks takes a relative one from the root, whichever config names it.
pub fn extended_path(config: &toml::Table) -> Option<&str> {
    config.get("extend")?.get("path")?.as_str().filter(|path| !path.is_empty())
}

fn extended_by(rules: Option<&str>, change: &Change, side: Side) -> Result<Vec<String>> {
    let mut extended: Vec<String> = Vec::new();
    while extended.len() < MAX_EXTENDED
        && let Some(config) = extended.last().map(String::as_str).or(rules).and_then(|text| text.parse().ok())
        && let Some(path) = extended_path(&config)
        && let Some(text) = read_text(change, side, path)?
    {
        extended.push(text);
    }
    Ok(extended)
}

fn read_text(change: &Change, side: Side, path: &str) -> Result<Option<String>> {
    let Some(bytes) = change.read(side, path)? else { return Ok(None) };
    Ok(Some(input::decode(&bytes).with_context(|| format!("cannot read {path}"))?.into_owned()))
}
