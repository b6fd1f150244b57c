//! Finds the checkable sentences in a criterion that makes several claims.
//!
//! A sentence that fails is a FAIL for the whole criterion, so one counts only where nothing around it can change its
//! meaning. A misread sentence is worse than a missed one.

use super::bare_command;
use super::sentence::{self, Claim, Expected, Sentence, Tried};
use super::tokens::Token::{Code, Word};
use super::tokens::{after, says, tokens};
use crate::text::listed;

/// A longer criterion goes to the model whole.
const MAX_BYTES: usize = 4_000;
/// The most pieces that a list within one sentence may have.
const MAX_LIST: usize = 12;

/// With one of these words, a statement may hold only sometimes, or somewhere else.
const CONDITIONS: &str = "or either unless except excepting if when whenever once after before until without otherwise \
    but while though although instead only previously currently cd flaky pre-existing preexisting";
/// A statement that starts so sets a scene.
const SCENES: &str = "in inside from with on under for given at using";
/// What follows one of these asks for more, and takes nothing back.
const REMARKS: [&str; 6] = [" including ", " for all ", " with no ", " with new ", " with all ", " with at least "];
const STATEMENT_BREAKS: [&str; 4] = ["; ", ";\n", ". ", ".\n"];
/// Those with "and" come first.
const JOINTS: [&str; 7] = [", and ", " and ", " AND ", ", ", " + ", ": ", " — "];

#[derive(Debug, Default)]
pub(super) struct Reading {
    /// Each must hold for the criterion to pass.
    pub sentences: Vec<Sentence>,
    /// Whether they are all that it says.
    pub is_whole: bool,
}

/// Text between two joints, and the joint that follows it.
struct Piece {
    start: usize,
    end: usize,
    joint: &'static str,
}

pub(super) fn read(text: &str) -> Reading {
    if let Some(sentence) = sentence::parse(text) {
        return Reading { sentences: vec![sentence], is_whole: true };
    }
    let text = text.trim_start_matches('\u{feff}').trim();
    let text = text.strip_suffix('.').filter(|rest| !rest.ends_with('.')).unwrap_or(text);
    let Some((unquoted, main)) = masks(text).filter(|_| text.len() <= MAX_BYTES) else { return Reading::default() };
    let statements = cut(&main, 0, text.len(), &STATEMENT_BREAKS);
    let words_of = |piece: &Piece| {
        let words =
            unquoted[piece.start..piece.end].split(|c: char| !(c.is_ascii_alphanumeric() || "-_./=".contains(c)));
        Vec::from_iter(words.filter(|word| !word.is_empty()).map(str::to_ascii_lowercase))
    };
    // "X passes. Or else Y", and "cd web; X passes".
    let opens_with_a_condition =
        |statement| words_of(statement).first().is_some_and(|word| listed(CONDITIONS, word) && word != "only");
    let mut reading = Reading { sentences: Vec::new(), is_whole: true };
    for statement in &statements {
        let start = statement.start + label_length(&text[statement.start..statement.end]);
        let pieces = cut(&main, start, statement.end, &JOINTS);
        let found = sentences_among(text, &pieces);
        let is_whole = found.iter().all(|(sentence, says_more)| sentence.is_some() && !says_more);
        let words = words_of(&Piece { start, ..*statement });
        let is_qualified =
            words.iter().any(|word| listed(CONDITIONS, word)) || words.first().is_some_and(|word| listed(SCENES, word));
        if statements.iter().any(opens_with_a_condition) && statements.len() > 1 {
            return Reading::default();
        }
        if !is_whole && is_qualified {
            reading.is_whole = false;
            continue;
        }
        // Any other sentence may be about the state that prose before it has set up, or that prose after it would end.
        let stands_alone = statements.len() == 1 && pieces.iter().all(|it| it.joint.is_empty() || is_and(it.joint));
        let mut is_first = stands_alone;
        for (sentence, says_more) in found {
            is_first &= sentence.is_some();
            let kept = sentence.filter(|it| is_first || is_about_the_code(it) || (is_whole && reading.is_whole));
            reading.is_whole &= kept.is_some() && !says_more;
            reading.sentences.extend(kept);
        }
    }
    if !reading.is_whole && statements.len() > 1 {
        reading.sentences.retain(is_about_the_code);
    }
    reading
}

