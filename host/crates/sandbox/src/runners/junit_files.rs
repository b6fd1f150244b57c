//! Finds the reports in JUnit XML that a command wrote in the tree, as Maven and Gradle do unasked.

use std::fs;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The root element is within this many bytes of the start.
const HEAD: u64 = 1024;
/// Builds put packages and test data in these folders.
const COPIES: [&str; 4] = ["node_modules", "resources", "classes", "test-classes"];

/// If some runner `has_reported` to the hooks, only the JVM's files count, since others may be the same tests again.
pub fn written_since(began: (i64, i64), folders: &[&Path], has_reported: bool) -> Vec<PathBuf> {
    let (mut found, mut ahead) = (Vec::new(), Vec::from_iter(folders.iter().map(PathBuf::from)));
    while let Some(folder) = ahead.pop() {
        let entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
        if entries.iter().any(|entry| entry.file_name() == "CACHEDIR.TAG" || entry.file_name() == "pyvenv.cfg") {
            continue;
        }
        for entry in entries {
            let (name, Ok(kind)) = (entry.file_name().to_string_lossy().into_owned(), entry.file_type()) else {
                continue;
            };
            if kind.is_dir() && !name.starts_with('.') && !COPIES.contains(&&*name) {
                ahead.push(entry.path());
            } else if kind.is_file()
                && name.ends_with(".xml")
                && (!has_reported || name.starts_with("TEST-"))
                && entry.metadata().is_ok_and(|file| (file.mtime(), file.mtime_nsec()) > began)
                && is_junit(&entry.path())
            {
                found.push(entry.path());
            }
        }
    }
    found
}

fn is_junit(path: &Path) -> bool {
    let mut head = Vec::new();
    fs::File::open(path).and_then(|file| file.take(HEAD).read_to_end(&mut head)).is_ok()
        && memchr::memmem::find(&head, b"<testsuite").is_some()
}
