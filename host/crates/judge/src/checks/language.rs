//! A project's language, and the lint and test commands that it gets when the config names none.
//! None of these commands downloads anything.

use std::collections::HashSet;
use std::path::Path;

/// A language with its default commands.
#[derive(Debug, PartialEq)]
pub struct Language {
    /// The language's name in messages.
    pub name: &'static str,
    /// The lint command, where the config sets none.
    pub lint_command: &'static str,
    /// The test command, where the config sets none.
    pub test_command: &'static str,
    /// Shell conditions that hold if the linter and the test runner are installed.
    pub(super) has_linter: &'static str,
    pub(super) has_runner: &'static str,
    pub(super) nesting: Nesting,
    /// Files that mark the language. A leading `*` stands for any stem.
    markers: &'static [&'static str],
    extensions: &'static [&'static str],
}

/// Whether a project's command also covers the projects of its language beneath it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Nesting {
    /// Not surely, so each has its own run.
    Apart,
    /// It does.
    Modules,
    /// It covers the members of its workspace.
    CargoWorkspace,
}

/// A Python command that prefers the project's virtual environment, which hooks and jobs do not activate.
macro_rules! in_venv {
    ($command:literal) => {
        concat!("PATH=\"$PWD/.venv/bin:$PWD/venv/bin:$PATH\" ", $command)
    };
}

/// The first whose marker is present wins.
static LANGUAGES: [Language; 11] = [
    Language {
        name: "go",
        nesting: Nesting::Apart,
        lint_command: "GOPROXY=off go vet ./...",
        test_command: "GOPROXY=off go test ./...",
        has_linter: "command -v go",
        has_runner: "command -v go",
        markers: &["go.mod"],
        extensions: &["go"],
    },
    Language {
        name: "rust",
        nesting: Nesting::CargoWorkspace,
        lint_command: "cargo clippy --offline --workspace -- -D warnings",
        test_command: "cargo test --offline --workspace --no-fail-fast",
        has_linter: "cargo clippy --version",
        has_runner: "command -v cargo",
        markers: &["Cargo.toml"],
        extensions: &["rs"],
    },
    Language {
        name: "python",
        nesting: Nesting::Apart,
        // The project's own settings may ask ruff to rewrite files.
        lint_command: in_venv!("ruff check . --quiet --no-fix --no-fix-only"),
        // As under `python -m pytest`, modules in the root can be imported.
        test_command: in_venv!("PYTHONPATH=\"$PWD${PYTHONPATH:+:$PYTHONPATH}\" pytest -x --tb=short"),
        has_linter: in_venv!("command -v ruff"),
        has_runner: in_venv!("command -v pytest"),
        markers: &["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile"],
        extensions: &["py"],
    },
    Language {
        name: "javascript",
        nesting: Nesting::Apart,
        lint_command: "PATH=\"node_modules/.bin:$PATH\" eslint .",
        test_command: "npm test",
        has_linter: "test -x node_modules/.bin/eslint || command -v eslint",
        has_runner: "command -v npm",
        markers: &["package.json", "tsconfig.json"],
        extensions: &["js", "jsx", "mjs", "cjs", "ts", "tsx"],
    },
    Language {
        name: "java",
        nesting: Nesting::Modules,
        lint_command: "mvn --offline checkstyle:check",
        test_command: "mvn --offline test -q",
        has_linter: "command -v mvn && test -d \"$HOME/.m2/repository/com/puppycrawl\"",
        has_runner: "command -v mvn",
        markers: &["pom.xml"],
        extensions: &["java"],
    },
    Language {
        name: "gradle",
        nesting: Nesting::Modules,
        lint_command: "./gradlew --offline check -x test",
        test_command: "./gradlew --offline test",
        has_linter: GRADLE_IS_UNPACKED,
        has_runner: GRADLE_IS_UNPACKED,
        markers: &["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"],
        extensions: &["kt"],
    },
    Language {
        name: "c",
        nesting: Nesting::Modules,
        lint_command: "make lint",
        test_command: "make test",
        has_linter: "command -v make",
        has_runner: "command -v make",
        markers: &["CMakeLists.txt", "Makefile"],
        extensions: &["c", "cc", "cpp", "cxx", "h", "hpp"],
    },
    Language {
        name: "ruby",
        nesting: Nesting::Apart,
        lint_command: "rubocop",
        test_command: "bundle exec rspec",
        has_linter: "command -v rubocop",
        has_runner: "command -v bundle",
        markers: &["Gemfile", "*.gemspec"],
        extensions: &["rb"],
    },
    Language {
        name: "php",
        nesting: Nesting::Apart,
        lint_command: "php vendor/bin/phpcs",
        test_command: "php vendor/bin/phpunit",
        has_linter: "command -v php && test -f vendor/bin/phpcs",
        has_runner: "command -v php && test -f vendor/bin/phpunit",
        markers: &["composer.json"],
        extensions: &["php"],
    },
    Language {
        name: "csharp",
        nesting: Nesting::Modules,
        lint_command: "dotnet format --no-restore --verify-no-changes",
        test_command: "dotnet test --no-restore",
        has_linter: "command -v dotnet",
        has_runner: "command -v dotnet",
        markers: &["*.csproj", "*.sln", "*.slnx"],
        extensions: &["cs"],
    },
    Language {
        name: "scala",
        nesting: Nesting::Modules,
        lint_command: "sbt -Dsbt.offline=true scalafmtCheck",
        test_command: "sbt -Dsbt.offline=true test",
        has_linter: "command -v sbt",
        has_runner: "command -v sbt",
        markers: &["build.sbt"],
        extensions: &["scala"],
    },
];

