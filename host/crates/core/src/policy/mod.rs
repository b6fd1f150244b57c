//! Asks policies. Nothing here decides a verdict, a cap or a criterion: it checks the answers' shape, and takes the
//! strictest.

mod answers;
mod combined;
mod facts;
mod inquiry;
mod instance;
mod member;
mod role;
mod running;
mod stack;

pub use answers::*;
pub use combined::{Finding, Plan, Reading, Route, Ruling, TurnDecision};
pub use facts::{Call, Claim, CreatedFile, Facts, Origin, Remark, SharedFacts, Standing, Step, StepState};
pub use inquiry::{
    Action, Conclusion, ConversationOptions, GradedFinding, ProofRef, RuleAnswer, SendBack, Setup, Stage,
};
pub use instance::{Component, Description, Instance, Policy, Trace};
pub use member::{Arm, Member, PolicyRef, Settings};
pub use role::Role;
pub use running::Fault;
pub use stack::Stack;
