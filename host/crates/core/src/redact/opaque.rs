//! Tells what a machine made from what people write, by whether it reads as words.

/// Anything shorter may be an abbreviation.
const SHORTEST: usize = 10;
const SHORTEST_DIGEST: usize = 16;
const LONGEST_WORD: usize = 17;
/// Longer names in code are sentences, with few short words.
const LONGEST_TERSE_NAME: usize = 27;

/// Whether `text` holds a key, a digest or a random id. Names in code, versions, dates and paths of words do not.
pub fn is_opaque(text: &str) -> bool {
    text.len() >= SHORTEST && (groups(text).any(is_random) || is_uuid(text) || is_random_in_groups(text))
}

fn groups(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
}

fn is_random(group: &str) -> bool {
    let length = group.len();
    let is_digest = length >= SHORTEST_DIGEST && group.bytes().all(|byte| byte.is_ascii_hexdigit());
    length >= SHORTEST && (is_digest || oddness(group) >= (length * 2 / 5).clamp(6, LONGEST_TERSE_NAME * 2 / 5))
}

/// A licence key, or a key in base64 that happens to have many symbols.
fn is_random_in_groups(text: &str) -> bool {
    let count = |kind: fn(&u8) -> bool| text.bytes().filter(kind).count();
    let (length, lower, upper) =
        (count(u8::is_ascii_alphanumeric), count(u8::is_ascii_lowercase), count(u8::is_ascii_uppercase));
    let mixed_groups = groups(text).filter(|group| group.len() >= 4 && oddness(group) >= 4).count();
    // A date or a version has few letters.
    let is_no_number =
        lower.min(upper) >= 2 || lower + upper >= SHORTEST_DIGEST || (mixed_groups >= 3 && length >= SHORTEST_DIGEST);
    length >= SHORTEST && is_no_number && has_few_words(text)
}

/// Whether most of the letters and digits in `text` are part of no word.
pub fn has_few_words(text: &str) -> bool {
    groups(text).map(oddness).sum::<usize>() * 5 >= groups(text).map(str::len).sum::<usize>() * 3
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.bytes().all(|it| it.is_ascii_hexdigit() || it == b'-')
}

/// How unlike words these letters and digits are, when they are read as `camelCase`. Random text has about one point for
/// each character, and a name in code about one for every ten.
fn oddness(group: &str) -> usize {
    let bytes = group.as_bytes();
    let starts_a_piece = |at: usize| {
        let (before, here) = (bytes[at - 1], bytes[at]);
        before.is_ascii_digit() != here.is_ascii_digit()
            || (here.is_ascii_uppercase()
                && (before.is_ascii_lowercase() || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase)))
    };
    let ends = (1..=bytes.len()).filter(|&at| at == bytes.len() || starts_a_piece(at));
    let pieces = ends.scan(0, |start, end| Some(&bytes[std::mem::replace(start, end)..end]));
    pieces
        .map(|piece| match piece.len() {
            _ if piece[0].is_ascii_digit() => 2,
            3 if is_word(piece) => 1,
            _ if is_word(piece) => 0,
            length => length.max(2),
        })
        .sum()
}

fn is_word(letters: &[u8]) -> bool {
    let count = |set: &[u8]| letters.iter().filter(|letter| set.contains(&letter.to_ascii_lowercase())).count();
    let is_vowel = |letter: &u8| b"aeiouy".contains(&letter.to_ascii_lowercase());
    let has_a_lone_q =
        letters.windows(2).any(|pair| pair[0].eq_ignore_ascii_case(&b'q') && !pair[1].eq_ignore_ascii_case(&b'u'));
    (3..=LONGEST_WORD).contains(&letters.len())
        && count(b"aeiouy") * 7 >= letters.len()
        && letters.split(is_vowel).all(|consonants| consonants.len() < 5)
        && !has_a_lone_q
        // English has these rarely, and chance often.
        && 2 * count(b"jqxz") + count(b"kvw") < 3 + letters.len() / 6
}
