//! The adapter for what `gitreins:policy@1.1.0` adds: the inquiry role and its facts.

mod facts;
pub mod types;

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

use gitreins_core::policy::{Action, Stage};
use wasmtime::component::{HasSelf, Linker};
use wasmtime::{Result, Store};

pub use self::generated::exports::gitreins::policy1_1_0::inquiry;
use self::generated::gitreins::policy1_1_0::inquiry_facts;
pub use self::generated::gitreins::policy1_1_0::inquiry_types;
use crate::state::State;

pub const INQUIRY: &str = "inquiry@1.1.0";
pub const INTERFACES: [&str; 3] = ["inquiry-types@1.1.0", "inquiry-facts@1.1.0", INQUIRY];

pub fn add_imports(linker: &mut Linker<State>) -> Result<()> {
    inquiry_facts::add_to_linker::<State, HasSelf<State>>(linker, |state| state)
}

pub fn next(guest: &inquiry::Guest, store: &mut Store<State>, stage: Stage) -> Result<Action> {
    let stage = match stage {
        Stage::Explanation => return Ok(Action::Done(Default::default())),
        Stage::BeforeModel => inquiry::Stage::BeforeModel,
        Stage::AfterModel => inquiry::Stage::AfterModel,
    };
    Ok(match guest.call_next(store, stage)? {
        inquiry::Action::Run(trial) => Action::Run(trial.into()),
        inquiry::Action::Ask(question) => Action::Ask(types::question(question)?),
        inquiry::Action::SendBack(send_back) => Action::SendBack(types::send_back(send_back)?),
        inquiry::Action::Done(conclusion) => Action::Done(types::conclusion(conclusion)?),
    })
}
