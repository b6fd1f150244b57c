//! Confinement on Linux. It needs no privileges, and is applied to the supervisor so that every command inherits it.

mod caches;
mod discard;
mod file_watch;
mod home;
mod layout;
mod namespaces;
mod processes;
mod shared;
mod sockets;
mod toolchains;
mod view;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gitreins_core::sandbox::{Enforced, Files, Network};
use gitreins_system::{environment, places};
use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    RulesetStatus, Scope,
};
use rustix::fs::{FileType, Mode, OFlags};
use rustix::thread::{CapabilitySet, remove_capability_from_bounding_set};

use self::discard::Plan;
pub use self::file_watch::FileWatch;
use self::home::Home;
use self::layout::Layout;
pub use self::namespaces::leave_network;
pub use self::processes::{adopt_orphans, descendants};
use self::shared::Shared;
use self::view::NoNamespace;
pub use self::view::mount;
use super::protocol::{Setup, VariableEdits};
use super::{Owner, Site};

/// Variables that name folders in which programs must be able to write.
const XDG_FOLDERS: [&str; 4] = ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];
/// Those of the caches' variables that name downloads, which are of use even if they cannot be written.
const DOWNLOADS: [&str; 4] = ["GOMODCACHE", "NUGET_PACKAGES", "YARN_CACHE_FOLDER", "DENO_DIR"];

/// The kernel's Landlock version, or 0.
pub fn landlock_version() -> u32 {
    const ASK_VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the call takes a null pointer, and only returns a number.
    let version =
        unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0usize, ASK_VERSION) };
    version.try_into().unwrap_or(0)
}

/// Puts the mounts and the limits on files and the network in force for this process, which must have only one thread.
pub fn confine(Setup { site, enforced }: &Setup, scratch: &Path) -> Result<VariableEdits> {
    let discards = site.owner != Owner::User && (enforced.files != Files::Off || !site.mounts.is_empty());
    let sockets = if discards { sockets::list() } else { Vec::new() };
    match enforced.network {
        Network::Open => Ok(()),
        Network::Isolated => leave_network(),
        Network::NoTcp => deny_network(AccessNet::from_all(ABI::V4)),
        Network::NoTcpOrUdp => deny_network(AccessNet::from_all(ABI::V10)),
    }
    .context("cannot switch the network off")?;

    let temporary = scratch.join("tmp");
    fs::create_dir(&temporary)?;
    let mut variables = vec![("TMPDIR", Some(temporary.clone().into()))];
    let outside = site.writable.iter().filter(|folder| !folder.starts_with(&site.root));
    let own: Vec<PathBuf> = outside.chain([&site.root, &temporary]).cloned().collect();
    let layout = if discards {
        Some(keep_from_the_user(site, own, &sockets, scratch, &mut variables)?)
    } else {
        mount(site)?;
        (enforced.files == Files::Landlock).then(|| Layout::new(site, &own, Shared::find(site)))
    };
    if let Some(layout) = layout.filter(|_| enforced.files == Files::Landlock) {
        // Landlock alone cannot keep out a part of a folder in which commands make files.
        let _ = view::shield(site, &temporary);
        confine_files(layout, site.owner).context("cannot set up the sandbox (`--sandbox off` runs without)")?;
    }
    Ok(variables)
}

