//! Runs gitleaks over a copy of the added lines, with the gate's allowlist and no other.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::secrets::{Allowlist, Finding, IGNORE_FILE, RULES_FILE, for_each_added_line};
use crate::git::Change;

/// gitleaks's own default, 1, also means that it could not run.
const LEAKS_FOUND: i32 = 7;

/// A program inside the repository is the work's own, and no judge of it.
pub fn find(root: &Path) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH")?;
    let programs = std::env::split_paths(&folders).filter_map(|folder| folder.join("gitleaks").canonicalize().ok());
    let runs = |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    programs.filter(|path| !path.starts_with(root)).find(runs)
}

/// Dropping the future ends the program.
pub async fn scan(program: &Path, change: &Change, allowlist: &Allowlist, timeout: Duration) -> Result<Vec<Finding>> {
    let private = fs::Permissions::from_mode(0o700);
    let folder = tempfile::Builder::new().permissions(private).tempdir().context("gitleaks has no temporary folder")?;
    let [source, rules, report] = ["added", "rules.toml", "report.json"].map(|name| folder.path().join(name));
    write_added_lines(change, &source).context("the added lines could not be laid out for gitleaks")?;
    fs::write(&rules, rules_of(allowlist))?;
    fs::write(source.join(IGNORE_FILE), allowlist.ignore.as_deref().unwrap_or_default())?;

    let mut command = tokio::process::Command::new(program);
    command
        .current_dir(&source)
        .env_clear()
        .envs(["PATH", "HOME"].map(|name| (name, std::env::var_os(name).unwrap_or_default())));
    command.args(["detect", "--no-git", "--source=.", "--redact", "--no-banner", "--ignore-gitleaks-allow"]);
    command.arg(format!("--exit-code={LEAKS_FOUND}")).arg("--config").arg(&rules);
    command.arg("--report-format=json").arg("--report-path").arg(&report);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true);
    let Ok(status) = tokio::time::timeout(timeout, command.status()).await else { bail!("gitleaks timed out") };
    let status = status.context("gitleaks did not start")?;
    ensure!(matches!(status.code(), Some(0 | LEAKS_FOUND)), "gitleaks ended with {status}");
    let report = fs::read(&report).context("gitleaks left no report")?;
    serde_json::from_slice(&report).context("gitleaks's report is unreadable")
}

/// Writes each changed file with all but its added lines left blank, so that paths and line numbers hold.
fn write_added_lines(change: &Change, folder: &Path) -> Result<()> {
    let mut files: BTreeMap<String, (u64, String)> = BTreeMap::new();
    for_each_added_line(change, |path, number, line| {
        let (written, content) = files.entry(path.into()).or_default();
        content.extend((*written + 1..number).map(|_| '\n'));
        content.extend([line, "\n"]);
        *written = number;
    })?;
    fs::create_dir(folder)?;
    for (path, (_, content)) in files {
        ensure!(Path::new(&path).components().all(|part| matches!(part, Component::Normal(_))), "bad path {path}");
        // Under their own names, gitleaks would obey these files.
        let is_obeyed = [RULES_FILE, IGNORE_FILE].iter().any(|name| name.eq_ignore_ascii_case(&path));
        let path = folder.join(if is_obeyed { format!("{path} (added lines)") } else { path });
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::File::create_new(&path)?.write_all(content.as_bytes())?;
    }
    Ok(())
}

/// A config that holds only an allowlist would leave gitleaks with no rule, and so pass everything.
fn rules_of(allowlist: &Allowlist) -> String {
    let (text, table) = (allowlist.rules.as_deref().unwrap_or_default(), allowlist.table());
    let has_rules = table.contains_key("rules") || table.contains_key("extend");
    if has_rules { text.into() } else { format!("{text}\n[extend]\nuseDefault = true\n") }
}
