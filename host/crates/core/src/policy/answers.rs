//! What one policy answers in the criteria, budget and verdict roles, before its shape is checked.

use crate::finding::{Status, Violation};
use crate::stop::Stop;

/// A remark on how a criterion is written.
#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    pub criterion: u32,
    pub kind: String,
    pub severe: bool,
    pub message: String,
    pub rewrite: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GivenFinding {
    pub criterion: u32,
    pub status: Status,
    pub detail: String,
}

pub enum GivenRoute {
    Decided(GivenFinding),
    Run(String),
    AskModel(Option<String>),
}

pub struct Routing {
    pub routes: Vec<GivenRoute>,
    pub violations: Vec<Violation>,
}

pub enum TurnAction {
    Proceed,
    Nudge(String),
    Compact,
    Conclude(String),
    Stop(Stop),
}

pub enum CallDecision {
    Proceed,
    Refuse(String),
    Stop(Stop),
}

pub struct ReplyFormat {
    pub instructions: String,
    pub schema: Option<String>,
}

pub struct GivenRuling {
    pub findings: Vec<GivenFinding>,
    pub summary: String,
    pub score: Option<f64>,
    /// A code for why something is unverified.
    pub reason: Option<String>,
    /// The same for a person.
    pub message: Option<String>,
}

pub struct Retry {
    pub message: String,
    pub reply_only: bool,
}
