//! Confinement on Linux. It needs no privileges, and is applied to the supervisor so that every command inherits it.

mod caches;
mod layout;
mod namespaces;
mod processes;
mod view;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use gitreins_core::sandbox::{Enforced, Files, Network};
use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    RulesetStatus, Scope,
};
use rustix::fs::{FileType, Mode, OFlags};

use self::layout::Layout;
pub use self::namespaces::leave_network;
pub use self::processes::{adopt_orphans, descendants};
pub use self::view::mount;
use super::protocol::Setup;

/// The kernel's Landlock version, or 0.
pub fn landlock_version() -> u32 {
    const ASK_VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the call takes a null pointer, and only returns a number.
    let version =
        unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0usize, ASK_VERSION) };
    version.try_into().unwrap_or(0)
}

/// Puts the mounts and the limits on files and the network in force for this process, which must have only one thread.
pub fn confine(setup: &Setup, scratch: &Path) -> Result<()> {
    match setup.enforced.network {
        Network::Open => Ok(()),
        Network::Isolated => leave_network(),
        Network::NoTcp => deny_network(AccessNet::from_all(ABI::V4)),
        Network::NoTcpOrUdp => deny_network(AccessNet::from_all(ABI::V10)),
    }
    .context("cannot switch the network off")?;
    mount(&setup.site)?;
    if setup.enforced.files == Files::Landlock {
        // Landlock alone cannot keep out a part of a folder in which commands make files.
        let _ = view::shield(&setup.site, scratch);
        confine_files(Layout::new(&setup.site, scratch))
            .context("cannot set up the sandbox (`--sandbox off` runs without)")?;
    }
    Ok(())
}

/// Keeps this thread and its children from signalling anything else.
pub fn confine_signals(enforced: &Enforced) -> Result<()> {
    if enforced.signals { add_layer(Ruleset::default().scope(Scope::Signal)?) } else { Ok(()) }
}

fn deny_network(access: BitFlags<AccessNet>) -> Result<()> {
    add_layer(Ruleset::default().handle_access(access)?)
}

fn confine_files(mut layout: Layout) -> Result<()> {
    layout.protect_by_mounts();
    // Listing stays free: to deny it in `~/.ssh` would deny it in every folder above.
    let all = AccessFs::from_write(ABI::V3) | AccessFs::ReadFile;
    let mut rules = Ruleset::default().handle_access(all)?.create()?;
    for path in layout.readable() {
        allow(&mut rules, &path, AccessFs::ReadFile.into())?;
    }
    for path in layout.writable() {
        allow(&mut rules, &path, all & !(AccessFs::MakeChar | AccessFs::MakeBlock))?;
    }
    restrict(rules)
}

/// Skips what does not exist, and links: access through a link is decided where it leads.
fn allow(rules: &mut RulesetCreated, path: &Path, access: BitFlags<AccessFs>) -> Result<()> {
    let Ok(file) = rustix::fs::open(path, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty()) else {
        return Ok(());
    };
    let access = match rustix::fs::fstat(&file).map(|stat| FileType::from_raw_mode(stat.st_mode)) {
        Ok(FileType::Symlink) | Err(_) => return Ok(()),
        Ok(FileType::Directory) => access,
        Ok(_) => access & AccessFs::from_file(ABI::V3),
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
