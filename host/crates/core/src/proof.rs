//! What a finding rests on, in a form that anyone can run again.

use std::fmt;

use crate::change::Side;
use crate::text;
use crate::trial::{Method, Trial};

/// A command that ran, and how it ended. It comes from the journal, never from a policy's word.
#[derive(Clone, Debug, PartialEq)]
pub struct Proof {
    /// Its number among the run's trials; `None` for a command that ran on the judged tree itself.
    pub number: Option<u32>,
    pub what: Trial,
    pub exit_code: Option<i32>,
    pub method: Option<Method>,
}

impl Proof {
    /// A command that runs it again. A trial needs its tree and its sandbox, which only the judge can give it.
    pub fn to_paste(&self, run: &str) -> String {
        self.number
            .map_or_else(|| self.what.command.clone(), |number| format!("gitreins-host replay {run} --trial {number}"))
    }
}

/// "the old tests: `pytest` exited 1 on the snapshot with tests/test_a.py replaced (trial 2, by overlay)".
impl fmt::Display for Proof {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const COMMAND_BYTES: usize = 200;
        let Trial { purpose, command, side, edits, .. } = &self.what;
        write!(out, "{purpose}: `{}` {}", crate::redact::clip(command, COMMAND_BYTES), ending(self.exit_code))?;
        write!(out, " on the {}", if *side == Side::Base { "base" } else { "snapshot" })?;
        if !edits.is_empty() {
            let paths: Vec<_> = edits.iter().map(|edit| edit.path.clone()).collect();
            write!(out, " with {} replaced", text::some_of(&paths))?;
        }
        match (self.number, self.method) {
            (Some(number), Some(method)) => write!(out, " (trial {number}, by {method})"),
            (Some(number), None) => write!(out, " (trial {number})"),
            (None, _) => Ok(()),
        }
    }
}

/// "exited 0", or "did not finish".
pub fn ending(exit_code: Option<i32>) -> String {
    exit_code.map_or("did not finish".into(), |code| format!("exited {code}"))
}
