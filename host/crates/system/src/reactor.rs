//! Runs async work from a synchronous caller.

use anyhow::{Context, Result};

/// Takes `work` to its end on this thread.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().context("cannot start the event loop")?;
    let done = runtime.block_on(work);
    // A name look-up that is still under way must not hold up the answer.
    runtime.shutdown_background();
    done
}
