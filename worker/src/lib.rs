//! A worker: it dials a manager, and feeds the jobs that come to its own pool.
//!
//! Depend on the `manyply` crate, which re-exports what is stable.

mod account;
mod client;
mod desk;
mod sideline;
mod tools;

pub use client::{OnLevels, Settings, WorkerError, serve, serve_until};
pub use desk::{Desk, Wiring, hello};
