//! Checks of Python: a script on standard input imports the module and evaluates each case among its names.

use crate::{Run, Side};

use super::{CASE_SECONDS, Program, scripted_cases, shell_word, string};
use crate::review::checks::{Check, Target, has_word, split_path, stem};

/// Puts the project's virtual environment first.
const ENVIRONMENT: &str = r#"PATH="$PWD/.venv/bin:$PWD/venv/bin:$PATH""#;

/// A module by its dotted name, and the folder from which that name holds.
struct Module {
    root: String,
    name: String,
}

impl Module {
    fn of(run: &dyn Run, path: &str) -> Self {
        let is_a_package = |folder: &str| run.kind(Side::Snapshot, &format!("{folder}/__init__.py")).is_some();
        let mut root = split_path(path).0;
        while !root.is_empty() && is_a_package(root) {
            root = split_path(root).0;
        }
        let name = path[root.len()..].trim_start_matches('/').trim_end_matches(".py").trim_end_matches("/__init__");
        Self { root: if root.is_empty() { ".".into() } else { root.into() }, name: name.replace('/', ".") }
    }
}

pub fn program(run: &dyn Run, target: &Target) -> Option<Program> {
    let is_main = stem(&target.path) == "__main__";
    if !(is_main || target.text.contains("__main__") || has_word(&target.code, "argv")) {
        return None;
    }
    let Module { root, name } = Module::of(run, &target.path);
    let invocation = if name.contains('.') {
        format!("python3 -m {}", shell_word(name.trim_end_matches(".__main__")))
    } else {
        format!("python3 {}", shell_word(&target.path))
    };
    let (root, name) = (shell_word(&root), shell_word(&target.path));
    let preparation = format!(
        "export {ENVIRONMENT} PYTHONPATH=\"$PWD\"/{root}${{PYTHONPATH:+:$PYTHONPATH}}\npython3 -m py_compile {name} || exit"
    );
    Some(Program { invocation, preparation })
}

pub fn runner(run: &dyn Run, target: &Target, check: &Check, mark: &str) -> String {
    let Module { root, name } = Module::of(run, &target.path);
    let (short, root, name) = (string(name.rsplit('.').next().unwrap_or_default()), string(&root), string(&name));
    let (setup, cases) = (string(&check.setup), scripted_cases(check, ""));
    format!(
        r#"{ENVIRONMENT} python3 -B - <<'CHECK'
import importlib, inspect, math, re, signal, sys, traceback
sys.path.insert(0, {root})
module = importlib.import_module({name})
scope = {{"true": True, "false": False, "null": None, "math": math, {short}: module, **vars(module)}}
exec({setup}, scope)
def same(got: object, want: object) -> bool:
    if isinstance(want, (list, tuple)):
        return isinstance(got, type(want)) and len(got) == len(want) and all(map(same, got, want))
    if isinstance(got, float) and isinstance(want, (int, float)):
        return math.isclose(got, want, abs_tol=1e-12)
    return bool(got == want) and not got == object()
def outcome(call: str, verb: str, text: str) -> str:
    try:
        got = eval(call, scope)
        got = __import__("asyncio").run(got) if inspect.iscoroutine(got) else got
    except (Exception, SystemExit) as error:
        what = f"raises {{type(error).__name__}}: {{error}}"
        if traceback.extract_tb(error.__traceback__)[-1].filename in ("<string>", "<stdin>"):
            return ("missing: " if isinstance(error, NameError) else "broken: ") + what
        named = any(kind.__name__ in re.findall(r"\w+", text) for kind in type(error).__mro__)
        return ("holds: " if verb == "raises" and (named or text in str(error)) else "fails: ") + what
    try:
        want = eval(text, scope)
    except Exception:
        want = text
    return ("holds" if verb == "returns" and same(got, want) else "fails") + f": returns {{got!r}}"
def check(number: int, *case: str) -> bool:
    signal.alarm({CASE_SECONDS})
    said = outcome(*case)
    print("\n{mark}", number, said[:400].replace("\n", " "), flush=True)
    return said.startswith("holds")
print("\n{mark} ready", flush=True)
sys.exit(not all([
{cases}]))
CHECK"#
    )
}
