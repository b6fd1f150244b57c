//! The `gitreins-host` command.

fn main() -> std::process::ExitCode {
    // The shell's supervisor is this executable, started again.
    gitreins_sandbox::shell::divert().unwrap_or_else(gitreins_host::cli::main)
}
