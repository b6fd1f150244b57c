//! Our entries in an agent's settings file. All else in the file stays as it was typed.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use gitreins_core::stored::names::HOOK_COMMAND as COMMAND;
use gitreins_git::Repo;
use gitreins_system::{disk, input};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use regex::Regex;
use serde_json::Value;

use super::{Agent, DEFAULT_ROUNDS};

const PROGRAM: &str = "gitreins-host";
const STOP_TIMEOUT: Duration = Duration::from_secs(600);
const NOTE_TIMEOUT: Duration = Duration::from_secs(60);
/// With less, little but the start of a run fits.
const MIN_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_BYTES: usize = 4 << 20;
/// JSON, with the comments and last commas that some agents allow.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// One agent's settings in one working tree.
pub struct Settings {
    repo: Repo,
    agent: Agent,
    /// The file as it was read.
    text: String,
    root: CstRootNode,
}

/// With its line ends, unless the file is UTF-16.
fn read(repo: &Repo, agent: Agent) -> Result<String> {
    let path = repo.root.join(agent.file());
    String::from_utf8(input::read_bytes(&path, MAX_BYTES)?.unwrap_or_default())
        .or_else(|_| Ok(input::read(&path, MAX_BYTES)?.unwrap_or_default()))
}

/// Of two properties with one name, agents read the last.
fn property(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|property| property.decoded_name().as_deref() == Some(name))
}

fn value(object: &CstObject, name: &str) -> Value {
    property(object, name).and_then(|property| property.to_serde_value()).unwrap_or_default()
}

fn set(object: &CstObject, name: &str, new: impl Into<CstInputValue>) {
    match property(object, name) {
        Some(property) => property.set_value(new.into()),
        None => drop(object.append(name, new.into())),
    }
}

/// The property, which is added with the value `empty` if it is not there.
fn property_or(object: &CstObject, name: &str, empty: CstInputValue) -> CstObjectProp {
    property(object, name).unwrap_or_else(|| object.append(name, empty))
}

fn objects(list: &CstArray) -> Vec<CstObject> {
    list.elements().iter().filter_map(CstNode::as_object).collect()
}

fn group_of(entry: &CstObject) -> Option<CstArray> {
    property(entry, "hooks")?.array_value()
}

impl Settings {
    /// A file that is not there has no settings yet. One that cannot take the hook is an error.
    pub fn open(repo: &Repo, agent: Agent) -> Result<Self> {
        let (text, file) = (read(repo, agent)?, agent.file());
        let root = CstRootNode::parse(text.trim_start_matches('\u{feff}'), &SYNTAX)
            .with_context(|| format!("{file} is not JSON; mend it"))?;
        let settings = Self { repo: repo.clone(), agent, text, root };
        let document = settings.root.to_serde_value();
        let hooks = document.as_ref().map_or(&Value::Null, |document| &document["hooks"]);
        for event in settings.events() {
            ensure!(
                (settings.root.value().is_none() || document.as_ref().is_some_and(Value::is_object))
                    && (hooks.is_object() || hooks.is_null())
                    && (hooks[event].is_array() || hooks[event].is_null()),
                r#"{file} does not have the form {{"hooks": {{"{event}": [...]}}}}; mend it"#
            );
        }
        Ok(settings)
    }

    /// Like [`Settings::open`], but `None` unless the file holds our hook.
    pub fn with_our_hook(repo: &Repo, agent: Agent) -> Result<Option<Self>> {
        if !read(repo, agent).is_ok_and(|text| text.contains(COMMAND)) {
            return Ok(None);
        }
        Ok(Some(Self::open(repo, agent)?).filter(|settings| settings.handler(agent.stop_event()).is_some()))
    }

