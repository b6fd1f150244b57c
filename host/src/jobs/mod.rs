//! Runs that go on without their caller, in the job store that gitreins also uses.
//!
//! Promises: a job exists only if nothing refused its run; its worker shares no session, parent or pipe with its
//! caller; a worker that has died is never taken for a live one; and no process is ever signalled by a stored pid.

mod dispatch;
mod job;
pub mod log;
mod store;
mod worker;

use std::time::Duration;

pub use dispatch::{Dispatched, Launch};
pub use job::{Job, JobId, JobStatus};
pub use store::{NotFound, Store};
pub use worker::Worker;

/// How often a waiting process looks at the store.
pub const POLL: Duration = Duration::from_millis(50);
