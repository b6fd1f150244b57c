//! A limit that the work lowered holds, since it only saves spend. But it must not bring a pass that the base's limits
//! might not have given, as when the run ends before the model can take a finding back.

use anyhow::Result;
use gitreins_core::caps::Caps;
use gitreins_core::change::Side;
use gitreins_core::finding::Outcome;
use gitreins_core::run::{self, Closing, Entry, Event, Recording, Replay, Start};
use gitreins_core::stop::Stop;
use gitreins_core::tool::ToolState;
use gitreins_project::config::{self, Config};
use gitreins_project::history::calibration;

use super::Prepared;
use crate::checks::Gate;
use crate::tools;

const COMMAND_TIMEOUT: &str = "command_timeout";
const MAX_TIME: &str = "max_time";

impl Prepared {
    /// Why a run that is about to pass may not. `journal` holds all but its closing.
    pub(super) fn shaped_by_a_lowered_cap(&self, journal: &[u8]) -> Result<Option<Stop>> {
        let Some((caps, lowered)) = self.caps_of_the_base().filter(|(_, lowered)| !lowered.is_empty()) else {
            return Ok(None);
        };
        let mut entries = Recording::parse(journal)?.entries;
        // A replay takes these as they were recorded.
        let met_a_clock = entries.iter().any(|entry| match &entry.event {
            Event::Halted(stop) => stop.reason == MAX_TIME && lowered.contains(&MAX_TIME),
            Event::Ran { answer, .. } | Event::Answered(answer) => {
                answer.state == ToolState::TimedOut && lowered.contains(&COMMAND_TIMEOUT)
            }
            Event::Tried { result, .. } => result.exit_code.is_none() && lowered.contains(&COMMAND_TIMEOUT),
            _ => false,
        });
        let saw_less = self.machine.spent().turns > 0
            && caps.max_prompt_tokens != self.start.caps.max_prompt_tokens
            && tools::excerpt(&self.change, run::diff_budget(caps.max_prompt_tokens), &self.redactor)?
                != self.start.diff;

        entries.push(Entry::at(0, Event::Closed(Closing { eval_passed: Some(true), ..Closing::default() })));
        let recording = Recording { start: Start { caps, ..self.start.clone() }, entries };
        let replay =
            Replay { recording: &recording, files: self.change.clone(), redactor: &self.redactor, rerun: None };
        let passes = replay.under(&self.selection.stack)?.result.is_ok_and(|it| it.outcome() == Outcome::Complete);
        let message =
            format!("the change tightens {} in {}, which cut this run short", lowered.join(", "), config::FILE);
        Ok((met_a_clock || saw_less || !passes).then(|| Stop::new(Stop::LOWERED_CAP, message)))
    }

    /// The run's caps with the base's in place of those that the work lowered, and their names. `None` if the config is
    /// no part of the work, or the base's cannot be read.
    fn caps_of_the_base(&self) -> Option<(Caps, Vec<&'static str>)> {
        // A run of `calibrate` has today's config, whatever its base had.
        if self.order.entry_point == calibration::ENTRY_POINT {
            return None;
        }
        let document = match config::in_base(&self.change).ok()? {
            Some(document) => document,
            None => self.change.entry(Side::Snapshot, config::FILE).ok()?.map(|_| Default::default())?,
        };
        let (stages, flags) = (Gate::cap_nodes_in(&document).ok()?, &self.order.flags.caps);
        let config: Config = self.config.with_limits_of(&document).ok()?;
        let base = config.caps(flags, &Vec::from_iter(&stages)).ok()?;
        let ours = self.config.caps(flags, &self.gate.cap_nodes()).ok()?;

        let (mut caps, mut lowered) = (self.start.caps.clone(), Vec::new());
        macro_rules! restore {
            ($($name:expr => $field:ident if $is_tighter:expr,)*) => {$(
                if $is_tighter(ours.$field, base.$field) {
                    caps.$field = base.$field;
                    lowered.push($name);
                }
            )*};
        }
        restore! {
            "max_iterations" => max_iterations if is_lower,
            MAX_TIME => max_time_ms if is_lower,
            "max_input_tokens" => max_input_tokens if is_lower,
            "max_output_tokens" => max_output_tokens if is_lower,
            "max_cost" => max_cost if is_lower,
            "max_prompt_tokens" => max_prompt_tokens if |ours, base| ours < base,
            "max_tokens_per_call" => max_tokens_per_call if |ours, base| ours < base,
            "tool_call_weight" => tool_call_weight if |ours, base| ours > base,
        }
        if self.config.prices != config.prices && caps.max_cost.take().is_some() {
            lowered.push("the prices");
        }
        lowered.extend((self.config.command_timeout < config.command_timeout).then_some(COMMAND_TIMEOUT));
        Some((caps, lowered))
    }
}

/// `None` is unlimited.
fn is_lower<T: PartialOrd>(ours: Option<T>, base: Option<T>) -> bool {
    ours.is_some_and(|ours| base.is_none_or(|base| ours < base))
}
