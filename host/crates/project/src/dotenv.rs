//! The values in a working tree's ignored `.env` files. They are no part of the work, but a command can print them.

use std::collections::BTreeSet;
use std::path::Path;

use gitreins_core::redact::Redactor;
use gitreins_core::text;
use gitreins_git::{self as git, Repo};
use gitreins_system::input;

const MAX_BYTES: usize = 1 << 20;

/// What only those files hold, and every value with the name of a secret.
///
/// Hiding a setting that the work or `task_text` spells out too, such as a local address, would keep nothing back and
/// would garble the evidence.
pub fn private_values(repo: &Repo, history: &Path, task_text: &str) -> Vec<String> {
    let (mut secrets, mut settings) = (BTreeSet::new(), BTreeSet::new());
    for (name, value) in ignored_files(repo).iter().flat_map(|file| variables(file)) {
        let values = value.lines().map(str::trim).filter(|value| !value.is_empty());
        for value in values.filter(|value| !(value.starts_with(['/', '.']) && repo.root.join(value).exists())) {
            match (Redactor::is_secret_name(&name), Redactor::is_distinctive(value)) {
                (true, true) => secrets.insert(value.to_owned()),
                // A short password turns up in ordinary text, so it is known only beside its name.
                (true, false) => ["", "\"", "'"].map(|quote| secrets.insert(format!("{name}={quote}{value}")))[0],
                (false, true) if !name.starts_with("GITREINS_") => settings.insert(value.to_owned()),
                (false, _) => false,
            };
        }
    }
    let public = if settings.is_empty() { String::new() } else { in_the_work(repo, history, &settings) + task_text };
    secrets.into_iter().chain(settings.into_iter().filter(|value| !public.contains(value))).collect()
}

/// The text of each such file. Of an ignored folder, only its own `.env` is looked at.
fn ignored_files(repo: &Repo) -> Vec<String> {
    let listed = repo.run(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
    let is_dotenv = |name: &str| name.starts_with(".env.") || name.ends_with(".env") || name == ".envrc";
    let listed = listed.unwrap_or_default();
    let paths = listed.split_terminator('\0').filter_map(|path| match path.rsplit('/').next()? {
        "" => Some(format!("{path}.env")),
        name => is_dotenv(name).then(|| path.into()),
    });
    let files = paths.filter_map(|path| input::read_bytes(&repo.root.join(path), MAX_BYTES).ok()?);
    files.map(|bytes| text::decode(&bytes).replace("\r\n", "\n")).collect()
}

/// Each value as a program gets it, and as `cat` shows it, which also covers a line that is commented out or malformed.
fn variables(file: &str) -> Vec<(String, String)> {
    let shown = file.lines().filter_map(|line| {
        let (name, value) = line.split_once('=')?;
        let name = name.trim_end().rsplit([' ', '\t', '#']).next()?;
        Some((name.into(), value.split(" #").next()?.trim().trim_matches(['"', '\'']).into()))
    });
    dotenvy::from_read_iter(file.as_bytes()).flatten().chain(shown).collect()
}

/// Those of `values` that a file of the work holds, on a line each.
fn in_the_work(repo: &Repo, history: &Path, values: &BTreeSet<String>) -> String {
    let patterns: String = values.iter().map(|value| format!("{value}\n")).collect();
    let mut git = repo.git();
    git.args([
        "grep",
        "--untracked",
        "--no-recurse-submodules",
        "--no-color",
        "-IhoF",
        "-f",
        "-",
        "--",
        ":(exclude).gitreins",
    ]);
    git.arg(format!(":(exclude,literal){}", history.display()));
    let found = git::output_with_input(&mut git, patterns.as_bytes()).unwrap_or_default();
    Vec::from_iter(BTreeSet::from_iter(String::from_utf8_lossy(&found).lines())).join("\n") + "\n"
}
