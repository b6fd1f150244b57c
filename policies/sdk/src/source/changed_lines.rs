//! The lines that the change adds to a file and removes from it.

use crate::Run;

/// One line of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    /// From 1: in the snapshot for an added line, and in the base for a removed one.
    pub number: u32,
    /// Without its line end.
    pub text: String,
}

/// What [`changed_lines`] found, in the order of the file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChangedLines {
    /// The lines that are new in the snapshot.
    pub added: Vec<Line>,
    /// The lines that are gone from the base.
    pub removed: Vec<Line>,
}

/// The lines that the change adds to `path` and removes from it. An edited line is in both lists.
///
/// It is an error if git takes the file for binary, as it does with UTF-16, so that a rule cannot pass a file unseen.
///
/// ```
/// use gitreins_policy::{criteria::changed_lines, testing::FakeRun};
///
/// let run = FakeRun::new(&[]).file("app.py", "import os\n").written("app.py", "import os\nimport re\n");
/// let added = changed_lines(&run, "app.py")?.added;
/// assert_eq!((added[0].number, added[0].text.as_str()), (2, "import re"));
/// # Ok::<(), String>(())
/// ```
pub fn changed_lines(run: &dyn Run, path: &str) -> Result<ChangedLines, String> {
    parse(&run.diff(Some(path))?).ok_or_else(|| format!("git shows no lines for {path}, which it takes for binary"))
}

fn parse(diff: &str) -> Option<ChangedLines> {
    let mut changed = ChangedLines::default();
    // The next line's number in the base and in the snapshot, while inside a hunk.
    let mut next = None;
    for row in diff.lines() {
        let take = |number: &mut u32| {
            let text = if *number == 1 { row[1..].trim_start_matches('\u{feff}') } else { &row[1..] };
            *number += 1;
            Line { number: *number - 1, text: text.into() }
        };
        match (row.bytes().next(), &mut next) {
            (Some(b'+'), Some((_, new))) => changed.added.push(take(new)),
            (Some(b'-'), Some((old, _))) => changed.removed.push(take(old)),
            (Some(b' ') | None, Some((old, new))) => (*old, *new) = (*old + 1, *new + 1),
            (Some(b'\\'), _) => {}
            _ if row.starts_with("Binary files ") || row == "GIT binary patch" => return None,
            _ => next = hunk_start(row),
        }
    }
    Some(changed)
}

fn hunk_start(row: &str) -> Option<(u32, u32)> {
    let (old, new) = row.strip_prefix("@@ -")?.split_once(" +")?;
    let first = |range: &str| range.split([',', ' ']).next()?.parse().ok();
    Some((first(old)?, first(new)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changed_lines_are_numbered_on_their_own_side() {
        let diff = "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1,3 +1,3 @@ fn x\n same\n--- gone\r\n+++ new\n same\n\
                @@ -9 +9,2 @@\n-last\n\\ No newline at end of file\n+last\n+more\n";
        let changed = parse(diff).unwrap();
        let rows =
            |lines: &[Line]| lines.iter().map(|line| format!("{} {}", line.number, line.text)).collect::<Vec<_>>();
        assert_eq!(rows(&changed.added), ["2 ++ new", "9 last", "10 more"]);
        assert_eq!(rows(&changed.removed), ["2 -- gone", "9 last"]);
        assert_eq!(parse("diff --git a/x b/x\nBinary files a/x and b/x differ\n"), None);
    }
}
