//! The manager: a pure scheduler, and the gRPC service that drives it.
//!
//! Depend on the `manyply` crate, which re-exports what is stable.

mod scheduler;
mod service;
mod tree;

pub use scheduler::{Command, Scheduler, SearchId, WorkerId};
pub use service::{Limits, Settings, serve};
