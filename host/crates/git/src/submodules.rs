//! Finds submodules that the judged tree names and the disk lacks. A test runner passes over an empty folder in silence.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use gitreins_core::change::{Kind, Side};
use gitreins_core::stored::names::FINDER_FILE;
use gitreins_core::text;

use super::settings::Settings;
use super::{Change, Repo};

const LIST: &str = ".gitmodules";

pub(super) fn has_content(folder: &Path) -> bool {
    fs::read_dir(folder).into_iter().flatten().flatten().any(|file| file.file_name() != FINDER_FILE)
}

/// The paths of submodules that are not checked out.
#[derive(Default)]
pub(super) struct Absent {
    required: Vec<String>,
    /// Set to `update = none`, with which git itself leaves them out.
    pub optional: Vec<String>,
}

impl Absent {
    pub fn of(change: &Change) -> Result<Self> {
        // The base's list too, so that the work cannot drop a submodule from it.
        let mut listed = BTreeMap::new();
        for side in [Side::Snapshot, Side::Base] {
            if let Some(list) = change.entry(side, LIST)?.filter(|entry| entry.kind() == Kind::File) {
                listed.extend(listed_in(change.repo(), &["--blob".as_ref(), list.id.as_ref()]));
            }
        }
        let mut absent = Self::default();
        for (path, (name, is_optional)) in listed {
            if change.kind(Side::Snapshot, &path)? == Some(Kind::Submodule) {
                let is_left_out = change.objects.settings().get(&format!("submodule.{name}.update")) == Some("none");
                absent.examine(change.repo(), path, is_optional || is_left_out);
            }
        }
        Ok(absent)
    }

    fn examine(&mut self, repo: &Repo, path: String, is_optional: bool) {
        let folder = repo.root.join(&path);
        if !has_content(&folder) {
            return if is_optional { self.optional.push(path) } else { self.required.push(path) };
        }
        if folder.join(LIST).is_file() {
            for (inner, (_, is_optional)) in listed_in(repo, &["--file".as_ref(), folder.join(LIST).as_ref()]) {
                let is_within =
                    Path::new(&inner).components().all(|part| matches!(part, std::path::Component::Normal(_)));
                if !inner.is_empty()
                    && is_within
                    && folder.join(&inner).symlink_metadata().is_ok_and(|found| found.is_dir())
                {
                    self.examine(repo, format!("{path}/{inner}"), is_optional);
                }
            }
        }
    }

    pub fn refuse(&self) -> Result<()> {
        ensure!(
            self.required.is_empty(),
            "commands would not see the files of a submodule that is not checked out: {}; run \
             `git submodule update --init --recursive`, or if no command needs it, `git config submodule.NAME.update none`",
            text::some_of(&self.required)
        );
        Ok(())
    }
}

/// By path, each submodule's name and whether it is optional. Git can check out nothing from a list that it cannot read.
fn listed_in(repo: &Repo, source: &[&OsStr]) -> BTreeMap<String, (String, bool)> {
    let list = Settings::read(repo, source).unwrap_or_default();
    let is_optional = |name| list.get(&format!("submodule.{name}.update")) == Some("none");
    list.each("submodule", "path").map(|(name, path)| (path.into(), (name.into(), is_optional(name)))).collect()
}
