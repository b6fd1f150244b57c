//! Turns any amount of output into a short, redacted text, in constant memory.

use gitreins_core::redact::Redactor;
use gitreins_core::text;
use serde::{Deserialize, Serialize};

use super::{Ran, skip};

/// The bytes of a command's output that are usually shown, half from each end.
pub const SHOWN: usize = 8000;
/// The bytes kept at each end beyond those, so that a secret is seen whole before the last cut.
const MARGIN: usize = 44 * 1024;
/// The bytes next to the first cut that are never shown: they may be part of a secret that nothing would recognise.
const FRINGE: usize = 8 * 1024;
const MAX_SKIP_REASON: usize = 500;

/// Collects the two ends of a stream.
#[derive(Default)]
pub struct Capture {
    shown: usize,
    head: Vec<u8>,
    tail: Vec<u8>,
    skipped: u64,
    watch: skip::Watch,
}

/// The two ends of a stream, not yet redacted.
#[derive(Serialize, Deserialize)]
pub struct Captured {
    shown: usize,
    text: Text,
}

#[derive(Serialize, Deserialize)]
enum Text {
    Whole(String),
    Ends { head: String, skipped: u64, tail: String, skip_line: Option<String> },
}

impl Capture {
    pub fn new(shown: usize) -> Self {
        Self { shown, ..Self::default() }
    }

    /// The bytes kept from each end.
    fn window(&self) -> usize {
        self.shown / 2 + MARGIN
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.watch.push(bytes);
        let (first, rest) = bytes.split_at(bytes.len().min(self.window() - self.head.len()));
        self.head.extend_from_slice(first);
        self.tail.extend_from_slice(rest);
        // Trimming only now and then keeps the copying in proportion to the input.
        if self.tail.len() > 8 * self.window() {
            self.trim();
        }
    }

    fn trim(&mut self) {
        let excess = self.tail.len().saturating_sub(self.window());
        self.tail.drain(..excess);
        self.skipped += excess as u64;
    }

    pub fn finish(mut self) -> Captured {
        self.trim();
        let lossy = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let text = match self.skipped {
            0 => Text::Whole(lossy(&[self.head, self.tail].concat())),
            skipped => {
                Text::Ends { head: lossy(&self.head), skipped, tail: lossy(&self.tail), skip_line: self.watch.finish() }
            }
        };
        Captured { shown: self.shown, text }
    }
}

impl Captured {
    pub fn into_ran(self, exit_code: Option<i32>, redactor: &Redactor) -> Ran {
        // Colour goes first, since `grep --color` puts it in the middle of secrets. Some providers refuse a NUL.
        let clean = |raw: &str| redactor.text(&without_colour(raw).replace('\0', "\u{fffd}")).into_owned();
        match self.text {
            Text::Whole(all) => {
                let all = clean(&all);
                Ran {
                    exit_code,
                    output: text::head_and_tail(&all, self.shown).into_owned(),
                    truncated: all.len() > self.shown,
                    skip: skip_reason(&all),
                    ..Ran::default()
                }
            }
            Text::Ends { head, skipped, tail, skip_line } => {
                let (head, tail) = (clean(&head), clean(&tail));
                let shown = |end: &str| end.len().saturating_sub(FRINGE).min(self.shown / 2);
                let (start, after) = head.split_at(head.floor_char_boundary(shown(&head)));
                let (before, end) = tail.split_at(tail.ceil_char_boundary(tail.len() - shown(&tail)));
                let left_out = skipped + (after.len() + before.len()) as u64;
                let skip = skip_line.and_then(|line| skip_reason(&clean(&line)));
                Ran {
                    exit_code,
                    output: format!("{start}\n[{left_out} bytes left out]\n{end}"),
                    truncated: true,
                    skip,
                    ..Ran::default()
                }
            }
        }
    }
}

fn skip_reason(output: &str) -> Option<String> {
    output.lines().find_map(skip::reason).map(|reason| text::clip(reason, MAX_SKIP_REASON).into_owned())
}

/// Removes whole control sequences (`ESC [ parameters letter`) and nothing else. A terminal's parser would also
/// swallow everything after a stray `ESC ]` in binary output.
pub fn without_colour(raw: &str) -> String {
    let mut pieces = raw.split("\x1b[");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c| matches!(c, '0'..='?'));
        plain.push_str(rest.strip_prefix(|c| matches!(c, '@'..='~')).unwrap_or(piece));
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    const WINDOW: usize = SHOWN / 2 + MARGIN;

    fn shown(bytes: &[u8]) -> Ran {
        let mut capture = Capture::new(SHOWN);
        bytes.chunks(1000).for_each(|chunk| capture.push(chunk));
        capture.finish().into_ran(Some(0), &Redactor::default())
    }

    #[test]
    fn colour_and_binary_become_plain_text() {
        assert_eq!(shown(b"\x1b[1;32mok\x1b[0m\x1b[K \xff\0 \x1b]end").output, "ok \u{fffd}\u{fffd} \x1b]end");
    }

    #[test]
    fn the_marker_accounts_for_every_byte() {
        assert!(!shown(&[b'x'; SHOWN]).truncated);
        for length in [SHOWN + 1, 2 * WINDOW, 2 * WINDOW + 1, 30 * WINDOW] {
            let half = "x".repeat(SHOWN / 2);
            let output = format!("{half}\n[{} bytes left out]\n{half}", length - SHOWN);
            assert_eq!(
                shown(&vec![b'x'; length]),
                Ran { exit_code: Some(0), output, truncated: true, ..Ran::default() }
            );
        }
    }

    #[test]
    fn no_cut_leaves_part_of_a_secret() {
        let token = format!("ghp_{}", "Zq7".repeat(12));
        // The escapes vanish, which brings the first cut into the part that would be shown.
        for filler in [" ", "\x1b[m"] {
            for edge in [SHOWN / 2, WINDOW] {
                for length in [2 * WINDOW, 4 * WINDOW] {
                    let side = filler.repeat((edge - 20) / filler.len());
                    let middle = " ".repeat(length - 2 * edge);
                    let output = shown(format!("{side}{token}{middle}{token}{side}").as_bytes()).output;
                    assert!(!output.contains("Zq7"), "{filler:?}, {edge}, {length}");
                }
            }
        }
    }
}
