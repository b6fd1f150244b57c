//! The one route to the terminal. Everything is redacted and made inert here, and a closed pipe is no error.

use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use gitreins_core::text;
use gitreins_system::environment;
use serde::Serialize;

use crate::secrets;

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBT: Style = AnsiColor::Yellow.on_default().bold();

/// `println!` for text that may come from anywhere.
macro_rules! say {
    ($($words:tt)*) => { $crate::cli::print::line(&format!($($words)*)) };
}

fn safe(words: &str) -> String {
    super::ci_commands::escaped(&text::inert(&secrets::redact(words)))
}

/// Whether `stream` is a terminal whose user accepts colour and cursor movement.
pub fn is_lively(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && environment::allows_colour()
}

fn write_labelled(mut stream: impl Write + IsTerminal, style: Style, label: &str, rest: &str) {
    let style = if is_lively(&stream) { style } else { Style::new() };
    let _ = writeln!(stream, "{style}{}{style:#}{}", safe(label), safe(rest));
}

pub fn line(words: &str) {
    let _ = writeln!(io::stdout(), "{}", safe(words));
}

/// A line whose first part is coloured on a terminal.
pub fn labelled(style: Style, label: &str, rest: &str) {
    write_labelled(io::stdout(), style, label, rest);
}

/// One line of JSON for programs.
pub fn json(document: &impl Serialize) -> anyhow::Result<()> {
    let mut value = serde_json::to_value(document)?;
    secrets::redactor().json(&mut value);
    // JSON escapes only the ASCII controls.
    let mut line = String::new();
    for c in value.to_string().chars() {
        if text::drives_a_terminal(c) {
            line.push_str(&format!("\\u{:04x}", c as u32));
        } else {
            line.push(c);
        }
    }
    match writeln!(io::stdout(), "{}", super::ci_commands::escaped_json(&line)) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(anyhow::Error::new(error).context("cannot write to standard output"))
        }
        _ => Ok(()),
    }
}

/// Marks every line but the first, so that none can pose as a verdict. Spaces alone would not do: CI runners look
/// for their commands after any indentation.
fn continued(words: &str) -> String {
    safe(words).trim_end().replace('\n', "\n  | ")
}

/// A remark on standard error.
pub fn note(words: &str) {
    let _ = writeln!(io::stderr(), "{}", continued(words));
}

pub fn warning(words: &str) {
    write_labelled(io::stderr(), DOUBT, "warning: ", &continued(words));
}

pub fn error(error: &anyhow::Error) {
    write_labelled(io::stderr(), BAD, "error: ", &continued(&format!("{error:#}")));
}

/// An error that is part of a command's answer, and so goes to standard output.
pub fn problem(words: &str) {
    labelled(BAD, "problem: ", &continued(words));
}

/// The columns of the terminal that `stream` is, if it is one.
pub fn width(stream: &impl std::os::fd::AsFd) -> Option<usize> {
    rustix::termios::tcgetwinsize(stream).ok().map(|size| usize::from(size.ws_col)).filter(|&columns| columns > 0)
}
