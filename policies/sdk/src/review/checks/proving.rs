//! From a check's results to what it shows about its criterion.

use std::cell::Cell;

use crate::inquiry::{Content, Grade, Proof};
use crate::{Run, Side};

use super::demands::Parts;
use super::examples::{self, Call, has_exactly, is_exactly, spells_out};
use super::questions::{self, Weighed, Written};
use super::results::{Outcome, Prepared, Results};
use super::runners::{self, Spoiling};
use super::targets::is_written_as_code;
use super::{Case, Check, Expected, MAX_CASES, Target, Targets, has_word, words};
use crate::review::models::Models;
use crate::text::excerpt;

/// The most failed cases of one check that a model weighs. Any others stay in doubt.
const MAX_WEIGHED: usize = 3;
/// No check starts after this many trials, since the host allows a run 500.
const MAX_TRIALS: u32 = 400;

/// What a check shows.
#[derive(Clone)]
pub enum Shown {
    Holds(Held),
    Fails(Failure),
    /// Nothing, with anything that a reader of the code should know.
    Nothing(Option<String>),
}

/// Cases that fail on the snapshot, each time.
#[derive(Clone)]
pub struct Failure {
    pub check: Check,
    /// `proved` if the criterion itself gives the expectation, and `cited` if a model does.
    pub grade: Grade,
    /// What each case gave.
    pub results: Vec<String>,
    pub detail: String,
    pub proofs: Vec<Proof>,
}

/// What came of a check that was stored, or of a model's counter-example.
pub enum Tried {
    Fails(Failure),
    Holds(Refutation),
    Unusable,
}

/// A run in which each case held.
pub struct Refutation {
    pub detail: String,
    pub proof: Proof,
}

/// A check that holds on the snapshot, and is shown to be able to fail.
#[derive(Clone)]
pub struct Held {
    pub check: Check,
    pub detail: String,
    pub proofs: Vec<Proof>,
    /// It stands for all of the criterion.
    pub is_whole: bool,
    /// It needs no reading beside it: the base does not pass it, it is new to the agent, and it calls what the
    /// criterion names.
    pub stands_alone: bool,
    /// What came of the cases that were left out.
    remarks: Vec<String>,
    /// A case failed, and no model could say whether the code or the case is wrong.
    pub is_in_doubt: bool,
}

impl Held {
    /// Leaves it to a reader, with this remark.
    pub(super) fn doubt(&mut self, remark: String) {
        (self.is_whole, self.is_in_doubt) = (false, true);
        self.remarks.push(remark);
    }

    /// For the model that reads the criterion.
    pub fn hint(&self) -> String {
        let others =
            if self.remarks.is_empty() { String::new() } else { format!(". Also, {}", self.remarks.join("; ")) };
        format!("When run, {}{others}. That may not show all of the criterion", described(&self.check))
    }
}

/// Proves or refutes one criterion.
pub struct Prover<'a> {
    pub run: &'a dyn Run,
    pub models: &'a Models,
    pub targets: &'a Targets,
    pub number: u32,
    pub criterion: &'a str,
    /// How many trials the run is known to have had.
    pub trials: &'a Cell<u32>,
}

