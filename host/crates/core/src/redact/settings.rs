//! Finds the names and values on a line of a settings file, whatever its format: JSON, YAML, TOML, ini, HCL, XML or code.

use std::ops::Range;

use super::assignments::name_before;

/// Where a value stands on its line.
pub struct Setting {
    /// Empty, and at the value's start, if it has no name.
    pub name: Range<usize>,
    pub value: Range<usize>,
}

/// Every reading of `line` that gives a value. They may overlap.
pub fn on_line(line: &str) -> Vec<Setting> {
    let mut found = quoted(line);
    found.extend(elements(line));
    found.extend(unquoted(line));
    found
}

/// The place of `part`, which is a slice of `line`.
pub fn place(line: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - line.as_ptr().addr();
    start..start + part.len()
}

/// Strings in quotes, other than keys.
fn quoted(line: &str) -> Vec<Setting> {
    let (bytes, mut found, mut from) = (line.as_bytes(), Vec::new(), 0);
    while let Some(open) = memchr::memchr2(b'"', b'\'', &bytes[from..]).map(|at| from + at) {
        let mut quotes = memchr::memchr_iter(bytes[open], &bytes[open + 1..]).map(|at| open + 1 + at);
        let Some(close) = quotes.find(|&at| bytes[at - 1] != b'\\') else { break };
        from = close + 1;
        if !line[from..].trim_start().starts_with([':', '=']) {
            let before = line[..open].trim_end();
            let assigned = ["=>", ":=", "=", ":"].into_iter().find_map(|operator| before.strip_suffix(operator));
            let name = assigned.map_or(open + 1..open + 1, |before| place(line, name_before(before)));
            found.push(Setting { name, value: open + 1..close });
        }
    }
    found
}

/// `<name>value</name>`.
fn elements(line: &str) -> impl Iterator<Item = Setting> {
    line.split("</").take(line.matches("</").count()).filter_map(move |before| {
        let (tag, value) = before.rsplit_once('>')?;
        Some(Setting { name: place(line, name_before(tag)), value: place(line, value.trim()) })
    })
}

/// `name = value` or `name: value`, also in a comment or a list, and a word that is alone on its line.
fn unquoted(line: &str) -> Option<Setting> {
    let text = line.trim_start_matches([' ', '\t', '#', ';']).trim_start_matches("- ").trim_start_matches("export ");
    let text = text.split(" #").next()?.trim();
    let is_one_word = |words: &str| !words.trim_end().contains(char::is_whitespace);
    let assignment = ["=", ": "].into_iter().filter_map(|it| text.split_once(it)).find(|(name, _)| is_one_word(name));
    match assignment.map(|(name, value)| (name_before(name), value.trim_start())) {
        Some((_, value)) if value.starts_with(['"', '\'']) => None,
        Some((name, value)) if !value.trim_start_matches('=').is_empty() => {
            Some(Setting { name: place(line, name), value: place(line, value) })
        }
        _ => is_one_word(text).then(|| Setting { name: place(line, &text[..0]), value: place(line, text) }),
    }
}

/// The name in YAML's `name: >` or `name: |`, whose value is on the lines below.
pub fn block_name(line: &str) -> Option<&str> {
    let before = line.trim_end().trim_end_matches(['-', '+']).strip_suffix(['>', '|'])?;
    before.trim_end().strip_suffix(':').map(name_before)
}

/// The last field of `host:port:database:user:password`, as `.pgpass` has it.
pub fn postgres_password(line: &str) -> Option<Range<usize>> {
    let [_, port, _, _, password] = Vec::from_iter(line.splitn(5, ':'))[..] else { return None };
    let is_an_entry = (port == "*" || port.parse::<u16>().is_ok()) && !line.contains(char::is_whitespace);
    is_an_entry.then(|| place(line, password))
}

/// Whether the line is made of pairs such as `login NAME` and `password WORD`, and so is no sentence.
pub fn is_of_a_netrc(line: &str) -> bool {
    let mut names = line.split_whitespace().skip_while(|word| *word == "default").step_by(2);
    names.all(|name| ["machine", "login", "password", "account"].contains(&name))
}
