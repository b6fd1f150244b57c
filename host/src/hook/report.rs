//! A run in the few words that an agent or its user needs.

use gitreins_core::check::{Check, CheckState};
use gitreins_core::finding::{Outcome, RuleState, Status};
use gitreins_core::redact::Redactor;
use gitreins_core::stop::Stop;
use gitreins_core::text;
use gitreins_judge::Judged;
use serde::{Deserialize, Serialize};

const MAX_ROW_BYTES: usize = 2_000;
const MIN_ROW_BYTES: usize = 300;

#[derive(Clone, Serialize, Deserialize)]
pub struct Report {
    pub outcome: Outcome,
    /// There is no verdict because of a doubt about the work, which the agent may be able to remove.
    #[serde(default)]
    pub doubted: bool,
    /// Redacted and inert: what failed, why there is no verdict, or the warnings on a pass.
    pub details: String,
    /// The stored run.
    pub run: Option<String>,
}

impl Report {
    /// `room` bounds the details, in bytes.
    pub fn new(Judged { record, decision, folder, .. }: &Judged, room: usize, redactor: &Redactor) -> Self {
        let line = |words: &str| text::one_line(&redactor.text(words));
        let doubted = record.reason.as_deref() == Some(Stop::DOUBT);
        let rows: Vec<String> = match record.outcome {
            Outcome::Complete => record.warnings.iter().map(|warning| format!("Warning: {}", line(warning))).collect(),
            Outcome::Unobtained if doubted => (decision.rules.iter())
                .filter(|rule| rule.state == RuleState::Doubted)
                .map(|rule| line(&format!("- Rule {}: {}", rule.rule, rule.detail)))
                .chain(record.next.iter().map(|next| format!("For the user: {}", line(next))))
                .collect(),
            Outcome::Unobtained => [&record.message, &record.next].into_iter().flatten().map(|it| line(it)).collect(),
            Outcome::Incomplete => {
                let checks = decision.checks.iter().filter(|check| check.state == CheckState::Failed);
                let criteria = (1..).zip(&decision.items).filter(|(_, item)| item.status == Status::Fail);
                (checks.map(|check| failed_check(check, redactor)))
                    .chain(decision.violations.iter().map(|it| line(&format!("- Rule {}: {}", it.rule, it.detail))))
                    .chain(criteria.map(|(number, item)| {
                        format!("- Criterion {number}: {}\n  {}", line(&item.criterion), line(&item.detail))
                    }))
                    .collect()
            }
        };
        let each = (room / rows.len().max(1)).clamp(MIN_ROW_BYTES, MAX_ROW_BYTES);
        let rows: Vec<_> = rows.iter().map(|row| text::head_and_tail(row, each)).collect();
        let details = text::clip(&rows.join("\n"), room).into();
        Self { outcome: record.outcome, doubted, details, run: folder.as_ref().map(|_| record.run.clone()) }
    }

    /// A sentence on how to see the rest, after a space.
    pub fn pointer(&self) -> String {
        self.run.iter().map(|run| format!(" `gitreins-host show {run}` prints the whole run.")).collect()
    }
}

fn failed_check(check: &Check, redactor: &Redactor) -> String {
    let command = check.command.as_ref().map(|command| format!(" (`{command}`)")).unwrap_or_default();
    let heading = text::one_line(&redactor.text(&format!("- Check {}{command} failed:", check.id)));
    let output = text::inert(&redactor.text(&check.output)).into_owned();
    output.lines().filter(|line| !line.trim().is_empty()).fold(heading, |row, line| row + "\n  | " + line)
}
