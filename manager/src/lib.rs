//! The manager: a pure scheduler, the gRPC service that drives it, and the journal.
//!
//! Depend on the `manyply` crate, which re-exports what is stable.

mod journal;
mod scheduler;
mod service;
mod tree;

pub use journal::{Foreign, Journal, JournalError, Retention};
pub use scheduler::{Command, Scheduler, SearchId, WorkerId};
pub use service::{Limits, Settings, serve};
