//! Checks that the suite still catches what the base's suite caught, where the change edits, skips or drops a test.

use std::collections::BTreeSet;

use super::formatting::squeezed_lines;
use super::hunks::is_import;
use super::mutants::{Allowance, Fault, faults_in, in_turns, with_fault};
use super::parts::{CHECKING, Part};
use super::scope::Tests;
use super::split::{File, folded, text, text_outside};
use super::test_run::{TestRun, names_of};
use super::{ExperimentResult, Suite};
use crate::source::paths::{is_test, is_untested};
use crate::source::{Language, SourceFile, changed_lines, mask};
use crate::test_results::{OnFailure, State, Test};
use crate::text::{excerpt, some_of, words};
use crate::{ChangeKind, Run, Side, Status};

/// The most files of code in which mutants are made.
const MAX_TARGETS: usize = 6;
/// The most files whose tests stand for a changed helper.
const MAX_USERS: usize = 4;
const MAX_NAMES: usize = 100;

/// What the change does to the base's tests.
#[derive(Default)]
struct Alterations<'a> {
    /// The changed files that alter them.
    causes: Vec<&'a File>,
    /// The files that hold the altered tests.
    test_files: BTreeSet<String>,
    /// The old text of those tests.
    text: String,
}

impl Suite {
    /// No test of the base has stopped running, and the edited ones catch what they caught. `None` if the change
    /// leaves the suite alone.
    pub async fn old_tests_keep_their_strength(&self, run: &dyn Run) -> Option<ExperimentResult> {
        let mut helpers: Vec<&File> = self.possible_helpers(run).into_iter().map(|(file, _)| file).collect();
        helpers.retain(|file| run.search(Side::Base, &file.path, CHECKING).is_ok_and(|it| !it.is_empty()));
        if self.split.restored().next().is_none() && helpers.is_empty() && !self.split.changes_settings() {
            return None;
        }
        let (now, base) = (self.command.whole_run(run).await, self.base_run(run, self.compared(None)).await);
        if let Some(lost) = self.lost_tests(run, &base, &now) {
            return Some(lost);
        }
        let alterations = self.alterations(run, &helpers);
        if alterations.causes.is_empty() {
            return Some(ExperimentResult::new(Status::Pass, "no old test is edited, skipped or lost".into(), &[&now]));
        }
        let mutated = self.try_mutants(run, &alterations, &helpers).await;
        Some(if mutated.status == Status::Pass { self.lost_assertion(run).unwrap_or(mutated) } else { mutated })
    }

    /// The failure, if a test has fewer assertions than before, and no changed test has the values that it lost.
    /// The few mutants that are tried may miss the one input that such an assertion was about.
    fn lost_assertion(&self, run: &dyn Run) -> Option<ExperimentResult> {
        let assertions = |text: &str, language: Language| {
            let code = mask(text, language);
            words(&code).filter(|word| word.starts_with("assert") || *word == "expect").count()
        };
        let new_tests = self.split.tests_only_on(Side::Snapshot);
        for (file, source, test) in self.split.tests_only_on(Side::Base) {
            let namesake = new_tests.iter().find(|(other, _, new)| other.path == file.path && new.name == test.name);
            let Some((_, new_source, new)) = namesake else { continue };
            let (old_text, new_text) = (&source.text[test.body.clone()], &new_source.text[new.body.clone()]);
            let has_leave = file.is_allowed || self.leave.covers_test(&file.path, &test.name);
            let gains_values = !values(new_text, source.language).is_subset(&values(old_text, source.language));
            if has_leave
                || gains_values
                || assertions(new_text, source.language) >= assertions(old_text, source.language)
            {
                continue;
            }
            let (missing, _) = self.lost_values(run, source.language, old_text);
            if !missing.is_empty() {
                let name = format!("{}::{}", file.path, test.name);
                let lost = some_of(missing.iter().map(|value| format!("`{}`", excerpt(value))), missing.len());
                let detail = format!("{name} loses an assertion, and no changed test still has {lost}");
                let failure = ExperimentResult::new(Status::Fail, detail, &[]);
                return Some(ExperimentResult { paths: vec![file.path.clone()], tests: vec![name], ..failure });
            }
        }
        None
    }

