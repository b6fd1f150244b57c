//! Network and mount namespaces, where the system grants them. The user keeps their own ids inside.

use std::ffi::{CStr, CString};
use std::net::UdpSocket;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io, ptr};

use anyhow::Result;
use libc::{c_int, c_ulong};
use rustix::fs::{XattrFlags, setxattr};
use rustix::mount::{UnmountFlags, unmount};
use rustix::process::{Pid, WaitOptions, getegid, geteuid, waitpid};

fn checked(result: c_int) -> io::Result<()> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn unshare(kinds: c_int) -> io::Result<()> {
    // SAFETY: the call takes no pointers, and the kinds used here leave memory and descriptors as they are.
    checked(unsafe { libc::unshare(kinds) })
}

/// Moves this process, which must have only one thread, to a new namespace of the given kind.
fn enter(kind: c_int) -> io::Result<()> {
    if unshare(kind).is_ok() {
        return Ok(());
    }
    // AppArmor grants a user namespace and then denies its use, and there is no way back out of one.
    if !succeeds_in_a_child(|| enter_as_user(kind))? {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    enter_as_user(kind)
}

fn succeeds_in_a_child(attempt: impl FnOnce() -> io::Result<()>) -> io::Result<bool> {
    // SAFETY: the process has one thread, so the child may do whatever the parent could.
    let child = unsafe { libc::fork() };
    checked(child)?;
    let Some(child) = Pid::from_raw(child) else {
        // SAFETY: it ends the child, and runs none of the parent's clean-up.
        unsafe { libc::_exit(attempt().is_err().into()) }
    };
    Ok(waitpid(Some(child), WaitOptions::empty())?.is_some_and(|(_, status)| status.exit_status() == Some(0)))
}

fn enter_as_user(kind: c_int) -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    unshare(libc::CLONE_NEWUSER | kind)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

/// Moves to a network with only a loopback interface, on which tests can still run their own servers.
pub fn leave_network() -> Result<()> {
    enter(libc::CLONE_NEWNET)?;
    let socket = UdpSocket::bind("0.0.0.0:0")?;
    // SAFETY: `ifreq` is plain data, for which zeroes are valid.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&b"lo".map(|byte| byte as libc::c_char));
    request.ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
    // SAFETY: this request reads one `ifreq`, which outlives the call.
    Ok(checked(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) })?)
}

/// Proof that mounts made from now on are seen by this process and its children alone.
pub struct Mounts(());

impl Mounts {
    pub fn enter() -> io::Result<Self> {
        enter(libc::CLONE_NEWNS)?;
        mount(c"none", Path::new("/"), None, libc::MS_REC | libc::MS_SLAVE).map(Self)
    }

    /// Makes a path a mount point, which cannot be renamed or removed.
    pub fn pin(&self, path: &Path) -> io::Result<()> {
        self.bind(path, path)
    }

    pub fn bind(&self, source: &Path, target: &Path) -> io::Result<()> {
        mount(&c_path(source)?, target, None, libc::MS_BIND | libc::MS_REC)
    }

    /// The first three paths must hold no comma, colon or backslash.
    pub fn overlay(&self, lower: &[PathBuf], upper: &Path, work: &Path, target: &Path) -> io::Result<()> {
        let lower: Vec<_> = lower.iter().map(|folder| folder.to_string_lossy()).collect();
        let lower = lower.join(":");
        // Only with root's attributes can an overlay rename a folder of a lower layer.
        let is_root = setxattr(work, "trusted.probe", b"", XattrFlags::empty()).is_ok();
        let attributes = if is_root { "redirect_dir=on,metacopy=off" } else { "userxattr" };
        let (upper, work) = (upper.display(), work.display());
        // Without `volatile`, unmounting syncs the whole disk. With an index, an upper folder cannot be a lower one too.
        let options = format!("lowerdir={lower},upperdir={upper},workdir={work},{attributes},volatile,index=off");
        let flags = rustix::mount::MountFlags::empty();
        Ok(rustix::mount::mount("overlay", target, "overlay", flags, CString::new(options)?.as_c_str())?)
    }

    /// Covers `folder` with an empty one in memory during `work`. That lives on in the overlays that use it.
    pub fn with_memory_at(&self, folder: &Path, work: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        mount(c"none", folder, Some(c"tmpfs"), 0)?;
        let done = work();
        unmount(folder, UnmountFlags::DETACH)?;
        done
    }

    /// Makes a pinned folder read-only, but for what is pinned beneath it.
    pub fn freeze(&self, folder: &Path) -> io::Result<()> {
        // A user namespace may not clear these flags. They have the same values in both calls.
        let locked = libc::MS_NOSUID | libc::MS_NODEV | libc::MS_NOEXEC;
        let kept = rustix::fs::statvfs(folder)?.f_flag.bits() as c_ulong & locked;
        mount(c"none", folder, None, libc::MS_BIND | libc::MS_REMOUNT | libc::MS_RDONLY | kept)
    }

    /// Lays an empty, read-only folder over `folder`.
    pub fn cover(&self, folder: &Path) -> io::Result<()> {
        mount(c"none", folder, Some(c"tmpfs"), libc::MS_RDONLY)
    }
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

fn mount(source: &CStr, target: &Path, kind: Option<&CStr>, flags: c_ulong) -> io::Result<()> {
    let (target, kind) = (c_path(target)?, kind.map_or(ptr::null(), CStr::as_ptr));
    // SAFETY: each pointer is null, where the call allows it, or a C string that outlives the call.
    checked(unsafe { libc::mount(source.as_ptr(), target.as_ptr(), kind, flags, ptr::null()) })
}
