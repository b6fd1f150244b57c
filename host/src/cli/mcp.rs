//! The `mcp-server` command.

use anyhow::Result;

use super::Exit;
use crate::mcp::Offer;

/// Serve tasks, guards and the judge to an MCP client, over standard input and output
#[derive(clap::Args)]
#[command(after_help = r#"Example:
  gitreins-host mcp-server --judge-only

In a client's settings:
  {"mcpServers": {"gitreins": {"command": "gitreins-host", "args": ["mcp-server"]}}}"#)]
pub struct Args {
    /// For the agent that is judged: no tool changes a criterion, a cap or the model. Implies --dotless
    #[arg(long)]
    judge_only: bool,

    /// Name the tools judge_evaluate and so on, for clients that reject a dot
    #[arg(long)]
    dotless: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let offer = match args {
        Args { judge_only: true, .. } => Offer::JudgeOnly,
        Args { dotless: true, .. } => Offer::Dotless,
        Args { .. } => Offer::Full,
    };
    crate::mcp::serve(offer).map(|()| Exit::Yes)
}
