//! What the user asks of the sandbox, and what this machine gives. Only flags and the environment have a say.

use std::path::PathBuf;

use anyhow::{Result, bail};
use gitreins_core::redact::Redactor;
use gitreins_core::sandbox::{Enforced, Files, ModelShell, Network};
use gitreins_system::environment;
use serde::{Deserialize, Serialize};

use super::{link, protocol, system};

/// The first Landlock version that lets a file move between folders, which compilers need.
const LANDLOCK_FILES: u32 = 2;
const LANDLOCK_TCP: u32 = 4;
const LANDLOCK_SIGNALS: u32 = 6;
const LANDLOCK_UDP: u32 = 10;

/// How commands are confined. What is not set here comes from the environment.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Isolation {
    /// Whether files are confined.
    pub sandbox: Option<Mode>,
    /// Keeps every command off the network.
    pub no_network: bool,
    /// Lets the model's commands use the network, unless `no_network` forbids it.
    pub model_network: bool,
}

/// The values of `--sandbox`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Confine commands where this machine can.
    Auto,
    /// Refuse to run where it cannot.
    Require,
    /// Confine nothing.
    Off,
}

impl Isolation {
    /// Fails if it demands more than this machine can enforce.
    pub fn resolve(&self, redactor: &Redactor) -> Result<Enforced> {
        let landlock = system::landlock_version();
        let files = files(self.mode()?, landlock)?;
        let network =
            if self.wants_no_network()? { no_network(can_leave_network(redactor), landlock)? } else { Network::Open };
        Ok(Enforced { files, signals: files == Files::Landlock && landlock >= LANDLOCK_SIGNALS, network })
    }

    /// The shell that this machine and the user's settings give the model.
    pub fn model_shell(&self, redactor: &Redactor) -> Result<ModelShell> {
        let landlock = system::landlock_version();
        Ok(match files(self.mode()?, landlock)? {
            Files::Off => ModelShell::Unconfined,
            Files::Unavailable => ModelShell::Withheld,
            Files::Landlock if self.model_network && !self.wants_no_network()? => ModelShell::Online,
            Files::Landlock if landlock >= LANDLOCK_TCP || can_leave_network(redactor) => ModelShell::Offline,
            Files::Landlock => ModelShell::Withheld,
        })
    }

    fn mode(&self) -> Result<Mode> {
        match (self.sandbox, setting("GITREINS_SANDBOX").as_deref()) {
            (Some(mode), _) => Ok(mode),
            (None, None | Some("auto")) => Ok(Mode::Auto),
            (None, Some("require")) => Ok(Mode::Require),
            (None, Some("off")) => Ok(Mode::Off),
            (None, Some(word)) => bail!("GITREINS_SANDBOX is `{word}`; set it to auto, require or off"),
        }
    }

    fn wants_no_network(&self) -> Result<bool> {
        match setting("GITREINS_NO_NETWORK").as_deref() {
            None | Some("0" | "false" | "no" | "off") => Ok(self.no_network),
            Some("1" | "true" | "yes" | "on") => Ok(true),
            Some(word) => bail!("GITREINS_NO_NETWORK is `{word}`; set it to 1 or 0"),
        }
    }
}

/// A variable that holds one word, unless it is unset or empty.
pub fn setting(name: &str) -> Option<String> {
    Some(environment::text(name)?.trim().to_lowercase()).filter(|word| !word.is_empty())
}

fn files(mode: Mode, landlock: u32) -> Result<Files> {
    match mode {
        Mode::Off => Ok(Files::Off),
        Mode::Auto | Mode::Require if landlock >= LANDLOCK_FILES => Ok(Files::Landlock),
        Mode::Auto => Ok(Files::Unavailable),
        Mode::Require => bail!(
            "the sandbox is required, but it needs Linux 5.19 or later with Landlock enabled; \
             use `--sandbox auto` to run without it"
        ),
    }
}

fn no_network(has_namespaces: bool, landlock: u32) -> Result<Network> {
    match landlock {
        _ if has_namespaces => Ok(Network::Isolated),
        LANDLOCK_UDP.. => Ok(Network::NoTcpOrUdp),
        LANDLOCK_TCP.. => Ok(Network::NoTcp),
        _ => bail!("`--no-network` cannot be enforced here: it needs Linux with user namespaces, or 6.7 with Landlock"),
    }
}

/// Only trying tells: a system may grant a namespace and then deny every use of it.
fn can_leave_network(redactor: &Redactor) -> bool {
    link::helper(protocol::PROBE_NETWORK, redactor)
        .is_ok_and(|mut probe| probe.status().is_ok_and(|status| status.success()))
}

/// The variable that lists further folders in which commands may write.
pub const WRITABLE: &str = "GITREINS_SANDBOX_WRITE";
/// The variable that lists further paths in the home folder which the model's commands may read.
pub const READABLE: &str = "GITREINS_SANDBOX_READ";

/// The paths that the user lists in one of those variables.
pub fn listed_paths(variable: &str) -> Result<Vec<PathBuf>> {
    let list = environment::value(variable).unwrap_or_default();
    let folders = std::env::split_paths(&list).filter(|folder| !folder.as_os_str().is_empty());
    folders
        .map(|folder| match (folder.strip_prefix("~"), gitreins_system::places::home()) {
            (Ok(rest), Some(home)) => Ok(home.join(rest)),
            _ if folder.is_absolute() => Ok(folder),
            // A link in the repository could make a relative path mean any folder.
            _ => bail!("{variable} names `{}`; give absolute paths, separated by colons", folder.display()),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_kernel_is_recorded_or_refused() {
        assert_eq!(files(Mode::Auto, 1).unwrap(), Files::Unavailable);
        assert_eq!(files(Mode::Require, 2).unwrap(), Files::Landlock);
        assert_eq!(files(Mode::Off, 9).unwrap(), Files::Off);
        assert!(files(Mode::Require, 1).unwrap_err().to_string().contains("Landlock"));
    }

    #[test]
    fn no_network_takes_the_best_on_offer() {
        assert_eq!(no_network(true, 0).unwrap(), Network::Isolated);
        assert_eq!(no_network(false, 10).unwrap(), Network::NoTcpOrUdp);
        assert_eq!(no_network(false, 4).unwrap(), Network::NoTcp);
        assert!(no_network(false, 3).unwrap_err().to_string().contains("--no-network"));
    }
}
