//! Secrets that show what they are: providers' tokens, private keys, and passwords in URLs and headers.
//!
//! Plain scans, with no set-up: compiling the same patterns would cost more than the rest of a short run.

use std::ops::Range;

use super::is_placeholder;

/// A token with a fixed start.
struct Shape {
    kind: &'static str,
    prefixes: &'static [&'static str],
    /// What may follow the prefix, beside letters and digits.
    symbols: &'static str,
    /// The least that follows the prefix.
    length: usize,
}

const fn shape(kind: &'static str, prefixes: &'static [&'static str], symbols: &'static str, length: usize) -> Shape {
    Shape { kind, prefixes, symbols, length }
}

const AWS: &str = "AWS access key";
const GOOGLE: &str = "Google API key";
const JWT: &str = "JSON web token";

const SHAPES: [Shape; 17] = [
    shape("Anthropic API key", &["sk-ant-"], "-_", 20),
    shape("OpenRouter API key", &["sk-or-"], "-_", 20),
    shape("API key", &["sk-"], "-_", 20),
    shape("Stripe key", &["sk_live_", "rk_live_", "whsec_"], "", 16),
    shape("GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], "", 30),
    shape("GitHub token", &["github_pat_"], "_", 30),
    shape("GitLab token", &["glpat-"], "-_", 20),
    shape("Groq API key", &["gsk_"], "", 30),
    shape("xAI API key", &["xai-"], "", 40),
    shape("Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"], "-", 20),
    shape("Hugging Face token", &["hf_"], "", 30),
    shape("npm token", &["npm_"], "", 36),
    shape("PyPI token", &["pypi-AgE"], "-_", 40),
    shape(GOOGLE, &["AIza"], "-_", 35),
    shape("SendGrid key", &["SG."], "-_.", 60),
    shape(AWS, &["AKIA", "ASIA"], "", 16),
    shape(JWT, &["eyJ"], "-_.", 40),
];

/// For each byte, a bit for each shape that can start with it.
const STARTS: [u32; 256] = {
    let (mut starts, mut index) = ([0; 256], 0);
    while index < SHAPES.len() {
        let mut prefixes = SHAPES[index].prefixes;
        while let [prefix, rest @ ..] = prefixes {
            starts[prefix.as_bytes()[0] as usize] |= 1 << index;
            prefixes = rest;
        }
        index += 1;
    }
    starts
};

/// The length of the run of letters, digits and `symbols` at the start of `text`.
pub fn run_length(text: &str, symbols: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || symbols.as_bytes().contains(byte)).count()
}

/// Whether a machine made this: it has a stretch that mixes letters with digits, or changes case all the time.
pub fn looks_random(value: &str) -> bool {
    const STRETCH: usize = 8;
    value.split(['-', '_', '.']).filter(|part| part.len() >= STRETCH).any(|part| {
        let humps = part.as_bytes().windows(2).filter(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase());
        let is_mixed = part.contains(|c: char| c.is_ascii_digit()) && part.contains(|c: char| c.is_ascii_alphabetic());
        is_mixed || humps.count() * 6 > part.len()
    })
}

/// Providers' tokens, with their kinds.
pub fn tokens(text: &str) -> Vec<(&'static str, Range<usize>)> {
    let (bytes, mut found, mut at) = (text.as_bytes(), Vec::new(), 0);
    while at < bytes.len() {
        let candidates = STARTS[bytes[at] as usize];
        let start = at;
        at += 1;
        if candidates == 0 || !starts_a_word(&bytes[..start]) {
            continue;
        }
        let mut shapes = SHAPES.iter().enumerate().filter(|(index, _)| candidates & (1 << index) != 0);
        let Some((shape, rest)) = shapes
            .find_map(|(_, shape)| Some((shape, shape.prefixes.iter().find_map(|it| text[start..].strip_prefix(it))?)))
        else {
            continue;
        };
        let body = rest[..run_length(rest, shape.symbols)].trim_end_matches('.');
        at = text.len() - rest.len() + body.len();
        if shape.fits(body) {
            found.push((shape.kind, start..at));
        }
    }
    found
}

/// In quoted text a word may also follow an escape, such as `\n` or `%3D`.
fn starts_a_word(before: &[u8]) -> bool {
    matches!(before, [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _])
        || !before.last().is_some_and(u8::is_ascii_alphanumeric)
}

impl Shape {
    fn fits(&self, body: &str) -> bool {
        const LONGER_THAN_A_WORD: usize = 16;
        let has_the_form = match self.kind {
            AWS => body.len() == self.length && !body.contains(|c: char| c.is_ascii_lowercase()),
            JWT => body.contains(".eyJ") && body.matches('.').count() == 2,
            GOOGLE => body.len() == self.length,
            // A short prefix also starts names such as `sk-spinner-double-bounce`.
            _ => looks_random(body) || body.split(['-', '_', '.']).any(|part| part.len() >= LONGER_THAN_A_WORD),
        };
        body.len() >= self.length && has_the_form && !is_made_up(body)
    }
}

/// Narrower than a placeholder, since a long random token may spell a short word by chance.
pub fn is_made_up(body: &str) -> bool {
    let body = body.to_ascii_lowercase();
    ["example", "xxxxxx", "00000000", "placeholder", "redacted", "your-", "your_"].iter().any(|it| body.contains(it))
}

/// Whether the token is a secret wherever it stands. Web tokens in code are mostly expired samples.
pub fn is_conclusive(kind: &str) -> bool {
    kind != JWT
}

/// The password in `scheme://user:password@host`.
pub fn url_passwords(text: &str, found: &mut Vec<Range<usize>>) {
    for (at, separator) in text.match_indices("://") {
        let start = at + separator.len();
        let rest = &text[start..];
        let authority =
            &rest[..rest.find(|c: char| c.is_whitespace() || "/?#\"'`\\".contains(c)).unwrap_or(rest.len())];
        if let Some((user, password)) = authority.rsplit_once('@').and_then(|(login, _)| login.split_once(':'))
            && !is_placeholder(password)
        {
            let start = start + user.len() + 1;
            found.push(start..start + password.len());
        }
    }
}

/// The value in `Bearer VALUE` and `Authorization: Basic VALUE`.
pub fn header_values(text: &str, found: &mut Vec<Range<usize>>) {
    const SHORTEST: usize = 12;
    for scheme in ["Bearer ", "bearer ", "ization: Basic ", "ization: token "] {
        if !text.contains(scheme) {
            continue;
        }
        for (at, _) in text.match_indices(scheme) {
            let start = at + scheme.len();
            let value = text[start..][..run_length(&text[start..], "-_.~+/=")].trim_end_matches('.');
            if value.len() >= SHORTEST && looks_random(value) && !is_placeholder(value) {
                found.push(start..start + value.len());
            }
        }
    }
}
