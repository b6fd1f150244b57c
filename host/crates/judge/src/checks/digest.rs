//! The stated form of a gate, whose SHA-256 is a run's `gate_sha256`.
//!
//! Stored passes are matched by this digest, so no key or word here ever changes, nor does their order. A new setting
//! adds a key only where it is set.

use std::time::Duration;

use gitreins_core::digest::sha256;
use serde_json::{Value, json};

use super::condition::{Condition, Fact};
use super::stage::{Action, Guard, Stage, Step};
use super::template::{Part, Template, Variable};
use super::tool::{Job, Tool};

/// The words that stand for a language's default lint and test commands. They are never run, and stay as they are
/// when a default is mended. A language that is not here needs none.
const DEFAULTS: [[&str; 3]; 11] = [
    ["go", "GOPROXY=off go vet ./...", "GOPROXY=off go test ./..."],
    ["rust", "cargo clippy --offline -- -D warnings", "cargo test --offline --no-fail-fast"],
    [
        "python",
        r#"PATH="$PWD/.venv/bin:$PWD/venv/bin:$PATH" ruff check . --quiet"#,
        r#"PATH="$PWD/.venv/bin:$PWD/venv/bin:$PATH" pytest -x --tb=short"#,
    ],
    ["javascript", r#"PATH="node_modules/.bin:$PATH" eslint ."#, "npm test"],
    ["java", "mvn --offline checkstyle:check", "mvn --offline test -q"],
    ["gradle", "./gradlew --offline check -x test", "./gradlew --offline test"],
    ["c", "make lint", "make test"],
    ["ruby", "rubocop", "bundle exec rspec"],
    ["php", "php vendor/bin/phpcs", "php vendor/bin/phpunit"],
    ["csharp", "dotnet format --no-restore --verify-no-changes", "dotnet test --no-restore"],
    ["scala", "sbt -Dsbt.offline=true scalafmtCheck", "sbt -Dsbt.offline=true test"],
];
const GO_BUILD: &str = "GOPROXY=off go build -o /dev/null ./...";

pub fn of(allow_skips: bool, stages: &[Stage]) -> String {
    sha256(json!({"allow_skips": allow_skips, "stages": Value::from_iter(stages.iter().map(stage))}).to_string())
}

fn stage(Stage { id, condition: when, parallel, steps }: &Stage) -> Value {
    json!({"id": id, "condition": condition(when), "parallel": parallel, "steps": Value::from_iter(steps.iter().map(step))})
}

fn step(Step { id, condition: when, continues, action }: &Step) -> Value {
    let action = match action {
        Action::Script { script, env, timeout } => json!({"Script": {
            "script": {
                "command": script.command,
                "values": Value::from_iter(script.values.iter().map(|(name, value)| json!([name, variable(value)]))),
            },
            "env": Value::from_iter(env.iter().map(|(name, value)| json!([name, template(value)]))),
            "timeout": timeout.map(duration),
        }}),
        Action::Eval { prompt } => json!({"Eval": {"prompt": prompt.as_ref().map(template)}}),
        Action::Output(format) => json!({"Output": template(format)}),
        Action::Guard(Guard::Secrets(allowlist)) => {
            let mut files = json!({"rules": allowlist.rules, "ignore": allowlist.ignore});
            if allowlist.extends_an_edit {
                files["extended"] = json!(allowlist.extended);
            }
            json!({"Guard": {"Secrets": files}})
        }
        Action::Guard(Guard::Tool(it)) => json!({"Guard": {"Tool": tool(it)}}),
        Action::Guard(Guard::Unsupported) => json!({"Guard": "Unsupported"}),
    };
    json!({"id": id, "condition": condition(when), "continues": continues, "action": action})
}

fn tool(Tool { job, command, language, switched_on, timeout, .. }: &Tool) -> Value {
    let defaults = DEFAULTS.iter().find(|[name, ..]| Some(*name) == *language);
    let (job, default) = match job {
        Job::GoBuild => ("GoBuild", Some(GO_BUILD)),
        Job::Lint => ("Lint", defaults.map(|[_, lint, _]| *lint)),
        Job::Tests => ("Tests", defaults.map(|[.., tests]| *tests)),
    };
    let command = if language.is_some() { default } else { command.as_deref() };
    json!({"job": job, "command": command, "language": language, "switched_on": switched_on, "timeout": timeout.map(duration)})
}

fn condition(Condition(alternatives): &Condition) -> Value {
    let fact = |fact: &Fact| match fact {
        Fact::True => json!("True"),
        Fact::HasCriteria => json!("HasCriteria"),
        Fact::SkipsEval => json!("SkipsEval"),
        Fact::Passed(stage) => json!({"Passed": stage}),
        Fact::AnyFailed(stage) => json!({"AnyFailed": stage}),
    };
    let terms = alternatives
        .iter()
        .map(|terms| terms.iter().map(|term| json!({"fact": fact(&term.fact), "negated": term.negated})));
    terms.map(Value::from_iter).collect()
}

fn template(Template(parts): &Template) -> Value {
    Value::from_iter(parts.iter().map(|part| match part {
        Part::Text(text) => json!({"Text": text}),
        Part::Value(value) => json!({"Value": variable(value)}),
    }))
}

fn variable(variable: &Variable) -> Value {
    match variable {
        Variable::TaskId => json!("TaskId"),
        Variable::TaskTitle => json!("TaskTitle"),
        Variable::TaskCriteria => json!("TaskCriteria"),
        Variable::Stages => json!("Stages"),
        Variable::PipelineContext => json!("PipelineContext"),
        Variable::Stage(stage) => json!({"Stage": stage}),
        Variable::StagePassed(stage) => json!({"StagePassed": stage}),
        Variable::StageAnyFailed(stage) => json!({"StageAnyFailed": stage}),
        Variable::StageSummary(stage) => json!({"StageSummary": stage}),
        Variable::InputBudget => json!("InputBudget"),
        Variable::OutputBudget => json!("OutputBudget"),
    }
}

fn duration(limit: Duration) -> Value {
    json!({"secs": limit.as_secs(), "nanos": limit.subsec_nanos()})
}
