//! The 61 cells as the bits of one word.
//!
//! Copies of the hexagon tile the plane, so the cells can be numbered modulo 61 in such a way that
//! each direction adds a constant. A step of every marble at once is then a rotation of 61 bits.

pub(super) const CELLS: usize = 61;
pub(super) const BOARD: u64 = (1 << CELLS) - 1;
/// Rows, and numbers, are counted from 0 here, and this is the middle one.
pub(super) const MIDDLE: i32 = 4;

pub(super) const DIRECTIONS: usize = 6;
/// (row, number) steps, anticlockwise from east. The first three are the axes.
const STEPS: [(i32, i32); DIRECTIONS] = [(0, 1), (1, 1), (1, 0), (0, -1), (-1, -1), (-1, 0)];

/// The bit of a cell, or what a step adds to a bit.
const fn wrap(row: i32, number: i32) -> usize {
    (13 * row + number).rem_euclid(CELLS as i32) as usize
}

/// Steps from the centre.
const fn ring_of(row: i32, number: i32) -> i32 {
    ((row - MIDDLE).abs() + (number - MIDDLE).abs() + (row - number).abs()) / 2
}

/// The cell at a row and a number, if that is on the board.
pub(super) const fn cell_at(row: i32, number: i32) -> Option<usize> {
    if ring_of(row, number) <= MIDDLE { Some(wrap(row, number)) } else { None }
}

/// The row and the number of each cell.
pub(super) const PLACES: [(i32, i32); CELLS] = {
    let mut places = [(0, 0); CELLS];
    let mut index = 0;
    while index < 81 {
        if let Some(cell) = cell_at(index / 9, index % 9) {
            places[cell] = (index / 9, index % 9);
        }
        index += 1;
    }
    places
};

/// Steps from the centre to `cell`, 0 to 4.
pub(super) const fn ring(cell: usize) -> usize {
    ring_of(PLACES[cell].0, PLACES[cell].1) as usize
}

/// The cell that is `distance` steps from `cell`, if that is on the board.
pub(super) const fn walk(cell: usize, direction: usize, distance: usize) -> Option<usize> {
    let ((row, number), (rows, numbers)) = (PLACES[cell], STEPS[direction]);
    cell_at(row + rows * distance as i32, number + numbers * distance as i32)
}

/// For each direction, the cells from which a step stays on the board.
pub(super) const INLAND: [u64; DIRECTIONS] = {
    let mut inland = [0; DIRECTIONS];
    let mut index = 0;
    while index < DIRECTIONS * CELLS {
        let (direction, cell) = (index / CELLS, index % CELLS);
        inland[direction] |= (walk(cell, direction, 1).is_some() as u64) << cell;
        index += 1;
    }
    inland
};

const SHIFTS: [usize; DIRECTIONS] = {
    let mut shifts = [0; DIRECTIONS];
    let mut direction = 0;
    while direction < DIRECTIONS {
        shifts[direction] = wrap(STEPS[direction].0, STEPS[direction].1);
        direction += 1;
    }
    shifts
};

/// The cells from which a step in `direction` reaches one of `cells`.
#[inline(always)]
pub(super) fn behind(cells: u64, direction: usize) -> u64 {
    let shift = SHIFTS[direction];
    (cells >> shift | cells << (CELLS - shift)) & INLAND[direction]
}

/// The cells of a set, lowest first.
#[inline(always)]
pub(super) fn each(mut cells: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let cell = (cells != 0).then(|| cells.trailing_zeros() as usize)?;
        cells &= cells - 1;
        Some(cell)
    })
}

/// The rotations and reflections of the board. Number 0 is the identity.
pub(super) const SYMMETRIES: usize = 12;

/// `cells` under one of the symmetries.
pub(super) fn image(cells: u64, symmetry: usize) -> u64 {
    let moved = |cell: usize| {
        let (mut row, mut number) = (PLACES[cell].0 - MIDDLE, PLACES[cell].1 - MIDDLE);
        if symmetry >= DIRECTIONS {
            (row, number) = (number, row);
        }
        for _ in 0..symmetry % DIRECTIONS {
            (row, number) = (number, number - row);
        }
        1 << wrap(row + MIDDLE, number + MIDDLE)
    };
    each(cells).map(moved).sum()
}
