//! Follows a page as a reader would, one section at a time.
//!
//! A `sh` block is run, and each line must exit 0 or as its `# exits N` says. The lines of a `text` block must appear in
//! the section's output, in order. Any other block is saved to the last path that the prose before it names.

use std::collections::VecDeque;

use super::{Block, blocks, read};
use crate::support::{World, compiles};

#[derive(Default)]
struct Section {
    script: String,
    expected: Vec<String>,
}

#[must_use = "a guide is followed to its end"]
pub struct Guide {
    sections: VecDeque<Section>,
}

fn checked(line: &str) -> String {
    match line.split_once("# exits ") {
        Some((command, code)) => format!("code=0; {command} || code=$?; test $code = {code}\n"),
        // `set -e` would overlook a failure before `&&`.
        None => format!("{{ {line}\n}} || exit\n"),
    }
}

impl Guide {
    pub fn open(path: &str) -> Guide {
        let mut sections = VecDeque::from([Section::default()]);
        for Block { prose, language, lines } in blocks(&read(path)) {
            if prose.contains("\n## ") && !sections.back().unwrap().script.is_empty() {
                sections.push_back(Section::default());
            }
            let section = sections.back_mut().unwrap();
            match language {
                "sh" => section.script.extend(lines.lines().map(checked)),
                "text" => section.expected.extend(lines.lines().map(str::to_owned)),
                _ => {
                    let file = prose.split('`').skip(1).step_by(2).filter(|code| code.contains('/')).last().unwrap();
                    section.script += &format!("mkdir -p $(dirname {file}); cat > {file} <<'END'\n{lines}\nEND\n");
                }
            }
        }
        Guide { sections }
    }

    /// Fills a blank in the remaining commands, as a reader would.
    #[track_caller]
    pub fn fill(&mut self, blank: &str, value: &str) {
        assert!(self.sections.iter().any(|section| section.script.contains(blank)), "no command has {blank:?}");
        self.sections.iter_mut().for_each(|section| section.script = section.script.replace(blank, value));
    }

    /// Runs the next section that has commands, and returns what they printed.
    #[track_caller]
    pub fn follow(&mut self, world: &World) -> String {
        let Section { script, expected } = self.sections.pop_front().expect("the page has no further commands");
        let said = compiles(world.program("sh").args(["-ec", &format!("exec 2>&1\n{script}")]));
        expected.iter().fold(said.as_str(), |rest, line| {
            rest.split_once(line.as_str()).unwrap_or_else(|| panic!("expected {line:?} next in:\n{said}")).1
        });
        said
    }

    /// Follows the last section.
    #[track_caller]
    pub fn finish(mut self, world: &World) -> String {
        assert_eq!(self.sections.len(), 1, "sections were left out");
        self.follow(world)
    }
}
