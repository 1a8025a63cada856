//! What a device does to one level.

use std::ops::Range;

use manyply_common::Score;
use manyply_search::{AnyGame, AnyPosition};

use crate::LevelError;

pub(crate) type Result<T> = std::result::Result<T, LevelError>;

/// What a walk is for. A GPU compiles a game's kernel for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// Counting move sequences, which no repetition or move clock ends.
    Perft,
    /// Minimax values.
    Search,
}

/// Which moves a level's positions go on with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moves {
    All,
    /// The level is past the horizon.
    Tactical,
    /// The level is the last.
    None,
}

/// What a device must get ready for.
#[derive(Clone, Copy)]
pub(crate) struct Layout<'a> {
    pub game: &'a AnyGame,
    pub task: Task,
    /// The keys of the positions that score as a draw.
    pub repetitions: &'a [u128],
    /// The most levels that are held at once.
    pub levels: usize,
}

impl Layout<'_> {
    /// The positions that a level may hold: an equal share of `memory`, and no more than `most`.
    pub fn capacity(&self, memory: u64, position_bytes: u64, most: u32) -> Result<u32> {
        let least = position_bytes * self.levels as u64;
        match (memory / least).min(most.into()) {
            0 => Err(LevelError::TooLittleMemory { levels: self.levels, least }),
            capacity => Ok(capacity as u32),
        }
    }
}

/// A device, which holds one chunk of each level. A stage may still be running when it returns.
///
/// The children of a chunk are numbered by a prefix sum, and the next level holds a range of those
/// numbers. Its bounds may fall among one parent's children, so a chunk can be of any size.
pub(crate) trait Stages: Send {
    /// The plies of quiescence that are levels here. Any others are part of [`Self::evaluate`].
    fn tactical_levels(&self, game: &AnyGame) -> u32;

    /// Gets ready for a walk, and returns the most positions that a level holds.
    fn begin(&mut self, layout: Layout) -> Result<u32>;

    /// Makes `roots` level 0.
    fn load(&mut self, roots: &[AnyPosition]) -> Result<()>;

    /// Counts each position's children and sums the counts. Returns the total.
    fn count(&mut self, level: usize, moves: Moves) -> Result<u32>;

    /// Makes some `children` of a counted level the next level.
    fn write(&mut self, level: usize, moves: Moves, children: Range<u32>) -> Result<()>;

    /// Adds the number of a level's children to the total, and stores none.
    fn tally(&mut self, level: usize);

    /// Gives each position the value that it has without its children.
    fn evaluate(&mut self, level: usize, moves: Moves);

    /// Raises a level's values by those of the `children` that the next level holds.
    fn back_up(&mut self, level: usize, children: Range<u32>);

    /// Returns once every stage has ended.
    fn wait(&mut self) -> Result<()>;

    /// What [`Self::tally`] has added up since [`Self::begin`].
    fn total(&mut self) -> Result<u64>;

    /// The values of level 0.
    fn values(&mut self) -> Result<Vec<Score>>;
}
