//! An empty git folder over a repository's objects. Git run in it knows none of the repository's attributes, so the work
//! cannot hide a file's lines by calling it binary, nor choose how it is merged.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use gitreins_system::scratch::Folder;

use super::Repo;

pub(super) struct Bare {
    folder: Folder,
    objects: PathBuf,
}

impl Bare {
    /// `any_id` is an object's id, which shows the repository's hash function.
    pub fn over(repo: &Repo, any_id: &str) -> Result<Self> {
        let make = || {
            let folder = Folder::new().map_err(std::io::Error::other)?;
            let format = if any_id.len() == 64 { "sha256" } else { "sha1" };
            let config = format!("[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = {format}\n");
            fs::create_dir(folder.path().join("refs"))?;
            fs::write(folder.path().join("HEAD"), "ref: refs/heads/none\n")?;
            fs::write(folder.path().join("config"), config)?;
            if let Ok(boundary) = fs::read(repo.common_dir.join("shallow")) {
                fs::write(folder.path().join("shallow"), boundary)?;
            }
            std::io::Result::Ok(Self { folder, objects: repo.common_dir.join("objects") })
        };
        make().context("cannot make a temporary git folder")
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Has git take each of these blobs for a small binary one. A diff loads an added or deleted file of any size.
    pub fn hide(&self, blobs: &[String]) -> Result<()> {
        if !blobs.is_empty() {
            let stand_in = super::output_with_input(self.git().args(["hash-object", "-w", "--stdin"]), b"\0")?;
            fs::create_dir(self.path().join("refs/replace"))?;
            blobs.iter().try_for_each(|id| fs::write(self.path().join("refs/replace").join(id), &stand_in))?;
        }
        Ok(())
    }

    pub fn git(&self) -> Command {
        let mut git = super::command(self.path());
        git.env("GIT_DIR", self.path()).env("GIT_OBJECT_DIRECTORY", &self.objects).env("GIT_ATTR_NOSYSTEM", "1");
        git.env_remove("GIT_NO_REPLACE_OBJECTS");
        git.args(["-c", "core.attributesFile=/dev/null", "-c", "core.useReplaceRefs=true"]);
        git
    }
}
