//! Connect Four positions as text.

use manyply_common::InputError;

use super::bits::Bits;
use super::board::{Connect4, Position};
use crate::grid::{Grid, Side};

impl<B: Bits, const FIXED: bool> Connect4<B, FIXED> {
    fn sides(&self) -> [usize; 2] {
        [self.width as usize, self.height as usize]
    }

    /// The bit of a grid's cell.
    fn bit(&self, cell: usize) -> B {
        B::cell(cell as u32 % self.width * self.stride() + cell as u32 / self.width)
    }

    pub(super) fn grid(&self, position: &Position<B>) -> Grid {
        let mover = Side::to_move(position.played.into());
        Grid::new(&self.sides(), |cell| {
            let side = if (position.mover & self.bit(cell)).any() { mover } else { mover.other() };
            (position.stones & self.bit(cell)).any().then_some(side)
        })
    }

    pub(super) fn read(&self, text: &str) -> Result<Position<B>, InputError> {
        let grid = Grid::parse(&self.sides(), text)?;
        let stones_of =
            |side| grid.stones(side).fold(B::NONE, |stones, cell| stones | self.bit(cell));
        let (side, last) = (grid.to_move(), grid.to_move().other());
        let (mover, other) = (stones_of(side), stones_of(last));
        let stones = mover | other;

        let floating = stones & !self.bottom() & !(stones << 1);
        if floating.any() {
            let (column, row) =
                (floating.lowest() / self.stride() + 1, floating.lowest() % self.stride() + 1);
            return Err(InputError::new(format!(
                "the stone in column {column}, row {row} from the bottom, has an empty cell under it"
            )));
        }
        if self.has_four(mover) {
            return Err(InputError::new(format!(
                "{} has four in a row, yet {} moved after it",
                side.letter(),
                last.letter()
            )));
        }
        let tops = other & !(stones >> 1);
        let could_be_last = |&(_, column): &(u8, B)| {
            (tops & column).any() && !self.has_four(other & !(tops & column))
        };
        if stones.any() && !self.order.iter().any(could_be_last) {
            let cause = if tops.any() {
                "had four in a row before that"
            } else {
                "has no stone on top of a column"
            };
            return Err(InputError::new(format!(
                "by the counts {} moved last, but it {cause}",
                last.letter()
            )));
        }
        Ok(self.position(mover, stones))
    }
}
