//! Tests and 95% intervals. They assume independent units, and the caller chooses the unit.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::function::beta::checked_beta_reg;
use statrs::function::factorial::ln_binomial;

/// The chance left out on each side of an interval.
const TAIL: f64 = 0.025;
/// With fewer pairs, no result has p < 0.05.
pub const MIN_PAIRS: usize = 6;
/// The normal quantiles for a two-sided test at 5%, and for a power of 80%.
const Z_TEST: f64 = 1.959_963_985;
const Z_POWER: f64 = 0.841_621_234;
const HALVINGS: usize = 40;
/// The steps of a numerical integral, and the mass that it ignores at each end.
const STEPS: u32 = 400;
const NEGLIGIBLE: f64 = 1e-7;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub value: f64,
    /// `None` if there is too little to go on.
    pub interval: Option<[f64; 2]>,
}

impl Estimate {
    /// For B less A: 0 if the interval shows that A is lower, and 1 if it shows that B is.
    pub fn lower_side(self) -> Option<usize> {
        let [low, high] = self.interval?;
        (low > 0.0 || high < 0.0).then_some(usize::from(high < 0.0))
    }
}

/// The point between `low` and `high` at which a rising function reaches `target`.
fn solve(rising: impl Fn(f64) -> f64, target: f64, mut low: f64, mut high: f64) -> f64 {
    for _ in 0..HALVINGS {
        let middle = low.midpoint(high);
        *(if rising(middle) < target { &mut low } else { &mut high }) = middle;
    }
    low.midpoint(high)
}

/// A beta distribution with whole parameters. One of 0 puts all its mass at an end.
#[derive(Clone, Copy)]
struct Beta(usize, usize);

impl Beta {
    /// The confidence distribution for the lower limit of a proportion.
    fn below(hits: usize, trials: usize) -> Self {
        Self(hits, trials - hits + 1)
    }

    fn above(hits: usize, trials: usize) -> Self {
        Self(hits + 1, trials - hits)
    }

    fn cdf(self, at: f64) -> f64 {
        let at_an_end = if self.0 == 0 || at >= 1.0 { 1.0 } else { 0.0 };
        checked_beta_reg(self.0 as f64, self.1 as f64, at.clamp(0.0, 1.0)).unwrap_or(at_an_end)
    }

    fn quantile(self, share: f64) -> f64 {
        match self {
            Self(0, _) => 0.0,
            Self(_, 0) => 1.0,
            _ => solve(|at| self.cdf(at), share, 0.0, 1.0),
        }
    }

    /// Points, and the mass around each.
    fn slices(self) -> Vec<(f64, f64)> {
        let (low, high) = (self.quantile(NEGLIGIBLE), self.quantile(1.0 - NEGLIGIBLE));
        if low == high {
            return vec![(low, 1.0)];
        }
        let width = (high - low) / f64::from(STEPS);
        let starts = (0..STEPS).map(|step| low + width * f64::from(step));
        starts.map(|start| (start + width / 2.0, self.cdf(start + width) - self.cdf(start))).collect()
    }
}

/// A proportion with its exact (Clopper-Pearson) interval; `None` without trials.
pub fn proportion(hits: usize, trials: usize) -> Option<Estimate> {
    (trials > 0).then(|| Estimate {
        value: hits as f64 / trials as f64,
        interval: Some([Beta::below(hits, trials).quantile(TAIL), Beta::above(hits, trials).quantile(1.0 - TAIL)]),
    })
}

/// A mean with Student's interval; `None` without values.
pub fn mean(values: &[f64]) -> Option<Estimate> {
    let count = values.len() as f64;
    let (value, squared_error) = mean_and_squared_error(values);
    let interval = StudentsT::new(0.0, 1.0, count - 1.0).ok().map(|student| {
        let margin = student.inverse_cdf(1.0 - TAIL) * squared_error.sqrt();
        [value - margin, value + margin]
    });
    (!values.is_empty()).then_some(Estimate { value, interval })
}

fn mean_and_squared_error(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    (mean, values.iter().map(|each| (each - mean).powi(2)).sum::<f64>() / (count - 1.0) / count)
}

/// The mean of `b` less that of `a`, with Welch's interval; `None` if either has no values.
pub fn mean_difference(a: &[f64], b: &[f64]) -> Option<Estimate> {
    let ((a_mean, a_error), (b_mean, b_error)) = (mean_and_squared_error(a), mean_and_squared_error(b));
    let (value, error) = (b_mean - a_mean, a_error + b_error);
    let freedom = error.powi(2) / (a_error.powi(2) / (a.len() as f64 - 1.0) + b_error.powi(2) / (b.len() as f64 - 1.0));
    let margin = StudentsT::new(0.0, 1.0, freedom).ok().map(|student| student.inverse_cdf(1.0 - TAIL) * error.sqrt());
    // Values that are all alike leave only the error of rounding, which must not count as a difference.
    let rounding = (a_mean.abs() + b_mean.abs()) * 1e-9;
    let margin = if error.sqrt() <= rounding { Some(rounding) } else { margin };
    let interval = margin.map(|margin| [value - margin, value + margin]);
    (!a.is_empty() && !b.is_empty()).then_some(Estimate { value, interval })
}

