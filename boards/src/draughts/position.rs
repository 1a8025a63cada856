//! Positions, moves and keys.

use super::board::Word;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    /// Starts at the top, and moves down.
    Black,
    White,
}

impl Side {
    #[inline(always)]
    pub fn other(self) -> Self {
        match self {
            Self::Black => Self::White,
            Self::White => Self::Black,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Black => "Black",
            Self::White => "White",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Position<W> {
    /// The pieces of the side to move.
    pub mover: W,
    pub enemy: W,
    /// The kings of both sides.
    pub kings: W,
    /// The worth of the mover's pieces, less the enemy's.
    pub balance: i16,
    /// Plies since a capture or the move of a man.
    pub clock: u16,
    /// How many pieces are on the board.
    pub pieces: u8,
    pub side: Side,
}

impl<W: Word> Position<W> {
    pub fn of_side(&self, side: Side) -> W {
        if side == self.side { self.mover } else { self.enemy }
    }

    /// The mover's pieces that may go down, and those that may go up.
    #[inline(always)]
    pub fn headings(&self) -> (W, W) {
        let kings = self.mover & self.kings;
        match self.side {
            Side::Black => (self.mover, kings),
            Side::White => (kings, self.mover),
        }
    }

    /// The whole position, on a board of at most 8x8, whose squares lie in the low 42 bits.
    #[inline(always)]
    pub fn exact_key(&self) -> u128 {
        let side = self.side as u128;
        self.mover.into() | self.enemy.into() << 42 | self.kings.into() << 84 | side << 127
    }

    /// A hash of the position, for boards too large to spell out.
    #[inline(always)]
    pub fn hashed_key(&self) -> u128 {
        let kings_and_side = self.kings.into() | (self.side as u128) << 127;
        self.mover.into()
            ^ scramble(self.enemy.into(), 0x6c8e_9cf5_7093_2bd5_a3b1_95c2_4d7f_e86b)
            ^ scramble(kings_and_side, 0xd134_2543_de82_ef95_47c6_0b3a_f19e_5a27)
    }
}

/// A bijection, for an odd `factor`, in which every bit reaches every other.
#[inline(always)]
fn scramble(bits: u128, factor: u128) -> u128 {
    let bits = (bits ^ factor ^ bits >> 64).wrapping_mul(factor);
    let bits = (bits ^ bits >> 64).wrapping_mul(factor);
    bits ^ bits >> 64
}

/// The victims, with the start and end squares in the top 14 bits, where no victim can be: the
/// last row is never jumped. The route is no part of a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Move<W>(W);

impl<W: Word> Move<W> {
    const FROM: u32 = W::BITS - 14;
    const TO: u32 = W::BITS - 7;

    #[inline(always)]
    pub fn new(from: u32, to: u32, victims: W) -> Self {
        Self(victims | W::from(from as u8) << Self::FROM | W::from(to as u8) << Self::TO)
    }

    #[inline(always)]
    pub fn from(self) -> u32 {
        (self.0 >> Self::FROM).into() as u32 & 127
    }

    #[inline(always)]
    pub fn to(self) -> u32 {
        (self.0 >> Self::TO).into() as u32
    }

    #[inline(always)]
    pub fn victims(self) -> W {
        self.0 << 14 >> 14
    }
}
