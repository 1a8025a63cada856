//! A Gomoku position, and how a stone updates it.

use super::Rule;
use super::patterns::{AROUND, Outlook, PATTERNS, Patterns, REACH};
use super::scan::Outlooks;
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
    /// By side. Those of a cell with a stone mean nothing until the stone is taken back.
    pub(super) outlooks: Box<[Outlooks<WORDS>; 2]>,
}

/// Where a cell lies in one direction.
#[derive(Clone, Copy, Debug)]
struct Site {
    rail: u8,
    /// How far along the rail.
    along: u8,
    /// The ranks of the four cells before it and the four after it. Past an edge an update adds
    /// zero, so any cell will do there.
    around: [u16; AROUND],
}

/// The tables that keep a position up to date.
#[derive(Clone, Debug)]
pub struct Board<const WORDS: usize> {
    pub layout: Layout<WORDS>,
    pub rule: Rule,
    pub keys: Vec<[u128; 2]>,
    pub start: Position<WORDS>,
    sites: Vec<[Site; 4]>,
    patterns: &'static Patterns,
}

impl<const WORDS: usize> Board<WORDS> {
    /// `windows` lists every five cells in a line.
    pub fn new(layout: Layout<WORDS>, windows: &[Vec<usize>], rule: Rule) -> Self {
        let (width, height) = (layout.shape.sides()[0], layout.shape.sides()[1]);
        let diagonals = width + height - 1;
        let site = |&cell: &usize| {
            let [x, y, ..] = layout.shape.point(cell);
            let (rising, falling) = (x + height - 1 - y, diagonals + x + y);
            let (row, column) = (2 * diagonals + y, 2 * diagonals + height + x);
            let lines =
                [(row, x, 1), (column, y, width), (rising, y, width + 1), (falling, y, width - 1)];
            lines.map(|(rail, along, stride)| {
                let neighbour = |place: usize| {
                    let steps = place + usize::from(place >= REACH);
                    let cell = (cell + steps * stride).wrapping_sub(REACH * stride);
                    layout.ranks[cell % (width * height)] as u16
                };
                Site {
                    rail: rail as u8,
                    along: along as u8,
                    around: std::array::from_fn(neighbour),
                }
            })
        };
        let sites: Vec<_> = layout.order.iter().map(site).collect();
        let mut rails = vec![u64::MAX; 2 * diagonals + height + width];
        for site in sites.as_flattened() {
            rails[usize::from(site.rail)] ^= bit(site.along);
        }
        let mut outlooks = [[Outlook::default(); 64]; WORDS];
        for &cell in windows.iter().flatten() {
            outlooks.as_flattened_mut()[layout.ranks[cell]].shift::<1>(Outlook::of_window(0));
        }
        let start = Position {
            stones: Stones::NONE,
            key: 0,
            worth: [0; 2],
            fours: [0; 2],
            rails: rails.into_iter().map(|edges| [edges; 2]).collect(),
            outlooks: Box::new([outlooks; 2]),
        };
        Self { layout, rule, keys: stone_keys(sites.len()), start, sites, patterns: &PATTERNS }
    }

    #[inline(always)]
    pub fn play(&self, position: &mut Position<WORDS>, cell: Cell) {
        let side = position.stones.mover();
        let wins = self.completes(position, side, cell.rank());
        self.tally::<1>(position, side, cell);
        self.spread::<1>(position, side, cell);
        position.stones.place(cell, wins);
    }

    #[inline(always)]
    pub fn undo(&self, position: &mut Position<WORDS>, cell: Cell) {
        position.stones.lift(cell);
        let side = position.stones.mover();
        self.spread::<-1>(position, side, cell);
        self.tally::<-1>(position, side, cell);
    }

    /// The outlooks at a cell of `side`, and of the other side.
    #[inline(always)]
    pub fn outlooks(&self, position: &Position<WORDS>, side: usize, rank: usize) -> [Outlook; 2] {
        let at = |side: usize| position.outlooks[side].as_flattened()[rank % (64 * WORDS)];
        [at(side), at(side ^ 1)]
    }

