//! Gives each task one arm of an A/B test.

use anyhow::{Result, ensure};
use gitreins_core::digest;
use gitreins_core::policy::Arm;
use gitreins_core::stored::lock::{self, Pin};

use crate::registry;

/// An arm's name and settings, and its digest if another arm has the same of both.
fn arm_label(arm: &Pin, arms: &[Pin]) -> String {
    let mut label = arm.name.clone();
    if arms
        .iter()
        .any(|other| (&other.name, &other.settings) == (&arm.name, &arm.settings) && other.sha256 != arm.sha256)
    {
        label = format!("{label}@{}", lock::short(&arm.sha256));
    }
    if arm.settings.is_empty() { label } else { format!("{label} {}", serde_json::Value::from(arm.settings.clone())) }
}

/// The place in `arms` of a task's arm. It follows from the task's id alone, so neither a retry nor the arms' order
/// changes it.
pub fn choose_arm(task_id: &str, arms: &[Pin]) -> Result<Option<(usize, Arm)>> {
    if arms.is_empty() {
        return Ok(None);
    }
    let mut labelled: Vec<_> = arms.iter().enumerate().map(|(index, arm)| (arm_label(arm, arms), index)).collect();
    labelled.sort();
    let among: Vec<String> = labelled.iter().map(|(label, _)| label.clone()).collect();
    let weight = |index: usize| u64::from(arms[index].weight.unwrap_or(1));
    let total: u64 = (0..arms.len()).map(weight).sum();
    let distinct = among.windows(2).all(|pair| pair[0] != pair[1]);
    ensure!(
        among.len() > 1 && distinct && total > 0,
        "an A/B test needs two or more different arms, and a weight above 0"
    );
    let mut ticket = u64::from_str_radix(&digest::sha256(task_id)[..16], 16)? % total;
    let holds_ticket =
        |(_, index): &(String, usize)| ticket.checked_sub(weight(*index)).map(|rest| ticket = rest).is_none();
    Ok(labelled.into_iter().find(holds_ticket).map(|(name, index)| (index, Arm { name, among })))
}

/// An arm as `--ab` gives it: a policy, with a weight after a colon or not.
pub fn split_weight(arm: &str) -> (&str, u32) {
    let weighted = arm.rsplit_once(':').and_then(|(name, weight)| Some((name.trim(), weight.trim().parse().ok()?)));
    // In `oci://HOST/NAME:3`, the number is a tag.
    let lacks_its_tag = |name: &str| name.starts_with(registry::SCHEME) && name.rfind(':') < name.rfind('/');
    weighted.filter(|(name, _)| !lacks_its_tag(name)).unwrap_or((arm.trim(), 1))
}
