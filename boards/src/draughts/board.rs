//! The dark squares as bits, and their names.
//!
//! Rows count from the top and columns from the left. The square at (row, column) is bit
//! `(row * STRIDE + column) / 2`. The stride is odd and wider than the board, so each diagonal
//! step is one constant rotation, and a step off any edge lands on a bit that is no square.

use std::fmt::Debug;
use std::hash::Hash;
use std::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

/// A set of squares: `u64` up to 10x10, and `u128` for 12x12.
pub(super) trait Word:
    Copy
    + Eq
    + Hash
    + Debug
    + Send
    + Sync
    + From<u8>
    + Into<u128>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + 'static
{
    const BITS: u32;
    const STRIDE: u32;
    const NONE: Self;

    const DOWN_LEFT: i32 = Self::STRIDE as i32 / 2;
    const DOWN_RIGHT: i32 = Self::DOWN_LEFT + 1;
    const UP_LEFT: i32 = -Self::DOWN_RIGHT;
    const UP_RIGHT: i32 = -Self::DOWN_LEFT;
    /// In the game's move order. Black's men use the first two, and White's the others.
    const DIRECTIONS: [i32; 4] = [Self::DOWN_LEFT, Self::DOWN_RIGHT, Self::UP_LEFT, Self::UP_RIGHT];

    /// Every square moved one step. The result must be masked before it is stepped again.
    fn step(self, direction: i32) -> Self;
    fn count(self) -> u32;
    /// Takes out the lowest square.
    fn pop(&mut self) -> Option<u32>;

    #[inline(always)]
    fn of(square: u32) -> Self {
        Self::from(1) << square
    }

    #[inline(always)]
    fn any(self) -> bool {
        self != Self::NONE
    }

    #[inline(always)]
    fn has(self, square: u32) -> bool {
        (self & Self::of(square)).any()
    }

    #[inline(always)]
    fn squares(mut self) -> impl Iterator<Item = u32> {
        std::iter::from_fn(move || self.pop())
    }

    /// One step down from `down`, and one step up from `up`, unmasked.
    #[inline(always)]
    fn spread(down: Self, up: Self) -> Self {
        down.step(Self::DOWN_LEFT)
            | down.step(Self::DOWN_RIGHT)
            | up.step(Self::UP_LEFT)
            | up.step(Self::UP_RIGHT)
    }
}

macro_rules! word {
    ($word:ty, $stride:expr) => {
        impl Word for $word {
            const BITS: u32 = <$word>::BITS;
            const STRIDE: u32 = $stride;
            const NONE: Self = 0;

            #[inline(always)]
            fn step(self, direction: i32) -> Self {
                self.rotate_left(direction as u32)
            }

            #[inline(always)]
            fn count(self) -> u32 {
                self.count_ones()
            }

            #[inline(always)]
            fn pop(&mut self) -> Option<u32> {
                (*self != 0).then(|| {
                    let square = self.trailing_zeros();
                    *self &= *self - 1;
                    square
                })
            }
        }
    };
}

word!(u64, 11);
word!(u128, 13);

/// A board of one size.
pub(super) struct Board<W> {
    pub size: u32,
    pub squares: W,
    /// The top and bottom rows. A man can move to only one of them, where it is crowned.
    pub end_rows: W,
}

impl<W: Word> Board<W> {
    pub fn new(size: u32) -> Self {
        assert!(size.is_multiple_of(2) && size < W::STRIDE);
        let mut board = Self { size, squares: W::NONE, end_rows: W::NONE };
        board.squares = board.rows(0..size);
        board.end_rows = board.rows([0, size - 1]);
        board
    }

    pub fn rows(&self, rows: impl IntoIterator<Item = u32>) -> W {
        let row = |row| (0..self.size).filter_map(move |column| Self::dark(row, column));
        rows.into_iter().flat_map(row).fold(W::NONE, |set, square| set | W::of(square))
    }

    /// The square at this place, unless it is a light one.
    pub fn dark(row: u32, column: u32) -> Option<u32> {
        (row % 2 != column % 2).then_some((row * W::STRIDE + column) / 2)
    }

    /// The row and the column.
    pub fn place(square: u32) -> (u32, u32) {
        ((2 * square + 1) / W::STRIDE, (2 * square + 1) % W::STRIDE)
    }

    /// The rows that each side fills at the start.
    pub fn home_rows(&self) -> u32 {
        self.size / 2 - 1
    }

    /// The men that each side starts with.
    pub fn men(&self) -> u32 {
        self.home_rows() * self.size / 2
    }

    pub fn number(&self, square: u32) -> u32 {
        let (row, column) = Self::place(square);
        (row * self.size + column) / 2 + 1
    }

    pub fn algebraic(&self, square: u32) -> String {
        let (row, column) = Self::place(square);
        format!("{}{}", char::from(b'a' + column as u8), self.size - row)
    }

    /// The square that a number or an algebraic name gives, or else why there is none.
    pub fn read_square(&self, name: &str) -> Result<u32, String> {
        let size = self.size;
        let digits = name.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(name);
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err("is not a square; write a number such as 5, or a name such as a1".into());
        }
        let index = digits.parse::<u32>().ok().and_then(|number| number.checked_sub(1));
        if digits.len() == name.len() {
            let square = index.and_then(|index| self.squares.squares().nth(index as usize));
            return square.ok_or_else(|| {
                format!("is off the board, whose squares run from 1 to {}", size * size / 2)
            });
        }
        let column = u32::from(name.as_bytes()[0].to_ascii_lowercase() - b'a');
        let Some(rank) = index.filter(|&rank| rank < size && column < size) else {
            let corner = Self::dark(0, size - 1).map(|corner| self.algebraic(corner));
            let corner = corner.expect("the long diagonal is dark");
            return Err(format!("is off the board, whose squares run from a1 to {corner}"));
        };
        Self::dark(size - 1 - rank, column)
            .ok_or_else(|| "is a light square; play is on the dark ones, such as a1".into())
    }
}