/// The wrapper fetches Gradle itself on first use, even with `--offline`.
const GRADLE_IS_UNPACKED: &str = "test -d \"${GRADLE_USER_HOME:-$HOME/.gradle}/wrapper/dists\"";

impl Language {
    /// The language of a project with these files, given relative to its root, by a marker file in the root.
    ///
    /// Only Python's tools work without one, so it alone is also known by being the commonest source language.
    /// A folder with a marker of its own is another project, and does not count.
    pub fn detect<P: AsRef<str>>(paths: impl IntoIterator<Item = P>) -> Option<&'static Self> {
        let paths: Vec<P> = paths.into_iter().collect();
        let files = || paths.iter().map(|path| path.as_ref().rsplit_once('/').unwrap_or(("", path.as_ref())));
        let in_root: Vec<&str> = files().filter(|(folder, _)| folder.is_empty()).map(|(_, name)| name).collect();
        if let Some(marked) = LANGUAGES.iter().find(|language| in_root.iter().any(|name| language.is_marked_by(name))) {
            return Some(marked);
        }
        let is_marker = |name: &str| Self::of_manifest(name).is_some();
        let projects: HashSet<&Path> =
            files().filter(|(_, name)| is_marker(name)).map(|(folder, _)| Path::new(folder)).collect();
        let own = files().filter(|(folder, _)| !Path::new(folder).ancestors().any(|folder| projects.contains(folder)));
        let extensions: Vec<&str> = own.filter_map(|(_, name)| Some(name.rsplit_once('.')?.1)).collect();
        let sources =
            |language: &Self| extensions.iter().filter(|extension| language.extensions.contains(extension)).count();
        let commonest = LANGUAGES.iter().max_by_key(|language| (sources(language), language.name == "python"));
        commonest.filter(|language| language.name == "python" && sources(language) > 0)
    }

    pub(super) fn of_manifest(name: &str) -> Option<&'static Self> {
        LANGUAGES.iter().find(|language| language.is_marked_by(name))
    }

    pub(super) fn of_source(path: &Path) -> Option<&'static Self> {
        let extension = path.extension()?.to_str()?;
        LANGUAGES.iter().find(|language| language.extensions.contains(&extension))
    }

    fn is_marked_by(&self, name: &str) -> bool {
        self.markers.iter().any(|marker| marker.strip_prefix('*').map_or(*marker == name, |end| name.ends_with(end)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(paths: &[&str]) -> Option<&'static str> {
        Language::detect(paths).map(|language| language.name)
    }

    #[test]
    fn the_first_marker_in_the_root_decides() {
        assert_eq!(name(&["Makefile", "package.json", "go.mod", "a.py"]), Some("go"));
        assert_eq!([name(&["settings.gradle"]), name(&["Calc.slnx"])], [Some("gradle"), Some("csharp")]);
        assert_eq!(name(&["calc.gemspec", "tools/Cargo.toml"]), Some("ruby"));
    }

    #[test]
    fn without_a_marker_only_python_is_known() {
        assert_eq!(name(&["a.rs", "src/b.py", "src/c.py"]), Some("python"));
        assert_eq!(name(&["a.py", "b.rs", "c.rs"]), None);
        assert_eq!(name(&["a.py", "rule/Cargo.toml", "rule/src/b.rs", "rule/src/c.rs"]), Some("python"));
        assert_eq!(name(&["README.md", "go"]), None);
    }
}
