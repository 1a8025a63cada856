//! The walk's guesses at how likely a job is to be wasted. They are tuned on the scaling benchmark.

use manyply_search::pool::{DOUBLING, Expect, doublings};

/// It adds up along a line, and is 0 where sequential search would do the work too.
pub(crate) type Doubt = u8;

/// Work with more doubt than this is not worth starting.
pub(super) const MOST: usize = 64;
/// Work this doubtful is only for a worker with nothing else, which counts as hungry still.
pub(crate) const DOUBTFUL: Doubt = 16;
/// A worker takes a leaf that it had before over another with up to this much less doubt.
pub(crate) const WORTH_AFFINITY: Doubt = 3;

/// The doubt added to a node's later moves while its eldest runs, where all should be needed...
pub(super) const ALL: Doubt = 8;
/// ...and all were at the last depth.
pub(super) const ALL_AGAIN: Doubt = 4;
/// ...and there was no last depth, as in a solve, whose probes go either way.
pub(super) const ALL_UNTRIED: Doubt = 12;
/// The doubt added where one move should cut off, by how many have failed to.
pub(super) const CUTOFF: [Doubt; 3] = [16, 8, 4];

/// The further doubt about a move that has `turn` open moves before it, after `failed` have failed.
/// The first two have none.
pub(super) fn of_lag(expect: Expect, failed: usize, turn: usize) -> Doubt {
    let per_doubling = match expect {
        Expect::Cutoff => 8,
        Expect::Exact => 6,
        Expect::All => 3,
    };
    (per_doubling * doublings(failed + 2, failed + turn + 1) / DOUBLING) as Doubt
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubt_grows_with_the_lag_and_falls_as_moves_fail() {
        let doubts = [0, 1, 3, 7].map(|turn| of_lag(Expect::Cutoff, 0, turn));
        assert_eq!(doubts, [0, 0, 8, 16]);
        assert_eq!(of_lag(Expect::Cutoff, 6, 9), 8);
    }

    #[test]
    fn no_number_of_moves_overflows_or_hides_a_move_that_is_needed() {
        let last = usize::from(u16::MAX);
        assert!(of_lag(Expect::Cutoff, 0, last).checked_add(CUTOFF[0]).is_some());
        assert!(usize::from(of_lag(Expect::All, 0, last) + ALL_UNTRIED) <= MOST);
    }
}
