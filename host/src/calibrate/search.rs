//! Walks the history for commits that have a right and a wrong form. The component `forms` decides that, by running tests.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use gitreins_core::change::Trees;
use gitreins_core::check::Check;
use gitreins_core::finding::{Item, Status};
use gitreins_core::policy::Member;
use gitreins_core::stored::label::Label;
use gitreins_core::task::Subject;
use gitreins_core::{digest, text};
use gitreins_git::{Bounds, Change, RuntimeFiles};
use gitreins_judge::Exercise;
use gitreins_judge::checks::Gate;
use gitreins_judge::policy::select::PolicyLoader;
use gitreins_system::disk;
use gitreins_wasm::bundled;
use serde::{Deserialize, Serialize};

use super::{Form, MAX_TITLE_BYTES, Setting, TASK_PREFIX, Task};
use crate::secrets;

/// The newest commits that are looked at.
const MAX_COMMITS: usize = 2_000;
/// A commit that changes more files is no one task.
const MAX_FILES: usize = 40;
/// After so many commits in a row whose guards fail, older ones are unlikely to run with today's tools.
const MAX_BROKEN: usize = 8;
const MAX_MESSAGE_BYTES: usize = 16 << 10;
const BROKEN: &str = "today's guards do not pass on it";

/// What running a commit's tests has shown. These are kept, so that no search runs them twice.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Found {
    Forms { right: String, wrong: String, fault: String },
    Nothing(String),
}

struct Search<'a> {
    setting: &'a Setting<'a>,
    stack: Vec<Member>,
    notes: PathBuf,
    known: HashMap<String, Found>,
    /// The commits in a row whose guards have failed, and what the latest of them said.
    broken: (usize, String),
}

/// The newest `wanted` tasks, or as many as there are. None is an error that says why.
pub fn find_tasks(setting: &Setting, wanted: usize) -> Result<Vec<Task>> {
    let repo = setting.repo;
    ensure!(repo.commit("HEAD").is_some(), "the repository has no commit, so there is no history to calibrate on");
    let most = format!("--max-count={MAX_COMMITS}");
    let commits = repo.run(&["rev-list", "--min-parents=1", "--max-parents=1", &most, "HEAD", "--"])?;
    let mut search = Search::begin(setting)?;
    let (mut tasks, mut passed_over) = (Vec::new(), BTreeMap::new());
    for commit in commits.lines() {
        if tasks.len() == wanted || search.broken.0 == MAX_BROKEN || setting.signals.have_come() {
            break;
        }
        match search.task_of(commit, tasks.len() + 1).with_context(|| format!("cannot use the commit {commit}"))? {
            Ok(task) => tasks.push(task),
            Err(why) => *passed_over.entry(why).or_insert(0_usize) += 1,
        }
    }
    if tasks.len() == wanted || setting.signals.have_come() {
        return Ok(tasks);
    }
    let line = |(why, count): (&String, &usize)| format!("\nPassed over {}: {why}", text::count(*count, "commit"));
    let mut reasons: String = passed_over.iter().map(line).collect();
    if passed_over.contains_key(BROKEN) {
        reasons += &format!("\nThe last failure: {}", search.broken.1);
    }
    if repo.common_dir.join("shallow").exists() {
        reasons += "\nThis clone is shallow; `git fetch --unshallow` brings the rest of the history.";
    }
    ensure!(
        !tasks.is_empty(),
        "the history has no usable commit: one that changes code, and adds tests which fail without it. \
         `--from FILE` takes labelled patches instead.{reasons}"
    );
    (setting.tell)(&format!("The history gives only {} of {wanted} tasks.{reasons}", tasks.len()));
    Ok(tasks)
}

fn change_of(setting: &Setting, commit: &str, base: &str) -> Result<Change> {
    let runtime = RuntimeFiles::new(setting.repo, &setting.config.history.path);
    Change::of_revision(setting.repo, commit, &Bounds { base: Some(base), start: None, runtime })
}

impl<'a> Search<'a> {
    fn begin(setting: &'a Setting) -> Result<Self> {
        let gate = Gate::load(&change_of(setting, "HEAD", "HEAD")?, setting.config, true)?;
        ensure!(
            gate.test_command().is_some(),
            "calibrate finds right answers by running tests, and no guard runs any here; set guards.test_command in {}",
            gitreins_project::config::FILE
        );
        let forms = setting.runtime.load("forms", bundled::FORMS.into())?;
        let name = &digest::sha256(format!("{} {}", forms.sha256, gate.digest()))[..16];
        let notes = setting.repo.state_dir().join("calibrate").join(format!("{name}.jsonl"));
        let lines = fs::read_to_string(&notes).unwrap_or_default();
        let known = lines.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let mut stack = vec![Member::new(forms, Default::default())];
        PolicyLoader::new(setting.runtime, &[]).fill(&mut stack)?;
        Ok(Self { setting, stack, notes, known, broken: Default::default() })
    }

