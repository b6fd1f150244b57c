//! Sentences whose subject is a pattern for paths.

use super::files::{self, describe};
use super::sentence::Claim;
use super::{Outcome, pass_if, path};
use crate::source::paths;
use crate::text::some_of;
use crate::{Run, Side, Status};

/// More files than this are left to the model, which can search them.
const MAX_FILES_READ: usize = 2_000;

pub(super) struct Glob(pub String);

impl Glob {
    /// `None` for what may be a symbol or a route, and for syntax beyond `*` and `**`, which would match nothing.
    pub(super) fn new(name: &str) -> Option<Self> {
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || "*/._-@+".contains(c));
        let is_inside = !name.starts_with('/') && name.split('/').all(|part| part != "..");
        let is_for_files = name.contains('/') || path::has_an_extension(name);
        // As in `.gitignore`, a pattern without a folder holds at any depth.
        let pattern = if name.trim_end_matches('/').contains('/') { name.into() } else { format!("**/{name}") };
        (name.contains('*') && is_plain && is_inside && is_for_files).then_some(Self(pattern))
    }

    pub(super) fn matches(&self, path: &str) -> bool {
        paths::matches(&self.0, path)
    }

    /// Whether it matches nothing from the root, but would from some folder, which the writer may have left out.
    fn misses_its_folder(&self, run: &dyn Run) -> bool {
        let paths = [Side::Snapshot, Side::Base].map(|side| run.paths(side)).concat();
        let anywhere = Self(format!("**/{}", self.0));
        !paths.iter().any(|path| self.matches(path)) && paths.iter().any(|path| anywhere.matches(path))
    }

    /// `None` if some files that match meet the claim and others do not, since it may be about one of them or all.
    pub(super) fn check(&self, run: &dyn Run, name: &str, claim: &Claim) -> Option<Outcome> {
        if self.misses_its_folder(run) {
            return None;
        }
        if let Claim::Unchanged = claim {
            let changes = run.changes();
            let touched: Vec<_> = changes.iter().filter(|change| self.matches(&change.path)).collect();
            let detail = if touched.is_empty() {
                format!("no changed file matches {name}")
            } else {
                format!("changed: {}", describe(&touched))
            };
            return Some(pass_if(touched.is_empty(), detail));
        }
        let matching: Vec<_> = run.paths(Side::Snapshot).into_iter().filter(|path| self.matches(path)).collect();
        let is_denied = match claim {
            Claim::Exists { wanted } if matching.is_empty() => {
                return Some(pass_if(!wanted, format!("no file matches {name}")));
            }
            Claim::Exists { wanted } => {
                return Some(pass_if(
                    *wanted,
                    format!("{name} matches {}", some_of(matching.iter().cloned(), matching.len())),
                ));
            }
            _ if matching.is_empty() || matching.len() > MAX_FILES_READ => return None,
            claim => matches!(claim, Claim::Contains { wanted: false, .. } | Claim::Matches { wanted: false, .. }),
        };
        let outcomes: Vec<_> =
            matching.iter().map(|path| files::check_path(run, path, path, None, claim)).collect::<Option<_>>()?;
        let first = |status| outcomes.iter().find(|(found, _)| *found == status);
        match (first(Status::Pass), first(Status::Fail), first(Status::Unverified)) {
            (Some(_), Some(_), _) if !is_denied => None,
            (_, Some(worst), _) | (_, _, Some(worst)) => Some(worst.clone()),
            (passed, ..) => Some((Status::Pass, format!("it holds for every file that matches {name}; {}", passed?.1))),
        }
    }
}
