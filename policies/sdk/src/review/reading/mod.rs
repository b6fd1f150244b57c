//! The verdict role: a model reads the work, and its evidence is looked up. No English in a reply is read.

mod items;
mod prompt;
mod references;

use crate::inquiry::Grade;
use crate::{
    Finding, Finish, Origin, Reading, Reply, ReplyFormat, Retry, Ruling, Run, Status, StepState, Stop, Verdict,
};

pub use items::{Item, Transcript};
pub use prompt::finding_schema;
pub use references::Evidence;

const MAX_RETRIES: u32 = 2;
const UNREADABLE: &str = "unreadable_reply";
const UNSUPPORTED: &str = "unsupported_evidence";

/// The verdict role of `proven`, which looks up each reference that a model gives.
pub struct ReferencedVerdict {
    retries: u32,
    /// Whether a PASS needs a reference.
    needs_references: bool,
    asked: u32,
    /// Each final message and its turn. One that was cut off or refused is empty.
    messages: Vec<(u32, String)>,
}

/// Why a criterion is unverified, if the model can mend that.
struct Objection {
    reason: &'static str,
    text: String,
}

impl ReferencedVerdict {
    /// An error names the setting that is out of range.
    pub fn new(retries: u32, lowest_grade: Grade) -> Result<Self, String> {
        if retries > MAX_RETRIES {
            return Err(format!("retries is {retries}, but must be from 0 to {MAX_RETRIES}"));
        }
        Ok(Self { retries, needs_references: lowest_grade > Grade::Stated, asked: 0, messages: Vec::new() })
    }

    fn judge(&self, run: &dyn Run, criterion: u32, transcript: &Transcript) -> Result<Finding, Objection> {
        let object = |reason, text: &str| Err(Objection { reason, text: text.into() });
        let Some(item) = transcript.items.get(&criterion) else {
            let silence =
                if self.messages.is_empty() { "the run ended before the model judged it" } else { "it has no item" };
            return object(UNREADABLE, transcript.flaw.unwrap_or(silence));
        };
        let Some(status) = item.status else { return object(UNREADABLE, "the status is not one of FAIL and PASS") };
        let evidence = Evidence::look_up(run, &item.references);
        match evidence.faults.first() {
            Some(fault) if status == Status::Pass => object(UNSUPPORTED, fault),
            None if status == Status::Pass && self.needs_references && evidence.grade() == Grade::Stated => {
                object(UNSUPPORTED, "a PASS needs a reference in \"evidence\"")
            }
            _ => Ok(Finding { criterion, status, detail: evidence.after(&item.detail) }),
        }
    }

    /// The ruling as things stand, and what the model could mend.
    fn rule(&self, run: &dyn Run) -> (Ruling, Vec<(u32, Objection)>) {
        let transcript = Transcript::read(run, &self.messages);
        let (mut findings, mut objections) = (Vec::new(), Vec::new());
        for criterion in run.open_criteria() {
            findings.push(self.judge(run, criterion, &transcript).unwrap_or_else(|objection| {
                let detail = format!("Not verified: {}.", objection.text);
                objections.push((criterion, objection));
                Finding { criterion, status: Status::Unverified, detail }
            }));
        }
        let is_unsure = findings.iter().any(|finding| finding.status == Status::Unverified);
        let reason = objections.first().map(|(_, it)| it.reason).or(is_unsure.then_some("model_unsure"));
        (Ruling { summary: tally(&findings), findings, score: None, reason: reason.map(String::from) }, objections)
    }
}

impl Verdict for ReferencedVerdict {
    fn format(&mut self, run: &dyn Run) -> ReplyFormat {
        ReplyFormat { instructions: prompt::instructions(run), schema: Some(prompt::schema(&run.open_criteria())) }
    }

    fn read(&mut self, run: &dyn Run, reply: &Reply) -> Reading {
        self.messages
            .push((run.usage().turns, if reply.finish() == Finish::Stop { reply.text.clone() } else { String::new() }));
        let (ruling, objections) = self.rule(run);
        if objections.is_empty() || self.asked >= self.retries {
            return Reading::Decided(ruling);
        }
        self.asked += 1;
        let complaints = objections.iter().map(|(criterion, it)| format!("Criterion {criterion}: {}.", it.text));
        // A model that has called no tool so far mends its references from the diff, where a schema helps it most.
        let has_used_tools = run.steps(0).iter().any(|step| step.origin() == Origin::Model);
        let reply_only = !has_used_tools || objections.iter().all(|(_, it)| it.reason == UNREADABLE);
        Reading::AskAgain(Retry { message: prompt::retry(complaints, &run.open_criteria()), reply_only })
    }

    fn salvage(&mut self, run: &dyn Run, stop: &Stop) -> Ruling {
        let (mut ruling, _) = self.rule(run);
        if let Some(doubt) =
            later_doubt(run, stop).filter(|_| ruling.findings.iter().all(|it| it.status == Status::Pass))
        {
            for finding in &mut ruling.findings {
                finding.status = Status::Unverified;
                finding.detail = format!("Recorded as PASS, but {doubt}: {}", finding.detail);
            }
        }
        // Where the model never answered, the stop is the reason, and the host knows it.
        let reason = ruling.reason.filter(|reason| self.asked > 0 || reason != UNREADABLE);
        Ruling { summary: tally(&ruling.findings), reason, ..ruling }
    }
}

/// Why recorded findings cannot pass a task on which the model never gave its verdict.
fn later_doubt(run: &dyn Run, stop: &Stop) -> Option<&'static str> {
    let since = run.claims().last().map_or(0, |claim| claim.turn);
    let went_wrong = |step: &crate::Step| match step.call.command {
        Some(_) => step.exit_code != Some(0),
        None => step.call.tool == "record_finding" && step.state() == StepState::Error,
    };
    if stop.reason == "stall" {
        Some("the model then stalled")
    } else if run.steps(0).iter().any(|step| step.origin() == Origin::Model && step.turn >= since && went_wrong(step)) {
        Some("a later command or finding did not succeed")
    } else {
        run.asides().iter().any(|aside| aside.turn > since).then_some("the model had more to say")
    }
}

fn tally(findings: &[Finding]) -> String {
    let count = |status| findings.iter().filter(|finding| finding.status == status).count();
    let (passed, failed, unverified) = (count(Status::Pass), count(Status::Fail), count(Status::Unverified));
    format!("Of the criteria that a model read: {passed} passed, {failed} failed, {unverified} unverified.")
}
