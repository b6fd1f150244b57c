//! Reads the small ignored files in which people keep settings. What builds and tests write is left out, since it is
//! evidence, and can be vast.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use gitreins_core::redact::Collector;
use gitreins_core::text;
use gitreins_git::Repo;
use gitreins_system::input;

const MAX_FILE_BYTES: u64 = 128 << 10;
const MAX_DOTENV_BYTES: u64 = 1 << 20;
/// For all other files together. The smallest are read first.
const MAX_TOTAL_BYTES: u64 = 1 << 20;
/// The nearest to the root are looked at first.
const MAX_FILES: usize = 2_000;
/// A folder with more entries is no place for settings.
const MAX_FOLDER_ENTRIES: usize = 100;
/// The search of one ignored folder ends after this many entries.
const MAX_ENTRIES_BELOW: usize = 300;

/// The last words in the names of folders that tools fill, as in `node_modules` and `cmake-build-debug`.
const OUTPUT_FOLDERS: [&str; 16] = [
    "build", "cache", "coverage", "debug", "dist", "git", "log", "logs", "modules", "next", "obj", "out", "pycache",
    "reports", "results", "target",
];
/// Files by which a cache or a virtual environment says what it is.
const OUTPUT_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];
/// Extensions of logs, lock files and compilers' output.
const OUTPUT_EXTENSIONS: [&str; 10] = ["class", "d", "lock", "log", "map", "o", "out", "pyc", "sum", "tsbuildinfo"];

pub(super) fn collect(repo: &Repo, history: &Path, collector: &mut Collector) {
    let mut paths = Vec::from_iter(candidates(repo, history));
    paths.sort_by_cached_key(|path| (!is_dotenv(path), path.components().count()));
    let sized = paths.iter().take(MAX_FILES).filter_map(|path| Some((fs::metadata(path).ok()?.len(), path)));
    let mut total = 0;
    for (size, path) in BTreeSet::from_iter(sized) {
        if is_dotenv(path) {
            let variables = read(path, MAX_DOTENV_BYTES).map(|file| dotenv_variables(&file)).unwrap_or_default();
            variables.iter().for_each(|(name, value)| collector.dotenv_variable(name, value));
        } else if total + size <= MAX_TOTAL_BYTES
            && let Some(file) = read(path, MAX_FILE_BYTES).filter(|file| !is_log(file))
        {
            total += size;
            collector.file(&file);
        }
    }
}

/// `None` for a binary file, and for one that commands could not read either.
fn read(path: &Path, limit: u64) -> Option<String> {
    let bytes = input::read_bytes(path, limit as usize).ok()??;
    Some(text::decode(&bytes).replace("\r\n", "\n")).filter(|text| !text.contains('\0'))
}

fn candidates(repo: &Repo, history: &Path) -> BTreeSet<PathBuf> {
    let listed = repo.run(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
    let (mut files, records) = (BTreeSet::new(), [history.to_owned(), repo.root.join(".gitreins/history")]);
    for entry in listed.unwrap_or_default().split_terminator('\0') {
        let path = repo.root.join(entry);
        let is_ours = entry.starts_with(".gitreins/") || records.iter().any(|folder| path.starts_with(folder));
        if entry.ends_with('/') {
            files.insert(path.join(".env"));
            if !is_ours && !is_output_folder(&path) {
                add_files_below(path, &records, &mut files);
            }
        } else if is_dotenv(&path) || !(is_ours || is_output_file(&path)) {
            files.insert(path);
        }
    }
    files
}

fn add_files_below(folder: PathBuf, records: &[PathBuf], files: &mut BTreeSet<PathBuf>) {
    let (mut ahead, mut seen) = (VecDeque::from([folder]), 0);
    while let Some(folder) = ahead.pop_front().filter(|_| seen < MAX_ENTRIES_BELOW) {
        let entries = Vec::from_iter(fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_FOLDER_ENTRIES + 1));
        seen += entries.len();
        let is_marked = entries.iter().any(|entry| OUTPUT_MARKERS.iter().any(|marker| entry.file_name() == *marker));
        if is_marked || entries.len() > MAX_FOLDER_ENTRIES {
            continue;
        }
        for (entry, path) in entries.iter().map(|entry| (entry, entry.path())) {
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                files.extend(Some(path).filter(|path| is_dotenv(path) || !is_output_file(path)));
            } else if !is_output_folder(&path) && !records.contains(&path) {
                ahead.push_back(path);
            }
        }
    }
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn is_dotenv(path: &Path) -> bool {
    name(path).starts_with(".env.") || name(path).ends_with(".env") || name(path) == ".envrc"
}

fn is_output_folder(path: &Path) -> bool {
    let last_word = name(path).trim_end_matches('_').rsplit(['.', '-', '_']).next().unwrap_or_default();
    OUTPUT_FOLDERS.contains(&last_word) || name(path).ends_with(".egg-info")
}

/// Also `server.log.1` and `package-lock.json`.
fn is_output_file(path: &Path) -> bool {
    name(path).split('.').skip(1).any(|word| OUTPUT_EXTENSIONS.contains(&word)) || name(path).contains("-lock.")
}

/// Whether most of its lines start with a date or a time.
fn is_log(file: &str) -> bool {
    let starts_with_a_time = |line: &str| {
        let form = line.trim_start_matches('[').chars().take(10).map(|c| if c.is_ascii_digit() { '0' } else { c });
        let form = String::from_iter(form);
        ["0000-00-00", "0000/00/00", "00:00:00"].iter().any(|start| form.starts_with(start))
    };
    2 * file.lines().filter(|line| starts_with_a_time(line)).count() > file.lines().count()
}

/// Each value as a program gets it, and as `cat` shows it, which also covers a line that is commented out or malformed.
fn dotenv_variables(file: &str) -> Vec<(String, String)> {
    let shown = file.lines().filter_map(|line| {
        let (name, value) = line.split_once('=')?;
        let name = name.trim_end().rsplit([' ', '\t', '#']).next()?;
        Some((name.into(), value.split(" #").next()?.trim().trim_matches(['"', '\'']).into()))
    });
    dotenvy::from_read_iter(file.as_bytes()).flatten().chain(shown).collect()
}
