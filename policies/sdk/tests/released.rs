//! Uses all that the SDK made public in release 0.1.0, as a policy's author may have. It only has to compile.
//!
//! Structs are built field by field and enums are matched in full, so an added field or variant fails here too.
//! Never edit this file to make it compile; mend the SDK.

#![allow(dead_code)]

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};

use gitreins_policy::budget::{self, StandardBudget};
use gitreins_policy::criteria::{self, ChangedLines, Line, StandardCriteria, changed_lines};
use gitreins_policy::testing::{self, FakeRun};
use gitreins_policy::verdict::{self, Evidence, PassRule, ScoredVerdict, StandardVerdict};
use gitreins_policy::{
    Aside, Attempt, Budget, Call, CallDecision, CapSet, Change, Claim, Criteria, Finding, NoSettings, Note, Policy,
    Reading, Reply, ReplyFormat, Route, Routing, Ruling, Run, Side, Spend, Status, Step, Stop, TaskInfo, TurnAction,
    TurnDecision, Verdict, Violation,
};
use serde::de::DeserializeOwned;

/// A policy made of the standard parts.
struct Assembled {
    criteria: StandardCriteria,
    budget: StandardBudget,
    verdict: StandardVerdict,
}

impl Policy for Assembled {
    const NAME: &'static str = "assembled";
    const VERSION: &'static str = "1.0.0";
    const SUMMARY: &'static str = "Delegates every role";
    const WARNING: Option<&'static str> = Some("a warning");

    type Settings = NoSettings;

    fn new(NoSettings {}: NoSettings) -> Result<Self, String> {
        let mut settings = (criteria::Settings::default(), budget::Settings::default(), verdict::Settings::default());
        settings.0.refuse_open_ended = true;
        (settings.1.stall_turns, settings.1.calls_per_turn, settings.2.retries) = (2u32, 1u32, 0u32);
        Ok(Self {
            criteria: StandardCriteria::new(settings.0)?,
            budget: StandardBudget::new(settings.1)?,
            verdict: StandardVerdict::new(settings.2)?.with_rule(ShortRule).with_rule(FullRule),
        })
    }
}

gitreins_policy::delegate!(Assembled: criteria, budget, verdict);
gitreins_policy::export!(Assembled: criteria, budget, verdict);

struct ShortRule;

impl PassRule for ShortRule {
    fn reason(&self) -> &str {
        "short"
    }

    fn check(&mut self, _: &dyn Run, _: &Finding) -> Result<(), String> {
        Ok(())
    }
}

struct FullRule;

impl PassRule for FullRule {
    fn reason(&self) -> &str {
        "full"
    }

    fn instructions(&self) -> Option<&str> {
        None
    }

    fn check(&mut self, run: &dyn Run, pass: &Finding) -> Result<(), String> {
        self.check_evidence(run, pass, &Evidence::from(pass.detail.as_str()))
    }

    fn check_evidence(&mut self, _: &dyn Run, _: &Finding, evidence: &Evidence) -> Result<(), String> {
        let _: (&String, &Option<String>, &Option<String>) = (&evidence.detail, &evidence.file, &evidence.quote);
        Ok(())
    }
}

/// A policy that writes each role itself.
struct Written;

impl Policy for Written {
    const NAME: &'static str = "written";
    const VERSION: &'static str = "1.0.0";
    const SUMMARY: &'static str = "Implements every role";

    type Settings = BTreeMap<String, u32>;

    fn new(_: Self::Settings) -> Result<Self, String> {
        Ok(Self)
    }
}

impl Criteria for Written {
    fn lint(&mut self, _: &dyn Run) -> Vec<Note> {
        vec![Note { criterion: 1u32, kind: text(), severe: true, message: text(), rewrite: Some(text()) }]
    }

    fn plan(&mut self, _: &dyn Run) -> Result<Routing, String> {
        let routes = vec![Route::Decided(finding()), Route::Run(text()), Route::AskModel(Some(text()))];
        Ok(Routing { routes, violations: vec![Violation { rule: text(), detail: text() }] })
    }
}

impl Budget for Written {
    fn before_turn(&mut self, _: &dyn Run) -> TurnDecision {
        TurnDecision { action: TurnAction::Stop(Stop { reason: text(), message: text() }), reply_tokens: Some(1u64) }
    }

    fn before_call(&mut self, _: &dyn Run, _: &Call) -> CallDecision {
        CallDecision::Refuse(text())
    }
}

impl Verdict for Written {
    fn format(&mut self, _: &dyn Run) -> ReplyFormat {
        ReplyFormat { instructions: text(), schema: Some(text()) }
    }

    fn read(&mut self, _: &dyn Run, Reply { text, finish }: &Reply) -> Reading {
        Reading::AskAgain(gitreins_policy::Retry { message: text.clone(), reply_only: finish == "length" })
    }

    fn salvage(&mut self, _: &dyn Run, _: &Stop) -> Ruling {
        Ruling { findings: vec![finding()], summary: text(), score: Some(1f64), reason: Some(text()) }
    }
}

gitreins_policy::export!(Written: budget,);

fn text() -> String {
    String::new()
}

fn finding() -> Finding {
    Finding { criterion: 1u32, status: Status::Pass, detail: text() }
}

