//! The change as the model sees it: a diff whose lines carry their numbers, so that it can cite them.

use std::fmt::Write;

use anyhow::Result;
use gitreins_core::change::Changed;
use gitreins_core::redact::Redactor;
use gitreins_core::text;
use gitreins_core::tool::ToolResult;
use gitreins_git::{Change, diff_lines};

use super::{MAX_ANSWER_BYTES, MAX_LINE_BYTES, page};

/// Less than this shows nothing useful of a file, so it is only named.
const MIN_SHARE: usize = 300;
/// Read beyond a file's share: git's header, and room for the redactor to see a whole secret.
const MARGIN: u64 = 8 << 10;
/// The most of one file's diff that `read_diff` pages through.
const MAX_READ_BYTES: u64 = 16 << 20;

fn heading(changed: &Changed) -> String {
    format!("=== {} ({})", text::one_line(&changed.path), changed.kind)
}

/// One path's rows, from the first `limit` bytes of its diff, and whether that is all of it.
fn rows(change: &Change, changed: &Changed, limit: u64, redactor: &Redactor) -> Result<(Vec<String>, bool)> {
    let (size, section) = change.patch_start(Some(&changed.path), limit)?;
    let mut rows = vec![heading(changed)];
    let remarks = section.lines().take_while(|line| !line.starts_with("@@"));
    rows.extend(remarks.filter(|line| line.starts_with("Binary") || line.starts_with("new mode")).map(String::from));
    for line in diff_lines(&redactor.text(&section)) {
        let shown = text::clip(line.text, MAX_LINE_BYTES);
        rows.push(if line.sign == '-' { format!("-{shown}") } else { format!("{}{}{shown}", line.number, line.sign) });
    }
    Ok((rows, size <= limit))
}

/// About `budget` bytes. Small files are shown whole and large ones share what is left, so that one generated
/// file cannot crowd out the rest.
pub fn excerpt(change: &Change, budget: usize, redactor: &Redactor) -> Result<String> {
    let paths = change.paths()?;
    let sized =
        paths.iter().enumerate().map(|(index, changed)| Ok((change.patch_start(Some(&changed.path), 0)?.0, index)));
    let mut by_size = sized.collect::<Result<Vec<_>>>()?;
    by_size.sort_unstable();

    let (mut parts, mut left) = (vec![String::new(); paths.len()], budget - budget / 8);
    for (done, &(_, index)) in by_size.iter().enumerate() {
        if left < MIN_SHARE {
            break;
        }
        let share = (left / (paths.len() - done)).max(MIN_SHARE);
        let (rows, mut whole) = rows(change, &paths[index], share as u64 + MARGIN, redactor)?;
        let part = &mut parts[index];
        for row in rows {
            if !part.is_empty() && part.len() + row.len() > share {
                whole = false;
                break;
            }
            part.extend([&row, "\n"]);
        }
        if !whole {
            part.push_str("[cut; read_diff has the rest]\n");
        }
        left = left.saturating_sub(part.len());
    }

    let mut shown = parts.concat();
    let mut unshown = paths.iter().zip(&parts).filter(|(_, part)| part.is_empty()).map(|(changed, _)| changed);
    while shown.len() < budget {
        let Some(changed) = unshown.next() else { break };
        writeln!(shown, "{} [not shown]", heading(changed))?;
    }
    match unshown.count() {
        0 => Ok(shown),
        more => Ok(format!("{shown}[and {}; read_diff has them]\n", text::count(more, "more changed file"))),
    }
}

/// One path's rows: all, or more than a page past `offset`. A large diff is read no further than that.
fn rows_for_a_page(change: &Change, changed: &Changed, offset: usize, redactor: &Redactor) -> Result<Vec<String>> {
    let mut limit = MAX_READ_BYTES / 64;
    loop {
        let (mut rows, whole) = rows(change, changed, limit, redactor)?;
        if whole || rows.len() > offset.saturating_add(MAX_ANSWER_BYTES) {
            return Ok(rows);
        }
        if limit == MAX_READ_BYTES {
            rows.push("[the rest of this file's diff is too large to show]".into());
            return Ok(rows);
        }
        limit *= 4;
    }
}

pub fn read_diff(change: &Change, path: Option<&str>, offset: usize, redactor: &Redactor) -> Result<ToolResult> {
    let is_wanted = |changed: &&Changed| {
        let folder = path.filter(|path| *path != ".").map(|path| path.trim_end_matches('/'));
        folder.is_none_or(|folder| {
            changed.path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        })
    };
    let mut wanted = change.paths()?.iter().filter(is_wanted).peekable();
    if wanted.peek().is_none() {
        return Ok(ToolResult::page(format!("[{} is unchanged]", path.unwrap_or("the repository")), false));
    }
    let mut failure = None;
    let sections = wanted.map_while(|changed| {
        rows_for_a_page(change, changed, offset, redactor).map_err(|error| failure = Some(error)).ok()
    });
    let answer = page(sections.flatten(), offset, usize::MAX);
    failure.map_or(Ok(answer), Err)
}
