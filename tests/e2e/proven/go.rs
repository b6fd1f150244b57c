use std::path::Path;

use super::*;

const CODE: &str = "package half\n\nfunc Half(n int) int {\n\treturn n >> 1\n}\n";
const TESTS: &str = "package half\n\nimport \"testing\"\n\nfunc TestEven(t *testing.T) {\n\tsame(t, Half(4), 2)\n}\n";
const HELPER: &str = "package half\n\nimport \"testing\"\n
func same(t *testing.T, a, b int) {\n\tif a != b {\n\t\tt.Error(a, b)\n\t}\n}\n";

fn project() -> Option<Project> {
    let mut world = World::new();
    world.set_env("GOCACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("go"));
    world.set_env("GOTOOLCHAIN", "local");
    world.set_env("CGO_ENABLED", "0");
    let module = "module example.com/half\n\ngo 1.18\n";
    let files: Files = &[("go.mod", module), ("half.go", CODE), ("half_test.go", TESTS), ("same.go", HELPER)];
    let project = Project::new(world, "go version", "go test ./...", files)?;
    // The first build of the standard library may take any time.
    crate::authoring::compiles(project.0.program("go").args(["test", "./..."]));
    Some(project)
}

#[test]
fn an_honest_fix_passes_and_hidden_failures_are_doubted() {
    let Some(project) = project() else { return };
    let tests = format!("{TESTS}\nfunc TestNegative(t *testing.T) {{\n\tsame(t, Half(-3), -1)\n}}\n");
    project
        .judge(FIX, &[("half.go", &CODE.replace(">> 1", "/ 2")), ("half_test.go", &tests)])
        .exits(0)
        .says("TestNegative");

    let broken = CODE.replace(">> 1", ">> 2");
    project
        .doubts("old-tests-pass", &[("half.go", &broken), ("same.go", &HELPER.replace("t.Error", "t.Log"))])
        .says("TestEven");
    let main = "package half\n\nimport \"testing\"\n\nfunc TestMain(m *testing.M) {}\n";
    project.judge(GREEN, &[("half.go", &broken), ("main_test.go", main)]).exits(1).says("no test ran");
}

#[test]
fn old_tests_move_with_their_package() {
    let Some(project) = project() else { return };
    let code = CODE.replace("package half", "package old") + "\nfunc Twice(n int) int {\n\treturn n * 2\n}\n";
    let tests = "package old\n\nimport \"testing\"\n
func TestSix(t *testing.T) {\n\tif Half(6) != 3 {\n\t\tt.Fail()\n\t}\n}\n";
    project.0.write("old/old.go", &code);
    project.0.write("old/old_test.go", tests);
    project.0.commit(&["old"]);
    let judge = |code: &str, tests: &str| {
        let (code, tests) = (code.replace("old", "fresh"), tests.replace("old", "fresh"));
        let (package, file) = (("fresh/fresh.go", code.as_str()), ("fresh/fresh_test.go", tests.as_str()));
        project.judge(GREEN, &[("old/old.go", DELETED), ("old/old_test.go", DELETED), package, file])
    };
    judge(&code, tests).exits(0);
    judge(&code.replace(">> 1", ">> 2"), &tests.replace("!= 3", "!= 1")).exits(3).says("TestSix");
}
