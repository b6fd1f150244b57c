//! One judge to measure: a stack of policies with its settings, and its models.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use gitreins_core::model::{DEFAULT_MODEL, ModelInfo};
use gitreins_core::policy::{Member, PolicyRef};
use gitreins_core::record::Record;
use gitreins_git::Repo;
use gitreins_judge::policy::select::PolicyLoader;
use gitreins_judge::policy::{Runtime, pins};
use gitreins_llm::{Endpoint, Prices, variables};
use gitreins_project::config::Config;
use serde::Serialize;

use crate::compare::{require_fit, stack_of};

pub struct Contender {
    pub identity: Identity,
    pub(super) stack: Vec<Member>,
    /// By the names under which the policies ask for them.
    pub(super) endpoints: BTreeMap<String, Endpoint>,
    pub(super) prices: BTreeMap<String, Prices>,
}

/// What makes two runs the same judge's. A server's address is no part of it, since that differs between machines.
#[derive(Clone, PartialEq, Serialize)]
pub struct Identity {
    pub policies: Vec<PolicyRef>,
    /// The default model, and then any that a policy may turn to.
    pub models: Vec<String>,
}

impl Identity {
    pub(super) fn of_record(record: &Record) -> Self {
        let models = record.model.iter().chain(record.named_models.values());
        Self { policies: record.policies.clone(), models: models.map(|it| it.model.clone()).collect() }
    }

    /// Such as "strict (retries=0) with small-model".
    pub fn name(&self) -> String {
        let policy = |policy: &PolicyRef| {
            let settings: Vec<_> = policy.settings.iter().map(|(key, value)| format!("{key}={value}")).collect();
            if settings.is_empty() { policy.name.clone() } else { format!("{} ({})", policy.name, settings.join(", ")) }
        };
        let policies: Vec<_> = self.policies.iter().map(policy).collect();
        format!("{} with {}", policies.join("+"), self.models.join(" and "))
    }
}

impl Contender {
    /// Each of `policies` with each choice among `settings` and each of `models`. With no policy named, the pinned ones.
    pub fn open_all(
        (repo, config, runtime): (&Repo, &Config, &Runtime),
        policies: &[String],
        settings: &[String],
        models: &[String],
    ) -> Result<Vec<Self>> {
        let mut stacks = Vec::new();
        for typed in policies {
            for chosen in choices(settings) {
                stacks.push(stack_of(runtime, typed, &chosen)?);
            }
        }
        if policies.is_empty() {
            for chosen in choices(settings) {
                stacks.push(pinned_stack(repo, runtime, &chosen)?);
            }
        }
        let references: Vec<_> = stacks.iter().flatten().map(Member::reference).collect();
        require_fit("--set", settings, references.iter())?;

        let models: Vec<_> = if models.is_empty() { vec![None] } else { models.iter().map(Some).collect() };
        let mut contenders: Vec<Self> = Vec::new();
        let mut names = BTreeMap::new();
        for (stack, model) in stacks.iter().flat_map(|stack| models.iter().map(move |model| (stack, model))) {
            let contender = Self::new(stack.clone(), model.map(|name| name.to_lowercase()).as_deref(), config)?;
            if let Some((name, other)) = model.zip(names.insert(contender.identity.models.clone(), *model).flatten()) {
                let alike = format!("the models {other} and {name} have one name at their servers");
                ensure!(
                    name == other,
                    "{alike}, so their runs cannot be told apart; measure one, then the other with --again"
                );
            }
            if contenders.iter().all(|other| other.identity != contender.identity) {
                contenders.push(contender);
            }
        }
        Ok(contenders)
    }

    /// A named `model` answers alone, so that no stronger one helps it out.
    fn new(stack: Vec<Member>, model: Option<&str>, config: &Config) -> Result<Self> {
        let (mut endpoints, mut prices) = (Endpoint::named_in_env()?, config.prices.clone());
        endpoints.extend(Endpoint::from_env()?.map(|endpoint| (DEFAULT_MODEL.to_owned(), endpoint)));
        if let Some(name) = model {
            let endpoint = endpoints.remove(name).with_context(|| {
                let variable = variables::of_model(name, variables::MODEL);
                format!("no model is named {name}; set {variable} to its name at its server")
            })?;
            endpoints = [(DEFAULT_MODEL.to_owned(), endpoint)].into();
            prices = prices.remove(name).map(|own| (DEFAULT_MODEL.to_owned(), own)).into_iter().collect();
        }
        ensure!(
            endpoints.contains_key(DEFAULT_MODEL),
            "calibrate measures a model's reviews, and none is configured; set {}, {} and, for a remote endpoint, {}",
            variables::BASE_URL,
            variables::MODEL,
            variables::API_KEY
        );
        let mut infos: Vec<(&String, ModelInfo)> = endpoints.iter().map(|(name, it)| (name, it.info())).collect();
        infos.sort_by_key(|(name, _)| *name != DEFAULT_MODEL);
        let models = infos.into_iter().map(|(_, info)| info.model).collect();
        let identity = Identity { policies: stack.iter().map(Member::reference).collect(), models };
        Ok(Self { identity, stack, endpoints, prices })
    }
}

/// The working tree's pins, or the default policy, with `settings` over their own.
fn pinned_stack(repo: &Repo, runtime: &Runtime, settings: &[String]) -> Result<Vec<Member>> {
    let (mut loader, mut stack) = (PolicyLoader::new(runtime, settings), Vec::new());
    for pin in &pins::in_working_tree(repo)?.policy {
        let mut member = pins::load(runtime, pin, std::fs::read(repo.root.join(pin.path())).ok())?;
        member.settings.extend(loader.settings_for(&pin.name));
        member.settings.sort_keys();
        stack.push(member);
    }
    loader.fill(&mut stack).map(|()| stack)
}

/// Each way to take one value of every key. A key that is given twice has two.
fn choices(settings: &[String]) -> Vec<Vec<String>> {
    let mut by_key: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
    for setting in settings {
        by_key.entry(setting.split('=').next().unwrap_or_default()).or_default().push(setting);
    }
    by_key.values().fold(vec![Vec::new()], |so_far, values| {
        let with = |chosen: &Vec<String>, value: &String| [&chosen[..], std::slice::from_ref(value)].concat();
        so_far.iter().flat_map(|chosen| values.iter().map(|value| with(chosen, value))).collect()
    })
}
