//! Reads one final message into what it says of each open criterion. It knows nothing of earlier messages.

use std::collections::BTreeMap;

use super::answer::{Answer, Item};
use super::doubts::{self, Doubts};
use super::json::{self, Value};
use super::labels::{Labels, split_number};
use super::message::Message;
use super::quoted::Shown;
use super::{Evidence, wording};
use crate::{Claim, Finish, Reply, Run, Status, Step, StepState};

/// The most items that are read from one message.
const MAX_ITEMS: usize = 2_000;
/// A longer message is read only once, by the verdict role, so a review does not grade its findings.
const MAX_REREAD_BYTES: usize = 512 << 10;

/// What was said of one criterion.
#[derive(Clone)]
pub(super) enum Said {
    Clear(Status, Evidence),
    /// Why it cannot be taken as a finding.
    Unclear(String),
}

impl Said {
    pub fn new(status: Option<Status>, evidence: &Evidence, criterion: &str, doubts: &Doubts) -> Self {
        let detail = &evidence.detail;
        match status {
            None => Self::Unclear("the status is not exactly one of FAIL and PASS".into()),
            Some(Status::Pass) if !evidence.has_fields() && !wording::is_evidence(detail, criterion) => {
                Self::Unclear("the detail gives no evidence from the work".into())
            }
            Some(Status::Pass) if let Some(words) = doubts.in_evidence(detail) => {
                Self::Unclear(format!("the status is PASS, but the detail says \"{words}\""))
            }
            Some(Status::Pass) if doubts::denies(detail, criterion) => {
                Self::Unclear("the status is PASS, but the detail says the opposite of the criterion".into())
            }
            Some(status) => Self::Clear(status, evidence.clone()),
        }
    }

    pub fn is(&self, wanted: Status) -> bool {
        matches!(self, Self::Clear(status, _) if *status == wanted)
    }

    /// A later FAIL is a correction. A later PASS does not undo anything.
    pub fn followed_by(self, later: Self) -> Self {
        match (&self, &later) {
            (_, Self::Clear(Status::Fail, _)) => later,
            (Self::Clear(Status::Fail, _), Self::Unclear(_)) | (Self::Unclear(_), _) => self,
            (Self::Clear(first, _), Self::Clear(second, _)) if first != second => {
                Self::Unclear("it was given two different statuses".into())
            }
            _ => later,
        }
    }
}

/// Why no PASS in a message can be taken.
pub(super) enum Flaw {
    /// The message is broken or holds no verdict, but nothing in it speaks against the work.
    Form(&'static str),
    /// The model wrote a tool call as text.
    ToolMarkup,
    /// The message may speak against the work.
    Doubt(String),
}

impl Flaw {
    pub fn describe(&self) -> &str {
        match self {
            Self::Form(problem) => problem,
            Self::ToolMarkup => "the reply holds a tool call written as text, which did not run",
            Self::Doubt(problem) => problem,
        }
    }
}

#[derive(Default)]
pub(super) struct Statement {
    pub said: BTreeMap<u32, Said>,
    pub flaw: Option<Flaw>,
    pub summary: String,
}

impl Statement {
    pub fn read(run: &dyn Run, reply: &Reply) -> Self {
        let mut message = Message::split(&reply.text, Answer::recognise);
        message.discard(Answer::is_template);
        let items = message.blocks.iter().map(|block| block.content.items.len()).sum::<usize>();
        if items > MAX_ITEMS {
            return Self { flaw: Some(Flaw::Doubt("the reply holds too many items".into())), ..Self::default() };
        }
        let copied = items > 0 && discard_copies(&mut message, &Shown::new(run));

        let mut reader = Reader::new(run);
        message.blocks.iter().for_each(|block| reader.take(&block.content, block.whole));
        let doubt = reader.contradiction(&message).map(Flaw::Doubt);
        let prose = message.prose();
        let flaw = match form_problem(&message, reply, copied) {
            _ if wording::has_tool_markup(&prose) => Some(Flaw::ToolMarkup),
            Some(problem) if doubt.is_none() && wording::is_sign_off(&prose) && reply.finish() != Finish::Refusal => {
                Some(Flaw::Form(problem))
            }
            Some(problem) => Some(Flaw::Doubt(problem.into())),
            None => doubt,
        };
        let summary = message.blocks.pop().map(|block| block.content.summary).filter(|text| !wording::is_slot(text));
        Self { said: reader.said, flaw, summary: summary.unwrap_or_default() }
    }
}

/// The conversation's recorded findings. A claim lacks the references, which the arguments of its step have.
pub(super) fn recorded(run: &dyn Run, steps: &[Step]) -> Vec<(Claim, Said)> {
    let (criteria, claims) = (run.task().criteria, run.claims());
    let doubts = Doubts::new(&criteria);
    let mut steps = steps.iter().rev().filter(|it| it.call.tool == "record_finding" && it.state() == StepState::Done);
    let read = |claim: Claim| {
        let evidence = match steps.next().map(|step| json::parse(&step.call.arguments).value) {
            Some(Value::Object(members)) => Evidence::read(&members),
            _ => claim.detail.as_str().into(),
        };
        let said =
            Said::new(wording::status(&claim.status), &evidence, &criteria[claim.criterion as usize - 1], &doubts);
        (claim, said)
    };
    let mut recorded: Vec<_> = claims.into_iter().rev().map(read).collect();
    recorded.reverse();
    recorded
}

/// Each clear finding of the latest conversation with its criterion, in the order in which the model gave them.
pub(crate) fn findings_given(run: &dyn Run) -> Vec<(u32, Status, Evidence)> {
    let recorded = recorded(run, &run.steps(0)).into_iter().map(|(claim, said)| (claim.turn, claim.criterion, said));
    let messages = run.final_messages().into_iter().filter(|message| message.text.len() <= MAX_REREAD_BYTES);
    let stated = messages.flat_map(|message| {
        let statement = Statement::read(run, &Reply { text: message.text, finish: "stop".into() });
        statement.said.into_iter().map(move |(criterion, said)| (message.turn, criterion, said))
    });
    let mut all: Vec<_> = recorded.chain(stated).collect();
    all.sort_by_key(|(turn, ..)| *turn);
    let clear = |(_, criterion, said)| match said {
        Said::Clear(status, evidence) => Some((criterion, status, evidence)),
        Said::Unclear(_) => None,
    };
    all.into_iter().filter_map(clear).collect()
}

/// Tells whether there were any.
fn discard_copies(message: &mut Message<Answer>, shown: &Shown) -> bool {
    let before = message.blocks.len();
    message.discard(|answer| !answer.items.is_empty() && answer.items.iter().all(|item| shown.holds(&item.source)));
    message.blocks.len() < before
}

fn form_problem(message: &Message<Answer>, reply: &Reply, copied: bool) -> Option<&'static str> {
    match (reply.finish.as_str(), message.blocks.last()) {
        ("length", _) => Some("the reply was cut off at the length limit, so it must be shorter"),
        ("refusal", _) => Some("the reply was a refusal"),
        _ if message.unfinished => Some("the reply does not come to an end"),
        (_, None) if copied => Some("the only verdict in the reply is copied from the work under judgement"),
        (_, None) => Some("the reply holds no verdict in JSON"),
        (_, Some(last)) if !last.whole => Some("the reply's JSON is broken or cut off"),
        _ => None,
    }
}

