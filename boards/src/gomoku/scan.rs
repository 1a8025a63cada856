//! Questions about many cells at once, in a form that compiles to vector instructions.
//!
//! Cells are taken 32 at a time, with no branch among them. Play gathers near the centre, which
//! comes first, so most groups hold no cell that is asked about and are skipped.

use super::patterns::Outlook;
use crate::mnk::bits::Bits;

/// One side's outlook at each cell, by rank.
pub type Outlooks<const WORDS: usize> = [[Outlook; 64]; WORDS];

const GROUP: usize = 32;
/// Low bits that a score leaves free for a rank.
const RANK_BITS: u32 = 10;
const LAST_RANK: i32 = (1 << RANK_BITS) - 1;

/// The bit of each place in a group. Not every processor can shift each lane by its own amount.
const PLACES: [u32; GROUP] = {
    let (mut places, mut place) = ([0; GROUP], 0);
    while place < GROUP {
        places[place] = 1 << place;
        place += 1;
    }
    places
};

#[inline(always)]
fn members<const WORDS: usize>(cells: &Bits<WORDS>, group: usize) -> u32 {
    (cells.0[group / 2] >> (group % 2 * GROUP)) as u32
}

/// Those of `cells` whose outlook passes `test`.
#[inline(always)]
pub fn filter<const WORDS: usize>(
    cells: Bits<WORDS>,
    outlooks: &Outlooks<WORDS>,
    test: impl Fn(Outlook) -> bool,
) -> Bits<WORDS> {
    let mut found = Bits::NONE;
    for (group, outlooks) in outlooks.as_flattened().chunks_exact(GROUP).enumerate() {
        if members(&cells, group) != 0 {
            let mut passed = 0;
            for place in 0..GROUP {
                passed |= if test(outlooks[place]) { PLACES[place] } else { 0 };
            }
            found.0[group / 2] |= u64::from(passed) << (group % 2 * GROUP);
        }
    }
    found & cells
}

/// The first of `cells` with the highest `score` of its two outlooks, which is within ±2^20.
#[inline(always)]
pub fn best<const WORDS: usize>(
    cells: Bits<WORDS>,
    [own, other]: [&Outlooks<WORDS>; 2],
    score: impl Fn(Outlook, Outlook) -> i32,
) -> Option<usize> {
    let (own, other, mut best) = (own.as_flattened(), other.as_flattened(), i32::MIN);
    for group in 0..2 * WORDS {
        let members = members(&cells, group);
        if members != 0 {
            for (place, bit) in PLACES.into_iter().enumerate() {
                let rank = group * GROUP + place;
                let key = score(own[rank], other[rank]) << RANK_BITS | (LAST_RANK - rank as i32);
                best = best.max(if members & bit != 0 { key } else { i32::MIN });
            }
        }
    }
    (best > i32::MIN).then_some((!best & LAST_RANK) as usize)
}
