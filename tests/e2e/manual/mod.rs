//! The README and `docs/`: their commands run, their generated tables are current, and their links lead somewhere.

mod guide;
mod guides;
mod links;
mod reference;

use std::fs;
use std::path::Path;

use crate::support::checkout;

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(checkout().join(path)).unwrap()
}

/// A fenced block of Markdown, with the prose that leads to it.
struct Block<'a> {
    prose: &'a str,
    language: &'a str,
    lines: &'a str,
}

fn blocks(page: &str) -> Vec<Block<'_>> {
    let parts: Vec<&str> = page.split("\n```").collect();
    let pairs = parts.as_chunks().0.iter().map(|[prose, fenced]| (prose, fenced.split_once('\n').unwrap()));
    pairs.map(|(prose, (language, lines))| Block { prose, language, lines }).collect()
}

/// The blocks of one language on a page under `docs/`.
pub fn fenced(page: &str, language: &str) -> Vec<String> {
    let page = read(Path::new("docs").join(page));
    blocks(&page).iter().filter(|block| block.language == language).map(|block| format!("{}\n", block.lines)).collect()
}
