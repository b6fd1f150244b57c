//! Remarks on criteria that are costly or impossible to judge. It reads English wording and nothing else.

mod compound;
mod external;
mod open_ended;
pub(super) mod provable;
#[cfg(test)]
mod tests;

use crate::Note;
use crate::text::{is_one_of, listed};

/// The start of a longer criterion shows its faults well enough.
const MAX_LINTED_BYTES: usize = 8_000;

/// Verbs that make a run of words a claim.
const VERBS: &str = "is are was were has have does do must should can cannot will accepts adds agree allows appear \
    appears asserts builds calls compiles completes contain contains cover covers creates deletes describes displays \
    documents emits exist exists exits explains exposes fail fails fires gives handles ignores includes keeps lists \
    loads logs match matches mentions pass passes prints produces raises reads records references reflects rejects \
    remain remains removes renders reports return returns runs saves says sends sets show shows sorts starts states \
    stays stores succeed succeeds supports takes throws uses work works writes";

/// What one rule has to say.
struct Remark {
    message: String,
    rewrite: String,
}

pub(super) fn notes(criterion: u32, text: &str) -> Vec<Note> {
    let wording = Wording::new(text);
    let remarks = [
        ("open-ended", open_ended::remark(&wording)),
        ("compound", compound::remark(&wording)),
        ("external", external::remark(&wording)),
    ];
    let note = |(kind, remark): (&str, Option<Remark>)| {
        let Remark { message, rewrite } = remark?;
        Some(Note { criterion, kind: kind.into(), severe: kind == "open-ended", message, rewrite: Some(rewrite) })
    };
    remarks.into_iter().filter_map(note).collect()
}

/// The note on "`pytest | tail` exits 0", which holds whatever the tests do.
pub(super) fn hidden_exit(criterion: u32, command: &str) -> Option<Note> {
    let (first, last) = command.rsplit_once('|').filter(|_| !command.contains("pipefail"))?;
    listed("tail head tee cat true", last.split_whitespace().next()?).then(|| Note {
        criterion,
        kind: "hidden-exit".into(),
        severe: false,
        message: "Only the last program's exit code counts, so this passes even if the first one fails.".into(),
        rewrite: Some(format!("`{}` exits 0", first.trim_end_matches('|').trim_end().trim_end_matches(" 2>&1"))),
    })
}

/// Steers the model on a flagged criterion.
pub(super) fn hint(text: &str) -> Option<String> {
    let hint = |note: &Note| match note.kind.as_str() {
        "open-ended" => "Judge what the repository already shows, and do not do the work yourself. Run a command once.",
        "compound" => "It makes several claims, and passes only if each of them holds.",
        _ => "It depends on state outside the repository. Look once, and do not pass what you cannot see.",
    };
    let hints: Vec<_> = notes(0, text).iter().map(hint).collect();
    (!hints.is_empty()).then(|| hints.join(" "))
}

/// A criterion in the forms that the rules read. Both are as long as the text, so offsets carry over.
struct Wording<'a> {
    text: &'a str,
    /// In lower case, with each byte of quoted text as `_`: a quotation is data, not wording.
    unquoted: String,
    /// The same, with remarks in parentheses as spaces, and lists and a call's arguments as `_`.
    main: String,
}

impl<'a> Wording<'a> {
    fn new(text: &'a str) -> Self {
        let text = &text[..text.floor_char_boundary(MAX_LINTED_BYTES)];
        let mut unquoted = text.to_ascii_lowercase().into_bytes();
        let mut open: Option<(usize, u8)> = None;
        for (at, byte) in text.bytes().enumerate() {
            let in_word = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_alphanumeric);
            match open {
                Some((start, quote)) if byte == quote && (byte != b'\'' || !in_word(at + 1)) => {
                    unquoted[start..=at].fill(b'_');
                    open = None;
                }
                None if matches!(byte, b'`' | b'"') || (byte == b'\'' && !in_word(at.wrapping_sub(1))) => {
                    open = Some((at, byte));
                }
                _ => {}
            }
        }
        let mut main = unquoted.clone();
        let (mut depth, mut start) = (0_u32, 0);
        for (at, &byte) in unquoted.iter().enumerate() {
            match (byte, depth) {
                (b'(' | b'[', 0) => (depth, start) = (1, at),
                (b'(' | b'[', _) => depth += 1,
                (b')' | b']', 1) => {
                    depth = 0;
                    let is_data = unquoted[start] == b'[' || (start > 0 && unquoted[start - 1].is_ascii_alphanumeric());
                    main[start..=at].fill(if is_data { b'_' } else { b' ' });
                }
                (b')' | b']', 2..) => depth -= 1,
                _ => {}
            }
        }
        let string = |bytes| String::from_utf8(bytes).unwrap_or_default();
        Self { text, unquoted: string(unquoted), main: string(main) }
    }
}

fn words(text: &str) -> Vec<&str> {
    // A dot may start the name of a file.
    let is_a_mark = |c: char| ",;:()!*".contains(c);
    let words = text.split_ascii_whitespace();
    let trimmed = words.map(|word| word.trim_start_matches(is_a_mark).trim_end_matches(|c| is_a_mark(c) || c == '.'));
    trimmed.filter(|word| !word.is_empty()).collect()
}

/// The first of `phrases` that is in `words`. A phrase's words may have alternatives, as in `is|was pushed`.
fn find_phrase(words: &[&str], phrases: &[&str]) -> Option<String> {
    phrases.iter().find_map(|phrase| {
        let parts: Vec<_> = phrase.split(' ').collect();
        let fits = |(word, choices): (&&str, &&str)| is_one_of(word, choices);
        words.windows(parts.len()).find(|window| window.iter().zip(&parts).all(fits)).map(|window| window.join(" "))
    })
}

/// Whether the words have a subject and then a verb.
fn is_claim(words: &[&str]) -> bool {
    words.iter().position(|word| listed(VERBS, word) || listed("green clean met", word)).is_some_and(|verb| {
        let subject = &words[..verb];
        let is_noun = words.len() > 1 && verb == 0 && listed(VERBS, words[1]);
        is_noun || subject.iter().any(|word| !listed("also still then now never always only not", word))
    })
}
