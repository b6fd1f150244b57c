//! The `guards` section, and the steps of tier 1 that follow from it.

use std::time::Duration;

use anyhow::Result;
use gitreins_project::yaml::Node;

use super::language::Language;
use super::pipeline::{timeout, written};
use super::program::Program;
use super::secrets::Allowlist;
use super::stage::{Action, Guard, Step};
use super::tool::{Job, Tool};

const KEYS: [&str; 8] =
    ["secrets", "lint", "tests", "lint_command", "test_command", "test_timeout", "test_on_clean", "allow_skips"];
/// gitreins's checks that this program lacks.
const UNSUPPORTED: [&str; 5] = ["dead_code", "skylos", "static_analysis", "lsp", "security_scan"];
/// Sections beside `guards` that switch on further checks of that kind.
pub const UNSUPPORTED_SECTIONS: [&str; 2] = ["data_protection", "quality"];
const OTHER_KEYS: [&str; 7] =
    ["go", "test_mode", "static_analysis_tools", "lsp_tools", "lsp_timeouts", "hook_timeout", "eval_cap"];

/// A setting's name, its effective value, and where that comes from.
pub type Setting = (String, String, String);

/// What a config says about the guards. A switch is `None` where it says nothing.
#[derive(Default)]
pub struct Guards {
    secrets: Option<bool>,
    lint: Option<bool>,
    tests: Option<bool>,
    go: GoSwitches,
    lint_command: Option<String>,
    test_command: Option<String>,
    test_timeout: Option<Duration>,
    unsupported: Vec<&'static str>,
    pub test_on_clean: bool,
    pub allow_skips: bool,
    pub warnings: Vec<String>,
    section: Node,
}

#[derive(Default)]
struct GoSwitches {
    build: Option<bool>,
    lint: Option<bool>,
    tests: Option<bool>,
}

/// A switch written as `key: true` or as `key: {enabled: true}`.
fn switch(section: &Node, key: &str) -> Result<Option<bool>> {
    let node = section.get(key).and_then(|node| if node.is_map() { node.get("enabled") } else { Some(node) });
    node.map(Node::boolean).transpose()
}

impl Guards {
    pub fn read(document: &Node) -> Result<Self> {
        let section = document.section("guards")?.cloned().unwrap_or_default();
        let go = section.section("go")?.cloned().unwrap_or_default();
        let command = |key| Ok::<_, anyhow::Error>(written(&section, key)?.and_then(Node::scalar).map(str::to_owned));
        let mut unsupported = Vec::new();
        for (parent, keys) in [(&section, &UNSUPPORTED[..]), (document, &UNSUPPORTED_SECTIONS)] {
            for &key in keys {
                unsupported.extend((switch(parent, key)? == Some(true)).then_some(key));
            }
        }
        let mut warnings = section.unknown_keys(&[&KEYS[..], &UNSUPPORTED, &OTHER_KEYS].concat());
        warnings.extend(go.unknown_keys(&["build", "lint", "tests"]));
        Ok(Self {
            secrets: switch(&section, "secrets")?,
            lint: switch(&section, "lint")?,
            tests: switch(&section, "tests")?,
            go: GoSwitches { build: switch(&go, "build")?, lint: switch(&go, "lint")?, tests: switch(&go, "tests")? },
            lint_command: command("lint_command")?,
            test_command: command("test_command")?,
            test_timeout: section.get("test_timeout").map(timeout).transpose()?,
            test_on_clean: switch(&section, "test_on_clean")?.unwrap_or(false),
            allow_skips: switch(&section, "allow_skips")?.unwrap_or(false),
            unsupported,
            warnings,
            section,
        })
    }

    pub fn scans_secrets(&self) -> bool {
        self.secrets != Some(false)
    }

    /// Whether the steps depend on the language, which takes a listing of all files to find.
    pub fn needs_language(&self) -> bool {
        (self.lint != Some(false) && self.lint_command.is_none())
            || (self.tests != Some(false) && self.test_command.is_none())
            || [self.go.build, self.go.lint, self.go.tests].iter().any(Option::is_some)
    }

    pub fn steps(&self, language: Option<&'static Language>, allowlist: Allowlist) -> Vec<Step> {
        let for_go = |switch: Option<bool>| switch.filter(|_| language.is_some_and(|language| language.name == "go"));
        let tool = |job, switch: Option<bool>, command: Option<&str>, timeout| {
            let switched_on = switch.is_some() || command.is_some();
            let tool = || Guard::Tool(Tool::new(job, command, language, switched_on, timeout));
            (switch != Some(false)).then(tool)
        };
        let shared = |job, switch: Option<bool>, go_switch, command: Option<&str>, timeout| match for_go(go_switch) {
            // This is how gitreins turns Go's check on. It may leave another language's command beside it.
            Some(true) if switch == Some(false) => {
                let runs_go = |command: &&str| Program::first_of(command).is_some_and(|program| program.name == "go");
                tool(job, Some(true), command.filter(runs_go), timeout)
            }
            go_switch => tool(job, switch.or(go_switch), command, timeout),
        };
        let guards = [
            ("secrets", self.scans_secrets().then_some(Guard::Secrets(allowlist))),
            ("build", tool(Job::GoBuild, for_go(self.go.build).or(Some(false)), None, None)),
            ("lint", shared(Job::Lint, self.lint, self.go.lint, self.lint_command.as_deref(), None)),
            ("tests", shared(Job::Tests, self.tests, self.go.tests, self.test_command.as_deref(), self.test_timeout)),
        ];
        let guards = guards.into_iter().chain(self.unsupported.iter().map(|&id| (id, Some(Guard::Unsupported))));
        guards.filter_map(|(id, guard)| Some(Step::plain(id, Action::Guard(guard?)))).collect()
    }

    /// The steps for the sections beside `guards`, which a pipeline does not replace.
    pub fn section_steps(&self) -> Vec<Step> {
        let sections = self.unsupported.iter().filter(|id| UNSUPPORTED_SECTIONS.contains(id));
        sections.map(|id| Step::plain(id, Action::Guard(Guard::Unsupported))).collect()
    }

    /// The effective settings, given the `steps` that came of them.
    pub fn describe(&self, steps: &[Step]) -> Vec<Setting> {
        let setting = |key: &str, value: String, otherwise: &str| {
            let source = self.section.get(key).map_or_else(|| otherwise.into(), Node::source);
            (format!("guards.{key}"), value, source)
        };
        let runs = |id| steps.iter().any(|step| step.id == id);
        let mut settings = ["secrets", "lint", "tests"].map(|id| setting(id, runs(id).to_string(), "default")).to_vec();
        for step in steps {
            match &step.action {
                Action::Guard(Guard::Tool(tool)) if tool.job != Job::GoBuild => {
                    let command = tool.command_to_run().unwrap_or("none").to_owned();
                    let default =
                        tool.language.map_or("no language found".into(), |name| format!("default for {name}"));
                    settings.push(setting(tool.job.command_key(), command, &default));
                }
                Action::Guard(Guard::Unsupported) if UNSUPPORTED.contains(&step.id.as_str()) => {
                    settings.push(setting(&step.id, "true, but not supported".into(), "default"));
                }
                _ => {}
            }
        }
        let limit = self.test_timeout.map_or("the command timeout".into(), |limit| format!("{limit:?}"));
        settings.push(setting("test_timeout", limit, "default"));
        settings.push(setting("allow_skips", self.allow_skips.to_string(), "default"));
        settings
    }
}
