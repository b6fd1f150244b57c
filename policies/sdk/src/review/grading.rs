//! Gives one of the model's findings its grade, its proofs and its memo.

use super::memo::Memo;
use super::{name, proof};
use crate::inquiry::{Grade, GradedFinding, Standing};
use crate::text::some_of;
use crate::verdict::{self, Demands, Evidence, Lookup, Subject, Support, TestState, unread_files};
use crate::{Run, Status};

/// The most tests that a finding keeps for later runs.
const MAX_STORED_TESTS: usize = 4;

/// One finding of the model, and what is known around it.
pub(super) struct Grading<'a> {
    pub run: &'a dyn Run,
    pub demands: &'a Demands,
    pub criterion: &'a str,
    pub standing: &'a Standing,
    pub evidence: &'a Evidence,
    /// The tests of earlier runs, which hold now.
    pub stored_tests: &'a [String],
    /// A test in an earlier reply failed, so a PASS needs one that holds.
    pub needs_a_test: bool,
}

pub(super) struct Graded {
    pub finding: GradedFinding,
    /// What the model does not know yet, and may change its finding.
    pub news: Option<String>,
    pub has_a_failing_test: bool,
}

impl Grading<'_> {
    /// `status` is the model's. A test that it gave in its reply runs first.
    pub async fn grade(&self, status: Status) -> Graded {
        let look_up =
            || verdict::support(&Lookup::new(self.run), Some(self.demands), self.criterion, status, self.evidence);
        let mut support = look_up();
        let mut news = None;
        if let Some(test) = support.waiting_test.take() {
            let test = test.run(self.run).await;
            let state = test.state(self.run, self.criterion);
            let expected = if status == Status::Pass { TestState::Holds } else { TestState::Fails };
            news = (state != expected).then(|| test.describe(state));
            support = look_up();
        }
        let has_a_failing_test = support.tests_that(TestState::Fails).next().is_some();
        let finding = match status {
            Status::Pass => self.pass(&support).await.unwrap_or_else(|why| {
                news.get_or_insert_with(|| why.clone());
                self.unverified(&why)
            }),
            _ if self.standing.status == Status::Fail || has_a_failing_test => self.failure(&support),
            _ => news
                .as_ref()
                .map_or_else(|| self.as_it_stands(), |why| self.unverified(&format!("it was failed, but {why}"))),
        };
        let verb = if status == Status::Pass { "passed" } else { "failed" };
        Graded {
            finding,
            news: news.map(|news| format!("An earlier review {verb} this, but {news}")),
            has_a_failing_test,
        }
    }

    /// The error says why the PASS cannot stand.
    async fn pass(&self, support: &Support) -> Result<GradedFinding, String> {
        let about = self.evidence.about;
        let holding: Vec<_> = support.tests_that(TestState::Holds).collect();
        if let Some(fault) = support.faults.first() {
            return Err(fault.clone());
        } else if self.needs_a_test && holding.is_empty() {
            return Err("a test of it failed, and none holds".into());
        }
        let (mut finding, mut why_not_proved) = (self.finding(Status::Pass, support), "it has no test");
        let mut tests = Vec::new();
        // Only a test that runs the changed code is kept, since a search of the source would fail a later tidying.
        for test in holding {
            if tests.len() == MAX_STORED_TESTS {
                break;
            }
            match proof::prove(self.run, test, about, self.criterion).await {
                Ok(control) => {
                    finding.grade = Grade::Proved;
                    finding.proofs.extend(control.filter(|_| tests.is_empty()));
                    tests.push(test.test.arguments.clone());
                }
                Err(why) => why_not_proved = why,
            }
        }
        let lowest = self.demands.lowest(about);
        if finding.grade < lowest {
            let grade = name(finding.grade);
            return Err(format!("it is only {grade}, and must be {}: {why_not_proved}", name(lowest)));
        }
        let unread = unread_files(self.run, &self.run.steps(0));
        if !unread.is_empty() {
            let paths = some_of(unread.iter().map(|file| file.path.clone()), unread.len());
            finding.detail += &format!(". The model did not read all of the changes to {paths}");
        }
        let rests_on_quotes = about == Subject::Text && finding.grade == Grade::Cited && finding.proofs.is_empty();
        let changed = self.run.changes().into_iter().map(|change| change.path);
        let files =
            (finding.grade == Grade::Proved || rests_on_quotes).then(|| changed.chain(support.files.clone()).collect());
        Ok(GradedFinding { memo: self.memo(tests, files), ..finding })
    }

    fn failure(&self, support: &Support) -> GradedFinding {
        let tests = support.tests_that(TestState::Fails).map(|test| test.test.arguments.clone()).collect();
        GradedFinding { memo: self.memo(tests, None), ..self.finding(Status::Fail, support) }
    }

    fn finding(&self, status: Status, support: &Support) -> GradedFinding {
        let detail = support.after(&self.evidence.detail);
        let finding = GradedFinding::new(self.standing.criterion, status, support.grade(), detail);
        GradedFinding { proofs: support.proofs.clone(), ..finding }
    }

    fn as_it_stands(&self) -> GradedFinding {
        GradedFinding::new(self.standing.criterion, self.standing.status, Grade::Stated, &self.standing.detail)
    }

    fn unverified(&self, why: &str) -> GradedFinding {
        GradedFinding::new(self.standing.criterion, Status::Unverified, Grade::Stated, format!("Not verified: {why}."))
    }

    fn memo(&self, mut tests: Vec<String>, files: Option<Vec<String>>) -> String {
        let older: Vec<_> = self.stored_tests.iter().filter(|test| !tests.contains(test)).cloned().collect();
        tests.extend(older);
        tests.truncate(MAX_STORED_TESTS);
        if tests.is_empty() && files.is_none() {
            return String::new();
        }
        Memo { about: self.evidence.about, tests, files, first_run: None }.into_text()
    }
}
