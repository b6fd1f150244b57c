//! Gives a policy the reports that the test runners wrote in a guard.

use wasmtime::Result;

use super::imports::test_reports as wit;
use crate::state::{CALL_BYTES, State, weight};

impl wit::Host for State {
    fn reports_of(&mut self, step: u32) -> Result<Vec<wit::Report>> {
        let reports = self.facts.borrow().reports.get(step as usize).cloned().unwrap_or_default();
        self.charge(CALL_BYTES + weight(&reports, |report| report.text.len()))?;
        Ok(reports.into_iter().map(|report| wit::Report { path: report.path, text: report.text }).collect())
    }
}
