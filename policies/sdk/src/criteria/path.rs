//! Decides whether the subject of a sentence is a path. Whatever may be a word, a symbol or a route is not.

use crate::text::listed;
use crate::{PathKind, Run, Side};

/// The longest path that Linux opens.
const MAX_PATH_BYTES: usize = 4096;

/// With one of these, a name that is nowhere in the repository is still a file's, and not `object.member`.
const EXTENSIONS: &str = "adoc astro bak bash bat bats bin bz2 c cc cfg cjs clj cmake conf cpp crt cs csproj css csv \
    cxx dart db dll docx env erl ex example exe exs gif go gradle graphql gz h hcl hpp hs htm html ico ini ipynb jar \
    java jl jpeg jpg js json jsonc jsonl jsx kt kts lock log lua md mdx mjs mk ml mod mts nix o orig patch pdf pem php \
    pl png properties proto ps1 py pyc pyi rb rej rs rst sass scala scss sh so sql sqlite svelte svg swift tar tex tf \
    tgz tmp tmpl toml ts tsv tsx txt vue wasm wat webp wit xlsx xml yaml yml zig zip zsh";
const NOT_FILES: &str = "console.log logger.log math.log process.env import.meta.env res.json response.json \
    request.json node.js next.js vue.js react.js express.js three.js chart.js d3.js .net";
const BARE_NAMES: &str = "AUTHORS BUILD Brewfile CHANGELOG CHANGES CODEOWNERS CONTRIBUTING COPYING Caddyfile \
    Containerfile Dockerfile GNUmakefile Gemfile Jenkinsfile Justfile LICENCE LICENSE Makefile NEWS NOTICE Pipfile Podfile \
    Procfile README Rakefile Vagrantfile justfile makefile";
/// An absolute name under any other folder is more likely a URL's path.
const SYSTEM_FOLDERS: &str = "Users bin dev etc home lib mnt opt private proc root run sbin srv sys tmp usr var";

pub(super) enum Subject {
    /// Relative to the repository's root, which is the empty path.
    Path(String),
    Outside,
    /// Only the model can tell what is meant.
    Unclear,
}

/// `folder_expected` says that the sentence's wording calls for a folder.
pub(super) fn resolve(run: &dyn Run, name: &str, folder_expected: bool) -> Subject {
    if name.len() > MAX_PATH_BYTES || name.contains("://") {
        return Subject::Unclear;
    }
    let top = name.trim_start_matches('/').split('/').next().unwrap_or_default();
    if name.starts_with('/') {
        return if listed(SYSTEM_FOLDERS, top) { Subject::Outside } else { Subject::Unclear };
    }
    let Some(path) = normalise(name).filter(|_| top != "~") else { return Subject::Outside };
    let is_path = if path.is_empty() {
        folder_expected
    } else if path.match_indices('/').any(|(at, _)| is_opaque(run, &path[..at])) {
        false
    } else {
        match kind(run, &path) {
            // "documentation exists" is about more than a folder of that name.
            Some(PathKind::Directory | PathKind::Submodule) => folder_expected || name.contains(['/', '.', '_']),
            Some(_) => true,
            None => names_a_missing_path(run, name, &path),
        }
    };
    if is_path { Subject::Path(path) } else { Subject::Unclear }
}

/// `None` if the name leads out of the working tree.
fn normalise(name: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in name.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    (parts.first() != Some(&".git")).then(|| parts.join("/"))
}

fn kind(run: &dyn Run, path: &str) -> Option<PathKind> {
    run.kind(Side::Snapshot, path).or_else(|| run.kind(Side::Base, path))
}

/// The snapshot does not say what lies under a link or a submodule.
fn is_opaque(run: &dyn Run, folder: &str) -> bool {
    matches!(run.kind(Side::Snapshot, folder), Some(PathKind::Symlink | PathKind::Submodule))
}

fn names_a_missing_path(run: &dyn Run, name: &str, path: &str) -> bool {
    if path.contains(['*', '?', '{', '<', '\\', ':', '$', '=', '`', '"', '\n', '#']) || path.ends_with([')', '.']) {
        return false;
    }
    let (top, file) = (path.split('/').next().unwrap_or(path), path.rsplit('/').next().unwrap_or(path));
    let is_shaped = name.ends_with('/')
        || name.starts_with("./")
        || ((has_an_extension(file) || top.starts_with('.')) && !listed(NOT_FILES, &path.to_ascii_lowercase()))
        || listed(BARE_NAMES, file.split('.').next().unwrap_or(file))
        || (top != path && kind(run, top).is_some());
    is_shaped && !is_spelled_otherwise(run, path)
}

pub(super) fn has_an_extension(file: &str) -> bool {
    file.rsplit_once('.').is_some_and(|(_, extension)| listed(EXTENSIONS, &extension.to_ascii_lowercase()))
}

/// Whether the snapshot has `calc.py` for `Calc.py`, or `README.md` for `README`.
fn is_spelled_otherwise(run: &dyn Run, path: &str) -> bool {
    let is_bare = listed(BARE_NAMES, path);
    run.paths(Side::Snapshot).iter().any(|other| match other.split_at_checked(path.len()) {
        Some((start, rest)) if start.eq_ignore_ascii_case(path) => {
            rest.is_empty() || rest.starts_with('/') || (is_bare && rest.starts_with(['.', '-']))
        }
        _ => false,
    })
}

/// A file in some folder whose path ends in `path`.
pub(super) fn namesake(run: &dyn Run, path: &str) -> Option<String> {
    let ending = format!("/{path}");
    run.paths(Side::Snapshot).into_iter().find(|other| other.ends_with(&ending))
}

/// Whether `path` is `folder` or lies under it.
pub(super) fn is_under(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
