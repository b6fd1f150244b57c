//! The inquiry role, which a component may export in either of two versions.

use gitreins_core::policy::{Action, Stage};
use wasmtime::component::{Instance, InstancePre};
use wasmtime::{Result, Store, bail};

use crate::state::State;
use crate::{v1_1, v1_2};

/// Where a component has the role.
pub enum InquiryExport {
    V1_1(v1_1::inquiry::GuestIndices),
    V1_2(v1_2::inquiry::GuestIndices),
}

pub enum InquiryAdapter {
    V1_1(v1_1::inquiry::Guest),
    V1_2(v1_2::inquiry::Guest),
}

impl InquiryExport {
    pub fn find(pre: &InstancePre<State>, exports: impl Fn(&str) -> bool) -> Result<Option<Self>> {
        Ok(match (exports(v1_1::INQUIRY), exports(v1_2::INQUIRY)) {
            (true, true) => bail!("it exports both {} and {}; keep the later one", v1_1::INQUIRY, v1_2::INQUIRY),
            (true, false) => Some(Self::V1_1(v1_1::inquiry::GuestIndices::new(pre)?)),
            (false, true) => Some(Self::V1_2(v1_2::inquiry::GuestIndices::new(pre)?)),
            (false, false) => None,
        })
    }

    pub fn load(&self, store: &mut Store<State>, instance: &Instance) -> Result<InquiryAdapter> {
        Ok(match self {
            Self::V1_1(found) => InquiryAdapter::V1_1(found.load(store, instance)?),
            Self::V1_2(found) => InquiryAdapter::V1_2(found.load(store, instance)?),
        })
    }
}

impl InquiryAdapter {
    pub fn settles(&self, store: &mut Store<State>) -> Result<Vec<u32>> {
        match self {
            Self::V1_1(guest) => guest.call_settles(store),
            Self::V1_2(guest) => guest.call_settles(store),
        }
    }

    pub fn next(&self, store: &mut Store<State>, stage: Stage) -> Result<Action> {
        match self {
            Self::V1_1(guest) => v1_1::next(guest, store, stage),
            Self::V1_2(guest) => v1_2::next(guest, store, stage),
        }
    }
}
