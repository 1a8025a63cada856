//! The lines of a board of up to 64 cells, a bit each, so that a move updates them all at once.

use super::bits::Bits;
use super::layout::{Cell, Stones};
use super::tracker::{Tracker, Weights};

/// The greatest need that three bits hold.
const LONGEST: usize = 7;

/// Follows up to `64 * LINES` lines.
#[derive(Clone, Debug)]
pub struct Planes<const LINES: usize> {
    through: [Bits<LINES>; 64],
    start: Needs<LINES>,
}

/// One side's need on every line, as three binary digits. A closed line has 0.
#[derive(Clone, Copy, Debug)]
pub struct Needs<const LINES: usize>([Bits<LINES>; 3]);

impl<const LINES: usize> Needs<LINES> {
    #[inline(always)]
    fn open(&self) -> Bits<LINES> {
        self.0[0] | self.0[1] | self.0[2]
    }

    #[inline(always)]
    fn exactly(&self, need: usize) -> Bits<LINES> {
        let digit =
            |place: usize| if need >> place & 1 == 1 { self.0[place] } else { !self.0[place] };
        digit(0) & digit(1) & digit(2)
    }
}

impl<const LINES: usize> Planes<LINES> {
    #[inline(always)]
    fn through(&self, cell: Cell) -> Bits<LINES> {
        self.through[cell.rank() % 64]
    }
}

impl<const LINES: usize> Tracker<1> for Planes<LINES> {
    type State = [Needs<LINES>; 2];

    const UNDO: bool = false;

    fn holds(lines: usize, k: usize) -> bool {
        lines <= Bits::<LINES>::CAPACITY && k <= LONGEST
    }

    fn new(through: &[Vec<usize>], lines: usize, k: usize) -> Self {
        let through = |cell: usize| through.get(cell).into_iter().flatten().copied().collect();
        let digit = |place: usize| (0..lines).filter(|_| k >> place & 1 == 1).collect();
        Self { through: std::array::from_fn(through), start: Needs(std::array::from_fn(digit)) }
    }

    fn start(&self) -> Self::State {
        [self.start; 2]
    }

    #[inline(always)]
    fn place(&self, state: &mut Self::State, side: usize, cell: Cell) -> bool {
        let through = self.through(cell);
        let wins = !(state[side].exactly(1) & through).is_empty();
        let mut borrow = state[side].open() & through;
        for digit in &mut state[side].0 {
            *digit = *digit ^ borrow;
            borrow &= *digit;
        }
        for digit in &mut state[side ^ 1].0 {
            *digit &= !through;
        }
        wins
    }

    #[inline(always)]
    fn key(&self, _state: &Self::State, stones: &Stones<1>, then: Option<Cell>) -> u128 {
        let mut stones = *stones;
        if let Some(cell) = then {
            stones.place(cell, false);
        }
        u128::from(stones.of[0].low_word()) << 64 | u128::from(stones.of[1].low_word())
    }

    #[inline(always)]
    fn count(&self, state: &Self::State, side: usize, need: usize) -> u32 {
        state[side].exactly(need).len()
    }

    #[inline(always)]
    fn short(&self, state: &Self::State, side: usize, need: usize) -> impl Iterator<Item = usize> {
        state[side].exactly(need).iter()
    }

    #[inline(always)]
    fn open_through(&self, state: &Self::State, cell: Cell) -> impl Iterator<Item = usize> {
        ((state[0].open() | state[1].open()) & self.through(cell)).iter()
    }

    #[inline(always)]
    fn weigh(&self, state: &Self::State, mover: usize, cell: Cell, weights: &Weights) -> i32 {
        let through = self.through(cell);
        let mut sum = 0;
        // The fixed range unrolls, which turns each `exactly` into three instructions.
        for need in 1..LONGEST + 1 {
            let Some([own, other]) = weights.get(need) else { break };
            sum += own * (state[mover].exactly(need) & through).len() as i32;
            sum += other * (state[mover ^ 1].exactly(need) & through).len() as i32;
        }
        sum
    }
}
