//! One policy's instance for one run. Each question goes to the adapter of the version that has it.

use anyhow::Result;
use gitreins_core::model::Reply;
use gitreins_core::policy::{
    Action, Call, CallDecision, Description, GivenRuling, Instance, Note, ReplyFormat, Retry, Routing, Stage,
    TurnAction,
};
use gitreins_core::stop::Stop;
use wasmtime::Store;

use crate::inquiry::InquiryAdapter;
use crate::state::{State, limited};
use crate::v1_0::{self, filled};

pub struct WasmInstance {
    pub store: Store<State>,
    pub v1_0: v1_0::Adapter,
    pub inquiry: Option<InquiryAdapter>,
}

impl WasmInstance {
    pub fn describe(&mut self) -> Result<Description> {
        limited(&mut self.store, |store| self.v1_0.describe(store))
    }
}

impl Instance for WasmInstance {
    fn configure(&mut self, settings: &str) -> Result<Result<(), String>> {
        limited(&mut self.store, |store| self.v1_0.configure(store, settings))
    }

    fn lint(&mut self) -> Result<Vec<Note>> {
        limited(&mut self.store, |store| self.v1_0.lint(store))
    }

    fn plan(&mut self) -> Result<Result<Routing, String>> {
        limited(&mut self.store, |store| self.v1_0.plan(store))
    }

    fn before_turn(&mut self) -> Result<(TurnAction, Option<u64>)> {
        limited(&mut self.store, |store| self.v1_0.before_turn(store))
    }

    fn before_call(&mut self, call: &Call) -> Result<CallDecision> {
        limited(&mut self.store, |store| self.v1_0.before_call(store, call))
    }

    fn format(&mut self) -> Result<ReplyFormat> {
        limited(&mut self.store, |store| self.v1_0.format(store))
    }

    fn read(&mut self, reply: &Reply) -> Result<Result<GivenRuling, Retry>> {
        limited(&mut self.store, |store| self.v1_0.read(store, reply))
    }

    fn salvage(&mut self, stop: &Stop) -> Result<GivenRuling> {
        limited(&mut self.store, |store| self.v1_0.salvage(store, stop))
    }

    fn settles(&mut self) -> Result<Vec<u32>> {
        limited(&mut self.store, |store| filled(&self.inquiry)?.settles(store))
    }

    /// Version 1.1 promises that a pass stands only if no other policy wants the model.
    fn takes_over(&self) -> bool {
        matches!(self.inquiry, Some(InquiryAdapter::V1_2(_)))
    }

    fn next(&mut self, stage: Stage) -> Result<Action> {
        limited(&mut self.store, |store| filled(&self.inquiry)?.next(store, stage))
    }

    fn missed_a_fact(&self) -> bool {
        self.store.data().missing_fact
    }

    fn stderr(&self) -> String {
        self.store.data().printed()
    }
}
