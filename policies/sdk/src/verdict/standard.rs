//! The standard verdict role: weighs the latest message, earlier failures and recorded findings, and asks again.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::demands::{self, Demands};
use super::statement::{self, Flaw, Said, Statement};
use super::{Evidence, Lookup, MAX_RETRIES, UNREADABLE, UNSUPPORTED, clipped, prompt};
use crate::{Finding, Origin, Reading, Reply, ReplyFormat, Retry, Ruling, Run, Status, Step, StepState, Stop, Verdict};

/// The settings of [`StandardVerdict`].
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// How often the model is asked again for a usable verdict, from 0 to 2; 2 by default.
    pub retries: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { retries: MAX_RETRIES }
    }
}

/// A further test that each PASS must meet. See [`StandardVerdict::with_rule`].
pub trait PassRule: 'static {
    /// A code in snake case, stored as the reason when the rule leaves a criterion unverified.
    fn reason(&self) -> &str;

    /// A sentence or two for the system prompt, so that the model can meet the rule at its first try.
    fn instructions(&self) -> Option<&str> {
        None
    }

    /// An error says what is wrong with this PASS. Both the model and the user read it.
    fn check(&mut self, run: &dyn Run, pass: &Finding) -> Result<(), String>;
}

/// Reads one finding per criterion from the model. It forgives formatting, and never doubt or false evidence.
#[derive(Default)]
pub struct StandardVerdict {
    settings: Settings,
    /// `None` unless a review holds the conversation.
    demands: Option<Demands>,
    rules: Vec<Box<dyn PassRule>>,
    asked: u32,
    latest: Statement,
    /// How many findings had been recorded when the latest message came.
    claims_before_latest: usize,
    /// How many had been recorded when a message last cast doubt on them.
    doubted_claims: usize,
    /// Every clear FAIL from a final message. Asking again cannot undo one.
    failed: BTreeMap<u32, Evidence>,
    /// How many steps there were at the last objection to every PASS, and at the last that reached the model.
    steps_objected_to: usize,
    steps_told_of: usize,
}

/// Where one criterion stands.
struct Standing {
    finding: Finding,
    evidence: Evidence,
    /// Why it is unverified, as a code.
    reason: Option<String>,
    /// What the model could mend.
    complaint: Option<Complaint>,
}

struct Complaint {
    text: String,
    needs_tools: bool,
}

impl Standing {
    fn settled(criterion: u32, status: Status, evidence: &Evidence) -> Self {
        let reason = (status == Status::Unverified).then(|| "model_unsure".into());
        let finding = Finding { criterion, status, detail: clipped(&evidence.detail) };
        Self { finding, evidence: evidence.clone(), reason, complaint: None }
    }

    fn unverified(criterion: u32, reason: &str, problem: &str, needs_tools: bool) -> Self {
        let problem = clipped(problem);
        Self {
            finding: Finding { criterion, status: Status::Unverified, detail: format!("Not verified: {problem}.") },
            evidence: Evidence::default(),
            reason: Some(reason.into()),
            complaint: Some(Complaint { text: format!("Criterion {criterion}: {problem}."), needs_tools }),
        }
    }
}

impl StandardVerdict {
    /// An error names the setting that is out of range.
    pub fn new(settings: Settings) -> Result<Self, String> {
        if settings.retries > MAX_RETRIES {
            return Err(format!("retries is {}, but must be from 0 to {MAX_RETRIES}", settings.retries));
        }
        Ok(Self { settings, ..Self::default() })
    }

    /// Reads the conversations of a [`Review`](crate::review::Review) that has these demands.
    #[must_use]
    pub fn for_review(self, demands: Demands) -> Self {
        Self { demands: Some(demands), ..self }
    }

    /// Holds each PASS to `rule`, whether it comes in a final message or through `record_finding`.
    ///
    /// The model is told of an objection and may answer again, within the same retries. A PASS that still draws one
    /// is unverified.
    #[must_use]
    pub fn with_rule(mut self, rule: impl PassRule) -> Self {
        self.rules.push(Box::new(rule));
        self
    }

    /// `silence` is the problem with a criterion of which nothing usable was said.
    fn standings(&mut self, run: &dyn Run, silence: &str) -> Vec<Standing> {
        let (criteria, lookup) = (run.task().criteria, Lookup::new(run));
        let all_recorded = statement::recorded(run, lookup.steps());
        let standing = |number: u32| {
            let own = all_recorded.iter().enumerate().filter(|(_, (claim, _))| claim.criterion == number);
            let recorded: Vec<_> = own.map(|(index, (_, said))| (index, said.clone())).collect();
            let standing = self.standing(number, &recorded, silence);
            self.vetted(&lookup, &criteria[number as usize - 1], standing)
        };
        let mut standings: Vec<Standing> = run.open_criteria().into_iter().map(standing).collect();
        if self.demands.is_some()
            && standings.iter().all(|standing| standing.finding.status == Status::Pass)
            && let Some(objection) = demands::objection_to_every_pass(&lookup, self.steps_told_of)
        {
            self.steps_objected_to = lookup.steps().len();
            for standing in &mut standings {
                *standing = Standing::unverified(standing.finding.criterion, UNSUPPORTED, &objection, true);
            }
        }
        standings
    }

