//! Titles and criteria are sentences, and people do not quote them. YAML would cut `fixes #12` short, take
//! `add: sums` for a mapping and refuse a leading backtick. So each is put in quotes before the file is parsed.
//!
//! The result has the same lines as the file, and is only ever read: the user's own lines are not rewritten.

use std::collections::HashSet;

use crate::config::criteria::{TEXT_KEYS, WHEN};
use crate::yaml::{self, Node, after_dash, has_content, indent, quotation_end};

pub struct Prose {
    /// The file with its sentences quoted.
    pub text: String,
    /// The lines of sentences of which YAML would take the end for a comment.
    kept_comments: HashSet<usize>,
}

impl Prose {
    /// For the tasks file.
    pub fn quote(text: &str) -> Self {
        Self::quote_under(text, "tasks", |scan, line, key, _| _ = scan.list(line, key, Scan::task))
    }

    /// For the config, with its one list of criteria.
    pub fn quote_criteria(text: &str) -> Self {
        let walk = |scan: &mut Scan, line, key, value| _ = scan.criteria(line, key, value, Scan::team_criterion);
        let mut prose = Self::quote_under(text, "criteria", walk);
        if !text.ends_with('\n') {
            // A line break could become part of a command in a last block, and so of the gate's digest.
            prose.text.pop();
        }
        prose
    }

    /// `walk` gets the line of the top-level `key`, its column and its value's.
    fn quote_under(text: &str, key: &str, walk: fn(&mut Scan, usize, usize, usize)) -> Self {
        let names = |sign| text.split([' ', '\n', ',', '[', ']']).filter_map(move |word| word.strip_prefix(sign));
        let anchors: HashSet<&str> = names('&').collect();
        let mut scan = Scan {
            lines: text.lines().collect(),
            aliases: names('*').filter(|name| anchors.contains(name)).collect(),
            quoted: Vec::new(),
        };
        if let Some((line, column, value)) = scan.top_level(key) {
            walk(&mut scan, line, column, value);
        }
        let mut prose = Self { text: String::with_capacity(text.len()), kept_comments: HashSet::new() };
        let mut sentences = scan.quoted.into_iter().peekable();
        let mut replaced_until = 0;
        for (at, line) in scan.lines.into_iter().enumerate() {
            if let Some(sentence) = sentences.next_if(|sentence| sentence.line == at) {
                prose.kept_comments.extend(sentence.has_comment.then_some(at + 1));
                prose.text.extend([&line[..sentence.column], sentence.key]);
                prose.text += Node::from(sentence.text.as_str()).to_yaml(0).trim_end_matches('\n');
                replaced_until = sentence.end;
            } else if at >= replaced_until {
                prose.text += line;
            }
            prose.text.push('\n');
        }
        prose
    }

    pub fn kept_a_comment(&self, line: usize) -> bool {
        self.kept_comments.contains(&line)
    }
}

/// The column of the value, if `key:` stands at `column`.
fn after_key(line: &str, column: usize, key: &str) -> Option<usize> {
    let quotes = ['"', '\''];
    let rest = line[column..].trim_start_matches(quotes).strip_prefix(key)?;
    let rest = rest.trim_start_matches(quotes).trim_start().strip_prefix(':')?;
    let value = rest.trim_start();
    (rest.is_empty() || value.len() < rest.len()).then_some(line.len() - value.len())
}

/// A value from `column` of `line` up to the line `end`, and the text that it stands for.
struct Sentence {
    line: usize,
    column: usize,
    end: usize,
    text: String,
    has_comment: bool,
    /// What goes before it, where it stands beside `when` with no key of its own.
    key: &'static str,
}

/// Walks the file by its indentation. What it does not recognise, it leaves to the parser.
struct Scan<'a> {
    lines: Vec<&'a str>,
    /// Names used with both `&` and `*`. Any other is a sentence's own first word, as in `&str is accepted`.
    aliases: HashSet<&'a str>,
    quoted: Vec<Sentence>,
}

