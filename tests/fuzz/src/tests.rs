//! Runs each target on its samples, and on a few seeded changes to them.

use std::panic;

use fastrand::Rng;

use crate::TARGETS;

const ROUNDS: usize = 300;
/// Text that tends to upset a reader: delimiters, characters of several bytes, and numbers at their limits.
const TOKENS: [&str; 14] =
    ["\n", "\r\n", "`", "\"", "\\", "{", "]", ":", "é", "İ", "\u{feff}", "\x1b[", "-1", "18446744073709551615"];

fn some_part<'a>(rng: &mut Rng, bytes: &'a [u8]) -> &'a [u8] {
    let start = rng.usize(..=bytes.len());
    &bytes[start..rng.usize(start..=bytes.len())]
}

fn changed_sample(rng: &mut Rng, samples: &[Vec<u8>]) -> Vec<u8> {
    let mut input = rng.choice(samples).unwrap().clone();
    for _ in 0..rng.usize(1..4) {
        let donor = rng.choice(samples).unwrap();
        let added = match rng.u8(..4) {
            0 => &[],
            1 => some_part(rng, donor),
            _ => rng.choice(TOKENS).unwrap().as_bytes(),
        };
        let start = rng.usize(..=input.len());
        let end = input.len().min(start + rng.usize(..8));
        input.splice(start..end, added.iter().copied());
    }
    input
}

#[test]
fn every_fuzz_target_withstands_changed_samples() {
    for target in TARGETS {
        let (samples, mut rng) = (target.samples(), Rng::with_seed(1));
        for input in samples.iter().cloned().chain((0..ROUNDS).map(|_| changed_sample(&mut rng, &samples))) {
            let checked = panic::catch_unwind(|| (target.check)(&input));
            assert!(checked.is_ok(), "{} failed on b\"{}\"", target.name, input.escape_ascii());
        }
    }
}
