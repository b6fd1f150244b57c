//! Where build tools keep what they download and compile.

use std::fs::{self, OpenOptions};
use std::path::PathBuf;

use gitreins_system::environment::{self, absolute_path as absolute};
use gitreins_system::places;

/// Each tool's programs, and its caches under the home folder. `.cache/` stands for the user's cache folder.
const TOOLS: &[(&[&str], &[&str])] = &[
    (&["npm", "node"], &[".npm", ".cache/node", ".cache/node-gyp"]),
    (&["yarn"], &[".yarn/berry", ".cache/yarn"]),
    (&["pnpm"], &[".local/share/pnpm/store", ".cache/pnpm"]),
    (&["bun"], &[".bun/install/cache"]),
    (&["deno"], &[".cache/deno"]),
    (&["pip", "pip3", "python3"], &[".cache/pip"]),
    (&["uv"], &[".cache/uv"]),
    (&["poetry"], &[".cache/pypoetry"]),
    (&["pre-commit"], &[".cache/pre-commit"]),
    (&["go"], &["go/pkg", ".cache/go-build"]),
    (&["golangci-lint"], &[".cache/golangci-lint"]),
    (&["staticcheck"], &[".cache/staticcheck"]),
    // Gradle and Maven usually come as wrappers in the repository.
    (&["java"], &[".gradle", ".m2/repository", ".m2/wrapper"]),
    (&["sbt"], &[".sbt", ".ivy2", ".cache/coursier"]),
    (&["dotnet"], &[".nuget/packages", ".local/share/NuGet"]),
    (&["bundle"], &[".bundle/cache"]),
    (&["composer"], &[".cache/composer"]),
    (&["mix"], &[".hex"]),
    (&["dart", "flutter"], &[".pub-cache"]),
    (&["zig"], &[".cache/zig"]),
    (&["bazel", "bazelisk"], &[".cache/bazel", ".cache/bazelisk"]),
    (&["ccache"], &[".cache/ccache"]),
    (&["sccache"], &[".cache/sccache"]),
];

/// Variables with which users move a cache.
pub const MOVED_BY: [&str; 18] = [
    "CARGO_TARGET_DIR",
    "CARGO_BUILD_TARGET_DIR",
    "CARGO_BUILD_BUILD_DIR",
    "npm_config_cache",
    "NPM_CONFIG_CACHE",
    "YARN_CACHE_FOLDER",
    "DENO_DIR",
    "PIP_CACHE_DIR",
    "UV_CACHE_DIR",
    "POETRY_CACHE_DIR",
    "PYTHONPYCACHEPREFIX",
    "GOCACHE",
    "GOMODCACHE",
    "GOTMPDIR",
    "GRADLE_USER_HOME",
    "NUGET_PACKAGES",
    "CCACHE_DIR",
    "SCCACHE_DIR",
];

/// Cargo's home also holds programs and settings, so only these parts of it are caches.
const CARGO_FOLDERS: [&str; 2] = ["registry", "git"];
const CARGO_LOCKS: [&str; 2] = [".package-cache", ".package-cache-mutate"];

/// The caches. With `creates`, those of the tools found in `on_path` are created if they are missing.
pub fn prepare(on_path: &[PathBuf], creates: bool) -> Vec<PathBuf> {
    let is_installed = |program: &&str| on_path.iter().any(|folder| folder.join(program).exists());
    let mut caches: Vec<PathBuf> = places::user_cache().into_iter().collect();
    let mut add = |cache: PathBuf, needed: &dyn Fn() -> bool| {
        if cache.exists() || (creates && needed() && fs::create_dir_all(&cache).is_ok()) {
            caches.push(cache);
        }
    };
    for (programs, names) in TOOLS {
        let installed = std::cell::LazyCell::new(|| programs.iter().any(is_installed));
        names.iter().filter_map(|name| located(name)).for_each(|cache| add(cache, &|| *installed));
    }
    let go_path = environment::value("GOPATH").and_then(|list| std::env::split_paths(&list).next());
    let go_packages = go_path.filter(|folder| folder.is_absolute()).map(|folder| folder.join("pkg"));
    MOVED_BY.into_iter().filter_map(absolute).chain(go_packages).for_each(|cache| add(cache, &|| true));
    if let Some(cargo) = absolute("CARGO_HOME").or_else(|| located(".cargo")).filter(|_| is_installed(&"cargo")) {
        CARGO_FOLDERS.iter().for_each(|name| add(cargo.join(name), &|| true));
        for lock in CARGO_LOCKS.map(|name| cargo.join(name)) {
            let _ = OpenOptions::new().create(creates).append(true).open(&lock);
            caches.push(lock);
        }
    }
    caches
}

/// The place of a path that is given from the home folder.
pub fn located(name: &str) -> Option<PathBuf> {
    match name.strip_prefix(".cache/") {
        Some(rest) => Some(places::user_cache()?.join(rest)),
        None => Some(places::home()?.join(name)),
    }
}
