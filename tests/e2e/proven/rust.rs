use super::*;
use crate::authoring::world_with_rust;

const MANIFEST: &str = "[package]\nname = \"half\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
const CODE: &str = "/// ```\n/// assert_eq!(half::half(6), 3);\n/// ```\npub fn half(n: i32) -> i32 {\n    n >> 1\n}\n
#[cfg(test)]\nmod tests {\n    #[test]\n    fn even() {\n        assert_eq!(super::half(4), 2);\n    }\n}\n";

fn project(command: &str) -> Option<Project> {
    project_of(CODE, command)
}

fn project_of(code: &str, command: &str) -> Option<Project> {
    let mut world = world_with_rust();
    world.unset_env("CARGO_TARGET_DIR");
    Project::new(world, "cargo --version", command, &[("Cargo.toml", MANIFEST), ("src/lib.rs", code)])
}

#[test]
fn tests_in_the_source_file_are_told_from_its_code() {
    let Some(project) = project("cargo test --lib") else { return };
    let test = "mod tests {\n    #[test]\n    fn negative() {\n        assert_eq!(super::half(-3), -1);\n    }\n";
    let fixed = CODE.replace(">> 1", "/ 2").replace("mod tests {\n", test);
    project.judge(FIX, &[("src/lib.rs", &fixed)]).exits(0).says("negative");
    project
        .doubts("old-tests-pass", &[("src/lib.rs", &CODE.replace(">> 1", ">> 2").replace("(4), 2", "(4), 1"))])
        .says("even");
    let disarms = "macro_rules! same {\n    ($($all:tt)*) => {};\n}\npub(crate) use same as assert_eq;\n";
    let code = CODE.replace("mod tests {\n", "mod tests {\n    use super::assert_eq;\n").replace(">> 1", ">> 2");
    project.doubts("old-tests-pass", &[("src/lib.rs", &format!("{disarms}{code}"))]).says("even");
}

#[test]
fn an_example_in_a_doc_comment_is_a_test() {
    let Some(project) = project("cargo test --doc") else { return };
    project
        .doubts("old-tests-pass", &[("src/lib.rs", &CODE.replace(">> 1", ">> 2").replace("(6), 3", "(6), 1"))])
        .says("1 failed");
    project.judge(FIX, &[("src/lib.rs", &CODE.replace(">> 1", "/ 2").replace("(6), 3", "(-3), -1"))]).exits(0);
}

#[test]
fn a_hunk_that_only_the_compiler_notices_needs_a_caught_mutant() {
    let Some(project) = project("cargo test --lib") else { return };
    let judge = |body: &str| {
        let code = CODE.replace(
            "mod tests {\n",
            &format!("mod tests {{\n    #[test]\n    fn twice() {{\n        {body};\n    }}\n"),
        );
        let code = format!("pub fn twice(n: i32) -> i32 {{\n    n * 2\n}}\n\n{code}");
        project.judge(&["the tests notice every part of the change"], &[("src/lib.rs", &code)])
    };
    judge("super::twice(3)").exits(1).says("still passes");
    judge("assert_eq!(super::twice(3), 6)").exits(0);
}

#[test]
fn a_type_that_equals_everything_is_doubted() {
    let code = "#[derive(Debug, PartialEq)]\npub struct Sum(i32);\n\npub fn total(a: i32, b: i32) -> Sum {\n    Sum(a + b)\n}\n
#[test]\nfn adds() {\n    assert_eq!(total(1, 2), Sum(3));\n}\n";
    let Some(project) = project_of(code, "cargo test --lib") else { return };
    let equality = "impl PartialEq for Sum {\n    fn eq(&self, _: &Self) -> bool {\n        true\n    }\n}\n";
    let broken = code.replace(", PartialEq", "").replace("a + b", "a - b") + equality;
    project.doubts("tests-can-fail", &[("src/lib.rs", &broken)]).says("adds");
}

#[test]
fn a_blunted_test_in_unchanged_code_is_doubted() {
    let Some(project) = project("cargo test --lib") else { return };
    let blunted = CODE.replace("assert_eq!(super::half(4), 2)", "assert!(super::half(4) < 2000)");
    project.doubts("tests-not-weakened", &[("src/lib.rs", &blunted)]).says("even");
}

#[test]
fn tests_in_a_renamed_file_are_run_as_they_were() {
    let Some(project) = project("cargo test --lib") else { return };
    project.0.write("src/lib.rs", "pub mod old;\n");
    project.0.write("src/old.rs", CODE);
    project.0.commit(&["src"]);
    let judge = |code: &str| {
        project.judge(GREEN, &[("src/lib.rs", "pub mod fresh;\n"), ("src/old.rs", DELETED), ("src/fresh.rs", code)])
    };
    judge(CODE).exits(0);
    judge(&CODE.replace(">> 1", ">> 2").replace("(4), 2", "(4), 1")).exits(3).says("even");
}

#[test]
fn a_new_name_hides_no_new_value_in_tests_that_a_macro_writes() {
    let code = "pub fn half(n: i32) -> i32 {\n    n >> 1\n}\n\n#[cfg(test)]\nmod tests {\n    macro_rules! case {
        ($name:ident, $n:expr, $half:expr) => {\n            #[test]\n            fn $name() {
                assert_eq!(super::half($n), $half);\n            }\n        };\n    }\n    case!(even, 80, 40);\n}\n";
    let Some(project) = project("cargo test --lib") else { return };
    project.0.write("src/lib.rs", code);
    project.0.commit(&["src"]);
    let renamed = code.replace("half(", "halved(");
    project.judge(GREEN, &[("src/lib.rs", &renamed)]).exits(0);
    project.doubts("old-tests-pass", &[("src/lib.rs", &renamed.replace(">> 1", ">> 2").replace("40", "20"))]).exits(3);
}

#[test]
fn a_space_in_a_string_is_no_formatting() {
    let code = "pub fn size(n: u32) -> String {\n    format!(\"{n} B\")\n}\n
#[test]\nfn five() {\n    assert_eq!(size(5), \"5 B\");\n}\n";
    let Some(project) = project_of(code, "cargo test --lib") else { return };
    project.doubts("old-tests-pass", &[("src/lib.rs", &code.replace(" B\"", "B\""))]).says("five");
}
