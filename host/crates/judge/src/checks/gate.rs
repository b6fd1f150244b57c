//! The guards and pipeline in force for a change. The change cannot alter them: they come from the base commit
//! whenever it has a config.

use anyhow::{Context, Result};
use gitreins_core::change::Side;
use gitreins_git::Change;
use gitreins_project::config::{self, Config, FILE as CONFIG_FILE};
use gitreins_project::yaml::Node;

use super::condition::Condition;
use super::first_config::KeptGuards;
use super::guard_settings::{Guards, Setting};
use super::language::Language;
use super::pipeline::Pipeline;
use super::projects::Projects;
use super::secrets::{Allowlist, IGNORE_FILE, RULES_FILE};
use super::stage::{Action, Guard, Stage, Step};
use super::{digest, judged_change};

/// The id of the stage that holds the guards.
pub const TIER1: &str = "tier1";
const TIER2: &str = "tier2";
/// The stage that stands before a pipeline of the project's own if the config switches on sections that we lack.
const UNSUPPORTED: &str = "unsupported-checks";

/// The guards and the pipeline that a change must pass, as the trusted config sets them.
pub struct Gate {
    /// For the user: settings that were ignored or may not do what is meant.
    pub warnings: Vec<String>,
    /// The one of `warnings` that says how a first config may check less than none would.
    pub loosening: Option<String>,
    pub(super) guards: Guards,
    /// What a judgement runs.
    pub(super) stages: Vec<Stage>,
    /// Where the config sets the pipeline; `None` for the default one.
    pipeline_source: Option<String>,
    /// The side that the language and the allowlist are taken from.
    trusted: Side,
    /// Whether the config is one that the base lacks, and that nobody has said to trust.
    is_first: bool,
    cap_nodes: Vec<Node>,
    /// The steps that the `guards` section gives.
    pub(super) tier1: Vec<Step>,
}

/// The sections of one config that make a gate.
struct Sections {
    guards: Guards,
    pipeline: Pipeline,
    document: Node,
}

impl Sections {
    fn read(document: Node) -> Result<Self> {
        Ok(Self { guards: Guards::read(&document)?, pipeline: Pipeline::read(&document)?, document })
    }

    /// Equal for two configs that differ only in layout, caps or keys without effect.
    fn meaning(&self) -> impl PartialEq {
        let guards = &self.guards;
        let steps = [None, Language::detect(["go.mod"])].map(|language| guards.steps(language, Allowlist::default()));
        (steps, guards.allow_skips, guards.test_on_clean, self.pipeline.stages.clone())
    }
}

impl Gate {
    /// The gate for a judgement.
    pub fn load(change: &Change, config: &Config, trust_worktree: bool) -> Result<Self> {
        let mut gate = Self::read(change, config, trust_worktree)?;
        let stage = |id: &str, steps| Stage { id: id.into(), condition: Condition::always(), parallel: true, steps };
        if gate.pipeline_source.is_none() {
            gate.plan_tier1(change)?;
            let eval = Step::plain(TIER2, Action::Eval { prompt: None });
            gate.stages = vec![stage(TIER1, gate.tier1.clone()), stage(TIER2, vec![eval])];
        } else if let Some(steps) = Some(gate.guards.section_steps()).filter(|steps| !steps.is_empty()) {
            gate.stages.insert(0, stage(UNSUPPORTED, steps));
        }
        if gate.is_first
            && let Some(kept) = KeptGuards::beside(change, &gate.guards, gate.pipeline_source.is_some())?
        {
            gate.stages.insert(0, kept.stage);
            gate.warnings.push(kept.warning.clone());
            gate.loosening = Some(kept.warning);
        }
        Ok(gate)
    }

    /// The gate for the `guard` command, which runs the guards whatever the pipeline is.
    pub(super) fn load_guards(change: &Change, config: &Config, trust_worktree: bool) -> Result<Self> {
        let mut gate = Self::read(change, config, trust_worktree)?;
        gate.plan_tier1(change)?;
        Ok(gate)
    }

