//! Checks sentences about files against the snapshot. `None` leaves the criterion to the model.

use super::path::{self, Subject};
use super::sentence::Claim;
use super::{Outcome, definitions, pass_if};
use crate::text::{decode, ending, excerpt, some_of};
use crate::{Change, PathKind, Run, Side, Status};

pub(super) fn check(run: &dyn Run, name: &str, claim: &Claim) -> Option<Outcome> {
    let numbered = name.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse::<usize>().ok()?)));
    let (name, line) = match (numbered, claim) {
        (Some((file, line @ 1..)), Claim::Contains { .. }) => (file, Some(line)),
        _ => (name, None),
    };
    let path = match path::resolve(run, name, false) {
        Subject::Path(path) => path,
        Subject::Outside => return Some(outside(name)),
        Subject::Unclear => return None,
    };
    check_path(run, name, &path, line, claim)
}

/// `name` is `path` as it was typed.
pub(super) fn check_path(run: &dyn Run, name: &str, path: &str, line: Option<usize>, claim: &Claim) -> Option<Outcome> {
    let Some(kind) = run.kind(Side::Snapshot, path) else { return missing(run, path, claim) };
    let checked = match (claim, line) {
        (Claim::Exists { wanted }, _) => return exists(run, name, path, kind, *wanted),
        (Claim::Unchanged, _) => Ok(unchanged(run, path, kind)),
        // "docs/ contains `api.md`" may be about a name or about text.
        _ if kind == PathKind::Directory || kind == PathKind::Submodule => return None,
        (Claim::Defines(name), _) => match run.read(Side::Snapshot, path) {
            Ok(bytes) => Ok(definitions::check(path, &decode(bytes), name)?),
            Err(error) => Err(error),
        },
        (Claim::Contains { text, wanted }, Some(line)) => line_contains(run, path, line, text, *wanted),
        (Claim::Contains { text, wanted }, None) => contains(run, path, text, *wanted),
        (Claim::Matches { pattern, .. }, _) if matches_only_between_slashes(run, path, pattern) => return None,
        (Claim::Matches { pattern, wanted }, _) => run
            .search(Side::Snapshot, path, pattern)
            .map(|lines| found(path, &lines, &format!("matches `{}`", excerpt(pattern)), *wanted)),
    };
    Some(checked.unwrap_or_else(|error| (Status::Unverified, format!("{path} cannot be checked: {}", ending(&error)))))
}

/// The slashes of `/def add/` may be the pattern's own, or mark it as JavaScript does.
fn matches_only_between_slashes(run: &dyn Run, path: &str, pattern: &str) -> bool {
    let matches = |pattern| run.search(Side::Snapshot, path, pattern).is_ok_and(|lines| !lines.is_empty());
    let inside = pattern.strip_prefix('/').and_then(|rest| rest.strip_suffix('/'));
    inside.is_some_and(|inside| matches(inside) && !matches(pattern))
}

pub(super) fn outside(name: &str) -> Outcome {
    let advice = "check it with a command, as in \"`test -e PATH` exits 0\"";
    (Status::Unverified, format!("{name} is outside the repository's files; {advice}"))
}

fn missing(run: &dyn Run, path: &str, claim: &Claim) -> Option<Outcome> {
    let wanted_gone = matches!(claim, Claim::Exists { wanted: false });
    if run.kind(Side::Base, path).is_some() {
        return Some(pass_if(wanted_gone, format!("{path} is deleted by the change")));
    }
    match path::namesake(run, path) {
        // The writer may have left out the folder.
        Some(_) if wanted_gone => None,
        Some(other) => Some((Status::Fail, format!("there is no {path} from the repository's root, only {other}"))),
        None => Some(pass_if(wanted_gone, format!("there is no {path} among the files that git does not ignore"))),
    }
}

