//! The model's home folder: a new one, which holds nothing of the user's but toolchains and package caches.
//!
//! Where the system grants mounts, it covers the user's. Elsewhere `HOME` names it, links in it lead to the toolchains,
//! and the sandbox denies the rest of the user's. Either way a tool finds no settings, and not some that it may not read.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use gitreins_system::places::{self, resolved};

use super::discard::Discarder;
use super::toolchains;
use super::view::Opened;
use crate::shell::Site;

/// Git makes no commit without a name, and the tree may be another user's.
const GIT_CONFIG: &str = "[user]\nname = gitreins-host\nemail = gitreins-host@localhost\n[safe]\ndirectory = *\n";

pub struct Home {
    /// The user's home folder, through no link.
    pub users: PathBuf,
    /// The new one.
    pub own: PathBuf,
    /// The same folder as `users`, as `HOME` names it.
    named: PathBuf,
}

impl Home {
    /// `None` if there is nothing to hide: the user lets commands into the whole folder, or it is part of the work.
    pub fn new(site: &Site, scratch: &Path) -> io::Result<Option<Self>> {
        let Some(named) = places::home().filter(|home| home.is_dir()) else { return Ok(None) };
        let users = resolved(&named);
        let mut open = site.readable.iter().chain(&site.fenced).chain([&site.root]);
        let is_open = open.any(|folder| users.starts_with(resolved(folder))) || site.added.contains(&named);
        if is_open || users.parent().is_none() {
            return Ok(None);
        }
        let own = scratch.join("home");
        fs::create_dir(&own)?;
        let home = Self { users, own, named };
        if !site.readable.contains(&home.named.join(".gitconfig")) {
            fs::write(home.own.join(".gitconfig"), GIT_CONFIG)?;
        }
        Ok(Some(home))
    }

    /// What commands need of the user's folder: each part's path within it, and where that leads.
    fn parts(&self, site: &Site, with: impl Iterator<Item = PathBuf>) -> Vec<(PathBuf, PathBuf)> {
        let is_the_works = |path: &PathBuf| site.fenced.iter().chain([&site.root]).any(|it| path.starts_with(it));
        let found = toolchains::needed(&self.users).into_iter().chain(with).filter(|path| !is_the_works(path));
        let paths = found.chain(site.readable.iter().chain(&site.added).cloned());
        let mut parts = Vec::new();
        for (path, target) in paths.filter_map(|path| Some((path.clone(), path.canonicalize().ok()?))) {
            let places =
                [path.strip_prefix(&self.named), path.strip_prefix(&self.users), target.strip_prefix(&self.users)];
            let is_plain = |place: &&Path| !place.iter().any(|name| name == "..") && !self.users.starts_with(&target);
            parts.extend(places.into_iter().flatten().filter(is_plain).map(|place| (place.to_owned(), target.clone())));
        }
        parts.sort();
        parts.dedup_by(|inner, outer| inner.0.starts_with(&outer.0));
        parts
    }

    fn link(&self, place: &Path, target: &Path) -> io::Result<()> {
        let link = self.own.join(place);
        fs::create_dir_all(link.parent().unwrap_or(&self.own))?;
        symlink(target, link)
    }

    /// Links the parts into the new folder, and gives them for the sandbox to allow.
    pub fn link_parts(&self, site: &Site) -> io::Result<Vec<PathBuf>> {
        let parts = self.parts(site, std::iter::empty());
        parts.into_iter().map(|(place, target)| self.link(&place, &target).map(|()| target)).collect()
    }

    /// Makes the parts' places in the new folder. Call it before any mount.
    pub fn prepare_cover(&self, site: &Site) -> io::Result<Cover<'_>> {
        let (mut mounted, parts) = (Vec::new(), self.parts(site, toolchains::build_caches()));
        for (place, target) in parts {
            let point = self.own.join(&place);
            if target != self.users.join(&place) {
                self.link(&place, &target)?;
                continue;
            } else if target.is_dir() {
                fs::create_dir_all(point)?;
            } else {
                fs::create_dir_all(point.parent().unwrap_or(&self.own))?;
                fs::write(point, "")?;
            }
            mounted.push(place);
        }
        Ok(Cover { home: self, users: Opened::new(&self.users)?, own: Opened::new(&self.own)?, mounted })
    }
}

pub struct Cover<'a> {
    home: &'a Home,
    users: Opened,
    own: Opened,
    mounted: Vec<PathBuf>,
}

impl Cover<'_> {
    /// Writes to a part are discarded, or else denied.
    pub fn mount(&self, discarder: &mut Discarder) -> io::Result<()> {
        discarder.namespace.bind(&self.own.path(), &self.home.users)?;
        for place in &self.mounted {
            let (source, target) = (self.users.path().join(place), self.home.users.join(place));
            if discarder.overlay(&source, &target).is_err() {
                discarder.read_only(&source, &target)?;
            }
        }
        Ok(())
    }
}
