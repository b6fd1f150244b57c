//! A Markdown document as a flat run of headings, paragraphs and list items, in their source text.
//!
//! Front matter and comments are left out. A quotation counts as its contents, and a row of a table as an item.

use std::mem;
use std::ops::Range;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

/// The level of a line in bold, or a `<summary>`, that serves as a heading.
pub const BOLD: u8 = 7;
/// The level of a plain line that serves as one.
pub const PLAIN: u8 = 8;
const MAX_DEPTH: usize = 32;

pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

static FRONT_MATTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A\s*---[ \t]*\n(\w+:(?s:.*?)\n)---[ \t]*\n"));
static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*m"));
static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<!--.*?(-->|\z)"));
static HTML_HEADING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?is)<(?:h([1-6])|summary)\b[^>]*>(.*?)</(?:h[1-6]|summary)>|</details>"));
static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"<[^>]*>"));
static MARKER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(?:[-*+]|\d+[.)])\s*"));
/// Tools put all kinds of marks in a box. spec-kit's `[P]` and a footnote's number are none.
static BOX: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\[\s?([^\]\dP]\x{fe0f}?)?\s?\](\*\s|\s|$)|^\[ \]"));
static QUOTE_MARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^ {0,3}> ?"));
static ALERT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*>\s*\[!\w+\]"));

#[derive(Clone)]
pub enum Block {
    Heading {
        line: usize,
        level: u8,
        title: String,
    },
    Paragraph(Paragraph),
    Item(Item),
    /// Indented code or HTML. Either may be a list that was mistyped.
    Verbatim(Paragraph),
    /// Fenced code.
    Code(Paragraph),
    /// One of GitHub's alerts, such as `> [!NOTE]`.
    Alert {
        line: usize,
    },
    /// A horizontal line.
    Rule,
}

#[derive(Clone)]
pub struct Paragraph {
    pub line: usize,
    pub lines: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Item {
    pub line: usize,
    /// On one line, without the list's marker and the box.
    pub text: String,
    pub has_box: bool,
    /// Kiro's `[ ]*`.
    pub is_optional: bool,
    pub children: Vec<Item>,
}

impl Paragraph {
    /// Its lines as code on one line.
    pub fn as_code(&self) -> String {
        let span = |line: &String| {
            let longest = line.split(|c| c != '`').map(str::len).max().unwrap_or_default();
            let (fence, padding) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
            format!("{fence}{padding}{line}{padding}{fence}")
        };
        self.lines.iter().map(span).collect::<Vec<_>>().join(" ⏎ ")
    }
}

pub struct Outline {
    pub front_matter: String,
    pub blocks: Vec<Block>,
}

/// An item whose end has not come yet.
struct OpenItem {
    item: Item,
    /// Where its text goes on.
    resumes_at: usize,
}

struct Reader<'a> {
    source: &'a str,
    /// How many lines of the document come before `source`.
    lines_before: usize,
    line_ends: Vec<usize>,
    blocks: Vec<Block>,
    open: Vec<OpenItem>,
}

impl Outline {
    pub fn parse(text: &str) -> Result<Self> {
        // Text that is pasted from a web page has no-break spaces, after which a dash begins no item.
        // Text from a terminal has colour codes, after which it begins none either.
        let text = COLOUR.replace_all(text, "").replace(['\u{a0}', '\u{202f}'], " ").replace('\u{200b}', "");
        let front_matter = FRONT_MATTER.find(&text).map_or("", |found| found.as_str());
        let source = "\n".repeat(front_matter.matches('\n').count()) + &text[front_matter.len()..];
        Ok(Self { front_matter: front_matter.into(), blocks: Reader::read(&source, 0, 0)? })
    }
}

