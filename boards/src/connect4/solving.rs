//! What only a solve asks: bounds from parity, keys that equal positions share, and its own order.

use manyply_common::Score;

use super::bits::Bits;
use super::board::{Connect4, Position};

impl<B: Bits, const FIXED: bool> Connect4<B, FIXED> {
    /// The most that the side to move can get if its opponent only ever follows it.
    ///
    /// The opponent pairs the empty cells of each column, and answers a lower cell with the upper
    /// one. A playable cell that is left over is answered with another, so there must be an even
    /// number of those. The pairs normally end at the top of a column. Where the empty cells are odd
    /// in number, one column's pairs end at a threat of the opponent's instead.
    #[inline(always)]
    pub(super) fn parity_bound(&self, position: &Position<B>) -> Option<Score> {
        let (empty, playable) = (self.cells() & !position.stones, self.playable(position.stones));
        let threats = position.threats[1] & !playable;
        let mut upper =
            if self.height().is_multiple_of(2) { !self.odd_rows() } else { self.odd_rows() };
        if !(self.size() - u32::from(position.played)).is_multiple_of(2) {
            let odd_threats = threats & !upper;
            if !odd_threats.any() {
                return None;
            }
            let column = odd_threats.lowest() / self.stride() * self.stride();
            upper = upper ^ (B::cell(column + self.height()) - B::cell(column));
        }
        // The game ends at the lowest threat that the opponent gets in a column.
        let stops = (threats & upper) | (self.bottom() << self.height());
        let reached = empty & (stops ^ (stops - self.bottom()));
        let followed = reached & upper & !playable;
        if self.has_four(position.mover | (reached ^ followed)) {
            return None;
        }
        let stopped = (reached & threats & upper).count();
        Some(if stopped > 0 || self.has_four((position.mover ^ position.stones) | followed) {
            // The side to move can put off all threats but one, by leaving their pairs empty.
            Score::loss_in((reached.count() - 2 * (stopped - 1).max(0)) as u32)
        } else {
            Score::DRAW
        })
    }

    /// The cells on lines of four that lie within `free`.
    #[inline(always)]
    fn on_lines(&self, free: B) -> B {
        let along = |step: u32| {
            let pairs = free & (free >> step);
            let starts = pairs & (pairs >> (2 * step));
            let pairs = starts | (starts << step);
            pairs | (pairs << (2 * step))
        };
        self.slants().fold(along(1), |cells, step| cells | along(step))
    }

    /// A key that positions with one true value share. Early in the game, where both may arise, a
    /// position shares it with its mirror image.
    #[inline(always)]
    pub(super) fn essence(&self, position: &Position<B>) -> u128 {
        let (mut own, mut other) = (position.mover, B::NONE);
        // Where two words fit a key, it leaves out the colour of stones that can be in no four.
        if B::BITS <= 64 {
            other = (own ^ position.stones) & self.on_lines(self.cells() & !own);
            own = own & self.on_lines(self.cells() & !(own ^ position.stones));
        }
        let key = |own: B, other: B, stones: B| (own + stones).into() | other.into() << 64;
        let plain = key(own, other, position.stones);
        if u32::from(position.played) > self.size() / 3 {
            return plain;
        }
        plain.min(key(self.mirrored(own), self.mirrored(other), self.mirrored(position.stones)))
    }

    /// How likely a move is to give a cutoff at little cost. Threats count most. The rest depends
    /// little on other columns, so that different lines meet in the table.
    #[inline(always)]
    pub(super) fn promise(&self, position: &Position<B>, mv: u8) -> i32 {
        let cell = B::cell(mv.into());
        let threats = self.completions(position.mover | cell) & !(position.stones | cell);
        let has = |cells: B| i32::from(cells.any());
        96 * threats.count()
            + 12 * (threats & self.rows_of_mover(position)).count()
            + 30 * has(threats & (cell << 2))
            + 15 * has(position.mover & (cell >> 1) & (self.cells() >> 1) & (self.cells() >> 2))
            // The opponent would block that threat, and it would be spent.
            - 40 * has(position.threats[0] & (cell << 1))
            + i32::from(self.appeal[usize::from(mv & 127)])
    }
}
