//! Finds the line with which a script says that it did not check what it should, anywhere in a stream.

use super::output::without_colour;

const MARKER: &str = "GITREINS_SKIP:";
/// The bytes of a line that are looked at.
const LONGEST_LINE: usize = 16 * 1024;

/// What follows the marker, if it starts this line.
pub fn reason(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix(MARKER).map(str::trim)
}

/// Keeps the first such line, in constant memory.
#[derive(Default)]
pub struct Watch {
    /// The start of the line that has not ended yet.
    open: Vec<u8>,
    found: Option<String>,
}

impl Watch {
    pub fn push(&mut self, bytes: &[u8]) {
        let (Some(first), Some(last)) = (memchr::memchr(b'\n', bytes), memchr::memrchr(b'\n', bytes)) else {
            return self.extend(bytes);
        };
        self.extend(&bytes[..first]);
        self.end_line();
        let whole_lines = &bytes[first..last];
        if self.found.is_none() && memchr::memmem::find(whole_lines, MARKER.as_bytes()).is_some() {
            for line in whole_lines.split(|&byte| byte == b'\n') {
                self.extend(line);
                self.end_line();
            }
        }
        self.extend(&bytes[last + 1..]);
    }

    /// The line, not yet redacted.
    pub fn finish(mut self) -> Option<String> {
        self.end_line();
        self.found
    }

    fn extend(&mut self, bytes: &[u8]) {
        self.open.extend_from_slice(&bytes[..bytes.len().min(LONGEST_LINE - self.open.len())]);
    }

    fn end_line(&mut self) {
        if self.found.is_none() {
            self.found = Some(without_colour(&String::from_utf8_lossy(&self.open))).filter(|it| reason(it).is_some());
        }
        self.open.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_is_found_however_the_stream_is_cut() {
        let stream = b"say GITREINS_SKIP: no\n\n \x1b[33mGITREINS_SKIP: a=b\x1b[m\nGITREINS_SKIP: later";
        for size in 1..=stream.len() {
            let mut watch = Watch::default();
            stream.chunks(size).for_each(|chunk| watch.push(chunk));
            assert_eq!(watch.finish().as_deref().and_then(reason), Some("a=b"), "{size}");
        }
    }
}
