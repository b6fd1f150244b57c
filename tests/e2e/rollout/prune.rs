//! `prune`.

use serde_json::json;

use crate::replay::newest;
use crate::support::*;

fn snapshots(world: &World) -> usize {
    world.git(&["for-each-ref", "refs/gitreins-host/snapshots"]).lines().count()
}

#[test]
fn only_what_old_runs_alone_need_is_pruned() {
    let world = World::new();
    world.set_config("history: {storage: filesystem}");
    world.judge([passing()]).exits(0);
    let (old, mut verdict) = (newest(&world), world.stored());
    verdict["evaluated_at"] = json!("2001-01-01T00:00:00");
    world.write(world.history()[0].join("verdict.json"), verdict.to_string());
    world.write("notes.txt", "More work.\n");
    world.judge([passing()]).exits(0);
    let recent = newest(&world);
    assert_eq!(snapshots(&world), 3);

    world.run(&["prune", "--older-than", "soon"]).exits(2);
    world
        .run(&["prune", "--older-than", "4w", "--dry-run"])
        .exits(0)
        .says(&old)
        .never_says(&recent)
        .says("Would prune 1");
    assert_eq!(snapshots(&world), 3);

    // Another working tree shares the refs, but not the history.
    world.git(&["worktree", "add", "-q", "--detach", "../linked"]);
    world.git(&["pack-refs", "--all"]);
    let report = world.run_in("../linked", &["prune", "--older-than", "30", "--json"]).exits(0).json();
    assert_eq!(
        report,
        json!({"dry_run": false, "pruned": 1, "kept": 2, "losing_replay": [{"run": old, "task_id": "T"}]})
    );
    world.git(&["gc", "-q", "--prune=now"]);
    world.run(&["replay", &recent]).exits(0);
    assert_eq!((snapshots(&world), world.history().len()), (2, 2));
}
