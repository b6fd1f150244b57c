//! Checks each claim that tests, a build, a linter or a named command ran or succeeded.
//!
//! A criterion that demands such a success is a claim too, since a PASS asserts it.

use std::ops::Range;

use crate::claims::{Claim, Extent, general_claims};
use crate::detail::{Detail, has_word, is_one_of, words};
use crate::record::Record;
use crate::results::tallies;
use crate::runs::{self, Purpose, Ran};
use crate::shell::{self, Simple};

/// Programs that are a command even alone and without quotes.
const RUNNERS: &str = "pytest|unittest|tox|jest|vitest|rspec|phpunit|ctest|mypy|ruff|flake8|eslint|tsc|shellcheck";
/// Programs that are a command before one of `SUBCOMMANDS` or a script.
const DRIVERS: &str = "cargo|go|npm|pnpm|yarn|make|mvn|gradle|gradlew|dotnet|sh|bash|python|python3|node";
const SUBCOMMANDS: &str = "test|build|check|clippy|vet|lint|verify";
/// Programs that are a command only in quotes.
const TOOLS: &str = "git|grep|rg|ls|cat|curl|docker|uv|poetry|npx|bundle|just|find|wc|diff";
/// Flags that change only what a command prints, or how soon it gives up.
const COSMETIC: &str = "--|-q|-qq|-v|-vv|-x|-s|-r|-ra|-B|--quiet|--verbose|--silent|--nocapture|--no-header|--tb|--color|\
    --no-color|--offline|--locked";
/// The most arguments of a command that is named without quotes.
const MAX_WORDS: usize = 8;

/// What the commands that a PASS relies on amount to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Backing {
    None,
    /// They read files or ran tests, which shows nothing of a name that the criterion asks for.
    General,
    /// They tried the work itself, or are what the criterion is about.
    Direct,
}

pub fn check(record: &Record, detail: &Detail, criterion: &Detail) -> Result<Backing, String> {
    let every_run = runs::all(record);
    let runs: Vec<_> = every_run.iter().filter(|ran| !ran.without_the_work).cloned().collect();
    let mut backing = Backing::None;
    for text in [detail, criterion] {
        let mut relied_on = Vec::new();
        let named = named_commands(text, &every_run);
        for (index, span) in named.iter().enumerate() {
            let sentence = text.sentence(span.start);
            let end = named.get(index + 1).map_or(sentence.end, |next| next.start.min(sentence.end));
            let claim = Claim::around(text, span, end.max(span.end));
            if claim.is_success() || std::ptr::eq(text, detail) {
                let line = &text.text[span.clone()];
                relied_on.extend(match claim {
                    Claim::Exited(code) if code != 0 => check_named(&runs, line, claim)
                        .or_else(|fault| of_the_earlier_code(&every_run, &runs, line, claim, criterion).ok_or(fault))?,
                    Claim::Ran => check_named(&every_run, line, claim)?,
                    _ => check_named(&runs, line, claim)?,
                });
            }
        }
        let general = if std::ptr::eq(text, criterion) { Backing::Direct } else { Backing::General };
        let is_general = |ran: &Ran| ran.is_inert() || (ran.serves(Purpose::Tests) && !ran.is_inline());
        let amounts_to = |ran: &&Ran| if is_general(ran) { general } else { Backing::Direct };
        backing = relied_on.iter().map(amounts_to).fold(backing, Backing::max);
        for (purpose, extent) in general_claims(text) {
            if extent != Extent::Some
                || !relied_on.iter().any(|ran| ran.serves(purpose) && ran.fault().is_none() && !ran.ran_no_tests())
            {
                check_general(&runs, purpose, extent)?;
            }
            backing = backing.max(general);
        }
    }
    let said = words(&detail.prose).join(" ");
    if backing == Backing::None && said.contains("exited 0") && !runs.iter().any(Ran::did_work) {
        return Err("no command that ran the work exited 0".into());
    }
    check_counts(&every_run, detail)?;
    Ok(backing)
}

/// Whether quoted text is a command in the record.
pub fn was_run(record: &Record, quote: &str) -> bool {
    is_among(&runs::all(record), quote)
}

/// Where a text spells out commands that are in the record.
pub fn recorded_in(record: &Record, text: &Detail) -> Vec<Range<usize>> {
    let runs = runs::all(record);
    named_commands(text, &runs).into_iter().filter(|span| is_among(&runs, &text.text[span.clone()])).collect()
}

fn is_among(runs: &[Ran], line: &str) -> bool {
    let named = shell::programs(line);
    !named.is_empty() && named.iter().all(|simple| latest(runs, simple).is_some())
}

