//! Chooses the commit against which a change is taken, so that it holds all of the task's work and nobody else's.

mod branches;
mod moved;
mod ownership;
mod reflog;

use anyhow::{Context, Result};
use gitreins_core::change::Trees;
use gitreins_core::text;

use super::objects::Commit;
use super::{Objects, Repo, RuntimeFiles};
pub use branches::BranchOrigin;
use moved::Moved;
use ownership::Ownership;

/// What decides the base and what is left out.
#[derive(Clone, Debug, Default)]
pub struct Bounds<'a> {
    /// The user's `--base`.
    pub base: Option<&'a str>,
    /// Where the task began, if it was started.
    pub start: Option<&'a TaskStart>,
    /// The judge's own files, which are no part of the change.
    pub runtime: RuntimeFiles,
}

/// The repository as `task start` found it.
#[derive(Clone, Debug, Default)]
pub struct TaskStart {
    /// `None` before the first commit, and then the base is the empty tree.
    pub commit: Option<String>,
    /// Without it, the base stays at the commit.
    pub place: Option<StartPlace>,
    /// The ignore rules that are in no tree.
    pub excludes: Option<String>,
}

/// Where in the reflogs a task begins.
#[derive(Clone, Debug)]
pub struct StartPlace {
    /// Empty for a detached HEAD.
    pub branch: String,
    /// Seconds since 1970.
    pub time: i64,
}

/// The commits on which the judged tree rests.
pub(super) struct Heads {
    pub head: Option<Commit>,
    /// What a merge that is not yet committed brings.
    pub merging: Option<String>,
    /// Empty for a detached HEAD.
    pub branch: String,
}

impl Heads {
    pub fn checked_out(objects: &Objects) -> Result<Self> {
        let merging = objects.commit("MERGE_HEAD")?.map(|commit| commit.id);
        Ok(Self { head: objects.commit("HEAD")?, merging, branch: objects.repo.branch() })
    }

    fn ids(&self) -> Vec<&str> {
        self.head.iter().map(|head| head.id.as_str()).chain(self.merging.as_deref()).collect()
    }
}

/// Why the base is what it is.
#[derive(Default)]
pub enum BaseOrigin {
    /// A record names it.
    #[default]
    Recorded,
    /// This value of `--base` names it.
    Named(String),
    /// It is the commit at `task start`, or the fork point that the user asked for.
    Settled,
    /// It is the commit at `task start`, but commits have come in that may not be the task's.
    StartBeforeAMerge,
    /// It is the commit at `task start`, moved past upstream's commits.
    Moved(Moved),
    /// Guessed, since something is uncommitted.
    Head,
    /// Guessed, since nothing is.
    Parent,
}

/// `committed` if the judged tree is just what the head holds.
pub(super) fn choose(
    objects: &Objects,
    heads: &Heads,
    committed: bool,
    bounds: &Bounds,
) -> Result<(Option<Commit>, BaseOrigin)> {
    Ok(match (bounds.base, bounds.start, heads.head.as_ref()) {
        (Some(named), ..) => match named.split_once("...") {
            Some(sides) => (Some(fork_point(objects, heads, sides)?), BaseOrigin::Settled),
            None => (Some(named_commit(objects, "--base", named)?), BaseOrigin::Named(named.into())),
        },
        (_, Some(TaskStart { commit: Some(start), place, .. }), _) => {
            let (base, origin) = since_start(objects, heads, committed, start, place.as_ref())?;
            (Some(base), origin)
        }
        (_, Some(_), _) => (None, BaseOrigin::Settled),
        (.., Some(head)) if committed => (parent(objects, head)?, BaseOrigin::Parent),
        (.., head) => (head.cloned(), BaseOrigin::Head),
    })
}

pub(super) fn named_commit(objects: &Objects, flag: &str, revision: &str) -> Result<Commit> {
    objects.commit(revision)?.with_context(|| {
        format!(
            "{flag} {revision} names no commit in this repository; check the name, or fetch it if the clone is shallow"
        )
    })
}

/// As in `git diff A...B`. Without `B`, or with `HEAD`, it is where the judged work left `A`.
fn fork_point(objects: &Objects, heads: &Heads, (upstream, other): (&str, &str)) -> Result<Commit> {
    let id = |name| named_commit(objects, "--base", name).map(|commit| commit.id);
    let named = (!matches!(other, "" | "HEAD")).then(|| id(other)).transpose()?;
    let others = named.as_deref().map_or_else(|| heads.ids(), |id| vec![id]);
    let fork = objects.repo.run(&[&["merge-base", &id(upstream)?], &others[..]].concat()).ok().with_context(|| {
        format!(
            "--base {upstream}...{other} finds no commit that both sides have; if the clone is shallow, run \
             `git fetch --unshallow`"
        )
    })?;
    named_commit(objects, "--base", &fork)
}

