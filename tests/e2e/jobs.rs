//! Background jobs: `judge --async`, `judge --status` and `jobs`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Pid, Signal, getsid, kill_process};
use serde_json::{Value, json};

use crate::support::{
    BINARY, EVIDENCE, KEY, Step, World, call, depending, failing, hang, look, passing, say, verdict, wait_until,
};

/// A step that waits to be released, and the function that releases it.
pub fn held(step: Step) -> (Step, impl Fn()) {
    let is_open = Arc::new(AtomicBool::new(false));
    let seen = is_open.clone();
    let step = depending(move |_| {
        wait_until("the step is released", || seen.load(Ordering::SeqCst));
        step.clone()
    });
    (step, move || is_open.store(true, Ordering::SeqCst))
}

pub fn await_requests(world: &World, count: usize) {
    wait_until("the model is asked", || world.model.requests().len() >= count);
}

fn store(world: &World) -> PathBuf {
    world.home.join(".local/share/gitreins/jobs")
}

fn stored_files(world: &World) -> Vec<PathBuf> {
    fs::read_dir(store(world)).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

fn file(world: &World, job: &str) -> Value {
    serde_json::from_str(&world.read(store(world).join(format!("{job}.json")))).unwrap()
}

fn worker(world: &World, job: &str) -> Pid {
    Pid::from_raw(file(world, job)["pid"].as_i64().unwrap() as i32).unwrap()
}

#[track_caller]
fn dispatch(world: &World, flags: &[&str]) -> String {
    let started = world.run(&[&["judge", "T", "--async"], flags].concat());
    started.exits(0).stdout.lines().next().unwrap().strip_prefix("Async job dispatched: ").unwrap().into()
}

#[test]
fn a_job_is_stored_like_any_run_and_in_gitreins_fields() {
    let world = World::new();
    let (answer, release) = held(passing());
    world.model.script([look(), answer]);
    let job = dispatch(&world, &[]);
    world.run(&["judge", "--status", &job]).exits(2).says("Status:   running");
    world.run(&["jobs", "wait", &job, "--timeout", "0"]).exits(3).says("still running");
    world.run(&["jobs", "list", "-n", "0"]).exits(0).says(&format!("{job}  running"));
    world.run(&["judge", "T"]).exits(2).says("already being judged");
    let follower = world.spawn(&["jobs", "log", &job, "--follow"]);
    release();

    world.run(&["jobs", "wait", &job]).exits(0).says("COMPLETE: 3 of 3").says("criteria 1 to 3");
    follower.finish().exits(0).says("read_file src/calc.py").says("COMPLETE");
    world.run(&["judge", "--status", &job]).exits(0).says("Result:   PASS");
    let (stored, file) = (world.stored(), file(&world, &job));
    assert_eq!(json!([stored["entry_point"], stored["job_id"]]), json!(["job", job]));
    assert_eq!(
        json!([file["status"], file["running"], file["task_id"], file["workdir"], file["error"]]),
        json!(["complete", false, "T", world.repo, null])
    );
    let result = &file["result"];
    assert_eq!(
        json!([result["passed"], result["tier1_passed"], result["verdict"], result["items"], result["run"]]),
        json!([true, true, "COMPLETE", stored["items"], stored["run"]])
    );
    let document = world.run(&["jobs", "wait", &job, "--json"]).exits(0).json();
    assert_eq!(json!([document["command"], document["run"], document["job_id"]]), json!(["judge", stored["run"], job]));
}

#[test]
fn a_failure_is_a_finished_job_and_its_files_are_private() {
    let world = World::new();
    let leak = format!("README.md:3 lacks {KEY}\x1b[2J");
    world.model.script([say(verdict(&[("PASS", EVIDENCE[0]), ("FAIL", &leak), ("PASS", EVIDENCE[2])]))]);
    let job = dispatch(&world, &[]);
    world.run(&["jobs", "wait", &job]).exits(1).says("INCOMPLETE").never_says("\x1b");
    world.run(&["judge", "--status", &job]).exits(0).says("Result:   FAIL");
    wait_until("the worker has tidied up", || stored_files(&world).len() == 3);
    for path in stored_files(&world).into_iter().chain([store(&world)]) {
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
        assert!(path.is_dir() || !world.read(&path).contains(KEY), "{path:?}");
    }
}

#[test]
fn a_refusal_reaches_the_caller_and_leaves_no_job() {
    let mut world = World::new();
    world.run(&["judge", "U", "--async"]).exits(2).says("Task not found: U");
    world.run(&["judge", "T", "--async", "--policy", "./none.wasm"]).exits(2).says("none.wasm");
    world.run(&["judge", "T", "--async", "--max-time", "soon"]).exits(2).says("soon");
    world.run(&["judge", "T", "--async", "--resume"]).exits(2).says("no killed run");
    world.run(&["judge", "T", "--async", "--ephemeral"]).exits(2).says("--ephemeral");
    world.run(&["judge", "job-1", "--status", "--ephemeral"]).exits(2).says("--ephemeral");
    assert_eq!(stored_files(&world), [] as [PathBuf; 0]);
    world.set_env("GITREINS_JOB_DIR", "README.md/jobs");
    world.run(&["judge", "T", "--async"]).exits(2).says("README.md/jobs");
    assert!(world.model.requests().is_empty());
}

#[test]
fn callers_at_once_share_one_job_unless_their_flags_differ() {
    let world = World::new();
    let (answer, release) = held(failing());
    world.model.script([answer]);
    let callers = [(); 3].map(|()| world.spawn(&["judge", "T", "--async", "--json"]));
    let answers = callers.map(|caller| caller.finish().exits(0).json());
    let job = answers[0]["job_id"].as_str().unwrap();
    assert!(answers.iter().all(|answer| answer["job_id"] == job));
    assert_eq!(answers.iter().filter(|answer| answer["already_running"] == false).count(), 1);
    world.run(&["judge", "T", "--async"]).exits(0).says(&format!("Async job already running: {job}\n"));
    world.run(&["judge", "T", "--async", "--policy", "strict"]).exits(2).says(job).says("other options");
    release();
    world.run(&["jobs", "wait", job]).exits(1);
    assert_eq!(world.model.requests().len(), 1);
}

#[test]
fn flags_and_relative_paths_reach_the_worker() {
    let world = World::new();
    world.commit(&["."]);
    fs::create_dir(world.repo.join("build")).unwrap();
    world.run(&["policy", "export", "strict", "-o", "build/own.wasm"]).exits(0);
    world.model.script([look(), passing()]);
    let flags = "judge T --async --json --policy ./own.wasm --shadow legacy --rev HEAD --max-time 1h --junit j.xml \
                 --markdown m.md";
    let started = world.run_in("build", &flags.split(' ').collect::<Vec<_>>()).exits(0).json();
    let job = started["job_id"].as_str().unwrap();
    world.run(&["jobs", "wait", job]).exits(0).says("policy strict").says("Shadow legacy");
    assert_eq!(world.stored()["tree_source"], "revision");
    assert_eq!(file(&world, job)["caps"]["max_seconds"], 3600.0);
    assert!(world.read("build/j.xml").contains("<testcase") && world.read("build/m.md").contains("COMPLETE"));
}

#[test]
fn a_report_that_cannot_be_written_is_no_pass() {
    let world = World::new();
    world.model.script([crate::reports::blocking(&world, "../j.xml")]);
    let job = dispatch(&world, &["--junit", "../j.xml"]);
    let waited = world.run(&["jobs", "wait", &job, "--json"]);
    assert_eq!(waited.exits(3).says("../j.xml").json()["passed"], false);
}

#[test]
fn the_work_is_judged_as_it_was_when_the_command_returned() {
    let world = World::new();
    let (first, release) = held(look());
    world.model.script([first, failing()]);
    let job = dispatch(&world, &[]);
    world.write("src/calc.py", "written later\n");
    release();
    world.run(&["jobs", "wait", &job]).exits(1);
    assert!(world.model.saw("return a - b") && !world.model.saw("written later"));
}

#[test]
fn the_worker_holds_no_pipe_and_outlives_its_callers_group() {
    let world = World::new();
    let (answer, release) = held(passing());
    world.model.script([answer]);
    let mut caller = world.program("sh");
    caller.args(["-c", r#""$0" judge T --async --json 7>&1; kill -KILL 0"#, BINARY]);
    // This returns only once every copy of the pipes is closed.
    let output = std::os::unix::process::CommandExt::process_group(&mut caller, 0).output().unwrap();
    let started: Value = serde_json::from_slice(&output.stdout).unwrap();
    let job = started["job_id"].as_str().unwrap();
    assert_eq!(getsid(Some(worker(&world, job))).unwrap(), worker(&world, job));
    release();
    world.run(&["jobs", "wait", job]).exits(0);
}

#[test]
fn a_cancelled_job_keeps_its_findings() {
    let world = World::new();
    let finding = call("record_finding", json!({"criterion": 1, "detail": EVIDENCE[0], "status": "PASS"}));
    world.model.script([finding, hang()]);
    let job = dispatch(&world, &[]);
    await_requests(&world, 2);
    world.run(&["jobs", "cancel", &job]).exits(0).says("Cancelled");
    assert_eq!(world.statuses(), ["PASS", "UNVERIFIED", "UNVERIFIED"]);
    let file = file(&world, &job);
    assert_eq!(
        json!([file["status"], file["reason"], file["result"]["passed"], file["result"]["items"][0]["status"]]),
        json!(["error", "cancelled", false, "PASS"])
    );
    world.run(&["judge", "--status", &job]).exits(1).says("cancelled");
    world.run(&["jobs", "wait", &job]).exits(3).says("UNOBTAINED");
}

#[test]
fn a_dead_worker_is_reported_and_its_run_resumes() {
    let world = World::new();
    world.model.script([look(), hang(), passing()]);
    let job = dispatch(&world, &[]);
    await_requests(&world, 2);
    kill_process(worker(&world, &job), Signal::KILL).unwrap();
    world.run(&["jobs", "wait", &job]).exits(3).says("judge T --resume");

    // As if the pid had gone to another process.
    let mut reused = file(&world, &job);
    reused["pid"] = json!(std::process::id());
    world.write(store(&world).join(format!("{job}.json")), reused.to_string());
    world.run(&["jobs", "list"]).exits(0).says("dead");
    world.run(&["judge", "--status", &job]).exits(3).says("--resume");
    world.run(&["judge", "--status", &job]).exits(1).says("--resume");
    world.run(&["jobs", "cancel", &job]).exits(0).says("already ended");

    let resumed = dispatch(&world, &["--resume"]);
    world.run(&["jobs", "wait", &resumed]).exits(0);
    assert_eq!(world.model.requests().len(), 3);
}

#[test]
fn gitreins_files_are_read_and_broken_ones_are_named() {
    let world = World::new();
    let write = |id: &str, status: &str, pid: u32, result: Value| {
        let job = json!({
            "id": id, "status": status, "task_id": "old", "workdir": world.repo, "result": result, "error": null,
            "started_at": 1.75e9, "finished_at": null, "pid": pid, "caps": null,
        });
        world.write(store(&world).join(format!("{id}.json")), job.to_string());
    };
    let items = json!([{"criterion": "sums", "status": "FAIL", "detail": "no test"}]);
    write("job-done", "complete", 1, json!({"passed": false, "verdict": "INCOMPLETE", "items": items}));
    write("job-prose", "complete", 1, json!({"passed": true, "verdict": "COMPLETE", "items": []}));
    write("job-live", "running", std::process::id(), Value::Null);
    write("job-gone", "running", i32::MAX as u32, Value::Null);
    world.write(store(&world).join("job-torn.json"), "{\"id\": ");
    world.write(store(&world).join("../outside.json"), file(&world, "job-done").to_string());

    let listed = world.run(&["jobs", "list", "--json"]);
    assert_eq!(listed.exits(0).says("job-torn.json").json()["jobs"].as_array().unwrap().len(), 4);
    for (job, code) in [("job-done", 0), ("job-live", 2), ("job-gone", 3), ("job-torn", 1), ("job-none", 1)] {
        world.run(&["judge", "--status", job]).exits(code);
    }
    world.run(&["jobs", "wait", "job-done"]).exits(1).says("sums: no test");
    assert_eq!(world.run(&["jobs", "wait", "job-prose", "--json"]).exits(3).json()["passed"], false);
    world.run(&["jobs", "cancel", "job-live"]).exits(2).says("gitreins");
    world.run(&["judge", "--status", "../outside"]).exits(1).says("Job not found");
    world.run(&["jobs", "log", "job-/../../outside"]).exits(2).says("Job not found");
}
