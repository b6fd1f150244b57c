//! Finds the modules that a change renames or moves, and lets the base's tests follow them.
//!
//! An old test takes over an edit from the new tests only if that edit swaps a module's old name for its new one, in a
//! place that loads or qualifies code. Inputs and expected values stay as the base has them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::formatting::squeezed_lines;
use super::hunks::is_import;
use super::parts::Part;
use super::references::{FOLDER_STEMS, folder_of};
use super::split::{File, Split, text};
use crate::source::paths::file_name;
use crate::source::{Language, mask};
use crate::text::{listed, words};
use crate::{ChangeKind, Run, Side};

/// Moves are looked for among so many deleted files, and as many added ones.
const MAX_MOVED: usize = 150;
/// A string after one of these words is the path of a module.
const LOADERS: &str = "from import require mock doMock requireActual importActual require_relative";
/// The first argument of these is a module, or starts with a module's name.
const PATCHERS: &str = "patch object setattr spyOn import_module";
/// An import is cut before these, so that its module is followed even if its list of names changes too.
const CUTS: [&str; 4] = [" import ", " from ", "require(", "::{"];

impl Split {
    /// Points the base's suite at the modules that have moved.
    pub(super) fn follow_moves(&mut self, run: &dyn Run) {
        let moves = moved_files(run, &self.files);
        if moves.is_empty() {
            return;
        }
        let paths: Vec<(&str, &str)> =
            moves.iter().map(|&(old, new)| (&*self.files[old].path, &*self.files[new].path)).collect();
        let mut respellings = Names::of(&paths).respellings(run, self);
        respellings.extend(paths.iter().filter_map(|&(old, new)| import_from_its_package(old, new)));
        let carried = carried_files(run, &self.files, &paths);
        for (old, new) in moves.into_iter().chain(carried) {
            let Ok([old, new]) = self.files.get_disjoint_mut([old, new]) else { continue };
            self.has_moved_tests |= new.take_tests_of(run, old);
        }
        for file in self.files.iter_mut().filter(|file| file.suite_part.is_some()) {
            file.edit_old_suite(run, |text, language| respelled(text, language, &respellings));
        }
    }
}

/// The index of each deleted source file, with that of the added one that shares at least half of their lines.
fn moved_files(run: &dyn Run, files: &[File]) -> Vec<(usize, usize)> {
    let of_kind = |kind| {
        let is_wanted = move |file: &File| file.kind == kind && file.part == Part::Code && file.is_source();
        (0..files.len()).filter(move |&index| is_wanted(&files[index])).take(MAX_MOVED)
    };
    let lines = |side, index: usize| -> BTreeSet<String> {
        let path = &files[index].path;
        let source = text(run, side, path).zip(Language::of(path));
        source.into_iter().flat_map(|(text, language)| squeezed_lines(&text, language, |_| true)).collect()
    };
    if of_kind(ChangeKind::Deleted).next().is_none() {
        return Vec::new();
    }
    let (mut holders, mut sizes) = (BTreeMap::<String, Vec<usize>>::new(), BTreeMap::new());
    for new in of_kind(ChangeKind::Added) {
        let lines = lines(Side::Snapshot, new);
        sizes.insert(new, lines.len());
        lines.into_iter().for_each(|line| holders.entry(line).or_default().push(new));
    }
    let successor = |old: usize| {
        let (lines, mut shared) = (lines(Side::Base, old), BTreeMap::<usize, usize>::new());
        lines
            .iter()
            .filter_map(|line| holders.get(line))
            .flatten()
            .for_each(|&new| *shared.entry(new).or_default() += 1);
        shared.retain(|new, count| *count * 2 >= lines.len().max(sizes[new]));
        let keeps_its_name = |new: usize| file_name(&files[new].path) == file_name(&files[old].path);
        let (new, _) = shared.into_iter().max_by_key(|&(new, count)| (count, keeps_its_name(new)))?;
        Some((old, new))
    };
    of_kind(ChangeKind::Deleted).filter_map(successor).collect()
}

