//! Tells whose fault a failed `tests` guard is: the work's, the base's, or nobody's, as with a flaky test.

use super::{OnFailure, Selection, State, Test, TestResults, trial};
use crate::inquiry::{Proof, RuleResult, RuleState, TrialResult};
use crate::text::{ending, excerpt, some_of};
use crate::{Origin, RequestState, Run, Side};

const RULE: &str = "no-new-failures";
/// How many of the work's failures get a line each.
const MAX_LINES: usize = 20;

/// The rule `no-new-failures`; `None` unless the `tests` guard failed and its runner reported a failing test.
///
/// It passes if each failing test is flaky or fails at the base too. The guard has failed all the same.
pub async fn explain_failures(run: &dyn Run) -> Option<RuleResult> {
    let steps = run.steps(0);
    let place = steps.iter().position(|step| step.origin() == Origin::Guard && step.call.tool == "tests")?;
    let command = steps[place].call.command.as_deref().filter(|_| steps[place].exit_code.is_some_and(|it| it != 0))?;
    let guard = TestResults::of_step_at(run, place);
    let failing: Vec<Test> = guard.failures().filter(|_| guard.reported).cloned().collect();
    if failing.is_empty() {
        return None;
    }
    let mut blame = Blame { run, command, sorted: Vec::new(), proofs: Vec::new() };
    let result = match blame.find(failing).await {
        Ok(()) => blame.result(),
        Err(why) => RuleResult::new(RULE, RuleState::Doubted, why),
    };
    Some(RuleResult { proofs: [blame.proofs, vec![Proof::Step(place as u32)]].concat(), ..result })
}

#[derive(Clone, Copy, PartialEq)]
enum Cause {
    Work,
    Base,
    Flake,
}

struct Blame<'a> {
    run: &'a dyn Run,
    command: &'a str,
    sorted: Vec<(Test, Cause)>,
    /// The first is the trial in which the work's failures repeated.
    proofs: Vec<Proof>,
}