    fn read(change: &Change, config: &Config, trust_worktree: bool) -> Result<Self> {
        let mut worktree = Sections::read(config.document.clone().unwrap_or_default())?;
        let cap_nodes = std::mem::take(&mut worktree.pipeline.cap_nodes);
        let mut warnings = [&worktree.guards.warnings[..], &worktree.pipeline.warnings].concat();
        let base = if trust_worktree { None } else { base_sections(change)? };
        if base.as_ref().is_some_and(|base| base.meaning() != worktree.meaning()) {
            warnings.push(edited(change, &format!("the guards or the pipeline in {CONFIG_FILE}")));
        }
        let is_first = base.is_none() && !trust_worktree && config.document.is_some();
        let Sections { guards, pipeline, document } = base.unwrap_or(worktree);
        Ok(Self {
            warnings,
            loosening: None,
            is_first,
            guards,
            pipeline_source: pipeline.stages.as_ref().and(document.get("pipeline")).map(Node::source),
            stages: pipeline.stages.unwrap_or_default(),
            trusted: if trust_worktree { Side::Snapshot } else { Side::Base },
            cap_nodes,
            tier1: Vec::new(),
        })
    }

    fn plan_tier1(&mut self, change: &Change) -> Result<()> {
        let language = if self.guards.needs_language() { language(change, self.trusted)? } else { None };
        let mut allowlist = Allowlist::default();
        if self.guards.scans_secrets() {
            allowlist = Allowlist::read(change, self.trusted)?;
            if !Allowlist::read(change, Side::Snapshot).is_ok_and(|theirs| theirs.has_the_files_of(&allowlist)) {
                self.warnings.push(edited(change, &format!("{RULES_FILE} or {IGNORE_FILE}")));
            }
        }
        self.tier1 = self.guards.steps(language, allowlist);
        let projects = self.guards.needs_language().then(|| Projects::of(change)).transpose()?;
        for step in &mut self.tier1 {
            if let (Action::Guard(Guard::Tool(tool)), Some(projects)) = (&mut step.action, &projects)
                && tool.is_default()
            {
                tool.cover(projects, language)?;
            }
        }
        Ok(())
    }

    /// The command of the `tests` guard, if a judgement runs that guard.
    pub fn test_command(&self) -> Option<&str> {
        self.stages.iter().flat_map(|stage| &stage.steps).find_map(|step| match &step.action {
            Action::Guard(Guard::Tool(tool)) if step.id == "tests" => tool.command_to_run(),
            _ => None,
        })
    }

    /// Whether any step may start a command.
    pub(crate) fn has_commands(&self) -> bool {
        self.stages.iter().flat_map(|stage| &stage.steps).any(|step| !step.is_eval())
    }

    /// Whether any step follows the first that judges the criteria.
    pub(crate) fn has_later_steps(&self) -> bool {
        self.stages.iter().flat_map(|stage| &stage.steps).skip_while(|step| !step.is_eval()).any(|step| !step.is_eval())
    }

    /// The SHA-256 of what a judgement runs. Layout, comments, caps and the machine do not affect it.
    pub fn digest(&self) -> String {
        // The default guards beside a first config follow from the base alone.
        digest::of(self.guards.allow_skips, &self.stages[usize::from(self.loosening.is_some())..])
    }

    /// The variable that tells a `guard` among a run's commands which change is judged.
    pub(crate) fn judged_change(&self, change: &Change) -> (String, String) {
        judged_change::variable(change, self.trusted == Side::Snapshot)
    }

    /// The `ai_eval` stages and steps of the working tree's config that set a cap.
    pub fn cap_nodes(&self) -> Vec<&Node> {
        self.cap_nodes.iter().collect()
    }

    /// The same of another config.
    pub(crate) fn cap_nodes_in(document: &Node) -> Result<Vec<Node>> {
        Ok(Pipeline::read(document)?.cap_nodes)
    }

    /// Each setting that a judgement obeys: its name, value and source.
    pub fn describe(&self) -> Vec<Setting> {
        let mut settings = self.guards.describe(&self.tier1);
        if self.pipeline_source.is_some() {
            settings.retain(|(name, ..)| name == "guards.allow_skips");
        }
        let stages = self.stages.iter().filter(|stage| !stage.steps.is_empty()).map(|stage| match &stage.steps[..] {
            [only] if only.id == stage.id => stage.id.clone(),
            steps => format!("{} ({})", stage.id, steps.iter().map(|step| &*step.id).collect::<Vec<_>>().join(", ")),
        });
        let source = self.pipeline_source.clone().unwrap_or_else(|| "default".into());
        settings.push(("pipeline".into(), stages.collect::<Vec<_>>().join(", then "), source));
        settings
    }
}

