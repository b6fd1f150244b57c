//! The `--from` flag.

use std::path::Path;

use anyhow::Result;

use super::print;
use crate::import;

pub const HELP: &str = "Take criteria from a pull request's or issue's body, or a spec file; - is standard input";

/// The file's criteria, if one is named, and then those that were typed. A file must have some.
pub fn criteria(file: Option<&Path>, typed: Vec<String>) -> Result<Vec<String>> {
    criteria_if_any(file, typed, false)
}

/// The same, but the file `may_be_empty`.
pub fn criteria_if_any(file: Option<&Path>, typed: Vec<String>, may_be_empty: bool) -> Result<Vec<String>> {
    let imported = file.map(|file| import::read(file, may_be_empty)).transpose()?.unwrap_or_default();
    imported.warnings.iter().for_each(|warning| print::warning(warning));
    Ok([imported.criteria, typed].concat())
}
