//! The user's git configuration, read with one call.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Objects, Repo, output};

/// The values of each key, of which the last counts. Git gives the section and the name in lower case.
#[derive(Default)]
pub struct Settings(BTreeMap<String, Vec<String>>);

impl Settings {
    /// `source` holds the flags of `git config` that name a file or a blob; without any, it is the whole configuration.
    pub fn read(repo: &Repo, source: &[&std::ffi::OsStr]) -> Result<Self> {
        let listing = output(repo.git().arg("config").args(source).args(["--list", "-z"]))?;
        let listing = String::from_utf8_lossy(&listing);
        let mut settings = Self::default();
        for (key, value) in listing.split_terminator('\0').map(|row| row.split_once('\n').unwrap_or((row, "true"))) {
            settings.0.entry(key.into()).or_default().push(value.into());
        }
        Ok(settings)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.last().map(String::as_str)
    }

    pub fn is_off(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| ["false", "no", "off", "0", ""].contains(&&*value.to_lowercase()))
    }

    /// Each `NAME` for which `section.NAME.key` is set, with the value.
    pub fn each<'a>(&'a self, section: &'a str, key: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().filter_map(move |(whole, values)| {
            let name = whole.strip_prefix(section)?.strip_prefix('.')?.strip_suffix(key)?.strip_suffix('.')?;
            Some((name, values.last()?.as_str()))
        })
    }
}

impl Objects {
    /// Every key of the user's git configuration, with each of its values.
    pub fn all_settings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.settings()
            .0
            .iter()
            .flat_map(|(key, values)| values.iter().map(move |value| (key.as_str(), value.as_str())))
    }
}