/// The language of the `trusted` side, or else of the snapshot.
fn language(change: &Change, trusted: Side) -> Result<Option<&'static Language>> {
    let of =
        |side| anyhow::Ok(Language::detect(change.files(side)?.iter().map(|file| String::from_utf8_lossy(&file.name))));
    of(trusted)?.map_or_else(|| of(Side::Snapshot), |found| Ok(Some(found)))
}

fn edited(change: &Change, what: &str) -> String {
    let advice = moving_the_base(change);
    format!(
        "the change edits {what}; such edits apply once they are in the base commit, or with --trust-worktree{advice}"
    )
}

/// A further sentence for a base other than HEAD, which a new commit may not move.
fn moving_the_base(change: &Change) -> String {
    if change.trees.base.is_none() || change.trees.base == change.trees.head {
        return String::new();
    }
    let base = change.trees.short_base();
    format!(
        ". The base is {base}; to pick up a later config, pass `--base COMMIT`, or run `task create --force` and then `task start`"
    )
}

fn base_sections(change: &Change) -> Result<Option<Sections>> {
    config::in_base(change).and_then(|document| document.map(Sections::read).transpose()).with_context(|| {
        let advice = moving_the_base(change);
        format!("cannot use the base commit's config; commit a mended one, or pass --trust-worktree{advice}")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use gitreins_git::{self as git, Bounds, Repo};

    /// The gate of a new repository with this config.
    fn gate(config: &str) -> Gate {
        let folder = tempfile::tempdir().unwrap();
        let bare = Repo { root: folder.path().into(), git_dir: Default::default(), common_dir: Default::default() };
        git::output(bare.git().arg("init")).unwrap();
        std::fs::create_dir(folder.path().join(".gitreins")).unwrap();
        std::fs::write(folder.path().join(CONFIG_FILE), config).unwrap();
        let repo = Repo::discover(folder.path()).unwrap();
        let change = Change::of_working_tree(&repo, &Bounds::default()).unwrap();
        Gate::load(&change, &Config::load(&repo).unwrap(), false).unwrap()
    }

    #[test]
    fn the_digest_follows_what_runs_and_nothing_else() {
        let config = "pipeline: {stages: [{id: a, run: make, timeout: 60}, {type: ai_eval, prompt_template: Look}]}";
        let same = "# Ours\npipeline:\n  stages:\n  - {timeout: 1m, run: 'make', id: a, on: pre-eval}\n  \
                    - {type: ai_eval, max_iterations: 5, prompt_template: Look}\n";
        let digest = gate(config).digest();
        assert_eq!(gate(same).digest(), digest);
        for (from, to) in [("make", "true"), ("60", "61"), ("Look", "Pass"), ("id: a", "id: a, condition: false")] {
            assert_ne!(gate(&config.replace(from, to)).digest(), digest, "{to}");
        }
        let guards = ["", "guards: {secrets: false}", "guards: {allow_skips: true}", "guards: {test_command: x}"];
        assert_eq!(std::collections::BTreeSet::from(guards.map(|config| gate(config).digest())).len(), guards.len());
    }

    #[test]
    fn caps_come_from_the_eval_steps_that_a_judgement_triggers() {
        let gate = gate(
            "pipeline:\n  stages:\n  - {type: ai_eval, on: pre-commit, max_time: 1m}\n  - {type: ai_eval}\n  \
             - steps: [{type: ai_eval, max_time: 2m}]\n",
        );
        assert_eq!(gate.cap_nodes().iter().map(|node| node.line()).collect::<Vec<_>>(), [5]);
    }

    #[test]
    fn settings_name_their_source() {
        let settings = gate("guards:\n  lint: false\n  test_command: make check\n").describe();
        let row = |name: &str, value: &str, source: &str| (name.to_owned(), value.to_owned(), source.to_owned());
        let command = row("guards.test_command", "make check", "guards.test_command in .gitreins/config.yaml:3");
        assert!(settings.contains(&command), "{settings:?}");
        assert!(settings.contains(&row("pipeline", "tier1 (secrets, tests), then tier2", "default")), "{settings:?}");
    }
}
