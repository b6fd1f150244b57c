//! Looks past a criterion's examples, which wrong code may fit as well.
//!
//! A model writes its own version of the function, blind. One that fits the examples runs beside the code on calls near
//! them. A small model's version is right more often than its arithmetic, so the expectations come from running it.

use std::slice::from_ref;

use crate::Side;

use super::examples::{Call, spells_out};
use super::outline::{self, Definition};
use super::proving::{Held, Prover, Shown};
use super::results::{HANGS, Outcome};
use super::version_questions::{self, Worked};
use super::{Case, Check, Expected, Target, nearby, runners};
use crate::text::excerpt;

/// The most differences that a reader is told of.
const MAX_REMARKS: usize = 5;
/// A runner may have cut a longer result.
const MAX_RESULT_BYTES: usize = 300;
const REASON: &str = "its own version of the function and its working by hand both give that";

impl Prover<'_> {
    /// `held`, unless the code differs from the model's version where the criterion leaves no choice.
    pub(super) async fn compare(&self, target: &Target, mut held: Held) -> Shown {
        let Some((function, examples)) = self.examples(target, &held.check) else { return Shown::Holds(held) };
        let cases = self.nearby_cases(target, function, &examples).await;
        if cases.is_empty() {
            held.detail += ". It was not compared with a model's own version";
            return Shown::Holds(held);
        }
        let check = held.check.with_cases(cases);
        let results = self.on(Side::Snapshot, target, &check).await;
        if results.all_hold() {
            held.detail += &format!(". It agrees with a model's own version on {} more calls", check.cases.len());
            held.proofs.push(results.trial.proof());
        }
        // A value such as NaN is not equal to itself.
        let mut differences = self.failed_cases(&check, &results);
        differences.retain(|(case, happened)| happened.strip_prefix("returns ") != Some(case.expected.text()));
        // The shortest call is the easiest to work out, and the longest is the likeliest to be allowed.
        let mut chosen = Vec::from_iter(differences.first().into_iter().chain(differences.last()));
        chosen.dedup();
        let (mut unsettled, mut is_the_version_wrong) = (None, false);
        for &difference in &chosen {
            match self.work_out(difference).await {
                Worked::AsTheVersion => return self.confirm(target, &check, from_ref(difference), Some(REASON)).await,
                Worked::AsTheCode => is_the_version_wrong = true,
                Worked::Open => {}
                Worked::Unsettled => unsettled = Some(difference),
            }
        }
        let unasked = differences.iter().filter(|it| !chosen.contains(it) && !is_the_version_wrong);
        for (case, happened) in unsettled.into_iter().chain(unasked).take(MAX_REMARKS) {
            let (call, expected) = (case.quoted(), case.expected.describe());
            held.doubt(format!("{call} {}, and another version {expected}", excerpt(happened)));
        }
        Shown::Holds(held)
    }

    async fn work_out(&self, (case, happened): &(Case, String)) -> Worked {
        // Right code may be slow on a larger input.
        if happened == HANGS {
            return Worked::Unsettled;
        }
        let question = version_questions::working(self.number, self.criterion, case);
        let reply = self.models.ask(self.run, &question.to(self.models.for_doubts(self.run))).await;
        Worked::read(reply.as_deref(), happened.trim_start_matches("returns "), case.expected.text())
    }

    /// Calls near the examples, each with the result of the model's version. There are none unless it fits the examples.
    async fn nearby_cases(&self, target: &Target, function: &Definition, examples: &[Case]) -> Vec<Case> {
        let returning: Vec<&Case> = examples.iter().filter(|it| matches!(it.expected, Expected::Returns(_))).collect();
        // A compiled runner needs a value of the right type, so each call starts with its example's.
        let calls = nearby::calls(&Vec::from_iter(returning.iter().map(|case| case.input.as_str())));
        let calls = calls.into_iter().map(|(from, input)| Case { input, expected: returning[from].expected.clone() });
        let cases: Vec<Case> = examples.iter().cloned().chain(calls).collect();
        if cases.len() == examples.len() {
            return Vec::new();
        }
        let mut mistake = None;
        // A model seldom mends its own version, so only another is asked again.
        let second = self.models.has_a_second(self.run).then(|| self.models.for_doubts(self.run));
        for model in [self.models.first()].into_iter().chain(second) {
            let question =
                version_questions::writing(self.number, self.criterion, target, function, mistake.as_deref());
            let reply = self.models.ask(self.run, &question.to(model)).await;
            let is_the_function = |code: &&str| {
                outline::definitions(target.language, code, code).iter().any(|it| it.is_the_function(&function.name))
            };
            let Some(code) = reply.as_deref().and_then(version_questions::code_in).filter(is_the_function) else {
                break;
            };
            let setup = runners::as_setup(target.language, code);
            let version = Check { file: target.path.clone(), setup, cases: cases.clone() };
            let results = self.finish(&self.prepare(Side::Snapshot, target, &version, "a model's own version")).await;
            let mut outcomes = version.cases.iter().zip(&results.outcomes);
            let fault = match outcomes.by_ref().take(examples.len()).find(|(_, outcome)| **outcome != Outcome::Holds) {
                Some((case, Outcome::Fails(what) | Outcome::Missing(what) | Outcome::Broken(what))) => {
                    format!("{} {what}, where the criterion asks that it {}.", case.input, case.expected.describe())
                }
                _ if results.outcomes.is_empty() => results.complaint(),
                _ => return outcomes.filter_map(with_its_result).collect(),
            };
            mistake = Some(format!("```\n{code}\n```\n{fault}"));
        }
        Vec::new()
    }

    /// The first function of which the criterion gives an example, and the check's calls of it. A method has no version.
    fn examples<'a>(&self, target: &'a Target, check: &Check) -> Option<(&'a Definition, Vec<Case>)> {
        let is_an_example =
            |case: &&Case| matches!(case.expected, Expected::Returns(_)) && spells_out(self.criterion, case);
        let name = Call::read(&check.cases.iter().find(is_an_example).filter(|_| check.setup.is_empty())?.input)?.name;
        let function = target.definitions.iter().find(|it| it.is_the_function(name))?;
        // A call by way of the module would reach the code under test, and not the version.
        let by_its_own_name = |case: &Case| {
            Call::read(&case.input).filter(|call| call.name == name)?;
            Some(Case { input: format!("{name}{}", &case.input[case.input.find('(')?..]), ..case.clone() })
        };
        Some((function, check.cases.iter().filter_map(by_its_own_name).collect()))
    }
}

fn with_its_result((case, outcome): (&Case, &Outcome)) -> Option<Case> {
    let result = match outcome {
        Outcome::Holds => case.expected.text(),
        Outcome::Fails(happened) => happened.strip_prefix("returns ").filter(|it| it.len() <= MAX_RESULT_BYTES)?,
        Outcome::Missing(_) | Outcome::Broken(_) => return None,
    };
    Some(Case { input: case.input.clone(), expected: Expected::Returns(result.into()) })
}
