//! What is asked of a command's test runners. The hooks and the stand-ins read it from their folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// The stand-ins. They find their folder by this name on the `PATH`.
pub const PROGRAMS_FOLDER: &str = "gitreins-stand-ins";
pub const REPORTS_FOLDER: &str = "reports";
/// A runner makes this file when it exits 0 after a failure, so that the rest of the command runs.
pub const HELD: &str = "held";
const FILE: &str = "settings.json";

/// A trial's request for the runners' reports.
#[derive(Default, Deserialize, Serialize)]
pub struct Request {
    /// Run at least these. `None` is all.
    pub only: Option<Vec<Selected>>,
    /// `None` leaves it to the command.
    pub on_failure: Option<OnFailure>,
}

/// The tests in a file, those of a function in it, or those of a function in any file.
#[derive(Deserialize, Serialize)]
pub struct Selected {
    pub file: Option<String>,
    pub function: Option<String>,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    Continue,
    Stop,
}

impl Request {
    /// Starts the request among a trial's `reports`, and the path of each report that answers it.
    pub const PREFIX: &str = "tests:";

    /// Parts a trial's `reports` into the request, if there is one, and the globs.
    pub fn among(reports: &[String]) -> Result<(Option<Self>, Vec<String>)> {
        let request = reports.iter().find_map(|it| it.strip_prefix(Self::PREFIX)).map(serde_json::from_str);
        let globs = reports.iter().filter(|it| !it.starts_with(Self::PREFIX)).cloned().collect();
        Ok((
            request.transpose().context("the report `tests:` needs a JSON object with `only` and `on_failure`")?,
            globs,
        ))
    }

    /// What is selected of the tests in files with this ending; `None` if all are to run.
    pub fn selected_in(&self, ending: &str) -> Option<Vec<&Selected>> {
        let fits = |it: &&Selected| it.file.as_ref().is_none_or(|file| file.ends_with(ending));
        Some(self.only.as_ref()?.iter().filter(fits).collect())
    }
}

/// The functions of `selected`, unless some file is selected whole.
pub fn functions<'a>(selected: &[&'a Selected]) -> Option<Vec<&'a str>> {
    selected.iter().map(|it| it.function.as_deref()).collect()
}

#[derive(Deserialize, Serialize)]
pub struct Settings {
    pub folder: PathBuf,
    pub root: String,
    #[serde(flatten)]
    pub request: Request,
    /// For each variable that leads to the hooks, `PATH` first: its name, our entry, and what parts its entries.
    pub additions: [(String, String, String); 3],
}

impl Settings {
    pub fn new(folder: &Path, root: &Path, request: Request) -> Result<Self> {
        let text = folder.to_str().context("the path of the temporary folder is not UTF-8")?;
        let preload = serde_json::to_string(&format!("{text}/preload.cjs"))?;
        let additions = [
            ("PATH", format!("{text}/{PROGRAMS_FOLDER}"), ":"),
            ("PYTHONPATH", text.into(), ":"),
            ("NODE_OPTIONS", format!("--require {preload}"), " "),
        ];
        let additions = additions.map(|(name, entry, separator)| (name.into(), entry, separator.into()));
        Ok(Self { folder: folder.into(), root: root.to_string_lossy().into(), request, additions })
    }

    pub fn write(&self) -> Result<()> {
        Ok(fs::write(self.folder.join(FILE), serde_json::to_vec(self)?)?)
    }

    pub fn read(folder: &Path) -> Result<Self> {
        Ok(serde_json::from_slice(&fs::read(folder.join(FILE))?)?)
    }

    /// A new path in the folder of reports.
    pub fn report_path(&self, extension: &str) -> PathBuf {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        self.folder.join(REPORTS_FOLDER).join(format!("{}-{now}.{extension}", std::process::id()))
    }

    /// The path from the root of a file in the tree.
    pub fn in_tree(&self, path: &Path) -> Option<String> {
        Some(path.canonicalize().ok()?.strip_prefix(&self.root).ok()?.to_str()?.into())
    }
}
