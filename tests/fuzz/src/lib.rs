//! Fuzz targets. Each takes any bytes, and panics if the code under test panics or breaks a promise.
//!
//! The script `run` puts one under libFuzzer, and a test runs each on seeded changes to its samples.

mod host;
mod sdk;
mod streams;
mod syntax;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::Path;

/// Something to fuzz.
pub struct Target {
    /// What `run` calls it.
    pub name: &'static str,
    /// Tries one input.
    pub check: fn(&[u8]),
    /// The folder of its samples, from the repository's root.
    folder: &'static str,
}

/// Every target.
pub const TARGETS: [Target; 16] = [
    Target { name: "challenge", check: host::challenge, folder: "tests/fuzz/samples/challenge" },
    Target { name: "config", check: host::config, folder: "tests/fuzz/samples/config" },
    Target { name: "criterion", check: sdk::criterion, folder: "tests/fuzz/samples/criterion" },
    Target { name: "evidence", check: sdk::evidence, folder: "tests/fuzz/samples/evidence" },
    Target { name: "hook-event", check: host::hook_event, folder: "tests/fuzz/samples/hook-event" },
    Target { name: "hook-settings", check: host::hook_settings, folder: "tests/fuzz/samples/hook-settings" },
    Target { name: "import", check: host::import, folder: "tests/fuzz/samples/import" },
    Target { name: "journal", check: host::journal, folder: "tests/fixtures/release-0.1.0-81ee252/git-folder/runs" },
    Target { name: "mutants", check: syntax::mutants, folder: "tests/fuzz/samples/mutants" },
    Target { name: "reference", check: host::reference, folder: "tests/fuzz/samples/reference" },
    Target { name: "reply", check: sdk::reply, folder: "tests/fuzz/samples/reply" },
    Target { name: "source", check: sdk::source, folder: "tests/fuzz/samples/source" },
    Target { name: "stream-anthropic", check: streams::anthropic, folder: "tests/fuzz/samples/stream-anthropic" },
    Target { name: "stream-chat", check: streams::chat, folder: "tests/fuzz/samples/stream-chat" },
    Target { name: "stream-responses", check: streams::responses, folder: "tests/fuzz/samples/stream-responses" },
    Target { name: "test-results", check: sdk::test_results, folder: "policies/sdk/src/test_results/tests" },
];

impl Target {
    /// Realistic inputs to start from, in a fixed order.
    pub fn samples(&self) -> Vec<Vec<u8>> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(self.folder);
        let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths.iter().filter(|path| path.is_file()).map(|path| fs::read(path).unwrap()).collect()
    }
}
