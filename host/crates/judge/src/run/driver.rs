//! Carries out the machine's requests in the real world, and journals each result before it takes effect.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use anyhow::Result;
use gitreins_core::check::Eval;
use gitreins_core::finding::Outcome;
use gitreins_core::model::{DEFAULT_MODEL, Message};
use gitreins_core::question::Question;
use gitreins_core::redact;
use gitreins_core::run::{Closing, Entry, Event, Request, TurnSetup};
use gitreins_core::stop::Stop;
use gitreins_core::tool::{ToolCall, ToolResult, ToolState};
use gitreins_core::trial::Trial;
use gitreins_git::MAX_PATHS;
use gitreins_llm::{Prompt, Report};
use gitreins_project::history::attempts;

use super::alarm::Alarm;
use super::journal::Journal;
use super::models::{Models, NoReply};
use super::{Observer, Prepared};
use crate::checks::Context;
use crate::tools::{Dispatched, FileTools};
use crate::workspace::Workspace;

/// How often a trial that is still running says so.
const TRIAL_PROGRESS: Duration = Duration::from_secs(10);
const RUNS_FOR_AN_ESTIMATE: usize = 3;

pub(super) struct Driver<'a> {
    run: &'a mut Prepared,
    journal: &'a mut Journal,
    observer: &'a dyn Observer,
    alarm: Alarm,
    /// When the run would have begun, had it never been killed.
    began: Instant,
    models: Models,
    files: FileTools,
    /// The commands that have passed for criteria.
    passed: Vec<String>,
    /// The files that the user's commands had left when they were last listed.
    created: Vec<String>,
    expected_trials: Option<u32>,
    /// A failure of this machine, which ends the run at the next request.
    trouble: RefCell<Option<Stop>>,
}

impl<'a> Driver<'a> {
    pub fn new(run: &'a mut Prepared, journal: &'a mut Journal, observer: &'a dyn Observer) -> Result<Self> {
        let now = Instant::now();
        let began = now.checked_sub(Duration::from_millis(run.machine.spent().elapsed_ms)).unwrap_or(now);
        Ok(Self {
            alarm: Alarm::set(began, run.start.caps.max_time_ms)?,
            models: Models::default(),
            files: FileTools::new(&run.change, &run.redactor),
            passed: Vec::new(),
            created: Vec::new(),
            expected_trials: None,
            trouble: RefCell::default(),
            run,
            journal,
            observer,
            began,
        })
    }

    /// Takes the machine to its end. Whatever fails on the way becomes the run's reason for stopping.
    pub async fn drive(mut self) -> Result<()> {
        loop {
            let request = self.run.machine.request().clone();
            let halt = self.alarm.check().await.or_else(|| self.trouble.borrow().clone());
            let (event, ran_commands) = match (request, halt) {
                (Request::Done, _) => return Ok(()),
                (Request::Close, _) => (Event::Closed(self.close().await), true),
                (_, Some(stop)) => (Event::Halted(stop), false),
                (request, None) => {
                    let runs = matches!(request, Request::Open | Request::Command(_));
                    (self.perform(request).await.unwrap_or_else(|error| Event::Halted(host_error(&error))), runs)
                }
            };
            self.record(event, ran_commands)?;
        }
    }

    fn record(&mut self, event: Event, ran_commands: bool) -> Result<()> {
        let Report { discarded, warnings } = self.models.take_report();
        let syntax = self.run.machine.take_syntax_answers();
        let mut entry = Entry { discarded, warnings, syntax, ..Entry::at(0, event) };
        if ran_commands {
            let altered = self.run.workspace.altered();
            entry.altered = self.or_trouble(altered);
        }
        // A command that was left running may write a file at any time before the findings are read.
        let lists_files = match &entry.event {
            Event::Replied { reply, .. } => reply.calls.is_empty(),
            Event::Halted(_) => true,
            Event::Closed(_) => false,
            _ => ran_commands,
        };
        if lists_files {
            self.created = self.or_trouble(self.run.workspace.created());
        }
        if lists_files || matches!(&entry.event, Event::Answered(answer) if answer.state == ToolState::OtherTree) {
            let present = self.run.workspace.model.created().chain(self.created.iter().cloned()).collect();
            (entry.created, entry.removed) = self.run.machine.files_unlike(present);
        }
        if let Event::Closed(closing) = &mut entry.event {
            closing.halt = self.trouble.borrow().clone().or(self.alarm.rung.clone());
        }
        entry.ms = self.began.elapsed().as_millis() as u64;
        let written = self.journal.append(&entry);
        self.or_trouble(written);
        self.run.machine.apply(&entry)
    }