fn exists(run: &dyn Run, name: &str, path: &str, kind: PathKind, wanted: bool) -> Option<Outcome> {
    // Such a link is broken, or leads to a folder or out of the tree.
    if wanted && kind == PathKind::Symlink && run.read(Side::Snapshot, path).is_err() {
        return None;
    }
    let wrong_kind = name.ends_with('/') && kind == PathKind::File;
    Some(pass_if(wanted && !wrong_kind, format!("{path} is a {kind}")))
}

fn unchanged(run: &dyn Run, path: &str, kind: PathKind) -> Outcome {
    let changes = run.changes();
    let touched: Vec<_> = changes.iter().filter(|change| path::is_under(&change.path, path)).collect();
    if !touched.is_empty() {
        return (Status::Fail, format!("changed: {}", describe(&touched)));
    }
    if kind == PathKind::Symlink {
        match (run.read(Side::Base, path), run.read(Side::Snapshot, path)) {
            (Ok(before), Ok(after)) if before == after => {}
            (Err(_), Err(_)) => return (Status::Unverified, format!("{path} is a link to no file in the repository")),
            _ => return (Status::Fail, format!("{path} is a link to a file that is changed")),
        }
    }
    (Status::Pass, format!("{path} is the same as in the base"))
}

pub(super) fn describe(changes: &[&Change]) -> String {
    some_of(changes.iter().map(|change| format!("{} ({})", change.path, change.kind)), changes.len())
}

fn contains(run: &dyn Run, path: &str, text: &str, wanted: bool) -> Result<Outcome, String> {
    let mut lines = run.search(Side::Snapshot, path, &literal(text, ""))?;
    if lines.is_empty() {
        // Without a byte order mark, UTF-16 reads as letters with NULs between them.
        lines = run.search(Side::Snapshot, path, &literal(text, r"\x00"))?;
    }
    if lines.is_empty() && !text.is_ascii() {
        let bytes = run.read(Side::Snapshot, path)?;
        if !matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) && str::from_utf8(&bytes).is_err() {
            return Err("it is neither UTF-8 nor UTF-16, so only ASCII text can be looked for".into());
        }
    }
    Ok(found(path, &lines, &format!("contains `{}`", excerpt(text)), wanted))
}

/// A pattern for `text` with `gap` between its characters, and either kind of line end.
pub(super) fn literal(text: &str, gap: &str) -> String {
    let escape = |c: char| match c {
        '\n' => r"\r?\n".into(),
        _ if r"\.+*?()|[]{}^$".contains(c) => format!(r"\{c}"),
        _ => c.to_string(),
    };
    text.chars().filter(|&c| c != '\r').map(escape).collect::<Vec<_>>().join(gap)
}

fn found(path: &str, lines: &[u32], what: &str, wanted: bool) -> Outcome {
    match lines {
        [] => pass_if(!wanted, format!("no line of {path} {what}")),
        [line] => pass_if(wanted, format!("{path}:{line} {what}")),
        [line, next, ..] => pass_if(wanted, format!("{path}:{line} {what}, and so does line {next}")),
    }
}

fn line_contains(run: &dyn Run, path: &str, number: usize, text: &str, wanted: bool) -> Result<Outcome, String> {
    let content = decode(run.read(Side::Snapshot, path)?);
    let Some(line) = content.lines().nth(number - 1) else {
        return Ok((Status::Fail, format!("{path} ends before line {number}")));
    };
    let has_text = line.contains(text);
    if !has_text && (line.contains('\0') || (!text.is_ascii() && line.contains(char::REPLACEMENT_CHARACTER))) {
        return Err(format!("line {number} is not text in a known encoding"));
    }
    let mut detail = format!("{path}:{number} reads `{}`", excerpt(line));
    if let Some(at) = content.find(text).filter(|_| wanted && !has_text) {
        detail += &format!("; the text is on line {}", content[..at].matches('\n').count() + 1);
    }
    Ok(pass_if(has_text == wanted, detail))
}
