//! Asks the test runners of a command for a report of each test, whatever starts them.
//!
//! The command's text stays as it is. Its environment leads to hooks inside the Python and JavaScript runners, and to
//! stand-ins for the programs in [`stand_in::PROGRAMS`]. A hook that is not reached costs the report and nothing else.
//! Each runner hides the hooks from its tests, so a run that a test starts is not reported.

mod cargo;
mod go;
mod junit_files;
mod report;
mod rspec;
mod settings;
mod stand_in;

use std::fs;
use std::io::Read;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use gitreins_core::redact::Redactor;
use gitreins_core::text;
use gitreins_core::trial::{MAX_REPORT_BYTES, Report};
use gitreins_system::scratch::{self, Folder};
use serde_json::Value;

pub(crate) use self::settings::Request;
use self::settings::{HELD, PROGRAMS_FOLDER, REPORTS_FOLDER, Settings};
pub(crate) use self::stand_in::divert;
use crate::shell::{Ran, Shell, Site};

macro_rules! hooks {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("hooks/", $name)))),*] };
}

const HOOKS: [(&str, &str); 11] = hooks![
    "sitecustomize.py",
    "gitreins_report.py",
    "gitreins_pytest.py",
    "gitreins_unittest.py",
    "preload.cjs",
    "report.cjs",
    "jest.cjs",
    "mocha.cjs",
    "node-test.cjs",
    "vitest.cjs",
    "vitest-reporter.mjs"
];
const MAX_MESSAGE: usize = 2000;
const MAX_TICK_MS: u32 = 20;
const FOLDER: &str = "runners";
/// These task runners would replay a stored log, and start no test runner.
const NO_TASK_CACHE: &str = "TURBO_FORCE=true NX_SKIP_NX_CACHE=true";
/// The report that says that a command failed although its runners held their failures back.
const OTHER_FAILURE: &str = "{\"other_failure\":true}\n";

/// The hooks for one command, in a folder that it can write in.
pub(crate) struct Hooks {
    settings: Settings,
    began: (i64, i64),
}

impl Hooks {
    /// Installs them in `spare`, and opens `site` to them.
    pub fn for_trial(spare: &Path, site: &mut Site, request: Request) -> Result<Self> {
        let folder = spare.join(FOLDER);
        let hooks = Self::install(&folder, &site.root, request)?;
        site.writable.push(folder);
        // The stand-ins are this executable, which may lie in the working tree that a copy denies.
        site.readable.push(std::env::current_exe()?);
        Ok(hooks)
    }

    /// Replaces whatever is at `folder`. `root` is where the command sees the tree.
    fn install(folder: &Path, root: &Path, request: Request) -> Result<Self> {
        let settings = Settings::new(folder, root, request)?;
        let install = || -> Result<_> {
            scratch::remove(folder)?;
            fs::create_dir_all(folder.join(REPORTS_FOLDER))?;
            fs::create_dir(folder.join(PROGRAMS_FOLDER))?;
            HOOKS.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
            settings.write()?;
            // A script may ask whether a program is installed.
            let host = std::env::current_exe()?;
            for name in stand_in::names().filter(|name| which::which(name).is_ok() && host.exists()) {
                symlink(&host, folder.join(PROGRAMS_FOLDER).join(name))?;
            }
            // Files are dated in ticks. After the next, the command's own are later than any other.
            let began = scratch::now(folder)?;
            for _ in (0..MAX_TICK_MS).take_while(|_| scratch::now(folder).is_ok_and(|now| now == began)) {
                std::thread::sleep(Duration::from_millis(1));
            }
            Ok(began)
        };
        Ok(Self { began: install().context("cannot set up the test runners' reports")?, settings })
    }

    /// `command` in the environment that leads to the hooks.
    pub fn around(&self, command: &str) -> Result<String> {
        let mut text = format!("export {NO_TASK_CACHE}");
        for (name, entry, separator) in &self.settings.additions {
            text += &format!(" {name}={}\"${{{name}:+{separator}${name}}}\"", shlex::try_quote(entry)?);
        }
        Ok(format!("{text}; {command}"))
    }

    /// The reports in the order of their writing, or none if they are too large. `written` are the folders that took
    /// the command's writes in the tree. It also gives `ran` the exit code that the runners held back.
    pub fn collect(&self, ran: &mut Ran, written: &[&Path], redactor: &Redactor) -> Vec<Report> {
        let folder = &self.settings.folder;
        let entries = fs::read_dir(folder.join(REPORTS_FOLDER)).into_iter().flatten().flatten();
        let mut files: Vec<PathBuf> =
            entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_file())).map(|it| it.path()).collect();
        files.extend(junit_files::written_since(self.began, written, !files.is_empty()));
        files.sort_by_cached_key(|file| (fs::metadata(file).and_then(|it| it.modified()).ok(), file.clone()));
        let mut texts = read_all(&files).unwrap_or_default();
        match ran.exit_code {
            _ if !folder.join(HELD).exists() => {}
            Some(0) => ran.exit_code = Some(1),
            _ => texts.extend((!texts.is_empty()).then(|| OTHER_FAILURE.into())),
        }
        let report = |(number, text): (u32, String)| Report {
            path: format!("{}{number}", Request::PREFIX),
            text: redacted(&text, redactor),
        };
        (1..).zip(texts).map(report).collect()
    }
}

/// Lines of JSON are redacted by their values, in which a secret stands without escapes.
fn redacted(report: &str, redactor: &Redactor) -> String {
    if !report.starts_with('{') {
        return redactor.text(report).into_owned();
    }
    let redacted = |mut line: Value| {
        redactor.json(&mut line);
        if let Some(Value::String(message)) = line.pointer_mut("/test/message") {
            *message = text::clip(message, MAX_MESSAGE).into_owned();
        }
        format!("{line}\n")
    };
    report.lines().filter_map(|line| serde_json::from_str(line).ok()).map(redacted).collect()
}

/// `None` unless all can be had, since part of a run would read as the whole.
fn read_all(files: &[PathBuf]) -> Option<Vec<String>> {
    let mut room = MAX_REPORT_BYTES;
    let read = |file| {
        let mut bytes = Vec::new();
        fs::File::open(file).ok()?.take(room as u64 + 1).read_to_end(&mut bytes).ok()?;
        room = room.checked_sub(bytes.len())?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    };
    files.iter().map(read).collect()
}

/// Like [`Shell::run`], and also gives the reports of the test runners that `command` starts.
pub async fn run_reported(
    shell: &Shell,
    command: &str,
    env: &[(String, String)],
    timeout: Duration,
) -> Result<(Ran, Vec<Report>)> {
    let root = shell.root();
    let folder = Folder::unless(|parent| parent.starts_with(root))?;
    let hooks = Hooks::install(&folder.path().join(FOLDER), root, Request::default())?;
    let mut ran = shell.run(&hooks.around(command)?, env, timeout).await?;
    let reports = hooks.collect(&mut ran, &[root], shell.redactor());
    shell.keep(folder);
    Ok((ran, reports))
}
