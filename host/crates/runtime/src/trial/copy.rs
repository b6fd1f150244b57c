//! The way that needs no mounts: a checkout at another path, with copies of the dependencies.

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;

use super::checkout::Checkout;
use super::mirror::{Mirror, fits};
use super::outside::Outside;
use super::relocation::Relocation;
use crate::git::Repo;
use crate::scratch;
use crate::shell::Site;

/// The largest dependency that is copied.
const MAX_BYTES: u64 = 4 << 30;
const MAX_ENTRIES: u64 = 1_000_000;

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
    for from in dependencies.iter().chain(&outside.folders) {
        relocation.path(from).map_or(Ok(()), |to| bring(from, &to, &relocation))?;
    }

    scratch::remove(&spare)?;
    fs::create_dir_all(spare.join("python"))?;
    fs::write(spare.join("python/sitecustomize.py"), include_str!("sitecustomize.py"))?;
    let mut env: Vec<(OsString, OsString)> =
        env::vars_os().filter_map(|(name, value)| Some((name, relocation.list(&value)?))).collect();
    env.extend(outside.variables(&spare, |folder| relocation.path(folder).unwrap_or_else(|| folder.into())));
    let mut python_path = OsString::from(spare.join("python"));
    if let Some(given) = env::var_os("PYTHONPATH").filter(|given| !given.is_empty()) {
        python_path.extend([":".into(), relocation.list(&given).unwrap_or(given)]);
    }
    env.push(("PYTHONPATH".into(), python_path));
    env.push(("GITREINS_COPY_OF".into(), repo.root.clone().into()));
    env.push(("GITREINS_COPY".into(), root.clone().into()));

    let git_folders = checkout.repositories.iter().map(|repository| repository.origin.common_dir.clone());
    let fenced: Vec<PathBuf> = git_folders.chain(outside.folders).collect();
    Ok(Site {
        root,
        writable: vec![home.into()],
        readable: [&fenced[..], &dependencies].concat(),
        fenced: [fenced, vec![repo.root.clone()]].concat(),
        env,
        ..Site::default()
    })
}

/// A build that is too large, or tied to the path of its sources, is left out, to be made again. Any other dependency
/// that is too large is linked.
fn bring(from: &Path, to: &Path, relocation: &Relocation) -> Result<()> {
    let holds = |name: &str| !from.is_symlink() && from.join(name).exists();
    let is_tied = holds("CMakeCache.txt") || holds("build.ninja");
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    if !is_tied && fits(from, MAX_ENTRIES, MAX_BYTES) {
        return Mirror { relocation: Some(relocation), ..Mirror::default() }.run(from, to);
    }
    scratch::remove(to)?;
    let is_build = is_tied || (holds("CACHEDIR.TAG") && !holds("pyvenv.cfg"));
    Ok(if is_build { fs::create_dir(to) } else { symlink(from, to) }?)
}
