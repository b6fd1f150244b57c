//! The interface to the host: the generated bindings, the run's facts, the roles, and the component's exports.

pub mod bindings;
mod delegate;
pub(crate) mod executor;
pub mod glue;
mod planted;
pub(crate) mod roles;
pub(crate) mod run;
pub(crate) mod states;
