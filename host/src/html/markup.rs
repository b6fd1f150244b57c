//! The frame of a page and its small parts.

use gitreins_core::finding::{Outcome, RuleState, Status};
use gitreins_core::text;
use maud::{DOCTYPE, Markup, PreEscaped, Render, html};

use crate::compare::words::Table;
use crate::secrets;

const STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
const MAX_TEXT_BYTES: usize = 4_000;

/// Text from anywhere, shown as text: redacted, bounded, and with nothing that a browser acts on.
pub struct Text<'a>(pub &'a str);

impl Render for Text<'_> {
    fn render_to(&self, page: &mut String) {
        text::inert(&text::head_and_tail(&secrets::redact(self.0), MAX_TEXT_BYTES)).render_to(page);
    }
}

/// The colour of an outcome or a status, as a class.
#[derive(Clone, Copy, PartialEq)]
pub struct Tone(pub &'static str);

impl Tone {
    pub const GOOD: Self = Self("good");
    pub const BAD: Self = Self("bad");
    pub const DOUBT: Self = Self("doubt");
    pub const QUIET: Self = Self("quiet");
}

impl From<Outcome> for Tone {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Complete => Self::GOOD,
            Outcome::Incomplete => Self::BAD,
            Outcome::Unobtained => Self::DOUBT,
        }
    }
}

impl From<Status> for Tone {
    fn from(status: Status) -> Self {
        match status {
            Status::Pass => Self::GOOD,
            Status::Fail => Self::BAD,
            Status::Unverified => Self::DOUBT,
        }
    }
}

impl From<RuleState> for Tone {
    fn from(state: RuleState) -> Self {
        match state {
            RuleState::Passed => Self::GOOD,
            RuleState::Failed => Self::BAD,
            RuleState::Doubted => Self::DOUBT,
            RuleState::Skipped => Self::QUIET,
        }
    }
}

pub fn badge(tone: impl Into<Tone>, words: impl ToString) -> Markup {
    html!(span class={ "badge " (tone.into().0) } { (Text(&words.to_string())) })
}

pub fn note(words: &str) -> Markup {
    html!(p.note { (Text(words)) })
}

pub fn card(title: &str, body: Markup) -> Markup {
    html!(section { h2 { (Text(title)) } (body) } "\n")
}

/// Large numbers, each with what it counts.
pub fn figures(figures: &[(String, &str)]) -> Markup {
    html!(div.figures { @for (number, what) in figures { div { b { (Text(number)) } (Text(what)) } } })
}

pub fn table(class: &'static str, table: &Table) -> Markup {
    let cell = |row: usize, column: usize, cell: &str| match (row, column, cell) {
        (0, ..) => html!(th scope="col" { (Text(cell)) }),
        (_, 0, _) => html!(th scope="row" { (Text(cell)) }),
        (.., "0") => html!(td.zero { "0" }),
        _ if row == column => html!(td.same { (Text(cell)) }),
        _ => html!(td { (Text(cell)) }),
    };
    html! {
        table class={ "numbers " (class) } {
            @for (row, cells) in table.iter().enumerate() {
                tr { @for (column, text) in cells.iter().enumerate() { (cell(row, column, text)) } }
            }
        }
    }
}

pub fn page(title: &str, lead: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (Text(title)) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header { h1 { (Text(title)) } p { (Text(lead)) } }
                main { (body) }
                footer { "Written by gitreins-host " (env!("CARGO_PKG_VERSION")) ". Times are UTC." }
            }
        }
    };
    page.into_string() + "\n"
}