/// The index of each file of the suite that goes along with a whole folder of code, with that of its new place.
fn carried_files(run: &dyn Run, files: &[File], moves: &[(&str, &str)]) -> Vec<(usize, usize)> {
    let remaining = run.paths(Side::Snapshot);
    let mut folders: BTreeMap<&str, &str> = moves.iter().map(|(old, new)| (folder_of(old), folder_of(new))).collect();
    folders.retain(|old, _| !remaining.iter().any(|path| path.starts_with(old)));
    let is_of_the_suite = |file: &File, kind| file.kind == kind && file.suite_part == Some(file.part);
    let added = files.iter().enumerate().filter(|(_, file)| is_of_the_suite(file, ChangeKind::Added));
    let added: BTreeMap<&str, usize> = added.map(|(index, file)| (file.path.as_str(), index)).collect();
    let mut carried = Vec::new();
    for (index, file) in files.iter().enumerate().filter(|(_, file)| is_of_the_suite(file, ChangeKind::Deleted)) {
        let Some((from, to)) = folders.iter().rfind(|(old, _)| file.path.starts_with(**old)) else { continue };
        let rest = &file.path[from.len()..];
        let renamed = moves.iter().map(|(old, new)| rest.replace(stem(old), stem(new)));
        let place = [rest.to_owned()].into_iter().chain(renamed).find_map(|rest| added.get(&*format!("{to}{rest}")));
        // A test that moved without its snapshots would write new ones, and pass.
        let can_take_it = |place: &&usize| file.is_allowed || file.as_content_at(run, &files[**place].path).is_some();
        let Some(&place) = place.filter(can_take_it) else { return Vec::new() };
        carried.push((index, place));
    }
    carried
}

/// `import units` and `from shop import units`, for a Python module that has moved down into a package.
fn import_from_its_package(old: &str, new: &str) -> Option<(String, String)> {
    let is_in_no_package =
        matches!(folder_of(old), "" | "src/") && old.ends_with(".py") && file_name(old) == file_name(new);
    let package = folder_of(new).strip_prefix(folder_of(old))?.strip_suffix('/').filter(|_| is_in_no_package)?;
    let import = format!("import {}", stem(old));
    Some((import.clone(), format!("from {} {import}", package.replace('/', "."))))
}

fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}

/// The ways to write the old and the new names of what has moved, by their first word and the longest first. Each has
/// a number, which the two names of one module share.
#[derive(Default)]
struct Names(BTreeMap<String, Vec<(String, usize)>>);

impl Names {
    fn of(moves: &[(&str, &str)]) -> Self {
        let parts = |path: &'_ str| -> Vec<String> {
            let own = Some(stem(path)).filter(|stem| !FOLDER_STEMS.contains(stem) && !path.ends_with(".go"));
            folder_of(path).split_terminator('/').chain(own).map(String::from).collect()
        };
        let mut names = Self::default();
        let modules: BTreeSet<_> = moves.iter().map(|(old, new)| (parts(old), parts(new))).collect();
        for (number, (old, new)) in (1..).zip(&modules) {
            names.add(old, number);
            names.add(new, number);
        }
        for (old, new) in &modules {
            let parents = (1..=old.len().min(new.len())).map(|up| (&old[..old.len() - up], &new[..new.len() - up]));
            for (old, new) in parents.take_while(|(old, new)| old != new) {
                names.add(old, 0);
                names.add(new, 0);
            }
        }
        names.0.values_mut().for_each(|spellings| spellings.sort_by_key(|(it, _)| std::cmp::Reverse(it.len())));
        names
    }

    fn add(&mut self, parts: &[String], number: usize) {
        let endings = (0..parts.len()).flat_map(|start| [".", "/", "::"].map(|mark| parts[start..].join(mark)));
        // Go's tests may have a package of their own.
        for spelling in endings.chain(parts.last().map(|name| format!("{name}_test"))) {
            let known = self.0.entry(words(&spelling).next().unwrap_or_default().into()).or_default();
            if known.iter().all(|(other, _)| *other != spelling) {
                known.push((spelling, number));
            }
        }
    }

    /// The pieces of lines that the suite loses, each with the new piece that differs from it only in these names.
    fn respellings(&self, run: &dyn Run, split: &Split) -> BTreeMap<String, String> {
        let shapes = |side| -> BTreeMap<String, String> {
            let texts =
                split.suite().filter_map(|file| Some((text(run, side, &file.path)?, Language::of(&file.path)?)));
            texts.flat_map(|(text, language)| self.shapes(&text, language)).collect()
        };
        let (mut old, new) = (shapes(Side::Base), shapes(Side::Snapshot));
        old.retain(|piece, _| !new.contains_key(piece));
        let by_shape: BTreeMap<&String, &String> = new.iter().map(|(piece, shape)| (shape, piece)).collect();
        old.into_iter().filter_map(|(piece, shape)| Some((piece, (*by_shape.get(&shape)?).clone()))).collect()
    }

    /// The pieces of lines that name a moved module, each with its shape: its text with numbers for those names.
    fn shapes(&self, text: &str, language: Language) -> Vec<(String, String)> {
        let of_line = |line: Line| -> Vec<_> {
            let shaped = |piece: Range<usize>| Some((text[line.in_file(&piece)].to_owned(), self.shape(&line, piece)?));
            line.pieces().into_iter().filter_map(shaped).collect()
        };
        Line::all(text, language).into_iter().flat_map(of_line).collect()
    }

    fn shape(&self, line: &Line, piece: Range<usize>) -> Option<String> {
        let (mut shape, mut at) = (String::new(), piece.start);
        for word in words(&line.text[piece.clone()]) {
            let start = range_in(line.text, word).start;
            let is_there = |(spelling, _): &&(String, usize)| {
                let rest = line.text[start..piece.end].strip_prefix(spelling.as_str());
                rest.is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
                    && line.names_a_module(start..start + spelling.len())
            };
            let Some((spelling, number)) =
                self.0.get(word).filter(|_| start >= at).and_then(|all| all.iter().find(is_there))
            else {
                continue;
            };
            shape += &format!("{}\0{number}\0", &line.text[at..start]);
            at = start + spelling.len();
        }
        if shape.is_empty() {
            return None;
        }
        shape += &line.text[at..piece.end];
        // A list of imports is kept sorted, so a new name may have another place in it.
        let Some(list) = shape.strip_prefix("import ") else { return Some(shape) };
        Some(format!("import {}", Vec::from_iter(list.split(", ").collect::<BTreeSet<_>>()).join(", ")))
    }
}

