//! The files that CI reads after a run: the JUnit and Markdown reports, and gitreins's merge gate.

use std::fs;

use crate::support::*;

const REPORTS: [&str; 4] = ["--junit", "../j.xml", "--markdown=../s.md", "--json"];
const GATE: &str = ".gitreins/verdicts/verdict.json";

#[test]
fn a_refusal_leaves_no_earlier_pass_behind() {
    let world = World::new();
    world.set_criteria(&["README.md exists"]);
    for (command, code) in [
        ("judge T --max-time soon --persist-verdict", 2),
        ("judge T --no-such-flag --persist-verdict", 2),
        ("judge T --policy nowhere --async --persist-verdict", 2),
        ("judge --persist-verdict", 2),
        ("task complete T --base nowhere", 2),
        ("task complete T --resume", 2),
        ("task complete other", 1),
    ] {
        world.judge_with(&[&REPORTS[..], &["--persist-verdict"]].concat(), []).exits(0);
        assert!(world.read("../j.xml").contains(r#"errors="0""#));
        world.run(&command.split(' ').chain(REPORTS).collect::<Vec<_>>()).exits(code);
        assert!(world.read("../j.xml").contains(r#"tests="1" failures="0" errors="1""#), "{command}");
        assert!(world.read("../s.md").starts_with("# Verdict: none"), "{command}");
        assert_eq!(world.read(GATE) == "{\"passed\": false}\n", command.contains("--persist"), "{command}");
    }
    let readme = world.read("README.md");
    world.run(&["judge", "--markdown", "README.md"]).exits(2);
    assert_eq!(world.read("README.md"), readme);
}

#[test]
fn an_earlier_report_is_withdrawn_before_the_run_unless_it_is_part_of_the_work() {
    let world = World::new();
    world.set_criteria(&["`grep -q 'Verdict: none' ../s.md` exits 0"]);
    world.write("../s.md", "# Verdict: T\n");
    world.judge_with(&REPORTS, []).exits(0);

    world.write("summary.md", "# Verdict: T\n");
    world.commit(&["."]);
    world.set_criteria(&["README.md is unchanged"]);
    world.judge_with(&["--markdown", "summary.md"], []).exits(1);
}

#[test]
fn a_task_is_not_complete_without_its_report() {
    let world = World::new();
    for path in ["src", "new/", "README.md/j.xml"] {
        world.run(&["task", "complete", "T", "--junit", path]).exits(2).says("cannot write the report");
        world.run(&["judge", "T", "--async", "--markdown", path]).exits(2).says("cannot write the report");
    }
    assert!(world.model.requests().is_empty() && world.history().is_empty());

    world.model.script([blocking(&world, "../j.xml")]);
    world.run(&["task", "complete", "T", "--junit", "../j.xml"]).exits(3).says("j.xml");
    assert!(world.read(".gitreins/tasks.yaml").contains("status: pending"));
}

/// A pass, given once a folder has taken the place of the report at `path`.
pub fn blocking(world: &World, path: &str) -> Step {
    let path = world.repo.join(path);
    depending(move |_| {
        fs::create_dir_all(&path).unwrap();
        passing()
    })
}

#[test]
fn a_refused_command_leaves_other_xml_alone() {
    let world = World::new();
    let foreign = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n</testsuites>\n";
    world.write("pytest.xml", foreign);
    world.run(&["judge", "nowhere", "--junit", "pytest.xml"]).exits(2);
    assert_eq!(world.read("pytest.xml"), foreign);
}
