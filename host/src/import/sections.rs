//! The blocks of a document as a tree of sections.

use std::iter::Peekable;

use super::outline::{BOLD, Block, Item, PLAIN, Paragraph};
use super::wording::{self, Topic};

/// A heading, the blocks up to the next one, and the sections below it.
pub struct Section {
    pub line: usize,
    pub level: u8,
    pub title: String,
    pub topic: Topic,
    pub blocks: Vec<Block>,
    pub parts: Vec<Section>,
}

impl Section {
    /// The whole document, which has no title.
    pub fn of(blocks: impl IntoIterator<Item = Block>) -> Section {
        Section::read(0, 0, String::new(), &mut blocks.into_iter().peekable())
    }

    fn read(line: usize, level: u8, title: String, rest: &mut Peekable<impl Iterator<Item = Block>>) -> Section {
        let mut section = Section { line, level, topic: Topic::of(&title), title, blocks: vec![], parts: vec![] };
        while let Some(block) = rest.next_if(|block| section.takes_in(block)) {
            match block {
                Block::Heading { line, level, title } => section.parts.push(Section::read(line, level, title, rest)),
                block => section.blocks.push(block),
            }
        }
        section
    }

    /// Lines that serve as headings have no levels. So criteria under one go on until a line names another topic.
    fn takes_in(&self, block: &Block) -> bool {
        let Block::Heading { level, title, .. } = block else { return true };
        match self.topic {
            Topic::Criteria if self.level >= BOLD && *level >= BOLD => {
                !title.is_empty() && !Topic::of(title).is_a_name()
            }
            _ => *level > self.level && self.level < BOLD,
        }
    }

    /// It and all sections below it, in the document's order.
    pub fn all(&self) -> Vec<&Section> {
        [self].into_iter().chain(self.parts.iter().flat_map(Section::all)).collect()
    }

    pub fn words(&self) -> String {
        wording::words(&self.title)
    }

    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.blocks.iter().filter_map(|block| if let Block::Item(item) = block { Some(item) } else { None })
    }

    /// What follows the colon in a title that begins with `label`.
    pub fn named(&self, label: &str) -> Option<&str> {
        let (before, name) = self.title.split_once(':')?;
        (wording::words(before).split(' ').next() == Some(label)).then(|| name.trim())
    }

    /// The text of its own blocks, on one line.
    pub fn text(&self) -> String {
        let parts = self.blocks.iter().map(|block| match block {
            Block::Paragraph(paragraph) | Block::Verbatim(paragraph) => paragraph.lines.join(" "),
            Block::Code(code) => code.as_code(),
            Block::Item(item) => whole(item),
            Block::Heading { .. } | Block::Alert { .. } | Block::Rule => String::new(),
        });
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    }

    /// The same, with the sections below it and their titles.
    pub fn all_text(&self) -> String {
        let below = self.parts.iter().map(|part| joined(&wording::statement(&part.title), &part.all_text()));
        [self.text()].into_iter().chain(below).collect::<Vec<_>>().join(" ").trim().into()
    }
}

/// An item with all that is nested in it.
pub fn whole(item: &Item) -> String {
    joined(&item.text, &item.children.iter().map(whole).collect::<Vec<_>>().join("; "))
}

/// `rest` after the words that lead into it. Where those may turn it round, it is quoted, so that it is not checked alone.
pub fn joined(lead: &str, rest: &str) -> String {
    if lead.is_empty() || rest.is_empty() {
        return [lead, rest].concat();
    }
    let joint = if lead.trim_end_matches(['*', '_']).ends_with([':', '.', '!', '?', ',']) { "" } else { ":" };
    let rest = if wording::binds(lead) || wording::negates(lead) { wording::quoted(rest) } else { rest.into() };
    format!("{lead}{joint} {rest}")
}

/// People also head a part with a line in bold, or with a plain line that names it.
pub fn with_informal_headings(block: Block) -> Vec<Block> {
    let Block::Paragraph(Paragraph { line, lines }) = block else { return vec![block] };
    let mut blocks = Vec::new();
    for (line, text) in (line..).zip(lines) {
        let (heading, rest) = split_heading(&text);
        blocks.extend(heading.map(|(level, title)| Block::Heading { line, level, title: title.into() }));
        match blocks.last_mut() {
            _ if rest.is_empty() => {}
            Some(Block::Paragraph(paragraph)) => paragraph.lines.push(rest.into()),
            _ => blocks.push(Block::Paragraph(Paragraph { line, lines: vec![rest.into()] })),
        }
    }
    blocks
}

/// The heading that a line is or begins with, by its level and title, and the rest of the line.
fn split_heading(text: &str) -> (Option<(u8, &str)>, &str) {
    let is_title = |text: &str| text.split(' ').count() <= 3 && Topic::of(text) == Topic::Criteria;
    match text.split_once(':').map(|(label, rest)| (label, rest.trim_start_matches(['*', '_']).trim())) {
        Some((label, rest)) if is_title(label) && !rest.is_empty() => {
            (Some((PLAIN, label)), rest.strip_suffix("**").filter(|it| !it.contains("**")).unwrap_or(rest))
        }
        _ if wording::is_in_bold(text) => (Some((BOLD, text)), ""),
        _ if is_title(text) || (wording::ends_in_a_colon(text) && Topic::of(text) != Topic::Unknown) => {
            (Some((PLAIN, text)), "")
        }
        _ => (None, text),
    }
}