impl Scan<'_> {
    /// The first line with content, from `line` on.
    fn next_content(&self, line: usize) -> Option<usize> {
        (line..self.lines.len()).find(|&at| has_content(self.lines[at]))
    }

    /// The line after the last one that continues `line`, by being indented beyond `parent`.
    fn block_end(&self, line: usize, parent: usize) -> usize {
        let mut end = line + 1;
        while let Some(next) = self.next_content(end).filter(|&next| indent(self.lines[next]) > parent) {
            end = next + 1;
        }
        end
    }

    /// Calls `each` with the line, the dash's column and the value's column of each item of a list that begins
    /// after `line`. Gives the line after the list.
    fn list(&mut self, line: usize, parent: usize, each: fn(&mut Self, usize, usize, usize)) -> usize {
        let mut end = line + 1;
        while let Some(item) = self.next_content(end)
            && let Some(column) = after_dash(self.lines[item])
            && let dash = indent(self.lines[item])
            && dash >= parent
        {
            each(self, item, dash, column);
            end = self.block_end(item, dash);
        }
        end
    }

    fn top_level(&self, key: &str) -> Option<(usize, usize, usize)> {
        let top = indent(self.lines.iter().find(|line| has_content(line) && !line.starts_with(['-', '%']))?);
        let mut outermost = self.lines.iter().enumerate().filter(|(_, line)| indent(line) == top);
        outermost.find_map(|(at, line)| Some((at, top, after_key(line, top, key)?)))
    }

    fn task(&mut self, first: usize, dash: usize, column: usize) {
        let end = self.block_end(first, dash);
        let keys_below = self.is_empty(&self.lines[first][column..]);
        let mut next = if keys_below { self.next_content(first + 1) } else { Some(first) };
        while let Some(line) = next.filter(|&line| line < end) {
            let text = self.lines[line];
            let key = if line == first { column } else { indent(text) };
            let mut after = self.block_end(line, key);
            if let Some(value) = after_key(text, key, "title") {
                self.title(line, key, value);
            } else if let Some(value) = after_key(text, key, "criteria") {
                after = after.max(self.criteria(line, key, value, Self::sentence));
            }
            next = self.next_content(after);
        }
    }

    /// Whether nothing but an anchor or a comment follows on the line.
    fn is_empty(&self, value: &str) -> bool {
        let anchored = value.strip_prefix('&').map(|rest| rest.split_once(' ').map_or("", |(_, rest)| rest));
        !has_content(anchored.unwrap_or(value))
    }

    /// A title decides nothing, so what looks like a comment after it is one.
    fn title(&mut self, line: usize, key: usize, column: usize) {
        let found = self.quoted.len();
        self.sentence(line, key, column);
        if let Some(Sentence { text, .. }) = self.quoted.get_mut(found) {
            text.truncate(text.find(" # ").map_or(text.len(), |at| text[..at].trim_end().len()));
        }
    }

    fn criteria(&mut self, line: usize, key: usize, column: usize, each: fn(&mut Self, usize, usize, usize)) -> usize {
        let value = &self.lines[line][column..];
        let below = self.next_content(line + 1).map(|next| self.lines[next]).unwrap_or_default();
        if self.is_empty(value) && after_dash(below).is_some() {
            return self.list(line, key, each);
        }
        let start = if self.is_empty(value) { below.trim_start() } else { value };
        if !start.starts_with('[') {
            self.sentence(line, key, column);
        }
        line + 1
    }

    /// An item of the config's list: a sentence, or an entry with that and `when`.
    fn team_criterion(&mut self, first: usize, dash: usize, column: usize) {
        let (end, start) = (self.block_end(first, dash), &self.lines[first][column..]);
        if start.starts_with('{') && start.contains("when") {
            return;
        }
        let keys_below = self.is_empty(start);
        let column = self.next_content(first + 1).filter(|_| keys_below).map_or(column, |at| indent(self.lines[at]));
        let starts_a_key = |&at: &usize| match at == first {
            true => !keys_below,
            false => {
                has_content(self.lines[at]) && indent(self.lines[at]) == column && after_dash(self.lines[at]).is_none()
            }
        };
        let keys: Vec<usize> = (first..end).filter(starts_a_key).collect();
        let value_of = |at: usize, key| after_key(self.lines[at], column, key);
        // `when: the user logs in` is a line of a sentence.
        let names_paths = |&at: &usize| {
            let value = value_of(at, WHEN).map(|value| self.lines[at][value..].split(" #").next().unwrap_or_default());
            value.is_some_and(|value| {
                value.starts_with(['[', '#']) || value.split(',').all(|it| !it.trim().contains(' '))
            })
        };
        let when = keys.iter().copied().find(names_paths);
        let text = keys.iter().find_map(|&at| Some((at, TEXT_KEYS.iter().find_map(|key| value_of(at, key))?)));
        match (text, when) {
            (Some((line, value)), _) if when.is_some() || line == keys[0] => self.sentence(line, column, value),
            (_, Some(when)) if when != keys[0] => {
                let text = fold(self.lines[keys[0]][column..].trim_end(), &self.lines[keys[0] + 1..when]);
                let text = if text.starts_with(['"', '\'']) && is_one_quotation(&text) { unquoted(text) } else { text };
                self.quoted.push(Sentence {
                    line: keys[0],
                    column,
                    end: when,
                    text,
                    has_comment: false,
                    key: "text: ",
                });
            }
            (_, Some(_)) => {}
            (_, None) => self.sentence(first, dash, self.lines[first].len() - start.len()),
        }
    }

    fn sentence(&mut self, mut line: usize, parent: usize, mut column: usize) {
        let mut end = self.block_end(line, parent);
        let mut value = self.lines[line][column..].trim_end();
        if value.is_empty() || value == "#" || value.starts_with("# ") {
            let Some(below) = self.next_content(line + 1).filter(|&below| below < end) else { return };
            (line, column) = (below, indent(self.lines[below]));
            value = self.lines[line][column..].trim_end();
        }
        // `#12` at the start of a wrapped line carries the sentence on.
        while self.lines.get(end).is_some_and(|next| indent(next) > parent && is_reference(next)) {
            end += 1;
        }
        let rest = &self.lines[line + 1..end];
        if self.is_yaml(value, rest) {
            return;
        }
        let typed = fold(value, rest);
        let decoded = rewritten_pair(value, rest, &typed);
        let has_comment = decoded.is_none() && (typed.starts_with('#') || typed.contains(" #"));
        self.quoted.push(Sentence { line, column, end, text: decoded.unwrap_or(typed), has_comment, key: "" });
    }

    /// Whether the value is YAML on purpose.
    fn is_yaml(&self, value: &str, rest: &[&str]) -> bool {
        let (word, after) = value.split_once(' ').unwrap_or((value, ""));
        match value.chars().next() {
            Some('|' | '>') => !has_content(after) && word[1..].chars().all(|c| "+-123456789".contains(c)),
            Some('&') => self.aliases.contains(&word[1..]),
            Some('*') => self.aliases.contains(&word[1..]) && !has_content(after),
            Some('!') => word == "!!str",
            Some('"' | '\'') => is_one_quotation(&[&[value], rest].concat().join("\n")),
            _ => rest.is_empty() && matches!(value, "~" | "null"),
        }
    }
}

