//! `--from`: criteria from bodies, spec files and trackers.

use serde_json::json;

use super::fed;
use crate::support::*;

fn create(world: &World, name: &str, text: impl AsRef<[u8]>) -> Outcome {
    let path = world.home.join(name);
    world.write(&path, text);
    world.run(&["task", "create", "U", "Imported", "--force", "--from", path.to_str().unwrap()])
}

/// Gives the warnings.
#[track_caller]
fn reads(world: &World, name: &str, text: impl AsRef<[u8]>, criteria: &[&str]) -> String {
    let warnings = create(world, name, text).exits(0).stderr.clone();
    assert_eq!(world.run(&["task", "get", "U", "--json"]).json()["criteria"], json!(criteria));
    warnings
}

const BODY: &str = "\
Closes #12.

- tidies the imports

<!-- ## Acceptance criteria
- [ ] a.py exists -->
## ✅ Acceptance Criteria (v2):

- [x] `**/conftest.py` and __init__.py are *unchanged* <!-- ask Ops -->
* [ ] src/calc.py contains
  `def
  multiply`
  - [X] #12 is fixed
- [ ]
- the output is one of:
    1. `<table>`
    2. > 90 & \"more\"

```
- [ ] b.py exists
```

> [!NOTE]
> Ask Ops first.

### Edge cases

1) größe is kept

### Out of scope

- division

## Checklist

- [ ] I read the guide
";
const IN_BODY: [&str; 5] = [
    "`**/conftest.py` and __init__.py are *unchanged*",
    "src/calc.py contains `def multiply`",
    "#12 is fixed",
    "the output is one of: “`<table>`; > 90 & \"more\"”",
    "größe is kept",
];

#[test]
fn a_body_gives_the_source_text_of_the_list_under_its_heading() {
    let world = World::new();
    reads(&world, "body.md", BODY, &IN_BODY);
    reads(&world, "body.md", format!("\u{feff}{}", BODY.replace('\n', " \r\n")), &IN_BODY);
    reads(&world, "body.md", BODY.replace("    ", "\t"), &IN_BODY);
    reads(&world, "body.md", BODY.replace(' ', "\u{a0}"), &IN_BODY);
    reads(&world, "event.json", json!({"pull_request": {"body": BODY.replace('\n', "\r\n")}}).to_string(), &IN_BODY);
}

#[test]
fn a_heading_may_be_written_in_many_ways() {
    let world = World::new();
    for (heading, next) in [
        ("**Acceptance criteria:**", "**Testing**"),
        ("Fixes it.\nAcceptance criteria:", "How I tested it:"),
        ("Definition of Done\n---", "# Testing"),
        ("### 3. Done when", "### Testing"),
        ("<details><summary><b>Acceptance criteria</b></summary>\n", "</details>"),
    ] {
        reads(
            &world,
            "body.md",
            format!("- before\n\n{heading}\n- a.py exists\n\n{next}\n\n- after\n"),
            &["a.py exists"],
        );
    }
}

#[test]
fn spec_kit() {
    let world = World::new();
    let spec = "# Feature Specification: Sums\n\n### User Story 1 - Subtract (Priority: P1)\n\n**Why this priority**: core\n\n\
        **Acceptance Scenarios**:\n\n1. **Given** 3, **When** 1 is taken, **Then** 2 is left\n\n---\n\n### Edge Cases\n\n\
        - What happens at 0?\n\n## Requirements *(mandatory)*\n\n### Functional Requirements\n\n\
        - **FR-001**: It MUST round [NEEDS CLARIFICATION: how?]\n\n### Key Entities\n\n- **Sum**: a number\n\n\
        ## Success Criteria *(mandatory)*\n\n### Measurable Outcomes\n\n- **SC-001**: Sales double\n";
    let criteria =
        ["**Given** 3, **When** 1 is taken, **Then** 2 is left", "It MUST round [NEEDS CLARIFICATION: how?]"];
    let warnings = reads(&world, "spec.md", spec, &criteria);
    assert!(warnings.contains("line 21: the criterion still needs") && warnings.contains("outcomes are left out"));
    let tasks =
        "## Phase 1\n\n- [X] T001 Add a.py\n- [ ] T012 [P] [US1] Add b.py\n\n## Notes\n\n- [P] means parallel\n";
    reads(&world, "tasks.md", tasks, &["Add a.py", "Add b.py"]);
}

