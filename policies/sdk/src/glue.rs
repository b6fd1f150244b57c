//! Joins the role traits to the component's imports and exports.

use crate::bindings::gitreins::policy::facts;
use crate::bindings::inquiry::exports::gitreins::policy1_1_0::inquiry::Action;
use crate::bindings::more::gitreins::policy1_1_0::inquiry_facts;
use crate::inquiry::{
    Answer, Commit, Conclusion, CreatedFile, EarlierRun, FinalMessage, Pending, Question, Standing, Trial, TrialResult,
};
use crate::{Aside, Attempt, CapSet, Change, Claim, Policy, Reading, Ruling, Run, Side, Spend, Step, TaskInfo};

/// The run as the host reports it. Unless `V1_1`, nothing of version 1.1 is linked into the component.
pub struct Host<const V1_1: bool>;

impl<const V1_1: bool> crate::run::sealed::Sealed for Host<V1_1> {}

macro_rules! forward {
    ($($name:ident($($argument:ident: $kind:ty),*) -> $answer:ty;)*) => {
        $(fn $name(&self, $($argument: $kind),*) -> $answer { facts::$name($($argument),*) })*
    };
}

macro_rules! forward_1_1 {
    ($($name:ident($($argument:ident: $kind:ty),*) -> $answer:ty;)*) => {
        $(fn $name(&self, $($argument: $kind),*) -> $answer {
            if V1_1 { inquiry_facts::$name($($argument),*) } else { undeclared(stringify!($name)) }
        })*
    };
}

fn undeclared(fact: &str) -> ! {
    panic!("to read `{fact}`, add `inquiry` or `inquiry_facts` to the policy's export!")
}

impl<const V1_1: bool> Run for Host<V1_1> {
    forward! {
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
        kind(side: Side, path: &str) -> Option<String>;
        read(side: Side, path: &str) -> Result<Vec<u8>, String>;
        search(side: Side, path: &str, pattern: &str) -> Result<Vec<u32>, String>;
    }

    forward_1_1! {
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
}

/// The host applies the rule on planted evidence only to components that touch nothing of 1.1. For all others it is
/// applied here, where every ruling passes.
impl<const V1_1: bool> Host<V1_1> {
    /// What the host is told of a ruling.
    pub fn ruling(&self, mut ruling: Ruling) -> Ruling {
        if V1_1 {
            crate::planted::discount(self, &mut ruling);
        }
        ruling
    }

    /// What the host is told of a reading.
    pub fn reading(&self, reading: Reading) -> Reading {
        match reading {
            Reading::Decided(ruling) => Reading::Decided(self.ruling(ruling)),
            again @ Reading::AskAgain(_) => again,
        }
    }
}

/// What the host is told of an inquiry's next step.
pub fn action(next: Result<Conclusion, Pending>) -> Action {
    match next {
        Ok(conclusion) => Action::Done(conclusion),
        Err(Pending::Trial(trial)) => Action::Run(*trial),
        Err(Pending::Question(question)) => Action::Ask(*question),
        Err(Pending::SendBack(send_back)) => Action::SendBack(*send_back),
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
/// A policy that reads the facts of version 1.1 and fills no `inquiry` names `inquiry_facts` beside its roles. With
/// neither, the component needs only version 1.0.
///
/// A native build exports nothing, so the crate's unit tests run as usual.
#[macro_export]
macro_rules! export {
    ($policy:ty: $($role:ident),+ $(,)?) => {
        const _: () = {
            use $crate::bindings::exports::gitreins::policy::about;

            #[cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]
            struct Component;

            #[cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]
            const HOST: $crate::glue::Host<{ false $(|| $crate::needs_1_1!($role))+ }> = $crate::glue::Host;

            ::std::thread_local! {
                static POLICY: ::std::cell::RefCell<Option<$policy>> = const { ::std::cell::RefCell::new(None) };
            }

            #[cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]
            fn ask<T>(question: impl FnOnce(&mut $policy, &dyn $crate::Run) -> T) -> T {
                POLICY.with_borrow_mut(|policy| {
                    question(policy.as_mut().expect("the host configures a policy first"), &HOST)
                })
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
                    POLICY.set(Some($crate::glue::configure(&settings)?));
                    Ok(())
                }
            }

            #[cfg(target_arch = "wasm32")]
            $crate::bindings::export_about!(Component with_types_in $crate::bindings);
            $($crate::export_role!($role, Component, ask, HOST);)+
        };
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! needs_1_1 {
    (inquiry) => {
        true
    };
    (inquiry_facts) => {
        true
    };
    ($role:ident) => {
        false
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! export_role {
    (inquiry_facts, $component:ident, $ask:ident, $host:ident) => {};
    (inquiry, $component:ident, $ask:ident, $host:ident) => {
        impl $crate::bindings::inquiry::exports::gitreins::policy1_1_0::inquiry::Guest for $component {
            fn settles() -> Vec<u32> {
                $ask($crate::Inquiry::settles)
            }

            fn next(
                stage: $crate::inquiry::Stage,
            ) -> $crate::bindings::inquiry::exports::gitreins::policy1_1_0::inquiry::Action {
                $crate::glue::action($ask(|policy, run| $crate::Inquiry::next(policy, run, stage)))
            }
        }
        #[cfg(target_arch = "wasm32")]
        $crate::bindings::inquiry::export_inquiry!($component with_types_in $crate::bindings::inquiry);
    };
    (criteria, $component:ident, $ask:ident, $host:ident) => {
        impl $crate::bindings::criteria::exports::gitreins::policy::criteria::Guest for $component {
            fn lint() -> Vec<$crate::Note> {
                $ask($crate::Criteria::lint)
            }

            fn plan() -> ::std::result::Result<$crate::Routing, String> {
                $ask($crate::Criteria::plan)
            }
        }
        #[cfg(target_arch = "wasm32")]
        $crate::bindings::criteria::export_criteria!($component with_types_in $crate::bindings::criteria);
    };
    (budget, $component:ident, $ask:ident, $host:ident) => {
        impl $crate::bindings::budget::exports::gitreins::policy::budget::Guest for $component {
            fn before_turn() -> $crate::TurnDecision {
                $ask($crate::Budget::before_turn)
            }

            fn before_call(call: $crate::Call) -> $crate::CallDecision {
                $ask(|policy, run| $crate::Budget::before_call(policy, run, &call))
            }
        }
        #[cfg(target_arch = "wasm32")]
        $crate::bindings::budget::export_budget!($component with_types_in $crate::bindings::budget);
    };
    (verdict, $component:ident, $ask:ident, $host:ident) => {
        impl $crate::bindings::verdict::exports::gitreins::policy::verdict::Guest for $component {
            fn format() -> $crate::ReplyFormat {
                $ask($crate::Verdict::format)
            }

            fn read(reply: $crate::Reply) -> $crate::Reading {
                $host.reading($ask(|policy, run| $crate::Verdict::read(policy, run, &reply)))
            }

            fn salvage(stop: $crate::Stop) -> $crate::Ruling {
                $host.ruling($ask(|policy, run| $crate::Verdict::salvage(policy, run, &stop)))
            }
        }
        #[cfg(target_arch = "wasm32")]
        $crate::bindings::verdict::export_verdict!($component with_types_in $crate::bindings::verdict);
    };
}
