//! Reads the definitions of a module with the host's syntax request.
//!
//! The files in `queries/` hold what differs between languages. They share these captures:
//!
//! | Capture | Is |
//! | --- | --- |
//! | `name` | A name that is defined, imported or exported. The next five go with it |
//! | `definition` | Its definition, which is its signature once bodies and inner definitions are left out |
//! | `block` | In place of that, a block that only adds members to the name, as Rust's `impl` |
//! | `attribute` | In place of that, an assignment by which a method gives its class the name |
//! | `owner` | The type that it is a member of, where that is not the definition around it |
//! | `value` | What it stands for. That is not read, unless it is also a `function` |
//! | `function` | A value that is read as part of the signature |
//! | `public`, `private` | A range whose names are public; one whose names are not, even so |
//! | `body` | Code that is no part of a signature |
//! | `whole` | A range whose members are not compared one by one, since a new one breaks its users |
//! | `prefix` | A decorator or attribute, which belongs to the next definition |
//! | `comment`, `omitted`, `string` | Text that is left out, and text whose spaces count |

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use gitreins_policy::source::{Grammar, QueryMatch, SyntaxQuery};
use gitreins_policy::{Run, Side};

use crate::source_text::{Mark, MarkedFile, SourceText};

/// A name after those of its owners, such as `["Cart", "total"]`.
pub type Name = Vec<String>;

/// All that a module says about one name. Overloads and conditional code give it several signatures.
#[derive(Default)]
pub struct Definition {
    pub path: String,
    pub is_public: bool,
    pub signatures: Vec<SourceText>,
    pub values: Vec<SourceText>,
}

/// The definitions of a module: one file, or in Go the files of one folder.
#[derive(Default)]
pub struct Api {
    pub definitions: BTreeMap<Name, Definition>,
    /// Each file's code outside its definitions, such as macro calls and `export *`.
    pub unread: BTreeMap<String, SourceText>,
}

impl Api {
    /// Adds a file's definitions. An error says why they cannot be read.
    pub fn read(&mut self, run: &dyn Run, side: Side, path: &str) -> Result<(), String> {
        let grammar = Grammar::of(path).ok_or("there is no grammar for its language")?;
        let answer = run.syntax(&SyntaxQuery::new(side, path, grammar, patterns(grammar, path)))?;
        if answer.has_errors {
            return Err("it does not parse".into());
        }
        let text = String::from_utf8(run.read(side, path)?).map_err(|_| "it is not UTF-8")?;
        // Three spaces keep the offsets that a byte order mark had.
        self.add(path, &text.replace('\u{feff}', "   "), &answer.matches);
        Ok(())
    }

    fn add(&mut self, path: &str, text: &str, matches: &[QueryMatch]) {
        let regions = |name| Regions::new(captured(matches, name));
        let (public, private) = (regions("public"), regions("private"));
        let (bodies, wholes) = (regions("body"), regions("whole"));
        let entries = entries(text, matches, |name| bodies.hold(name) || wholes.hold(name));

        let kinds =
            [("comment", Mark::Omitted), ("omitted", Mark::Omitted), ("body", Mark::Body), ("string", Mark::String)];
        let mut marks = Vec::new();
        for (capture, mark) in kinds {
            marks.extend(captured(matches, capture).map(|range| (range, mark)));
        }
        for entry in entries.iter().filter(|entry| matches!(entry.kind, Kind::Definition | Kind::Block)) {
            marks.push((entry.range.clone(), Mark::Omitted));
            marks.extend(entry.values.iter().map(|value| (value.clone(), Mark::Value)));
        }
        let file = MarkedFile::new(text, marks);

        // The definitions around the present one, outermost first.
        let mut around: Vec<(&Entry, Name)> = Vec::new();
        for entry in &entries {
            around.retain(|(outer, _)| entry.range.end <= outer.range.end && entry.range != outer.range);
            let parent = around.iter().rev().nth(usize::from(entry.kind == Kind::Attribute));
            if parent.is_none() && entry.kind == Kind::Attribute {
                continue;
            }
            let mut name = parent.map(|(_, name)| name.clone()).unwrap_or_default();
            name.extend(entry.owner.iter().chain([&entry.name]).map(|range| text[range.clone()].to_owned()));
            if entry.kind != Kind::Block {
                let definition = self.definitions.entry(name.clone()).or_default();
                definition.path = path.into();
                definition.is_public |= public.hold(&entry.name) && !private.hold(&entry.name);
                if entry.kind == Kind::Definition {
                    let block = parent.filter(|(outer, _)| outer.kind == Kind::Block);
                    let header = block.map(|(outer, _)| file.part(&outer.range)).unwrap_or_default();
                    definition.signatures.push(header.followed_by(file.part(&entry.range)));
                }
                let value = entry.values.iter().map(|value| file.part(value));
                definition.values.extend(value.reduce(SourceText::followed_by));
            }
            if matches!(entry.kind, Kind::Definition | Kind::Block) {
                around.push((entry, name));
            }
        }
        self.unread.insert(path.into(), file.rest());
    }

