//! Whether a project has a make target. A target that the change removes still counts, so that its guard fails.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use gitreins_core::change::Side;
use gitreins_git::Change;

use super::outcome::Runner;

const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

pub async fn has_target(runner: &Runner<'_>, target: &str) -> Result<bool> {
    let change = runner.change;
    let (old, new) = (Rules::read(change, Side::Base, MAKEFILES)?, Rules::read(change, Side::Snapshot, MAKEFILES)?);
    if old.declare(target) || new.declare(target) {
        return Ok(true);
    }
    if old.are_plain() && new.are_plain() {
        return Ok(false);
    }
    let is_removed =
        old.included(change, Side::Base)?.declare(target) && !new.included(change, Side::Snapshot)?.declare(target);
    Ok(is_removed || !make_denies(runner, target).await?)
}

/// Whether a makefile in `folder` spells the target out, on either side.
pub fn declares(change: &Change, folder: &Path, target: &str) -> Result<bool> {
    let rules =
        |side| Rules::read(change, side, MAKEFILES.map(|name| folder.join(name).to_string_lossy().into_owned()));
    Ok(rules(Side::Base)?.declare(target) || rules(Side::Snapshot)?.declare(target))
}

/// Only the top-level make's word on this very target counts, not that on a prerequisite or in a sub-make.
async fn make_denies(runner: &Runner<'_>, target: &str) -> Result<bool> {
    let said = runner.run(&format!("LC_ALL=C MAKELEVEL=0 make -n -r {target}"), &[], None).await?.output;
    // The second is what make says if a folder has the target's name.
    let denials = ["*** No rule to make target", "Nothing to be done for"].map(|it| format!("make: {it} '{target}'."));
    Ok(said.replace('`', "'").lines().any(|line| denials.iter().any(|denial| line.starts_with(denial))))
}

/// The text of some makefiles, with continued lines joined.
struct Rules(String);

impl Rules {
    fn read<P: AsRef<str>>(change: &Change, side: Side, paths: impl IntoIterator<Item = P>) -> Result<Self> {
        let mut text = String::new();
        for path in paths {
            text += &String::from_utf8_lossy(&change.read(side, path.as_ref())?.unwrap_or_default());
            text.push('\n');
        }
        Ok(Self(text.replace('\r', "").replace("\\\n", " ")))
    }

    /// The lines that are neither recipes nor comments.
    fn lines(&self) -> impl Iterator<Item = &str> {
        self.0.lines().filter(|line| !line.starts_with(['\t', '#'])).map(str::trim_start)
    }

    fn targets(&self) -> impl Iterator<Item = &str> {
        self.lines().filter_map(|line| line.split_once(':')).flat_map(|(head, _)| head.split_whitespace())
    }

    fn includes(&self) -> impl Iterator<Item = &str> {
        self.0.lines().flat_map(|line| {
            let mut words = line.split_whitespace();
            let includes = matches!(words.next(), Some("include" | "-include" | "sinclude"));
            words.filter(move |_| includes)
        })
    }

    fn declare(&self, target: &str) -> bool {
        self.targets().any(|name| name == target)
    }

    /// Whether every target is spelled out here.
    fn are_plain(&self) -> bool {
        self.includes().next().is_none()
            && !self.lines().any(|line| line.starts_with('$'))
            && !self.targets().any(|name| name.contains(['$', '%']) || name == ".DEFAULT")
    }

    /// The files that these rules may include: those that they name, and every `.mk` file.
    fn included(&self, change: &Change, side: Side) -> Result<Self> {
        let named: HashSet<&str> = self.includes().map(|it| it.trim_start_matches("./")).collect();
        let files = if named.is_empty() { Vec::new() } else { change.files(side)? };
        let paths = files.iter().map(|file| String::from_utf8_lossy(&file.name));
        Self::read(change, side, paths.filter(|path| path.ends_with(".mk") || named.contains(&**path)))
    }
}
