//! Keeps the flow of shared table entries within a budget, by the least cost of one that is shared.

use std::time::Duration;

/// The threshold stays between 2^4 and 2^40 nodes.
const LEAST_WORK: u32 = 4;
const MOST_WORK: u32 = 40;
/// It is reviewed after this many periods of sending.
const REVIEW_PERIODS: u32 = 3;
/// It halves below the first load, doubles above 1, and doubles twice above the second.
const LIGHT_LOAD: f64 = 0.4;
const HEAVY_LOAD: f64 = 3.0;

/// A threshold, and the traffic since it was last reviewed.
pub struct Threshold {
    /// Entries that cost 2^this nodes are shared.
    work: u32,
    since: Duration,
    bytes: usize,
    is_congested: bool,
}

impl Threshold {
    /// One that starts `now` at about so many `nodes`.
    pub fn new(now: Duration, nodes: u64) -> Self {
        let work = nodes.max(1).ilog2().clamp(LEAST_WORK, MOST_WORK);
        Self { work, since: now, bytes: 0, is_congested: false }
    }

    /// The cost of the cheapest entry to share.
    pub fn least_nodes(&self) -> u64 {
        1 << self.work
    }

    /// Notes so many `bytes` of entries.
    pub fn count(&mut self, bytes: usize) {
        self.bytes += bytes;
    }

    /// Notes whether entries were dropped for want of room.
    pub fn note_congestion(&mut self, is_congested: bool) {
        self.is_congested |= is_congested;
    }

    /// Whether it is time for a review, where entries are sent once a `period`.
    pub fn is_due(&self, now: Duration, period: Duration) -> bool {
        now.saturating_sub(self.since) >= REVIEW_PERIODS * period
    }

    /// Shares fewer entries if there were more than the `budget` of bytes a second, and more if
    /// there is room.
    pub fn review(&mut self, now: Duration, budget: f64) {
        let load = self.bytes as f64 / now.saturating_sub(self.since).as_secs_f64() / budget;
        if self.is_congested || load > 1.0 {
            self.work = (self.work + 1 + u32::from(load > HEAVY_LOAD)).min(MOST_WORK);
        } else if load < LIGHT_LOAD {
            self.work = (self.work - 1).max(LEAST_WORK);
        }
        (self.since, self.bytes, self.is_congested) = (now, 0, false);
    }
}
