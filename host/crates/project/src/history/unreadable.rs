//! A part of the history that cannot be read.

use std::fmt;

use super::Run;
use super::layout::Name;

/// A file or a ref of the history that cannot be read. It displays as its name and the cause.
#[derive(Clone, Debug)]
pub struct Unreadable {
    /// `None` for a whole ref.
    entry: Option<Name>,
    message: String,
}

impl Unreadable {
    pub(super) fn file(entry: &Name, file: &str, error: &anyhow::Error) -> Self {
        Self { entry: Some(entry.clone()), message: format!("{entry}/{file}: {error:#}") }
    }

    pub(super) fn reference(name: &str, error: &anyhow::Error) -> Self {
        Self { entry: None, message: format!("{name}: {error:#}") }
    }

    /// Whether the file is in this run's entry.
    pub fn belongs_to(&self, run: &Run) -> bool {
        self.entry == Some(run.name())
    }

    /// Whether the file is in an entry of a day before `day`.
    pub fn is_from_before(&self, day: &str) -> bool {
        self.entry.as_ref().is_some_and(|entry| entry.day.as_str() < day)
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl From<Unreadable> for serde_json::Value {
    fn from(unreadable: Unreadable) -> Self {
        unreadable.message.into()
    }
}
