//! The ref that machines share. Its commits are made by `sync` alone and descend from no other ref, so nothing
//! reaches a remote but what [`exchange`] chose.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use gitreins_core::digest;
use gitreins_git::Repo;
use gitreins_system::disk::Lock;

use super::Store;
use super::commit::{self, Draft};
use super::exchange::{Exchanged, exchange};
use super::layout::LOCAL_REF;
use crate::config::History;

/// On the remote. Fetching by pattern is no error while nothing is there.
const SHARED_REFS: &str = "refs/gitreins-host/shared";
/// The last part of the ref's name is the version of its layout.
const VERSION: &str = "v1";
/// Each lost race is another worker's finished push, so this many workers can start at once.
const MAX_RACES: u32 = 256;
/// A push can also fail while another worker holds the remote's ref and has yet to move it.
const MAX_IDLE_TRIES: u32 = 3;
const PAUSE_STEP_MS: u64 = 100;
const MAX_PAUSE_MS: u64 = 3_000;

struct Remote<'a> {
    repo: &'a Repo,
    /// A remote's name, a URL or a path.
    name: &'a str,
    tracking_refs: String,
}

/// Receives what `remote` has and we lack, and sends what we have and it lacks.
pub fn sync(repo: &Repo, history: &History, remote: &str) -> Result<Exchanged> {
    ensure!(!remote.is_empty() && !remote.starts_with('-'), "`{remote}` is no remote's name or URL");
    let _turn = Lock::acquire(&repo.shared_dir().join("sync.lock"))?;
    let tracking_refs = format!("refs/gitreins-host/remotes/{}", &digest::sha256(remote)[..16]);
    let remote = Remote { repo, name: remote, tracking_refs };
    let mut total = Exchanged::default();
    let (mut races, mut idle_tries) = (0, 0);
    let mut tip = remote.fetch()?;
    loop {
        let Err(error) = remote.merge(history, tip.as_deref(), &mut total)? else { return Ok(total) };
        let longest = (PAUSE_STEP_MS * u64::from(races + idle_tries + 1)).min(MAX_PAUSE_MS);
        std::thread::sleep(Duration::from_millis(fastrand::u64(..longest)));
        let earlier = std::mem::replace(&mut tip, remote.fetch()?);
        (races, idle_tries) = if earlier == tip { (races, idle_tries + 1) } else { (races + 1, 0) };
        if races == MAX_RACES || idle_tries == MAX_IDLE_TRIES {
            return Err(error.context(format!("received what {} has, but cannot push to it", remote.name)));
        }
    }
}

impl Remote<'_> {
    fn tracking_ref(&self) -> String {
        format!("{}/{VERSION}", self.tracking_refs)
    }

    fn fetch(&self) -> Result<Option<String>> {
        let refspec = format!("+{SHARED_REFS}/*:{}/*", self.tracking_refs);
        let only_that =
            ["--no-tags", "--no-prune-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap="];
        let arguments = [&["fetch", "--quiet", "--prune"], &only_that[..], &["--", self.name, &refspec]].concat();
        let advice = || format!("cannot fetch from {}; `git remote -v` lists the remotes", self.name);
        self.repo.run(&arguments).with_context(advice)?;
        commit::tip(self.repo, &self.tracking_ref())
    }

    /// The inner result is that of the push, which is worth another try.
    fn merge(&self, history: &History, tip: Option<&str>, total: &mut Exchanged) -> Result<Result<()>> {
        let store = Store::open(self.repo, history)?;
        let mut incoming = Draft::new(LOCAL_REF, "sync: receive runs");
        let mut outgoing = Draft::new(&self.tracking_ref(), "sync: add runs");
        let round = exchange(&store, tip, &mut incoming, &mut outgoing)
            .with_context(|| format!("cannot merge the history of {}", self.name))?;
        total.add_round(round);
        let has_news = !outgoing.is_empty();
        commit::append(self.repo, [incoming, outgoing]).context("cannot store the merged history")?;
        Ok(if has_news { self.push() } else { Ok(()) })
    }

    /// Never forced, so it fails if another worker has pushed since the fetch.
    fn push(&self) -> Result<()> {
        let refspec = format!("{}:{SHARED_REFS}/{VERSION}", self.tracking_ref());
        self.repo
            .run(&["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", "--", self.name, &refspec])
            .map(drop)
    }
}
