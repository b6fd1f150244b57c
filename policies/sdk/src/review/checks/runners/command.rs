//! Checks of a command line: a shell function runs each command, and compares its exit code and output.

use super::{Program, shell_word};
use crate::review::checks::{Case, Check, Expected, Target, split_path};

/// A script, run by the program that its first line names.
pub fn script(target: &Target) -> Program {
    let first_line = target.text.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or_default();
    let mut names = first_line.split_whitespace().filter(|word| !word.starts_with('-')).map(|word| split_path(word).1);
    let interpreter = shell_word(names.find(|name| *name != "env").unwrap_or("bash"));
    Program {
        invocation: format!("{interpreter} {}", shell_word(&target.path)),
        preparation: format!("command -v {interpreter} || exit"),
    }
}

pub fn runner(target: &Target, check: &Check, mark: &str) -> String {
    let case = |(number, Case { input, expected }): (u32, &Case)| {
        let (code, how) = match expected {
            Expected::Prints(code, _) => (code, "prints"),
            Expected::Includes(code, _) => (code, "includes"),
            Expected::Returns(_) | Expected::Raises(_) => return String::new(),
        };
        format!("check {number} {} {code} {how} {}\n", shell_word(input), shell_word(expected.text()))
    };
    let cases: String = (1..).zip(&check.cases).map(case).collect();
    let preparation = target.program.as_ref().map_or("", |program| &program.preparation);
    let setup =
        if check.setup.is_empty() { String::new() } else { format!("eval {} || exit\n", shell_word(&check.setup)) };
    format!(
        r#"({preparation}
{setup}errors=$(mktemp) failed=0
check() {{
    printed=$(eval "$2" 2>"$errors" </dev/null); code=$?
    all="$printed $(cat "$errors")" state=fails
    case $4 in
        prints) [ "$code $printed" = "$3 $5" ] && state=holds ;;
        includes) case "$code $all" in ("$3 "*"$5"*) state=holds ;; esac ;;
    esac
    case $state$code in (fails126 | fails127) state=broken ;; esac
    [ $state = holds ] || failed=1
    printf '\n{mark} %s %s: exits %s and prints: %.400s\n' "$1" $state $code "$(printf %s "$all" | tr '\n' ' ')"
}}
echo; echo {mark} ready
{cases}exit $failed)"#
    )
}
