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
    /// Plies since the last ejection.
    pub(super) clock: u16,
    /// Plies since Black's first move. A whole word: the search stalls on reading a narrower one.
    pub(super) ply: u64,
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
            clock: 0,
            ply: u64::from(!black_moves),
        }
    }

    pub(super) fn black_moves(&self) -> bool {
        self.ply.is_multiple_of(2)
    }

    /// It rises after White's move, as far as a position's text allows.
    pub(super) fn move_number(&self) -> u16 {
        u16::try_from(self.ply / 2 + 1).unwrap_or(u16::MAX)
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
            clock: if effect.ejects { 0 } else { self.clock.saturating_add(1) },
            ply: self.ply + 1,
        }
    }

    /// An exact encoding: the marbles on the board tell how many are off it.
    #[inline(always)]
    pub(super) fn key(&self) -> u128 {
        u128::from(self.own | !self.ply << 63) << 64 | u128::from(self.other)
    }
}
