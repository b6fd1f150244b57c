//! Which commits count as the task's work.

use super::sh;
use crate::support::*;

const ORIGIN: &str = "git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q
    git branch -qu origin/main; git clone -q ../origin ../other";
const THEY_PUSH: &str = "(cd ../other; git pull -q; edit theirs; git push -q)";
const MAIN_MOVES_ON: &str = "git checkout -q main; edit theirs; git checkout -q work";

/// A task that was started in a clean tree after `before`, and then went through `after`.
fn started(before: &str, after: &str) -> World {
    let world = World::new();
    world.set_criteria(&["README.md exists"]);
    sh(&world, &format!("git commit -qam Earlier\n{before}"));
    world.run(&["task", "start", "T"]).exits(0);
    sh(&world, after);
    world
}

/// Judges, and checks the changed paths, and that `verify` and `replay` agree.
#[track_caller]
fn judged(world: &World, flags: &[&str], changed: &[&str]) -> Outcome {
    let outcome = world.judge_with(flags, []);
    outcome.exits(0);
    let stored = world.stored();
    let [base, tree] = ["base_tree", "tree"].map(|key| stored[key].as_str().unwrap());
    assert_eq!(
        Vec::from_iter(world.git(&["diff", "--name-only", "--no-renames", base, tree]).lines()),
        changed,
        "{outcome}"
    );
    world.run(&[&["verify", "T"], flags].concat()).exits(0);
    world.run(&["replay", stored["run"].as_str().unwrap()]).exits(0);
    outcome
}

/// The subjects of the commits that policies were told of.
fn commits(world: &World) -> Vec<String> {
    let journal = world.read(world.history().last().unwrap().join("journal.jsonl"));
    let start: serde_json::Value = serde_json::from_str(journal.lines().next().unwrap()).unwrap();
    start["commits"]
        .as_array()
        .unwrap()
        .iter()
        .map(|commit| commit["message"].as_str().unwrap().trim().into())
        .collect()
}

#[test]
fn what_a_merge_or_a_rebase_brings_from_upstream_is_not_the_work() {
    for update in ["git merge -q --no-edit main", "git rebase -q main", "git merge -q --no-commit main"] {
        let world = started("git checkout -qb work", &format!("edit ours; {MAIN_MOVES_ON}; {update}"));
        judged(&world, &[], &["ours"]).says("moved past 1 commit from main");
        assert_eq!(world.stored()["base"], world.git(&["rev-parse", "main"]), "{update}");
        assert_eq!(commits(&world)[0], "Edit ours");
        assert!(!commits(&world).contains(&"Edit theirs".into()));
        world.run(&["verify", "T"]).says("moved past 1 commit from main");
    }
}

#[test]
fn undoing_upstreams_commit_is_the_work() {
    for undo in ["git rebase -q main; git rm -q theirs; git commit -qm Drop", "git merge -q -s ours --no-edit main"] {
        let world = started("git checkout -qb work", &format!("edit ours; {MAIN_MOVES_ON}; {undo}"));
        judged(&world, &[], &["ours", "theirs"]).exits(0);
    }
}

#[test]
fn the_branch_may_be_made_renamed_or_left_after_the_start() {
    let update = format!("edit ours; {MAIN_MOVES_ON}; git rebase -q main");
    judged(&started("", &format!("edit first; git checkout -qb work; {update}")), &[], &["first", "ours"]).exits(0);
    judged(&started("git checkout -qb old", &format!("git branch -m work; {update}")), &[], &["ours"]).exits(0);
    let world = started("git checkout -qb work", &format!("{update}; git checkout -q main"));
    judged(&world, &["--rev", "work"], &["ours"]).exits(0);
    sh(&world, "git merge -q work");
    judged(&world, &[], &["ours"]).exits(0);
}

#[test]
fn commits_that_the_branch_had_at_the_start_stay_in_the_base() {
    for update in ["git merge -q --no-edit main", "git rebase -q main"] {
        let world = started("git checkout -qb work; edit earlier", &format!("edit ours; {MAIN_MOVES_ON}; {update}"));
        judged(&world, &[], &["ours"]).exits(0);
        assert!(!commits(&world).contains(&"Edit earlier".into()), "{update}");
        sh(&world, "git rm -q earlier theirs");
        judged(&world, &[], &["earlier", "ours", "theirs"]).exits(0);
    }
}

