//! Why a run ends early.

/// Why a run ended without every finding.
#[derive(Clone, Debug, PartialEq)]
pub struct Stop {
    /// A code in snake case.
    pub reason: String,
    pub message: String,
}

impl Stop {
    pub const INTERRUPTED: &str = "interrupted";
    pub const POLICY_FAULT: &str = "policy_fault";
    pub const SNAPSHOT_UNREADABLE: &str = "snapshot_unreadable";
    pub const WORK_CHANGED: &str = "work_changed";
    pub const UNCERTAIN_TREE: &str = "uncertain_tree";
    pub const HOST_ERROR: &str = "host_error";
    pub const LOWERED_CAP: &str = "lowered_cap";
    pub const DOUBT: &str = "doubt";
    pub const NOTHING_CHECKED: &str = "nothing_checked";

    pub fn new(reason: &str, message: impl Into<String>) -> Self {
        Self { reason: reason.into(), message: message.into() }
    }

    /// Whether findings gathered before it cannot add up to a pass.
    pub fn rules_out_a_pass(&self) -> bool {
        [
            Self::INTERRUPTED,
            Self::POLICY_FAULT,
            Self::SNAPSHOT_UNREADABLE,
            Self::WORK_CHANGED,
            Self::UNCERTAIN_TREE,
            Self::HOST_ERROR,
            Self::LOWERED_CAP,
        ]
        .contains(&self.reason.as_str())
    }
}
