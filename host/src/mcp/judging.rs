//! The tools that start jobs and tell of them.

use anyhow::{Result, bail, ensure};
use gitreins_git::Repo;
use gitreins_judge::{Order, RunFlags, Target};
use gitreins_project::config::CapFlags;
use gitreins_project::tasks::Tasks;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::arguments::{Text, repo};
use super::call::{Call, Client, blocking};
use super::tasks::{self, Named};
use super::{Offer, ToolReply};
use crate::jobs::{Dispatched, Job, JobId, JobStatus, Launch, POLL, Store, log};

const ENTRY_POINT: &str = "mcp";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Evaluate {
    /// The task's id. The default is the one in progress, or else the branch with no task.
    id: Option<Text>,
    /// Answer with the verdict, which may take minutes, instead of a job.
    #[serde(default)]
    wait: bool,
    /// Stop after this many turns; -1 is no cap.
    max_iterations: Option<Text>,
    /// Stop after this long, such as 90s or 30m.
    max_time: Option<Text>,
    /// Cap the input tokens of the whole run, such as 200k.
    max_input_tokens: Option<Text>,
    /// Cap the output tokens of the whole run.
    max_output_tokens: Option<Text>,
    /// Cap the cost of the whole run, in the unit of the prices.
    max_cost: Option<Text>,
    /// The share of a turn that a tool call counts as.
    tool_call_weight: Option<Text>,
    /// Iterations, time, input and output tokens in one, such as 100/30m/200k/50k.
    eval_cap: Option<Text>,
    /// A folder in the repository. The default is the server's own.
    workdir: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EvaluateOwn {
    /// The task's id. The default is the one in progress, or else the branch with no task.
    id: Option<Text>,
    /// Answer with the verdict, or with the job if the run takes over 45 s.
    #[serde(default)]
    wait: bool,
    /// A folder in the repository. The default is the server's own.
    workdir: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Poll {
    /// The job's id.
    job_id: String,
}

impl Evaluate {
    fn caps(&self) -> CapFlags {
        let typed = |cap: &Option<Text>| cap.clone().map(|cap| cap.0).filter(|cap| !cap.trim().is_empty());
        CapFlags {
            max_iterations: typed(&self.max_iterations),
            max_time: typed(&self.max_time),
            max_input_tokens: typed(&self.max_input_tokens),
            max_output_tokens: typed(&self.max_output_tokens),
            max_cost: typed(&self.max_cost),
            tool_call_weight: typed(&self.tool_call_weight),
            eval_cap: typed(&self.eval_cap),
            ..CapFlags::default()
        }
    }
}

pub fn status(Poll { job_id }: Poll) -> Result<Value> {
    let store = Store::open()?;
    let job = store.find(&job_id)?;
    // The answer holds even if the store cannot be written.
    let _ = store.bury(&job);
    Ok(job.document())
}

pub async fn evaluate(arguments: Evaluate, call: Call) -> Result<ToolReply> {
    let flags = RunFlags { caps: arguments.caps(), ..RunFlags::default() };
    let Evaluate { id, wait, workdir, .. } = arguments;
    judge(EvaluateOwn { id, wait, workdir }, flags, call).await
}

/// `judge.evaluate` for the agent that is judged, which has no say in the caps.
pub async fn evaluate_own(arguments: EvaluateOwn, call: Call) -> Result<ToolReply> {
    judge(arguments, RunFlags::default(), call).await
}

async fn judge(EvaluateOwn { id, wait, workdir }: EvaluateOwn, flags: RunFlags, call: Call) -> Result<ToolReply> {
    let (repo, target) = blocking(move || {
        let repo = repo(workdir.as_deref())?;
        let target = id.map_or_else(|| Target::unnamed(&repo), |Text(id)| Ok(Target::Task(id)))?;
        Ok((repo, target))
    })
    .await?;
    let id = target.id().to_owned();
    let job = dispatch(&repo, Order::new(target, flags, ENTRY_POINT), &call).await?;
    let poll = call.client.offer.name("judge.status");
    let answer = json!({"task_id": id, "workdir": repo.root.to_string_lossy()});
    match (wait, job.is_new) {
        (false, _) => Ok(ToolReply::Done(with_job(answer, &job))),
        (true, true) => Ok(await_verdict(&job.id, call.step_aside()).await?.unwrap_or_else(|| {
            let mut answer = with_job(answer, &job);
            answer["note"] =
                json!(format!("There is no verdict yet. Poll {poll}, and leave the files alone until then."));
            ToolReply::Done(answer)
        })),
        // That job's verdict is on the work as it was then, and must not pass for one on the work as it is.
        (true, false) => {
            let mut answer = with_job(answer, &job);
            answer["error"] = json!(format!("task {id} is already being judged by {}; poll {poll}", job.id));
            Ok(ToolReply::Failed(answer))
        }
    }
}

pub async fn complete(Named { id: Text(id), workdir }: Named, call: Call) -> Result<ToolReply> {
    let (repo, task) = blocking(move || {
        let repo = repo(workdir.as_deref())?;
        let tasks = Tasks::new(&repo);
        let task = tasks.require(&id)?;
        let open = tasks.open_dependencies(&task)?;
        ensure!(open.is_empty(), "task {id} depends on {}, not yet complete; finish that first", open.join(", "));
        Ok((repo, task))
    })
    .await?;
    let order = Order { complete: true, ..Order::new(Target::Task(task.id.clone()), RunFlags::default(), ENTRY_POINT) };
    let job = dispatch(&repo, order, &call).await?;
    let note = "The task becomes complete if this job passes. Poll judge.status, and leave the files alone until then.";
    Ok(ToolReply::Done(with_job(json!({"task": tasks::document(&task), "note": call.client.offer.spell(note)}), &job)))
}

fn with_job(mut answer: Value, job: &Dispatched) -> Value {
    answer["job_id"] = json!(job.id);
    answer["status"] = json!(JobStatus::Running);
    answer["already_running"] = json!(!job.is_new);
    answer["warnings"] = json!(job.warnings);
    answer
}

async fn dispatch(repo: &Repo, order: Order, call: &Call) -> Result<Dispatched> {
    ensure!(!call.client.has_cancelled(), "the call was cancelled");
    let order = Order { as_started: call.client.offer == Offer::JudgeOnly, ..order };
    let mut launch = Launch::new()?;
    launch.command.current_dir(&repo.root);
    call.settings.apply(&mut launch);
    let job = blocking(move || launch.dispatch(order)).await?;
    if job.is_new && call.client.has_cancelled() {
        let store = Store::open()?;
        store.cancel(&store.load(&job.id)?)?;
    }
    Ok(job)
}

/// `None` if the client should wait no longer. The job then goes on.
async fn await_verdict(id: &JobId, mut client: Client) -> Result<Option<ToolReply>> {
    let store = Store::open()?;
    let mut log = log::Reader::open(&store, id);
    loop {
        let job = store.load(id)?;
        while let Some(line) = log.as_mut().and_then(log::Reader::next_line) {
            client.tell(&format!("{id}: {}", log::words(&line).unwrap_or(&line))).await;
        }
        if job.status != JobStatus::Running {
            return Ok(Some(verdict(job)));
        }
        if client.has_waited_enough() {
            return Ok(None);
        }
        client.keep_awake().await;
        if tokio::time::timeout(POLL, client.given_up()).await.is_ok() {
            if client.has_cancelled() {
                store.cancel(&job)?;
            }
            bail!("the call ended before {id} did");
        }
    }
}

/// A failing verdict is an answer. The want of one is an error, which keeps the findings so far.
fn verdict(job: Job) -> ToolReply {
    if job.status == JobStatus::Complete {
        return ToolReply::Done(job.result);
    }
    let Job { id, task_id, workdir, result, error, reason, .. } = job;
    let mut answer = if result.is_object() { result } else { json!({"task_id": task_id, "workdir": workdir}) };
    answer["passed"] = json!(false);
    answer["job_id"] = json!(id);
    answer["reason"] = json!(reason);
    answer["error"] = json!(error);
    ToolReply::Failed(answer)
}
