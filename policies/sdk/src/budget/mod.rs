//! The standard budget: every run ends, inside its caps, with a last turn kept for the verdict.

mod caps;
mod signature;
mod stall;
#[cfg(test)]
mod tests;

use serde::Deserialize;

use self::caps::{Cap, Meter, Room};
use self::stall::Repeats;
use crate::{Budget, Call, CallDecision, CapSet, Origin, Run, Spend, Stop, TurnAction, TurnDecision};

/// The demand for the verdict, and two more turns to mend an unreadable one where the caps have room.
const CLOSING_TURNS: u32 = 3;
/// The nudge comes this many repeating turns before the stop.
const STALL_WARNINGS: u32 = 2;

const FINDINGS_ONLY: &str = "Not run: the budget has no room for more tool calls. Give your verdict now.";
const PROMPT_IS_FULL: &str = "Not run: its result would not fit in the prompt. Record your findings, then ask again.";
const REPEATING: &str = "You are repeating calls and getting the same results. Waiting changes nothing: a command runs \
    to its end before you see its result. Try something different or give your verdict, or the run will be stopped.";
const RECORD_SOON: &str = "This conversation is nearly full and will restart from your recorded findings. Call \
    record_finding for each criterion that you have settled, then go on.";

/// The settings of [`StandardBudget`].
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The run stops after this many turns in a row that only repeat earlier work. At least 2; 4 by default.
    pub stall_turns: u32,
    /// The most tool calls that run for one reply, not counting `record_finding`. At least 1; 32 by default.
    pub calls_per_turn: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { stall_turns: 4, calls_per_turn: 32 }
    }
}

/// The budget role of `standard`.
///
/// - **Caps.** A turn costs one iteration and a tool call costs `tool_call_weight`. No turn starts that is expected
///   to pass the cap on iterations, time, input tokens or cost, and each reply is held to the output tokens left.
///   The next prompt's size and cost are estimates, so the last turn can pass those two caps by the estimate's error.
/// - **The last turn.** When a cap has room for only one more turn, that turn demands the verdict. From then on only
///   `record_finding` runs. If the verdict must be asked for again, up to two more turns follow while the caps have
///   room. A call that would use up the last turn is refused.
/// - **Unknown cost.** If `max_cost` is set and the first reply has no cost, the run stops with `unknown_cost`.
/// - **Compaction.** At three quarters of the prompt bound the model is told to record its findings. At seven eighths,
///   since the size is only an estimate, the conversation restarts from them. Spend is never reset.
/// - **Stalls.** A turn repeats if each of its calls was made before with the same result, leaving aside sleeps,
///   timestamps, process ids and elapsed times. Two such turns in a row get a nudge, and four stop the run with
///   `stall`. Any new work starts the count again.
#[derive(Debug, Default)]
pub struct StandardBudget {
    settings: Settings,
    meter: Meter,
    repeats: Repeats,
    steps_read: u32,
    reply: ReplySoFar,
    /// The cap that ends the run, and the number of turns taken when the verdict was first demanded.
    closing: Option<(Cap, u32)>,
    /// The number of turns taken when the model was last told that a restart is near.
    warned_at: Option<u32>,
}

/// The calls of the model's latest reply.
#[derive(Debug, Default)]
struct ReplySoFar {
    turn: u32,
    calls: u32,
    largest_result_tokens: u64,
}

impl StandardBudget {
    /// An error says which setting is wrong.
    pub fn new(settings: Settings) -> Result<Self, String> {
        if settings.stall_turns < 2 {
            return Err("stall_turns must be at least 2, so that the model is warned first".into());
        }
        if settings.calls_per_turn == 0 {
            return Err("calls_per_turn must be at least 1".into());
        }
        Ok(Self { settings, ..Self::default() })
    }

    /// Takes in what happened since the last question. The host may ask twice about one turn.
    fn catch_up(&mut self, run: &dyn Run) -> Spend {
        let usage = run.usage();
        self.meter.observe(&usage);
        if self.reply.turn != usage.turns {
            self.reply = ReplySoFar { turn: usage.turns, ..ReplySoFar::default() };
        }
        for step in run.steps(self.steps_read) {
            self.steps_read += 1;
            if step.origin() == Origin::Model {
                // Three bytes a token errs on the large side for code and logs.
                self.reply.largest_result_tokens = self.reply.largest_result_tokens.max(step.output.len() as u64 / 3);
                self.repeats.observe(&step, conversation_start(&usage));
            }
        }
        usage
    }

