//! Splits Rust that the grammar leaves unparsed, such as a macro's arguments.

use std::ops::Range;

/// The parts of `code` between its outermost commas, without white space. Strings and comments must be masked.
///
/// In a list of types every `<` opens a bracket, and elsewhere only one after `::` or inside such a bracket.
pub(super) fn split_at_commas(code: &str, is_types: bool) -> Vec<Range<usize>> {
    let (mut open, mut commas) = (Vec::new(), Vec::new());
    for (at, byte) in code.bytes().enumerate() {
        let (before, in_angles) = (&code.as_bytes()[..at], open.last() == Some(&b'<'));
        match byte {
            b'(' | b'[' | b'{' => open.push(byte),
            b'<' if is_types || in_angles || before.ends_with(b"::") => open.push(byte),
            b'>' if in_angles && !before.ends_with(b"-") => _ = open.pop(),
            b')' | b']' | b'}' => _ = open.pop(),
            b',' if open.is_empty() => commas.push(at),
            _ => {}
        }
    }
    let starts = [0].into_iter().chain(commas.iter().map(|comma| comma + 1));
    let trimmed = |(start, end): (usize, usize)| {
        end - code[start..end].trim_start().len()..start + code[start..end].trim_end().len()
    };
    starts.zip(commas.iter().copied().chain([code.len()])).map(trimmed).filter(|part| !part.is_empty()).collect()
}
