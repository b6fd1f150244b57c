//! Real suites run in the model's shell, with the toolchains in the developer's own home folder.

use std::env;
use std::path::Path;

use super::*;

/// `tool` tells whether the toolchain is there. The judge's own files stay out of the developer's home folder.
fn passes(tool: &str, files: &[(&str, &str)], command: &str, expected: &str) {
    if !World::empty()
        .program("sh")
        .args(["-c", tool])
        .env("HOME", env::home_dir().unwrap())
        .output()
        .unwrap()
        .status
        .success()
    {
        return skip_for_lack_of(tool);
    }
    for machine in [Machine::Overlay, Machine::Container] {
        if machine == Machine::Overlay && !crate::trials::has_namespaces() {
            continue;
        }
        let mut world = World::new();
        files.iter().for_each(|(path, text)| world.write(path, text));
        world.write(".git/info/exclude", "target\nCargo.lock\n");
        world.set_env("HOME", env::home_dir().unwrap());
        world.set_env("GITREINS_JOB_DIR", world.home.join("jobs"));
        world.set_env("GOCACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("go"));
        for name in ["CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "PYENV_ROOT", "NVM_DIR"] {
            env::var_os(name).iter().for_each(|value| world.set_env(name, value));
        }
        let [result] = results(&world, machine, &[], [command]);
        assert!(result.starts_with("exit 0") && result.contains(expected), "on {machine:?}: {result}");
    }
}

#[test]
fn python() {
    let test = "import unittest\nfrom src.calc import add\n\nclass Calc(unittest.TestCase):\n    def test_add(self):\n        assert add(1, 2) == 3\n";
    passes("python3 --version", &[("test_calc.py", test)], "python3 -m unittest", "Ran 1 test");
}

#[test]
fn javascript() {
    let files = [
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        ("a.test.js", "require('node:test')('one', () => {})\n"),
    ];
    passes("npm --version", &files, "npm test", "pass 1");
}

#[test]
fn rust_with_a_fetched_crate() {
    let manifest = "[package]\nname = 'calc'\nedition = '2024'\n[dependencies]\nhex = '0.4'\n";
    let files =
        [("Cargo.toml", manifest), ("src/lib.rs", "#[test]\nfn one() { assert_eq!(hex::encode([1]), \"01\"); }\n")];
    passes("cargo --version", &files, "cargo test --offline --lib", "1 passed");
}

#[test]
fn go() {
    let files = [
        ("go.mod", "module example.com/calc\n\ngo 1.18\n"),
        ("main.go", "package main\n\nfunc main() { println(6 * 7) }\n"),
    ];
    passes("go version", &files, "go run .", "42");
}