    fn turn_action(&mut self, caps: &CapSet, usage: &Spend) -> TurnAction {
        if caps.cost.is_some() && usage.cost.is_none() && usage.turns > 0 {
            let message = "max_cost is set, but the provider reports no cost and no prices are configured, so the cap \
                cannot be kept. Set usage.price_per_1m_input and usage.price_per_1m_output, or remove max_cost.";
            return TurnAction::Stop(Stop { reason: "unknown_cost".into(), message: message.into() });
        }
        let repeating = self.repeats.turns_in_a_row();
        if repeating >= self.settings.stall_turns {
            return TurnAction::Stop(self.repeats.stop());
        }
        let demanded = self.closing.filter(|&(_, at)| at < usage.turns);
        let room = match (self.meter.room(caps, usage, demanded.is_some()), demanded) {
            (Room::Spent(_), Some((cap, _))) => Room::Spent(cap),
            (_, Some((cap, at))) if usage.turns - at >= CLOSING_TURNS => Room::Spent(cap),
            (_, Some((cap, _))) => Room::LastTurn(cap),
            (room, None) => room,
        };
        let can_compact = usage.conversation_turns > 0;
        match room {
            Room::Spent(Cap::InputTokens)
                if can_compact && demanded.is_none() && self.meter.affords_a_restart(caps, usage) =>
            {
                TurnAction::Compact
            }
            Room::Spent(cap) => TurnAction::Stop(cap.stop()),
            _ if can_compact && usage.next_prompt_tokens > caps.prompt_tokens / 8 * 7 => TurnAction::Compact,
            Room::LastTurn(cap) => {
                self.closing.get_or_insert((cap, usage.turns));
                TurnAction::Conclude(cap.demand())
            }
            Room::Plenty if repeating >= self.settings.stall_turns.saturating_sub(STALL_WARNINGS).max(1) => {
                TurnAction::Nudge(REPEATING.into())
            }
            Room::Plenty if can_compact && self.warns_of_restart(caps, usage) => TurnAction::Nudge(RECORD_SOON.into()),
            Room::Plenty => TurnAction::Proceed,
        }
    }

    /// True for one turn of each conversation that nears the prompt bound.
    fn warns_of_restart(&mut self, caps: &CapSet, usage: &Spend) -> bool {
        let warned = self.warned_at.is_some_and(|at| at > conversation_start(usage) && at < usage.turns);
        let warns = !warned && usage.next_prompt_tokens > caps.prompt_tokens / 4 * 3;
        if warns {
            self.warned_at = Some(usage.turns);
        }
        warns
    }

    fn refusal(&self, caps: &CapSet, usage: &Spend) -> Option<String> {
        if self.closing.is_some() || !self.meter.affords_a_call(caps, usage) {
            return Some(FINDINGS_ONLY.into());
        }
        if self.reply.calls >= self.settings.calls_per_turn {
            return Some(format!("Not run: one reply may hold {} calls at most.", self.settings.calls_per_turn));
        }
        // Results that overfill the prompt would be compacted away before the model had read any of them.
        let prompt = usage.next_prompt_tokens.saturating_add(self.reply.largest_result_tokens);
        (self.reply.calls > 0 && prompt > caps::largest_prompt(caps, usage)).then(|| PROMPT_IS_FULL.into())
    }
}

impl Budget for StandardBudget {
    fn before_turn(&mut self, run: &dyn Run) -> TurnDecision {
        let (caps, usage) = (run.caps(), self.catch_up(run));
        let action = self.turn_action(&caps, &usage);
        self.meter.start_turn(&usage);
        TurnDecision { action, reply_tokens: self.meter.reply_tokens(&caps, &usage, self.closing.is_some()) }
    }

    // Never stops the run, since findings later in the same reply would be lost.
    fn before_call(&mut self, run: &dyn Run, call: &Call) -> CallDecision {
        let usage = self.catch_up(run);
        if call.tool == "record_finding" {
            return CallDecision::Proceed;
        }
        let refusal = self.refusal(&run.caps(), &usage);
        self.reply.calls += u32::from(refusal.is_none());
        refusal.map_or(CallDecision::Proceed, CallDecision::Refuse)
    }
}

/// The number of turns taken before the present conversation began.
fn conversation_start(usage: &Spend) -> u32 {
    usage.turns.saturating_sub(usage.conversation_turns)
}
