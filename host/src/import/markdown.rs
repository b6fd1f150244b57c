//! Which parts of a Markdown document are criteria.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::criteria_section::CriteriaReader;
use super::outline::{BOLD, Block, Item, Outline, Paragraph, pattern};
use super::sections::{Section, with_informal_headings};
use super::wording::{self, Topic};
use super::{Imported, spec_tools};

static BACKLOG_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^#\d+\s+"));

pub struct Document {
    root: Section,
    layout: Layout,
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Body,
    Backlog,
    OpenSpec,
    SpecKit,
    KiroBug,
    TaskList,
}

impl Document {
    pub fn parse(text: &str) -> Result<Document> {
        let Outline { front_matter, blocks } = Outline::parse(text)?;
        let root = Section::of(blocks.clone());
        if spec_tools::is_open_spec(&root) {
            return Ok(Document { root, layout: Layout::OpenSpec });
        }
        let root = Section::of(blocks.into_iter().flat_map(with_informal_headings));
        let has_heading = |start| root.all().iter().any(|section| section.words().starts_with(start));
        let layout = if text.contains(":BEGIN -->") {
            Layout::Backlog
        } else if has_heading("expected behavio") && has_heading("unchanged behavio") {
            Layout::KiroBug
        } else if spec_tools::is_spec_kit(&root) {
            Layout::SpecKit
        } else if front_matter.lines().any(|line| line.starts_with("id:")) {
            Layout::Backlog
        } else {
            Layout::Body
        };
        Ok(Document { root, layout })
    }

    /// In a spec tool's `tasks.md`, the tasks are the criteria.
    pub fn criteria(&self, is_task_list: bool) -> Result<Imported> {
        let mut found = Imported::default();
        match self.layout {
            Layout::OpenSpec if !is_task_list => found.open_spec(&self.root)?,
            layout => found.take(&self.root, if is_task_list { Layout::TaskList } else { layout })?,
        }
        if found.criteria.is_empty() && !is_task_list && spec_tools::has_numbered_tasks(&self.root) {
            return self.criteria(true);
        }
        if found.criteria.is_empty() {
            for section in self.root.all() {
                let lists_work = matches!(section.words().as_str(), "requirements" | "tasks" | "todo" | "to do");
                if lists_work && section.items().any(|item| item.has_box) {
                    found.tasks(section)?;
                }
            }
        }
        Ok(found)
    }

    /// Whether its only criteria are a definition of done, which a template gives to every pull request.
    pub fn has_only_a_definition_of_done(&self) -> bool {
        let sections = self.root.all();
        let headings = sections.iter().filter(|section| matches!(section.topic, Topic::Criteria | Topic::OneCriterion));
        let names: Vec<String> = headings.map(|section| section.words()).collect();
        !names.is_empty() && names.iter().all(|name| name.contains("definition of done") || name == "dod")
    }

    /// The steps of a pull request's test plan. What follows a horizontal line there is a footer, unless it has a box.
    pub fn test_plan(&self) -> Result<Imported> {
        let mut found = Imported::default();
        for plan in self.root.all().into_iter().filter(|section| section.topic == Topic::TestPlan) {
            let mut blocks = flattened(plan);
            let footer = blocks.iter().position(|block| matches!(block, Block::Rule)).unwrap_or(blocks.len());
            let last_box = blocks.iter().rposition(|block| matches!(block, Block::Item(item) if item.has_box));
            blocks.truncate(footer.max(last_box.map_or(0, |place| place + 1)));
            let mut steps = Section::of(blocks);
            steps.parts.retain(|part| part.topic != Topic::OtherPart);
            CriteriaReader { found: &mut found, label: None }.section(&steps)?;
        }
        if found.criteria.is_empty() {
            for item in self.root.all().into_iter().filter_map(|section| section.items().find(|item| item.has_box)) {
                found.pass_over(item.line, "a list of boxes under no heading of criteria");
            }
        }
        Ok(found)
    }

    /// All of its text on one line.
    pub fn text(&self) -> String {
        self.root.all_text()
    }

    /// A warning for a body that closes an issue, where nobody has fetched that.
    pub fn unread_issue(&self) -> Option<String> {
        let text = self.text();
        Some(format!("it closes {}, which was not read", wording::closed_issue(&text)?))
    }
}

/// The criteria of a field that holds nothing else: each item of a list, and each other line.
pub fn unheaded(text: &str) -> Result<Imported> {
    let blocks =
        Outline::parse(text)?.blocks.into_iter().flat_map(with_informal_headings).flat_map(|block| match block {
            Block::Paragraph(Paragraph { line, lines }) => {
                let each = (line..).zip(lines).map(|(line, text)| match wording::ends_in_a_colon(&text) {
                    true => Block::Paragraph(Paragraph { line, lines: vec![text] }),
                    false => Block::Item(Item { line, text, ..Item::default() }),
                });
                each.collect()
            }
            block => vec![block],
        });
    let mut found = Imported::default();
    CriteriaReader { found: &mut found, label: None }.section(&Section::of(blocks))?;
    Ok(found)
}

/// The blocks within a section, with the headings among them.
fn flattened(section: &Section) -> Vec<Block> {
    let below = section.parts.iter().flat_map(|part| {
        let heading = Block::Heading { line: part.line, level: part.level, title: part.title.clone() };
        [heading].into_iter().chain(flattened(part))
    });
    section.blocks.iter().cloned().chain(below).collect()
}

impl Imported {
    fn take(&mut self, section: &Section, layout: Layout) -> Result<()> {
        let is_wanted = || ["expected behavio", "unchanged behavio"].iter().any(|it| section.words().starts_with(it));
        match (section.topic, layout) {
            (Topic::Criteria | Topic::OneCriterion, _) => {
                let label = (layout == Layout::Backlog).then_some(&*BACKLOG_NUMBER);
                return CriteriaReader { found: self, label }.section(section);
            }
            (Topic::Excluded, Layout::TaskList) => {
                self.leave_out(section.line, &section.title);
                return Ok(());
            }
            (_, Layout::TaskList) => self.tasks(section)?,
            (_, Layout::KiroBug) if is_wanted() => self.clauses(section)?,
            (_, Layout::SpecKit) if section.words().contains("functional requirements") => {
                return self.functional_requirements(section);
            }
            (_, Layout::SpecKit) => self.requirements(section, false),
            _ => {}
        }
        let mut follows_criteria = false;
        for part in &section.parts {
            // Such a line may have been meant to divide the criteria, and not to end them.
            if follows_criteria && part.level >= BOLD && part.topic != Topic::Criteria && layout != Layout::TaskList {
                part.items()
                    .take(1)
                    .for_each(|item| self.leave_out(item.line, &format!("the list under {}", part.title)));
            }
            self.take(part, layout)?;
            follows_criteria = part.topic == Topic::Criteria;
        }
        Ok(())
    }
}
