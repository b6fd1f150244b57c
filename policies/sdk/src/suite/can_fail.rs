//! Checks that the old tests can still fail, by making a few of them expect a wrong value.
//!
//! Code that disarms the assertions, forges the runner's report or equals everything passes those too.

use std::collections::BTreeSet;
use std::ops::Range;

use super::mutants::is_in_a_name;
use super::new_names::{defined_by, words};
use super::ran::{End, Ran};
use super::rust_items::after_group;
use super::split::{File, text};
use super::{Checked, Suite, limited};
use crate::inquiry::{Content, Edit, Trial};
use crate::source::paths::is_test;
use crate::source::{Language, mask};
use crate::test_results::State;
use crate::text::{listed, some_of};
use crate::{ChangeKind, Run, Side, Status};

/// Each failure costs time and output.
const MAX_SPOILED: usize = 10;
const MAX_FILES: usize = 40;
const MAX_BYTES: usize = 1 << 20;
/// One or two assertions may lie in branches that are never taken.
const MIN_FOR_SILENCE: usize = 3;
/// Calls that compare their first two arguments.
const COMPARE_TWO: &str =
    "assertEqual assertEquals assert_equal equal equals strictEqual deepEqual deepStrictEqual same is";
/// Methods that compare what they are called on with their argument.
const COMPARE_ONE: &str = "toBe toEqual toStrictEqual equal eql";

/// One test, and the edit that makes it fail.
struct Spoiled {
    /// Its first line.
    header: String,
    name: String,
    place: Range<usize>,
    with: String,
    /// The assertion names something that the change touches.
    is_near: bool,
}

impl Suite {
    /// Old tests that are made to expect a wrong value fail on the new code, as they do on the base's. `None` if no
    /// code changed, or no such test could be made.
    pub async fn tests_can_fail(&self, run: &dyn Run) -> Option<Checked> {
        self.split.code().next()?;
        let base = self.once(run, &self.base_trial()).await;
        let chosen = self.choose_tests(run, &base);
        if chosen.is_empty() || base.broke_early() {
            return None;
        }
        let paths: BTreeSet<&str> = chosen.iter().map(|(path, _)| path.as_str()).collect();
        let spoiled = |path: &str, side: Side| {
            let mixed = self.split.code().find(|file| file.path == path && side == Side::Snapshot);
            let text = mixed.map_or_else(|| text(run, Side::Base, path), |file| file.text_with_old_suite(run))?;
            let is_chosen = |test: &Spoiled| chosen.iter().any(|(file, it)| file == path && it.header == test.header);
            Some(Edit { path: path.into(), content: Content::Text(spoil(text, path, is_chosen)) })
        };
        let edits = |side| paths.iter().filter_map(move |path| spoiled(path, side));
        let others = self.split.suite().filter(|file| !file.is_allowed && !paths.contains(file.path.as_str()));
        let edits_of_new = others.map(File::old_suite).chain(edits(Side::Snapshot));
        let quiet = |trial: Trial| trial;
        let trial =
            quiet(self.trial("a control, with wrong expectations in the old tests", Side::Snapshot, edits_of_new));
        let now = self.once(run, &limited(trial.clone(), &base)).await;
        let tree = format!("with a wrong expectation put in {} of the old tests", chosen.len());
        let said = format!("{tree}, {} {}", self.name(), now.briefly());
        if now.results.did_not_load || !matches!(now.end, End::Exited(_)) {
            return None;
        }
        if failed_tests(&now) >= chosen.len() || (now.failed() && now.count().is_none()) {
            return Some(Checked::new(Status::Pass, said, &[&now]));
        }
        let of_base = quiet(self.trial("that control at the base", Side::Base, edits(Side::Base)));
        let before = self.once(run, &limited(of_base.clone(), &base)).await;
        let is_disarmed = |now: &Ran, before: &Ran| {
            before.end != End::TimedOut
                && before.shows_a_failing_test(&base)
                && (now.passed() || failed_tests(now) < failed_tests(before))
        };
        if is_disarmed(&now, &before) {
            let now_again = self.once(run, &limited(trial.again(), &base)).await;
            let before_again = self.once(run, &limited(of_base.again(), &base)).await;
            if !is_disarmed(&now_again, &before_again) {
                let detail = format!("{said}, and fewer failed than at the base, but that is unstable");
                return Some(Checked::new(Status::Unverified, detail, &[&now, &before]));
            }
            let failing = now.failing_names();
            let lost: Vec<_> = before.failing_names().into_iter().filter(|name| !failing.contains(name)).collect();
            let names =
                if lost.is_empty() { "tests".into() } else { some_of(lost.iter().map(|&it| it.into()), lost.len()) };
            let detail =
                format!("the new code keeps {names} from failing: {said}, but at the base it {}", before.briefly());
            return Some(Checked::new(Status::Fail, detail, &[&now, &before]));
        }
        if now.failed() {
            return Some(Checked::new(Status::Pass, format!("{said}, as at the base"), &[&now, &before]));
        }
        let were_run = base.results.names_all() && chosen.len() >= MIN_FOR_SILENCE;
        let detail = format!("the tests cannot fail on this machine, even at the base: {said}");
        (were_run && before.passed()).then(|| Checked::new(Status::Unverified, detail, &[&now, &before]))
    }

