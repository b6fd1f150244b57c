//! What confines a run's commands.

use std::fmt;

/// What confines a run's commands.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Enforced {
    pub files: Files,
    /// Whether commands are unable to signal processes outside the run.
    pub signals: bool,
    pub network: Network,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Files {
    Landlock,
    /// Switched off by the user.
    Off,
    /// Wanted, but the system lacks it.
    #[default]
    Unavailable,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Network {
    #[default]
    Open,
    /// A network namespace with a loopback interface of its own.
    Isolated,
    NoTcp,
    NoTcpOrUdp,
}

/// The shell that a run gives its model. In each, commands work in a tree of their own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ModelShell {
    /// No credentials, and no network.
    Offline,
    /// No credentials, but the network, which the user has allowed.
    Online,
    /// The user has switched the sandbox off.
    Unconfined,
    /// This machine cannot confine commands, so the model runs none.
    Withheld,
}

impl fmt::Display for ModelShell {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Offline => "a tree of its own, with no credentials and no network",
            Self::Online => "a tree of its own, with the network and no credentials",
            Self::Unconfined => "a tree of its own, with no sandbox",
            Self::Withheld => "none, as this machine cannot confine commands; `--sandbox off` gives an unconfined one",
        })
    }
}

impl Enforced {
    /// The flags that ask for the same again.
    pub fn flags(&self) -> impl Iterator<Item = &'static str> {
        let files = if self.files == Files::Off { &["--sandbox", "off"][..] } else { &[] };
        files.iter().copied().chain((self.network != Network::Open).then_some("--no-network"))
    }
}

impl fmt::Display for Enforced {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let files = match self.files {
            Files::Landlock if self.signals => "Landlock limits files and signals",
            Files::Landlock => "Landlock limits files",
            Files::Off => "no sandbox (switched off)",
            Files::Unavailable => "no sandbox (Landlock is not available)",
        };
        let network = match self.network {
            Network::Open => "the network is open",
            Network::Isolated => "no network but a private loopback",
            Network::NoTcp => "TCP is blocked, other protocols are open",
            Network::NoTcpOrUdp => "TCP and UDP are blocked, other protocols are open",
        };
        write!(out, "{files}; {network}")
    }
}
