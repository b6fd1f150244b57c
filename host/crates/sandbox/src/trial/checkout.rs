//! Writes a whole tree, with its submodules, to a folder. Each repository there has a git folder of its own that only
//! borrows the user's objects, so no git command in it changes the user's refs, index or settings.

use std::collections::HashSet;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use gitreins_core::change::Kind;
use gitreins_git::{Objects, Repo, output};
use gitreins_system::scratch::{self, Folder};

use super::comparison::{Indexed, find, inner_repository};
use super::git::{git, path_of};
use super::mirror::Mirror;

/// What a git folder needs besides its objects and HEAD.
const GIT_FILES: [&str; 7] = ["config", "packed-refs", "reftable", "shallow", "info", "hooks", "refs"];
/// The user's settings may describe another layout.
const GIT_SETTINGS: &str =
    "\n[core]\nbare = false\nworktree = ..\nsparseCheckout = false\nsplitIndex = false\n[index]\nsparse = false\n";

/// What is to be written. All paths are relative to the root.
#[derive(Default)]
pub struct Checkout {
    pub repositories: Vec<Repository>,
    /// The working tree's ignored files and folders, but for any that would be in the way of the tree's own.
    pub dependencies: Vec<PathBuf>,
    /// The tree's files that the working tree holds just so.
    pub alike: Vec<PathBuf>,
    /// Its other files.
    pub unlike: Vec<PathBuf>,
    /// The working tree's files that the tree lacks.
    pub extra: Vec<PathBuf>,
    /// The judge's own folders, by their full paths. No copy takes them along.
    pub left_out: Vec<PathBuf>,
    /// The working tree's empty folders. Git keeps none, but a suite may write in one.
    empty_folders: Vec<PathBuf>,
    /// Submodules whose commit is not at hand.
    absent: Vec<PathBuf>,
}

pub struct Repository {
    pub path: PathBuf,
    pub origin: Repo,
    tree: String,
    head: Option<String>,
}

impl Checkout {
    /// `head` is the commit that git will show as checked out.
    pub fn plan(
        objects: &Objects,
        tree: &str,
        head: Option<&str>,
        left_out: &[PathBuf],
        folder: &Folder,
    ) -> Result<Self> {
        let mut checkout = Self { left_out: left_out.into(), ..Self::default() };
        checkout.add(PathBuf::new(), objects, tree, head, folder)?;
        let is_wanted = |path: &PathBuf| !left_out.iter().any(|ours| objects.repo.root.join(path).starts_with(ours));
        checkout.dependencies.retain(is_wanted);
        checkout.empty_folders.retain(is_wanted);
        Ok(checkout)
    }

    fn add(&mut self, path: PathBuf, objects: &Objects, tree: &str, head: Option<&str>, folder: &Folder) -> Result<()> {
        let (origin, files) = (&objects.repo, objects.files(tree)?);
        let indexed = Indexed::new(origin, origin, folder.path().join("origin.index"))?;
        let comparison = indexed.compare(&files)?;
        let is_taken = |name: &Path| name.ancestors().any(|part| find(&files, part.as_os_str().as_bytes()).is_some());
        let empty = indexed.empty_folders(&comparison.ignored)?.into_iter().filter(|name| !is_taken(name));
        self.empty_folders.extend(empty.map(|name| path.join(name)));
        let names: Vec<PathBuf> = files.iter().map(|file| path_of(&file.name)).collect();
        let folders: HashSet<&Path> = names.iter().flat_map(|name| name.ancestors().skip(1)).collect();
        let mut ahead = comparison.ignored;
        while let Some(ignored) = ahead.pop() {
            let on_disk = origin.root.join(&ignored);
            if !folders.contains(ignored.as_path()) {
                self.dependencies.extend((!is_taken(&ignored)).then(|| path.join(ignored)));
            } else if !on_disk.is_symlink() {
                ahead.extend(
                    fs::read_dir(on_disk).into_iter().flatten().flatten().map(|it| ignored.join(it.file_name())),
                );
            }
        }
        self.extra.extend(comparison.extra.iter().map(|name| path.join(name)));
        let (tree, head) = (tree.into(), head.map(String::from));
        self.repositories.push(Repository { path: path.clone(), origin: origin.clone(), tree, head });

        for (file, name) in files.iter().zip(&names) {
            let name = path.join(name);
            if file.kind() == Kind::Submodule {
                let inner = inner_repository(&origin.root, file).map(|inner| Objects::new(&inner));
                match inner.and_then(|inner| Some((inner.commit(&file.id).ok()??, inner))) {
                    Some((commit, inner)) => self.add(name, &inner, &commit.tree, Some(&commit.id), folder)?,
                    None => self.absent.push(name),
                }
            } else if find(&comparison.unlike, &file.name).is_some() {
                self.unlike.push(name);
            } else {
                self.alike.push(name);
            }
        }
        Ok(())
    }

