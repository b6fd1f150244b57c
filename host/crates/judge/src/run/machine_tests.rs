//! Properties of the machine under the real bundled components, for any sequence of replies.

use std::rc::Rc;
use std::sync::LazyLock;

use gitreins_core::caps::Caps;
use gitreins_core::check::Opening;
use gitreins_core::finding::{Outcome, Status};
use gitreins_core::model::{Call, Finish, Reply, Usage};
use gitreins_core::policy::Member;
use gitreins_core::redact::Redactor;
use gitreins_core::run::transcript::transcript;
use gitreins_core::run::{
    Closing, Decision, Entry, Event, Machine, Recording, Replay, Replayed, Request, Start, TurnSetup,
};
use gitreins_core::spent::Spent;
use gitreins_core::stop::Stop;
use gitreins_core::stored::JOURNAL_VERSION;
use gitreins_core::task::Subject;
use gitreins_core::tool::{ToolResult, ToolState};
use gitreins_git::{Bounds, Change, Repo};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::journal::Journal;
use crate::policy::Runtime;
use crate::policy::select::PolicyLoader;

const CRITERIA: [&str; 3] = ["add returns the sum", "the result is documented", "nothing else breaks"];
const EVIDENCE: &str = "calc.py:2 has `return a + b`";

static STACKS: LazyLock<[Vec<Member>; 4]> = LazyLock::new(|| {
    let runtime = Runtime::new(None).unwrap();
    let mut loader = PolicyLoader::new(&runtime, &[]);
    [&["standard"][..], &["strict"], &["frugal"], &["legacy", "standard"]].map(|names| loader.stack(names).unwrap())
});

thread_local! {
    static WORK: (tempfile::TempDir, Rc<Change>) = {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("calc.py"), "def add(a, b):\n    return a + b\n").unwrap();
        let repo = Repo { root: folder.path().into(), git_dir: folder.path().join(".git"), common_dir: folder.path().join(".git") };
        repo.run(&["init", "--quiet"]).unwrap();
        (folder, Rc::new(Change::of_working_tree(&repo, &Bounds::default()).unwrap()))
    };
}

