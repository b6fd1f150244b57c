//! Whether to try a failed request again, and after how long.

use std::time::Duration;

use chrono::{DateTime, NaiveDateTime, Utc};
use reqwest::header::HeaderMap;

use super::fault::{Fault, Kind};

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
/// A server that asks for more is down or out of quota, and the caller is better off knowing.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// The two obsolete forms of an HTTP date, which a client must still read.
const OLD_DATE_FORMATS: [&str; 2] = ["%A, %d-%b-%y %H:%M:%S GMT", "%a %b %e %H:%M:%S %Y"];

/// The wait after `attempts` failed attempts, or `None` if another is not worth making.
pub(super) fn wait(fault: &Fault, attempts: u32) -> Option<Duration> {
    let allowed = match fault.kind {
        Kind::Transient => 6,
        // These are more often a wrong setting than an outage, and a request that timed out may be billed.
        Kind::Unreachable | Kind::TimedOut | Kind::Garbled => 3,
        Kind::Auth | Kind::Quota | Kind::Overflow { .. } | Kind::NotFound | Kind::Redirected | Kind::Rejected => 1,
    };
    // Jitter keeps judges that failed together from coming back together.
    let backoff = || (FIRST_BACKOFF * (1 << (attempts - 1))).mul_f64(1.0 - fastrand::f64() / 4.0);
    (attempts < allowed).then(|| fault.wait.unwrap_or_else(backoff))
}

/// The wait that an answer's headers ask for.
pub(super) fn asked_wait(headers: &HeaderMap, now: DateTime<Utc>) -> Option<Duration> {
    let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name, per_second: f64| {
        let seconds = header(name)?.parse::<f64>().ok().filter(|number| *number >= 0.0)? / per_second;
        Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
    };
    number("retry-after-ms", 1000.0).or_else(|| number("retry-after", 1.0)).or_else(|| {
        // The server's own clock, where it gives it, since ours may differ.
        let now = header("date").and_then(parse_date).unwrap_or(now);
        (parse_date(header("retry-after")?)? - now).to_std().ok()
    })
}

fn parse_date(text: &str) -> Option<DateTime<Utc>> {
    let old = || OLD_DATE_FORMATS.iter().find_map(|format| NaiveDateTime::parse_from_str(text, format).ok());
    DateTime::parse_from_rfc2822(text).ok().map(|date| date.to_utc()).or_else(|| Some(old()?.and_utc()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asked(headers: &[(&'static str, &str)]) -> Option<f64> {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        asked_wait(&headers, "2026-11-06T08:49:30Z".parse().unwrap()).map(|wait| wait.as_secs_f64())
    }

    #[test]
    fn retry_after_in_every_form() {
        let date = "Fri, 06 Nov 2026 08:49:37 GMT";
        for value in ["7", " 7.0", date, "Friday, 06-Nov-26 08:49:37 GMT", "Fri Nov  6 08:49:37 2026"] {
            assert_eq!(asked(&[("retry-after", value)]), Some(7.0), "{value}");
        }
        assert_eq!(asked(&[("retry-after", "7"), ("retry-after-ms", "250")]), Some(0.25));
        assert_eq!(asked(&[("retry-after", date), ("date", "Fri, 06 Nov 2026 08:49:35 GMT")]), Some(2.0));
        assert!(asked(&[("retry-after", "1e99")]).unwrap() > LONGEST_WAIT.as_secs_f64());
        for value in ["-1", "NaN", "soon", "Thu, 05 Nov 2026 08:49:37 GMT"] {
            assert_eq!(asked(&[("retry-after", value)]), None, "{value}");
        }
    }

    #[test]
    fn backoff_doubles_and_ends() {
        let fault = Fault::new(Kind::Transient, "");
        for (attempts, longest) in (1..).zip([0.5, 1.0, 2.0, 4.0, 8.0]) {
            assert!((longest * 0.75..=longest).contains(&wait(&fault, attempts).unwrap().as_secs_f64()));
        }
        assert_eq!(wait(&fault, 6), None);
    }
}
