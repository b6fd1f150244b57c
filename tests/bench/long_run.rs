//! The work of a model that looks around a large repository.

use serde_json::json;

use crate::support::*;

/// Commits this many files, and gives sixty turns that search them, read them and run commands.
pub fn prepare(world: &World, files: usize) -> Vec<Step> {
    let path = |file: usize| format!("lib/part{}/file{file}.py", file % 50);
    for file in 0..files {
        let function = |step| format!("def step_{file}_{step}(value):\n    return value + {step}\n\n");
        world.write(path(file), (0..60).map(function).collect::<String>());
    }
    world.commit(&["lib"]);
    let round = |file: usize| {
        let search = call("search_pattern", json!({"regex": format!(r"def step_{file}_9\b")}));
        [search, call("read_file", json!({"path": path(file)})), shell(&format!("seq {file} {}", file + 1_000))]
    };
    (0..20).flat_map(|turn| round(turn * 89)).collect()
}
