//! What a project must hold for a default command to mean anything. It lacks a thing only if the base lacks it too.

use std::path::Path;

use anyhow::Result;
use gitreins_core::change::Side;
use gitreins_git::Change;

use super::tool::Job;

/// The files in which a project gives ruff settings, or lists it among its tools.
const RUFF_LISTS: [&str; 5] =
    ["pyproject.toml", ".pre-commit-config.yaml", "requirements.txt", "requirements-dev.txt", "tox.ini"];

#[derive(Clone, Copy)]
pub enum Need {
    NpmTest,
    EslintConfig,
    GradleWrapper,
    Specs,
    ScalafmtConfig,
    PythonTests,
    Ruff,
    RubocopConfig,
}

impl Need {
    pub fn of(language: &str, job: Job) -> Option<Self> {
        Some(match (language, job) {
            ("javascript", Job::Lint) => Self::EslintConfig,
            ("javascript", Job::Tests) => Self::NpmTest,
            ("gradle", _) => Self::GradleWrapper,
            ("ruby", Job::Tests) => Self::Specs,
            ("scala", Job::Lint) => Self::ScalafmtConfig,
            _ => return None,
        })
    }

    /// What shows that a project uses a linter which would also run with no settings, and find fault with old code.
    /// A config that switches the guard on needs no such sign.
    pub fn unless_asked(language: &str, job: Job) -> Option<Self> {
        match (language, job) {
            ("python", Job::Lint) => Some(Self::Ruff),
            ("ruby", Job::Lint) => Some(Self::RubocopConfig),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::NpmTest => "`test` script in its package.json",
            Self::EslintConfig => "ESLint config",
            Self::GradleWrapper => "gradlew",
            Self::Specs => "spec folder",
            Self::ScalafmtConfig => ".scalafmt.conf",
            Self::PythonTests => "tests for pytest",
            Self::Ruff => "settings for ruff, nor lists it as a dependency",
            Self::RubocopConfig => ".rubocop.yml",
        }
    }

    /// `folder` is the project's, from the root.
    pub fn is_met(self, change: &Change, folder: &Path) -> Result<bool> {
        Ok(self.is_met_in(change, folder, Side::Base)? || self.is_met_in(change, folder, Side::Snapshot)?)
    }

    fn is_met_in(self, change: &Change, folder: &Path, side: Side) -> Result<bool> {
        let text = |name: &str| -> Result<String> {
            let path = folder.join(name);
            Ok(String::from_utf8_lossy(&change.read(side, &path.to_string_lossy())?.unwrap_or_default()).into_owned())
        };
        let any_path = |wanted: fn(&str) -> bool| {
            let fits = |path: &str| Path::new(path).strip_prefix(folder).is_ok_and(|it| wanted(&it.to_string_lossy()));
            Ok(change.files(side)?.iter().any(|file| fits(&String::from_utf8_lossy(&file.name))))
        };
        match self {
            Self::NpmTest => {
                let manifest = text("package.json")?;
                let manifest: serde_json::Value =
                    serde_json::from_str(manifest.trim_start_matches('\u{feff}')).unwrap_or_default();
                Ok(manifest["scripts"]["test"].as_str().is_some_and(|script| !script.contains("no test specified")))
            }
            Self::EslintConfig => Ok(text("package.json")?.contains("\"eslintConfig\"")
                || any_path(|path| path.starts_with("eslint.config.") || path.starts_with(".eslintrc"))?),
            Self::GradleWrapper => any_path(|path| path == "gradlew"),
            Self::Specs => any_path(|path| path.starts_with("spec/")),
            Self::ScalafmtConfig => any_path(|path| path == ".scalafmt.conf"),
            Self::Ruff => {
                let mut lists = String::new();
                for name in RUFF_LISTS {
                    lists += &text(name)?;
                }
                let is_named = lists.split(|c: char| !c.is_alphanumeric()).any(|word| word == "ruff");
                Ok(is_named || any_path(|path| path == "ruff.toml" || path == ".ruff.toml")?)
            }
            Self::RubocopConfig => any_path(|path| path == ".rubocop.yml"),
            Self::PythonTests => any_path(|path| {
                let name = path.rsplit('/').next().unwrap_or(path);
                name.ends_with("_test.py") || (name.starts_with("test_") && name.ends_with(".py"))
            }),
        }
    }
}
