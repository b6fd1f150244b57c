//! `criteria:` in the config.

use serde_json::json;

use crate::support::*;

const CONFIG: &str = ".gitreins/config.yaml";

#[test]
fn they_join_every_task_as_people_type_them() {
    let world = World::new();
    world.set_config(
        "criteria:\n- `sh test.sh` exits 0\n- README.md exists\n- README.md contains `# Calc`\nhistory: {}",
    );
    world.set_criteria(&["README.md exists"]);
    world.run(&["judge", "T"]).exits(0).never_says("unknown key");
    let joined = json!(["README.md exists", "`sh test.sh` exits 0", "README.md contains `# Calc`"]);
    assert_eq!(world.stored()["task_criteria"], joined);
    world.run(&["verify", "T"]).exits(0);
    world.run(&["judge", "--criterion", "test.sh exists"]).exits(0).says("4 of 4");
    world.run(&["doctor", "--offline"]).says("`sh test.sh` exits 0");
}

#[test]
fn they_come_from_the_base() {
    let world = World::new();
    let without = world.read(CONFIG);
    world.set_config("criteria: NEWS.md exists");
    world.set_criteria(&["README.md exists"]);
    world.write(CONFIG, without);
    world.run(&["judge", "T"]).exits(1).says("the change edits `criteria`");
    world.run(&["judge", "T", "--trust-worktree"]).exits(0);
    world.run(&["verify", "T"]).exits(1);
    world.write(CONFIG, "criteria:\n- ''\n");
    world.run(&["judge", "T"]).exits(2).says("config.yaml:2").says("blank");
}

#[test]
fn one_with_when_joins_only_the_runs_that_touch_its_paths() {
    let forms = [
        "- text: ROLLBACK.md contains `# Undo`\n  when: [migrations/, '*.sql']",
        "- when:\n  - migrations\n  - '*.sql'\n  criterion: ROLLBACK.md contains `# Undo`",
        "-\n  text: ROLLBACK.md contains\n    `# Undo`\n  when: ./migrations/**, **/*.sql # both",
        "- ROLLBACK.md contains `# Undo`\n  when:\n    - migrations\\\n    - \"*.sql\"",
        "- text: ROLLBACK.md contains `# Undo`\n  when: migrations/,*.{ddl, sql}",
        "- text: ROLLBACK.md contains `# Undo`\n  when: |\n    migrations/\n    *.sql",
        "- {text: 'ROLLBACK.md contains `# Undo`', when: [/migrations, '*.sql']}",
    ];
    for form in forms {
        let world = World::new();
        world.write("migrations/old.py", "old");
        world.commit(&["migrations"]);
        world.set_config(&format!("criteria:\n{form}\n- text: test.sh exists"));
        world.set_criteria(&["README.md exists"]);
        world.write("migrations.md", "near, but outside");
        world.run(&["judge", "T"]).exits(0).says("2 of 2");
        world.run(&["verify", "T"]).exits(0);
        world.run(&["doctor", "--offline"]).says("`# Undo` (when ");
        world.write("db/new.sql", "select 1;");
        world.run(&["judge", "T"]).exits(1).says("ROLLBACK.md contains `# Undo`");
        world.git(&["clean", "-qfd", "db"]);
        world.git(&["mv", "migrations/old.py", "moved.py"]);
        world.run(&["judge", "T"]).exits(1).says("ROLLBACK.md");
    }
}

#[test]
fn a_when_that_could_never_hold_is_refused_and_one_in_a_sentence_stays_text() {
    let world = World::new();
    for (entry, cause) in [
        ("text: a\n  when: []", "names no path"),
        ("text: a\n  when: [../up]", "no path within"),
        ("text: a\n  when: ['!docs']", "cannot leave paths out"),
        ("text: a\n  paths: [src]", "no `paths`"),
        ("text: a\n  when: migrations/ or docs/", "has a space"),
        ("when: [src]", "needs a criterion"),
    ] {
        world.write(CONFIG, format!("criteria:\n- {entry}\n"));
        world.run(&["judge", "T"]).exits(2).says("config.yaml:").says(cause);
    }
    world.set_config("criteria:\n- text: NEWS.md exists\n  when: .sql");
    world.judge([passing()]).exits(0).says("no file has a path that `when` names");
    world.set_config("criteria:\n- given: a user\n  when: she logs in\n  then: it works");
    world.run(&["doctor", "--offline"]).says("given: a user when: she logs in then: it works");
}
