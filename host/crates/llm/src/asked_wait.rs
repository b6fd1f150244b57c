//! How long a server asks its client to wait.

use std::sync::LazyLock;
use std::time::Duration;

use chrono::{DateTime, NaiveDateTime, Utc};
use regex::Regex;
use reqwest::header::HeaderMap;

/// The two obsolete forms of an HTTP date, which a client must still read.
const OLD_DATE_FORMATS: [&str; 2] = ["%A, %d-%b-%y %H:%M:%S GMT", "%a %b %e %H:%M:%S %Y"];

/// Gemini's `retryDelay`, also where a gateway has quoted it in an error of its own.
pub(super) fn in_error(error: &str) -> Option<Duration> {
    static DELAY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^[\\"': ]+([0-9]+(?:\.[0-9]+)?)s"#).expect("a valid pattern"));
    let (_, rest) = error.split_once("retryDelay")?;
    let seconds = DELAY.captures(rest)?[1].parse().ok()?;
    // The delay is rounded down, so one of 0 is no leave to come back at once.
    Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)).filter(|wait| !wait.is_zero())
}

pub(super) fn in_headers(headers: &HeaderMap, now: DateTime<Utc>) -> Option<Duration> {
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
        in_headers(&headers, "2026-11-06T08:49:30Z".parse().unwrap()).map(|wait| wait.as_secs_f64())
    }

    #[test]
    fn retry_after_in_every_form() {
        let date = "Fri, 06 Nov 2026 08:49:37 GMT";
        for value in ["7", " 7.0", date, "Friday, 06-Nov-26 08:49:37 GMT", "Fri Nov  6 08:49:37 2026"] {
            assert_eq!(asked(&[("retry-after", value)]), Some(7.0), "{value}");
        }
        assert_eq!(asked(&[("retry-after", "7"), ("retry-after-ms", "250")]), Some(0.25));
        assert_eq!(asked(&[("retry-after", date), ("date", "Fri, 06 Nov 2026 08:49:35 GMT")]), Some(2.0));
        assert!(asked(&[("retry-after", "1e99")]).unwrap() > 1e9);
        for value in ["-1", "NaN", "soon", "Thu, 05 Nov 2026 08:49:37 GMT"] {
            assert_eq!(asked(&[("retry-after", value)]), None, "{value}");
        }
    }
}
