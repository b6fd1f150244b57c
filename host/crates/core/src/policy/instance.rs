//! A loaded policy, and the traits through which the core reaches it. They know no version of the interface.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

use super::answers::{CallDecision, GivenRuling, Note, ReplyFormat, Retry, Routing, TurnAction};
use super::facts::{Call, SharedFacts};
use super::inquiry::{Action, Stage};
use super::role::Role;
use crate::model::Reply;
use crate::stop::Stop;

/// What a policy says of itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    pub name: String,
    pub version: String,
    pub summary: String,
    /// Shown whenever it gates a run.
    pub warning: Option<String>,
}

pub struct Policy {
    pub about: Description,
    /// The digest of `bytes`, which are the very bytes that were compiled.
    pub sha256: String,
    pub bytes: Cow<'static, [u8]>,
    pub roles: Vec<Role>,
    /// The bundled name or the file, as the user knows it.
    pub source: String,
    pub component: Box<dyn Component>,
}

impl Policy {
    /// How messages name it: by what it calls itself, and by its file if it has one.
    pub fn label(&self) -> String {
        match &self.about.name {
            name if *name == self.source => name.clone(),
            name => format!("{name} ({})", self.source),
        }
    }
}

pub trait Component: Send + Sync {
    fn instantiate(&self, facts: SharedFacts, trace: Option<Trace>) -> Result<Box<dyn Instance>>;
}

/// One policy in one run. An outer error is the policy's fault; an inner one is its refusal.
pub trait Instance {
    fn configure(&mut self, settings: &str) -> Result<Result<(), String>>;
    fn lint(&mut self) -> Result<Vec<Note>>;
    fn plan(&mut self) -> Result<Result<Routing, String>>;
    /// The action, and a lower cap on the reply.
    fn before_turn(&mut self) -> Result<(TurnAction, Option<u64>)>;
    fn before_call(&mut self, call: &Call) -> Result<CallDecision>;
    fn format(&mut self) -> Result<ReplyFormat>;
    fn read(&mut self, reply: &Reply) -> Result<Result<GivenRuling, Retry>>;
    fn salvage(&mut self, stop: &Stop) -> Result<GivenRuling>;
    fn settles(&mut self) -> Result<Vec<u32>>;
    /// Whether its findings on the criteria that it settles also replace other policies' routes to the model.
    fn takes_over(&self) -> bool;
    fn next(&mut self, stage: Stage) -> Result<Action>;
    /// Whether the repository could not give a fact that it asked for.
    fn missed_a_fact(&self) -> bool;
    /// The end of what it has printed.
    fn stderr(&self) -> String;
}

/// Collects the paths that policies look up.
#[derive(Clone, Default)]
pub struct Trace(Arc<Mutex<BTreeSet<String>>>);

impl Trace {
    pub fn note(&self, path: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(path.trim_start_matches("./").into());
    }

    pub fn paths(&self) -> BTreeSet<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
