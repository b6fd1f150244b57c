//! What a model is asked about its own version of a function. Replies are prose, since a small model writes worse code
//! in JSON, and does not reason there.

use gitreins_policy::inquiry::Question;

use super::examples::{has_a_literal, is_the_same_value};
use super::outline::Definition;
use super::{Case, Target};

const MAX_VERSION_BYTES: usize = 8_000;

const WRITE: &str = "You are an expert programmer. Reply with one code block that holds the function alone, with no \
    docstring and no examples.";
const MEND: &str = "You are an expert programmer. Say in two sentences how the function must work, and then give one \
    code block that holds the function alone, with no docstring and no examples.";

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
    prompt.extend(mistake.map(|mistake| format!("\n\nThis attempt is wrong:\n{mistake}")));
    let system = if mistake.is_some() { MEND } else { WRITE };
    Question::new(format!("a version of the function in criterion {number}"), system, prompt)
}

/// The first block of code in a reply to [`writing`].
pub fn code_in(reply: &str) -> Option<&str> {
    let (_, code) = reply.split("```").nth(1)?.split_once('\n')?;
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
    /// It gives the code's result, or says that the criterion does not settle it.
    AllowsTheCode,
    Otherwise,
    Unreadable,
}

impl Worked {
    pub fn read(reply: Option<&str>, of_the_code: &str, of_the_version: &str) -> Self {
        let Some((_, answer)) = reply.and_then(|reply| reply.rsplit_once("Answer")) else { return Self::Unreadable };
        let answer = answer.lines().map(|line| line.trim_matches([':', '*', '`', '.', ' '])).find(|it| !it.is_empty());
        match answer.unwrap_or_default().replace('`', "") {
            answer if is_the_same_value(&answer, of_the_code) => Self::AllowsTheCode,
            answer if is_the_same_value(&answer, of_the_version) => Self::Otherwise,
            answer if answer.to_lowercase().starts_with("open") => Self::AllowsTheCode,
            answer if has_a_literal(&answer) => Self::Otherwise,
            _ => Self::Unreadable,
        }
    }
}
