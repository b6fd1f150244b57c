//! A policy's tree-sitter queries: their answers, their limits, and their place in the journal.

use std::fs;
use std::sync::LazyLock;

use rustix::process::Signal;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::*;

static QUERYING: LazyLock<String> = LazyLock::new(|| fixture_policy("querying"));

const NAMES: &str = "python src/calc.py :: (function_definition name: (_) @name)";

/// The detail of each query, written as `tests/fixtures/querying.rs` reads it.
#[track_caller]
fn answers(world: &World, queries: &[&str], exit_code: i32) -> Vec<String> {
    world.set_criteria(queries);
    world.judge_with(&["--policy", &QUERYING], []).exits(exit_code);
    details(&world.stored())
}

fn details(record: &Value) -> Vec<String> {
    record["items"].as_array().unwrap().iter().map(|item| item["detail"].as_str().unwrap().into()).collect()
}

fn journal(world: &World) -> String {
    world.read(world.history().last().unwrap().join("journal.jsonl"))
}

#[test]
fn each_grammar_reads_a_file_of_either_tree() {
    let world = World::new();
    world.write("a.jsx", "const A = () => <Row />;\n");
    world.write("a.ts", "const n = <Size>x;\n");
    world.write("a.tsx", "const A = (p: Props) => <Row />;\n");
    world.write("a.rs", "fn one() {}\nfn two() {}\n");
    world.write("a.go", "package a\n\nfunc One() {}\nfunc two() {}\n");
    world.write("marked.py", "\u{feff}é = 1\r\ndef f():\r\n    pass\r\n");
    world.write("latin.py", b"# \xe9\ndef g(): pass\ndef broken(:\n");
    let cases = [
        (NAMES, "[name=add name=subtract]"),
        ("python src/calc.py base :: (function_definition name: (_) @name)", "[name=add]"),
        ("javascript a.jsx :: (jsx_self_closing_element name: (_) @tag)", "[tag=Row]"),
        ("typescript a.ts :: (type_identifier) @type", "[type=Size]"),
        ("tsx a.tsx :: (type_identifier) @type (jsx_self_closing_element) @tag", "[type=Props tag=<Row />]"),
        ("rust a.rs 12..23 :: (function_item name: (_) @name)", "[name=two]"),
        ("go a.go :: (function_declaration name: (_) @_n body: (_) @body (#match? @_n \"^[A-Z]\"))", "[body={}]"),
        ("python marked.py :: (identifier) @name", "[name=é name=f]"),
        ("python latin.py 0..17 :: (function_definition name: (_) @name)", "[name=g] with errors"),
    ];
    assert_eq!(answers(&world, &cases.map(|(query, _)| query), 0), cases.map(|(_, answer)| answer));
}

#[test]
fn a_bad_query_or_one_past_a_limit_gets_an_error_that_names_the_cause() {
    let world = World::new();
    let of_size = |bytes: usize| format!("#{}\n", "x".repeat(bytes - 2));
    world.write("largest.py", of_size(1 << 20));
    world.write("large.py", of_size((1 << 20) + 1));
    world.write("many.py", format!("[{}]\n", "1,".repeat(100_001)));
    world.write("deep.py", format!("{}x{}\n", "(".repeat(5_000), ")".repeat(5_000)));
    let nested = format!("python src/calc.py :: {}{}", "[".repeat(65), "]".repeat(65));
    let cases = [
        ("ruby src/calc.py :: (_) @x", "there is no grammar `ruby`"),
        ("python gone.py :: (_) @x", "there is no file gone.py"),
        ("python src :: (_) @x", "there is no file src"),
        ("python src/calc.py :: (function_item) @x", "Invalid node type"),
        ("python src/calc.py :: ((identifier) @x (#contains? @x \"a\"))", "there is no predicate #contains?"),
        (&nested, "nested more than 64 deep"),
        ("python largest.py :: (identifier) @x", "[]"),
        ("python large.py :: (identifier) @x", "large.py is larger than 1 MiB"),
        ("python many.py :: (integer) @x", "more than 100000 captures in many.py"),
        ("python deep.py :: (identifier) @x", "[x=x]"),
    ];
    for (answer, (query, cause)) in answers(&world, &cases.map(|(query, _)| query), 1).iter().zip(cases) {
        assert!(answer.contains(cause), "{query}: {answer}");
    }
    world.set_criteria(&["python src/calc.py endlessly :: (_) @x"]);
    world.judge_with(&["--policy", &QUERYING], []).exits(3).says("more than 5000 syntax queries");
}

#[test]
fn a_replay_gets_the_recorded_answer_whatever_the_grammar_says_now() {
    let world = World::new();
    answers(&world, &[NAMES, NAMES], 0);
    let (recorded, mut verdict) = (journal(&world), world.stored());
    assert_eq!(recorded.matches(r#""names":["name"]"#).count(), 1);
    world.run(&["verify", "T"]).exits(0);
    world.run(&["verify", "T", "--rerun"]).exits(0);

    // The journal of a host whose grammar found only the first letter of the first name.
    let other = recorded.replace("[[0,4,3]]", "[[0,4,1]]");
    assert_ne!(other, recorded);
    verdict["journal_sha256"] = json!(hex::encode(Sha256::digest(&other)));
    world.write(world.history()[0].join("journal.jsonl"), other);
    world.write(world.history()[0].join("verdict.json"), verdict.to_string());
    let replayed = world.run(&["replay", verdict["run"].as_str().unwrap(), "--json"]).exits(0).json();
    assert_eq!(details(&replayed), ["[name=a name=subtract]"; 2]);
}

#[test]
fn a_query_that_the_recorded_run_never_made_is_answered_from_its_trees() {
    let world = World::new();
    world.set_criteria(&[NAMES]);
    world.judge_with(&["--shadow", &QUERYING], [say(verdict(&[("FAIL", "it is no sentence")]))]).exits(1);
    assert_eq!(details(&world.stored()["shadows"][0]), ["[name=add name=subtract]"]);
    assert!(!journal(&world).contains(r#""names":["name"]"#));

    fs::remove_file(world.repo.join("src/calc.py")).unwrap();
    let run = world.stored()["run"].as_str().unwrap().to_owned();
    world.run(&["replay", &run, "--policy", &QUERYING]).exits(0).says("[name=add name=subtract]");
}

#[test]
fn a_resumed_run_keeps_its_answers_and_journals_none_twice() {
    let world = World::new();
    world.set_criteria(&[CRITERIA[0], NAMES]);
    world.model.script([look(), hang()]);
    let process = world.spawn(&["judge", "T", "--policy", &QUERYING]);
    wait_until("the second turn is asked for", || world.model.requests().len() == 2);
    process.signal(Signal::KILL);
    process.finish().exits(137);

    world.judge_with(&["--resume"], [say(verdict(&[("PASS", EVIDENCE[0])]))]).exits(0);
    assert_eq!(details(&world.stored())[1], "[name=add name=subtract]");
    assert_eq!(journal(&world).matches(r#""names":["name"]"#).count(), 1);
}

#[test]
fn a_case_answers_queries_from_its_own_files() {
    let world = World::new();
    let case = json!({
        "task": {"criteria": [NAMES]},
        "after": {"src/calc.py": "def double(x):\n    return 2 * x\n"},
        "expect": {"outcome": "COMPLETE", "text": "[name=double]"},
    });
    world.write("cases/one.yaml", case.to_string());
    world.run(&["policy", "test", "--policy", &QUERYING]).exits(0);
}
