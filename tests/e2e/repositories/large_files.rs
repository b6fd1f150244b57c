//! A large text file is judged by its lines, in little memory.

use super::{SECRETS_GUARD, token};
use crate::support::*;

#[test]
fn a_secret_is_found_anywhere_in_a_large_file() {
    let world = World::new();
    world.set_config(SECRETS_GUARD);
    world.set_criteria(&["README.md exists"]);
    let filler = format!("{}\n", "- ".repeat(500)).repeat(5_000);
    // The token lies across the end of the first piece in which a long line is read.
    let long_line = format!("{}{} {}", " ".repeat((1 << 20) - 20), token(), " ".repeat(1 << 20));
    world.write("dump.txt", format!("{filler}{long_line}\n"));
    world.judge([]).exits(1).says("dump.txt:5001:");
    world.commit(&["dump.txt"]);
    world.write("dump.txt", format!("first\n{filler}{long_line}\n"));
    world.judge([]).exits(0);
    world.write("dump.txt", format!("{filler}{long_line}\n{}", token()));
    world.judge([]).exits(1).says("dump.txt:5002:").never_says("dump.txt:5001:");
}

#[test]
#[cfg(target_os = "linux")]
fn an_untracked_file_takes_less_memory_than_its_size() {
    use std::fs::File;
    use std::io::Write;

    use serde_json::json;

    const MEBIBYTES: usize = 200;
    let world = World::new();
    world.write(".gitattributes", "* text=auto\n");
    world.judge([passing()]).exits(0);
    let (mut dump, mebibyte) =
        (File::create(world.repo.join("dump.txt")).unwrap(), format!("{:1023}\n", "row").repeat(1024));
    (0..MEBIBYTES).for_each(|_| dump.write_all(mebibyte.as_bytes()).unwrap());
    world.model.script([shell("true"), call("read_diff", json!({"path": "dump.txt", "offset": 3})), passing()]);

    // The peak of the judge and of each git that it ran.
    let measure = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)\n\
        print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)";
    let measured = Process::start(world.program("python3").args(["-c", measure, BINARY, "judge", "T"])).finish();
    assert!(measured.exits(0).stdout.trim().parse::<usize>().unwrap() < MEBIBYTES, "{measured}");
    assert!(world.model.request(2).last_text().starts_with("2+row"));
}
