//! A throwaway repository, home and environment, so that no test sees another's or the developer's.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::project::{COMMITTED, WORK};
use super::{CRITERIA, Model, Outcome, Process, Step};

pub const BINARY: &str = env!("CARGO_BIN_EXE_gitreins-host");
/// The value of `GITREINS_LLM_API_KEY`.
pub const KEY: &str = "test-key-5d1c08be97a34f62";

const CONFIG: &str = ".gitreins/config.yaml";
const NO_GUARDS: &str = "guards: {secrets: false, lint: false, tests: false}\n";
const GIT_CONFIG: &str = "[user]\nname = Test\nemail = test@example.com\n[maintenance]\nauto = false\n";

/// A repository on `main` with one commit, and the uncommitted work that finishes task `T`.
pub struct World {
    pub repo: PathBuf,
    pub home: PathBuf,
    pub model: Model,
    env: BTreeMap<String, OsString>,
    _folder: TempDir,
}

/// A [`World::new`] in which a shell finds the binary by its name.
pub fn world_with_the_binary_on_path() -> World {
    let mut world = World::new();
    put_the_binary_on_path(&mut world);
    world
}

pub fn put_the_binary_on_path(world: &mut World) {
    world.set_env("PATH", format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), env::var("PATH").unwrap()));
}

impl World {
    pub fn new() -> World {
        let world = World::empty();
        world.write(CONFIG, NO_GUARDS);
        COMMITTED.iter().for_each(|(path, text)| world.write(path, text));
        world.commit(&["."]);
        WORK.iter().for_each(|(path, text)| world.write(path, text));
        world.set_criteria(&CRITERIA);
        world
    }

    /// A repository with no commit, file or task.
    pub fn empty() -> World {
        let folder = TempDir::with_prefix("gitreins-host-test-").unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (repo, home, model) = (root.join("repo"), root.join("home"), Model::start());
        let env = [
            ("PATH", env::var_os("PATH").unwrap_or_default()),
            ("HOME", home.clone().into()),
            // Shared by all tests, so that each policy is compiled once.
            ("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache").into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("GITREINS_LLM_BASE_URL", model.url().into()),
            ("GITREINS_LLM_API_KEY", KEY.into()),
            ("GITREINS_LLM_MODEL", "scripted".into()),
        ];
        let env = env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let world = World { repo, home, model, env, _folder: folder };

        world.write(world.home.join(".gitconfig"), GIT_CONFIG);
        fs::create_dir(&world.repo).unwrap();
        world.git(&["init", "-q", "-b", "main"]);
        world
    }

    /// Writes a file, with its folders. A relative path starts at the repository.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.repo.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.repo.join(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
    }

    /// Runs git, which must succeed, and returns its output without the last line break.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let output = self.program("git").args(arguments).output().unwrap();
        assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    /// Commits these paths and nothing else.
    #[track_caller]
    pub fn commit(&self, paths: &[&str]) {
        self.git(&[&["add", "--"], paths].concat());
        self.git(&[&["commit", "-q", "--allow-empty", "-m", "Update", "--"], paths].concat());
    }

    /// Commits `yaml` as the config. Guards stay off unless it has a `guards` key of its own.
    pub fn set_config(&self, yaml: &str) {
        let guards = if yaml.lines().any(|line| line.starts_with("guards:")) { "" } else { NO_GUARDS };
        self.write(CONFIG, format!("{guards}{yaml}\n"));
        self.commit(&[CONFIG]);
    }

    /// Makes `T`, with these criteria, the only task.
    pub fn set_criteria(&self, criteria: &[&str]) {
        let task = format!("- id: T\n  title: Add subtract\n  criteria: {}\n  status: pending\n", json!(criteria));
        self.write(".gitreins/tasks.yaml", format!("tasks:\n{task}"));
    }

    pub fn set_env(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.env.insert(name.to_owned(), value.as_ref().to_owned());
    }

    /// Unsetting the base URL unsets the key too, or the binary would call the default provider.
    pub fn unset_env(&mut self, name: &str) {
        self.env.remove(name);
        if name == "GITREINS_LLM_BASE_URL" {
            self.env.remove("GITREINS_LLM_API_KEY");
        }
    }

    /// Any program, set to run in the repository with this world's environment and an empty standard input.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.repo).env_clear().envs(&self.env).stdin(Stdio::null());
        command
    }

    pub fn spawn(&self, arguments: &[&str]) -> Process {
        Process::start(self.program(BINARY).args(arguments))
    }

    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.spawn(arguments).finish()
    }

    /// Runs the binary in another folder. A relative path starts at the repository.
    #[track_caller]
    pub fn run_in(&self, folder: impl AsRef<Path>, arguments: &[&str]) -> Outcome {
        Process::start(self.program(BINARY).args(arguments).current_dir(self.repo.join(folder))).finish()
    }

    /// Runs `judge T` against a new script.
    #[track_caller]
    pub fn judge(&self, script: impl IntoIterator<Item = Step>) -> Outcome {
        self.judge_with(&[], script)
    }

    #[track_caller]
    pub fn judge_with(&self, flags: &[&str], script: impl IntoIterator<Item = Step>) -> Outcome {
        self.model.script(script);
        self.run(&[&["judge", "T"], flags].concat())
    }

    /// The folders of the history entries that have a verdict, oldest first.
    pub fn history(&self) -> Vec<PathBuf> {
        let children = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
        let days = children(self.repo.join(".gitreins/history"));
        let mut entries: Vec<_> = days.flat_map(children).filter(|entry| entry.join("verdict.json").exists()).collect();
        entries.sort_by_cached_key(|entry| self.verdict_in(entry)["evaluated_at"].as_str().map(str::to_owned));
        entries
    }

    /// The newest `verdict.json`.
    #[track_caller]
    pub fn stored(&self) -> Value {
        self.verdict_in(self.history().last().expect("no verdict was stored"))
    }

    /// The status of each criterion in the newest verdict.
    #[track_caller]
    pub fn statuses(&self) -> Vec<String> {
        let stored = self.stored();
        stored["items"].as_array().unwrap().iter().map(|item| item["status"].as_str().unwrap().to_owned()).collect()
    }

    fn verdict_in(&self, entry: &Path) -> Value {
        serde_json::from_str(&self.read(entry.join("verdict.json"))).unwrap()
    }
}
