//! What the task's earlier runs found, so that no model is paid for what is already known.

use super::memo::Memo;
use crate::inquiry::{EarlierFinding, EarlierRun, Grade, GradedFinding, Proof};
use crate::source::paths::is_untested;
use crate::text::{has_word, words};
use crate::{Run, Side, Status};

/// The judge's own files are no part of the work.
const OWN_FOLDER: &str = ".gitreins/";
/// In a larger repository, any changed file is taken to bear on a finding.
const MAX_SEARCHED: usize = 5_000;

/// An earlier PASS or FAIL on a criterion.
pub(super) struct Earlier {
    run: String,
    pub status: Status,
    pub grade: Grade,
    detail: String,
    pub policy: Option<String>,
    /// Empty if the finding has none that this version reads.
    pub memo: Memo,
    /// The paths that have changed since. `None` if that is not known, or the base differs.
    changed_since: Option<Vec<String>>,
}

impl Earlier {
    pub fn is_of_this_tree(&self) -> bool {
        self.changed_since.as_ref().is_some_and(Vec::is_empty)
    }

    /// The same finding, as this run's.
    pub fn repeated(&self, number: u32, proofs: Vec<Proof>) -> GradedFinding {
        let detail = match self.memo.first_run {
            Some(_) => self.detail.clone(),
            None => format!("As in run {}: {}", self.run, self.detail),
        };
        GradedFinding { proofs, memo: self.memo_again(), ..GradedFinding::new(number, self.status, self.grade, detail) }
    }

    pub fn first_run(&self) -> &str {
        self.memo.first_run.as_deref().unwrap_or(&self.run)
    }

    pub fn memo_again(&self) -> String {
        Memo { first_run: Some(self.first_run().into()), ..self.memo.clone() }.into_text()
    }

    /// Whether nothing but documents has changed since, which neither the review nor any other file refers to.
    pub fn is_unaffected(&self, run: &dyn Run, criterion: &str) -> bool {
        let (Some(changed), Some(files)) = (&self.changed_since, &self.memo.files) else { return false };
        if changed.is_empty() {
            return true;
        }
        let is_a_document = |path: &str| is_untested(path) && path.ends_with(".md");
        // Code finds a file by its name, or by its folder's.
        let names: Vec<&str> = changed.iter().flat_map(|path| words(path.trim_end_matches(".md"))).collect();
        let mut others = run.paths(Side::Snapshot);
        others.retain(|path| !is_a_document(path) && !path.starts_with(OWN_FOLDER));
        let pattern = format!(r"\b(?:{})\b|\.md\b", names.join("|"));
        !self.memo.tests.is_empty()
            && changed.iter().all(|path| is_a_document(path) && !files.contains(path))
            && !names.iter().any(|name| has_word(criterion, name))
            && others.len() <= MAX_SEARCHED
            && others.iter().all(|path| run.search(Side::Snapshot, path, &pattern).is_ok_and(|lines| lines.is_empty()))
    }
}

/// The task's earlier runs, the newest first.
pub(super) struct History(Vec<EarlierRun>);

impl History {
    pub fn read(run: &dyn Run) -> Self {
        let mut runs = run.earlier_runs();
        runs.reverse();
        for paths in runs.iter_mut().filter_map(|run| run.changed_since.as_mut()) {
            paths.retain(|path| !path.starts_with(OWN_FOLDER));
        }
        Self(runs)
    }

    /// The findings on a criterion, the newest first, back to one that a person's label overrules.
    pub fn findings_on<'a>(&'a self, criterion: &'a str) -> impl Iterator<Item = Earlier> + 'a {
        let is_on_it = move |it: &&EarlierFinding| it.criterion == criterion && it.status != Status::Unverified;
        let found = self.0.iter().filter_map(move |run| Some((run, run.findings.iter().find(is_on_it)?)));
        found.map_while(|(run, finding)| {
            let earlier = Earlier {
                run: run.run.clone(),
                status: finding.status,
                grade: finding.grade.unwrap_or(Grade::Stated),
                detail: finding.detail.clone(),
                policy: finding.policy.clone(),
                memo: Memo::read(&finding.memo).unwrap_or_default(),
                changed_since: run.changed_since.clone().filter(|_| run.same_base),
            };
            (!self.overrules(&earlier)).then_some(earlier)
        })
    }

    fn overrules(&self, earlier: &Earlier) -> bool {
        let label = if earlier.status == Status::Fail { "pass" } else { "fail" };
        let is_of_that_work = |other: &EarlierRun| {
            [earlier.run.as_str(), earlier.first_run()].contains(&other.run.as_str())
                || (earlier.is_of_this_tree() && other.changed_since.as_ref().is_some_and(Vec::is_empty))
        };
        self.0.iter().any(|other| other.label.as_deref() == Some(label) && is_of_that_work(other))
    }
}
