//! A set of cells on the strip.

/// One bit for each of `64 * WORDS` cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Cells<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> Cells<WORDS> {
    pub const NONE: Self = Self([0; WORDS]);

    /// False for a cell past the end.
    #[inline]
    pub fn has(&self, cell: u16) -> bool {
        self.0.get(usize::from(cell / 64)).is_some_and(|word| word >> (cell % 64) & 1 != 0)
    }

    #[inline]
    pub fn toggle(&mut self, cell: u16) {
        self.0[usize::from(cell / 64)] ^= 1 << (cell % 64);
    }

    #[inline]
    pub fn count(&self) -> u16 {
        self.0.iter().map(|word| word.count_ones() as u16).sum()
    }

    /// From the left.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = u16> {
        let (mut index, mut word) = (0, self.0[0]);
        std::iter::from_fn(move || {
            while word == 0 {
                index += 1;
                word = *self.0.get(index)?;
            }
            let cell = index as u16 * 64 + word.trailing_zeros() as u16;
            word &= word - 1;
            Some(cell)
        })
    }

    /// Whether `cell` and two cells of the set would make three in a row.
    #[inline]
    pub fn completes(&self, cell: u16) -> bool {
        let near = |offset| self.has(cell.wrapping_add_signed(offset));
        near(-1) && (near(-2) || near(1)) || near(1) && near(2)
    }

    /// The left cell of the first three in a row.
    pub fn three(&self) -> Option<u16> {
        self.iter().find(|&cell| self.has(cell + 1) && self.has(cell + 2))
    }

    /// A cell that completes three, on a strip that has none yet.
    #[inline]
    pub fn winning_cell(&self) -> Option<u16> {
        self.iter().find_map(|cell| match (self.has(cell + 1), self.has(cell + 2)) {
            (true, _) => Some(cell.checked_sub(1).unwrap_or(2)),
            (_, true) => Some(cell + 1),
            _ => None,
        })
    }

    /// The first cell and the length of each run of cells that are more than two from every mark.
    #[inline]
    pub fn safe_runs(&self, length: u16) -> impl Iterator<Item = (u16, u16)> {
        let mut next = 0;
        // A mark three past the last cell closes the last run.
        self.iter().chain([length + 2]).filter_map(move |mark| {
            let first = std::mem::replace(&mut next, mark + 3);
            (mark > first + 2).then(|| (first, mark - 2 - first))
        })
    }
}
