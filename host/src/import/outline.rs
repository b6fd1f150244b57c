//! A Markdown document as a flat run of headings, paragraphs and list items, in their source text.
//!
//! Front matter and comments are left out.

use std::ops::Range;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

/// The level of a line in bold, or a `<summary>`, that serves as a heading.
pub const BOLD: u8 = 7;
/// The level of a plain line that serves as one.
pub const PLAIN: u8 = 8;
const MAX_LIST_DEPTH: usize = 32;

pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

static FRONT_MATTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A\s*---[ \t]*\n(\w+:(?s:.*?)\n)---[ \t]*\n"));
static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<!--.*?(-->|\z)"));
static HTML_HEADING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?is)<(?:h([1-6])|summary)\b[^>]*>(.*?)</(?:h[1-6]|summary)>|</details>"));
static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"<[^>]*>"));
static MARKER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(?:[-*+]|\d+[.)])\s*"));
static BOX: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\[\s?[xX~-]?\s?\](\*\s|\s|$)|^\[ \]"));

pub enum Block {
    Heading {
        level: u8,
        title: String,
    },
    Paragraph(Paragraph),
    Item(Item),
    /// Indented code or HTML. Either may be a list that was mistyped.
    Verbatim(Paragraph),
    /// A quotation or fenced code.
    Quoted {
        line: usize,
    },
}

pub struct Paragraph {
    pub line: usize,
    pub lines: Vec<String>,
}

#[derive(Default)]
pub struct Item {
    pub line: usize,
    /// On one line, without the list's marker and the box.
    pub text: String,
    pub has_box: bool,
    /// Kiro's `[ ]*`.
    pub is_optional: bool,
    pub had_fenced_code: bool,
    pub children: Vec<Item>,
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
    line_ends: Vec<usize>,
    blocks: Vec<Block>,
    open: Vec<OpenItem>,
}

impl Outline {
    pub fn parse(text: &str) -> Result<Self> {
        // Text that is pasted from a web page has no-break spaces, after which a dash begins no item.
        let text = text.replace('\u{a0}', " ");
        let front_matter = FRONT_MATTER.find(&text).map_or("", |found| found.as_str());
        let source = "\n".repeat(front_matter.matches('\n').count()) + &text[front_matter.len()..];
        let line_ends = memchr::memchr_iter(b'\n', source.as_bytes()).collect();
        let mut reader = Reader { source: &source, line_ends, blocks: Vec::new(), open: Vec::new() };
        let mut quoted_until = 0;
        for (event, range) in Parser::new_ext(&source, Options::empty()).into_offset_iter() {
            match event {
                _ if range.start < quoted_until => {}
                Event::Start(Tag::Item) => reader.open_item(range)?,
                event if !reader.open.is_empty() => reader.within_item(&event, range),
                Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                    reader.blocks.push(Block::Quoted { line: reader.line(range.start) });
                    quoted_until = range.end;
                }
                Event::Start(tag) => reader.block(&tag, range),
                _ => {}
            }
        }
        Ok(Self { front_matter: front_matter.into(), blocks: reader.blocks })
    }
}

impl Reader<'_> {
    fn line(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset) + 1
    }

    fn block(&mut self, tag: &Tag, range: Range<usize>) {
        let (line, text) = (self.line(range.start), COMMENT.replace_all(&self.source[range], ""));
        match tag {
            Tag::Heading { level, .. } => {
                let title = text.trim().trim_matches(['#', '=', '-']).trim().into();
                self.blocks.push(Block::Heading { level: *level as u8, title });
            }
            Tag::Paragraph => self.blocks.push(Block::Paragraph(Paragraph { line, lines: lines(&text) })),
            Tag::CodeBlock(_) => self.blocks.push(Block::Verbatim(Paragraph { line, lines: lines(&text) })),
            Tag::HtmlBlock => {
                self.blocks.extend(HTML_HEADING.captures_iter(&text).map(|found| Block::Heading {
                    level: found.get(1).and_then(|level| level.as_str().parse().ok()).unwrap_or(BOLD),
                    title: found.get(2).map_or("", |title| title.as_str()).into(),
                }));
                let rest = HTML_HEADING.replace_all(&text, "");
                if !TAG.replace_all(&rest, "").trim().is_empty() {
                    self.blocks.push(Block::Verbatim(Paragraph { line, lines: lines(&rest) }));
                }
            }
            _ => {}
        }
    }

    fn open_item(&mut self, range: Range<usize>) -> Result<()> {
        // An item's range may begin with the end of the line before it.
        let marker = MARKER.find(&self.source[range.clone()]).map_or("", |marker| marker.as_str());
        let line = self.line(range.start + marker.trim_end().len());
        ensure!(self.open.len() < MAX_LIST_DEPTH, "line {line}: lists are nested more than {MAX_LIST_DEPTH} deep");
        self.open.push(OpenItem { item: Item { line, ..Item::default() }, resumes_at: range.start + marker.len() });
        Ok(())
    }

    fn within_item(&mut self, event: &Event, range: Range<usize>) {
        match event {
            Event::Start(Tag::List(_)) => self.leave_out(range),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                self.leave_out(range);
                self.open.last_mut().into_iter().for_each(|open| open.item.had_fenced_code = true);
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
