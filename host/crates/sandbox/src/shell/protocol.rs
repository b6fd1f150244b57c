//! What the host and its supervisor say to each other: lines of JSON on a socket. Both ends are the same
//! executable, so nothing here is a stable format.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use gitreins_core::sandbox::Enforced;
use serde::{Deserialize, Serialize};

use super::output::Captured;
use super::{FileEvents, Site};

/// The first argument that makes this executable a supervisor.
pub const SUPERVISE: &str = "--internal-supervise";
/// The first argument that makes it exit 0 if it can have a network of its own.
pub const PROBE_NETWORK: &str = "--internal-probe-network";
/// The first argument that makes it exit 0 if it can make the mounts of the site on its input, or else print why not.
pub const PROBE_MOUNTS: &str = "--internal-probe-mounts";

/// The time between TERM and KILL.
pub const GRACE: Duration = Duration::from_secs(1);

/// The variables that confinement sets for commands, or with `None` removes.
pub type VariableEdits = Vec<(&'static str, Option<OsString>)>;

/// Where commands run and what confines them.
pub struct Setup {
    pub site: Site,
    pub enforced: Enforced,
}

/// The first line: a [`Setup`] and the commands' own temporary folder. Arguments would do too, but `pkill -f` on a
/// path would then match the supervisor.
#[derive(Serialize, Deserialize)]
pub struct Greeting {
    site: Site<OsString>,
    enforced: Enforced,
    scratch: OsString,
}

impl Greeting {
    pub fn new(setup: &Setup, scratch: &Path) -> Self {
        Self { site: setup.site.clone().convert(), enforced: setup.enforced.clone(), scratch: scratch.into() }
    }

    pub fn into_parts(self) -> (Setup, PathBuf) {
        (Setup { site: self.site.convert(), enforced: self.enforced }, self.scratch.into())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Invocation {
    pub command: String,
    pub env: Vec<(String, String)>,
    /// The bytes of output that will be shown.
    pub shown: usize,
}

/// The end of the stream asks the supervisor to end everything and exit.
#[derive(Serialize, Deserialize)]
pub enum Request {
    Run(u64, Invocation),
    Stop(u64),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// The command's process group, for the host to end if the supervisor dies.
    Started {
        id: u64,
        group: i32,
    },
    Ended {
        id: u64,
        exit_code: Option<i32>,
        output: Captured,
        files: FileEvents,
    },
    /// The supervisor could not do its part.
    Failed {
        id: u64,
        reason: String,
    },
}

pub fn send(mut socket: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    socket.write_all(&line)
}