fn named_commands(text: &Detail, runs: &[Ran]) -> Vec<Range<usize>> {
    let is_command = |span: &&Range<usize>| {
        let quote = &text.text[(*span).clone()];
        let (first, rest) = quote.split_once(' ').unwrap_or((quote, ""));
        let is_known = is_one_of(first, DRIVERS) || is_one_of(first, TOOLS);
        let introduced = ["ran `", "Ran `", "executed `"].iter().any(|lead| text.prose[..span.start].ends_with(lead));
        let is_script = first.starts_with("./") || first.ends_with(".sh");
        let runs_it = is_script || is_one_of(first, RUNNERS) || (!rest.is_empty() && (is_known || introduced));
        (runs_it && !first.contains('(')) || first == "make" || is_among(runs, quote)
    };
    let mut spans: Vec<_> = text.quotes.iter().filter(is_command).cloned().collect();
    let (mut at, mut read_up_to) = (0, 0);
    let mut pieces = text.prose.split(' ').peekable();
    while let Some(piece) = pieces.next() {
        let trim = |piece: &'_ str| piece.trim_end_matches(|c: char| !c.is_alphanumeric()).len();
        let (word, next) = (piece.trim_start_matches('('), pieces.peek().map_or("", |next| &next[..trim(next)]));
        let start = at + piece.len() - word.len();
        at += piece.len() + 1;
        if start < read_up_to {
            continue;
        }
        let is_script = [".sh", ".py", ".js"].iter().any(|ending| next.ends_with(ending));
        let span = if let Some(span) = recorded_at(text.text, start, word, runs) {
            span
        } else if is_one_of(&word[..trim(word)], RUNNERS) {
            start..start + trim(word)
        } else if is_one_of(word, DRIVERS) && (is_one_of(next, SUBCOMMANDS) || is_script) {
            start..at + next.len()
        } else if word.ends_with(".sh")
            && is_one_of(next, "passes|passed|succeeded|exited")
            && spans.iter().all(|span| !span.contains(&start))
        {
            start..start + word.len()
        } else {
            continue;
        };
        read_up_to = span.end;
        spans.insert(spans.partition_point(|other| other.start < span.start), span);
    }
    spans
}

/// The longest command from the record that the text spells at `start`, without quotes around it.
fn recorded_at(text: &str, start: usize, word: &str, runs: &[Ran]) -> Option<Range<usize>> {
    let starts_a_run = |ran: &Ran| ran.line().split([' ', '\n']).any(|part| part == word);
    if word.len() < 2 || word.starts_with('-') || !runs.iter().any(starts_a_run) {
        return None;
    }
    let line = text[start..].lines().next()?;
    let ends = line.match_indices(' ').map(|(at, _)| at).chain([line.len()]).skip(1).take(MAX_WORDS);
    let spellings = ends.map(|end| line[..end].trim_end_matches([',', ':', ';', '.']));
    spellings.filter(|spelling| is_among(runs, spelling)).last().map(|spelling| start..start + spelling.len())
}

/// The arguments that say what a program works on.
fn subjects(simple: &Simple) -> Vec<&str> {
    let words = simple.arguments.iter().filter(|word| !word.starts_with('-') && !is_one_of(word, "...|run"));
    words.map(|word| word.trim_start_matches("./").trim_end_matches('/')).collect()
}

/// The latest run of a program with just these arguments, or else with these and more.
fn latest<'a>(runs: &'a [Ran<'a>], named: &Simple) -> Option<&'a Ran<'a>> {
    let wanted = subjects(named);
    // `cargo test` says nothing of `cargo test --all-features`.
    let has_flags = |ran: &Ran| {
        let name = |word: &'_ String| word.split('=').next().unwrap_or_default().to_owned();
        let given: Vec<_> = ran.simple.arguments.iter().map(name).collect();
        let mut flags = named.arguments.iter().filter(|word| word.starts_with('-')).map(name);
        flags.all(|flag| {
            given.contains(&flag) || is_one_of(&flag, COSMETIC) || (ran.is_inert() && !flag.starts_with("--"))
        })
    };
    let same_program = || {
        let runs = runs.iter().rev().filter(|ran| ran.simple.program == named.program && has_flags(ran));
        runs.filter(|ran| !ran.is_dry() || ran.simple.arguments == named.arguments || !wanted.is_empty())
    };
    let covers = |ran: &&Ran| wanted.iter().all(|word| subjects(ran.simple).contains(word));
    same_program().find(|ran| subjects(ran.simple) == wanted).or_else(|| same_program().find(covers))
}

