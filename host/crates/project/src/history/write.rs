//! Puts a run on disk. An entry appears whole or not at all, and is synced before it counts.
//! Whatever fails after that, in git storage or in pruning, is a warning.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gitreins_core::digest;
use gitreins_core::record::Record;
use gitreins_core::redact::Redactor;
use gitreins_core::stored::names::{JOURNAL_FILE, STAGING_PREFIX, SUMMARY_FILE, VERDICT_FILE};
use gitreins_core::stored::verdict;
use gitreins_git::{Repo, ref_locks};
use gitreins_system::{disk, parallel};
use serde_json::json;

use super::attempts;
use super::commit::{self, Draft};
use super::ignore_file::{self, keep_journals_out_of_git};
use super::layout::{GITREINS_REF, LOCAL_REF, Name};
use super::prune::prune;
use crate::config::History;

/// Where an entry lies, and what went wrong beside it without putting it in doubt.
pub struct Stored {
    pub folder: PathBuf,
    pub warnings: Vec<String>,
}

fn cannot_write(history: &History) -> String {
    format!("cannot write to the history folder {}", history.path.display())
}

/// Finds a history that cannot be written before anything is spent.
pub fn check_writable(history: &History) -> Result<()> {
    let check = || {
        fs::create_dir_all(&history.path)?;
        io::Result::Ok(rustix::fs::access(&history.path, rustix::fs::Access::WRITE_OK)?)
    };
    check().with_context(|| cannot_write(history))
}

/// A warning for each ref that a run could not be committed to.
pub fn stale_locks(repo: &Repo, history: &History) -> Vec<String> {
    let refs = [GITREINS_REF, LOCAL_REF].into_iter().filter(|_| history.git);
    let warning =
        |lock: PathBuf| format!("{} keeps runs out of git storage; remove it if no git is running", lock.display());
    refs.filter_map(|name| ref_locks::stale_lock(repo, name)).map(warning).collect()
}

/// If another run of the day has the record's id, the record gets a new one.
///
/// `is_retry` says that a process may have been killed while it stored this very run. What it did is not done again.
pub fn store(
    repo: &Repo,
    history: &History,
    record: &mut Record,
    journal: &[u8],
    is_retry: bool,
    redactor: &Redactor,
) -> Result<Stored> {
    let is_this_run = |folder: &Path| is_retry && fs::read(folder.join(JOURNAL_FILE)).is_ok_and(|it| it == journal);
    let mut name = Name { day: record.day().into(), id: record.run.clone() };
    while name.under(&history.path).symlink_metadata().is_ok() && !is_this_run(&name.under(&history.path)) {
        name.id = digest::sha256(&name.id)[..name.id.len()].into();
    }
    record.run.clone_from(&name.id);
    // gitreins's viewer gives a usage line to the next verdict in time, so the line comes first.
    let usage = append_usage(repo, record, is_retry, redactor);
    let folder = name.under(&history.path);
    let is_written = folder.exists();
    let (verdict, summary) = match is_written {
        true => (fs::read(folder.join(VERDICT_FILE))?, fs::read(folder.join(SUMMARY_FILE))?),
        false => (verdict::to_json(record, redactor)?, super::to_markdown(record, redactor).into()),
    };
    let files = [(VERDICT_FILE, &verdict[..]), (JOURNAL_FILE, journal), (SUMMARY_FILE, &summary[..])];
    if !is_written {
        let ignoring = record.request.as_ref().map(|_| ignore_file::FOR_A_WHOLE_ENTRY);
        let files = Vec::from_iter(files.into_iter().chain(ignoring));
        write_entry(&history.path, &folder, &files).with_context(|| cannot_write(history))?;
    }

    // A command may have removed the rule since the run began, and the day's folder may be new.
    let ignored = keep_journals_out_of_git(repo, history);

    let commit = || if history.git { commit_entry(repo, &folder, record, &files, is_retry, redactor) } else { Ok(()) };
    let (pruned, (committed, indexed)) =
        parallel::both(|| prune(repo, history, &name), || (commit(), attempts::add(repo, record)));
    let committed = committed.with_context(|| format!("the run is saved as files, but not in {GITREINS_REF}"));
    let extras = [usage, ignored, committed, indexed, pruned];
    let warnings = extras.iter().filter_map(|extra| Some(format!("{:#}", extra.as_ref().err()?))).collect();
    Ok(Stored { folder, warnings })
}

/// People push gitreins's ref by hand, so the journal of uncommitted work goes to a ref that nobody pushes.
fn commit_entry(
    repo: &Repo,
    folder: &Path,
    record: &Record,
    files: &[(&str, &[u8])],
    is_retry: bool,
    redactor: &Redactor,
) -> Result<()> {
    let subject =
        format!("verdict: {} — {}", redactor.text(&record.task_id), if record.passed { "PASS" } else { "FAIL" });
    let (mut shared, mut local) = (Draft::new(GITREINS_REF, &subject), Draft::new(LOCAL_REF, &subject));
    let is_private = |file: &str| record.request.is_some() || (file == JOURNAL_FILE && !record.trees.committed);
    for (file, bytes) in files {
        let (draft, reference, path) = match is_private(file) {
            true => (&mut local, LOCAL_REF, Path::new(record.day()).join(&record.run).join(file)),
            false => (&mut shared, GITREINS_REF, folder.strip_prefix(&repo.root)?.join(file)),
        };
        if !is_retry || repo.run(&["cat-file", "-e", &format!("{reference}:{}", path.display())]).is_err() {
            draft.add(path, bytes)?;
        }
    }
    commit::append(repo, [shared, local])
}

