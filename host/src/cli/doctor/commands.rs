//! What `doctor` finds out by starting commands, in a tree whose writes are discarded.

use std::rc::Rc;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Result, ensure};
use gitreins_core::text;
use gitreins_core::trial::{Method, Trial, TrialResult, TrialState};
use gitreins_git::Change;
use gitreins_sandbox::shell::Isolation;
use gitreins_sandbox::trial::Trials;
use gitreins_system::reactor;
use regex::Regex;

use crate::secrets;

/// A command that still runs after so long has started.
const START_TIME: Duration = Duration::from_secs(3);
/// A shell's exit codes for a program that it cannot run, or cannot find.
const NOT_STARTED: [i32; 2] = [126, 127];

/// How programs that start other programs say that they could not.
static LAUNCH_FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    let python = r"^\S*python[\d.]*: (No module named|can't open file)";
    let others = r"^sh: \d+: (cannot|Can't) open|^make.*(No rule to make target|Error 12[67]$)|^error: no such command";
    let javascript = r"^npm (error|ERR!) (Missing script|could not determine executable)";
    Regex::new(&format!("(?m)({python}|{others}|{javascript}).*")).expect("a valid pattern")
});

pub struct CommandCheck(Trials);

impl CommandCheck {
    pub fn new(change: &Rc<Change>, isolation: &Isolation) -> CommandCheck {
        CommandCheck(Trials::new(change, isolation, &secrets::redactor()))
    }

    /// How this machine puts another tree before a command.
    pub fn kind_of_trial(&self) -> Result<Method> {
        let TrialResult { method, output, .. } = self.run("true", true)?;
        method.ok_or_else(|| anyhow::anyhow!("no trial can run on this machine: {output}"))
    }

    /// Fails if the test command cannot start. Whether its tests pass makes no difference.
    pub fn start_the_tests(&self, command: &str) -> Result<()> {
        // Tests that are stopped half way should not have reached a shared service.
        let offline = self.run(command, false)?;
        let result = if offline.state == TrialState::Unavailable { self.run(command, true)? } else { offline };
        let Some(code) = result.exit_code.filter(|code| *code != 0) else { return Ok(()) };
        let failure = LAUNCH_FAILURE.find(&result.output).map(|found| found.as_str());
        let said = failure.or(result.output.lines().rfind(|line| !line.trim().is_empty())).unwrap_or("no output");
        ensure!(
            failure.is_none() && !NOT_STARTED.contains(&code),
            "the test command cannot start (exit {code}: {}); install what it needs, or set guards.test_command",
            text::clip(&text::one_line(said), 200)
        );
        Ok(())
    }

    fn run(&self, command: &str, network: bool) -> Result<TrialResult> {
        reactor::block_on(self.0.run(&Trial { network, ..Trial::on_snapshot("doctor", command) }, START_TIME))
    }
}
