//! Tells whether other policies would have sent the model what the recorded ones did.

use super::TurnSetup;
use crate::model::{DEFAULT_MODEL, Finish, Reply};
use crate::redact::Redactor;
use crate::text;

/// `ours` on one line, unless there are none or `theirs` are the same.
pub fn differing(ours: &[String], theirs: &[String], redactor: &Redactor) -> Option<String> {
    let same = ours.iter().map(|text| redactor.text(text)).eq(theirs.iter().map(|text| redactor.text(text)));
    (!ours.is_empty() && !same).then(|| text::one_line(&ours.join(" ")))
}

pub fn newly_open(wanted: &TurnSetup, recorded: &TurnSetup) -> Option<String> {
    let number = wanted.open.iter().find(|number| !recorded.open.contains(number))?;
    Some(format!("it would have put criterion {number} to the model, which the recorded run did not"))
}

/// What `setup` does to the conversation that `other` does not, in words that follow "it would have".
pub fn addition(setup: &TurnSetup, other: &TurnSetup, redactor: &Redactor) -> Option<String> {
    let asked =
        differing(&setup.asked_again, &other.asked_again, redactor).map(|words| format!("asked again: {words}"));
    let nudged = || differing(&setup.nudges, &other.nudges, redactor).map(|words| format!("told the model: {words}"));
    let compacted = || (setup.compacted && !other.compacted).then(|| "compacted the conversation".into());
    asked.or_else(nudged).or_else(compacted)
}

/// The error says how the wanted request differs from the recorded one.
pub fn check(wanted: &TurnSetup, recorded: &TurnSetup, reply: &Reply, redactor: &Redactor) -> Result<(), String> {
    if let Some(why) = newly_open(wanted, recorded) {
        return Err(why);
    }
    if wanted.conversation != recorded.conversation {
        return Err("it would have gone on with a conversation that the recorded run had ended".into());
    }
    if wanted.model != recorded.model {
        return Err(format!("it would have asked the {} model", wanted.model.as_deref().unwrap_or(DEFAULT_MODEL)));
    }
    if let Some(added) = addition(wanted, recorded, redactor) {
        return Err(format!("it would have {added}"));
    }
    if let Some(left_out) = addition(recorded, wanted, redactor) {
        return Err(format!("it would not have {left_out}"));
    }
    let was_cut_sooner = reply.finish == Finish::Length && wanted.reply_tokens > recorded.reply_tokens;
    if was_cut_sooner
        || (wanted.reply_tokens < recorded.reply_tokens && wanted.reply_tokens < reply.usage.output_tokens)
    {
        return Err(format!("it would have held the reply to {} tokens", wanted.reply_tokens));
    }
    Ok(())
}