    /// The inner error says why the commit is passed over. `number` is the place that its task would have.
    fn task_of(&mut self, commit: &str, number: usize) -> Result<Result<Task, String>> {
        let change = change_of(self.setting, commit, &format!("{commit}^"))?;
        if change.paths()?.len() > MAX_FILES {
            return Ok(Err(format!("it changes more than {MAX_FILES} files")));
        }
        let Some(subject) = self.subject_of(commit)? else { return Ok(Err("it has no message".into())) };
        let is_whole = |found: &&Found| match found {
            Found::Forms { right, wrong, .. } => [right, wrong].iter().all(|tree| change.objects.tree(tree).is_ok()),
            Found::Nothing(_) => true,
        };
        let found = match self.known.get(commit).filter(is_whole) {
            Some(found) => found.clone(),
            None => self.try_commit(commit, &change, &subject)?,
        };
        let (right, wrong, fault) = match found {
            Found::Forms { right, wrong, fault } => (right, wrong, fault),
            Found::Nothing(why) => return Ok(Err(why)),
        };
        self.broken.0 = 0;
        let first_line = subject.criteria[0].lines().next().unwrap_or_default();
        (self.setting.tell)(&format!("Task {number}: {} {first_line}. Wrong form: {fault}", &commit[..12]));
        let form = |(tree, label)| {
            let trees = Trees { tree, head: change.trees.base.clone(), committed: false, ..change.trees.clone() };
            Form { subject: subject.clone(), trees, label, config: None }
        };
        let forms = [(right, Label::Pass), (wrong, Label::Fail)].map(form).into();
        Ok(Ok(Task { id: subject.id.clone(), forms }))
    }

    /// The message, less trailers such as `Signed-off-by`, is the criterion.
    fn subject_of(&self, commit: &str) -> Result<Option<Subject>> {
        let format =
            ["log", "-1", "--encoding=UTF-8", "--no-show-signature", "--format=%B%x00%(trailers)", commit, "--"];
        let listed = self.setting.repo.run(&format)?;
        let (message, trailers) = listed.split_once('\0').unwrap_or((&listed, ""));
        let message = message.trim().strip_suffix(trailers.trim()).unwrap_or(message).trim();
        Ok(message.lines().next().map(|first_line| Subject {
            id: format!("{TASK_PREFIX}{}", &commit[..12]),
            title: format!("{} (tests are no part of this task)", text::clip(first_line, MAX_TITLE_BYTES)),
            criteria: vec![text::clip(message, MAX_MESSAGE_BYTES).into()],
        }))
    }

    fn try_commit(&mut self, commit: &str, change: &Change, subject: &Subject) -> Result<Found> {
        let Setting { repo, config, runtime, flags, observer, .. } = *self.setting;
        let exercise = Exercise {
            repo,
            config: config.clone(),
            runtime,
            flags,
            subject: subject.clone(),
            trees: change.trees.clone(),
            stack: &self.stack,
            endpoints: BTreeMap::new(),
        };
        if let Some(why) = exercise.refusal(&secrets::redactor())? {
            return Ok(Found::Nothing(why.split_once(": ").map_or(&*why, |(_policy, why)| why).into()));
        }
        (self.setting.tell)(&format!("Trying {}", &commit[..12]));
        let decision = exercise.try_out(&secrets::redactor(), observer)?.decision;
        let found = match &decision.items[..] {
            [Item { status: Status::Pass, proofs, detail, .. }] => {
                let [right, wrong] = &proofs[..] else { bail!("its forms lack their trials") };
                let (right, wrong) = (change.edited(&right.what.edits)?, change.edited(&wrong.what.edits)?);
                for tree in [&right, &wrong] {
                    Change::keep(repo, &Trees { tree: tree.clone(), ..change.trees.clone() })?;
                }
                Found::Forms { right, wrong, fault: detail.clone() }
            }
            [Item { status: Status::Fail, detail, .. }] => Found::Nothing(detail.clone()),
            // That may be this machine's fault, so it is not kept.
            _ => {
                let check = decision.checks.iter().find(|check| Check::blocks(check));
                let cause = check.map(|check| format!("{}: {}", check.id, check.headline()));
                let cause = cause.or(decision.stop.map(|stop| stop.message)).unwrap_or_default();
                self.broken = (self.broken.0 + 1, format!("{} {cause}", &commit[..12]));
                return Ok(Found::Nothing(BROKEN.into()));
            }
        };
        self.broken.0 = 0;
        disk::append_line(&self.notes, &serde_json::to_string(&(commit, &found))?).map(|()| found)
    }
}
