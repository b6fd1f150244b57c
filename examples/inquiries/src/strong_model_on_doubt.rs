//! The default model judges first, and the strong one gets only what it could not settle.

use gitreins_policy::inquiry::{Conclusion, Conversation, Pending, SendBack};
use gitreins_policy::{Run, Status};

pub fn check(run: &dyn Run) -> Result<Conclusion, Pending> {
    let unsure = run.findings().into_iter().filter(|it| it.status == Status::Unverified);
    let criteria: Vec<u32> =
        unsure.filter(|it| it.model.is_some() && it.sent_back == 0).map(|it| it.criterion).collect();
    if criteria.is_empty() || !run.models().iter().any(|name| name == "strong") {
        return Ok(Conclusion::default());
    }
    let conversation = Conversation { model: Some("strong".into()), ..Conversation::default() };
    Err(SendBack { criteria, conversation }.into())
}
