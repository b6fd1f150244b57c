//! Gives the same number to steps that did the same work with the same result.
//!
//! Comments, sleeps, clock times, durations, process ids, seeds and temporary names are left out. Other numbers count,
//! as they may show progress.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::{Step, StepState};

/// With one of these in a command, any number in the output may be a process id or a time.
const PROCESS_WORDS: &str = "ps pgrep pidof pstree top jobs lsof uptime $$ $! $PPID $BASHPID $RANDOM $SECONDS";
/// A number after one of these words varies by itself.
const LABELS: &str = "pid ppid process elapsed took time duration uptime timestamp seed attempt retry";
/// So does a number before one of these.
const UNITS: &str = "ns us ms s sec secs second seconds m min mins minute minutes h";
/// A number this long is a count of seconds or nanoseconds.
const CLOCK_DIGITS: usize = 9;

/// The work and its result.
pub(super) fn of(step: &Step) -> u64 {
    let mut hasher = DefaultHasher::new();
    of_work(step).hash(&mut hasher);
    if let Some(command) = step.call.command.as_ref().filter(|_| step.state() != StepState::Refused) {
        let lists_processes = without_waits(command).into_iter().any(names_processes);
        steady(step.output.as_bytes(), lists_processes).hash(&mut hasher);
    }
    hasher.finish()
}

/// All but a command's output, which is the costly part.
pub(super) fn of_work(step: &Step) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&step.state, step.exit_code).hash(&mut hasher);
    match &step.call.command {
        // Rewording a call that is refused for the same reason is no new work.
        _ if step.state() == StepState::Refused => step.output.hash(&mut hasher),
        Some(command) if step.call.tool != "run_test" => without_waits(command).hash(&mut hasher),
        // The other tools work on a snapshot, so their arguments decide the result.
        _ => {
            let arguments = serde_json::from_str::<serde_json::Value>(&step.call.arguments);
            let arguments = arguments.map_or_else(
                |_| step.call.arguments.clone(),
                |mut value| {
                    value.sort_all_objects();
                    value.to_string()
                },
            );
            (&step.call.tool, arguments).hash(&mut hasher);
        }
    }
    hasher.finish()
}

fn names_processes(word: &str) -> bool {
    PROCESS_WORDS.split(' ').any(|name| word == name || (name.starts_with('$') && word.contains(name)))
}

/// The command's words, less its comment lines, each `sleep N`, and the like.
fn without_waits(command: &str) -> Vec<&str> {
    let lines = command.lines().filter(|line| !line.trim_start().starts_with('#'));
    let mut words: Vec<&str> = Vec::new();
    for word in lines.flat_map(|line| line.split(|c: char| c.is_ascii_whitespace() || ";&|()'\"".contains(c))) {
        let is_length = word.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit() || c == '.');
        let is = |word: &str, list: &str| word.rsplit(['/', '.']).next().is_some_and(|it| listed(list, it.as_bytes()));
        match words[..] {
            [.., last] if is_length && is(last, "sleep timeout") => _ = words.pop(),
            // If another length shows more, the output tells.
            [.., "tail" | "head"] | [.., "tail" | "head", "-n"] if is_length => {}
            [.., "echo", label] if is_length && is(label, "attempt retry") => {}
            _ if word.is_empty() => {}
            _ => words.push(word),
        }
    }
    words
}

fn listed(list: &str, word: &[u8]) -> bool {
    !word.is_empty() && list.as_bytes().split(|&byte| byte == b' ').any(|entry| entry.eq_ignore_ascii_case(word))
}

/// The length of a made-up name such as `/tmp.Xa3fQz91bc` at the start of `text`, or 0.
fn temporary_name(text: &[u8]) -> usize {
    let Some(rest) = text.strip_prefix(b"/tmp").or_else(|| text.strip_prefix(b"/.tmp")) else { return 0 };
    let random = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"._".contains(byte)).count();
    if random < 6 { 0 } else { text.len() - rest.len() + random }
}

/// The output without its white space and the numbers that vary by themselves.
fn steady(output: &[u8], drop_every_number: bool) -> Vec<u8> {
    let mut kept = Vec::with_capacity(output.len());
    let mut at = 0;
    while let Some(&byte) = output.get(at) {
        if byte == b'/'
            && let length @ 1.. = temporary_name(&output[at..])
        {
            at += length;
            continue;
        }
        if !byte.is_ascii_digit() {
            if !byte.is_ascii_whitespace() {
                kept.push(byte);
            }
            at += 1;
            continue;
        }
        let end = at + number_length(&output[at..]);
        if !drop_every_number && !varies(&output[..at], &output[at..end], &output[end..]) {
            kept.extend(&output[at..end]);
            kept.push(b' ');
        }
        at = end;
    }
    kept
}

/// Takes `12:30:01.5` and `0x7f3a` as one number each.
fn number_length(text: &[u8]) -> usize {
    if let Some(digits) = text.strip_prefix(b"0x") {
        return 2 + digits.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
    }
    let continues = |at: usize| {
        text[at].is_ascii_digit() || (b".:,".contains(&text[at]) && text.get(at + 1).is_some_and(u8::is_ascii_digit))
    };
    (0..text.len()).take_while(|&at| continues(at)).count()
}

fn varies(before: &[u8], number: &[u8], after: &[u8]) -> bool {
    if after.starts_with(b"%") {
        return false;
    }
    let label = &before[..before.iter().rposition(|byte| !b" :=\"#".contains(byte)).map_or(0, |at| at + 1)];
    let label = &label[label.iter().rposition(|byte| !byte.is_ascii_alphabetic()).map_or(0, |at| at + 1)..];
    let unit = after.strip_prefix(b" ").unwrap_or(after);
    let unit = unit.strip_prefix(b"\xc2\xb5").unwrap_or(unit);
    let unit = &unit[..unit.iter().take_while(|byte| byte.is_ascii_alphabetic()).count()];
    number.len() >= CLOCK_DIGITS
        || number.iter().any(|byte| b".:x".contains(byte))
        || (before.ends_with(b"[") && after.starts_with(b"]") && number.len() > 2)
        || listed(LABELS, label)
        || listed(UNITS, unit)
}
