//! The readers in the policy `proven`.

use gitreins_policy::criteria::StandardCriteria;
use gitreins_policy::inquiry::{Grade, Stage};
use gitreins_policy::presets::Judge;
use gitreins_policy::review::{DEFAULT, Models, Options, ReferencedVerdict, Review};
use gitreins_policy::testing::FakeRun;
use gitreins_policy::{Reading, Reply, Status, Verdict};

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
            &mut judge(),
            Stage::BeforeModel,
            |trial, _| {
                let trial = format!("{trial:?}");
                let mark = trial.find("check-").and_then(|start| trial.get(start..start + 12)).unwrap_or_default();
                let cases = (1..=8).map(|number| format!("{mark} {number} {state}\n"));
                (exit_code, format!("{mark} ready\n") + &cases.collect::<String>())
            },
            |_| reply.into(),
        );
        assert!(concluded.unwrap().findings.iter().all(|it| it.status != Status::Pass || it.grade != Grade::Proved));
    }
}

fn judge() -> Judge {
    let models = Models::new(DEFAULT.into(), DEFAULT.into()).unwrap();
    let options =
        Options { policy: "proven", models, lowest_grade: Grade::Cited, writes_checks: true, reuses_findings: true };
    Judge::new(StandardCriteria::default(), Some(Review::new(options)))
}
