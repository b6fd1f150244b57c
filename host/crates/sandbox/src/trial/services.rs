//! Keeps work from services that run outside the mounts, and so find the user's files at the repository's path.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{env, fs};

use anyhow::Result;
use gitreins_system::environment;

/// Settings under which build tools do without the daemon that the user may have running.
const NO_DAEMONS: [(&str, &str); 5] = [
    ("NX_DAEMON", "false"),
    ("TURBO_DAEMON", "false"),
    ("MSBUILDDISABLENODEREUSE", "1"),
    ("DOTNET_CLI_USE_MSBUILD_SERVER", "0"),
    ("UseSharedCompilation", "false"),
];
const NO_GRADLE_DAEMONS: &str =
    " -Dorg.gradle.daemon=false -Dorg.gradle.project.kotlin.compiler.execution.strategy=in-process";
/// Programs that cannot do without their service.
const CLIENTS: [&str; 9] =
    ["docker", "docker-compose", "podman", "podman-compose", "nerdctl", "bazel", "bazelisk", "buck2", "mvnd"];

/// Runs a client in the checkout's own folder, which its service can see.
const IN_CHECKOUT: &str = r#"cd "${PWD/#"$root"/"$checkout"}" && exec "$program" "${@//"$root"/"$checkout"}""#;
/// Fails in a client's place, and leaves word of it.
const REFUSE: &str = r#": > "${0%/*}/refused"; exit 1"#;

/// The variables for commands that find another tree at `root`. `checkout` is that tree's own folder, if it has one.
pub fn variables(spare: &Path, root: &Path, checkout: Option<&Path>) -> Result<Vec<(OsString, OsString)>> {
    let mut variables: Vec<(OsString, OsString)> = NO_DAEMONS.map(|(name, value)| (name.into(), value.into())).into();
    let mut gradle = environment::value("GRADLE_OPTS").unwrap_or_default();
    gradle.push(NO_GRADLE_DAEMONS);
    variables.extend([("GRADLE_OPTS".into(), gradle), ("SCCACHE_SERVER_UDS".into(), spare.join("sccache").into())]);

    let (wrappers, quoted) =
        (spare.join("bin"), |path: &Path| anyhow::Ok(shlex::try_quote(&path.to_string_lossy())?.into_owned()));
    for (name, program) in CLIENTS.iter().filter_map(|name| Some((name, which::which(name).ok()?))) {
        let script = match checkout {
            Some(checkout) => {
                let [program, root, checkout] = [quoted(&program)?, quoted(root)?, quoted(checkout)?];
                format!("#!/usr/bin/env bash\nprogram={program} root={root} checkout={checkout}\n{IN_CHECKOUT}\n")
            }
            None => format!("#!/bin/sh\n{REFUSE}\n"),
        };
        fs::create_dir_all(&wrappers)?;
        fs::write(wrappers.join(name), script)?;
        fs::set_permissions(wrappers.join(name), fs::Permissions::from_mode(0o755))?;
    }
    if wrappers.exists() {
        let path = environment::value("PATH").unwrap_or_default();
        variables.push(("PATH".into(), env::join_paths([wrappers].into_iter().chain(env::split_paths(&path)))?));
    }
    Ok(variables)
}

/// Whether a command called a client, with no checkout to run it in.
pub fn were_needed(spare: &Path) -> bool {
    spare.join("bin/refused").exists()
}
