//! Whether to send a request to a registry again, and after how long.

use std::time::Duration;

use chrono::{DateTime, Utc};

const MAX_ATTEMPTS: u32 = 5;
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
/// A registry that asks for more has used up a quota, and the user is better off knowing.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// The wait after the answer to the attempt of that number, from 1; `None` if another attempt is not worth making.
pub(super) fn wait(status: u16, retry_after: Option<&str>, attempt: u32) -> Option<Duration> {
    let is_transient = matches!(status, 408 | 429 | 500 | 502..=504);
    (is_transient && attempt < MAX_ATTEMPTS)
        .then(|| retry_after.and_then(asked_wait).unwrap_or(FIRST_BACKOFF * (1 << (attempt - 1))))
        .filter(|wait| *wait <= LONGEST_WAIT)
}

/// `Retry-After` is a number of seconds or a date.
fn asked_wait(header: &str) -> Option<Duration> {
    let until_date = || (DateTime::parse_from_rfc2822(header).ok()?.to_utc() - Utc::now()).to_std().ok();
    header.parse().ok().map(Duration::from_secs).or_else(until_date)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_unless_the_registry_names_one() {
        let waits = [1, 2, 3, 4, 5].map(|attempt| wait(503, None, attempt).map(|wait| wait.as_millis()));
        assert_eq!(waits, [Some(250), Some(500), Some(1000), Some(2000), None]);
        assert_eq!(wait(429, Some("60"), 1), Some(LONGEST_WAIT));
        assert_eq!(wait(429, Some("61"), 1), None);
        assert_eq!(wait(429, Some("Fri, 01 Jan 2100 00:00:00 GMT"), 1), None);
        assert_eq!(wait(429, Some("soon"), 1), Some(FIRST_BACKOFF));
        assert_eq!([200, 401, 403, 404, 501].map(|status| wait(status, Some("1"), 1)), [None; 5]);
    }
}
