//! Finds what keeps a test from running or from failing. A marker is known by its text and the test that it marks.

use std::ops::Range;

use super::Report;
use super::source::{Name, Source, names};
use super::stems::Stems;
use crate::source::Language;
use crate::text::listed;

#[rustfmt::skip]
pub(super) const STEMS: Stems = Stems::new(&[
    "skip", "ignore", "disabled", "enabled", "fail", "runif", "pending", "only", "todo", "fixme", "assume",
    "inconclusive", "incomplete", "xit", "fit", "pit", "xtest", "describe", "context", "xspecify", "xscenario", "xexample",
]);

/// How much of a line tells one marker or test from another.
const KEY_BYTES: usize = 200;
/// A definition's keyword comes after three modifiers at most.
const TITLE_WORDS: usize = 4;

/// These mean nothing else in any language.
const ANYWHERE: &str = "skipTest SkipTest importorskip expectedFailure markTestSkipped markTestIncomplete GTEST_SKIP \
    XCTSkip XCTSkipIf XCTSkipUnless SkipZigTest SkipNow assumeTrue assumeFalse assumeThat TEST_IGNORE";
const ANNOTATIONS: &str = "skip skipif skipIf skipUnless xfail ignore Ignore Ignored Disabled Skip pending";
const RENAMED_BLOCKS: &str = "xit xtest xdescribe xcontext xspecify xscenario xexample fit fdescribe fcontext XIt \
    XDescribe XContext PIt PDescribe PContext FIt FDescribe FContext";

pub(super) fn find(source: &Source, report: Report) {
    // Annotations wait for the definition below them. Other markers belong to the one above.
    let mut waiting: Vec<Range<usize>> = Vec::new();
    let mut test = 0..0;
    let mut emit = |marker: Range<usize>, test: &Range<usize>| {
        let mut key = Vec::new();
        source.append(marker.clone(), &mut key);
        source.append(test.clone(), &mut key);
        report(marker.start, &key);
    };
    for (offset, line) in source.lines() {
        let is_annotation = line.starts_with(['@', '[']) || line.starts_with("#[");
        let title = title(offset, line);
        let candidates = source.candidates(offset, line, &STEMS);
        for name in candidates.filter(|name| is_marker(source.language, name, is_annotation, title.is_some())) {
            let start = if name.before.len() <= "#[".len() { offset } else { name.offset };
            // A condition is part of the marker: `skipif(True)` is not `skipif(WINDOWS)`.
            let is_conditional = ["if", "If", "Unless"].iter().any(|word| name.last.ends_with(word));
            let name_end = name.offset + name.whole.len();
            let marker = start..if is_conditional { first_argument_end(&source.code, name_end) } else { name_end };
            if is_annotation || title.is_some() { waiting.push(marker) } else { emit(marker, &test) }
        }
        if let Some(title) = title {
            test = title;
            waiting.drain(..).for_each(|marker| emit(marker, &test));
        }
    }
    waiting.into_iter().for_each(|marker| emit(marker, &(0..0)));
}

fn first_argument_end(code: &str, name_end: usize) -> usize {
    name_end + code[name_end..].bytes().take(KEY_BYTES).take_while(|byte| !b",)".contains(byte)).count()
}

/// The part of a line that names the function, class or test block that it opens.
fn title(offset: usize, line: &str) -> Option<Range<usize>> {
    let line = &line[..line.len().min(KEY_BYTES)];
    let opens_a_block = |name: &Name| {
        matches!(name.before, "" | "@")
            && matches!(name.after.as_bytes(), [b'(' | b'"', ..])
            && (is_test_block(name.first()) || listed(RENAMED_BLOCKS, name.first()))
    };
    let name = names(0, line).take(TITLE_WORDS).find(|name| is_definition(name.whole) || opens_a_block(name))?;
    let end = match line.find('"') {
        Some(quote) if !is_definition(name.whole) => line.len() - line[quote..].trim_start_matches('"').len(),
        // Go's receiver and a C macro's arguments come before the name ends.
        _ if name.is_call() => line.len(),
        _ => line[name.offset..].find('(').map_or(line.len(), |at| name.offset + at),
    };
    Some(offset + name.offset..offset + end)
}

fn is_definition(word: &str) -> bool {
    matches!(word, "def" | "fn" | "func" | "fun" | "function" | "void" | "class" | "Task" | "TEST" | "TEST_F")
}

