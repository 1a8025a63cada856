//! The evaluation: marbles, their nearness to the centre, and how they hold together.
//!
//! Every term depends only on rings and neighbours, which the board's symmetries keep.

use super::hexagon::{behind, each, ring};

/// A marble on the board, wherever it stands.
pub(super) const MARBLE: i16 = 200;
/// By steps from the centre. The drop at the rim makes a push outwards pay before it ejects.
const RINGS: [i16; 5] = [32, 29, 23, 14, 0];
/// Two neighbouring marbles of one side.
const LINK: i32 = 2;

pub(super) const fn cell_worth(cell: usize) -> i16 {
    RINGS[ring(cell)]
}

/// The part of the evaluation that each move changes by a fixed amount.
pub(super) fn standing(own: u64, other: u64) -> i16 {
    let worth = |marbles| each(marbles).map(|cell| MARBLE + cell_worth(cell)).sum::<i16>();
    worth(own) - worth(other)
}

#[inline(always)]
pub(super) fn cohesion(own: u64, other: u64) -> i32 {
    LINK * (links(own) - links(other))
}

#[inline(always)]
fn links(marbles: u64) -> i32 {
    let along = |axis| marbles & behind(marbles, axis);
    let (first, second, third) = (along(0), along(1), along(2));
    // Adding the three sets bit by bit saves a count.
    let odd = first ^ second ^ third;
    let carry = first & second | third & (first ^ second);
    (odd.count_ones() + 2 * carry.count_ones()) as i32
}
