//! Turns the working tree or the index into a git tree, through a private copy of the index.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use gitreins_core::text;
use gitreins_system::scratch::Folder;
use gitreins_system::{input, parallel};

use super::ignored::IGNORE_FILE;
use super::objects::path_text;
use super::on_disk::OnDisk;
use super::submodules::has_content;
use super::{LARGE_FILE_BYTES, Repo, RuntimeFiles, checked, line, output, output_with_input};

/// A snapshot keeps its files in the repository for good, and one this large is there by mistake.
const MAX_UNTRACKED_BYTES: u64 = 256 << 20;
const ATTRIBUTES_FILE: &str = ".gitattributes";
/// Git itself reads no larger one.
const MAX_ATTRIBUTES_BYTES: usize = 100 << 20;

fn is_rule_file(path: &Path) -> bool {
    [IGNORE_FILE, ATTRIBUTES_FILE].iter().any(|name| path.as_os_str().as_bytes().ends_with(name.as_bytes()))
}

/// The paths of a working tree that `git add --update` does not take care of.
#[derive(Default)]
struct Survey {
    untracked: Vec<Vec<u8>>,
    /// Marked `assume-unchanged` or `skip-worktree`, which would hide an edit that commands can see.
    hidden: Vec<Vec<u8>>,
    /// The mode, id, stage and path of each of those.
    hidden_entries: Vec<Vec<u8>>,
    /// Submodules that are checked out, and other repositories within this one.
    repositories: Vec<Vec<u8>>,
    on_disk: OnDisk,
}

/// A copy of the user's index that we may change.
pub struct ScratchIndex {
    repo: Repo,
    folder: Folder,
}

impl ScratchIndex {
    /// `source` is an index file; if it is absent, the copy starts empty.
    pub fn copy(repo: &Repo, source: &Path) -> Result<Self> {
        let folder = Folder::new()?;
        if let Ok(mut original) = File::open(source) {
            let mut copy = File::create(folder.path().join("index"))?;
            std::io::copy(&mut original, &mut copy).with_context(|| format!("cannot copy {}", source.display()))?;
            // Git distrusts cached file times that are as new as the index; a later date would hide such edits.
            copy.set_modified(original.metadata()?.modified()?)?;
        }
        Ok(Self { repo: repo.clone(), folder })
    }

    /// A git command that uses this index.
    pub fn git(&self) -> Command {
        let mut git = self.repo.git();
        git.env("GIT_INDEX_FILE", self.folder.path().join("index"));
        for setting in
            ["splitIndex=false", "ignoreStat=false", "trustctime=true", "checkStat=default", "safecrlf=false"]
        {
            git.args(["-c", &format!("core.{setting}")]);
        }
        git
    }

    /// Stages everything in the working tree that is not ignored.
    pub(crate) fn add_working_tree(&self, runtime: &RuntimeFiles) -> Result<OnDisk> {
        // Adding an unmerged file resolves it, so the survey reads the index as it was.
        let (index, earlier) = (self.folder.path().join("index"), self.folder.path().join("earlier"));
        if index.exists() {
            fs::copy(&index, &earlier).context("cannot copy the index")?;
        }
        let (survey, added) = parallel::both(
            || self.survey(self.others(runtime).env("GIT_INDEX_FILE", earlier)),
            || Self::walk(self.git().args(["add", "--update"])),
        );
        let Survey { untracked, hidden, hidden_entries, repositories, mut on_disk } = survey?;
        added?;
        on_disk.unlisted_ignore_files.retain(|file| !runtime.is_in_the_history(file));
        let (mut large, mut others) = (Vec::new(), Vec::new());
        for path in untracked {
            let size = fs::symlink_metadata(self.on_disk(&path)).map_or(0, |file| file.len());
            ensure!(
                size <= MAX_UNTRACKED_BYTES,
                "the untracked file {} is larger than {} MiB; have git ignore it, or stage it if it is part of the work",
                path_text(&path),
                MAX_UNTRACKED_BYTES >> 20
            );
            let is_large = size > LARGE_FILE_BYTES && self.stores_as_it_is(&path, &self.on_disk(&path))?;
            if is_large { large.push(path) } else { others.push(path) }
        }
        self.refuse_edits_within(&repositories)?;
        self.reveal(&hidden_entries)?;
        self.update(&["--add", "--remove", "--replace"], &[hidden, repositories, others].concat())?;
        self.add_unconverted(&large)?;
        Ok(on_disk)
    }