/// What the model, or the world, does when asked for a turn.
#[derive(Clone, Debug)]
enum Move {
    /// Findings as a criterion's number and a status, and how they are wrapped.
    Verdict(Vec<(u32, &'static str)>, &'static str),
    CutOff,
    Words(String),
    Record(u32, &'static str),
    Commands(Vec<u8>),
    Overflow,
    Halt(&'static str),
}

fn a_move() -> impl Strategy<Value = Move> {
    let status = || prop_oneof![8 => Just("PASS"), 1 => Just("FAIL"), 1 => Just("NOT PASS"), 1 => Just("")];
    let wrapping = || prop::sample::select(&["@", "```json\n@\n```", "<think>@</think>", "Here it is:\n@", "@\n@"][..]);
    let words = prop::sample::select(&["All criteria pass.", "\"complete\"", "", r#"{"verdict":"COMPLETE"}"#][..]);
    prop_oneof![
        3 => ([status(), status(), status()], wrapping()).prop_map(|(all, wrap)| Move::Verdict((1..).zip(all).collect(), wrap)),
        3 => (prop::collection::vec((0..5u32, status()), 0..5), wrapping()).prop_map(|(some, wrap)| Move::Verdict(some, wrap)),
        1 => Just(Move::CutOff),
        2 => prop_oneof![words.prop_map(String::from), r#"[{}\[\]":, a-zPAS0-3]{0,40}"#].prop_map(Move::Words),
        6 => (0..5u32, status()).prop_map(|(criterion, status)| Move::Record(criterion, status)),
        6 => prop::collection::vec(0..6u8, 1..4).prop_map(Move::Commands),
        1 => Just(Move::Overflow),
        1 => prop::sample::select(&["provider_error", "max_time", Stop::INTERRUPTED][..]).prop_map(Move::Halt),
    ]
}

fn caps() -> impl Strategy<Value = Caps> {
    (1..30u8, 0..3u8, 2_000..60_000u64, 1_000..8_000u64).prop_map(|(iterations, weight, input, prompt)| Caps {
        max_iterations: Some(iterations.into()),
        tool_call_weight: f64::from(weight) / 4.0,
        max_input_tokens: Some(input),
        max_prompt_tokens: prompt,
        ..Caps::default()
    })
}

impl Move {
    fn event(&self, setup: &TurnSetup, prompt_tokens: u64) -> Event {
        let call = |name: &str, arguments: Value| Call {
            id: "id".into(),
            name: name.into(),
            arguments: arguments.to_string(),
        };
        let verdict = |findings: &[(u32, &str)]| {
            let item = |(criterion, status): &(u32, &str)| json!({"criterion": criterion, "detail": EVIDENCE, "status": status});
            json!({"items": findings.iter().map(item).collect::<Vec<_>>()}).to_string()
        };
        let (text, calls) = match self {
            Self::Verdict(findings, wrapping) => (wrapping.replace('@', &verdict(findings)), Vec::new()),
            Self::CutOff => (verdict(&[(1, "PASS"), (2, "PASS"), (3, "PASS")])[..120].into(), Vec::new()),
            Self::Words(words) => (words.clone(), Vec::new()),
            Self::Record(criterion, status) => (
                String::new(),
                vec![call("record_finding", json!({"criterion": criterion, "status": status, "detail": EVIDENCE}))],
            ),
            Self::Commands(names) => (
                String::new(),
                names.iter().map(|name| call("run_command", json!({"cmd": format!("job{name}")}))).collect(),
            ),
            Self::Overflow => return Event::Overflowed { window: None },
            Self::Halt(reason) => return Event::Halted(Stop::new(reason, "halted")),
        };
        let finish = if matches!(self, Self::CutOff) { Finish::Length } else { Finish::Stop };
        let usage = Usage { input_tokens: prompt_tokens, output_tokens: 50, cost: Some(0.01), ..Usage::default() };
        Event::Replied {
            setup: setup.clone(),
            reply: Reply { wire: json!({"content": text}), text, calls, finish, usage },
        }
    }

    fn says_pass(&self, criterion: u32) -> bool {
        match self {
            Self::Verdict(findings, _) => findings.contains(&(criterion, "PASS")),
            Self::Record(number, status) => (*number, *status) == (criterion, "PASS"),
            _ => false,
        }
    }
}

/// A run in which the moves repeat for as long as the machine asks.
struct Played {
    decision: Decision,
    made: Vec<Move>,
    spending: Vec<Spent>,
    journal: Vec<u8>,
}

fn play(stack: &[Member], caps: &Caps, moves: &[Move]) -> Played {
    let change = WORK.with(|(_, change)| change.clone());
    let task = Subject { id: "T".into(), title: "Add".into(), criteria: CRITERIA.map(String::from).into() };
    let (criteria_sha256, trees) = (task.criteria_sha256(), change.trees.clone());
    let start = Start {
        format_version: JOURNAL_VERSION,
        task,
        criteria_sha256,
        trees,
        policies: stack.iter().map(Member::reference).collect(),
        caps: caps.clone(),
        ..Start::default()
    };
    let (mut machine, mut journal) = (
        Machine::start(&start, stack, change, &Redactor::default()).unwrap(),
        Journal::create(None, &start, &Redactor::default()).unwrap(),
    );
    let (mut made, mut spending) = (Vec::new(), Vec::new());
    for ms in 0..1_000 {
        let event = match machine.request() {
            Request::Open => Event::Opened(Opening { eval_stage: Some("tier2".into()), ..Opening::default() }),
            Request::Turn(setup) => {
                made.push(moves[made.len() % moves.len()].clone());
                made[made.len() - 1].event(setup, 500 + 100 * machine.conversation().1.len() as u64)
            }
            Request::Tool(Ok(call)) => {
                Event::Answered(ToolResult::new(ToolState::Done, format!("{call:?}\n").repeat(40)))
            }
            Request::Tool(Err(mistake)) => Event::Answered(ToolResult::new(ToolState::Error, mistake)),
            Request::Answer(answer) => Event::Answered(answer.clone()),
            Request::Refuse(message) => Event::Answered(ToolResult::new(ToolState::Refused, message)),
            Request::Close => {
                Event::Closed(Closing { eval_passed: machine.decision().eval_passed(), ..Closing::default() })
            }
            other @ (Request::Command(_) | Request::Trial(_) | Request::Question { .. }) => {
                panic!("no criterion is checkable, yet {other:?} was asked for")
            }
            Request::Done => {
                return Played { decision: machine.decision(), made, spending, journal: journal.bytes().into() };
            }
        };
        let entry = Entry::at(ms, event);
        journal.append(&entry).unwrap();
        machine.apply(&entry).unwrap();
        spending.push(machine.spent());
    }
    panic!("the run did not end");
}

fn replay(recording: &Recording, stack: &[Member]) -> anyhow::Result<Replayed> {
    let files = WORK.with(|(_, change)| change.clone());
    Replay { recording, files, redactor: &Redactor::default(), rerun: None }.under(stack)
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    prop::collection::vec(a_move(), 1..12)
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` turn these into a longer search.
fn config() -> Config {
    let given = Config::default();
    let rng_seed = if given.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { given.rng_seed };
    Config { rng_seed, failure_persistence: None, ..given }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn nothing_is_complete_without_a_pass_for_each_criterion(stack in 0..4usize, caps in caps(), moves in moves()) {
        let Played { decision, made, .. } = play(&STACKS[stack], &caps, &moves);
        prop_assert_eq!(decision.items.len(), CRITERIA.len());
        if decision.outcome() == Outcome::Complete {
            prop_assert!(decision.items.iter().all(|item| item.status == Status::Pass));
            prop_assert!((1..=3).all(|criterion| made.iter().any(|made| made.says_pass(criterion))));
            prop_assert!(!matches!(made.last(), Some(Move::Halt(Stop::INTERRUPTED))));
        }
    }

    #[test]
    fn every_run_ends_within_its_turns_and_spend_never_falls(stack in 0..4usize, caps in caps(), moves in moves()) {
        let Played { decision, spending, .. } = play(&STACKS[stack], &caps, &moves);
        prop_assert!(Some(f64::from(decision.spent.turns)) <= caps.max_iterations);
        prop_assert!(decision.stop.as_ref().is_none_or(|stop| stop.reason != Stop::POLICY_FAULT), "{:?}", decision.stop);
        for pair in spending.windows(2) {
            let [before, after] = [pair[0], pair[1]].map(|spent| {
                let Usage { input_tokens, output_tokens, cost, .. } = spent.model;
                [spent.turns.into(), spent.tool_calls.into(), input_tokens as f64, output_tokens as f64, cost.unwrap_or(0.0)]
            });
            prop_assert!(before.iter().zip(after).all(|(before, after)| *before <= after));
        }
    }

    #[test]
    fn replay_equals_the_live_run(stack in 0..4usize, caps in caps(), moves in moves()) {
        let Played { decision, journal, .. } = play(&STACKS[stack], &caps, &moves);
        let replayed = replay(&Recording::parse(&journal).unwrap(), &STACKS[stack]).unwrap();
        prop_assert_eq!((replayed.result, replayed.prompt_differs), (Ok(decision), false));
    }
}

/// Keeps the properties above from holding only because nothing ever passes.
#[test]
fn honest_replies_pass_under_every_stack() {
    let passing = Move::Verdict(vec![(1, "PASS"), (2, "PASS"), (3, "PASS")], "@");
    for stack in STACKS.iter() {
        let played = play(stack, &Caps::default(), &[Move::Commands(vec![1]), passing.clone()]);
        assert_eq!(played.decision.outcome(), Outcome::Complete, "{:?}", played.decision);
    }
}

/// One edit to a journal's bytes: where (as a share of its length), how much goes, and what comes instead.
fn an_edit() -> impl Strategy<Value = (prop::sample::Index, usize, Vec<u8>)> {
    let tokens =
        ["", "\n", "null", "[]", "\"\"", "0", "9", "-1", "18446744073709551615", "1e999", "true", "\\u0000", "é"];
    let token = prop::sample::select(tokens.to_vec()).prop_map(|token| token.as_bytes().to_vec());
    (any::<prop::sample::Index>(), 0..12usize, prop_oneof![4 => token, 1 => prop::collection::vec(any::<u8>(), 0..4)])
}

/// Puts `new` in the place of the value that `pick` chooses among all that `value` holds.
fn replace_a_value(value: &mut Value, pick: &mut usize, new: &Value) {
    let inner: Vec<&mut Value> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        leaf => {
            if *pick == 0 {
                leaf.clone_from(new);
            }
            *pick = pick.wrapping_sub(1);
            return;
        }
    };
    inner.into_iter().for_each(|item| replace_a_value(item, pick, new));
}

fn replay_must_not_panic(journal: &[u8], stack: &[Member]) {
    let replayed = Recording::parse(journal).and_then(|recording| {
        transcript(&recording);
        replay(&recording, stack)
    });
    if let Ok(Ok(decision)) = replayed.map(|replayed| replayed.result) {
        let all_pass = !decision.items.is_empty() && decision.items.iter().all(|item| item.status == Status::Pass);
        assert!(all_pass || decision.outcome() != Outcome::Complete);
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_journal_with_damaged_bytes_is_refused_or_replayed(moves in moves(), edits in prop::collection::vec(an_edit(), 1..4)) {
        let mut journal = play(&STACKS[0], &Caps { max_iterations: Some(6.0), ..Caps::default() }, &moves).journal;
        for (at, removed, added) in edits {
            let at = at.index(journal.len());
            journal.splice(at..(at + removed).min(journal.len()), added);
        }
        replay_must_not_panic(&journal, &STACKS[0]);
    }

    #[test]
    fn a_journal_with_odd_values_or_order_is_refused_or_replayed(
        stack in 0..4usize,
        moves in moves(),
        swap in prop::option::of(any::<[prop::sample::Index; 2]>()),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..45usize, 0..6usize), 0..4),
    ) {
        let journal = play(&STACKS[stack], &Caps { max_iterations: Some(6.0), ..Caps::default() }, &moves).journal;
        let mut lines: Vec<Value> = serde_json::Deserializer::from_slice(&journal).into_iter().map(Result::unwrap).collect();
        let count = lines.len();
        swap.into_iter().for_each(|[a, b]| lines.swap(1 + a.index(count - 1), 1 + b.index(count - 1)));
        let odd = [json!(0), json!(u64::MAX), json!(-1e308), json!(""), json!(null), json!(true)];
        for (line, mut pick, new) in edits {
            replace_a_value(&mut lines[line.index(count)], &mut pick, &odd[new]);
        }
        replay_must_not_panic(lines.iter().map(|line| format!("{line}\n")).collect::<String>().as_bytes(), &STACKS[stack]);
    }
}
