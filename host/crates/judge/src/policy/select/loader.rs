//! Turns names and `--set` values into members of a stack.

use anyhow::{Result, bail};
use gitreins_core::policy::{Member, Role, Settings};
use gitreins_wasm::bundled;

use crate::policy::{Runtime, pins};

/// Opens policies by name and hands each its `--set` values.
pub struct PolicyLoader<'a> {
    runtime: &'a Runtime,
    /// Each with whether a policy has taken it.
    settings: Vec<(&'a str, bool)>,
}

impl<'a> PolicyLoader<'a> {
    /// A loader that gives each policy its part of `settings`, which are `NAME.KEY=VALUE`.
    pub fn new(runtime: &'a Runtime, settings: &'a [String]) -> Self {
        Self { runtime, settings: settings.iter().map(|setting| (setting.as_str(), false)).collect() }
    }

    /// Loads a policy, with its settings.
    pub fn open(&mut self, name_or_file: &str) -> Result<Member> {
        let (policy, mut settings) = match pins::by_name(self.runtime, name_or_file).transpose()? {
            Some(pinned) => (pinned.policy, pinned.settings),
            None => (self.runtime.open(name_or_file)?, Settings::new()),
        };
        settings.extend(self.settings_for(&policy.about.name));
        settings.sort_keys();
        Ok(Member::new(policy, settings))
    }

    /// The `--set` values for the policy that calls itself `name`.
    pub fn settings_for(&mut self, name: &str) -> Settings {
        let (prefix, mut settings) = (format!("{name}."), Settings::new());
        for (setting, taken) in &mut self.settings {
            if let Some((key, value)) = setting.strip_prefix(&prefix).and_then(|rest| rest.split_once('=')) {
                settings.insert(key.into(), serde_json::from_str(value).unwrap_or_else(|_| value.into()));
                *taken = true;
            }
        }
        settings.sort_keys();
        settings
    }

    /// Adds `standard` for the roles that nobody fills.
    pub fn fill(&mut self, stack: &mut Vec<Member>) -> Result<()> {
        let roles = Role::left_open(&Vec::from_iter(stack.iter().flat_map(|member| member.roles.clone())));
        if !roles.is_empty() {
            let standard = self.open(bundled::DEFAULT)?;
            stack.push(Member { roles: Role::standing_in(&roles, &standard.roles), ..standard });
        }
        Ok(())
    }

    /// The named policies, and `standard` for the roles that they leave open.
    pub fn stack(&mut self, names: &[impl AsRef<str>]) -> Result<Vec<Member>> {
        let mut stack = names.iter().map(|name| self.open(name.as_ref())).collect::<Result<_>>()?;
        self.fill(&mut stack)?;
        Ok(stack)
    }

    /// Fails if a setting found no policy.
    pub fn finish(self) -> Result<()> {
        match self.settings.iter().find(|(_, taken)| !taken) {
            Some((setting, _)) => bail!(
                "--set {setting} fits no policy named here; write NAME.KEY=VALUE with the policy's own name. \
                 A pinned policy's settings are changed with `policy set`"
            ),
            None => Ok(()),
        }
    }
}
