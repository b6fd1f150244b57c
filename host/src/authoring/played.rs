//! What came of playing a case.

use gitreins_core::finding::RuleResult;
use gitreins_core::run::Decision;

/// A case's run.
pub struct Played {
    pub(super) ending: Ending,
    /// Lint notes, and what the policies told the model after the first prompt.
    pub(super) remarks: Vec<String>,
    /// What the policies printed.
    pub stderr: String,
    /// How it differs from what the case expects. The case passes if there is nothing here.
    pub differences: Vec<String>,
}

pub(super) enum Ending {
    Decided(Box<Decision>),
    Refused(String),
    /// The run needed something that the case does not give.
    Stuck(String),
}

impl Played {
    /// Everything that the policies said, a line for each. `expect.text` is looked for here.
    pub fn said(&self) -> Vec<String> {
        let mut lines = self.remarks.clone();
        match &self.ending {
            Ending::Decided(decision) => {
                let Decision { violations, rules, items, summary, stop, .. } = &**decision;
                lines.extend(
                    RuleResult::all(violations, rules)
                        .iter()
                        .map(|rule| format!("rule {}: {}", rule.rule, rule.detail)),
                );
                lines.extend(
                    (1..).zip(items).map(|(number, item)| format!("{number}. {}: {}", item.status, item.detail)),
                );
                lines.extend((!summary.is_empty()).then(|| format!("summary: {summary}")));
                lines.extend(stop.iter().map(|stop| format!("stopped: {}", stop.message)));
            }
            Ending::Refused(why) => lines.push(format!("refused: {why}")),
            Ending::Stuck(_) => {}
        }
        lines
    }
}
