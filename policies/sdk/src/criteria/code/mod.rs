//! Compares the skip markers and assertions in the changed source files, before and after the change.
//!
//! Whole files are read, not the diff: only they show what is in a comment, and git hides the lines of a file that it
//! takes for binary. What only moves, within a file or between files, cancels out.

mod assertions;
mod skips;
mod source;
mod stems;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};

use self::source::{Allowance, Source};
use self::stems::Stems;
use super::Outcome;
use crate::source::Language;
use crate::text::{NAMED, decode, ending, excerpt, some_of};
use crate::{Change, PathKind, Run, Side, Status};

/// Takes the offset of something found, and the text by which it is known on the other side.
type Report<'a> = &'a mut dyn FnMut(usize, &[u8]);

/// Something to look for.
struct Kind {
    /// A file without one of these is not read.
    stems: &'static Stems,
    find: fn(&Source, Report),
}

pub(super) fn no_skip_markers_added(run: &dyn Run) -> Outcome {
    conclude(run, &Kind { stems: &skips::STEMS, find: skips::find }, Side::Snapshot, "skip marker", "added")
}

pub(super) fn no_assertions_removed(run: &dyn Run) -> Outcome {
    let kind = Kind { stems: &assertions::STEMS, find: assertions::find };
    conclude(run, &kind, Side::Base, "assertion", "removed or rewritten")
}

fn conclude(run: &dyn Run, kind: &Kind, side: Side, noun: &str, verb: &str) -> Outcome {
    let files: Vec<_> = run.changes().into_iter().filter(|change| Language::of(&change.path).is_some()).collect();
    let plural = |count: usize| if count == 1 { "" } else { "s" };
    match only_on(side, &mut Scan { run, kind, files: &files, allowance: Allowance::new() }) {
        Err(error) => (Status::Unverified, error),
        Ok((0, _)) => {
            (Status::Pass, format!("no {noun} is {verb} in {} changed source file{}", files.len(), plural(files.len())))
        }
        Ok((count, places)) => {
            (Status::Fail, format!("{noun}{} {verb}: {}", plural(count), some_of(places.into_iter(), count)))
        }
    }
}

/// How many are on `side` and not on the other, and where the first few are.
fn only_on(side: Side, scan: &mut Scan) -> Result<(usize, Vec<String>), String> {
    let mut found = Vec::new();
    scan.each(side, &mut |file, offset, key| found.push((file, offset, key)))?;
    let mut others = BTreeMap::<u64, u32>::new();
    if !found.is_empty() {
        let other_side = if side == Side::Base { Side::Snapshot } else { Side::Base };
        scan.each(other_side, &mut |_, _, key| *others.entry(key).or_default() += 1)?;
    }
    found.retain(|(_, _, key)| others.get_mut(key).filter(|left| **left > 0).map(|left| *left -= 1).is_none());
    let mut places = Vec::new();
    for same_file in found[..found.len().min(NAMED)].chunk_by(|a, b| a.0 == b.0) {
        let path = &scan.files[same_file[0].0].path;
        let text = decode(scan.run.read(side, path)?);
        places.extend(same_file.iter().map(|&(_, offset, _)| {
            let (before, rest) = text.split_at(text.floor_char_boundary(offset));
            let line = excerpt(rest.lines().next().unwrap_or_default());
            format!("{path}:{} `{line}`", before.matches('\n').count() + 1)
        }));
    }
    Ok((found.len(), places))
}

struct Scan<'a> {
    run: &'a dyn Run,
    kind: &'a Kind,
    files: &'a [Change],
    allowance: Allowance,
}

impl Scan<'_> {
    /// Reports the file's index, the offset and a hash of each one on this side.
    fn each(&mut self, side: Side, report: &mut dyn FnMut(usize, usize, u64)) -> Result<(), String> {
        let pattern = self.kind.stems.pattern();
        for (index, Change { path, .. }) in self.files.iter().enumerate() {
            let unreadable = |error: String| format!("{path} cannot be checked: {}", ending(&error));
            let Some(language) = Language::of(path) else { continue };
            if self.run.kind(side, path) != Some(PathKind::File)
                || self.run.search(side, path, &pattern).map_err(unreadable)?.is_empty()
            {
                continue;
            }
            let bytes = self.run.read(side, path).map_err(unreadable)?;
            if self.allowance.spend(bytes.len()) {
                (self.kind.find)(&Source::new(&decode(bytes), language, &self.allowance), &mut |offset, key| {
                    let mut hasher = DefaultHasher::new();
                    hasher.write(key);
                    report(index, offset, hasher.finish());
                });
            }
            if self.allowance.is_used_up() {
                return Err(format!("the change holds too much source code to check; the limit was reached in {path}"));
            }
        }
        Ok(())
    }
}
