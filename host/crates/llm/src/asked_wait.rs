//! How long a server asks its client to wait.

use std::sync::LazyLock;
use std::time::Duration;

use chrono::{DateTime, NaiveDateTime, Utc};
use regex::{Captures, Regex};
use reqwest::header::HeaderMap;

/// The two obsolete forms of an HTTP date, which a client must still read.
const OLD_DATE_FORMATS: [&str; 2] = ["%A, %d-%b-%y %H:%M:%S GMT", "%a %b %e %H:%M:%S %Y"];

/// The wait in an error: Gemini's `retryDelay`, a header that is given as a field, or words such as "try again in
/// 1m6.5s". It is also found where a gateway has quoted that error in one of its own.
pub(super) fn in_error(error: &str) -> Option<Duration> {
    const AMOUNT: &str = r"([0-9]+(?:\.[0-9]+)?) ?(ms|milliseconds?|seconds?|secs?|minutes?|mins?|hours?|[smh])";
    static PART: LazyLock<Regex> = LazyLock::new(|| Regex::new(AMOUNT).expect("a valid pattern"));
    static WAIT: LazyLock<Regex> = LazyLock::new(|| {
        let header = r#"retry-after(?<ms>-ms)?[\\"': ]+(?<number>[0-9]+(?:\.[0-9]+)?)"#;
        let words = format!(r#"(?:retrydelay[\\"': ]+|(?:try again|retry) (?:in|after) )(?<span>(?:{AMOUNT} ?)+)\b"#);
        Regex::new(&format!("{header}|{words}")).expect("a valid pattern")
    });
    let seconds_in = |part: Captures| {
        let unit = match &part[2] {
            "ms" | "millisecond" | "milliseconds" => 0.001,
            unit if unit.starts_with('m') => 60.0,
            unit if unit.starts_with('h') => 3600.0,
            _ => 1.0,
        };
        part[1].parse().unwrap_or(0.0) * unit
    };
    let seconds = |wait: Captures| match wait.name("span") {
        Some(span) => PART.captures_iter(span.as_str()).map(seconds_in).sum(),
        None => wait["number"].parse().unwrap_or(0.0) / if wait.name("ms").is_some() { 1000.0 } else { 1.0 },
    };
    // Some are rounded down, so the longest counts, and one of 0 is no leave to come back at once.
    let longest = WAIT.captures_iter(&error.to_lowercase()).map(seconds).fold(0.0, f64::max);
    (longest > 0.0).then(|| Duration::try_from_secs_f64(longest).unwrap_or(Duration::MAX))
}

/// The wait that an answer asks for in `Retry-After`, as seconds or as a date.
pub fn in_headers(headers: &HeaderMap, now: DateTime<Utc>) -> Option<Duration> {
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
    fn a_wait_in_an_errors_words_or_fields() {
        for (error, milliseconds) in [
            ("Please try again in 6.5s. Visit the page", Some(6500)),
            ("Please try again in 250ms.", Some(250)),
            ("Please try again in 1m30s", Some(90_000)),
            ("Please retry after 30 seconds.", Some(30_000)),
            ("Try again in 2 minutes", Some(120_000)),
            (r#"{"headers":{"retry-after-ms":"1500"}}"#, Some(1500)),
            (r#"{"headers":{"Retry-After":7}}"#, Some(7000)),
            (r#"Please retry in 20.5s. {\"retryDelay\": \"20s\"}"#, Some(20_500)),
            (r#"{"retryDelay": "0s"}"#, None),
            ("try again in 3 months", None),
        ] {
            assert_eq!(in_error(error).map(|wait| wait.as_millis()), milliseconds, "{error}");
        }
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
