//! The layouts of spec-kit, OpenSpec and Kiro.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::Imported;
use super::criteria_section::{CriteriaReader, led, refuse_stray_items};
use super::outline::{Block, Item, Paragraph, pattern};
use super::sections::{Section, joined, whole};
use super::wording::{self, Topic};

static REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\**N?FR-\d"));
static REQUIREMENT_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(\*\*N?FR-\d+\w*(\*\*:?|:\*\*)|N?FR-\d+\w*:?)\s*"));
static SPEC_KIT_TASK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(\*\*|\[)?T\d{3,}[a-z]?[\]*:.]*\s+(\[(P|US\d+)\]\s*)*"));
/// A whole number with no dot after it may be a part of the text.
static CLAUSE_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\d+((\.\d+)+[a-z]?\.?|\.)\s+"));
static OPEN_SPEC_TASK: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\d+\.\d+\s"));
static STRAY_TASK: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([^\w`]|\d){0,4}(\[[ xX>~-]?\]|[☐☑])"));
static TASK_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?<box>([-*+] )?\[[^\]]\]\s*)?(?<number>(?i:task) \d+(\.\d+)*|T\d{3,}|\d+(\.\d+)+)?[:.]?\s*")
});
static DELTA_HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(added|modified|removed|renamed) requirements$"));

pub fn is_spec_kit(document: &Section) -> bool {
    let is_numbered = |item: &Item| item.text.starts_with("**") && REQUIREMENT.is_match(&item.text);
    document
        .all()
        .iter()
        .any(|part| part.words().starts_with("functional requirements") || part.items().any(is_numbered))
}

/// Whether it has the tasks of a spec tool, whatever the file is called.
pub fn has_numbered_tasks(document: &Section) -> bool {
    let is_task =
        |item: &Item| item.has_box && (SPEC_KIT_TASK.is_match(&item.text) || OPEN_SPEC_TASK.is_match(&item.text));
    document.all().iter().any(|part| part.items().any(is_task))
}

pub fn is_open_spec(document: &Section) -> bool {
    document.all().iter().any(|part| {
        let has_criteria = part.parts.first().is_some_and(|first| first.topic == Topic::Criteria);
        let is_requirement = part.level == 3 && part.title.to_lowercase().starts_with("requirement:") && !has_criteria;
        let has_scenarios = |title: &Section| title.parts.iter().any(|below| below.named("scenario").is_some());
        is_requirement
            || DELTA_HEADING.is_match(&part.words())
            || (part.words() == "requirements" && part.parts.iter().any(has_scenarios))
    })
}

impl Imported {
    fn reader<'a>(&'a mut self, label: Option<&'a Regex>) -> CriteriaReader<'a> {
        CriteriaReader { found: self, label }
    }

    /// Kiro's bug specs number their clauses `2.1`, which makes no list.
    pub(super) fn clauses(&mut self, section: &Section) -> Result<()> {
        let blocks = section.blocks.iter().flat_map(|block| match block {
            Block::Paragraph(Paragraph { line, lines }) => {
                let runs = lines.chunk_by(|_, next| !CLAUSE_NUMBER.is_match(next));
                let clause = |run: &[String]| match CLAUSE_NUMBER.is_match(&run[0]) {
                    true => Block::Item(Item { line: *line, text: run.join(" "), ..Item::default() }),
                    false => Block::Paragraph(Paragraph { line: *line, lines: run.into() }),
                };
                runs.map(clause).collect()
            }
            block => vec![block.clone()],
        });
        let criteria = self.reader(Some(&CLAUSE_NUMBER)).blocks(&blocks.collect::<Vec<_>>())?;
        self.criteria.extend(criteria);
        Ok(())
    }

    /// A section of functional requirements, at any depth of which an item needs no number.
    pub(super) fn functional_requirements(&mut self, section: &Section) -> Result<()> {
        let mut found = Imported::default();
        found.requirements(section, true);
        for part in &section.parts {
            match part.topic {
                Topic::Criteria | Topic::OneCriterion => found.reader(None).section(part)?,
                Topic::Excluded | Topic::Aside => found.leave_out(part.line, &part.title),
                _ => found.functional_requirements(part)?,
            }
        }
        let title = &section.title;
        if !REQUIREMENT.is_match(title) && (wording::binds(title) || wording::negates(title)) {
            found.criteria = led(title, found.criteria);
        }
        self.add(found);
        Ok(())
    }

    /// spec-kit's `FR-001`, which may head a section, a paragraph or an item.
    pub(super) fn requirements(&mut self, section: &Section, needs_no_number: bool) {
        if REQUIREMENT.is_match(&section.title) {
            return self.criteria.push(joined(&REQUIREMENT_NUMBER.replace(&section.title, ""), &section.text()));
        }
        for block in &section.blocks {
            match block {
                Block::Item(item) => self.requirement(item, needs_no_number),
                Block::Paragraph(Paragraph { line, lines }) => {
                    if needs_no_number && lines.first().is_some_and(|first| !REQUIREMENT.is_match(first)) {
                        self.leave_out(*line, "text with no number");
                    }
                    let runs = lines.chunk_by(|_, next| !REQUIREMENT.is_match(next)).map(|run| run.join(" "));
                    let numbered = runs.filter(|run| REQUIREMENT.is_match(run));
                    self.criteria.extend(numbered.map(|run| REQUIREMENT_NUMBER.replace(&run, "").into()));
                }
                _ => {}
            }
        }
    }

    fn requirement(&mut self, item: &Item, needs_no_number: bool) {
        let is_a_group = item.children.iter().any(|child| REQUIREMENT.is_match(&child.text));
        if REQUIREMENT.is_match(&item.text) || (needs_no_number && !is_a_group) {
            let criteria = self.reader(Some(&REQUIREMENT_NUMBER)).item(item);
            self.criteria.extend(criteria);
        } else {
            item.children.iter().for_each(|child| self.requirement(child, needs_no_number));
        }
    }

    /// Each item of each list that has a task in it, and a heading that is a task and no mere group of them.
    pub(super) fn tasks(&mut self, section: &Section) -> Result<()> {
        if let Some(label) = TASK_HEADING.captures(&section.title) {
            let title = &section.title[label[0].len()..];
            let is_a_group = section.all().iter().any(|part| part.items().any(holds_a_task));
            if !is_a_group && (label.name("box").is_some() || label.name("number").is_some()) {
                self.criteria.push(joined(title, &section.text()));
                return Ok(());
            }
            self.criteria.extend(label.name("box").map(|_| title.to_owned()));
        }
        let mut lead = String::new();
        for run in section.blocks.chunk_by(|one, next| matches!((one, next), (Block::Item(_), Block::Item(_)))) {
            let items: Vec<_> =
                run.iter().filter_map(|it| if let Block::Item(item) = it { Some(item) } else { None }).collect();
            match &run[0] {
                Block::Item(first) if !items.iter().any(|item| holds_a_task(item)) => {
                    self.leave_out(first.line, "a list with no boxes");
                }
                Block::Item(_) => {
                    let tasks = items.iter().flat_map(|item| self.task(item)).collect();
                    let is_needed = wording::binds(&lead) || wording::negates(&lead);
                    self.criteria.extend(led(if is_needed { &lead } else { "" }, tasks));
                }
                Block::Paragraph(paragraph) | Block::Verbatim(paragraph) => refuse_stray_items(paragraph, &STRAY_TASK)?,
                _ => {}
            }
            lead = if let Block::Paragraph(paragraph) = &run[0] { paragraph.lines.join(" ") } else { String::new() };
        }
        Ok(())
    }

    /// A task with its details, and then the tasks below it.
    fn task(&mut self, item: &Item) -> Vec<String> {
        if item.is_optional {
            self.leave_out(item.line, "an optional task");
            return Vec::new();
        }
        let number = SPEC_KIT_TASK.find(&item.text).or(CLAUSE_NUMBER.find(&item.text));
        let text = &item.text[number.map_or(0, |number| number.end())..];
        // Kiro's pointer to the requirements says nothing without them.
        let children = item.children.iter().filter(|child| !child.text.starts_with("_Requirements:"));
        let (tasks, details): (Vec<_>, Vec<_>) = children.partition(|child| holds_a_task(child));
        let own = joined(text, &details.iter().map(|detail| whole(detail)).collect::<Vec<_>>().join("; "));
        let below: Vec<_> = tasks.into_iter().flat_map(|task| self.task(task)).collect();
        if wording::ends_in_a_colon(text) || wording::binds(text) || wording::negates(text) {
            return led(&own, below);
        }
        let is_a_group = !is_task(item) && details.is_empty() && !below.is_empty();
        (!is_a_group).then_some(own).into_iter().chain(below).collect()
    }

    /// Each requirement's sentence, and each of its scenarios under the requirement's name.
    pub(super) fn open_spec(&mut self, section: &Section) -> Result<()> {
        let words = section.words();
        if matches!(&*words, "removed requirements" | "renamed requirements") {
            self.warnings.push(format!("line {}: the {words} are left out", section.line));
            return Ok(());
        }
        let lists_requirements = section.level == 2 && words.ends_with("requirements");
        if lists_requirements {
            let criteria = self.reader(None).blocks(&section.blocks)?;
            self.criteria.extend(criteria);
        }
        let mut name = "";
        for part in &section.parts {
            let has_scenarios = part.parts.iter().any(|below| below.level > 3 && below.named("scenario").is_some());
            let is_bare = part.level >= 3 && (lists_requirements || has_scenarios || !name.is_empty());
            if part.topic == Topic::Criteria {
                self.reader(None).section(part)?;
            } else if part.named("scenario").is_some() {
                self.scenario(name, part);
            } else if let Some(title) = part.named("requirement").or(is_bare.then_some(&part.title)) {
                name = title;
                match part.text() {
                    text if text.is_empty() => self.criteria.extend(part.parts.is_empty().then(|| name.into())),
                    text if name == part.title => self.criteria.push(joined(name, &text)),
                    text => self.criteria.push(text),
                }
                part.parts.iter().for_each(|scenario| self.scenario(name, scenario));
            } else {
                self.open_spec(part)?;
            }
        }
        Ok(())
    }

    fn scenario(&mut self, requirement: &str, scenario: &Section) {
        let title = match requirement {
            "" => scenario.title.clone(),
            name => format!("{name} ({})", scenario.named("scenario").unwrap_or(&scenario.title)),
        };
        self.criteria.push(format!("{title}: {}", scenario.all_text()));
    }
}

fn is_task(item: &Item) -> bool {
    item.has_box || SPEC_KIT_TASK.is_match(&item.text) || OPEN_SPEC_TASK.is_match(&item.text)
}

fn holds_a_task(item: &Item) -> bool {
    is_task(item) || item.children.iter().any(holds_a_task)
}