    /// The names that users can write.
    pub fn public_names(&self) -> BTreeSet<&Name> {
        // A public name that only stands for another, as in `export default parse`, makes that one public.
        let values = self.definitions.values().filter(|definition| definition.is_public).flat_map(|it| &it.values);
        self.names_with(&values.filter_map(|value| value.tokens.first().filter(|_| value.tokens.len() == 1)).collect())
    }

    /// The public names, and the private ones that they lead to, such as a base class or the type of a parameter.
    pub fn reachable_names(&self) -> BTreeSet<&Name> {
        let mut mentioned: BTreeSet<_> = self.unread.values().flat_map(|text| &text.tokens).collect();
        loop {
            let (names, known) = (self.names_with(&mentioned), mentioned.len());
            for &name in &names {
                let Definition { signatures, values, .. } = &self.definitions[name];
                let tokens = signatures.iter().chain(values).flat_map(|text| &text.tokens);
                mentioned.extend(tokens.filter(|token| name.last() != Some(token)));
            }
            if mentioned.len() == known {
                return names;
            }
        }
    }

    /// The names that are public if those in `exposed` count as public too.
    fn names_with(&self, exposed: &BTreeSet<&String>) -> BTreeSet<&Name> {
        let mut names = BTreeSet::new();
        for (name, definition) in &self.definitions {
            let owner = name[..name.len() - 1].to_vec();
            // An owner that is defined elsewhere may well be public.
            let owner_is_local = self.definitions.get(&owner).is_some_and(|owner| !owner.signatures.is_empty());
            let is_public = definition.is_public || (owner.is_empty() && exposed.contains(&name[0]));
            if is_public && (!owner_is_local || names.contains(&owner)) {
                names.insert(name);
            }
        }
        names
    }
}

fn patterns(grammar: Grammar, path: &str) -> String {
    let javascript = include_str!("queries/javascript.scm");
    match grammar {
        Grammar::Python if path.ends_with("__init__.py") => {
            [include_str!("queries/python.scm"), include_str!("queries/python-package.scm")].concat()
        }
        Grammar::Python => include_str!("queries/python.scm").into(),
        Grammar::JavaScript => [javascript, include_str!("queries/javascript-fields.scm")].concat(),
        Grammar::TypeScript | Grammar::Tsx => [javascript, include_str!("queries/typescript.scm")].concat(),
        Grammar::Rust => include_str!("queries/rust.scm").into(),
        Grammar::Go => include_str!("queries/go.scm").into(),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Definition,
    Block,
    Attribute,
    /// An import or an export, which has no signature.
    Reference,
}

/// One match with a `name`.
struct Entry {
    kind: Kind,
    range: Range<usize>,
    name: Range<usize>,
    owner: Option<Range<usize>>,
    values: Vec<Range<usize>>,
}

/// A file's entries, each before those within it.
fn entries(text: &str, matches: &[QueryMatch], is_hidden: impl Fn(&Range<usize>) -> bool) -> Vec<Entry> {
    let functions: BTreeSet<_> = captured(matches, "function").map(|range| (range.start, range.end)).collect();
    let end_of_code = |offset: usize| text[..offset].trim_end().len();
    let prefixes = captured(matches, "prefix").chain(captured(matches, "comment"));
    let prefix_starts: BTreeMap<_, _> = prefixes.map(|range| (end_of_code(range.end), range.start)).collect();

    let mut entries = Vec::new();
    for found in matches {
        let Some(name) = found.get("name") else { continue };
        let kinds = [("definition", Kind::Definition), ("block", Kind::Block), ("attribute", Kind::Attribute)];
        let located = kinds.into_iter().find_map(|(capture, kind)| Some((kind, found.get(capture)?)));
        let (kind, mut range) = located.unwrap_or((Kind::Reference, name.clone()));
        let owner = found.get("owner");
        if is_hidden(&name) && kind != Kind::Attribute {
            continue;
        }
        while let Some(&start) = prefix_starts.get(&end_of_code(range.start)) {
            range.start = start;
        }
        let values = captured(std::slice::from_ref(found), "value");
        let values = values.filter(|value| !functions.contains(&(value.start, value.end))).collect();
        entries.push(Entry { kind, range, name, owner, values });
    }
    entries.sort_by_key(|entry| (entry.range.start, Reverse(entry.range.end)));
    entries
}

fn captured<'a>(matches: &'a [QueryMatch], name: &'a str) -> impl Iterator<Item = Range<usize>> {
    let captures = matches.iter().flat_map(|found| &found.captures);
    captures.filter(move |capture| capture.name == name).map(|capture| capture.range())
}

/// The outermost of some syntax nodes, in order.
struct Regions(Vec<Range<usize>>);

impl Regions {
    fn new(ranges: impl Iterator<Item = Range<usize>>) -> Self {
        let mut ranges: Vec<_> = ranges.collect();
        ranges.sort_by_key(|range| (range.start, Reverse(range.end)));
        ranges.dedup_by(|inner, outer| inner.end <= outer.end);
        Self(ranges)
    }

    fn hold(&self, range: &Range<usize>) -> bool {
        let after = self.0.partition_point(|region| region.start <= range.start);
        self.0[..after].last().is_some_and(|region| range.end <= region.end)
    }
}
