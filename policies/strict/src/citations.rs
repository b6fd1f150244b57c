//! Checks the paths and line numbers in a piece of evidence.

use std::ops::Range;

use gitreins_policy::Side;

use crate::detail::{Detail, REMOVAL_WORDS, has_word, is_one_of, words};
use crate::matching::escaped;
use crate::record::Record;

/// Endings that make a word a file's name even when there is no such file.
const EXTENSIONS: &str = "py|pyi|rs|go|js|jsx|mjs|cjs|ts|tsx|vue|svelte|java|kt|kts|scala|swift|c|h|cc|cpp|hpp|cs|rb|\
    php|ex|exs|hs|lua|dart|zig|sh|bash|ps1|sql|proto|wit|tf|md|mdx|rst|txt|adoc|html|css|scss|json|yaml|yml|toml|\
    ini|cfg|conf|xml|csv|lock|gradle|ipynb";
/// Before a colon and a number, these make a host and a port.
const DOMAINS: &str = "com|org|net|io|dev|app|ai|co|edu|gov|test|lan|svc";
const BARE_NAMES: &str = "Makefile|Dockerfile|Gemfile|Justfile|README|CHANGELOG|LICENSE";
const PRODUCTS: &str = "node.js|vue.js|next.js|nuxt.js|react.js|express.js|nest.js|three.js|d3.js|chart.js|angular.js";
/// Before a dot, these make an attribute such as `response.json`, not a file.
const RECEIVERS: &str = "self|this|response|resp|res|request|req|r|args|obj|os|sys";
const DELETIONS: &[&str] =
    &["was deleted", "is deleted", "was removed", "is removed", "is gone", "no longer exists", "does not exist"];
/// The judge keeps these on disk, and out of every snapshot.
const JUDGES_FILES: [&str; 3] = [".gitreins/tasks.yaml", ".gitreins/history", ".gitreins/usage.jsonl"];
/// The most files that one short name, such as `mod.rs`, is taken to mean.
const MAX_NAMESAKES: usize = 200;

/// A file that the evidence names.
pub struct Cited {
    /// Where the evidence names it.
    pub span: Range<usize>,
    pub side: Side,
    pub path: String,
}

pub struct Citations {
    pub files: Vec<Cited>,
    pub confirmed: bool,
}

/// A word that may be a path.
struct Mention<'a> {
    name: &'a str,
    /// The name and its line numbers.
    span: Range<usize>,
    lines: Vec<Lines>,
    /// It is the end of a longer quote, which is a citation only if all of it is a path.
    ends_a_quote: bool,
}

#[derive(Clone, Copy)]
struct Lines {
    first: u32,
    last: u32,
}

impl Lines {
    /// A range may run one past the end, where editors show an empty line.
    fn fit(self, count: u32) -> bool {
        (1..=count).contains(&self.first) && self.last <= count + 1
    }
}

