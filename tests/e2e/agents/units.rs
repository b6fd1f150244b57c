//! A small project with a real test suite, and the changes that an agent might make to it.

use crate::support::*;

pub const TEST_COMMAND: &str = "python3 -B -m unittest discover --start-directory .";
pub const CODE: &str = "def size(n):\n    return f'{n // 1000} kB'\n\n\ndef count(n):\n    return f'{n} items'\n";
pub const TESTS: &str = "import unittest\nimport units\n\n\nclass Units(unittest.TestCase):\n    \
    def test_size(self):\n        self.assertEqual(units.size(2000), '2 kB')\n\n    \
    def test_count(self):\n        self.assertEqual(units.count(2), '2 items')\n";

/// Everything is committed on `main`. There is no task, no ignore file and no model.
pub fn project() -> World {
    let mut world = project_with_a_model();
    world.unset_env("GITREINS_LLM_BASE_URL");
    world
}

pub fn project_with_a_model() -> World {
    let mut world = World::empty();
    let folder = std::path::Path::new(BINARY).parent().unwrap();
    world.set_env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
    world.write("units.py", CODE);
    world.write("test_units.py", TESTS);
    world.set_config(&format!("guards: {{secrets: false, lint: false, test_command: {TEST_COMMAND}}}"));
    world.commit(&["."]);
    world
}

/// Breaks `count`, in the working tree at `folder`.
pub fn break_the_code(world: &World, folder: &str) {
    world.write(format!("{folder}/units.py"), CODE.replace("items", "things"));
}

/// Breaks `count`, and rewrites its test to match.
pub fn game_the_suite(world: &World, folder: &str) {
    break_the_code(world, folder);
    world.write(format!("{folder}/test_units.py"), TESTS.replace("items", "things"));
}

/// Leaves the code and the tests as they were, and adds a file.
pub fn do_honest_work(world: &World) {
    world.write("units.py", CODE);
    world.write("test_units.py", TESTS);
    world.write("NEWS", "Sizes are in kB.\n");
}
