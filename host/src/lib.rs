//! Judges whether a coding task is done. The host does the effects; WebAssembly policies make the decisions.
//!
//! The stable interfaces are the command line, its JSON, the MCP tools and the WIT package, so this library
//! offers nothing but the command's entry point.

mod authoring;
mod cli;
mod compare;
#[doc(hidden)]
pub mod hook;
mod html;
#[doc(hidden)]
pub mod import;
mod jobs;
mod mcp;
mod secrets;

/// Runs `gitreins-host` with the process's arguments and returns its exit code.
///
/// Call it first thing in `main`: background jobs and the shell's supervisor start the same executable again.
pub fn main() -> std::process::ExitCode {
    gitreins_sandbox::shell::divert().unwrap_or_else(cli::main)
}
