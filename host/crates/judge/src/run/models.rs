//! The models that a run may ask, by name. A connection is made on first use.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use anyhow::{Context, Result};
use gitreins_core::model::{DEFAULT_MODEL, ModelInfo, Reply};
use gitreins_core::redact::Redactor;
use gitreins_core::run::{Machine, Start};
use gitreins_core::stop::Stop;
use gitreins_core::text;
use gitreins_llm::{Allowance, Client, Endpoint, Failure, Progress, Prompt, Report};

use super::alarm::Alarm;
use super::{Observer, Prepared};

/// The models in the environment. A broken setting matters only to a run that needs a model.
pub(super) struct Configured {
    default: Result<Option<Endpoint>>,
    named: Result<BTreeMap<String, Endpoint>>,
}

impl Configured {
    pub fn in_environment() -> Self {
        Self { default: Endpoint::from_env(), named: Endpoint::named_in_env() }
    }

    pub fn default_model(&self) -> Option<ModelInfo> {
        self.default.as_ref().ok()?.as_ref().map(Endpoint::info)
    }

    pub fn named_models(&self) -> BTreeMap<String, ModelInfo> {
        self.named.iter().flatten().map(|(name, endpoint)| (name.clone(), endpoint.info())).collect()
    }

    /// Why a policy that asks for a named model will not get it.
    pub fn warning(&self) -> Option<String> {
        let error = self.named.as_ref().err().filter(|_| self.default.is_ok())?;
        Some(format!("only the default model can be asked: {error:#}"))
    }

    /// The endpoints that can be asked, by name.
    pub fn available(self) -> BTreeMap<String, Endpoint> {
        let default = self.default.ok().flatten().map(|endpoint| (DEFAULT_MODEL.into(), endpoint));
        self.named.unwrap_or_default().into_iter().chain(default).collect()
    }

    /// The same, but an error if `machine` is sure to ask a model, and cannot.
    pub fn require(self, machine: &Machine, start: &Start, redactor: &Redactor) -> Result<BTreeMap<String, Endpoint>> {
        let Some(number) = machine.needs_a_model() else { return Ok(self.available()) };
        let criterion = text::one_line(&redactor.text(&start.task.criteria[number as usize - 1]));
        let needs = format!("criterion {number} (\"{}\") needs a model", text::clip(&criterion, 80));
        let why = machine.why_unsettled().map(|why| format!(" ({why})")).unwrap_or_default();
        let default = self.default.context(needs.clone())?.with_context(|| {
            format!(
                "{needs}, and none is configured; set GITREINS_LLM_BASE_URL, GITREINS_LLM_MODEL and, for a remote \
                 endpoint, GITREINS_LLM_API_KEY, or write it as a checkable sentence such as \"`cargo test` exits 0\"{why}"
            )
        })?;
        let mut endpoints = self.named.context(needs)?;
        endpoints.insert(DEFAULT_MODEL.into(), default);
        Ok(endpoints)
    }
}

/// Whether the models configured `now` can go on with the run that began `then`.
pub(super) fn are_the_same(now: &Start, then: &Start) -> bool {
    let is_same = |now: Option<&ModelInfo>, then: Option<&ModelInfo>| match now.zip(then) {
        Some((now, then)) => gitreins_llm::is_same_model(now, then),
        None => now.is_none() && then.is_none(),
    };
    is_same(now.model.as_ref(), then.model.as_ref())
        && then.named_models.iter().all(|(name, then)| is_same(now.named_models.get(name), Some(then)))
}

/// Why a request to a model brought no reply.
pub(super) enum NoReply {
    Overflow(Option<u64>),
    Halt(Stop),
}

#[derive(Default)]
pub(super) struct Models {
    clients: BTreeMap<String, Client>,
    /// The models whose replies have had a cost, and those whose replies have not.
    priced: BTreeSet<String>,
    unpriced: BTreeSet<String>,
    report: Report,
}

impl Models {
    /// Whether this process has asked any of them.
    pub fn were_asked(&self) -> bool {
        !self.clients.is_empty()
    }

    /// What the latest request left for its entry in the journal.
    pub fn take_report(&mut self) -> Report {
        mem::take(&mut self.report)
    }

    pub async fn ask(
        &mut self,
        run: &Prepared,
        alarm: &mut Alarm,
        observer: &dyn Observer,
        name: &str,
        prompt: &Prompt<'_>,
    ) -> Result<Result<Reply, NoReply>> {
        if let Some(reply) = run.reusable.as_ref().and_then(|earlier| earlier.take(name, prompt)) {
            return Ok(Ok(reply));
        }
        let (spent, caps) = (run.machine.spent(), &run.start.caps);
        let allowance = Allowance {
            deadline: alarm.deadline,
            input_tokens: caps.max_input_tokens.map(|cap| cap.saturating_sub(spent.model.input_tokens)),
            output_tokens: caps.max_output_tokens.map(|cap| cap.saturating_sub(spent.model.output_tokens)),
            cost: caps.max_cost.map(|cap| cap - spent.model.cost.unwrap_or_default()),
            tokens_per_call: caps.max_tokens_per_call,
        };
        let tell = |progress: Progress| match progress {
            Progress::Retrying(why) => observer.progress(why, &spent, caps),
            Progress::Receiving(tokens) => observer.receiving(tokens, &spent, caps),
        };
        let client = self.client(run, name)?;
        let answer = tokio::select! {
            answer = client.complete(prompt, allowance, &tell) => answer.map_err(|failure| match failure {
                Failure::Overflow { window } => NoReply::Overflow(window),
                Failure::Fatal { reason, message } => NoReply::Halt(Stop::new(reason, message)),
            }),
            stop = alarm.ring() => Err(NoReply::Halt(stop)),
        };
        self.report = client.take_report();
        if let Ok(reply) = &answer {
            self.note_cost(name, reply);
        }
        self.report.warnings.iter().for_each(|warning| observer.warning(warning));
        // Policies read the text as the journal will hold it, so that a replay reads the same.
        Ok(answer.map(|reply| Reply { text: run.redactor.text(&reply.text).into(), ..reply }))
    }

    fn client(&mut self, run: &Prepared, name: &str) -> Result<&mut Client> {
        let endpoint =
            run.endpoints.get(name).context("a policy left a criterion to the model, and none is configured")?;
        Ok(match self.clients.entry(name.into()) {
            Entry::Occupied(client) => client.into_mut(),
            Entry::Vacant(place) => place.insert(Client::new(endpoint.clone(), run.config.prices.get(name).copied())?),
        })
    }

    fn note_cost(&mut self, name: &str, reply: &Reply) {
        let is_news =
            if reply.usage.cost.is_some() { &mut self.priced } else { &mut self.unpriced }.insert(name.into());
        for name in self.unpriced.difference(&self.priced).filter(|_| is_news && !self.priced.is_empty()) {
            let section = if name == DEFAULT_MODEL { "usage".into() } else { format!("usage.models.{name}") };
            self.report.warnings.push(format!("the cost leaves out the {name} model; give its prices under {section}"));
        }
    }
}