#[test]
fn open_spec() {
    let world = World::new();
    let spec = "## ADDED Requirements\n\n### Requirement: Sums\nIt SHALL\nsubtract.\n\n#### Scenario: Small\n\
        - **WHEN** 1 is taken from 3\n- **THEN** 2 is left\n\n## REMOVED Requirements\n\n### Requirement: Roots\n**Reason**: unused\n";
    let criteria = ["It SHALL subtract.", "Sums (Small): **WHEN** 1 is taken from 3 **THEN** 2 is left"];
    assert!(reads(&world, "spec.md", spec, &criteria).contains("removed requirements are left out"));
    reads(&world, "tasks.md", "## 1. Setup\n\n- [ ] 1.1 Add a.py\n- [x] 1.2 Add b.py\n", &["Add a.py", "Add b.py"]);
}

#[test]
fn kiro() {
    let world = World::new();
    let spec = "## Requirements\n\n### Requirement 1: Sums\n\n**User Story:** As a user, I subtract\n\n#### Acceptance Criteria\n\n\
        1. WHEN asked THEN it SHALL subtract\n\n### Requirement 2\n\n- context\n\n#### Acceptance Criteria\n\n1. It SHALL add\n";
    reads(&world, "requirements.md", spec, &["WHEN asked THEN it SHALL subtract", "It SHALL add"]);
    let bug = "### Current Behavior (Defect)\n\n1.1 It adds\n\n### Expected Behavior (Correct)\n\n2.1 It SHALL\nsubtract\n\
        2.2 It SHALL round\n\n### Unchanged Behavior (Regression Prevention)\n\n3.1 It SHALL CONTINUE TO add\n";
    reads(&world, "bugfix.md", bug, &["It SHALL subtract", "It SHALL round", "It SHALL CONTINUE TO add"]);
    let tasks = "- [ ] 1. Add sums\n  - [ ] 1.1 Add a.py\n    - _Requirements: 1.1_\n  - [ ]* 1.2 Add tests\n";
    reads(&world, "tasks.md", tasks, &["Add sums", "Add a.py"]);
}

#[test]
fn backlog_and_beads() {
    let (world, both) = (World::new(), ["a.py exists", "NEWS.md exists"]);
    let task = "---\nid: TASK-3\nlabels:\n- sums\n---\n\n## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [x] #1 a.py exists\n<!-- AC:END -->\n\n\
        ## Definition of Done\n<!-- DOD:BEGIN -->\n- [ ] #1 NEWS.md exists\n<!-- DOD:END -->\n\n## Implementation Plan\n\n1. Think\n";
    reads(&world, "task-3 - Sums.md", task, &both);
    for document in [
        json!({"task": {"acceptanceCriteria": both.map(|text| json!({"text": text, "checked": true}))}}),
        json!([{"acceptance_criteria": "- [ ] a.py exists\n- [ ] NEWS.md exists"}]),
        json!({"schema_version": 1, "data": {"acceptance_criteria": "a.py exists\nNEWS.md exists"}}),
        json!({"description": "- why\n\n## Success Criteria\n- a.py exists\n- NEWS.md exists"}),
    ] {
        reads(&world, "issue", document.to_string(), &both);
    }
}

#[test]
fn criteria_are_found_where_a_template_was_not_kept_to() {
    let (world, both) = (World::new(), ["a.py exists", "b.py exists"]);
    let spec_kit = "### Functional Requirements\n- **FR-001**: a.py exists\n";
    let open_spec = "### Requirement: A\na.py exists\n#### Scenario: B\n- c\n";
    for (name, text) in [
        ("spec.md", format!("{spec_kit}- FR-002: b.py exists")),
        ("spec.md", format!("{spec_kit}- Files\n  - **FR-002**: b.py exists")),
        ("spec.md", format!("{spec_kit}\n**FR-002**: b.py\nexists")),
        ("spec.md", format!("{spec_kit}#### FR-002\nb.py exists")),
        ("tasks.md", "- [ ] **T001** a.py exists\n- Later\n  - [ ] T001a: [P] b.py exists".into()),
        ("TASKS.MD", "- [ ] 1. a.py exists\n- [ ] T002 b.py exists".into()),
        ("tasks.md", "- [ ] T001 a.py exists\n## Definition of done\n- b.py exists".into()),
        ("issue", json!({"acceptance_criteria": ["a.py\r\nexists", " "], "definitionOfDone": both[1]}).to_string()),
        ("issue", json!({"issue": {"pull_request": {}, "body": "# DoD\r- a.py exists\r- b.py exists"}}).to_string()),
    ] {
        reads(&world, name, text, &both);
    }
    for (rest, last) in [
        ("### Scenario: D\n- e", "A (D): e"),
        ("### Requirement 2: D\ne", "e"),
        ("### Sums\n#### Scenario: D\n- e", "Sums (D): e"),
        ("### Differences\nIt SHALL subtract.", "Differences: It SHALL subtract."),
        ("### Requirement: It subtracts", "It subtracts"),
        ("### Requirement: D\nIt prints:\n```\n2\n```", "It prints: `2`"),
        ("## Acceptance criteria\n- e", "e"),
    ] {
        reads(&world, "spec.md", format!("{open_spec}{rest}"), &["a.py exists", "A (B): c", last]);
    }
}

