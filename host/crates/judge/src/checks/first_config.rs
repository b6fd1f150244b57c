//! A config that the base lacks. It applies, but the work may have written it, so the default guards run beside it.

use anyhow::Result;
use gitreins_core::change::Side;
use gitreins_git::Change;
use gitreins_project::config::FILE as CONFIG_FILE;

use super::condition::Condition;
use super::guard_settings::Guards;
use super::language::Language;
use super::projects::Projects;
use super::secrets::Allowlist;
use super::stage::{Action, Guard, Stage, Step};

/// The id of the stage that holds the default guards which a first config leaves out.
const STAGE: &str = "default-guards";

/// The default guards that a first config switches off or replaces.
pub struct KeptGuards {
    pub stage: Stage,
    pub warning: String,
}

impl KeptGuards {
    /// `None` if the config checks all that the base's defaults do. A pipeline replaces all of the `guards`.
    pub fn beside(change: &Change, guards: &Guards, has_a_pipeline: bool) -> Result<Option<Self>> {
        if change.trees.base.is_none() {
            return Ok(None);
        }
        let files = change.files(Side::Base)?;
        let language = Language::detect(files.iter().map(|file| String::from_utf8_lossy(&file.name)));
        let own = if has_a_pipeline { Vec::new() } else { guards.steps(language, Allowlist::default()) };
        let projects = Projects::of(change)?;
        let (mut steps, mut ways) = (Vec::new(), Vec::new());
        for mut default in Guards::default().steps(language, Allowlist::read(change, Side::Base)?) {
            let replacement = own.iter().find(|step| step.id == default.id);
            let is_default = |step: &Step| match &step.action {
                Action::Guard(Guard::Tool(tool)) => tool.is_default() || command(step) == command(&default),
                _ => true,
            };
            if replacement.is_some_and(is_default) {
                continue;
            }
            if let Action::Guard(Guard::Tool(tool)) = &mut default.action {
                tool.cover(&projects, language)?;
                if tool.command_to_run().is_none() {
                    continue;
                }
            }
            let verb = if replacement.is_some() || has_a_pipeline { "replaces" } else { "switches off" };
            ways.push(format!("{verb} {}", default.id));
            if replacement.is_some() {
                default.id.insert_str(0, "default-");
            }
            steps.push(default);
        }
        let warning = format!(
            "the base has no {CONFIG_FILE}, and the working tree's may check less than the default guards: it {}. \
             Those defaults run too, until the config is in the base commit or you pass --trust-worktree",
            ways.join(", ")
        );
        let stage = Stage { id: STAGE.into(), condition: Condition::always(), parallel: true, steps };
        Ok((!ways.is_empty()).then_some(Self { stage, warning }))
    }
}

fn command(step: &Step) -> Option<&str> {
    match &step.action {
        Action::Guard(Guard::Tool(tool)) => tool.command.as_deref(),
        _ => None,
    }
}
