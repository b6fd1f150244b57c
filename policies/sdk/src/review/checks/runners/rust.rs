//! Checks of Rust: a test module at the end of the file, which sees its private items too.

use crate::inquiry::{Content, Spliced, Trial};
use crate::{Run, Side};

use super::{CASE_SECONDS, Program, error_text, folder_with, insertion, shell_word};
use crate::review::checks::{Case, Check, Expected, Target, split_path, stem};

pub const ADVICE: &str = "Rust calls run in a test module of their file, and are compared with ==. Unwrap a Result that \
    must be Ok. \"raises\" is a part of the Err or the panic, or empty for any.";

pub fn program(run: &dyn Run, target: &Target) -> Option<Program> {
    let folder = folder_with(run, &target.path, "Cargo.toml").filter(|_| target.defines("main"))?;
    let manifest = String::from_utf8(run.read(Side::Snapshot, &format!("{folder}Cargo.toml")).ok()?).ok()?;
    let path = &target.path[folder.len()..];
    let name_in = |table: &str| {
        let value = table.lines().find_map(|line| line.strip_prefix("name")?.trim_start().strip_prefix('='))?;
        value.split(['"', '\'']).nth(1).map(String::from)
    };
    let declared = manifest.split("\n[").find(|table| table.starts_with("[bin]]") && table.contains(path));
    let name = match (declared, path.strip_prefix("src/bin/")) {
        (Some(table), _) => name_in(table)?,
        (None, Some(inside)) => stem(inside.split('/').next()?).into(),
        (None, None) => name_in(manifest.split_once("[package]").filter(|_| path == "src/main.rs")?.1)?,
    };
    let (manifest, invocation) = (shell_word(&format!("{folder}Cargo.toml")), shell_word(&name));
    let preparation = format!(
        r#"built=$(cargo build -q --offline --manifest-path {manifest} --bin {invocation} --message-format json-render-diagnostics) || exit
PATH=$(printf '%s\n' "$built" | sed -n 's|.*"executable":"\([^"]*\)/[^/"]*".*|\1|p' | tail -n 1):$PATH"#
    );
    Some(Program { invocation, preparation })
}

pub fn trial(run: &dyn Run, target: &Target, check: &Check, mark: &str, trial: Trial) -> Trial {
    let folder = folder_with(run, &target.path, "Cargo.toml").unwrap_or_default();
    let has_a_library = run.kind(Side::Snapshot, &format!("{folder}src/lib.rs")).is_some();
    let kinds = match split_path(&target.path).1 {
        "lib.rs" => "--lib",
        _ if has_a_library && !target.defines("main") => "--lib --bins",
        _ => "--bins",
    };
    let manifest = shell_word(&format!("{folder}Cargo.toml"));
    let command = format!("cargo test -q --offline --manifest-path {manifest} {kinds} gitreins_check -- --nocapture");
    let end = run.read(trial.side, &target.path).unwrap_or_default().len();
    let spliced = Spliced { side: trial.side, splices: vec![insertion(end, module(check, mark))] };
    Trial { command, ..trial }.with(&target.path, Content::Spliced(spliced))
}

fn module(check: &Check, mark: &str) -> String {
    let case = |(number, Case { input, expected }): (u32, &Case)| {
        let (error, holds) = match expected {
            Expected::Raises(text) => {
                let text = error_text(text);
                (format!("Some({text:?})"), format!("shown.starts_with(\"Err(\") && shown.contains({text:?})"))
            }
            _ => ("None".into(), format!("got == ({})", expected.text())),
        };
        format!(
            "        all &= gitreins_case({number}, {error}, || {{ let got = {input}; \
             let shown = std::format!(\"{{:?}}\", got); ({holds}, shown) }});\n"
        )
    };
    let cases: String = (1..).zip(&check.cases).map(case).collect();
    let (setup, seconds) = (&check.setup, CASE_SECONDS * check.cases.len());
    format!(
        r#"
#[cfg(test)]
#[allow(warnings)]
mod gitreins_check {{
    extern crate std;
    use super::*;

    fn gitreins_case(number: u32, error: Option<&str>, case: impl FnOnce() -> (bool, std::string::String)) -> bool {{
        let (holds, what) = match std::panic::catch_unwind(std::panic::AssertUnwindSafe(case)) {{
            std::result::Result::Ok((holds, shown)) => (holds, std::format!("returns {{}}", shown)),
            std::result::Result::Err(panic) => {{
                let owned = panic.downcast_ref::<std::string::String>().map(|text| text.as_str());
                let message = owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("");
                (error.map_or(false, |text| message.contains(text)), std::format!("raises a panic: {{:?}}", message))
            }}
        }};
        std::println!("\n{mark} {{}} {{}}: {{:.400}}", number, if holds {{ "holds" }} else {{ "fails" }}, what);
        holds
    }}

    #[test]
    fn gitreins_cases() {{
        {setup}
        std::thread::spawn(|| {{
            std::thread::sleep(std::time::Duration::from_secs({seconds}));
            std::process::exit(1)
        }});
        std::println!("\n{mark} ready");
        let mut all = true;
{cases}        assert!(all);
    }}
}}
"#
    )
}