pub fn check(record: &Record, detail: &Detail, criterion: &Detail) -> Result<Citations, String> {
    let mut found = Citations { files: Vec::new(), confirmed: false };
    let mut unknown = Vec::new();
    let looks_back =
        [detail, criterion].iter().any(|text| has_word(&text.prose, REMOVAL_WORDS) || text.prose.contains("HEAD"));
    for mention in mentions(detail) {
        let denied = detail.denies(&mention.span);
        let mut side = Side::Snapshot;
        let mut paths = resolve(record, side, detail, &mention);
        if mention.ends_a_quote {
            paths.retain(|path| path.contains(' ') || path.contains(['[', '(']));
        } else if paths.is_empty() && (denied || looks_back || detail.recalls(&mention.span)) {
            side = Side::Base;
            paths = resolve(record, side, detail, &mention);
            found.confirmed |= denied && looks_like_a_file(&mention) && criterion.text.contains(mention.name);
        } else if paths.iter().any(|path| path == mention.name) && is_said_to_be_deleted(detail, &mention) {
            return Err(format!("{} still exists", mention.name));
        }
        if paths.is_empty() {
            let is_an_argument = ["('", "(\""].iter().any(|open| detail.text[..mention.span.start].ends_with(open));
            let is_the_judges = JUDGES_FILES.iter().any(|start| mention.name.starts_with(start))
                && !criterion.text.contains(mention.name);
            let excused =
                mention.ends_a_quote || is_an_argument || is_the_judges || (denied && mention.lines.is_empty());
            unknown.extend((!excused && looks_like_a_file(&mention)).then_some(mention));
            continue;
        }
        let files: Vec<_> = paths.into_iter().map(|path| Cited { span: mention.span.clone(), side, path }).collect();
        // `grep -c` prints a count where a line number would stand.
        if !mention.lines.is_empty() && !was_printed(record, &detail.text[mention.span.clone()]) {
            check_lines(record, &files, &mention.lines)?;
        }
        found.confirmed = true;
        found.files.extend(files);
    }
    if let Some(phantom) = unknown.iter().find(|mention| !is_named_by_the_work(record, mention, &found.files)) {
        return Err(format!("there is no {} in the work", phantom.name));
    }
    if let [file] = &found.files[..]
        && file.side == Side::Snapshot
        && says_the_file_is_deleted(detail)
    {
        return Err(format!("{} still exists", file.path));
    }
    check_lines(record, &found.files, &loose_lines(&detail.prose))?;
    Ok(found)
}

/// Each range must fit one of the files.
fn check_lines(record: &Record, files: &[Cited], lines: &[Lines]) -> Result<(), String> {
    let highest = lines.iter().map(|lines| lines.last).max().unwrap_or(0);
    let count = |file: &Cited| record.line_count(file.side, &file.path, highest);
    let misfit = lines.iter().find(|lines| !files.iter().any(|file| lines.fit(count(file))));
    match (misfit, files.first()) {
        (Some(Lines { first: 0, .. }), Some(file)) => Err(format!("{} has no line 0", file.path)),
        (Some(lines), Some(file)) => {
            Err(format!("{} has {} lines, so there is no line {}", file.path, count(file), lines.last))
        }
        _ => Ok(()),
    }
}

fn is_path_character(c: char) -> bool {
    c.is_alphanumeric() || "_./\\-+@~*".contains(c)
}

/// A path inside a longer quote is part of the quote, and is checked with it.
fn mentions<'a>(detail: &Detail<'a>) -> Vec<Mention<'a>> {
    let text = detail.text;
    let (mut mentions, mut at) = (Vec::new(), 0);
    while let Some(offset) = text[at..].find(is_path_character) {
        let start = at + offset;
        at = text[start..].find(|c| !is_path_character(c)).map_or(text.len(), |length| start + length);
        if text[at..].starts_with("://") {
            at = text[at..].find(char::is_whitespace).map_or(text.len(), |length| at + length);
            continue;
        }
        // "a.py/b.py" names two files.
        let pair =
            text[start..at].split_once('/').filter(|(first, second)| has_extension(first) && !second.contains('/'));
        let end = pair.map_or(at, |(first, _)| start + first.len());
        at = at.min(end + 1);
        mentions.extend(mention(detail, start, end));
    }
    mentions
}

fn has_extension(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(stem, extension)| !stem.is_empty() && is_one_of(extension, EXTENSIONS))
}

/// The word from `start` to `at`, if it has the shape of a path.
fn mention<'a>(detail: &Detail<'a>, start: usize, at: usize) -> Option<Mention<'a>> {
    let text = detail.text;
    let word = &text[start..at];
    let start = start + if word.starts_with("**") && !word.starts_with("**/") { 2 } else { 0 };
    let name = text[start..at].trim_end_matches("**").trim_end_matches(['.', '-']).trim_end_matches("**");
    let (lines, length) = attached_lines(&text[at..]);
    let span = start..if lines.is_empty() { start + name.len() } else { at + length };
    let quote = detail.quotes.iter().find(|quote| quote.contains(&start));
    // A test's id and a line of grep's output start with a citation.
    let leads = text[at..].starts_with("::") || !lines.is_empty();
    let in_longer_quote = quote.is_some_and(|quote| span.end < quote.end && !(leads && quote.start == start));
    let ends_a_quote = quote.is_some_and(|quote| quote.start < start);
    let is_call = text[at..].starts_with('(') && lines.is_empty();
    let has_shape = name.contains(['.', '/', '\\']) || !lines.is_empty() || is_one_of(name, BARE_NAMES);
    let is_path = has_shape && name.contains(char::is_alphabetic) && !is_call && !name.contains('*');
    (is_path && !in_longer_quote).then_some(Mention { name, span, lines, ends_a_quote })
}

