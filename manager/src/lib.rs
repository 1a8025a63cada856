//! The manager: a scheduler without I/O, the coordinator of each method, the gRPC service that
//! drives them, and the journal.
//!
//! Depend on the `manyply` crate, which re-exports what is stable.

mod journal;
mod methods;
pub mod monitor;
mod scheduler;
mod service;

pub use journal::{Foreign, Journal, JournalError, Retention};
pub use methods::scheduler;
pub use scheduler::{Command, Relays, Scheduler, SearchId, Submission, WorkerId};
pub use service::{Limits, Settings, http, serve};
