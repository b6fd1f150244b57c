//! The man pages, which the packaging script asks for with `gitreins-host man-pages FOLDER`.
//!
//! The parser does not know that command, since completion scripts offer even its hidden ones.

use std::path::Path;

use anyhow::{Context, Result};
use clap::Command;

use super::Exit;

pub const COMMAND: &str = "man-pages";

/// Writes a page for `command` and for each command under it.
pub fn write(command: Command, folder: &Path) -> Result<Exit> {
    clap_mangen::generate_to(command, folder)
        .with_context(|| format!("cannot write the man pages to {}", folder.display()))?;
    Ok(Exit::Yes)
}