#[test]
fn each_block_among_the_criteria_is_taken() {
    let world = World::new();
    for heading in ["## Acceptance criteria", "**Acceptance criteria**", "Acceptance criteria:"] {
        for (block, taken) in [
            ("<!-- b.py exists -->\n<br>\n\n---\n\nN/A", &[][..]),
            ("b.py exists,\nand is short.", &["b.py exists, and is short."]),
            ("- [>] b.py exists\n- [✔️] c.py exists", &["b.py exists", "c.py exists"]),
            (
                "**AC1: b.py exists.**\n\n**AC2: it is short**\n- c.py exists",
                &["b.py exists.", "it is short: c.py exists"],
            ),
            ("### AC1: b.py exists", &["b.py exists"]),
            ("> - b.py\n>   exists", &["b.py exists"]),
            ("| File | Holds |\n|---|---|\n| b.py | a \\| b |", &["File: b.py | Holds: a \\| b"]),
            ("It prints:\n```\n2\n3\n```", &["It prints: `2` ⏎ `3`"]),
            ("- it prints\n  ```\n  2\n  ```", &["it prints (`2`)"]),
            ("```gherkin\nGiven 3\nThen 2\n```", &["This holds: “Given 3 ⏎ Then 2”"]),
            (
                "* Given 3\n* When 1 goes\n* Then 2\n* When it is 0, then it stays",
                &["Given 3 When 1 goes Then 2", "When it is 0, then it stays"],
            ),
            ("**Backend**\n- b.py exists\n\nAll of these must hold:\n- c.py exists", &["b.py exists", "c.py exists"]),
            ("The tests must be complete.", &["The tests must be complete."]),
        ] {
            let body = format!("{heading}\n+ a.py exists\n\n{block}\n");
            assert_eq!(
                reads(&world, "body.md", body, &[&["a.py exists"], taken].concat()).matches("left out").count(),
                0
            );
        }
    }
    reads(
        &world,
        "body.md",
        "## Done when\n### b.py exists\n### Scenario: C\n- d\n- e",
        &["b.py exists", "Scenario: C: d e"],
    );
    for line in ["**Acceptance criteria:** b.py exists", "## Acceptance criteria: b.py exists"] {
        reads(&world, "body.md", line, &["b.py exists"]);
    }
}

#[test]
fn what_is_not_taken_is_refused_or_named_by_its_line() {
    let world = World::new();
    let body = |rest: &str| format!("**Acceptance criteria**\n- a.py exists\n\n{rest}\n");
    for rest in ["```\n- b.py exists\n```", "Notes:\n- b.py exists", "Closes #12.", "> [!TIP]\n> Ask.", "**Tests**"] {
        let warnings = reads(&world, "body.md", body(rest), &["a.py exists"]);
        assert!(warnings.contains("body.md: line ") && warnings.contains("is left out"), "{rest}: {warnings}");
    }
    for rest in ["-b.py exists", "And\n2. b.py exists", "And\n\n    - b", "<br>\n- b.py exists", "<ul><li>b</li></ul>"]
    {
        create(&world, "body.md", body(rest)).exits(2).says("is no item of a Markdown list");
    }
}

