//! The sentences and tables that the terminal and the page share. They are plain text, which the caller makes safe.

use gitreins_core::text::count;

use super::conclusion::Errors;
use super::live::{AbTest, Gap, Live, Shadow};
use super::stats::{Estimate, MIN_PAIRS};
use super::tally::{Mistakes, Use};
use super::{Comparison, Gate, OUTCOMES};

pub const ARM_NOTE: &str = "The task is the unit. Pass, fail and unobtained are of each task's first run, and spend covers \
    all its runs. A false pass is a task with a run that passed and is labelled fail, and a false refusal the reverse. \
    95% intervals are in brackets.";
pub const SHADOW_NOTE: &str = "Looser: only the shadow passes the run. Stricter: only the gate does.";

/// The first row is the head, and each row's first cell names it.
pub type Table = Vec<Vec<String>>;

fn row<T: ToString>(name: &str, cells: impl IntoIterator<Item = T>) -> Vec<String> {
    std::iter::once(name.into()).chain(cells.into_iter().map(|cell| cell.to_string())).collect()
}

/// "12,345".
pub fn grouped(number: impl Into<i128>) -> String {
    let number = number.into();
    let mut digits = number.unsigned_abs().to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    if number < 0 { format!("-{digits}") } else { digits }
}

impl Comparison<'_> {
    pub fn outcome_table(&self) -> Table {
        let rows = self.table.iter().map(|(a, counts)| row(&a.to_string(), counts.values()));
        std::iter::once(row("A \\ B", OUTCOMES)).chain(rows).collect()
    }

    pub fn usage_table(&self) -> Table {
        let priced = |cost: Option<f64>| self.saved.cost.map(|_| format!("{:.4}", cost.unwrap_or(0.0)));
        let cells = |used: &Use| [grouped(used.turns), grouped(used.tokens)].into_iter().chain(priced(used.cost));
        let saved = [grouped(self.saved.turns), grouped(self.saved.tokens)];
        vec![
            row("", ["Turns", "Tokens"].into_iter().chain(self.saved.cost.map(|_| "Cost"))),
            row(&self.a.name, cells(&self.usage.a)),
            row(&self.b.name, cells(&self.usage.b)),
            row("Saved by B", saved.into_iter().chain(priced(self.saved.cost))),
        ]
    }

    pub fn label_table(&self) -> Option<Table> {
        let labels = self.labels.as_ref()?;
        let cells = |mistakes: &Mistakes| {
            [
                format!("{} of {}", mistakes.false_passes, labels.fail),
                format!("{} of {}", mistakes.false_refusals, labels.pass),
                mistakes.undecided.to_string(),
            ]
        };
        Some(vec![
            row("", ["False passes", "False refusals", "Diverged"]),
            row(&self.a.name, cells(&labels.a)),
            row(&self.b.name, cells(&labels.b)),
        ])
    }

    pub fn apart_sentence(&self) -> Option<String> {
        let kinds = [
            (self.apart.diverged, "diverged"),
            (self.apart.refused_task, "with a task that a side refuses"),
            (self.apart.no_journal, "without a journal"),
            (self.apart.unreplayable, "that cannot be replayed"),
        ];
        let parts: Vec<_> = kinds
            .iter()
            .filter(|(runs, _)| *runs > 0)
            .map(|(runs, kind)| format!("{} {kind}", count(*runs, "run")))
            .collect();
        (!parts.is_empty()).then(|| format!("Counted apart: {}.", parts.join(", ")))
    }

    pub fn test_sentence(&self) -> String {
        let Some(test) = &self.test else {
            return format!(
                "No paired test: too few runs. It needs runs of {MIN_PAIRS} different tasks that both sides decide, \
                 since retries of one task are not independent."
            );
        };
        let p = if test.p < 0.001 { "p < 0.001".into() } else { format!("p = {:.3}", test.p) };
        format!(
            "Of {}, A passes more on {} and B on {}; each task counts once, since its retries are not independent. \
             B less A is {} percentage points, at 95% confidence; exact McNemar {p}.",
            count(test.tasks, "task"),
            test.a_passes_more,
            test.b_passes_more,
            estimate(Some(test.difference), |share| format!("{:+.1}", share * 100.0)),
        )
    }

    /// What a reader must know before trusting the table and the test.
    pub fn cautions(&self) -> Vec<String> {
        let one_sided = self.differences.iter().filter(|row| row.a.decided().and(row.b.decided()).is_none()).count();
        let left_out = (one_sided > 0).then(|| {
            format!(
                "The table and the test leave out {} that only one side decides, so they may understate the difference.",
                count(one_sided, "differing run")
            )
        });
        let prompts = [(&self.a.name, self.prompt_differs.a), (&self.b.name, self.prompt_differs.b)];
        let prompts = prompts.into_iter().filter(|(_, runs)| *runs > 0).map(|(name, runs)| {
            format!(
                "The prompt of {name} differs from the recorded one in {}; given its own, the model may answer otherwise.",
                count(runs, "run")
            )
        });
        left_out.into_iter().chain(prompts).collect()
    }

    pub fn gate_sentence(&self) -> String {
        let (a, b) = (&self.a.name, &self.b.name);
        let unchecked = match self.unchecked {
            0 => String::new(),
            runs => format!("; for {}, replay cannot tell", count(runs, "run")),
        };
        let looser = match self.gate() {
            Gate::Looser => format!("{b} passes {} that {a} does not accept", count(self.loosened, "run")),
            Gate::NoLooser => format!("{b} passes nothing that {a} refuses"),
            Gate::Unknown if self.doubtful > 0 => {
                return format!(
                    "Replay cannot tell whether {b} passes {} that {a} refuses.",
                    count(self.doubtful, "run")
                );
            }
            Gate::Unknown => return format!("No run shows whether {b} passes anything that {a} refuses."),
        };
        let tighter = match self.tightened {
            0 => String::new(),
            runs => format!(" It does not accept {} that {a} passes.", count(runs, "run")),
        };
        format!("{looser}{unchecked}.{tighter}")
    }
}

