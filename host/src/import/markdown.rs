//! Which parts of a Markdown document are criteria, by the layouts of bodies and of the spec tools.

use std::sync::LazyLock;

use anyhow::{Result, bail};
use regex::Regex;

use super::Imported;
use super::outline::{BOLD, Block, Item, Outline, PLAIN, Paragraph, pattern};

/// These two match a heading's [`words`].
static CRITERIA_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    let phrase =
        "acceptance (criteria|criterion|criterias|scenarios?|tests|checklist)|success criteria|definition of done";
    pattern(&format!(r"^({phrase})\b|^\w+ ({phrase})$|^(acceptance|criteria|acs?|dod|done when|done criteria)$"))
});
static ASIDE_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(out of scope|not in scope|non goals?|(implementation |technical )?notes?|(pr |reviewer )?checklist)$")
});
static TAG_OR_ASIDE: LazyLock<Regex> = LazyLock::new(|| pattern(r"<[^>]*>|\([^)]*\)|^\s*:\w+:"));
static IN_BOLD: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\W*(\*\*[^*]+\*\*|__[^_]+__):?$"));
/// A list item that Markdown does not take for one.
static STRAY_BULLET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([•◦▪●☐☑–—]|[-*+]?\[[ xX]?\]|[-*+]\s|(-|\d+[.)]\s*)[\p{L}`])|<li\b"));

static BACKLOG_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^#\d+\s+"));
static REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\**N?FR-\d"));
static REQUIREMENT_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(\*\*N?FR-\d+\w*(\*\*:?|:\*\*)|N?FR-\d+\w*:?)\s*"));
static SPEC_KIT_TASK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(\*\*|\[)?T\d{3,}[a-z]?[\]*:.]*\s+(\[(P|US\d+)\]\s*)*"));
static CLAUSE_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\d+(\.\d+)*\.?\s+"));

const QUOTED: &str = "a quotation or fenced code";

/// A heading and the blocks up to the next one of any level.
struct Section {
    level: u8,
    title: String,
    words: String,
    /// Whether it lies under a heading such as "Acceptance criteria".
    has_criteria: bool,
    blocks: Vec<Block>,
}

impl Section {
    fn items(&self) -> impl Iterator<Item = &Item> {
        self.blocks.iter().filter_map(|block| if let Block::Item(item) = block { Some(item) } else { None })
    }

    /// What follows the colon in a title that begins with `label`.
    fn named(&self, label: &str) -> Option<&str> {
        let (before, name) = self.title.split_once(':')?;
        (words(before).split(' ').next() == Some(label)).then(|| name.trim())
    }

    /// All of its text on one line.
    fn text(&self) -> String {
        let parts = self.blocks.iter().map(|block| match block {
            Block::Heading { title, .. } => title.clone(),
            Block::Paragraph(paragraph) | Block::Verbatim(paragraph) => paragraph.lines.join(" "),
            Block::Item(item) => whole(item),
            Block::Quoted { .. } => String::new(),
        });
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

/// The criteria of a document. In a spec tool's `tasks.md`, the numbered tasks are the criteria.
pub fn criteria(text: &str, is_task_list: bool) -> Result<Imported> {
    let Outline { front_matter, blocks } = Outline::parse(text)?;
    let mut found = Imported::default();
    if is_open_spec(&blocks) {
        found.open_spec(&sections(blocks.into_iter()))?;
        return Ok(found);
    }

    let sections = sections(blocks.into_iter().flat_map(with_informal_headings));
    let has_heading = |start: &str| sections.iter().any(|section| section.words.starts_with(start));
    let is_spec_kit = has_heading("functional requirements")
        || sections
            .iter()
            .flat_map(Section::items)
            .any(|item| item.text.starts_with("**") && REQUIREMENT.is_match(&item.text));
    let is_kiro_bug = has_heading("expected behavio") && has_heading("unchanged behavio");
    let is_backlog = text.contains(":BEGIN -->") || front_matter.lines().any(|line| line.starts_with("id:"));
    let mut follows_criteria = false;
    for section in &sections {
        let is_wanted = ["expected behavio", "unchanged behavio"].iter().any(|start| section.words.starts_with(start));
        if is_spec_kit && section.words == "measurable outcomes" {
            found.warnings.push("the measurable outcomes are left out, since a repository does not show them".into());
        } else if section.has_criteria {
            found.list(section, is_backlog.then_some(&*BACKLOG_NUMBER))?;
        } else if is_kiro_bug && is_wanted {
            found.clauses(section);
        } else if is_task_list {
            section.items().for_each(|item| found.task(item, true));
        } else if is_spec_kit {
            found.requirements(section);
        } else if follows_criteria && section.level >= BOLD {
            // Such a line may have been meant to divide the criteria, and not to end them.
            let list = format!("the list under {}", section.title);
            section.items().take(1).for_each(|item| found.leave_out(item.line, &list));
        }
        follows_criteria = section.has_criteria;
    }
    if found.criteria.is_empty() {
        sections.iter().flat_map(Section::items).for_each(|item| found.task(item, false));
    }
    Ok(found)
}

/// The criteria of a field that holds nothing else: each item of a list, and each other line.
pub fn unheaded(text: &str) -> Result<Imported> {
    let mut found = Imported::default();
    for block in Outline::parse(text)?.blocks.into_iter().flat_map(with_informal_headings) {
        match block {
            Block::Heading { .. } => {}
            Block::Paragraph(paragraph) | Block::Verbatim(paragraph) => found.criteria.extend(paragraph.lines),
            Block::Quoted { line } => found.leave_out(line, QUOTED),
            Block::Item(item) => found.item(&item, None),
        }
    }
    Ok(found)
}

impl Imported {
    /// A criterion that is dropped in silence would let work pass without it.
    fn leave_out(&mut self, line: usize, what: &str) {
        self.warnings.push(format!("line {line}: {what} is left out"));
    }

    fn list(&mut self, section: &Section, label: Option<&Regex>) -> Result<()> {
        for block in &section.blocks {
            match block {
                Block::Item(item) => self.item(item, label),
                Block::Paragraph(Paragraph { line, lines }) | Block::Verbatim(Paragraph { line, lines }) => {
                    if let Some(at) = lines.iter().position(|text| STRAY_BULLET.is_match(text)) {
                        bail!(
                            "line {} is no item of a Markdown list; begin it with `- `, not indented, after a blank line",
                            line + at
                        );
                    }
                    self.leave_out(*line, "text that is in no list");
                }
                Block::Quoted { line } => self.leave_out(*line, QUOTED),
                Block::Heading { .. } => {}
            }
        }
        Ok(())
    }

    /// An item that ends in a colon is one criterion with its sub-items. Otherwise each is its own.
    fn item(&mut self, item: &Item, label: Option<&Regex>) {
        let is_lead_in = item.text.trim_end_matches(['*', '_']).ends_with(':');
        let text = if is_lead_in { whole(item) } else { item.text.clone() };
        let text = label.map_or(text.as_str().into(), |label| label.replace(&text, ""));
        if item.had_fenced_code {
            self.warnings.push(format!("line {}: the fenced code is no part of the criterion", item.line));
        }
        if text.contains("[NEEDS CLARIFICATION") {
            self.warnings.push(format!("line {}: the criterion still needs clarification", item.line));
        }
        self.criteria.push(text.into());
        if !is_lead_in {
            item.children.iter().for_each(|child| self.item(child, label));
        }
    }

    /// Kiro's bug specs number their clauses `2.1`, which makes no list.
    fn clauses(&mut self, section: &Section) {
        for block in &section.blocks {
            match block {
                Block::Item(item) => self.item(item, Some(&CLAUSE_NUMBER)),
                Block::Paragraph(paragraph) | Block::Verbatim(paragraph) => {
                    self.numbered(paragraph, &CLAUSE_NUMBER, &CLAUSE_NUMBER);
                }
                Block::Quoted { line } => self.leave_out(*line, QUOTED),
                Block::Heading { .. } => {}
            }
        }
    }

    /// Each run of lines that begins with `start`, less its `label`.
    fn numbered(&mut self, paragraph: &Paragraph, start: &Regex, label: &Regex) {
        let runs = paragraph.lines.chunk_by(|_, next| !start.is_match(next)).map(|lines| lines.join(" "));
        self.criteria.extend(runs.filter(|run| start.is_match(run)).map(|run| label.replace(&run, "").into()));
    }

    /// spec-kit's `FR-001`, which may head a section, a paragraph or an item.
    fn requirements(&mut self, section: &Section) {
        if REQUIREMENT.is_match(&section.title) {
            let title = REQUIREMENT_NUMBER.replace(&section.title, "");
            return self.criteria.push(format!("{title} {}", section.text()));
        }
        for block in &section.blocks {
            match block {
                Block::Item(item) => {
                    let before = self.criteria.len();
                    self.requirement(item);
                    if self.criteria.len() == before && section.words.starts_with("functional requirements") {
                        self.leave_out(item.line, "a requirement with no number");
                    }
                }
                Block::Paragraph(paragraph) => self.numbered(paragraph, &REQUIREMENT, &REQUIREMENT_NUMBER),
                _ => {}
            }
        }
    }

    fn requirement(&mut self, item: &Item) {
        if REQUIREMENT.is_match(&item.text) {
            self.item(item, Some(&REQUIREMENT_NUMBER));
        } else {
            item.children.iter().for_each(|child| self.requirement(child));
        }
    }

    fn task(&mut self, item: &Item, is_task_list: bool) {
        if item.is_optional {
            return;
        }
        let number = SPEC_KIT_TASK.find(&item.text).or(CLAUSE_NUMBER.find(&item.text).filter(|_| is_task_list));
        match number {
            _ if !item.has_box => {}
            Some(number) => self.criteria.push(item.text[number.end()..].into()),
            None => self.leave_out(item.line, "a task without a number"),
        }
        item.children.iter().for_each(|child| self.task(child, is_task_list));
    }

    /// Each requirement's sentence, and each of its scenarios under the requirement's name.
    fn open_spec(&mut self, sections: &[Section]) -> Result<()> {
        let (mut is_dropped, mut requirement) = (false, None);
        for section in sections {
            let scenario = section.named("scenario");
            if section.level <= 2 {
                is_dropped = matches!(&*section.words, "removed requirements" | "renamed requirements");
                self.warnings.extend(is_dropped.then(|| format!("the {} are left out", section.words)));
            }
            let is_within = scenario.is_some() || section.level > 3;
            if !is_within {
                requirement = section.named("requirement");
            }
            match requirement {
                _ if is_dropped => continue,
                Some(_) if !is_within => self.criteria.push(section.text()),
                Some(name) => {
                    self.criteria.push(format!("{name} ({}): {}", scenario.unwrap_or(&section.title), section.text()));
                }
                None if scenario.is_some() => self.criteria.push(format!("{}: {}", section.title, section.text())),
                None if section.has_criteria => {
                    self.list(section, None)?;
                    continue;
                }
                None => continue,
            }
            for block in &section.blocks {
                if let Block::Quoted { line } = block {
                    self.leave_out(*line, QUOTED);
                }
            }
        }
        Ok(())
    }
}

/// Whether a `### Requirement: NAME` has a scenario for its next heading.
fn is_open_spec(blocks: &[Block]) -> bool {
    let heading = |block: &Block| match block {
        Block::Heading { level, title } => Some((*level, title.to_lowercase())),
        _ => None,
    };
    blocks.iter().filter_map(heading).collect::<Vec<_>>().windows(2).any(|pair| match pair {
        [(3, first), (4, next)] => first.starts_with("requirement:") && !CRITERIA_HEADING.is_match(&words(next)),
        _ => false,
    })
}

/// An item with all that is nested in it.
fn whole(item: &Item) -> String {
    let children: Vec<_> = item.children.iter().map(whole).collect();
    format!("{} {}", item.text, children.join("; ")).trim().into()
}

/// A title in lower case, without markup, numbering and remarks in parentheses.
fn words(title: &str) -> String {
    let bare = TAG_OR_ASIDE.replace_all(title, " ").to_lowercase();
    let words = bare.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.skip_while(|word| word.starts_with(|c: char| c.is_ascii_digit())).collect::<Vec<_>>().join(" ")
}

/// People also head a list with a line in bold, or one that ends in a colon.
fn with_informal_headings(block: Block) -> Vec<Block> {
    let Block::Paragraph(Paragraph { line, lines }) = block else { return vec![block] };
    let level = |text: &str| {
        let is_title = || text.split(' ').count() <= 3 && CRITERIA_HEADING.is_match(&words(text));
        if IN_BOLD.is_match(text) { Some(BOLD) } else { (text.ends_with(':') || is_title()).then_some(PLAIN) }
    };
    let (mut blocks, mut line) = (Vec::new(), line);
    for run in lines.chunk_by(|text, next| level(text).is_none() && level(next).is_none()) {
        blocks.push(match level(&run[0]) {
            Some(level) => Block::Heading { level, title: run[0].clone() },
            None => Block::Paragraph(Paragraph { line, lines: run.into() }),
        });
        line += run.len();
    }
    blocks
}

fn sections(blocks: impl Iterator<Item = Block>) -> Vec<Section> {
    let preamble =
        Section { level: 0, title: String::new(), words: String::new(), has_criteria: false, blocks: vec![] };
    // The level of each heading that is still open, and whether it has criteria.
    let (mut sections, mut open) = (vec![preamble], Vec::<(u8, bool)>::new());
    for block in blocks {
        let Block::Heading { level, title } = block else {
            let last = sections.len() - 1;
            sections[last].blocks.push(block);
            continue;
        };
        let words = words(&title);
        open.retain(|&(outer, _)| outer < level);
        let inherits = open.last().is_some_and(|&(_, has_criteria)| has_criteria) && !ASIDE_HEADING.is_match(&words);
        let has_criteria = inherits || CRITERIA_HEADING.is_match(&words);
        open.push((level, has_criteria));
        sections.push(Section { level, title, words, has_criteria, blocks: Vec::new() });
    }
    sections
}
