//! The stand-in for `go test`. It asks for events in JSON, and prints what the command itself would have.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use serde::Deserialize;

use super::report::{Report, State, Test};
use super::settings::{OnFailure, Settings, functions};
use super::stand_in::{Call, show};

/// With these, no test runs, or no flag may come first.
const LEFT_ALONE: [&str; 6] = ["-c", "-list", "-n", "-h", "-C", "-fuzz"];

pub fn run(mut call: Call) -> Result<ExitCode> {
    if call.position(&["test"]) != Some(0) || call.has(&LEFT_ALONE) {
        return call.exec();
    }
    call.hide_hooks();
    let mut report = Report::begin(&call.settings, "go test")?;
    if !select(&mut call) {
        return report.end().map(|()| ExitCode::SUCCESS);
    }
    if let Some(on_failure) = call.on_failure() {
        call.remove(&["-failfast"]);
        call.insert(1, (on_failure == OnFailure::Stop).then_some("-failfast"));
    }
    let (wants_json, is_verbose) = (call.has(&["-json", "--json"]), call.has(&["-v", "--v", "-bench"]));
    // Go's cache does not see what a test's child process or a server reads.
    call.insert(1, ["-json", "-count=1"]);

    let mut events = Events { module: Module::here(), ..Events::default() };
    let code = call.follow(!wants_json, |line| {
        let Ok(event) = serde_json::from_slice::<Event>(line) else {
            show(line);
            events.build_output.push_str(&String::from_utf8_lossy(line));
            return Ok(());
        };
        let text = event.output.clone();
        let (plain, ended) = events.read(event, &call.settings);
        show(match (wants_json, is_verbose) {
            (true, _) => line,
            (_, true) => text.as_bytes(),
            _ => plain.as_bytes(),
        });
        ended.into_iter().try_for_each(|test| report.add(test))
    })?;
    if !events.has_begun {
        report.withdraw()?;
        return call.exit(code, false);
    }
    if events.packages.is_empty() {
        report.end()?;
    }
    call.exit(code, report.has_failure)
}

/// Narrows `./...` to the selected tests' packages, and those to the selected functions. False if none is left.
fn select(call: &mut Call) -> bool {
    let Some(selected) = call.settings.request.selected_in(".go") else { return true };
    let pattern = functions(&selected).map(|names| format!("-run=^({})$", names.join("|")));
    let files: Option<Vec<&String>> = selected.iter().map(|it| it.file.as_ref()).collect();
    let (here, module) = (std::env::current_dir().unwrap_or_default(), Module::here().map(|it| it.folder));
    let package = |file: &&String| {
        let folder = Path::new(&call.settings.root).join(file).parent()?.to_owned();
        let is_ours = folder.is_dir() && Module::around(&folder).map(|it| it.folder) == module;
        Some(Path::new(".").join(folder.strip_prefix(&here).ok().filter(|_| is_ours)?))
    };
    let packages: Option<BTreeSet<PathBuf>> = files.map(|files| files.iter().filter_map(package).collect());
    if selected.is_empty() {
        return false;
    }
    if let Some((at, packages)) = call.position(&["./..."]).zip(packages).filter(|_| module.is_some()) {
        if packages.is_empty() {
            return false;
        }
        call.arguments.remove(at);
        call.insert(at, packages);
    }
    call.insert(call.position(&["-args", "--args"]).unwrap_or(call.arguments.len()), pattern);
    true
}

struct Module {
    name: String,
    folder: PathBuf,
}

impl Module {
    fn here() -> Option<Self> {
        Self::around(&std::env::current_dir().ok()?)
    }

    fn around(folder: &Path) -> Option<Self> {
        let (folder, text) =
            folder.ancestors().find_map(|it| Some((it, fs::read_to_string(it.join("go.mod")).ok()?)))?;
        let name = text.lines().find_map(|line| line.strip_prefix("module")?.split_whitespace().next())?;
        Some(Self { name: name.trim_matches('"').into(), folder: folder.into() })
    }

