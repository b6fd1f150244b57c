//! The host's parser, and the SDK's reading of what it finds.

use gitreins_core::change::Side as HostSide;
use gitreins_core::syntax::SyntaxQuery as HostQuery;
use gitreins_policy::Side;
use gitreins_policy::source::{Capture, MutantKind, QueryMatch, SourceFile, Span, SyntaxAnswer, SyntaxQuery};
use gitreins_policy::testing::FakeRun;

fn host_parser(query: &SyntaxQuery, source: &[u8]) -> Result<SyntaxAnswer, String> {
    let SyntaxQuery { path, grammar, patterns, within, .. } = query.clone();
    let within = within.into_iter().map(|Span { start, end }| start..end).collect();
    let host = gitreins_syntax::matches(&HostQuery { side: HostSide::Base, path, grammar, patterns, within }, source)?;
    let mut answer = SyntaxAnswer { matches: Vec::new(), has_errors: host.has_errors };
    for (pattern, places) in host.matches {
        let captures = places.into_iter().map(|(name, start, length)| Capture {
            name: host.names[name as usize].clone(),
            span: Span { start, end: start + length },
        });
        answer.matches.push(QueryMatch { pattern, captures: captures.collect() });
    }
    Ok(answer)
}

/// In any file, each function has a mutant, and no splices overlap or leave the file, for which the host would fault.
pub fn mutants(input: &[u8]) {
    for path in ["test_calc.py", "calc.rs", "calc.tsx", "calc_test.go"] {
        let mut run = FakeRun::new(&[]).written(path, input);
        run.parser = host_parser;
        let Some(file) = SourceFile::parse(&run, Side::Snapshot, path) else { continue };
        let mutants = file.mutants(&run, &[file.lines(1..=u32::MAX)]);
        assert_eq!(mutants.iter().filter(|mutant| mutant.kind == MutantKind::EmptyBody).count(), file.functions.len());

        let crashes = file.functions.iter().map(|function| vec![file.crash(function)]);
        let expectations = file.wrong_expectations(&run, &Vec::from_iter(&file.tests)).into_iter().flatten();
        let others = crashes.chain(expectations).chain(file.with_tests_of(&file));
        for splices in mutants.into_iter().map(|mutant| mutant.splices).chain(others) {
            let bounds = splices.iter().flat_map(|splice| [splice.start, splice.end]);
            assert!(bounds.chain([input.len() as u32]).is_sorted(), "{path}: {splices:?}");
        }
    }
}
