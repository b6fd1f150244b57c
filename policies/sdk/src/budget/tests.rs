use super::*;
use crate::testing::FakeRun;

/// Plays the host, for a model whose every turn uses the same amounts.
struct Host {
    run: FakeRun,
    budget: StandardBudget,
    reply_tokens: u64,
    turn_ms: u64,
    turn_cost: Option<f64>,
    /// One letter for each answer before a turn.
    log: String,
}

fn shell(command: &str) -> Call {
    Call { tool: "run_command".into(), arguments: String::new(), command: Some(command.into()) }
}

fn tool(name: &str, arguments: &str) -> Call {
    Call { tool: name.into(), arguments: arguments.into(), command: None }
}

impl Host {
    fn new(set: impl FnOnce(&mut CapSet)) -> Self {
        let mut run = FakeRun::new(&["it works"]);
        set(&mut run.caps);
        let budget = StandardBudget::default();
        Self { run, budget, reply_tokens: 100, turn_ms: 1_000, turn_cost: Some(0.01), log: String::new() }
    }

    /// Takes a turn, or gives the reason for stopping.
    fn turn(&mut self) -> Result<(), String> {
        let decision = self.budget.before_turn(&self.run);
        assert_eq!(decision, self.budget.before_turn(&self.run), "asking twice changed the answer");
        let usage = &mut self.run.usage;
        self.log.push(match decision.action {
            TurnAction::Proceed => '.',
            TurnAction::Nudge(_) => 'n',
            TurnAction::Conclude(_) => 'V',
            TurnAction::Stop(stop) => return Err(stop.reason),
            TurnAction::Compact => {
                assert_ne!(usage.conversation_turns, 0);
                (usage.conversation_turns, usage.next_prompt_tokens) = (0, 1_000);
                self.log.push('c');
                return self.turn();
            }
        });
        usage.turns += 1;
        usage.conversation_turns += 1;
        usage.input_tokens += usage.next_prompt_tokens;
        usage.output_tokens += self.reply_tokens.min(decision.reply_tokens.unwrap_or(u64::MAX));
        usage.elapsed_ms += self.turn_ms;
        usage.cost = self.turn_cost.map(|cost| cost * f64::from(usage.turns));
        Ok(())
    }

    /// Whether the call ran.
    fn call(&mut self, call: Call, output: &str) -> bool {
        let (state, output) = match self.budget.before_call(&self.run, &call) {
            CallDecision::Proceed => ("done", output.to_owned()),
            CallDecision::Refuse(message) => ("refused", message),
            CallDecision::Stop(stop) => panic!("a call stopped the run: {stop:?}"),
        };
        self.run.usage.tool_calls += 1;
        self.run.usage.next_prompt_tokens += output.len() as u64 / 4;
        let (origin, turn) = ("model".into(), self.run.usage.turns);
        self.run.steps.push(crate::Step {
            origin,
            turn,
            call,
            state: state.into(),
            exit_code: None,
            output,
            truncated: false,
        });
        state == "done"
    }

    /// Makes one call a turn until the run stops, and gives the reason.
    fn play(&mut self, work: impl Fn(u32) -> (Call, String)) -> String {
        loop {
            if let Err(reason) = self.turn() {
                return reason;
            }
            let (call, output) = work(self.run.usage.turns);
            self.call(call, &output);
        }
    }

    fn wander(&mut self, result_tokens: usize) -> String {
        self.play(|turn| (shell(&format!("cat part{turn}")), "word".repeat(result_tokens)))
    }
}

#[test]
fn the_last_iteration_demands_the_verdict() {
    for (cap, weight, turns) in [
        (1.0, 0.1, 1),
        (2.0, 0.1, 2),
        (6.0, 0.1, 5),
        (12.0, 0.1, 11),
        (100.0, 0.1, 91),
        (100.0, 0.0, 100),
        (5.0, 1.0, 3),
    ] {
        let mut host = Host::new(|caps| (caps.iterations, caps.tool_call_weight) = (Some(cap), weight));
        assert_eq!(host.wander(1), "max_iterations");
        assert_eq!(host.log, ".".repeat(turns - 1) + "V", "a cap of {cap} at {weight} a call");
    }
}