    /// `recorded` holds this criterion's recorded findings, each with its place among all of them.
    fn standing(&self, number: u32, recorded: &[(usize, Said)], silence: &str) -> Standing {
        if let Some(detail) = self.failed.get(&number) {
            return Standing::settled(number, Status::Fail, detail);
        }
        let stated = self.latest.said.get(&number).filter(|_| self.latest.flaw.is_none());
        let last_clear = recorded.iter().rfind(|(_, said)| matches!(said, Said::Clear(..)));
        if let Some((_, Said::Clear(Status::Fail, detail))) = last_clear {
            let complaint = stated.is_some_and(|said| said.is(Status::Pass)).then(|| Complaint {
                text: format!("Criterion {number}: you recorded FAIL, which stands unless you record a new finding."),
                needs_tools: true,
            });
            return Standing { complaint, ..Standing::settled(number, Status::Fail, detail) };
        }
        let recorded_since = recorded.last().is_some_and(|(index, _)| *index >= self.claims_before_latest);
        let said = stated.filter(|_| !recorded_since).cloned().or_else(|| self.on_record(recorded));
        match said {
            Some(Said::Clear(status, detail)) => Standing::settled(number, status, &detail),
            Some(Said::Unclear(problem)) => Standing::unverified(number, UNREADABLE, &problem, false),
            None => Standing::unverified(number, UNREADABLE, silence, false),
        }
    }

    /// The last recorded finding, unless it needs a final verdict to confirm it.
    fn on_record(&self, recorded: &[(usize, Said)]) -> Option<Said> {
        let (_, last) = recorded.last().filter(|(index, _)| *index >= self.doubted_claims)?;
        if recorded.iter().any(|(_, said)| said.is(Status::Fail)) {
            return Some(Said::Unclear("a recorded FAIL was changed, and no final verdict confirms that".into()));
        }
        Some(last.clone())
    }

    /// Looks up the evidence, and adds what is real to the detail.
    fn vetted(&mut self, lookup: &Lookup, criterion: &str, mut standing: Standing) -> Standing {
        let (run, demands, evidence) = (lookup.run, self.demands.as_ref(), &standing.evidence);
        let Finding { criterion: number, status, .. } = standing.finding;
        if status == Status::Unverified {
            return standing;
        }
        let support = demands::support(lookup, demands, criterion, status, evidence);
        // Under a schema, a model that has called no tool by its second try has the best chance of mending its reply.
        let unsupported = |problem: &str| Standing::unverified(number, UNSUPPORTED, problem, self.asked == 0);
        standing.finding.detail = support.after(&evidence.detail);
        if status == Status::Fail {
            return match (&support.waiting_test, support.tests.first()) {
                _ if !support.real.is_empty() => standing,
                // The review fails it once the test has failed.
                (Some(_), _) => Standing { complaint: None, ..unsupported("it was failed on a test that has not run") },
                (None, Some((test, state))) => unsupported(&format!(
                    "{}. Mend the test, or cite what the work lacks as \"absent\"",
                    test.describe(*state)
                )),
                (None, None) => standing,
            };
        }
        if let Some(objection) = demands::objection_to_a_pass(run, demands, criterion, evidence, &support) {
            return unsupported(&objection);
        }
        for rule in &mut self.rules {
            if let Err(objection) = rule.check(run, &standing.finding) {
                return Standing::unverified(number, rule.reason(), objection.trim_end_matches('.'), true);
            }
        }
        standing
    }

    fn remember(&mut self, run: &dyn Run, statement: Statement) {
        self.claims_before_latest = run.claims().len();
        let reserved = statement.said.values().any(|said| !said.is(Status::Pass) && !said.is(Status::Fail));
        if matches!(statement.flaw, Some(Flaw::Doubt(_) | Flaw::ToolMarkup)) || reserved {
            self.doubted_claims = self.claims_before_latest;
        }
        self.keep_failures(run, &statement);
        self.latest = statement;
    }

    /// A FAIL that rests only on a broken test is not kept, since the mended test may hold.
    fn keep_failures(&mut self, run: &dyn Run, statement: &Statement) {
        let (criteria, lookup) = (run.task().criteria, Lookup::new(run));
        for (&number, said) in &statement.said {
            let Said::Clear(Status::Fail, evidence) = said else { continue };
            let support = lookup.support(&criteria[number as usize - 1], Status::Fail, evidence, false);
            if !support.real.is_empty() || support.tests.is_empty() {
                self.failed.insert(number, evidence.clone());
            }
        }
    }

