//! The caller's part in choosing policies. A job stores these.

use serde::{Deserialize, Serialize};

/// The policies that were named, and their settings as `NAME.KEY=VALUE`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PolicyFlags {
    pub policies: Vec<String>,
    pub settings: Vec<String>,
}

/// The policies that are tried out on live runs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CandidateFlags {
    pub shadow: Vec<String>,
    pub ab: Vec<String>,
}
