//! The parts of the home folder that the model's commands need to build and test. They see nothing else of it.
//!
//! Tools keep credentials beside their packages, so a part is often a subfolder of the tool's own.

use std::fs;
use std::path::{Path, PathBuf};

use gitreins_system::{environment, places};

use super::caches::located;

/// Version managers, whose programs on `PATH` only lead to the real ones, and other places of programs and libraries.
const TOOLCHAINS: &str = ".pyenv .nvm .rustup .asdf .rbenv .rvm .volta .fnm .ghcup .jdks .sdkman/candidates .nix-profile \
    .local/lib .local/pipx .local/share/fnm .local/share/mise .local/share/pipx .local/share/uv/python \
    .local/share/uv/tools .local/share/virtualenvs .tool-versions .python-version .nvmrc";
/// Downloads, without which nothing builds offline.
const PACKAGES: &str = "go/pkg .m2/repository .m2/wrapper .gradle/caches .gradle/jdks .gradle/wrapper .nuget/packages \
    .yarn/berry .local/share/pnpm .bun/install/cache .gem/ruby .local/share/gem/ruby .hex/packages .ivy2/cache .sbt/boot \
    .pub-cache/hosted .cache/node .cache/node-gyp .cache/yarn .cache/deno .cache/pypoetry .cache/coursier \
    .cache/ms-playwright";
/// Variables with which users move any of those.
const MOVED_BY: &str = "PYENV_ROOT NVM_DIR RUSTUP_HOME ASDF_DATA_DIR VOLTA_HOME JAVA_HOME GOROOT GOMODCACHE VIRTUAL_ENV \
    CONDA_PREFIX PYTHONPATH NODE_PATH GEM_HOME NUGET_PACKAGES YARN_CACHE_FOLDER DENO_DIR LD_LIBRARY_PATH";
/// Caches that only save time, and that their tools must be able to write.
const BUILD_CACHES: &str = ".cache/go-build .cache/golangci-lint .cache/staticcheck .cache/uv .cache/pip .cache/zig \
    .cache/ccache .cache/sccache .npm/_cacache .npm/_npx";
const INSTALLED_PARTS: &str = "bin sbin lib lib64 libexec include share pyvenv.cfg";
/// Each marks an installation that has further folders: Go's, a JDK, conda's and a Node package.
const OWN_LAYOUTS: &str = "go.env jmods conda-meta ../../node_modules";

fn listed_in(variable: &str) -> Vec<PathBuf> {
    std::env::split_paths(&environment::value(variable).unwrap_or_default()).filter(|path| path.is_absolute()).collect()
}

/// They may lie anywhere, and need not exist.
pub fn needed(home: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = TOOLCHAINS.split(' ').chain(PACKAGES.split(' ')).filter_map(located).collect();
    paths.extend(MOVED_BY.split(' ').flat_map(listed_in));
    paths.extend(listed_in("GOPATH").iter().map(|folder| folder.join("pkg")));
    if let Some(cargo) = places::cargo_home() {
        paths.extend(["bin", "registry", "git"].map(|name| cargo.join(name)));
        let holds_no_token = |file: &PathBuf| fs::read_to_string(file).is_ok_and(|text| !text.contains("token"));
        paths.extend(["config", "config.toml"].map(|name| cargo.join(name)).into_iter().filter(holds_no_token));
    }
    for folder in listed_in("PATH").into_iter().filter(|folder| places::resolved(folder).starts_with(home)) {
        if !paths.iter().any(|known| folder.starts_with(known)) {
            let links = fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
            let programs = links.filter(|path| path.is_symlink()).filter_map(|link| link.canonicalize().ok());
            paths.extend(programs.chain([folder]).flat_map(|path| with_its_libraries(path, home)));
        }
    }
    paths
}

pub fn build_caches() -> impl Iterator<Item = PathBuf> {
    BUILD_CACHES.split(' ').filter_map(located)
}

/// A program or a folder of programs, and what lies beside it in the usual places of an installation.
fn with_its_libraries(path: PathBuf, home: &Path) -> Vec<PathBuf> {
    let is_installation = |folder: &&Path| {
        let holds = |name| folder.join(name).exists();
        let is_general = home.starts_with(places::resolved(folder)) || folder.ends_with(".local");
        (holds("lib") || holds("libexec")) && !is_general
    };
    let beside = match path.ancestors().take(3).filter(is_installation).last() {
        Some(prefix) if OWN_LAYOUTS.split(' ').any(|mark| prefix.join(mark).exists()) => vec![prefix.into()],
        Some(prefix) => INSTALLED_PARTS.split(' ').map(|name| prefix.join(name)).collect(),
        None => Vec::new(),
    };
    [beside, vec![path]].concat()
}
