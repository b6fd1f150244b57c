//! Our entry in an agent's settings file. All else in the file keeps its value and its order.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};
use gitreins_git::Repo;
use gitreins_system::{disk, input};
use regex::Regex;
use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use serde_json::{Value, json};

use super::{Agent, DEFAULT_ROUNDS};

const PROGRAM: &str = "gitreins-host";
const COMMAND: &str = "gitreins-host hook run";
const TIMEOUT: Duration = Duration::from_secs(600);
const MAX_BYTES: usize = 4 << 20;

/// One agent's settings in one working tree.
pub struct Settings<'a> {
    repo: &'a Repo,
    agent: Agent,
    text: String,
    document: Value,
}

fn is_ours(handler: &Value) -> bool {
    handler["command"].as_str().is_some_and(|command| command.contains(COMMAND))
}

fn read(repo: &Repo, agent: Agent) -> Result<String> {
    Ok(input::read(&repo.root.join(agent.file()), MAX_BYTES)?.unwrap_or_default())
}

impl<'a> Settings<'a> {
    pub fn open(repo: &'a Repo, agent: Agent) -> Result<Self> {
        let (text, file, event) = (read(repo, agent)?, agent.file(), agent.event_name());
        let document: Value = serde_json::from_str(if text.trim().is_empty() { "{}" } else { &text })
            .with_context(|| format!("{file} is not plain JSON; mend it, or take its comments out"))?;
        let hooks = &document["hooks"];
        anyhow::ensure!(
            document.is_object()
                && (hooks.is_object() || hooks.is_null())
                && (hooks[event].is_array() || hooks[event].is_null()),
            r#"{file} does not have the form {{"hooks": {{"{event}": [...]}}}}; mend it"#
        );
        Ok(Self { repo, agent, text, document })
    }

    /// Like [`Settings::open`], but `None` unless the file holds our hook.
    pub fn with_our_hook(repo: &'a Repo, agent: Agent) -> Result<Option<Self>> {
        if !read(repo, agent).is_ok_and(|text| text.contains(COMMAND)) {
            return Ok(None);
        }
        Ok(Some(Self::open(repo, agent)?).filter(|settings| settings.handler().is_some()))
    }

    /// The JSON pointer to our handler. Cursor lists handlers directly, and the others in groups.
    fn place(&self) -> Option<String> {
        let entries = format!("/hooks/{}", self.agent.event_name());
        let place_in = |(at, entry): (usize, &Value)| match entry["hooks"].as_array() {
            Some(group) => Some(format!("{entries}/{at}/hooks/{}", group.iter().position(is_ours)?)),
            None => is_ours(entry).then(|| format!("{entries}/{at}")),
        };
        self.document.pointer(&entries)?.as_array()?.iter().enumerate().find_map(place_in)
    }

    fn handler(&self) -> Option<&Value> {
        self.document.pointer(&self.place()?)
    }

    /// How long the agent waits for our hook.
    pub fn timeout(&self) -> Duration {
        let units = self.handler().and_then(|handler| handler["timeout"].as_f64());
        let timeout =
            units.and_then(|units| Duration::try_from_secs_f64(units * self.agent.time_unit().as_secs_f64()).ok());
        timeout.unwrap_or(self.agent.default_timeout())
    }

    /// Whether the file changed. An entry that is already there keeps whatever is not given.
    pub fn install(mut self, rounds: Option<u32>, timeout: Option<Duration>) -> Result<bool> {
        let (agent, before) = (self.agent, self.document.clone());
        let place = self.place().unwrap_or_else(|| self.add_handler());
        let handler = self.document.pointer_mut(&place).context("the hook's entry is missing")?;
        if let Some(rounds) = rounds {
            // The user may have put a path, variables or other commands around ours.
            let call = Regex::new(&format!(r"{COMMAND}(?: +--rounds[ =]+\d+)?( +\w+)(?: +--rounds[ =]+\d+)?"))?;
            let command = handler["command"].as_str().unwrap_or_default();
            handler["command"] = call.replace(command, format!("{COMMAND}$1 --rounds {rounds}")).into();
            if agent == Agent::Cursor {
                handler["loop_limit"] = (rounds + 1).into();
            }
        }
        if let Some(timeout) = timeout {
            handler["timeout"] = agent.in_units(timeout).into();
        }
        if self.document == before { Ok(false) } else { self.save().map(|()| true) }
    }

