//! The projects that a change touches besides the root's, and one default command that covers them all.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use gitreins_core::change::Side;
use gitreins_git::Change;
use serde_json::Value;

use super::language::{Language, Nesting};
use super::make;
use super::need::Need;
use super::tool::Job;

/// A manifest in such a folder is test data or someone else's code.
const NO_PROJECTS: [&str; 10] = [
    "testdata",
    "fixtures",
    "__fixtures__",
    "test",
    "tests",
    "__tests__",
    "templates",
    "vendor",
    "third_party",
    "node_modules",
];

/// A folder in which a language's default commands run.
#[derive(Clone, Debug, PartialEq)]
pub struct Project {
    /// From the root.
    folder: PathBuf,
    language: &'static Language,
}

/// A default command for more than the root's project.
#[derive(Clone, Debug, PartialEq)]
pub struct Covering {
    pub command: String,
    /// A shell condition that holds if the tool of any project is installed.
    pub installed: String,
}

/// The files of both sides, from which projects are told.
pub struct Projects<'a> {
    change: &'a Change,
    snapshot: BTreeSet<PathBuf>,
    /// Each manifest's folder and language. One that the change removes still counts, so that its guard fails.
    marked: Vec<Project>,
}

impl<'a> Projects<'a> {
    pub fn of(change: &'a Change) -> Result<Self> {
        let paths = |side| -> Result<BTreeSet<PathBuf>> {
            Ok(change.files(side)?.iter().map(|file| String::from_utf8_lossy(&file.name).into_owned().into()).collect())
        };
        let (base, snapshot) = (paths(Side::Base)?, paths(Side::Snapshot)?);
        let manifests: Vec<(&PathBuf, Project)> =
            base.union(&snapshot).filter_map(|path| Some((path, marked_by(path)?))).collect();
        let is_inside_another = |inner: &Project| {
            let is_around = |outer: &Project| outer.folder != inner.folder && inner.folder.starts_with(&outer.folder);
            manifests.iter().any(|(_, outer)| outer.language == inner.language && is_around(outer))
        };
        // Within a Python project, a folder of documents or scripts often lists what it needs.
        let own = manifests.iter().filter(|(path, it)| !(path.ends_with("requirements.txt") && is_inside_another(it)));
        let marked: Vec<Project> = own.map(|(_, project)| project.clone()).collect();
        Ok(Self { change, snapshot, marked })
    }

    /// `None` if the change touches no project that has this job but the one of the `root` language.
    pub fn covering(&self, job: Job, root: Option<&'static Language>, must_run: bool) -> Result<Option<Covering>> {
        let root = root.map(|language| Project { folder: PathBuf::new(), language });
        let (mut projects, mut seen) = (Vec::new(), BTreeSet::new());
        for changed in self.change.paths()? {
            let path = Path::new(&changed.path);
            if seen.insert((path.parent(), path.extension(), marked_by(path).map(|it| it.language.name)))
                && let Some(owner) = self.owner(path, job)?
                && Some(&owner) != root.as_ref()
                && !projects.contains(&owner)
            {
                projects.push(owner);
            }
        }
        if job == Job::Tests {
            for dependent in self.dependents()? {
                if Some(&dependent) != root.as_ref()
                    && !projects.contains(&dependent)
                    && self.has_job(&dependent, job)?
                {
                    projects.push(dependent);
                }
            }
        }
        if projects.is_empty() {
            return Ok(None);
        }
        if let Some(root) = root
            && (root.language.name == "c"
                || (must_run && Need::unless_asked(root.language.name, job).is_some())
                || self.has_job(&root, job)?)
        {
            projects.insert(0, root);
        }
        let (mut lines, mut conditions) = (vec!["status=0".to_owned()], Vec::new());
        for project in &projects {
            let (enter, (command, installed)) = (project.enter()?, job.default_for(project.language));
            let mut installed = format!("{{ {installed}; }} >/dev/null 2>&1");
            if project.language.name == "c" && !self.has_job(project, job)? {
                installed = format!("{command} -n -r >/dev/null 2>&1");
            }
            let absent = match must_run && self.has_job(project, job)? {
                true => format!("GITREINS_SKIP: {}=its tool is not installed", project.language.name),
                false => format!("skipped {}, whose tool is not installed", project.language.name),
            };
            lines.push(format!("({enter}if {installed}; then {command}; else echo '{absent}'; fi) || status=$?"));
            conditions.push(format!("({enter}{installed})"));
        }
        Ok(Some(Covering { command: lines.join("; ") + "; exit $status", installed: conditions.join(" || ") }))
    }

