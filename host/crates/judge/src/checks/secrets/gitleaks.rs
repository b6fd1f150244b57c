//! Runs gitleaks, 8.16 or later, over a copy of the added lines, with the gate's allowlist and no other.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gitreins_core::change::Side;
use gitreins_core::text;
use gitreins_git::Change;
use gitreins_system::scratch::Folder;

use super::added_lines::{Finding, for_each_added_line};
use super::allowlist::{Allowlist, IGNORE_FILE, RULES_FILE, extended_path};
use crate::checks::outcome::Runner;

/// gitleaks's own default, 1, also means that it could not run.
const LEAKS_FOUND: i32 = 7;
const SOURCE: &str = "added";

/// A program inside the repository is the work's own, and no judge of it.
pub fn find(root: &Path) -> Option<PathBuf> {
    let programs = which::which_all("gitleaks").ok()?;
    programs.filter_map(|path| path.canonicalize().ok()).find(|path| !path.starts_with(root))
}

/// A folder with the added lines, and the gate's ignore file and configs.
pub fn lay_out(change: &Change, allowlist: &Allowlist) -> Result<Folder> {
    let folder = Folder::new()?;
    let source = folder.path().join(SOURCE);
    write_added_lines(change, &source)?;
    fs::write(source.join(IGNORE_FILE), allowlist.ignore.as_deref().unwrap_or_default())?;
    write_configs(change, allowlist, folder.path())?;
    Ok(folder)
}

/// Scans what [`lay_out`] wrote. `None` if it did not finish.
pub async fn scan(program: &Path, folder: &Folder, runner: &Runner<'_>) -> Result<Option<Vec<Finding>>> {
    let quoted = |path: &Path| shlex::try_quote(&path.to_string_lossy()).map(String::from);
    let command = format!(
        "cd {} && {} detect --no-git --source=. --redact --no-banner --exit-code={LEAKS_FOUND} --config ../0.toml \
         --report-format=json --report-path ../report.json",
        quoted(&folder.path().join(SOURCE))?,
        quoted(program)?
    );
    let ran = runner.shell.run(&command, &[], runner.timeout).await?;
    Ok(match ran.exit_code {
        None => None,
        Some(0) => Some(Vec::new()),
        Some(LEAKS_FOUND) => {
            let report = fs::read(folder.path().join("report.json")).unwrap_or_default();
            let listed = serde_json::from_slice(&report).ok().filter(|listed: &Vec<Finding>| !listed.is_empty());
            let unplaced = || vec![Finding { path: ".".into(), line: 0, kind: "gitleaks did not say where".into() }];
            Some(listed.unwrap_or_else(unplaced))
        }
        Some(code) => bail!("gitleaks ended with exit {code}: {}", text::clip(&text::one_line(&ran.output), 200)),
    })
}

/// Writes each changed file with all but its added lines left blank, so that paths and line numbers hold.
fn write_added_lines(change: &Change, folder: &Path) -> Result<()> {
    fs::create_dir(folder)?;
    let mut open: Option<(String, u64, BufWriter<File>)> = None;
    let mut add = |path: &str, number: u64, line: &str| -> Result<()> {
        if let Some((.., mut finished)) = open.take_if(|(name, ..)| name != path) {
            finished.flush()?;
        }
        let (_, written, file) = match &mut open {
            Some(open) => open,
            none => none.insert((path.into(), 0, BufWriter::new(create(folder, path)?))),
        };
        (std::mem::replace(written, number) + 1..number).try_for_each(|_| writeln!(file))?;
        Ok(writeln!(file, "{}", line.replace("gitleaks:allow", "gitleaks allow"))?)
    };
    let mut added = Ok(());
    for_each_added_line(change, |path, number, line| {
        if added.is_ok() {
            added = add(path, number, line);
        }
    })?;
    added?;
    Ok(open.map_or(Ok(()), |(.., mut file)| file.flush())?)
}

fn create(folder: &Path, path: &str) -> Result<File> {
    ensure!(Path::new(path).components().all(|part| matches!(part, Component::Normal(_))), "bad path {path}");
    // Under their own names, gitleaks would obey these files.
    let is_obeyed = [RULES_FILE, IGNORE_FILE].iter().any(|name| name.eq_ignore_ascii_case(path));
    let path = folder.join(if is_obeyed { format!("{path} (added lines)") } else { path.into() });
    fs::create_dir_all(path.parent().unwrap_or(folder))?;
    Ok(File::create_new(path)?)
}

/// Writes the configs as `0.toml` and so on, each extending the copy of the next.
fn write_configs(change: &Change, allowlist: &Allowlist, folder: &Path) -> Result<()> {
    let parsed = allowlist.configs().map(|text| text.parse().context("gitleaks's config is not TOML"));
    let mut configs: Vec<toml::Table> = parsed.collect::<Result<_>>()?;
    if configs.is_empty() {
        configs.push(toml::Table::new());
    }
    let (last, has_rules) = (configs.len() - 1, configs.iter().any(|config| config.contains_key("rules")));
    for (at, mut config) in configs.into_iter().enumerate() {
        match extended_path(&config) {
            Some(_) if at < last => config["extend"]["path"] = format!("../{}.toml", at + 1).into(),
            // What neither tree holds is part of this machine, such as a shared config among the dependencies.
            Some(path) => {
                ensure!(
                    change.entry(Side::Snapshot, path)?.is_none(),
                    "gitleaks's config extends {path}, which the base lacks"
                );
                config["extend"]["path"] = change.repo().root.join(path).to_string_lossy().into_owned().into();
            }
            // With only an allowlist, gitleaks would have no rule, and so pass everything.
            None if !has_rules => {
                if let Some(extend) = config.entry("extend").or_insert(toml::Table::new().into()).as_table_mut() {
                    extend.insert("useDefault".into(), true.into());
                }
            }
            None => {}
        }
        fs::write(folder.join(format!("{at}.toml")), config.to_string())?;
    }
    Ok(())
}