fn enums(status: Status, side: Side, route: Route, action: TurnAction, call: CallDecision, reading: Reading) {
    let (Status::Pass | Status::Fail | Status::Unverified) = status;
    let (Side::Base | Side::Snapshot) = side;
    let (Route::Decided(_) | Route::Run(_) | Route::AskModel(_)) = route;
    let (CallDecision::Proceed | CallDecision::Refuse(_) | CallDecision::Stop(Stop { .. })) = call;
    let (Reading::Decided(Ruling { .. }) | Reading::AskAgain(_)) = reading;
    let _: String = match action {
        TurnAction::Proceed | TurnAction::Compact => text(),
        TurnAction::Nudge(message) | TurnAction::Conclude(message) => message,
        TurnAction::Stop(stop) => stop.message,
    };
}

fn facts(run: &dyn Run) -> Result<(), String> {
    let _: (TaskInfo, CapSet, Spend) = (run.task(), run.caps(), run.usage());
    let _: (Vec<Step>, Vec<Claim>, Vec<Aside>) = (run.steps(0u32), run.claims(), run.asides());
    let _: (Vec<u32>, Vec<Attempt>, Vec<Change>) = (run.open_criteria(), run.attempts(), run.changes());
    let _: (String, String, Vec<String>) = (run.diff(Some("a"))?, run.shown_diff(), run.paths(Side::Base));
    let _: (Option<String>, Vec<u8>) = (run.kind(Side::Base, "a"), run.read(Side::Base, "a")?);
    let _: Vec<u32> = run.search(Side::Snapshot, "a", "b")?;
    let ChangedLines { added, removed, .. } = changed_lines(run, "a")?;
    let _: Vec<(u32, String)> = added.into_iter().chain(removed).map(|line: Line| (line.number, line.text)).collect();
    let _ = Change { path: text(), kind: text() };
    Ok(())
}

fn fake_run() -> Result<(), String> {
    let run = FakeRun::new(&["a"]).file("a", "b").written("a", b"c").deleted("a");
    let mut run: FakeRun = run.ran("model", "true", 0i32, "").claimed(1u32, "PASS", "seen");
    run.task = TaskInfo { id: text(), title: text(), criteria: vec![text()] };
    run.caps = CapSet {
        iterations: Some(1f64),
        tool_call_weight: 1f64,
        time_ms: Some(1u64),
        input_tokens: Some(1u64),
        output_tokens: Some(1u64),
        cost: Some(1f64),
        prompt_tokens: 1u64,
        reply_tokens: 1u64,
    };
    run.usage = Spend {
        turns: 1u32,
        tool_calls: 1u32,
        input_tokens: 1u64,
        output_tokens: 1u64,
        cached_tokens: 1u64,
        cost: Some(1f64),
        elapsed_ms: 1u64,
        next_prompt_tokens: 1u64,
        conversation_turns: 1u32,
    };
    run.steps = vec![Step {
        origin: text(),
        turn: 1u32,
        call: Call { tool: text(), arguments: text(), command: Some(text()) },
        state: text(),
        exit_code: Some(0i32),
        output: text(),
        truncated: false,
    }];
    run.claims = vec![Claim { criterion: 1u32, status: text(), detail: text(), turn: 1u32 }];
    run.asides = vec![Aside { text: text(), turn: 1u32 }];
    run.open_criteria = vec![1u32];
    run.attempts = vec![Attempt {
        run: text(),
        outcome: text(),
        reason: Some(text()),
        score: Some(1f64),
        statuses: vec![Status::Fail],
        same_criteria: true,
        same_tree: true,
    }];
    let _: [&BTreeMap<String, Vec<u8>>; 2] = [&run.base, &run.snapshot];
    testing::configure::<Written>("{}")?.plan(&run)?;
    facts(&run)
}

/// Fails to compile unless each type has the traits.
macro_rules! implement {
    ($first:path $(, $further:path)*; $($kind:ty),+) => {
        const _: () = {
            fn has_the_traits<T: $first $(+ $further)*>() {}
            fn check() {
                $(has_the_traits::<$kind>();)+
            }
        };
    };
}

implement!(Criteria, Debug, Default; StandardCriteria);
implement!(Budget, Debug, Default; StandardBudget);
implement!(Verdict, Default; StandardVerdict);
implement!(Verdict, Debug, Default; ScoredVerdict);
implement!(Run, Clone, Debug; FakeRun);
implement!(DeserializeOwned, Debug, Default; NoSettings);
implement!(DeserializeOwned, Clone, Debug, Default; criteria::Settings, budget::Settings, verdict::Settings);
implement!(Clone, Debug, Default, Display, PartialEq; Evidence);
implement!(Clone, Debug, Eq; Line, ChangedLines);
implement!(Default; ChangedLines);
implement!(Copy, Debug, Eq, Ord; Status, Side);
implement!(Copy; CapSet, Spend);
implement!(Clone, Debug, PartialEq; Aside, Attempt, Call, CapSet, Change, Claim, Spend, Step, Stop, TaskInfo);
implement!(Clone, Debug, PartialEq; Finding, Note, Route, Routing, Violation, CallDecision, TurnAction, TurnDecision);
implement!(Clone, Debug, PartialEq; Reading, Reply, ReplyFormat, gitreins_policy::Retry, Ruling);
