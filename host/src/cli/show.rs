//! The `show` command.

use anstyle::Style;
use anyhow::{Context, Result};
use gitreins_core::record::Record;
use gitreins_core::run::transcript::Part;
use gitreins_core::stored::label::Label;
use gitreins_core::stored::stages;
use gitreins_core::text;
use gitreins_git::Repo;
use gitreins_project::config::Config;
use gitreins_project::history::{Run, Store};
use serde_json::{Value, json};

use super::{Exit, print, report, verdict};
use crate::secrets;

const EXAMPLES: &str = "\
Examples:
  gitreins-host show 8a23e794
  gitreins-host show 2026-03-01/8a23 --json
  gitreins-host show --tests 8a23e794";

/// Print one run's verdict and transcript
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A run's id as `report` lists it, the start of one, or DAY/ID
    run: String,

    /// Print one line of JSON
    #[arg(long)]
    json: bool,

    /// Write the model's tests that the findings rest on into the working tree. No file is replaced
    #[arg(long, conflicts_with = "json")]
    tests: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let repo = Repo::here()?;
    let store = Store::open(&repo, &Config::load(&repo)?.history)?;
    let run = store.find(&args.run)?;
    let (label, items) = (store.labels()?.of(&run), store.items(&run)?);
    if args.tests {
        return super::show_tests::write(&repo, &run.id, &items);
    }
    let transcript = transcript(&store, &run).unwrap_or_else(|error| {
        print::warning(&format!("{error:#}"));
        None
    });
    if args.json {
        let mut document = report::row(&run, label);
        document["items"] = json!(items);
        document["verdict"] = store.verdict(&run)?;
        document["transcript"] = json!(transcript);
        return print::json(&document).map(|()| Exit::Yes);
    }

    print_head(&run, label);
    let record = store.record(&run)?;
    record.iter().for_each(print_setting);
    say!("");
    record.iter().for_each(|record| verdict::print_checks(&stages::checks(&record.stages)));
    record.iter().for_each(|record| verdict::print_rules(&record.violations, &record.rules, Some(&run.id)));
    verdict::print_items(&items, Some(&run.id));
    match &record {
        Some(record) => print_ending(record),
        None => print_old_summary(&store.verdict(&run)?),
    }
    match transcript {
        Some(parts) => parts.iter().for_each(|part| print_block(&part.heading, &part.text)),
        None if run.ours => say!("\nNo transcript: this machine has no intact journal of the run."),
        None => say!("\nNo transcript: gitreins keeps none."),
    }
    Ok(Exit::Yes)
}

fn transcript(store: &Store, run: &Run) -> Result<Option<Vec<Part>>> {
    let recording = store.recording(run).with_context(|| format!("the run {} has no transcript", run.id))?;
    Ok(recording.as_ref().map(gitreins_core::run::transcript::transcript))
}

fn field(name: &str, value: &str) {
    if !value.is_empty() {
        say!("{:<10}{}", format!("{name}:"), text::one_line(&secrets::redact(value)));
    }
}

fn print_head(run: &Run, label: Option<Label>) {
    let rest = text::one_line(&format!("{}: {}{}", run.task_id, run.task_title, report::remarks(run, label)));
    print::labelled(verdict::style(run.outcome), &format!("{} ", run.outcome), &rest);
    let (time, tool) = (run.time.format("%Y-%m-%d %H:%M:%S"), if run.ours { "" } else { ", by gitreins" });
    field("Run", &format!("{}, {time} UTC, through {}{tool}", run.id, run.entry_point));
    let uncommitted = if run.ours && !run.committed { " with uncommitted work" } else { "" };
    field("Commit", &format!("{}{uncommitted}", run.commit));
    field("Branch", &run.branch);
    field("Agent", run.agent.as_deref().unwrap_or_default());
    field("Request", run.request.as_deref().unwrap_or_default());
}

fn print_setting(record: &Record) {
    field("Base", record.trees.base.as_deref().unwrap_or_default());
    field("Policy", &record.policies.iter().map(|policy| policy.name.as_str()).collect::<Vec<_>>().join(" + "));
    record.arm.iter().for_each(|arm| field("Arm", &arm.name));
    record.model.iter().filter(|_| record.usage.turns > 0).for_each(|model| field("Model", &model.model));
    for (name, model) in &record.named_models {
        let Some(spent) = record.usage_by_model.get(name) else { continue };
        field(
            "Model",
            &format!("{} as {name}: {}, {} tokens", model.model, text::count(spent.turns, "turn"), spent.tokens()),
        );
    }
    field("Spent", &verdict::spending(&record.usage));
}

fn print_ending(record: &Record) {
    say!("");
    for (id, stage) in record.stages.as_object().into_iter().flatten() {
        field("Stage", &format!("{id} {}", if stage["passed"] == true { "passed" } else { "did not pass" }));
    }
    field("Summary", &record.summary);
    field("Cause", record.message.as_deref().unwrap_or_default());
    field("Next", record.next.as_deref().unwrap_or_default());
    record.shadows.iter().for_each(|shadow| say!("{}", verdict::shadow_line(shadow)));
}

fn print_old_summary(verdict: &Value) {
    verdict["summary"].as_str().iter().for_each(|summary| print_block("Summary", summary));
}

/// Each line is marked, so that no text can pose as a heading or a verdict.
pub(super) fn print_block(heading: &str, words: &str) {
    say!("");
    print::labelled(Style::new().bold(), &text::one_line(heading), "");
    let lines: Vec<_> = secrets::redact(words).lines().map(|line| format!("  | {line}")).collect();
    if !lines.is_empty() {
        say!("{}", lines.join("\n"));
    }
}
