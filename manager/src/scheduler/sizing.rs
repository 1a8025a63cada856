//! How large a job should be, from what the search has cost so far.

use std::time::Duration;

/// A depth is cut into about this many jobs for each worker, so that its end is not ragged.
const JOBS_PER_WORKER: f64 = 16.0;
/// A job lasts at least this many round trips, and this long, so that messages stay a small cost.
const LEAST_ROUND_TRIPS: f64 = 2.0;
const LEAST_SECONDS: f64 = 400e-6;

pub(super) struct Sizing {
    /// The nodes of each finished depth.
    depths: Vec<u64>,
    /// The nodes before the depth under way.
    before: u64,
    /// Nodes, and the seconds that single threads took for them, with older jobs counting less.
    pace: (f64, f64),
    round_trip: Option<Duration>,
    scale: f64,
}

impl Sizing {
    /// `scale` multiplies the least size of a job.
    pub fn new(scale: f64) -> Self {
        Self { depths: Vec::new(), before: 0, pace: (1e3, 1e-4), round_trip: None, scale }
    }

    /// Notes that a depth is finished, with the search at `nodes` in all.
    pub fn finish_depth(&mut self, nodes: u64) {
        self.depths.push(nodes - self.before);
        self.before = nodes;
    }

    /// Notes a job's `nodes` in `thread_time`, and what was left of its `round_trip` without that.
    pub fn observe(&mut self, nodes: u64, thread_time: Duration, round_trip: Duration) {
        self.pace =
            (0.99 * self.pace.0 + nodes as f64, 0.99 * self.pace.1 + thread_time.as_secs_f64());
        self.round_trip =
            Some(self.round_trip.map_or(round_trip, |shortest| shortest.min(round_trip)));
    }

    /// How much more this depth should cost than the last. Odd and even depths grow differently.
    pub fn growth(&self) -> f64 {
        match self.depths[..] {
            [.., a, b, _] => (b as f64 / a.max(1) as f64).clamp(1.2, 50.0),
            _ => 4.0,
        }
    }

    /// The time from sending a job to hearing of it, or a guess before the first result.
    pub fn round_trip(&self) -> Duration {
        self.round_trip.unwrap_or(Duration::from_micros(200))
    }

    /// The shortest job that is worth its messages.
    pub fn least_time(&self) -> Duration {
        let trips = LEAST_ROUND_TRIPS * self.round_trip().as_secs_f64();
        Duration::from_secs_f64(self.scale * trips.max(LEAST_SECONDS))
    }

    /// The time that a job should take at most, with the search at `nodes` on these workers.
    pub fn job_time(&self, nodes: u64, workers: usize, threads: usize) -> Duration {
        let expected = self.depths.last().map_or(0.0, |&last| last as f64 * self.growth());
        let whole = expected.max((nodes - self.before) as f64);
        let seconds = whole / self.rate(threads) / (JOBS_PER_WORKER * workers as f64);
        Duration::from_secs_f64(seconds.min(600.0)).max(self.least_time())
    }

    /// The nodes that a worker of `threads` plays in `time`.
    pub fn nodes_in(&self, time: Duration, threads: usize) -> u64 {
        (time.as_secs_f64() * self.rate(threads)) as u64
    }

    fn rate(&self, threads: usize) -> f64 {
        (self.pace.0 / self.pace.1).clamp(1.0, 1e10) * threads as f64
    }
}
