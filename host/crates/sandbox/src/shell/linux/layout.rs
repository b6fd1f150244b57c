//! Which paths commands may read and write.
//!
//! Landlock can only allow a folder with all that lies beneath it. To keep out one part, its siblings are allowed
//! one by one, at each level down to it. Nothing new can then be made in the folders on that way. That is no loss in
//! the home folder, but it is in `/tmp`, `~/.cache` or the repository. So there a mount hides the part, where mounts
//! are granted.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use gitreins_system::places::{self, resolved};

use super::namespaces::Mounts;
use super::shared::{Shared, all_resolved};
use crate::shell::{Owner, Site};

const DEVICES: [&str; 8] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts"];
/// Where Docker and Kubernetes hand a container its credentials.
const CONTAINER_SECRETS: &str = "/run/secrets";

/// No path leads through a link.
pub struct Layout {
    /// The repository, the commands' own folders and what the user adds.
    work: Vec<PathBuf>,
    temporary: Vec<PathBuf>,
    caches: Vec<PathBuf>,
    /// Neither read nor written.
    hidden: Vec<PathBuf>,
    /// Like `hidden`, but no mount may cover them, since their `readable` parts must stay.
    fenced: Vec<PathBuf>,
    /// Not read, but for their `readable` and writable parts.
    unread: Vec<PathBuf>,
    readable: Vec<PathBuf>,
    /// Not writable merely for lying in a temporary folder.
    home: Option<PathBuf>,
    /// Not writable merely for lying in a cache.
    on_path: Vec<PathBuf>,
}

impl Layout {
    /// `own` are the commands' own folders.
    pub fn new(site: &Site, own: &[PathBuf], shared: Shared) -> Self {
        let cargo = places::cargo_home()
            .into_iter()
            .flat_map(|home| ["credentials", "credentials.toml"].map(|name| home.join(name)));
        let credentials =
            cargo.chain([CONTAINER_SECRETS.into()]).filter(|path| site.owner == Owner::Model && path.exists());
        Self {
            work: all_resolved([own, &shared.added].concat()),
            temporary: shared.temporary,
            caches: shared.caches,
            hidden: all_resolved(places::private()),
            fenced: site.fenced.clone(),
            unread: all_resolved(credentials),
            readable: all_resolved(site.readable.clone()),
            home: places::home().map(|home| resolved(&home)),
            on_path: shared.on_path,
        }
    }

    /// For a home folder that a new one covers. What it shows of the user's is mounted, and safe to use.
    pub fn with_covered_home(mut self, home: &Path) -> Self {
        self.work.push(home.into());
        self.fenced.retain(|folder| !folder.starts_with(home));
        self.hidden.retain(|folder| !folder.starts_with(home) || folder.exists());
        Self { home: None, ..self }
    }

    /// For a home folder of which only `parts` may be read.
    pub fn with_denied_home(mut self, home: &Path, parts: Vec<PathBuf>) -> Self {
        self.unread.push(home.into());
        self.readable.extend(parts);
        self
    }

    /// Whether commands may write in `path`.
    pub fn lets_write(&self, path: &Path) -> bool {
        let path = resolved(path);
        self.work.iter().chain(&self.temporary).chain(&self.caches).any(|folder| path.starts_with(folder))
    }

    pub fn readable(&self) -> Vec<PathBuf> {
        let unfenced = all_but(Path::new("/"), &[&self.hidden[..], &self.fenced, &self.unread].concat());
        unfenced.into_iter().chain(self.readable.iter().flat_map(|path| all_but(path, &self.hidden))).collect()
    }

    pub fn writable(&self) -> Vec<PathBuf> {
        let mut paths = Vec::from(DEVICES.map(PathBuf::from));
        for folder in &self.work {
            // A job store that is set to the repository's parent must not take the repository with it.
            let within = self.hidden.iter().filter(|hidden| hidden.starts_with(folder));
            paths.extend(all_but(folder, &within.cloned().collect::<Vec<_>>()));
        }
        for folder in &self.temporary {
            let home = self.home.iter().filter(|home| lies_beneath(home, folder));
            paths.extend(all_but(folder, &self.hidden.iter().chain(home).cloned().collect::<Vec<_>>()));
        }
        let kept_out = [&self.hidden[..], &self.on_path].concat();
        paths.extend(self.caches.iter().flat_map(|cache| all_but(cache, &kept_out)));
        paths.iter().flat_map(|path| all_but(path, &self.fenced)).collect()
    }

