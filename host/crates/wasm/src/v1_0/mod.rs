//! The adapter for `gitreins:policy@1.0.0`: everything that is particular to that version.

mod facts;
mod planted;
mod types;

pub mod generated {
    wasmtime::component::bindgen!({ path: "../../../wit", world: "policy", imports: { default: trappable } });
}

use gitreins_core::finding::Violation;
use gitreins_core::model::Reply;
use gitreins_core::policy::{
    Call, CallDecision, Description, GivenRoute, GivenRuling, Note, ReplyFormat, Retry, Role, Routing, TurnAction,
};
use gitreins_core::stop::Stop;
use wasmtime::component::{HasSelf, Instance, InstancePre, Linker};
use wasmtime::{Result, Store};

use self::generated::exports::gitreins::policy::{about, budget, criteria, verdict};
use crate::state::State;

pub const ABOUT: &str = "about@1.0.0";
const CRITERIA: &str = "criteria@1.0.0";
const BUDGET: &str = "budget@1.0.0";
const VERDICT: &str = "verdict@1.0.0";
pub const ROLES: [&str; 3] = [CRITERIA, BUDGET, VERDICT];
pub const INTERFACES: [&str; 6] = ["types@1.0.0", "facts@1.0.0", ABOUT, CRITERIA, BUDGET, VERDICT];

pub fn add_imports(linker: &mut Linker<State>) -> Result<()> {
    generated::gitreins::policy::facts::add_to_linker::<State, HasSelf<State>>(linker, |state| state)
}

/// Where a component has its exports.
pub struct Exports {
    about: about::GuestIndices,
    criteria: Option<criteria::GuestIndices>,
    budget: Option<budget::GuestIndices>,
    verdict: Option<verdict::GuestIndices>,
}

impl Exports {
    pub fn find(pre: &InstancePre<State>, exports: impl Fn(&str) -> bool) -> Result<Self> {
        Ok(Self {
            about: about::GuestIndices::new(pre)?,
            criteria: exports(CRITERIA).then(|| criteria::GuestIndices::new(pre)).transpose()?,
            budget: exports(BUDGET).then(|| budget::GuestIndices::new(pre)).transpose()?,
            verdict: exports(VERDICT).then(|| verdict::GuestIndices::new(pre)).transpose()?,
        })
    }

    pub fn roles(&self) -> impl Iterator<Item = Role> {
        let filled = [self.criteria.is_some(), self.budget.is_some(), self.verdict.is_some()];
        Role::REQUIRED.into_iter().zip(filled).filter_map(|(role, filled)| filled.then_some(role))
    }

    pub fn load(&self, store: &mut Store<State>, instance: &Instance, only_1_0: bool) -> Result<Adapter> {
        Ok(Adapter {
            about: self.about.load(&mut *store, instance)?,
            criteria: self.criteria.as_ref().map(|found| found.load(&mut *store, instance)).transpose()?,
            budget: self.budget.as_ref().map(|found| found.load(&mut *store, instance)).transpose()?,
            verdict: self.verdict.as_ref().map(|found| found.load(&mut *store, instance)).transpose()?,
            only_1_0,
        })
    }
}

pub struct Adapter {
    about: about::Guest,
    criteria: Option<criteria::Guest>,
    budget: Option<budget::Guest>,
    verdict: Option<verdict::Guest>,
    only_1_0: bool,
}

pub fn filled<Guest>(role: &Option<Guest>) -> Result<&Guest> {
    role.as_ref().ok_or_else(|| wasmtime::format_err!("it was asked in a role that it does not fill"))
}

impl Adapter {
    pub fn describe(&self, store: &mut Store<State>) -> Result<Description> {
        let about::Description { name, version, summary, warning } = self.about.call_describe(store)?;
        Ok(Description { name, version, summary, warning })
    }

    pub fn configure(&self, store: &mut Store<State>, settings: &str) -> Result<Result<(), String>> {
        self.about.call_configure(store, settings)
    }

    pub fn lint(&self, store: &mut Store<State>) -> Result<Vec<Note>> {
        let note = |criteria::Note { criterion, kind, severe, message, rewrite }| Note {
            criterion,
            kind,
            severe,
            message,
            rewrite,
        };
        Ok(filled(&self.criteria)?.call_lint(store)?.into_iter().map(note).collect())
    }

    pub fn plan(&self, store: &mut Store<State>) -> Result<Result<Routing, String>> {
        let route = |route| match route {
            criteria::Route::Decided(finding) => GivenRoute::Decided(finding.into()),
            criteria::Route::Run(command) => GivenRoute::Run(command),
            criteria::Route::AskModel(hint) => GivenRoute::AskModel(hint),
        };
        let violation = |criteria::Violation { rule, detail }| Violation { rule, detail };
        Ok(filled(&self.criteria)?.call_plan(store)?.map(|routing| Routing {
            routes: routing.routes.into_iter().map(route).collect(),
            violations: routing.violations.into_iter().map(violation).collect(),
        }))
    }

    pub fn before_turn(&self, store: &mut Store<State>) -> Result<(TurnAction, Option<u64>)> {
        let decision = filled(&self.budget)?.call_before_turn(store)?;
        let action = match decision.action {
            budget::TurnAction::Proceed => TurnAction::Proceed,
            budget::TurnAction::Nudge(message) => TurnAction::Nudge(message),
            budget::TurnAction::Compact => TurnAction::Compact,
            budget::TurnAction::Conclude(message) => TurnAction::Conclude(message),
            budget::TurnAction::Stop(stop) => TurnAction::Stop(stop.into()),
        };
        Ok((action, decision.reply_tokens))
    }

    pub fn before_call(&self, store: &mut Store<State>, call: &Call) -> Result<CallDecision> {
        Ok(match filled(&self.budget)?.call_before_call(store, &call.into())? {
            budget::CallDecision::Proceed => CallDecision::Proceed,
            budget::CallDecision::Refuse(message) => CallDecision::Refuse(message),
            budget::CallDecision::Stop(stop) => CallDecision::Stop(stop.into()),
        })
    }

    pub fn format(&self, store: &mut Store<State>) -> Result<ReplyFormat> {
        let verdict::ReplyFormat { instructions, schema } = filled(&self.verdict)?.call_format(store)?;
        Ok(ReplyFormat { instructions, schema })
    }

    pub fn read(&self, store: &mut Store<State>, reply: &Reply) -> Result<Result<GivenRuling, Retry>> {
        let reply = verdict::Reply { text: reply.text.clone(), finish: reply.finish.name().into() };
        Ok(match filled(&self.verdict)?.call_read(&mut *store, &reply)? {
            verdict::Reading::Decided(ruling) => Ok(self.ruling(ruling, store.data())),
            verdict::Reading::AskAgain(verdict::Retry { message, reply_only }) => Err(Retry { message, reply_only }),
        })
    }

    pub fn salvage(&self, store: &mut Store<State>, stop: &Stop) -> Result<GivenRuling> {
        let stop = verdict::Stop { reason: stop.reason.clone(), message: stop.message.clone() };
        let ruling = filled(&self.verdict)?.call_salvage(&mut *store, &stop)?;
        Ok(self.ruling(ruling, store.data()))
    }

    fn ruling(&self, given: verdict::Ruling, state: &State) -> GivenRuling {
        let verdict::Ruling { findings, summary, score, reason } = given;
        let findings = findings.into_iter().map(Into::into).collect();
        let mut ruling = GivenRuling { findings, summary, score, reason, message: None };
        if self.only_1_0 {
            planted::discount(&mut ruling, &state.facts.borrow());
        }
        ruling
    }
}
