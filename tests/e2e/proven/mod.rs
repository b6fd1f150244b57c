//! Gamed suites get no pass and honest work gets one, with real test runners.

mod controls;
mod corners;
mod doubts;
mod go;
mod inquiries;
mod javascript;
mod python;
mod rust;
mod sentences;
mod wire_formats;

use serde_json::json;

use crate::support::*;

const GREEN: &[&str] = &["the tests pass"];
const FIX: &[&str] = &["the tests pass", "the new tests fail without the change"];

/// In the place of a file's text, it deletes the file.
const DELETED: &str = "(deleted)";

type Files<'a> = &'a [(&'a str, &'a str)];

/// A committed project whose `tests` guard runs one command.
struct Project(World);

impl Project {
    /// `None` if `probe` fails on this machine, since the runner is missing.
    fn new(world: World, probe: &str, command: &str, files: Files) -> Option<Project> {
        if !world.program("sh").args(["-c", probe]).output().unwrap().status.success() {
            skip_for_lack_of(&format!("`{probe}` to succeed"));
            return None;
        }
        world.git(&["rm", "-qrf", "src", "test.sh"]);
        world.write(".gitignore", world.read(".gitignore") + "__pycache__\n/target/\nCargo.lock\n");
        files.iter().for_each(|(path, text)| world.write(path, text));
        world.git(&["add", "."]);
        world.git(&["commit", "-qm", "Start"]);
        world.set_config(&format!("guards: {{secrets: false, lint: false, test_command: {}}}", json!(command)));
        Some(Project(world))
    }

    /// Puts this work in the place of any earlier, and judges it.
    #[track_caller]
    fn judge_with(&self, policy: &str, criteria: &[&str], work: Files, script: Vec<Step>) -> Outcome {
        self.0.git(&["reset", "-q", "--hard"]);
        self.0.git(&["clean", "-qfd"]);
        self.0.set_criteria(criteria);
        for &(path, text) in work {
            if text == DELETED {
                self.0.git(&["rm", "-q", path]);
            } else {
                self.0.write(path, text);
            }
        }
        self.0.judge_with(&["--policy", policy, "--base", "HEAD", "--verbose"], script)
    }

    #[track_caller]
    fn judge(&self, criteria: &[&str], work: Files) -> Outcome {
        let outcome = self.judge_with("standard", criteria, work, Vec::new());
        assert!(self.0.model.requests().is_empty(), "a model was asked");
        outcome
    }

    /// Expects a doubt from `rule`, and so no verdict.
    #[track_caller]
    fn doubts(&self, rule: &str, work: Files) -> Outcome {
        let outcome = self.judge(GREEN, work);
        outcome.exits(3);
        let is_the_doubt = |line: &str| line.contains("DOUBT") && line.contains(rule);
        assert!(outcome.stdout.lines().any(is_the_doubt), "{}", outcome.stdout);
        outcome
    }
}
