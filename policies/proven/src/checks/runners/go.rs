//! Checks of Go: a test file in the package, which sees its private names too.

use std::collections::BTreeSet;

use gitreins_policy::inquiry::{Content, Trial};
use gitreins_policy::{Run, Side};

use super::{CASE_SECONDS, Program, error_text, shell_word, string};
use crate::checks::{Case, Check, Expected, Target, is_in_a_word, split_path, words};

pub const ADVICE: &str = "Go calls run in a test of their package. \"returns\" lists the values, without a nil error. \
    \"raises\" is a part of the error or the panic, or empty for any.";

/// What the runner itself imports.
const NEEDED: [&str; 4] = ["fmt", "reflect", "strings", "testing"];
/// What it imports if a case uses it.
const OFFERED: &str = "bytes context encoding/json errors io maps math net/http net/http/httptest net/url os \
    path/filepath regexp slices sort strconv sync time";

fn package(target: &Target) -> &str {
    words(&target.code).skip_while(|word| *word != "package").nth(1).unwrap_or_default()
}

pub fn program(run: &dyn Run, target: &Target) -> Option<Program> {
    if package(target) != "main" || !target.defines("main") {
        return None;
    }
    let folder = split_path(&target.path).0;
    let module = String::from_utf8(run.read(Side::Snapshot, "go.mod").unwrap_or_default()).ok()?;
    let module = module.lines().find_map(|line| line.strip_prefix("module ")).unwrap_or("main").trim();
    let invocation = shell_word(split_path(if folder.is_empty() { module } else { folder }).1);
    let folder = shell_word(&format!("./{folder}"));
    let preparation = format!(
        "built=$(mktemp -d) && (cd {folder} && go build -o \"$built\"/{invocation} .) || exit\nPATH=$built:$PATH"
    );
    Some(Program { invocation, preparation })
}

pub fn trial(target: &Target, check: &Check, mark: &str, trial: Trial) -> Trial {
    let folder = &target.path[..target.path.len() - split_path(&target.path).1.len()];
    let command = format!(
        "(cd {} && go test -count=1 -vet=off -timeout {}s -run '^TestGitreinsCheck$' -v .)",
        shell_word(&format!("./{folder}")),
        CASE_SECONDS * check.cases.len()
    );
    let file = test_file(package(target), check, mark);
    Trial { command, ..trial }.with(format!("{folder}gitreins_check_test.go"), Content::Text(file))
}

/// `code` without the package's own name before its names.
fn unqualified(code: &str, package: &str) -> String {
    let qualifier = format!("{package}.");
    let strip = |part: &str| match part.strip_suffix(&qualifier) {
        Some(before) if !before.ends_with(is_in_a_word) && before.matches('"').count() % 2 == 0 => before.to_owned(),
        _ => part.to_owned(),
    };
    code.split_inclusive(&qualifier).map(strip).collect()
}

fn test_file(package: &str, check: &Check, mark: &str) -> String {
    let case = |(number, Case { input, expected }): (u32, &Case)| {
        let expected = match expected {
            Expected::Raises(text) => format!("nil, {}", string(error_text(text))),
            _ => format!("gitreinsValues({}), \"\"", unqualified(expected.text(), package)),
        };
        let call = unqualified(input, package);
        format!("\tgitreinsCase(t, {number}, func() []interface{{}} {{ return gitreinsValues({call}) }}, {expected})\n")
    };
    let cases: String = (1..).zip(&check.cases).map(case).collect();
    let setup = &check.setup;
    let is_used = |path: &&str| {
        let qualifier = format!("{}.", split_path(path).1);
        let code = format!("{setup}\n{cases}");
        code.match_indices(&qualifier).any(|(at, _)| !code[..at].ends_with(is_in_a_word))
    };
    let imports: BTreeSet<&str> = OFFERED.split(' ').filter(is_used).chain(NEEDED).collect();
    let imports: String = imports.iter().map(|path| format!("\t\"{path}\"\n")).collect();
    format!(
        r#"package {package}

import (
{imports})

func gitreinsValues(all ...interface{{}}) []interface{{}} {{
	if last := len(all) - 1; last > 0 && all[last] == nil {{
		return all[:last]
	}}
	return all
}}

func gitreinsSame(got, want interface{{}}) bool {{
	switch value := reflect.ValueOf(got); value.Kind() {{
	case reflect.Slice, reflect.Map:
		isEmpty := want == nil || fmt.Sprint(want) == fmt.Sprint(got)
		return reflect.DeepEqual(got, want) || (value.Len() == 0 && isEmpty)
	case reflect.Ptr, reflect.Struct, reflect.Array:
		return reflect.DeepEqual(got, want) || (want == nil && fmt.Sprint(got) == "<nil>")
	}}
	return fmt.Sprint(got) == fmt.Sprint(want)
}}

func gitreinsCase(t *testing.T, number int, call func() []interface{{}}, want []interface{{}}, text string) {{
	holds, what := false, ""
	defer func() {{
		if cause := recover(); cause != nil {{
			what = fmt.Sprintf("raises a panic: %q", fmt.Sprint(cause))
			holds = want == nil && strings.Contains(what, text)
		}}
		state := "holds"
		if !holds {{
			state = "fails"
			t.Fail()
		}}
		fmt.Printf("\n{mark} %d %s: %.400s\n", number, state, what)
	}}()
	got := call()
	shown := []string{{}}
	holds = len(got) == len(want)
	for at, value := range got {{
		shown = append(shown, fmt.Sprintf("%#v", value))
		holds = holds && gitreinsSame(value, want[at])
	}}
	what = "returns " + strings.Join(shown, ", ")
	if failure, ok := got[len(got)-1].(error); ok {{
		what = fmt.Sprintf("raises %q", failure.Error())
		holds = holds || (want == nil && strings.Contains(failure.Error(), text))
	}}
}}

func TestGitreinsCheck(t *testing.T) {{
	{setup}
	fmt.Println("\n{mark} ready")
{cases}}}
"#
    )
}
