//! Finds processes by descent, which `setsid` and a double fork do not change under a subreaper.

use std::collections::HashMap;
use std::{fs, io};

use rustix::process::{Pid, getpid, set_child_subreaper};

/// Makes this process the parent of every orphan beneath it.
pub fn adopt_orphans() -> io::Result<()> {
    Ok(set_child_subreaper(Some(getpid()))?)
}

/// If `ancestor` led a session and has died, that session's members still count.
pub fn descendants(ancestor: Pid) -> Vec<Pid> {
    let mut children: HashMap<Pid, Vec<Pid>> = HashMap::new();
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    for pid in entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)) {
        if let Some((parent, session)) = parent_and_session(pid).filter(|_| pid != ancestor) {
            children.entry(if session == Some(ancestor) { ancestor } else { parent }).or_default().push(pid);
        }
    }
    let mut found = children.remove(&ancestor).unwrap_or_default();
    let mut next = 0;
    while let Some(pid) = found.get(next) {
        found.extend(children.remove(pid).unwrap_or_default());
        next += 1;
    }
    found
}

fn parent_and_session(pid: Pid) -> Option<(Pid, Option<Pid>)> {
    let stat = fs::read(format!("/proc/{}/stat", pid.as_raw_pid())).ok()?;
    // The fields are `pid (name) state parent group session`, and the name may hold any byte.
    let after_name = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
    let field = |index| Pid::from_raw(after_name.split_whitespace().nth(index)?.parse().ok()?);
    Some((field(1)?, field(3)))
}
