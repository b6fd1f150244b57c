//! Each line of a journal ends with a digest of itself and of the line before it. A run in progress has no record to
//! check its journal against, so this is what shows that a line was edited, added or taken out.

use anyhow::{Result, ensure};
use chrono::{DateTime, Utc};

use super::journal::whole_lines;
use crate::digest::sha256;

const KEY: &[u8] = br#","seal":""#;
const DIGITS: usize = 32;
const END: &[u8] = b"\"}\n";

/// Adds `line`, a JSON object, to `journal`. The last line of a run also says when the run ended.
pub fn append(journal: &mut Vec<u8>, line: &[u8], ended_at: Option<DateTime<Utc>>) {
    let mut body = line.strip_suffix(b"}\n").unwrap_or(line).to_vec();
    body.extend(ended_at.iter().flat_map(|at| format!(r#","ended_at":"{}""#, at.to_rfc3339()).into_bytes()));
    let seal = seal(last_line(journal), &body);
    journal.extend([&body, KEY, seal.as_bytes(), END].concat());
}

/// Fails at the first line that is not as it was written. Format version 1 had no seals.
pub fn check(journal: &[u8], format_version: u32) -> Result<()> {
    let mut previous: &[u8] = &[];
    for (number, line) in (1..).zip(whole_lines(journal).split_inclusive(|&byte| byte == b'\n')) {
        let (body, rest) = line.split_at(line.len().saturating_sub(KEY.len() + DIGITS + END.len()));
        let is_whole = match rest.strip_prefix(KEY) {
            Some(digits) => digits.starts_with(seal(previous, body).as_bytes()),
            None => format_version == 1,
        };
        ensure!(is_whole, "line {number} is not as the judge wrote it");
        previous = line;
    }
    Ok(())
}

pub fn ended_at(journal: &[u8]) -> Option<DateTime<Utc>> {
    serde_json::from_slice::<serde_json::Value>(last_line(journal)).ok()?["ended_at"].as_str()?.parse().ok()
}

fn seal(previous: &[u8], body: &[u8]) -> String {
    sha256([previous, body].concat())[..DIGITS].into()
}

fn last_line(journal: &[u8]) -> &[u8] {
    let earlier = &journal[..journal.len().saturating_sub(1)];
    &journal[memchr::memrchr(b'\n', earlier).map_or(0, |at| at + 1)..]
}
