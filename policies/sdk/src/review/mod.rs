//! A model's review: of the criteria that are no checkable sentence, and of the test rules' doubts.
//!
//! The tests of earlier runs come first. One conversation then covers every criterion that is still open, and the model
//! tries the change with the host's tool `run_test`. Afterwards each finding is graded by what really ran.

mod doubts;
mod earlier;
mod grading;
mod memo;
mod models;
mod prompt;
mod proof;

use std::collections::BTreeMap;

use self::earlier::{Earlier, History};
use self::grading::{Graded, Grading};
pub use self::models::{DEFAULT, Models, STRONG};
use crate::inquiry::{Conversation, Grade, GradedFinding, Hint, RuleResult, RuleState, SendBack, Setup, Standing};
use crate::suite::SuiteFinding;
use crate::verdict::{Demands, Evidence, FINDING_SCHEMA, ModelTest, RUN_TEST, Subject, TestState, findings_given};
use crate::{Run, Status};

const SEEN_BY_THE_AGENT: &str = "A test that failed in an earlier review holds now. The agent has seen that test, so \
    check that the change does not merely special-case it.";
const LAPSED: &str = "This test of an earlier review no longer runs, so try its inputs again:";
const LAPSED_BYTES: usize = 2_000;

/// The review of one run.
pub struct Review {
    options: Options,
    /// The results of the rules that had a doubt.
    doubts: Vec<RuleResult>,
    criteria: BTreeMap<u32, Progress>,
}

/// What a preset asks of its [`Review`].
pub struct Options {
    /// The policy's name, by which it knows its own findings.
    pub policy: &'static str,
    /// Which model is asked what.
    pub models: Models,
    /// What a PASS needs. Give the same to [`StandardVerdict::for_review`](crate::verdict::StandardVerdict::for_review).
    pub demands: Demands,
    /// Repeat an earlier PASS that the new change cannot affect.
    pub reuses_passes: bool,
    /// Repeat its own FAIL on the same tree, even if no test shows it.
    pub repeats_failures: bool,
}

impl Options {
    /// The usual options of a policy whose passes need at least `grade`.
    pub fn new(policy: &'static str, grade: Grade) -> Self {
        let demands = Demands::at_least(grade);
        Self { policy, models: Models::default(), demands, reuses_passes: true, repeats_failures: false }
    }
}

/// What the review knows of one criterion.
#[derive(Default)]
struct Progress {
    /// The tests of earlier runs, which hold now.
    stored_tests: Vec<String>,
    /// One of those failed in the latest run.
    was_mended: bool,
    /// The tests of earlier runs that give no result now.
    lapsed_tests: Vec<String>,
    /// The finding after the model, and how often the criterion had been sent back by then.
    graded: Option<(u32, Option<GradedFinding>)>,
    /// A test given in a reply has failed.
    needs_a_test: bool,
}

impl Review {
    /// A review that has found nothing yet.
    pub fn new(options: Options) -> Self {
        Self { options, doubts: Vec::new(), criteria: BTreeMap::new() }
    }

    /// Whether no model's word or test could reach the lowest grade.
    pub fn needs_no_model(&self) -> bool {
        self.options.demands.lowest_grade == Grade::Checked
    }

    /// The first step: the findings on those of `numbers` that need no model. If one is a FAIL, the others are left
    /// unverified.
    pub async fn without_a_model(&mut self, run: &dyn Run, numbers: &[u32]) -> Vec<GradedFinding> {
        let unverified = |number: &u32, why: &str| {
            GradedFinding::new(*number, Status::Unverified, Grade::Stated, format!("Not verified: {why}."))
        };
        if self.needs_no_model() {
            let why = "lowest_grade is checked, and it is no checkable sentence";
            return numbers.iter().map(|number| unverified(number, why)).collect();
        }
        if self.options.demands.allows_tests {
            run.set_up(Setup { tools: vec![RUN_TEST.into()], briefing: String::new() }).await;
        }
        let (criteria, history) = (run.task().criteria, History::read(run));
        let (mut findings, mut open) = (Vec::new(), Vec::new());
        for &number in numbers {
            match self.known_finding(run, number, &criteria[number as usize - 1], &history).await {
                Some(finding) => findings.push(finding),
                None => open.push(number),
            }
        }
        if let Some(failed) = findings.iter().find(|finding| finding.status == Status::Fail) {
            let why = format!("no model was asked, since criterion {} fails", failed.criterion);
            findings.extend(open.iter().map(|number| unverified(number, &why)));
        }
        findings
    }

