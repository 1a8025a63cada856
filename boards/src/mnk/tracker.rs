//! How a position keeps count of its lines.
//!
//! A line is *open* to a side while it holds no stone of the other, and its *need* is then the
//! number of its empty cells. The evaluation and every shortcut of the search read only that.

use super::bits::Bits;
use super::layout::{Cell, Stones};

/// For each need from 0, the weight of a line that is open to the mover, and to the other side.
pub type Weights = [[i32; 2]];

/// The tables that follow the lines of a board whose cells fit in `WORDS`. A side is 0 or 1.
pub trait Tracker<const WORDS: usize>: Send + Sync + Sized + 'static {
    /// What a position holds.
    type State: Clone + Send + Sync + 'static;

    /// Whether the state is too large to copy, and [`Self::lift`] is supplied.
    const UNDO: bool;

    /// Whether it can follow this many lines of `k` cells.
    fn holds(lines: usize, k: usize) -> bool;

    /// `through` lists the lines through each cell.
    fn new(through: &[Vec<usize>], lines: usize, k: usize) -> Self;

    fn start(&self) -> Self::State;

    /// Counts a new stone, and says whether it completes a line.
    fn place(&self, state: &mut Self::State, side: usize, cell: Cell) -> bool;

    /// Takes back [`Self::place`].
    fn lift(&self, _state: &mut Self::State, _side: usize, _cell: Cell) {
        unreachable!("these positions are copied");
    }

    /// The key of the position, or of the one after the move `then`.
    fn key(&self, state: &Self::State, stones: &Stones<WORDS>, then: Option<Cell>) -> u128;

    /// How many lines are open to `side` with this need, from 1 to `k`.
    fn count(&self, state: &Self::State, side: usize, need: usize) -> u32;

    /// The lines that are open to `side` with a need of 1 or 2, lowest first.
    fn short(&self, state: &Self::State, side: usize, need: usize) -> impl Iterator<Item = usize>;

    /// The lines through `cell` that are open to either side.
    fn open_through(&self, state: &Self::State, cell: Cell) -> impl Iterator<Item = usize>;

    /// The sum of the weights of the open lines through an empty cell.
    fn weigh(&self, state: &Self::State, mover: usize, cell: Cell, weights: &Weights) -> i32;

    /// The last of `cells`, which are one or more, that [`Self::weigh`]s most.
    #[inline(always)]
    fn heaviest(
        &self,
        state: &Self::State,
        mover: usize,
        cells: Bits<WORDS>,
        weights: &Weights,
    ) -> usize {
        let mut best = i64::MIN;
        for rank in cells.iter() {
            let weight = self.weigh(state, mover, Cell::new(rank), weights);
            best = best.max(i64::from(weight) << 16 | rank as i64);
        }
        best as u16 as usize
    }
}
