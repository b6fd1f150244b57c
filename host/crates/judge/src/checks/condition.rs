//! The `condition` of a stage or step. Text that is not understood is refused, never taken for true.

use anyhow::{Result, bail};

/// Alternatives joined by `or`, each of terms joined by `and`.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition(pub Vec<Vec<Term>>);

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub fact: Fact,
    pub negated: bool,
}

/// What a condition can ask about.
#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    True,
    HasCriteria,
    SkipsEval,
    Passed(String),
    AnyFailed(String),
}

impl Condition {
    pub fn always() -> Self {
        Self(vec![vec![Term { fact: Fact::True, negated: false }]])
    }

    /// `earlier` holds the ids of the stages that a condition in this place may name.
    pub fn parse(text: &str, earlier: &[String]) -> Result<Self> {
        let words: Vec<&str> = text.split_whitespace().collect();
        let alternatives = words.split(|word| word.eq_ignore_ascii_case("or")).map(|alternative| {
            alternative.split(|word| word.eq_ignore_ascii_case("and")).map(|term| Term::parse(term, earlier)).collect()
        });
        alternatives.collect::<Result<_>>().map(Self)
    }

    pub fn holds(&self, is_true: impl Fn(&Fact) -> bool) -> bool {
        self.0.iter().any(|terms| terms.iter().all(|term| is_true(&term.fact) != term.negated))
    }
}

impl Term {
    fn parse(words: &[&str], earlier: &[String]) -> Result<Self> {
        let negated = words.first().is_some_and(|word| word.eq_ignore_ascii_case("not"));
        let name = words[usize::from(negated)..].join(" ");
        let stage_with = |suffix| name.strip_prefix("stage.").and_then(|rest| rest.strip_suffix(suffix));
        let fact = match name.to_ascii_lowercase().as_str() {
            "true" | "always" | "yes" | "on" => Fact::True,
            "false" | "never" | "no" | "off" => return Ok(Self { fact: Fact::True, negated: !negated }),
            "task.has_criteria" => Fact::HasCriteria,
            "task.skip_tier2" => Fact::SkipsEval,
            _ => match (stage_with(".passed"), stage_with(".any_failed")) {
                (Some(id), _) => Fact::Passed(earlier_stage(id, earlier)?),
                (_, Some(id)) => Fact::AnyFailed(earlier_stage(id, earlier)?),
                _ => bail!(
                    "unknown condition `{name}`; use true, false, task.has_criteria, task.skip_tier2, \
                     stage.ID.passed or stage.ID.any_failed, with `not`, `and` and `or`"
                ),
            },
        };
        Ok(Self { fact, negated })
    }
}

/// `id`, if it names a stage whose result is known by now.
pub fn earlier_stage(id: &str, earlier: &[String]) -> Result<String> {
    match earlier {
        _ if earlier.iter().any(|known| known == id) => Ok(id.to_owned()),
        [] => bail!("`{id}` is not an earlier stage: this stage is the first"),
        _ => bail!("`{id}` is not an earlier stage; those are: {}", earlier.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(text: &str) -> Result<bool> {
        let condition = Condition::parse(text, &["tier1".into()])?;
        Ok(condition.holds(|fact| matches!(fact, Fact::True | Fact::Passed(_))))
    }

    #[test]
    fn and_binds_tighter_than_or() {
        assert!(holds("true or false and false").unwrap());
        assert!(!holds("stage.tier1.any_failed or stage.tier1.passed and task.skip_tier2").unwrap());
        assert!(holds("not  task.skip_tier2\nAND not False").unwrap());
    }

    #[test]
    fn text_that_is_not_understood_is_refused() {
        for text in ["", "not", "true or", "task.has_critera", "stage.tier2.passed", "stage.tier1", "(true)"] {
            assert!(holds(text).is_err(), "{text:?}");
        }
    }
}
