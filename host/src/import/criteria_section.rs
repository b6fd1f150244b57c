//! Reads a section that holds nothing but criteria. Each block is taken, refused by its line, or named as left out.

use std::mem;
use std::sync::LazyLock;

use anyhow::{Result, bail};
use regex::Regex;

use super::Imported;
use super::outline::{Block, Item, Paragraph, pattern};
use super::sections::{Section, joined, whole};
use super::wording::{self, Topic};

/// A longer lead-in is said once, with its whole list, and not before each item.
const MAX_REPEATED_BYTES: usize = 80;

/// A list item that Markdown does not take for one.
static STRAY_BULLET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([•◦▪●☐☑–—]|[-*+]?\[[ xX]?\]|[-*+]\s|(-|\d+[.)]\s*)[\p{L}`])|<li\b"));
static STEP: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^[*_]*(given|when|then|and|but)\b"));
static OUTCOME: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\bthen\b"));

pub struct CriteriaReader<'a> {
    pub found: &'a mut Imported,
    /// The number that a tool puts before each item.
    pub label: Option<&'a Regex>,
}

/// A paragraph that has been read, and that the next block may belong to.
#[derive(Default)]
struct Lead {
    text: String,
    /// Whether it leads into paragraphs too, and not only into a list or code.
    is_open: bool,
    /// The blocks that belong to it so far.
    rest: Vec<String>,
}

impl Lead {
    fn new(text: String) -> Lead {
        let is_open = !wording::says_nothing(&text) && (wording::ends_in_a_colon(&text) || wording::binds(&text));
        Lead { text, is_open, rest: Vec::new() }
    }

    fn take(&mut self) -> String {
        let Lead { text, rest, .. } = mem::take(self);
        joined(&text, &rest.join(" "))
    }
}

impl CriteriaReader<'_> {
    /// Takes a section whose heading announces criteria.
    pub fn section(&mut self, section: &Section) -> Result<()> {
        let title = wording::statement(&section.title);
        let criteria = match section.topic {
            Topic::OneCriterion => self.titled(section)?,
            _ if wording::binds(&title) || wording::negates(&title) => led(&title, self.contents(section)?),
            _ => match (self.contents(section)?, title.split_once(':')) {
                (criteria, Some((_, only))) if criteria.is_empty() && !wording::is_placeholder(only) => {
                    vec![only.into()]
                }
                (criteria, _) => criteria,
            },
        };
        self.found.criteria.extend(criteria);
        Ok(())
    }

    fn contents(&mut self, section: &Section) -> Result<Vec<String>> {
        let mut criteria = self.blocks(&section.blocks)?;
        // A lead-in may also stand before headings.
        let is_followed = matches!(section.blocks.last(), Some(Block::Paragraph(_))) && !section.parts.is_empty();
        let lead = criteria.pop_if(|last| is_followed && (wording::ends_in_a_colon(last) || wording::binds(last)));
        let mut below = Vec::new();
        for part in &section.parts {
            match part.topic {
                Topic::Excluded | Topic::Aside => self.found.leave_out(part.line, &part.title),
                _ if part.words() == "measurable outcomes" => {
                    let why = "the measurable outcomes are left out, since a repository does not show them";
                    self.found.warnings.push(format!("line {}: {why}", part.line));
                }
                Topic::Criteria if part.words().split(' ').count() <= 2 => below.extend(self.contents(part)?),
                _ => below.extend(self.titled(part)?),
            }
        }
        criteria.extend(led(&lead.unwrap_or_default(), below));
        Ok(criteria)
    }

    /// A heading among criteria leads into what is below it, or else is a criterion itself.
    fn titled(&mut self, section: &Section) -> Result<Vec<String>> {
        let title = wording::statement(&section.title);
        if section.words().starts_with("scenario") {
            return Ok(vec![joined(&title, &section.all_text())]);
        }
        let contents = self.contents(section)?;
        if contents.is_empty() && !title.is_empty() && (wording::says_nothing(&title) || section.topic.is_a_name()) {
            self.found.pass_over(section.line, "a heading with nothing below it");
            return Ok(contents);
        }
        Ok(led(&title, contents))
    }

    pub fn blocks(&mut self, blocks: &[Block]) -> Result<Vec<String>> {
        let (mut criteria, mut lead) = (Vec::new(), Lead::default());
        for run in blocks.chunk_by(|one, next| matches!((one, next), (Block::Item(_), Block::Item(_)))) {
            match &run[0] {
                Block::Item(_) => {
                    let items =
                        run.iter().filter_map(|block| if let Block::Item(it) = block { Some(it) } else { None });
                    let items = items.flat_map(|item| self.item(item)).collect();
                    criteria.extend(led(&lead.take(), with_steps_joined(items)));
                }
                Block::Paragraph(paragraph) | Block::Verbatim(paragraph) => match self.prose(paragraph)? {
                    text if text.is_empty() => {}
                    text if lead.is_open => lead.rest.push(text),
                    text => {
                        criteria.extend(alone(lead.take()));
                        lead = Lead::new(text);
                    }
                },
                Block::Code(code) if !lead.text.is_empty() => lead.rest.push(code.as_code()),
                Block::Code(code) => match criteria.last_mut().filter(|last| wording::ends_in_a_colon(last)) {
                    Some(last) => *last = joined(last, &code.as_code()),
                    None if code.lines.iter().all(|line| STRAY_BULLET.is_match(line)) => {
                        self.found.leave_out(code.line, "a list in fenced code");
                    }
                    None => criteria.push(format!("This holds: {}", wording::quoted(&code.lines.join(" ⏎ ")))),
                },
                Block::Alert { line } => self.found.leave_out(*line, "an alert"),
                Block::Heading { .. } | Block::Rule => {}
            }
        }
        criteria.extend(alone(lead.take()));
        Ok(with_steps_joined(criteria))
    }

    fn prose(&mut self, paragraph: &Paragraph) -> Result<String> {
        refuse_stray_items(paragraph, &STRAY_BULLET)?;
        let Paragraph { line, lines } = paragraph;
        if lines.iter().all(|text| wording::is_trailer(text)) {
            self.found.pass_over(*line, "a link or a signature");
            return Ok(String::new());
        }
        Ok(Some(lines.join(" ")).filter(|text| !wording::is_placeholder(text)).unwrap_or_default())
    }

    /// An item that leads into its sub-items is one criterion with them. Otherwise each is its own.
    pub fn item(&mut self, item: &Item) -> Vec<String> {
        let is_lead_in = wording::ends_in_a_colon(&item.text)
            || wording::binds(&item.text)
            || wording::negates(&item.text)
            || item.children.iter().any(|child| STEP.is_match(&child.text));
        let text = if is_lead_in { whole(item) } else { item.text.clone() };
        let text = self.label.map_or(text.as_str().into(), |label| label.replace(&text, ""));
        if text.contains("[NEEDS CLARIFICATION") {
            self.found.warnings.push(format!("line {}: the criterion still needs clarification", item.line));
        }
        let own = (!wording::is_placeholder(&text)).then(|| text.into_owned());
        own.into_iter().chain(item.children.iter().filter(|_| !is_lead_in).flat_map(|child| self.item(child))).collect()
    }
}

/// Fails on the first line that looks like an `item`, though Markdown takes it for none.
pub fn refuse_stray_items(Paragraph { line, lines }: &Paragraph, item: &Regex) -> Result<()> {
    let Some(at) = lines.iter().position(|text| item.is_match(text)) else { return Ok(()) };
    bail!("line {} is no item of a Markdown list; begin it with `- `, not indented, after a blank line", line + at)
}

/// Text that leads into no list is a criterion, unless it only announces some.
fn alone(text: String) -> Option<String> {
    Some(text).filter(|text| !(text.is_empty() || (wording::ends_in_a_colon(text) && wording::says_nothing(text))))
}

/// The criteria that `items` make after the words that lead into them.
pub fn led(lead: &str, items: Vec<String>) -> Vec<String> {
    if wording::says_nothing(lead) {
        items
    } else if items.is_empty() || wording::binds(lead) || lead.len() > MAX_REPEATED_BYTES {
        vec![joined(lead, &items.join("; "))]
    } else {
        items.iter().map(|item| joined(lead, item)).collect()
    }
}

/// "Given", "When" and "Then" on lines of their own are one criterion.
fn with_steps_joined(texts: Vec<String>) -> Vec<String> {
    let step = |text: &str| STEP.captures(text).map(|found| found[1].to_lowercase());
    let (mut criteria, mut last_step) = (Vec::<String>::new(), None::<String>);
    for text in texts {
        let this = step(&text);
        let goes_on = matches!(
            (last_step.as_deref(), this.as_deref()),
            (Some(_), Some("then" | "and" | "but")) | (Some("given"), Some("when"))
        );
        last_step = match this {
            Some(_) if OUTCOME.is_match(&text) => Some("then".into()),
            Some(this) if this == "and" || this == "but" => last_step,
            this => this,
        };
        match criteria.last_mut().filter(|_| goes_on) {
            Some(last) => *last += &format!(" {text}"),
            None => criteria.push(text),
        }
    }
    criteria
}
