//! The `compare` command.

use std::path::PathBuf;

use anstyle::Style;
use anyhow::Result;
use gitreins_core::text;
use gitreins_runtime::config::Config;
use gitreins_runtime::disk;
use gitreins_runtime::git::Repo;
use gitreins_runtime::history::{Filter, Store};
use gitreins_runtime::policy::Runtime;
use unicode_width::UnicodeWidthStr;

use super::flags::FilterArgs;
use super::{Exit, print};
use crate::compare::live::Live;
use crate::compare::words::{self, Table};
use crate::compare::{Comparison, Difference, Gate, Side};
use crate::{compare, html, secrets};

const EXAMPLES: &str = "\
Exit codes with --exit-code: 0 B passes nothing that A refuses, 1 it does, 3 no run could show it. A mistake in the command is 2.

Examples:
  gitreins-host compare legacy strict --html compare.html
  gitreins-host compare strict strict+frugal --since 2026-03-01
  gitreins-host compare standard standard --set-b standard.retries=0
  gitreins-host compare strict candidate.wasm --exit-code
  gitreins-host compare standard proven --rerun
  gitreins-host compare --live";

const UNREPLAYABLE_SHOWN: usize = 10;

/// Replay the history under two policies and show what would change, at no cost
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The policy in use: a bundled name, a component file, or a stack joined by +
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
    #[arg(long, conflicts_with_all = ["a", "b", "set", "set_a", "set_b", "html", "exit_code", "rerun"])]
    live: bool,

    /// Run the trials and commands that a side asks for and the recording lacks. No model is asked
    #[arg(long)]
    rerun: bool,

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
    let repo = Repo::here()?;
    let config = Config::load(&repo)?;
    let store = Store::open(&repo, &config.history)?;
    let mut listing = store.runs(&Filter::from(args.filter.clone()))?;
    listing.runs.reverse();
    warn_of(&listing.unreadable);
    let (Some(a), Some(b)) = (&args.a, &args.b) else { return live(&Live::of(&store, &listing.runs), args.json) };

    let sides = Side::open_both(&Runtime::new(Some(&repo))?, [(a, &args.set_a), (b, &args.set_b)], &args.set)?;
    let labels = store.labels()?;
    warn_of(&labels.unreadable);
    let rerun = args.rerun.then_some(print::note as fn(&str));
    let comparison = Comparison::of(
        &listing.runs,
        compare::replay_all(&repo, &config, &listing.runs, &sides, rerun)?,
        &labels,
        &sides,
    );
    if args.json {
        print::json(&comparison)?;
    } else {
        print_comparison(&comparison);
    }
    if let Some(path) = &args.html {
        disk::write_atomic(path, html::compare_page(&store, &comparison).as_bytes())?;
        print::note(&format!("Wrote {}", path.display()));
    }
    Ok(match comparison.gate() {
        Gate::Looser if args.exit_code => Exit::No,
        Gate::Unknown if args.exit_code => Exit::Undecided,
        _ => Exit::Yes,
    })
}

fn warn_of(unreadable: &[impl ToString]) {
    let unreadable = &Vec::from_iter(unreadable.iter().map(ToString::to_string));
    if !unreadable.is_empty() {
        print::warning(&text::one_line(&format!("left out as unreadable: {}", text::some_of(unreadable))));
    }
}

/// One sentence, wrapped to fit a terminal.
fn sentence(indent: &str, words: &str) {
    let words = text::one_line(&secrets::redact(words));
    let width = print::width(&std::io::stdout()).unwrap_or(usize::from(u16::MAX));
    say!("{}", textwrap::fill(&words, textwrap::Options::new(width).initial_indent(indent).subsequent_indent(indent)));
}

fn print_table(table: Table) {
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

fn print_difference(difference: &Difference) {
    let label = difference.label.map(|label| format!("  labelled {label}")).unwrap_or_default();
    let rest = format!("  {}  {}{label}", difference.time.format("%F %R"), text::one_line(difference.task_id));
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

fn print_comparison(comparison: &Comparison) {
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

fn live(live: &Live, json: bool) -> Result<Exit> {
    warn_of(&live.unreadable);
    if json {
        return print::json(live).map(|()| Exit::Yes);
    }
    live.tests.iter().for_each(|trial| print_table(words::trial_table(trial)));
    if live.tests.is_empty() {
        say!("No A/B test in {}; start one with `judge --ab A,B`.", text::count(live.runs, "run"));
    } else {
        sentence(
            "",
            "The task is the unit: rates are of each task's first run, and turns and tokens cover all its runs. \
             95% intervals are in brackets.",
        );
    }
    if !live.shadows.is_empty() {
        say!("");
        print_table(words::shadow_table(&live.shadows));
        sentence("", "Looser: only the shadow passes the run. Stricter: only the gate does.");
    }
    Ok(Exit::Yes)
}
