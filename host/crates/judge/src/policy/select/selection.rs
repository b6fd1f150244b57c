//! Puts the pin and the flags together into a stack, its shadows and its arm.

use anyhow::{Context, Result, ensure};
use gitreins_core::policy::{Arm, Member};
use gitreins_core::stored::lock::{self, Pin};

use super::{CandidateFlags, Pinned, PolicyFlags, PolicyLoader, choose_arm, split_weight};
use crate::policy::Runtime;

/// A candidate that runs beside the gate.
pub struct Shadow {
    /// Its name in the record.
    pub name: String,
    /// It is judged alone, with `standard` in the roles that it leaves open. One that cannot load is only noted.
    pub stack: Result<Vec<Member>>,
    /// Whether its pin lets it run the commands and trials that the gate did not.
    pub runs_trials: bool,
}

/// Everything that a run will ask.
pub struct Selection {
    /// The policies that decide.
    pub stack: Vec<Member>,
    /// The policies whose decisions are only recorded.
    pub shadows: Vec<Shadow>,
    /// The arm of an A/B test that the task falls to.
    pub arm: Option<Arm>,
    /// For the user.
    pub warnings: Vec<String>,
}

impl Selection {
    /// Loads the pinned policies, then adds those that the flags name.
    pub fn choose(
        runtime: &Runtime,
        pinned: Option<&Pinned>,
        task_id: &str,
        flags: &PolicyFlags,
        candidates: &CandidateFlags,
    ) -> Result<Self> {
        let mut loader = PolicyLoader::new(runtime, &flags.settings);
        let mut selection = Self { stack: Vec::new(), shadows: Vec::new(), arm: None, warnings: Vec::new() };
        if let Some(pinned) = pinned {
            selection.add_pinned(runtime, pinned, task_id)?;
        }
        let mut flagged = flags.policies.iter().map(|name| loader.open(name)).collect::<Result<Vec<_>>>()?;
        if let Some((member, arm)) = flagged_arm(&mut loader, task_id, &candidates.ab)? {
            ensure!(selection.arm.is_none(), "{} already holds an A/B test, so --ab cannot start another", lock::PATH);
            flagged.push(member);
            selection.arm = Some(arm);
        }
        if selection.stack.is_empty() || pinned.is_some_and(|pinned| pinned.brought) {
            // A lock that the change itself brings only adds to the policies that would apply without it.
            selection.stack.iter_mut().for_each(|member| member.only_adds = true);
            loader.fill(&mut flagged)?;
        } else {
            flagged.iter_mut().for_each(|member| member.only_adds = true);
        }
        flagged.into_iter().for_each(|member| selection.add(member));
        let shadows = candidates.shadow.iter().map(|name| Shadow {
            name: name.clone(),
            stack: loader.stack(&[name]),
            runs_trials: false,
        });
        let shadows: Vec<_> = shadows.collect();
        match loader.finish() {
            // The setting may be meant for the shadow that did not load, which must not hold up the run.
            Err(error) if shadows.iter().any(|shadow| shadow.stack.is_err()) => {
                selection.warnings.push(error.to_string())
            }
            checked => checked?,
        }
        selection.shadows.extend(shadows);
        selection.warnings.extend(selection.stack.iter().filter_map(|member| member.policy.about.warning.clone()));
        Ok(selection)
    }

    fn add_pinned(&mut self, runtime: &Runtime, pinned: &Pinned, task_id: &str) -> Result<()> {
        // Flags' settings never reach what the pin implies.
        let mut plain = PolicyLoader::new(runtime, &[]);
        self.warnings.extend(pinned.warning.clone());
        self.stack = pinned.lock.policy.iter().map(|pin| pinned.load(runtime, pin)).collect::<Result<_>>()?;
        if !self.stack.is_empty() {
            plain.fill(&mut self.stack)?;
        }
        if let Some((pin, arm)) = pinned.arm(task_id)? {
            self.add(pinned.load(runtime, pin)?);
            plain.fill(&mut self.stack)?;
            self.arm = Some(arm);
        }
        for pin in &pinned.lock.shadow {
            let mut stack = pinned.load(runtime, pin).map(|member| vec![member]);
            if let Ok(members) = &mut stack {
                plain.fill(members)?;
            }
            self.shadows.push(Shadow { name: pin.name.clone(), stack, runs_trials: pin.trials && pinned.is_trusted() });
        }
        Ok(())
    }

    /// Adds `member` in the roles in which it is not asked already.
    fn add(&mut self, mut member: Member) {
        for held in &self.stack {
            if held.policy.sha256 == member.policy.sha256 && held.settings == member.settings {
                member.roles.retain(|role| !held.roles.contains(role));
            }
        }
        if !member.roles.is_empty() {
            self.stack.push(member);
        }
    }
}

fn flagged_arm(loader: &mut PolicyLoader, task_id: &str, arms: &[String]) -> Result<Option<(Member, Arm)>> {
    let (mut members, mut pins) = (Vec::new(), Vec::new());
    for (name, weight) in arms.iter().map(|arm| split_weight(arm)) {
        let member = loader.open(name)?;
        pins.push(Pin::of(&member, Some(weight)));
        members.push(member);
    }
    Ok(choose_arm(task_id, &pins).context("--ab")?.map(|(index, arm)| (members.swap_remove(index), arm)))
}
