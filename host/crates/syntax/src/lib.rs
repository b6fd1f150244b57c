//! Runs a policy's tree-sitter query on the bytes of a source file.
//!
//! This crate is internal to gitreins-host. Any release may change any of it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::rc::Rc;
use std::time::{Duration, Instant};

use gitreins_core::syntax::{Capture, Matches, SyntaxQuery};
use tree_sitter::{
    Language, ParseOptions, Parser, Query, QueryCapture, QueryCursor, QueryCursorOptions, QueryErrorKind,
    StreamingIterator,
};

// `wit/1.2/policy.wit` states these four.
/// A syntax tree takes 25 to 100 times the memory of its source.
const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_PATTERN_BYTES: usize = 64 << 10;
const MAX_CAPTURES: usize = 100_000;
const MAX_TIME: Duration = Duration::from_secs(10);

/// Tree-sitter reads patterns by recursion.
const MAX_PATTERN_DEPTH: usize = 64;
/// Matches that have begun and not ended, each of which holds memory.
const MAX_OPEN_MATCHES: u32 = 10_000;
const MAX_COMPILED: usize = 64;

thread_local! {
    /// By grammar and patterns. Compiling costs more than parsing a file, and policies use the same patterns on many.
    static COMPILED: RefCell<HashMap<(String, String), Rc<Query>>> = RefCell::default();
}

/// The matches of `query` in `source`. The error is for the policy's author.
pub fn matches(query: &SyntaxQuery, source: &[u8]) -> Result<Matches, String> {
    let language = language(&query.grammar)?;
    let patterns = compiled(&language, query)?;
    if source.len() > MAX_FILE_BYTES {
        return Err(format!("{} is larger than {} MiB", query.path, MAX_FILE_BYTES >> 20));
    }
    let deadline = Instant::now() + MAX_TIME;
    let in_time = || if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let too_slow = || format!("{} takes more than {} s to read", query.path, MAX_TIME.as_secs());

    let mut parser = Parser::new();
    parser.set_language(&language).map_err(|error| error.to_string())?;
    let mut progress = |_: &_| in_time();
    let options = ParseOptions::new().progress_callback(&mut progress);
    let mut read = |at: usize, _| source.get(at..).unwrap_or_default();
    let tree = parser.parse_with_options(&mut read, None, Some(options)).ok_or_else(too_slow)?;

    let mut cursor = QueryCursor::new();
    cursor.set_match_limit(MAX_OPEN_MATCHES);
    let mut progress = |_: &_| in_time();
    let options = QueryCursorOptions::new().progress_callback(&mut progress);
    let mut found = cursor.matches_with_options(&patterns, tree.root_node(), source, options);
    let names = patterns.capture_names();
    let (mut matches, mut count) = (Vec::new(), 0);
    while let Some(found) = found.next().filter(|_| in_time().is_continue()) {
        let shown = found.captures().iter().filter(|capture| !names[capture.index as usize].starts_with('_'));
        let captures: Vec<_> = shown.map(capture).collect();
        if !captures.iter().any(|capture| is_within(capture, &query.within)) {
            continue;
        }
        count += captures.len();
        if count > MAX_CAPTURES {
            return Err(format!("the query has more than {MAX_CAPTURES} captures in {}", query.path));
        }
        matches.push((found.pattern_index as u32, captures));
    }
    drop(found);
    if in_time().is_break() {
        return Err(too_slow());
    }
    if cursor.did_exceed_match_limit() {
        return Err(format!("the query has more than {MAX_OPEN_MATCHES} matches under way at once in {}", query.path));
    }
    matches.sort_by_key(|(pattern, captures)| (captures.iter().map(|(_, start, _)| *start).min(), *pattern));
    let names = names.iter().map(|&name| name.into()).collect();
    Ok(Matches { names, matches, has_errors: tree.root_node().has_error() })
}

fn capture(QueryCapture { node, index }: &QueryCapture) -> Capture {
    (*index, node.start_byte() as u32, node.byte_range().len() as u32)
}

fn is_within(&(_, start, length): &Capture, ranges: &[Range<u32>]) -> bool {
    ranges.is_empty() || ranges.iter().any(|range| start < range.end && range.start < start + length)
}

fn language(grammar: &str) -> Result<Language, String> {
    Ok(Language::new(match grammar {
        "python" => tree_sitter_python::LANGUAGE,
        "javascript" => tree_sitter_javascript::LANGUAGE,
        "typescript" => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        "tsx" => tree_sitter_typescript::LANGUAGE_TSX,
        "rust" => tree_sitter_rust::LANGUAGE,
        "go" => tree_sitter_go::LANGUAGE,
        _ => {
            return Err(format!(
                "there is no grammar `{grammar}`; use python, javascript, typescript, tsx, rust or go"
            ));
        }
    }))
}

fn compiled(language: &Language, query: &SyntaxQuery) -> Result<Rc<Query>, String> {
    let key = (query.grammar.clone(), query.patterns.clone());
    COMPILED.with_borrow_mut(|known| {
        if let Some(compiled) = known.get(&key) {
            return Ok(compiled.clone());
        }
        let compiled = Rc::new(compile(language, &query.patterns)?);
        if known.len() >= MAX_COMPILED {
            known.clear();
        }
        known.insert(key, compiled.clone());
        Ok(compiled)
    })
}

fn compile(language: &Language, patterns: &str) -> Result<Query, String> {
    if patterns.len() > MAX_PATTERN_BYTES {
        return Err(format!("the patterns are longer than {} KiB", MAX_PATTERN_BYTES >> 10));
    }
    if depth(patterns) > MAX_PATTERN_DEPTH {
        return Err(format!("the patterns are nested more than {MAX_PATTERN_DEPTH} deep"));
    }
    let query = Query::new(language, patterns).map_err(|error| match error.kind {
        QueryErrorKind::Predicate => format!("line {} of the patterns: {}", error.row + 1, error.message),
        _ => error.to_string(),
    })?;
    // Tree-sitter leaves other predicates to its caller. Ignoring one would give matches that the author ruled out.
    let unknown = (0..query.pattern_count()).find_map(|pattern| {
        let property = query.property_predicates(pattern).first().map(|_| "is?");
        query.general_predicates(pattern).first().map(|predicate| &*predicate.operator).or(property)
    });
    match unknown {
        Some(name) => Err(format!("there is no predicate #{name}; use #eq?, #match? or #any-of?")),
        None => Ok(query),
    }
}

/// How deeply brackets and fields are nested, outside strings and comments.
fn depth(patterns: &str) -> usize {
    let (mut bytes, mut depth, mut fields, mut deepest) = (patterns.bytes(), 0_usize, 0, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'(' | b'[' => (depth, fields) = (depth + 1, 0),
            b')' | b']' => (depth, fields) = (depth.saturating_sub(1), 0),
            b':' => fields += 1,
            b';' => drop(bytes.find(|&byte| byte == b'\n')),
            b'"' => {
                fields = 0;
                while let Some(b'\\') = bytes.find(|byte| b"\"\\".contains(byte)) {
                    bytes.next();
                }
            }
            _ => {}
        }
        deepest = deepest.max(depth + fields);
    }
    deepest
}
