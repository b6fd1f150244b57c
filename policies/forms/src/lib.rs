//! The component with which `calibrate` makes a right and a wrong form of a commit. It judges nobody's work.
//!
//! It refuses a commit that cannot have forms before anything runs. Otherwise its PASS names the fault, and has the
//! trials of the right and the wrong form as its proofs. Its FAIL says why there are none.

use gitreins_policy::inquiry::{Conclusion, Grade, GradedFinding, Stage};
use gitreins_policy::suite::{Leave, Settings, Suite};
use gitreins_policy::{Criteria, Inquiry, NoSettings, Note, Policy, Route, Routing, Run, Status};

struct Forms;

impl Policy for Forms {
    const NAME: &'static str = "forms";
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
    const SUMMARY: &'static str = "Makes a right and a wrong form of a commit, for `calibrate`";

    type Settings = NoSettings;

    fn new(_: NoSettings) -> Result<Self, String> {
        Ok(Self)
    }
}

fn suite(run: &dyn Run) -> Result<Suite, String> {
    let command = run.test_command().ok_or("there is no test command")?;
    Ok(Suite::new(run, &command, &Leave::default(), &Settings::default()))
}

impl Criteria for Forms {
    fn lint(&mut self, _: &dyn Run) -> Vec<Note> {
        Vec::new()
    }

    fn plan(&mut self, run: &dyn Run) -> Result<Routing, String> {
        if run.steps(0).is_empty() && !suite(run)?.changes_code_and_tests() {
            return Err("it does not change both code and tests".into());
        }
        Ok(Routing { routes: vec![Route::AskModel(None)], violations: Vec::new() })
    }
}

impl Inquiry for Forms {
    fn settles(&mut self, _: &dyn Run) -> Vec<u32> {
        vec![1]
    }

    async fn conclude(&mut self, run: &dyn Run, stage: Stage) -> Conclusion {
        let (Ok(suite), Stage::BeforeModel) = (suite(run), stage) else { return Conclusion::default() };
        let finding = match suite.forms(run).await {
            Ok(forms) => GradedFinding {
                proofs: vec![forms.right, forms.wrong],
                ..GradedFinding::new(1, Status::Pass, Grade::Checked, forms.fault)
            },
            Err(why) => GradedFinding::new(1, Status::Fail, Grade::Checked, why),
        };
        Conclusion { findings: vec![finding], ..Conclusion::default() }
    }
}

gitreins_policy::export!(Forms: criteria, inquiry);
