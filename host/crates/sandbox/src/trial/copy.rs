//! The way that needs no mounts: a checkout at another path, with copies of the dependencies.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;
use gitreins_git::Repo;
use gitreins_system::{environment, places, scratch};

use super::checkout::Checkout;
use super::mirror::{Mirror, Room};
use super::outside::Outside;
use super::relocation::Relocation;
use crate::shell::Site;

/// For all dependencies together.
const ROOM: Room = Room { entries: 2_000_000, bytes: 8 << 30 };

/// Only a folder or a larger file is likely to find no room, and be linked.
const LARGE_FILE_BYTES: u64 = 1 << 20;

/// Where a checkout of `repo` lies in `home`. Some tools name a project after its folder.
pub fn root_in(home: &Path, repo: &Repo) -> PathBuf {
    home.join("tree").join(repo.root.file_name().unwrap_or("work".as_ref()))
}

/// Adds the dependencies to the checkout in `home`, and gives the site in which commands use them.
pub fn complete(checkout: &Checkout, repo: &Repo, home: &Path) -> Result<Site> {
    let (root, spare) = (root_in(home, repo), home.join("spare"));
    let outside = Outside::find(&repo.root, &checkout.dependencies, home);
    let copies = outside
        .folders
        .iter()
        .map(|folder| (folder.clone(), home.join("outside").join(folder.strip_prefix("/").unwrap_or(folder))));
    let relocation = Relocation(copies.chain([(repo.root.clone(), root.clone())]).collect());
    let dependencies: Vec<PathBuf> = checkout.dependencies.iter().map(|path| repo.root.join(path)).collect();
    let (mut room, private) = (ROOM, [places::private(), checkout.left_out.clone()].concat());
    let mirror = Mirror { relocation: Some(&relocation), left_out: &private };
    for from in dependencies.iter().chain(&outside.folders) {
        relocation.path(from).map_or(Ok(()), |to| bring(from, &to, &mirror, &mut room))?;
    }

    scratch::remove(&spare)?;
    fs::create_dir_all(spare.join("python"))?;
    fs::write(spare.join("python/sitecustomize.py"), include_str!("sitecustomize.py"))?;
    let mut env: Vec<(OsString, OsString)> =
        environment::all().filter_map(|(name, value)| Some((name, relocation.list(&value)?))).collect();
    env.extend(outside.variables(&spare, |folder| relocation.path(folder).unwrap_or_else(|| folder.into())));
    let mut python_path = OsString::from(spare.join("python"));
    if let Some(given) = environment::value("PYTHONPATH").filter(|given| !given.is_empty()) {
        python_path.extend([":".into(), relocation.list(&given).unwrap_or(given)]);
    }
    env.push(("PYTHONPATH".into(), python_path));
    env.push(("GITREINS_COPY_OF".into(), repo.root.clone().into()));
    env.push(("GITREINS_COPY".into(), root.clone().into()));

    let git_folders: Vec<PathBuf> = checkout.repositories.iter().map(|it| it.origin.common_dir.clone()).collect();
    let objects = git_folders.iter().map(|folder| folder.join("objects"));
    Ok(Site {
        root,
        writable: vec![home.into()],
        readable: objects
            .chain(outside.folders.clone())
            .chain(
                dependencies
                    .into_iter()
                    .filter(|path| path.is_dir() || path.metadata().is_ok_and(|file| file.len() > LARGE_FILE_BYTES)),
            )
            .collect(),
        fenced: [git_folders, outside.folders, vec![repo.root.clone()]].concat(),
        env,
        ..Site::default()
    })
}

/// A build that finds no room, or is tied to the path of its sources, is left out, to be made again. Any other dependency
/// that finds no room is linked.
fn bring(from: &Path, to: &Path, mirror: &Mirror, room: &mut Room) -> Result<()> {
    let holds = |name: &str| !from.is_symlink() && from.join(name).exists();
    let is_tied = holds("CMakeCache.txt") || holds("build.ninja");
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    if !is_tied && room.take(from) {
        return mirror.run(from, to);
    }
    scratch::remove(to)?;
    let is_build = is_tied || (holds("CACHEDIR.TAG") && !holds("pyvenv.cfg"));
    Ok(if is_build { fs::create_dir(to) } else { symlink(from, to) }?)
}