fn is_and(joint: &str) -> bool {
    JOINTS[..4].contains(&joint)
}

/// Whether it means the same whatever has been run before it.
fn is_about_the_code(sentence: &Sentence) -> bool {
    match sentence {
        Sentence::Command(command, Expected::Exit(0)) => bare_command::split(command).is_some(),
        Sentence::BareCommand(_)
        | Sentence::Tried(Tried::TestsPass | Tried::OldTestsPass)
        | Sentence::File(_, Claim::Defines(_)) => true,
        Sentence::CommitMessage(_) | Sentence::NoSkipMarkers | Sentence::NoAssertionsRemoved => true,
        _ => false,
    }
}

/// For each run of pieces, its sentence if it has one, and whether it says more than that.
fn sentences_among(text: &str, pieces: &[Piece]) -> Vec<(Option<Sentence>, bool)> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(first) = pieces.get(at) {
        let spans = (at..pieces.len().min(at + MAX_LIST)).rev();
        let longest =
            spans.filter_map(|last| Some((last, sentence::parse(&text[first.start..pieces[last].end])?))).next();
        at = longest.as_ref().map_or(at, |(last, _)| *last) + 1;
        let own = &text[first.start..first.end];
        found.push(match longest {
            Some((_, sentence)) => (Some(sentence), false),
            None => with_a_remark(own)
                .or_else(|| in_a_list(text, &pieces[at - 1..], found.is_empty()))
                .unwrap_or((None, true)),
        });
    }
    found
}

/// The command with which a piece starts, as a sentence that it succeeds, and the words after it.
fn leading_command(piece: &str) -> Option<(Sentence, &str)> {
    if piece.starts_with('`') {
        let (Code(command), rest) = super::tokens::code_span(piece)? else { return None };
        let sentence = Sentence::Command(command.trim().into(), Expected::Exit(0));
        return sentence::is_a_command_line(command).then_some((sentence, rest.trim_start()));
    }
    bare_command::split(piece).map(|(command, rest)| (Sentence::BareCommand(command.into()), rest))
}

/// "X passes (64 tests)", "X passes including the new test" and "X is clean" say at least that X succeeds.
fn with_a_remark(piece: &str) -> Option<(Option<Sentence>, bool)> {
    let (claim, remark) = piece.split_once(" (").unwrap_or((piece, ""));
    if remark.split(' ').any(|word| listed(SCENES, word)) {
        return None;
    }
    let claim = REMARKS.iter().fold(claim, |claim, more| claim.split(more).next().unwrap_or(claim));
    let as_a_command = || {
        let (sentence, predicate) = leading_command(claim)?;
        (predicate == "PASS" || says(&tokens(predicate)?, "is? clean|green")).then_some(sentence)
    };
    sentence::parse(claim).or_else(as_a_command).filter(is_about_the_code).map(|sentence| (Some(sentence), true))
}

/// One subject of "A, B and C all pass". `pieces` starts with it.
fn in_a_list(text: &str, pieces: &[Piece], opens_the_statement: bool) -> Option<(Option<Sentence>, bool)> {
    let piece = |piece: &Piece| &text[piece.start..piece.end];
    let (sentence, rest) = leading_command(piece(&pieces[0]))?;
    // "make test pass" alone is an order, and no claim.
    if !rest.is_empty() {
        return plural_predicate(rest)
            .filter(|_| !opens_the_statement || piece(&pieces[0]).contains(" && "))
            .map(|says_more| (Some(sentence), says_more));
    }
    for pair in pieces.windows(2).take_while(|pair| is_and(pair[0].joint) || pair[0].joint == " + ") {
        let next = piece(&pair[1]);
        match leading_command(next) {
            Some((_, "")) => {}
            Some((_, rest)) => return plural_predicate(rest).map(|says_more| (Some(sentence), says_more)),
            None => {
                return [" all pass", " both pass"]
                    .iter()
                    .any(|end| next.ends_with(end))
                    .then_some((Some(sentence), true));
            }
        }
    }
    None
}

