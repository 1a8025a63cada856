//! The evaluation: a running balance of each piece's worth on its square, and room to move.

use super::Draughts;
use super::board::{Board, Word};
use super::position::{Position, Side};

const MAN: u32 = 100;
const KING: u32 = 150;
const FLYING_KING: u32 = 300;
/// For a man on its own back row, which keeps enemy men from being crowned.
const GUARD: u32 = 6;
/// For a man one step from being crowned. It grows with the square of the progress.
const ADVANCE: u32 = 10;
/// For each of a king's first three steps away from the edge. A man gets one for each of two.
const CENTRE: u32 = 3;
/// For each empty square that a side can step to. Games are lost by running out of good moves.
pub(super) const ROOM: i32 = 8;
/// For a flying king on the long diagonal, which every enemy man must cross or reach.
const LONG_DIAGONAL: u32 = 15;
/// With this many pieces or fewer, the kings of a side that leads by [`LEAD`] give chase.
pub(super) const ENDGAME_PIECES: u8 = 10;
pub(super) const LEAD: i32 = 60;
/// For each step between a chasing king and the nearest enemy.
pub(super) const DISTANCE: i32 = 4;

/// Tables long enough for any 7-bit index, so that reading them needs no bounds check.
pub(super) struct Weights {
    /// By side, then man or king, then square.
    worth: [[[i16; 128]; 2]; 2],
    /// In 256ths, by the number of pieces. A lead grows as they go, so the leader trades.
    scale: [i16; 128],
}

impl Weights {
    pub fn new<W: Word>(board: &Board<W>, flying: bool) -> Self {
        let last = board.size - 1;
        let mut worth = [[[0; 128]; 2]; 2];
        for square in board.squares.squares() {
            let (row, column) = Board::<W>::place(square);
            let inset = |line: u32| line.min(last - line);
            let king = match flying {
                true => FLYING_KING + LONG_DIAGONAL * u32::from(row + column == last),
                false => KING + CENTRE * inset(row).min(inset(column)).min(3),
            };
            for (side, progress) in [(Side::Black, row), (Side::White, last - row)] {
                let advance = ADVANCE * progress.pow(2) / (last - 1).pow(2);
                let by_row = if progress == 0 { GUARD } else { advance };
                let man = MAN + by_row + inset(column).min(2);
                worth[side as usize][0][square as usize] = man as i16;
                worth[side as usize][1][square as usize] = king as i16;
            }
        }
        let full = 2 * board.men() as usize;
        let scale = |pieces| (256 + 128 * full.saturating_sub(pieces) / full) as i16;
        Self { worth, scale: std::array::from_fn(scale) }
    }

    #[inline(always)]
    pub fn worth(&self, side: Side, king: bool, square: u32) -> i16 {
        self.worth[side as usize][usize::from(king)][square as usize & 127]
    }
}

impl<W: Word, const CZECH: bool> Draughts<W, CZECH> {
    #[inline(always)]
    pub(super) fn estimate(&self, position: &Position<W>) -> i32 {
        let balance = i32::from(position.balance);
        let value =
            balance * i32::from(self.weights.scale[usize::from(position.pieces & 127)]) / 256;
        let value = value + ROOM * self.extra_room(position);
        if CZECH || position.pieces > ENDGAME_PIECES || balance.abs() < LEAD {
            value
        } else if balance > 0 {
            value - DISTANCE * self.distances(position.mover & position.kings, position.enemy)
        } else {
            value + DISTANCE * self.distances(position.enemy & position.kings, position.mover)
        }
    }

    /// How many more empty squares the mover can step to than the enemy can.
    #[inline(always)]
    fn extra_room(&self, position: &Position<W>) -> i32 {
        let empty = self.empty(position);
        let room = |(down, up)| (W::spread(down, up) & empty).count() as i32;
        let waiting = Position { mover: position.enemy, side: position.side.other(), ..*position };
        room(position.headings()) - room(waiting.headings())
    }

    /// The steps from each of `kings` to the nearest of `prey`, added up.
    fn distances(&self, mut kings: W, prey: W) -> i32 {
        let (mut near, mut total) = (prey, 0);
        while kings.any() && prey.any() {
            total += kings.count() as i32;
            near = near | W::spread(near, near) & self.board.squares;
            kings = kings & !near;
        }
        total
    }
}