/// "40% (12% to 74%)".
fn estimate(estimate: Option<Estimate>, show: fn(f64) -> String) -> String {
    match estimate {
        Some(Estimate { value, interval: Some([low, high]) }) => {
            format!("{} ({} to {})", show(value), show(low), show(high))
        }
        Some(Estimate { value, interval: None }) => format!("{} (too few runs)", show(value)),
        None => "-".into(),
    }
}

pub fn arm_table(AbTest { arms, .. }: &AbTest) -> Table {
    let percent = |share: f64| format!("{:.0}%", share * 100.0);
    let errors = |errors: Errors| match errors.rate {
        Some(_) => format!("{} of {}: {}", errors.wrong, errors.of, estimate(errors.rate, percent)),
        None => "no labels".into(),
    };
    vec![
        row("Arm", arms.iter().map(|arm| &arm.name)),
        row("Tasks", arms.iter().map(|arm| arm.tasks)),
        row("Runs", arms.iter().map(|arm| arm.runs)),
        row("Pass", arms.iter().map(|arm| estimate(arm.pass, percent))),
        row("Fail", arms.iter().map(|arm| estimate(arm.fail, percent))),
        row("Unobtained", arms.iter().map(|arm| estimate(arm.unobtained, percent))),
        row("False passes", arms.iter().map(|arm| errors(arm.false_passes))),
        row("False refusals", arms.iter().map(|arm| errors(arm.false_refusals))),
        row("Turns per task", arms.iter().map(|arm| estimate(arm.turns, |turns| format!("{turns:.1}")))),
        row("Tokens per task", arms.iter().map(|arm| estimate(arm.tokens, |tokens| grouped(tokens.round() as u64)))),
        row("Cost per task", arms.iter().map(|arm| estimate(arm.cost, |cost| format!("{cost:.4}")))),
    ]
}

pub fn gap_table(gap: &Gap) -> Table {
    let points = |share: f64| format!("{:+.0}", share * 100.0);
    vec![
        row("Difference", [format!("{} less {}", gap.b, gap.a)]),
        row("Pass, in points", [estimate(gap.pass, points)]),
        row("False passes, in points", [estimate(gap.false_passes.difference, points)]),
        row("False refusals, in points", [estimate(gap.false_refusals.difference, points)]),
        row("Turns per task", [estimate(gap.turns, |turns| format!("{turns:+.1}"))]),
        row("Tokens per task", [estimate(gap.tokens, |tokens| grouped(tokens.round() as i64))]),
        row("Cost per task", [estimate(gap.cost, |cost| format!("{cost:+.4}"))]),
    ]
}

/// One sentence for each two arms.
pub fn conclusions(live: &Live) -> Vec<String> {
    if live.tests.is_empty() {
        return vec![format!("No A/B test in {}; start one with `judge --ab A,B`.", count(live.runs, "run"))];
    }
    live.tests.iter().flat_map(|test| &test.differences).map(|gap| gap.conclusion.clone()).collect()
}

pub fn shadow_table(shadows: &[Shadow]) -> Table {
    let head = row("Shadow", ["Runs", "Agrees", "Looser", "Stricter", "Diverged", "Errors"]);
    let counts = |it: &Shadow| row(&it.name, [it.runs, it.agrees, it.looser, it.stricter, it.diverged, it.errors]);
    std::iter::once(head).chain(shadows.iter().map(counts)).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn digits_are_grouped_from_the_right() {
        let shown = [0, 999, 1_000, -123_456, 1_234_567].map(super::grouped);
        assert_eq!(shown, ["0", "999", "1,000", "-123,456", "1,234,567"]);
    }
}
