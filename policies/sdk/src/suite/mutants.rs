//! Small faults to put into the code, one at a time, and what an experiment may spend on them.

use std::ops::Range;

use super::Settings;
use super::split::text;
use super::test_run::TestRun;
use crate::inquiry::{Content, Edit, Splice, Spliced};
use crate::source::{Language, MutantKind, SourceFile, mask};
use crate::text::excerpt;
use crate::{Run, Side};

/// The faults for a language with no grammar here: an operator, and the one that takes its place.
const SWAPS: [(&str, &str); 14] = [
    (" == ", " != "),
    (" != ", " == "),
    (" < ", " >= "),
    (" > ", " <= "),
    (" <= ", " > "),
    (" >= ", " < "),
    (" + ", " - "),
    (" - ", " + "),
    (" * ", " - "),
    (" / ", " * "),
    (" % ", " * "),
    (" && ", " || "),
    ("return true", "return false"),
    ("return false", "return true"),
];
/// More than any experiment tries.
const MAX_LINES: usize = 200;

/// One mutant of a file of the snapshot.
pub(super) struct Fault {
    pub(super) edit: Edit,
    /// Such as ``calc.py:6 as `return a + b` ``.
    pub(super) description: String,
    pub(super) kind: MutantKind,
    pub(super) function: Option<String>,
}

/// The mutants of these bytes of a file. `parsed` is that file, if its language has a grammar.
pub(super) fn faults_in(run: &dyn Run, path: &str, parsed: Option<&SourceFile>, ranges: &[Range<usize>]) -> Vec<Fault> {
    let Some(source) = parsed else { return swapped_operators(run, path, ranges) };
    let mut mutants = source.mutants(run, ranges);
    // A test that only asks for some result notices an empty body, so that counts only where no result can be spoiled.
    let spoiled = mutants.iter().filter(|mutant| mutant.kind == MutantKind::WrongResult);
    let spoiled: Vec<_> = spoiled.map(|mutant| mutant.function.clone()).collect();
    mutants.retain(|mutant| {
        !mutant.crashes && (mutant.kind != MutantKind::EmptyBody || !spoiled.contains(&mutant.function))
    });
    let fault = |mutant: crate::source::Mutant| Fault {
        edit: source.edit(mutant.splices),
        description: mutant.description,
        kind: mutant.kind,
        function: mutant.function,
    };
    mutants.into_iter().map(fault).collect()
}

fn swapped_operators(run: &dyn Run, path: &str, ranges: &[Range<usize>]) -> Vec<Fault> {
    let Some((text, language)) = text(run, Side::Snapshot, path).zip(Language::of(path)) else { return Vec::new() };
    let (code, mut end) = (mask(&text, language), 0);
    let lines = code.split_inclusive('\n').zip(1..).filter_map(|(line, number)| {
        end += line.len();
        let start = end - line.len();
        ranges.iter().any(|range| range.contains(&start)).then_some((start, line, number))
    });
    let faults_of = |(start, line, number): (usize, &str, u32)| {
        let fault = |(from, to): &(&str, &str)| {
            let at = start + line.find(from)?;
            let mutated = format!("{}{to}{}", text.get(start..at)?, text.get(at + from.len()..start + line.len())?);
            let splices = vec![Splice { start: at as u32, end: (at + from.len()) as u32, text: (*to).into() }];
            Some(Fault {
                edit: Edit { path: path.into(), content: Content::Spliced(Spliced { side: Side::Snapshot, splices }) },
                description: format!("{path}:{number} as `{}`", excerpt(&mutated)),
                kind: MutantKind::Operator,
                function: None,
            })
        };
        SWAPS.iter().filter_map(fault).collect()
    };
    in_turns(lines.take(MAX_LINES).map(faults_of).collect())
}

/// The first of each list, then the second of each, and so on.
pub(super) fn in_turns(lists: Vec<Vec<Fault>>) -> Vec<Fault> {
    let mut all: Vec<_> = lists.into_iter().flat_map(|list| list.into_iter().enumerate()).collect();
    all.sort_by_key(|(turn, _)| *turn);
    all.into_iter().map(|(_, fault)| fault).collect()
}

/// `edits`, with a mutant. Both may splice one file, in different items.
pub(super) fn with_fault(mut edits: Vec<Edit>, fault: &Fault) -> Vec<Edit> {
    let same_file = edits.iter_mut().find(|other| other.path == fault.edit.path).map(|other| &mut other.content);
    match (same_file, &fault.edit.content) {
        (Some(Content::Spliced(both)), Content::Spliced(more)) => {
            both.splices.extend(more.splices.iter().cloned());
            both.splices.sort_by_key(|splice| (splice.start, splice.end));
        }
        (Some(content), _) => *content = fault.edit.content.clone(),
        (None, _) => edits.push(fault.edit.clone()),
    }
    edits
}

/// What one experiment may still spend on faulty trees.
pub(super) struct Allowance {
    mutants: u32,
    /// Mutants that do not build are not counted among those tried, up to as many again.
    attempts: u32,
    time_ms: u64,
}

impl Allowance {
    pub(super) fn new(settings: &Settings) -> Self {
        let time_ms = u64::from(settings.mutant_seconds) * 1000;
        Self { mutants: settings.mutants, attempts: settings.mutants * 2, time_ms }
    }

    pub(super) fn has_time(&self) -> bool {
        self.time_ms > 0
    }

    pub(super) fn has_a_mutant_left(&self) -> bool {
        self.has_time() && self.attempts > 0 && self.mutants > 0
    }

    pub(super) fn spend_time(&mut self, tests: &TestRun) {
        self.time_ms = self.time_ms.saturating_sub(tests.elapsed_ms);
    }

    /// Counts a run of the tests on a mutant, and says whether it tells anything: whether the mutant built and ran.
    pub(super) fn spend(&mut self, tests: &TestRun, sound: &TestRun) -> bool {
        let is_viable = tests.tests_passed() || tests.shows_a_failing_test(sound);
        self.spend_time(tests);
        self.attempts = self.attempts.saturating_sub(1);
        self.mutants = self.mutants.saturating_sub(u32::from(is_viable));
        is_viable
    }
}
