//! The folders outside the repository in which the user's commands may write.

use std::fs;
use std::path::{Path, PathBuf};

use gitreins_system::environment;
use gitreins_system::places::{self, resolved};

use super::caches;
use crate::shell::{Owner, Site};

const TEMPORARY: [&str; 3] = ["/tmp", "/var/tmp", SHARED_MEMORY];
/// Programs keep semaphores here, under names that no other run uses, and have no setting to move them.
const SHARED_MEMORY: &str = "/dev/shm";

/// No path leads through a link.
pub struct Shared {
    pub temporary: Vec<PathBuf>,
    pub caches: Vec<PathBuf>,
    /// What the user adds.
    pub added: Vec<PathBuf>,
    /// The folders of programs, which are not writable merely for lying in a cache.
    pub on_path: Vec<PathBuf>,
}

impl Shared {
    /// Creates what is missing, since only what exists can be allowed. The model's own home folder needs no caches made.
    pub fn find(site: &Site) -> Self {
        let search_path = environment::value("PATH").unwrap_or_default();
        let on_path = all_resolved(std::env::split_paths(&search_path).filter(|folder| folder.is_absolute()));
        // What lies in the repository is writable already, and a link there could lead anywhere.
        let is_outside = |path: &PathBuf| !path.starts_with(&site.root);
        let added = all_resolved(site.added.iter().filter(|folder| is_outside(folder)).cloned());
        added.iter().for_each(|folder| drop(fs::create_dir_all(folder)));
        let temporary = TEMPORARY.map(PathBuf::from).into_iter().chain(environment::absolute_path("TMPDIR"));
        let caches = caches::prepare(&on_path, site.owner != Owner::Model);
        Self {
            temporary: all_resolved(temporary.filter(is_outside)),
            caches: all_resolved(caches.into_iter().filter(is_outside)),
            added,
            on_path,
        }
    }

    /// A folder comes before those within it.
    pub fn all(&self) -> Vec<PathBuf> {
        all_resolved([&self.temporary[..], &self.caches, &self.added].concat())
    }

    /// Takes out the folders in which a write would last. The user's own list stays, and for a policy's trials so do the
    /// tools' caches: those go by content, so nothing that a trial leaves there stands in for the user's build.
    pub fn deny_unless(&mut self, discarded: &[PathBuf], owner: Owner) {
        let is_discarded = |path: &Path| discarded.iter().any(|folder| path.starts_with(folder));
        let general = places::user_cache().map(|cache| resolved(&cache));
        let is_a_tools = |cache: &PathBuf| owner == Owner::Policy && Some(cache) != general.as_ref();
        self.temporary.retain(|folder| is_discarded(folder) || *folder == resolved(SHARED_MEMORY.as_ref()));
        self.caches.retain(|cache| is_discarded(cache) || is_a_tools(cache) || cache.is_file());
    }
}

pub fn all_resolved(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = paths.into_iter().map(|path| resolved(&path)).collect();
    paths.sort();
    paths.dedup();
    paths
}
