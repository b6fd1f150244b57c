//! Generates the tables between `<!-- generated -->` and `<!-- end -->`. `INSTA_UPDATE=always` writes them.

use std::fs;

use regex::{Captures, Regex};
use serde_json::Value;

use super::read;
use crate::commands::all_help;
use crate::support::*;

/// Where the settings that several policies share are described.
const SHARED_SETTINGS: &str = "policies/sdk/src";

#[track_caller]
fn check_tables(path: &str, tables: &[String]) {
    let (page, mut tables) = (read(path), tables.iter());
    let marked = Regex::new(r"(?s)<!-- generated -->.*?<!-- end -->").unwrap();
    let table = |_: &Captures| format!("<!-- generated -->\n{}\n<!-- end -->", tables.next().unwrap());
    let current = marked.replace_all(&page, table);
    assert_eq!(tables.len(), 0, "{path} has no place for a table");
    if is_updating_snapshots() {
        return fs::write(checkout().join(path), current.as_bytes()).unwrap();
    }
    assert!(page == current, "{path} is stale. Run the test with INSTA_UPDATE=always and review the diff.");
}

fn table(heads: &[&str], rows: impl IntoIterator<Item = [String; 3]>) -> String {
    let rows =
        rows.into_iter().map(|cells| format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | ")));
    format!("\n| {} |\n| --- | --- | --- |\n{}", heads.join(" | "), rows.collect::<String>())
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn the_commands_are_those_of_the_parser() {
    let flag = Regex::new(r"(?m)^ {2,6}(?:-\w, )?(--?[a-z][\w-]*)").unwrap();
    let leaves = all_help(&World::empty(), &[]).into_iter().filter(|(_, help)| !help.contains("\nCommands:\n"));
    let rows = leaves.map(|(_, help)| {
        let (about, rest) = help.split_once("Usage: gitreins-host ").unwrap();
        let usage = rest.lines().next().unwrap().replace(" [OPTIONS]", "");
        let flags = flag.captures_iter(rest).filter(|it| &it[1] != "--help").map(|it| format!("`{}`", &it[1]));
        [format!("`{usage}`"), one_line(about), flags.collect::<Vec<_>>().join(" ")]
    });
    check_tables("docs/commands.md", &[table(&["Command", "Purpose", "Flags"], rows)]);
}

/// The names that a policy offers when it is given an unknown setting.
fn setting_names(world: &World, policy: &str) -> Vec<String> {
    let refusal = world.run(&["lint", "T", "--policy", policy, "--set", &format!("{policy}.unknown=1")]);
    let offered = refusal.exits(2).stderr.split_once("expected").map_or("", |(_, names)| names);
    offered.split('`').skip(1).step_by(2).map(str::to_owned).collect()
}

/// The doc comment on the field `name` of a `Settings` struct under `folder`.
fn description(folder: &str, name: &str) -> Option<String> {
    let settings = Regex::new(r"(?s)struct \w*Settings \{.*?\n\}").unwrap();
    let field = Regex::new(&format!(r"((?: *///.*\n)+)(?: *#\[.*\n)* *(?:pub )?{name}:")).unwrap();
    files_under(&checkout().join(folder)).into_values().find_map(|source| {
        let source = String::from_utf8_lossy(&source);
        let comment = settings.find_iter(&source).find_map(|it| field.captures(it.as_str()))?;
        Some(one_line(&comment[1].replace("///", "")))
    })
}

#[test]
fn the_policies_and_their_settings_are_as_they_describe_themselves() {
    let world = World::new();
    let listed = world.run(&["policy", "list", "--json"]).exits(0).json();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut policies = Vec::new();
    let mut settings: Vec<[String; 3]> = Vec::new();
    for policy in listed["policies"].as_array().unwrap() {
        let name = text(&policy["name"]);
        let roles: Vec<_> = policy["roles"].as_array().unwrap().iter().map(text).collect();
        policies.push([format!("`{name}`"), roles.join(", "), text(&policy["summary"])]);
        for setting in setting_names(&world, &name) {
            let folders = [&format!("policies/{name}/src"), SHARED_SETTINGS];
            let meaning = folders.into_iter().find_map(|folder| description(folder, &setting));
            let meaning = meaning.unwrap_or_else(|| panic!("{name}.{setting} has no doc comment"));
            let setting = format!("`{setting}`");
            match settings.iter_mut().find(|row| row[0] == setting && row[2] == meaning) {
                Some(row) => row[1] += &format!(", {name}"),
                None => settings.push([setting, name.clone(), meaning]),
            }
        }
    }
    let tables = [table(&["Policy", "Roles", "Summary"], policies), table(&["Setting", "Of", "Meaning"], settings)];
    check_tables("docs/policies.md", &tables);
}
