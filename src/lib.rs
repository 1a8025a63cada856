//! A parallel and distributed game-tree search engine.

pub use manyply_boards::games;
pub use manyply_common::text::{illegal_move, quoted};
pub use manyply_common::{
    Clock, Ending, Event, Game, GameSpec, InputError, Interval, MoveReport, Outcome, Progress,
    Report, Restriction, Sample, Score, Seeded, Split, Switch,
};
pub use manyply_search::check::conforms;
pub use manyply_search::{AnyGame, Family, Record, Registry, Request, SearchError, Searcher};
