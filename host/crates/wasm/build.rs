//! Compiles the presets for a release build, so that a first run, as in every CI job, does not wait for that.
//!
//! Other builds get empty files, and compile each policy when it is first used.

#[path = "src/settings.rs"]
mod settings;

use std::path::PathBuf;
use std::{env, fs};

use anyhow::Result;
use wasmtime::Engine;

fn main() -> Result<()> {
    // Naming the target leaves out the extensions of this machine's processor. Naming one of another architecture fails.
    let engine = settings::config().target(&env::var("TARGET")?).ok().and_then(|config| Engine::new(config).ok());
    let engine = engine.filter(|_| env::var("PROFILE").is_ok_and(|profile| profile == "release"));
    for name in settings::PRECOMPILED {
        let source = format!("../../bundled/{name}.wasm");
        println!("cargo::rerun-if-changed={source}");
        let component = fs::read(source)?;
        let code = engine.as_ref().map(|engine| engine.precompile_component(&component)).transpose()?;
        fs::write(PathBuf::from(env::var("OUT_DIR")?).join(format!("{name}.cwasm")), code.unwrap_or_default())?;
    }
    Ok(())
}
