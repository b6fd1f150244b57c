//! Look-ups in lists that are written as one text.

/// Whether `word` is an entry of a list that has `|` between its entries.
pub fn is_one_of(word: &str, list: &str) -> bool {
    holds(list, b'|', word)
}

/// Whether `word` is an entry of a list that has a space between its entries.
pub(crate) fn listed(list: &str, word: &str) -> bool {
    holds(list, b' ', word)
}

fn holds(list: &str, separator: u8, word: &str) -> bool {
    let (mut rest, word) = (list.as_bytes(), word.as_bytes());
    loop {
        let length = entry_length(rest, separator);
        if length == word.len() && rest.iter().zip(word).all(|(one, other)| one == other) {
            return true;
        }
        let Some(after) = rest.get(length + 1..) else { return false };
        rest = after;
    }
}

/// Looks at eight bytes at a time, since a component pays fuel for each step.
#[inline(always)]
fn entry_length(list: &[u8], separator: u8) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let mut at = 0;
    while let Some(&bytes) = list[at..].first_chunk() {
        let zeroed = u64::from_le_bytes(bytes) ^ (ONES * u64::from(separator));
        let found = zeroed.wrapping_sub(ONES) & !zeroed & (ONES << 7);
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at + list[at..].iter().take_while(|&&byte| byte != separator).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_look_up_agrees_with_splitting_the_list() {
        for list in ["", "|", "a", "|a|not met|ääääääää|a-very-long-entry-indeed|}|b|", "seven77|eight888|nine99999"]
        {
            let cuts = || (0..=list.len()).filter(|&at| list.is_char_boundary(at));
            for word in cuts().flat_map(|from| cuts().filter_map(move |to| list.get(from..to))) {
                assert_eq!(is_one_of(word, list), list.split('|').any(|entry| entry == word), "{word:?} in {list:?}");
            }
        }
    }
}
