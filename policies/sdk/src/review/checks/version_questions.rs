//! What a model is asked about its own version of a function. Replies are prose, since a small model writes worse code
//! in JSON, and does not reason there.

use crate::inquiry::Question;

use super::examples::is_exactly;
use super::outline::Definition;
use super::{Case, Target};

const MAX_VERSION_BYTES: usize = 8_000;

const WRITE: &str = "You are an expert programmer. Reply with one code block that holds the function alone, with no \
    docstring and no examples.";

/// It offers no outcomes to choose from, since a small model then picks the last.
const WORK: &str = "You work out by hand what a described function gives for one input. Where the description forbids \
    that input or leaves the result open, your answer is the word open.";

/// `mistake` is an earlier version, with what is wrong with it.
pub fn writing(
    number: u32,
    criterion: &str,
    target: &Target,
    function: &Definition,
    mistake: Option<&str>,
) -> Question {
    let (language, signature) = (target.language.name(), function.signature.trim());
    let mut prompt = format!("Write this {language} function.\n\n{signature}\n\n{}", criterion.trim());
    prompt.extend(target.is_typescript().then_some("\n\nLeave out the types."));
    prompt.extend(mistake.map(|mistake| format!("\n\nThis attempt is wrong:\n{mistake}")));
    Question::new(format!("a version of the function in criterion {number}"), WRITE, prompt)
}

/// The first block of code in a reply to [`writing`], or else all of it.
pub fn code_in(reply: &str) -> Option<&str> {
    let code = reply.split("```").nth(1).and_then(|block| block.split_once('\n')).map_or(reply, |(_, code)| code);
    Some(code.trim()).filter(|code| code.len() <= MAX_VERSION_BYTES)
}

pub fn working(number: u32, criterion: &str, case: &Case) -> Question {
    let prompt = format!(
        "{}\n\nWhat does `{}` return? Go step by step, briefly and without code. End with a line \"Answer: <the value>\".",
        criterion.trim(),
        case.input
    );
    Question::new(format!("the result of a call in criterion {number}"), WORK, prompt)
}

/// A reply to [`working`].
pub enum Worked {
    AsTheCode,
    AsTheVersion,
    /// The criterion forbids the input, or allows any result.
    Open,
    /// A third value, or none that can be read.
    Unsettled,
}

impl Worked {
    pub fn read(reply: Option<&str>, of_the_code: &str, of_the_version: &str) -> Self {
        let Some((_, rest)) = reply.and_then(|reply| reply.rsplit_once("Answer")) else { return Self::Unsettled };
        let answer = rest.lines().map(|line| line.trim_matches([':', '*', '`', '.', ' '])).find(|it| !it.is_empty());
        let answer = answer.unwrap_or_default();
        match (is_spelled_alike(answer, of_the_code), is_spelled_alike(answer, of_the_version)) {
            (true, false) => Self::AsTheCode,
            (false, true) => Self::AsTheVersion,
            (false, false) if answer.to_lowercase().starts_with("open") => Self::Open,
            _ => Self::Unsettled,
        }
    }
}

/// An answer may leave out the quote marks of a text, or write `True` for `true`.
fn is_spelled_alike(answer: &str, value: &str) -> bool {
    let (answer, bare) = (answer.trim_matches(['"', '\'']), value.trim_matches(['"', '\'']));
    let is_a_word = value.chars().all(char::is_alphabetic);
    is_exactly(answer, bare) || (is_a_word && answer.eq_ignore_ascii_case(value))
}