fn since_start(
    objects: &Objects,
    heads: &Heads,
    committed: bool,
    start: &str,
    place: Option<&StartPlace>,
) -> Result<(Commit, BaseOrigin)> {
    let start = objects.commit(start)?.with_context(|| {
        format!(
            "the task was started at the commit {start}, which is not in this repository; \
             fetch it, or name a base with --base"
        )
    })?;
    let Some(head) = heads.head.as_ref().filter(|_| heads.ids() != [&start.id]) else {
        return Ok((start, BaseOrigin::Settled));
    };
    let ownership = place.map(|place| Ownership::trace(objects, heads, &start.id, place)).transpose()?.flatten();
    let is_mixed = match ownership {
        Some(ownership) if ownership.imports.is_empty() => ownership.is_in_doubt,
        Some(ownership) => match moved::past_upstream(objects, &start, &head.id, &ownership) {
            // If nothing is left, the task's work must have come back as upstream's.
            Ok((base, moved)) if !(committed && base.tree == head.tree) => {
                return Ok((base, BaseOrigin::Moved(moved)));
            }
            // A git before 2.38 cannot merge without a working tree.
            _ => true,
        },
        None => heads.merging.is_some() || !runs_straight(&objects.repo, &start.id, &head.id)?,
    };
    Ok((start, if is_mixed { BaseOrigin::StartBeforeAMerge } else { BaseOrigin::Settled }))
}

/// Whether `head` follows from `start` with no merge.
fn runs_straight(repo: &Repo, start: &str, head: &str) -> Result<bool> {
    let listing = repo.run(&["rev-list", "--left-right", "--parents", &format!("{start}...{head}")])?;
    Ok(listing.lines().all(|row| row.starts_with('>') && row.split(' ').count() <= 2))
}

fn parent(objects: &Objects, commit: &Commit) -> Result<Option<Commit>> {
    let Some(parent) = &commit.parent else { return Ok(None) };
    let found = objects.commit(parent)?.context(
        "nothing is uncommitted, so the change is the last commit, but this shallow clone lacks its parent; \
         run `git fetch --deepen=1`, or name a base with --base",
    );
    found.map(Some)
}

impl BaseOrigin {
    /// Whether neither `task start` nor `--base` gave it. Such a base moves on with each commit.
    pub fn is_guess(&self) -> bool {
        matches!(self, Self::Head | Self::Parent)
    }

    /// The arguments with which `git rev-list` gives the newest `most` of the task's commits; none if there are none.
    pub(super) fn commits(&self, trees: &Trees, most: usize) -> Vec<String> {
        match (self, &trees.head) {
            (Self::Moved(moved), _) if moved.own.is_empty() => Vec::new(),
            (Self::Moved(moved), _) => {
                ["--no-walk=unsorted".into()].into_iter().chain(moved.own.iter().take(most).cloned()).collect()
            }
            (_, Some(head)) if trees.head != trees.base => {
                let not_base = trees.base.iter().map(|base| format!("^{base}"));
                [format!("--max-count={most}"), head.clone()].into_iter().chain(not_base).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn warning(&self, repo: &Repo, trees: &Trees) -> Option<String> {
        const REMEDY: &str =
            "to judge a whole branch, pass `--base main...` (with the dots), or run `task start` before the work";
        let (base, short) = (trees.base.as_ref()?, trees.short_base());
        match self {
            Self::Recorded | Self::Settled => None,
            Self::Named(named) => (!repo.is_ancestor(base, trees.head.as_ref()?)).then(|| {
                format!(
                    "{named} is not a known ancestor of the judged commit, so what only it has counts as removed by \
                     the change; --base {named}... takes the fork point"
                )
            }),
            Self::StartBeforeAMerge => Some(format!(
                "history was merged or rewritten since the task started at {short}, and every difference from that \
                 commit counts as the task's work; if some is not, --base BRANCH... takes the fork point"
            )),
            Self::Moved(Moved { start, sources, others, conflicts, .. }) => {
                let (count, sources) = (text::count(*others, "commit"), text::some_of(sources));
                let conflicts = match &conflicts[..] {
                    [] => String::new(),
                    paths => format!(", and takes upstream's side where it conflicts: {}", text::some_of(paths)),
                };
                Some(format!(
                    "the base has moved past {count} from {sources}, as other people's work{conflicts}; --base {} \
                     counts all since the task started",
                    &start[..8]
                ))
            }
            Self::Head => Some(format!("the base is a guess, HEAD, so committed work is not judged; {REMEDY}")),
            Self::Parent => Some(format!("the base is a guess, so only the last commit is judged; {REMEDY}")),
        }
    }
}
