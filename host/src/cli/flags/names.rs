//! Parsers for flags whose value is one of a few names.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use gitreins_core::policy::Role;
use gitreins_judge::checks::Scope;
use gitreins_project::tasks::TaskStatus;
use gitreins_sandbox::shell::Mode;

/// Each choice is a value, its name and perhaps its help.
fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(T, &'static str, Option<&'static str>); N],
) -> impl TypedValueParser<Value = T> {
    let names = PossibleValuesParser::new(
        choices.map(|(_, name, help)| help.into_iter().fold(PossibleValue::new(name), PossibleValue::help)),
    );
    names.try_map(move |typed| {
        choices.iter().find(|(_, name, _)| name.eq_ignore_ascii_case(&typed)).map(|(value, ..)| *value).ok_or("unknown")
    })
}

pub fn scope() -> impl TypedValueParser<Value = Scope> {
    one_of([
        (Scope::Staged, Scope::Staged.name(), Some("What is in the index")),
        (Scope::WorkingTree, Scope::WorkingTree.name(), Some("Staged, unstaged and untracked files")),
    ])
}

pub fn sandbox() -> impl TypedValueParser<Value = Mode> {
    one_of([
        (Mode::Auto, "auto", Some("Where the kernel can")),
        (Mode::Require, "require", Some("Refuse to run where the kernel cannot")),
        (Mode::Off, "off", Some("No limits on files")),
    ])
}

pub fn role() -> impl TypedValueParser<Value = Role> {
    one_of(Role::ALL.map(|role| (role, role.name(), None)))
}

pub fn task_status() -> impl TypedValueParser<Value = TaskStatus> {
    one_of(TaskStatus::ALL.map(|status| (status, status.name(), None)))
}