/// Hits, and trials, of which there is at least one.
type Counts = (usize, usize);

/// The proportion `b` less the independent proportion `a`, with the melded interval of Fay, Proschan and Brittain. It
/// leaves out 0 just when [`fisher`] is below 0.05.
pub fn proportion_difference(a: Counts, b: Counts) -> Estimate {
    let floor = |a: Counts, b: Counts| {
        let (subtracted, kept) = (Beta::above(a.0, a.1), Beta::below(b.0, b.1));
        if b.0 == 0 {
            return -subtracted.quantile(1.0 - TAIL);
        }
        let slices = subtracted.slices();
        solve(|at| slices.iter().map(|(share, mass)| mass * kept.cdf(at + share)).sum(), TAIL, -1.0, 1.0)
    };
    let value = b.0 as f64 / b.1 as f64 - a.0 as f64 / a.1 as f64;
    Estimate { value, interval: Some([floor(a, b), -floor(b, a)]) }
}

/// The p-value of Fisher's exact test: twice the smaller tail.
pub fn fisher(a: Counts, b: Counts) -> f64 {
    let (hits, ways) = (a.0 + b.0, |all: usize, some: usize| ln_binomial(all as u64, some as u64));
    let chance = |in_a: usize| (ways(a.1, in_a) + ways(b.1, hits - in_a) - ways(a.1 + b.1, hits)).exp();
    let (lower, upper): (f64, f64) = ((0..=a.0).map(chance).sum(), (a.0..=hits).map(chance).sum());
    (2.0 * lower.min(upper)).min(1.0)
}

/// The trials in each of two groups with which [`fisher`] tells these different rates apart about four times in five.
/// This is the normal approximation with Fleiss's correction for continuity.
pub fn sample_size(a: f64, b: f64) -> usize {
    let (gap, spread) = ((a - b).abs(), |rate: f64| rate * (1.0 - rate));
    let margin = Z_TEST * (2.0 * spread(a.midpoint(b))).sqrt() + Z_POWER * (spread(a) + spread(b)).max(0.0).sqrt();
    let plain = (margin / gap).powi(2);
    (plain / 4.0 * (1.0 + (1.0 + 4.0 / (plain * gap)).sqrt()).powi(2)).ceil() as usize
}

/// The two-sided p-value of the exact McNemar test, which is the sign test on the pairs that differ.
pub fn mcnemar(gained: usize, lost: usize) -> f64 {
    (2.0 * Beta::below(gained.max(lost), gained + lost).cdf(0.5)).min(1.0)
}

/// `(gained - lost) / pairs`, with the melded interval of Fay and Lumbard (Statistics in Medicine 40, 2021). It
/// leaves out 0 just when [`mcnemar`] is below 0.05, and stays honest when no pair differs.
pub fn paired_difference(gained: usize, lost: usize, pairs: usize) -> Estimate {
    let value = (gained as f64 - lost as f64) / pairs as f64;
    Estimate { value, interval: Some([melded_floor(gained, lost, pairs), -melded_floor(lost, gained, pairs)]) }
}

