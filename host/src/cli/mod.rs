//! The command line. Each command is a thin caller of the modules beside this one.

#[macro_use]
pub mod print;

mod calibrate;
mod ci_commands;
mod code_quality;
mod compare;
mod completions;
mod doctor;
mod flags;
mod foreign;
mod from;
mod guard;
mod hook;
mod init;
mod jobs;
mod judge;
mod junit;
mod label;
mod lint;
mod man;
mod mcp;
mod policy;
mod progress;
mod prune;
mod replay;
mod report;
mod reports;
mod retype;
mod show;
mod show_tests;
mod sync;
mod task;
mod verdict;
mod verify;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{CommandFactory, Parser, Subcommand};
use gitreins_core::text;

/// Judges whether a coding task is done, one acceptance criterion at a time.
#[derive(Parser)]
#[command(name = "gitreins-host", version, max_term_width = 110)]
#[command(after_help = "Example:\n  gitreins-host judge --criterion '`cargo test` exits 0' --policy strict")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Judge(Box<judge::Args>),
    Verify(verify::Args),
    Lint(lint::Args),
    Policy(policy::Args),
    Replay(replay::Args),
    Compare(Box<compare::Args>),
    Calibrate(Box<calibrate::Args>),
    Task(task::Args),
    Guard(guard::Args),
    Hook(hook::Args),
    Jobs(jobs::Args),
    McpServer(mcp::Args),
    Report(report::Args),
    Show(show::Args),
    Label(label::Args),
    Sync(sync::Args),
    Prune(prune::Args),
    Init(init::Args),
    Doctor(doctor::Args),
    Completions(completions::Args),
}

/// The exit codes that all commands share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Yes = 0,
    No = 1,
    /// Bad flags, config, task or policy. A command that returns an error exits so.
    Refused = 2,
    Undecided = 3,
}

fn dispatch(command: Command) -> Result<Exit> {
    match command {
        Command::Judge(args) => judge::run(*args),
        Command::Verify(args) => verify::run(args),
        Command::Lint(args) => lint::run(args),
        Command::Policy(args) => policy::run(args),
        Command::Replay(args) => replay::run(args),
        Command::Compare(args) => compare::run(*args),
        Command::Calibrate(args) => calibrate::run(*args),
        Command::Task(args) => task::run(args),
        Command::Guard(args) => guard::run(args),
        Command::Hook(args) => hook::run(args),
        Command::Jobs(args) => jobs::run(args),
        Command::McpServer(args) => mcp::run(args),
        Command::Report(args) => report::run(args),
        Command::Show(args) => show::run(args),
        Command::Label(args) => label::run(args),
        Command::Sync(args) => sync::run(args),
        Command::Prune(args) => prune::run(args),
        Command::Init(args) => init::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Completions(args) => completions::run(args, Cli::command()),
    }
}

/// Exits with clap's own help or usage error, unless that would echo a line break or an escape sequence.
fn parse(words: &[OsString]) -> Result<Command> {
    let error = match Cli::try_parse() {
        Ok(cli) => return Ok(cli.command),
        Err(error) => error,
    };
    if error.use_stderr() {
        judge::withdraw_as_typed(words);
        if words.iter().any(|word| word.to_string_lossy().contains(|c| c == '\n' || text::drives_a_terminal(c))) {
            bail!("{}", error.to_string().trim_start_matches("error: "));
        }
    }
    error.exit()
}

fn run(words: &[OsString]) -> Result<Exit> {
    if let [word, folder] = words
        && word == man::COMMAND
    {
        return man::write(Cli::command(), folder.as_ref());
    }
    foreign::refuse(words)?;
    dispatch(parse(words)?)
}

pub fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let exit = run(&words).unwrap_or_else(|error| {
        print::error(&error);
        Exit::Refused
    });
    ExitCode::from(exit as u8)
}
