//! Joins the role traits to the component's imports and exports.

use std::cell::RefCell;
use std::pin::Pin;
use std::rc::Rc;

use super::executor::advance;
pub use super::executor::{Action, wait_for};
use crate::bindings::gitreins::policy::facts;
use crate::bindings::more::gitreins::policy1_1_0::inquiry_facts;
use crate::bindings::v1_2::gitreins::policy1_2_0::{model_tests, syntax, test_reports};
use crate::inquiry::{
    Answer, Commit, Conclusion, CreatedFile, EarlierRun, FinalMessage, Question, Report, Stage, Standing, Trial,
    TrialResult,
};
use crate::source::{SyntaxAnswer, SyntaxQuery};
use crate::{
    Aside, Attempt, CapSet, Change, Claim, Inquiry, PathKind, Policy, Reading, Ruling, Run, Side, Spend, Step, TaskInfo,
};

/// The run as the host reports it.
struct Host;

impl super::run::sealed::Sealed for Host {}

macro_rules! forward {
    ($imports:ident: $($name:ident($($argument:ident: $kind:ty),*) -> $answer:ty;)*) => {
        $(fn $name(&self, $($argument: $kind),*) -> $answer { $imports::$name($($argument),*) })*
    };
}

impl Run for Host {
    forward! { facts:
        task() -> TaskInfo;
        caps() -> CapSet;
        usage() -> Spend;
        steps(skip: u32) -> Vec<Step>;
        claims() -> Vec<Claim>;
        asides() -> Vec<Aside>;
        open_criteria() -> Vec<u32>;
        attempts() -> Vec<Attempt>;
        changes() -> Vec<Change>;
        diff(path: Option<&str>) -> Result<String, String>;
        shown_diff() -> String;
        paths(side: Side) -> Vec<String>;
        read(side: Side, path: &str) -> Result<Vec<u8>, String>;
        search(side: Side, path: &str, pattern: &str) -> Result<Vec<u32>, String>;
    }

    forward! { inquiry_facts:
        base() -> Option<String>;
        commits() -> Result<Vec<Commit>, String>;
        test_command() -> Option<String>;
        models() -> Vec<String>;
        created_files() -> Vec<CreatedFile>;
        findings() -> Vec<Standing>;
        final_messages() -> Vec<FinalMessage>;
        earlier_runs() -> Vec<EarlierRun>;
        result_of(trial: &Trial) -> Option<TrialResult>;
        answer_to(question: &Question) -> Option<Answer>;
    }

    fn reports_of(&self, step: u32) -> Vec<Report> {
        test_reports::reports_of(step)
    }

    forward! { model_tests:
        test_trial(arguments: &str, side: Side) -> Result<Trial, String>;
        confined_result_of(trial: &Trial) -> Option<TrialResult>;
    }

    fn syntax(&self, query: &SyntaxQuery) -> Result<SyntaxAnswer, String> {
        syntax::query(query)
    }

    fn kind(&self, side: Side, path: &str) -> Option<PathKind> {
        facts::kind(side, path).as_deref().map(PathKind::from)
    }
}

/// What the host is told of a ruling. The host leaves the rule on planted evidence to components of 1.1 and later.
pub fn ruling(mut ruling: Ruling) -> Ruling {
    super::planted::discount(&Host, &mut ruling);
    ruling
}

/// What the host is told of a reading.
pub fn reading(reading: Reading) -> Reading {
    match reading {
        Reading::Decided(decided) => Reading::Decided(ruling(decided)),
        again @ Reading::AskAgain(_) => again,
    }
}

type StageFuture = Pin<Box<dyn Future<Output = Conclusion>>>;

/// A component's state between the host's calls.
pub struct Instance<P> {
    settings: String,
    policy: P,
    /// The value that the inquiry has taken over.
    inquirer: Option<Rc<RefCell<P>>>,
    waiting: Option<(Option<Stage>, StageFuture)>,
}

impl<P: Policy> Instance<P> {
    /// `settings` is JSON text.
    pub fn new(settings: String) -> Result<Self, String> {
        Ok(Self { policy: configure(&settings)?, settings, inquirer: None, waiting: None })
    }

    /// Puts a question of any role to the policy.
    pub fn ask<T>(&mut self, question: impl FnOnce(&mut P, &dyn Run) -> T) -> T {
        question(&mut self.policy, &Host)
    }

    /// Runs the inquiry up to its next request, or to the end of `stage`. With none, it explains a failed guard.
    pub fn next(&mut self, stage: Option<Stage>) -> Action
    where
        P: Inquiry,
    {
        let inquirer = self.inquirer.get_or_insert_with(|| {
            let second = configure(&self.settings).expect("the policy accepted these settings before");
            Rc::new(RefCell::new(std::mem::replace(&mut self.policy, second)))
        });
        let waiting = self.waiting.take().filter(|(earlier, _)| *earlier == stage);
        let mut future =
            waiting.map_or_else(|| Box::pin(conclude(inquirer.clone(), stage)) as StageFuture, |(_, future)| future);
        let action = advance(future.as_mut());
        if !matches!(action, Action::Done(_)) {
            self.waiting = Some((stage, future));
        }
        action
    }
}

