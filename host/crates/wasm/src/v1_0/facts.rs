//! The read-only functions through which a policy learns about the run.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use gitreins_core::change::{Kind, MAX_FILE_BYTES};
use gitreins_core::policy::{Facts, Origin, Step, StepState};
use gitreins_core::task::{Attempt, Subject};
use gitreins_core::text;
use wasmtime::Result;

use super::generated::gitreins::policy::facts as wit;
use crate::state::{CALL_BYTES, State, weight, within_limit};

/// What compiling a pattern is charged.
const PATTERN_BYTES: u64 = 128 << 10;
const MAX_MATCHES: usize = 1_000;

const MAX_PATTERNS: usize = 32;

type Compiled = Result<Rc<regex::Regex>, String>;

thread_local! {
    /// Compiling is the costly part of a search, and policies use the same patterns on many files and runs.
    static PATTERNS: RefCell<HashMap<String, Compiled>> = RefCell::default();
}

impl State {
    fn compiled(&mut self, pattern: String) -> Result<Compiled> {
        // The charge must not depend on what other runs have left in the cache.
        if self.pattern.as_ref() != Some(&pattern) {
            self.charge(PATTERN_BYTES)?;
            self.pattern = Some(pattern.clone());
        }
        let compile = |pattern: &String| {
            let regex = regex::RegexBuilder::new(pattern).multi_line(true).crlf(true).build();
            regex.map(Rc::new).map_err(|error| error.to_string())
        };
        Ok(PATTERNS.with_borrow_mut(|patterns| {
            if patterns.len() >= MAX_PATTERNS {
                patterns.clear();
            }
            patterns.entry(pattern).or_insert_with_key(compile).clone()
        }))
    }
}

fn step(step: &Step) -> wit::Step {
    let origin = match step.origin {
        Origin::Model => "model",
        Origin::Guard => "guard",
        Origin::Criteria => "criteria",
    };
    let state = match step.state {
        StepState::Done => "done",
        StepState::Error => "error",
        StepState::Refused => "refused",
        StepState::Skipped => "skipped",
        StepState::Unfinished => "timed-out",
    };
    let Step { turn, exit_code, truncated, .. } = *step;
    let (call, output) = ((&step.call).into(), step.output.clone());
    wit::Step { origin: origin.into(), turn, call, state: state.into(), exit_code, output, truncated }
}

fn attempt(earlier: &Attempt, facts: &Facts) -> wit::Attempt {
    wit::Attempt {
        run: earlier.run.clone(),
        outcome: earlier.outcome.to_string(),
        reason: earlier.reason.clone(),
        score: earlier.score,
        statuses: earlier.statuses.iter().map(|&status| status.into()).collect(),
        same_criteria: earlier.criteria_sha256 == facts.start.criteria_sha256,
        same_tree: earlier.tree == facts.start.trees.tree,
    }
}

impl wit::Host for State {
    fn task(&mut self) -> Result<wit::TaskInfo> {
        let size = |task: &Subject| weight(&task.criteria, String::len) + task.title.len() as u64;
        let Subject { id, title, criteria } = self.known(|facts| facts.start.task.clone(), size)?;
        Ok(wit::TaskInfo { id, title, criteria })
    }

    fn caps(&mut self) -> Result<wit::CapSet> {
        let caps = |facts: &Facts| {
            let caps = &facts.start.caps;
            wit::CapSet {
                iterations: caps.max_iterations,
                tool_call_weight: caps.tool_call_weight,
                time_ms: caps.max_time_ms,
                input_tokens: caps.max_input_tokens,
                output_tokens: caps.max_output_tokens,
                cost: caps.max_cost,
                prompt_tokens: caps.max_prompt_tokens,
                reply_tokens: caps.max_tokens_per_call,
            }
        };
        self.known(caps, |_| 0)
    }

    fn usage(&mut self) -> Result<wit::Spend> {
        let usage = |facts: &Facts| wit::Spend {
            turns: facts.spent.turns,
            tool_calls: facts.spent.tool_calls,
            input_tokens: facts.spent.model.input_tokens,
            output_tokens: facts.spent.model.output_tokens,
            cached_tokens: facts.spent.model.cache_read_tokens,
            cost: facts.spent.model.cost,
            elapsed_ms: facts.spent.elapsed_ms,
            next_prompt_tokens: facts.next_prompt_tokens,
            conversation_turns: facts.conversation_turns,
        };
        self.known(usage, |_| 0)
    }

    fn steps(&mut self, skip: u32) -> Result<Vec<wit::Step>> {
        self.known(
            |facts| Vec::from_iter(facts.steps.iter().skip(skip as usize).map(step)),
            |steps| weight(steps, |step| step.output.len() + 2 * step.call.arguments.len()),
        )
    }

