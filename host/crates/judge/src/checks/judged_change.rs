//! How a run tells a `guard` among its commands which change is judged. On its own, `guard` would look at what is
//! staged, and run no test for work that is committed or unstaged.

use gitreins_core::change::Trees;
use gitreins_git::{Change, Objects, Repo};
use gitreins_system::environment;

const VARIABLE: &str = "GITREINS_JUDGED_CHANGE";

pub fn variable(change: &Change, trust_worktree: bool) -> (String, String) {
    (VARIABLE.into(), serde_json::json!([change.trees, trust_worktree]).to_string())
}

/// The change, and whether its own config is trusted. `None` outside a run, and in another repository.
pub fn find(repo: &Repo) -> Option<(Change, bool)> {
    let (trees, trust_worktree): (Trees, bool) = serde_json::from_str(&environment::text(VARIABLE)?).ok()?;
    let objects = Objects::new(repo);
    let is_here = [&trees.base_tree, &trees.tree].iter().all(|tree| objects.tree(tree).is_ok());
    is_here.then(|| (Change::recorded(&objects, trees), trust_worktree))
}