fn unquoted(text: String) -> String {
    yaml::parse("", &text).ok().and_then(|node| node.scalar().map(String::from)).unwrap_or(text)
}

/// Whether a line that YAML takes for a comment begins with the likes of `#12`.
fn is_reference(line: &str) -> bool {
    line.trim_start().strip_prefix('#').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// Joins lines as YAML joins those of a plain scalar.
fn fold(first: &str, rest: &[&str]) -> String {
    let mut text = first.to_owned();
    for line in rest.iter().map(|line| line.trim_matches([' ', '\t'])) {
        if line.is_empty() {
            text.push('\n');
        } else if has_content(line) || is_reference(line) {
            text += if text.ends_with('\n') { "" } else { " " };
            text += line;
        }
    }
    text
}

/// Whether the opening quote closes at the end, unlike that of `"--help" lists the flags`. One that never closes
/// counts too, since the parser has the better complaint.
fn is_one_quotation(text: &str) -> bool {
    quotation_end(text).is_none_or(|end| !text[end..].lines().any(has_content))
}

/// gitreins reads `add: sums` as a mapping and writes it back as one, with escapes for what is not ASCII. Those are
/// its spelling and not the author's, so they are decoded.
fn rewritten_pair(value: &str, rest: &[&str], typed: &str) -> Option<String> {
    let escaped = typed.contains('"') && ["\\u", "\\U", "\\x", "\\ "].iter().any(|escape| typed.contains(escape));
    if !(escaped || value.starts_with("? ") || typed.ends_with('\'') && typed.contains(": '") && !rest.is_empty()) {
        return None;
    }
    let margin = rest.iter().filter(|line| has_content(line)).map(|line| indent(line)).min().unwrap_or(0);
    let margin = if value.starts_with("? ") { margin } else { 0 };
    let pair = yaml::parse("", &format!("{}{value}\n{}\n", " ".repeat(margin), rest.join("\n"))).ok()?;
    let [(before, after)] = pair.pairs() else { return None };
    let cut_short = after.ends_at_comment();
    (!cut_short).then_some(format!("{}: {}", before.scalar()?, after.scalar()?))
}