/// A line of source, or the code in a line of an example in the documentation.
struct Line<'a> {
    text: &'a str,
    /// Its offset in the file.
    start: usize,
    /// Its [`mask`].
    code: String,
    /// It comes before the first definition of a Go file, where each string is a package's path.
    is_among_imports_of_go: bool,
}

impl<'a> Line<'a> {
    fn all(text: &'a str, language: Language) -> Vec<Self> {
        let (code, mut end) = (mask(text, language), 0);
        let definitions = ["\nfunc ", "\nvar ", "\ntype ", "\nconst "].iter().filter_map(|word| code.find(word)).min();
        let read = |line: &'a str| {
            let is_among_imports_of_go = language == Language::Go && definitions.is_none_or(|first| end <= first);
            end += line.len();
            let line = line.trim_start_matches('\u{feff}');
            let example = ["/// ", "//! ", ">>> "].iter().find_map(|mark| line.trim_start().strip_prefix(mark));
            let code = example.map_or_else(|| code[end - line.len()..end].into(), |it| mask(it, language));
            let text = example.unwrap_or(line);
            Self { text, start: end - text.len(), code, is_among_imports_of_go }
        };
        text.split_inclusive('\n').map(read).collect()
    }

    fn in_file(&self, piece: &Range<usize>) -> Range<usize> {
        self.start + piece.start..self.start + piece.end
    }

    /// What is compared by itself: the line on each side of its cut, and then each qualified name in its code.
    fn pieces(&self) -> Vec<Range<usize>> {
        let cut = CUTS.iter().find_map(|mark| self.text.find(mark)).unwrap_or(self.text.len());
        let halves = [&self.text[..cut], &self.text[cut..]].map(|half| range_in(self.text, half.trim()));
        let names = self.code.split(|c: char| !c.is_alphanumeric() && !"_.:".contains(c));
        let names = names.filter(|name| name.contains(['.', ':'])).map(|name| range_in(&self.code, name));
        halves.into_iter().chain(names).collect()
    }

    /// Whether the name in these bytes stands for a module, and so is no value that a test gives or expects.
    fn names_a_module(&self, name: Range<usize>) -> bool {
        let (before, after) = (&self.code[..name.start], &self.code[name.end..]);
        let opener = before.trim_end_matches('"');
        let follows = |list: &str| {
            let opener = opener.trim_end().trim_end_matches('(');
            words(opener).last().is_some_and(|word| opener.ends_with(word) && listed(list, word))
        };
        if self.code[name.clone()].starts_with('"') {
            // As in `Buffer.from('…')`.
            let is_converted = opener.trim_end().ends_with("from(");
            return (follows(LOADERS) && !is_converted)
                || self.is_among_imports_of_go
                || (before.len() == opener.len() + 1 && follows(PATCHERS));
        }
        let loads = is_import(&self.code) || self.code.starts_with("package ") || self.code.contains("require(");
        let is_in_a_list = before.trim().is_empty() && after.trim() == ",";
        let qualifies = after.starts_with('.') || after.starts_with("::");
        loads || is_in_a_list || follows(PATCHERS) || (qualifies && !before.ends_with(['.', '/']))
    }
}

/// The place of `part`, which is a slice of `whole`.
fn range_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

fn respelled(text: &str, language: Language, respellings: &BTreeMap<String, String>) -> String {
    let lines = Line::all(text, language);
    let mut pieces: Vec<_> =
        lines.iter().flat_map(|line| line.pieces().into_iter().map(|it| line.in_file(&it))).collect();
    pieces.sort_by_key(|piece| piece.start);
    let (mut new, mut at) = (String::new(), 0);
    for piece in pieces {
        if let Some(respelling) = respellings.get(&text[piece.clone()]).filter(|_| piece.start >= at) {
            new.extend([&text[at..piece.start], respelling]);
            at = piece.end;
        }
    }
    new + &text[at..]
}
