use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

fn data(text: &str) -> serde_json::Value {
    parse("f", text).unwrap().to_json()
}

fn refusal(text: &str) -> String {
    parse("f", text).unwrap_err().to_string()
}

#[test]
fn scalars_follow_gitreins_and_keep_their_text() {
    let text = "a: yes\nb: 'yes'\nc: 007\nd: 1.5\ne:\ntrue: [x]\n";
    assert_eq!(data(text), json!({"a": true, "b": "yes", "c": "007", "d": 1.5, "e": null, "on": ["x"]}));
    assert!(parse("f", text).unwrap().get("e").is_none());
    assert_eq!(data("# nothing\n"), json!(null));
    assert_eq!(data("---\na: 1\n---\n"), json!({"a": 1}));
}

#[test]
fn brackets_and_quotes_may_close_at_any_indentation() {
    let text = "a:\n  run: |\n    x: [\n    y\n  b: [ # it's ]\n    it's, \"]\",\n  ]\n  c: \"one\ntwo\"\n  d:\n  - {\n  e: 1\n  }\n";
    assert_eq!(data(text), json!({"a": {"run": "x: [\ny\n", "b": ["it's", "]"], "c": "one two", "d": [{"e": 1}]}}));
}

#[test]
fn own_keys_win_over_merged_ones() {
    let text = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  <<: [*a, *b]\n  x: 3\n";
    assert_eq!(data(text)["c"], json!({"x": 3, "y": 1, "z": 2}));
}

#[test]
fn complaints_name_file_line_and_key() {
    let root = parse("f", "a:\n  b: maybe\n  max_tim: 1\n").unwrap();
    let a = root.get("a").unwrap();
    assert_eq!(
        a.get("b").unwrap().boolean().unwrap_err().to_string(),
        "f:2: a.b: expected true or false, found `maybe`"
    );
    assert_eq!(a.unknown_keys(&["b", "max_time"]), ["f:3: a.max_tim: unknown key, ignored; did you mean `max_time`?"]);
    assert_eq!(refusal("on: 1\ntrue: 2\n"), "f:2: on: duplicate key, also on line 1; keep one of the two");
    assert!(refusal("a: 1\n---\nb: 2\n").starts_with("f:3: a second YAML document"));
    assert!(refusal("run: ! grep TODO x\n").contains("put the whole text in quotes"));
    assert!(refusal("a:\n\tb: 1\n").contains("tabs"));
    assert!(refusal("a:\u{a0}1\nb: 2\n").contains("no-break spaces"));
    assert!(refusal("```yaml\na: 1\n```\n").contains("code fence"));
}

#[test]
fn depth_and_aliases_are_bounded() {
    let nested = |depth| format!("{}x{}", "[".repeat(depth), "]".repeat(depth));
    assert!(parse("f", &nested(64)).is_ok());
    assert!(refusal(&nested(65)).contains("limit of 64 levels"));
    assert!(refusal(&"- ".repeat(100_000)).contains("limit of 64 levels"));
    assert!(refusal(&nested(100_000)).contains("limit of 64 levels"));
    let chain = |copies: usize, links: usize| {
        let link = |n| format!("a{}: &a{} [{}]\n", n + 1, n + 1, format!("*a{n}, ").repeat(copies));
        format!("a0: &a0 x\n{}", (0..links).map(link).collect::<String>())
    };
    assert!(refusal(&chain(9, 30)).contains("aliases expanded"));
    assert!(refusal(&chain(1, 100)).contains("limit of 64 levels"));
    assert!(refusal("a: &a [*a]\n").contains("refers to itself"));
}

#[test]
fn text_that_looks_like_another_type_is_quoted() {
    for text in ["yes", "No", "1e3", "007", "null", "~", "2026-01-02", "1:30", ".inf", "", "=", "<<", "a: b", "a #b"] {
        assert_eq!(Node::from(text).to_yaml(0), format!("'{text}'\n"));
    }
    assert_eq!(Node::from("a\u{85}\x1b\n\"").to_yaml(0), "\"a\\u0085\\u001B\\n\\\"\"\n");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn written_text_reads_back(text in "(?s).{0,12}|[a:# '\"\\\\\n-]{0,8}") {
        let written = Node::default().with("k", Some([Node::from(text.as_str())].into_iter().collect())).to_yaml(0);
        prop_assert_eq!(data(&written), json!({"k": [text]}));
    }

    #[test]
    fn whatever_parses_is_written_as_the_same_data(text in "[ab1:#&*!|>?,'\"\\[\\]{} \n-]{0,16}") {
        if let Ok(node) = parse("f", &text) {
            prop_assert_eq!(data(&node.to_yaml(0)), node.to_json());
        }
    }
}
