//! Tells which values the work or the task spells out. It looks into the stored trees, never at the disk, where a
//! command may have copied a secret since.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use gitreins_core::change::Trees;
use gitreins_core::redact::{MODEL_VARIABLES, PublicText};
use gitreins_core::task::Subject;
use gitreins_git::{self as git, Repo};
use gitreins_system::environment;

/// A variable may name one of the latest commits, as those of CI do.
const LATEST_COMMITS: &str = "--max-count=5000";

pub(super) struct Work {
    repo: Repo,
    trees: Vec<String>,
    /// The task, and the names that every record has.
    words: String,
    answers: Mutex<HashMap<String, bool>>,
}

impl Work {
    pub fn new(repo: &Repo, trees: &Trees, task: &Subject) -> Self {
        // They become arguments of git, and a record may come from anywhere.
        let is_an_id = |id: &String| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        let ids = Vec::from_iter([trees.tree.clone(), trees.base_tree.clone()].into_iter().filter(is_an_id));
        let names = [task.id.clone(), task.title.clone(), repo.root.display().to_string(), repo.branch()];
        let is_a_model = |name: &str| name.starts_with(MODEL_VARIABLES) && name.ends_with("_MODEL");
        let models = environment::all().filter(|(name, _)| is_a_model(&name.to_string_lossy()));
        let models = Vec::from_iter(models.map(|(_, model)| model.to_string_lossy().into_owned()));
        let words = [&names[..], &task.criteria, &ids, &models].concat().join("\n");
        Self { repo: repo.clone(), trees: ids, words, answers: Mutex::default() }
    }

    /// A text that holds those of `values` that are public. Where git fails, a value stays private.
    fn spelling_out(&self, values: &BTreeSet<&str>) -> String {
        let mut text = self.words.clone();
        let mut add = |arguments: &[&str], input: &str| {
            let mut git = self.repo.git();
            let found = git::output_with_input(git.env("GIT_NO_LAZY_FETCH", "1").args(arguments), input.as_bytes());
            text.extend(["\n", &String::from_utf8_lossy(&found.unwrap_or_default())]);
        };
        // Arguments would show the values to every user of the machine.
        let patterns: String = values.iter().map(|value| format!("{value}\n")).collect();
        for tree in &self.trees {
            add(&["grep", "--no-recurse-submodules", "--no-color", "-IhoF", "-f", "-", tree, "--"], &patterns);
            add(&["ls-tree", "-r", "--name-only", tree], "");
        }
        if values.iter().any(|value| value.bytes().all(|byte| byte.is_ascii_hexdigit())) {
            add(&["rev-list", LATEST_COMMITS, "--branches", "--remotes", "HEAD", "--"], "");
        }
        text
    }
}

impl PublicText for Work {
    fn holds(&self, values: &[&str]) -> Vec<bool> {
        let mut answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        let open = BTreeSet::from_iter(values.iter().copied().filter(|value| !answers.contains_key(*value)));
        if !open.is_empty() {
            let text = self.spelling_out(&open);
            answers.extend(open.into_iter().map(|value| (value.to_owned(), text.contains(value))));
        }
        values.iter().map(|value| answers[*value]).collect()
    }
}
