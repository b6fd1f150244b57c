//! The stand-in for `rspec` and `bundle exec rspec`. It adds RSpec's own formatter for JSON.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use serde::Deserialize;

use super::report::{Report, State, Test};
use super::settings::OnFailure;
use super::stand_in::{Call, show};

#[derive(Deserialize)]
struct Results {
    examples: Vec<Example>,
    /// Among them, the errors of files that did not load.
    #[serde(default)]
    messages: Vec<String>,
}

#[derive(Deserialize)]
struct Example {
    /// Such as `./spec/half_spec.rb[1:2]`. It names the file that runs the example, though another may define it.
    id: String,
    description: String,
    full_description: String,
    status: String,
    file_path: String,
    line_number: u32,
    exception: Option<Exception>,
}

#[derive(Deserialize)]
struct Exception {
    message: String,
}

pub fn through_bundler(call: Call) -> Result<ExitCode> {
    if call.position(&["exec"]) == Some(0) && call.position(&["rspec"]) == Some(1) { run(call) } else { call.exec() }
}

pub fn run(mut call: Call) -> Result<ExitCode> {
    if call.has(&["--", "--out", "-o", "--version", "-v", "--help", "-h", "--init", "--bisect", "--dry-run"]) {
        return call.exec();
    }
    call.hide_hooks();
    let mut report = Report::begin(&call.settings, "RSpec")?;
    if let Some(selected) = call.settings.request.selected_in(".rb") {
        let files = selected.iter().filter_map(|it| Some(Path::new(&call.settings.root).join(it.file.as_ref()?)));
        let here = std::env::current_dir()?;
        let files: Vec<_> = files.filter(|file| file.starts_with(&here) && file.exists()).collect();
        if files.is_empty() {
            return report.end().map(|()| ExitCode::SUCCESS);
        }
        call.push(files);
    }
    if let Some(on_failure) = call.on_failure() {
        call.push([if on_failure == OnFailure::Stop { "--fail-fast" } else { "--no-fail-fast" }]);
    }
    if !call.arguments.iter().any(|it| ["-f", "--format"].iter().any(|flag| it.to_string_lossy().starts_with(flag))) {
        call.push(["--format", "progress"]);
    }
    let json = tempfile::NamedTempFile::new_in(&call.settings.folder)?;
    call.push(["--format".as_ref(), "json".as_ref(), "--out".as_ref(), json.path()]);
    let code = call.follow(false, |line| {
        show(line);
        Ok(())
    })?;

    // Without results, either a test ended the process, or RSpec did not start.
    let Ok(Results { examples, messages }) = serde_json::from_slice(&fs::read(json.path())?) else {
        if code != 0 {
            report.withdraw()?;
        }
        return call.exit(code, false);
    };
    for Example { id, description, full_description, status, file_path, line_number, exception } in examples {
        let path = id.rsplit_once('[').map_or(&*file_path, |(path, _)| path);
        let file = call.settings.in_tree(path.as_ref());
        let state = match status.as_str() {
            "passed" => State::Passed,
            "failed" => State::Failed,
            _ => State::Skipped,
        };
        report.add(Test {
            suite: file.clone().unwrap_or_default(),
            name: full_description,
            function: description,
            file,
            line: (path == file_path).then_some(line_number),
            state,
            message: exception.filter(|_| state == State::Failed).map(|it| it.message).unwrap_or_default(),
        })?;
    }
    for message in messages.into_iter().filter(|it| code != 0 && it.trim_start().starts_with("An error occurred")) {
        report.add(Test { message, ..Test::default() })?;
    }
    report.end()?;
    call.exit(code, report.has_failure)
}
