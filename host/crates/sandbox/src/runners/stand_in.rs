//! This executable under the name of a program that runs tests. It asks the real program for a report.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Context, Result};
use gitreins_system::environment;

use super::settings::{HELD, OnFailure, PROGRAMS_FOLDER, Settings};
use super::{cargo, go, rspec};

type Handler = fn(Call) -> Result<ExitCode>;

/// Each program that has a stand-in, and what that does.
pub const PROGRAMS: [(&[&str], Handler); 9] = [
    (&["python", "python3", "pytest"], python),
    (&["node"], node),
    (&["cargo"], cargo::run),
    (&["go"], go::run),
    (&["ctest"], ctest),
    (&["rspec"], rspec::run),
    (&["bundle"], rspec::through_bundler),
    (&["mvn"], maven),
    // These store the `PATH`, or the programs that they find on it, and must not see a stand-in.
    (&["cmake", "meson", "bazel", "bazelisk"], Call::exec),
];
/// How long a stand-in waits before it looks for more output.
const POLL: Duration = Duration::from_millis(10);
const NOT_FOUND: u8 = 127;

pub fn names() -> impl Iterator<Item = &'static str> {
    PROGRAMS.iter().flat_map(|(names, _)| names.iter().copied())
}

/// If this process was started as a stand-in, does that work and gives the exit code.
pub fn divert() -> Option<ExitCode> {
    let mut arguments = env::args_os();
    let started = PathBuf::from(arguments.next()?);
    let name = started.file_name()?.to_str()?;
    let (_, handler) = PROGRAMS.iter().find(|(names, _)| names.contains(&name))?;
    let path = environment::value("PATH").unwrap_or_default();
    let (ours, others): (Vec<_>, Vec<_>) = env::split_paths(&path).partition(|it| it.ends_with(PROGRAMS_FOLDER));
    let folder = started.parent().filter(|it| it.ends_with(PROGRAMS_FOLDER)).or(ours.first().map(|it| &**it))?;
    let run = || {
        // A version manager's shim searches the PATH too, and would find this stand-in again.
        let (name, path, arguments) = (name.to_owned(), env::join_paths(others)?, arguments.collect());
        handler(Call { settings: Settings::read(&folder.join(".."))?, name, path, arguments, variables: Vec::new() })
    };
    Some(run().unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "gitreins-host: {error:#}");
        ExitCode::from(NOT_FOUND)
    }))
}

/// One call of a program, on its way to the real one.
pub struct Call {
    pub settings: Settings,
    pub arguments: Vec<OsString>,
    /// Each is set, or else removed.
    pub variables: Vec<(String, Option<String>)>,
    name: String,
    path: OsString,
}

impl Call {
    /// The place of the first argument that is one of `words`, or gives one a value with `=`.
    pub fn position(&self, words: &[&str]) -> Option<usize> {
        let name = |it: &OsString| it.to_string_lossy().split('=').next().is_some_and(|name| words.contains(&name));
        self.arguments.iter().position(name)
    }

    pub fn has(&self, words: &[&str]) -> bool {
        self.position(words).is_some()
    }

    pub fn remove(&mut self, flags: &[&str]) {
        self.arguments.retain(|it| !flags.iter().any(|flag| it == flag));
    }

    pub fn insert<T: Into<OsString>>(&mut self, at: usize, arguments: impl IntoIterator<Item = T>) {
        self.arguments.splice(at..at, arguments.into_iter().map(Into::into));
    }

    pub fn push<T: Into<OsString>>(&mut self, arguments: impl IntoIterator<Item = T>) {
        self.insert(self.arguments.len(), arguments);
    }

    pub fn on_failure(&self) -> Option<OnFailure> {
        self.settings.request.on_failure
    }

    /// Puts our entry back in a variable that the command has replaced.
    fn restore(&mut self, variable: &str) {
        for (name, entry, separator) in self.settings.additions.iter().filter(|(name, ..)| name == variable) {
            match environment::text(name) {
                Some(value) if value.contains(entry) => {}
                Some(value) => self.variables.push((name.clone(), Some(format!("{entry}{separator}{value}")))),
                None => self.variables.push((name.clone(), Some(entry.clone()))),
            }
        }
    }

    /// Gives the tests the user's own environment, so that a runner which they start does not report.
    pub fn hide_hooks(&mut self) {
        for (name, entry, separator) in &self.settings.additions[1..] {
            let Some(value) = environment::text(name) else { continue };
            let rest = value.replace(&format!("{entry}{separator}"), "").replace(&format!("{separator}{entry}"), "");
            self.variables.push((name.clone(), (rest != *entry).then_some(rest)));
        }
    }