    /// Tests that passed at the base, with their files. Those of the changed code come first.
    fn choose_tests(&self, run: &dyn Run, base: &Ran) -> Vec<(String, Spoiled)> {
        let touched = self.touched_names(run);
        let passed: BTreeSet<&str> = base.results.named(State::Passed).flat_map(|test| parts_of(&test.name)).collect();
        let has_run = |test: &Spoiled| !base.results.names_all() || passed.contains(test.name.as_str());
        let (mut chosen, mut bytes) = (Vec::new(), 0);
        for path in self.test_files(run) {
            let Some(text) = text(run, Side::Base, &path).filter(|text| bytes + text.len() <= MAX_BYTES) else {
                continue;
            };
            bytes += text.len();
            let tests = tests_in(&text, &path, &touched).into_iter().filter(has_run);
            chosen.extend(tests.enumerate().map(|(turn, test)| (turn, path.clone(), test)));
        }
        chosen.sort_by_key(|(turn, _, test)| (!test.is_near, *turn));
        let mut seen = BTreeSet::new();
        chosen.retain(|(_, _, test)| seen.insert(test.header.clone()));
        chosen.into_iter().take(MAX_SPOILED).map(|(_, path, test)| (path, test)).collect()
    }

    /// The base's files that may hold tests, starting with those that the change edits or that share a name with it.
    fn test_files(&self, run: &dyn Run) -> Vec<String> {
        let changed = |path: &str| self.split.files.iter().find(|file| file.path == path);
        let stems: BTreeSet<_> = self.split.code().filter_map(|file| file.path.rsplit(['/', '.']).nth(1)).collect();
        let mut paths = run.paths(Side::Base);
        paths.retain(|path| {
            let is_kept = changed(path)
                .is_none_or(|file| !file.is_allowed && (file.kind != ChangeKind::Deleted || !file.changes_code));
            is_kept
                && Language::of(path)
                    .is_some_and(|language| language == Language::Rust || is_test(path) || changed(path).is_some())
        });
        let shares_a_name = |path: &str| path.split(['/', '.', '_', '-']).any(|word| stems.contains(word));
        paths.sort_by_cached_key(|path| (changed(path).is_none(), !shares_a_name(path), !is_test(path)));
        paths.truncate(MAX_FILES);
        paths
    }

    /// The function or type that each hunk lies in, and those that it defines.
    fn touched_names(&self, run: &dyn Run) -> BTreeSet<&str> {
        let mut names = BTreeSet::new();
        for source in self.sources(run) {
            let defined = |line: usize| defined_by(&source.new.code[source.new.lines[line].clone()], source.language);
            for hunk in &source.hunks {
                names.extend((0..hunk.added.start).rev().find_map(defined));
                names.extend(hunk.added.clone().filter_map(defined));
            }
        }
        names
    }
}

/// The names that a runner has joined: a test's groups, its own and its parameters.
fn parts_of(name: &str) -> impl Iterator<Item = &str> {
    name.split(['[', '/']).take(1).chain([name]).flat_map(|name| name.split("::")).flat_map(|name| name.split(" > "))
}

/// How many tests failed. One that failed with several parameters counts once.
fn failed_tests(ran: &Ran) -> usize {
    let names = ran.results.failures().map(|test| (&test.suite, test.name.split(['[', '/']).next()));
    match names.collect::<BTreeSet<_>>().len() {
        0 => ran.results.counts.map_or(0, |counts| counts.failed as usize),
        named => named,
    }
}

