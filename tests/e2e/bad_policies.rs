//! Real components that misbehave or do not fit, and one from version 1 that must always fit.

use std::path::Path;
use std::sync::LazyLock;
use std::{fs, iter};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::authoring::{checkout, compiles, world_with_rust};
use crate::support::{BINARY, World, call, failing, passing, say, shell};

static MISBEHAVING: LazyLock<String> =
    LazyLock::new(|| built_fixture("misbehaving", include_str!("../fixtures/misbehaving.rs")));

/// Builds a policy from its one source file, and returns the component's path.
pub fn built_fixture(name: &str, source: &str) -> String {
    let (world, built) = (world_with_rust(), Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.wasm")));
    world.run(&["policy", "new", name]).exits(0);
    world.write(format!("{name}/src/lib.rs"), source);
    compiles(world.program(BINARY).args(["policy", "build", name]));
    let whole = tempfile::NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    fs::copy(world.repo.join(name).join("policy.wasm"), &whole).unwrap();
    whole.persist(&built).unwrap();
    built.to_str().unwrap().into()
}

/// As the gate, the misdeed leaves the run without a verdict. As a shadow, it is only recorded.
#[track_caller]
fn is_caught(misdeed: &str, cause: &str) {
    let shadow = shadow_after_a_fault(misdeed, cause);
    assert!(shadow["error"].as_str().is_some_and(|error| error.contains(cause)), "{shadow}");
}

/// Checks the fault as the gate, and returns the record of the same policy as a shadow of a pass.
#[track_caller]
fn shadow_after_a_fault(misdeed: &str, cause: &str) -> Value {
    let (world, setting) = (World::new(), format!("misbehaving.does={misdeed}"));
    let gated = world.judge_with(&["--policy", &MISBEHAVING, "--set", &setting], [passing()]);
    gated.exits(3).says("the policy misbehaving (").says(cause);
    assert_eq!(world.stored()["reason"], "policy_fault");

    world.judge_with(&["--shadow", &MISBEHAVING, "--set", &setting], [passing()]).exits(0);
    let shadow = world.stored()["shadows"][0].take();
    assert!(shadow["outcome"].is_null(), "{shadow}");
    shadow
}

#[test]
fn left_alone_the_fixture_passes_anything_but_not_as_a_shadow() {
    let (world, harmless) = (World::new(), ["--set", "misbehaving.does=nothing"]);
    world.judge_with(&[&["--policy", &MISBEHAVING], &harmless[..]].concat(), [failing()]).exits(0);
    world.judge_with(&[&["--shadow", &MISBEHAVING], &harmless[..]].concat(), [failing()]).exits(1);
    assert_eq!(world.stored()["shadows"][0]["outcome"], "COMPLETE");
}

#[test]
fn an_endless_loop_runs_out_of_fuel() {
    is_caught("loop", "ran out of fuel");
}

#[test]
fn endless_recursion_is_stopped() {
    is_caught("recurse", "may recurse without end");
    is_caught("recurse-with-a-buffer", "may recurse without end");
}

#[test]
fn memory_is_bounded() {
    is_caught("allocate", "the limit is 256 MiB");
}

#[test]
fn a_trap_in_any_role_is_reported_with_what_the_policy_printed() {
    is_caught("trap", "this is the end");
    is_caught("trap-in-budget", "no turn for you");
    is_caught("exit", "it called exit");
    let flags = ["--policy", &MISBEHAVING, "--set", "misbehaving.does=trap-in-configure"];
    World::new().judge_with(&flags, [passing()]).exits(2).says("misbehaving").says("no settings please me");
}

#[test]
fn calls_to_the_host_are_bounded() {
    is_caught("loop-on-imports", "called the host too often");
    is_caught("loop-on-output", "called the host too often");
}

#[test]
fn malformed_answers_are_faults() {
    is_caught("answer-for-a-phantom", "it answered for criterion 9, but the task has 3");
    is_caught("answer-for-zero", "it answered for criterion 0");
    is_caught("answer-twice", "it answered twice for criterion 1");
    is_caught("route-a-phantom", "it answered for criterion 9");
    is_caught("route-too-few", "it gave 0 routes");
    is_caught("score-nan", "its score is not between 0 and 1");
}

/// A shadow runs no command, so it does not get as far as asking again.
#[test]
fn asking_twice_for_a_command_is_a_fault() {
    let shadow = shadow_after_a_fault("repeat-a-command", "it asked again for the command `true`");
    assert!(shadow["diverged"].to_string().contains("it would have run `true`"), "{shadow}");
}

#[test]
fn a_huge_answer_is_refused() {
    is_caught("answer-hugely", "its answer is larger than 1 MiB");
}

#[test]
fn a_case_shows_the_policys_output_and_passes_a_fault_only_by_name() {
    let world = World::new();
    let test = |does: &str, expect: &str| {
        let case =
            format!("task: {{criteria: [it works]}}\nsettings: {{does: {does}}}\nreplies: [Yes.]\nexpect: {expect}");
        world.write("cases/one.yaml", case);
        world.run(&["policy", "test", "--policy", &MISBEHAVING])
    };
    test("nothing", "{outcome: INCOMPLETE}").exits(1).says("stderr: planning to nothing");
    test("answer-twice", "{outcome: UNOBTAINED}").exits(1).says("a policy broke");
    test("answer-twice", "{outcome: UNOBTAINED, reason: policy_fault}").exits(0);
}

#[test]
fn what_is_no_policy_is_refused_before_any_spend() {
    let importing = |name: &str| format!(r#"(component (import "{name}" (instance (export "f" (func)))))"#);
    let exporting = |name: &str| format!(r#"(component (instance $i) (export "{name}" (instance $i)))"#);
    let texts = [
        (importing("wasi:filesystem/preopens@0.2.0"), "it imports wasi:filesystem/preopens@0.2.0"),
        (importing("wasi:sockets/tcp@0.2.0"), "no files, sockets"),
        ("(module)".into(), "core WebAssembly module"),
        (importing("gitreins:policy/facts@1.1.0"), "upgrade gitreins-host"),
        (exporting("gitreins:policy/verdict@2.0.0"), "built for gitreins:policy/verdict@2.0.0"),
        (exporting("gitreins:policy/review@1.0.0"), "upgrade gitreins-host"),
        (exporting("gitreins:policy/about@1.0.0"), "fills no role"),
        ("(component)".into(), "does not export"),
    ];
    let cut_short = (V1[..V1.len() / 2].to_vec(), "does not compile");
    let world = World::new();
    for (bytes, cause) in
        texts.into_iter().map(|(text, cause)| (wat::parse_str(text).unwrap(), cause)).chain([cut_short])
    {
        world.write("build/odd.wasm", bytes);
        world.judge_with(&["--policy", "build/odd.wasm"], [passing()]).exits(2).says("build/odd.wasm").says(cause);
        assert!(world.model.requests().is_empty());
        world.run(&["policy", "pin", "build/odd.wasm"]).exits(2).says(cause);
        world.judge_with(&["--shadow", "build/odd.wasm", "--set", "odd.size=1"], [passing()]).exits(0).says(cause);
    }
}

const V1: &[u8] = include_bytes!("../fixtures/v1.wasm");

#[test]
fn a_version_1_component_keeps_working() {
    let digest = "491894a846f0aac27a34c3d8ea1cb33cbe2f477653385d4387f09ef8780b78c7";
    assert_eq!(hex::encode(Sha256::digest(V1)), digest, "never rebuild v1.wasm; mend the host");
    let (world, path) = (World::new(), checkout().join("tests/fixtures/v1.wasm"));
    let flags = ["--policy", path.to_str().unwrap()];
    world.judge_with(&flags, [shell("stop")]).exits(3).says("a note from v1").says("v1 only repeats");
    assert_eq!([&world.stored()["reason"], &world.stored()["summary"]], ["v1_stop", "salvaged after v1_stop"]);

    let record = call("record_finding", json!({"criterion": 2, "status": "PASS", "detail": "seen"}));
    world.judge_with(&flags, [shell("ls"), record, say("no"), say("yes")]).exits(0);
    let told = ["a hint", "a nudge", "a refusal", "a retry"].map(|what| format!("{what} from v1"));
    assert!(iter::once("Say yes to v1.".into()).chain(told).all(|text: String| world.model.saw(&text)));
    let stored = world.stored();
    let details = [&stored["items"][0]["detail"], &stored["items"][2]["detail"]];
    let repository = "task T Add subtract; reply tokens 16384; modified README.md; \
        diff ends +Use subtract(a, b) to take b from a.; shown true; \
        paths .gitignore .gitreins/config.yaml README.md src/calc.py test.sh; src is a directory; was # Calc; \
        found on line 3";
    assert_eq!(details[0], repository);
    let progress = "criteria done hello; model refused a refusal from v1; model done recorded criterion 2; \
        claim 2 PASS; earlier UNOBTAINED";
    assert!(details[1].as_str().is_some_and(|it| it.starts_with("turns 4") && it.ends_with(progress)), "{details:?}");
    assert_eq!(stored["score"], 0.75);
}
