//! What a case expects, and how a run differs from it.

use anyhow::{Result, ensure};
use gitreins_core::finding::Status;
use gitreins_core::stop::Stop;
use gitreins_project::yaml::Node;

use super::fields::{only, optional_text, required, whole_text, word};
use super::played::{Ending, Played};

/// The outcome of a run that a policy refuses before it starts.
const REFUSED: &str = "REFUSED";
const OUTCOMES: [&str; 4] = ["COMPLETE", "INCOMPLETE", "UNOBTAINED", REFUSED];

pub(super) struct Expect {
    outcome: String,
    statuses: Option<Vec<Status>>,
    reason: Option<String>,
    texts: Vec<String>,
}

impl Expect {
    pub fn read(node: &Node) -> Result<Self> {
        only(node, &["outcome", "statuses", "reason", "text"])?;
        if let Some((key, _)) = node.pairs().iter().find(|(_, value)| value.is_null() || value.scalar() == Some("")) {
            return Err(key.error("this has no value, so it would check nothing"));
        }
        let known = |typed: &str| {
            let outcome = typed.trim().to_uppercase();
            ensure!(OUTCOMES.contains(&outcome.as_str()), "expected one of {}", OUTCOMES.join(", "));
            Ok(outcome)
        };
        Ok(Self {
            outcome: required(node, "outcome")?.parsed(known)?,
            statuses: node.get("statuses").map(|list| list.one_or_many().iter().map(word).collect()).transpose()?,
            reason: optional_text(node, "reason")?,
            texts: node.get("text").map_or(&[][..], Node::one_or_many).iter().map(whole_text).collect::<Result<_>>()?,
        })
    }

    /// One sentence for each way in which the run is not as expected.
    pub fn differences(&self, played: &Played) -> Vec<String> {
        let (outcome, items, stop) = match &played.ending {
            Ending::Decided(decision) => (decision.outcome().to_string(), &decision.items[..], decision.stop.as_ref()),
            Ending::Refused(_) => (REFUSED.into(), &[][..], None),
            Ending::Stuck(lack) => return vec![lack.clone()],
        };
        let reason = stop.map_or("none", |stop| &stop.reason);
        let listed = |statuses: &[Status]| statuses.iter().map(Status::to_string).collect::<Vec<_>>().join(", ");
        let statuses: Vec<Status> = items.iter().map(|item| item.status).collect();
        let compared = [
            ("outcome", Some(self.outcome.clone()), outcome),
            ("statuses", self.statuses.as_deref().map(listed), listed(&statuses)),
            ("reason", self.reason.clone(), reason.into()),
        ];
        let differ = |(what, expected, actual): (&str, Option<String>, String)| {
            expected
                .filter(|expected| *expected != actual)
                .map(|expected| format!("{what}: expected {expected}, got {actual}"))
        };
        let mut differences: Vec<String> = compared.into_iter().filter_map(differ).collect();
        if reason == Stop::POLICY_FAULT && self.reason.is_none() {
            differences.push(format!("a policy broke, which only `reason: {reason}` expects"));
        }
        let said = played.said();
        let unsaid = self.texts.iter().filter(|text| !said.iter().any(|line| line.contains(text.trim())));
        differences.extend(unsaid.map(|text| format!("text: expected {text:?}, which nothing below holds")));
        differences
    }
}
