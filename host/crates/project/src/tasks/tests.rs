use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Tasks in a folder that is no repository, which only the start commit needs.
struct Folder {
    tasks: Tasks,
    _folder: tempfile::TempDir,
}

impl Folder {
    fn with(text: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().to_owned();
        let tasks = Tasks::new(&Repo { git_dir: root.join("git"), common_dir: root.join("git"), root });
        fs::create_dir(folder.path().join(".gitreins")).unwrap();
        fs::write(&tasks.path, text).unwrap();
        Self { tasks, _folder: folder }
    }

    fn text(&self) -> String {
        let times = regex::Regex::new(r"'\d{4}-[\dT:.-]+\+00:00'").unwrap();
        times.replace_all(&fs::read_to_string(&self.tasks.path).unwrap(), "NOW").into_owned()
    }

    fn create(&self, id: &str) {
        self.tasks.create(id, "t", &["c".into()], &[], true).unwrap();
    }
}

/// The criteria of a task whose `criteria:` key is followed by `lines`.
fn criteria(lines: &str) -> Result<Vec<String>, String> {
    let folder = Folder::with(&format!("tasks:\n- id: T\n  criteria:{lines}\n  status: pending\n"));
    folder.tasks.require("T").map(|task| task.criteria).map_err(|error| error.to_string())
}

#[test]
fn an_unquoted_criterion_is_read_as_typed() {
    for typed in [
        "add: returns the sum",
        "a: b: c",
        "the flags are:",
        "prints: \"done\"",
        "closes issue #12 for good",
        "#12 is closed",
        "`cargo test` exits 0",
        "{name} is replaced",
        "{}",
        "[x] is ticked, [ ] is not",
        "\"--help\" lists the flags",
        "'a' and 'b' differ",
        "*.py files are formatted",
        "**all** tests pass",
        "&str is accepted",
        "!important is gone",
        "> 80% coverage",
        "@admin is told",
        "%s is escaped",
        "- nested",
        "yes",
        "1.10",
        "größe: 🦀 #1",
    ] {
        assert_eq!(criteria(&format!("\n  - {typed}\n  - next")), Ok(vec![typed.into(), "next".into()]));
    }
}

#[test]
fn every_layout_gives_the_whole_text() {
    for (lines, expected) in [
        (" one: string #1", &["one: string #1"][..]),
        ("\n    on the next line: whole", &["on the next line: whole"]),
        (" [a, 'b, c', d: e]", &["a", "b, c", "d: e"]),
        (" [\n    \"a\",\n    \"b\"\n  ]", &["a", "b"]),
        (" # why\n    - a\n\n    # - off\n    - 'b' # why", &["a", "b"]),
        ("\n  - wrapped: at\n    the edge, see\n    #12", &["wrapped: at the edge, see #12"]),
        ("\n  - covers:\n    - a\n    - b", &["covers: - a - b"]),
        ("\n  - |\n    a: b\n    # c\n  - >-\n    d\n    e", &["a: b\n# c\n", "d e"]),
        ("\n  - \"a \\u2014\\\n    \\ b\"", &["a — b"]),
        ("\n  - key: \"a \\u2014\\\n      \\ b\"", &["key: a — b"]),
        ("\n  - ? a long\n      key\n    : its value", &["a long key: its value"]),
        ("\n  - &same a\n  - *same", &["a", "a"]),
        ("", &[]),
    ] {
        assert_eq!(criteria(lines).unwrap(), expected, "{lines}");
    }
}