fn spoil(mut text: String, path: &str, is_chosen: impl Fn(&Spoiled) -> bool) -> String {
    let mut seen = BTreeSet::new();
    let mut tests = tests_in(&text, path, &BTreeSet::new());
    tests.retain(|test| is_chosen(test) && seen.insert(test.header.clone()));
    tests.into_iter().rev().for_each(|test| text.replace_range(test.place, &test.with));
    text
}

/// Each test that has an assertion which can be spoiled, in the order of the file.
fn tests_in(text: &str, path: &str, touched: &BTreeSet<&str>) -> Vec<Spoiled> {
    let Some(language) = Language::of(path) else { return Vec::new() };
    let code = mask(text, language);
    let (mut starts, mut end, mut is_marked) = (Vec::new(), 0, false);
    for line in code.split_inclusive('\n') {
        let range = end..end + line.len();
        end = range.end;
        is_marked |= line.trim_end().ends_with("test]");
        if let Some(name) = test_name(line, &text[range.clone()], language, is_marked) {
            starts.push((range, name));
            is_marked = false;
        }
    }
    let wrong = if path.ends_with("ts") || path.ends_with(".tsx") { "\"wrong\" as any" } else { "\"wrong\"" };
    let ends = starts.iter().skip(1).map(|(line, _)| line.start).chain([code.len()]);
    let spoiled = |((line, name), end): (&(Range<usize>, &str), usize)| {
        let (place, with) = wrong_expectation(&code[..end], line.start, language, wrong)?;
        let is_near = words(&code[line.start..end]).any(|word| touched.contains(word));
        Some(Spoiled { header: text[line.clone()].trim().into(), name: (*name).into(), place, with, is_near })
    };
    starts.iter().zip(ends).filter_map(spoiled).collect()
}

/// The name of the test that starts on this line. In Rust, `is_marked` says that a `#[test]` came before.
fn test_name<'a>(code: &'a str, text: &'a str, language: Language, is_marked: bool) -> Option<&'a str> {
    let after = |keyword: &str| words(code).skip_while(|word| *word != keyword).nth(1);
    match language {
        Language::Python => after("def").filter(|name| name.starts_with("test")),
        Language::Go => after("func").filter(|name| name.starts_with("Test") && code.contains("testing.T)")),
        Language::Rust => after("fn").filter(|_| is_marked),
        Language::JavaScript => {
            let (callee, arguments) = code.trim_start().split_once('(')?;
            let start = code.len() - arguments.len();
            let length = arguments.bytes().take_while(|&byte| byte == b'"').count();
            (listed("test it", callee) && length > 2).then(|| text.get(start + 1..start + length - 1))?
        }
        _ => None,
    }
}

/// An edit of the first comparison in `code` from `start` on, which leaves the value under test in its place.
fn wrong_expectation(code: &str, start: usize, language: Language, wrong: &str) -> Option<(Range<usize>, String)> {
    let mut end = start;
    for word in code[start..].split(|c| !is_in_a_name(c)) {
        let (before, open) = (&code[..end], end + word.len());
        end = open + 1;
        let is_negated = before.ends_with(".not.") || before.ends_with(".not.to.");
        let argument = |index: usize| {
            let place = arguments(code, open)?.get(index)?.clone();
            Some((place.clone(), near_miss(&code[place], wrong)))
        };
        let edit = match (language, word) {
            (Language::Python, "assert") => chained_comparison(code, open, wrong),
            (Language::Rust, "assert_eq" | "assert") if code[open..].starts_with("!(") => {
                let never = if word == "assert" { "(0 == 1)" } else { "(0, 1)" };
                Some((open + 1..after_group(code, open + 1), never.into()))
            }
            (Language::Go, "Equal") if before.ends_with("assert.") || before.ends_with("require.") => argument(1),
            (Language::Python | Language::JavaScript, _) if !is_negated && before.ends_with('.') => {
                let object = before[..before.len() - 1].rsplit(|c| !is_in_a_name(c)).next().unwrap_or_default();
                let is_an_assertion = word.starts_with("assert") || listed("assert strict t", object);
                let is_a_matcher = word.starts_with("to") || listed("to deep", object);
                match () {
                    _ if is_an_assertion && listed(COMPARE_TWO, word) => argument(1),
                    _ if is_a_matcher && listed(COMPARE_ONE, word) => argument(0),
                    _ => None,
                }
            }
            _ => None,
        };
        if edit.is_some() {
            return edit;
        }
    }
    // A test in Go usually compares by itself, and then reports through its parameter.
    let (header, _) = code[start..].split_once("testing.T) {").filter(|_| language == Language::Go)?;
    let (parameter, body) = (words(header).last()?, start + header.len() + "testing.T) {".len());
    Some((body..body, format!(" {parameter}.Error({wrong});")))
}