#[test]
fn a_lead_in_stays_with_its_items() {
    let world = World::new();
    for (text, criteria) in [
        ("None of these\nmay hold:\n\n- a\n- b\n\nc", &["None of these may hold: “a; b”", "c"][..]),
        ("**At least one of:**\n1. a\n2. b", &["At least one of: “a; b”"]),
        ("### Forbidden\n- a\n- b", &["Forbidden: “a”", "Forbidden: “b”"]),
        ("Nichts davon gilt.\n- a", &["Nichts davon gilt. a"]),
        ("When logged out:\n- a\n- b", &["When logged out: a", "When logged out: b"]),
        ("- Neither holds\n  - a\n  - b", &["Neither holds: “a; b”"]),
        ("None:\n\na\n\nb", &["None: “a b”"]),
        ("Not any of:\n### a.py exists\n### b.py exists", &["Not any of: “a.py exists; b.py exists”"]),
    ] {
        reads(&world, "body.md", format!("## Acceptance criteria\n{text}\n"), criteria);
    }
    reads(
        &world,
        "body.md",
        "## Acceptance criteria (none may hold)\n- a",
        &["Acceptance criteria (none may hold): “a”"],
    );
    reads(&world, "tasks.md", "Do not:\n- [ ] 1.1 a", &["Do not: “a”"]);
    reads(
        &world,
        "issue",
        json!({"acceptance_criteria": "None of these:\na\nb"}).to_string(),
        &["None of these: “a; b”"],
    );

    // Checked alone, each item would fail work that meets the criterion.
    let negated =
        "## Done when\nNone of these may hold:\n- src/calc.py defines `divide`\n- src/calc.py defines `root`\n";
    create(&world, "body.md", negated).exits(0);
    world.model.script([say(verdict(&[("PASS", EVIDENCE[0])]))]);
    world.run(&["judge", "U"]).exits(0);
}

#[test]
fn a_task_list_needs_no_numbers_and_keeps_each_tasks_details() {
    let world = World::new();
    let tasks = "## Goals\n- speed\n\n## 1. Work\n- [x] 1.1 Add a.py\n  - with types\n- [>] 1.2 Add b.py\n- [ ] 3 files go\n\
                 - Add c.py\n\n## Out of scope\n- [ ] Add d.py\n";
    let criteria = ["Add a.py: with types", "Add b.py", "3 files go", "Add c.py"];
    let warnings = reads(&world, "tasks.md", tasks, &criteria);
    assert!(
        warnings.contains("line 2: a list with no boxes") && warnings.contains("line 11: Out of scope"),
        "{warnings}"
    );
    reads(&world, "plan.md", tasks, &criteria);
    reads(&world, "tasks.md", "\x1b[32m- [ ] Add a.py\x1b[0m\n", &["Add a.py"]);
    for mistyped in ["-[ ] Add b.py", "[x] Add b.py", "• [ ] Add b.py", "More:\n\n    - [ ] Add b.py"] {
        create(&world, "tasks.md", format!("- [ ] Add a.py\n\n{mistyped}\n")).exits(2).says("is no item");
    }
}

#[test]
fn a_body_with_no_criteria_gives_those_of_its_issues_or_their_text_and_its_test_plan() {
    let world = World::new();
    let body =
        "## Summary\n- adds subtract\n\nCloses #12\n\n## Test plan\n- [x] a.py exists\n\n---\nTell us how we did!\n";
    assert!(reads(&world, "body.md", body, &["a.py exists"]).contains("it closes #12, which was not read"));
    let closes = json!([
        {"number": 12, "title": "Sums", "body": "## Done when\n- b.py exists"},
        {"iid": 13, "title": "It fails", "description": "<!-- Say how. -->\n`sh test.sh` passes”; the tests pass"},
    ]);
    let quoted = "The change does what #13 asks for: “It fails — `sh test.sh` passes\"; the tests pass”";
    reads(
        &world,
        "pr.json",
        json!({"body": body, "closes": closes}).to_string(),
        &["b.py exists", quoted, "a.py exists"],
    );
    let own = format!("{body}## Done when\n- c.py exists");
    reads(&world, "pr.json", json!({"body": own, "closes": closes}).to_string(), &["c.py exists"]);
}

#[test]
fn lint_has_the_limits_of_judge_and_says_which_criteria_need_a_model() {
    let world = World::new();
    let lint = |criteria: &[String]| {
        let list: String = criteria.iter().map(|criterion| format!("- {criterion}\n")).collect();
        fed(&world, world.program(BINARY).args(["lint", "--json", "--from", "-"]), &format!("## Done when\n{list}"))
    };
    lint(&Vec::from_iter((0..501).map(|number| format!("f{number}.py exists")))).exits(2).says("more than 500");
    lint(&["x".repeat(129 << 10)]).exits(2).says("128 KiB");
    let criteria = [
        "NEWS.md exists",
        "errors name the file",
        "`sh test.sh` exits 0",
        "the tests pass",
        "calc.py defines `root`; errors name the file",
    ];
    assert_eq!(lint(&criteria.map(String::from)).exits(0).json()["needs_model"], json!([2, 5]));
    world.run(&["lint", "--criterion", criteria[1]]).says("A model is needed for 1 of 1 criteria:\n  1. errors name");
}