#[test]
fn calls_cannot_take_the_last_turn_and_findings_always_run() {
    let mut host = Host::new(|caps| caps.iterations = Some(3.0));
    host.turn().unwrap();
    assert_eq!((0..20).filter(|n| host.call(shell(&format!("cat {n}")), "")).count(), 10);
    host.turn().unwrap();
    assert!(!host.call(shell("ls"), ""));
    assert!(host.call(tool("record_finding", "{}"), ""));
    assert_eq!((host.turn(), host.log.as_str()), (Err("max_iterations".into()), ".V"));
}

#[test]
fn every_cap_holds_and_keeps_a_last_turn() {
    for size in 1..40_u32 {
        let n = u64::from(size);
        let unlimited = CapSet { iterations: None, input_tokens: None, output_tokens: None, ..FakeRun::new(&[]).caps };
        for (reason, caps) in [
            ("max_time", CapSet { time_ms: Some(2_000 + n * 700), ..unlimited }),
            ("max_input_tokens", CapSet { input_tokens: Some(n * 1_700), ..unlimited }),
            ("max_output_tokens", CapSet { output_tokens: Some(n * 130), ..unlimited }),
            ("max_cost", CapSet { cost: Some(0.02 + f64::from(size) * 0.007), ..unlimited }),
        ] {
            let mut host = Host::new(|set| *set = caps);
            assert_eq!(host.wander(200), reason);
            let usage = host.run.usage;
            assert!(host.log.ends_with('V'), "{caps:?}: {}", host.log);
            assert!(caps.time_ms.is_none_or(|cap| usage.elapsed_ms < cap + host.turn_ms));
            assert!(caps.input_tokens.is_none_or(|cap| usage.input_tokens <= cap), "{caps:?}");
            assert!(caps.output_tokens.is_none_or(|cap| usage.output_tokens <= cap), "{caps:?}");
            assert!(caps.cost.is_none_or(|cap| usage.cost.unwrap() <= cap), "{caps:?}");
        }
    }
}

#[test]
fn a_long_reply_leaves_tokens_for_the_verdict() {
    let mut host = Host::new(|caps| caps.output_tokens = Some(4_000));
    host.reply_tokens = 16_000;
    assert_eq!(host.wander(1), "max_output_tokens");
    assert_eq!((host.log.as_str(), host.run.usage.output_tokens), (".V", 4_000));
}

#[test]
fn a_result_too_large_for_the_input_cap_is_compacted_away() {
    let mut host = Host::new(|caps| caps.input_tokens = Some(3_000));
    assert_eq!(host.wander(5_000), "max_input_tokens");
    assert_eq!(host.log, ".cV");
    assert_eq!(Host::new(|caps| caps.input_tokens = Some(999)).turn(), Err("max_input_tokens".into()));
}

#[test]
fn a_cost_cap_without_a_cost_stops_after_one_turn() {
    let mut host = Host::new(|caps| caps.cost = Some(1.0));
    host.turn_cost = None;
    assert_eq!((host.wander(1).as_str(), host.log.as_str()), ("unknown_cost", "."));
}

#[test]
fn a_full_conversation_is_announced_and_then_restarted() {
    let mut host = Host::new(|caps| (caps.iterations, caps.prompt_tokens) = (Some(26.0), 10_000));
    host.wander(1_000);
    assert_eq!(host.log, ".......nc.......nc......V");

    let mut host = Host::new(|caps| caps.prompt_tokens = 500);
    assert_eq!((host.turn(), host.log.as_str()), (Ok(()), "."));
}

#[test]
fn one_reply_is_bounded_in_calls_and_in_size() {
    for (result_bytes, expected) in [(10, 32), (40_000, 5)] {
        let mut host = Host::new(|caps| caps.tool_call_weight = 0.0);
        host.turn().unwrap();
        let result = "x".repeat(result_bytes);
        assert_eq!((0..50).filter(|n| host.call(shell(&format!("cat {n}")), &result)).count(), expected);
        assert!(host.run.usage.next_prompt_tokens <= host.run.caps.prompt_tokens);
        host.turn().unwrap();
        assert!(host.call(shell("cat 49"), ""));
    }
}

