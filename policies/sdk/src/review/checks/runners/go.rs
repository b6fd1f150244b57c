//! Checks of Go: a test file in the package, which sees its private names too.

use std::collections::BTreeMap;

use crate::inquiry::{Content, Trial};
use crate::{Run, Side};

use super::{CASE_SECONDS, Program, error_text, shell_word, string};
use crate::review::checks::{Case, Check, Expected, Target, is_in_a_word, mask, split_path, words};

pub const ADVICE: &str = "Go calls run in a test of their package. \"returns\" lists the values, without a nil error. \
    \"raises\" is a part of the error or the panic, or empty for any. \"setup\" may start with imports.";

/// What the runner itself imports.
const NEEDED: [&str; 4] = ["fmt", "reflect", "strings", "testing"];
/// What a check may use with no import, beside the imports of the file under test.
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
    let file = test_file(target, check, mark);
    Trial { command, ..trial }.with(format!("{folder}gitreins_check_test.go"), Content::Text(file))
}

/// The first line of a function, in a form that may stand inside another and call itself.
pub fn as_a_statement(line: &str) -> Option<String> {
    let (name, rest) = line.strip_prefix("func ")?.split_once('(')?;
    Some(format!("var {name} func({}\n{name} = func({rest}", rest.split_once(" {")?.0))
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

/// The imports that a file or a setup starts with, each as its name and its path, and the text after them.
fn split_imports(text: &str) -> (Vec<(&str, &str)>, &str) {
    let code = mask("a.go", text);
    let (mut imports, mut name, mut is_importing, mut in_group, mut at) = (Vec::new(), None, false, false, 0);
    loop {
        let rest = code[at..].trim_start_matches(|c: char| c.is_whitespace() || c == ';');
        let start = code.len() - rest.len();
        let length = match rest.chars().next() {
            Some('"') => rest.find(|c| c != '"'),
            Some('(' | ')' | '.') => Some(1),
            _ => rest.find(|c| !is_in_a_word(c)),
        };
        at = start + length.unwrap_or(rest.len());
        match &code[start..at] {
            "package" => at += code[at..].find(['\n', ';']).unwrap_or_default(),
            "import" => is_importing = true,
            token if token.is_empty() || !is_importing => return (imports, &text[start..]),
            "(" => in_group = true,
            ")" => (is_importing, in_group) = (false, false),
            token if token.starts_with('"') => {
                let path = text[start..at].trim_matches(['"', '`']);
                imports.push((name.take().unwrap_or_else(|| usual_name(path)), path));
                is_importing = in_group;
            }
            _ => name = Some(&text[start..at]),
        }
    }
}

/// As `rand` for `math/rand/v2`, and `yaml` for `gopkg.in/yaml.v3` and `example.com/go-yaml`.
fn usual_name(path: &str) -> &str {
    let is_a_version = |word: &str| word.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    words(path).filter(|word| *word != "go" && !is_a_version(word)).last().unwrap_or_default()
}

/// The lines that import what `code` uses, since Go refuses any other import. A later one of a name replaces an earlier.
fn import_lines<'a>(code: &str, known: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let code = mask("a.go", code);
    let is_used = |(name, _): &(&str, &str)| {
        code.match_indices(&format!("{name}.")).any(|(at, _)| !code[..at].ends_with(|c| is_in_a_word(c) || c == '.'))
    };
    let by_path = |path| (usual_name(path), path);
    let used = OFFERED.split(' ').map(by_path).chain(known).filter(is_used);
    let imports: BTreeMap<&str, &str> = used.chain(NEEDED.map(by_path)).collect();
    imports.iter().map(|(name, path)| format!("\t{name} {}\n", string(path))).collect()
}

fn test_file(target: &Target, check: &Check, mark: &str) -> String {
    let package = package(target);
    let case = |(number, Case { input, expected }): (u32, &Case)| {
        let expected = match expected {
            Expected::Raises(text) => format!("nil, {}", string(error_text(text))),
            _ => format!("gitreinsValues({}), \"\"", unqualified(expected.text(), package)),
        };
        let call = unqualified(input, package);
        format!("\tgitreinsCase(t, {number}, func() []interface{{}} {{ return gitreinsValues({call}) }}, {expected})\n")
    };
    let cases: String = (1..).zip(&check.cases).map(case).collect();
    let (asked_for, setup) = split_imports(&check.setup);
    let setup = unqualified(setup, package);
    let imports =
        import_lines(&format!("{setup}\n{cases}"), split_imports(&target.text).0.into_iter().chain(asked_for));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imports_are_read_in_each_form() {
        let text = "// import \"no\"\npackage a\n\nimport \"math/rand/v2\"; import (\r\n\tb \"math/big\" // é\n\t\
            _ \"embed\"\n\t\"gopkg.in/yaml.v3\"\n)\nn := \"os\"";
        let imports = vec![("rand", "math/rand/v2"), ("b", "math/big"), ("_", "embed"), ("yaml", "gopkg.in/yaml.v3")];
        assert_eq!(split_imports(text), (imports, "n := \"os\""));
        text.char_indices().for_each(|(end, _)| drop(split_imports(&text[..end])));
    }
}