    /// Leaves to mounts what lies where commands make files. If the system refuses any, it all stays with Landlock.
    pub fn protect_by_mounts(&mut self) {
        let holds_work = |folder: &Path| self.work.iter().any(|work| work.starts_with(folder));
        let (mut covered, left): (Vec<_>, Vec<_>) =
            self.hidden.iter().cloned().partition(|folder| self.is_exposed(folder) && !holds_work(folder));
        covered.dedup_by(|inner, outer| inner.starts_with(outer));
        if !covered.is_empty() && self.mount(&covered).is_ok() {
            (self.hidden, self.home) = (left, None);
        }
    }

    fn is_exposed(&self, path: &Path) -> bool {
        self.work.iter().chain(&self.temporary).chain(&self.caches).any(|folder| lies_beneath(path, folder))
    }

    /// The home folder, if only a temporary folder around it would make it writable.
    fn exposed_home(&self) -> Option<&Path> {
        let is_work = |home: &Path| self.work.iter().any(|folder| home.starts_with(folder));
        self.home.as_deref().filter(|home| self.is_exposed(home) && !is_work(home))
    }

    fn mount(&self, covered: &[PathBuf]) -> io::Result<()> {
        let mounts = Mounts::enter()?;
        covered.iter().try_for_each(|folder| DirBuilder::new().recursive(true).mode(0o700).create(folder))?;
        let home = self.exposed_home();
        let in_home = |path: &Path| home.is_some_and(|home| path.starts_with(home));
        let caches = self.caches.iter().filter(|cache| !self.on_path.iter().any(|folder| folder.starts_with(cache)));
        let open = self.work.iter().chain(&self.temporary).chain(caches).map(PathBuf::as_path);
        let open: Vec<&Path> = open.filter(|path| in_home(path) && path.exists()).collect();

        // Unpinned, a parent could be moved aside, and a command's own folder made under the protected name.
        let parents = covered.iter().filter_map(|folder| folder.parent()).chain(home).flat_map(Path::ancestors);
        let pinned: BTreeSet<&Path> = parents.filter(|folder| self.is_exposed(folder)).chain(open.clone()).collect();
        // Outermost first: a pin copies the mounts beneath it, so the other order would double them at each level.
        pinned.iter().try_for_each(|path| mounts.pin(path))?;
        covered.iter().try_for_each(|folder| mounts.cover(folder))?;
        let is_frozen = |path: &&Path| in_home(path) && !open.iter().any(|folder| path.starts_with(folder));
        pinned.into_iter().filter(is_frozen).try_for_each(|folder| mounts.freeze(folder))
    }
}

fn lies_beneath(path: &Path, folder: &Path) -> bool {
    path != folder && path.starts_with(folder)
}

/// The fewest paths that cover `root` without the `excluded` ones.
fn all_but(root: &Path, excluded: &[PathBuf]) -> Vec<PathBuf> {
    if excluded.iter().any(|path| root.starts_with(path)) {
        return Vec::new();
    }
    if !excluded.iter().any(|path| path.starts_with(root)) {
        return vec![root.into()];
    }
    let mut entries: Vec<PathBuf> = fs::read_dir(root).into_iter().flatten().flatten().map(|it| it.path()).collect();
    // A folder may let us through without letting us list it, as `/home` often does.
    entries.extend(excluded.iter().filter_map(|path| Some(root.join(path.strip_prefix(root).ok()?.iter().next()?))));
    entries.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    entries.dedup();
    entries.iter().flat_map(|entry| all_but(entry, excluded)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn siblings_are_allowed_at_each_level_down_to_an_excluded_folder() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        for name in ["home/.ssh/keys", "home/.ssh-not", "home/code/deep", "other/deep"] {
            fs::create_dir_all(at(name)).unwrap();
        }
        let excluded = [at("home/.ssh"), at("home/absent/jobs")];
        assert_eq!(all_but(folder.path(), &excluded), ["home/.ssh-not", "home/code", "other"].map(at));
        assert!(all_but(&at("home/.ssh/keys"), &excluded).is_empty());
    }

    #[test]
    fn a_path_that_does_not_exist_yet_is_resolved_through_links() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir(root.join("real")).unwrap();
        std::os::unix::fs::symlink("real", root.join("link")).unwrap();
        assert_eq!(resolved(&root.join("link/new/jobs")), root.join("real/new/jobs"));
    }
}
