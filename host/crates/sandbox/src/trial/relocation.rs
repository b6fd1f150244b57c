//! Points the paths that lead to the user's folders at their copies.

use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

/// Launchers and path files are far smaller.
const MAX_TEXT_BYTES: u64 = 256 << 10;

/// Pairs of a folder and its copy. The folders hold no links, and none lies in another.
pub struct Relocation(pub Vec<(PathBuf, PathBuf)>);

impl Relocation {
    pub fn path(&self, path: &Path) -> Option<PathBuf> {
        let moved = |path: &Path| {
            let mut moves = self.0.iter();
            moves.find_map(|(from, to)| {
                Some(to.components().chain(path.strip_prefix(from).ok()?.components()).collect())
            })
        };
        moved(path).or_else(|| moved(&path.is_absolute().then(|| path.canonicalize().ok())??))
    }

    /// The target for `to`, the copy of the link `from`.
    pub fn link(&self, from: &Path, to: &Path, target: PathBuf) -> PathBuf {
        let leads_to = |link: &Path| without_dots(&link.with_file_name("").join(&target));
        let wanted = self.path(&leads_to(from)).unwrap_or_else(|| leads_to(from));
        if wanted == leads_to(to) { target } else { wanted }
    }

    /// A variable's value, if it is a path or a list of paths, and any of them moves.
    pub fn list(&self, value: &OsStr) -> Option<OsString> {
        let paths: Vec<PathBuf> = std::env::split_paths(value).collect();
        let moved: Vec<PathBuf> = paths.iter().map(|path| self.path(path).unwrap_or_else(|| path.clone())).collect();
        std::env::join_paths(&moved).ok().filter(|_| moved != paths)
    }

    /// Replaces each folder that starts a path. A binary file stays as it is.
    pub fn text(&self, mut text: Vec<u8>) -> Vec<u8> {
        if text.contains(&0) {
            return text;
        }
        let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte) || !byte.is_ascii();
        for (from, to) in &self.0 {
            let from = from.as_os_str().as_bytes();
            let starts: Vec<usize> = memchr::memmem::find_iter(&text, from).collect();
            for start in starts.into_iter().rev() {
                let end = start + from.len();
                if !text[..start].last().is_some_and(is_in_name) && !text.get(end).is_some_and(is_in_name) {
                    text.splice(start..end, to.as_os_str().as_bytes().iter().copied());
                }
            }
        }
        text
    }
}

/// Whether installers write absolute paths in such a file. In any other, `/app` may well be no path.
pub fn may_name_paths(path: &Path, file: &Metadata) -> bool {
    let name = path.file_name().unwrap_or_default().as_bytes();
    let is_launcher = path.parent().is_some_and(|folder| folder.ends_with("bin") || folder.ends_with(".bin"));
    let is_path_file = name.ends_with(b".pth") || name.ends_with(b".egg-link") || name == b"pyvenv.cfg";
    let is_import_hook = name.starts_with(b"_") && memchr::memmem::find(name, b"editable").is_some();
    file.len() <= MAX_TEXT_BYTES && (is_launcher || is_path_file || is_import_hook)
}

pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    plain
}
