//! Keeps printed text from being taken for a command by a CI runner, which reads the log as it is written.

/// Puts a backslash before `::` at the start of a line (GitHub, Gitea), and before the bracket of `##[`, `##vso[` or
/// `##teamcity[`, which count anywhere in a line.
pub fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let words = line.trim_start();
        safe.push_str(&line[..line.len() - words.len()]);
        safe.extend(words.starts_with("::").then_some('\\'));
        safe.push_str(&with_brackets(words, "\\["));
    }
    safe
}

/// The same for one line of JSON, whose value stays what it was.
pub fn escaped_json(line: &str) -> String {
    with_brackets(line, "\\u005b")
}

fn with_brackets(text: &str, bracket: &str) -> String {
    let opens_a_command = |before: &&str| before.trim_end_matches(|c: char| c.is_ascii_alphabetic()).ends_with("##");
    let parts = text.split_inclusive('[').map(|part| match part.strip_suffix('[').filter(opens_a_command) {
        Some(before) => [before, bracket],
        None => [part, ""],
    });
    parts.flatten().collect()
}
