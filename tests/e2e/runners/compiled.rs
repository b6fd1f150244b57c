//! `cargo test`, nextest, `go test`, ctest, and runners that leave JUnit XML in the tree.

use super::*;

const CRATE: (&str, &str) = ("Cargo.toml", "[package]\nname = 'units'\nversion = '0.1.0'\nedition = '2021'\n");
const LIBRARY: &str = "pub fn half(n: i32) -> i32 { n / 2 }
#[test] fn eight() { println!(\"test invented ... ok\"); assert_eq!(half(8), 4); }
#[test] fn zero() { assert_eq!(half(0), 0); }
";

#[test]
fn cargo_and_nextest_report() {
    for (program, command) in [("cargo", "cargo test -q --lib"), ("cargo-nextest", "cargo nextest run --no-fail-fast")]
    {
        let Some(world) = project(&[program], command, &[CRATE, ("src/lib.rs", LIBRARY)]) else { return };
        world.write("src/lib.rs", LIBRARY.replace("n / 2", "n / 4"));
        check_reports(&world, &["units::eight Failed", "units::zero Passed"], &["units::eight", "left: 2 right: 4"], 1);

        world.write("src/lib.rs", LIBRARY.replace("fn half", "fn halve"));
        assert!(explanation(&world).1.starts_with("src/lib.rs (src/lib.rs:2): error[E0425]"), "{command}");
        assert!(guard_results(&world).did_not_load && guard_results(&world).only_missing_names);
    }
}

#[test]
fn go_reports_and_prints_as_it_would() {
    let units = "package units\nfunc Half(n int) int { return n / 2 }\n";
    let tests = "package units
import \"testing\"
func TestHalf(t *testing.T) {
\tt.Run(\"zero\", func(t *testing.T) { t.Log(\"unseen\") })
\tt.Run(\"eight\", func(t *testing.T) { if Half(8) != 4 { t.Errorf(\"got %d\", Half(8)) } })
}
func TestFar(t *testing.T) { t.Skip() }
";
    let files =
        [("go.mod", "module units\n"), ("a/units.go", units), ("a/units_test.go", tests), ("b/b.go", "package b\n")];
    let Some(world) = project(&["go"], "go test -vet=off ./...", &files) else { return };
    world.write("a/units.go", units.replace("/ 2", "/ 4"));
    let all = ["units/a::TestFar Skipped", "units/a::TestHalf/eight Failed", "units/a::TestHalf/zero Passed"];
    check_reports(&world, &all, &["TestHalf/eight (a/units_test.go:3): units_test.go:5: got 2"], 2);
    world.run(&["guard", "--full"]).says("--- FAIL: TestHalf/eight").never_says("unseen").never_says("=== RUN");

    world.write("a/units.go", units.replace("Half", "Halve"));
    assert!(explanation(&world).1.contains("undefined: Half"));
    assert!(guard_results(&world).did_not_load && guard_results(&world).only_missing_names);
}

#[test]
fn ctest_reports() {
    let lists = "cmake_minimum_required(VERSION 3.21)\nproject(units NONE)\nenable_testing()\n\
                 add_test(NAME zero COMMAND true)\nadd_test(NAME eight COMMAND sh ${CMAKE_SOURCE_DIR}/eight.sh)\n";
    let files = [("CMakeLists.txt", lists), ("eight.sh", "true\n")];
    let Some(world) = project(&["ctest", "make"], "cmake -B build . && ctest --test-dir build", &files) else { return };
    world.write("eight.sh", "echo got 2; false\n");
    check_reports(&world, &["eight Failed", "zero Passed"], &["eight: "], 2);
}

/// The reports are as Maven's Surefire writes them.
#[test]
fn junit_files_count_only_if_the_command_wrote_them() {
    let script = r#"mkdir -p target/surefire-reports
[ "$(cat half)" = 4 ] || failure='<failure message="no">expected: 4 but was: 2
    at HalfTest.eight(HalfTest.java:9)</failure>'
echo "<testsuite><testcase classname='HalfTest' name='zero'><flakyFailure/></testcase>
<testcase classname='HalfTest' name='eight'>$failure</testcase></testsuite>" > target/surefire-reports/TEST-HalfTest.xml
[ -z "$failure" ]"#;
    let Some(world) = project(&[], "sh test.sh", &[("test.sh", script), ("half", "4")]) else { return };
    world.write("target/surefire-reports/TEST-Gone.xml", "<testsuite><testcase name='gone'/></testsuite>");
    world.write("half", "2");
    check_reports(
        &world,
        &["HalfTest::eight Failed", "HalfTest::zero Passed"],
        &["HalfTest::eight: expected: 4 but was: 2"],
        2,
    );
}
