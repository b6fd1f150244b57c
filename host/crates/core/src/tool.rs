//! The tools as the model is told of them, its calls as typed values, and their results.

use serde_json::{Map, Value, json};

use crate::model::{Call, ToolSpec};

#[derive(Clone, Debug, PartialEq)]
pub enum ToolCall {
    ReadFile {
        path: String,
        offset: usize,
        limit: usize,
    },
    Search {
        regex: String,
        glob: Option<String>,
    },
    ReadDiff {
        path: Option<String>,
        offset: usize,
    },
    Run {
        command: String,
    },
    /// The status is passed on as written; reading it is the verdict policy's job.
    Record {
        criterion: u32,
        status: String,
        detail: String,
    },
}

pub fn read_diff() -> ToolSpec {
    let properties = json!({"path": {"type": "string"}, "offset": {"type": "integer"}});
    let parameters = json!({"type": "object", "properties": properties, "required": []});
    ToolSpec { name: "read_diff", description: "Read the change's diff, or one path's.", parameters }
}

/// The tools of every conversation. `finding_schema` is a policy's own schema for the arguments of `record_finding`.
pub fn specs(finding_schema: Option<&Value>) -> Vec<ToolSpec> {
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    let spec = |name, description, properties: Value, required: &[&str]| ToolSpec {
        name,
        description,
        parameters: json!({"type": "object", "properties": properties, "required": required}),
    };
    let mut specs = vec![
        spec(
            "read_file",
            "Read a file as numbered lines, or list a folder. offset is the first line, from 1.",
            json!({"path": text, "offset": number, "limit": number}),
            &["path"],
        ),
        spec(
            "search_pattern",
            "Search the repository's files line by line.",
            json!({"regex": text, "file_glob": text}),
            &["regex"],
        ),
        spec(
            "run_command",
            "Run a shell command to its end in the repository's root. One that writes a file there is no evidence; \
             use $TMPDIR.",
            json!({"cmd": text}),
            &["cmd"],
        ),
        spec(
            "record_finding",
            "Save a finding, in case the run is cut short.",
            json!({"criterion": number, "detail": text, "status": {"type": "string", "enum": ["PASS", "FAIL"]}}),
            &["criterion", "detail", "status"],
        ),
    ];
    if let Some((record, schema)) = specs.last_mut().zip(finding_schema) {
        record.parameters = schema.clone();
    }
    specs
}

pub(crate) struct Arguments(Map<String, Value>);

impl Arguments {
    pub fn parse(text: &str) -> Result<Self, String> {
        let value = if text.trim().is_empty() { Ok(Value::Null) } else { serde_json::from_str(text) };
        match value {
            Ok(Value::Object(fields)) => Ok(Self(fields)),
            Ok(Value::Null) => Ok(Self(Map::new())),
            Ok(_) => Err("the arguments must be a JSON object".into()),
            Err(error) => Err(format!("the arguments are not valid JSON: {error}")),
        }
    }

    /// The first of `names` that has a value. Later names are what other judges and agents call it.
    pub fn optional(&self, names: &[&str]) -> Option<String> {
        names.iter().find_map(|name| match self.0.get(*name)? {
            Value::String(text) => (!text.is_empty()).then(|| text.clone()),
            Value::Null => None,
            other => Some(other.to_string()),
        })
    }

    pub fn required(&self, names: &[&str]) -> Result<String, String> {
        self.optional(names).ok_or_else(|| format!("the argument `{}` is missing", names[0]))
    }

    fn number(&self, name: &str) -> Result<Option<usize>, String> {
        let whole = |text: String| text.trim().trim_end_matches(".0").parse();
        self.optional(&[name]).map(whole).transpose().map_err(|_| format!("`{name}` must be a whole number"))
    }
}

impl ToolCall {
    /// A few words on what a file tool is about to look at.
    pub fn lookup(&self) -> Option<String> {
        match self {
            Self::ReadFile { path, .. } => Some(format!("read_file {path}")),
            Self::Search { regex, .. } => Some(format!("search_pattern {regex}")),
            Self::ReadDiff { .. } => Some("read_diff".into()),
            Self::Run { .. } | Self::Record { .. } => None,
        }
    }

    /// The error tells the model what to mend.
    pub fn parse(call: &Call, criteria: usize) -> Result<Self, String> {
        let given = Arguments::parse(&call.arguments)?;
        let offset = || given.number("offset").map(|offset| offset.unwrap_or(1).max(1));
        let path = ["path", "file_path", "file"];
        Ok(match call.name.as_str() {
            "read_file" => Self::ReadFile {
                path: given.required(&path)?,
                offset: offset()?,
                limit: given.number("limit")?.filter(|&limit| limit > 0).unwrap_or(usize::MAX),
            },
            "search_pattern" => Self::Search {
                regex: given.required(&["regex", "pattern"])?,
                glob: given.optional(&["file_glob", "glob"]),
            },
            "read_diff" => Self::ReadDiff { path: given.optional(&path), offset: offset()? },
            "run_command" => Self::Run { command: given.required(&["cmd", "command"])? },
            "record_finding" => {
                let criterion = given.number("criterion")?.filter(|number| (1..=criteria).contains(number));
                Self::Record {
                    criterion: criterion.ok_or_else(|| format!("`criterion` must be a number from 1 to {criteria}"))?
                        as u32,
                    status: given.required(&["status"])?,
                    detail: given.optional(&["detail", "evidence"]).unwrap_or_default(),
                }
            }
            other => {
                let known: Vec<_> = specs(None).iter().chain([&read_diff()]).map(|spec| spec.name).collect();
                return Err(format!("there is no tool `{other}`; the tools are {}", known.join(", ")));
            }
        })
    }
}

/// A tool's result.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolResult {
    pub state: ToolState,
    pub exit_code: Option<i32>,
    pub output: String,
    pub truncated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolState {
    Done,
    /// The call itself was wrong.
    Error,
    /// A budget policy would not let it run.
    Refused,
    TimedOut,
    /// A command gave no result, for a reason other than time. The output says which.
    Lost,
    /// The model's tree differed from the judged one while the command ran, so its result is no evidence.
    OtherTree,
}

impl ToolResult {
    pub fn new(state: ToolState, output: impl Into<String>) -> Self {
        Self { state, exit_code: None, output: output.into(), truncated: false }
    }

    pub fn error(output: impl Into<String>) -> Self {
        Self::new(ToolState::Error, output)
    }

    pub fn page(output: String, truncated: bool) -> Self {
        Self { truncated, ..Self::new(ToolState::Done, output) }
    }
}
