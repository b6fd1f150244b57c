//! The same review in each language, with a test in the project's own framework.

use std::path::Path;

use super::*;

fn has(world: &World, probe: &str) -> bool {
    let works = world.program("sh").args(["-c", probe]).output().unwrap().status.success();
    if !works {
        skip_for_lack_of(&format!("`{probe}` to succeed"));
    }
    works
}

/// The last of `files` has `/ 3`. With `/ 2` it is proved, and with `/ 4` it fails the stored test.
#[track_caller]
fn proves_and_refutes(world: &World, files: &[(&str, &str)], command: &str, test: (&str, &str)) {
    start(world, "half halves a number", files);
    let (path, code) = files[files.len() - 1];
    world.write(path, code.replace("/ 3", "/ 2"));
    let test = json!({"cmd": command, "files": [{"path": test.0, "text": test.1}]});
    judge(world, PROVEN, [tries(test), rests_on_it("PASS")]).exits(0);
    assert_eq!(graded(world), ("proved".into(), vec![true, false, false]));
    world.write(path, code.replace("/ 3", "/ 4"));
    judge(world, PROVEN, []).exits(1).says("30").says("60");
}

#[test]
fn rust_with_a_private_function() {
    let mut world = world_with_rust();
    world.unset_env("CARGO_TARGET_DIR");
    let manifest = "[package]\nname = \"half\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let files = [("Cargo.toml", manifest), ("src/lib.rs", "fn half(n: i32) -> i32 {\n    n / 3\n}\n")];
    let test = "#[test]\nfn tried() {\n    assert_eq!(half(120), 60);\n}\n";
    proves_and_refutes(&world, &files, "cargo test -q --lib tried", ("src/lib.rs", test));
}

#[test]
fn javascript() {
    let world = World::new();
    let test = "const assert = require('node:assert');\nconst { half } = require('./half');
require('node:test')('half', () => assert.strictEqual(half(120), 60));\n";
    if has(&world, "node --version") {
        let files = [("half.js", "function half(n) {\n  return n / 3;\n}\nmodule.exports = { half };\n")];
        proves_and_refutes(&world, &files, "node --test tried.test.js", ("tried.test.js", test));
    }
}

#[test]
fn go() {
    let mut world = World::new();
    world.set_env("GOCACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("go"));
    world.set_env("GOTOOLCHAIN", "local");
    world.set_env("CGO_ENABLED", "0");
    let test = "package half\n\nimport \"testing\"\n
func TestTried(t *testing.T) {\n\tif got := Half(120); got != 60 {\n\t\tt.Errorf(\"got %d, want 60\", got)\n\t}\n}\n";
    if has(&world, "go build testing") {
        let code = "package half\n\nfunc Half(n int) int {\n\treturn n / 3\n}\n";
        let files = [("go.mod", "module example.com/half\n\ngo 1.18\n"), ("half.go", code)];
        proves_and_refutes(&world, &files, "go test -run Tried .", ("tried_test.go", test));
    }
}

#[test]
fn a_language_that_has_no_grammar_here() {
    let test = "got=$(sh half.sh 120) || exit\n[ \"$got\" = 60 ] || { echo \"got $got, want 60\"; exit 1; }\n";
    proves_and_refutes(&World::new(), &[("half.sh", "echo $(($1 / 3))\n")], "sh tried.sh", ("tried.sh", test));
}
