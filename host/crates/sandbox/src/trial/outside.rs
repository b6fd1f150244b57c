//! The folders outside the repository that hold its builds or its dependencies.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use gitreins_system::{environment, places};

use super::relocation::without_dots;

/// Variables that move a project's build folder, each with the key of Cargo's `[build]` table that does the same.
const BUILD_FOLDERS: [(&[&str], Option<&str>); 3] = [
    (&["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"], Some("target-dir")),
    (&["CARGO_BUILD_BUILD_DIR"], Some("build-dir")),
    (&["UV_PROJECT_ENVIRONMENT"], None),
];

#[derive(Default)]
pub struct Outside {
    /// They exist and hold no links, and none lies in another.
    pub folders: Vec<PathBuf>,
    /// The variables that name build folders, with the folder, unless it is not among `folders`.
    variables: Vec<(&'static str, Option<PathBuf>)>,
}

impl Outside {
    /// `ignored` are relative to `root`; those that are links count. `scratch` is where trials keep their files.
    pub fn find(root: &Path, ignored: &[PathBuf], scratch: &Path) -> Self {
        let private = places::private();
        let usable = |path: &Path| {
            let folder = path.canonicalize().ok().filter(|folder| folder.is_dir())?;
            let mut others = [root, scratch].into_iter().chain(private.iter().map(PathBuf::as_path));
            (!others.any(|other| other.starts_with(&folder) || folder.starts_with(other))).then_some(folder)
        };
        let mut outside = Self::default();
        for (names, key) in BUILD_FOLDERS {
            let named = names.iter().find_map(|name| environment::path(name));
            let path = named.map(|path| root.join(path)).or_else(|| cargo_setting(root, key?));
            if let Some(path) = path.map(|path| without_dots(&path)).filter(|path| !path.starts_with(root)) {
                outside.variables.push((names[0], usable(&path)));
            }
        }
        let links = ignored.iter().map(|path| root.join(path)).filter(|path| path.is_symlink());
        outside.folders = outside.build_folders();
        outside.folders.extend(links.filter_map(|link| usable(&link)));
        outside.folders.sort();
        outside.folders.dedup_by(|inner, outer| inner.starts_with(outer));
        outside
    }

    /// Those of the folders that builds write to.
    pub fn build_folders(&self) -> Vec<PathBuf> {
        self.variables.iter().filter_map(|(_, folder)| folder.clone()).collect()
    }

    /// Sends each build to where `place` puts its folder, or to a new folder in `spare` if it has none yet.
    pub fn variables(&self, spare: &Path, place: impl Fn(&Path) -> PathBuf) -> Vec<(OsString, OsString)> {
        let value = |name: &str, folder: Option<&Path>| folder.map_or_else(|| spare.join(name), &place);
        let mut variables: Vec<(OsString, OsString)> =
            self.variables.iter().map(|(name, folder)| (name.into(), value(name, folder.as_deref()).into())).collect();
        if environment::value("PYTHONPYCACHEPREFIX").is_some() {
            variables.push(("PYTHONPYCACHEPREFIX".into(), spare.join("bytecode").into()));
        }
        variables
    }
}

/// The nearest setting, as Cargo finds it.
fn cargo_setting(root: &Path, key: &str) -> Option<PathBuf> {
    let folders = root.ancestors().map(|folder| folder.join(".cargo")).chain(places::cargo_home());
    folders.flat_map(|folder| [folder.join("config"), folder.join("config.toml")]).find_map(|file| {
        let settings: toml::Table = fs::read_to_string(&file).ok()?.trim_start_matches('\u{feff}').parse().ok()?;
        Some(file.parent()?.parent()?.join(settings.get("build")?.get(key)?.as_str()?))
    })
}
