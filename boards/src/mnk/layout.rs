//! The board that m,n,k and Gomoku share, with its cells numbered in the move order.
//!
//! A set of cells is then a list of moves that needs no sorting.

use manyply_common::{Ending, Restriction, Seeded};

use super::bits::Bits;
use super::shape::Shape;
use crate::grid::Side;

/// With more stones than this, a search seldom meets two images of one position.
const SYMMETRIC_STONES: u16 = 6;
/// Those of a cube. A hypercube's are too many to try at each node.
const MOST_SYMMETRIES: usize = 48;

/// A move: the cell that gets the stone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell(pub(crate) u16);

impl Cell {
    #[inline(always)]
    pub(crate) fn new(rank: usize) -> Self {
        Self(rank as u16)
    }

    /// Its place in the move order.
    #[inline(always)]
    pub(crate) fn rank(self) -> usize {
        usize::from(self.0)
    }
}

/// The stones on a board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stones<const WORDS: usize> {
    /// Those of x, then those of o.
    pub of: [Bits<WORDS>; 2],
    pub count: u16,
    /// Whether the last one completed a line.
    pub won: bool,
}

impl<const WORDS: usize> Stones<WORDS> {
    pub const NONE: Self = Self { of: [Bits::NONE; 2], count: 0, won: false };

    /// The side to move, as an index.
    #[inline(always)]
    pub fn mover(&self) -> usize {
        Side::to_move(self.count.into()) as usize
    }

    #[inline(always)]
    pub fn all(&self) -> Bits<WORDS> {
        self.of[0] | self.of[1]
    }

    #[inline(always)]
    pub fn place(&mut self, cell: Cell, wins: bool) {
        self.of[self.mover()].toggle(cell.rank());
        self.count += 1;
        self.won = wins;
    }

    #[inline(always)]
    pub fn lift(&mut self, cell: Cell) {
        self.count -= 1;
        self.of[self.mover()].toggle(cell.rank());
        self.won = false;
    }

    /// The cells in an order in which the sides could have taken turns at them.
    pub fn in_turn(&self) -> impl Iterator<Item = Cell> {
        let mut sides = self.of.map(Bits::iter);
        (0..usize::from(self.count)).filter_map(move |turn| sides[turn % 2].next().map(Cell::new))
    }
}

/// A board's cells, and which of them the search may consider.
#[derive(Clone, Debug)]
pub struct Layout<const WORDS: usize> {
    pub shape: Shape,
    /// The grid's number for each rank.
    pub order: Vec<usize>,
    /// The inverse of `order`.
    pub ranks: Vec<usize>,
    /// How far from a stone a move may be, or 0 for any distance.
    pub near: usize,
    cells: Bits<WORDS>,
    centre: Bits<WORDS>,
    /// The cells within `near` of each cell.
    surroundings: Vec<Bits<WORDS>>,
    symmetries: Vec<Vec<usize>>,
}

impl<const WORDS: usize> Layout<WORDS> {
    /// The layout of a board that fits in `WORDS`, and is won on these `lines`.
    pub fn new(shape: Shape, lines: &[Vec<usize>], near: usize) -> Self {
        let order = shape.order(lines);
        let mut ranks = vec![0; order.len()];
        for (rank, &cell) in order.iter().enumerate() {
            ranks[cell] = rank;
        }
        let eccentricity = |rank: usize| shape.eccentricity(order[rank]);
        let least = (0..order.len()).map(eccentricity).min();
        Self {
            cells: (0..order.len()).collect(),
            centre: (0..order.len()).filter(|&rank| Some(eccentricity(rank)) == least).collect(),
            surroundings: if near == 0 { Vec::new() } else { surroundings(&shape, &order, near) },
            symmetries: shape.symmetries(),
            shape,
            order,
            ranks,
            near,
        }
    }

    #[inline(always)]
    pub fn empty(&self, stones: &Stones<WORDS>) -> Bits<WORDS> {
        self.cells - stones.all()
    }

    #[inline(always)]
    pub fn empty_count(&self, stones: &Stones<WORDS>) -> u32 {
        self.order.len() as u32 - u32::from(stones.count)
    }

    /// The empty cells that `near` allows. A stone never takes another cell out of them.
    #[inline(always)]
    pub fn candidates(&self, stones: &Stones<WORDS>) -> Bits<WORDS> {
        if self.near == 0 {
            return self.empty(stones);
        }
        if stones.count == 0 {
            return self.centre;
        }
        let all = stones.all();
        let mut reach = Bits::NONE;
        for stone in all.iter() {
            reach |= self.surroundings[stone];
        }
        reach - all
    }

    #[inline(always)]
    pub fn candidate_count(&self, stones: &Stones<WORDS>) -> usize {
        let count =
            if self.near == 0 { self.empty_count(stones) } else { self.candidates(stones).len() };
        count as usize
    }

    #[inline(always)]
    pub fn ending(&self, stones: &Stones<WORDS>) -> Option<Ending> {
        if stones.won {
            return Some(Ending::Loss);
        }
        (self.empty_count(stones) == 0).then_some(Ending::Draw)
    }

    /// What `near` leaves of the game `lifted`.
    pub fn restriction(&self, lifted: String) -> Option<Restriction> {
        let among = format!("cells within {} of a stone", self.near);
        (self.near > 0).then(|| Restriction::new(lifted, among))
    }

    /// The stones under each symmetry of the board.
    pub fn images(&self, stones: &Stones<WORDS>) -> impl Iterator<Item = Stones<WORDS>> {
        self.symmetries.iter().map(|map| {
            let image = |rank: usize| self.ranks[map[self.order[rank]]];
            Stones { of: stones.of.map(|side| side.iter().map(image).collect()), ..*stones }
        })
    }

    /// A key that the stones share with their images, where finding it is likely to pay.
    #[inline(always)]
    pub fn symmetric_key(&self, stones: &Stones<WORDS>) -> Option<u128> {
        let word = |side: Bits<WORDS>| u128::from(side.low_word());
        let key = |stones: Stones<WORDS>| word(stones.of[0]) << 64 | word(stones.of[1]);
        let pays = self.order.len() <= 64
            && stones.count <= SYMMETRIC_STONES
            && self.symmetries.len() < MOST_SYMMETRIES;
        pays.then(|| self.images(stones).map(key).fold(key(*stones), u128::min))
    }
}

fn surroundings<const WORDS: usize>(
    shape: &Shape,
    order: &[usize],
    near: usize,
) -> Vec<Bits<WORDS>> {
    let points: Vec<_> = order.iter().map(|&cell| shape.point(cell)).collect();
    let mut surroundings = vec![!Bits::NONE; points.len()];
    for (axis, &side) in shape.sides().iter().enumerate() {
        let band = |middle: usize| {
            (0..points.len()).filter(|&rank| points[rank][axis].abs_diff(middle) <= near).collect()
        };
        let bands: Vec<Bits<WORDS>> = (0..side).map(band).collect();
        for (cells, point) in surroundings.iter_mut().zip(&points) {
            *cells &= bands[point[axis]];
        }
    }
    surroundings
}

/// A random key for each side's stone on each of `cells` cells.
pub fn stone_keys(cells: usize) -> Vec<[u128; 2]> {
    let mut random = Seeded::new(0x6d6e_6b00);
    (0..cells).map(|_| [random.next_u128(), random.next_u128()]).collect()
}

/// Adds the move on each of `cells`, in the move order.
#[inline(always)]
pub fn list<const WORDS: usize>(cells: Bits<WORDS>, moves: &mut Vec<Cell>) {
    for rank in cells.iter() {
        moves.push(Cell::new(rank));
    }
}
