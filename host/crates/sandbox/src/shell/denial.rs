//! Tells the reader of a failure when it looks like the sandbox's doing. The result itself never depends on this.

use std::collections::HashSet;

use gitreins_core::redact::Redactor;
use gitreins_core::sandbox::{Enforced, Files, Network};
use gitreins_system::{environment, places};

use super::isolation::{READABLE, WRITABLE};
use super::variables::{self, PASSED_TO_THE_MODEL};
use super::{Owner, Ran, Site};

/// How programs report the errors that each limit gives, in lower case.
const FILES: [&str; 7] = [
    "permission denied",
    "operation not permitted",
    "read-only file system",
    "invalid cross-device link",
    "no new privileges",
    "accessdeniedexception",
    "eacces",
];
const NETWORK: [&str; 9] = [
    "network is unreachable",
    "connection refused",
    "could not resolve",
    "couldn't connect",
    "failure in name resolution",
    "enetunreach",
    "econnrefused",
    "eai_again",
    "name or service not known",
];
const ABSENCES: [&str; 5] = ["no such file", "not found", "cannot find", "does not exist", "enoent"];
const MOUNTS: [&str; 2] = ["resource busy", "invalid cross-device link"];

pub fn explain(ran: &mut Ran, command: &str, enforced: &Enforced, site: &Site, redactor: &Redactor) {
    if ran.exit_code.is_none_or(|code| code == 0) {
        return;
    }
    let output = ran.output.to_ascii_lowercase();
    let reports = |errors: &[&str]| errors.iter().any(|error| output.contains(error));
    let is_denied = enforced.files == Files::Landlock && reports(&FILES);
    let mut causes = Vec::new();
    if !site.mounts.is_empty() && reports(&MOUNTS) {
        causes
            .push("folders are mounted here, and cannot be moved or removed; GITREINS_TRIALS=copy copies them".into());
    } else if site.owner == Owner::Model {
        if is_denied || misses_a_file_at_home(&output) {
            causes.push(format!(
                "of the home folder it sees only toolchains and package caches, and it writes only in its own tree and \
                 $TMPDIR; the user can list further paths in {READABLE} or {WRITABLE}"
            ));
        }
    } else if is_denied && !site.fenced.is_empty() {
        causes.push(format!(
            "this ran in a copy, and may not use the working tree's files or write elsewhere; see {WRITABLE}"
        ));
    } else if is_denied {
        causes.push(format!("add a folder that the command needs to {WRITABLE}, or pass --sandbox off"));
    }
    causes.extend(network_cause(enforced.network, site.owner, reports(&NETWORK), reports(&FILES)));
    if site.owner == Owner::Model {
        causes.extend(missing_variable(&[command, &ran.output].join(" "), redactor));
    }
    if !causes.is_empty() {
        ran.output = format!("{}\n[the sandbox may be the cause: {}]\n", ran.output.trim_end(), causes.join(". Or: "));
    }
}

/// The model's stand-in for the home folder lacks a file where the sandbox would deny one.
fn misses_a_file_at_home(output: &str) -> bool {
    let home = places::home().map(|home| home.to_string_lossy().to_ascii_lowercase());
    let names_it = |line: &str| line.contains("/home/") || home.as_ref().is_some_and(|home| line.contains(home));
    output.lines().any(|line| names_it(line) && ABSENCES.iter().any(|error| line.contains(error)))
}

fn network_cause(network: Network, owner: Owner, is_unreachable: bool, is_denied: bool) -> Option<String> {
    let limit = match network {
        Network::Isolated if is_unreachable => "the command ran without the network, with a loopback of its own",
        Network::NoTcp | Network::NoTcpOrUdp if is_unreachable || is_denied => {
            "the command ran without the network, and without loopback too, since this machine grants no user namespaces"
        }
        _ => return None,
    };
    let remedy = match owner {
        Owner::Model => "the user can allow it with --model-network, or `evaluator.model_network` in the config",
        Owner::User | Owner::Policy => "see --no-network",
    };
    Some(format!("{limit}; {remedy}"))
}

fn missing_variable(text: &str, redactor: &Redactor) -> Option<String> {
    let words: HashSet<&str> = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').collect();
    let (name, _) = environment::all().find(|(name, value)| {
        name.to_str().is_some_and(|name| words.contains(name))
            && !variables::is_withheld(name, value, redactor)
            && variables::is_kept_from_the_model(name, value, redactor)
    })?;
    Some(format!(
        "{} is withheld, as it may be a credential; the user can list it in {PASSED_TO_THE_MODEL}",
        name.display()
    ))
}