    /// Fails if commands would miss files of the tree.
    pub fn require_whole(&self) -> Result<()> {
        let Some(submodule) = self.absent.first() else { return Ok(()) };
        bail!(
            "the submodule {} is not checked out, or lacks the commit that the tree names, so commands would miss its \
             files; run `git submodule update --init --recursive`, or fetch in it",
            submodule.display()
        )
    }

    /// Gives `root` the tree's files, all with new times. Of what it held, only the dependencies stay.
    pub fn write(&self, root: &Path, folder: &Folder) -> Result<()> {
        let kept: HashSet<PathBuf> = self.dependencies.iter().map(|path| root.join(path)).collect();
        let parents: HashSet<&Path> = kept.iter().flat_map(|path| path.ancestors()).collect();
        clear(root, &kept, &parents)?;
        for repository in &self.repositories {
            let within = self.dependencies.iter().filter_map(|path| path.strip_prefix(&repository.path).ok());
            repository
                .write(&root.join(&repository.path), within, folder)
                .with_context(|| format!("cannot check out a tree of {}", repository.origin.root.display()))?;
        }
        self.empty_folders.iter().try_for_each(|path| fs::create_dir_all(root.join(path)))?;
        self.copy_modes(root).context("cannot give a checkout the modes of the working tree's files")
    }

    /// Git keeps only whether a file is executable. A folder stays open to its owner, who has more to put there.
    fn copy_modes(&self, root: &Path) -> std::io::Result<()> {
        let Some(origin) = self.repositories.first().map(|repository| &repository.origin.root) else { return Ok(()) };
        let paths: HashSet<&Path> =
            self.alike.iter().chain(&self.empty_folders).flat_map(|path| path.ancestors()).collect();
        for path in paths {
            let (Ok(wanted), Ok(found)) = (origin.join(path).symlink_metadata(), root.join(path).symlink_metadata())
            else {
                continue;
            };
            let mode = if wanted.is_dir() { wanted.mode() | 0o700 } else { wanted.mode() };
            if mode != found.mode() && wanted.file_type() == found.file_type() && !found.is_symlink() {
                fs::set_permissions(root.join(path), Permissions::from_mode(mode))?;
            }
        }
        Ok(())
    }
}

/// The repository that a checkout in `root` is.
pub fn repo_at(root: &Path) -> Repo {
    Repo { root: root.into(), git_dir: root.join(".git"), common_dir: root.join(".git") }
}

fn clear(path: &Path, kept: &HashSet<PathBuf>, parents: &HashSet<&Path>) -> std::io::Result<()> {
    if kept.contains(path) {
        Ok(())
    } else if parents.contains(path) && fs::symlink_metadata(path).is_ok_and(|found| found.is_dir()) {
        fs::read_dir(path)?.try_for_each(|entry| clear(&entry?.path(), kept, parents))
    } else {
        scratch::remove(path)
    }
}

impl Repository {
    fn write<'a>(&self, root: &Path, dependencies: impl Iterator<Item = &'a Path>, folder: &Folder) -> Result<()> {
        let (own, common) = (root.join(".git"), &self.origin.common_dir);
        ["objects/info", "info", "refs"].iter().try_for_each(|name| fs::create_dir_all(own.join(name)))?;
        fs::write(own.join("objects/info/alternates"), common.join("objects").as_os_str().as_bytes())?;
        // There is one of the judge's refs for each snapshot that it keeps.
        let mirror = Mirror { left_out: &[common.join("refs/gitreins-host")], ..Mirror::default() };
        for name in GIT_FILES {
            if let Ok(source) = common.join(name).canonicalize() {
                mirror.run(&source, &own.join(name))?;
            }
        }
        append(&own.join("config"), GIT_SETTINGS.as_bytes())?;
        // The tree's own ignore rules may be older than the working tree's.
        append(&own.join("info/exclude"), &dependencies.flat_map(ignore_rule).collect::<Vec<u8>>())?;

        let is_linked = self.origin.git_dir != *common;
        fs::copy(self.origin.git_dir.join("HEAD"), own.join("HEAD"))?;
        if let Some(head) = self.head.as_ref().filter(|_| is_linked || self.head != self.origin.commit("HEAD")) {
            output(repo_at(root).git().args(["update-ref", "--no-deref", "HEAD", head]).stdout(folder.hold()?))?;
        }
        let mut fill = git(&self.origin, root, &own.join("index"));
        output(fill.args(["read-tree", "--reset", "-u", &self.tree]).stdout(folder.hold()?)).map(drop)
    }
}

/// The file is replaced, as it may be a link to the user's.
fn append(path: &Path, more: &[u8]) -> std::io::Result<()> {
    let old = fs::read(path).unwrap_or_default();
    scratch::remove(path)?;
    fs::write(path, [&old, more].concat())
}

fn ignore_rule(path: &Path) -> Vec<u8> {
    let literal = path.as_os_str().as_bytes().iter().flat_map(|&byte| match byte {
        b'\n' => vec![b'?'],
        b'*' | b'?' | b'[' | b'\\' | b' ' => vec![b'\\', byte],
        _ => vec![byte],
    });
    b"\n/".iter().copied().chain(literal).collect()
}
