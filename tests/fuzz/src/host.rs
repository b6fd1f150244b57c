//! The host's readers of files, headers and arguments.

use std::fs;
use std::path::Path;

use gitreins_core::run::Recording;
use gitreins_core::stored::journal::whole_lines;
use gitreins_git::Repo;
use gitreins_host::hook::settings::Settings;
use gitreins_host::hook::{Agent, Event};
use gitreins_judge::registry::{Challenge, Reference};
use gitreins_project::config::{self, Config};
use serde_json::json;

/// A journal is read or refused. One that is read has an entry for each whole line after the first.
pub fn journal(input: &[u8]) {
    if let Ok(recording) = Recording::parse(input) {
        let lines = whole_lines(input).iter().filter(|byte| **byte == b'\n').count();
        assert_eq!(recording.entries.len() + 1, lines);
    }
}

/// Each criterion is one line of text. A Markdown file gives the same ones as a pull request with it for a body.
pub fn import(input: &[u8]) {
    let criteria = |bytes: &[u8], name: &str| {
        let criteria = gitreins_host::import::parse(bytes, Path::new(name)).ok()?.criteria;
        assert!(criteria.iter().all(|it| !it.trim().is_empty() && !it.contains(['\n', '\r', '\0'])), "{criteria:?}");
        Some(criteria)
    };
    criteria(input, "tasks.md");
    let in_file = criteria(input, "body.md");
    if let (Ok(body), true) = (str::from_utf8(input), input.starts_with(b"#")) {
        assert_eq!(criteria(json!({"body": body}).to_string().as_bytes(), "event.json"), in_file);
    }
}

/// A config is read, or refused with an error that names it.
pub fn config(input: &[u8]) {
    let root = tempfile::tempdir().unwrap();
    let repo = Repo { root: root.path().into(), git_dir: Default::default(), common_dir: Default::default() };
    fs::create_dir(repo.root.join(".gitreins")).unwrap();
    fs::write(repo.root.join(config::FILE), input).unwrap();
    if let Err(error) = Config::load(&repo) {
        assert!(format!("{error:#}").contains("config.yaml"), "{error:#}");
    }
}

/// An agent's event is read or refused.
pub fn hook_event(input: &[u8]) {
    if let Ok(event) = Event::read(input) {
        let _ = (event.session(), event.follows_a_prompt(), event.claims_an_end());
    }
}

/// Settings that open take the hook once, and give it up again.
pub fn hook_settings(input: &[u8]) {
    let root = tempfile::tempdir().unwrap();
    let repo = Repo { root: root.path().into(), git_dir: Default::default(), common_dir: Default::default() };
    let agent = Agent::ALL[input.len() % Agent::ALL.len()];
    let file = repo.root.join(agent.file());
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, input).unwrap();
    let Ok(settings) = Settings::open(&repo, agent) else { return };
    settings.problems();
    settings.install(Some(2), None).unwrap();
    let installed = || Settings::with_our_hook(&repo, agent).unwrap();
    assert!(!installed().unwrap().install(Some(2), None).unwrap());
    assert!(installed().unwrap().uninstall().unwrap());
    assert!(installed().is_none());
}

/// A reference, as a lock stores it, names the same thing again.
pub fn reference(input: &[u8]) {
    if let Ok(reference) = Reference::parse(&String::from_utf8_lossy(input)) {
        assert_eq!(Reference::parse(&reference.to_string()).unwrap(), reference);
    }
}

/// A challenge is read or refused, and only one that begins with `Basic` is sent a password as it is.
pub fn challenge(input: &[u8]) {
    let header = String::from_utf8_lossy(input);
    if let Ok(Challenge::Basic) = Challenge::parse(&header) {
        assert!(header.trim().to_lowercase().starts_with("basic"));
    }
}
