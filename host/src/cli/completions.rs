//! The `completions` command.

use std::io::{self, Write};

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use clap::{Arg, Command};
use clap_complete::Shell;
use gitreins_wasm::bundled;

use super::Exit;

const EXAMPLES: &str = "\
Examples:
  mkdir -p ~/.local/share/bash-completion/completions
  gitreins-host completions bash > ~/.local/share/bash-completion/completions/gitreins-host

  mkdir -p ~/.zfunc    # and put `fpath+=~/.zfunc` before `compinit` in ~/.zshrc
  gitreins-host completions zsh > ~/.zfunc/_gitreins-host

  mkdir -p ~/.config/fish/completions
  gitreins-host completions fish > ~/.config/fish/completions/gitreins-host.fish";

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(args: Args, command: Command) -> Result<Exit> {
    let (name, mut command, mut script) = (command.get_name().to_owned(), with_values(command), Vec::new());
    clap_complete::generate(args.shell, &mut command, &name, &mut script);
    let (script, policies) = (String::from_utf8(script)?, policy_names());
    let script = match args.shell {
        // clap_complete spells a hyphen in the program's name in two ways, and so completes no subcommand.
        Shell::Bash => script.replace("gitreins__subcmd__host", "gitreins__host"),
        // A policy may also be a file, which bash offers unasked. The space keeps zsh from adding options of its own.
        Shell::Zsh => {
            let names = format!("({})", policies.join(" "));
            script.replace(
                &format!(":{names}"),
                &format!(r#": _alternative "policies\:policy\:{names}" "files\:file\:_files""#),
            )
        }
        Shell::Fish => {
            let names = format!("-a \"{}", bundled::DEFAULT);
            script.replace(&format!("-f {names}"), &format!("-F {names}")) + &fish_positionals(&command, &[])
        }
        _ => script,
    };
    match io::stdout().write_all(script.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(Exit::Yes),
    }
}

fn policy_names() -> Vec<&'static str> {
    bundled::ALL.iter().map(|(name, _)| *name).collect()
}

/// Lists the usual values of the arguments that also accept others. The result is not for parsing.
fn with_values(command: Command) -> Command {
    let name = command.get_name().to_owned();
    let listed = |arg: Arg| {
        let values = match (name.as_str(), arg.get_id().as_str()) {
            (_, "policies" | "policy" | "shadow" | "ab")
            | ("compare", "a" | "b")
            | ("export", "name")
            | ("unpin", "names") => policy_names(),
            (_, "outcome") => vec!["complete", "incomplete", "unobtained"],
            _ => return arg,
        };
        arg.value_parser(PossibleValuesParser::new(values))
    };
    command.mut_args(listed).mut_subcommands(with_values)
}

/// The values of positional arguments, which clap_complete leaves out for fish. `path` leads to `command`.
fn fish_positionals(command: &Command, path: &[&str]) -> String {
    let mut lines = String::new();
    let values = command.get_positionals().map(Arg::get_possible_values).find(|values| !values.is_empty());
    if let Some(values) = values {
        let seen: Vec<_> = path.iter().map(|word| format!("__fish_seen_subcommand_from {word}")).collect();
        let values: Vec<_> = values.iter().map(|value| value.get_name()).collect();
        lines = format!("complete -c gitreins-host -n '{}' -a '{}'\n", seen.join("; and "), values.join(" "));
    }
    lines.extend(command.get_subcommands().map(|below| fish_positionals(below, &[path, &[below.get_name()]].concat())));
    lines
}