    fn events(&self) -> impl Iterator<Item = &'static str> + use<> {
        [self.agent.stop_event()].into_iter().chain(self.agent.noted_events().iter().copied())
    }

    fn hooks(&self) -> Option<CstObjectProp> {
        property(&self.root.object_value()?, "hooks")
    }

    fn entries(&self, event: &str) -> Option<CstObjectProp> {
        property(&self.hooks()?.object_value()?, event)
    }

    fn command_of(&self, handler: &CstObject) -> String {
        value(handler, self.agent.command_key()).as_str().unwrap_or_default().into()
    }

    /// Each of our handlers for the event, after the entry that is or holds it.
    fn handlers(&self, event: &str) -> Vec<(CstObject, CstObject)> {
        let entries =
            self.entries(event).and_then(|it| it.array_value()).map(|list| objects(&list)).unwrap_or_default();
        let within = |entry: CstObject| {
            let handlers = group_of(&entry).map_or_else(|| vec![entry.clone()], |group| objects(&group));
            handlers.into_iter().map(move |handler| (entry.clone(), handler))
        };
        entries.into_iter().flat_map(within).filter(|(_, handler)| self.command_of(handler).contains(COMMAND)).collect()
    }

    fn handler(&self, event: &str) -> Option<CstObject> {
        self.handlers(event).into_iter().next().map(|(_, handler)| handler)
    }

    fn stop_command(&self) -> String {
        self.handler(self.agent.stop_event()).map(|handler| self.command_of(&handler)).unwrap_or_default()
    }

    /// How long the agent waits for our hook at a stop.
    pub fn timeout(&self) -> Duration {
        let handler = self.handler(self.agent.stop_event());
        let units = handler.and_then(|handler| value(&handler, self.agent.timeout_key()).as_f64());
        let timeout =
            units.and_then(|units| Duration::try_from_secs_f64(units * self.agent.time_unit().as_secs_f64()).ok());
        timeout.unwrap_or(self.agent.default_timeout())
    }

    /// Whether the agent runs our hook at each prompt, without which only tasks are judged.
    pub fn notes_prompts(&self) -> bool {
        self.handler(self.agent.noted_events()[0]).is_some()
    }

    /// Whether the file changed. An entry that is already there keeps whatever is not given.
    pub fn install(self, rounds: Option<u32>, timeout: Option<Duration>) -> Result<bool> {
        let agent = self.agent;
        // The user may have put a path or variables before our command, which the new entries need too.
        let stop_command = self.stop_command();
        let before = stop_command.split(COMMAND).next().and_then(|it| it.rsplit(['&', ';', '|', '\n']).next());
        let call = format!("{}{COMMAND} {}", before.unwrap_or_default().trim_start(), agent.name());
        for event in self.events().filter(|event| self.handler(event).is_none()) {
            self.add_handler(event, &call);
        }
        let handler = self.handler(agent.stop_event()).context("the hook's entry is missing")?;
        if let Some(rounds) = rounds {
            let call = Regex::new(&format!(r"{COMMAND}(?: +--rounds[ =]+\d+)?( +\w+)(?: +--rounds[ =]+\d+)?"))?;
            let command =
                call.replace(&self.command_of(&handler), format!("{COMMAND}$1 --rounds {rounds}")).into_owned();
            set(&handler, agent.command_key(), command);
            if agent == Agent::Cursor {
                set(&handler, "loop_limit", u64::from(rounds + 1));
            }
        }
        if let Some(timeout) = timeout {
            set(&handler, agent.timeout_key(), agent.in_units(timeout));
        }
        self.save()
    }

    fn add_handler(&self, event: &str, call: &str) {
        let (agent, is_stop) = (self.agent, event == self.agent.stop_event());
        // Where the program is missing or too old, the shell's 127 or its own 2 would hold the agent. 1 never does.
        let command = format!("{call}{} || exit 1", if is_stop { "" } else { " --note" });
        let fields: [Option<(&str, CstInputValue)>; 5] = [
            (agent == Agent::Gemini).then(|| ("name", if is_stop { "gitreins" } else { "gitreins-prompt" }.into())),
            (agent != Agent::Cursor).then(|| ("type", "command".into())),
            Some((agent.command_key(), command.into())),
            (agent == Agent::Cursor && is_stop).then(|| ("loop_limit", u64::from(DEFAULT_ROUNDS + 1).into())),
            Some((agent.timeout_key(), agent.in_units(if is_stop { STOP_TIMEOUT } else { NOTE_TIMEOUT }).into())),
        ];
        let handler = CstInputValue::Object(fields.into_iter().flatten().map(|(name, it)| (name.into(), it)).collect());
        let document = self.root.object_value_or_set();
        let entry = if agent.has_flat_settings() {
            property_or(&document, "version", 1_u64.into());
            handler
        } else {
            CstInputValue::Object(vec![("hooks".into(), CstInputValue::Array(vec![handler]))])
        };
        let hooks = property_or(&document, "hooks", CstInputValue::Object(Vec::new())).object_value_or_set();
        property_or(&hooks, event, CstInputValue::Array(Vec::new())).array_value_or_set().append(entry);
    }

    /// Whether the hook was there. A file that held nothing else is removed.
    pub fn uninstall(self) -> Result<bool> {
        let events: Vec<_> = self.events().filter(|event| self.handler(event).is_some()).collect();
        if events.is_empty() {
            return Ok(false);
        }
        for event in events {
            while let Some((entry, handler)) = self.handlers(event).pop() {
                let is_alone = group_of(&entry).is_none_or(|group| group.elements().len() == 1);
                if is_alone { entry.remove() } else { handler.remove() }
            }
            remove_if_empty(self.entries(event));
        }
        remove_if_empty(self.hooks());
        let (path, left) = (self.repo.root.join(self.agent.file()), without_spaces(&self.root.to_string()));
        if ["{}", r#"{"version":1}"#].contains(&left.as_str()) && !path.is_symlink() {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
            return Ok(true);
        }
        self.save()
    }

    /// Whether there was anything to write.
    fn save(&self) -> Result<bool> {
        let mark = &self.text[..self.text.len() - self.text.trim_start_matches('\u{feff}').len()];
        let text = format!("{mark}{}", self.root);
        if text != self.text {
            disk::write_atomic(&self.repo.root.join(self.agent.file()), text.as_bytes())?;
        }
        Ok(text != self.text)
    }

    /// How to bring a hook up to date that judges only tasks.
    pub fn upgrade(&self) -> Option<String> {
        let (file, name) = (self.agent.file(), self.agent.name());
        (!self.notes_prompts()).then(|| {
            format!("the hook in {file} judges only tasks; `{PROGRAM} hook install {name}` has it judge every turn")
        })
    }

    /// Whether another setting keeps the agent from running the hook.
    pub fn switches_the_hook_off(&self) -> bool {
        let document = self.root.to_serde_value().unwrap_or_default();
        let is_ours = |name: &Value| name.as_str().is_some_and(|name| name.starts_with("gitreins"));
        document["disableAllHooks"] == true
            || document["hooksConfig"]["enabled"] == false
            || document["hooksConfig"]["disabled"].as_array().is_some_and(|off| off.iter().any(is_ours))
    }

    /// What keeps the installed hook from judging.
    pub fn problems(&self) -> Vec<String> {
        let (file, command) = (self.agent.file(), self.stop_command());
        let own_command = format!("{COMMAND} {}", self.agent.name());
        let reinstall =
            format!("run `{PROGRAM} hook uninstall {0}`, then `{PROGRAM} hook install {0}`", self.agent.name());
        let lacks_it = |main: &Repo| !Self::with_our_hook(main, self.agent).is_ok_and(|it| it.is_some());
        let problems = [
            (command.starts_with(PROGRAM) && which::which(PROGRAM).is_err())
                .then(|| format!("the hook in {file} runs {PROGRAM}, which is not on PATH")),
            self.switches_the_hook_off().then(|| format!("{file} switches its hook off")),
            (!command.contains(&own_command)).then(|| format!("the hook in {file} answers another agent; {reinstall}")),
            (self.timeout() < MIN_TIMEOUT)
                .then(|| format!("the hook in {file} has only {:?} to judge; {reinstall}", self.timeout())),
            self.repo.main_tree().filter(|main| self.agent == Agent::Codex && lacks_it(main)).map(|main| {
                format!("Codex reads hooks from the main working tree; install the hook in {}", main.root.display())
            }),
        ];
        problems.into_iter().flatten().collect()
    }
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

/// A list or an object with a comment in it is not empty.
fn remove_if_empty(property: Option<CstObjectProp>) {
    let is_empty =
        |it: &CstObjectProp| it.value().is_some_and(|it| ["[]", "{}"].contains(&&*without_spaces(&it.to_string())));
    property.filter(is_empty).into_iter().for_each(CstObjectProp::remove);
}
