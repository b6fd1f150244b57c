//! The facts that evidence is checked against. Each is fetched from the host only when needed.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use gitreins_policy::{Run, Side, Step};

use crate::detail::is_one_of;
use crate::matching::Text;
use crate::results::Results;
use crate::shell::{self, Simple};

/// How many bytes of files one check reads for itself. Past that the host searches, which costs no fuel.
const MAX_READ_BYTES: usize = 512 << 10;

/// A step, with its output in the form that quotes are compared in.
pub struct Output {
    pub step: Step,
    squeezed: OnceCell<String>,
    results: OnceCell<Results>,
    programs: OnceCell<Vec<Simple>>,
}

impl Output {
    pub fn new(step: Step) -> Self {
        Self { step, squeezed: OnceCell::new(), results: OnceCell::new(), programs: OnceCell::new() }
    }

    /// Those of its command.
    pub fn programs(&self) -> &[Simple] {
        self.programs.get_or_init(|| shell::programs(self.step.call.command.as_deref().unwrap_or_default()))
    }

    /// Whether its command prints nothing but the model's own words.
    pub fn only_prints(&self) -> bool {
        let prints = |simple: &Simple| is_one_of(&simple.program, "echo|printf|true|cd");
        self.step.call.command.as_ref().is_none_or(|line| !line.contains("$(")) && self.programs().iter().all(prints)
    }

    pub fn results(&self) -> &Results {
        self.results.get_or_init(|| Results::of(&self.step))
    }

    /// A patch's removed lines are left out, as the work no longer has them.
    pub fn squeezed(&self) -> &str {
        self.squeezed.get_or_init(|| {
            let is_patch = self.step.output.contains("\n@@ -");
            let lines = self.step.output.lines().filter(|line| !(is_patch && line.starts_with('-')));
            crate::matching::squeezed(&lines.collect::<Vec<_>>().join(" "))
        })
    }
}

pub struct Record<'a> {
    pub run: &'a dyn Run,
    pub outputs: &'a [Output],
    snapshot: OnceCell<Vec<String>>,
    base: OnceCell<Vec<String>>,
    bytes_read: Cell<usize>,
    /// By path, for the snapshot and for the base.
    texts: [RefCell<BTreeMap<String, Option<Rc<Text>>>>; 2],
}

impl<'a> Record<'a> {
    pub fn new(run: &'a dyn Run, outputs: &'a [Output]) -> Self {
        Self {
            run,
            outputs,
            snapshot: OnceCell::new(),
            base: OnceCell::new(),
            bytes_read: Cell::new(0),
            texts: Default::default(),
        }
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.outputs.iter().map(|output| &output.step)
    }

    pub fn paths(&self, side: Side) -> &[String] {
        let paths = if side == Side::Base { &self.base } else { &self.snapshot };
        paths.get_or_init(|| self.run.paths(side))
    }

    /// Whether a file matches a pattern. The host searches, so a large file costs the policy nothing.
    pub fn matches(&self, side: Side, path: &str, pattern: &str) -> bool {
        self.run.search(side, path, pattern).is_ok_and(|lines| !lines.is_empty())
    }

    /// `None` if the file is not UTF-8, or the check has read its fill.
    pub fn small_text(&self, side: Side, path: &str) -> Option<Rc<Text>> {
        let mut texts = self.texts[usize::from(side == Side::Base)].borrow_mut();
        texts.entry(path.into()).or_insert_with(|| self.read_text(side, path).map(Text::new).map(Rc::new)).clone()
    }

    fn read_text(&self, side: Side, path: &str) -> Option<String> {
        let within_bounds = || self.bytes_read.get() <= MAX_READ_BYTES;
        let bytes = within_bounds().then(|| self.run.read(side, path).ok())??;
        self.bytes_read.set(self.bytes_read.get() + bytes.len());
        within_bounds().then(|| String::from_utf8(bytes).ok())?
    }

    /// Counts no further than `enough` lines.
    pub fn line_count(&self, side: Side, path: &str, enough: u32) -> u32 {
        let bytes = self.run.read(side, path).unwrap_or_default();
        let unended = bytes.last().is_some_and(|&byte| byte != b'\n');
        (bytes.iter().filter(|&&byte| byte == b'\n').take(enough as usize).count() + usize::from(unended)) as u32
    }

    /// What the tools that read the work have shown the model.
    pub fn readings(&self) -> impl Iterator<Item = &Output> {
        let reads =
            |step: &Step| step.state == "done" && matches!(step.call.tool.as_str(), "read_file" | "search_pattern");
        self.outputs.iter().filter(move |output| reads(&output.step))
    }

    /// Commands that ran, but for those that only print the model's own words.
    pub fn commands(&self) -> impl Iterator<Item = &Output> {
        self.outputs.iter().filter(|output| output.step.exit_code.is_some() && !output.only_prints())
    }
}
