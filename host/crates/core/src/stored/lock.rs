//! `.gitreins/policy.lock`: the policies that a repository has pinned, and where they are vendored.

use anyhow::{Context, Result, bail, ensure};

use super::LOCK_VERSION;
use crate::policy::{Member, PolicyRef, Role, Settings};

pub const PATH: &str = ".gitreins/policy.lock";
pub const FOLDER: &str = ".gitreins/policies";
/// The origin of a policy that came with the host.
pub const BUNDLED: &str = "bundled";
const HEADER: &str = "# Written by `gitreins-host policy pin`. Commit it together with .gitreins/policies/.\n";

#[derive(Clone, Debug, PartialEq)]
pub struct LockFile {
    pub(crate) format_version: i64,
    /// The stack that gates every run.
    pub policy: Vec<Pin>,
    /// Candidates whose answers are only recorded.
    pub shadow: Vec<Pin>,
    /// The arms of a live A/B test, one of which joins the stack.
    pub arm: Vec<Pin>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pin {
    pub name: String,
    pub version: String,
    pub sha256: String,
    /// [`BUNDLED`] or an `oci://` reference. A policy that was pinned from a file has none.
    pub origin: Option<String>,
    pub roles: Vec<Role>,
    /// An arm's share of the tasks.
    pub weight: Option<u32>,
    /// Whether a shadow may run the commands and trials that the gate did not.
    pub trials: bool,
    pub settings: Settings,
}

stored_struct!(#[serde(deny_unknown_fields)] LockFile {
    "format_version" => format_version: i64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")] "policy" => policy: Vec<Pin>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")] "shadow" => shadow: Vec<Pin>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")] "arm" => arm: Vec<Pin>,
});

stored_struct!(#[serde(deny_unknown_fields)] Pin {
    "name" => name: String,
    "version" => version: String,
    "sha256" => sha256: String,
    #[serde(default, skip_serializing_if = "Option::is_none")] "origin" => origin: Option<String>,
    "roles" => roles: Vec<Role>,
    #[serde(skip_serializing_if = "Option::is_none")] "weight" => weight: Option<u32>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")] "trials" => trials: bool,
    #[serde(default)] "settings" => settings: Settings,
});

impl Default for LockFile {
    fn default() -> Self {
        Self { format_version: LOCK_VERSION, policy: Vec::new(), shadow: Vec::new(), arm: Vec::new() }
    }
}

impl LockFile {
    pub fn parse(text: &str) -> Result<Self> {
        match toml::from_str::<toml::Table>(text)?.get("format_version").and_then(toml::Value::as_integer) {
            Some(LOCK_VERSION) => {}
            Some(other) => {
                bail!("it has format version {other}, and this host knows {LOCK_VERSION}; upgrade gitreins-host")
            }
            None => bail!("it lacks the line `format_version = {LOCK_VERSION}`; restore it from git"),
        }
        let mut lock: Self = toml::from_str(text)?;
        for pin in lock.policy.iter_mut().chain(&mut lock.shadow).chain(&mut lock.arm) {
            pin.sha256.make_ascii_lowercase();
            let is_digest = pin.sha256.len() == 64 && pin.sha256.bytes().all(|digit| digit.is_ascii_hexdigit());
            ensure!(is_digest, "the sha256 of {} is not 64 hex digits", pin.name);
            ensure!(!pin.name.is_empty() && !pin.name.contains('/'), "`{}` is no policy name", pin.name);
            ensure!(!pin.roles.is_empty(), "{} has no roles", pin.name);
            pin.settings.sort_keys();
        }
        Ok(lock)
    }

    pub fn to_text(&self) -> Result<String> {
        Ok(format!(
            "{HEADER}{}",
            toml::to_string(self).context("a setting cannot be written as TOML, which has no null")?
        ))
    }

    pub fn pins(&self) -> impl Iterator<Item = &Pin> {
        self.policy.iter().chain(&self.shadow).chain(&self.arm)
    }
}

impl Pin {
    pub fn of(member: &Member, weight: Option<u32>) -> Self {
        let PolicyRef { name, version, sha256, roles, settings, .. } = member.reference();
        Self { name, version, sha256, origin: None, roles, weight, trials: false, settings }
    }

    pub fn path(&self) -> String {
        vendored_path(&self.name, &self.sha256)
    }
}

/// Where a pinned policy is vendored. The digest keeps two builds of one name apart.
pub fn vendored_path(name: &str, sha256: &str) -> String {
    format!("{FOLDER}/{name}-{}.wasm", short(sha256))
}

/// Enough of a digest to tell builds apart.
pub fn short(sha256: &str) -> &str {
    sha256.get(..12).unwrap_or(sha256)
}
