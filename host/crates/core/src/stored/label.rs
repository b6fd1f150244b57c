//! `label.json`: what a person found to be true of a run.

use anyhow::{Result, ensure};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::LABEL_VERSION;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Label {
    Pass,
    Fail,
}

stored_enum!(Label { "pass" => Pass, "fail" => Fail });

impl std::fmt::Display for Label {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.pad(if *self == Self::Pass { "pass" } else { "fail" })
    }
}

/// The greater of two is the later, and on a tie the stricter. A cleared label is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DatedLabel {
    pub at: DateTime<Utc>,
    pub label: Option<Label>,
}

#[derive(Serialize, Deserialize)]
struct LabelFile {
    labelled_at: DateTime<Utc>,
    label: Option<Label>,
    format_version: u32,
}

impl DatedLabel {
    pub fn parse(json: &[u8]) -> Result<Self> {
        let LabelFile { labelled_at, label, format_version } = serde_json::from_slice(json)?;
        ensure!(format_version == LABEL_VERSION, "its format version is not {LABEL_VERSION}");
        Ok(Self { at: labelled_at, label })
    }

    pub fn to_json(self) -> Result<Vec<u8>> {
        let file = LabelFile { labelled_at: self.at, label: self.label, format_version: LABEL_VERSION };
        Ok((serde_json::to_string_pretty(&file)? + "\n").into_bytes())
    }
}
