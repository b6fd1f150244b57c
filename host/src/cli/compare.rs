//! The `compare` command.

use std::path::PathBuf;

use anstyle::Style;
use anyhow::Result;
use gitreins_core::text;
use gitreins_git::Repo;
use gitreins_judge::policy::Runtime;
use gitreins_project::history::Filter;
use gitreins_system::disk;
use unicode_width::UnicodeWidthStr;

use super::flags::FilterArgs;
use super::{Exit, print};
use crate::compare::live::Live;
use crate::compare::words::{self, Table};
use crate::compare::{Comparison, Difference, Gate, History, Side};
use crate::{html, secrets};

const EXAMPLES: &str = "\
The table, the spend and the test cover the runs that both sides decide. A run that only one decides is listed among \
the differences. The page of --html has no script and makes no request, but its transcripts hold your code.

Exit codes with --exit-code: 0 B passes nothing that A refuses, 1 it does, 3 no run could show it. A mistake in the command is 2.

Examples:
  gitreins-host compare legacy strict --html compare.html
  gitreins-host compare strict strict+frugal --since 2026-03-01
  gitreins-host compare standard standard --set-b standard.retries=0
  gitreins-host compare strict candidate.wasm --exit-code
  gitreins-host compare standard proven --rerun
  gitreins-host compare strict candidate.wasm --repo ../api --repo ../web --unlabelled
  gitreins-host compare standard candidate.wasm --calibration --rerun
  gitreins-host compare --live";

const UNREPLAYABLE_SHOWN: usize = 10;

/// Replay the history under two policies and show what would change, at no cost
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The policy in use: a bundled name, a component file, an oci:// reference, or a stack joined by +
    #[arg(required_unless_present = "live")]
    a: Option<String>,

    /// The candidate, written in the same way
    #[arg(required_unless_present = "live")]
    b: Option<String>,

    /// A setting for the policy of that name, on either side. VALUE is JSON, or else text
    #[arg(long, value_name = "NAME.KEY=VALUE")]
    set: Vec<String>,

    /// A setting for side A only
    #[arg(long, value_name = "NAME.KEY=VALUE")]
    set_a: Vec<String>,

    /// A setting for side B only
    #[arg(long, value_name = "NAME.KEY=VALUE")]
    set_b: Vec<String>,

    /// Report the A/B tests and shadows of live runs instead
    #[arg(long, conflicts_with_all = ["a", "b", "set", "set_a", "set_b", "exit_code", "rerun", "unlabelled"])]
    live: bool,

    /// Run the trials and commands that a side asks for and the recording lacks. No model is asked
    #[arg(long)]
    rerun: bool,

    /// Read this repository's history in place of the current one's. Repeat it for more
    #[arg(long = "repo", value_name = "FOLDER")]
    repos: Vec<PathBuf>,

    /// List only the runs that the sides differ on and that have no label, one to a line
    #[arg(long, conflicts_with = "html")]
    unlabelled: bool,

    /// Print one line of JSON
    #[arg(long)]
    json: bool,

    /// Also write the comparison to this file as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Exit 1 if B passes a run that A refuses or would ask again about, and 3 if no run could show that
    #[arg(long)]
    exit_code: bool,

    #[command(flatten)]
    filter: FilterArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let histories = History::open_all(&args.repos, &Filter::from(args.filter.clone()))?;
    histories.iter().for_each(|history| warn_of(&history.unreadable));
    let (Some(a), Some(b)) = (&args.a, &args.b) else { return live(&Live::of(&histories), &args) };

    let runtime = Runtime::new(Repo::here().ok().as_ref())?.with_registries();
    let sides = Side::open_both(&runtime, [(a, &args.set_a), (b, &args.set_b)], &args.set)?;
    let mut comparison = Comparison::of(&histories, &sides, args.rerun.then_some(print::note as fn(&str)))?;
    if args.unlabelled {
        comparison.differences.retain(|difference| difference.label.is_none());
    }
    if args.json {
        print::json(&comparison)?;
    } else if args.unlabelled {
        print_unlabelled(&comparison.differences);
        if let Some(apart) = comparison.apart_sentence() {
            print::note(&apart);
        }
        if comparison.apart.diverged > 0 && !args.rerun {
            print::note("A side that needs trials or commands which a run lacks can decide it with --rerun.");
        }
    } else {
        print_comparison(&comparison);
    }
    write_page(&args, || html::compare_page(&comparison))?;
    Ok(match comparison.gate() {
        Gate::Looser if args.exit_code => Exit::No,
        Gate::Unknown if args.exit_code => Exit::Undecided,
        _ => Exit::Yes,
    })
}

fn write_page(args: &Args, page: impl FnOnce() -> String) -> Result<()> {
    if let Some(path) = &args.html {
        disk::write_atomic(path, page().as_bytes())?;
        print::note(&format!("Wrote {}", path.display()));
    }
    Ok(())
}

pub(super) fn warn_of(unreadable: &[impl ToString]) {
    let unreadable = &Vec::from_iter(unreadable.iter().map(ToString::to_string));
    if !unreadable.is_empty() {
        print::warning(&text::one_line(&format!("left out as unreadable: {}", text::some_of(unreadable))));
    }
}