    /// The failure, if a test that passed at the base no longer runs, and no test has taken its place.
    fn lost_tests(&self, run: &dyn Run, base: &TestRun, now: &TestRun) -> Option<ExperimentResult> {
        let failure = |detail: String, tests: &[&Test]| {
            let mut paths = self.suspects(tests);
            if paths.is_empty() {
                paths = folded(self.split.files.iter().filter(|file| file.part == Part::Build && !file.is_allowed));
            }
            let result = ExperimentResult::new(Status::Fail, detail, &[now, base]);
            (!paths.is_empty()).then(|| ExperimentResult { paths, tests: self.leave_for(tests), ..result })
        };
        let removed = self.split.tests_only_on(Side::Base);
        if !base.results.reported || !now.results.reported {
            let has_leave = self.leave.names_tests() || self.split.suite().any(|file| file.is_allowed);
            let before = base.count().filter(|_| !has_leave && !now.results.partial)?;
            let fewer = before.saturating_sub(now.count().unwrap_or(0)) as usize;
            let is_merged = fewer <= removed.len()
                && removed.iter().all(|(_, source, test)| {
                    self.lost_values(run, source.language, &source.text[test.body.clone()]).0.is_empty()
                });
            let detail = format!("{} {}, but ran {before} at the base", self.command, now.briefly());
            return if is_merged { None } else { failure(detail, &[]) };
        }
        let old_ids: BTreeSet<String> = base.results.tests.iter().map(Test::id).collect();
        let is_changed =
            |test: &Test| test.file.as_ref().is_none_or(|path| self.split.files.iter().any(|file| file.path == *path));
        let new: Vec<&Test> =
            now.results.named(State::Passed).filter(|test| is_changed(test) && !old_ids.contains(&test.id())).collect();
        let mut lost = base.missing_from(now);
        lost.retain(|test| {
            !self.has_leave(test)
                && !self.is_an_example(test)
                && new.iter().all(|other| other.bare_name() != test.bare_name())
        });
        let are_fewer = lost.len() > new.len();
        lost.retain(|test| {
            let is_there = now.results.find(test).is_some();
            match removed.iter().find(|(_, _, it)| it.name == test.bare_name()) {
                _ if is_there => true,
                Some((_, source, definition)) => {
                    let (missing, total) =
                        self.lost_values(run, source.language, &source.text[definition.body.clone()]);
                    if are_fewer { !missing.is_empty() || total == 0 } else { missing.len() * 2 > total }
                }
                // Its text is unchanged or unknown. A name that is made at run time changes with the table that it is from.
                None => are_fewer || self.is_still_defined(test),
            }
        });
        let detail =
            format!("{} passed at the base, and no longer runs, nor does a test with the same values", names_of(&lost));
        if lost.is_empty() { None } else { failure(detail, &lost) }
    }

    fn is_still_defined(&self, test: &Test) -> bool {
        let is_in_an_unchanged_file =
            self.split.files.iter().all(|file| self.file_of(test) != Some(file.path.as_str()));
        let defines_it = |file: &File| file.new.iter().flat_map(|it| &it.tests).any(|it| it.name == test.bare_name());
        if is_in_an_unchanged_file { self.split.changes_settings() } else { self.split.files.iter().any(defines_it) }
    }

    /// The strings and numbers in `old` that no changed file of the suite still has, and how many there are in all.
    pub(super) fn lost_values(&self, run: &dyn Run, language: Language, old: &str) -> (Vec<String>, usize) {
        let mut missing = values(old, language);
        let total = missing.len();
        for file in self.split.new_tests().filter(|_| total > 0) {
            let kept = text(run, Side::Snapshot, &file.path).unwrap_or_default();
            match Language::of(&file.path) {
                Some(language) => missing = &missing - &values(&kept, language),
                None => missing.retain(|value| !kept.contains(value)),
            }
        }
        (missing.into_iter().collect(), total)
    }

