//! Checks of JavaScript: a module on standard input imports the file and evaluates each case among its exports.

use super::{Program, scripted_cases, shell_word, string};
use crate::review::checks::{Check, Target, stem};

/// Node, with the project's loader for TypeScript if it has one.
const NODE: &str = "node $(test -d node_modules/tsx && echo --import tsx)";

pub fn program(target: &Target) -> Option<Program> {
    let path = shell_word(&target.path);
    (target.text.starts_with("#!") || target.code.contains("process.argv"))
        .then(|| Program { invocation: format!("node {path}"), preparation: format!("node --check {path} || exit") })
}

pub fn runner(target: &Target, check: &Check, mark: &str) -> String {
    let node = if target.is_typescript() { NODE } else { "node" };
    let (path, short) = (string(&target.path), string(stem(&target.path)));
    let (setup, cases) = (string(&check.setup), scripted_cases(check, "await "));
    format!(
        r#"{node} --input-type=module - <<'CHECK'
import {{ writeSync }} from "node:fs";
import {{ createRequire }} from "node:module";
import {{ pathToFileURL }} from "node:url";
import {{ inspect, isDeepStrictEqual }} from "node:util";
const url = pathToFileURL({path}), module = await import(url), main = module.default;
const scope = {{ require: createRequire(url), [{short}]: main ?? module, [main?.name ?? {short}]: main ?? module, ...main, ...module }};
const body = "with (scope) {{ " + {setup} + "\n; return (code) => eval('(async () => (' + code + '))()') }}";
const evaluate = await (async () => {{}}).constructor("scope", body)(scope);
const isNear = (got, want) => [got, want].every(Number.isFinite) && Math.abs(got - want) <= 1e-12 * Math.abs(want % 1 && want);
async function outcome(call, verb, text) {{
  let got;
  try {{
    got = await evaluate(call);
  }} catch (error) {{
    const what = "raises " + error, place = String(error?.stack).split("\n").find((line) => /^ +at /.test(line));
    if (/eval at /.test(place)) return (error instanceof ReferenceError ? "missing: " : "broken: ") + what;
    return (verb === "raises" && (error?.constructor?.name + what).includes(text) ? "holds: " : "fails: ") + what;
  }}
  const want = await (async () => evaluate(text))().catch(() => text);
  const holds = verb === "returns" && (isDeepStrictEqual(got, want) || isNear(got, want));
  return (holds ? "holds" : "fails") + ": returns " + inspect(got, {{ breakLength: Infinity, compact: true }});
}}
async function check(number, ...rest) {{
  const said = await outcome(...rest);
  writeSync(1, "\n{mark} " + number + " " + said.slice(0, 400).replaceAll("\n", " ") + "\n");
  return said.startsWith("holds");
}}
writeSync(1, "\n{mark} ready\n");
process.exit(Number([
{cases}].includes(false)));
CHECK"#
    )
}
