//! Text with `{{ … }}` values. It is expanded in one pass, so a value is never taken for a template.

use anyhow::{Result, bail};

use super::condition::earlier_stage;

#[derive(Clone, Debug, PartialEq)]
pub struct Template(pub Vec<Part>);

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Text(String),
    Value(Variable),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Variable {
    TaskId,
    TaskTitle,
    TaskCriteria,
    Stages,
    PipelineContext,
    Stage(String),
    StagePassed(String),
    StageAnyFailed(String),
    StageSummary(String),
    InputBudget,
    OutputBudget,
}

/// Bare words of Go's templates, which `docker` and `go list` take in the same braces.
const GO_WORDS: [&str; 6] = ["end", "else", "break", "continue", "println", "nil"];

impl Template {
    /// `earlier` holds the ids of the stages that a template in this place may name.
    pub fn parse(text: &str, earlier: &[String]) -> Result<Self> {
        Self::scan(text, |rest| double_braces(rest, earlier))
    }

    /// A `prompt_template`, which also has values in single braces.
    pub fn parse_prompt(text: &str, earlier: &[String]) -> Result<Self> {
        Self::scan(text, |rest| Ok(double_braces(rest, earlier)?.or_else(|| single_braces(rest))))
    }

    /// `read` is shown the text from each opening brace, and gives the part that starts there with its length.
    fn scan(text: &str, read: impl Fn(&str) -> Result<Option<(Part, usize)>>) -> Result<Self> {
        let (mut parts, mut taken) = (Vec::new(), 0);
        for (at, _) in text.match_indices('{') {
            if at >= taken
                && let Some((part, length)) = read(&text[at..])?
            {
                parts.extend([Part::Text(text[taken..at].into()), part]);
                taken = at + length;
            }
        }
        parts.push(Part::Text(text[taken..].into()));
        Ok(Self(parts))
    }

    pub fn expand(&self, value_of: impl Fn(&Variable) -> String) -> String {
        let parts = self.0.iter().map(|part| match part {
            Part::Text(text) => text.clone(),
            Part::Value(variable) => value_of(variable),
        });
        parts.collect()
    }
}

fn double_braces(text: &str, earlier: &[String]) -> Result<Option<(Part, usize)>> {
    let Some(rest) = text.strip_prefix("{{") else { return Ok(None) };
    let end = rest.find(['{', '}']).filter(|&end| rest[end..].starts_with("}}"));
    let Some(end) = end else { return Ok(None) };
    Ok(variable(rest[..end].trim(), earlier)?.map(|variable| (Part::Value(variable), end + "{{}}".len())))
}

/// `None` for text that belongs to another program, such as `{{ .Dir }}` or `{{"a": 1}}`.
fn variable(name: &str, earlier: &[String]) -> Result<Option<Variable>> {
    let is_a_name = name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '.' | '-'))
        && !GO_WORDS.contains(&name);
    Ok(Some(match name {
        "task.id" => Variable::TaskId,
        "task.title" => Variable::TaskTitle,
        "task.criteria" => Variable::TaskCriteria,
        "stages" => Variable::Stages,
        "pipeline_context" => Variable::PipelineContext,
        _ if let Some(rest) = name.strip_prefix("stage.") => match rest.rsplit_once('.') {
            Some((id, "passed")) => Variable::StagePassed(earlier_stage(id, earlier)?),
            Some((id, "any_failed")) => Variable::StageAnyFailed(earlier_stage(id, earlier)?),
            Some((id, "summary")) => Variable::StageSummary(earlier_stage(id, earlier)?),
            _ => Variable::Stage(earlier_stage(rest, earlier)?),
        },
        _ if is_a_name || name.starts_with("task.") => bail!(
            "unknown template `{{{{ {name} }}}}`; use task.id, task.title, task.criteria, stages, pipeline_context, \
             stage.ID, stage.ID.passed, stage.ID.any_failed or stage.ID.summary"
        ),
        _ => return Ok(None),
    }))
}

fn single_braces(text: &str) -> Option<(Part, usize)> {
    let name = &text[..=text[1..].find(['{', '}'])? + 1];
    let part = match name {
        "{token_budget}" => Part::Value(Variable::InputBudget),
        "{output_budget}" => Part::Value(Variable::OutputBudget),
        // The model may always read the whole tree, and is never asked to hurry.
        "{file_scope}" => Part::Text("full".into()),
        "{fast_track_mode}" => Part::Text("off".into()),
        "{fast_track_instruction}" => Part::Text(String::new()),
        _ => return None,
    };
    Some((part, name.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(text: &str) -> Result<String> {
        Ok(Template::parse_prompt(text, &["a.b".into()])?.expand(|variable| format!("<{variable:?}>")))
    }

    #[test]
    fn spacing_is_free() {
        assert_eq!(
            expand("{{task.id}}{{{  stage.a.b.passed }}} {token_budget} {file_scope}").unwrap(),
            "<TaskId>{<StagePassed(\"a.b\")>} <InputBudget> full"
        );
    }

    #[test]
    fn braces_of_other_programs_are_left_alone() {
        for text in ["{{ .Dir }}", "{{range .X}}{{end}}", r#"{{"verdict": 1}}"#, "{{", "{", "{ä}", "${HOME}"] {
            assert_eq!(expand(text).unwrap(), text);
        }
    }

    #[test]
    fn an_unknown_name_is_refused() {
        for text in ["{{ task.name }}", "{{ title }}", "{{ stage.c }}", "{{ stage.a.b.ok }}", "{{ task.id | upper }}"] {
            assert!(expand(text).is_err(), "{text}");
        }
    }
}
