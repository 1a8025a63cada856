//! The vocabulary that every part of manyply shares.
//!
//! Depend on the `manyply` crate, which re-exports what is stable.

mod error;
mod game;
pub mod limits;
mod score;
mod seeded;
mod spec;
pub mod text;

pub use error::InputError;
pub use game::{Clock, Ending, Game, MOVE_IDS, Restriction, Sample};
pub use score::{Interval, Score, Window};
pub use seeded::Seeded;
pub use spec::GameSpec;
