//! The `replay` command.

use anyhow::{Context, Result, ensure};
use gitreins_core::policy::Member;
use gitreins_core::proof;
use gitreins_core::run::{Decision, Recording, Replayed};
use gitreins_core::run::{Replay, Rerun};
use gitreins_core::spent::Spent;
use gitreins_core::text;
use gitreins_git::{Change, Repo};
use gitreins_judge::Rerunner;
use gitreins_judge::policy::Runtime;
use gitreins_judge::policy::archive::Archive;
use gitreins_judge::policy::select::{PolicyFlags, PolicyLoader};
use gitreins_project::config::Config;
use gitreins_project::history::{Run, Store};
use gitreins_project::private;
use serde_json::{Value, json};

use super::{Exit, print, verdict};
use crate::cli::flags::PolicyArgs;
use crate::compare::words;
use crate::secrets;

const EXAMPLES: &str = "\
Without --policy, the policies that judged the run decide it again. A run cannot be replayed without its journal, \
after `prune` has dropped a tree that the policy reads, or if redaction changed its criteria.

--rerun and --trial run the journal's commands with today's ignored files. Use them only on runs whose code you would run.

Exit codes: 0 COMPLETE, 1 INCOMPLETE, 2 the run cannot be replayed, 3 UNOBTAINED or diverged.
With --trial: 0 it ends as it did, 1 it does not.

Examples:
  gitreins-host replay 3fa94c07
  gitreins-host replay 3fa94c07 --policy strict --set strict.retries=0
  gitreins-host replay 3fa94c07 --policy proven --rerun";

/// Decide a recorded run again, calling no model and storing nothing
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A run's id, or the start of it; `report` lists them
    run: String,

    #[command(flatten)]
    policy: PolicyArgs,

    /// Run the trials and commands that the recording lacks. A question that it lacks stays unanswered
    #[arg(long)]
    rerun: bool,

    /// Run just this trial of the run again, and print its output
    #[arg(long, value_name = "N", conflicts_with_all = ["rerun", "policies", "settings", "json"])]
    trial: Option<usize>,

    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

struct Report {
    run: Run,
    members: Vec<Member>,
    /// What the recorded run used.
    spent: Spent,
    replayed: Replayed,
}

pub fn run(args: Args) -> Result<Exit> {
    let repo = Repo::here()?;
    let config = Config::load(&repo)?;
    let store = Store::open(&repo, &config.history)?;
    let run = store.find(&args.run)?;
    let failed = format!("cannot replay the run {}", run.id);
    let missing = if run.ours { "its journal is not on this machine" } else { "gitreins recorded it, with no journal" };
    let recording = store.recording(&run).and_then(|found| found.context(missing)).context(failed.clone())?;
    let (change, redactor) = (store.change(&recording).context(failed.clone())?, secrets::redactor());
    let for_commands = private::redactor_for(&change, &config.history.path, &recording.start.task, &redactor)?;
    let rerunner = Rerunner::new(&change, &config, &for_commands, &print::note);
    if let Some(number) = args.trial {
        return run_trial(&recording, number, &rerunner).context(failed);
    }
    let members =
        members(&Runtime::new(Some(&repo))?, &args.policy.into(), &recording, &change).context(failed.clone())?;
    let rerun = args.rerun.then_some(&rerunner as &dyn Rerun);
    let replayed =
        Replay { recording: &recording, files: change, redactor: &redactor, rerun }.under(&members).context(failed)?;
    let replay = Report { run, members, spent: recording.spent(), replayed };
    if args.json {
        print::json(&replay.document())?;
    } else {
        replay.print();
    }
    Ok(replay.replayed.result.map_or(Exit::Undecided, |decision| decision.outcome().into()))
}

/// The named policies, or else the recorded ones with any new settings on top of their own.
fn members(runtime: &Runtime, flags: &PolicyFlags, recording: &Recording, change: &Change) -> Result<Vec<Member>> {
    let mut loader = PolicyLoader::new(runtime, &flags.settings);
    let members = if flags.policies.is_empty() {
        let mut recorded = Archive::new(runtime)
            .stack(change, &recording.start.policies)
            .context("its own policies are needed unless --policy names others")?;
        for member in &mut recorded {
            member.settings.extend(loader.settings_for(&member.policy.about.name));
        }
        recorded
    } else {
        loader.stack(&flags.policies)?
    };
    loader.finish().map(|()| members)
}

