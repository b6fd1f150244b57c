//! The `doctor` command.

mod commands;
mod models;

use std::rc::Rc;

use anyhow::Result;
use gitreins_core::caps::Caps;
use gitreins_core::model::DEFAULT_MODEL;
use gitreins_core::policy::Role;
use gitreins_core::stored::lock;
use gitreins_core::text;
use gitreins_git::{Bounds, Change, Repo, RuntimeFiles};
use gitreins_judge::checks::{Gate, Setting};
use gitreins_judge::policy::Runtime;
use gitreins_judge::policy::select::{CandidateFlags, Pinned, PolicyFlags, Selection};
use gitreins_llm::Endpoint;
use gitreins_project::config::{self, CapFlags, Config};
use gitreins_project::tasks::Tasks;
use gitreins_sandbox::shell::{Isolation, Shell};
use serde_json::json;

use self::commands::CommandCheck;
use self::models::ModelCheck;
use super::flags::IsolationArgs;
use super::{Exit, print};
use crate::hook::Agent;
use crate::hook::settings::Settings as HookSettings;
use crate::secrets;

/// Show every effective setting with its source, start the test command, and check the endpoint. Exits 1 on a problem
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gitreins-host doctor --base origin/main")]
pub struct Args {
    /// Read the guards and the pin from this commit, as `judge --base` would
    #[arg(long, value_name = "REV")]
    base: Option<String>,

    /// Send no test request to the models
    #[arg(long)]
    offline: bool,

    /// Print one line of JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    isolation: IsolationArgs,
}

#[derive(Default)]
struct Findings {
    settings: Vec<Setting>,
    warnings: Vec<String>,
    problems: Vec<String>,
    caps: Caps,
}

impl Findings {
    fn set(&mut self, name: &str, value: impl ToString, source: &str) {
        self.settings.push((name.into(), value.to_string(), source.into()));
    }

    /// One problem does not hide the next.
    fn examine(&mut self, part: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = part(self) {
            self.problems.push(format!("{error:#}"));
        }
    }

    fn repository(&mut self, repo: &Repo, base: Option<&str>, isolation: &Isolation) -> Result<()> {
        let config = Config::load(repo)?;
        self.warnings.extend(config.warnings.clone());
        let bounds = Bounds { base, start: None, runtime: RuntimeFiles::new(repo, &config.history.path) };
        let change = Rc::new(Change::of_working_tree(repo, &bounds)?);
        let source = if base.is_some() { "--base" } else { "HEAD, or its parent when nothing is uncommitted" };
        self.set("base", change.trees.base.as_deref().unwrap_or("none"), source);
        self.examine(|findings| findings.policies(&change));
        let (criteria, edited) = config::criteria::in_force(&change, &config, false)?;
        criteria.iter().for_each(|criterion| self.set("criterion", criterion, "criteria in the base's config"));
        self.warnings.extend(edited);
        let model_network = config.allows_model_network(&change, false)?;
        self.examine(|findings| {
            let shell = Isolation { model_network, ..isolation.clone() }.model_shell(&secrets::redactor())?;
            findings.set("model_shell", shell, "this machine, the sandbox and evaluator.model_network");
            Ok(())
        });
        let gate = Gate::load(&change, &config, false)?;
        self.caps = config.caps(&CapFlags::default(), &gate.cap_nodes())?;
        self.settings.extend(config.describe(&self.caps));
        self.settings.extend(gate.describe());
        let forecast = gate.forecast(&repo.root);
        // A program that is known to be missing is named once.
        let test_command = gate.test_command().filter(|_| !forecast.problems.iter().any(|it| it.contains("`tests`")));
        self.examine(|findings| findings.commands(&CommandCheck::new(&change, isolation), test_command));
        self.problems.extend(forecast.problems);
        self.warnings.extend(gate.warnings.into_iter().chain(forecast.warnings));
        Ok(())
    }

    fn commands(&mut self, check: &CommandCheck, test_command: Option<&str>) -> Result<()> {
        self.set("trials", check.kind_of_trial()?, "a trial on this machine, and GITREINS_TRIALS");
        if let Some(command) = test_command {
            check.start_the_tests(command)?;
            self.set("tests", "the command starts", "a short trial");
        }
        Ok(())
    }

