//! The default model judges first, and the strong one gets only what it could not settle.

use gitreins_policy::inquiry::{Conversation, SendBack};
use gitreins_policy::{Run, Status};

pub async fn check(run: &dyn Run) {
    let unsure = run.findings().into_iter().filter(|it| it.status == Status::Unverified);
    let criteria: Vec<u32> =
        unsure.filter(|it| it.model.is_some() && it.sent_back == 0).map(|it| it.criterion).collect();
    if criteria.is_empty() || !run.models().iter().any(|name| name == "strong") {
        return;
    }
    let conversation = Conversation { model: Some("strong".into()), ..Conversation::default() };
    run.send_back(SendBack { criteria, conversation }).await;
}
