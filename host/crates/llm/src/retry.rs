//! Whether to try a failed request again, and after how long.

use std::time::Duration;

use super::fault::{Fault, Kind};

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
/// A server that asks for more is down or out of quota, and the caller is better off knowing.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// The wait after `attempts` failed attempts, or `None` if another is not worth making.
pub(super) fn wait(fault: &Fault, attempts: u32) -> Option<Duration> {
    let allowed = match fault.kind {
        Kind::Transient => 6,
        // These are more often a wrong setting than an outage, and a request that timed out may be billed.
        Kind::Unreachable | Kind::TimedOut | Kind::Silent | Kind::Garbled => 3,
        Kind::Auth
        | Kind::Quota
        | Kind::Overflow { .. }
        | Kind::NotFound
        | Kind::Redirected
        | Kind::Rejected
        | Kind::Declined
        | Kind::Untrusted => 1,
    };
    // Jitter keeps judges that failed together from coming back together.
    let backoff = || (FIRST_BACKOFF * (1 << (attempts - 1))).mul_f64(1.0 - fastrand::f64() / 4.0);
    (attempts < allowed).then(|| fault.wait.unwrap_or_else(backoff))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoff_doubles_and_ends() {
        let fault = Fault::new(Kind::Transient, "");
        for (attempts, longest) in (1..).zip([0.5, 1.0, 2.0, 4.0, 8.0]) {
            assert!((longest * 0.75..=longest).contains(&wait(&fault, attempts).unwrap().as_secs_f64()));
        }
        assert_eq!(wait(&fault, 6), None);
    }
}
