//! The user's git configuration, read with one call.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Repo, output};

/// The last value of each key. Git gives the section and the name in lower case.
#[derive(Default)]
pub struct Settings(BTreeMap<String, String>);

impl Settings {
    /// `source` holds the flags of `git config` that name a file or a blob; without any, it is the whole configuration.
    pub fn read(repo: &Repo, source: &[&std::ffi::OsStr]) -> Result<Self> {
        let listing = output(repo.git().arg("config").args(source).args(["--list", "-z"]))?;
        let listing = String::from_utf8_lossy(&listing);
        let pairs = listing.split_terminator('\0').map(|row| row.split_once('\n').unwrap_or((row, "true")));
        Ok(Self(pairs.map(|(key, value)| (key.into(), value.into())).collect()))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub fn is_off(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| ["false", "no", "off", "0", ""].contains(&&*value.to_lowercase()))
    }

    /// Each `NAME` for which `section.NAME.key` is set, with the value.
    pub fn each<'a>(&'a self, section: &'a str, key: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().filter_map(move |(whole, value)| {
            let name = whole.strip_prefix(section)?.strip_prefix('.')?.strip_suffix(key)?.strip_suffix('.')?;
            Some((name, value.as_str()))
        })
    }
}