impl Reader<'_> {
    /// `depth` counts the quotations around `source`.
    fn read(source: &str, lines_before: usize, depth: usize) -> Result<Vec<Block>> {
        let line_ends = memchr::memchr_iter(b'\n', source.as_bytes()).collect();
        let mut reader = Reader { source, lines_before, line_ends, blocks: Vec::new(), open: Vec::new() };
        let (mut quoted_until, mut titles, mut cells) = (0, Vec::new(), Vec::new());
        for (event, range) in Parser::new_ext(source, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                _ if range.start < quoted_until => {}
                Event::Start(Tag::Item) => reader.open_item(range)?,
                event if !reader.open.is_empty() => reader.within_item(&event, range),
                Event::Start(Tag::BlockQuote(_)) => {
                    quoted_until = range.end;
                    reader.quotation(range, depth)?;
                }
                Event::Start(Tag::TableCell) => cells.push(COMMENT.replace_all(&source[range], "").trim().to_owned()),
                Event::End(TagEnd::TableHead) => titles = mem::take(&mut cells),
                Event::End(TagEnd::TableRow) => reader.row(&titles, &mem::take(&mut cells), reader.line(range.start)),
                Event::Rule => reader.blocks.push(Block::Rule),
                Event::Start(tag) => reader.block(&tag, range),
                _ => {}
            }
        }
        Ok(reader.blocks)
    }

    fn line(&self, offset: usize) -> usize {
        self.lines_before + self.line_ends.partition_point(|&end| end < offset) + 1
    }

    fn block(&mut self, tag: &Tag, range: Range<usize>) {
        let (line, text) = (self.line(range.start), COMMENT.replace_all(&self.source[range.clone()], ""));
        match tag {
            Tag::Heading { level, .. } => {
                let title = lines(text.trim().trim_matches(['#', '=', '-'])).join(" ");
                self.blocks.push(Block::Heading { line, level: *level as u8, title });
            }
            Tag::Paragraph => self.blocks.push(Block::Paragraph(Paragraph { line, lines: lines(&text) })),
            Tag::CodeBlock(CodeBlockKind::Fenced(_)) => self.blocks.push(Block::Code(self.code(range))),
            Tag::CodeBlock(_) => self.blocks.push(Block::Verbatim(Paragraph { line, lines: lines(&text) })),
            Tag::HtmlBlock => {
                self.blocks.extend(HTML_HEADING.captures_iter(&text).map(|found| Block::Heading {
                    line,
                    level: found.get(1).and_then(|level| level.as_str().parse().ok()).unwrap_or(BOLD),
                    title: lines(&TAG.replace_all(found.get(2).map_or("", |title| title.as_str()), "")).join(" "),
                }));
                let rest = HTML_HEADING.replace_all(&text, "");
                if !TAG.replace_all(&rest, "").trim().is_empty() {
                    self.blocks.push(Block::Verbatim(Paragraph { line, lines: lines(&rest) }));
                }
            }
            _ => {}
        }
    }

    fn code(&self, range: Range<usize>) -> Paragraph {
        let mut code = lines(&self.source[range.clone()]).split_off(1);
        code.pop_if(|last| last.len() >= 3 && last.chars().all(|c| matches!(c, '`' | '~')));
        Paragraph { line: self.line(range.start), lines: code }
    }

    /// Each cell follows the title of its column, unless there is only one.
    fn row(&mut self, titles: &[String], cells: &[String], line: usize) {
        let labelled = titles.iter().zip(cells).filter(|(_, cell)| !cell.is_empty()).map(|(title, cell)| {
            if titles.len() == 1 || title.is_empty() { cell.clone() } else { format!("{title}: {cell}") }
        });
        self.blocks.push(Block::Item(Item { line, text: labelled.collect::<Vec<_>>().join(" | "), ..Item::default() }));
    }

    fn quotation(&mut self, range: Range<usize>, depth: usize) -> Result<()> {
        let (line, quoted) = (self.line(range.start), &self.source[range]);
        ensure!(depth < MAX_DEPTH, "line {line}: quotations are nested more than {MAX_DEPTH} deep");
        if ALERT.is_match(quoted) {
            self.blocks.push(Block::Alert { line });
            return Ok(());
        }
        // A quoted heading does not end the section that quotes it.
        let within = Reader::read(&QUOTE_MARK.replace_all(quoted, ""), line - 1, depth + 1)?;
        self.blocks.extend(within.into_iter().map(|block| match block {
            Block::Heading { line, title, .. } => Block::Heading { line, level: BOLD, title },
            block => block,
        }));
        Ok(())
    }

    fn open_item(&mut self, range: Range<usize>) -> Result<()> {
        // An item's range may begin with the end of the line before it.
        let marker = MARKER.find(&self.source[range.clone()]).map_or("", |marker| marker.as_str());
        let line = self.line(range.start + marker.trim_end().len());
        ensure!(self.open.len() < MAX_DEPTH, "line {line}: lists are nested more than {MAX_DEPTH} deep");
        self.open.push(OpenItem { item: Item { line, ..Item::default() }, resumes_at: range.start + marker.len() });
        Ok(())
    }

    fn within_item(&mut self, event: &Event, range: Range<usize>) {
        match event {
            Event::Start(Tag::List(_)) => self.leave_out(range),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                let code = self.code(range.clone()).as_code();
                self.leave_out(range);
                self.open.last_mut().into_iter().for_each(|open| open.item.text += &format!("({code})\n"));
            }
            Event::InlineHtml(_) | Event::Start(Tag::HtmlBlock) => {
                for comment in COMMENT.find_iter(&self.source[range.clone()]) {
                    self.leave_out(range.start + comment.start()..range.start + comment.end());
                }
            }
            Event::End(TagEnd::Item) => {
                self.leave_out(range.end..range.end);
                self.close_item();
            }
            _ => {}
        }
    }

    /// Gives the open item its text up to `range`, and goes on after it.
    fn leave_out(&mut self, range: Range<usize>) {
        let Some(open) = self.open.last_mut() else { return };
        let kept = self.source.get(open.resumes_at..range.start).unwrap_or_default();
        open.item.text.extend([kept, "\n"]);
        open.resumes_at = open.resumes_at.max(range.end);
    }

    fn close_item(&mut self) {
        let Some(OpenItem { mut item, .. }) = self.open.pop() else { return };
        let text = lines(&item.text).join(" ");
        let tick = BOX.find(&text).map_or("", |tick| tick.as_str());
        (item.has_box, item.is_optional) = (!tick.is_empty(), tick.contains('*'));
        item.text = text[tick.len()..].trim_start().into();
        match self.open.last_mut() {
            Some(parent) => parent.item.children.push(item),
            None => self.blocks.push(Block::Item(item)),
        }
    }
}

fn lines(text: &str) -> Vec<String> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(Into::into).collect()
}
