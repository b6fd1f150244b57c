//! Counts the turns in a row that brought nothing new.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::signature;
use crate::text::excerpt;
use crate::{Step, Stop};

#[derive(Debug, Default)]
pub(super) struct Repeats {
    /// Each piece of work by its signature, with the conversation that first saw it.
    seen: BTreeMap<u64, u32>,
    /// The first step of each kind of work, with its conversation. Its output is read only if the work comes again.
    firsts: BTreeMap<u64, Option<(Step, u32)>>,
    /// The turn of the latest step.
    turn: Option<u32>,
    turn_is_new: bool,
    /// Repeating turns in a row, before that turn.
    earlier: u32,
    latest_call: String,
}

/// Stands for the conversation once a piece of work has been done again after a restart.
const REDONE: u32 = u32::MAX;

impl Repeats {
    pub(super) fn observe(&mut self, step: &Step, conversation: u32) {
        if self.turn != Some(step.turn) {
            self.earlier = self.turns_in_a_row();
            self.turn = Some(step.turn);
            self.turn_is_new = false;
        }
        self.latest_call = excerpt(step.call.command.as_deref().unwrap_or(&step.call.tool));
        self.turn_is_new |= self.is_new(step, conversation);
    }

    fn is_new(&mut self, step: &Step, conversation: u32) -> bool {
        match self.firsts.entry(signature::of_work(step)) {
            Entry::Vacant(slot) => {
                slot.insert(Some((step.clone(), conversation)));
                return true;
            }
            Entry::Occupied(mut first) => {
                self.seen.extend(first.get_mut().take().map(|(first, then)| (signature::of(&first), then)));
            }
        }
        let signature = signature::of(step);
        let next = match self.seen.get(&signature) {
            None => conversation,
            // A restart takes results away from the model, so it may fetch each of them once more.
            Some(&first) if first < conversation => REDONE,
            Some(_) => return false,
        };
        self.seen.insert(signature, next);
        true
    }

    pub(super) fn turns_in_a_row(&self) -> u32 {
        if self.turn.is_none() || self.turn_is_new { 0 } else { self.earlier + 1 }
    }

    pub(super) fn stop(&self) -> Stop {
        let (turns, call) = (self.turns_in_a_row(), &self.latest_call);
        let message = format!("The model repeated the same work with the same result for {turns} turns: `{call}`.");
        Stop { reason: "stall".into(), message }
    }
}
