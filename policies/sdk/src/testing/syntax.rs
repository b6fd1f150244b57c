//! Answers the queries of a [`FakeRun`](super::FakeRun).

use crate::source::{SyntaxAnswer, SyntaxQuery};

/// Policy projects would have to compile five grammars from C to get a parser here.
#[cfg(not(test))]
pub fn answer(_: &SyntaxQuery, _: &[u8]) -> Result<SyntaxAnswer, String> {
    Err("a FakeRun has no parser; test queries with `policy test`".into())
}

/// The SDK's own tests use the host's parser.
#[cfg(test)]
pub fn answer(query: &SyntaxQuery, source: &[u8]) -> Result<SyntaxAnswer, String> {
    use crate::source::{Capture, QueryMatch, Span};

    let SyntaxQuery { path, grammar, patterns, within, .. } = query.clone();
    let within = within.iter().map(|span| span.start..span.end).collect();
    let side = gitreins_core::change::Side::Snapshot;
    let query = gitreins_core::syntax::SyntaxQuery { side, path, grammar, patterns, within };
    let found = gitreins_syntax::matches(&query, source).inspect_err(|why| eprintln!("{why}"))?;
    let capture = |&(name, start, length): &(u32, u32, u32)| Capture {
        name: found.names[name as usize].clone(),
        span: Span { start, end: start + length },
    };
    let matches = found.matches.iter();
    let matches =
        matches.map(|(pattern, all)| QueryMatch { pattern: *pattern, captures: all.iter().map(capture).collect() });
    Ok(SyntaxAnswer { matches: matches.collect(), has_errors: found.has_errors })
}