fn run_trial(recording: &Recording, number: usize, rerunner: &Rerunner) -> Result<Exit> {
    let found = number.checked_sub(1).and_then(|index| recording.trials().nth(index));
    let (sha256, trial, then) = found.with_context(|| format!("it has no trial {number}; `show` lists its trials"))?;
    ensure!(trial.sha256() == sha256, "trial {number} held something like a secret and is stored redacted");
    let now = rerunner.trial(trial)?;
    ensure!(now.method.is_some(), "trial {number} cannot run here: {}", now.output);
    super::show::print_block(&format!("$ {}", trial.command), &now.output);
    say!("\nIt {}. In the recorded run it {}.", proof::ending(now.exit_code), proof::ending(then.exit_code));
    Ok(if (now.exit_code == Some(0)) == (then.exit_code == Some(0)) { Exit::Yes } else { Exit::No })
}

impl Report {
    /// The turns, tokens and cost of the recording that `decision` did without.
    fn saved(&self, decision: &Decision) -> (u32, u64, Option<f64>) {
        let (recorded, used) = (&self.spent, &decision.spent);
        let cost = recorded.model.cost.map(|cost| cost - used.model.cost.unwrap_or(0.0));
        (recorded.turns.saturating_sub(used.turns), recorded.tokens().saturating_sub(used.tokens()), cost)
    }

    fn document(&self) -> Value {
        let decision = self.replayed.result.as_ref().ok();
        let stop = decision.and_then(|decision| decision.stop.as_ref());
        let saved = decision.map(|decision| self.saved(decision));
        json!({
            "run": self.run.id,
            "task_id": self.run.task_id,
            "policies": self.members.iter().map(Member::reference).collect::<Vec<_>>(),
            "recorded_outcome": self.run.outcome,
            "outcome": decision.map(Decision::outcome),
            "passed": decision.and_then(Decision::eval_passed).unwrap_or(false),
            "diverged": self.replayed.result.as_ref().err(),
            "reason": stop.map(|stop| &stop.reason),
            "message": stop.map(|stop| &stop.message),
            "items": decision.map_or(&[][..], |decision| &decision.items),
            "violations": decision.map_or(&[][..], |decision| &decision.violations),
            "rules": decision.map_or(&[][..], |decision| &decision.rules),
            "score": decision.and_then(|decision| decision.score),
            "prompt_differs": self.replayed.prompt_differs,
            "usage": decision.map(|decision| decision.spent),
            "saved": saved.map(|(turns, tokens, cost)| json!({"turns": turns, "tokens": tokens, "cost": cost})),
        })
    }

    fn print(&self) {
        let Run { id, task_id, task_title, outcome, .. } = &self.run;
        let names: Vec<_> = self.members.iter().map(|member| member.policy.label()).collect();
        say!("{}\n", text::one_line(&format!("{task_id}: {task_title} (run {id}, policy {})", names.join(" + "))));
        match &self.replayed.result {
            Ok(decision) => {
                verdict::print_in_full(decision);
                if let (turns @ 1.., tokens, cost) = self.saved(decision) {
                    let cost = cost.map(|cost| format!(", cost {cost:.4}")).unwrap_or_default();
                    let (turns, tokens) = (text::count(turns, "turn"), words::grouped(tokens));
                    say!("The replay ends {turns} earlier than the run, which would have saved {tokens} tokens{cost}.");
                }
            }
            Err(divergence) => {
                let rest = format!(": diverged at turn {}: {}", divergence.turn, text::one_line(&divergence.why));
                print::labelled(print::DOUBT, "NO OUTCOME", &rest);
                if divergence.needs_rerun {
                    say!("With --rerun, that is run.");
                }
            }
        }
        say!("The recorded outcome is {outcome}.");
        if self.replayed.prompt_differs {
            say!("The prompt differs from the recorded one; given this policy's own, the model may answer otherwise.");
        }
    }
}
