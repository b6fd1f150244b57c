//! The outline of a verdict: how the run ended, with none of the text that can quote the work or a command.
//!
//! `sync` sends it in place of a verdict whose journal stays on this machine.

use anyhow::{Context, Result};
use gitreins_core::digest;
use gitreins_core::redact::Redactor;
use serde_json::Value;

use super::run::json_text;

/// The field by which an outline names the verdict that it stands for.
const WHOLE: &str = "whole_sha256";
/// What stands in place of a text.
const MARK: &str = "[WITHHELD]";

/// Fields that say which task was judged, when, on which trees and by whom. They are kept with all that they hold.
const KEPT: [&str; 26] = [
    "run",
    "replies_from",
    "task_id",
    "task_title",
    "task_criteria",
    "criterion",
    "rule",
    "id",
    "name",
    "policy",
    "policies",
    "arm",
    "model",
    "named_models",
    "caps",
    "sandbox",
    "worktree",
    "branch",
    "commit",
    "head",
    "base",
    "tree",
    "base_tree",
    "job_id",
    "host_version",
    "reason",
];
/// Fields of free text. Of any other string, only a word such as `PASS` or `overlay` is kept.
const FREE_TEXT: [&str; 7] = ["detail", "output", "summary", "message", "error", "memo", "command"];
const LONGEST_WORD: usize = 24;

pub(super) fn of(verdict: &[u8], redactor: &Redactor) -> Result<Vec<u8>> {
    let mut outline: Value = serde_json::from_slice(json_text(verdict))?;
    withhold("", &mut outline);
    redactor.json(&mut outline);
    outline.as_object_mut().context("it is no verdict")?.insert(WHOLE.into(), digest::sha256(verdict).into());
    Ok(format!("{outline:#}\n").into_bytes())
}

/// If `verdict` is an outline, the digest of the whole one.
pub(super) fn whole_sha256(verdict: &[u8]) -> Option<String> {
    memchr::memmem::find(verdict, WHOLE.as_bytes())?;
    let outline: Value = serde_json::from_slice(json_text(verdict)).ok()?;
    outline[WHOLE].as_str().filter(|it| it.len() == 64 && super::layout::is_object_id(it)).map(String::from)
}

/// It goes by what is known to be harmless, so that a field which a later release adds is withheld.
fn withhold(field: &str, value: &mut Value) {
    match value {
        _ if KEPT.contains(&field) || field.ends_with("sha256") || field.ends_with("_at") => {}
        Value::Array(proofs) if field == "proofs" => proofs.clear(),
        Value::Array(items) => items.iter_mut().for_each(|item| withhold(field, item)),
        Value::Object(fields) => fields.iter_mut().for_each(|(field, value)| withhold(field, value)),
        Value::String(text) => {
            let is_a_word =
                text.len() <= LONGEST_WORD && text.chars().all(|c| c.is_ascii_alphabetic() || "_-".contains(c));
            if !text.is_empty() && (FREE_TEXT.contains(&field) || !is_a_word) {
                *text = MARK.into();
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