/// Reads `:6`, `:6-9,12`, `#L6-L9`, `(line 6)` or ` at lines 6 to 9` after a path, with its length.
fn attached_lines(after: &str) -> (Vec<Lines>, usize) {
    let rest = after.trim_start_matches(['`', '"', '\'', '*']);
    let worded = || {
        let rest = rest.trim_start_matches([' ', ',', '(', ':']);
        let rest = rest.strip_prefix("at ").or(rest.strip_prefix("on ")).unwrap_or(rest);
        after_line_word(rest).or(rest.strip_prefix('L').filter(|rest| number(rest).is_some()))
    };
    let marked = rest.strip_prefix([':', '#']).filter(|rest| number(rest).is_some());
    marked.or_else(worded).map_or((Vec::new(), 0), |rest| {
        let (lines, rest) = ranges(rest);
        (lines, after.len() - rest.len())
    })
}

fn after_line_word(text: &str) -> Option<&str> {
    ["lines ", "line ", "Lines ", "Line "].iter().find_map(|word| text.strip_prefix(word))
}

/// Line numbers that stand apart from any path, as in "line 6 of calc.py" and "also at :44-50".
fn loose_lines(prose: &str) -> Vec<Lines> {
    let starts = prose.match_indices([' ', '(']).map(|(at, _)| &prose[at + 1..]).chain([prose]);
    let ranged = |rest: &str| {
        let after_colon = rest.strip_prefix(':').map(ranges).map(|(lines, _)| lines);
        // A lone `:8080` is as likely to be a port.
        let after_colon = after_colon.filter(|lines| lines.iter().all(|lines| lines.last > lines.first));
        after_line_word(rest).map(|rest| ranges(rest).0).or(after_colon)
    };
    starts.filter_map(ranged).flatten().collect()
}

fn ranges(mut text: &str) -> (Vec<Lines>, &str) {
    let mut lines = Vec::new();
    let mut next = Some(text);
    while let Some((first, rest)) = next.and_then(number) {
        let dash = ["-", "–", "..", " to "].iter().find_map(|dash| rest.strip_prefix(dash));
        let (last, rest) = dash.and_then(number).unwrap_or((first, rest));
        lines.push(Lines { first, last: last.max(first) });
        let listed = [", ", " and "].iter().find_map(|joint| rest.strip_prefix(joint)).filter(|next| is_a_line(next));
        (text, next) = (rest, listed.or(rest.strip_prefix(',')));
    }
    (lines, text)
}

/// Tells "lines 6 and 9." from "line 6 and 9 tests".
fn is_a_line(text: &str) -> bool {
    number(text).is_some_and(|(_, rest)| {
        rest.is_empty()
            || rest.starts_with([')', ',', ':', ';', '-', '.'])
            || rest.starts_with(" of ")
            || rest.starts_with(" in ")
    })
}

fn number(text: &str) -> Option<(u32, &str)> {
    let text = text.strip_prefix('L').unwrap_or(text);
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    (rest.len() < text.len()).then(|| (text[..text.len() - rest.len()].parse().unwrap_or(u32::MAX), rest))
}

