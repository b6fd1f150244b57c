//! One policy within one run.

use std::fmt;

use anyhow::{Context, Result, anyhow};

use super::combined::Route;
use super::facts::SharedFacts;
use super::instance::Instance;
use super::member::Member;
use super::role::Role;
use crate::stop::Stop;

/// A policy gave no usable answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// Names the policy and the cause.
    pub message: String,
    /// The policy is not to blame: the repository could not give a fact that it asked for.
    pub missing_fact: bool,
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::new(if fault.missing_fact { Self::SNAPSHOT_UNREADABLE } else { Self::POLICY_FAULT }, fault.message)
    }
}

pub(super) struct RunningPolicy {
    pub member: Member,
    pub instance: Box<dyn Instance>,
    /// Its own route for each criterion on which it has one.
    pub routes: Vec<Option<Route>>,
    /// The criteria that its inquiry has said it will settle with no model.
    pub settled: Vec<u32>,
}

impl RunningPolicy {
    /// Fails if the policy refuses its settings.
    pub fn start(member: &Member, facts: &SharedFacts) -> Result<Self> {
        let label = member.policy.label();
        let failed = || format!("the policy {label} failed");
        let started = member.policy.component.instantiate(facts.clone(), member.trace.clone());
        let mut instance = started.with_context(failed)?;
        let accepted = instance.configure(&serde_json::to_string(&member.settings)?).with_context(failed)?;
        accepted.map_err(|why| anyhow!("the policy {label} refuses its settings: {why}"))?;
        let routes = vec![None; facts.borrow().criteria().len()];
        Ok(Self { member: member.clone(), instance, routes, settled: Vec::new() })
    }

    /// Whether its finding on this criterion replaces the other policies' routes to the model.
    pub fn takes_over(&self, number: u32) -> bool {
        self.settled.contains(&number) && self.instance.takes_over() && !self.member.only_adds
    }

    pub fn plays(&self, role: Role) -> bool {
        self.member.roles.contains(&role) && self.member.policy.roles.contains(&role)
    }

    /// `question` gets the instance and the policy's name, and may check the answer. A failure names the policy.
    pub fn ask<T>(&mut self, question: impl FnOnce(&mut dyn Instance, &str) -> Result<T>) -> Result<T, Fault> {
        let policy = &self.member.policy;
        question(&mut *self.instance, &policy.about.name).map_err(|error| Fault {
            message: format!("the policy {} failed: {error:#}", policy.label()),
            missing_fact: self.instance.missed_a_fact(),
        })
    }
}
