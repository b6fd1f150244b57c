//! The adapter for what `gitreins:policy@1.2.0` adds: queries on source files, and its own inquiry role.

mod model_tests;
mod syntax;
mod test_reports;

mod generated {
    wasmtime::component::bindgen!({
        path: ["../../../wit", "../../../wit/1.1", "../../../wit/1.2"],
        inline: "package gitreins:host;
            world additions {
                include gitreins:policy/imports@1.2.0;
                export gitreins:policy/inquiry@1.2.0;
            }",
        imports: { default: trappable },
        with: {
            "gitreins:policy/types@1.0.0": crate::v1_0::generated::gitreins::policy::types,
            "gitreins:policy/facts@1.0.0": crate::v1_0::generated::gitreins::policy::facts,
            "gitreins:policy/inquiry-types@1.1.0": crate::v1_1::inquiry_types,
        },
    });
}

use gitreins_core::policy::{Action, Setup, Stage};
use gitreins_core::trial::Trial;
use wasmtime::component::{HasSelf, Linker};
use wasmtime::{Result, Store};

pub use self::generated::exports::gitreins::policy1_2_0::inquiry;
use self::generated::gitreins::policy1_2_0 as imports;
use crate::state::State;
use crate::v1_1::types;

pub const INQUIRY: &str = "inquiry@1.2.0";
pub const INTERFACES: [&str; 4] = ["model-tests@1.2.0", "test-reports@1.2.0", "syntax@1.2.0", INQUIRY];

pub fn add_imports(linker: &mut Linker<State>) -> Result<()> {
    imports::test_reports::add_to_linker::<State, HasSelf<State>>(linker, |state| state)?;
    imports::model_tests::add_to_linker::<State, HasSelf<State>>(linker, |state| state)?;
    imports::syntax::add_to_linker::<State, HasSelf<State>>(linker, |state| state)
}

pub fn next(guest: &inquiry::Guest, store: &mut Store<State>, stage: Stage) -> Result<Action> {
    let action = match stage {
        Stage::Explanation => guest.call_explain(store),
        Stage::BeforeModel => guest.call_next(store, inquiry::Stage::BeforeModel),
        Stage::AfterModel => guest.call_next(store, inquiry::Stage::AfterModel),
    };
    Ok(match action? {
        inquiry::Action::Run(trial) => Action::Run(trial.into()),
        inquiry::Action::RunConfined(trial) => Action::Run(Trial::from(trial).confined()),
        inquiry::Action::SetUp(inquiry::Setup { tools, briefing }) => Action::SetUp(Setup { tools, briefing }),
        inquiry::Action::Ask(question) => Action::Ask(types::question(question)?),
        inquiry::Action::SendBack(send_back) => Action::SendBack(types::send_back(send_back)?),
        inquiry::Action::Done(conclusion) => Action::Done(types::conclusion(conclusion)?),
    })
}
