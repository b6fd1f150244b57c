//! The verdict role for verifiers that answer `{"pass", "score", "reason"}` for the whole task.

use std::collections::BTreeMap;

use super::doubts::Doubts;
use super::json::{Value, is_named};
use super::message::{Block, Message};
use super::quoted::Shown;
use super::{MAX_RETRIES, UNREADABLE, clipped, wording};
use crate::{Finding, Finish, Reading, Reply, ReplyFormat, Retry, Ruling, Run, Status, Stop, Verdict};

const INSTRUCTIONS: &str = r#"End with one JSON object for the whole task and nothing else:
{"reason":"<evidence>","score":<0 to 1>,"pass":<false or true>}
In "reason", say what the work really does. "score" is how much of the task is done. "pass" is false if any criterion is missing, wrong or not shown."#;
const SCHEMA: &str = r#"{"type":"object","properties":{"reason":{"type":"string"},"score":{"type":"number"},"pass":{"type":"boolean"}},"required":["reason","score","pass"],"additionalProperties":false}"#;
/// Stands in for a score that is missing or not finite.
const NEUTRAL_SCORE: f64 = 0.5;

/// Gives every open criterion the one answer. Only `true` or the string "true", in any case, passes.
#[derive(Debug, Default)]
pub struct ScoredVerdict {
    asked: u32,
}

struct Scored {
    pass: bool,
    /// A plain `false`, which counts even in an answer that breaks off after it.
    says_false: bool,
    score: f64,
    reason: String,
    source: String,
}

impl Scored {
    fn recognise(value: &Value) -> Option<Self> {
        let Value::Object(members) = value else { return None };
        let under = |name| members.iter().filter(move |(key, _)| is_named(key, &[name])).map(|(_, value)| value);
        let text = |name| under(name).find_map(Value::as_text).map(str::trim);
        under("pass").next()?;
        if text("pass").is_some_and(wording::is_slot) || text("reason").is_some_and(wording::is_slot) {
            return None;
        }
        let score = text("score").and_then(|text| text.parse::<f64>().ok()).filter(|score| score.is_finite());
        Some(Self {
            pass: under("pass")
                .all(|value| value.as_text().is_some_and(|text| text.trim().eq_ignore_ascii_case("true"))),
            says_false: text("pass").is_some_and(|text| text.eq_ignore_ascii_case("false")),
            // Adding zero turns -0 into 0.
            score: score.map_or(NEUTRAL_SCORE, |score| score.clamp(0.0, 1.0) + 0.0),
            reason: clipped(text("reason").filter(|text| !text.is_empty()).unwrap_or("The model gave no reason.")),
            source: value.flattened(),
        })
    }

    /// The answer that counts, or why there is none. A failure counts whatever surrounds it.
    fn read(run: &dyn Run, reply: &Reply) -> Result<Self, String> {
        let mut message = Message::split(&reply.text, Self::recognise);
        let shown = Shown::new(run);
        message.discard(|answer| shown.holds(&answer.source));
        let fails = |block: &Block<Self>| !block.content.pass && (block.whole || block.content.says_false);
        if let Some(failure) = message.blocks.iter().rposition(fails) {
            return Ok(message.blocks.swap_remove(failure).content);
        }
        let (prose, doubts) = (message.prose(), Doubts::new(&run.task().criteria));
        let sound =
            message.blocks.iter().all(|block| block.whole) && !message.unfinished && reply.finish() == Finish::Stop;
        let last = message.blocks.pop().ok_or("the reply holds no answer of its own in JSON")?;
        if !sound || wording::has_tool_markup(&prose) {
            return Err("the reply is broken or unfinished".into());
        }
        let doubt = (doubts.in_prose(&prose).or_else(|| doubts.in_evidence(&last.content.reason)))
            .or_else(|| doubts.after_verdict(&message.tail))
            .or_else(|| doubts.before_verdict(&last.lead));
        doubt.map_or(Ok(last.content), |words| Err(format!("\"pass\" is true, but the reply also says \"{words}\"")))
    }
}

/// One finding per open criterion. A FAIL that the model recorded, and did not replace, stands.
fn findings(run: &dyn Run, status: Status, detail: &str) -> Vec<Finding> {
    let claims: BTreeMap<_, _> = run.claims().into_iter().map(|claim| (claim.criterion, claim)).collect();
    let finding = |criterion| match claims.get(&criterion) {
        Some(claim) if wording::status(&claim.status) == Some(Status::Fail) => {
            Finding { criterion, status: Status::Fail, detail: clipped(&claim.detail) }
        }
        _ => Finding { criterion, status, detail: detail.into() },
    };
    run.open_criteria().into_iter().map(finding).collect()
}

fn unanswered(run: &dyn Run, problem: &str, reason: Option<&str>) -> Ruling {
    let summary = format!("Not verified: {problem}.");
    Ruling {
        findings: findings(run, Status::Unverified, &summary),
        summary,
        score: None,
        reason: reason.map(Into::into),
    }
}

impl Verdict for ScoredVerdict {
    fn format(&mut self, _run: &dyn Run) -> ReplyFormat {
        ReplyFormat { instructions: INSTRUCTIONS.into(), schema: Some(SCHEMA.into()) }
    }

    fn read(&mut self, run: &dyn Run, reply: &Reply) -> Reading {
        match Scored::read(run, reply) {
            Ok(Scored { pass, score, reason, .. }) => {
                let findings = findings(run, if pass { Status::Pass } else { Status::Fail }, &reason);
                Reading::Decided(Ruling { findings, summary: reason, score: Some(score), reason: None })
            }
            Err(problem) if self.asked < MAX_RETRIES => {
                self.asked += 1;
                let message = format!("That reply cannot be used: {problem}.\n{INSTRUCTIONS}");
                Reading::AskAgain(Retry { message, reply_only: true })
            }
            Err(problem) => Reading::Decided(unanswered(run, &problem, Some(UNREADABLE))),
        }
    }

    fn salvage(&mut self, run: &dyn Run, _stop: &Stop) -> Ruling {
        unanswered(run, "the run ended before the model gave its answer", (self.asked > 0).then_some(UNREADABLE))
    }
}
