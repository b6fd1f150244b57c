//! Conversions of the values that several of 1.0's interfaces share.

use gitreins_core::change::Side;
use gitreins_core::finding::Status;
use gitreins_core::policy::{Call, GivenFinding};
use gitreins_core::stop::Stop;

use super::generated::gitreins::policy::{facts, types};

impl From<types::Status> for Status {
    fn from(status: types::Status) -> Self {
        match status {
            types::Status::Pass => Self::Pass,
            types::Status::Fail => Self::Fail,
            types::Status::Unverified => Self::Unverified,
        }
    }
}

impl From<Status> for types::Status {
    fn from(status: Status) -> Self {
        match status {
            Status::Pass => Self::Pass,
            Status::Fail => Self::Fail,
            Status::Unverified => Self::Unverified,
        }
    }
}

impl From<facts::Side> for Side {
    fn from(side: facts::Side) -> Self {
        if side == facts::Side::Base { Self::Base } else { Self::Snapshot }
    }
}

impl From<Side> for facts::Side {
    fn from(side: Side) -> Self {
        if side == Side::Base { Self::Base } else { Self::Snapshot }
    }
}

impl From<types::Finding> for GivenFinding {
    fn from(types::Finding { criterion, status, detail }: types::Finding) -> Self {
        Self { criterion, status: status.into(), detail }
    }
}

impl From<types::Stop> for Stop {
    fn from(types::Stop { reason, message }: types::Stop) -> Self {
        Self { reason, message }
    }
}

impl From<&Call> for types::Call {
    fn from(call: &Call) -> Self {
        let Call { tool, arguments, command } = call.clone();
        Self { tool, arguments, command }
    }
}
