//! The readers in the policy `proven`.

use std::cell::Cell;

use gitreins_policy::inquiry::{Conclusion, Grade, Pending, Stage};
use gitreins_policy::testing::FakeRun;
use gitreins_policy::{Inquiry, Reading, Reply, Run, Status, Verdict};

use crate::checks::{Prover, Shown, Targets};
use crate::models::{DEFAULT, Models};
use crate::reading::ReferencedVerdict;
use crate::sdk::work;

/// A verdict has one finding for each criterion. None passes where there is no file and no step to refer to.
pub fn evidence(input: &[u8]) {
    let criteria = ["subtract takes b from a", "the tests of subtract pass"];
    let reply = Reply { text: String::from_utf8_lossy(input).into(), finish: "stop".into() };
    let findings = |run: FakeRun| match ReferencedVerdict::new(0, Grade::Cited).unwrap().read(&run, &reply) {
        Reading::Decided(ruling) => ruling.findings,
        Reading::AskAgain(_) => panic!("it has no retries"),
    };
    assert!(findings(work(&criteria)).iter().map(|finding| finding.criterion).eq([1, 2]));
    let cites_an_absence = reply.text.contains("absent") || reply.text.contains("\\u");
    assert!(cites_an_absence || findings(FakeRun::new(&criteria)).iter().all(|finding| finding.status != Status::Pass));
}

/// The input's lines are a file's name, a criterion, a model's check, and then the file. Its code is said to do the
/// same whatever is done to it, so no check may be held to show anything.
pub fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let [name, criterion, reply, source] = text.splitn(4, '\n').collect::<Vec<_>>()[..] else { return };
    for (exit_code, state) in [(0, "holds:"), (1, "fails: returns 4")] {
        let mut run = FakeRun::new(&[criterion])
            .file("Cargo.toml", "[package]\nname = \"calc\"\n")
            .file("go.mod", "module calc\n")
            .written(name, source);
        let concluded = run.inquire(
            &mut NothingHolds,
            Stage::BeforeModel,
            |trial, _| {
                let trial = format!("{trial:?}");
                let mark = trial.find("check-").and_then(|start| trial.get(start..start + 12)).unwrap_or_default();
                let cases = (1..=8).map(|number| format!("{mark} {number} {state}\n"));
                (exit_code, format!("{mark} ready\n") + &cases.collect::<String>())
            },
            |_| reply.into(),
        );
        assert!(concluded.is_ok());
    }
}

struct NothingHolds;

impl Inquiry for NothingHolds {
    fn next(&mut self, run: &dyn Run, _: Stage) -> Result<Conclusion, Pending> {
        let (models, targets) = (&Models::new(DEFAULT.into(), DEFAULT.into()).unwrap(), &Targets::new(run));
        let criterion = &run.task().criteria[0];
        let shown = Prover { run, models, targets, number: 1, criterion, trials: &Cell::new(0) }.write(&[], None)?;
        assert!(!matches!(shown, Shown::Holds(_)));
        Ok(Conclusion::default())
    }
}
