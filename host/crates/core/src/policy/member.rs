//! A policy together with its settings and the roles in which it is asked.

use std::sync::Arc;

use super::instance::{Policy, Trace};
use super::role::Role;

pub type Settings = serde_json::Map<String, serde_json::Value>;

/// A policy's place in a stack.
#[derive(Clone)]
pub struct Member {
    pub policy: Arc<Policy>,
    pub settings: Settings,
    /// The roles in which it is asked.
    pub roles: Vec<Role>,
    /// It joins a gate that it may not loosen, so it takes no criterion over from the other policies.
    pub only_adds: bool,
    pub trace: Option<Trace>,
}

/// A member as journals, verdicts and the lock file name it.
#[derive(Clone, Debug, PartialEq)]
pub struct PolicyRef {
    pub name: String,
    pub version: String,
    pub sha256: String,
    pub roles: Vec<Role>,
    pub settings: Settings,
    pub only_adds: bool,
}

impl Member {
    /// In every role that it fills.
    pub fn new(policy: Arc<Policy>, settings: Settings) -> Self {
        Self { roles: policy.roles.clone(), policy, settings, only_adds: false, trace: None }
    }

    pub fn reference(&self) -> PolicyRef {
        PolicyRef {
            name: self.policy.about.name.clone(),
            version: self.policy.about.version.clone(),
            sha256: self.policy.sha256.clone(),
            roles: self.roles.clone(),
            settings: self.settings.clone(),
            only_adds: self.only_adds,
        }
    }
}

/// The arm that a task was given.
#[derive(Clone, Debug, PartialEq)]
pub struct Arm {
    pub name: String,
    /// Every arm of the test, in order.
    pub among: Vec<String>,
}
