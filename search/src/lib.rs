//! Exact game-tree search on one machine.
//!
//! `game` erases a game's types, `runtime` runs threads for any method, and `alphabeta`, `dfpn`,
//! `retrograde` and `perft` are the methods. `solve` is what the first three share, and `local` runs
//! them in one process. `batch` runs many searches side by side.
//!
//! Depend on the `manyply` crate, which re-exports what is stable.

pub mod alphabeta;
mod backend;
pub mod batch;
pub mod checkpoint;
pub mod dfpn;
pub mod game;
mod local;
pub mod mcts;
pub mod oracle;
pub mod perft;
pub mod proofs;
mod request;
pub mod retrograde;
pub mod runtime;
mod searcher;
pub mod solve;
mod table;
mod tuning;

pub use backend::{Backend, BatchEvent, PROGRESS_PERIOD, Run, SearchError, Shape};
pub use game::{
    AnyGame, AnyPosition, Family, GameBuilder, PositionList, Record, Registry, Revision,
};
pub use local::{LocalSearch, replay};
pub use request::{Goal, Options, Request};
pub use searcher::Searcher;
pub use table::{
    Conflict, Contradiction, Outbox, SHARED_ENTRY_BYTES, Storage, Table, TableSize, Threshold,
};
pub use tuning::Tuning;
