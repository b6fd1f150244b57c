//! A trial: one command on one tree, which leaves nothing behind.

use anyhow::{Result, ensure};

use crate::change::Side;
use crate::digest::sha256;

/// The most of a trial's output that is kept, half from each end.
pub const MAX_OUTPUT_BYTES: usize = 1 << 20;
/// The most that one trial's reports may hold in all.
pub const MAX_REPORT_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    /// A few words for people. It is no part of what the trial is.
    pub purpose: String,
    pub command: String,
    pub side: Side,
    pub edits: Vec<Edit>,
    /// Without it the command has only a loopback of its own.
    pub network: bool,
    /// Globs for files to hand back, if the command wrote them.
    pub reports: Vec<String>,
    /// Lowers the user's limit for one command.
    pub timeout_ms: Option<u64>,
    /// Tells runs of one trial apart.
    pub repeat: u32,
    /// The policy would accept an earlier run's result. It is part of the trial's digest, but every trial runs.
    pub reusable: bool,
    /// A model wrote its command or its files, so it is confined as the model's shell is.
    pub by_model: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub path: String,
    pub content: Content,
}

/// What a trial's tree holds at a path.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Removed,
    /// What that side has at the path, with its mode. Nothing, if it has nothing there.
    Copied(Side),
    Text(String),
    Spliced {
        side: Side,
        splices: Vec<Splice>,
    },
}

/// Puts `text` in the place of the bytes from `start` up to `end`.
#[derive(Clone, Debug, PartialEq)]
pub struct Splice {
    pub start: u32,
    pub end: u32,
    pub text: String,
}

/// `None` if a splice reaches past the end.
pub fn spliced(mut bytes: Vec<u8>, splices: &[Splice]) -> Option<Vec<u8>> {
    let length = bytes.len();
    for Splice { start, end, text } in splices.iter().rev() {
        let range = Some(*start as usize..*end as usize).filter(|range| range.end <= length)?;
        bytes.splice(range, text.bytes());
    }
    Some(bytes)
}

#[derive(Clone, Debug, PartialEq)]
pub struct TrialResult {
    pub state: TrialState,
    /// Present when the command ended by itself.
    pub exit_code: Option<i32>,
    /// Redacted and bounded. For a trial that did not run, why not.
    pub output: String,
    pub truncated: bool,
    pub elapsed_ms: u64,
    pub reports: Vec<Report>,
    /// `None` if it did not run.
    pub method: Option<Method>,
    /// Whether the command surely saw the trial's tree in place of the user's.
    pub certain: bool,
    /// The result is an earlier run's, as in journals of 0.1.0.
    pub reused: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrialState {
    Done,
    TimedOut,
    /// This machine cannot run it as asked.
    Unavailable,
    /// The run ended first.
    Stopped,
}

/// How a tree other than the working tree was put before a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Overlay,
    Copy,
}

/// A file that a trial's command wrote.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub path: String,
    /// Redacted.
    pub text: String,
}

impl Trial {
    /// A command on the judged tree as it is, with the network.
    pub fn on_snapshot(purpose: &str, command: &str) -> Self {
        Self {
            purpose: purpose.into(),
            command: command.into(),
            side: Side::Snapshot,
            edits: Vec::new(),
            network: true,
            reports: Vec::new(),
            timeout_ms: None,
            repeat: 0,
            reusable: false,
            by_model: false,
        }
    }

    /// The same trial, as one that a model wrote.
    #[must_use]
    pub fn confined(self) -> Self {
        Self { by_model: true, network: false, ..self }
    }

    /// Identifies the trial, whatever its purpose, even where redaction has changed its stored text.
    pub fn sha256(&self) -> String {
        sha256(serde_json::json!(Self { purpose: String::new(), ..self.clone() }).to_string())
    }

    /// Fails if an edit could reach outside the tree, or its splices are out of order.
    pub fn check(&self) -> Result<()> {
        for Edit { path, content } in &self.edits {
            let is_plain = |name: &str| !matches!(name, "" | "." | "..") && !name.eq_ignore_ascii_case(".git");
            ensure!(path.split('/').all(is_plain) && !path.contains('\0'), "`{path}` is no plain path within the tree");
            if let Content::Spliced { splices, .. } = content {
                let bounds = splices.iter().flat_map(|splice| [splice.start, splice.end]);
                ensure!(bounds.is_sorted(), "the splices of {path} overlap or are out of order");
            }
        }
        Ok(())
    }
}

impl TrialResult {
    /// The result of a trial whose command never ran.
    pub fn not_run(state: TrialState, why: impl Into<String>) -> Self {
        Self {
            state,
            exit_code: None,
            output: why.into(),
            truncated: false,
            elapsed_ms: 0,
            reports: Vec::new(),
            method: None,
            certain: false,
            reused: false,
        }
    }
}

impl std::fmt::Display for Method {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.pad(if *self == Self::Overlay { "overlay" } else { "copy" })
    }
}