/// The runs that bear the claim out.
fn check_named<'a>(runs: &'a [Ran<'a>], line: &str, claim: Claim) -> Result<Vec<&'a Ran<'a>>, String> {
    let mut found = Vec::new();
    let programs = shell::programs(line);
    // What feeds a pipe, its end and a closing `echo` are not what the claim is about.
    let is_filler = |index, simple: &Simple| {
        let feeds = index + 1 < programs.len() && is_one_of(&simple.program, "cat|echo|printf");
        simple.program == "cd"
            || (feeds && !runs::is_inert(&programs[index + 1]))
            || (index > 0 && is_one_of(&simple.program, "head|tail|tee|grep|cat|echo|true"))
    };
    for (_, simple) in programs.iter().enumerate().filter(|&(index, simple)| !is_filler(index, simple)) {
        let Some(ran) = latest(runs, simple) else {
            return if claim == Claim::Nothing { Ok(Vec::new()) } else { Err(format!("`{line}` was not run")) };
        };
        // A search exits 1 when nothing matches.
        let found_nothing = ran.is_grep() && ran.code() == Some(1) && claim != Claim::Exited(0);
        match (claim, ran.fault()) {
            (Claim::FoundNothing, _) if ran.is_grep() && ran.code() == Some(0) => {
                return Err(format!("`{}` did find matches", ran.line()));
            }
            (Claim::Exited(code), _) if code != 0 => {
                let fits = |ran: &&Ran| ran.code().map_or_else(|| ran.fault().is_some(), |own| own == code);
                // The same command may have been run on the earlier code, before or after.
                let mut each = runs.chunks(1).rev().filter_map(|one| latest(one, simple));
                let alike = each.find(|other| fits(other) && subjects(other.simple) == subjects(ran.simple));
                found.push(alike.ok_or_else(|| format!("`{}` did not exit {code}", ran.line()))?);
            }
            (_, Some(fault)) if claim.is_success() && !found_nothing => return Err(fault),
            (_, None) if claim.is_success() && ran.ran_no_tests() => {
                return Err(format!("`{}` ran no tests", ran.line()));
            }
            (_, fault) if fault.is_none() || ran.step.exit_code == Some(0) || found_nothing => found.push(ran),
            _ => {}
        }
    }
    Ok(found)
}

/// The runs that bear out a failure which the work does not show, as in "exits 1 without the fix".
fn of_the_earlier_code<'a>(
    every_run: &'a [Ran<'a>],
    runs: &'a [Ran<'a>],
    line: &str,
    failure: Claim,
    criterion: &Detail,
) -> Option<Vec<&'a Ran<'a>>> {
    let now = check_named(runs, line, Claim::Succeeded).ok();
    match check_named(every_run, line, failure) {
        Ok(before) => (now.is_some() || before.iter().any(|ran| ran.results().tests.some_failed())).then_some(before),
        // Unless the criterion is about that failure, the PASS rests on the tests that pass now.
        Err(_) if has_word(criterion.text, "fail|fails|failed|failing|exit|exits|red") => None,
        Err(_) => now.filter(|now| now.iter().any(|ran| ran.results().shows_passes())),
    }
}

fn check_general(runs: &[Ran], purpose: Purpose, extent: Extent) -> Result<(), String> {
    let whole = extent != Extent::Some;
    // A program that the shell could not find says nothing of the work.
    let serving = runs.iter().rev().filter(|ran| ran.serves(purpose) && !matches!(ran.step.exit_code, Some(126 | 127)));
    let mut serving: Vec<_> = serving.filter(|ran| !(whole && ran.is_inline())).collect();
    if purpose == Purpose::Build && serving.iter().any(|ran| !ran.serves(Purpose::Tests)) {
        serving.retain(|ran| !ran.serves(Purpose::Tests));
    }
    let Some(last) = serving.first() else {
        let what = match purpose {
            Purpose::Tests => "the tests",
            Purpose::Build => "the build",
            Purpose::Lint => "the linter",
        };
        return Err(format!("no command ran {what}, so nothing shows success"));
    };
    if purpose == Purpose::Tests && serving.iter().all(|ran| ran.fault().is_some() || ran.ran_no_tests()) {
        return Err(last.fault().unwrap_or_else(|| format!("`{}` ran no tests", last.line())));
    }
    // A passing part of the suite does not make up for another part that failed.
    let failed = serving.iter().filter(|ran| whole && (ran.step.exit_code.is_none() || ran.results().shows_failure));
    let others = failed.filter_map(|ran| latest(runs, ran.simple));
    if let Some(fault) = [*last].into_iter().chain(others).find_map(Ran::fault) {
        return Err(fault);
    }
    if purpose == Purpose::Tests && extent == Extent::Suite && serving.iter().all(|ran| ran.picks_tests()) {
        return Err(format!("`{}` ran only some tests, not the suite", last.line()));
    }
    Ok(())
}

/// A figure such as "12 passed" may be a part or a sum of what the runs printed, but no more.
fn check_counts(runs: &[Ran], detail: &Detail) -> Result<(), String> {
    let Some(claimed) = tallies(&detail.prose, "passed").max() else { return Ok(()) };
    let printed = runs.iter().filter_map(|ran| ran.results().passed).reduce(u32::saturating_add);
    if printed.is_some_and(|most| claimed > most) && !runs.iter().any(|ran| ran.results().tests.partial) {
        return Err(format!("no command's output shows {claimed} passed"));
    }
    Ok(())
}
