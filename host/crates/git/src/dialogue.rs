//! A git process that answers one question after another until it is dropped.

use std::io::BufReader;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result};

pub(super) struct Dialogue {
    child: Child,
    pub questions: ChildStdin,
    pub answers: BufReader<ChildStdout>,
}

impl Dialogue {
    pub fn start(git: &mut Command) -> Result<Self> {
        // Ctrl-C goes to the terminal's whole process group, and an interrupted run still reads its snapshot.
        let mut child =
            git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0).spawn()?;
        let questions = child.stdin.take().context("no pipe")?;
        let answers = BufReader::with_capacity(1 << 16, child.stdout.take().context("no pipe")?);
        Ok(Self { child, questions, answers })
    }
}

impl Drop for Dialogue {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
