//! Whether to send a request to a registry again, and after how long.

use std::time::Duration;

const MAX_ATTEMPTS: u32 = 5;
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
/// A registry that asks for more has used up a quota, and the user is better off knowing.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// The wait after the answer to the attempt of that number, from 1; `None` if another attempt is not worth making.
pub(super) fn wait(status: u16, asked: Option<Duration>, attempt: u32) -> Option<Duration> {
    let is_transient = matches!(status, 408 | 429 | 500 | 502..=504);
    (is_transient && attempt < MAX_ATTEMPTS)
        .then(|| asked.unwrap_or(FIRST_BACKOFF * (1 << (attempt - 1))))
        .filter(|wait| *wait <= LONGEST_WAIT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_unless_the_registry_names_one() {
        let waits = [1, 2, 3, 4, 5].map(|attempt| wait(503, None, attempt).map(|wait| wait.as_millis()));
        assert_eq!(waits, [Some(250), Some(500), Some(1000), Some(2000), None]);
        assert_eq!(wait(429, Some(LONGEST_WAIT), 1), Some(LONGEST_WAIT));
        assert_eq!(wait(429, Some(LONGEST_WAIT + FIRST_BACKOFF), 1), None);
        assert_eq!([200, 401, 403, 404, 501].map(|status| wait(status, Some(FIRST_BACKOFF), 1)), [None; 5]);
    }
}
