//! Finds files that a new ignore rule keeps out of the judged tree, while commands still see them.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use gitreins_core::change::Side;
use gitreins_core::text;
use gitreins_system::places;

use super::bare::Bare;
use super::objects::path_text;
use super::{Change, Objects, output, output_of_either_answer};

pub(super) const IGNORE_FILE: &str = ".gitignore";

fn is_ignore_file(path: &str) -> bool {
    path.rsplit('/').next() == Some(IGNORE_FILE)
}

impl Objects {
    /// The ignore rules that are in no tree: the user's own, and then those of `.git/info/exclude`, which outrank them.
    pub fn excludes(&self) -> String {
        let users = match self.settings().get("core.excludesfile") {
            Some(file) => match file.strip_prefix("~/") {
                Some(file) => places::home().map(|home| home.join(file)),
                None => Some(self.repo.root.join(file)),
            },
            None => places::user_config().map(|folder| folder.join("git/ignore")),
        };
        let files = users.into_iter().chain([self.repo.common_dir.join("info/exclude")]);
        files.map(|file| text::decode(&fs::read(file).unwrap_or_default()).into_owned() + "\n").collect()
    }
}

/// What is ignored now, and was not under the base's rules and `earlier_excludes`. `unlisted` are the ignore files in
/// tracked folders that are themselves ignored.
pub(super) fn newly_ignored(
    change: &Change,
    unlisted: &[String],
    earlier_excludes: Option<&str>,
) -> Result<Vec<String>> {
    let (repo, excludes) = (change.repo(), change.objects.excludes());
    let earlier_excludes = earlier_excludes.unwrap_or(&excludes);
    let edits_rules = change.paths()?.iter().any(|changed| is_ignore_file(&changed.path));
    if !edits_rules && unlisted.is_empty() && earlier_excludes == excludes {
        return Ok(Vec::new());
    }
    let listing =
        output(repo.git().args(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]))?;
    let listed = listing.split(|&byte| byte == 0).filter(|path| !path.is_empty() && !path.starts_with(b".gitreins/"));
    let mut paths = Vec::new();
    for (path, source) in ignored(&mut repo.git(), listed.map(path_text))? {
        // A cache or a virtual environment ignores itself, with a file of its own.
        if !is_ignore_file(&source)
            || unlisted.contains(&source)
            || change.kind(Side::Snapshot, &source)?.is_some()
            || source.starts_with('/')
        {
            paths.push(path);
        }
    }
    let before = ignored_in_the_base(change, earlier_excludes, &paths)?;
    paths.retain(|path| !before.contains(path));
    Ok(paths)
}

fn ignored_in_the_base(change: &Change, excludes: &str, paths: &[String]) -> Result<HashSet<String>> {
    let (bare, root) = (Bare::over(change.repo(), &change.trees.tree)?, gitreins_system::scratch::Folder::new()?);
    fs::create_dir(bare.path().join("info"))?;
    fs::write(bare.path().join("info/exclude"), excludes)?;
    let folders: BTreeSet<&Path> = paths.iter().flat_map(|path| Path::new(path).ancestors().skip(1)).collect();
    for folder in folders {
        let file = folder.join(IGNORE_FILE);
        if let Some(rules) = change.read(Side::Base, &file.to_string_lossy())? {
            fs::create_dir_all(root.path().join(folder))?;
            fs::write(root.path().join(file), rules)?;
        }
    }
    let mut git = bare.git();
    git.current_dir(root.path()).env("GIT_WORK_TREE", root.path()).args(["-c", "core.excludesFile=/dev/null"]);
    Ok(ignored(&mut git, paths.iter().cloned())?.into_iter().map(|(path, _)| path).collect())
}

/// Those of `paths` that a rule ignores, each with the file that holds the rule.
fn ignored(git: &mut Command, paths: impl Iterator<Item = String>) -> Result<Vec<(String, String)>> {
    // Without the dot, a name that starts with a colon would be read as a pathspec.
    let paths: String = paths.map(|path| format!("./{path}\0")).collect();
    let answer = output_of_either_answer(
        git.args(["check-ignore", "--no-index", "--verbose", "-z", "--stdin"]),
        paths.as_bytes(),
    )?;
    let fields: Vec<String> = answer.split(|&byte| byte == 0).map(path_text).collect();
    let rows = fields.as_chunks().0.iter().filter(|[_, _, pattern, _]| !pattern.starts_with('!'));
    Ok(rows.map(|[source, _, _, path]| (path.strip_prefix("./").unwrap_or(path).into(), source.clone())).collect())
}