    /// Gives its place.
    fn add_handler(&mut self) -> String {
        let (agent, timeout) = (self.agent, self.agent.in_units(TIMEOUT));
        // Where the program is missing or too old, the shell's 127 or its own 2 would hold the agent. 1 never does.
        let command = format!("{COMMAND} {} || exit 1", agent.name());
        let entry = match agent {
            Agent::Claude | Agent::Codex => {
                json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]})
            }
            Agent::Cursor => json!({"command": command, "loop_limit": DEFAULT_ROUNDS + 1, "timeout": timeout}),
            Agent::Gemini => {
                json!({"hooks": [{"name": "gitreins", "type": "command", "command": command, "timeout": timeout}]})
            }
        };
        if agent == Agent::Cursor && self.document["version"].is_null() {
            self.document["version"] = 1.into();
        }
        let entries = &mut self.document["hooks"][agent.event_name()];
        *entries = entries.as_array().into_iter().flatten().cloned().chain([entry]).collect();
        self.place().unwrap_or_default()
    }

    /// Whether the hook was there. A file that held nothing else is removed.
    pub fn uninstall(mut self) -> Result<bool> {
        if self.handler().is_none() {
            return Ok(false);
        }
        self.remove_ours();
        remove_if_empty(&mut self.document["hooks"], self.agent.event_name());
        remove_if_empty(&mut self.document, "hooks");
        let path = self.repo.root.join(self.agent.file());
        if [json!({}), json!({"version": 1})].contains(&self.document) && !path.is_symlink() {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        } else {
            self.save()?;
        }
        Ok(true)
    }

    fn remove_ours(&mut self) {
        let entries = self.document.pointer_mut(&format!("/hooks/{}", self.agent.event_name()));
        let Some(Value::Array(entries)) = entries else { return };
        entries.retain_mut(|entry| match entry.get_mut("hooks") {
            Some(Value::Array(group)) if group.iter().any(is_ours) => {
                group.retain(|handler| !is_ours(handler));
                !group.is_empty()
            }
            _ => !is_ours(entry),
        });
    }

    fn save(&self) -> Result<()> {
        let lines = self.text.lines().filter(|line| !line.trim().is_empty());
        let mut indents = lines.map(|line| &line[..line.len() - line.trim_start().len()]);
        let indent = indents.find(|indent| !indent.is_empty()).unwrap_or("  ");
        let mut bytes = Vec::new();
        let formatter = PrettyFormatter::with_indent(indent.as_bytes());
        self.document.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter))?;
        bytes.push(b'\n');
        disk::write_atomic(&self.repo.root.join(self.agent.file()), &bytes)
    }

    /// What keeps the installed hook from judging.
    pub fn problems(&self) -> Vec<String> {
        let file = self.agent.file();
        let command = self.handler().and_then(|handler| handler["command"].as_str()).unwrap_or_default();
        let is_off = self.document["disableAllHooks"] == true
            || self.document["hooksConfig"]["enabled"] == false
            || self.document["hooksConfig"]["disabled"].as_array().is_some_and(|off| off.contains(&"gitreins".into()));
        let own_command = format!("{COMMAND} {}", self.agent.name());
        let reinstall =
            format!("run `{PROGRAM} hook uninstall {0}`, then `{PROGRAM} hook install {0}`", self.agent.name());
        let problems = [
            (command.starts_with(PROGRAM) && which::which(PROGRAM).is_err())
                .then(|| format!("the hook in {file} runs {PROGRAM}, which is not on PATH")),
            is_off.then(|| format!("{file} switches its hook off")),
            (!command.contains(&own_command)).then(|| format!("the hook in {file} answers another agent; {reinstall}")),
            (self.timeout() < super::stop::MIN_TIMEOUT)
                .then(|| format!("the hook in {file} has only {:?} to judge; {reinstall}", self.timeout())),
        ];
        problems.into_iter().flatten().collect()
    }
}

fn remove_if_empty(parent: &mut Value, key: &str) {
    if let Some(parent) = parent.as_object_mut()
        && parent.get(key).is_some_and(|value| *value == json!([]) || *value == json!({}))
    {
        parent.shift_remove(key);
    }
}