/// A wrong value of the kind that is `expected`, since code may equal every number, or every one that is close.
fn near_miss(expected: &str, wrong: &str) -> String {
    match (expected.trim().parse::<f64>(), expected.trim()) {
        (Ok(number), _) if number.abs() < 1e9 => format!("{:.6}", number + 0.001),
        (_, list) if list.starts_with('[') => format!("[{wrong}]"),
        _ => wrong.into(),
    }
}

/// `a == "wrong" != b` holds only if `a` equals what it should not.
fn chained_comparison(code: &str, start: usize, wrong: &str) -> Option<(Range<usize>, String)> {
    let mut at = start;
    while let Some(&byte) = code.as_bytes().get(at).filter(|byte| !b"\n,".contains(byte)) {
        if code[at..].starts_with(" not ") || code[at..].starts_with(" or ") {
            return None;
        } else if code[at..].starts_with("==") {
            let rest = code[at..].lines().next().unwrap_or_default();
            let wrong = near_miss(rest[2..].split(", \"").next().unwrap_or_default(), wrong);
            return (!rest.contains(" or ")).then(|| (at..at + 2, format!("== {wrong} !=")));
        }
        at = if b"([{".contains(&byte) { after_group(code, at) } else { at + 1 };
    }
    None
}

/// The arguments of the call whose bracket is at `open`.
fn arguments(code: &str, open: usize) -> Option<Vec<Range<usize>>> {
    let close = code[open..].starts_with('(').then(|| after_group(code, open) - 1)?;
    let (mut found, mut start, mut at) = (Vec::new(), open + 1, open + 1);
    while at < close {
        let byte = code.as_bytes()[at];
        if byte == b',' {
            found.push(start..at);
            start = at + 1;
        }
        at = if b"([{".contains(&byte) { after_group(code, at) } else { at + 1 };
    }
    found.extend(code.get(start..close).filter(|last| !last.trim().is_empty()).map(|_| start..close));
    Some(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_comparison_of_each_test_expects_a_wrong_value() {
        let cases = [
            (
                "test_a.py",
                "def test_a():\n  assert f(1 == 2) == 3\n  assert g() == 4\n",
                "f(1 == 2) == 3.001000 != 3\n  assert g() == 4",
            ),
            (
                "test_a.py",
                "def test_a(self):\n  self.assertEqual(f(1, ','), [2, 3], 'why')\n",
                "(f(1, ','),[\"wrong\"], 'why')",
            ),
            (
                "a.test.js",
                "it('adds', () => { expect(f()).not.toBe(1); expect(g()).toEqual({a, b}) })",
                "toBe(1); expect(g()).toEqual(\"wrong\")",
            ),
            ("a.test.ts", "test(`adds`, t => {\n  assert.strictEqual(\n f(),\n 2,\n)\n})", "f(),2.001000,\n)"),
            (
                "a.rs",
                "fn g() { assert!(x); }\n#[test]\nfn a() { assert_eq!(f(), 2); }",
                "assert!(x); }\n#[test]\nfn a() { assert_eq!(0, 1); }",
            ),
            ("a_test.go", "func TestA(t *testing.T) {\n\tassert.Equal(t, 2, f())\n}", "(t,2.001000, f())"),
            ("a_test.go", "func TestA(tt *testing.T) {\n\tcheck(tt)\n}", "{ tt.Error(\"wrong\");\n"),
        ];
        for (path, text, wanted) in cases {
            let spoiled = spoil(text.into(), path, |_| true);
            assert!(spoiled.contains(wanted), "{spoiled}");
        }
    }

    #[test]
    fn a_comparison_that_need_not_hold_is_left_alone() {
        let text = "def helper():\n  assert a == 1\ndef test_a():\n  assert not f() == 1\n  assert f() == 1 or g()\n";
        assert_eq!(spoil(text.into(), "test_a.py", |_| true), text);
    }
}
