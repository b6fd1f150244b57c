//! Obligations with no end: work for the judge to do, where there should be a fact for it to check.

use super::{Remark, VERBS, Wording, find_phrase, words};
use crate::text::listed;

const INVESTIGATE: &str = "analyse analyze assess audit evaluate examine explore inspect investigate research review \
    study survey";
const MEASURE: &str = "benchmark compare measure monitor profile";
const IMPROVE: &str =
    "clean enhance harden improve modernise modernize optimise optimize polish refactor simplify speed";
const WRITE: &str = "write produce create prepare compile generate provide make build do perform conduct";
const REPORTS: &str = "analysis assessment audit breakdown comparison inventory overview report review summary survey \
    write-up writeup";
const DETERMINERS: &str = "a an the all any each every our its their this these whether how why what if up for";
const OPENERS: &str = "please also then first finally and must should manually carefully thoroughly fully -";

const WITHOUT_LIMIT: [&str; 14] = [
    "reproduced and root-caused",
    "all|every|any edge|corner case|cases",
    "all|every|any possible|conceivable",
    "as fast|quick|small|much|many|efficient|simple|high|low as possible",
    "no|zero bugs",
    "fix|find all|any|every bugs|bug|issues|problems",
    "everything works",
    "everything still works",
    "nothing breaks",
    "nothing is broken",
    "is|are|it production-ready|bug-free",
    "is|are|it production ready",
    "keep trying|going|iterating|running",
    "iterate|repeat until",
];

pub(super) fn remark(wording: &Wording) -> Option<Remark> {
    let mut clauses =
        wording.main.split([';', '\n']).flat_map(|part| part.split(". ")).flat_map(|part| part.split(": "));
    let all = words(&wording.main);
    clauses.find_map(|clause| order(&words(clause))).or_else(|| {
        let phrase = find_phrase(&all, &WITHOUT_LIMIT)?;
        Some(Remark {
            message: format!("\"{phrase}\" sets no limit, so the judge cannot tell when it has seen enough."),
            rewrite: "one criterion for each case that matters, such as: <function> returns <result> for <input>"
                .into(),
        })
    })
}

/// The remark on a clause that orders open work.
fn order(words: &[&str]) -> Option<Remark> {
    let start = words.iter().position(|word| !listed(OPENERS, word))?;
    let (verb, rest) = words[start..].split_first()?;
    let remark = |message: &str, rewrite: &str| Some(Remark { message: message.into(), rewrite: rewrite.into() });
    let is_order = is_object(rest) && !names_a_feature(verb, rest);
    if is_order && orders_a_test_run(verb, rest) {
        return remark("It orders a test run, so the model has to find, run and wait for the tests.", "the tests pass");
    }
    let compares = find_phrase(rest, &["before/after", "before and|vs|versus after"]).is_some();
    if is_order && (listed(MEASURE, verb) || (compares && listed("time record report check show", verb))) {
        return remark(
            "It asks the judge to take a measurement, and gives no figure that passes.",
            "`<script that fails past the limit>` exits 0",
        );
    }
    let names_a_file = rest.iter().any(|word| word.trim_matches('_').is_empty() || word.contains('.'));
    if is_order && (listed(INVESTIGATE, verb) || (listed(WRITE, verb) && is_a_report(rest) && !names_a_file)) {
        return remark(
            "It orders a study or a report, so the judge may try to do that work itself.",
            "<report file> contains `<a row or heading that it must have>`",
        );
    }
    let has_target =
        rest.iter().any(|word| listed("to into under below so by from", word) || word.contains(['<', '%']));
    if is_order && listed(IMPROVE, verb) && !has_target {
        return remark(
            "It asks for something to be better, and does not say what is good enough.",
            "the result that shows it, such as: <file> does not contain `<old code>`",
        );
    }
    None
}

/// "Audit log entries" are a thing, and "measure latency and expose it" is what the code is to do.
fn names_a_feature(verb: &str, rest: &[&str]) -> bool {
    let is_a_noun =
        verb == "audit" && rest.first().is_some_and(|next| listed("log logs trail entries events records", next));
    let is_output = |pair: &[&str]| pair[0] == "and" && listed("expose export emit publish log return", pair[1]);
    is_a_noun || (listed(MEASURE, verb) && rest.windows(2).any(is_output))
}

/// Whether these words are a verb's object. In "audit log records each login", the first word was a noun.
fn is_object(rest: &[&str]) -> bool {
    let Some(first) = rest.first() else { return false };
    let is_verb = |pair: &[&str]| {
        pair[0].ends_with('s') && (listed(DETERMINERS, pair[1]) && pair[1] != "for" || pair[1].starts_with('_'))
    };
    let main = rest.split(|word| listed("and that which to until", word)).next().unwrap_or(rest);
    // A verb of the list that ends the clause is more likely a plural, as in "review error logs".
    let main = main
        .split_last()
        .filter(|(last, _)| listed("builds calls logs reads records reports runs writes", last))
        .map_or(main, |(_, rest)| rest);
    listed(DETERMINERS, first)
        || listed("sure that tests", first)
        || !(main.iter().any(|word| listed(VERBS, word)) || main.windows(2).any(is_verb) || first.starts_with('-'))
}

fn orders_a_test_run(verb: &str, rest: &[&str]) -> bool {
    let is_filler = |word: &&str| listed("sure that the all full whole entire existing unit integration our of", word);
    let object: Vec<_> = rest.iter().copied().skip_while(is_filler).collect();
    let is_tests = matches!(object[..], ["tests" | "suite" | "suites" | "everything", ..] | ["test", "suite", ..]);
    let names_a_command = rest.iter().any(|word| word.contains(['_', '/']) || word.starts_with('-'));
    let is_about_passing = object.iter().any(|word| listed("pass passes passing green", word));
    let orders = listed("run rerun re-run execute", verb)
        || (listed("make ensure verify check confirm", verb) && is_about_passing);
    orders && is_tests && !names_a_command
}

/// "an audit table" and "a short report" are; "a report endpoint" and "an audit log" are not.
fn is_a_report(rest: &[&str]) -> bool {
    let object = rest.split(|word| listed("of on for with that and about in to", word)).next().unwrap_or(rest);
    match object {
        [.., kind, "table" | "matrix" | "document"] => listed(REPORTS, kind),
        [.., last] => listed(REPORTS, last),
        [] => false,
    }
}
