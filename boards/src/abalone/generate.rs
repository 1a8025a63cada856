//! Finds the moves of all marbles at once, a direction at a time.

use std::ops::Range;

use super::hexagon::{BOARD, DIRECTIONS, INLAND, behind, each};
use super::moves::{Move, PUSHES, SHAPES, axis};

/// More than the moves of any position: each of 14 marbles starts at most five in a direction.
const BUFFER: usize = 512;
/// Few shapes have more moves than this in one direction.
const BATCH: usize = 4;

/// `f` of each direction. Written out, so that every shift and mask is a constant.
macro_rules! by_direction {
    ($f:ident($($argument:expr),*)) => {
        [
            $f($($argument,)* 0), $f($($argument,)* 1), $f($($argument,)* 2),
            $f($($argument,)* 3), $f($($argument,)* 4), $f($($argument,)* 5),
        ]
    };
}

/// For each pushing shape, the rear marbles of the pushes whose last victim is one of `last`.
#[inline(always)]
fn pushes(own: u64, other: u64, last: u64, direction: usize) -> [u64; PUSHES] {
    let backed = |cells| own & behind(cells, direction);
    let two_on_one = backed(backed(last));
    let three_on_two = backed(backed(backed(other & behind(last, direction))));
    [three_on_two, backed(two_on_one), two_on_one]
}

#[inline(always)]
fn ejections(own: u64, other: u64, direction: usize) -> [u64; PUSHES] {
    pushes(own, other, other & !INLAND[direction], direction)
}

/// For each of [`SHAPES`], the cells at which a legal move of that shape starts.
#[inline(always)]
fn starts(own: u64, other: u64, direction: usize) -> [u64; SHAPES.len()] {
    let free = behind(BOARD ^ own ^ other, direction);
    let [three_on_two, three_on_one, two_on_one] =
        pushes(own, other, other & (free | !INLAND[direction]), direction);
    let ones = own & free;
    let twos = own & behind(ones, direction);
    let threes = own & behind(twos, direction);
    let abreast = |cells, turn| ones & behind(cells, axis(direction, turn));
    let pairs = [abreast(ones, 1), abreast(ones, 2)];
    let triples = [abreast(pairs[0], 1), abreast(pairs[1], 2)];
    [
        three_on_two,
        three_on_one,
        two_on_one,
        threes,
        twos,
        triples[0],
        triples[1],
        pairs[0],
        pairs[1],
        ones,
    ]
}

/// Adds the moves of some `shapes`, by shape, then direction, then cell.
#[inline(always)]
fn add<const N: usize>(
    starts: &[[u64; N]; DIRECTIONS],
    shapes: Range<usize>,
    moves: &mut Vec<Move>,
) {
    for shape in shapes {
        for (direction, starts) in starts.iter().enumerate() {
            for cell in each(starts[shape]) {
                moves.push(Move::new(shape, direction, cell));
            }
        }
    }
}

/// Adds every legal move.
#[inline(always)]
pub(super) fn list(own: u64, other: u64, moves: &mut Vec<Move>) {
    let starts = by_direction!(starts(own, other));
    let is_push = |starts: &[u64; SHAPES.len()]| starts[..PUSHES].iter().any(|&cells| cells != 0);
    if starts.iter().any(is_push) {
        add(&starts, 0..PUSHES, moves);
    }
    // The size of a set is hard to predict, so each is written out in whole batches, and the next
    // writes over the excess.
    let (mut buffer, mut length) = ([Move::new(0, 0, 0); BUFFER + BATCH], 0);
    for shape in PUSHES..SHAPES.len() {
        for (direction, starts) in starts.iter().enumerate() {
            let (mut cells, mut place) = (starts[shape], length);
            length += cells.count_ones() as usize;
            loop {
                for mv in &mut buffer[place % BUFFER..][..BATCH] {
                    *mv = Move::new(shape, direction, cells.trailing_zeros() as usize);
                    cells &= cells.wrapping_sub(1);
                }
                place += BATCH;
                if cells == 0 {
                    break;
                }
            }
        }
    }
    moves.extend_from_slice(&buffer[..length]);
}

/// Whether a move of any shape, direction and cell is legal.
#[inline(always)]
pub(super) fn allows(own: u64, other: u64, mv: Move) -> bool {
    let starts = starts(own, other, mv.direction());
    starts.get(mv.shape_index()).is_some_and(|cells| cells >> mv.cell() & 1 != 0)
}

/// Whether a move can push a marble off the board.
#[inline(always)]
pub(super) fn can_eject(own: u64, other: u64) -> bool {
    // Wherever three push one, two of them do.
    let ejections = by_direction!(ejections(own, other));
    ejections.iter().fold(0, |all, [three_on_two, _, two_on_one]| all | three_on_two | two_on_one)
        != 0
}

/// Adds the moves that push a marble off the board.
#[inline(always)]
pub(super) fn list_ejections(own: u64, other: u64, moves: &mut Vec<Move>) {
    add(&by_direction!(ejections(own, other)), 0..PUSHES, moves);
}

/// The number of legal moves.
#[inline(always)]
pub(super) fn count(own: u64, other: u64) -> usize {
    by_direction!(count_towards(own, other)).iter().sum::<u32>() as usize
}

#[inline(always)]
fn count_towards(own: u64, other: u64, direction: usize) -> u32 {
    let [in_line @ .., triples, other_triples, pairs, other_pairs, ones] =
        starts(own, other, direction);
    // A marble is the rear of at most one move in a direction.
    let rears = in_line.iter().fold(ones, |all, cells| all | cells);
    [rears, triples, other_triples, pairs, other_pairs].iter().map(|cells| cells.count_ones()).sum()
}

/// Whether there is a legal move.
#[inline(always)]
pub(super) fn any(own: u64, other: u64) -> bool {
    own & behind(BOARD ^ own ^ other, 0) != 0 || any_counted(own, other)
}

#[cold]
fn any_counted(own: u64, other: u64) -> bool {
    count(own, other) > 0
}
