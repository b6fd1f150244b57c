//! Reads labelled patches, one JSON object to a line.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use gitreins_core::change::Trees;
use gitreins_core::stored::label::Label;
use gitreins_core::task::Subject;
use gitreins_core::text;
use gitreins_git::{Objects, Repo, RuntimeFiles};
use gitreins_project::config::Config;
use gitreins_project::yaml;
use gitreins_system::input;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Form, MAX_TITLE_BYTES, TASK_PREFIX, Task};

const MAX_BYTES: usize = 256 << 20;

/// Other fields, such as a patch's source, are the file's own business.
#[derive(Deserialize)]
struct Line {
    /// Text or a number.
    id: Value,
    base: String,
    criterion: String,
    patch: String,
    label: String,
    test_command: Option<String>,
}

/// The first `most` tasks. Lines with one `id` are forms of one task.
pub fn read_tasks(repo: &Repo, config: &Config, file: &Path, most: usize) -> Result<Vec<Task>> {
    let text = input::read(file, MAX_BYTES)?.with_context(|| format!("there is no file {}", file.display()))?;
    let (objects, mut tasks) = (Objects::new(repo), Vec::<Task>::new());
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let mut add = || {
            let line: Line = serde_json::from_str(line).context("it is no object with the fields of a patch")?;
            let id = format!("{TASK_PREFIX}{}", line.id.as_str().map_or(line.id.to_string(), |id| id.trim().into()));
            let place = tasks.iter().position(|task| task.id == id).unwrap_or(tasks.len());
            if place < most {
                let form = form_of(line, &id, &objects, config)?;
                tasks.extend((place == tasks.len()).then_some(Task { id, forms: Vec::new() }));
                let is_new = tasks[place].forms.iter().all(|other| other.trees.tree != form.trees.tree);
                ensure!(is_new, "an earlier line has the same id and the same patch");
                tasks[place].forms.push(form);
            }
            anyhow::Ok(())
        };
        add().with_context(|| format!("cannot use {}:{number}", file.display()))?;
    }
    ensure!(!tasks.is_empty(), "{} holds no patch", file.display());
    Ok(tasks)
}

fn form_of(line: Line, id: &str, objects: &Objects, config: &Config) -> Result<Form> {
    let label = match line.label.trim().to_lowercase().as_str() {
        "pass" => Label::Pass,
        "fail" => Label::Fail,
        other => anyhow::bail!("its label is {other:?}; write pass or fail"),
    };
    let title = line.criterion.lines().find(|line| !line.trim().is_empty()).context("its criterion is blank")?;
    let title = text::clip(title.trim(), MAX_TITLE_BYTES).into();
    let base = objects.repo.commit(line.base.trim()).map(|id| objects.commit(&id)).transpose()?.flatten();
    let base = base.with_context(|| format!("its base {} is no commit of this repository; fetch it", line.base))?;
    let tree = objects.repo.patched(&base.tree, &line.patch).context("its patch does not apply to its base")?;
    let work_in = |tree| RuntimeFiles::new(&objects.repo, &config.history.path).remove_from(objects, tree);
    let (base_tree, tree) = (work_in(&base.tree)?, work_in(&tree)?);
    let trees = Trees { base: Some(base.id.clone()), head: Some(base.id.clone()), base_tree, tree, committed: false };
    let with_only_that_guard = |command| {
        let guards = json!({"guards": {"secrets": false, "lint": false, "test_command": command}});
        let mut config = config.clone();
        config.document = Some(yaml::parse("test_command", &guards.to_string())?);
        anyhow::Ok(config)
    };
    let config = line.test_command.map(with_only_that_guard).transpose()?;
    Ok(Form { subject: Subject { id: id.into(), title, criteria: vec![line.criterion] }, trees, label, config })
}
