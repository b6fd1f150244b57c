//! Tells a verdict that the model copied out of the work from one of its own.
//!
//! Only what the model was shown is searched, so no diff is computed.

use crate::{Origin, Run};

/// The letters of the task, the first prompt's diff and each tool's output.
pub(super) struct Shown {
    letters: String,
}

impl Shown {
    pub fn new(run: &dyn Run) -> Self {
        let task = run.task();
        let mut shown = letters(&task.title) + &letters(&task.criteria.concat()) + &letters(&run.shown_diff());
        for step in run.steps(0) {
            let output = match step.call.tool.as_str() {
                "record_finding" => continue,
                // A path before each line would break up a verdict that spans lines.
                "search_pattern" => {
                    step.output.lines().filter_map(|line| line.splitn(3, ':').last()).map(letters).collect()
                }
                _ => letters(&step.output),
            };
            // A model that echoes its verdict through the shell is the author of that output.
            if !(step.origin() == Origin::Model && letters(&step.call.arguments).contains(&output)) {
                shown += &output;
            }
        }
        Self { letters: shown }
    }

    pub fn holds(&self, text: &str) -> bool {
        self.letters.contains(&letters(text))
    }
}

/// Layout, quoting, escapes and line numbers all change when text is copied. Letters do not.
fn letters(text: &str) -> String {
    let mut letters = Vec::with_capacity(text.len());
    let mut bytes = text.as_bytes().iter();
    while let Some(byte) = bytes.next() {
        match (byte, bytes.as_slice()) {
            (b'\\', [b'n' | b't' | b'r', rest @ ..] | [b'u', _, _, _, _, rest @ ..]) => bytes = rest.iter(),
            _ if byte.is_ascii_alphabetic() => letters.push(byte.to_ascii_lowercase()),
            _ => {}
        }
    }
    String::from_utf8(letters).unwrap_or_default()
}
