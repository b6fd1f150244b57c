//! The examples in a source file's documentation, which `cargo test` and Python's doctest run as tests.

use std::ops::Range;

use super::hunks::docstrings;
use crate::inquiry::Splice;
use crate::source::{Language, mask};
use crate::text::listed;

const FENCE: &str = "```";
/// The words after a fence that leave it a test.
const RUST_FENCES: &str = "rust should_panic no_run compile_fail edition2015 edition2018 edition2021 edition2024";

pub(super) struct Examples {
    language: Language,
    all: Vec<Example>,
}

struct Example {
    /// A whole doc comment or docstring.
    text: String,
    /// What the runner reads of it.
    tested: String,
    /// Turns it into prose.
    disabled: Splice,
}

impl Examples {
    pub(super) fn read(text: &str, language: Language) -> Self {
        let all = match language {
            Language::Rust if text.contains(FENCE) => in_rust(text),
            Language::Python if text.contains(">>>") => in_python(text),
            _ => Vec::new(),
        };
        Self { language, all }
    }

    fn not_in<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a Example> {
        self.all.iter().filter(|example| other.all.iter().all(|it| it.tested != example.tested))
    }

    pub(super) fn differ_from(&self, other: &Self) -> bool {
        self.not_in(other).chain(other.not_in(self)).next().is_some()
    }

    /// The text of those that `other` lacks.
    pub(super) fn text_not_in(&self, other: &Self) -> String {
        self.not_in(other).flat_map(|example| ["\n", &example.tested]).collect()
    }

    /// Disables those that `other` lacks, and adds its own at `end`, on items that only hold them.
    pub(super) fn replaced_by(&self, other: &Self, end: usize) -> Vec<Splice> {
        let holder = |(number, example): (usize, &Example)| match self.language {
            Language::Rust => format!("\n{}#[cfg(doctest)]\npub struct Example{number};\n", example.text),
            _ => format!("\n\ndef _example_{number}():\n    {}\n", example.text),
        };
        let text: String = other.not_in(self).enumerate().map(holder).collect();
        let added = (!text.is_empty()).then_some(Splice { start: end as u32, end: end as u32, text });
        self.not_in(other).map(|example| example.disabled.clone()).chain(added).collect()
    }
}

fn splice(range: Range<usize>, text: String) -> Splice {
    Splice { start: range.start as u32, end: range.end as u32, text }
}

fn in_rust(text: &str) -> Vec<Example> {
    let code = mask(text, Language::Rust);
    let (mut found, mut end) = (Vec::new(), 0);
    // The opening fence's place, and the lines so far.
    let mut open: Option<(Range<usize>, Vec<&str>)> = None;
    for line in text.split_inclusive('\n') {
        end += line.len();
        let comment = line.trim_start().strip_prefix("///").or_else(|| line.trim_start().strip_prefix("//!"));
        let Some(comment) = comment.filter(|_| code[end - line.len()..end].trim().is_empty()) else {
            open = open.filter(|_| line.trim().is_empty());
            continue;
        };
        let (bare, is_fence) = (comment.trim(), comment.trim().starts_with(FENCE));
        match open.take() {
            None if is_fence => {
                let start = end - comment.trim_start().len();
                open = Some((start..start + bare.len(), vec![comment]));
            }
            None => {}
            Some((fence, mut lines)) => {
                lines.push(comment);
                if !is_fence {
                    open = Some((fence, lines));
                    continue;
                }
                let mut kinds = text[fence.clone()].split(['`', ',', ' ']).filter(|kind| !kind.is_empty());
                if kinds.all(|kind| listed(RUST_FENCES, kind)) {
                    found.push(Example {
                        text: lines.iter().map(|line| format!("///{}\n", line.trim_end())).collect(),
                        tested: lines.iter().map(|line| line.trim()).collect::<Vec<_>>().join("\n"),
                        disabled: splice(fence, format!("{FENCE}text")),
                    });
                }
            }
        }
    }
    found
}

fn in_python(text: &str) -> Vec<Example> {
    let example = |range: Range<usize>| {
        let docstring = &text[range.clone()];
        let mut is_example = false;
        let tested = docstring.trim_matches(['"', '\'']).lines().map(str::trim).filter(|line| {
            is_example = line.starts_with(">>>") || (is_example && !line.is_empty());
            is_example
        });
        let tested = tested.collect::<Vec<_>>().join("\n");
        let prefix = if text[..range.start].ends_with(['r', 'R']) { "r" } else { "" };
        let disabled = splice(range, docstring.replace(">>>", "---"));
        (!tested.is_empty()).then(|| Example { text: format!("{prefix}{docstring}"), tested, disabled })
    };
    docstrings(text, mask(text, Language::Python).as_bytes()).into_iter().filter_map(example).collect()
}
