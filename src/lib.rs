//! A parallel and distributed game-tree search engine that always gives the sequential answer.
//!
//! At equal depth, the score and the best move are those of plain negamax on any number of threads.
//!
//! ```
//! use manyply::{Outcome, Record, Request, Searcher};
//!
//! let game = manyply::games().open("connect4")?;
//! let record = Record::parse(&game, "4455")?;
//!
//! // Two threads that share a table of 16 MiB.
//! let mut searcher = Searcher::new(2, 16 << 20)?;
//! let report = searcher.run(&Request::search(record).depth(8))?;
//!
//! assert_eq!(report.best_move(), Some("3"));
//! assert_eq!((report.outcome, report.plies()), (Some(Outcome::Win), Some(3)));
//! # Ok::<(), manyply::SearchError>(())
//! ```
//!
//! To add a game, implement [`Game`], describe it with a [`Family`], and add that to the
//! [`Registry`] that [`games`] returns. A `main` that hands the registry to `run` has every
//! command of `manyply`.
//!
//! `run` and the cluster modes belong to the default feature `cli`. Without it the crate searches
//! on one machine, and needs no tokio or tonic.

#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod cluster;
#[cfg(feature = "cli")]
mod commands;

#[cfg(feature = "cli")]
pub use commands::run;
pub use manyply_boards::games;
pub use manyply_common::text::{illegal_move, quoted};
pub use manyply_common::{
    Clock, Ending, Event, Game, GameSpec, InputError, Interval, Kernel, Mapping, MoveReport,
    Outcome, Progress, Report, Restriction, Sample, Score, Seeded, Split, Switch,
};
pub use manyply_search::check::conforms;
pub use manyply_search::{AnyGame, Family, Record, Registry, Request, SearchError, Searcher};