/// Stages the files beside the days' folders, where no reader looks, and renames them into place.
fn write_entry(root: &Path, folder: &Path, files: &[(&str, &[u8])]) -> io::Result<()> {
    let day = folder.parent().unwrap_or(root);
    let is_new_day = !day.exists();
    fs::create_dir_all(root)?;
    let staging =
        tempfile::Builder::new().prefix(STAGING_PREFIX).permissions(Permissions::from_mode(0o777)).tempdir_in(root)?;
    let staging_files = files.iter().map(|(name, bytes)| {
        let mut file = File::create(staging.path().join(name))?;
        file.write_all(bytes).map(|()| file)
    });
    disk::sync_together(&staging_files.chain([File::open(staging.path())]).collect::<io::Result<Vec<_>>>()?)?;
    fs::create_dir_all(day)?;
    fs::rename(staging.path(), folder)?;
    disk::sync_folder(day)?;
    if is_new_day { root.ancestors().take(2).try_for_each(disk::sync_folder) } else { Ok(()) }
}

fn append_usage(repo: &Repo, record: &Record, is_retry: bool, redactor: &Redactor) -> Result<()> {
    let is_free = record.replies_from.is_some() && record.usage.model.input_tokens == 0;
    let Some(model) = record.model.as_ref().filter(|_| record.usage.turns > 0 && !is_free) else { return Ok(()) };
    let ended: chrono::NaiveDateTime = record.evaluated_at.parse()?;
    let judged_in = |stage: &&serde_json::Value| {
        stage["steps"].as_array().is_some_and(|steps| steps.iter().any(|step| step["type"] == "ai_eval"))
    };
    let stage = record.stages.as_object().and_then(|stages| stages.values().find(judged_in));
    let used = &record.usage.model;
    let line = json!({
        "ts": (ended.and_utc().timestamp_micros() - 10) as f64 / 1e6,
        "tokens_in": used.input_tokens,
        "tokens_out": used.output_tokens,
        "cache_read": used.cache_read_tokens,
        "cache_write": used.cache_write_tokens,
        "step": stage.map(|stage| &stage["id"]),
        "model": model.model,
        "base_url_source": model.base_url_source,
        "api_key_source": model.api_key_source,
        "task_id": redactor.text(&record.task_id),
        "run": record.run,
        "cost": used.cost,
    });
    let (path, line) = (repo.root.join(".gitreins/usage.jsonl"), line.to_string());
    let is_there = is_retry && fs::read_to_string(&path).is_ok_and(|lines| lines.contains(&line));
    if is_there { Ok(()) } else { disk::append_line(&path, &line) }
}

/// The file that gitreins's `worktree merge` reads.
fn merge_gate(repo: &Repo) -> PathBuf {
    repo.root.join(".gitreins/verdicts").join(VERDICT_FILE)
}

/// An earlier pass must not outlive a run that is killed before its own verdict.
pub fn shut_merge_gate(repo: &Repo) -> Result<()> {
    let path = merge_gate(repo);
    if path.exists() { disk::write_inside(&repo.root, &path, b"{\"passed\": false}\n") } else { Ok(()) }
}

/// Writes the verdict where gitreins's `worktree merge` looks for it.
pub fn write_merge_gate(repo: &Repo, record: &Record, redactor: &Redactor) -> Result<()> {
    disk::write_inside(&repo.root, &merge_gate(repo), &verdict::to_json(record, redactor)?)
}

#[cfg(test)]
mod tests {
    use gitreins_core::record::Ending;
    use gitreins_core::run::{Decision, Start};

    use super::*;

    #[test]
    fn a_run_whose_id_is_taken_gets_another() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        let repo = Repo { root: root.into(), git_dir: root.join(".git"), common_dir: root.join(".git") };
        let history = History { enabled: true, path: root.join("history"), git: false, max_verdicts: None };
        let ending = Ending {
            at: chrono::Utc::now(),
            worktree: root,
            journal: b"",
            next: None,
            shadows: Vec::new(),
            job_id: None,
            warnings: Vec::new(),
        };
        let mut first = Record::new(&Start::default(), &Decision::default(), ending);
        let mut second = first.clone();
        for record in [&mut first, &mut second] {
            let stored = store(&repo, &history, record, b"", false, &Redactor::default()).unwrap();
            let saved: Record = serde_json::from_slice(&fs::read(stored.folder.join(VERDICT_FILE)).unwrap()).unwrap();
            assert!(stored.folder.ends_with(&saved.run) && saved.run == record.run);
        }
        assert_ne!(first.run, second.run);
    }
}
