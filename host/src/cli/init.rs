//! The `init` command. It adds to a repository and destroys nothing in it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gitreins_git::{self as git, Repo};
use gitreins_judge::checks::{self, Language};
use gitreins_project::config::{self, Config};
use gitreins_project::history;
use gitreins_project::yaml::Node;
use gitreins_system::{disk, input};

use super::{Exit, print};

/// Write a starting config and the ignore lines
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  gitreins-host init && git add .gitignore .gitreins && git commit -m 'Set up the judge'")]
pub struct Args {
    /// Replace an existing config, keeping the old one as a backup
    #[arg(long)]
    reset: bool,
}

/// The first line undoes a rule for the whole folder, below which git would heed no exception.
const IGNORE_LINES: &str = "\
# gitreins-host: track the settings and policies; ignore tasks, history and locks
!/.gitreins/
.gitreins/*
!.gitreins/config.yaml
!.gitreins/policy.lock
!.gitreins/policies/
!.gitreins/policies/**
";
const TRACKED: [&str; 3] = [config::FILE, ".gitreins/policy.lock", ".gitreins/policies/policy.wasm"];
const IGNORED: [&str; 2] = [".gitreins/tasks.yaml.lock", ".gitreins/usage.jsonl"];
const MAX_IGNORE_BYTES: usize = 16 << 20;

pub fn run(args: Args) -> Result<Exit> {
    let repo = Repo::here()?;
    let path = repo.root.join(config::FILE);
    let exists = path.symlink_metadata().is_ok();
    let writes = !exists || args.reset;
    if writes {
        let listed = git::output(repo.git().args(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]))?;
        let listed = String::from_utf8_lossy(&listed);
        let language = Language::detect(listed.split('\0'));
        let has_several = checks::has_several_projects(listed.split('\0'));
        if exists {
            say!("Kept the old config as .gitreins/{}", back_up(&path)?.file_name().unwrap_or_default().display());
        }
        disk::write_atomic(&path, starting_config(language, has_several).as_bytes())?;
        match language {
            _ if has_several => say!("Wrote {}; tests run in each project that a change touches", config::FILE),
            Some(language) => {
                say!("Wrote {} for {}; tests run with `{}`", config::FILE, language.name, language.test_command)
            }
            None => say!("Wrote {}; no language was found, so set guards.test_command there", config::FILE),
        }
    }
    let config = Config::load(&repo).context("the config is broken; mend it, or start anew with `init --reset`")?;
    if !writes {
        say!("Left {} as it is; `init --reset` starts anew", config::FILE);
    }
    history::keep_journals_out_of_git(&repo, &config.history)?;
    let absent = checks::absent_programs(&config.document.unwrap_or_default(), &repo.root);
    let absent = absent.unwrap_or_else(|error| vec![format!("{error:#}")]);
    config.warnings.iter().chain(&absent).for_each(|warning| print::warning(warning));
    if add_ignore_lines(&repo)? | writes {
        say!("Next: commit these files, then run `gitreins-host task create ID TITLE CRITERION...`");
    }
    Ok(Exit::Yes)
}

/// Moves the config to the first free backup name.
fn back_up(path: &Path) -> Result<PathBuf> {
    let mut backup = path.with_added_extension("bak");
    let mut number = 0;
    while backup.symlink_metadata().is_ok() {
        number += 1;
        backup = path.with_added_extension(format!("bak.{number}"));
    }
    fs::rename(path, &backup).with_context(|| format!("cannot move {} to {}", path.display(), backup.display()))?;
    Ok(backup)
}

/// The linter stays a comment: as a default it is skipped where the project has none, and as a setting it would fail.
/// So do the tests of several projects, which only the default covers.
fn starting_config(language: Option<&Language>, has_several_projects: bool) -> String {
    let setting = |key: &str, command: &str| Node::default().with(key, Some(command.into())).to_yaml(0);
    let commands = match language {
        Some(language) => {
            let (test, lint) = (language.test_command, language.lint_command);
            let mark = if has_several_projects { "# " } else { "" };
            format!("  {mark}{}  # {}", setting("test_command", test), setting("lint_command", lint))
        }
        None => "  # test_command: make test\n  # lint_command: make lint\n".into(),
    };
    format!(
        "\
# `gitreins-host doctor` lists every setting in force.

# Checks that run before the model. Edits apply once they are in the base commit.
guards:
{commands}  # A skipped check, such as an absent linter, does not block a pass. A test_command that is not found always does.
  allow_skips: true

# The caps of one run.
evaluator:
  max_iterations: 100
  max_time: 30m
  max_input_tokens: 10M
"
    )
}

/// Whether `.gitignore` had to change.
fn add_ignore_lines(repo: &Repo) -> Result<bool> {
    let is_ignored = |path: &&str| repo.run(&["check-ignore", "--quiet", "--no-index", path]).is_ok();
    if IGNORED.iter().all(is_ignored) && !TRACKED.iter().any(is_ignored) {
        return Ok(false);
    }
    let path = repo.root.join(".gitignore");
    ensure!(!path.is_symlink(), ".gitignore is a symbolic link, which git does not follow; make it a file");
    let mut bytes = input::read_bytes(&path, MAX_IGNORE_BYTES)?.unwrap_or_default();
    ensure!(!bytes.contains(&0), ".gitignore looks like UTF-16, which git cannot read; save it as UTF-8");
    let old = String::from_utf8_lossy(&bytes);
    let line_end = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let lines = IGNORE_LINES.replace('\n', line_end);
    let adds = !old.contains(&lines);
    if adds {
        let gap = if old.is_empty() { 0 } else { 2 - usize::from(old.ends_with('\n')) };
        bytes.extend((line_end.repeat(gap) + &lines).bytes());
        disk::write_atomic(&path, &bytes)?;
        say!("Added the lines for .gitreins/ to .gitignore");
    }
    for path in TRACKED.into_iter().filter(is_ignored) {
        print::warning(&format!("another rule keeps {path} out of git; `git check-ignore -v {path}` shows which"));
    }
    Ok(adds)
}
