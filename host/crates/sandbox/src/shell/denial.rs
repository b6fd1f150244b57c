//! Tells the reader of a failure when it looks like the sandbox's doing. The result itself never depends on this.

use gitreins_core::sandbox::{Enforced, Files, Network};

use super::{Ran, Site};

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
    "permission denied",
];
const MOUNTS: [&str; 2] = ["resource busy", "invalid cross-device link"];

pub fn explain(ran: &mut Ran, enforced: &Enforced, site: &Site) {
    if ran.exit_code.is_none_or(|code| code == 0) {
        return;
    }
    let output = ran.output.to_ascii_lowercase();
    let reports = |errors: &[&str]| errors.iter().any(|error| output.contains(error));
    let limits_files = enforced.files == Files::Landlock && reports(&FILES);
    let cause = if !site.mounts.is_empty() && reports(&MOUNTS) {
        "ignored folders are mounted here, and cannot be moved or removed; GITREINS_TRIALS=copy copies them"
    } else if limits_files && !site.fenced.is_empty() {
        "this ran in a copy, and may not use the working tree's files or write elsewhere; see GITREINS_SANDBOX_WRITE"
    } else if limits_files {
        "add a folder that the command needs to GITREINS_SANDBOX_WRITE, or pass --sandbox off"
    } else if enforced.network != Network::Open && reports(&NETWORK) {
        "the command ran without the network"
    } else {
        return;
    };
    ran.output = format!("{}\n[the sandbox may be the cause: {cause}]\n", ran.output.trim_end());
}