#[allow(clippy::await_holding_refcell_ref, reason = "one such future exists at a time")]
async fn conclude(policy: Rc<RefCell<impl Inquiry>>, stage: Option<Stage>) -> Conclusion {
    let mut policy = policy.borrow_mut();
    match stage {
        Some(stage) => policy.conclude(&Host, stage).await,
        None => Conclusion { rules: policy.explain(&Host).await, ..Conclusion::default() },
    }
}

/// Builds a policy from its settings, as JSON text.
pub fn configure<P: Policy>(settings: &str) -> Result<P, String> {
    let value: serde_json::Value = serde_json::from_str(settings).map_err(|error| error.to_string())?;
    // Going through a value keeps positions in text that the user never wrote out of the message.
    P::new(serde_json::from_value(value).map_err(|error| error.to_string())?)
}

/// Makes a [`Policy`] the component's export, with the roles that it fills:
/// `export!(MyPolicy: criteria, budget, verdict, inquiry);`
///
/// A native build exports nothing, so the crate's unit tests run as usual.
#[macro_export]
macro_rules! export {
    ($policy:ty: $($role:ident),+ $(,)?) => {
        const _: () = {
            use $crate::bindings::exports::gitreins::policy::about;

            #[cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]
            struct Component;

            ::std::thread_local! {
                static INSTANCE: ::std::cell::RefCell<Option<$crate::glue::Instance<$policy>>> =
                    const { ::std::cell::RefCell::new(None) };
            }

            #[cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]
            fn with_instance<T>(call: impl FnOnce(&mut $crate::glue::Instance<$policy>) -> T) -> T {
                INSTANCE.with_borrow_mut(|it| call(it.as_mut().expect("the host configures a policy first")))
            }

            impl about::Guest for Component {
                fn describe() -> about::Description {
                    about::Description {
                        name: <$policy as $crate::Policy>::NAME.into(),
                        version: <$policy as $crate::Policy>::VERSION.into(),
                        summary: <$policy as $crate::Policy>::SUMMARY.into(),
                        warning: <$policy as $crate::Policy>::WARNING.map(Into::into),
                    }
                }

                fn configure(settings: String) -> ::std::result::Result<(), String> {
                    INSTANCE.set(Some($crate::glue::Instance::new(settings)?));
                    Ok(())
                }
            }

            #[cfg(target_arch = "wasm32")]
            $crate::bindings::export_about!(Component with_types_in $crate::bindings);
            $($crate::export_role!($role, Component, with_instance);)+
        };
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! export_role {
    (inquiry, $component:ident, $with:ident) => {
        impl $crate::bindings::inquiry::exports::gitreins::policy1_2_0::inquiry::Guest for $component {
            fn settles() -> Vec<u32> {
                $with(|it| it.ask($crate::Inquiry::settles))
            }

            fn next(stage: $crate::inquiry::Stage) -> $crate::glue::Action {
                $with(|instance| instance.next(Some(stage)))
            }

            fn explain() -> $crate::glue::Action {
                $with(|instance| instance.next(None))
            }
        }
        #[cfg(target_arch = "wasm32")]
        $crate::bindings::inquiry::export_inquiry!($component with_types_in $crate::bindings::inquiry);
    };
    (criteria, $component:ident, $with:ident) => {
        impl $crate::bindings::criteria::exports::gitreins::policy::criteria::Guest for $component {
            fn lint() -> Vec<$crate::Note> {
                $with(|it| it.ask($crate::Criteria::lint))
            }

            fn plan() -> ::std::result::Result<$crate::Routing, String> {
                $with(|it| it.ask($crate::Criteria::plan))
            }
        }
        #[cfg(target_arch = "wasm32")]
        $crate::bindings::criteria::export_criteria!($component with_types_in $crate::bindings::criteria);
    };
    (budget, $component:ident, $with:ident) => {
        impl $crate::bindings::budget::exports::gitreins::policy::budget::Guest for $component {
            fn before_turn() -> $crate::TurnDecision {
                $with(|it| it.ask($crate::Budget::before_turn))
            }

            fn before_call(call: $crate::Call) -> $crate::CallDecision {
                $with(|it| it.ask(|policy, run| $crate::Budget::before_call(policy, run, &call)))
            }
        }
        #[cfg(target_arch = "wasm32")]
        $crate::bindings::budget::export_budget!($component with_types_in $crate::bindings::budget);
    };
    (verdict, $component:ident, $with:ident) => {
        impl $crate::bindings::verdict::exports::gitreins::policy::verdict::Guest for $component {
            fn format() -> $crate::ReplyFormat {
                $with(|it| it.ask($crate::Verdict::format))
            }

            fn read(reply: $crate::Reply) -> $crate::Reading {
                $crate::glue::reading($with(|it| it.ask(|policy, run| $crate::Verdict::read(policy, run, &reply))))
            }

            fn salvage(stop: $crate::Stop) -> $crate::Ruling {
                $crate::glue::ruling($with(|it| it.ask(|policy, run| $crate::Verdict::salvage(policy, run, &stop))))
            }
        }
        #[cfg(target_arch = "wasm32")]
        $crate::bindings::verdict::export_verdict!($component with_types_in $crate::bindings::verdict);
    };
}
