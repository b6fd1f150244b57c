//! What the history's folders and files are called. The config, the snapshot and the store all go by this.

use chrono::NaiveDate;

/// macOS leaves this in any folder that was looked at.
pub const FINDER_FILE: &str = ".DS_Store";
pub const VERDICT_FILE: &str = "verdict.json";
pub const JOURNAL_FILE: &str = "journal.jsonl";
pub const SUMMARY_FILE: &str = "summary.md";
pub const LABEL_FILE: &str = "label.json";
/// What only gitreins puts into an entry.
const GITREINS_FILES: [&str; 4] = ["commit.patch", "worktree.patch", "worker-brief.md", "driver-log.tail.txt"];

/// What `hook install` writes into an agent's settings.
pub const HOOK_COMMAND: &str = "gitreins-host hook run";

/// Starts the name of a folder or file that is being written or removed.
pub const STAGING_PREFIX: &str = ".tmp";
const RUN_ID_DIGITS: usize = 8;

pub fn is_day(name: &str) -> bool {
    let in_place = |(at, byte): (usize, u8)| if at == 4 || at == 7 { byte == b'-' } else { byte.is_ascii_digit() };
    name.len() == 10 && name.bytes().enumerate().all(in_place) && name.parse::<NaiveDate>().is_ok()
}

/// An id as gitreins and we make them.
pub fn is_run_id(name: &str) -> bool {
    name.len() == RUN_ID_DIGITS && name.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

pub fn is_record_file(name: &str) -> bool {
    [VERDICT_FILE, JOURNAL_FILE, SUMMARY_FILE, LABEL_FILE].contains(&name) || GITREINS_FILES.contains(&name)
}

/// Ignore rules for the folders of entries, finished or not, relative to the history's.
pub fn entry_globs() -> [String; 2] {
    let day = "dddd-dd-dd".replace('d', "[0-9]");
    [format!("{day}/{}/", "[0-9a-f]".repeat(RUN_ID_DIGITS)), format!("{STAGING_PREFIX}*/")]
}

/// Whether a history folder may hold this file. Within the folders of [`entry_globs`], that is only a record.
pub fn belongs(path: &str) -> bool {
    let is_staged = |name: &str| name.starts_with(STAGING_PREFIX);
    match path.split('/').collect::<Vec<_>>()[..] {
        [day, id, file] => {
            is_day(day) && is_run_id(id) && (is_record_file(file) || is_staged(file) || file == FINDER_FILE)
        }
        [folder, file] if is_staged(folder) => is_record_file(file),
        // Such as `.gitkeep`. These stay part of the change.
        [day, file] => is_day(day) && file.starts_with('.'),
        [file] => file.starts_with('.'),
        _ => false,
    }
}
