//! Exact game-tree search on one machine.
//!
//! Depend on the `manyply` crate, which re-exports what is stable.

pub mod check;
mod erased;
pub mod notation;
pub mod oracle;
mod perft;
mod record;
mod registry;
mod rules;

pub use erased::{AnyGame, AnyPosition};
pub use record::Record;
pub use registry::{Family, Registry};
