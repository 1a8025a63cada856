//! A parallel and distributed game-tree search engine.

pub use manyply_boards::games;
pub use manyply_common::{
    Clock, Ending, Game, GameSpec, InputError, Interval, Restriction, Sample, Score, Seeded,
};
pub use manyply_search::{AnyGame, Family, Registry};
