//! A position, as the side to move sees it.

use super::evaluation;
use super::moves::Move;

/// Marbles that each side starts with.
pub(super) const MARBLES: u8 = 14;
/// Ejections that win.
pub(super) const TARGET: u8 = 6;

/// An Abalone position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The marbles of the side to move.
    pub(super) own: u64,
    pub(super) other: u64,
    /// See [`evaluation::standing`].
    pub(super) standing: i16,
    pub(super) own_lost: u8,
    pub(super) other_lost: u8,
    pub(super) black_moves: bool,
    /// Plies since the last ejection.
    pub(super) clock: u16,
    /// It rises after White's move.
    pub(super) move_number: u16,
}

impl Position {
    /// Each side has at most [`MARBLES`]. The counters are those of a new game.
    pub(super) fn new(own: u64, other: u64, black_moves: bool) -> Self {
        Self {
            own,
            other,
            standing: evaluation::standing(own, other),
            own_lost: MARBLES - own.count_ones() as u8,
            other_lost: MARBLES - other.count_ones() as u8,
            black_moves,
            clock: 0,
            move_number: 1,
        }
    }

    #[inline(always)]
    pub(super) fn after(&self, mv: Move) -> Self {
        let effect = mv.effect();
        Self {
            own: self.other ^ effect.other,
            other: self.own ^ effect.own,
            standing: -(self.standing + effect.gain),
            own_lost: self.other_lost + u8::from(effect.ejects),
            other_lost: self.own_lost,
            black_moves: !self.black_moves,
            clock: if effect.ejects { 0 } else { self.clock.saturating_add(1) },
            move_number: self.move_number.saturating_add(u16::from(!self.black_moves)),
        }
    }

    /// An exact encoding: the marbles on the board tell how many are off it.
    #[inline(always)]
    pub(super) fn key(&self) -> u128 {
        u128::from(self.own | u64::from(self.black_moves) << 63) << 64 | u128::from(self.other)
    }
}
