//! Stages large files without loading them. Git loads any file that a rule such as `* text=auto` might convert.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::Result;

use super::{ScratchIndex, line, output, output_with_input};

/// The attributes that can change a file which has no carriage return.
const CONVERSIONS: [&str; 3] = ["filter", "ident", "working-tree-encoding"];

impl ScratchIndex {
    /// Whether git stores the file at `path` just as it lies at `place`.
    pub(super) fn stores_as_it_is(&self, path: &[u8], place: &Path) -> Result<bool> {
        let answer = output_with_input(self.git().args(["check-attr", "-z", "--stdin"]).args(CONVERSIONS), path)?;
        let mut values = answer.split(|&byte| byte == 0).skip(2).step_by(3);
        Ok(values.all(|value| value == b"unspecified" || value == b"unset") && !has_a_return(place)?)
    }

    /// A git before 2.41 still reads the attributes, and so only takes more memory.
    pub(super) fn add_unconverted(&self, paths: &[Vec<u8>]) -> Result<()> {
        if !paths.is_empty() {
            let empty_tree = line(&output(self.git().args(["hash-object", "-t", "tree", "--stdin"]))?);
            let mut git = self.git();
            // Such a file goes straight into a pack, and is packed anew for each snapshot.
            git.env("GIT_ATTR_SOURCE", empty_tree).args(["-c", "core.autocrlf=false", "-c", "pack.compression=1"]);
            output_with_input(
                git.args(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]),
                &paths.join(&0),
            )?;
        }
        Ok(())
    }
}

fn has_a_return(place: &Path) -> std::io::Result<bool> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(place)?);
    while let chunk @ [_, ..] = file.fill_buf()? {
        if memchr::memchr(b'\r', chunk).is_some() {
            return Ok(true);
        }
        let read = chunk.len();
        file.consume(read);
    }
    Ok(false)
}
