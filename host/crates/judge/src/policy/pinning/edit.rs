//! One edit of the lock and the vendored components.
//!
//! Components are vendored first, the lock is replaced in one step, and only then are stale components removed.
//! So an interruption at any point leaves a lock whose files are all there.

use std::fs;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use gitreins_core::policy::{Facts, Member, Policy, Role, Stack};
use gitreins_core::stored::lock::{self, LockFile, Pin};
use gitreins_core::{digest, text};
use gitreins_git::{self as git, Repo};
use gitreins_system::disk;
use gitreins_wasm::bundled;

use crate::policy::select::PolicyLoader;
use crate::policy::{Runtime, origin, pins, read_component};

/// The working tree's lock, before and after an edit.
pub struct Edited {
    /// The lock as it was found.
    pub before: LockFile,
    /// The lock with the edit.
    pub after: LockFile,
    /// For the user.
    pub warnings: Vec<String>,
}

pub(super) struct Edit<'a> {
    repo: &'a Repo,
    runtime: &'a Runtime,
    pub before: LockFile,
    pub lock: LockFile,
    /// The components that this edit has opened.
    opened: Vec<Arc<Policy>>,
    _turn: disk::Lock,
}

impl<'a> Edit<'a> {
    pub fn begin(repo: &'a Repo, runtime: &'a Runtime) -> Result<Self> {
        let turn = disk::Lock::acquire(&repo.state_dir().join("pin.lock"))?;
        for path in [".gitreins", lock::FOLDER, lock::PATH] {
            ensure!(!repo.root.join(path).is_symlink(), "{path} is a link, so nothing was changed");
        }
        let before = pins::in_working_tree(repo).context("nothing was changed; mend the lock or delete it")?;
        Ok(Self { repo, runtime, lock: before.clone(), before, opened: Vec::new(), _turn: turn })
    }

    pub fn require_pinned(&self, names: &[String]) -> Result<()> {
        let pinned: Vec<String> = self.before.pins().map(|pin| pin.name.clone()).collect();
        if let Some(name) = names.iter().find(|name| !pinned.contains(name)) {
            let known = if pinned.is_empty() { "nothing".into() } else { text::some_of(&pinned) };
            bail!("{name} is not pinned; {} pins {known}", lock::PATH);
        }
        Ok(())
    }

    /// The policy that `pin` names, whether this edit has opened it or it is vendored.
    pub fn member(&self, pin: &Pin) -> Result<Member> {
        match self.opened.iter().find(|policy| policy.sha256 == pin.sha256) {
            Some(policy) => {
                Ok(Member { roles: pin.roles.clone(), ..Member::new(policy.clone(), pin.settings.clone()) })
            }
            None => pins::load(self.runtime, pin, read_component(&self.repo.root.join(pin.path())).ok()),
        }
    }

    /// Lays each member's settings over those with which it is pinned: in `section` if it is there, else anywhere.
    pub fn with_pinned_settings(&self, section: &[Pin], mut members: Vec<Member>) -> Vec<Member> {
        for member in &mut members {
            if let Some(pin) = section.iter().chain(self.before.pins()).find(|pin| pin.name == member.policy.about.name)
            {
                member.settings =
                    pin.settings.clone().into_iter().chain(std::mem::take(&mut member.settings)).collect();
                member.settings.sort_keys();
            }
        }
        members
    }

    /// Fails if the policy refuses its settings.
    pub fn admit(&mut self, member: &Member) -> Result<Pin> {
        Stack::start(std::slice::from_ref(member), &Facts::of_wording(&Default::default()))?;
        self.opened.push(member.policy.clone());
        Ok(Pin { origin: origin::of(&member.policy, &self.before), ..Pin::of(member, None) })
    }

    pub fn admit_all(&mut self, members: &[Member]) -> Result<Vec<Pin>> {
        let mut pins = Vec::new();
        for member in members {
            let pin = self.admit(member)?;
            if !pins.contains(&pin) {
                pins.push(pin);
            }
        }
        Ok(pins)
    }

    /// Pins `standard` in the roles that nobody fills, so that no rule comes from the host of the day.
    pub fn fill(&mut self) -> Result<()> {
        let roles = Role::left_open(&Vec::from_iter(self.lock.policy.iter().flat_map(|pin| pin.roles.clone())));
        if roles.is_empty() || (self.lock.policy.is_empty() && self.lock.arm.is_empty()) {
            return Ok(());
        }
        if let Some(at) = self.lock.policy.iter().position(|pin| pin.name == bundled::DEFAULT) {
            let policy = self.member(&self.lock.policy[at])?.policy;
            let standard = &mut self.lock.policy[at];
            standard.roles.extend(Role::standing_in(&roles, &policy.roles));
            standard.roles.sort();
            standard.roles.dedup();
        } else {
            let standard = self.admit(&PolicyLoader::new(self.runtime, &[]).open(bundled::DEFAULT)?)?;
            self.lock.policy.push(Pin { roles: Role::standing_in(&roles, &standard.roles), ..standard });
        }
        Ok(())
    }