    fn retry(&self, run: &dyn Run, standings: &[Standing]) -> Option<Retry> {
        let complaints = || standings.iter().filter_map(|standing| standing.complaint.as_ref());
        let (texts, needs_tools): (Vec<_>, _) = match &self.latest.flaw {
            // A model that writes a call as text twice cannot make a real one.
            Some(flaw) => {
                (vec![format!("Problem: {}.", flaw.describe())], matches!(flaw, Flaw::ToolMarkup) && self.asked == 0)
            }
            None => (complaints().map(|it| it.text.clone()).collect(), complaints().any(|it| it.needs_tools)),
        };
        let all_failed = standings.iter().all(|it| it.finding.status == Status::Fail && it.complaint.is_none());
        (!texts.is_empty() && !all_failed && self.asked < self.settings.retries)
            .then(|| Retry { message: prompt::retry(&texts, &run.open_criteria()), reply_only: !needs_tools })
    }

    /// The model's summary is used only where the findings are exactly what it said.
    fn ruling(&self, standings: Vec<Standing>) -> Ruling {
        let as_said =
            |it: &Standing| self.latest.said.get(&it.finding.criterion).is_some_and(|said| said.is(it.finding.status));
        let count = |status| standings.iter().filter(|standing| standing.finding.status == status).count();
        let summary = if standings.iter().all(as_said) && !self.latest.summary.trim().is_empty() {
            clipped(&self.latest.summary)
        } else {
            let (passed, failed, unverified) = (count(Status::Pass), count(Status::Fail), count(Status::Unverified));
            format!("Of the criteria left to the model: {passed} passed, {failed} failed, {unverified} unverified.")
        };
        let reason = standings.iter().find_map(|standing| standing.reason.clone());
        Ruling {
            findings: standings.into_iter().map(|standing| standing.finding).collect(),
            summary,
            score: None,
            reason,
        }
    }
}

/// Why findings recorded by turn `since` cannot pass a task that the model never gave its verdict on.
fn later_doubt(run: &dyn Run, stop: &Stop, since: u32) -> Option<&'static str> {
    let steps = run.steps(0);
    let later = || steps.iter().filter(|step| step.origin() == Origin::Model && step.turn >= since);
    let was_counted_on =
        |step: &Step| step.turn == since && step.state() == StepState::Refused && step.call.command.is_some();
    if stop.reason == "stall" {
        Some("the model then stalled")
    } else if later().any(|step| step.exit_code.is_some_and(|code| code != 0)) {
        Some("a command then failed")
    } else if later().any(|step| step.state() == StepState::TimedOut || was_counted_on(step)) {
        Some("a command then never finished")
    } else {
        let is_lost = later().any(|step| step.call.tool == "record_finding" && step.state() == StepState::Error);
        is_lost.then_some("a later finding could not be read")
    }
}

impl Verdict for StandardVerdict {
    fn format(&mut self, run: &dyn Run) -> ReplyFormat {
        let additions = self.rules.iter().filter_map(|rule| rule.instructions());
        let instructions =
            additions.fold(prompt::instructions(run, self.demands.as_ref()), |all, more| all + "\n" + more);
        ReplyFormat { instructions, schema: Some(prompt::schema(run, self.demands.as_ref())) }
    }

    fn read(&mut self, run: &dyn Run, reply: &Reply) -> Reading {
        self.remember(run, Statement::read(run, reply));
        let silence = self.latest.flaw.as_ref().map_or("the verdict has no item for it", Flaw::describe).to_owned();
        let standings = self.standings(run, &silence);
        match self.retry(run, &standings) {
            Some(retry) => {
                self.asked += 1;
                self.steps_told_of = self.steps_objected_to;
                Reading::AskAgain(retry)
            }
            None => Reading::Decided(self.ruling(standings)),
        }
    }

    fn salvage(&mut self, run: &dyn Run, stop: &Stop) -> Ruling {
        let since = run.claims().last().map_or(0, |claim| claim.turn);
        for aside in run.asides().into_iter().filter(|aside| aside.turn >= since) {
            self.keep_failures(run, &Statement::read(run, &Reply { text: aside.text, finish: "stop".into() }));
        }
        let silence = self.latest.flaw.as_ref().map_or("the run ended before the model judged it", Flaw::describe);
        let mut standings = self.standings(run, &String::from(silence));
        let all_pass = standings.iter().all(|standing| standing.finding.status == Status::Pass);
        if let Some(doubt) = later_doubt(run, stop, since).filter(|_| all_pass) {
            for Standing { finding, .. } in &mut standings {
                finding.status = Status::Unverified;
                finding.detail = format!("Recorded as PASS, but {doubt}: {}", finding.detail);
            }
        }
        let ruling = self.ruling(standings);
        // Where the model never answered, the stop is the reason, and the host knows it.
        Ruling { reason: ruling.reason.filter(|reason| self.asked > 0 || reason != UNREADABLE), ..ruling }
    }
}
