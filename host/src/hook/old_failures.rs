//! Tells the checks that were failing before an agent began from those that it made fail.
//!
//! This decides only who hears of a failure. An old one is no pass either.

use std::collections::BTreeMap;

use anyhow::Result;
use gitreins_core::check::Check;
use gitreins_core::digest::sha256;
use gitreins_core::finding::RuleState;
use gitreins_core::overview::{self, NO_NEW_FAILURES};
use gitreins_core::run::Decision;
use serde::{Deserialize, Serialize};

/// Shorter words are marks of progress, units and the like.
const MIN_WORD_BYTES: usize = 4;

/// How often each kind of complaint stands in a check's output.
type Complaints = BTreeMap<String, usize>;

/// What is known of the checks at one base.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Baseline {
    /// The ids of the checks that have failed with nothing new.
    pub failing: Vec<String>,
    /// The base's tree, and the complaints of each check that failed there.
    observed: Option<(String, BTreeMap<String, Complaints>)>,
}

impl Baseline {
    /// The ids of the checks that stand in the way of a pass only as they do at the base. `checks_at_base` runs them
    /// there, and is called at most once for a base.
    pub fn old_failures(
        &mut self,
        decision: &Decision,
        base_tree: &str,
        checks_at_base: impl FnOnce() -> Result<Vec<Check>>,
    ) -> Vec<String> {
        let rule = decision.rules.iter().find(|it| it.rule == NO_NEW_FAILURES);
        let by_rule =
            |check: &Check| rule.filter(|_| check.id == overview::TESTS).map(|it| it.state == RuleState::Passed);
        let blocking = || decision.checks.iter().filter(|check| check.blocks());
        self.observed.take_if(|(tree, _)| tree != base_tree);
        if self.observed.is_none() && blocking().any(|check| by_rule(check).is_none()) {
            let failing = |checks: Vec<Check>| {
                checks.iter().filter(|it| it.blocks()).map(|it| (it.id.clone(), complaints(it))).collect()
            };
            self.observed = checks_at_base().ok().map(|checks| (base_tree.into(), failing(checks)));
        }
        let by_output = |check: &Check| {
            let then = self.observed.as_ref().and_then(|(_, failing)| failing.get(&check.id));
            then.is_some_and(|then| complaints(check).iter().all(|(kind, count)| then.get(kind) >= Some(count)))
        };
        blocking().filter(|it| by_rule(it).unwrap_or_else(|| by_output(it))).map(|it| it.id.clone()).collect()
    }
}

/// Line numbers, times, folders and the count of passing tests differ between runs with the same faults.
fn complaints(check: &Check) -> Complaints {
    let mut counts = Complaints::from([(format!("{:?} {:?}", check.state, check.exit_code), 1)]);
    for line in overview::failure_lines(&check.output) {
        let names = line.split_whitespace().filter_map(|word| word.rsplit('/').next());
        let words = names.flat_map(|name| name.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let is_telling =
            |it: &&str| it.len() >= MIN_WORD_BYTES && it.starts_with(char::is_alphabetic) && *it != "passed";
        let words: Vec<&str> = words.filter(is_telling).collect();
        if !words.is_empty() {
            *counts.entry(sha256(words.join(" "))[..16].into()).or_default() += 1;
        }
    }
    counts
}
