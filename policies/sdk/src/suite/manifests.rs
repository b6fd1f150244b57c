//! Splits a manifest, which holds both what the code needs and how the tests are run.

use serde::de::IgnoredAny;

use super::paths::file_name;
use crate::criteria::listed;

/// The tables of a Python project that are about the package. Any other may be some runner's.
const PYTHON_PACKAGE: &str = "project build-system dependency-groups metadata options tool.poetry tool.uv \
    tool.setuptools tool.setuptools_scm tool.hatch.build tool.hatch.version tool.flit tool.maturin tool.ruff tool.mypy \
    tool.black tool.isort tool.pyright flake8 mypy";
const NODE_RUNNER: &str = "scripts config jest mocha ava vitest tap nyc c8";
const CARGO_RUNNER: &str = "test profile.test profile.dev";

/// A table of TOML or INI, or a member of a JSON object.
#[derive(PartialEq)]
struct Section<'a> {
    is_for_the_runner: bool,
    text: &'a str,
}

pub(super) struct Manifest<'a> {
    is_json: bool,
    sections: Vec<Section<'a>>,
}

pub(super) fn is_manifest(path: &str) -> bool {
    listed("pyproject.toml setup.cfg package.json Cargo.toml", file_name(path))
}

impl<'a> Manifest<'a> {
    /// `None` for broken JSON. A missing file is empty text.
    pub(super) fn read(path: &str, text: &'a str) -> Option<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let is_within = |list: &str, name: &str| {
            list.split(' ')
                .any(|table| name.strip_prefix(table).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
        };
        let sections = match file_name(path) {
            "package.json" => members(text)?,
            "Cargo.toml" => tables(text, |name| is_within(CARGO_RUNNER, name)),
            _ => tables(text, |name| !is_within(PYTHON_PACKAGE, name) || name.contains("pytest")),
        };
        Some(Self { is_json: path.ends_with(".json"), sections })
    }

    /// The runner's sections, or all the others, without their layout.
    pub(super) fn words(&self, for_the_runner: bool) -> Vec<&'a str> {
        self.texts(for_the_runner).flat_map(str::split_whitespace).collect()
    }

    fn texts(&self, for_the_runner: bool) -> impl Iterator<Item = &'a str> {
        self.sections
            .iter()
            .filter(move |section| section.is_for_the_runner == for_the_runner)
            .map(|section| section.text)
    }

    /// This manifest, with the runner's sections taken from `other`.
    pub(super) fn with_runner_of(&self, other: &Self) -> String {
        if self.is_json {
            return format!("{{{}}}\n", self.texts(false).chain(other.texts(true)).collect::<Vec<_>>().join(",\n"));
        }
        let (own, taken) = (self.texts(false), other.texts(true));
        // What precedes the first header must stay first.
        let (mut texts, has_header): (Vec<_>, _) =
            (own.chain(taken).collect(), |text: &&str| text.trim_start().starts_with('['));
        texts.sort_by_key(has_header);
        texts.join("\n")
    }
}

fn tables(text: &str, is_for_the_runner: impl Fn(&str) -> bool) -> Vec<Section<'_>> {
    let (mut starts, mut at) = (vec![(0, String::new())], 0);
    for line in text.split_inclusive('\n') {
        let bare = line.split('#').next().unwrap_or(line).trim();
        if bare.starts_with('[') && bare.ends_with(']') && !bare.contains(',') {
            starts.push((at, bare.replace(['[', ']', ' ', '\t', '"', '\''], "")));
        }
        at += line.len();
    }
    let ends = starts.iter().skip(1).map(|(start, _)| *start).chain([text.len()]);
    let section = |((start, name), end): (&(usize, String), usize)| Section {
        is_for_the_runner: is_for_the_runner(name),
        text: &text[*start..end],
    };
    starts.iter().zip(ends).map(section).collect()
}

/// As written, since the order of keys matters in `exports`.
fn members(text: &str) -> Option<Vec<Section<'_>>> {
    let mut sections = Vec::new();
    let mut rest = if text.is_empty() { "}" } else { text.trim_start().strip_prefix('{')?.trim_start() };
    while !rest.starts_with('}') {
        let (name, after_name) = first_value::<String>(rest)?;
        let (IgnoredAny, after) = first_value(after_name.trim_start().strip_prefix(':')?)?;
        sections
            .push(Section { is_for_the_runner: listed(NODE_RUNNER, &name), text: &rest[..rest.len() - after.len()] });
        rest = after.trim_start().trim_start_matches(',').trim_start();
    }
    Some(sections)
}

fn first_value<'a, T: serde::Deserialize<'a>>(text: &'a str) -> Option<(T, &'a str)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    Some((values.next()?.ok()?, &text[values.byte_offset()..]))
}
