//! One side of a comparison: a stack of policies with its settings.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use gitreins_core::policy::{Facts, Member, PolicyRef, Stack};
use gitreins_judge::policy::Runtime;
use gitreins_judge::policy::select::PolicyLoader;
use serde::Serialize;

#[derive(Serialize)]
pub struct Side {
    /// As it was typed, with its own settings.
    pub name: String,
    policies: Vec<PolicyRef>,
    #[serde(skip)]
    pub(super) members: Vec<Member>,
}

impl Side {
    pub fn of(name: String, members: Vec<Member>) -> Self {
        Self { name, policies: members.iter().map(Member::reference).collect(), members }
    }

    /// Each side is what was typed and its own settings. A `shared` setting must fit a policy on either side.
    pub fn open_both(runtime: &Runtime, sides: [(&str, &[String]); 2], shared: &[String]) -> Result<[Self; 2]> {
        let [a, b] = sides.map(|(typed, own)| Self::open(runtime, typed, own, shared));
        let mut sides = [a?, b?];
        require_fit("--set", shared, sides.iter().flat_map(|side| &side.policies))?;
        if sides[0].name == sides[1].name {
            sides[0].name += " (A)";
            sides[1].name += " (B)";
        }
        Ok(sides)
    }

    fn open(runtime: &Runtime, typed: &str, own: &[String], shared: &[String]) -> Result<Self> {
        let members = stack_of(runtime, typed, &[shared, own].concat())?;
        let policies: Vec<_> = members.iter().map(Member::reference).collect();
        require_fit("the setting", own, policies.iter())?;
        let settings: Vec<_> = own.iter().map(|each| each.strip_prefix(&format!("{typed}.")).unwrap_or(each)).collect();
        let name = if own.is_empty() { typed.into() } else { format!("{typed} ({})", settings.join(", ")) };
        Ok(Self { name, policies, members })
    }
}

/// The policy, or the stack joined by `+`, with those of `settings` that fit it.
pub fn stack_of(runtime: &Runtime, typed: &str, settings: &[String]) -> Result<Vec<Member>> {
    let names = if Path::new(typed).is_file() { vec![typed] } else { typed.split('+').map(str::trim).collect() };
    ensure!(!names.contains(&""), "`{typed}` lacks a policy's name; write a stack as strict+frugal");
    let members = PolicyLoader::new(runtime, settings).stack(&names)?;
    // Bad settings are a mistake in the command, not an answer about each run.
    Stack::start(&members, &Facts::of_wording(&Default::default()))
        .with_context(|| format!("cannot compare {typed}"))?;
    Ok(members)
}

/// Fails if a setting names none of `policies`.
pub fn require_fit<'a>(
    what: &str,
    settings: &[String],
    policies: impl Iterator<Item = &'a PolicyRef> + Clone,
) -> Result<()> {
    for setting in settings {
        let key = |policy: &PolicyRef| setting.strip_prefix(&policy.name)?.strip_prefix('.')?.find('=');
        ensure!(
            policies.clone().any(|policy| key(policy).is_some()),
            "{what} {setting} fits no policy that it is given for; write NAME.KEY=VALUE with the policy's own name"
        );
    }
    Ok(())
}
