//! Does two things at once.

use std::panic::resume_unwind;
use std::thread;

/// Runs `aside` on a thread of its own, and `here` on this one.
pub fn both<A: Send, B>(aside: impl FnOnce() -> A + Send, here: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let (aside, here) = (scope.spawn(aside), here());
        (aside.join().unwrap_or_else(|panic| resume_unwind(panic)), here)
    })
}
