//! Private key blocks. Each line of the key is replaced by itself, so line numbers stay true, and a diff's or a
//! listing's margins stay as they are.

use std::ops::Range;

use super::shapes::run_length;

const LABEL: &str = "PRIVATE KEY";
/// A line of a key has 64 or 70 characters. A run this long is no word of the code around a marker.
const FULL_LINE: usize = 40;
/// Between both markers, with no code around it, even a run this long is taken for the key.
const SHORT_LINE: usize = 12;
/// The lines that may stand between the opening marker and the key, such as `Proc-Type:` and an empty one.
const MOST_HEADERS: usize = 4;

#[derive(PartialEq)]
enum Marker {
    Begin,
    End,
}

/// The markers in `text`, each with its place.
fn markers(text: &str) -> impl Iterator<Item = (Marker, Range<usize>)> {
    const LONGEST_TYPE: usize = 24;
    text.match_indices(LABEL).filter_map(|(at, _)| {
        let after = &text[at + LABEL.len()..];
        let after = after.strip_prefix(" BLOCK").unwrap_or(after).strip_prefix("-----")?;
        let from = text.ceil_char_boundary(at.saturating_sub(LONGEST_TYPE));
        let start = from + text[from..at].rfind("-----")?;
        let marker = match text[start..at].trim_start_matches('-').split(' ').next()? {
            "BEGIN" => Marker::Begin,
            "END" => Marker::End,
            _ => return None,
        };
        Some((marker, start..text.len() - after.len()))
    })
}

/// Whether `line` opens a key, rather than mentioning the marker as a parser does.
pub fn opens_a_key(line: &str) -> bool {
    markers(line).any(|(marker, place)| {
        let rest = &line[place.end..];
        let stands_alone = rest.trim().is_empty() && !line[..place.start].contains(char::is_alphabetic);
        let opens_a_string = rest.trim().is_empty() && line[..place.start].ends_with(['"', '\'', '`', '=']);
        let next = rest.trim_start_matches("\\r").trim_start_matches("\\n").trim_start();
        marker == Marker::Begin && (stands_alone || opens_a_string || run_length(next, "+/") >= FULL_LINE)
    })
}

/// Either marker is enough, since `head`, `tail` or a cut may have removed the other.
pub fn find(text: &str, found: &mut Vec<Range<usize>>) {
    if !text.contains(LABEL) {
        return;
    }
    let (mut from, mut is_open) = (0, false);
    for (marker, place) in markers(text).map(|(marker, place)| (Some(marker), place)).chain([(None, text.len()..0)]) {
        let between = from..place.start.max(from);
        if is_open {
            key_lines(lines(text, between.clone()).into_iter(), text, found);
        }
        if marker == Some(Marker::End) {
            let lines = lines(text, between.clone());
            last_lines(&lines, text, found);
            if is_open && is_only_base64(&text[between]) {
                found.extend(lines.into_iter().filter(|line| line.len() >= SHORT_LINE));
            }
        }
        (from, is_open) = (place.end, marker == Some(Marker::Begin));
    }
}

/// For each line, its longest run of base64. Lines also end at a written `\n`, and at a space before a full line.
fn lines(text: &str, part: Range<usize>) -> Vec<Range<usize>> {
    let (mut lines, mut longest, mut at) = (Vec::new(), 0..0, part.start);
    while at < part.end {
        let rest = &text[at..part.end];
        let run = run_length(rest, "+/=");
        if run > 0 {
            if longest.len() >= FULL_LINE && text[longest.end..at] == *" " {
                lines.push(std::mem::replace(&mut longest, 0..0));
            }
            if run >= longest.len() {
                // A plus at the start of a line may be a diff's.
                longest = at + usize::from(rest.starts_with('+'))..at + run;
            }
            at += run;
        } else if rest.starts_with('\n') || rest.starts_with("\\n") {
            // A quoted line ends twice: at the written break and at the real one.
            if !longest.is_empty() {
                lines.push(std::mem::replace(&mut longest, 0..0));
            }
            at += if rest.starts_with('\n') { 1 } else { 2 };
        } else {
            at = text.ceil_char_boundary(at + if rest.starts_with("\\r") { 2 } else { 1 });
        }
    }
    lines.extend(Some(longest).filter(|line| !line.is_empty()));
    lines
}

fn is_full(line: &Range<usize>, text: &str) -> bool {
    line.len() >= FULL_LINE && !text[line.clone()].bytes().all(|byte| byte == b'=' || byte == b'/')
}

/// The first stretch of full lines.
fn key_lines(lines: impl Iterator<Item = Range<usize>>, text: &str, found: &mut Vec<Range<usize>>) {
    let lines = lines.enumerate().skip_while(|(index, line)| *index < MOST_HEADERS && !is_full(line, text));
    found.extend(lines.map(|(_, line)| line).take_while(|line| is_full(line, text)));
}

/// The stretch of full lines that ends a key, with the short line and the checksum after it.
fn last_lines(lines: &[Range<usize>], text: &str, found: &mut Vec<Range<usize>>) {
    const MOST_SHORT: usize = 3;
    let short = lines.iter().rev().take_while(|line| !is_full(line, text)).count();
    if short < lines.len() && short <= MOST_SHORT {
        let (body, last) = lines.split_at(lines.len() - short);
        found.extend(body.iter().rev().take_while(|line| is_full(line, text)).cloned());
        // Base64 comes in fours, which a line number in the margin of the marker need not.
        found.extend(last.iter().filter(|line| line.len() >= 4 && !is_number(&text[(*line).clone()])).cloned());
    }
}

fn is_only_base64(text: &str) -> bool {
    run_length(text, "+/=-\\ \t\r\n") == text.len()
}

fn is_number(run: &str) -> bool {
    run.bytes().all(|byte| byte.is_ascii_digit())
}
