//! What the labels of two arms support, or how many more labels it would take.

use serde::Serialize;

use super::stats::{self, Estimate};

/// The smallest gap between two arms' rates that is worth labelling more tasks for.
pub const GAP_WORTH_FINDING: f64 = 0.1;

/// Of the tasks that have a run with a certain label, those in which the arm got such a run wrong.
#[derive(Clone, Copy, Serialize)]
pub struct Errors {
    pub wrong: usize,
    pub of: usize,
    /// `None` without such tasks.
    pub rate: Option<Estimate>,
}

impl Errors {
    pub fn new(wrong: usize, of: usize) -> Self {
        Self { wrong, of, rate: stats::proportion(wrong, of) }
    }
}

/// One kind of mistake in arms A and B.
#[derive(Serialize)]
pub struct ErrorGap {
    /// B's rate less A's; `None` if an arm has no task with that label.
    pub difference: Option<Estimate>,
    /// Of Fisher's exact test.
    pub p: Option<f64>,
    /// The tasks with that label that the two arms together still lack; `None` if the question is settled.
    pub more_tasks: Option<usize>,
}

impl ErrorGap {
    pub fn between(a: Errors, b: Errors) -> Self {
        let rates = a.rate.zip(b.rate).map(|(a, b)| [a.value, b.value]);
        let (a_counts, b_counts) = ((a.wrong, a.of), (b.wrong, b.of));
        let difference = rates.map(|_| stats::proportion_difference(a_counts, b_counts));
        let is_small = |ends: [f64; 2]| ends.iter().all(|end| end.abs() < GAP_WORTH_FINDING);
        let is_settled = difference.is_some_and(|it| it.lower_side().is_some() || it.interval.is_some_and(is_small));
        // Without rates, the hardest case is planned for.
        let [a_rate, b_rate] = rates.unwrap_or([0.5; 2]);
        let half_gap = (a_rate - b_rate).abs().max(GAP_WORTH_FINDING) / 2.0;
        let middle = a_rate.midpoint(b_rate).max(half_gap).min(1.0 - half_gap);
        let each = stats::sample_size(middle - half_gap, middle + half_gap);
        let more = (each.saturating_sub(a.of) + each.saturating_sub(b.of)).max(1);
        let p = rates.map(|_| stats::fisher(a_counts, b_counts));
        Self { difference, p, more_tasks: (!is_settled).then_some(more) }
    }
}

/// One sentence. `spend` is B's less A's, with the words for spending less.
pub fn sentence(arms: [&str; 2], passes: &ErrorGap, refusals: &ErrorGap, spend: (Option<Estimate>, &str)) -> String {
    let kinds = [(passes, "false passes", "fail"), (refusals, "false refusals", "pass")];
    let better = |gap: &ErrorGap| gap.difference.and_then(Estimate::lower_side).map(|side| arms[side]);
    let open = |(gap, kind, label): (&ErrorGap, &str, &str)| {
        let more = gap.more_tasks?;
        Some((
            more,
            format!(
                "about {more} more {} labelled {label} to compare {kind}",
                if more == 1 { "task" } else { "tasks" }
            ),
        ))
    };
    let one_sided = |arm: &str, kind: &str, other: (&ErrorGap, &str, &str)| match open(other) {
        Some((_, need)) => format!("The labels show that {arm} makes fewer {kind}, but it would take {need}"),
        None => format!("The labels support {arm}: it makes fewer {kind}, and about as many {}", other.1),
    };
    let [a, b] = arms;
    let finding = match (better(passes), better(refusals)) {
        (Some(one), Some(other)) if one == other => {
            format!("The labels support {one}: it makes fewer false passes and fewer false refusals")
        }
        (Some(one), Some(other)) => {
            format!("The labels show a trade: {one} makes fewer false passes, and {other} fewer false refusals")
        }
        (Some(arm), None) => one_sided(arm, kinds[0].1, kinds[1]),
        (None, Some(arm)) => one_sided(arm, kinds[1].1, kinds[0]),
        (None, None) => match kinds.into_iter().filter_map(open).min() {
            Some((_, need)) => format!("The labels do not yet tell {a} from {b}: it would take {need}"),
            None => format!(
                "The labels put {a} and {b} within {:.0} points of each other in false passes and false refusals",
                GAP_WORTH_FINDING * 100.0
            ),
        },
    };
    match spend.0.and_then(Estimate::lower_side) {
        Some(side) => format!("{finding}; {} {} per task.", arms[side], spend.1),
        None => format!("{finding}."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each kind of mistake is A's wrong tasks, B's, and the tasks of each.
    fn said(passes: [usize; 3], refusals: [usize; 3]) -> String {
        let gap = |[a, b, of]: [usize; 3]| ErrorGap::between(Errors::new(a, of), Errors::new(b, of));
        sentence(["a", "b"], &gap(passes), &gap(refusals), (None, ""))
    }

    #[test]
    fn the_sentence_claims_only_what_the_intervals_show() {
        assert!(said([9, 0, 10], [9, 0, 10]).starts_with("The labels support b: it makes fewer false passes and"));
        assert!(said([9, 0, 10], [0, 9, 10]).contains("a trade: b makes fewer false passes, and a fewer"));
        assert!(said([0, 9, 10], [0, 0, 100]).contains("support a: it makes fewer false passes, and about as many"));
        assert!(said([0, 9, 10], [0, 0, 3]).contains("more tasks labelled pass to compare false refusals"));
        assert!(said([0, 0, 100], [1, 1, 100]).contains("within 10 points"));
        assert!(said([0, 0, 0], [0, 0, 0]).contains("do not yet tell a from b"));
        // Rates of 20% and 60% need 28 tasks in each arm.
        assert!(said([2, 6, 10], [0, 0, 0]).ends_with("about 36 more tasks labelled fail to compare false passes."));
    }
}
