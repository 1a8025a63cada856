//! How long to think about one move.

use std::time::Duration;

/// What a move gets from a clock that is too short for the overhead of every move to come.
const LEAST_SHARE: Duration = Duration::from_millis(2);

/// The time for one move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// A depth that ends after this long is the last: the next would probably not finish.
    pub enough: Duration,
    /// After this long the move is played, whatever the search is doing.
    pub most: Duration,
}

impl Budget {
    /// All of `time`.
    pub fn fixed(time: Duration) -> Self {
        Self { enough: time, most: time }
    }

    /// A share of a clock that shows `left`, must last for `moves`, and gains `increment` with each.
    /// Each move also loses up to `overhead` outside the search.
    pub fn on_clock(left: Duration, increment: Duration, moves: u32, overhead: Duration) -> Self {
        let moves = moves.max(1);
        let income = left.saturating_add(increment.saturating_mul(moves - 1));
        let share = (income / moves).saturating_sub(overhead);
        // A late wake-up must not cost the game, so a part of the clock always stays in hand.
        let safe = left.saturating_sub(overhead) / 4 * if moves == 1 { 3 } else { 1 };
        let share = share.max(LEAST_SHARE.min(safe / moves));
        let most = share.saturating_mul(3).min(safe);
        Self { enough: (share / 2).min(most), most }
    }

    /// Within both budgets.
    pub fn min(self, other: Self) -> Self {
        Self { enough: self.enough.min(other.enough), most: self.most.min(other.most) }
    }
}

/// A time that another program gives in milliseconds. A negative one has run out.
pub fn millis(count: i64) -> Duration {
    Duration::from_millis(count.max(0).unsigned_abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    const OVERHEAD: Duration = Duration::from_millis(50);

    /// The worst case: every move takes all that it may, and the overhead.
    #[test]
    fn a_clock_outlasts_a_game_of_the_slowest_moves() {
        for (base, increment) in [(300, 50), (1000, 100), (60_000, 600), (1000, 60_000)] {
            let (mut left, increment) = (millis(base), millis(increment));
            for number in 0..500 {
                let spent = Budget::on_clock(left, increment, 30, OVERHEAD).most + OVERHEAD;
                assert!(spent < left, "move {number} of {base} ms");
                left = left - spent + increment;
            }
        }
        let mut left = millis(10_000);
        for moves in (1..=40).rev() {
            let most = Budget::on_clock(left, Duration::ZERO, moves, OVERHEAD).most;
            left -= (most + OVERHEAD).saturating_sub(3 * LEAST_SHARE);
        }
        assert!(left < millis(1000), "{left:?} is wasted");
    }

    #[test]
    fn any_clock_gives_a_budget_within_it() {
        let times = [i64::MIN, -1, 0, 1, 49, 1000, i64::MAX].map(millis);
        for (left, increment) in times.into_iter().flat_map(|left| times.map(|time| (left, time))) {
            for moves in [0, 1, 2, u32::MAX] {
                let Budget { enough, most } = Budget::on_clock(left, increment, moves, OVERHEAD);
                assert!(enough <= most && most <= left.saturating_sub(OVERHEAD));
            }
        }
    }
}
