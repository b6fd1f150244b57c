//! The flags that shape a run.

use gitreins_judge::RunFlags;
use gitreins_judge::checks::Scope;
use gitreins_judge::policy::select::{CandidateFlags, PolicyFlags};
use gitreins_project::config::CapFlags;
use gitreins_sandbox::shell::{Isolation, Mode};

use super::names;

#[derive(Clone, clap::Args)]
#[command(about = None, long_about = None)]
pub struct RunArgs {
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    candidates: CandidateArgs,

    /// Judge the change since this commit. `main...`, with the dots, is where your branch left main [default: the commit at `task start`; with no task and no criteria, where the branch left its upstream; else HEAD, or its parent if nothing is uncommitted]
    #[arg(long, value_name = "REV")]
    base: Option<String>,

    /// Judge this commit in a disposable checkout, not the working tree
    #[arg(long, value_name = "REV", conflicts_with = "scope")]
    rev: Option<String>,

    /// Which changes are judged [default: working-tree]
    #[arg(long, value_parser = names::scope())]
    scope: Option<Scope>,

    /// Take the pinned policies, guards and pipeline from the change itself, not from the base
    #[arg(long)]
    trust_worktree: bool,

    /// Run the guards only. No criterion is judged, so this is never a pass
    #[arg(long)]
    skip_tier2: bool,

    #[command(flatten)]
    isolation: IsolationArgs,
    /// Let the model's commands use the network, as `evaluator.model_network` in the base's config does
    #[arg(long, conflicts_with = "no_network")]
    model_network: bool,
    #[command(flatten)]
    caps: CapArgs,
}

#[derive(Clone, clap::Args)]
#[command(about = None, long_about = None)]
pub struct PolicyArgs {
    /// A bundled policy or a component file. Repeat it to stack policies; the strictest answer wins
    #[arg(long = "policy", value_name = "NAME|FILE")]
    pub policies: Vec<String>,

    /// A setting for the policy of that name. VALUE is JSON, or else text
    #[arg(long = "set", value_name = "NAME.KEY=VALUE")]
    pub settings: Vec<String>,
}

#[derive(Clone, clap::Args)]
#[command(about = None, long_about = None)]
struct CandidateArgs {
    /// Record what this policy would have decided, without letting it affect the run
    #[arg(long, value_name = "NAME|FILE")]
    shadow: Vec<String>,

    /// Add one of these policies, chosen by the task's id. NAME:3 gives an arm a weight
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    ab: Vec<String>,
}

#[derive(Clone, clap::Args)]
#[command(about = None, long_about = None)]
pub struct IsolationArgs {
    /// Limit where commands may write and read [default: auto] [env: GITREINS_SANDBOX]
    #[arg(long, value_name = "MODE", value_parser = names::sandbox())]
    sandbox: Option<Mode>,
    /// Keep commands off the network, or refuse to run [env: GITREINS_NO_NETWORK]
    #[arg(long)]
    no_network: bool,
}

#[derive(Clone, clap::Args)]
#[command(about = None, long_about = None)]
struct CapArgs {
    /// Stop after this many turns; a tool call counts as a fraction of one (-1: no cap)
    #[arg(long, value_name = "N", allow_hyphen_values = true, help_heading = "Caps")]
    max_iterations: Option<String>,
    /// Stop after this long, such as 90s, 30m or 1h30m
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, help_heading = "Caps")]
    max_time: Option<String>,
    /// Cap the input tokens of the whole run, such as 200k or 1.5M
    #[arg(long, value_name = "TOKENS", allow_hyphen_values = true, help_heading = "Caps")]
    max_input_tokens: Option<String>,
    /// Cap the output tokens of the whole run
    #[arg(long, value_name = "TOKENS", allow_hyphen_values = true, help_heading = "Caps")]
    max_output_tokens: Option<String>,
    /// Cap the cost of the whole run, in the unit of the prices
    #[arg(long, value_name = "AMOUNT", allow_hyphen_values = true, help_heading = "Caps")]
    max_cost: Option<String>,
    /// Keep each prompt under this size
    #[arg(long, value_name = "TOKENS", allow_hyphen_values = true, help_heading = "Caps")]
    max_prompt_tokens: Option<String>,
    /// The share of a turn that a tool call counts as
    #[arg(long, value_name = "N", allow_hyphen_values = true, help_heading = "Caps")]
    tool_call_weight: Option<String>,
    /// Iterations, time, input and output tokens in one, such as 100/30m/200k/50k
    #[arg(long, value_name = "CAPS", allow_hyphen_values = true, help_heading = "Caps")]
    eval_cap: Option<String>,
}

impl From<RunArgs> for RunFlags {
    fn from(args: RunArgs) -> Self {
        let RunArgs {
            policy,
            candidates,
            base,
            rev,
            scope,
            trust_worktree,
            skip_tier2,
            isolation,
            model_network,
            caps,
        } = args;
        let candidates = CandidateFlags { shadow: candidates.shadow, ab: candidates.ab };
        let (policy, isolation, caps) = (policy.into(), Isolation { model_network, ..isolation.into() }, caps.into());
        Self { policy, candidates, base, rev, scope, trust_worktree, skip_tier2, isolation, caps }
    }
}

impl From<PolicyArgs> for PolicyFlags {
    fn from(PolicyArgs { policies, settings }: PolicyArgs) -> Self {
        Self { policies, settings }
    }
}

impl From<IsolationArgs> for Isolation {
    fn from(IsolationArgs { sandbox, no_network }: IsolationArgs) -> Self {
        Self { sandbox, no_network, model_network: false }
    }
}

impl From<CapArgs> for CapFlags {
    fn from(args: CapArgs) -> Self {
        Self {
            max_iterations: args.max_iterations,
            max_time: args.max_time,
            max_input_tokens: args.max_input_tokens,
            max_output_tokens: args.max_output_tokens,
            max_cost: args.max_cost,
            max_prompt_tokens: args.max_prompt_tokens,
            tool_call_weight: args.tool_call_weight,
            eval_cap: args.eval_cap,
        }
    }
}
