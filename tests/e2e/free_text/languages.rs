use std::path::Path;

use super::*;

const HALVES: &str = "half(8) returns 4, and an odd number is an error";

fn has(world: &World, probe: &str) -> bool {
    let works = world.program("sh").args(["-c", probe]).output().unwrap().status.success();
    if !works {
        skip_for_lack_of(&format!("`{probe}` to succeed"));
    }
    works
}

/// Makes `files` the whole project, and commits them.
fn start(world: &World, criterion: &str, files: &[(&str, &str)]) {
    world.git(&["rm", "-qrf", "src", "test.sh"]);
    world.write(".gitignore", world.read(".gitignore") + "/target/\nCargo.lock\n");
    files.iter().for_each(|(path, text)| world.write(path, text));
    world.git(&["add", "."]);
    world.git(&["commit", "-qm", "Start"]);
    world.set_criteria(&[criterion]);
}

/// `code` divides by 2. With that it is proved; then, dividing by 4, it fails the stored check for no tokens.
#[track_caller]
fn proves_and_refutes(world: &World, path: &str, code: &str, check: Step) {
    world.write(path, code);
    let has_an_example = world.read(".gitreins/tasks.yaml").contains("(8) returns 4");
    let script = [check].into_iter().chain(has_an_example.then(no_version)).chain([nothing_else()]);
    judge_set(world, &[], script.collect()).exits(0);
    let (grade, exits) = graded(world);
    assert!(grade == "proved" && exits[0] == 0 && exits.last() != Some(&0), "{grade} {exits:?}");
    assert!(!world.model.request(0).mentions("/ 2"));
    world.write(path, code.replace("/ 2", "/ 4"));
    judge(world, []).exits(1).says("where the criterion asks");
}

fn halves(returning: &str, raising: &str, error: &str) -> Step {
    check_of(json!([{"call": returning, "returns": "4"}, {"call": raising, "raises": error}]))
}

fn commands(invocation: &str) -> Step {
    check_of(json!([
        {"command": format!("{invocation} 8"), "exit": 0, "prints": "4"},
        {"command": invocation, "exit": 2, "includes": "usage"},
    ]))
}

/// `code` halves. Code that gives the example's result for any number is told from it by way of `code` as the version.
#[track_caller]
fn looks_past_the_example(world: &World, path: &str, preamble: &str, code: &str, call: &str) {
    let script = || vec![check(&[(call, "4")]), version(code)];
    world.write(path, format!("{preamble}{code}"));
    judge_set(world, &[], script().into_iter().chain([nothing_else()]).collect()).exits(0).says("on 4 more calls");
    let only_the_example = code.replace("n / 2", "n - n + 4").replace("Half(n-2) + 1", "4");
    world.write(path, format!("{preamble}{only_the_example}"));
    let script = script().into_iter().chain([say("Answer: 3")]).collect();
    judge_set(world, &["reuse=false"], script).exits(1).says("(7)");
}

#[test]
fn a_models_version_runs_in_each_language() {
    let code = "pub fn half(n: i32) -> Option<i32> {\n    Some(n / 2)\n}\n";
    looks_past_the_example(&rust(HALVES, ("src/lib.rs", "")), "src/lib.rs", "", code, "half(8).unwrap()");
    if let Some(world) = go("Half(8) returns 4") {
        let code = "func Half(n int) int {\n\tif n < 2 {\n\t\treturn n / 2\n\t}\n\treturn Half(n-2) + 1\n}\n";
        looks_past_the_example(&world, "half.go", "package maths\n\n", code, "maths.Half(8)");
    }
    let world = World::new();
    if has(&world, "node --version") {
        start(&world, HALVES, &[]);
        let code = "export function half(n) {\n  return Math.floor(n / 2);\n}\n";
        looks_past_the_example(&world, "half.mjs", "", code, "half(8)");
    }
}

#[test]
fn python_in_a_package() {
    let world = World::new();
    let files = [("lib/maths/__init__.py", ""), ("lib/maths/errors.py", "class Odd(ValueError):\n    pass\n")];
    start(&world, HALVES, &files);
    let code = "\u{feff}from .errors import Odd\r\n\r\nasync def half(n):\r\n\tif n % 2:\r\n\t\traise Odd(n)\r\n\treturn n // 2\r\n";
    proves_and_refutes(&world, "lib/maths/it's.py", code, halves("half(8)", "half(3)", "ValueError"));
}

#[test]
fn javascript_in_both_kinds_of_module() {
    let body = "(n) {\n  if (n % 2) throw new RangeError('odd');\n  return n / 2;\n}\n";
    for (path, code) in [
        ("half.mjs", format!("export async function half{body}")),
        ("half.js", format!("module.exports = {{ half }};\nfunction half{body}")),
        ("half.cjs", "exports.half = (n) => n % 2 ? new Array(-1) : n / 2;\n".into()),
    ] {
        let world = World::new();
        if has(&world, "node --version") {
            start(&world, HALVES, &[]);
            proves_and_refutes(&world, path, &code, halves("half(8)", "half(3)", "RangeError"));
        }
    }
}

#[test]
fn an_export_without_a_name_leaves_undefined_alone() {
    let world = World::new();
    if has(&world, "node --version") {
        start(&world, HALVES, &[]);
        let code = "module.exports = { half };\nfunction half(n) { return n / 2 }\n";
        let cases =
            json!([{"call": "half(8)", "returns": "4"}, {"call": "half(8).error === undefined", "returns": "true"}]);
        proves_and_refutes(&world, "half.js", code, say(json!({"about": "behaviour", "cases": cases}).to_string()));
    }
}

