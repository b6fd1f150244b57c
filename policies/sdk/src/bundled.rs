//! Parts of the SDK that the bundled policies share. They are not for other policies, and may change in any release.

use crate::criteria::Language;
pub use crate::verdict::values::{Found, json_in, own_json_in};

/// The start of `text`, on one line.
pub fn excerpt(text: &str) -> String {
    crate::excerpt::excerpt(text)
}

/// The end of `text`, on one line.
pub fn ending(text: &str) -> String {
    crate::excerpt::ending(text)
}

/// A source file with each byte of a comment as a space, and each byte of a string as `"`.
pub fn mask(path: &str, text: &str) -> String {
    crate::criteria::mask(text, Language::of(path).unwrap_or(Language::Shell))
}

/// Whether the path's name says that it holds tests.
pub fn is_test(path: &str) -> bool {
    crate::suite::paths::is_test(path)
}

/// Whether the path's name says that it holds documentation or the like.
pub fn is_untested(path: &str) -> bool {
    crate::suite::paths::is_untested(path)
}