/// Discards what a trial or the model writes outside its `own` folders, and gives the layout that denies the rest.
fn keep_from_the_user(
    site: &Site,
    mut own: Vec<PathBuf>,
    sockets: &[PathBuf],
    scratch: &Path,
    variables: &mut VariableEdits,
) -> Result<Layout> {
    let mut shared = Shared::find(site);
    let home = if site.owner == Owner::Model { Home::new(site, scratch)? } else { None };
    let plan = Plan { site, shared: &shared, home: home.as_ref(), own: &own, sockets, layers: scratch.join("layers") };
    let discarded = match view::mount_after(site, |namespace| discard::mount(namespace, &plan)) {
        Err(error) if error.is::<NoNamespace>() && site.mounts.is_empty() => None,
        mounted => Some(mounted?),
    };
    shared.deny_unless(discarded.as_deref().unwrap_or_default(), site.owner);
    let layout = match home {
        None => Layout::new(site, &own, shared),
        Some(home) if discarded.is_some() => Layout::new(site, &own, shared).with_covered_home(&home.users),
        Some(home) => {
            own.push(home.own.clone());
            // Cargo builds a dependency again if its path changes.
            variables.extend([
                ("HOME", Some(home.own.clone().into())),
                ("CARGO_HOME", places::cargo_home().map(Into::into)),
            ]);
            Layout::new(site, &own, shared).with_denied_home(&home.users, home.link_parts(site)?)
        }
    };
    if site.owner == Owner::Model {
        // Without its variable, a tool makes a new cache in the model's home folder.
        let is_denied = |name: &&str| environment::absolute_path(name).is_some_and(|path| !layout.lets_write(&path));
        let names = XDG_FOLDERS.into_iter().chain(caches::MOVED_BY).filter(|name| !DOWNLOADS.contains(name));
        variables.extend(names.filter(is_denied).map(|name| (name, None)));
    }
    if !layout.lets_write(Path::new("/tmp")) {
        // Java does not read TMPDIR.
        let mut options = environment::value("JAVA_TOOL_OPTIONS").unwrap_or_default();
        options.extend([" -Djava.io.tmpdir=".into(), scratch.join("tmp").into_os_string()]);
        variables.push(("JAVA_TOOL_OPTIONS", Some(options)));
    }
    Ok(layout)
}

/// Keeps this thread and its children from signalling anything else.
pub fn confine_signals(enforced: &Enforced) -> Result<()> {
    if enforced.signals { add_layer(Ruleset::default().scope(Scope::Signal)?) } else { Ok(()) }
}

fn deny_network(access: BitFlags<AccessNet>) -> Result<()> {
    add_layer(Ruleset::default().handle_access(access)?)
}

fn confine_files(mut layout: Layout, owner: Owner) -> Result<()> {
    layout.protect_by_mounts();
    // Listing stays free: to deny it in `~/.ssh` would deny it in every folder above.
    let mut all = AccessFs::from_write(ABI::V3) | AccessFs::ReadFile;
    if owner == Owner::Model {
        all |= AccessFs::ResolveUnix;
        give_up_roots_powers();
    }
    let mut rules = Ruleset::default().handle_access(all)?.create()?;
    for path in layout.readable() {
        allow(&mut rules, &path, AccessFs::ReadFile.into())?;
    }
    for path in layout.writable() {
        allow(&mut rules, &path, all & !(AccessFs::MakeChar | AccessFs::MakeBlock))?;
    }
    restrict(rules)
}

/// Leaves root's commands only its powers over files and users. With the others, one could read the variables of any
/// process. This fails only where there are none to give up.
fn give_up_roots_powers() {
    use CapabilitySet as Power;
    let kept = Power::CHOWN | Power::DAC_OVERRIDE | Power::FOWNER | Power::FSETID | Power::SETUID | Power::SETGID;
    let all = (0..u64::BITS).map(|bit| Power::from_bits_retain(1 << bit));
    for power in all.filter(|power| !(kept | Power::KILL | Power::NET_BIND_SERVICE).contains(*power)) {
        let _ = remove_capability_from_bounding_set(power);
    }
}

/// Skips what does not exist, and links: access through a link is decided where it leads.
fn allow(rules: &mut RulesetCreated, path: &Path, access: BitFlags<AccessFs>) -> Result<()> {
    let Ok(file) = rustix::fs::open(path, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty()) else {
        return Ok(());
    };
    let access = match rustix::fs::fstat(&file).map(|stat| FileType::from_raw_mode(stat.st_mode)) {
        Ok(FileType::Symlink) | Err(_) => return Ok(()),
        Ok(FileType::Directory) => access,
        Ok(_) => access & AccessFs::from_file(ABI::V9),
    };
    rules.add_rule(PathBeneath::new(file, access)).with_context(|| format!("cannot allow {}", path.display()))?;
    Ok(())
}

/// Once any layer limits files, each layer forbids moves between folders unless it allows them. What a move may do
/// is left to the layer that limits files.
fn add_layer(layer: Ruleset) -> Result<()> {
    let mut rules = layer.handle_access(AccessFs::Refer)?.create()?;
    allow(&mut rules, Path::new("/"), AccessFs::Refer.into())?;
    restrict(rules)
}

fn restrict(rules: RulesetCreated) -> Result<()> {
    ensure!(rules.restrict_self()?.ruleset != RulesetStatus::NotEnforced, "the kernel did not enforce Landlock");
    Ok(())
}