    /// Writes nothing.
    pub fn abandon(self) -> Edited {
        Edited { before: self.before, after: self.lock, warnings: Vec::new() }
    }

    pub fn finish(self) -> Result<Edited> {
        let (root, text) = (&self.repo.root, self.lock.to_text()?);
        let mut fresh = Vec::new();
        for pin in self.lock.pins() {
            match self.opened.iter().find(|policy| policy.sha256 == pin.sha256) {
                Some(policy) => fresh.push((root.join(pin.path()), policy)),
                None => drop(pins::load(self.runtime, pin, read_component(&root.join(pin.path())).ok())?),
            }
        }
        fresh.iter().try_for_each(|(path, policy)| disk::write_inside(root, path, &policy.bytes))?;
        let path = root.join(lock::PATH);
        if self.lock.pins().next().is_some() {
            disk::write_inside(root, &path, text.as_bytes())?;
        } else if path.exists() {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", lock::PATH))?;
        }
        let mut warnings = self.remove_stale();
        warnings.extend(git_warnings(self.repo, &self.lock));
        warnings
            .extend(self.opened.iter().filter(|policy| self.gates(policy)).filter_map(|it| it.about.warning.clone()));
        Ok(Edited { before: self.before, after: self.lock, warnings })
    }

    fn gates(&self, policy: &Policy) -> bool {
        self.lock.policy.iter().chain(&self.lock.arm).any(|pin| pin.sha256 == policy.sha256)
    }

    /// A file is ours if the old lock names it, or if its name ends in its own digest.
    fn remove_stale(&self) -> Vec<String> {
        let (folder, mut warnings) = (self.repo.root.join(lock::FOLDER), Vec::new());
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let file = entry.file_name().to_string_lossy().into_owned();
            let path = format!("{}/{file}", lock::FOLDER);
            let is_in = |lock: &LockFile| lock.pins().any(|pin| pin.path() == path);
            let bears_its_digest = || {
                let named = file.rsplit_once('-').zip(read_component(&entry.path()).ok());
                named.is_some_and(|((name, _), bytes)| lock::vendored_path(name, &digest::sha256(bytes)) == path)
            };
            if !is_in(&self.lock)
                && (is_in(&self.before) || bears_its_digest())
                && let Err(error) = fs::remove_file(entry.path())
            {
                warnings.push(format!("{path} is no longer pinned, but cannot be removed: {error}"));
            }
        }
        // This succeeds only if the folder is empty.
        let _ = fs::remove_dir(folder);
        warnings
    }
}

/// The ways in which git would keep the pin from reaching the base commit as it is.
fn git_warnings(repo: &Repo, lock: &LockFile) -> Vec<String> {
    let mut components: Vec<String> = lock.pins().map(Pin::path).collect();
    components.sort();
    components.dedup();
    if components.is_empty() {
        return Vec::new();
    }
    let mut warnings = Vec::new();
    if let Ok(ignored) = git::output(repo.git().args(["check-ignore", "--", lock::PATH]).args(&components)) {
        let ignored: Vec<String> = String::from_utf8_lossy(&ignored).lines().map(String::from).collect();
        warnings.push(format!(
            "git ignores {}, and only what is committed counts; change the ignore rule, or use `git add -f`",
            text::some_of(&ignored)
        ));
    }
    if components.iter().any(|path| is_rewritten(repo, path)) {
        warnings.push(format!(
            "git attributes would rewrite the components on commit, and every run would then be refused; \
             end .gitattributes with the line `{}/*.wasm binary -filter -ident -working-tree-encoding`",
            lock::FOLDER
        ));
    }
    warnings
}

/// `text=auto` and `core.autocrlf` do no harm, since they leave binary files alone.
fn is_rewritten(repo: &Repo, path: &str) -> bool {
    let listing = repo.run(&["check-attr", "--all", "--", path]).unwrap_or_default();
    let value = |name: &str| listing.lines().find_map(|line| line.strip_prefix(&format!("{path}: {name}: ")));
    let is_text = value("text").map_or(value("eol").is_some(), |text| text == "set");
    is_text
        || ["filter", "ident", "working-tree-encoding"].iter().any(|name| value(name).is_some_and(|it| it != "unset"))
}
