//! A stand-in's report, in the lines of JSON that the hooks write too.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use gitreins_core::text;
use serde::Serialize;
use serde_json::{Value, json};

use super::settings::Settings;

/// The host shortens a message further, once it has taken secrets out.
const MAX_MESSAGE: usize = 10_000;

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Passed,
    Failed,
    #[default]
    Error,
    Skipped,
}

/// One with no name stands for tests that did not build or start.
#[derive(Default, Serialize)]
pub struct Test {
    pub suite: String,
    pub name: String,
    pub function: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub state: State,
    pub message: String,
}

pub struct Report {
    path: PathBuf,
    file: File,
    root: String,
    pub has_failure: bool,
}

impl Report {
    pub fn begin(settings: &Settings, runner: &str) -> Result<Self> {
        let path = settings.report_path("jsonl");
        let mut report =
            Self { file: File::create(&path)?, path, root: format!("{}/", settings.root), has_failure: false };
        report.write(&json!({"runner": runner}))?;
        Ok(report)
    }

    pub fn add(&mut self, test: Test) -> Result<()> {
        self.has_failure |= matches!(test.state, State::Failed | State::Error);
        let message = text::clip(test.message.replace(&self.root, "").trim(), MAX_MESSAGE).into_owned();
        self.write(&json!({"test": Test { message, ..test }}))
    }

    /// Says that no test is missing. A report without it is of a runner that broke off.
    pub fn end(&mut self) -> Result<()> {
        self.write(&json!({"end": true}))
    }

    /// For a runner that gave up before it came to any test. Its console says why.
    pub fn withdraw(self) -> Result<()> {
        Ok(fs::remove_file(self.path)?)
    }

    fn write(&mut self, line: &Value) -> Result<()> {
        Ok(self.file.write_all(format!("{line}\n").as_bytes())?)
    }
}