/// The difference is `differing * (2 * gaining - 1)`. Each factor gets the distribution that lowers it most.
fn melded_floor(gained: usize, lost: usize, pairs: usize) -> f64 {
    let differ = gained + lost;
    if gained == 0 {
        return -Beta::above(differ, pairs).quantile(1.0 - TAIL);
    }
    let gaining = Beta::below(gained, differ);
    let is_positive = gaining.cdf(0.5) < TAIL;
    let differing = if is_positive { Beta::below(differ, pairs) } else { Beta::above(differ, pairs) }.slices();
    let cdf = |at: f64| differing.iter().map(|(share, mass)| mass * gaining.cdf((at / share).midpoint(1.0))).sum();
    solve(cdf, TAIL, -1.0, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn near(estimate: Estimate, published: [f64; 3], tolerance: f64) {
        let [low, high] = estimate.interval.unwrap();
        let close = [estimate.value, low, high].into_iter().zip(published).all(|(a, b)| (a - b).abs() <= tolerance);
        assert!(close, "{estimate:?} is not {published:?}");
    }

    #[test]
    fn mcnemar_gives_published_p_values() {
        // Cavo et al. (2012), in tests/testthat/test-ch8.R of the R package contingencytables.
        assert!((mcnemar(6, 16) - 0.052479).abs() < 5e-7);
        // Armitage and Berry (1994, p. 127), worked at statsdirect.com/help/chi_square_tests/mat.htm.
        assert!((mcnemar(12, 2) - 0.0129).abs() < 5e-5);
        assert_eq!([mcnemar(0, 0), mcnemar(4, 4)], [1.0; 2]);
        assert!(mcnemar(MIN_PAIRS, 0) < 0.05 && mcnemar(MIN_PAIRS - 1, 0) > 0.05);
    }

    #[test]
    fn the_paired_interval_is_that_of_exact2x2() {
        // R's exact2x2::mcnemarExactDP(x = 1, m = 14, n = 30), as the tests of the Python package simplydata quote it.
        near(paired_difference(1, 13, 30), [-0.4, -0.608030, -0.131291], 1e-4);
    }

    #[test]
    fn the_paired_interval_agrees_with_the_test() {
        for (gained, lost, pairs) in [
            (0, 0, 6),
            (6, 0, 6),
            (5, 0, 6),
            (3, 3, 6),
            (6, 16, 161),
            (0, 6, 10_000),
            (1, 0, 10_000),
            (5_100, 4_900, 10_000),
        ] {
            let Estimate { value, interval } = paired_difference(gained, lost, pairs);
            let [low, high] = interval.unwrap();
            assert!(-1.0 <= low && low <= value && value <= high && high <= 1.0 && low < high, "{gained} {lost}");
            assert_eq!(low > 0.0 || high < 0.0, mcnemar(gained, lost) < 0.05, "{gained} {lost}");
        }
    }

    #[test]
    fn proportions_have_published_intervals() {
        // SciPy's manual, under BinomTestResult.proportion_ci.
        near(proportion(7, 50).unwrap(), [0.14, 0.058191700, 0.267396002], 1e-8);
        // tests/testthat/test-ch8.R of the R package contingencytables.
        near(proportion(10, 10).unwrap(), [1.0, 0.6915, 1.0], 5e-5);
        near(proportion(0, 10).unwrap(), [0.0, 0.0, 0.3085], 5e-5);
        assert_eq!(proportion(0, 0), None);
    }

    #[test]
    fn the_difference_of_proportions_is_that_of_scipy() {
        // The intervals were integrated over scipy.stats.beta, and p is twice fisher_exact's smaller one-sided value.
        for (a, b, expected, p) in [
            ((4, 11), (13, 15), [0.50303, 0.05430, 0.80878], 0.02379863),
            ((0, 10), (0, 10), [0.00000, -0.30850, 0.30850], 1.00000000),
            ((6, 6), (0, 6), [-1.00000, -1.00000, -0.30108], 0.00216450),
            ((2, 10), (6, 10), [0.40000, -0.12158, 0.76702], 0.16980233),
            ((1, 1), (1, 3), [-0.66667, -0.99160, 0.69076], 1.00000000),
            ((30, 400), (12, 380), [-0.04342, -0.07801, -0.00965], 0.01048726),
        ] {
            near(proportion_difference(a, b), expected, 2e-4);
            assert!((fisher(a, b) - p).abs() < 1e-7, "{a:?} {b:?}");
            assert_eq!(proportion_difference(a, b).lower_side().is_some(), p < 0.05);
        }
    }

    #[test]
    fn the_difference_of_means_is_that_of_scipy() {
        // ttest_ind(b, a, equal_var=False).confidence_interval().
        let (a, b) =
            ([1200.0, 950.0, 3100.0, 1800.0, 2200.0, 1400.0, 990.0], [800.0, 760.0, 1500.0, 640.0, 1100.0, 900.0]);
        near(mean_difference(&a, &b).unwrap(), [-712.8571, -1448.2925, 22.5783], 1e-2);
        assert_eq!(mean_difference(&[], &b), None);
        assert_eq!(mean_difference(&[1.0], &b).unwrap().interval, None);
        assert_eq!(mean_difference(&[0.1; 6], &[0.1; 10]).unwrap().lower_side(), None);
        assert_eq!(mean_difference(&[2.0; 6], &[1.0; 6]).unwrap().lower_side(), Some(1));
    }

    #[test]
    fn sample_sizes_give_the_planned_power() {
        // Summed over scipy.stats.binom and hypergeom, the exact test's power is then 0.82, 0.91 and 0.83.
        assert_eq!([sample_size(0.2, 0.6), sample_size(0.0, 0.1), sample_size(0.1, 0.3)], [28, 93, 72]);
    }

    #[test]
    fn a_mean_has_a_published_interval() {
        // R's t.test, at sileaderwt.github.io/UMSL-MTH1320/paired-t-test-with-confidence-interval.html.
        let values = [-30.0, 30.0, -40.0, -40.0, 80.0, 60.0, -50.0, -20.0];
        near(mean(&values).unwrap(), [-1.25, -43.51131, 41.01131], 1e-4);
        assert_eq!((mean(&[]), mean(&[3.0])), (None, Some(Estimate { value: 3.0, interval: None })));
    }
}
