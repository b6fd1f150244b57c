//! Judges each form with each contender, within a total cap. What is stored already is not judged again.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use gitreins_core::caps::Caps;
use gitreins_core::digest;
use gitreins_core::model::{DEFAULT_MODEL, Usage};
use gitreins_core::stored::label::Label;
use gitreins_git::{Change, Objects};
use gitreins_judge::Exercise;
use gitreins_system::disk;

use super::results::{Answer, Results, TOTAL_CAP};
use super::{Contender, Form, Setting, Task};
use crate::secrets;

/// The estimate for a judge with no stored run: so many requests, each with the prompt and tools, the task and the diff.
const REQUESTS: u64 = 3;
const PROMPT_TOKENS: u64 = 2_000;
const OUTPUT_TOKENS: u64 = 800;
const BYTES_PER_TOKEN: u64 = 3;
/// A prompt shows no more of a diff.
const MAX_DIFF_BYTES: u64 = 32_000;
/// Where no cap on tokens is given, it is this many times the estimate.
const HEADROOM: u64 = 10;
/// So many runs in a row that a server or this machine ends say that the rest would end so too.
const MAX_MISHAPS: usize = 2;

/// An amount of spend. The cost is unknown for a model with no prices.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub tokens: u64,
    pub cost: Option<f64>,
}

struct Run<'a> {
    contender: &'a Contender,
    form: &'a Form,
    label: Label,
    estimate: Usage,
}

pub struct Session<'a> {
    setting: &'a Setting<'a>,
    /// The runs that count so far.
    answers: Vec<Answer>,
    ahead: Vec<Run<'a>>,
    /// With that of earlier starts, so that a kill does not renew the cap.
    spent: Usage,
    /// The file that says when an unfinished `--again` began.
    again_since: Option<PathBuf>,
}

fn tokens(usage: &Usage) -> u64 {
    usage.input_tokens.saturating_add(usage.output_tokens)
}

impl<'a> Session<'a> {
    /// With `again`, only runs since the first unfinished start with that flag stand in for new ones.
    pub fn plan(setting: &'a Setting, tasks: &'a [Task], contenders: &'a [Contender], again: bool) -> Result<Self> {
        let stored = Answer::all_stored(setting.repo, setting.config, setting.observer)?;
        let again_since = again.then(|| setting.repo.state_dir().join("calibrate/again"));
        let since = again_since.as_deref().map(noted_time).transpose()?.unwrap_or_default();
        let mut session =
            Self { setting, answers: Vec::new(), ahead: Vec::new(), spent: Usage::default(), again_since };
        for task in tasks {
            // By their trees, so that the order tells a model nothing of the labels.
            let mut forms: Vec<&Form> = task.forms.iter().collect();
            forms.sort_by_key(|form| &form.trees.tree);
            for (form, contender) in forms.into_iter().flat_map(|form| contenders.iter().map(move |it| (form, it))) {
                let is_this_run =
                    |it: &&Answer| it.started_at >= since && it.judge == contender.identity && it.is_of(form);
                let earlier: Vec<&Answer> = stored.iter().filter(is_this_run).collect();
                let corrected = stored.iter().find(|it| it.is_corrected && it.is_of(form));
                let label = corrected.map_or(form.label, |it| it.label);
                let done = earlier.iter().find(|answer| answer.mishap.is_none());
                let paid = earlier.iter().filter(|answer| answer.mishap.is_some()).chain(done);
                session.spent = paid.fold(session.spent, |sum, answer| sum.plus(&answer.usage));
                match done {
                    Some(&answer) => session.answers.push(Answer::labelled(answer, label)),
                    None => session.ahead.push(Run {
                        contender,
                        form,
                        label,
                        estimate: estimate(setting, contender, form, &stored)?,
                    }),
                }
            }
        }
        Ok(session)
    }

    /// How many runs are stored already, and how many are left.
    pub fn counts(&self) -> (usize, usize) {
        (self.answers.len(), self.ahead.len())
    }

    /// Of the runs that are left.
    pub fn estimate(&self) -> Totals {
        let sum = self.ahead.iter().fold(Usage::default(), |sum, run| sum.plus(&run.estimate));
        Totals {
            tokens: tokens(&sum),
            cost: sum.cost.filter(|_| self.ahead.iter().all(|run| run.estimate.cost.is_some())),
        }
    }

    /// The cap on tokens where none is given.
    pub fn usual_cap(&self) -> u64 {
        tokens(&self.spent).saturating_add(self.estimate().tokens.saturating_mul(HEADROOM))
    }

