//! How components are compiled. The build script shares this file, since code compiled otherwise would not load.

use wasmtime::Config;

/// The bundled policies that a release build holds compiled: the large ones, which take seconds.
pub const PRECOMPILED: [&str; 3] = ["standard", "strict", "proven"];

pub fn config() -> Config {
    let mut config = Config::new();
    config.consume_fuel(true).cranelift_nan_canonicalization(true).relaxed_simd_deterministic(true);
    config.wasm_backtrace_max_frames(None).generate_address_map(false).native_unwind_info(false).debug_symbols(false);
    // A policy's data is small, so copying it is quicker than mapping an image of it.
    config.memory_init_cow(false);
    config
}
