//! As much of GitHub's runner as the steps of `action.yml` need.

use std::fs;
use std::path::Path;
use std::process::Command;

use gitreins_project::yaml;
use serde_json::Value;

use super::checkout;
use crate::support::World;

fn action() -> Value {
    yaml::parse("action.yml", &fs::read_to_string(checkout().join("action.yml")).unwrap()).unwrap().to_json()
}

pub fn steps() -> Vec<Value> {
    action()["runs"]["steps"].as_array().unwrap().clone()
}

/// The steps that run when the workflow names a binary.
pub fn steps_that_judge() -> Vec<Value> {
    steps().into_iter().filter(|step| step["if"] == "inputs.install-only != 'true'").collect()
}

/// A step's script, whose runner keeps its files in `temporary`. An input that is not `given` has its default.
pub fn command(world: &World, step: &Value, temporary: &Path, given: &[(&str, &str)]) -> Command {
    let mut bash = world.program("bash");
    bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"].as_str().unwrap()]);
    let inputs = &action()["inputs"];
    for (variable, expression) in step["env"].as_object().into_iter().flatten() {
        let name = expression.as_str().unwrap().trim_matches(['$', '{', '}', ' ']);
        let value = given.iter().rfind(|(known, _)| *known == name).map(|(_, value)| *value);
        bash.env(variable, value.or_else(|| inputs[name.strip_prefix("inputs.")?]["default"].as_str()).expect(name));
    }
    bash.envs([
        ("GITHUB_BASE_REF", "main"),
        ("GITHUB_SERVER_URL", "http://127.0.0.1"),
        ("GITHUB_REPOSITORY", "owner/calc"),
    ]);
    bash.env("GITHUB_ACTION_PATH", checkout()).env("RUNNER_TEMP", temporary);
    let files = [("GITHUB_EVENT_PATH", "event.json"), ("GITHUB_OUTPUT", "outputs"), ("GITHUB_STEP_SUMMARY", "summary")];
    bash.envs(files.map(|(name, file)| (name, temporary.join(file))));
    bash
}
