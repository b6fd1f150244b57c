//! The frame of a page and its small parts.

use std::fmt;

use gitreins_core::finding::{Outcome, Status};
use gitreins_core::text;

use crate::compare::words::Table;
use crate::secrets;

const STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
const MAX_TEXT_BYTES: usize = 4_000;

/// Text from anywhere, shown as text: redacted, bounded, and with nothing that a browser acts on.
pub struct Text<'a>(pub &'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let redacted = secrets::redact(self.0);
        out.write_str(&html_escape::encode_quoted_attribute(&text::inert(&text::head_and_tail(
            &redacted,
            MAX_TEXT_BYTES,
        ))))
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

pub fn badge(tone: impl Into<Tone>, words: impl ToString) -> String {
    format!(r#"<span class="badge {}">{}</span>"#, tone.into().0, Text(&words.to_string()))
}

pub fn note(words: &str) -> String {
    format!(r#"<p class="note">{}</p>"#, Text(words))
}

/// `body` is markup.
pub fn card(title: &str, body: &str) -> String {
    format!("<section><h2>{}</h2>{body}</section>\n", Text(title))
}

/// Cards side by side, where there is room.
pub fn columns(cards: &[String]) -> String {
    format!(r#"<div class="columns">{}</div>"#, cards.concat())
}

/// Large numbers, each with what it counts.
pub fn figures(figures: &[(String, &str)]) -> String {
    let figure = |(number, what): &(String, &str)| format!("<div><b>{}</b>{}</div>", Text(number), Text(what));
    format!(r#"<div class="figures">{}</div>"#, figures.iter().map(figure).collect::<String>())
}

pub fn table(class: &'static str, table: &Table) -> String {
    let row = |(number, cells): (usize, &Vec<String>)| {
        let cell = |(column, cell): (usize, &String)| match (number, column, cell.as_str()) {
            (0, ..) => format!(r#"<th scope="col">{}</th>"#, Text(cell)),
            (_, 0, _) => format!(r#"<th scope="row">{}</th>"#, Text(cell)),
            (.., "0") => r#"<td class="zero">0</td>"#.into(),
            _ if number == column => format!(r#"<td class="same">{}</td>"#, Text(cell)),
            _ => format!("<td>{}</td>", Text(cell)),
        };
        format!("<tr>{}</tr>", cells.iter().enumerate().map(cell).collect::<String>())
    };
    format!(r#"<table class="numbers {class}">{}</table>"#, table.iter().enumerate().map(row).collect::<String>())
}

/// `body` is markup.
pub fn page(title: &str, lead: &str, body: &str) -> String {
    let (title, lead, version) = (Text(title), Text(lead), env!("CARGO_PKG_VERSION"));
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{STYLE}</style>
</head>
<body>
<header><h1>{title}</h1><p>{lead}</p></header>
<main>{body}</main>
<footer>Written by gitreins-host {version}. Times are UTC.</footer>
</body>
</html>
"#
    )
}
