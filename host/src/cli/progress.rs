//! Shows a run while it goes on: one line, rewritten in place, on a terminal only.

use std::io::{self, Write};

use gitreins_core::caps::Caps;
use gitreins_core::spent::Spent;
use gitreins_core::text;
use gitreins_judge::Observer;

use super::print;
use crate::secrets;

const ERASE_LINE: &str = "\r\x1b[K";

pub struct Progress {
    is_live: bool,
}

impl Progress {
    pub fn new() -> Self {
        Self { is_live: print::is_lively(&io::stderr()) }
    }

    fn show(&self, line: &str) {
        if self.is_live {
            let _ = write!(io::stderr(), "{ERASE_LINE}{line}");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.show("");
    }
}

/// "950", "12.3k", "10M".
pub fn tokens(count: u64) -> String {
    let (scaled, unit) = match count {
        0..1_000 => return count.to_string(),
        1_000..999_950 => (count as f64 / 1e3, "k"),
        _ => (count as f64 / 1e6, "M"),
    };
    format!("{}{unit}", format!("{scaled:.1}").trim_end_matches(".0"))
}

/// "turn 3, 12.3k of 10M tokens: read_file calc.py".
pub fn line(doing: &str, spent: &Spent, caps: &Caps) -> String {
    let cap = caps.max_input_tokens.map(|cap| format!(" of {}", tokens(cap))).unwrap_or_default();
    let doing = text::one_line(&secrets::redact(doing));
    format!("turn {}, {}{cap} tokens: {}", spent.turns, tokens(spent.model.input_tokens), text::clip(&doing, 200))
}

impl Observer for Progress {
    fn warning(&self, message: &str) {
        self.show("");
        print::warning(message);
    }

    fn receiving(&self, reply_tokens: u64, spent: &Spent, caps: &Caps) {
        self.progress(&format!("the model is writing, {} tokens so far", tokens(reply_tokens)), spent, caps);
    }

    fn progress(&self, doing: &str, spent: &Spent, caps: &Caps) {
        if self.is_live {
            // A line that wrapped could not be erased.
            let mut room = print::width(&io::stderr()).unwrap_or(80).saturating_sub(1);
            let fits = |c: &char| {
                room.checked_sub(unicode_width::UnicodeWidthChar::width(*c).unwrap_or(0))
                    .map(|left| room = left)
                    .is_some()
            };
            self.show(&line(doing, spent, caps).chars().take_while(fits).collect::<String>());
        }
    }
}
