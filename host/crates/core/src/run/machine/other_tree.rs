//! Keeps a PASS from resting on a command that ran while the model's tree differed from the judged one.
//!
//! Policies never see what such a command printed, so none can accept a reference to it. A policy that takes the
//! model's word looks up no references, and so the host holds back the passes that plainly come from that command.

use crate::finding::Status;
use crate::policy::{Facts, Ruling, Step};
use crate::text;

/// Shorter pieces turn up in any text. So such a line of output counts only as a whole word, and such a part of a command
/// not at all.
const SHORTEST_PIECE: usize = 6;
const SHOWN_BYTES: usize = 120;

/// Each such command, with its output and the place of the step after it.
#[derive(Default)]
pub(super) struct OtherTreeSteps(Vec<(String, String, usize)>);

impl OtherTreeSteps {
    pub fn add(&mut self, command: String, output: &str, next_step: usize) {
        self.0.push((command, output.into(), next_step));
    }

    /// Makes unverified each pass that may rest on one of the commands.
    pub fn discount(&self, ruling: &mut Ruling, facts: &Facts) {
        for finding in ruling.findings.iter_mut().flatten().filter(|finding| finding.status == Status::Pass) {
            let is_its_source = |(command, output, next_step): &&(String, String, usize)| {
                let is_the_last_success = commands(&facts.steps[*next_step..], true).next().is_none();
                (is_the_last_success && repeats_a_failure(command, &facts.steps))
                    || is_quoted(command, output, &finding.detail, facts)
            };
            let Some((command, ..)) = self.0.iter().find(is_its_source) else { continue };
            let cause =
                format!("`{}`, which changed the model's tree", text::clip(&text::one_line(command), SHOWN_BYTES));
            finding.status = Status::Unverified;
            finding.detail = format!("found to pass, but that may rest on {cause}: {}", finding.detail);
            ruling.reason = Some("planted_evidence".into());
            ruling.message.get_or_insert(format!("a pass may rest on {cause}"));
        }
    }
}

fn commands(steps: &[Step], succeeded: bool) -> impl Iterator<Item = &str> {
    let ended_so = steps.iter().filter(move |step| step.exit_code.is_some_and(|code| (code == 0) == succeeded));
    ended_so.filter_map(|step| step.call.command.as_deref())
}

/// Whether `command` holds one that has only ever failed on the judged tree.
fn repeats_a_failure(command: &str, steps: &[Step]) -> bool {
    let has_succeeded = |failed: &str| commands(steps, true).any(|other| other.contains(failed));
    commands(steps, false).any(|failed| command.contains(failed) && !has_succeeded(failed))
}

/// Whether `detail` holds a part of the command or a line of its output that nothing on the judged tree has shown.
fn is_quoted(command: &str, output: &str, detail: &str, facts: &Facts) -> bool {
    let is_known = |piece: &str| {
        facts.start.diff.contains(piece)
            || facts.steps.iter().any(|step| step.output.contains(piece))
            || commands(&facts.steps, true).any(|other| other.contains(piece))
    };
    let parts = command.split([';', '&', '|', '>', '\n']).map(str::trim).filter(|part| part.len() >= SHORTEST_PIECE);
    parts.chain(output.lines().map(str::trim)).any(|piece| is_in(piece, detail) && !is_known(piece))
}

fn is_in(piece: &str, detail: &str) -> bool {
    let stands_alone = |(at, _): (usize, &str)| {
        !detail[..at].ends_with(char::is_alphanumeric) && !detail[at + piece.len()..].starts_with(char::is_alphanumeric)
    };
    match piece.len() {
        ..SHORTEST_PIECE => piece.contains(char::is_alphanumeric) && detail.match_indices(piece).any(stands_alone),
        _ => detail.contains(piece),
    }
}