    fn sandbox(&mut self, repo: &Repo, isolation: &Isolation) -> Result<()> {
        let shell = Shell::new(repo, isolation, &secrets::redactor())?;
        self.set("sandbox", shell.enforced(), "this machine, flags and GITREINS_SANDBOX");
        Ok(())
    }

    fn policies(&mut self, change: &Change) -> Result<()> {
        let (runtime, pinned) = (Runtime::new(Some(change.repo()))?, Pinned::of(change, false)?);
        let selection =
            Selection::choose(&runtime, Some(&pinned), "", &PolicyFlags::default(), &CandidateFlags::default())?;
        self.warnings.extend(selection.warnings);
        let describe = |name: &str, version: &str, roles: &[Role], settings: &gitreins_core::policy::Settings| {
            let settings = if settings.is_empty() { String::new() } else { format!(" {}", json!(settings)) };
            format!("{name} {version} ({}){settings}", Role::list(roles))
        };
        if pinned.lock.policy.is_empty() {
            self.set("policy", gitreins_wasm::bundled::DEFAULT, "built-in default");
        }
        for (kind, pins) in
            [("policy", &pinned.lock.policy), ("shadow", &pinned.lock.shadow), ("arm", &pinned.lock.arm)]
        {
            for pin in pins {
                self.set(kind, describe(&pin.name, &pin.version, &pin.roles, &pin.settings), lock::PATH);
                self.warnings.extend(gitreins_wasm::bundled::known_false_passes(&pin.sha256));
            }
        }
        Ok(())
    }

    fn hook(&mut self, repo: &Repo, agent: Agent) -> Result<()> {
        if let Some(hook) = HookSettings::with_our_hook(repo, agent)? {
            self.set(&format!("hook.{}", agent.name()), format!("waits {:?}", hook.timeout()), agent.file());
            self.problems.extend(hook.problems());
            self.warnings.extend(hook.upgrade());
        }
        Ok(())
    }

    fn models(&mut self, offline: bool) -> Result<()> {
        match Endpoint::from_env()? {
            Some(endpoint) => self.examine(|findings| findings.model(DEFAULT_MODEL, endpoint, offline)),
            None => {
                self.set("model", "none; only checkable criteria can be judged", "GITREINS_LLM_BASE_URL is not set")
            }
        }
        for (name, endpoint) in Endpoint::named_in_env()? {
            self.examine(|findings| findings.model(&name, endpoint, offline));
        }
        Ok(())
    }

    fn model(&mut self, name: &str, endpoint: Endpoint, offline: bool) -> Result<()> {
        let mut check = ModelCheck { name, settings: &mut self.settings, warnings: &mut self.warnings };
        check.describe(&endpoint);
        if offline { Ok(()) } else { check.ask(endpoint, &self.caps) }
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let (repo, mut findings) = (Repo::here()?, Findings::default());
    let isolation = args.isolation.into();
    findings.examine(|findings| findings.repository(&repo, args.base.as_deref(), &isolation));
    findings.examine(|findings| {
        findings.warnings.extend(Tasks::new(&repo).list()?.into_iter().flat_map(|task| task.warnings));
        Ok(())
    });
    findings.examine(|findings| findings.sandbox(&repo, &isolation));
    for agent in Agent::ALL {
        findings.examine(|findings| findings.hook(&repo, agent));
    }
    findings.examine(|findings| findings.models(args.offline));

    let Findings { settings, warnings, problems, .. } = findings;
    if args.json {
        let settings: Vec<_> = settings
            .iter()
            .map(|(name, value, source)| json!({"name": name, "value": value, "source": source}))
            .collect();
        print::json(
            &json!({"passed": problems.is_empty(), "settings": settings, "warnings": warnings, "problems": problems}),
        )?;
    } else {
        let width = settings.iter().map(|(name, ..)| name.len()).max().unwrap_or(0);
        for (name, value, source) in &settings {
            say!("{:width$}  {:24}  ({})", text::one_line(name), text::one_line(value), text::one_line(source));
        }
        warnings.iter().for_each(|warning| print::warning(warning));
        problems.iter().for_each(|problem| print::problem(problem));
    }
    Ok(if problems.is_empty() { Exit::Yes } else { Exit::No })
}
