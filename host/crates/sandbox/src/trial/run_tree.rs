//! The tree of a run that does not judge the working tree as it is. It lasts for all of the run's commands.
//!
//! It is a whole checkout, so that nothing which the user edits or adds meanwhile shows in it. Where the system grants
//! mounts, commands find it at the repository's own path, with an overlay of each large dependency.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use gitreins_core::redact::Redactor;
use gitreins_core::trial::Method;
use gitreins_git::{Change, Repo};
use gitreins_system::scratch::Folder;

use super::checkout::{Checkout, repo_at};
use super::layers::Layers;
use super::mirror::{Mirror, Room, copy_time, touch};
use super::outside::Outside;
use super::{Choice, copy, services};
use crate::shell::{self, Mount, Site};

/// A dependency up to this size is copied even so, since a build may remove its folder, and cannot remove a mount.
const SMALL: Room = Room { entries: 2_000, bytes: 128 << 20 };
const ALL_SMALL: Room = Room { entries: 200_000, bytes: 1 << 30 };

/// A checkout of the judged tree, with the user's ignored files.
pub struct RunTree {
    /// How commands find it.
    pub method: Method,
    /// The checkout in its own folder, where the judge finds it.
    pub repo: Repo,
    /// Where its commands run.
    pub site: Site,
    /// Holds the checkout, and all that trials write.
    pub folder: Arc<Folder>,
    origin: Repo,
    checkout: Checkout,
    /// When each file of `checkout.alike` had last changed in the working tree.
    stamps: Vec<Option<(i64, i64)>>,
}

impl RunTree {
    /// `shielded` are the judge's own folders, which are not copied.
    pub fn new(change: &Change, shielded: &[PathBuf], redactor: &Redactor) -> Result<Self> {
        let (origin, trees, choice) = (change.repo(), &change.trees, Choice::from_environment()?);
        let folder = Arc::new(super::folder_for(origin)?);
        let home = folder.path().join("run");
        let root = copy::root_in(&home, origin);
        let checkout = Checkout::plan(&change.objects, &trees.tree, trees.head.as_deref(), shielded, &folder)?;
        let found: Vec<_> =
            checkout.alike.iter().map(|path| fs::symlink_metadata(origin.root.join(path)).ok()).collect();
        checkout.write(&root, &folder)?;

        let (method, site) = match choice.try_overlay(|| mounted(&checkout, origin, &home, redactor))? {
            Some(site) => {
                // With their old times, the user's builds of unchanged files stay good.
                let mut times =
                    checkout.alike.iter().zip(&found).filter_map(|(path, file)| Some((path, file.as_ref()?)));
                times.try_for_each(|(path, file)| copy_time(file, &root.join(path)))?;
                for repository in &checkout.repositories {
                    let root = root.join(&repository.path);
                    let mut git = super::git::git(&repository.origin, &root, &root.join(".git/index"));
                    gitreins_git::output(git.args(["update-index", "-q", "--refresh"]).stdout(folder.hold()?))?;
                }
                (Method::Overlay, site)
            }
            None => (Method::Copy, copy::complete(&checkout, origin, &home).context("cannot copy the ignored files")?),
        };
        let stamps = found.iter().map(|file| file.as_ref().map(stamp)).collect();
        Ok(Self { method, repo: repo_at(&root), site, folder, origin: origin.clone(), checkout, stamps })
    }

    /// Call it before each command. An overlay shows what the user builds meanwhile, which would pass for a build of
    /// this tree if it were newer than the files in which the two differ.
    pub fn prepare_for_command(&self) -> Result<()> {
        self.checkout.require_whole()?;
        let shows_builds =
            |mount: &Mount| matches!(mount, Mount::Overlay { target, .. } if !target.ends_with(".git/objects"));
        if self.site.mounts.iter().any(shows_builds) {
            // A file that a command has removed is the audit's to report.
            self.unlike().for_each(|path| drop(touch(&self.repo.root.join(path))));
        }
        Ok(())
    }

    /// The working tree's files that the tree lacks.
    pub fn extra(&self) -> impl Iterator<Item = &Path> {
        self.checkout.extra.iter().map(PathBuf::as_path)
    }

    /// The tree's files of which the working tree now holds another version.
    pub fn unlike(&self) -> impl Iterator<Item = &Path> {
        let now = |path: &Path| fs::symlink_metadata(self.origin.root.join(path)).ok().as_ref().map(stamp);
        let edited = self.checkout.alike.iter().zip(&self.stamps).filter(move |(path, then)| now(path) != **then);
        let all = edited.map(|(path, _)| path).chain(&self.checkout.unlike).map(PathBuf::as_path);
        all.filter(move |path| now(path).is_some())
    }
}

fn stamp(file: &fs::Metadata) -> (i64, i64) {
    (file.ctime(), file.ctime_nsec())
}

/// Adds the dependencies to the checkout in `home`, and gives the site that shows it at the repository's path.
fn mounted(checkout: &Checkout, origin: &Repo, home: &Path, redactor: &Redactor) -> Result<Site> {
    let (root, spare) = (copy::root_in(home, origin), home.join("spare"));
    let mut layers = Layers::new(home.join("layers"), &origin.root)?;
    layers.mounts.push(Mount::Bind { source: root.clone(), target: origin.root.clone() });
    // The checkout covers the objects that it borrows.
    for repository in &checkout.repositories {
        let target = origin.root.join(&repository.path).join(".git/objects");
        layers.cover(target, vec![repository.origin.common_dir.join("objects")])?;
    }
    let outside = Outside::find(&origin.root, &checkout.dependencies, home);
    outside.folders.iter().try_for_each(|folder| layers.cover(folder.clone(), vec![folder.clone()]))?;

    let (mut small, mut room) = (Vec::new(), ALL_SMALL);
    for path in &checkout.dependencies {
        let (source, place) = (origin.root.join(path), root.join(path));
        fs::create_dir_all(place.parent().unwrap_or(&root))?;
        if source.is_symlink() || ({ SMALL }.take(&source) && room.take(&source)) {
            small.push((source, place));
        } else if source.is_dir() {
            fs::create_dir(place)?;
            layers.cover(source.clone(), vec![source])?;
        } else {
            fs::write(place, "")?;
            layers.mounts.push(Mount::ReadOnly { target: source.clone(), source });
        }
    }
    fs::create_dir_all(&spare)?;
    let env = [outside.variables(&spare, Path::to_owned), services::variables(&spare, &origin.root, Some(&root))?];
    let site = Site {
        root: origin.root.clone(),
        writable: [vec![home.into()], outside.build_folders()].concat(),
        mounts: layers.mounts,
        env: env.concat(),
        ..Site::default()
    };
    shell::try_mounts(&site, redactor)?;
    let mirror = Mirror {
        relocation: None,
        left_out: &[gitreins_system::places::private(), checkout.left_out.clone()].concat(),
    };
    small.iter().try_for_each(|(source, place)| mirror.run(source, place))?;
    Ok(site)
}
