//! Where a run's commands happen: the working tree or a disposable checkout, its shell, and the audit of its files.

use std::rc::Rc;

use anyhow::Result;
use gitreins_core::change::Source;
use gitreins_core::redact::Redactor;

use crate::git::{Audit, Change, Checkout, Repo, RuntimeFiles, ScratchIndex};
use crate::shell::{Isolation, Shell};
use crate::{disk, input, tasks};

pub(super) struct Workspace {
    /// Declared before the checkout, so that commands end before their folder goes.
    pub shell: Shell,
    audit: Option<Audit>,
    change: Rc<Change>,
    runtime: RuntimeFiles,
    checkout: Option<Checkout>,
    index: Option<ScratchIndex>,
    before_commands: Option<UnjudgedState>,
}

/// What commands can reach and the audit does not cover, since it is no part of the judged tree.
struct UnjudgedState {
    head: Option<String>,
    tasks: Option<Vec<u8>>,
}

impl UnjudgedState {
    fn now(change: &Change) -> Self {
        let head = change.objects.commit("HEAD").ok().flatten().map(|head| head.id);
        Self {
            head,
            tasks: input::read_bytes(&change.repo().root.join(tasks::FILE), input::yaml::MAX_BYTES).ok().flatten(),
        }
    }
}

impl Workspace {
    /// Commands must see just what is judged, so only the working tree's own snapshot is judged in place.
    pub fn new(
        change: &Rc<Change>,
        source: Source,
        runtime: &RuntimeFiles,
        isolation: &Isolation,
        redactor: &Redactor,
    ) -> Result<Self> {
        let repo = change.repo();
        let index = match source {
            Source::WorkingTree => change.take_index(),
            Source::Staged => {
                let in_place = Change::of_working_tree(
                    repo,
                    &crate::git::Bounds { base: change.trees.base.as_deref(), start: None, runtime: runtime.clone() },
                )?;
                in_place.take_index().filter(|_| in_place.trees.tree == change.trees.tree)
            }
            Source::Revision => None,
        };
        let checkout = index.is_none().then(|| Checkout::new(repo, &change.trees)).transpose()?;
        let shell = Shell::new(checkout.as_ref().map_or(repo, |checkout| &checkout.repo), isolation, redactor)?;
        Ok(Self {
            shell,
            audit: None,
            change: change.clone(),
            runtime: runtime.clone(),
            checkout,
            index,
            before_commands: None,
        })
    }

    fn repo(&self) -> &Repo {
        self.checkout.as_ref().map_or(self.change.repo(), |checkout| &checkout.repo)
    }

    /// Call it before any command. A run without commands never pays for the audit.
    pub fn watch(&mut self) -> Result<()> {
        if self.audit.is_none() {
            let index = match self.index.take() {
                Some(index) => index,
                None => ScratchIndex::copy(self.repo(), &self.repo().git_dir.join("index"))?,
            };
            self.before_commands = self.checkout.is_none().then(|| UnjudgedState::now(&self.change));
            self.audit = Some(Audit::begin(&self.change, self.repo(), index, &self.runtime)?);
        }
        Ok(())
    }

    /// The judged files that differ now.
    pub fn altered(&mut self) -> Result<Vec<String>> {
        self.audit.as_mut().map_or(Ok(Vec::new()), Audit::altered)
    }

    /// Warnings of what happened outside the judged tree. A tasks file that is gone, as after `git clean`, is put back.
    pub fn side_effects(&self) -> Vec<String> {
        let Some(before) = &self.before_commands else { return Vec::new() };
        let (now, root, mut warnings) = (UnjudgedState::now(&self.change), &self.change.repo().root, Vec::new());
        if let Some(head) = before.head.as_ref().filter(|_| now.head != before.head) {
            warnings.push(format!("HEAD moved during the run; it was {head}"));
        }
        let path = root.join(tasks::FILE);
        if let Some(bytes) = before.tasks.as_ref().filter(|_| path.symlink_metadata().is_err()) {
            let fate = disk::write_inside(root, &path, bytes)
                .map_or_else(|error| format!("{error:#}"), |()| "it is restored".into());
            warnings
                .push(format!("{} was deleted during the run, perhaps with other ignored files; {fate}", tasks::FILE));
        }
        warnings
    }

    pub fn created(&self) -> Result<Vec<String>> {
        self.audit.as_ref().map_or(Ok(Vec::new()), Audit::created)
    }
}