    fn or_trouble<T: Default>(&self, result: Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.trouble.borrow_mut().get_or_insert(host_error(&error));
            T::default()
        })
    }

    fn tell(&self, doing: &str) {
        self.observer.progress(doing, &self.run.machine.spent(), &self.run.start.caps);
    }

    async fn perform(&mut self, request: Request) -> Result<Event> {
        Ok(match request {
            Request::Open => {
                if self.run.gate.has_commands() {
                    self.run.workspace.watch()?;
                }
                let (run, observer) = (&*self.run, self.observer);
                let on_check =
                    |id: &str| observer.progress(&format!("check {id}"), &run.machine.spent(), &run.start.caps);
                let context = context(run, &on_check);
                Event::Opened(self.alarm.guard(|| run.workspace.shell.interrupt(), run.gate.open(&context)).await?)
            }
            Request::Command(command) => {
                let answer = self.command(&command).await?;
                self.passed.extend((answer.exit_code == Some(0)).then(|| command.clone()));
                Event::Ran { answer, command }
            }
            Request::Trial(trial) => self.trial(trial).await?,
            Request::Question { question, model, reply_tokens } => {
                self.question(question, &model, reply_tokens).await?
            }
            Request::Turn(setup) => self.turn(setup).await?,
            Request::Tool(Ok(call)) => Event::Answered(self.tool(call).await?),
            Request::Tool(Err(mistake)) => Event::Answered(ToolResult::new(ToolState::Error, mistake)),
            Request::Answer(answer) => Event::Answered(answer),
            Request::Refuse(message) => Event::Answered(ToolResult::new(ToolState::Refused, message)),
            Request::Close | Request::Done => unreachable!("`drive` handles the last two requests"),
        })
    }

    async fn command(&mut self, command: &str) -> Result<ToolResult> {
        self.tell(&format!("run_command {command}"));
        self.run.workspace.watch()?;
        let env = [self.run.gate.judged_change(&self.run.change)];
        let (shell, limit) = (&self.run.workspace.shell, self.run.config.command_timeout);
        Ok(self.alarm.guard(|| shell.interrupt(), shell.run(command, &env, limit)).await?.into())
    }

    async fn models_command(&mut self, command: &str) -> Result<ToolResult> {
        self.tell(&format!("run_command {command}"));
        // The user's edits show through an overlay, so the run's last audit must find them.
        self.run.workspace.watch()?;
        let env = [self.run.gate.judged_change(&self.run.change)];
        let Workspace { model, trials, .. } = &mut self.run.workspace;
        self.alarm.guard(|| trials.interrupt(), model.run(trials, command, &env, self.run.config.command_timeout)).await
    }

    /// One that a signal or the time cap cuts short has no result, so no policy can take it for a failure.
    async fn trial(&mut self, trial: Trial) -> Result<Event> {
        self.run.workspace.make_way_for_a_trial().await;
        let (run, observer, began) = (&*self.run, self.observer, Instant::now());
        let number = run.machine.decision().trials + 1;
        let expected = *self.expected_trials.get_or_insert_with(|| expected_trials(run));
        let report = async {
            let heading = match expected.saturating_sub(number) {
                0 => format!("trial {number}: {}", trial.purpose),
                more => format!("trial {number}, about {more} more to come: {}", trial.purpose),
            };
            let mut doing = heading.clone();
            loop {
                observer.progress(&doing, &run.machine.spent(), &run.start.caps);
                tokio::time::sleep(TRIAL_PROGRESS).await;
                doing = format!("{heading} ({} s)", began.elapsed().as_secs());
            }
        };
        let running = run.workspace.trials.run(&trial, run.config.command_timeout);
        let result = tokio::select! {
            biased;
            () = report => unreachable!("the reports never end"),
            result = self.alarm.guard(|| run.workspace.trials.interrupt(), running) => result?,
        };
        Ok(match self.alarm.rung.clone() {
            Some(stop) => Event::Halted(stop),
            None => Event::Tried { sha256: trial.sha256(), trial, result },
        })
    }

    async fn tool(&mut self, call: ToolCall) -> Result<ToolResult> {
        call.lookup().iter().for_each(|doing| self.tell(doing));
        match self.files.dispatch(call)? {
            Dispatched::Answered(answer) => Ok(answer),
            // Before this process has asked the model anything, the call comes from a journal, which is redacted.
            Dispatched::Command(command) if !self.models.were_asked() && command.contains(redact::MARK) => {
                Ok(ToolResult::new(ToolState::Lost, "the run was interrupted before this command; send it again"))
            }
            Dispatched::Command(command) => self.models_command(&command).await,
        }
    }

    async fn turn(&mut self, setup: TurnSetup) -> Result<Event> {
        self.tell("waiting for the model");
        let (system, messages, tools, schema) = self.run.machine.conversation();
        let schema = schema.filter(|_| setup.constrained);
        let prompt = Prompt { system, messages, tools, reply_tokens: setup.reply_tokens, schema };
        let model = setup.model.as_deref().unwrap_or(DEFAULT_MODEL);
        Ok(match self.models.ask(self.run, &mut self.alarm, self.observer, model, &prompt).await? {
            Ok(reply) => Event::Replied { setup, reply },
            Err(NoReply::Overflow(window)) => Event::Overflowed { window },
            Err(NoReply::Halt(stop)) => Event::Halted(stop),
        })
    }

    async fn question(&mut self, question: Question, model: &str, reply_tokens: u64) -> Result<Event> {
        self.tell(&format!("asking the model: {}", question.purpose));
        let system = &self.run.redactor.text(&question.system);
        let messages = &[Message::User(self.run.redactor.text(&question.prompt).into())];
        let prompt = Prompt { system, messages, tools: &[], reply_tokens, schema: question.schema.as_ref() };
        let reply = match self.models.ask(self.run, &mut self.alarm, self.observer, model, &prompt).await? {
            Ok(reply) => Some(reply),
            Err(NoReply::Overflow(_)) => None,
            Err(NoReply::Halt(stop)) => return Ok(Event::Halted(stop)),
        };
        Ok(Event::Asked { sha256: question.sha256(), question, reply })
    }

    /// Rules out a pass that may rest on the working tree's code in place of the judged tree's.
    async fn confirm_the_tree(&mut self) -> Result<()> {
        let run = &*self.run;
        let decision = run.machine.decision();
        if decision.outcome() != Outcome::Complete {
            return Ok(());
        }
        let control = run.workspace.doubt(&decision.checks, &self.passed, run.config.command_timeout);
        if let Some(stop) = self.alarm.guard(|| run.workspace.trials.interrupt(), control).await? {
            self.trouble.borrow_mut().get_or_insert(stop);
        }
        Ok(())
    }

    async fn close(&mut self) -> Closing {
        self.run.workspace.model.close().await;
        let confirmed = self.confirm_the_tree().await;
        self.or_trouble(confirmed);
        if self.run.start.later_steps {
            let watched = self.run.workspace.watch();
            self.or_trouble(watched);
        }
        let (run, observer) = (&*self.run, self.observer);
        let decision = run.machine.decision();
        if decision.outcome() == Outcome::Complete
            && let Some(stop) = self.or_trouble(run.shaped_by_a_lowered_cap(self.journal.bytes()))
        {
            self.trouble.borrow_mut().get_or_insert(stop);
        }
        let eval_passed = decision.eval_passed().filter(|_| self.trouble.borrow().is_none());
        let eval = eval_passed.map(|_| Eval::from(&decision));
        let on_check = |id: &str| observer.progress(&format!("check {id}"), &decision.spent, &run.start.caps);
        let context = context(run, &on_check);
        let later = run.gate.close(&context, run.machine.opening(), eval.as_ref());
        let checks = self.alarm.guard(|| run.workspace.shell.interrupt(), later).await;
        run.workspace.shell.close().await;
        let mut created = self.or_trouble(run.workspace.created());
        created.truncate(MAX_PATHS);
        Closing { eval_passed, checks: self.or_trouble(checks), created, halt: None }
    }
}

/// Policies ask for one trial at a time, so the task's last run with trials is the estimate of how many there will be.
fn expected_trials(run: &Prepared) -> u32 {
    let earlier = attempts::records(run.change.repo(), &run.config.history, &run.start.task.id);
    earlier.take(RUNS_FOR_AN_ESTIMATE).map(|record| record.trials).find(|&trials| trials > 0).unwrap_or_default()
}

fn host_error(error: &anyhow::Error) -> Stop {
    Stop::new(Stop::HOST_ERROR, format!("{error:#}"))
}

fn context<'a>(run: &'a Prepared, on_check: &'a dyn Fn(&str)) -> Context<'a> {
    let task = &run.start.task;
    Context {
        shell: &run.workspace.shell,
        change: &run.change,
        task_id: &task.id,
        title: &task.title,
        criteria: &task.criteria,
        caps: &run.start.caps,
        skip_eval: run.start.guards_only,
        failing_at_base: run.order.target.turn().map_or(&[], |turn| &turn.failing_at_base),
        command_timeout: run.config.command_timeout,
        on_check,
    }
}