    /// The results so far, which say why if runs are left.
    pub fn judge(mut self, contenders: &[Contender], cap: Totals) -> Results {
        let (total, mut mishaps, mut stop) = (self.answers.len() + self.ahead.len(), 0, None);
        for run in std::mem::take(&mut self.ahead) {
            if let Some(why) = self.why_not(&run, cap) {
                stop = Some(why);
                break;
            }
            let answer = match self.judge_one(&run, cap) {
                Ok(answer) => answer,
                Err(error) => {
                    stop = Some(format!("{}: {error:#}", run.form.subject.id));
                    break;
                }
            };
            self.spent = self.spent.plus(&answer.usage);
            let form = if answer.label == Label::Pass { "right" } else { "wrong" };
            let result = answer.mishap.clone().unwrap_or_else(|| answer.outcome.to_string());
            let (number, name) = (self.answers.len() + 1, run.contender.identity.name());
            (self.setting.tell)(&format!("[{number}/{total}] {} ({form}), {name}: {result}", answer.task_id));
            mishaps = if answer.mishap.is_some() { mishaps + 1 } else { 0 };
            let is_unpriced = cap.cost.is_some() && answer.usage.cost.is_none() && tokens(&answer.usage) > 0;
            match answer.mishap {
                Some(why) => stop = Some(why),
                None => self.answers.push(answer),
            }
            if is_unpriced {
                stop = Some(format!("--max-cost cannot hold, since {name} has no prices; give them under `usage`"));
            }
            if is_unpriced || mishaps == MAX_MISHAPS {
                break;
            }
        }
        let left = total - self.answers.len();
        self.again_since.iter().filter(|_| left == 0).for_each(|note| drop(fs::remove_file(note)));
        let judges = contenders.iter().map(|contender| contender.identity.clone());
        Results::of(judges, self.answers, stop.filter(|_| left > 0).map(|why| (left, why)))
    }

    /// A run with less than twice what it is likely to need might be hurried, and so be no fair measure.
    fn why_not(&self, run: &Run, cap: Totals) -> Option<String> {
        let after = self.spent.plus(&run.estimate).plus(&run.estimate);
        if self.setting.signals.have_come() {
            Some("it was interrupted".into())
        } else if tokens(&after) > cap.tokens {
            Some(format!("the next run might pass the cap of {} tokens; raise --max-tokens", cap.tokens))
        } else {
            let cap = cap.cost.filter(|&cap| after.cost.is_some_and(|cost| cost > cap))?;
            Some(format!("the next run might pass the cost cap of {cap}; raise --max-cost"))
        }
    }

    fn judge_one(&self, Run { contender, form, label, .. }: &Run, cap: Totals) -> Result<Answer> {
        let Setting { repo, config, runtime, flags, observer, .. } = *self.setting;
        let mut config = form.config.as_ref().unwrap_or(config).clone();
        config.prices = contender.prices.clone();
        let (subject, trees, endpoints) = (form.subject.clone(), form.trees.clone(), contender.endpoints.clone());
        let key = digest::sha256(serde_json::to_string(&(&subject.id, &trees.tree, &contender.identity))?);
        let exercise = Exercise { repo, config, runtime, flags, subject, trees, stack: &contender.stack, endpoints };
        let left = Totals {
            tokens: cap.tokens.saturating_sub(tokens(&self.spent)),
            cost: cap.cost.map(|cap| cap - self.spent.cost.unwrap_or_default()),
        };
        let judged = exercise.judge(*label, &key, |caps| lower(caps, left), &secrets::redactor(), observer)?;
        Ok(Answer::of(&judged.record, *label))
    }
}

/// The time in `file`, which is now if there was no such file.
fn noted_time(file: &Path) -> Result<String> {
    fs::read_to_string(file).or_else(|_| {
        let now = chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Micros, true);
        disk::write_atomic(file, now.as_bytes()).map(|()| now)
    })
}

/// Keeps one run within what is `left` of the total. A fifth of the tokens at most may be output.
fn lower(caps: &mut Caps, left: Totals) {
    fn lower_to<T: PartialOrd + Copy>(cap: &mut Option<T>, most: Option<T>) -> bool {
        let is_lower = most.is_some_and(|most| cap.is_none_or(|cap| most < cap));
        *cap = if is_lower { most } else { *cap };
        is_lower
    }
    let output = lower_to(&mut caps.max_output_tokens, Some(left.tokens / 5));
    let input = lower_to(&mut caps.max_input_tokens, Some(left.tokens - caps.max_output_tokens.unwrap_or_default()));
    let cost = lower_to(&mut caps.max_cost, left.cost);
    let lowered = [("max_output_tokens", output), ("max_input_tokens", input), ("max_cost", cost)];
    caps.sources.extend(lowered.into_iter().filter(|(_, is)| *is).map(|(name, _)| (name.into(), TOTAL_CAP.into())));
}

/// The mean of this judge's stored runs, or else a guess from the size of the task.
fn estimate(setting: &Setting, contender: &Contender, form: &Form, stored: &[Answer]) -> Result<Usage> {
    let own: Vec<_> = stored.iter().filter(|it| it.judge == contender.identity && it.mishap.is_none()).collect();
    let (sum, runs) = (own.iter().fold(Usage::default(), |sum, it| sum.plus(&it.usage)), own.len() as u64);
    let (input_tokens, output_tokens) = if tokens(&sum) > 0 {
        (sum.input_tokens / runs, sum.output_tokens / runs)
    } else {
        let diff = Change::recorded(&Objects::new(setting.repo), form.trees.clone()).patch_start(None, 0)?.0;
        let bytes = diff.min(MAX_DIFF_BYTES) + form.subject.criteria.concat().len() as u64;
        (REQUESTS * (PROMPT_TOKENS + bytes / BYTES_PER_TOKEN), OUTPUT_TOKENS)
    };
    let usage = Usage { input_tokens, output_tokens, ..Usage::default() };
    let priced = contender.prices.get(DEFAULT_MODEL).and_then(|prices| prices.cost(&usage));
    Ok(Usage { cost: sum.cost.map(|cost| cost / runs as f64).or(priced), ..usage })
}
