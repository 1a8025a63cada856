//! The word that holds one side's stones: 64 bits where the board fits, else 128.

use std::ops::{Add, BitAnd, BitOr, BitXor, Not, Shl, Shr, Sub};

/// A set of cells. Column `c`, row `r` is bit `c * (height + 1) + r`, and the spare bit on top of
/// each column keeps lines from running into the next.
pub trait Bits:
    Copy
    + Eq
    + Send
    + Sync
    + 'static
    + Into<u128>
    + Add<Output = Self>
    + Sub<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    /// No cell.
    const NONE: Self;
    /// The bits in the word.
    const BITS: u32;

    /// These cells, of the lowest 64.
    fn from_word(cells: u64) -> Self;

    /// The number of cells.
    fn count(self) -> i32;

    /// The number of the lowest cell.
    fn lowest(self) -> u32;

    /// Only the cell with this number.
    #[inline(always)]
    fn cell(number: u32) -> Self {
        Self::from_word(1) << number
    }

    /// Whether there is a cell.
    #[inline(always)]
    fn any(self) -> bool {
        self != Self::NONE
    }

    /// Whether there is more than one cell.
    #[inline(always)]
    fn several(self) -> bool {
        self.any() && (self & (self - Self::from_word(1))).any()
    }
}

macro_rules! bits {
    ($($word:ty),+) => {$(
        impl Bits for $word {
            const NONE: Self = 0;
            const BITS: u32 = <$word>::BITS;

            #[inline(always)]
            fn from_word(cells: u64) -> Self {
                cells.into()
            }

            #[inline(always)]
            fn count(self) -> i32 {
                self.count_ones() as i32
            }

            #[inline(always)]
            fn lowest(self) -> u32 {
                self.trailing_zeros()
            }
        }
    )+};
}

bits!(u64, u128);
