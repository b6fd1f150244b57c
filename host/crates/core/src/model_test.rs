//! The tool `run_test`: a model's files and command, as one trial on each tree.

use serde_json::{Value, json};

use crate::change::{Files, Kind, Side};
use crate::model::ToolSpec;
use crate::tool::{Arguments, ToolResult, ToolState};
use crate::trial::{Content, Edit, Splice, Trial, TrialResult, TrialState};
use crate::{redact, text};

pub const TOOL: &str = "run_test";
/// The calls of the tool that one run may make.
pub const MAX_PER_RUN: usize = 40;
const MAX_FILES: usize = 16;
/// The command and the files together.
const MAX_BYTES: usize = 64 << 10;
/// What the model is shown of each output. The base's mostly repeats a known fault.
const SNAPSHOT_OUTPUT_BYTES: usize = 2_600;
const BASE_OUTPUT_BYTES: usize = 1_000;
const PURPOSE: &str = "the model's test";

#[derive(Clone, Debug, PartialEq)]
pub struct ModelTest {
    pub command: String,
    pub files: Vec<TestFile>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TestFile {
    pub path: String,
    pub text: String,
}

pub fn spec() -> ToolSpec {
    let text = json!({"type": "string"});
    let file = json!({"type": "object", "properties": {"path": text, "text": text}, "required": ["path", "text"]});
    let properties = json!({"files": {"type": "array", "items": file}, "cmd": text});
    ToolSpec {
        name: TOOL,
        description: "Add files to fresh copies of the changed tree and of the base, run cmd offline in the root of \
                      each, and show both results. Paths must be new; text for an existing .rs file is appended to it.",
        parameters: json!({"type": "object", "properties": properties, "required": ["cmd"]}),
    }
}

impl ModelTest {
    /// Reads the tool's arguments. The error tells the model what to mend.
    pub fn parse(arguments: &str) -> Result<Self, String> {
        if arguments.len() > MAX_BYTES {
            return Err(format!("a test may hold {} KiB at most", MAX_BYTES >> 10));
        }
        let given = Arguments::parse(arguments)?;
        // A list comes back as JSON text, which is also how some models send it.
        let listed =
            given.optional(&["files"]).map_or(Ok(Vec::new()), |list| serde_json::from_str::<Vec<Value>>(&list));
        let file = |file: &Value| {
            let path = file["path"].as_str()?.trim_start_matches("./").into();
            Some(TestFile { path, text: file["text"].as_str().or(file["content"].as_str())?.into() })
        };
        let files: Vec<_> = (listed.ok().and_then(|listed| listed.iter().map(file).collect()))
            .ok_or("`files` must be a list of objects, each with a `path` and a `text`")?;
        if files.len() > MAX_FILES {
            return Err(format!("a test may have {MAX_FILES} files at most"));
        }
        Ok(Self { command: given.required(&["cmd", "command"])?, files })
    }

    /// Fails if a file would replace one of either tree. Rust's private items can be tested only from their own file,
    /// and an appended item cannot redefine one, so such a file is added to.
    pub fn trial(&self, trees: &dyn Files, side: Side) -> Result<Trial, String> {
        let mut trial = Trial { side, network: false, by_model: true, ..Trial::on_snapshot(PURPOSE, &self.command) };
        trial.edits.extend(self.files.iter().map(|file| Edit { path: file.path.clone(), content: Content::Removed }));
        trial.check().map_err(|error| format!("{error}; give paths from the repository's root"))?;
        trial.edits.clear();
        for (place, TestFile { path, text }) in self.files.iter().enumerate() {
            let kind = |side| trees.kind(side, path).map_err(|error| format!("{error:#}"));
            let read = |side| trees.read(side, path).map_err(|error| format!("{error:#}"));
            let content = match (kind(Side::Snapshot)?, kind(Side::Base)?) {
                _ if self.files[..place].iter().any(|earlier| earlier.path == *path) => {
                    return Err(format!("{path} is given twice"));
                }
                (None, None) => Content::Text(text.clone()),
                // The work may have kept a test of an earlier review, as it was.
                (Some(Kind::File), None) if read(Side::Snapshot)?.is_some_and(|kept| kept == text.as_bytes()) => {
                    Content::Text(text.clone())
                }
                (Some(Kind::File), _) if path.ends_with(".rs") => {
                    let Some(old) = read(side)? else { continue };
                    let end = old.len() as u32;
                    Content::Spliced { side, splices: vec![Splice { start: end, end, text: format!("\n{text}") }] }
                }
                _ => return Err(format!("{path} is a file of the project, and a test may not replace one")),
            };
            trial.edits.push(Edit { path: path.clone(), content });
        }
        Ok(trial)
    }

    /// The test that [`trial`](Self::trial) made this trial from, unless a policy has varied it.
    pub fn of_trial(trial: &Trial) -> Option<Self> {
        let file = |Edit { path, content }: &Edit| {
            let text = match content {
                Content::Text(text) => text.clone(),
                Content::Spliced { splices, .. } => splices.last()?.text.clone(),
                Content::Removed | Content::Copied(_) => return None,
            };
            Some(TestFile { path: path.clone(), text })
        };
        let files = trial.edits.iter().map(file).collect::<Option<_>>()?;
        (trial.by_model && trial.purpose == PURPOSE).then(|| Self { command: trial.command.clone(), files })
    }

    /// The tool's result. Its state and exit code are those on the judged tree.
    pub fn result(&self, snapshot: &TrialResult, base: &TrialResult) -> ToolResult {
        let shown = |result: &TrialResult, bytes| text::head_and_tail(result.output.trim(), bytes).into_owned();
        let on_base = match (base.exit_code, base.state) {
            (Some(code), _) if base.output == snapshot.output => format!("exit {code}, with the same output"),
            (Some(code), _) => format!("exit {code}\n{}", shown(base, BASE_OUTPUT_BYTES)),
            (None, TrialState::TimedOut) => format!("ended at its time limit\n{}", shown(base, BASE_OUTPUT_BYTES)),
            (None, _) => format!("no result: {}", shown(base, BASE_OUTPUT_BYTES)),
        };
        let mut output = format!("{}\n--- On the base: {on_base}", shown(snapshot, SNAPSHOT_OUTPUT_BYTES));
        if self.files.iter().map(|file| &file.text).chain([&self.command]).any(|text| text.contains(redact::MARK)) {
            output += "\n[Text that looks like a secret was replaced in the test before it ran.]";
        }
        let state = match snapshot.state {
            TrialState::Done => ToolState::Done,
            TrialState::TimedOut => ToolState::TimedOut,
            TrialState::Unavailable | TrialState::Stopped => ToolState::Lost,
        };
        let truncated = snapshot.output.len() > SNAPSHOT_OUTPUT_BYTES;
        ToolResult { state, exit_code: snapshot.exit_code, output, truncated }
    }
}
