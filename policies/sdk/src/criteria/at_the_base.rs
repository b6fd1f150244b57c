//! Tells which sentences ask for something that the base lacks. Only those can call for a change to the tests.

use super::sentence::{Claim, Expected, Sentence};
use super::{command, definitions, files};
use crate::inquiry::Trial;
use crate::text::{decode, plain};
use crate::{Run, Side, Status};

/// False for a sentence that held at the base, that only sets a bound on the change, or that asks for a green command.
pub(super) async fn asks_for_a_change(run: &dyn Run, sentence: &Sentence) -> bool {
    match sentence {
        Sentence::File(name, claim) => held(run, name, claim) == Some(false),
        Sentence::Command(text, Expected::Output(wanted)) => {
            let trial = Trial { network: true, ..Trial::new("a criterion's command at the base", text, Side::Base) };
            let before = run.trial(&trial).await;
            before.failed() || (before.succeeded() && command::line_with(&plain(&before.output), wanted).is_none())
        }
        _ => false,
    }
}

/// `None` if that is not known.
fn held(run: &dyn Run, name: &str, claim: &Claim) -> Option<bool> {
    let name = name.rsplit_once(':').filter(|(_, line)| line.parse::<u32>().is_ok()).map_or(name, |(file, _)| file);
    let paths: Vec<String> = match super::globs::Glob::new(name) {
        Some(glob) => run.paths(Side::Base).into_iter().filter(|path| glob.matches(path)).collect(),
        None => run.kind(Side::Base, name.trim_end_matches('/')).map(|_| name.to_owned()).into_iter().collect(),
    };
    let has =
        |pattern: &str| paths.iter().any(|path| run.search(Side::Base, path, pattern).is_ok_and(|it| !it.is_empty()));
    match claim {
        Claim::Exists { wanted } => Some(paths.is_empty() != *wanted),
        Claim::Contains { text, wanted } => Some(has(&files::literal(text, "")) == *wanted),
        Claim::Matches { pattern, wanted } => Some(has(pattern) == *wanted),
        Claim::Defines(_) if paths.is_empty() => Some(false),
        Claim::Defines(defined) => {
            let (status, _) = definitions::check(&paths[0], &decode(run.read(Side::Base, &paths[0]).ok()?), defined)?;
            Some(status == Status::Pass)
        }
        Claim::Unchanged => None,
    }
}
