//! Claims about state that is not in the repository, and that can change while the tree stays the same.

use super::{Remark, Wording, find_phrase, words};
use crate::text::excerpt;

const REMOTES: [&str; 12] = [
    "pushed to origin|origin/main|origin/master|github|gitlab|main|master|upstream|remote",
    "git push",
    "gh api|run|pr",
    "ci|actions passes|passed|succeeds|green",
    "ci|actions|pipeline is|stays green|passing",
    "passes|pass|green in|on ci",
    "pr|mr is|was|gets merged|approved|open|opened|reviewed",
    "pull|merge request is|was merged|approved|open|opened|reviewed",
    "ticket is|was closed|resolved",
    "issue is|was closed",
    "is|are|was approved|signed by|off",
    "posted|announced|sent in|on|to slack|discord",
];
const LIVE_SYSTEMS: [&str; 8] = [
    "is|are|was|been deployed",
    "deployed|released|live|running|works|verified to|on|in production|staging|prod",
    "production|staging server|database|site|cluster|dashboard|logs is|are|has|shows|show|returns|responds",
    "published|uploaded|available to|on npm|pypi|crates.io|dockerhub|ghcr",
    "verified|validated|tested live",
    "live-verified",
    "validated|verified|proven with|in|by live",
    "live run|runs",
];

pub(super) fn remark(wording: &Wording) -> Option<Remark> {
    let words = words(&wording.unquoted);
    let (evidence, rewrite) = if let Some(phrase) = find_phrase(&words, &REMOTES) {
        (phrase, "what the tree must hold, such as: `<the command that CI runs>` exits 0; leave the rest to CI")
    } else if let Some(phrase) = find_phrase(&words, &LIVE_SYSTEMS) {
        (phrase, "`<a test that shows the same behaviour>` exits 0")
    } else if let Some(url) = fetched_url(&words) {
        (url, "<file> contains `<the URL>`, or a test against a local server")
    } else {
        (other_checkout(wording.text)?, "the same check on a fixture, with paths from the repository's root")
    };
    let message =
        format!("\"{}\" depends on state outside the repository, which the record cannot hold.", excerpt(&evidence));
    Some(Remark { message, rewrite: rewrite.into() })
}

/// Another machine's URL that is said to answer. One that a file merely mentions is text.
fn fetched_url(words: &[&str]) -> Option<String> {
    let is_local = |url: &str| ["//localhost", "//127.", "//0.0.0.0", "//[::1]"].iter().any(|host| url.contains(host));
    let at = words.iter().position(|word| word.starts_with("http") && word.contains("://") && !is_local(word))?;
    let answers = ["returns|responds|serves|resolves|loads|redirects", "is up|reachable|live"];
    find_phrase(&words[at..words.len().min(at + 3)], &answers).map(|_| words[at].into())
}

/// A path under somebody's home folder, or the repository in an opening such as "On owner/name:".
fn other_checkout(text: &str) -> Option<String> {
    let place = text.strip_prefix("On ").and_then(|rest| rest.split_once(": ")).map(|(place, _)| place);
    if let Some(name) =
        place.filter(|name| name.matches('/').count() == 1 && !name.contains([' ', '.']) && !name.starts_with('/'))
    {
        return Some(name.into());
    }
    let is_in_a_home =
        |word: &&str| (word.starts_with("/home/") || word.starts_with("/Users/")) && word.matches('/').count() > 2;
    text.split([' ', '`', '"', '\'']).find(is_in_a_home).map(Into::into)
}
