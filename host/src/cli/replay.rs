//! The `replay` command.

use anyhow::{Context, Result};
use gitreins_core::policy::Member;
use gitreins_core::run::{Decision, Recording, Replayed};
use gitreins_core::spent::Spent;
use gitreins_core::text;
use gitreins_runtime::config::Config;
use gitreins_runtime::git::{Change, Repo};
use gitreins_runtime::history::{Run, Store};
use gitreins_runtime::policy::Runtime;
use gitreins_runtime::policy::archive::Archive;
use gitreins_runtime::policy::select::{PolicyFlags, PolicyLoader};
use serde_json::{Value, json};

use super::{Exit, print, verdict};
use crate::cli::flags::PolicyArgs;
use crate::compare::words;

const EXAMPLES: &str = "\
Without --policy, the policies that judged the run decide it again.

Exit codes: 0 COMPLETE, 1 INCOMPLETE, 2 the run cannot be replayed, 3 UNOBTAINED or diverged.

Examples:
  gitreins-host replay 3fa94c07
  gitreins-host replay 3fa94c07 --policy strict --set strict.retries=0";

/// Decide a recorded run again, calling no model and no command, and storing nothing
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A run's id, or the start of it; `report` lists them
    run: String,

    #[command(flatten)]
    policy: PolicyArgs,

    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

struct Replay {
    run: Run,
    members: Vec<Member>,
    /// What the recorded run used.
    spent: Spent,
    replayed: Replayed,
}

pub fn run(args: Args) -> Result<Exit> {
    let repo = Repo::here()?;
    let store = Store::open(&repo, &Config::load(&repo)?.history)?;
    let run = store.find(&args.run)?;
    let failed = format!("cannot replay the run {}", run.id);
    let replay = Replay::of(&repo, &store, run, &args.policy.into()).context(failed)?;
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

impl Replay {
    fn of(repo: &Repo, store: &Store, run: Run, flags: &PolicyFlags) -> Result<Self> {
        let missing =
            if run.ours { "its journal is not on this machine" } else { "gitreins recorded it, with no journal" };
        let recording = store.recording(&run)?.context(missing)?;
        let change = store.change(&recording)?;
        let members = members(&Runtime::new(Some(repo))?, flags, &recording, &change)?;
        let replayed = gitreins_core::run::Replay {
            recording: &recording,
            files: change,
            redactor: &crate::secrets::redactor(),
            rerun: None,
        }
        .under(&members)?;
        Ok(Self { run, members, spent: recording.spent(), replayed })
    }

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
                verdict::print_decision(decision);
                if let (turns @ 1.., tokens, cost) = self.saved(decision) {
                    let cost = cost.map(|cost| format!(", cost {cost:.4}")).unwrap_or_default();
                    let (turns, tokens) = (text::count(turns, "turn"), words::grouped(tokens));
                    say!("It ends {turns} earlier, which would have saved {tokens} tokens{cost}.");
                }
            }
            Err(divergence) => {
                let rest = format!(": diverged at turn {}: {}", divergence.turn, text::one_line(&divergence.why));
                print::labelled(print::DOUBT, "NO OUTCOME", &rest);
            }
        }
        say!("The recorded outcome is {outcome}.");
        if self.replayed.prompt_differs {
            say!("The prompt differs from the recorded one; given this policy's own, the model may answer otherwise.");
        }
    }
}
