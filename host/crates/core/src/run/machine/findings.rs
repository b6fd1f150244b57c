//! What stands on each criterion, from its route, the model's conversations and the inquiries.

use crate::finding::{Grade, Status};
use crate::policy::{Facts, Finding, Origin, Route, Ruling, Standing};

#[derive(Clone, Default)]
struct Criterion {
    route: Option<Route>,
    /// The commands that the criteria role asked for on its account.
    commands: Vec<String>,
    /// The name of the model to which it was last put.
    model: Option<String>,
    sent_back: u32,
    /// The strictest of the inquiries' findings after the model.
    afterwards: Option<Finding>,
}

pub(super) struct Findings {
    criteria: Vec<Criterion>,
    pub ruling: Ruling,
}

impl Findings {
    pub fn new(count: usize) -> Self {
        let ruling = Ruling { findings: vec![None; count], ..Ruling::default() };
        Self { criteria: vec![Criterion::default(); count], ruling }
    }

    pub fn route(&mut self, routes: Vec<Route>) {
        for (criterion, route) in self.criteria.iter_mut().zip(routes) {
            if let Route::Run(command) = &route {
                criterion.commands.push(command.clone());
            }
            criterion.route = Some(route);
        }
    }

    pub fn have_commands(&self) -> bool {
        self.criteria.iter().any(|criterion| !criterion.commands.is_empty())
    }

    /// The criteria that are left to the model, with their hints.
    pub fn open(&self) -> Vec<(u32, Vec<String>)> {
        let open = (1..).zip(&self.criteria).filter_map(|(number, criterion)| match &criterion.route {
            Some(Route::AskModel { hints }) => Some((number, hints.clone())),
            _ => None,
        });
        open.collect()
    }

    /// Forgets what a model has said of these criteria, since this one is about to judge them.
    pub fn put_to(&mut self, model: &str, numbers: &[u32]) {
        for index in numbers.iter().map(|&number| number as usize - 1) {
            let criterion = &mut self.criteria[index];
            criterion.sent_back += u32::from(criterion.model.replace(model.into()).is_some());
            self.ruling.findings[index] = None;
        }
        (self.ruling.reason, self.ruling.message) = (None, None);
        self.criteria.iter_mut().for_each(|criterion| criterion.afterwards = None);
    }

    pub fn add_ruling(&mut self, ruling: Ruling) {
        let summary = ruling.summary.clone();
        self.ruling.tighten(ruling);
        self.ruling.summary = summary;
    }

    /// Of two that are as strict, the one with the stronger grade is kept.
    pub fn add_afterwards(&mut self, index: usize, finding: Finding) {
        let held = &mut self.criteria[index].afterwards;
        if held.as_ref().is_none_or(|held| (finding.severity(), finding.grade) > (held.severity(), held.grade)) {
            *held = Some(finding);
        }
    }

    /// `None` if the criterion was not judged.
    pub fn of(&self, index: usize, facts: &Facts) -> Option<Finding> {
        let (criterion, ruled) = (&self.criteria[index], self.ruling.findings[index].clone());
        let earlier = match criterion.route.as_ref()? {
            Route::AskModel { .. } => ruled,
            Route::Decided(decided) => {
                let mut strictest = Some(criterion.with_its_commands(decided, facts));
                ruled.into_iter().for_each(|ruled| Finding::tighten(&mut strictest, ruled));
                strictest
            }
            Route::Run(_) => None,
        };
        let counts = |later: &&Finding| match &earlier {
            Some(earlier) => later.severity() >= earlier.severity(),
            None => later.status != Status::Pass,
        };
        criterion.afterwards.as_ref().filter(counts).cloned().or(earlier)
    }

    pub fn standings(&self, facts: &Facts) -> Vec<Standing> {
        let standing = |(index, criterion): (usize, &Criterion)| {
            let Finding { status, detail, policy, .. } = self.of(index, facts)?;
            let (model, sent_back) = (criterion.model.clone(), criterion.sent_back);
            Some(Standing { criterion: index as u32 + 1, status, detail, policy, model, sent_back })
        };
        self.criteria.iter().enumerate().filter_map(standing).collect()
    }

    /// Stands for a conversation about these criteria that the run's end prevented.
    pub fn leave_unjudged(&mut self, numbers: &[u32], why: &str) {
        for &number in numbers {
            let finding = Finding::new(Status::Unverified, format!("not judged again: {why}"), "", Grade::Stated);
            self.ruling.findings[number as usize - 1] = Some(finding);
        }
    }
}

impl Criterion {
    /// The criteria role names no proofs, so the commands that it asked for stand in for them.
    fn with_its_commands(&self, decided: &Finding, facts: &Facts) -> Finding {
        let mut finding = decided.clone();
        if finding.proofs.is_empty() {
            let ran = facts.steps.iter().filter(|step| step.origin == Origin::Criteria);
            let its_own = ran.filter(|step| step.call.command.as_ref().is_some_and(|it| self.commands.contains(it)));
            finding.proofs = its_own.filter_map(|step| step.proof()).collect();
        }
        finding
    }
}
