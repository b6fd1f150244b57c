//! The SDK's mutants build with real compilers, and do what their kinds say.

use std::path::Path;
use std::sync::LazyLock;

use serde_json::Value;

use crate::support::*;

static MUTATING: LazyLock<String> = LazyLock::new(|| fixture_policy("mutating"));

const CRASH: &str = "gitreins made this function fail";

/// What `command` prints with wrong results, empty bodies, crashes and wrong expectations in the file. `None` if
/// `probe` fails on this machine.
#[track_caller]
fn outputs(probe: &str, path: &str, text: &str, command: &str) -> Option<[String; 4]> {
    let mut world = world_with_rust();
    world.set_env("GOCACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("go"));
    world.set_env("CGO_ENABLED", "0");
    if !world.program("sh").args(["-c", probe]).output().unwrap().status.success() {
        skip_for_lack_of(&format!("`{probe}` to succeed"));
        return None;
    }
    world.write(path, text);
    compiles(world.program("sh").args(["-c", command]));
    world.set_criteria(&[&format!("{path} :: {command}")]);
    world.judge_with(&["--policy", &MUTATING], []).exits(1).says("it was tried");
    let journal = world.read(world.history()[0].join("journal.jsonl"));
    let lines = journal.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let output = |line: Value| Some(line.pointer("/event/tried/result/output")?.as_str()?.trim().to_owned());
    Some(lines.filter_map(output).collect::<Vec<_>>().try_into().unwrap())
}

#[test]
fn python_values_keep_their_types() {
    let text = r#"from __future__ import annotations
import dataclasses, datetime, enum
list = str = None
Colour = enum.Enum("Colour", "RED BLUE")
@dataclasses.dataclass(frozen=True)
class Point:
    x: int
    def same(self, value):
        """Gives it back."""
        return(value)
def pairs(): yield 1, "a"
def commented(x):
	# A remark.
	if x:
		return x
twice = lambda x: 2 * x
def test_sum():
    assert 1 + 1 == 2
for value in [True, -1, 0.5, "a", [1], (1, "a"), {"k": 1}, {}, Colour.RED, Point(1), datetime.date(2020, 1, 1), None]:
    print(Point(0).same(value), end="; ")
print([*pairs()], commented(1), twice(2), Point.same.__doc__)
test_sum()
"#;
    for text in [text.into(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let Some([wrong, empty, crashed, expecting]) = outputs("python3 -V", "a.py", &text, "python3 a.py") else {
            return;
        };
        assert_eq!(
            wrong,
            "False; 1; 1.5; ax; [2, 3]; (2, 'ax'); {'k': 2}; {'x': 'x'}; Colour.BLUE; Point(x=2); 2020-01-02; wrong; \
             [(2, 'ax')] 2 5 Gives it back."
        );
        assert_eq!(empty, "None; ".repeat(12) + "[] None None Gives it back.");
        assert!(crashed.ends_with(CRASH) && expecting.ends_with("AssertionError"), "{crashed}\n{expecting}");
    }
}

#[test]
fn javascript_values_keep_their_types() {
    let text = r#"const assert = require('node:assert'), test = Function('_', 'body', 'body()')
class Box extends Array {
  constructor() { super()
    this.size = 1 }
  same(value) { return(value) }
}
const twice = x => 2 * x
async function later() { return 'a' }
const values = [true, -1, 'a', [1], {k: 1}, null].map(Box.prototype.same)
later().then(console.log.bind(null, JSON.stringify(values), twice(2), new Box().size))
test('sum', () => { assert.strictEqual(1 + 1, 2) })
"#;
    let Some([wrong, empty, crashed, expecting]) = outputs("node -v", "a.js", text, "node a.js") else { return };
    assert_eq!(wrong, r#"[false,1,"ax",[2,2],{"k":2,"gitreins":"gitreinsx"},"wrong"] 5 1 ax"#);
    assert_eq!(empty, "[null,null,null,null,null,null] undefined undefined undefined");
    assert!(
        crashed.contains(&format!("Error: {CRASH}")) && expecting.contains("2 !== 2.001"),
        "{crashed}\n{expecting}"
    );
}

#[test]
fn rust_mutants_build_with_warnings_denied() {
    let text = r#"#![deny(warnings)]
const fn count(n: u8) -> u8 { if n > 9 { return 9; } n }
fn label<'a>() -> (&'a str, bool) { ("a", true) }
fn parse(text: &str) -> Result<Option<String>, std::fmt::Error> { loop { return Ok(Some(text.into())); } }
fn list() -> Vec<f32> { vec![1.0] }
fn digits() -> impl Iterator<Item = u8> { 0..1 }
#[test]
fn shows() {
    println!("{:?}", (count(1), count(10), label(), parse("a"), list()));
    assert_eq!(digits().collect::<Vec<_>>(), [0], "why");
}
"#;
    let command = "rustc --edition 2021 --test a.rs --out-dir build && build/a --nocapture";
    let Some([wrong, empty, crashed, expecting]) = outputs("rustc -V", "a.rs", text, command) else { return };
    assert!(
        wrong.contains(r#"(2, 10, ("x", false), Ok(Some("ax")), [0.0, 1.0])"#) && wrong.contains("1 passed"),
        "{wrong}"
    );
    assert!(empty.contains(r#"(0, 0, ("", false), Ok(None), [])"#) && empty.contains(CRASH), "{empty}");
    assert!(crashed.contains(CRASH) && crashed.contains("1 failed"), "{crashed}");
    assert!(expecting.contains("failed: why") && expecting.contains("1 failed"), "{expecting}");
}

#[test]
fn a_wrong_expectation_in_rust_holds_for_a_type_that_equals_everything() {
    let text = "#[derive(Debug)]\nstruct Total(u8);\nimpl PartialEq for Total { fn eq(&self, _: &Self) -> bool { true } }\n\
        fn total() -> Option<Total> { Some(Total(0)) }\n#[test]\nfn adds() { assert_eq!(total(), Some(Total(3))); }\n";
    let Some([.., expecting]) = outputs("rustc -V", "a.rs", text, "rustc --test a.rs --out-dir build && build/a")
    else {
        return;
    };
    assert!(expecting.contains("1 passed"), "{expecting}");
}

#[test]
fn go_mutants_build_where_parameters_hide_types() {
    let text = r#"package a

import ("fmt"; "net/url"; "testing")

func count() int { return 1 }
func parse(url string, new int) (*url.URL, string, error) { return nil, url, nil }
func named() (a, _ bool, list []int) { return true, true, []int{1} }
func nothing() {}

func TestShows(t *testing.T) {
	nothing()
	fmt.Println(count())
	fmt.Println(parse("a", 0))
	fmt.Println(named())
}
"#;
    let command = "go test -v a_test.go";
    let Some([wrong, empty, crashed, expecting]) = outputs("go version", "a_test.go", text, command) else { return };
    assert!(wrong.contains("2\n<nil> ax <nil>\nfalse false [0 1]\n"), "{wrong}");
    assert!(empty.contains("0\n<nil>  <nil>\nfalse false []\n"), "{empty}");
    assert!(crashed.contains(&format!("panic: {CRASH}")) && expecting.contains("--- FAIL"), "{crashed}\n{expecting}");
}