    fn on_disk(&self, path: &[u8]) -> PathBuf {
        self.repo.root.join(OsStr::from_bytes(path))
    }

    /// Runs a git command that looks at the working tree. Git only warns of what it cannot read, and takes it for unchanged.
    fn walk(git: &mut Command) -> Result<Vec<u8>> {
        let ended = git.output();
        let warnings =
            ended.as_ref().map(|ended| String::from_utf8_lossy(&ended.stderr).into_owned()).unwrap_or_default();
        let denied = warnings.lines().filter_map(|warning| warning.strip_suffix(": Permission denied"));
        let unread = denied.filter_map(|what| match what.strip_prefix("warning: could not open directory ") {
            Some(folder) => Some(folder.trim_matches('\'')),
            None => Some(what).filter(|path| !path.starts_with("warning: ") && !path.starts_with("error: ")),
        });
        let unread = Vec::from_iter(unread.map(String::from));
        ensure!(
            unread.is_empty(),
            "you have no permission to read {}; change that, or have git ignore what is no part of the work",
            text::some_of(&unread)
        );
        checked(ended)
    }

    /// `others` is from [`Self::others`].
    fn survey(&self, others: &mut Command) -> Result<Survey> {
        let listing = Self::walk(others.args(["--cached", "--stage", "-v"]))?;
        let (mut survey, mut tracked) = (Survey::default(), Vec::new());
        for row in listing.split(|&byte| byte == 0) {
            match row {
                // Git lists a repository within this one as a folder.
                [b'?', b' ', path @ .., b'/'] => {
                    let has_commit =
                        Repo::discover(&self.on_disk(path)).is_ok_and(|inner| inner.commit("HEAD").is_some());
                    ensure!(
                        has_commit,
                        "{}/ is a repository with no commit; have git ignore it, or remove its .git",
                        path_text(path)
                    );
                    survey.repositories.push(path.into());
                    survey.untracked.push(path.into());
                }
                [b'?', b' ', path @ ..] => survey.untracked.push(path.into()),
                [tag, b' ', staged @ ..] => {
                    let path = staged.splitn(2, |&byte| byte == b'\t').nth(1).context("git's listing is unreadable")?;
                    if staged.starts_with(b"160000") && has_content(&self.on_disk(path)) {
                        survey.repositories.push(path.into());
                    }
                    match tag {
                        b'M' | b'm' => survey.on_disk.unmerged.push(path_text(path)),
                        b'S' | b's' if fs::symlink_metadata(self.on_disk(path)).is_err() => {
                            survey.on_disk.absent.push(path_text(path));
                        }
                        b'S' | b's' | b'h' => {
                            survey.hidden.push(path.into());
                            survey.hidden_entries.push(staged.into());
                        }
                        _ => {}
                    }
                    tracked.push(Path::new(OsStr::from_bytes(path)));
                }
                _ => {}
            }
        }
        survey.on_disk.unmerged.dedup();
        let untracked = survey.untracked.iter().map(|path| Path::new(OsStr::from_bytes(path)));
        let listed: HashSet<&Path> =
            untracked.chain(tracked.iter().copied()).filter(|path| is_rule_file(path)).collect();
        survey.on_disk.mentions_lfs = listed.iter().any(|path| self.mentions_lfs(path));
        survey.on_disk.unlisted_ignore_files = self.unlisted_ignore_files(&tracked, &listed);
        Ok(survey)
    }

    fn mentions_lfs(&self, path: &Path) -> bool {
        let read = || input::read_bytes(&self.repo.root.join(path), MAX_ATTRIBUTES_BYTES).ok().flatten();
        path.ends_with(ATTRIBUTES_FILE)
            && read().is_some_and(|rules| memchr::memmem::find(&rules, b"filter=lfs").is_some())
    }

    fn unlisted_ignore_files(&self, tracked: &[&Path], listed: &HashSet<&Path>) -> Vec<String> {
        let mut folders: Vec<&Path> = tracked.iter().filter_map(|path| path.parent()).collect();
        folders.dedup_by_key(|folder| folder.as_os_str());
        let folders: BTreeSet<&Path> = folders.into_iter().flat_map(Path::ancestors).collect();
        let files = folders.iter().map(|folder| folder.join(IGNORE_FILE));
        let unlisted = files.filter(|file| !listed.contains(&**file) && self.repo.root.join(file).is_file());
        unlisted.map(|file| path_text(file.as_os_str().as_bytes())).collect()
    }