    /// What the stored tests and the earlier findings settle.
    async fn known_finding(
        &mut self,
        run: &dyn Run,
        number: u32,
        criterion: &str,
        history: &History,
    ) -> Option<GradedFinding> {
        let Options { policy, demands, reuses_passes, repeats_failures, .. } = self.options;
        let latest = history.findings_on(criterion).next()?;
        let (mut holding, mut lapsed) = (Vec::new(), Vec::new());
        for arguments in latest.memo.tests.iter().filter(|_| demands.allows_tests) {
            let Some(test) = ModelTest::stored(run, arguments) else {
                lapsed.push(arguments.clone());
                continue;
            };
            let test = test.run(run).await;
            // A test that no longer loads may only be out of date, which a model must tell.
            let was_never_met = latest.status == Status::Fail && TestState::of(&test.base) != TestState::Holds;
            match (TestState::of(&test.snapshot), test.state(run, criterion)) {
                (TestState::Holds, _) => holding.push(test),
                (own, TestState::Fails) if own == TestState::Fails || was_never_met => {
                    let detail = format!("From run {}, {}", latest.first_run(), test.describe(TestState::Fails));
                    let finding = GradedFinding::new(number, Status::Fail, Grade::Cited, detail);
                    let proofs = vec![test.snapshot.proof(), test.base.proof()];
                    return Some(GradedFinding { proofs, memo: latest.memo_again(), ..finding });
                }
                (TestState::Unfinished, state) if test.snapshot.timed_out() => {
                    let detail = format!("Not verified: from run {}, {}", latest.first_run(), test.describe(state));
                    return Some(GradedFinding::new(number, Status::Unverified, Grade::Stated, detail));
                }
                _ => lapsed.push(arguments.clone()),
            }
        }
        let progress = self.criteria.entry(number).or_default();
        progress.lapsed_tests = lapsed;
        progress.stored_tests = holding.iter().map(|test| test.test.arguments.clone()).collect();
        progress.was_mended = latest.status == Status::Fail && !holding.is_empty();

        let is_own = |earlier: &Earlier| earlier.is_of_this_tree() && earlier.policy.as_deref() == Some(policy);
        if let Some(own) = history.findings_on(criterion).find(is_own)
            && repeats_failures
            && own.status == Status::Fail
            && own.memo.tests.is_empty()
        {
            return Some(own.repeated(number, Vec::new()));
        }
        let may_repeat = reuses_passes
            && latest.status == Status::Pass
            && latest.grade >= demands.lowest(latest.memo.about)
            && holding.len() == latest.memo.tests.len()
            && latest.is_unaffected(run, criterion);
        if !may_repeat || latest.memo.about == Subject::Text {
            return may_repeat.then(|| latest.repeated(number, Vec::new()));
        }
        let test = holding.first()?;
        let control = proof::prove(run, test, latest.memo.about, criterion).await.ok()?;
        Some(latest.repeated(number, [test.snapshot.proof(), test.base.proof()].into_iter().chain(control).collect()))
    }

    /// The rules' results, once a model has said of each doubt whether one of `criteria` calls for it.
    pub async fn weigh_doubts(
        &mut self,
        run: &dyn Run,
        findings: Vec<SuiteFinding>,
        criteria: &[(u32, String)],
    ) -> Vec<RuleResult> {
        let mut rules: Vec<RuleResult> = Vec::new();
        for finding in findings {
            let rule = match rules.iter().any(|rule| rule.state == RuleState::Failed) {
                true => finding.result.clone(),
                false => doubts::weigh(run, self.options.models.for_doubts(run), &finding, criteria).await,
            };
            self.doubts.extend((finding.result.state == RuleState::Doubted).then(|| rule.clone()));
            rules.push(rule);
        }
        rules
    }

    /// Sets up the conversation about `numbers`, and gives its options.
    pub async fn before_model(&self, run: &dyn Run, numbers: &[u32]) -> Conversation {
        if !numbers.is_empty() {
            let briefing = prompt::briefing(run, &self.doubts, self.options.demands.runs_tests(run));
            run.set_up(Setup { tools: Vec::new(), briefing }).await;
        }
        let mended = self.criteria.iter().filter(|(_, progress)| progress.was_mended);
        let mut hints: Vec<_> =
            mended.map(|(&criterion, _)| Hint { criterion, text: SEEN_BY_THE_AGENT.into() }).collect();
        for (&criterion, progress) in &self.criteria {
            let text = |test: &str| format!("{LAPSED} {}", &test[..test.floor_char_boundary(LAPSED_BYTES)]);
            hints.extend(progress.lapsed_tests.iter().map(|test| Hint { criterion, text: text(test) }));
        }
        let model = self.options.models.first();
        self.conversation(run, (model != DEFAULT).then_some(model), hints)
    }

