//! Answers a policy's query on a source file: from the run's earlier answers, or else by parsing the file.

use std::time::Instant;

use gitreins_core::syntax::{Capture, MAX_QUERIES, Matches, SyntaxAnswer, SyntaxQuery};
use wasmtime::{Result, ensure};

use super::imports::syntax as wit;
use crate::state::{CALL_BYTES, State, weight};

impl wit::Host for State {
    fn query(&mut self, query: wit::SyntaxQuery) -> Result<Result<wit::SyntaxAnswer, String>> {
        let wit::SyntaxQuery { side, path, grammar, patterns, within } = query;
        // A replay must meet the same limits, so the charge does not depend on whether the file is parsed.
        self.charge(CALL_BYTES + (path.len() + grammar.len() + patterns.len() + 8 * within.len()) as u64)?;
        self.trace.iter().for_each(|trace| trace.note(&path));
        let within = within.into_iter().map(|span| span.start..span.end).collect();
        let query = SyntaxQuery { side: side.into(), path, grammar, patterns, within };
        let sha256 = query.sha256();
        let known = self.facts.borrow().syntax.answer(&sha256).cloned();
        let answer = match known {
            Some(answer) => answer,
            None => {
                let began = Instant::now();
                let answer = self.parse(&query)?.map_or_else(SyntaxAnswer::Failed, SyntaxAnswer::Found);
                self.facts.borrow_mut().syntax.add(sha256, answer.clone(), began.elapsed());
                answer
            }
        };
        match answer {
            SyntaxAnswer::Found(found) => {
                self.charge(weight(&found.matches, |(_, captures)| 32 * captures.len()))?;
                Ok(Ok(to_wit(found)))
            }
            SyntaxAnswer::Failed(why) => Ok(Err(why)),
        }
    }
}

impl State {
    fn parse(&mut self, query: &SyntaxQuery) -> Result<Result<Matches, String>> {
        let facts = self.facts.borrow();
        ensure!(facts.syntax.queries() < MAX_QUERIES, "it made more than {MAX_QUERIES} syntax queries");
        if let Some(why) = facts.syntax.exhausted() {
            return Ok(Err(why));
        }
        drop(facts);
        Ok(self.file(query.side, &query.path)?.and_then(|source| gitreins_syntax::matches(query, &source)))
    }
}

fn to_wit(Matches { names, matches, has_errors }: Matches) -> wit::SyntaxAnswer {
    let capture = |(name, start, length): Capture| wit::Capture {
        name: names.get(name as usize).cloned().unwrap_or_default(),
        span: wit::Span { start, end: start.saturating_add(length) },
    };
    let found = |(pattern, captures): (u32, Vec<Capture>)| wit::QueryMatch {
        pattern,
        captures: captures.into_iter().map(capture).collect(),
    };
    wit::SyntaxAnswer { matches: matches.into_iter().map(found).collect(), has_errors }
}
