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

    /// The roles in which `standard` stands in beside policies that fill these. The test rules and the review are in its
    /// inquiry, so a team that adds a rule keeps them, unless it brings an inquiry or a reader of replies of its own.
    pub fn left_open(filled: &[Self]) -> Vec<Self> {
        let is_open = |role: Self| !filled.contains(&role);
        let needs_an_inquiry = is_open(Self::Criteria) || (is_open(Self::Inquiry) && is_open(Self::Verdict));
        let required = Self::REQUIRED.into_iter().filter(|&role| is_open(role));
        required.chain(needs_an_inquiry.then_some(Self::Inquiry)).collect()
    }

    /// The roles in which a policy that `fills` these stands in for the `open` ones. Its inquiry settles some of the
    /// sentences that its criteria role reads, so the two go together.
    pub fn standing_in(open: &[Self], fills: &[Self]) -> Vec<Self> {
        let is_needed = |role: &Self| open.contains(role) || (*role == Self::Inquiry && open.contains(&Self::Criteria));
        fills.iter().copied().filter(is_needed).collect()
    }
}

impl fmt::Display for Role {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}
