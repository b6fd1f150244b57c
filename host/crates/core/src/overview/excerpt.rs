//! Picks the lines of a failed command's output that name the test, its values and its place.
//!
//! No outcome rests on this, and `show` prints the whole output.

use crate::text;

const MAX_LINES: usize = 20;
const MAX_LINE_BYTES: usize = 300;
/// The lines that are kept after one that tells of a failure, since values often follow it.
const LINES_AFTER: usize = 2;
/// The last lines hold a runner's totals.
const LAST_LINES: usize = 2;

/// In lower case.
const FAILURE_MARKS: [&str; 11] =
    ["fail", "error", "assert", "panic", "expect", "received", "actual", "not ok", "●", "✖", "✗"];
/// A line with one of these tells of no failure, whatever else it says.
const SUCCESS_MARKS: [&str; 6] = [" ... ok", "result: ok", " passed [", "--- pass", "=== run", "✓"];
/// A frame of a stack that lies in a runner or a library.
const LIBRARY_MARKS: [&str; 4] = ["node_modules/", "node:internal", "site-packages/", "/rustc/"];

fn has_any(line: &str, marks: &[&str]) -> bool {
    let line = line.to_lowercase();
    marks.iter().any(|mark| line.contains(mark))
}

/// Whether it holds `name.ext:12`.
fn names_a_place(line: &str) -> bool {
    line.match_indices(':').any(|(at, _)| {
        let extension = line[..at].rsplit_once('.').map_or("", |(_, extension)| extension);
        line[at + 1..].starts_with(|c: char| c.is_ascii_digit())
            && (1..=5).contains(&extension.len())
            && extension.chars().all(|c| c.is_ascii_alphabetic())
    })
}

fn tells_of_a_failure(line: &str) -> bool {
    line.starts_with("E ") || has_any(line, &FAILURE_MARKS) || names_a_place(line)
}

/// The lines of `output` that tell of a failure. Where none is known to, they are all that do not tell of a success.
pub fn failure_lines(output: &str) -> Vec<&str> {
    let lines = output.lines().filter(|line| !has_any(line, &SUCCESS_MARKS));
    let (telling, others): (Vec<_>, _) = lines.partition(|line| tells_of_a_failure(line));
    if telling.is_empty() { others } else { telling }
}

pub(super) fn of_failure(output: &str) -> Vec<String> {
    let mut lines: Vec<&str> = output.lines().filter(|line| line.contains(char::is_alphanumeric)).collect();
    if lines.len() > MAX_LINES {
        lines.retain(|line| !has_any(line, &LIBRARY_MARKS) && !has_any(line, &SUCCESS_MARKS));
    }
    if lines.len() > MAX_LINES {
        let ending = lines.len() - LAST_LINES;
        let is_telling =
            |&at: &usize| lines[at.saturating_sub(LINES_AFTER)..=at].iter().any(|it| tells_of_a_failure(it));
        let mut kept: Vec<usize> = (0..ending).filter(is_telling).take(MAX_LINES - LAST_LINES).collect();
        kept.extend(if kept.is_empty() { lines.len() - MAX_LINES } else { ending }..lines.len());
        lines = kept.into_iter().map(|at| lines[at]).collect();
    }
    lines.iter().map(|line| crate::redact::clip(&text::inert(line.trim_end()), MAX_LINE_BYTES)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_in_the_middle_of_a_long_output_is_found() {
        let passing = "test errors::are_named ... ok\n   Compiling units\n".repeat(40);
        let failure = "---- counts stdout ----\nthread 'counts' panicked at src/lib.rs:9:5:\n\
                       assertion `left == right` failed\n  left: \"2 things\"\n right: \"2 items\"\n";
        let lines = of_failure(&format!("{passing}{failure}{passing}1 target failed"));
        assert_eq!(lines[0], "thread 'counts' panicked at src/lib.rs:9:5:");
        assert_eq!(lines[2..4], ["  left: \"2 things\"", " right: \"2 items\""]);
        assert_eq!(lines.last().unwrap(), "1 target failed");
    }

    #[test]
    fn an_output_that_names_no_failure_gives_its_end() {
        let lines = of_failure(&(1..=100).map(|number| format!("{number}\n")).collect::<String>());
        assert_eq!((lines.len(), lines[0].as_str()), (MAX_LINES, "81"));
    }
}
