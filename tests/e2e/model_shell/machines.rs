//! Imitates the machines that judges run on.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W, c_long, sock_filter, sock_fprog};

use crate::support::*;
use crate::trials::has_namespaces;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Machine {
    Overlay,
    Copy,
    /// As a user with none of root's powers.
    PlainOverlay,
    PlainCopy,
    /// Like a default container, which grants no namespaces.
    Container,
    /// With no namespaces and no Landlock.
    Unconfinable,
}

/// Runs `test` in a new world on each machine that can confine commands.
pub fn on_each_machine(test: impl Fn(&mut World, Machine)) {
    use Machine::*;
    let machines = [Overlay, Copy, PlainOverlay, PlainCopy, Container];
    for machine in machines.into_iter().filter(|machine| *machine == Container || has_namespaces()) {
        println!("on {machine:?}");
        test(&mut World::new(), machine);
    }
}

impl Machine {
    #[track_caller]
    pub fn judge(self, world: &World, flags: &[&str], script: impl IntoIterator<Item = Step>) -> Outcome {
        world.model.script(script);
        self.run(world, &[&["judge", "T"], flags].concat())
    }

    #[track_caller]
    pub fn run(self, world: &World, arguments: &[&str]) -> Outcome {
        let is_plain = matches!(self, Self::PlainOverlay | Self::PlainCopy);
        let mut judge = world.program(if is_plain { "unshare" } else { BINARY });
        if is_plain {
            judge.args(["--map-user=1000", "--map-group=1000", BINARY]);
        }
        match self {
            Self::Overlay | Self::PlainOverlay => judge.env("GITREINS_TRIALS", "overlay"),
            Self::Copy | Self::PlainCopy => judge.env("GITREINS_TRIALS", "copy"),
            Self::Container => without(&mut judge, [libc::SYS_unshare; 2]),
            Self::Unconfinable => without(&mut judge, [libc::SYS_unshare, libc::SYS_landlock_create_ruleset]),
        };
        Process::start(judge.args(arguments)).finish()
    }
}

/// Makes these system calls fail for a command and its children.
fn without(command: &mut Command, calls: [c_long; 2]) -> &mut Command {
    let rule = |code: u32, skipped: u8, k: u32| sock_filter { code: code as u16, jt: skipped, jf: 0, k };
    let mut rules = [
        rule(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        rule(BPF_JMP | BPF_JEQ, 2, calls[0] as u32),
        rule(BPF_JMP | BPF_JEQ, 1, calls[1] as u32),
        rule(BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
        rule(BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32),
    ];
    let install = move || {
        let program = sock_fprog { len: rules.len() as u16, filter: rules.as_mut_ptr() };
        // SAFETY: the second call reads `program` and its rules, which outlive it.
        let failed = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0
                || libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) != 0
        };
        if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
    };
    // SAFETY: `prctl` may be called between fork and exec.
    unsafe { command.pre_exec(install) }
}
