//! Pages that stand alone: no script, no outside request, and a bounded size.
//!
//! Every text from a user, a model, a policy or a command goes through [`markup::Text`], and none goes in an attribute.

mod calibration;
mod chart;
mod compare;
mod filters;
mod live;
mod markup;
mod report;
mod run;

pub use calibration::calibration_page;
pub use compare::compare_page;
pub use live::live_page;
pub use report::report_page;
