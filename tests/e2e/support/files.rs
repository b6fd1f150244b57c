//! Files of this project that tests read.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// The project's root.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A path under the project's `tests/`.
pub fn in_tests(path: &str) -> PathBuf {
    checkout().join("tests").join(path)
}

/// The content of every file under `folder`, by its path from there.
pub fn files_under(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (name, path) = (PathBuf::from(entry.file_name()), entry.path());
        if path.is_dir() {
            files.extend(files_under(&path).into_iter().map(|(inner, content)| (name.join(inner), content)));
        } else {
            files.insert(name, fs::read(path).unwrap());
        }
    }
    files
}
