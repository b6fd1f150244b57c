//! Tells the task's commits from those that a merge, a pull or a rebase brought from upstream.
//!
//! The graph cannot tell, since the task's own commits reach upstream too, and authors cannot, since agents share an
//! identity. The reflogs can: a commit is upstream's if an upstream branch had it before the task's branch did. Any other
//! is the task's, so that a gap in what is known makes the change larger and never smaller.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use super::reflog::{self, Move};
use super::{Heads, StartPlace};
use crate::{Objects, line, output_with_input};

/// Besides these, a remote's default branch is a trunk.
pub(super) const TRUNK_NAMES: [&str; 4] = ["main", "master", "trunk", "develop"];
const HEAD: &str = "HEAD";

#[derive(Default)]
pub(super) struct Ownership {
    /// The newest of upstream's commits under the judged tree, none an ancestor of another.
    pub imports: Vec<String>,
    /// The branches that they came from.
    pub sources: BTreeSet<String>,
    /// The imports and their ancestors since the start, oldest first. Some may be the task's.
    pub imported: Vec<String>,
    /// The task's commits, also those that it has since rewritten or left on another branch.
    pub own: HashSet<String>,
    /// Commits came from somewhere that is not known to be upstream, or the start is no longer an ancestor.
    pub is_in_doubt: bool,
}

impl Ownership {
    /// `None` if the reflogs do not reach back to the start.
    pub fn trace(objects: &Objects, heads: &Heads, start: &str, place: &StartPlace) -> Result<Option<Self>> {
        let [first, judged] = [&place.branch, &heads.branch].map(|branch| full_name(branch));
        let names = BTreeSet::from([first.clone(), judged.clone(), HEAD.into()]);
        let mut log = reflog::read(&objects.repo, &Vec::from_iter(names))?;
        if !log.iter().any(|step| step.name == first)
            && log.iter().any(|step| step.name == judged && step.renames(&first))
        {
            return Self::trace(objects, heads, start, &StartPlace { branch: heads.branch.clone(), ..*place });
        }
        let reaches_back = |name: &String| {
            let oldest = log.iter().find(|step| step.name == *name);
            oldest.is_some_and(|step| step.time <= place.time || step.is_creation())
        };
        if !reaches_back(&first) || !reaches_back(&judged) {
            return Ok(None);
        }
        log.retain(|step| step.time >= place.time);
        let mut of_the_task = log.iter().filter(|step| step.name == first || step.name == judged);
        if first == judged
            && heads.merging.is_none()
            && of_the_task.all(|step| step.is_plain_commit() || step.tip == start)
        {
            return Ok(Some(Self::default()));
        }

        let upstream = Upstream::read(objects, [&place.branch, &heads.branch])?;
        let merging = heads.merging.clone().map(|tip| Move {
            name: judged.clone(),
            tip,
            time: i64::MAX,
            message: "merge".into(),
        });
        let mut moves = task_moves(&log, &first, &judged, upstream.is_trunk(&first));
        moves.extend(&merging);
        // Work that began or ended on a trunk may have gone through branches that are deleted by now.
        let roamed = first != judged || upstream.is_trunk(&first);
        let made_here = log.iter().filter(|step| roamed && step.name == HEAD && step.is_plain_commit());
        let made_here = made_here.map(|step| &*step.tip).filter(|tip| !upstream.made(tip)).collect();
        let graph = Graph::read(objects, start, moves.iter().map(|step| &*step.tip).chain(heads.ids()), &made_here)?;
        let mut ownership = Self::sort(&graph, &moves, &upstream, &made_here, &heads.ids());
        ownership.is_in_doubt |= !objects.repo.is_ancestor(start, heads.ids()[0]);
        Ok(Some(ownership))
    }

    fn sort(graph: &Graph, moves: &[&Move], upstream: &Upstream, made_here: &HashSet<&str>, heads: &[&str]) -> Self {
        let (mut ownership, mut arrived, mut foreign) = (Self::default(), HashSet::new(), HashSet::new());
        let mut sources = HashMap::new();
        for step in moves {
            let arrivals = graph.ancestors(&[&step.tip], &arrived);
            let is_own = |id: &str| made_here.contains(id) || (id == step.tip && step.made_the_tip());
            let held =
                arrivals.iter().filter(|id| !is_own(id)).filter_map(|&id| Some((id, upstream.holder(id, step)?)));
            let held: HashMap<&str, &str> = held.collect();
            ownership.is_in_doubt |= held.is_empty() && step.is_merge_or_rebase();
            let brought = graph.ancestors(&Vec::from_iter(held.keys().copied()), &arrived);
            foreign.extend(brought.into_iter().filter(|id| !is_own(id)));
            sources.extend(held);
            arrived.extend(arrivals);
        }

        let (under_the_tree, mut imported) = (graph.ancestors(heads, &HashSet::new()), HashSet::new());
        for id in graph.newest_first.iter().map(String::as_str) {
            if let Some(source) = sources.get(id).filter(|_| under_the_tree.contains(id) && !imported.contains(id)) {
                imported.extend(graph.ancestors(&[id], &imported));
                ownership.imports.push(id.into());
                ownership.sources.insert(short_name(source).into());
            }
        }
        ownership.imported =
            graph.newest_first.iter().rev().filter(|id| imported.contains(id.as_str())).cloned().collect();
        let known = arrived.iter().chain(&under_the_tree).chain(made_here);
        ownership.own = known.filter(|id| !foreign.contains(*id)).map(|id| id.to_string()).collect();
        ownership
    }
}