#[test]
fn resolving_a_conflict_between_the_start_and_upstream_is_the_work() {
    let resolve = "git merge -q main || true; echo both > theirs; git commit -qam Merge";
    let world = started("git checkout -qb work; edit theirs other", &format!("{MAIN_MOVES_ON}; {resolve}"));
    judged(&world, &[], &["theirs"]).says("where it conflicts: theirs");
    assert_eq!(world.git(&["show", &format!("{}:theirs", world.stored()["base"].as_str().unwrap())]), "line");
}

#[test]
fn a_pull_on_the_trunk_leaves_out_what_others_pushed_and_keeps_what_the_task_pushed() {
    for pull in ["git pull -q --rebase", "git pull -q --no-rebase --no-edit"] {
        let world = started(ORIGIN, &format!("edit pushed; git push -q; {THEY_PUSH}; edit ours; {pull}"));
        judged(&world, &[], &["ours", "pushed"]).says("1 commit from origin/main");
        assert_eq!(commits(&world)[..2], ["Edit pushed", "Edit ours"]);
    }
}

#[test]
fn upstream_is_known_in_a_fresh_clone_of_one_branch() {
    let clone = "git branch work; edit theirs; mv .git ../origin; git clone -qn -b work ../origin ../clone
        mv ../clone/.git .; git reset -q --hard; rm theirs";
    judged(&started(clone, "edit ours; git rebase -q origin/main"), &[], &["ours"]).says("moved past 1 commit");
}

#[test]
fn the_tasks_own_work_stays_its_own_however_it_comes_back() {
    let side = "git checkout -qb side; edit ours; git checkout -q -";
    let squash = "git checkout -qb work; edit ours; git push -q origin work
        (cd ../other; git fetch -q; git merge -q --squash origin/work; git commit -qm Squashed; edit theirs; git push -q)
        git checkout -q main; git branch -qD work; git pull -q";
    for (before, after) in [
        (
            "git checkout -qb work",
            format!("{side}; git merge -q side; git checkout -q main; git merge -q work; git checkout -q work"),
        ),
        ("git checkout -qb work", format!("{side}; git merge -q --no-ff --no-edit side")),
        ("", format!("{side}; git merge -q side; git branch -qD side")),
        ("", "git checkout -qb develop; edit ours; git checkout -q main; git merge -q develop".into()),
        ("git checkout -qb work", format!("edit ours; git branch -f main; {MAIN_MOVES_ON}; git merge -q main")),
        (ORIGIN, squash.into()),
    ] {
        judged(&started(before, &after), &[], &["ours"]).exits(0);
    }
}

#[test]
fn where_the_reflogs_cannot_tell_everything_counts_and_a_warning_says_so() {
    let expired =
        format!("edit ours; {MAIN_MOVES_ON}; git merge -q --no-edit main; git reflog expire --expire=now --all");
    let unknown = "edit ours; git checkout -qb release main; edit theirs; git checkout -q work; git rebase -q release";
    for after in [&expired, unknown] {
        judged(&started("git checkout -qb work", after), &[], &["ours", "theirs"]).says("--base BRANCH...");
    }
    judged(&started("", "edit ours; git commit -q --amend -m Better"), &[], &["ours"]).never_says("warning");
}

#[test]
fn three_dots_name_the_fork_point() {
    let world = started("git checkout -qb work", &format!("edit ours; {MAIN_MOVES_ON}"));
    judged(&world, &["--base", "main"], &["ours", "theirs"]).says("--base main... takes the fork point");
    for base in ["main...", "main...HEAD", "main...work"] {
        judged(&world, &["--base", base], &["ours"]).never_says("warning");
    }
    sh(&world, "git checkout -q main");
    judged(&world, &["--base", "main...", "--rev", "work"], &["ours"]).exits(0);
    sh(&world, "git checkout -q --orphan apart; git commit -qm Apart");
    world.judge_with(&["--base", "main..."], []).exits(2).says("no commit that both sides have");
    world.judge_with(&["--base", "nowhere..."], []).exits(2).says("nowhere names no commit");
}

#[test]
fn an_empty_change_and_a_guessed_base_are_said_aloud() {
    let world = started("", "");
    judged(&world, &[], &[]).says("the change is empty").never_says("guess");
    world.run(&["verify", "T"]).says("the change is empty");
    let given = ["judge", "--criterion", "README.md exists"];
    world.run(&given).exits(0).says("the base is a guess, so only the last commit is judged");
    world.write("notes.txt", "done\n");
    world.run(&given).exits(0).says("the base is a guess, HEAD, so committed work is not judged");
}
