//! A repository that knows one change and nothing after it: the user's folder, with a git folder of its own.

use std::fs;
use std::process::Stdio;

use anyhow::{Context, Result};
use gitreins_core::change::Trees;
use gitreins_system::scratch::Folder;

use super::{Repo, output};

/// The name of such a git folder. Git would not find it from the working tree, so each command is told of it.
pub(super) const FOLDER: &str = "gitreins-sealed.git";

/// Dropping it removes its git folder.
pub struct Sealed {
    /// It has the base's commit as HEAD, without its parents, and the change's two trees.
    pub repo: Repo,
    _folder: Folder,
}

impl Sealed {
    /// Copies what `trees` need from `origin`.
    pub fn around(origin: &Repo, trees: &Trees) -> Result<Self> {
        let base = trees.base.as_deref().context("the change has no base commit")?;
        let folder = Folder::unless(|parent| parent.starts_with(&origin.root))?;
        let git_dir = folder.path().join(FOLDER);
        ["objects", "refs", "info"].iter().try_for_each(|name| fs::create_dir_all(git_dir.join(name)))?;
        let format = if base.len() == 64 { "sha256" } else { "sha1" };
        let config = format!("[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = {format}\n");
        fs::write(git_dir.join("config"), config)?;
        ["HEAD", "shallow"].iter().try_for_each(|name| fs::write(git_dir.join(name), format!("{base}\n")))?;
        if let Ok(rules) = fs::read(origin.common_dir.join("info/exclude")) {
            fs::write(git_dir.join("info/exclude"), rules)?;
        }
        if origin.common_dir.join("lfs").exists() {
            std::os::unix::fs::symlink(origin.common_dir.join("lfs"), git_dir.join("lfs"))?;
        }
        let repo = Repo { root: origin.root.clone(), common_dir: git_dir.clone(), git_dir };

        let (wanted, pack) = (folder.path().join("wanted"), folder.path().join("pack"));
        fs::write(&wanted, format!("--shallow {base}\n{base}\n{}\n{}\n", trees.base_tree, trees.tree))?;
        let mut packing = origin.git();
        packing.args(["pack-objects", "--quiet", "--revs", "--window=0", "--stdout"]);
        output(packing.stdin(fs::File::open(wanted)?).stdout(Stdio::from(fs::File::create(&pack)?)))?;
        output(repo.git().args(["index-pack", "--stdin"]).stdin(fs::File::open(&pack)?))?;
        fs::remove_file(pack)?;
        Ok(Self { repo, _folder: folder })
    }
}