fn full_name(branch: &str) -> String {
    if branch.is_empty() { HEAD.into() } else { format!("refs/heads/{branch}") }
}

fn short_name(name: &str) -> &str {
    name.strip_prefix("refs/heads/").or(name.strip_prefix("refs/remotes/")).unwrap_or(name)
}

/// The moves of the branch on which the task began, and then of the judged one. A trunk is the task's only until the
/// judged branch forks from it.
fn task_moves<'a>(log: &'a [Move], first: &str, judged: &str, first_is_trunk: bool) -> Vec<&'a Move> {
    let of = |name: &str| Vec::from_iter(log.iter().filter(|step| step.name == name));
    let (mut earlier, later) = (if first == judged { Vec::new() } else { of(first) }, of(judged));
    if let Some(fork) = later.first().filter(|step| first_is_trunk && step.is_creation()) {
        let at_the_fork = earlier.iter().position(|step| step.tip == fork.tip).map(|at| at + 1);
        earlier.truncate(at_the_fork.unwrap_or_else(|| earlier.partition_point(|step| step.time < fork.time)));
    }
    [earlier, later].concat()
}

/// The trunks, here and on remotes, and any other branch that the task's are set to pull from.
struct Upstream {
    trunks: BTreeSet<String>,
    /// By the commit that they led to.
    moves: HashMap<String, Vec<Move>>,
}

impl Upstream {
    fn read(objects: &Objects, branches: [&str; 2]) -> Result<Self> {
        let (repo, settings) = (&objects.repo, objects.settings());
        let remotes: Vec<&str> = settings.each("remote", "url").map(|(name, _)| name).collect();
        let defaults = repo.run(&["for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD"])?;
        let trunks: BTreeSet<String> = defaults.split_whitespace().chain(TRUNK_NAMES).map(String::from).collect();
        let pulled = branches
            .iter()
            .filter_map(|branch| settings.get(&format!("branch.{branch}.merge"))?.strip_prefix("refs/heads/"));
        let pulled = pulled.filter(|name| !branches.contains(name));
        let forms = |name: &str| {
            let remote = remotes.iter().map(|remote| format!("refs/remotes/{remote}/{name}"));
            Vec::from_iter(remote.chain([full_name(name)]))
        };
        let mut names: BTreeSet<String> = trunks.iter().map(String::as_str).chain(pulled).flat_map(forms).collect();
        // `git clone` notes where the default branch stood only under this name.
        names.extend(remotes.iter().map(|remote| format!("refs/remotes/{remote}/HEAD")));
        let mut moves: HashMap<String, Vec<Move>> = HashMap::new();
        for step in reflog::read(repo, &Vec::from_iter(names))? {
            let is_from_the_task = |branch: &&str| step.merges(branch) && !trunks.contains(*branch);
            if !step.is_push() && !branches.iter().any(is_from_the_task) {
                moves.entry(step.tip.clone()).or_default().push(step);
            }
        }
        Ok(Self { trunks, moves })
    }

    fn is_trunk(&self, name: &str) -> bool {
        name.strip_prefix("refs/heads/").is_some_and(|branch| self.trunks.contains(branch))
    }

    /// Whether the commit was made on an upstream branch here.
    fn made(&self, id: &str) -> bool {
        self.moves.get(id).into_iter().flatten().any(Move::made_the_tip)
    }

    /// The upstream branch that stood at `id` no later than `step`. A trunk's only upstream is its namesake on a remote.
    fn holder(&self, id: &str, step: &Move) -> Option<&str> {
        let is_upstream = |name: &str| match name.strip_prefix("refs/remotes/").and_then(|rest| rest.split_once('/')) {
            _ if !self.is_trunk(&step.name) => true,
            remote => remote.is_some_and(|(_, branch)| branch == short_name(&step.name)),
        };
        let held = self.moves.get(id)?.iter().find(|held| held.time <= step.time && is_upstream(&held.name));
        held.map(|held| &*held.name)
    }
}

/// The commits since the start.
struct Graph {
    newest_first: Vec<String>,
    parents: HashMap<String, Vec<String>>,
}

impl Graph {
    fn read<'a>(
        objects: &Objects,
        start: &str,
        tips: impl Iterator<Item = &'a str>,
        more: &HashSet<&'a str>,
    ) -> Result<Self> {
        let tips: BTreeSet<&str> = tips.chain(more.iter().copied()).collect();
        let tips: String = tips.iter().flat_map(|tip| [tip, "\n"]).collect();
        let mut git = objects.repo.git();
        git.args(["rev-list", "--topo-order", "--parents", "--stdin", &format!("^{start}")]);
        let mut graph = Self { newest_first: Vec::new(), parents: HashMap::new() };
        for row in line(&output_with_input(&mut git, tips.as_bytes())?).lines() {
            let (id, parents) = row.split_once(' ').unwrap_or((row, ""));
            graph.newest_first.push(id.into());
            graph.parents.insert(id.into(), parents.split_whitespace().map(String::from).collect());
        }
        Ok(graph)
    }

    /// `tips` and their ancestors, up to those in `known`.
    fn ancestors<'a>(&'a self, tips: &[&str], known: &HashSet<&str>) -> HashSet<&'a str> {
        let (mut found, mut ahead) = (HashSet::new(), tips.to_vec());
        while let Some(id) = ahead.pop() {
            if let Some((id, parents)) = self.parents.get_key_value(id)
                && !known.contains(id.as_str())
                && found.insert(id.as_str())
            {
                ahead.extend(parents.iter().map(String::as_str));
            }
        }
        found
    }
}
