//! Checks sentences about commands against the steps that ran them.

use super::sentence::Expected;
use super::{Outcome, pass_if};
use crate::test_results::TestResults;
use crate::text::{ending, excerpt, plain};
use crate::{Origin, Run, Status, Step, StepState};

const SEARCHES: &str = "grep egrep fgrep rg ag pgrep";
const LISTINGS: &str = "find fd ls gofmt diff status ls-files";

/// The commands that guards and criteria have run.
#[derive(Debug, Default)]
pub(super) struct Finished {
    steps_read: u32,
    steps: Vec<Step>,
}

impl Finished {
    /// `None` if the command has yet to run, and `Some(None)` if only a model can read its result.
    /// A guard's run of it counts, where that is enough to decide.
    pub(super) fn check(&mut self, run: &dyn Run, command: &str, expected: &Expected) -> Option<Option<Outcome>> {
        let new = run.steps(self.steps_read);
        self.steps_read += new.len() as u32;
        self.steps.extend(new);
        let outcome_from = |origin| {
            let ran =
                |step: &&Step| step.origin() == origin && step.call.command.as_deref().map(str::trim) == Some(command);
            self.steps.iter().rfind(ran).map(|step| match expected {
                Expected::NothingFound if step.exit_code.is_some() => found_nothing(step, command),
                _ => Some(judge(step, &excerpt(command), expected)),
            })
        };
        outcome_from(Origin::Criteria)
            .or_else(|| outcome_from(Origin::Guard).filter(|outcome| !matches!(outcome, Some((Status::Unverified, _)))))
    }

    pub(super) fn exit_code_of(&self, command: &str) -> Option<i32> {
        self.steps[self.place_of(command)? as usize].exit_code
    }

    /// The place among the steps of the run that decided a sentence about `command`.
    pub(super) fn place_of(&self, command: &str) -> Option<u32> {
        let ran = |step: &Step| {
            step.origin() != Origin::Model && step.call.command.as_deref().map(str::trim) == Some(command)
        };
        self.steps.iter().rposition(ran).map(|place| place as u32)
    }
}

fn judge(step: &Step, command: &str, expected: &Expected) -> Outcome {
    let output = plain(&step.output);
    let end = if output.trim().is_empty() { "no output".into() } else { format!("output: {}", ending(&output)) };
    let code = match (step.state(), step.exit_code) {
        (StepState::Done, Some(code)) => code,
        (StepState::TimedOut, _) => return (Status::Unverified, format!("`{command}` timed out; {end}")),
        _ => return (Status::Unverified, format!("`{command}` did not run to its end; {end}")),
    };
    let ran = format!("`{command}` exited {code}");
    match *expected {
        Expected::Exit(0) if code == 0 && ran_no_test(step) => {
            (Status::Unverified, format!("{ran}, but no test ran; {end}"))
        }
        Expected::Exit(wanted) => pass_if(code == i32::from(wanted), format!("{ran}; {end}")),
        Expected::NothingFound => pass_if(false, format!("{ran}; {end}")),
        Expected::Output(_) if code != 0 => (Status::Fail, format!("{ran}; {end}")),
        Expected::Output(ref text) => {
            match whole_parts(&output, step.truncated).iter().find_map(|part| line_with(part, &plain(text))) {
                Some(line) => (Status::Pass, format!("{ran} and printed: {}", excerpt(line))),
                None if output.contains("[REDACTED]") => {
                    (Status::Unverified, format!("{ran}, but part of its output is redacted; test it with grep -q"))
                }
                None if step.truncated => {
                    (Status::Unverified, format!("{ran}, but printed too much to keep; filter its output with grep"))
                }
                None => (Status::Fail, format!("{ran} without printing `{}`; {end}", excerpt(text))),
            }
        }
    }
}

