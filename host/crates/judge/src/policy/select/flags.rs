//! The caller's part in choosing policies. A job stores these.

use serde::{Deserialize, Serialize};

/// The policies that were named, and their settings as `NAME.KEY=VALUE`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PolicyFlags {
    /// Each `--policy`: a name or a file.
    pub policies: Vec<String>,
    /// Each `--set`.
    pub settings: Vec<String>,
}

/// The policies that are tried out on live runs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CandidateFlags {
    /// Each `--shadow`.
    pub shadow: Vec<String>,
    /// The arms of `--ab`, as `NAME` or `NAME:WEIGHT`.
    pub ab: Vec<String>,
}