/// If the words say that several commands succeed: whether they say more than that.
fn plural_predicate(words: &str) -> Option<bool> {
    let (words, has_a_remark) = words.split_once(" (").map_or((words, false), |(words, _)| (words, true));
    let tokens = tokens(words)?;
    match after(&tokens, "all|both? still?")? {
        [Word("pass" | "succeed")] | [Word("exit"), Word("0")] => Some(has_a_remark),
        rest => says(rest, "are? clean|green").then_some(true),
    }
}

/// The length of "AC-4: " or "(2) " at the start of a statement.
fn label_length(statement: &str) -> usize {
    let (word, _) = statement.split_once(' ').unwrap_or_default();
    let number = word
        .strip_suffix([':', ')'])
        .map(|it| it.trim_start_matches(|c: char| c.is_ascii_uppercase() || "(-".contains(c)));
    if number.is_some_and(|it| it.parse::<u16>().is_ok()) { word.len() + 1 } else { 0 }
}

/// The text with each byte of a quotation as `_`, and the same with remarks in parentheses so too. `None` if either is
/// left open, since then nothing tells what is quoted.
fn masks(text: &str) -> Option<(String, String)> {
    let (mut unquoted, mut main, mut depth, mut at) = (String::new(), String::new(), 0_u32, 0);
    while let Some(c) = text[at..].chars().next() {
        let (rest, in_a_word) = (&text[at + c.len_utf8()..], text[..at].ends_with(char::is_alphanumeric));
        let left = match c {
            '`' => Some(super::tokens::code_span(&text[at..])?.1),
            '"' | '\'' if !in_a_word => Some(rest.split_once(c)?.1),
            '“' => Some(rest.split_once('”')?.1),
            '‘' => Some(rest.split_once('’')?.1),
            _ => None,
        };
        let end = text.len() - left.unwrap_or(rest).len();
        let hidden = "_".repeat(end - at);
        depth += u32::from(c == '(');
        unquoted += if left.is_some() { &hidden } else { &text[at..end] };
        main += if left.is_some() || depth > 0 { &hidden } else { &text[at..end] };
        depth = depth.saturating_sub(u32::from(c == ')'));
        at = end;
    }
    (depth == 0).then_some((unquoted, main))
}

/// The pieces between `from` and `to`. A full stop is a break only before a capital, and never as the end of `./...`.
fn cut(main: &str, from: usize, to: usize, joints: &[&'static str]) -> Vec<Piece> {
    let (mut pieces, mut start) = (Vec::new(), from);
    for (at, _) in main[from..to].char_indices().map(|(at, c)| (from + at, c)) {
        let is_here = |joint: &&&str| {
            let ends_a_sentence = |next: &str| {
                next.starts_with(|c: char| c.is_uppercase() || c == '_') && !main[..at].ends_with(['.', ' '])
            };
            main[at..to].strip_prefix(**joint).is_some_and(|next| !joint.starts_with('.') || ends_a_sentence(next))
        };
        // No joint starts with a letter or a digit.
        if at >= start
            && !main.as_bytes()[at].is_ascii_alphanumeric()
            && let Some(joint) = joints.iter().find(is_here)
        {
            pieces.push(Piece { start, end: at, joint });
            start = at + joint.len();
        }
    }
    pieces.push(Piece { start, end: to, joint: "" });
    pieces
}
