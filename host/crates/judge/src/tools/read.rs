//! `read_file`.

use anyhow::Result;
use gitreins_core::change::{Kind, Side};
use gitreins_core::redact::Redactor;
use gitreins_core::text;
use gitreins_core::tool::ToolResult;
use gitreins_git::{Change, NotFetched, TreeEntry};

use super::{MAX_LINE_BYTES, is_binary, page};

pub fn read_file(change: &Change, path: &str, offset: usize, limit: usize, redactor: &Redactor) -> Result<ToolResult> {
    let Some(entry) = change.entry(Side::Snapshot, path)? else {
        return Ok(ToolResult::error(format!(
            "there is no file {path} in the work; ignored files and anything outside the repository are not part of it"
        )));
    };
    match entry.kind() {
        Kind::Directory => {
            let row = |entry: &TreeEntry| entry.path() + if entry.kind() == Kind::Directory { "/" } else { "" };
            Ok(page(change.objects.tree(&entry.id)?.iter().map(row), offset, limit))
        }
        Kind::Submodule => Ok(ToolResult::page(format!("[a submodule at the commit {}]", entry.id), false)),
        Kind::File | Kind::Symlink => {
            let object = match change.objects.content(path, &entry.id) {
                Err(error) if error.is::<NotFetched>() => return Ok(ToolResult::error(error.to_string())),
                object => object?,
            };
            let Some(content) = object.bytes.as_deref().map(text::decode).filter(|content| !is_binary(content)) else {
                return Ok(ToolResult::page(format!("[{} bytes, binary or too large to show]", object.size), true));
            };
            // The whole file, since a page may start inside a private key.
            let content = redactor.text(&content);
            let row = |(index, line)| format!("{}:{}", index + 1, text::head_and_tail(line, MAX_LINE_BYTES));
            Ok(page(content.lines().enumerate().map(row), offset, limit))
        }
    }
}
