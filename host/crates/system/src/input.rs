//! Reads files as people save them. The rest of the host sees UTF-8 with `\n` line ends, of a bounded size.

use std::borrow::Cow;
use std::fs::OpenOptions;
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// The text of a file of at most `limit` bytes; `None` if there is no such file.
pub fn read(path: &Path, limit: usize) -> Result<Option<String>> {
    let text = |bytes: Vec<u8>| decode(&bytes).map(Cow::into_owned);
    read_bytes(path, limit)?.map(text).transpose().with_context(|| format!("cannot read {}", path.display()))
}

/// Like [`read`], without decoding.
pub fn read_bytes(path: &Path, limit: usize) -> Result<Option<Vec<u8>>> {
    let read = || {
        // Without O_NONBLOCK, opening a FIFO waits for a writer.
        let file = match OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                ensure!(!path.is_symlink(), "it is a link to a file that does not exist");
                return Ok(None);
            }
            opened => opened?,
        };
        let metadata = file.metadata()?;
        ensure!(metadata.is_file(), "it is a folder, pipe or device, not a regular file");
        ensure!(metadata.len() <= limit as u64, "it is larger than the limit of {}", size(limit));
        let mut bytes = Vec::new();
        file.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
        ensure!(bytes.len() <= limit, "it is larger than the limit of {}", size(limit));
        Ok(Some(bytes))
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// A size limit as the manual states it.
pub fn size(bytes: usize) -> String {
    match bytes.trailing_zeros() {
        20.. => format!("{} MiB", bytes >> 20),
        10.. => format!("{} KiB", bytes >> 10),
        _ => format!("{bytes} bytes"),
    }
}

/// Decodes UTF-8, or UTF-16 after a byte order mark, and turns every line end into `\n`.
///
/// Anything else is refused: the bytes do not say which encoding it is, and a wrong guess changes the words.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let (text, encoding, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    let line_of = |found: char| text.split(found).next().unwrap_or_default().matches('\n').count() + 1;
    ensure!(
        !text.contains('\0'),
        "line {} holds a NUL, as UTF-16 without a byte order mark, UTF-32 and binary data do; save the file as UTF-8",
        line_of('\0')
    );
    ensure!(
        !is_damaged,
        "line {} is not {}; if its encoding is Windows-1252 (ANSI) or the like, save the file as UTF-8",
        line_of(char::REPLACEMENT_CHARACTER),
        encoding.name()
    );
    if !text.contains(['\r', '\u{feff}']) {
        return Ok(text);
    }
    // Joining files leaves a mark at the start of each part, and converting twice leaves two returns.
    let text = text.trim_start_matches('\u{feff}');
    Ok(text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n").replace("\n\u{feff}", "\n").into())
}

/// The candidate that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    /// Comparing is quadratic, and nobody mistypes a longer name by one letter.
    const MAX_NAME: usize = 100;
    let fold = |name: &str| name.trim().to_lowercase().replace(['-', ' '], "_");
    let typed = Some(fold(typed)).filter(|typed| typed.len() <= MAX_NAME)?;
    let allowed = (typed.len() / 3).clamp(1, 3);
    let close = candidates.into_iter().filter(|name| name.len().abs_diff(typed.len()) <= allowed);
    let scored = close.map(|name| (strsim::osa_distance(&typed, &fold(name)), name));
    scored.filter(|(distance, _)| *distance <= allowed).min_by_key(|(distance, _)| *distance).map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let clean = "a: größe 🦀\nb: 2\n";
        for text in [clean.to_owned(), clean.replace('\n', "\r\n"), clean.replace('\n', "\r")] {
            let marked = format!("\u{feff}{text}");
            let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [text.as_bytes(), marked.as_bytes(), &little, &big] {
                assert_eq!(decode(bytes).unwrap(), clean);
            }
        }
    }

    #[test]
    fn other_encodings_are_refused_by_name() {
        let refusal = |bytes: &[u8]| decode(bytes).unwrap_err().to_string();
        assert!(refusal(b"a: 1\nb: caf\xe9\n").starts_with("line 2 is not UTF-8; if its encoding is Windows-1252"));
        assert!(refusal(b"a: 1\nb\0:\0").starts_with("line 2 holds a NUL"));
        assert!(refusal(b"a\0:\0").contains("UTF-16 without a byte order mark"));
        assert!(refusal(b"\xff\xfea\0b").contains("UTF-16"));
        assert!(refusal(b"\xff\xfe\0\0a\0\0\0").contains("UTF-32"));
    }

    #[test]
    fn reading_is_bounded() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        assert_eq!(read(&path, 4).unwrap(), None);
        std::fs::write(&path, "four").unwrap();
        assert_eq!(read(&path, 4).unwrap().unwrap(), "four");
        assert!(format!("{:#}", read(&path, 3).unwrap_err()).ends_with("larger than the limit of 3 bytes"));

        let (pipe, endless) = (folder.path().join("pipe"), folder.path().join("endless"));
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        std::os::unix::fs::symlink("/dev/zero", &endless).unwrap();
        for path in [pipe, endless] {
            assert!(format!("{:#}", read(&path, 4).unwrap_err()).ends_with("not a regular file"));
        }
    }
}
