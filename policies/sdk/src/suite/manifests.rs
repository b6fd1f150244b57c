//! Splits a manifest, which holds both what the code needs and how the tests and other checks are run.

use serde::de::IgnoredAny;

use crate::source::paths::file_name;
use crate::text::listed;

/// The tables of a Python project that are about the package. Any other may be some runner's.
const PYTHON_PACKAGE: &str = "project build-system dependency-groups metadata options tool.poetry tool.uv \
    tool.setuptools tool.setuptools_scm tool.hatch.build tool.hatch.version tool.flit tool.maturin tool.pdm";
const NODE_RUNNER: &str =
    "scripts config jest mocha ava vitest tap nyc c8 eslintConfig eslintIgnore prettier xo standard";
const CARGO_RUNNER: &str = "test profile.test profile.dev lints workspace.lints";

/// A value of TOML, a section of INI, or a member of a JSON object.
struct Section {
    is_for_the_runner: bool,
    text: String,
}

pub(super) struct Manifest {
    is_json: bool,
    sections: Vec<Section>,
}

pub(super) fn is_manifest(path: &str) -> bool {
    listed("pyproject.toml setup.cfg package.json Cargo.toml", file_name(path))
}

impl Manifest {
    /// `None` for broken JSON or TOML. A missing file is empty text.
    pub(super) fn read(path: &str, text: &str) -> Option<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let is_within = |list: &str, name: &str| {
            list.split(' ')
                .any(|table| name.strip_prefix(table).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
        };
        let is_for_pytest = |name: &str| !is_within(PYTHON_PACKAGE, name) || name.contains("pytest11");
        let sections = match file_name(path) {
            "package.json" => members(text)?,
            "Cargo.toml" => toml_values(text.parse().ok()?, "", &|name| is_within(CARGO_RUNNER, name)),
            "pyproject.toml" => toml_values(text.parse().ok()?, "", &is_for_pytest),
            _ => ini_sections(text, is_for_pytest),
        };
        Some(Self { is_json: path.ends_with(".json"), sections })
    }

    /// Whether both have the same sections for the runner, or the same other sections, apart from their layout.
    pub(super) fn agrees_with(&self, other: &Self, for_the_runner: bool) -> bool {
        let (own, other) = (self.texts(for_the_runner), other.texts(for_the_runner));
        own.flat_map(str::split_whitespace).eq(other.flat_map(str::split_whitespace))
    }

    fn texts(&self, for_the_runner: bool) -> impl Iterator<Item = &str> {
        self.sections.iter().filter(move |it| it.is_for_the_runner == for_the_runner).map(|it| it.text.as_str())
    }

    /// This manifest, with the runner's sections taken from `other`.
    pub(super) fn with_runner_of(&self, other: &Self) -> String {
        let texts: Vec<_> = self.texts(false).chain(other.texts(true)).collect();
        if self.is_json {
            return format!("{{{}}}\n", texts.join(",\n"));
        }
        // TOML allows no key inside a table that is written as `{}`.
        let is_filled = |key: &str| texts.iter().any(|text| text.starts_with(&format!("{key}.")));
        let kept = texts.iter().filter(|text| !text.strip_suffix(" = {}").is_some_and(is_filled));
        kept.flat_map(|text| [text, "\n"]).collect()
    }
}

/// Each value on a line of its own, under its whole dotted key.
fn toml_values(table: toml::Table, prefix: &str, is_for_the_runner: &dyn Fn(&str) -> bool) -> Vec<Section> {
    let of_entry = |(key, value): (String, toml::Value)| {
        let is_bare = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        let name = if is_bare { format!("{prefix}{key}") } else { format!("{prefix}{}", serde_json::Value::from(key)) };
        match value {
            toml::Value::Table(inner) if !inner.is_empty() => {
                toml_values(inner, &format!("{name}."), is_for_the_runner)
            }
            _ => vec![Section { is_for_the_runner: is_for_the_runner(&name), text: format!("{name} = {value}") }],
        }
    };
    table.into_iter().flat_map(of_entry).collect()
}

fn ini_sections(text: &str, is_for_the_runner: impl Fn(&str) -> bool) -> Vec<Section> {
    let mut sections = Vec::new();
    for line in text.split_inclusive('\n') {
        let name = line.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        sections
            .extend(name.map(|(name, _)| Section { is_for_the_runner: is_for_the_runner(name), text: String::new() }));
        if let Some(section) = sections.last_mut() {
            section.text += line;
        }
    }
    sections
}

/// As written, since the order of keys matters in `exports`.
fn members(text: &str) -> Option<Vec<Section>> {
    let mut sections = Vec::new();
    let mut rest = if text.is_empty() { "}" } else { text.trim_start().strip_prefix('{')?.trim_start() };
    while !rest.starts_with('}') {
        let (name, after_name) = first_value::<String>(rest)?;
        let (IgnoredAny, after) = first_value(after_name.trim_start().strip_prefix(':')?)?;
        sections.push(Section {
            is_for_the_runner: listed(NODE_RUNNER, &name),
            text: rest[..rest.len() - after.len()].into(),
        });
        rest = after.trim_start().trim_start_matches(',').trim_start();
    }
    Some(sections)
}

fn first_value<'a, T: serde::Deserialize<'a>>(text: &'a str) -> Option<(T, &'a str)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    Some((values.next()?.ok()?, &text[values.byte_offset()..]))
}
