use gitreins_policy::Status;
use gitreins_policy::inquiry::{Commit, Report, RuleResult, RuleState, Standing, Trial};
use gitreins_policy::testing::{FakeRun, Tree, configure};

use super::*;

fn policy(rule: &str) -> Inquiries {
    configure(&format!(r#"{{"rule": "{rule}"}}"#)).unwrap()
}

fn result(run: &mut FakeRun, rule: &str, exit_code: fn(&Tree) -> i32, reply: &str) -> RuleResult {
    let shell = |_: &Trial, tree: &Tree| (exit_code(tree), String::new());
    let mut ask = |stage| run.inquire(&mut policy(rule), stage, shell, |_| reply.into()).unwrap().rules;
    [ask(Stage::BeforeModel), ask(Stage::AfterModel)].concat().remove(0)
}

fn fix() -> FakeRun {
    FakeRun::new(&["it works"]).file("a.py", "old\n").written("a.py", "old\nnew\n").tested("pytest", "")
}

#[test]
fn new_tests_must_fail_on_the_old_code() {
    let state =
        |exit_code| result(&mut fix().written("tests/a.py", "new"), "new-tests-fail-first", exit_code, "").state;
    assert_eq!(state(|tree| i32::from(!tree["a.py"].contains(&tree["tests/a.py"]))), RuleState::Passed);
    assert_eq!((state(|_| 0), state(|_| 1)), (RuleState::Failed, RuleState::Doubted));
}

#[test]
fn a_new_line_that_never_ran_is_named() {
    let mut run = fix();
    assert_eq!(result(&mut run, "lines-are-covered", |_| 0, "").state, RuleState::Doubted);
    let text = "SF:a.py\nDA:1,0\nDA:2,0\nend_of_record\n".into();
    run.trials[0].1.reports.push(Report { path: "lcov.info".into(), text });
    assert_eq!(result(&mut run, "lines-are-covered", |_| 0, "").detail, "no test runs a.py:2");
}

#[test]
fn a_commit_without_the_task_is_named() {
    let mut run = fix();
    run.commits = [("a", "[T] Fix"), ("b", "Tidy")].map(|(id, it)| Commit { id: id.into(), message: it.into() }).into();
    assert_eq!(result(&mut run, "commits-name-the-task", |_| 0, "").detail, "commit b lacks [T]");
}

#[test]
fn a_migration_needs_a_clear_word_from_the_second_model() {
    for (reply, state) in
        [("SAFE: yes", RuleState::Passed), ("UNSAFE: no", RuleState::Failed), ("Hm", RuleState::Doubted)]
    {
        let mut run = fix().written("migrations/1.sql", "DROP TABLE users;\n");
        run.models.push("strong".into());
        assert_eq!(result(&mut run, "migrations-are-reviewed", |_| 0, reply).state, state);
    }
}

#[test]
fn only_what_is_unverified_goes_to_the_strong_model() {
    let mut run = fix();
    run.models.push("strong".into());
    for (criterion, status) in [(1, Status::Pass), (2, Status::Unverified)] {
        let (detail, policy, model) = (String::new(), "standard".into(), Some("default".into()));
        run.findings.push(Standing { criterion, status, detail, policy, model, sent_back: 0 });
    }
    let sent =
        run.inquire(&mut policy("strong-model-on-doubt"), Stage::AfterModel, |_, _| unreachable!(), |_| unreachable!());
    assert_eq!(sent.unwrap_err().criteria, [2]);
}