impl Prover<'_> {
    /// Has a model write a check, and runs it. One that cannot run is asked for once more, of the model for doubts.
    ///
    /// The agent may have read the inputs in `seen`, and `objection` is why the criterion was failed before.
    pub async fn write(&self, seen: &[String], objection: Option<&str>) -> Shown {
        let candidates = &self.targets.of(self.run, self.criterion);
        if candidates.is_empty() || self.trials.get() > MAX_TRIALS {
            return Shown::Nothing(None);
        }
        let mut calls = examples::written_calls(self.criterion, |name| candidates.iter().any(|it| it.defines(name)));
        calls.truncate(MAX_CASES);
        let mut notes = Vec::from_iter(objection.map(|it| format!("Include a case that tests this objection: {it}")));
        if !seen.is_empty() {
            notes.push(format!("Add at least two cases whose inputs differ from these:\n{}", seen.join("\n")));
        }
        let mut problem = None;
        let first = if objection.is_some() { self.models.for_doubts(self.run) } else { self.models.first() };
        for model in [first, self.models.for_doubts(self.run)] {
            let question = questions::writing(self.number, self.criterion, candidates, &calls, &notes).to(model);
            let Some(reply) = self.models.ask(self.run, &question).await else { break };
            let (target, check, is_whole) = match Written::read(&reply, candidates) {
                Written::Check(target, check, is_whole) => (target, check, is_whole),
                Written::Nothing => break,
                Written::Unreadable => {
                    notes.push("Your last reply was not in the format.".into());
                    continue;
                }
            };
            // A setup that defines the function itself would test the model's code.
            let own = super::outline::definitions(target.language, &check.setup, &check.setup);
            let setup = if own.iter().any(|it| target.defines(&it.name)) { String::new() } else { check.setup };
            let check = Check { setup, ..check };
            let results = self.on(Side::Snapshot, &target, &check).await;
            let Some(why) = self.why_unusable(&check, &results) else {
                let shown = match self.weigh(&target, &check, &results).await {
                    Shown::Holds(held) => self.compare(&target, held).await,
                    other => other,
                };
                return match shown {
                    Shown::Holds(held) => {
                        let is_new = |case: &Case| !seen.iter().any(|input| is_the_same(input, &case.input));
                        let is_whole = held.is_whole && is_whole && self.is_covered(&target, &held.check, &calls);
                        let is_on_the_subject = held.check.is_of_commands()
                            || words(self.criterion).any(|word| target.defines(word) && held.check.uses(word));
                        let stands_alone =
                            held.stands_alone && is_on_the_subject && held.check.cases.iter().any(is_new);
                        Shown::Holds(Held { is_whole: is_whole && self.is_all_behaviour().await, stands_alone, ..held })
                    }
                    other => other,
                };
            };
            notes.push(format!("Your last check could not run: {why}"));
            problem = Some(format!("A check of {} could not run: {why}", target.path));
            let is_the_checks_fault =
                target.language.is_compiled() || !check.setup.is_empty() || !results.outcomes.is_empty();
            if !is_the_checks_fault || results.trial.state != "done" {
                break;
            }
        }
        Shown::Nothing(problem)
    }

    /// A question of its own, since a model that is writing cases overlooks a demand such as a docstring.
    async fn is_all_behaviour(&self) -> bool {
        let Some(parts) = Parts::of(self.criterion) else { return false };
        let reply = self.models.ask(self.run, &parts.question(self.number).to(self.models.first())).await;
        reply.is_some_and(|reply| parts.are_all_results(&reply))
    }

    /// Runs a check whose expectations are not in question.
    pub async fn try_known(&self, check: &Check) -> Tried {
        let Some(target) = Target::read(self.run, &check.file).filter(|_| self.trials.get() <= MAX_TRIALS) else {
            return Tried::Unusable;
        };
        let results = self.on(Side::Snapshot, &target, check).await;
        if results.all_hold() {
            return Tried::Holds(Refutation { detail: described(check), proof: results.trial.proof() });
        }
        let failed = self.failed_cases(check, &results);
        if failed.is_empty() {
            return Tried::Unusable;
        }
        match self.confirm(&target, check, &failed, None).await {
            Shown::Fails(failure) => Tried::Fails(failure),
            _ => Tried::Unusable,
        }
    }

    /// Shows anew that a stored check holds and can fail.
    pub async fn control_known(&self, check: &Check) -> Shown {
        match Target::read(self.run, &check.file) {
            Some(target) => self.control(&target, check).await,
            None => Shown::Nothing(None),
        }
    }

    pub(super) fn prepare(&self, side: Side, target: &Target, check: &Check, tree: &str) -> Prepared {
        Prepared::new(self.run, format!("the check of criterion {} on {tree}", self.number), target, check, side)
    }

    pub(super) async fn finish(&self, prepared: &Prepared) -> Results {
        let results = prepared.run(self.run).await;
        self.trials.update(|count| count.max(results.trial.number));
        results
    }

    pub(super) async fn on(&self, side: Side, target: &Target, check: &Check) -> Results {
        self.finish(&self.prepare(side, target, check, if side == Side::Base { "the base" } else { "the new code" }))
            .await
    }

    /// The cases that fail, with what happened. A missing name counts if the criterion asks for it and no file has it.
    pub(super) fn failed_cases(&self, check: &Check, results: &Results) -> Vec<(Case, String)> {
        let is_owed = |case: &Case, error: &str| {
            let name = Call::read(&case.input).map(|call| call.name);
            name.is_some_and(|it| {
                has_word(error, it) && has_word(self.criterion, it) && self.targets.lack(self.run, it)
            })
        };
        let failed = |(case, outcome): (&Case, &Outcome)| match outcome {
            Outcome::Fails(happened) => Some((case.clone(), happened.clone())),
            Outcome::Missing(error) if is_owed(case, error) => Some((case.clone(), error.clone())),
            _ => None,
        };
        check.cases.iter().zip(&results.outcomes).filter_map(failed).collect()
    }

    fn why_unusable(&self, check: &Check, results: &Results) -> Option<String> {
        if results.outcomes.contains(&Outcome::Holds) || !self.failed_cases(check, results).is_empty() {
            return None;
        }
        Some(match results.outcomes.first() {
            Some(Outcome::Missing(why) | Outcome::Broken(why)) => format!("{} {why}", check.cases[0].quoted()),
            _ => results.complaint(),
        })
    }

    /// Decides for each failed case whether the code or the case is wrong.
    async fn weigh(&self, target: &Target, check: &Check, results: &Results) -> Shown {
        let holding = check.cases.iter().zip(&results.outcomes).filter(|(_, outcome)| **outcome == Outcome::Holds);
        let mut kept: Vec<Case> = holding.map(|(case, _)| case.clone()).collect();
        let (mut binding, mut doubts) = (Vec::new(), Vec::new());
        for (case, happened) in self.failed_cases(check, results) {
            match self.as_the_criterion_has_it(&case, &happened) {
                Some(corrected) => kept.push(corrected),
                None if check.setup.is_empty() && self.binds(&case, &happened) => binding.push((case, happened)),
                None => doubts.push((case, happened)),
            }
        }
        if !binding.is_empty() {
            return self.confirm(target, check, &binding, None).await;
        }
        // Small models add a case for each signature. One on a function that the criterion does not name is left to a reader.
        let names_a_function = |text: &str| words(text).any(|it| target.defines(it) && has_word(self.criterion, it));
        let may_decide = |(case, _): &&(Case, String)| {
            check.is_of_commands()
                || names_a_function(&case.input)
                || !check.cases.iter().any(|it| names_a_function(&it.input))
        };
        let weighed: Vec<_> = doubts.iter().filter(may_decide).take(MAX_WEIGHED).collect();
        let mut is_in_doubt = weighed.len() < doubts.len();
        for doubt @ (case, happened) in weighed {
            let question = questions::weighing(self.number, self.criterion, &check.setup, case, happened);
            let reply = self.models.ask(self.run, &question.to(self.models.for_doubts(self.run))).await;
            match Weighed::read(reply.as_deref(), has_word(self.criterion, case.expected.text())) {
                Weighed::CodeIsWrong(why) => {
                    return self.confirm(target, check, std::slice::from_ref(doubt), Some(&why)).await;
                }
                Weighed::CaseIsWrong => is_in_doubt |= spells_out(self.criterion, case),
                Weighed::Unsettled => is_in_doubt = true,
            }
        }
        let remarks = doubts.iter().map(|(case, happened)| format!("{} {}", case.quoted(), excerpt(happened)));
        let remarks: Vec<String> = remarks.collect();
        // A case that was left out may have been the one that mattered, unless the criterion's own examples remain.
        let is_whole = kept.len() == check.cases.len() || kept.iter().any(|case| spells_out(self.criterion, case));
        let shown =
            if kept.is_empty() { Shown::Nothing(None) } else { self.control(target, &check.with_cases(kept)).await };
        match shown {
            Shown::Holds(held) => {
                Shown::Holds(Held { is_whole: is_whole && !is_in_doubt, remarks, is_in_doubt, ..held })
            }
            _ => Shown::Nothing((!remarks.is_empty()).then(|| format!("When run, {}", remarks.join("; ")))),
        }
    }

    /// The case with the result that the code gave, if that is the criterion's and the model miscopied it.
    fn as_the_criterion_has_it(&self, case: &Case, happened: &str) -> Option<Case> {
        let (got, want) = (happened.strip_prefix("returns ")?, case.expected.text());
        let corrected = Case { input: case.input.clone(), expected: Expected::Returns(got.into()) };
        let stands =
            |case: &Case| spells_out(self.criterion, case) && has_exactly(self.criterion, case.expected.text());
        (stands(&corrected) && (!stands(case) || (has_exactly(got, want) && got != want))).then_some(corrected)
    }

    /// Whether the criterion itself says that this result is wrong. An error may be the sandbox's doing.
    fn binds(&self, case: &Case, happened: &str) -> bool {
        let differs = match (&case.expected, happened.strip_prefix("returns ")) {
            (Expected::Prints(code, text) | Expected::Includes(code, text), _) => {
                happened.strip_prefix(&format!("exits {code} and prints:")).is_some_and(|all| !has_exactly(all, text))
            }
            (_, Some(got)) => {
                !spells_out(self.criterion, &Case { expected: Expected::Returns(got.into()), ..case.clone() })
            }
            (_, None) => false,
        };
        differs && spells_out(self.criterion, case)
    }

    /// Runs the failed cases again by themselves, since a result that does not repeat shows nothing.
    pub(super) async fn confirm(
        &self,
        target: &Target,
        check: &Check,
        failed: &[(Case, String)],
        reason: Option<&str>,
    ) -> Shown {
        let check = check.with_cases(failed.iter().map(|(case, _)| case.clone()).collect());
        let mut prepared = self.prepare(Side::Snapshot, target, &check, "the new code");
        prepared.trial = prepared.trial.again();
        let results = self.finish(&prepared).await;
        if self.failed_cases(&check, &results).len() < failed.len() {
            let (case, happened) = &failed[0];
            return Shown::Nothing(Some(format!("{} {}, but not each time", case.quoted(), excerpt(happened))));
        }
        if !results.trial.certain {
            prepared.trial = prepared.trial.with(&target.path, Content::Text("(]} broken on purpose\n".into()));
            if self.finish(&prepared).await.outcomes == results.outcomes {
                return Shown::Nothing(None);
            }
        }
        let sentence = |(case, happened): &(Case, String)| {
            format!(
                "{} {}, where the criterion asks that it {}",
                case.quoted(),
                excerpt(happened),
                case.expected.describe()
            )
        };
        let mut detail = failed.iter().take(MAX_WEIGHED).map(sentence).collect::<Vec<_>>().join("; ");
        detail.extend(reason.filter(|it| !it.is_empty()).map(|it| format!(". A model weighed it: {it}")));
        let is_spelled_out = failed.iter().any(|(case, _)| spells_out(self.criterion, case));
        let grade = if is_spelled_out { Grade::Proved } else { Grade::Cited };
        let (proofs, results) = (vec![results.trial.proof()], failed.iter().map(|(_, it)| excerpt(it)).collect());
        Shown::Fails(Failure { check, grade, results, detail, proofs })
    }

    /// Shows that the check holds, and that it fails on the base or on spoiled code.
    async fn control(&self, target: &Target, check: &Check) -> Shown {
        let now = self.on(Side::Snapshot, target, check).await;
        let runs_the_program = |case: &Case| {
            let last_word = target.program.as_ref().and_then(|program| program.invocation.rsplit(' ').next());
            last_word.is_some_and(|word| case.input.contains(word))
        };
        if !now.all_hold() || (check.is_of_commands() && !check.cases.iter().any(runs_the_program)) {
            return Shown::Nothing(None);
        }
        let was_there = self.run.kind(Side::Base, &target.path).is_some();
        let base = if was_there { Some(self.on(Side::Base, target, check).await) } else { None };
        let mut proofs = Vec::from_iter([&now].into_iter().chain(&base).map(|results| results.trial.proof()));
        // A name that the base lacks shows only that the name is new.
        let fails = if base.as_ref().is_some_and(Results::some_fail) {
            "on the base"
        } else if let Some(proof) = self.fails_when_spoiled(target, check).await {
            proofs.push(proof);
            "when the code is spoiled"
        } else {
            return Shown::Nothing(None);
        };
        Shown::Holds(Held {
            check: check.clone(),
            detail: format!("A check of {} holds, and fails {fails}: {}", target.path, described(check)),
            proofs,
            is_whole: true,
            stands_alone: base.is_none_or(|base| base.trial.failed() || base.some_fail()),
            remarks: Vec::new(),
            is_in_doubt: false,
        })
    }

    async fn fails_when_spoiled(&self, target: &Target, check: &Check) -> Option<Proof> {
        // Any case notices a panic, so that counts only for one that compares a function's result with a plain value.
        let is_direct = |case: &Case| {
            let call = Call::read(&case.input).filter(|_| matches!(case.expected, Expected::Returns(_)));
            call.is_some_and(|call| target.defines(call.name) && !has_word(case.expected.text(), call.name))
        };
        for how in [Spoiling::Constant, Spoiling::Panic] {
            let mut prepared = self.prepare(Side::Snapshot, target, check, "spoiled code");
            let is_telling = how == Spoiling::Constant || check.cases.iter().any(is_direct);
            let Some(trial) = runners::spoiled(target, check, how, prepared.trial).filter(|_| is_telling) else {
                continue;
            };
            prepared.trial = trial;
            let results = self.finish(&prepared).await;
            // A case that takes the result apart breaks on a spoiled one.
            let is_noticed = |outcome: &Outcome| matches!(outcome, Outcome::Fails(_) | Outcome::Broken(_));
            if results.trial.failed() && results.outcomes.iter().any(is_noticed) {
                return Some(results.trial.proof());
            }
        }
        None
    }

    /// Whether the check has each example and function that the criterion names, and it names no other file.
    fn is_covered(&self, target: &Target, check: &Check, calls: &[&str]) -> bool {
        let criterion = self.criterion;
        let named: Vec<&str> = words(criterion).filter(|word| target.defines(word)).collect();
        let uses_the_names = check.is_of_commands()
            || (named.iter().all(|name| check.uses(name) || !is_written_as_code(criterion, name))
                && (named.is_empty() || named.iter().any(|name| check.uses(name))));
        uses_the_names
            && calls.iter().all(|call| check.cases.iter().any(|case| is_the_same(call, &case.input)))
            && !self.targets.names_other_files(criterion)
    }
}

fn described(check: &Check) -> String {
    let cases = check.cases.iter().map(|case| format!("{} {}", case.quoted(), case.expected.describe()));
    cases.collect::<Vec<_>>().join("; ")
}

fn is_the_same(input: &str, other: &str) -> bool {
    is_exactly(input, other) || Call::read(input).is_some_and(|it| Some(it) == Call::read(other))
}