/// Plays `command` and `output` with each `#` as the turn's number.
fn poll(command: &str, output: &str) -> (String, String) {
    let mut host = Host::new(|_| {});
    let fill = |text: &str, turn: u32| text.replace('#', &turn.to_string());
    (host.play(|turn| (shell(&fill(command, turn)), fill(output, turn))), host.log)
}

#[test]
fn the_same_work_with_the_same_result_is_nudged_and_then_stopped() {
    for (command, output) in [
        ("cat log", "waiting"),
        ("sleep #; cat log", "waiting"),
        ("sleep 0.# && timeout #s cat log", ""),
        ("sleep #", ""),
        ("tail log", "2026-01-05T10:00:0#Z waiting"),
        ("date +%s", "176000000#"),
        ("pytest", "1 failed in 0.#s"),
        ("./status", "running (pid 41#), elapsed: #, #ms"),
        ("ps -e", "  41# ?  go"),
        ("echo $$", "41#"),
    ] {
        assert_eq!(poll(command, output), ("stall".into(), "...nn".into()), "{command}");
    }
}

#[test]
fn a_label_or_a_made_up_name_is_no_progress() {
    for (command, output) in [
        ("echo 'attempt #'; cat log", "attempt #\nwaiting"),
        ("pytest | tail -#", "1 failed"),
        ("rspec", "Randomized with seed #"),
        ("make", "cannot open /tmp/tmp.Xa#fQz91bc"),
    ] {
        assert_eq!(poll(command, output).0, "stall", "{command}");
    }
    let commented = |turn| (shell(&format!("# Try again ({turn})\ncat log")), String::new());
    assert_eq!(Host::new(|_| {}).play(commented), "stall");
}

#[test]
fn progress_is_no_stall() {
    for (command, output) in [
        ("tail -n # log", "line #"),
        ("wc -l log", "# log"),
        ("cat progress", "#.5% done"),
        ("pytest", "# passed in 0.#s"),
        ("sed -n #p a.py", ""),
        ("grep word# a.py", ""),
    ] {
        assert_eq!(poll(command, output).0, "max_iterations", "{command}");
    }
    let paging = |turn| (tool("read_file", &format!(r#"{{"path": "a", "offset": {turn}}}"#)), String::new());
    assert_eq!(Host::new(|_| {}).play(paging), "max_iterations");
    let testing =
        |turn| (shell(&if turn % 2 == 0 { "make test".into() } else { format!("cat {turn}") }), String::new());
    let mut host = Host::new(|_| {});
    assert_eq!(host.play(testing), "max_iterations");
    assert!(!host.log.contains('n'));
}

#[test]
fn calls_that_alternate_stall() {
    for (period, log) in [(2, "....nn"), (3, ".....nn")] {
        let mut host = Host::new(|_| {});
        assert_eq!(host.play(|turn| (shell(&format!("cat {}", turn % period)), String::new())), "stall");
        assert_eq!(host.log, log);
    }
    let spellings = [r#"{"path":"a","limit":5}"#, r#"{ "limit": 5, "path": "a" }"#];
    let mut host = Host::new(|_| {});
    host.play(|turn| (tool("read_file", spellings[turn as usize % 2]), String::new()));
    assert_eq!(host.log, "...nn");
}

#[test]
fn work_may_be_redone_once_after_a_restart() {
    let mut host = Host::new(|caps| caps.prompt_tokens = 5_500);
    assert_eq!(host.play(|turn| (shell(&format!("cat {}", turn % 5)), "word".repeat(1_000))), "stall");
    assert_eq!(host.run.usage.turns, 5 + 5 + 4);
}

#[test]
fn settings_are_checked() {
    let new = |stall_turns, calls_per_turn| StandardBudget::new(Settings { stall_turns, calls_per_turn }).map(drop);
    assert_eq!(new(2, 1), Ok(()));
    assert!(new(1, 1).unwrap_err().contains("stall_turns"));
    assert!(new(2, 0).unwrap_err().contains("calls_per_turn"));
}