    /// The cells at which `side` would win.
    #[inline(always)]
    pub fn threats(&self, position: &Position<WORDS>, side: usize) -> Bits<WORDS> {
        if position.fours[side] == 0 { Bits::NONE } else { self.find_threats(position, side) }
    }

    #[inline(always)]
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
    #[inline(always)]
    pub fn threats_after(
        &self,
        position: &Position<WORDS>,
        side: usize,
        rank: usize,
    ) -> Bits<WORDS> {
        let mut threats = Bits::NONE;
        for site in &self.sites[rank] {
            let mut rail = position.rails[usize::from(site.rail)];
            rail[side] |= bit(site.along);
            for steps in members([self.gaps(rail, side) >> site.along]) {
                threats.toggle(site.around[steps - usize::from(steps > REACH)].into());
            }
        }
        threats
    }

    /// Whether a stone of `side` on an empty cell wins.
    #[inline(always)]
    fn completes(&self, position: &Position<WORDS>, side: usize, rank: usize) -> bool {
        self.outlooks(position, side, rank)[0].fours() > 0
            && (self.rule == Rule::Free || self.is_gap(position, side, rank))
    }

    fn is_gap(&self, position: &Position<WORDS>, side: usize, rank: usize) -> bool {
        self.sites[rank].iter().any(|site| {
            self.gaps(position.rails[usize::from(site.rail)], side) & bit(site.along) != 0
        })
    }

    /// The cells of a rail at which `side` would complete five on it.
    #[inline(always)]
    fn gaps(&self, rail: [u64; 2], side: usize) -> u64 {
        let (own, empty) = (rail[side] & !rail[side ^ 1], !(rail[0] | rail[1]));
        let allowed = if self.rule == Rule::Exact { !(own << 1 | own >> 5) } else { u64::MAX };
        (0..5).fold(0, |gaps, gap| {
            let holds = |place: u32| if place == gap { empty >> place } else { own >> place };
            gaps | (0..5).fold(allowed, |starts, place| starts & holds(place)) << gap
        })
    }

    /// Adds a stone to the totals, or with a `SIGN` of -1 takes it off, from the outlooks without it.
    #[inline(always)]
    fn tally<const SIGN: i32>(&self, position: &mut Position<WORDS>, side: usize, cell: Cell) {
        let [own, other] = self.outlooks(position, side, cell.rank());
        position.key ^= self.keys[cell.rank()][side];
        position.worth[side] += SIGN * own.growth();
        position.worth[side ^ 1] -= SIGN * other.worth();
        position.fours[side] += SIGN * (own.threes() - own.fours());
        position.fours[side ^ 1] -= SIGN * other.fours();
    }

    /// Adds a stone to the rails and the outlooks, or with a `SIGN` of -1 takes it off.
    #[inline(always)]
    fn spread<const SIGN: i32>(&self, position: &mut Position<WORDS>, side: usize, cell: Cell) {
        let [first, second] = &mut *position.outlooks;
        let (own, other) = if side == 0 { (first, second) } else { (second, first) };
        for site in &self.sites[cell.rank()] {
            let rail = &mut position.rails[usize::from(site.rail)];
            let (ours, theirs) = (rail[side] >> site.along, rail[side ^ 1] >> site.along);
            rail[side] ^= bit(site.along);
            let built = &self.patterns.effect(ours, theirs).own;
            let spoilt = &self.patterns.effect(theirs, ours).other;
            for place in 0..AROUND {
                let rank = usize::from(site.around[place]) % (64 * WORDS);
                own.as_flattened_mut()[rank].shift::<SIGN>(built[place]);
                other.as_flattened_mut()[rank].shift::<SIGN>(spoilt[place]);
            }
        }
    }
}

/// The bit of the cell this far along a rail, which starts with the edge that a window can reach.
#[inline(always)]
fn bit(along: u8) -> u64 {
    1 << (usize::from(along) + REACH)
}
