//! Whether a model's test that holds is a proof: it must tell the trees apart as claimed, and run the changed code.

use std::collections::BTreeSet;

use crate::inquiry::{Content, Proof, Splice, Spliced, Trial};
use crate::source::paths::{file_name, is_test, is_untested};
use crate::source::{Function, Language, Mutant, MutantKind, SourceFile};
use crate::text::has_word;
use crate::verdict::{ModelTest, Subject, TestRun, TestState};
use crate::{ChangeKind, Run, Side};

/// The most changed files that a control breaks.
const MAX_FILES: usize = 100;
/// The most mutants of new functions that a control tries.
const MAX_MUTANTS: usize = 4;
/// No language parses it.
const NONSENSE: &str = ")]}(\n";

/// The trials that it took beyond the test's own two, or why the test proves nothing.
pub(super) async fn prove(
    run: &dyn Run,
    test: &TestRun,
    about: Subject,
    criterion: &str,
) -> Result<Option<Proof>, &'static str> {
    match (about, state_on_the_base(run, test).await) {
        (Subject::Text, _) => Err("no test proves a criterion about text"),
        (_, TestState::Unfinished) => Err("its test did not finish on the base"),
        (Subject::NewBehaviour, TestState::Holds) => Err("its test holds on the base too, so it shows nothing new"),
        (Subject::KeptBehaviour, TestState::Fails | TestState::Broken | TestState::Empty) => {
            Err("its test does not hold on the base, so it shows nothing that was kept")
        }
        _ => control(run, &test.test, criterion).await,
    }
}

/// A command that names one of the change's own test files fails on the base for the lack of it, so it gets that file.
async fn state_on_the_base(run: &dyn Run, test: &TestRun) -> TestState {
    let stem = |path| file_name(path).split('.').next().unwrap_or_default();
    let mut trial =
        Trial { purpose: "the model's test on the base, with the new tests".into(), ..test.test.on_base.clone() };
    let changes = run.changes();
    for change in &changes {
        let is_own = trial.edits.iter().any(|edit| edit.path == change.path);
        if is_test(&change.path) && trial.command.contains(stem(&change.path)) && !is_own {
            trial = trial.with(&change.path, Content::Copied(Side::Snapshot));
        }
    }
    TestState::of(&run.confined(&trial).await)
}

/// The test must fail once each changed function fails when it is called. If the criterion names none of those, as when
/// it is about a constant or a neighbour, it is enough that the test fails once the changed files cannot be loaded.
async fn control(run: &dyn Run, test: &ModelTest, criterion: &str) -> Result<Option<Proof>, &'static str> {
    const UNREACHED: &str = "its test still holds when the changed code is broken, so it does not run that code";
    let (deleted, changed): (Vec<_>, Vec<_>) =
        run.changes().into_iter().partition(|it| it.kind() == ChangeKind::Deleted);
    let is_a_document = |path: &str| is_untested(path) && Language::of(path).is_none();
    let changed = changed.into_iter().map(|change| change.path).filter(|path| !is_a_document(path));
    let (tests, code): (Vec<_>, Vec<_>) = changed.partition(|path| is_test(path));
    let mut paths = if code.is_empty() { tests } else { code };
    paths.retain(|path| run.read(Side::Snapshot, path).is_ok());
    paths.truncate(MAX_FILES);
    if paths.is_empty() {
        return if deleted.is_empty() { Err("the change has no code that a test could run") } else { Ok(None) };
    }

    let (source, test) = (test.source(), &test.on_snapshot);
    let mut crashing = Trial { purpose: "the model's test, with the changed functions broken".into(), ..test.clone() };
    let (mut is_named, mut spoiled) = (false, Vec::new());
    for file in paths.iter().filter_map(|path| SourceFile::parse(run, Side::Snapshot, path)) {
        let base = SourceFile::parse(run, Side::Base, &file.path);
        let old: BTreeSet<&str> =
            base.iter().flat_map(|base| base.functions.iter().map(|it| &base.text[it.range.clone()])).collect();
        let changed: Vec<_> = file.functions.iter().filter(|it| !old.contains(&file.text[it.range.clone()])).collect();
        is_named |= changed.iter().any(|function| has_word(criterion, &function.name));
        let is_new = |name: &str| base.as_ref().is_none_or(|base| !has_word(&base.text, name));
        for function in changed.iter().filter(|it| has_word(&source, &it.name) && is_new(&it.name)) {
            spoiled.extend(with_wrong_results(run, test, &file, function));
        }
        crashing = spliced(crashing, &file.path, changed.into_iter().map(|function| file.crash(function)).collect());
    }
    // The base lacks a new function, so there even a test that checks nothing fails.
    let mut is_unchecked = false;
    for trial in spoiled.iter().take(MAX_MUTANTS) {
        let result = run.confined(trial).await;
        match TestState::of(&result) {
            TestState::Fails => return Ok(Some(result.proof())),
            state => is_unchecked |= state == TestState::Holds,
        }
    }
    if is_unchecked {
        return Err("its test still holds when the new function gives a wrong result, so it checks nothing");
    }
    if crashing.edits != test.edits {
        let result = run.confined(&crashing).await;
        match TestState::of(&result) {
            TestState::Fails => return Ok(Some(result.proof())),
            TestState::Holds if is_named => return Err(UNREACHED),
            _ => {}
        }
    }

    let mut unloadable = Trial { purpose: "the model's test, with the changed files broken".into(), ..test.clone() };
    for path in &paths {
        // Source keeps its text, so that a test which only searches it still holds.
        unloadable = match Language::of(path) {
            Some(_) => spliced(unloadable, path, vec![Splice { start: 0, end: 0, text: NONSENSE.into() }]),
            None => unloadable.with(path, Content::Text(NONSENSE.into())),
        };
    }
    let result = run.confined(&unloadable).await;
    match TestState::of(&result) {
        TestState::Fails | TestState::Broken => Ok(Some(result.proof())),
        TestState::Holds | TestState::Empty | TestState::Unfinished => Err(UNREACHED),
    }
}

/// The test with `function` giving a wrong value, and with it doing nothing.
fn with_wrong_results(run: &dyn Run, test: &Trial, file: &SourceFile, function: &Function) -> Vec<Trial> {
    let mut mutants = file.mutants(run, std::slice::from_ref(&function.body));
    mutants.retain(|mutant| {
        matches!(mutant.kind, MutantKind::WrongResult | MutantKind::EmptyBody)
            && mutant.function.as_ref() == Some(&function.name)
    });
    let trial = |mutant: Mutant| {
        let purpose = format!("the model's test on a mutant ({})", mutant.description);
        spliced(Trial { purpose, ..test.clone() }, &file.path, mutant.splices)
    };
    mutants.into_iter().map(trial).collect()
}

/// Keeps a test that the trial appends to the same file.
fn spliced(trial: Trial, path: &str, mut splices: Vec<Splice>) -> Trial {
    if splices.is_empty() {
        return trial;
    }
    if let Some(Content::Spliced(own)) = trial.edits.iter().find(|edit| edit.path == path).map(|edit| &edit.content) {
        splices.extend(own.splices.iter().cloned());
    }
    splices.sort_by_key(|splice| splice.start);
    trial.with(path, Content::Spliced(Spliced { side: Side::Snapshot, splices }))
}
