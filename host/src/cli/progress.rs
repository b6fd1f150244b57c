//! Shows a run while it goes on: on a terminal as one line that is rewritten in place, and elsewhere as a line now and
//! then once the run has become long.

use std::cell::Cell;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use gitreins_core::caps::Caps;
use gitreins_core::spent::Spent;
use gitreins_core::text;
use gitreins_judge::Observer;

use super::print;
use crate::secrets;

const ERASE_LINE: &str = "\r\x1b[K";
/// A log gets a line no more often than this.
const LOG_PAUSE: Duration = Duration::from_secs(60);

pub struct Progress {
    is_live: bool,
    /// When the run began, or last wrote a line to a log.
    quiet_since: Cell<Instant>,
}

impl Progress {
    pub fn new() -> Self {
        Self { is_live: print::is_lively(&io::stderr()), quiet_since: Instant::now().into() }
    }

    /// Erases the live line.
    pub fn clear(&self) {
        self.show("");
    }

    /// Prints a line that stays.
    pub fn note(&self, line: &str) {
        self.clear();
        self.quiet_since.set(Instant::now());
        print::note(line);
    }

    fn show(&self, line: &str) {
        if self.is_live {
            let _ = write!(io::stderr(), "{ERASE_LINE}{line}");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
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

/// "turn 3, 12.3k of 10M tokens: read_file calc.py". The spend is left out until a model has answered.
pub fn line(doing: &str, spent: &Spent, caps: &Caps) -> String {
    let cap = caps.max_input_tokens.map(|cap| format!(" of {}", tokens(cap))).unwrap_or_default();
    let doing = text::one_line(&secrets::redact(doing));
    let doing = text::clip(&doing, 200);
    match spent.turns {
        0 => doing.into(),
        turns => format!("turn {turns}, {}{cap} tokens: {doing}", tokens(spent.model.input_tokens)),
    }
}

impl Observer for Progress {
    fn warning(&self, message: &str) {
        self.clear();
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
        } else if self.quiet_since.get().elapsed() >= LOG_PAUSE {
            self.quiet_since.set(Instant::now());
            print::note(&line(doing, spent, caps));
        }
    }
}
