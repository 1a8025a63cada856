//! The lines of a board of any size, with a counter each.

use super::bits::{Bits, members};
use super::layout::{Cell, Stones, stone_keys};
use super::tracker::{Tracker, Weights};

/// Follows any number of lines. A move touches only those through its cell.
#[derive(Clone, Debug)]
pub struct Counters {
    through: Vec<Vec<u32>>,
    /// The `k` cells of each line in turn.
    cells: Vec<u16>,
    keys: Vec<[u128; 2]>,
    start: Counts,
    k: usize,
}

/// The stones on every line, and summaries of them.
#[derive(Clone, Debug)]
pub struct Counts {
    /// By line and side.
    stones: Vec<[u16; 2]>,
    /// The number of open lines, by need and side.
    open: Vec<[u32; 2]>,
    /// The set of open lines that need 1, and that need 2, by side.
    short: [[Vec<u64>; 2]; 2],
    key: u128,
}

impl Counts {
    /// Enters `line` as open to `side` with this need if `change` is 1, or strikes it out if -1.
    #[inline]
    fn enter(&mut self, side: usize, need: usize, line: usize, change: i32) {
        self.open[need][side] = self.open[need][side].wrapping_add_signed(change);
        if let Some(sets) = self.short.get_mut(need.wrapping_sub(1)) {
            sets[side][line / 64] ^= 1 << (line % 64);
        }
    }
}

impl Counters {
    /// What a line with these stones weighs.
    #[inline]
    fn weight(&self, stones: [u16; 2], mover: usize, weights: &Weights) -> i32 {
        let (own, other) = (stones[mover], stones[mover ^ 1]);
        let [for_own, for_other] = weights[self.k - usize::from(own + other)];
        i32::from(other == 0) * for_own + i32::from(own == 0) * for_other
    }

    /// Adds a stone if `CHANGE` is 1, and removes it if -1.
    #[inline]
    fn update<const CHANGE: i32>(&self, counts: &mut Counts, side: usize, cell: Cell) {
        counts.key ^= self.keys[cell.rank()][side];
        for line in self.through[cell.rank()].iter().map(|&line| line as usize) {
            let stones = &mut counts.stones[line];
            let changed = stones[side].wrapping_add_signed(CHANGE as i16);
            // The line as it stands without this stone.
            let (own, other) = (usize::from(stones[side].min(changed)), stones[side ^ 1].into());
            stones[side] = changed;
            if other == 0 {
                counts.enter(side, self.k - own, line, -CHANGE);
                counts.enter(side, self.k - own - 1, line, CHANGE);
            }
            if own == 0 {
                counts.enter(side ^ 1, self.k.wrapping_sub(other), line, -CHANGE);
            }
        }
    }
}

impl<const WORDS: usize> Tracker<WORDS> for Counters {
    type State = Counts;

    const UNDO: bool = true;

    fn holds(_lines: usize, _k: usize) -> bool {
        true
    }

    fn new(through: &[Vec<usize>], lines: usize, k: usize) -> Self {
        let no_lines = || std::array::from_fn(|_| vec![0; lines.div_ceil(64)]);
        let mut start = Counts {
            stones: vec![[0; 2]; lines],
            open: vec![[0; 2]; k.max(2) + 1],
            short: [no_lines(), no_lines()],
            key: 0,
        };
        for line in 0..lines {
            start.enter(0, k, line, 1);
            start.enter(1, k, line, 1);
        }
        let narrow = |lines: &Vec<usize>| lines.iter().map(|&line| line as u32).collect();
        let keys = stone_keys(through.len());
        let mut cells = vec![Vec::new(); lines];
        for (cell, lines) in through.iter().enumerate() {
            lines.iter().for_each(|&line| cells[line].push(cell as u16));
        }
        Self {
            through: through.iter().map(narrow).collect(),
            cells: cells.concat(),
            keys,
            start,
            k,
        }
    }

    fn start(&self) -> Counts {
        self.start.clone()
    }

    #[inline]
    fn place(&self, counts: &mut Counts, side: usize, cell: Cell) -> bool {
        self.update::<1>(counts, side, cell);
        counts.open[0][side] > 0
    }

    #[inline]
    fn lift(&self, counts: &mut Counts, side: usize, cell: Cell) {
        self.update::<-1>(counts, side, cell);
    }

    #[inline]
    fn key(&self, counts: &Counts, stones: &Stones<WORDS>, then: Option<Cell>) -> u128 {
        counts.key ^ then.map_or(0, |cell| self.keys[cell.rank()][stones.mover()])
    }

    #[inline]
    fn count(&self, counts: &Counts, side: usize, need: usize) -> u32 {
        counts.open[need][side]
    }

    #[inline]
    fn short(&self, counts: &Counts, side: usize, need: usize) -> impl Iterator<Item = usize> {
        members(&counts.short[need - 1][side]).take(counts.open[need][side] as usize)
    }

    #[inline]
    fn open_through(&self, counts: &Counts, cell: Cell) -> impl Iterator<Item = usize> {
        let lines = self.through[cell.rank()].iter().map(|&line| line as usize);
        lines.filter(|&line| counts.stones[line].contains(&0))
    }

    #[inline]
    fn weigh(&self, counts: &Counts, mover: usize, cell: Cell, weights: &Weights) -> i32 {
        let weight = |&line: &u32| self.weight(counts.stones[line as usize], mover, weights);
        self.through[cell.rank()].iter().map(weight).sum()
    }

    /// Most lines of a large board are empty and weigh the same, so only the others are visited.
    fn heaviest(
        &self,
        counts: &Counts,
        mover: usize,
        cells: Bits<WORDS>,
        weights: &Weights,
    ) -> usize {
        let plain = self.weight([0; 2], mover, weights);
        let mut extras = [[0; 64]; WORDS];
        let extras = extras.as_flattened_mut();
        for (&stones, line) in counts.stones.iter().zip(self.cells.chunks_exact(self.k)) {
            if stones != [0; 2] {
                let extra = self.weight(stones, mover, weights) - plain;
                line.iter().for_each(|&cell| extras[usize::from(cell)] += extra);
            }
        }
        let total = |&rank: &usize| plain * self.through[rank].len() as i32 + extras[rank];
        cells.iter().max_by_key(total).expect("there are cells")
    }
}