/// One sentence, wrapped to fit a terminal.
pub(super) fn sentence(indent: &str, words: &str) {
    let words = text::one_line(&secrets::redact(words));
    let width = print::width(&std::io::stdout()).unwrap_or(usize::from(u16::MAX));
    say!("{}", textwrap::fill(&words, textwrap::Options::new(width).initial_indent(indent).subsequent_indent(indent)));
}

pub(super) fn print_table(table: Table) {
    let table: Table = table.iter().map(|row| row.iter().map(|cell| text::one_line(cell)).collect()).collect();
    let width = |column: usize| table.iter().filter_map(|row| row.get(column)).map(|cell| cell.width()).max();
    for row in &table {
        let padded = row.iter().enumerate().map(|(column, cell)| {
            let padding = " ".repeat(width(column).unwrap_or(0) - cell.width());
            if column == 0 { format!("  {cell}{padding}") } else { format!("   {padding}{cell}") }
        });
        say!("{}", padded.collect::<String>());
    }
    say!("");
}

fn task_of(difference: &Difference) -> String {
    let repo = difference.repo.map(|repo| format!(" in {repo}")).unwrap_or_default();
    text::one_line(&format!("{}{repo}", difference.task_id))
}

/// Standard output has just the runs, each beginning with its id.
fn print_unlabelled(differences: &[Difference]) {
    differences.iter().for_each(|it| say!("{}  {}  {}", it.run, task_of(it), text::one_line(&it.summary)));
    print::note(&match differences.len() {
        0 => "No run that the sides differ on lacks a label.".to_owned(),
        runs => format!(
            "{} to label: `show RUN` prints one, and `label RUN... pass|fail` labels several.",
            text::count(runs, "run")
        ),
    });
}

fn print_difference(difference: &Difference) {
    let label = difference.label.map(|label| format!("  labelled {label}")).unwrap_or_default();
    let rest = format!("  {}  {}{label}", difference.time.format("%F %R"), task_of(difference));
    print::labelled(if difference.loosened { print::BAD } else { Style::new().bold() }, difference.run, &rest);
    sentence("  ", &difference.summary);
    for dispute in &difference.criteria {
        let findings = [(&dispute.a, &difference.a), (&dispute.b, &difference.b)];
        let [a, b] =
            findings.map(|(finding, _)| finding.as_ref().map_or("no finding".into(), |it| it.status.to_string()));
        sentence("    ", &format!("{}. {} (A {a}, B {b})", dispute.number, dispute.criterion));
        for (finding, answer) in findings {
            let objection = finding.as_ref().filter(|finding| finding.status != gitreins_core::finding::Status::Pass);
            let unsaid = objection.filter(|finding| answer.why() != Some(&finding.detail));
            unsaid.into_iter().for_each(|finding| sentence("       ", &finding.detail));
        }
    }
    say!("");
}

pub(super) fn print_comparison(comparison: &Comparison) {
    let (runs, a, b) = (text::count(comparison.runs, "run"), &comparison.a.name, &comparison.b.name);
    sentence("", &format!("A is {a} and B is {b}, over {runs}. They differ on {}.", comparison.differences.len()));
    say!("");
    comparison.differences.iter().for_each(print_difference);
    if comparison.compared > 0 {
        say!("Outcomes and spend in the {} that both decide:", text::count(comparison.compared, "run"));
        print_table(comparison.outcome_table());
        print_table(comparison.usage_table());
    }
    if let Some(table) = comparison.label_table() {
        say!("Against the labels:");
        print_table(table);
    }
    comparison.apart_sentence().iter().for_each(|words| sentence("", words));
    for run in comparison.unreplayable.iter().take(UNREPLAYABLE_SHOWN) {
        sentence("  ", &format!("{}: {}", run.run, run.why));
    }
    if comparison.unreplayable.len() > UNREPLAYABLE_SHOWN {
        say!("  --json lists the other {}.", comparison.unreplayable.len() - UNREPLAYABLE_SHOWN);
    }
    sentence("", &comparison.test_sentence());
    comparison.cautions().iter().for_each(|words| sentence("", words));
    let style = match comparison.gate() {
        Gate::NoLooser => print::GOOD,
        Gate::Looser => print::BAD,
        Gate::Unknown => print::DOUBT,
    };
    say!("");
    print::labelled(style, &text::one_line(&comparison.gate_sentence()), "");
}

fn live(live: &Live, args: &Args) -> Result<Exit> {
    warn_of(&live.unreadable);
    if args.json {
        print::json(live)?;
    } else {
        print_live(live);
    }
    write_page(args, || html::live_page(live))?;
    Ok(Exit::Yes)
}

fn print_live(live: &Live) {
    for test in &live.tests {
        print_table(words::arm_table(test));
        test.differences.iter().for_each(|gap| print_table(words::gap_table(gap)));
    }
    if !live.tests.is_empty() {
        sentence("", words::ARM_NOTE);
        say!("");
    }
    if !live.shadows.is_empty() {
        print_table(words::shadow_table(&live.shadows));
        sentence("", words::SHADOW_NOTE);
        say!("");
    }
    words::conclusions(live).iter().for_each(|words| sentence("", words));
}
