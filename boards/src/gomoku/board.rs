//! A Gomoku position, and how a stone updates it.

use super::Rule;
use super::patterns::{Outlook, PATTERNS, Patterns, REACH};
use crate::mnk::bits::{Bits, members};
use crate::mnk::layout::{Cell, Layout, Stones, stone_keys};

/// A position of [`Gomoku`](super::Gomoku).
#[derive(Clone, Debug)]
pub struct Position<const WORDS: usize> {
    pub(super) stones: Stones<WORDS>,
    pub(super) key: u128,
    /// The worth of each side's open windows.
    pub(super) worth: [i32; 2],
    /// How many of them hold four stones.
    fours: [i32; 2],
    /// Each side's stones on every row, column and diagonal. Both sides hold what is off the board.
    rails: Box<[[u64; 2]]>,
    /// By slot and side.
    outlooks: Box<[[Outlook; 2]]>,
}

/// Where a cell is kept.
#[derive(Clone, Copy, Debug)]
struct Site {
    /// The grid's number for it, plus a margin. An update runs past the board's edges, into the
    /// margin or the next row, where it adds zero.
    slot: u16,
    /// For each direction, its rail and how far along that it lies.
    rails: [(u8, u8); 4],
}

/// The tables that keep a position up to date.
#[derive(Clone, Debug)]
pub struct Board<const WORDS: usize> {
    pub layout: Layout<WORDS>,
    pub rule: Rule,
    pub keys: Vec<[u128; 2]>,
    pub start: Position<WORDS>,
    sites: Vec<Site>,
    /// The slots from one cell to the next, in each direction.
    strides: [usize; 4],
    margin: usize,
    patterns: &'static Patterns,
}

impl<const WORDS: usize> Board<WORDS> {
    /// `windows` lists every five cells in a line.
    pub fn new(layout: Layout<WORDS>, windows: &[Vec<usize>], rule: Rule) -> Self {
        let (width, height) = (layout.shape.sides()[0], layout.shape.sides()[1]);
        let (margin, diagonals) = (REACH * (width + 1), width + height - 1);
        let site = |&cell: &usize| {
            let [x, y, ..] = layout.shape.point(cell);
            let (rising, falling) = (x + height - 1 - y, diagonals + x + y);
            let (row, column) = (2 * diagonals + y, 2 * diagonals + height + x);
            let rails = [(row, x), (column, y), (rising, y), (falling, y)];
            Site { slot: (cell + margin) as u16, rails: rails.map(|(a, b)| (a as u8, b as u8)) }
        };
        let sites: Vec<_> = layout.order.iter().map(site).collect();
        let mut rails = vec![u64::MAX; 2 * diagonals + height + width];
        for &(rail, along) in sites.iter().flat_map(|site| &site.rails) {
            rails[usize::from(rail)] ^= bit(along);
        }
        let mut outlooks = vec![Outlook::default(); sites.len() + 2 * margin];
        for cell in windows.iter().flatten() {
            outlooks[cell + margin].shift::<1>(Outlook::of_window(0));
        }
        let start = Position {
            stones: Stones::NONE,
            key: 0,
            worth: [0; 2],
            fours: [0; 2],
            rails: rails.into_iter().map(|edges| [edges; 2]).collect(),
            outlooks: outlooks.into_iter().map(|outlook| [outlook; 2]).collect(),
        };
        let (keys, strides) = (stone_keys(sites.len()), [1, width, width + 1, width - 1]);
        Self { layout, rule, keys, start, sites, strides, margin, patterns: &PATTERNS }
    }

    #[inline]
    pub fn play(&self, position: &mut Position<WORDS>, cell: Cell) {
        let side = position.stones.mover();
        let wins = self.completes(position, side, cell.rank());
        self.tally::<1>(position, side, cell);
        self.spread::<1>(position, side, cell);
        position.stones.place(cell, wins);
    }

    #[inline]
    pub fn undo(&self, position: &mut Position<WORDS>, cell: Cell) {
        position.stones.lift(cell);
        let side = position.stones.mover();
        self.spread::<-1>(position, side, cell);
        self.tally::<-1>(position, side, cell);
    }

    /// The outlooks at a cell of `side`, and of the other side.
    #[inline]
    pub fn outlooks(&self, position: &Position<WORDS>, side: usize, rank: usize) -> [Outlook; 2] {
        let outlooks = &position.outlooks[usize::from(self.sites[rank].slot)];
        [outlooks[side], outlooks[side ^ 1]]
    }