impl Blame<'_> {
    /// An error says why the cause is not known.
    async fn find(&mut self, failing: Vec<Test>) -> Result<(), String> {
        self.sort(failing).await?;
        if self.with(Cause::Work).next().is_some() {
            return Ok(());
        }
        // The guard may have stopped at an old failure, and so have hidden a new one.
        let (ran, whole) =
            self.try_tests("the tests, going on after a failure", Side::Snapshot, Selection::All).await?;
        let is_sorted = |test: &&Test| self.sorted.iter().any(|(known, _)| known.id() == test.id());
        let hidden: Vec<Test> = whole.failures().filter(|test| !is_sorted(test)).cloned().collect();
        if !hidden.is_empty() {
            self.sort(hidden).await?;
        }
        let fails_otherwise = |ran: &TrialResult, results: &TestResults| {
            results.other_failure || results.unfinished || (!ran.succeeded() && !results.some_failed())
        };
        if self.with(Cause::Work).next().is_none() && fails_otherwise(&ran, &whole) {
            let (base_ran, base) = self.try_tests("the tests at the base", Side::Base, Selection::All).await?;
            if !fails_otherwise(&base_ran, &base) {
                return Err(format!("besides its failing tests, the command fails anew: {}", ending(&ran.output)));
            }
        }
        Ok(())
    }

    async fn sort(&mut self, failing: Vec<Test>) -> Result<(), String> {
        let (ran, again) = self.try_tests("the failed tests again", Side::Snapshot, Selection::Tests(&failing)).await?;
        self.proofs.retain(|proof| *proof != ran.proof());
        self.proofs.insert(0, ran.proof());
        let passed_now = |test: &Test| again.find(test).is_some_and(|now| now.state == State::Passed);
        let (mut passed_alone, mut repeated): (Vec<Test>, Vec<Test>) = failing.into_iter().partition(passed_now);
        // A test that passes alone may be broken by another test, and then fails in each whole run.
        if !passed_alone.is_empty() {
            let (_, whole) =
                self.try_tests("the tests, going on after a failure", Side::Snapshot, Selection::All).await?;
            let among_others: Vec<Test> = passed_alone.extract_if(.., |test| whole.fails(test)).collect();
            self.sorted.extend(passed_alone.into_iter().map(|test| (test, Cause::Flake)));
            if !among_others.is_empty() {
                let (_, base) = self.try_tests("the tests at the base", Side::Base, Selection::All).await?;
                self.compare(among_others, &again, &base);
            }
        }
        if !repeated.is_empty() {
            repeated.dedup_by(|a, b| a.id() == b.id() && a.message == b.message);
            let (_, base) =
                self.try_tests("the failed tests at the base", Side::Base, Selection::Tests(&repeated)).await?;
            self.compare(repeated, &again, &base);
        }
        Ok(())
    }

    /// A new parameter of a failing test, or a new reason why a file does not load, is the work's.
    fn compare(&mut self, failing: Vec<Test>, again: &TestResults, base: &TestResults) {
        for test in failing {
            let has_a_random_id = again.find(&test).is_some_and(|it| it.id() != test.id());
            let is_same = |old: &Test| old.id() == test.id() && (!test.name.is_empty() || same_cause(old, &test));
            let is_old = base.failures().any(is_same) || (has_a_random_id && base.fails(&test));
            let cause = if is_old { Cause::Base } else { Cause::Work };
            self.sorted.push((test, cause));
        }
    }

    async fn try_tests(
        &mut self,
        purpose: &str,
        side: Side,
        selection: Selection<'_>,
    ) -> Result<(TrialResult, TestResults), String> {
        let ran = self.run.trial(&trial(purpose, self.command, side, selection, OnFailure::Continue)).await;
        if !self.proofs.contains(&ran.proof()) {
            self.proofs.push(ran.proof());
        }
        match ran.state() {
            RequestState::Done => {
                let results = TestResults::of_trial(&ran);
                Ok((ran, results))
            }
            _ if ran.timed_out() => Err(format!("{purpose} took too long, so the cause of the failures is not known")),
            _ => Err(format!("{purpose} could not be run: {}", ending(&ran.output))),
        }
    }

    fn with(&self, cause: Cause) -> impl Iterator<Item = &Test> {
        self.sorted.iter().filter(move |(_, it)| *it == cause).map(|(test, _)| test)
    }

    fn result(&self) -> RuleResult {
        let mut lines: Vec<String> = self.with(Cause::Work).take(MAX_LINES).map(line).collect();
        let state = if lines.is_empty() { RuleState::Passed } else { RuleState::Failed };
        let more = self.with(Cause::Work).count().saturating_sub(MAX_LINES);
        lines.extend((more > 0).then(|| format!("and {more} more")));
        for (cause, words) in
            [(Cause::Base, "failing at the base too"), (Cause::Flake, "flaky, since a second run passed")]
        {
            let (names, count) = (self.with(cause).map(|test| excerpt(&test.id())), self.with(cause).count());
            lines.extend((count > 0).then(|| format!("{words}: {}", some_of(names, count))));
        }
        RuleResult::new(RULE, state, lines.join("\n"))
    }
}

/// Whether two messages start alike, but for numbers, such as those of lines.
fn same_cause(a: &Test, b: &Test) -> bool {
    let words = |test: &Test| test.message.lines().next().unwrap_or_default().replace(|c: char| c.is_ascii_digit(), "");
    words(a) == words(b)
}

fn line(test: &Test) -> String {
    let place = test.place().filter(|place| *place != test.id()).map(|place| format!(" ({place})")).unwrap_or_default();
    let name = if test.id().is_empty() { "the tests".into() } else { excerpt(&test.id()) };
    let message = test.message.split_whitespace().collect::<Vec<_>>().join(" ");
    format!("{name}{place}: {}", message.chars().take(400).collect::<String>())
}