    fn program(&self) -> Command {
        let mut command = Command::new(&self.name);
        command.env("PATH", &self.path);
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    /// The first two numbers that the program gives as its version.
    fn version(&self) -> (u32, u32) {
        let said = self.program().arg("--version").output().map(|it| it.stdout).unwrap_or_default();
        let said = String::from_utf8_lossy(&said);
        let mut numbers = said.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok());
        (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
    }

    pub fn exec(self) -> Result<ExitCode> {
        Err(self.program().args(&self.arguments).exec()).with_context(|| format!("cannot start {}", self.name))
    }

    /// Runs the program to its end, and hands `read` each line that it prints. Gives its exit code.
    ///
    /// The lines pass through a file, since a server that a test leaves running would hold a pipe open.
    pub fn follow(&self, with_errors: bool, mut read: impl FnMut(&[u8]) -> Result<()>) -> Result<i32> {
        let file = tempfile::Builder::new().append(true).tempfile_in(&self.settings.folder)?;
        let mut command = self.program();
        command.args(&self.arguments).stdout(file.as_file().try_clone()?);
        if with_errors {
            command.stderr(file.as_file().try_clone()?);
        }
        let mut child = command.spawn().with_context(|| format!("cannot start {}", self.name))?;
        let (mut output, mut line) = (BufReader::new(File::open(file.path())?), Vec::new());
        loop {
            let ended = child.try_wait()?;
            while output.read_until(b'\n', &mut line)? > 0 && (line.ends_with(b"\n") || ended.is_some()) {
                read(&std::mem::take(&mut line))?;
            }
            match ended {
                Some(status) => return Ok(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0))),
                None => std::thread::sleep(POLL),
            }
        }
    }

    /// The stand-in's own exit code. It holds back that of failed tests if the rest of the command is to run.
    pub fn exit(&self, code: i32, tests_failed: bool) -> Result<ExitCode> {
        if code != 0 && tests_failed && self.on_failure() == Some(OnFailure::Continue) {
            fs::write(self.settings.folder.join(HELD), "")?;
            return Ok(ExitCode::SUCCESS);
        }
        Ok(ExitCode::from(code as u8))
    }
}

/// Shows what the real program printed. A reader that has left is no reason to end the tests.
pub fn show(output: &[u8]) {
    let _ = io::stdout().write_all(output);
}

fn python(mut call: Call) -> Result<ExitCode> {
    call.restore("PYTHONPATH");
    call.exec()
}

fn node(mut call: Call) -> Result<ExitCode> {
    call.restore("NODE_OPTIONS");
    let has_other_reporters = environment::text("NODE_OPTIONS").is_some_and(|it| it.contains("--test-reporter"));
    let major = if call.has(&["--test"]) && !has_other_reporters { call.version().0 } else { 0 };
    if major >= 20 {
        let reporter = Path::new(&call.settings.folder).join("node-test.cjs");
        let mut added = vec![format!("--test-reporter={}", reporter.display())];
        added.push("--test-reporter-destination=stdout".into());
        if !call.has(&["--test-reporter"]) {
            added.push(format!("--test-reporter={}", if major >= 23 { "spec" } else { "tap" }));
        }
        if !call.has(&["--test-reporter-destination"]) {
            added.push("--test-reporter-destination=stdout".into());
        }
        call.insert(0, added);
    }
    call.exec()
}

fn ctest(mut call: Call) -> Result<ExitCode> {
    let is_plain = !call.has(&["--output-junit", "--build-and-test", "-S", "--script", "-N", "--show-only"]);
    if is_plain && call.version() >= (3, 21) {
        call.hide_hooks();
        call.insert(0, ["--output-junit".into(), call.settings.report_path("xml")]);
        if let Some(on_failure) = call.on_failure() {
            call.remove(&["--stop-on-failure"]);
            call.insert(0, (on_failure == OnFailure::Stop).then_some("--stop-on-failure"));
        }
    }
    call.exec()
}

/// Surefire writes its reports unasked.
fn maven(mut call: Call) -> Result<ExitCode> {
    call.hide_hooks();
    match call.on_failure() {
        Some(OnFailure::Stop) => call.insert(0, ["-Dsurefire.skipAfterFailureCount=1"]),
        Some(OnFailure::Continue) => call.insert(0, ["--fail-at-end"]),
        None => {}
    }
    call.exec()
}