    /// The cells at which `side` would win.
    #[inline]
    pub fn threats(&self, position: &Position<WORDS>, side: usize) -> Bits<WORDS> {
        if position.fours[side] == 0 { Bits::NONE } else { self.find_threats(position, side) }
    }

    fn find_threats(&self, position: &Position<WORDS>, side: usize) -> Bits<WORDS> {
        let (mut threats, mut unseen) = (Bits::NONE, position.fours[side]);
        // Each four has one empty cell, and play is mostly near the centre, which comes first.
        for rank in self.layout.empty(&position.stones).iter() {
            let fours = self.outlooks(position, side, rank)[0].fours();
            if fours > 0 {
                if self.completes(position, side, rank) {
                    threats.toggle(rank);
                }
                unseen -= fours;
                if unseen == 0 {
                    break;
                }
            }
        }
        threats
    }

    /// The threats that `side`, which has none, would have after a stone on an empty cell.
    pub fn threats_after(
        &self,
        position: &Position<WORDS>,
        side: usize,
        rank: usize,
    ) -> Bits<WORDS> {
        let (site, mut threats) = (self.sites[rank], Bits::NONE);
        for ((rail, along), stride) in site.rails.into_iter().zip(self.strides) {
            let mut rail = position.rails[usize::from(rail)];
            rail[side] |= bit(along);
            for place in members([self.gaps(rail, side)]) {
                let slot = usize::from(site.slot) + place * stride;
                let cell = slot - (usize::from(along) + REACH) * stride - self.margin;
                threats.toggle(self.layout.ranks[cell]);
            }
        }
        threats
    }

    /// Whether a stone of `side` on an empty cell wins.
    #[inline]
    fn completes(&self, position: &Position<WORDS>, side: usize, rank: usize) -> bool {
        let is_gap = |&(rail, along): &(u8, u8)| {
            self.gaps(position.rails[usize::from(rail)], side) & bit(along) != 0
        };
        self.outlooks(position, side, rank)[0].fours() > 0
            && (self.rule == Rule::Free || self.sites[rank].rails.iter().any(is_gap))
    }

    /// The cells of a rail at which `side` would complete five on it.
    fn gaps(&self, rail: [u64; 2], side: usize) -> u64 {
        let (own, empty) = (rail[side] & !rail[side ^ 1], !(rail[0] | rail[1]));
        let allowed = if self.rule == Rule::Exact { !(own << 1 | own >> 5) } else { u64::MAX };
        (0..5).fold(0, |gaps, gap| {
            let holds = |place: u32| if place == gap { empty >> place } else { own >> place };
            gaps | (0..5).fold(allowed, |starts, place| starts & holds(place)) << gap
        })
    }

    /// Adds a stone to the totals, or with a `SIGN` of -1 takes it off, from the outlooks without it.
    #[inline]
    fn tally<const SIGN: i32>(&self, position: &mut Position<WORDS>, side: usize, cell: Cell) {
        let [own, other] = self.outlooks(position, side, cell.rank());
        position.key ^= self.keys[cell.rank()][side];
        position.worth[side] += SIGN * own.growth();
        position.worth[side ^ 1] -= SIGN * other.worth();
        position.fours[side] += SIGN * (own.threes() - own.fours());
        position.fours[side ^ 1] -= SIGN * other.fours();
    }

    /// Adds a stone to the rails and the outlooks, or with a `SIGN` of -1 takes it off.
    #[inline]
    fn spread<const SIGN: i32>(&self, position: &mut Position<WORDS>, side: usize, cell: Cell) {
        let site = self.sites[cell.rank()];
        let slot = usize::from(site.slot);
        for ((rail, along), stride) in site.rails.into_iter().zip(self.strides) {
            let rail = &mut position.rails[usize::from(rail)];
            let (own, other) = (rail[side] >> along, rail[side ^ 1] >> along);
            rail[side] ^= bit(along);
            let built = &self.patterns.effect(own, other).own;
            let spoilt = &self.patterns.effect(other, own).other;
            for (step, (&built, &spoilt)) in built.iter().zip(spoilt).enumerate() {
                let outlooks = &mut position.outlooks[slot - REACH * stride + step * stride];
                outlooks[side].shift::<SIGN>(built);
                outlooks[side ^ 1].shift::<SIGN>(spoilt);
            }
        }
    }
}

/// The bit of the cell this far along a rail, which starts with the edge that a window can reach.
#[inline]
fn bit(along: u8) -> u64 {
    1 << (usize::from(along) + REACH)
}
