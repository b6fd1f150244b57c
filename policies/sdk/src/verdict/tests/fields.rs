//! Items with a file and a quote, and replies recorded from SmolLM2-1.7B-Instruct on llama.cpp.

use super::{FakeRun, StandardVerdict, converse, judged, reply};

fn greeting() -> FakeRun {
    let run = FakeRun::new(&["greet logs a warning when the name is nil"]);
    run.written("a.rb", "def greet(x)\n  puts name\n  warn(x)\nend\n").written("a.js", "warn(`x`)\n")
}

fn item(fields: &str) -> String {
    format!(r#"{{"items":[{{"criterion":1,{fields},"status":"PASS"}}]}}"#)
}

#[test]
fn the_file_and_the_quote_join_the_detail() {
    for (fields, detail) in [
        (r#""file":"a.rb:3","quote":"warn(x)","detail":"It warns.""#, "It warns; a.rb:3: `warn(x)`"),
        (r#""file":"a.rb","quote":"`warn(x)`","detail":"""#, "a.rb:3: `warn(x)`"),
        (r#""file":"a.js","quote":"warn(`x`)","detail":"""#, "a.js:1: ```` warn(`x`) ````"),
        (r#""file":"a.rb","quote":"n/a","detail":"It warns.""#, "It warns."),
        (r#""file":"","quote":null,"detail":"`rake` exits 0.""#, "`rake` exits 0."),
    ] {
        let ruling = converse(&mut StandardVerdict::default(), &greeting(), &[reply(&item(fields))]);
        assert_eq!(ruling.findings[0].detail, detail);
    }
}

#[test]
fn fields_that_hold_nothing_are_no_evidence() {
    for fields in [
        r#""file":"a.rb","quote":"","detail":"""#,
        r#""file":"a.rb","quote":"not found","detail":"""#,
        r#""file":"a.rb","quote":"none","detail":"ok""#,
        r#""file":"a.rb","quote":"greet logs a warning when the name is nil","detail":"true""#,
        r#""file":"<path:line>","quote":"<the lines>","detail":"<what they do>""#,
        r#""file":"a.rb","quote":"puts name","detail":"It does not log a warning.""#,
    ] {
        assert_eq!(judged(&greeting(), &[&item(fields)]), "U", "{fields}");
    }
}

#[test]
fn recorded_replies() {
    let invents_a_criterion = r#"{"items":[{"criterion":1,"detail":"def add(a, b):\n    return a + b","status":"PASS"},"{"criterion":2,"detail":"def multiply(a, b):\n    return a * b","status":"PASS"}],"summary":"The modified calc.py file includes two new functions: add and multiply."}"#;
    let in_prose = "1. setAge throws IllegalArgumentException for a negative age\n\nTrue. The setAge method in the \
        User class throws an IllegalArgumentException when the age is negative.";
    let without_a_summary = r#"{"items":[{"criterion":1,"file":"calc.py","quote":"def multiply(a, b):","detail":"The work may be unfinished or wrong","status":"FAIL"}]}"#;
    for (criterion, text, wanted) in [
        ("calc.py defines multiply", invents_a_criterion, "U"),
        ("text.js exports a slugify function", r#"{"items":[{"criterion":1,"detail":"true","status":"PASS"}]}"#, "U"),
        ("setAge throws for a negative age", in_prose, "U"),
        ("calc.py defines multiply", without_a_summary, "F"),
        (
            "setAge throws IllegalArgumentException for a negative age",
            r#"{"items":[{"criterion":1,"detail":"setAge throws IllegalArgumentException for a negative age","status":"PASS"}]}"#,
            "U",
        ),
    ] {
        assert_eq!(judged(&FakeRun::new(&[criterion]), &[text]), wanted, "{text}");
    }
}
