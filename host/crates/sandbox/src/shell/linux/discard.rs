//! Mounts that discard what a trial or the model writes in the folders that it shares with the user.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::home::Home;
use super::namespaces::Mounts;
use super::shared::Shared;
use super::sockets;
use super::view::Opened;
use crate::shell::{Owner, Site, holds_a_mount};

/// The most entries of one folder that are mounted one by one. Past it, writes there are denied.
const MAX_ENTRIES: usize = 5_000;

/// Lays overlays whose writes go to the commands' own temporary folder.
pub struct Discarder<'a> {
    pub namespace: &'a Mounts,
    layers: Opened,
    count: usize,
}

impl Discarder<'_> {
    pub fn overlay(&mut self, source: &Path, target: &Path) -> io::Result<()> {
        let found = fs::metadata(source)?;
        if !found.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        self.count += 1;
        let [upper, work] = ["upper", "work"].map(|name| self.layers.path().join(format!("{name}{}", self.count)));
        fs::create_dir(&upper)?;
        fs::create_dir(&work)?;
        fs::set_permissions(&upper, found.permissions())?;
        let source = Opened::new(source)?;
        if holds_a_mount(target).map_err(io::Error::other)? {
            return self.overlay_each(&source.path(), &upper, target);
        }
        self.namespace.overlay(&[source.path()], &upper, &work, target)
    }

    /// An overlay would hide the mounts beneath `target`. So the new folder `own` takes its place, and each entry is mounted
    /// in that: a folder as an overlay, and a file read-only.
    fn overlay_each(&mut self, source: &Path, own: &Path, target: &Path) -> io::Result<()> {
        let entries: Vec<_> = fs::read_dir(source)?.flatten().collect();
        if entries.len() > MAX_ENTRIES {
            return Err(io::ErrorKind::QuotaExceeded.into());
        }
        self.namespace.bind(own, target)?;
        for entry in entries {
            let (source, target) = (entry.path(), target.join(entry.file_name()));
            // An entry that has gone, or that is another user's, stays empty.
            let _ = match fs::read_link(&source) {
                Ok(link) => std::os::unix::fs::symlink(link, target),
                Err(_) if source.is_dir() => fs::create_dir(&target).and_then(|()| self.overlay(&source, &target)),
                Err(_) if source.is_file() => fs::write(&target, "").and_then(|()| self.read_only(&source, &target)),
                Err(_) => fs::write(&target, ""),
            };
        }
        Ok(())
    }

    pub fn read_only(&self, source: &Path, target: &Path) -> io::Result<()> {
        self.namespace.bind(source, target)?;
        self.namespace.freeze(target)
    }
}

/// What [`mount`] is to cover, and what it is to leave in view.
pub struct Plan<'a> {
    pub site: &'a Site,
    pub shared: &'a Shared,
    pub home: Option<&'a Home>,
    /// The commands' own folders, whose writes the judge reads or removes.
    pub own: &'a [PathBuf],
    pub sockets: &'a [PathBuf],
    /// A new folder for the discarded writes.
    pub layers: PathBuf,
}

/// Gives the shared folders whose writes are now discarded. The site's own mounts come after these.
pub fn mount(namespace: &Mounts, plan: &Plan) -> io::Result<Vec<PathBuf>> {
    let Plan { site, shared, home, .. } = plan;
    let open = |path: &PathBuf| Some((Opened::new(path).ok()?, path.clone()));
    let lies_in = |path: &Path, folders: &[PathBuf]| folders.iter().any(|folder| path.starts_with(folder));
    let targets: Vec<PathBuf> = site.mounts.iter().map(|mount| mount.target().clone()).collect();
    let own: Vec<_> = plan.own.iter().filter(|folder| !lies_in(folder, &targets)).filter_map(open).collect();
    let may_connect = |socket: &&PathBuf| site.owner != Owner::Model || lies_in(socket, &shared.added);
    let (reachable, forbidden): (Vec<_>, Vec<_>) = plan.sockets.iter().partition(may_connect);
    let reachable: Vec<_> = reachable.into_iter().filter_map(open).collect();
    let cover = home.map(|home| home.prepare_cover(site)).transpose()?;

    fs::create_dir(&plan.layers)?;
    let mut discarder = Discarder { namespace, layers: Opened::new(&plan.layers)?, count: 0 };
    let is_covered =
        |folder: &Path| lies_in(folder, &targets) || home.is_some_and(|home| folder.starts_with(&home.users));
    let folders: Vec<_> = shared.all().iter().filter(|folder| !is_covered(folder)).filter_map(open).collect();
    let mut discarded = Vec::new();
    for (source, folder) in folders {
        if !lies_in(&folder, &discarded) && discarder.overlay(&source.path(), &folder).is_ok() {
            discarded.push(folder);
        }
    }
    if let Some((cover, home)) = cover.zip(*home) {
        cover.mount(&mut discarder)?;
        discarded.push(home.users.clone());
    }

    // The sandbox denies writes to these, but not a change of a file's mode or times.
    for folder in site.fenced.iter().filter(|folder| !lies_in(folder, &discarded)) {
        namespace.pin(folder).and_then(|()| namespace.freeze(folder))?;
    }
    for (source, folder) in &own {
        fs::create_dir_all(folder)?;
        namespace.bind(&source.path(), folder)?;
    }
    // An overlay shows a socket, but connects nobody to it. A service that has just ended is no reason to stop.
    for (source, socket) in reachable.iter().filter(|(_, socket)| lies_in(socket, &discarded)) {
        let _ = namespace.bind(&source.path(), socket);
    }
    for socket in forbidden.into_iter().filter(|socket| !lies_in(socket, &discarded) && sockets::is_socket(socket)) {
        let _ = namespace.bind(Path::new("/dev/null"), socket);
    }
    Ok(discarded)
}
