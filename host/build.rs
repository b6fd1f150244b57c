//! Lists the SDK's files but its tests, for the host to carry.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const SDK: &str = "templates/sdk";

fn main() -> io::Result<()> {
    let mut files = vec![Path::new(SDK).join("LICENSE")];
    for folder in ["src", "wit"] {
        println!("cargo::rerun-if-changed={SDK}/{folder}/");
        collect(&Path::new(SDK).join(folder), &mut files)?;
    }
    files.sort();
    let row = |file: &PathBuf| {
        let name = file.strip_prefix(SDK).unwrap_or(file);
        format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {file:?}))),\n")
    };
    let rows: String = files.iter().map(row).collect();
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&out).join("sdk_files.rs"), format!("&[\n{rows}]\n"))
}

fn collect(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.file_stem().is_some_and(|stem| stem == "tests") {
            continue;
        }
        if path.is_dir() {
            collect(&path, files)?;
        } else if path.extension().is_some_and(|extension| extension == "rs" || extension == "wit") {
            files.push(path);
        }
    }
    Ok(())
}