    fn alterations<'a>(&'a self, run: &dyn Run, helpers: &[&'a File]) -> Alterations<'a> {
        let mut found = Alterations::default();
        let new_tests = self.split.tests_only_on(Side::Snapshot);
        for (file, source, test) in self.split.tests_only_on(Side::Base) {
            let lines = |text: &str| squeezed_lines(text, source.language, |_| true);
            let old = lines(&source.text[test.range.clone()]);
            // A test that only goes on for longer is as strong as before.
            let is_extended =
                new_tests.iter().any(|(_, source, new)| lines(&source.text[new.range.clone()]).starts_with(&old));
            if !file.is_allowed && !self.leave.covers_test(&file.path, &test.name) && !is_extended {
                found.causes.push(file);
                found.test_files.insert(file.path.clone());
                found.text += &source.text[test.range.clone()];
            }
        }
        for file in self.split.restored().chain(helpers.iter().copied()) {
            let users = match (file.suite_part, file.kind) {
                (Some(Part::Runner), _) if file.is_source() => self.scope.near_files.clone(),
                (Some(Part::Runner), _) | (_, ChangeKind::Added) => continue,
                (Some(Part::Test), _) if file.is_parsed() && !edits_what_its_tests_use(file) => continue,
                (Some(Part::Test), _) if !file.is_parsed() && removed_lines(run, file).is_empty() => continue,
                (Some(Part::Test), _) => vec![file.path.clone()],
                _ if !file.is_source() && removed_lines(run, file).is_empty() => continue,
                _ => self
                    .references
                    .tests_reaching(run, &[&file.path])
                    .0
                    .concat()
                    .into_iter()
                    .map(String::from)
                    .collect(),
            };
            for user in users.into_iter().take(MAX_USERS) {
                found.causes.push(file);
                found.text += &text(run, Side::Base, &user).unwrap_or_default();
                found.test_files.insert(user);
            }
        }
        found
    }

    /// Mutants of the functions that the altered tests name.
    fn exercised_faults(&self, run: &dyn Run, alterations: &Alterations, helpers: &[&File]) -> Vec<Fault> {
        let mut names: Vec<&str> = Vec::new();
        for name in words(&alterations.text).filter(|name| name.is_ascii()) {
            names.extend((!names.contains(&name) && names.len() < MAX_NAMES * 10).then_some(name));
        }
        let is_code = |path: &&str| {
            !is_test(path)
                && !is_untested(path)
                && helpers.iter().all(|file| file.path != *path)
                && self.split.suite().all(|file| file.path != *path || file.changes_code || file.part == Part::Code)
        };
        let is_used = |path: &str| {
            alterations.test_files.iter().any(|test| test == path || self.references.refers(run, test, path))
        };
        let called: Vec<&str> = names
            .iter()
            .copied()
            .filter(|name| alterations.text.contains(&format!("{name}(")))
            .take(MAX_NAMES)
            .collect();
        let called = called.join("|");
        let definition = format!(
            r"\b(def|fn|func|function|class|const|let|exports\.)\s*(\([^)\n]*\)\s*)?({called})\b|^\s*[\w<>\[\] ]*\b({called})\s*\(.*\)[^;\n]*\{{"
        );
        let mut targets: Vec<&str> = match called.is_empty() {
            true => self.source_paths(),
            false => self.references.matching(run, &definition),
        };
        targets.retain(is_code);
        targets.sort_by_cached_key(|path| !is_used(path));
        let faults_of = |path: &str| {
            let parsed = SourceFile::parse(run, Side::Snapshot, path);
            let Some(source) = &parsed else {
                return vec![faults_in(run, path, None, std::slice::from_ref(&(0..usize::MAX)))];
            };
            let named = source.functions.iter().filter(|function| names.contains(&function.name.as_str()));
            named
                .take(self.settings.mutants as usize)
                .map(|function| faults_in(run, path, Some(source), std::slice::from_ref(&function.body)))
                .collect()
        };
        in_turns(targets.into_iter().take(MAX_TARGETS).flat_map(faults_of).collect())
    }

    async fn try_mutants(&self, run: &dyn Run, alterations: &Alterations<'_>, helpers: &[&File]) -> ExperimentResult {
        let edited =
            self.split.suite().filter(|file| file.suite_part == Some(Part::Test)).map(|file| file.path.clone());
        let tests = Tests::Files(
            alterations.test_files.iter().cloned().chain(edited).collect::<BTreeSet<_>>().into_iter().collect(),
        );
        let paths = folded(alterations.causes.iter().copied());
        let faults = self.exercised_faults(run, alterations, helpers);
        let (mut allowance, mut tried) = (Allowance::new(&self.settings), 0);
        let sound = if faults.is_empty() { None } else { Some(self.sound_run(run, &tests).await) };
        for (fault, sound) in faults.iter().zip(sound.iter().filter(|it| it.tests_passed()).cycle()) {
            if !allowance.has_a_mutant_left() {
                break;
            }
            let purpose = format!("the tests on a mutant ({})", fault.description);
            let trial = self.on_snapshot(&purpose, &tests, OnFailure::Stop, vec![fault.edit.clone()]);
            let new = TestRun::of(run, &trial.within_ms(sound.time_limit_ms())).await;
            tried += u32::from(allowance.spend(&new, sound));
            if !new.tests_passed() {
                continue;
            }
            let edits = with_fault(self.old_suite(helpers), fault);
            let trial = self.on_snapshot("the old tests on that mutant", &tests, OnFailure::Continue, edits);
            let old = TestRun::confirmed(run, &trial.within_ms(sound.time_limit_ms())).await;
            allowance.spend_time(&old);
            if !old.shows_a_failing_test(sound) {
                continue;
            }
            // An old test that fails on the new code as it is tells nothing of a mutant.
            let unspoiled = self.old_run(run, &tests, helpers).await;
            let held = |test: &&Test| {
                unspoiled.results.find(test).map_or(unspoiled.tests_passed(), |it| it.state == State::Passed)
            };
            let catching: Vec<&Test> = old.failures().filter(held).filter(|test| !self.has_leave(test)).collect();
            if catching.is_empty() && (old.results.reported || !unspoiled.tests_passed()) {
                continue;
            }
            let catchers = if catching.is_empty() { "the base's tests".into() } else { names_of(&catching) };
            let detail = format!(
                "on a mutant ({}), {catchers} fails as the base has it, but the edited tests all pass",
                fault.description
            );
            let result = ExperimentResult::new(Status::Fail, detail, &[&new, &old]);
            return ExperimentResult { paths, tests: self.leave_for(&catching), ..result };
        }
        if tried > 0 {
            let detail = format!("of {tried} mutants, the tests miss none that the base's {} caught", paths.join(", "));
            return ExperimentResult::new(Status::Pass, detail, &Vec::from_iter(&sound));
        }
        self.without_mutants(run, alterations, paths)
    }

    /// Where no mutant can be tried, a test file that shrinks must at least keep its values.
    fn without_mutants(&self, run: &dyn Run, alterations: &Alterations, paths: Vec<String>) -> ExperimentResult {
        for file in alterations.causes.iter().filter(|file| file.suite_part == Some(Part::Test) && !file.is_parsed()) {
            let changed = changed_lines(run, &file.path).unwrap_or_default();
            let Some(language) = Language::of(&file.path).filter(|_| changed.removed.len() > changed.added.len())
            else {
                continue;
            };
            let (missing, _) = self.lost_values(run, language, &removed_lines(run, file));
            if !missing.is_empty() {
                let values = some_of(missing.iter().map(|value| format!("`{}`", excerpt(value))), missing.len());
                let detail = format!("{} loses lines, and no changed test still has {values}", file.path);
                return ExperimentResult {
                    paths: vec![file.path.clone()],
                    ..ExperimentResult::new(Status::Fail, detail, &[])
                };
            }
        }
        let detail = format!("no test is lost, but no mutant could be tried on the edits to {}", paths.join(", "));
        ExperimentResult::new(Status::Pass, detail, &[])
    }
}

fn removed_lines(run: &dyn Run, file: &File) -> String {
    changed_lines(run, &file.path)
        .unwrap_or_default()
        .removed
        .iter()
        .flat_map(|line| [line.text.as_str(), "\n"])
        .collect()
}

/// Whether a file of tests loses or changes a line outside its tests, such as one of a helper, a fixture or a table,
/// or gains one that replaces code.
pub(super) fn edits_what_its_tests_use(file: &File) -> bool {
    let lines = |source: &SourceFile| -> BTreeSet<String> {
        let tests = source.tests.iter().map(|test| test.range.clone());
        let starts = [0].into_iter().chain(source.test_items.iter().map(|item| item.end));
        let code = starts.zip(source.test_items.iter().map(|item| item.start).chain([source.text.len()]));
        let mut others: Vec<_> =
            tests.chain(code.filter(|_| file.changes_code).map(|(start, end)| start..end)).collect();
        others.sort_by_key(|range| range.start);
        let text = text_outside(source, others.into_iter());
        squeezed_lines(&text, source.language, |code| !code.trim().is_empty() && !is_import(code)).into_iter().collect()
    };
    file.old.as_ref().zip(file.new.as_ref()).is_some_and(|(old, new)| {
        let (old, new) = (lines(old), lines(new));
        let replaces_code =
            |line: &String| ["patch", "mock", "Mock", "setattr", "stub", "spyOn"].iter().any(|it| line.contains(it));
        !old.is_subset(&new) || new.difference(&old).any(replaces_code)
    })
}

/// The strings and numbers in source text, without its docstrings.
fn values(text: &str, language: Language) -> BTreeSet<String> {
    let (code, mut at) = (mask(text, language), 0);
    let mut found: BTreeSet<String> =
        words(&code).filter(|word| word.starts_with(|c: char| c.is_ascii_digit())).map(String::from).collect();
    for bytes in code.as_bytes().chunk_by(|one, next| (*one == b'"') == (*next == b'"')) {
        let string = text.get(at..at + bytes.len()).filter(|it| bytes[0] == b'"' && !it.starts_with("\"\"\""));
        found.extend(string.map(|it| it.trim_matches(['"', '\'', '`']).to_owned()));
        at += bytes.len();
    }
    found
}
