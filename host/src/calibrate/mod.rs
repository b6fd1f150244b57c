//! Measures judges on changes whose right answers are known: those made from the history, or a file's patches.
//!
//! Every figure is read from stored runs, so a calibration that was killed, or spread over machines, adds up the same.

mod contender;
mod from_file;
mod results;
mod search;
mod session;
mod signals;
pub mod words;

pub use contender::Contender;
pub use from_file::read_tasks;
pub use results::{Results, Row};
pub use search::find_tasks;
pub use session::{Session, Totals};
pub use signals::Signals;

use gitreins_core::change::Trees;
use gitreins_core::stored::label::Label;
use gitreins_core::task::Subject;
use gitreins_git::Repo;
use gitreins_judge::policy::Runtime;
use gitreins_judge::{Observer, RunFlags};
use gitreins_project::config::Config;

/// What a task's id begins with.
const TASK_PREFIX: &str = "calibrate:";
const MAX_TITLE_BYTES: usize = 100;

/// What each step of a calibration works with.
pub struct Setting<'a> {
    pub repo: &'a Repo,
    pub config: &'a Config,
    pub runtime: &'a Runtime,
    /// The isolation and the caps of each run.
    pub flags: &'a RunFlags,
    pub signals: &'a Signals,
    /// Shows one run while it goes on.
    pub observer: &'a dyn Observer,
    /// Prints a line of progress that stays.
    pub tell: &'a dyn Fn(&str),
}

/// A request, with the changes that are judged against it.
pub struct Task {
    pub id: String,
    pub forms: Vec<Form>,
}

/// One change, and the answer that a judge should give.
pub struct Form {
    pub subject: Subject,
    pub trees: Trees,
    pub label: Label,
    /// The config to judge it with, if that is not the repository's.
    pub config: Option<Config>,
}
