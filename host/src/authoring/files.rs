//! A case's files before and after the work, served from a temporary git repository as a live run's are.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Context, Result};
use gitreins_git::{self as git, Bounds, Change, Repo};
use gitreins_project::yaml::Node;
use tempfile::TempDir;

use super::fields::only;

const FILE_MODE: &str = "100644";
const LINK_MODE: &str = "120000";

/// Each path's mode and content.
type Tree = BTreeMap<String, (&'static str, Vec<u8>)>;

pub struct Files {
    before: Tree,
    after: Tree,
}

/// A change, and the folder that must outlive it.
pub struct Stored {
    pub change: Rc<Change>,
    _folder: TempDir,
}

impl Files {
    /// `after` lists only what the work changed.
    pub fn read(case: &Node) -> Result<Self> {
        let before = edited(Tree::new(), case.section("before")?)?;
        Ok(Self { after: edited(before.clone(), case.section("after")?)?, before })
    }

    pub fn store(&self) -> Result<Stored> {
        let store = || {
            let folder = TempDir::with_prefix("gitreins-host-case-")?;
            let git_dir = folder.path().join(".git");
            let repo = Repo { root: folder.path().into(), common_dir: git_dir.clone(), git_dir };
            repo.run(&["init", "--quiet", "--template="])?;
            let commits = [commit("before", &self.before), commit("after", &self.after)].concat();
            git::output_with_input(
                repo.git().args(["-c", "core.ignoreCase=false", "fast-import", "--quiet"]),
                &commits,
            )?;
            let change = Change::of_revision(&repo, "after", &Bounds { base: Some("before"), ..Bounds::default() })?;
            anyhow::Ok(Stored { change: Rc::new(change), _folder: folder })
        };
        store().context("cannot put the case's files in a temporary git repository")
    }
}

fn edited(mut tree: Tree, edits: Option<&Node>) -> Result<Tree> {
    let edits = edits.map_or(&[][..], Node::pairs);
    for (key, value) in edits {
        if !value.is_null() {
            tree.insert(path(key)?.into(), content(value)?);
        } else if tree.remove(path(key)?).is_none() {
            return Err(key.error("no value deletes a file, and there is none to delete; write '' for an empty file"));
        }
    }
    for (key, _) in edits {
        let path = path(key)?;
        let (folder, mut parents) = (format!("{path}/"), path.match_indices('/').map(|(end, _)| &path[..end]));
        let holds_files = tree.range(folder.clone()..).next().is_some_and(|(next, _)| next.starts_with(&folder));
        if tree.contains_key(path) && (holds_files || parents.any(|parent| tree.contains_key(parent))) {
            return Err(key.error("one name is used for both a file and a folder"));
        }
    }
    Ok(tree)
}

fn path(key: &Node) -> Result<&str> {
    let path = key.text()?.trim_start_matches("./");
    let is_odd =
        |part: &str| matches!(part, "" | "." | "..") || part.eq_ignore_ascii_case(".git") || part.contains('\0');
    if path.split('/').any(is_odd) {
        return Err(key.error("expected the path of a file inside the repository, such as src/app.py"));
    }
    Ok(path)
}

fn content(value: &Node) -> Result<(&'static str, Vec<u8>)> {
    if !value.is_map() {
        return Ok((FILE_MODE, value.text()?.into()));
    }
    match (only(value, &["hex", "link"])?.get("hex"), value.get("link")) {
        (Some(digits), None) => Ok((FILE_MODE, digits.parsed(|digits| Ok(hex::decode(digits.trim())?))?)),
        (None, Some(target)) => Ok((LINK_MODE, target.text()?.into())),
        _ => Err(value.error("expected text, or one of `hex` and `link`")),
    }
}

/// One commit in the language of `git fast-import`.
fn commit(branch: &str, tree: &Tree) -> Vec<u8> {
    let mut stream = format!("commit refs/heads/{branch}\ncommitter case <> 0 +0000\ndata 0\n").into_bytes();
    for (path, (mode, bytes)) in tree {
        stream.extend(git::import_header(mode, path.as_bytes(), bytes.len()).bytes());
        stream.extend(bytes.iter().chain(b"\n"));
    }
    stream
}
