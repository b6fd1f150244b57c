//! Five short policies for the inquiry role, in one component. The setting `rule` chooses one.

mod commits_name_the_task;
mod lines_are_covered;
mod migrations_are_reviewed;
mod new_tests_fail_first;
mod strong_model_on_doubt;
#[cfg(test)]
mod tests;

use gitreins_policy::inquiry::{Conclusion, Stage};
use gitreins_policy::{Inquiry, Policy, Run};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Rule {
    #[default]
    NewTestsFailFirst,
    LinesAreCovered,
    CommitsNameTheTask,
    MigrationsAreReviewed,
    StrongModelOnDoubt,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Inquiries {
    rule: Rule,
}

impl Policy for Inquiries {
    const NAME: &'static str = "inquiries";
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
    const SUMMARY: &'static str = "Five examples of the inquiry role";

    type Settings = Self;

    fn new(settings: Self) -> Result<Self, String> {
        Ok(settings)
    }
}

impl Inquiry for Inquiries {
    async fn conclude(&mut self, run: &dyn Run, stage: Stage) -> Conclusion {
        match (&self.rule, stage) {
            (Rule::NewTestsFailFirst, Stage::BeforeModel) => new_tests_fail_first::check(run).await.into(),
            (Rule::LinesAreCovered, Stage::BeforeModel) => lines_are_covered::check(run).await.into(),
            (Rule::CommitsNameTheTask, Stage::BeforeModel) => commits_name_the_task::check(run).into(),
            (Rule::MigrationsAreReviewed, Stage::AfterModel) => migrations_are_reviewed::check(run).await.into(),
            (Rule::StrongModelOnDoubt, Stage::AfterModel) => {
                strong_model_on_doubt::check(run).await;
                Conclusion::default()
            }
            _ => Conclusion::default(),
        }
    }
}

gitreins_policy::export!(Inquiries: inquiry);
