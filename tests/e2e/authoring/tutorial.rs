//! Follows the manual's tutorial, with the commands, the files and the expected output taken from the page.

use std::fs;

use super::{checkout, compiles, world_with_rust};

pub fn page() -> String {
    fs::read_to_string(checkout().join("docs/writing-policies.md")).unwrap()
}

/// The fenced blocks under a heading: the prose before each, its language and its lines.
pub fn blocks<'a>(page: &'a str, heading: &str) -> Vec<(&'a str, &'a str, &'a str)> {
    let section = page.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let parts: Vec<&str> = section.split("```").collect();
    let block = |[prose, fenced]: &[&'a str; 2]| {
        let (language, lines) = fenced.split_once('\n').unwrap();
        (prose.trim_end(), language, lines)
    };
    parts.as_chunks().0.iter().map(block).collect()
}

fn checked(command: &str) -> String {
    match command.split_once("# exits ") {
        Some((command, code)) => format!("code=0; {command} || code=$?; test $code = {code}\n"),
        None => format!("{command}\n"),
    }
}

#[test]
fn the_tutorial_leads_from_an_empty_folder_to_a_pin_that_changes_a_verdict() {
    let (page, mut script, mut expected) = (page(), String::from("set -e\n"), Vec::new());
    for (prose, language, lines) in blocks(&page, "Tutorial") {
        match language {
            "sh" => script.extend(lines.lines().map(checked)),
            "text" => expected.extend(lines.lines()),
            _ => script += &format!("cat > {} <<'END'\n{lines}END\n", prose.rsplit('`').nth(1).unwrap()),
        }
    }
    let mut world = world_with_rust();
    world.unset_env("GITREINS_LLM_BASE_URL");
    let empty = world.home.join("empty");
    fs::create_dir(&empty).unwrap();
    let said = compiles(world.program("sh").args(["-c", &script]).current_dir(empty));

    assert!(expected.len() >= 3 && script.contains("test $code = 1"), "the tutorial no longer shows both verdicts");
    expected.iter().fold(said.as_str(), |rest, line| {
        rest.split_once(line).unwrap_or_else(|| panic!("expected {line:?} next in:\n{said}")).1
    });
    assert!(!said.replace("warning: the base is a guess", "").contains("warning:"), "{said}");
}