    /// The file and the line of each function in a package's test files.
    fn places(&self, package: &str) -> Option<BTreeMap<String, (PathBuf, u32)>> {
        let folder = self.folder.join(package.strip_prefix(&self.name)?.trim_start_matches('/'));
        let files = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
        let mut places = BTreeMap::new();
        for file in files.filter(|file| file.to_string_lossy().ends_with("_test.go")) {
            for (number, line) in (1..).zip(fs::read_to_string(&file).unwrap_or_default().lines()) {
                let name = line.strip_prefix("func ").and_then(|rest| rest.split_once('('));
                places.extend(name.map(|(name, _)| (name.into(), (file.clone(), number))));
            }
        }
        Some(places)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    #[serde(default)]
    package: String,
    #[serde(default)]
    test: String,
    #[serde(default)]
    output: String,
}

#[derive(Default)]
struct Package {
    /// Each test's state, once it has ended, and its output.
    tests: BTreeMap<String, (Option<State>, String)>,
    output: String,
}

#[derive(Default)]
struct Events {
    module: Option<Module>,
    /// Those that are running.
    packages: BTreeMap<String, Package>,
    /// What the compiler has said since the last package that did not build.
    build_output: String,
    has_begun: bool,
}

impl Events {
    /// Gives what a run without `-v` prints at this event, and the tests that are ready for the report.
    fn read(
        &mut self,
        Event { action, package: name, test, output }: Event,
        settings: &Settings,
    ) -> (String, Vec<Test>) {
        if name.is_empty() {
            self.build_output.push_str(&output);
            return (output, Vec::new());
        }
        self.has_begun = true;
        let package = self.packages.entry(name.clone()).or_default();
        let state = [("pass", State::Passed), ("fail", State::Failed), ("skip", State::Skipped)];
        let state = state.into_iter().find_map(|(word, state)| (action == word).then_some(state));
        let output = if output.starts_with("=== ") || output == "PASS\n" { "" } else { &output };
        if !test.is_empty() {
            let (known, printed) = package.tests.entry(test).or_default();
            // With `-count`, a test runs more than once.
            if *known != Some(State::Failed) {
                *known = state.or(*known);
                printed.push_str(output);
            }
            return Default::default();
        }
        package.output.push_str(output);
        match state {
            Some(state) => self.end_package(&name, state == State::Failed, settings),
            None => Default::default(),
        }
    }

    fn end_package(&mut self, name: &str, failed: bool, settings: &Settings) -> (String, Vec<Test>) {
        let Package { tests, output } = self.packages.remove(name).unwrap_or_default();
        let places = self.module.as_ref().and_then(|module| module.places(name)).unwrap_or_default();
        // A test that never ended was running when its program crashed or ran out of time.
        let state_of = |state: &Option<State>| state.or(failed.then_some(State::Failed));
        let (mut shown, mut ended) = (String::new(), Vec::new());
        for (test, (state, printed)) in &tests {
            let Some(state) = state_of(state) else { continue };
            let printed = if state == State::Failed { printed } else { "" };
            shown.push_str(printed);
            // A test with subtests only sums them up, unless it fails while none of them does.
            let start = format!("{test}/");
            let mut subtests = tests.range(start.clone()..).take_while(|(name, _)| name.starts_with(&start));
            if subtests.any(|(_, (it, _))| state != State::Failed || state_of(it) == Some(State::Failed)) {
                continue;
            }
            let function = test.split('/').next().unwrap_or_default();
            let words = printed.lines().map(str::trim).filter(|line| !line.starts_with("--- FAIL"));
            ended.push(Test {
                suite: name.into(),
                name: test.clone(),
                function: function.into(),
                file: places.get(function).and_then(|(file, _)| settings.in_tree(file)),
                line: places.get(function).map(|(_, line)| *line),
                state,
                message: words.collect::<Vec<_>>().join("\n"),
            });
        }
        if failed && ended.iter().all(|test| test.state != State::Failed) {
            let built = std::mem::take(&mut self.build_output);
            let mut causes: Vec<&str> = built.lines().filter(|line| line.contains(".go:")).collect();
            causes.extend(causes.is_empty().then_some(&*output));
            ended.extend(causes.iter().map(|&cause| Test {
                suite: name.into(),
                message: cause.into(),
                ..Test::default()
            }));
        }
        (shown + &output, ended)
    }
}
