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

> - [ ] quoted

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
    "the output is one of: `<table>`; > 90 & \"more\"",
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
        ("### Sums\n#### Scenario: D\n- e", "Scenario: D: e"),
        ("## Acceptance criteria\n- e", "e"),
    ] {
        reads(&world, "spec.md", format!("{open_spec}{rest}"), &["a.py exists", "A (B): c", last]);
    }
}

#[test]
fn nothing_among_the_criteria_is_left_out_in_silence() {
    let world = World::new();
    let body = |rest: &str| format!("**Acceptance criteria**\n- a.py exists\n\n{rest}\n");
    assert_eq!(reads(&world, "body.md", body("<!-- b.py exists -->\n<br>\n\n---"), &["a.py exists"]), "");
    for rest in ["b.py exists too.", "| b.py | exists |", "> - b.py exists", "```\nb\n```", "**More**\n- b.py exists"] {
        let warnings = reads(&world, "body.md", body(rest), &["a.py exists"]);
        assert!(warnings.contains("body.md: line ") && warnings.contains("is left out"), "{rest}: {warnings}");
    }
    for rest in ["-b.py exists", "And\n2. b.py exists", "And\n\n    - b", "<br>\n- b.py exists", "<ul><li>b</li></ul>"]
    {
        create(&world, "body.md", body(rest)).exits(2).says("is no item of a Markdown list");
    }
    let warnings = reads(&world, "tasks.md", "- [ ] T001 Add a.py\n- [ ] Add b.py\n", &["Add a.py"]);
    assert!(warnings.contains("line 2: a task without a number is left out"), "{warnings}");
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
fn a_requirement_with_no_number_is_not_dropped_in_silence() {
    let spec = "## Functional requirements\n\n- b.py exists\n\n## Acceptance criteria\n\n- a.py exists\n";
    assert!(reads(&World::new(), "spec.md", spec, &["a.py exists"]).contains("line 3: a requirement with no number"));
}
