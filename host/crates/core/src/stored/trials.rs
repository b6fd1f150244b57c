//! The forms of trials, questions and proofs, which journals and verdicts share.

use serde_json::Value;

use crate::change::Side;
use crate::finding::{Grade, RuleResult, RuleState};
use crate::proof::Proof;
use crate::question::Question;
use crate::trial::{Content, Edit, Method, Report, Splice, Trial, TrialResult, TrialState};

stored_enum!(Side { "base" => Base, "snapshot" => Snapshot });
stored_enum!(Method { "overlay" => Overlay, "copy" => Copy });
stored_enum!(Grade { "stated" => Stated, "cited" => Cited, "proved" => Proved, "checked" => Checked });
stored_enum!(RuleState { "passed" => Passed, "failed" => Failed, "doubted" => Doubted, "skipped" => Skipped });
stored_enum!(TrialState { "done" => Done, "timed_out" => TimedOut, "unavailable" => Unavailable, "stopped" => Stopped });

stored_struct!(Trial {
    "purpose" => purpose: String,
    "command" => command: String,
    "tree" => side: Side,
    "edits" => edits: Vec<Edit>,
    "network" => network: bool,
    "reports" => reports: Vec<String>,
    "timeout_ms" => timeout_ms: Option<u64>,
    "repeat" => repeat: u32,
    "reusable" => reusable: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")] "by_model" => by_model: bool,
});

stored_struct!(Edit {
    "path" => path: String,
    "content" => content: Content,
});

stored_enum!(Content {
    "removed" => Removed,
    "copied" => Copied(Side),
    "text" => Text(String),
    "spliced" => Spliced { "tree" => side: Side, "splices" => splices: Vec<Splice> },
});

stored_struct!(Splice {
    "start" => start: u32,
    "end" => end: u32,
    "text" => text: String,
});

stored_struct!(TrialResult {
    "state" => state: TrialState,
    "exit_code" => exit_code: Option<i32>,
    "output" => output: String,
    "truncated" => truncated: bool,
    "elapsed_ms" => elapsed_ms: u64,
    "reports" => reports: Vec<Report>,
    "method" => method: Option<Method>,
    "certain" => certain: bool,
    "reused" => reused: bool,
});

stored_struct!(Report {
    "path" => path: String,
    "text" => text: String,
});

stored_struct!(Question {
    "purpose" => purpose: String,
    "model" => model: String,
    "system" => system: String,
    "prompt" => prompt: String,
    "schema" => schema: Option<Value>,
    "reply_tokens" => reply_tokens: Option<u64>,
});

stored_struct!(Proof {
    "trial" => number: Option<u32>,
    #[serde(flatten)] "what" => what: Trial,
    "exit_code" => exit_code: Option<i32>,
    "method" => method: Option<Method>,
});

stored_struct!(RuleResult {
    "rule" => rule: String,
    "state" => state: RuleState,
    "detail" => detail: String,
    "remedy" => remedy: Option<String>,
    "proofs" => proofs: Vec<Proof>,
    "policy" => policy: String,
});