    /// Enters them anew, without their marks and their times, so that git goes by content. It keeps no watch on a marked
    /// file, so an edit of the same size in the same second would leave the times as they are.
    fn reveal(&self, entries: &[Vec<u8>]) -> Result<()> {
        if !entries.is_empty() {
            output_with_input(self.git().args(["update-index", "-z", "--index-info"]), &entries.join(&0))?;
        }
        Ok(())
    }

    /// Lists the files that are neither in this index nor ignored, each followed by a NUL.
    pub fn others(&self, runtime: &RuntimeFiles) -> Command {
        let mut git = self.git();
        git.args(["ls-files", "-z", "--others", "--exclude-standard"]).args(runtime.exclusions());
        git
    }

    /// A tree holds only an inner repository's commit, while commands would run its files. Each is examined as the
    /// outer one is, since settings can make git's own report on it leave edits out.
    fn refuse_edits_within(&self, repositories: &[Vec<u8>]) -> Result<()> {
        for path in repositories {
            let (folder, name) = (self.on_disk(path), path_text(path));
            let is_same = |one: &Path, other: &Path| one.canonicalize().ok() == other.canonicalize().ok();
            let Some(inner) = Repo::discover(&folder).ok().filter(|inner| is_same(&inner.root, &folder)) else {
                bail!("the submodule {name} holds files but no repository; check it out, or empty its folder");
            };
            // Another working tree of this repository holds other work.
            if is_same(&inner.common_dir, &self.repo.common_dir) {
                continue;
            }
            let strays = Self::copy(&inner, &inner.git_dir.join("index")).and_then(|index| index.strays());
            let (edited, untracked) = strays.with_context(|| format!("in the repository {name}"))?;
            if let Some(file) = edited.or_else(|| self.first_not_ignored(path, &untracked)) {
                bail!(
                    "the submodule or nested repository {name} has uncommitted edits, such as {file}; commit them \
                     there, or list what is no part of the work in either repository's .gitignore"
                );
            }
        }
        Ok(())
    }

    /// A tracked path at which the working tree differs from HEAD, and the untracked ones.
    fn strays(&self) -> Result<(Option<String>, Vec<Vec<u8>>)> {
        let Survey { untracked, hidden_entries, repositories, .. } =
            self.survey(&mut self.others(&RuntimeFiles::default()))?;
        self.refuse_edits_within(&repositories)?;
        self.reveal(&hidden_entries)?;
        let mut diff = self.git();
        diff.args(["-c", "diff.autoRefreshIndex=true", "diff", "--name-only", "-z", "--no-ext-diff", "--no-textconv"]);
        let edited = output(diff.args(["--ignore-submodules=dirty", "HEAD", "--"]))?;
        Ok((edited.split(|&byte| byte == 0).find(|path| !path.is_empty()).map(path_text), untracked))
    }

    /// Of an inner repository's files. People cannot commit to a vendored one, so this one's ignore rules count too.
    fn first_not_ignored(&self, folder: &[u8], files: &[Vec<u8>]) -> Option<String> {
        files.first()?;
        let paths: Vec<_> = files.iter().map(|file| [b"./", folder, b"/", file].concat()).collect();
        let mut git = self.git();
        git.args(["check-ignore", "--no-index", "-z", "--stdin"]);
        // It fails when none is ignored.
        let ignored = output_with_input(&mut git, &paths.join(&0)).unwrap_or_default();
        let ignored: HashSet<_> = ignored.split(|&byte| byte == 0).collect();
        paths.iter().position(|path| !ignored.contains(&path[..])).map(|at| path_text(&files[at]))
    }

    fn update(&self, flags: &[&str], paths: &[Vec<u8>]) -> Result<()> {
        if !paths.is_empty() {
            output_with_input(self.git().arg("update-index").args(flags).args(["-z", "--stdin"]), &paths.join(&0))?;
        }
        Ok(())
    }

    /// Stages the working tree as a change's snapshot does, and stores it as a tree.
    pub fn write_working_tree(&self, runtime: &RuntimeFiles) -> Result<String> {
        self.add_working_tree(runtime).and_then(|_| self.write_tree())
    }

    /// Stores the index as a tree, and returns the tree's id.
    pub fn write_tree(&self) -> Result<String> {
        // Otherwise a partial clone would fetch every file that it lacks.
        output(self.git().args(["write-tree", "--missing-ok"])).map(|id| line(&id))
    }
}
