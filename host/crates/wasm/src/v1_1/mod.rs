//! The adapter for what `gitreins:policy@1.1.0` adds: the inquiry role and its facts.

mod facts;
mod types;

mod generated {
    wasmtime::component::bindgen!({
        path: ["../../../wit", "../../../wit/1.1"],
        inline: "package gitreins:host;
            world additions {
                import gitreins:policy/inquiry-facts@1.1.0;
                export gitreins:policy/inquiry@1.1.0;
            }",
        imports: { default: trappable },
        with: {
            "gitreins:policy/types@1.0.0": crate::v1_0::generated::gitreins::policy::types,
            "gitreins:policy/facts@1.0.0": crate::v1_0::generated::gitreins::policy::facts,
        },
    });
}

use gitreins_core::policy::{Action, Role, SendBack, Stage};
use wasmtime::component::{HasSelf, Instance, InstancePre, Linker};
use wasmtime::{Result, Store};

use self::generated::exports::gitreins::policy1_1_0::inquiry;
use self::generated::gitreins::policy1_1_0::{inquiry_facts, inquiry_types};
use crate::state::State;
use crate::v1_0::filled;

const INQUIRY: &str = "inquiry@1.1.0";
pub const ROLES: [&str; 1] = [INQUIRY];
pub const INTERFACES: [&str; 3] = ["inquiry-types@1.1.0", "inquiry-facts@1.1.0", INQUIRY];

pub fn add_imports(linker: &mut Linker<State>) -> Result<()> {
    inquiry_facts::add_to_linker::<State, HasSelf<State>>(linker, |state| state)
}

/// Where a component has the role, if it does.
pub struct Exports(Option<inquiry::GuestIndices>);

impl Exports {
    pub fn find(pre: &InstancePre<State>, exports: impl Fn(&str) -> bool) -> Result<Self> {
        Ok(Self(exports(INQUIRY).then(|| inquiry::GuestIndices::new(pre)).transpose()?))
    }

    pub fn roles(&self) -> Option<Role> {
        self.0.as_ref().map(|_| Role::Inquiry)
    }

    pub fn load(&self, store: &mut Store<State>, instance: &Instance) -> Result<Adapter> {
        Ok(Adapter(self.0.as_ref().map(|found| found.load(store, instance)).transpose()?))
    }
}

pub struct Adapter(Option<inquiry::Guest>);

impl Adapter {
    pub fn settles(&self, store: &mut Store<State>) -> Result<Vec<u32>> {
        filled(&self.0)?.call_settles(store)
    }

    pub fn next(&self, store: &mut Store<State>, stage: Stage) -> Result<Action> {
        let stage = match stage {
            Stage::BeforeModel => inquiry::Stage::BeforeModel,
            Stage::AfterModel => inquiry::Stage::AfterModel,
        };
        Ok(match filled(&self.0)?.call_next(store, stage)? {
            inquiry::Action::Run(trial) => Action::Run(trial.into()),
            inquiry::Action::Ask(question) => Action::Ask(types::question(question)?),
            inquiry::Action::SendBack(inquiry_types::SendBack { criteria, conversation }) => {
                Action::SendBack(SendBack { criteria, conversation: types::options(conversation)? })
            }
            inquiry::Action::Done(conclusion) => Action::Done(types::conclusion(conclusion)?),
        })
    }
}