fn is_test_block(word: &str) -> bool {
    matches!(word, "it" | "test" | "describe" | "context" | "suite" | "specify" | "scenario" | "example")
}

fn is_marker(language: Language, name: &Name, in_annotation: bool, in_title: bool) -> bool {
    let in_any_language = listed(ANYWHERE, name.last)
        || (name.before.ends_with('@') && listed(ANNOTATIONS, name.last))
        || (name.before.is_empty() && listed(RENAMED_BLOCKS, name.first()) && (takes_text(name) || name.last == "each"))
        // An option, as in `test("adds", { skip: true }, ...)`.
        || (in_title && listed("skip todo only pending", name.whole) && is_switched_on(name));
    let in_this_one = match language {
        Language::Python => in_python(name),
        Language::JavaScript => in_javascript(name),
        Language::Ruby | Language::Shell | Language::Lua => in_script(name, in_annotation || in_title),
        Language::Go => in_go(name),
        Language::Rust => {
            name.whole == "ignore" && (name.before.ends_with("#[") || name.before.starts_with("#[cfg_attr"))
        }
        Language::CFamily => in_c_family(name) || (in_annotation && in_c_family_annotation(name)),
    };
    (in_any_language || in_this_one) && !name.is_being_defined()
}

fn in_python(name: &Name) -> bool {
    (listed("skip skipif skipIf skipUnless xfail", name.last) && listed("pytest unittest mark", name.first()))
        || (name.whole == "skip" && name.before.is_empty() && takes_text(name))
}

fn in_javascript(name: &Name) -> bool {
    let on_a_test = is_test_block(name.first()) || listed("t ctx Deno QUnit testInfo", name.first());
    let modifies =
        || name.whole.split('.').skip(1).any(|part| listed("skip skipIf runIf only todo fixme failing fails", part));
    let counts = name.after.trim_start_matches('(').starts_with(|c: char| c.is_ascii_digit());
    // `const maybe = slow ? it.skip : it` is no call, but skips all the same.
    let is_used =
        name.after.starts_with(['(', '"']) || (name.last == "skip" && listed("it test describe", name.first()));
    (on_a_test && modifies() && is_used && !counts)
        // A chain that was wrapped after `it`.
        || (name.before == "." && listed("skip only", name.whole) && name.after.starts_with("(\""))
        || (name.whole == "this.skip" && name.after.starts_with("()"))
        || (name.whole == "pending" && name.before.is_empty() && name.is_call())
}

fn in_script(name: &Name, may_be_a_tag: bool) -> bool {
    let after = name.after;
    let is_bare = after.is_empty() || takes_text(name) || after.starts_with("if ") || after.starts_with("unless ");
    listed("skip pending", name.whole)
        && if name.before.ends_with(':') || is_switched_on(name) {
            may_be_a_tag
        } else {
            name.is_statement() && is_bare
        }
}

fn in_go(name: &Name) -> bool {
    let on_a_test = listed("t b f tb tt", name.first()) || name.before.ends_with("T().");
    listed("Skip Skipf", name.last) && name.is_call() && (on_a_test || name.after.starts_with("(\""))
}

fn in_c_family(name: &Name) -> bool {
    listed("Assert.Ignore Assert.Inconclusive Assert.Skip Skip.If Skip.IfNot", name.whole)
        || (name.whole.starts_with("DISABLED_") && name.before.starts_with("TEST"))
        || (name.whole == "SKIP" && name.before.is_empty() && name.is_call())
        // Dart's option comes after the test's body.
        || (name.whole == "skip" && name.before == "}," && is_switched_on(name))
}

fn in_c_family_annotation(name: &Name) -> bool {
    let value = name.after.strip_prefix('=').map(str::trim_ascii_start);
    match name.last {
        "Skip" => value.is_some(),
        "enabled" => name.before.starts_with("@Test") && value.is_some_and(|value| value.starts_with("false")),
        "disabled" => name.before.starts_with("@Test") || name.before.starts_with("@Suite"),
        "Ignore" => name.before.ends_with(['[', ',']),
        last => name.before.ends_with('@') && (last.starts_with("Disabled") || last.starts_with("Enabled")),
    }
}

/// Whether a string follows, or may follow on the next line.
fn takes_text(name: &Name) -> bool {
    name.after.trim_start_matches(['(', ' ']).starts_with('"') || name.after == "("
}

fn is_switched_on(name: &Name) -> bool {
    name.after.strip_prefix(':').is_some_and(|value| !value.trim_ascii_start().starts_with("false"))
}
