//! The references in a detail that has no fields: `path:line`, a command that ran, and code in backticks.

use super::lookup::{FindingLookup, Found};
use super::quotes;
use crate::Side;
use crate::text::{decode, excerpt};

/// The most places, and likewise pieces of code, that are looked up in one detail.
const MAX_LOOKED_UP: usize = 32;

impl FindingLookup<'_> {
    pub fn prose(&mut self, detail: &str) {
        let code: Vec<&str> = detail.split('`').skip(1).step_by(2).take(MAX_LOOKED_UP).collect();
        let mut known = format!("{}\n{}", self.criterion, self.lookup.shown());
        let lone_line = detail.split_once("line ").map(|(_, rest)| leading_digits(rest)).filter(|it| !it.is_empty());

        let words = detail.split(|c: char| c.is_whitespace() || ",;()[]`'\"".contains(c));
        let places = words.map(|word| word.trim_end_matches(['.', ':'])).filter(|word| word.contains(['.', '/', ':']));
        for place in places.take(MAX_LOOKED_UP) {
            let (name, lines) = place.split_once(':').unwrap_or((place, ""));
            let (file, has_lines) = (self.lookup.file(name), !leading_digits(lines).is_empty());
            // An output may hold the same form, as in a count, a trace or an address with its port.
            let was_shown = known.contains(place);
            if has_lines && (file.is_some() || name.contains(['.', '/'])) {
                let found = self.lines(name, lines.split(':').next(), None);
                self.add_from_prose(if was_shown { found.or(Ok(None)) } else { found });
            } else if file.is_some() {
                let quotes = code.iter().filter(|code| **code != name).map(|code| (None, Some(*code)));
                for (lines, quote) in quotes.chain([(lone_line, None)]) {
                    let found = self.lines(name, lines, quote);
                    self.add_from_prose(found.or(Ok(None)));
                }
            }
            if let Some(path) = file {
                let texts = [Side::Snapshot, Side::Base].map(|side| self.lookup.run.read(side, &path).map(decode));
                known.extend(texts.into_iter().flatten().chain([path]));
            }
        }

        let steps = self.lookup.steps();
        for (place, step) in steps.iter().enumerate() {
            let is_latest = steps[place + 1..].iter().all(|later| later.call != step.call);
            if step.call.command.as_ref().is_some_and(|command| detail.contains(command.trim())) && is_latest {
                let found = self.step(place, stated_exit(detail, step.exit_code).as_deref(), None);
                self.add_from_prose(found);
            }
        }

        // Code with numbers in it is mostly a call that the model made up as an example.
        let is_unknown =
            |code: &&&str| !code.contains(|c: char| c.is_ascii_digit()) && !quotes::is_within(code, &known);
        if let Some(code) = code.iter().find(is_unknown) {
            self.add_from_prose(Err(format!("`{}` is in no cited file, and no command that ran", excerpt(code))));
        }
    }

    /// The detail already shows the reference, so only its truth is noted.
    fn add_from_prose(&mut self, found: Found) {
        match found {
            Ok(real) => self.support.is_cited_in_prose |= real.is_some(),
            Err(fault) => self.support.faults.push(fault),
        }
    }
}

fn leading_digits(text: &str) -> &str {
    &text[..text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len())]
}

/// The step's exit code, if the detail gives it.
fn stated_exit(detail: &str, code: Option<i32>) -> Option<String> {
    let code = code?.to_string();
    let mut stated = detail.split("exit").skip(1).map(|rest| rest.trim_start_matches(|c: char| !c.is_ascii_digit()));
    stated.any(|rest| leading_digits(rest) == code).then_some(code)
}