    fn conversation(&self, run: &dyn Run, model: Option<&str>, hints: Vec<Hint>) -> Conversation {
        Conversation {
            model: model.map(String::from),
            instructions: Some(prompt::instructions(self.options.demands.runs_tests(run))),
            hints,
            number_results: true,
            finding_schema: Some(FINDING_SCHEMA.into()),
        }
    }

    /// Grades the model's findings. One that a second look may change is sent back, once.
    pub async fn after_model(&mut self, run: &dyn Run) -> Vec<GradedFinding> {
        loop {
            // Another policy's FAIL or doubt is not this one's to grade or to send back.
            let is_ours = |it: &Standing| it.policy == self.options.policy || it.status == Status::Pass;
            let standings: Vec<_> = run.findings().into_iter().filter(|it| it.model.is_some() && is_ours(it)).collect();
            let given = if standings.is_empty() { Vec::new() } else { findings_given(run) };
            let (mut findings, mut hints) = (Vec::new(), Vec::new());
            for standing in &standings {
                let news = self.grade(run, standing, &given).await;
                let news = news.filter(|_| standing.sent_back == 0 && Models::has_room_to_send_back(run));
                hints.extend(news.map(|text| Hint { criterion: standing.criterion, text }));
                findings.extend(self.criteria[&standing.criterion].graded.clone().and_then(|(_, finding)| finding));
            }
            if hints.is_empty() {
                return findings;
            }
            let criteria = hints.iter().map(|hint| hint.criterion).collect();
            let conversation = self.conversation(run, Some(self.options.models.for_doubts(run)), hints);
            run.send_back(SendBack { criteria, conversation }).await;
        }
    }

    /// Grades what the latest conversation has `given` on a criterion, and says why to send it back.
    async fn grade(&mut self, run: &dyn Run, standing: &Standing, given: &[(u32, Status, Evidence)]) -> Option<String> {
        let Options { demands, models, .. } = &self.options;
        let progress = self.criteria.entry(standing.criterion).or_default();
        if progress.graded.as_ref().is_some_and(|(sent_back, _)| *sent_back == standing.sent_back) {
            return None;
        }
        // The verdict role leaves a FAIL unverified while the test in its reply has not run.
        let status = if standing.status == Status::Pass { Status::Pass } else { Status::Fail };
        let own = given.iter().rev().filter(|(number, said, _)| (*number, *said) == (standing.criterion, status));
        let evidence = match (own.map(|(.., evidence)| evidence.clone()).next(), standing.status) {
            (Some(evidence), Status::Pass | Status::Fail) => evidence,
            (Some(evidence), Status::Unverified) if evidence.test.is_some() => evidence,
            (None, Status::Pass) => standing.detail.as_str().into(),
            (_, status) => {
                progress.graded = Some((standing.sent_back, None));
                let has_a_second_look = status == Status::Unverified && models.has_a_second(run);
                return has_a_second_look.then(|| "Another reviewer could not decide this".into());
            }
        };
        let grading = Grading {
            run,
            demands,
            criterion: &run.task().criteria[standing.criterion as usize - 1],
            standing,
            evidence: &evidence,
            stored_tests: &progress.stored_tests,
            needs_a_test: progress.needs_a_test,
        };
        let Graded { finding, news, has_a_failing_test } = grading.grade(status).await;
        progress.needs_a_test |= has_a_failing_test;
        // A finding that adds nothing would only take another policy's name off its own.
        let adds_nothing =
            finding.grade == Grade::Stated && finding.status == standing.status && finding.memo.is_empty();
        progress.graded = Some((standing.sent_back, (!adds_nothing).then_some(finding)));
        news.filter(|_| demands.runs_tests(run))
    }
}

const GRADES: [Grade; 4] = [Grade::Stated, Grade::Cited, Grade::Proved, Grade::Checked];

/// The grade that the setting `lowest_grade` names.
pub fn lowest_grade(setting: &str) -> Result<Grade, String> {
    let names = || GRADES.map(name).join(", ");
    let grade = GRADES.into_iter().find(|&grade| name(grade) == setting);
    grade.ok_or_else(|| format!("lowest_grade is {setting:?}, but must be one of {}", names()))
}

fn name(grade: Grade) -> &'static str {
    match grade {
        Grade::Stated => "stated",
        Grade::Cited => "cited",
        Grade::Proved => "proved",
        Grade::Checked => "checked",
    }
}
