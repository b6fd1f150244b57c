//! Wall time and peak memory of one command.

use std::env;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::support::{BINARY, Step, World};

/// Timed runs, after one that warms the caches.
pub const RUNS: usize = 5;
const STAND_IN: &str = "--stand-in";

/// A child inherits its parent's peak memory, so the binary is started by a fresh copy of this program, which
/// prints the figures. Returns whether this process is that copy.
pub fn stand_in() -> bool {
    let words: Vec<String> = env::args().skip(1).collect();
    let [first, binary, arguments @ ..] = &words[..] else { return false };
    if first != STAND_IN {
        return false;
    }
    let started = Instant::now();
    let ended = Command::new(binary).args(arguments).stdin(Stdio::null()).output().unwrap();
    let milliseconds = started.elapsed().as_secs_f64() * 1e3;
    assert!(
        ended.status.success(),
        "{}{}",
        String::from_utf8_lossy(&ended.stdout),
        String::from_utf8_lossy(&ended.stderr)
    );
    // SAFETY: `rusage` is plain numbers, and `getrusage` only writes to the one that it is given.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    println!("{milliseconds} {}", usage.ru_maxrss as f64 * unit / 1e6);
    true
}

/// Prints one row. `prepare` runs before each run.
pub fn measure(label: &str, world: &World, arguments: &[&str], prepare: impl Fn()) {
    let (milliseconds, megabytes) = figures(label, world, arguments, prepare);
    println!("| {label} | {milliseconds:.0} | {megabytes:.0} |");
}

/// The median time in milliseconds, and the peak of memory in megabytes.
pub fn figures(label: &str, world: &World, arguments: &[&str], prepare: impl Fn()) -> (f64, f64) {
    let run = |_| {
        prepare();
        once(label, world, &host(), arguments)
    };
    let (times, peaks): (Vec<f64>, Vec<f64>) = (0..=RUNS).map(run).collect::<Vec<_>>().into_iter().skip(1).unzip();
    (median(times), peaks.into_iter().fold(0.0, f64::max))
}

pub fn host() -> String {
    env::var("GITREINS_HOST").unwrap_or(BINARY.into())
}

/// One run's milliseconds and megabytes. It must succeed.
pub fn once(label: &str, world: &World, binary: &str, arguments: &[&str]) -> (f64, f64) {
    let ended = world.program(env::current_exe().unwrap()).args([STAND_IN, binary]).args(arguments).output().unwrap();
    assert!(ended.status.success(), "{label}: {}", String::from_utf8_lossy(&ended.stderr));
    let figures: Vec<f64> =
        str::from_utf8(&ended.stdout).unwrap().split_whitespace().map(|figure| figure.parse().unwrap()).collect();
    (figures[0], figures[1])
}

pub fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// Measures `judge T`, which must pass.
pub fn judge(label: &str, world: &World, flags: &[&str], script: &[Step]) {
    measure(label, world, &[&["judge", "T"], flags].concat(), || world.model.script(script.iter().cloned()));
}
