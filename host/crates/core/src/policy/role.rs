//! The parts that a policy can play.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Criteria,
    Budget,
    Verdict,
    Inquiry,
}

impl Role {
    pub const ALL: [Self; 4] = [Self::Criteria, Self::Budget, Self::Verdict, Self::Inquiry];
    /// The roles that every stack must fill.
    pub const REQUIRED: [Self; 3] = [Self::Criteria, Self::Budget, Self::Verdict];

    pub fn name(self) -> &'static str {
        match self {
            Self::Criteria => "criteria",
            Self::Budget => "budget",
            Self::Verdict => "verdict",
            Self::Inquiry => "inquiry",
        }
    }

    /// "criteria, budget".
    pub fn list(roles: &[Self]) -> String {
        roles.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")
    }

    /// The roles in which a policy that `fills` these stands in for the `open` ones. Its inquiry settles some of the
    /// sentences that its criteria role reads, so the two go together.
    pub fn standing_in(open: &[Self], fills: &[Self]) -> Vec<Self> {
        let is_needed = |role: &Self| open.contains(if *role == Self::Inquiry { &Self::Criteria } else { role });
        fills.iter().copied().filter(is_needed).collect()
    }
}

impl fmt::Display for Role {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}
