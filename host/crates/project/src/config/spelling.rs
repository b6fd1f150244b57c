//! Numbers, token counts and durations as people type them. What could mean two things is refused.

use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use gitreins_core::{redact, text};

/// Every whole number up to here is exact as an `f64`, and so in JSON.
const MAX_NUMBER: f64 = 1e15;
/// A century, which can still be added to any clock.
const MAX_MILLISECONDS: f64 = 100.0 * 365.0 * 86_400_000.0;
const GROUP_MARKS: [char; 7] = [',', '_', '\'', ' ', '\u{a0}', '\u{202f}', '\u{2009}'];

/// Longest first, each with its length in milliseconds.
const TIME_UNITS: [(u64, &[&str]); 5] = [
    (86_400_000, &["d", "day", "days"]),
    (3_600_000, &["h", "hr", "hrs", "hour", "hours"]),
    (60_000, &["m", "min", "mins", "minute", "minutes"]),
    (1000, &["s", "sec", "secs", "second", "seconds"]),
    (1, &["ms"]),
];

pub fn shown(typed: &str) -> String {
    format!("`{}`", text::one_line(&redact::clip(typed, 60)))
}

fn unreadable(typed: &str, wanted: &str) -> Error {
    anyhow!("cannot read {}; write {wanted}", shown(typed))
}

pub fn is_negative(typed: &str) -> bool {
    typed.trim().strip_prefix('-').is_some_and(|rest| matches!(decimal(rest), Ok(Some(size)) if size > 0.0))
}

/// Whether `typed` says that there is no cap.
pub fn lifts(typed: &str) -> bool {
    let word = typed.trim().to_lowercase();
    let digits = word.trim_end_matches(['k', 'm', 's', 'h']);
    matches!(word.as_str(), "none" | "unlimited") || is_negative(&word) || matches!(decimal(digits), Ok(Some(0.0)))
}

/// A number that is not negative, perhaps with grouped thousands. `None` if `typed` is no number at all.
fn decimal(typed: &str) -> Result<Option<f64>> {
    let typed = typed.trim();
    let unsigned = typed.strip_prefix('+').unwrap_or(typed);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return Ok(None);
    }
    let (whole, rest) = unsigned.split_at(unsigned.find('.').unwrap_or(unsigned.len()));
    let Ok(number) = format!("{}{rest}", whole.replace(GROUP_MARKS, "")).parse::<f64>() else {
        return Ok(None);
    };
    if let Some((first, others)) = whole.split_once(GROUP_MARKS) {
        let thousands = first.len() <= 3 && !first.starts_with('0') && others.split(GROUP_MARKS).all(|g| g.len() == 3);
        ensure!(
            thousands,
            "{} is ambiguous; write a fraction with a point (1.5), and group digits in threes",
            shown(typed)
        );
    }
    ensure!(number <= MAX_NUMBER, "{} is too large", shown(typed));
    Ok(Some(number))
}

/// Refuses `1.000` and `1,000`, whichever has `mark`: much of the world reads them the other way round.
fn refuse_lone_group(typed: &str, mark: char) -> Result<()> {
    if let Some((before, after)) = typed.trim().split_once(mark)
        && (1..=3).contains(&before.len())
        && !before.starts_with('0')
        && after.len() == 3
        && before.chars().chain(after.chars()).all(|c| c.is_ascii_digit())
    {
        bail!(
            "{} is ambiguous; write {before}{after} for thousands, or a fraction such as {before}.{after}0",
            shown(typed)
        );
    }
    Ok(())
}

/// A number in which a fraction is ordinary.
pub fn fraction(typed: &str) -> Result<f64> {
    refuse_lone_group(typed, ',')?;
    decimal(typed)?.ok_or_else(|| unreadable(typed, "a number that is not negative, such as 0.1 or 2"))
}

/// An amount in the unit of the prices, with or without a sign of its currency.
pub fn money(typed: &str) -> Result<f64> {
    fraction(typed.trim().trim_start_matches('$'))
}

/// A number in which thousands are ordinary.
pub fn count(typed: &str) -> Result<f64> {
    refuse_lone_group(typed, '.')?;
    decimal(typed)?.ok_or_else(|| unreadable(typed, "a number such as 100, or -1 for no limit"))
}

/// `50000`, `200k`, `1.5M`, `1,000,000`. The suffixes are powers of ten.
pub fn tokens(typed: &str) -> Result<u64> {
    let lower = typed.trim().to_lowercase();
    let (digits, scale) = match (lower.strip_suffix('k'), lower.strip_suffix('m')) {
        (Some(digits), _) => (digits, 1e3),
        (_, Some(digits)) => (digits, 1e6),
        _ => (lower.as_str(), 1.0),
    };
    refuse_lone_group(digits, if scale > 1.0 { ',' } else { '.' })?;
    let number = decimal(digits)?.ok_or_else(|| unreadable(typed, "a token count such as 50000, 200k or 1.5M"))?;
    let total = number * scale;
    ensure!(total <= MAX_NUMBER, "{} is too large", shown(typed));
    let whole = (total - total.round()).abs() <= total * 4.0 * f64::EPSILON;
    ensure!(whole, "{} is not a whole number of tokens", shown(typed));
    Ok(total.round() as u64)
}

/// `90` (seconds), `45s`, `1.5h`, `1h30m`, `2 minutes`.
pub fn parse_duration(typed: &str) -> Result<Duration> {
    let wrong = || unreadable(typed, "a time such as 90s, 30m or 1h30m");
    let lower = typed.trim().to_lowercase();
    let mut milliseconds = 0.0;
    if lower.contains(char::is_alphabetic) {
        let mut rest = lower.as_str();
        let mut units = TIME_UNITS.iter();
        while !rest.is_empty() {
            let (digits, tail) = rest.split_at(rest.find(char::is_alphabetic).ok_or_else(wrong)?);
            let (unit, tail) = tail.split_at(tail.find(|c: char| !c.is_alphabetic()).unwrap_or(tail.len()));
            let (length, _) = units.find(|(_, names)| names.contains(&unit)).ok_or_else(wrong)?;
            if *length > 1000 {
                refuse_lone_group(digits, ',')?;
            }
            milliseconds += decimal(digits)?.ok_or_else(wrong)? * *length as f64;
            rest = tail;
        }
    } else {
        refuse_lone_group(typed, '.')?;
        milliseconds = decimal(typed)?.ok_or_else(wrong)? * 1000.0;
    }
    let bounded = Some(milliseconds).filter(|total| *total <= MAX_MILLISECONDS);
    let total = bounded.with_context(|| format!("{} is too long; the limit is 100 years", shown(typed)))?;
    Ok(Duration::from_millis(if total > 0.0 { total.round().max(1.0) as u64 } else { 0 }))
}

/// The shortest spelling that [`parse_duration`] reads back.
pub fn show_duration(mut milliseconds: u64) -> String {
    let mut words = String::new();
    for (length, names) in TIME_UNITS {
        if milliseconds >= length {
            words += &format!("{}{}", milliseconds / length, names[0]);
            milliseconds %= length;
        }
    }
    if words.is_empty() { "0s".into() } else { words }
}

/// The shortest spelling without a fraction that [`tokens`] reads back.
pub fn show_tokens(tokens: u64) -> String {
    match tokens {
        1.. if tokens.is_multiple_of(1_000_000) => format!("{}M", tokens / 1_000_000),
        1.. if tokens.is_multiple_of(1000) => format!("{}k", tokens / 1000),
        _ => tokens.to_string(),
    }
}