/// A search exits 1 for nothing found, and a listing exits 0 with no output. Other programs also print when all is well.
fn found_nothing(step: &Step, command: &str) -> Option<Outcome> {
    let runs = |programs: &str, part: &str| {
        part.split_whitespace().any(|word| crate::text::listed(programs, word.rsplit('/').next().unwrap_or(word)))
    };
    let last_part = [" | ", " && ", "; "].iter().fold(command, |part, joint| part.rsplit(joint).next().unwrap_or(part));
    // These give a search's exit code another meaning.
    let is_a_search = runs(SEARCHES, last_part) && !runs("! || xargs -exec", command);
    let lists = runs(SEARCHES, command) || runs(LISTINGS, command);
    let silences = |word: &str| word.contains('>') && !word.starts_with('2') || word == "--quiet";
    let is_quiet = |word: &str| word.starts_with('-') && !word.starts_with("--") && word.contains('q');
    if lists && !is_a_search && command.split_whitespace().any(|word| silences(word) || is_quiet(word)) {
        return None;
    }
    let (output, code) = (plain(&step.output), step.exit_code?);
    let is_empty = output.lines().all(|line| line.trim().is_empty() || line.trim() == "0" || line.ends_with(":0"));
    let status = match code {
        1 if is_a_search && is_empty => Status::Pass,
        0 if is_a_search || (lists && !is_empty) => Status::Fail,
        0 if output.trim().is_empty() || (lists && is_empty) => Status::Pass,
        _ if lists => Status::Unverified,
        0 => return None,
        _ => Status::Fail,
    };
    let end = if output.trim().is_empty() { "no output".into() } else { format!("output: {}", ending(&output)) };
    Some((status, format!("`{}` exited {code}; {end}", excerpt(command))))
}

/// Whether a test runner had nothing to run, or skipped it all, without being asked only to list or build.
fn ran_no_test(step: &Step) -> bool {
    let mut words = step.call.command.iter().flat_map(|command| command.split([' ', '=']));
    let is_meant = words.any(|word| {
        crate::text::listed("--co --collect-only --no-run --list -list --listTests -bench --benches", word)
    });
    let results = TestResults::of_step(step);
    !is_meant && results.some_passed() == Some(false) && !results.some_failed()
}

/// What the command surely printed: not the host's note on a gap, nor the words that the gap cuts through.
fn whole_parts(output: &str, truncated: bool) -> [&str; 2] {
    let Some((head, tail)) = output.split_once(" bytes left out]\n").filter(|_| truncated) else { return [output, ""] };
    let in_word = |c: char| !c.is_ascii_whitespace();
    [head.rsplit_once('\n').map_or("", |(head, _)| head.trim_end_matches(in_word)), tail.trim_start_matches(in_word)]
}

/// The first line on which `text` stands by itself, and not as part of a longer word or number.
pub(super) fn line_with<'a>(output: &'a str, text: &str) -> Option<&'a str> {
    let is_whole = |at: usize| !extends_left(&output[..at], text) && !extends_right(text, &output[at + text.len()..]);
    let at = output.match_indices(text).map(|(at, _)| at).find(|&at| is_whole(at))?;
    output[output[..at].rfind('\n').map_or(0, |end| end + 1)..].lines().next()
}

fn extends_left(before: &str, text: &str) -> bool {
    if !text.starts_with(is_digit) {
        return text.starts_with(is_letter) && before.ends_with(is_letter);
    }
    match (before.strip_suffix(['v', 'V']), before.strip_suffix('-'), before.strip_suffix(['.', ','])) {
        // `v1.2.0` and `calc-1.2.0` hold `1.2.0`, but `-5` does not hold `5`.
        (Some(rest), ..) => rest.ends_with(is_letter),
        (_, Some(rest), _) => !rest.ends_with(is_letter) || rest.ends_with(is_digit),
        (.., Some(rest)) => {
            rest.ends_with(is_digit)
                && (before.ends_with('.') || text.bytes().take_while(u8::is_ascii_digit).count() == 3)
        }
        _ => before.ends_with(is_letter),
    }
}

fn extends_right(text: &str, after: &str) -> bool {
    let goes_on = after.strip_prefix(['.', '-', '+']).is_some_and(|rest| rest.starts_with(is_letter))
        || after.strip_prefix(',').is_some_and(|rest| rest.bytes().take_while(u8::is_ascii_digit).count() == 3);
    (text.ends_with(is_letter) && after.starts_with(is_letter)) || (text.ends_with(is_digit) && goes_on)
}

fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}

/// Digits, and the letters of scripts that put spaces between words: Latin, Greek and Cyrillic.
fn is_letter(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '\u{c0}'..='\u{52f}')
}
