//! What a preset demands of a PASS, and the objections to a finding that falls short.

use super::evidence::{Evidence, Subject};
use super::lookup::{Lookup, Support};
use super::model_test::{ModelTest, TestState};
use super::unread::unread_files;
use super::wording;
use crate::inquiry::Grade;
use crate::text::some_of;
use crate::{Run, Status};

/// What a model's PASS needs under a [`Review`](crate::review::Review).
#[derive(Clone, Copy, Debug)]
pub struct Demands {
    /// The lowest grade that may pass.
    pub lowest_grade: Grade,
    /// The same, for a criterion about documents or how code is written, which no test can prove.
    pub lowest_grade_for_text: Grade,
    /// Whether the model may try the change with tests of its own.
    pub allows_tests: bool,
}

impl Demands {
    /// This grade, or `cited` where it is `proved` and the criterion is about text.
    pub fn at_least(grade: Grade) -> Self {
        let for_text = if grade == Grade::Proved { Grade::Cited } else { grade };
        Self { lowest_grade: grade, lowest_grade_for_text: for_text, allows_tests: true }
    }

    pub(crate) fn lowest(&self, about: Subject) -> Grade {
        if about == Subject::Text { self.lowest_grade_for_text } else { self.lowest_grade }
    }

    pub(crate) fn runs_tests(&self, run: &dyn Run) -> bool {
        self.allows_tests && ModelTest::can_run(run)
    }
}

/// Looks up a finding's references. Without `demands` there is no review, and so nothing would run a test in the reply.
pub(crate) fn support(
    lookup: &Lookup,
    demands: Option<&Demands>,
    criterion: &str,
    status: Status,
    evidence: &Evidence,
) -> Support {
    let runs_it = |_: &String| demands.is_some_and(|demands| demands.runs_tests(lookup.run));
    let evidence = Evidence { test: evidence.test.clone().filter(runs_it), ..evidence.clone() };
    lookup.support(criterion, status, &evidence, demands.is_some_and(|demands| demands.lowest_grade > Grade::Stated))
}

/// Why a PASS with this support cannot stand.
pub(super) fn objection_to_a_pass(
    run: &dyn Run,
    demands: Option<&Demands>,
    criterion: &str,
    evidence: &Evidence,
    support: &Support,
) -> Option<String> {
    let lowest = demands.map_or(Grade::Stated, |demands| demands.lowest(evidence.about));
    let has_a_test = support.waiting_test.is_some() || !support.tests.is_empty();
    let is_cited = has_a_test || support.grade() > Grade::Stated;
    if let Some(fault) = support.faults.first() {
        Some(fault.clone())
    } else if lowest >= Grade::Proved && !has_a_test && demands.is_some_and(|demands| demands.runs_tests(run)) {
        Some("a PASS needs a test of yours: cite its step of run_test, or give it as the item's \"test\"".into())
    } else if !is_cited && (lowest > Grade::Stated || !wording::is_evidence(&evidence.detail, criterion)) {
        Some("a PASS needs a reference in \"evidence\" that bears on the criterion, such as a quote".into())
    } else {
        None
    }
}

/// Why no PASS can stand in a review that has failed nothing. Beside a test that holds, one that fails and was never
/// mended draws an objection once: until the model has answered for the first `steps_told_of` steps.
pub(super) fn objection_to_every_pass(lookup: &Lookup, steps_told_of: usize) -> Option<String> {
    let mut unread = unread_files(lookup.run, lookup.steps());
    unread.retain(|file| file.holds_a_pass_back);
    if !unread.is_empty() {
        let paths = some_of(unread.iter().map(|file| file.path.clone()), unread.len());
        return Some(format!("the changes to {paths} did not fit in the prompt, and were not read with read_diff"));
    }
    let criteria = lookup.run.task().criteria.join("\n");
    let tests: Vec<_> =
        lookup.test_runs().map(|(place, test)| (place, test.state(lookup.run, &criteria), test)).collect();
    let that = |wanted| tests.iter().filter(move |(_, state, _)| *state == wanted);
    let (last, ..) = that(TestState::Fails).next_back()?;
    if that(TestState::Holds).next().is_none() {
        return Some(format!("the test of step {last} fails, and none holds; mend the test or fail the criterion"));
    }
    let (place, ..) = that(TestState::Fails).rfind(|(place, _, failing)| {
        *place >= steps_told_of
            && !that(TestState::Holds).any(|(later, _, holding)| later > place && holding.test.replaces(&failing.test))
    })?;
    Some(format!(
        "the test of step {place} fails; fail the criterion that it tries, or say why that failure is no fault"
    ))
}