/// The files or the folder that a mention can mean.
fn resolve(record: &Record, side: Side, detail: &Detail, mention: &Mention) -> Vec<String> {
    let name = mention.name.replace('\\', "/");
    let name = name.trim_start_matches("./").trim_end_matches('/');
    let exists = |path: &&str| !path.is_empty() && !path.starts_with('/') && record.run.kind(side, path).is_some();
    let from_diff = name.strip_prefix("a/").or(name.strip_prefix("b/"));
    if let Some(path) = [Some(name), from_diff].into_iter().flatten().find(exists) {
        return vec![path.into()];
    }
    let written = detail.text[..mention.span.start].to_owned() + name;
    let fits = |path: &&String| match path.strip_suffix(name) {
        // The path may hold spaces or brackets, which cut the mention short.
        Some(head) => written.ends_with(&path[head.rfind('/').map_or(0, |slash| slash + 1)..]),
        None if name.starts_with('/') => name.strip_suffix(path.as_str()).is_some_and(|head| head.ends_with('/')),
        None if mention.name.ends_with('/') => path.contains(&format!("/{name}/")),
        None => is_one_of(name, BARE_NAMES) && path.split('.').next() == Some(name),
    };
    if name.is_empty() {
        return Vec::new();
    }
    record.paths(side).iter().filter(fits).take(MAX_NAMESAKES).cloned().collect()
}

/// Tells `ops.py` from `os.path`, `Node.js`, `e.g.`, `and/or`, `/api/v1` and `localhost:80`.
fn looks_like_a_file(mention: &Mention) -> bool {
    let Mention { name, lines, .. } = mention;
    let base = name.rsplit(['/', '\\']).next().unwrap_or(name);
    let (stem, extension) = base.rsplit_once('.').unwrap_or_default();
    let known = has_extension(base);
    if !lines.is_empty() {
        let is_host =
            !name.contains('/') && (extension.len() > 4 || stem.contains('.') || is_one_of(extension, DOMAINS));
        return known || is_one_of(base, BARE_NAMES) || (extension.starts_with(char::is_lowercase) && !is_host);
    }
    let outside = name.starts_with(['/', '~']) || name.starts_with("..") || name.contains(".com/");
    let other_meaning =
        is_one_of(&name.to_ascii_lowercase(), PRODUCTS) || (base == *name && is_one_of(stem, RECEIVERS));
    (known || name.ends_with('/')) && !outside && !other_meaning
}

fn is_said_to_be_deleted(detail: &Detail, mention: &Mention) -> bool {
    let (before, after) = (detail.before(&mention.span), detail.after(&mention.span).join(" "));
    // In "the TODO in calc.py was removed", the file is not the subject.
    let is_subject = before.iter().all(|word| is_one_of(word, "the|file|old|module"));
    let said = |deletion: &&str| after.strip_prefix(deletion).is_some_and(|rest| !rest.starts_with(" from"));
    is_subject && mention.lines.is_empty() && DELETIONS.iter().any(said)
}

/// As in "The file is deleted; old.py".
fn says_the_file_is_deleted(detail: &Detail) -> bool {
    let opening = words(&detail.prose[detail.sentence(0)]).join(" ");
    opening.trim_start_matches("the ").strip_prefix("file ").is_some_and(|rest| DELETIONS.contains(&rest))
}

/// Whether a command printed a place such as `calc.py:6`, and was not just given it.
fn was_printed(record: &Record, place: &str) -> bool {
    let ends_it = |text: &str| text.split(place).skip(1).any(|rest| !rest.starts_with(char::is_numeric));
    record.commands().any(|it| ends_it(&it.step.output) && !it.step.call.arguments.contains(place))
}

/// A file that the code writes or a command makes is no phantom, though it confirms nothing.
fn is_named_by_the_work(record: &Record, mention: &Mention, files: &[Cited]) -> bool {
    let succeeded = || record.commands().map(|output| &output.step).filter(|step| step.exit_code == Some(0));
    match mention.lines.first() {
        Some(lines) => was_printed(record, &format!("{}:{}", mention.name, lines.first)),
        None => {
            files.iter().any(|file| record.matches(file.side, &file.path, &escaped(mention.name)))
                || succeeded()
                    .any(|step| step.output.contains(mention.name) || step.call.arguments.contains(mention.name))
        }
    }
}