#[test]
fn a_class_is_checked_after_a_setup() {
    let world = World::new();
    if has(&world, "node --version") {
        start(&world, "a Box gives half of its size", &[]);
        let code =
            "export class Box {\n  constructor(size) { this.size = size }\n  half() { return this.size / 2 }\n}\n";
        let cases = json!([{"call": "box.half()", "returns": "4"}]);
        let reply = json!({"about": "behaviour", "setup": "const box = new Box(8)", "cases": cases});
        proves_and_refutes(&world, "box.mjs", code, say(reply.to_string()));
    }
}

fn rust(criterion: &str, root: (&str, &str)) -> World {
    let mut world = world_with_rust();
    world.unset_env("CARGO_TARGET_DIR");
    let manifest = "[package]\nname = \"half-it\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    start(&world, criterion, &[("Cargo.toml", manifest), root]);
    world
}

#[test]
fn rust_with_a_private_function() {
    let world = rust(HALVES, ("src/lib.rs", "#![deny(warnings)]\n"));
    let code = "#![allow(dead_code)]\nfn half(n: i32) -> Result<i32, String> {\n    \
        if n % 2 == 0 { Ok(n / 2) } else { Err(\"odd\".into()) }\n}\n";
    proves_and_refutes(&world, "src/lib.rs", code, halves("half(8).unwrap()", "half(3)", "odd"));
}

#[test]
fn rust_that_does_not_compile_proves_nothing() {
    let world = rust("half halves", ("src/lib.rs", ""));
    world.write("src/lib.rs", "pub fn half(n: i32) -> i32 {\n    n / 2\n}\n");
    let mistyped = || check(&[("half(\"8\")", "4")]);
    judge_set(&world, &["lowest_grade=proved"], vec![mistyped(), mistyped()]).exits(3);
    assert!(world.model.request(1).mentions("mismatched types"));
}

#[test]
fn a_rust_command_line() {
    let world = rust("half-it 8 prints 4", ("src/main.rs", "fn main() {}\n"));
    let code = "fn main() {\n    let Some(n) = std::env::args().nth(1) else { eprintln!(\"usage\"); std::process::exit(2) };\n    \
        println!(\"{}\", n.parse::<i32>().unwrap() / 2);\n}\n";
    proves_and_refutes(&world, "src/main.rs", code, commands("half-it"));
}

fn go(criterion: &str) -> Option<World> {
    let mut world = World::new();
    world.set_env("GOCACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("go"));
    world.set_env("GOTOOLCHAIN", "local");
    world.set_env("CGO_ENABLED", "0");
    has(&world, "go version").then(|| {
        start(&world, criterion, &[("go.mod", "module example.com/maths\n\ngo 1.18\n")]);
        // The first build of the standard library may take any time.
        compiles(world.program("go").args(["build", "testing", "testing/internal/testdeps"]));
        world
    })
}

#[test]
fn go_with_an_error_as_its_second_value() {
    let Some(world) = go("Half(8) returns 4, and an odd number is an error") else { return };
    let code = "package maths\n\nimport \"errors\"\n\nfunc Half(n int64) (int64, error) {\n\tif n%2 != 0 {\n\t\t\
        return 0, errors.New(\"odd\")\n\t}\n\treturn n / 2, nil\n}\n";
    proves_and_refutes(&world, "pkg/half.go", code, halves("maths.Half(8)", "Half(int64(math.Sqrt(9)))", "error"));
}

#[test]
fn a_go_check_imports_what_it_uses_and_no_more() {
    let Some(world) = go("Half halves a big number") else { return };
    let code = "package maths\n\nimport \"math/big\"\n\nfunc Half(n *big.Int) int64 {\n\treturn n.Int64() / 2\n}\n";
    let setup = "import (\n\t\"unicode/utf8\"\n\t\"container/list\"\n\t\"example.com/maths\"\n)\n\
        n := int64(utf8.RuneCountInString(\"in time.\"))";
    let cases = json!([{"call": "maths.Half(big.NewInt(n))", "returns": "4"}]);
    let reply = json!({"about": "behaviour", "setup": setup, "cases": cases});
    proves_and_refutes(&world, "half.go", code, say(reply.to_string()));
}

#[test]
fn a_go_command_line() {
    let Some(world) = go("half 8 prints 4") else { return };
    let code = "package main\n\nimport (\n\t\"fmt\"\n\t\"os\"\n\t\"strconv\"\n)\n\nfunc main() {\n\tif len(os.Args) < 2 {\n\t\t\
        println(\"usage\")\n\t\tos.Exit(2)\n\t}\n\tn, _ := strconv.Atoi(os.Args[1])\n\tfmt.Println(n / 2)\n}\n";
    proves_and_refutes(&world, "cmd/half/main.go", code, commands("half"));
}

#[test]
fn scripts_are_checked_through_their_command_line() {
    let python = "import sys\nif len(sys.argv) < 2:\n    print('usage', file=sys.stderr)\n    sys.exit(2)\nprint(int(sys.argv[1]) // 2)\n";
    let shell = "#!/usr/bin/env sh\n[ $# = 1 ] || { echo usage >&2; exit 2; }\necho $(($1 / 2))\n";
    for (path, code, invocation) in [("half.py", python, "python3 half.py"), ("bin/half", shell, "sh bin/half")] {
        let world = World::new();
        start(&world, "the program prints half of its argument", &[]);
        proves_and_refutes(&world, path, code, commands(invocation));
    }
}