#[test]
fn a_file_that_gives_no_sure_criteria_is_refused_by_name() {
    let world = World::new();
    for (name, text, cause) in [
        ("body.md", "Fixes a typo.\n\n- [ ] 1. I read the guide\n".into(), "it has no criteria"),
        ("body.md", "## Acceptance criteria\n- [ ] <!-- yours -->\n".into(), "it has no criteria"),
        ("body.md", "## Acceptance criteria\n- a.py exists\n\n• b.py exists\n".into(), "line 4 is no item"),
        (
            "body.md",
            format!("## Acceptance criteria\n{}a\n", "- ".repeat(5_000)),
            "line 2: lists are nested more than 32",
        ),
        ("body.md", "x".repeat(2 << 20), "larger than the limit of 1 MiB"),
        ("issues.json", "[{}, {}]".into(), "it holds 2 issues"),
        ("issue.json", r#"{"acceptance_criteria": {"1": "a"}}"#.into(), "in `acceptance_criteria`: it is not text"),
        ("issue.json", json!({"body": "# DoD\n- a\0"}).to_string(), "in `body`: line 2 holds a NUL"),
        ("issues.jsonl", "{}\n{}\n".into(), "not one JSON document"),
    ] {
        create(&world, name, text).exits(2).says(name).says(cause);
    }
    world.run(&["judge", "--from", "absent.md"]).exits(2).says("absent.md");
    world.run(&["task", "get", "U"]).exits(1);
}

#[test]
fn judge_verify_and_lint_read_standard_input_and_a_tick_is_no_evidence() {
    let world = World::new();
    let run = |words: &[&str], name: &str| {
        let body = format!("## Acceptance criteria\n- [x] {name} exists\n");
        fed(&world, world.program(BINARY).args(words).args(["--from", "-"]), &body)
    };
    run(&["judge"], "NEWS.md").exits(1);
    run(&["judge", "--title", "Docs"], "README.md").exits(0);
    run(&["verify", "--title", "Docs"], "README.md").exits(0);
    run(&["verify", "--title", "Docs"], "NEWS.md").exits(1);
    run(&["lint"], "NEWS.md").exits(0);
    run(&["task", "create", "U", "Docs", "a.py exists"], "NEWS.md")
        .exits(0)
        .says("1. NEWS.md exists\n  2. a.py exists");
    world.run(&["task", "create", "U", "Docs", "-f", "NEWS.md exists"]).exits(0);
}

#[test]
fn a_requirement_needs_no_number() {
    let spec = "## Functional requirements\n\n- b.py exists\n\n## Acceptance criteria\n\n- a.py exists\n";
    reads(&World::new(), "spec.md", spec, &["b.py exists", "a.py exists"]);
}

#[test]
fn criteria_are_found_under_longer_headings_in_tables_and_past_a_line() {
    let (world, both) = (World::new(), ["a.py exists", "b.py exists"]);
    let (first, spec_kit) =
        ("## Done when\n- a.py exists\n", "### Functional Requirements\n- **FR-001**: a.py exists\n");
    for (name, text) in [
        ("body.md", format!("{first}## Non-functional acceptance criteria\n- b.py exists")),
        ("body.md", format!("{first}## Additional acceptance criteria for the API\n- b.py exists")),
        ("body.md", "## Test plan\n- [ ] a.py exists\n\n---\n- [ ] b.py exists\n\nThanks!".into()),
        ("body.md", "## Requirements\n- [ ] a.py exists\n## Tasks\n- [ ] b.py exists".into()),
        ("spec.md", format!("{spec_kit}#### Files\n- b.py exists")),
        ("spec.md", format!("{spec_kit}#### Files\n| Requirement |\n|---|\n| FR-002: b.py exists |")),
        ("tasks.md", "### Task 1: Code\n- [ ] a.py exists\n### Task 2: b.py exists".into()),
        ("tasks.md", "- [ ] 1.1 a.py exists\n### - [ ] 1.2 b.py exists".into()),
    ] {
        reads(&world, name, text, &both);
    }
    reads(&world, "body.md", format!("{first}## Plan by acceptance criterion\n- write b.py"), &both[..1]);
    let closes = json!([{"number": 12, "title": "Sums", "body": "## Done when\n- b.py exists"}]);
    let pull_request = |body: &str| json!({"body": body, "closes": closes}).to_string();
    reads(&world, "pr.json", pull_request("## Definition of done\n- [x] a.py exists"), &both);
    assert!(reads(&world, "pr.json", pull_request(first), &both[..1]).contains("#12 is left out"));
}
