//! The `guard.run` tool.

use anyhow::{Result, anyhow};
use gitreins_core::check::Check;
use gitreins_judge::checks::{self, GuardOptions, GuardOutcome, Scope};
use gitreins_project::config::Config;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::ToolReply;
use super::arguments::repo;
use super::call::{Client, blocking};
use crate::jobs::POLL;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Run {
    /// Which changes to check: staged (the default) or working-tree.
    scope: Option<String>,
    /// Ask for gitreins's dead-code check, which is reported as skipped.
    #[serde(default)]
    dead_code: bool,
    /// A folder in the repository. The default is the server's own.
    workdir: Option<String>,
}

pub async fn run(arguments: Run, mut client: Client) -> Result<ToolReply> {
    let given_up = client.given_up();
    let mut checked = std::pin::pin!(blocking(move || check(arguments, given_up)));
    loop {
        match tokio::time::timeout(POLL, &mut checked).await {
            Ok(report) => return report.map(ToolReply::Done),
            Err(_) => client.keep_awake().await,
        }
    }
}

/// The guards' calls to git block, so they have a thread and a runtime of their own.
fn check(Run { scope, dead_code, workdir }: Run, given_up: impl Future<Output = ()>) -> Result<Value> {
    let read = |typed: String| {
        Scope::ALL
            .into_iter()
            .find(|scope| scope.name().eq_ignore_ascii_case(&typed))
            .ok_or_else(|| anyhow!("the scope must be staged or working-tree"))
    };
    let options =
        GuardOptions { scope: scope.map(read).transpose()?.unwrap_or_default(), dead_code, ..Default::default() };
    let repo = repo(workdir.as_deref())?;
    let config = Config::load(&repo)?;
    let redactor = crate::secrets::redactor();
    let report = gitreins_system::reactor::block_on(async {
        tokio::select! {
            report = checks::guard(&repo, &config, &options, &redactor) => report,
            () = given_up => Err(anyhow!("the call was cancelled")),
        }
    })?;
    let row = |check: &Check| json!({"name": check.id, "passed": !check.blocks(), "skipped": check.is_skip(), "output": check.output});
    let warnings = [&config.warnings[..], &report.warnings].concat();
    Ok(json!({
        "passed": report.outcome() == GuardOutcome::Passed,
        "workdir": repo.root.to_string_lossy(),
        "guard_log": null,
        "results": report.checks.iter().map(row).collect::<Vec<_>>(),
        "summary": report.title(),
        "warnings": warnings,
    }))
}