    /// The packages of a JavaScript workspace that depend on a changed one, directly or through others.
    fn dependents(&self) -> Result<Vec<Project>> {
        let manifest = |folder: &Path| -> Result<Value> {
            let path = folder.join("package.json");
            let bytes = self.change.read(Side::Snapshot, &path.to_string_lossy())?.unwrap_or_default();
            Ok(serde_json::from_str(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}')).unwrap_or_default())
        };
        let (root, changed) = (Path::new(""), self.change.paths()?);
        if !self.snapshot.contains(Path::new("pnpm-workspace.yaml")) && manifest(root)?.get("workspaces").is_none() {
            return Ok(Vec::new());
        }
        let (mut names, mut others): (Vec<String>, Vec<(&Project, Value)>) = (Vec::new(), Vec::new());
        for package in self.marked.iter().filter(|it| it.language.name == "javascript" && it.folder != root) {
            let fields = manifest(&package.folder)?;
            if changed.iter().any(|it| Path::new(&it.path).starts_with(&package.folder)) {
                names.extend(fields["name"].as_str().map(String::from));
            } else {
                others.push((package, fields));
            }
        }
        let mut dependents = Vec::new();
        while let Some(name) = names.pop() {
            let lists = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];
            let needs_it = |fields: &Value| lists.iter().any(|&list| fields[list].get(name.as_str()).is_some());
            for (package, fields) in others.extract_if(.., |(_, fields)| needs_it(fields)) {
                names.extend(fields["name"].as_str().map(String::from));
                dependents.push(package.clone());
            }
        }
        Ok(dependents)
    }

    /// The nearest project of the file's own language that has the job, or of any if the file is in none of its own.
    fn owner(&self, path: &Path, job: Job) -> Result<Option<Project>> {
        let own = marked_by(path).map(|it| it.language).or_else(|| Language::of_source(path));
        let around =
            || path.ancestors().skip(1).flat_map(|folder| self.marked.iter().filter(move |it| it.folder == folder));
        let mut candidates: Vec<Project> = around().filter(|it| Some(it.language) == own).cloned().collect();
        // Python's tools need no manifest.
        let python = own.filter(|language| language.name == "python" && job == Job::Tests);
        candidates.extend(python.map(|language| Project { folder: PathBuf::new(), language }));
        if candidates.is_empty() {
            // Every kind of project may have a Makefile, and a file in the root says nothing of a second language.
            candidates.extend(around().filter(|it| it.language.name != "c" && it.folder != Path::new("")).cloned());
        }
        for candidate in candidates {
            let project = self.built_from(candidate)?;
            let is_left =
                self.snapshot.range(project.folder.clone()..).next().is_some_and(|it| it.starts_with(&project.folder));
            if is_left && self.has_job(&project, job)? {
                return Ok(Some(project));
            }
        }
        Ok(None)
    }

    /// The project whose command also builds `project`, which may be itself.
    fn built_from(&self, project: Project) -> Result<Project> {
        let of_its_language =
            |folder: &Path| self.marked.iter().find(|it| it.folder == folder && it.language == project.language);
        let mut around = project.folder.ancestors().filter_map(of_its_language);
        match project.language.nesting {
            Nesting::Apart => {}
            Nesting::Modules => return Ok(around.last().unwrap_or(&project).clone()),
            Nesting::CargoWorkspace => {
                let workspace = |outer: &Project| {
                    let bytes =
                        self.change.read(Side::Snapshot, &outer.folder.join("Cargo.toml").to_string_lossy()).ok()??;
                    toml::from_slice::<toml::Table>(&bytes).ok()?.remove("workspace")
                };
                if let Some((outer, workspace)) = around.find_map(|outer| Some((outer, workspace(outer)?))) {
                    let excluded = workspace.get("exclude").and_then(toml::Value::as_array).into_iter().flatten();
                    if !excluded
                        .filter_map(toml::Value::as_str)
                        .any(|it| project.folder.starts_with(outer.folder.join(it.trim_start_matches("./"))))
                    {
                        return Ok(outer.clone());
                    }
                }
            }
        }
        Ok(project)
    }

    fn has_job(&self, Project { folder, language }: &Project, job: Job) -> Result<bool> {
        if let Some(target) = job.default_for(language).0.strip_prefix("make ") {
            return make::declares(self.change, folder, target);
        }
        let tests = (language.name == "python" && job == Job::Tests).then_some(Need::PythonTests);
        Need::of(language.name, job)
            .or(Need::unless_asked(language.name, job))
            .or(tests)
            .map_or(Ok(true), |need| need.is_met(self.change, folder))
    }
}

impl Project {
    /// The start of a subshell's commands. A trial's tree may lack the folder.
    fn enter(&self) -> Result<String> {
        if self.folder == Path::new("") {
            return Ok(String::new());
        }
        let folder = format!("./{}", self.folder.display());
        let shared = match self.language.name {
            "python" => "PATH=\"$PWD/.venv/bin:$PWD/venv/bin:$PATH\"; ",
            _ => "",
        };
        Ok(format!("{shared}cd {} 2>/dev/null || exit 0; ", shlex::try_quote(&folder)?))
    }
}

/// The project that a file is the manifest of.
fn marked_by(path: &Path) -> Option<Project> {
    let (folder, name) = (path.parent()?, path.file_name()?.to_str()?);
    let language = Language::of_manifest(name)?;
    let is_apart = |part: &str| NO_PROJECTS.contains(&part) || part.starts_with('.');
    let is_a_project = !folder.iter().filter_map(|part| part.to_str()).any(is_apart);
    is_a_project.then(|| Project { folder: folder.into(), language })
}

/// Whether these files, given from the root, make up more than one project.
pub fn has_several_projects<'a>(paths: impl IntoIterator<Item = &'a str>) -> bool {
    let projects = paths.into_iter().filter_map(|path| marked_by(Path::new(path))).filter(|it| it.language.name != "c");
    projects.map(|it| (it.folder, it.language.name)).collect::<BTreeSet<_>>().len() > 1
}