struct Reader {
    criteria: Vec<String>,
    open: Vec<u32>,
    labels: Labels,
    doubts: Doubts,
    said: BTreeMap<u32, Said>,
    /// An item fits no criterion, and cannot be passed over.
    stray: bool,
    /// An item does not pass, which accounts for any negative words around it.
    negative: bool,
}

impl Reader {
    fn new(run: &dyn Run) -> Self {
        let criteria = run.task().criteria;
        let (labels, doubts) = (Labels::new(&criteria), Doubts::new(&criteria));
        Self {
            criteria,
            open: run.open_criteria(),
            labels,
            doubts,
            said: BTreeMap::new(),
            stray: false,
            negative: false,
        }
    }

    fn take(&mut self, answer: &Answer, whole: bool) {
        for item in &answer.items {
            let Some(number) = self.criterion_of(item) else {
                // Counting from 0 shifts every other item onto the wrong criterion.
                let from_zero = item.labels.iter().any(|label| matches!(split_number(label), Some((0, _))));
                self.stray |= from_zero || (item.status != Some(Status::Pass) && (whole || item.status.is_some()));
                continue;
            };
            let criterion = &self.criteria[number as usize - 1];
            let said = Said::new(item.status, &item.evidence, criterion, &self.doubts);
            self.negative |= said.is(Status::Fail) || said.is(Status::Unverified);
            if self.open.contains(&number) && (whole || said.is(Status::Fail)) {
                let earlier = self.said.remove(&number);
                self.said.insert(number, earlier.into_iter().fold(said, |said, earlier| earlier.followed_by(said)));
            }
        }
    }

    /// Criteria that read the same each need an item of their own.
    fn criterion_of(&self, item: &Item) -> Option<u32> {
        if let ([], [only]) = (&item.labels[..], &self.open[..]) {
            return Some(*only);
        }
        let fits = self.labels.resolve(&item.labels);
        let open = || fits.iter().filter(|number| self.open.contains(number));
        open().find(|number| !self.said.contains_key(number)).or(open().next()).or(fits.first()).copied()
    }

    fn contradiction(&self, message: &Message<Answer>) -> Option<String> {
        if self.said.values().any(|said| said.is(Status::Fail)) {
            return None;
        }
        if self.stray {
            return Some("an item does not name one of the criteria by its number".into());
        }
        let answers = || message.blocks.iter().map(|block| &block.content);
        if self.negative {
            return None;
        }
        if answers().any(Answer::withholds) {
            return Some("the overall verdict is not a pass, but no item fails".into());
        }
        let inside: String = answers().map(|answer| format!("{}\n{}", answer.summary, answer.remarks)).collect();
        let words = (self.doubts.in_prose(&message.prose()).or_else(|| self.doubts.in_prose(&inside)))
            .or_else(|| self.doubts.after_verdict(&message.tail))
            .or_else(|| self.doubts.before_verdict(&message.blocks.last()?.lead))?;
        Some(format!("no item fails, but the reply also says \"{words}\""))
    }
}
