//! Links between pages, and pages that the program, the action and the templates name.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use super::{checkout, read};

/// Folders that hold builds, or paths that are only samples.
const LEFT_OUT: [&str; 7] = [".git", ".gitreins", ".sdk", ".venv", "target", "tests", "tests.rs"];

/// Every text file under `folder`.
fn texts(folder: &Path) -> Vec<(PathBuf, String)> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let kept = entries.filter(|entry| !LEFT_OUT.iter().any(|name| entry.file_name() == *name));
    kept.flat_map(|entry| match entry.file_type().unwrap().is_dir() {
        true => texts(&entry.path()),
        false => fs::read_to_string(entry.path()).into_iter().map(|text| (entry.path(), text)).collect(),
    })
    .collect()
}

fn prose(page: &str) -> String {
    page.split("\n```").step_by(2).collect()
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let kept = heading.trim().chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

/// Whether `link` leads somewhere from the file `from`.
fn resolves(from: &Path, link: &str) -> bool {
    let (path, wanted) = link.split_once('#').unwrap_or((link, ""));
    let path = if path.is_empty() { from.to_owned() } else { from.with_file_name(path) };
    let is_wanted = |line: &str| line.starts_with('#') && anchor(line.trim_start_matches('#')) == wanted;
    path.exists() && (wanted.is_empty() || prose(&read(path)).lines().any(is_wanted))
}

#[test]
fn every_link_resolves() {
    let (link, mention) = (Regex::new(r"\]\(([^):]+)\)").unwrap(), Regex::new(r"\bdocs/[\w-]+\.md(#[\w-]+)?").unwrap());
    let readme = checkout().join("README.md");
    let mut links = Vec::new();
    for (path, text) in texts(checkout()) {
        if path.extension().is_some_and(|extension| extension == "md") {
            links.extend(link.captures_iter(&prose(&text)).map(|it| (path.clone(), path.clone(), it[1].to_owned())));
        } else {
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            links.extend(mention.find_iter(code).map(|it| (path.clone(), readme.clone(), it.as_str().to_owned())));
        }
    }
    let broken: Vec<_> = links.iter().filter(|(_, from, link)| !resolves(from, link)).collect();
    assert!(broken.is_empty(), "{broken:#?}");
    assert!(links.len() > 50 && !resolves(&readme, "docs/gone.md") && !resolves(&readme, "docs/runs.md#gone"));
}

#[test]
fn the_readme_lists_every_page() {
    let readme = read("README.md");
    for (path, _) in texts(&checkout().join("docs")) {
        let link = format!("(docs/{})", path.file_name().unwrap().display());
        assert!(readme.contains(&link), "the README lacks {link}");
    }
}