    fn claims(&mut self) -> Result<Vec<wit::Claim>> {
        let claims = self.known(|facts| facts.claims.clone(), |claims| weight(claims, |claim| claim.detail.len()))?;
        let claims = claims.into_iter();
        Ok(claims
            .map(|it| wit::Claim { criterion: it.criterion, status: it.status, detail: it.detail, turn: it.turn })
            .collect())
    }

    fn asides(&mut self) -> Result<Vec<wit::Aside>> {
        let asides = self.known(|facts| facts.asides.clone(), |asides| weight(asides, |aside| aside.text.len()))?;
        Ok(asides.into_iter().map(|aside| wit::Aside { text: aside.text, turn: aside.turn }).collect())
    }

    fn open_criteria(&mut self) -> Result<Vec<u32>> {
        self.known(|facts| facts.open.clone(), |_| 0)
    }

    fn attempts(&mut self) -> Result<Vec<wit::Attempt>> {
        self.known(
            |facts| Vec::from_iter(facts.start.attempts.iter().map(|earlier| attempt(earlier, facts))),
            |attempts| weight(attempts, |attempt| attempt.statuses.len()),
        )
    }

    fn shown_diff(&mut self) -> Result<String> {
        self.known(|facts| facts.start.diff.clone(), |diff| diff.len() as u64)
    }

    fn changes(&mut self) -> Result<Vec<wit::Change>> {
        let changes = self.stored(Vec::new(), |files| {
            let paths = files.changes()?.iter();
            Ok(paths.map(|changed| wit::Change { path: changed.path.clone(), kind: changed.kind.into() }).collect())
        })?;
        self.charge(weight(&changes, |change| change.path.len()))?;
        Ok(changes)
    }

    fn diff(&mut self, path: Option<String>) -> Result<Result<String, String>> {
        let diff = self.stored(Ok(String::new()), |files| within_limit(files.diff(path.as_deref())))?;
        self.charge(diff.as_ref().map_or(0, |diff| diff.len() as u64))?;
        Ok(diff)
    }

    fn paths(&mut self, side: wit::Side) -> Result<Vec<String>> {
        let paths = self.stored(Vec::new(), |files| files.all_paths(side.into()))?;
        self.charge(weight(&paths, String::len))?;
        Ok(paths)
    }

    fn kind(&mut self, side: wit::Side, path: String) -> Result<Option<String>> {
        self.charge(path.len() as u64)?;
        self.trace.iter().for_each(|trace| trace.note(&path));
        let name = |kind| match kind {
            Kind::File => "file",
            Kind::Directory => "directory",
            Kind::Symlink => "symlink",
            Kind::Submodule => "submodule",
        };
        Ok(self.stored(None, |files| files.kind(side.into(), &path))?.map(|kind| name(kind).into()))
    }

    fn read(&mut self, side: wit::Side, path: String) -> Result<Result<Vec<u8>, String>> {
        self.trace.iter().for_each(|trace| trace.note(&path));
        let read = self.stored(Ok(None), |files| within_limit(files.read(side.into(), &path)))?;
        // Git streams a file that is too large before we can drop it, so that costs the most.
        let size = read.as_ref().map_or(MAX_FILE_BYTES, |bytes| bytes.as_ref().map_or(0, Vec::len) as u64);
        self.charge(size + path.len() as u64)?;
        Ok(read.and_then(|bytes| bytes.ok_or_else(|| format!("there is no file {path}"))))
    }

    fn search(&mut self, side: wit::Side, path: String, pattern: String) -> Result<Result<Vec<u32>, String>> {
        self.charge(CALL_BYTES + pattern.len() as u64)?;
        let regex = match self.compiled(pattern)? {
            Ok(regex) => regex,
            Err(mistake) => return Ok(Err(mistake)),
        };
        Ok(self.read(side, path)?.map(|bytes| matching_lines(&regex, &text::decode(&bytes))))
    }
}

fn matching_lines(regex: &regex::Regex, text: &str) -> Vec<u32> {
    let (mut lines, mut number, mut from) = (Vec::new(), 1, 0);
    while let Some(found) = regex.find_at(text, from).filter(|_| lines.len() < MAX_MATCHES) {
        number += memchr::memchr_iter(b'\n', &text.as_bytes()[from..found.start()]).count() as u32;
        lines.push(number);
        match text[found.start()..].find('\n').map(|end| found.start() + end + 1) {
            Some(next) if next < text.len() => (from, number) = (next, number + 1),
            _ => break,
        }
    }
    lines
}