#[test]
fn what_cannot_be_read_whole_is_refused_with_its_line() {
    for (lines, cause) in [
        ("\n  - a\n  -\n  - b", "a criterion is blank"),
        ("\n  - a\n  - ' '", ":5: tasks.criteria: a criterion is blank"),
        (" [closes #12\n    , b]", ":3: tasks.criteria: YAML would drop the text after `#`"),
        (" [\n  closes #12\n  ]", ":4: tasks.criteria: YAML would drop"),
        ("\n  - a\n  -add: sums", ":5: tasks.-add: this looks like criterion text"),
        ("\n  - wrapped at\n  the very edge: here", "looks like criterion text"),
        (" [[a, b]]", "must be text"),
        (" [a]\n  criteria: [b]", ":4: tasks.criteria: duplicate key"),
        (" [a]\n- id: T", ":4: tasks: duplicate id T, also on line 2"),
        (" [a]\n- name: b", ":4: tasks: this task has no id"),
    ] {
        let refusal = criteria(lines).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_faulty_task_leaves_the_others_usable() {
    let folder = Folder::with("tasks:\n- id: 007\n  criteria: ['']\n- id: 1.10\n  criteria:\n  - a # b\n");
    let listed = folder.tasks.list().unwrap();
    assert_eq!([&listed[0].id, &listed[1].id], ["007", "1.10"]);
    assert!(listed[0].warnings[0].contains("blank"));
    let task = folder.tasks.require("1.10").unwrap();
    assert_eq!(task.criteria, ["a # b"]);
    assert!(task.warnings[0].contains("read as part of the criterion"));
    folder.tasks.delete("007").unwrap();
}

#[test]
fn edits_leave_every_other_line_alone() {
    let first =
        "  - id: A\n    owner: sam  # ask first\n    status: pending  # for now\n    criteria:\n      - `a`: b #1\n";
    let file = |tasks: &str| format!("# Plan\ntasks:  # ours\n{tasks}\n# End\nsprint: 007\n");
    let folder = Folder::with(&file(first));
    folder.create("B");
    let second = "  - id: B\n    title: t\n    criteria:\n    - c\n    status: pending\n    created_at: NOW\n";
    assert_eq!(folder.text(), file(&format!("{first}{second}")));

    folder.tasks.mark_complete(&folder.tasks.start("A").unwrap()).unwrap();
    let done = first.replace("pending", "complete") + "    created_at: NOW\n    completed_at: NOW\n";
    assert_eq!(folder.text(), file(&format!("{done}{second}")));

    folder.tasks.delete("A").unwrap();
    folder.create("B");
    assert_eq!(folder.text(), file(second));
    folder.tasks.delete("B").unwrap();
    assert_eq!(folder.text(), file("").replace("tasks:", "tasks: []"));
    folder.create("B");
    assert!(folder.text().starts_with("# Plan\ntasks:  # ours\n- id: B\n"));
}

#[test]
fn other_layouts_keep_their_data() {
    let folder = Folder::with(r#"{"v": 1.10, "tasks": [{"id": "A", "x": {"on": [true, "no"]}, "created_at": "1"}]}"#);
    folder.tasks.start("A").unwrap();
    let expected =
        "v: 1.10\ntasks:\n- id: A\n  x:\n    'on':\n    - true\n    - 'no'\n  created_at: '1'\n  status: in_progress\n";
    assert_eq!(folder.text(), expected);

    let folder = Folder::with("tasks:\r\n- id: A\r\n  criteria: &both\r\n  - a\r\n- id: B\r\n  criteria: *both");
    folder.tasks.delete("A").unwrap();
    assert_eq!(folder.text(), "tasks:\r\n- id: B\r\n  criteria:\r\n  - a\r\n");
}

#[test]
fn a_task_whose_criteria_changed_is_not_marked_complete() {
    let folder = Folder::with("tasks:\n- id: A\n  criteria: [easy]\n");
    let judged = folder.tasks.require("A").unwrap();
    folder.create("A");
    assert!(folder.tasks.mark_complete(&judged).unwrap_err().to_string().contains("changed while it was judged"));
    assert_eq!(folder.tasks.require("A").unwrap().status, TaskStatus::Pending);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_created_task_reads_back(text in "(?s).{0,8}x|[a:# '\"\\\\\n\u{a0}&*|u-]{0,8}x[a:# '\"\\\\\n\u{a0}]{0,4}") {
        let folder = Folder::with("");
        let task = folder.tasks.create("T", &text, std::slice::from_ref(&text), &[], false).unwrap();
        prop_assert_eq!(folder.tasks.require("T").unwrap(), task);
    }

    #[test]
    fn no_word_of_a_criterion_is_lost(noise in prop::collection::vec("[:#`{}\\[\\],?&*!|>%@é -]{0,3}", 4)) {
        let typed = format!("{}one{} two{} three{}", noise[0].trim_start_matches([' ', '#']), noise[1], noise[2], noise[3]);
        prop_assert_eq!(criteria(&format!("\n  - {typed}")).unwrap(), [typed.trim()]);
    }

    #[test]
    fn any_file_is_refused_or_takes_a_new_task(
        lines in prop::collection::vec(" {0,4}(- )?(id: [AB]|title:|criteria:|status:)?[ é:#'\"\\[\\]|&*?-]{0,4}", 0..6),
    ) {
        let text = format!("tasks:\n- id: T\n{}", lines.join("\n"));
        let folder = Folder::with(&text);
        let before = folder.tasks.list();
        match folder.tasks.create("N", "t", &[], &[], false) {
            Ok(task) => {
                let data = |tasks: Vec<Task>| serde_json::to_value(tasks).unwrap();
                prop_assert_eq!(data(folder.tasks.list().unwrap()), data([before.unwrap(), vec![task]].concat()));
            }
            Err(_) => prop_assert_eq!(folder.text(), text),
        }
    }
}
