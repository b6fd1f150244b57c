//! The lines that a change adds, which are what the scanners read.

use std::collections::HashSet;

use anyhow::Result;
use gitreins_core::change::{Side, TooLarge};
use gitreins_git::Change;
use serde::Deserialize;

/// Holds the header of one file's diff, which names its path four times.
const DIFF_HEADER_BYTES: u64 = 64 << 10;

/// An added line that holds a secret. The names are those of gitleaks's report.
#[derive(Deserialize)]
pub struct Finding {
    #[serde(rename = "File")]
    pub path: String,
    #[serde(rename = "StartLine")]
    pub line: u64,
    #[serde(rename = "RuleID")]
    pub kind: String,
}

/// Also covers UTF-16 files, which git calls binary. There, a line is added if the base's file does not have it.
pub fn for_each_added_line(change: &Change, mut visit: impl FnMut(&str, u64, &str)) -> Result<()> {
    change.for_each_added_line(&mut visit)?;
    for changed in change.paths()?.iter().filter(|changed| changed.kind != "deleted") {
        let path = changed.path.as_str();
        if change.patch_start(Some(path), DIFF_HEADER_BYTES)?.1.contains("\nBinary files ")
            && let Some(new) = text_of(change, Side::Snapshot, path)?
        {
            let old = text_of(change, Side::Base, path)?.unwrap_or_default();
            let old: HashSet<&str> = old.lines().collect();
            for (line, number) in new.lines().zip(1..).filter(|(line, _)| !old.contains(line)) {
                visit(path, number, line);
            }
        }
    }
    Ok(())
}

/// `None` for a file that is absent, binary in any encoding, or too large to read.
fn text_of(change: &Change, side: Side, path: &str) -> Result<Option<String>> {
    let bytes = match change.read(side, path) {
        Err(error) if error.is::<TooLarge>() => None,
        bytes => bytes?,
    };
    Ok(bytes.map(|bytes| gitreins_core::text::decode(&bytes).into_owned()).filter(|text| !text.contains('\0')))
}
