//! Finds assertions. Each is known by its whole statement, however that is indented or wrapped.

use super::Report;
use super::source::{Name, Source};
use super::stems::Stems;
use crate::source::Language;
use crate::text::listed;

#[rustfmt::skip]
pub(super) const STEMS: Stems = Stems::new(&[
    "assert", "expect", "should", "require", "check", "verify", "refute", "must_", "wont_", "t.", "b.", ".fail",
    "equal", "suite.", "s.noerror", "s.error", "s.true", "s.false", "s.nil", "s.notnil", "@test",
]);

const PREFIXES: [&str; 13] = [
    "assert",
    "Assert",
    "ASSERT",
    "debug_assert",
    "prop_assert",
    "static_assert",
    "XCTAssert",
    "TEST_ASSERT",
    "EXPECT_",
    "BOOST_CHECK",
    "BOOST_REQUIRE",
    "refute",
    "expectException",
];
/// Objects whose every method asserts.
const LIBRARIES: &str = "assert Assert Assertions CollectionAssert StringAssert";
const MACROS: &str = "REQUIRE REQUIRE_FALSE REQUIRE_THAT REQUIRE_THROWS REQUIRE_THROWS_AS CHECK CHECK_FALSE CHECK_EQ \
    CHECK_THAT CHECK_THROWS CHECK_THROWS_AS";
const AVA_AND_TAPE: &str = "is not true false truthy falsy ok notOk equal notEqual deepEqual notDeepEqual same like \
    throws throwsAsync notThrows regex snapshot";
/// These compare elsewhere too, so they assert only as a statement.
const NODE: &str =
    "equal notEqual strictEqual notStrictEqual deepEqual notDeepEqual deepStrictEqual notDeepStrictEqual";
const TESTIFY: &str = "Equal NotEqual EqualValues EqualError NoError Error ErrorIs True False Nil NotNil Require";

pub(super) fn find(source: &Source, report: Report) {
    let mut key = Vec::new();
    let mut read_up_to = 0;
    let mut line_above = (0, "");
    let is_bats = source.language == Language::Shell && source.code.contains("@test ");
    for (offset, line) in source.lines() {
        // In Bats, a bare condition fails the test.
        if is_bats && line.starts_with('[') && line.ends_with(']') {
            key.clear();
            source.append(offset..offset + line.len(), &mut key);
            report(offset, &key);
        }
        for name in source.candidates(offset, line, &STEMS) {
            if name.offset < read_up_to {
                continue;
            }
            let follows = follows_its_subject(&name);
            if !follows && !is_assertion(source.language, &name) {
                continue;
            }
            let start = if follows { offset.max(read_up_to) } else { name.offset };
            key.clear();
            // In Go, the test is the condition above the call that reports it.
            if source.language == Language::Go && is_go_failure(&name) && line_above.1.starts_with("if ") {
                source.append(line_above.0..line_above.0 + line_above.1.len(), &mut key);
                line_above = (0, "");
            }
            // Without it, the test ends before the assertion is decided.
            if name.before == "await" && !follows {
                key.extend(b"await");
            }
            read_up_to = statement_end(source.code.as_bytes(), name.offset);
            source.append(start..read_up_to, &mut key);
            // A formatter wraps a long `assert x` as `assert (x)`.
            if key.starts_with(b"assert(") && key.pop_if(|last| *last == b')').is_some() {
                key.remove("assert".len());
            }
            report(start, &key);
        }
        line_above = (offset, line);
    }
}

fn is_assertion(language: Language, name: &Name) -> bool {
    let Name { before, whole, last, after, .. } = *name;
    let is_call = name.is_call() || after.starts_with("!(") || after.starts_with("::") || after.starts_with('<');
    let has_prefix = PREFIXES.iter().any(|prefix| {
        // Not `AssertionError` or `asserted`.
        last.strip_prefix(prefix)
            .is_some_and(|rest| prefix.ends_with('_') || !rest.starts_with(|c: char| c.is_ascii_lowercase()))
    });
    let is_used = is_call || (name.is_statement() && (!after.is_empty() || language == Language::Shell));
    let is_expect = listed("expect Expect expectTypeOf expectThat", name.first()) && !before.ends_with('.');
    let asserts = (has_prefix && (is_used || after.starts_with('{')))
        || (is_call && listed(LIBRARIES, name.first()))
        || (is_expect && after.starts_with(['(', '{']) && !matches!(language, Language::Rust | Language::Python))
        || match language {
            Language::Python => {
                listed("pytest.raises pytest.warns pytest.fail self.fail", whole) || (whole == "expect" && is_call)
            }
            Language::JavaScript => {
                let is_chained = whole == "expect" && before.ends_with('.');
                let is_imported = before.is_empty() && listed(NODE, whole);
                is_call && (is_chained || is_imported || (name.first() == "t" && listed(AVA_AND_TAPE, last)))
            }
            Language::Go => {
                let in_a_suite = before.is_empty() && listed("s suite", name.first()) && listed(TESTIFY, last);
                is_call && (is_go_failure(name) || name.first() == "require" || in_a_suite)
            }
            Language::Rust => whole == "should_panic",
            Language::Ruby => name.first() == "is_expected" || whole.starts_with("expect_"),
            Language::CFamily => {
                is_call && (listed(MACROS, whole) || listed("verify Mockito.verify testing.expect andExpect", whole))
            }
            Language::Shell | Language::Lua => false,
        };
    asserts && !name.is_being_defined()
}

fn is_go_failure(name: &Name) -> bool {
    listed("t b tb", name.first()) && listed("Error Errorf Fatal Fatalf Fail FailNow", name.last)
}

/// As in `total.should.equal(3)` and `total shouldBe 3`.
fn follows_its_subject(name: &Name) -> bool {
    let has_subject =
        name.last != name.whole || name.before.ends_with(|c: char| c.is_ascii_alphanumeric() || ")].\"".contains(c));
    let is_verb = |part: &str| {
        listed("should Should should_not shouldBe ShouldBe shouldNotBe shouldEqual shouldThrow", part)
            || listed("must_equal must_be must_include must_match must_raise wont_equal wont_be", part)
    };
    has_subject
        && !name.after.starts_with(['=', ':', ',', ')', ';'])
        && name.whole.split('.').any(is_verb)
        && !name.is_being_defined()
}

/// A statement ends with its line, unless a bracket is open or the line is continued.
fn statement_end(code: &[u8], start: usize) -> usize {
    let (mut depth, mut at, mut previous) = (0_usize, start, b' ');
    while let Some(&byte) = code.get(at) {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' | b';' if depth == 0 => break,
            b')' | b']' | b'}' => depth -= 1,
            b'\n' if depth == 0 => {
                let rest = code[at..].trim_ascii_start();
                if !rest.starts_with(b".") && !matches!(previous, b'\\' | b'.') {
                    break;
                }
                at = code.len() - rest.len();
                continue;
            }
            _ => {}
        }
        if !byte.is_ascii_whitespace() {
            previous = byte;
        }
        at += 1;
    }
    at
}
