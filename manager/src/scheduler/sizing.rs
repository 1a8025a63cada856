//! How large a job should be, from what the search has cost so far.

use std::time::Duration;

/// Times the square root of the workers, the jobs for each that a depth is cut into.
const JOBS_PER_WORKER: f64 = 0.75;
/// A job lasts at least this many round trips, and this long, so that messages stay a small cost.
const LEAST_ROUND_TRIPS: f64 = 2.0;
const LEAST_SECONDS: f64 = 400e-6;
/// The manager takes some tens of microseconds for each job, so with more workers a leaf must be
/// longer, and so must its children, before it is expanded.
const JOB_SECONDS_PER_WORKER: f64 = 100e-6;
const CHILD_SECONDS_PER_WORKER: f64 = 50e-6;

pub(super) struct Sizing {
    /// The nodes of each finished depth.
    depths: Vec<u64>,
    /// The nodes before the depth under way.
    before: u64,
    /// What earlier runs spent, which counts as part of the first depth under way.
    pub resumed: u64,
    /// Nodes, and the seconds that single threads took for them, with older jobs counting less.
    pace: (f64, f64),
    round_trip: Option<Duration>,
    scale: f64,
}

impl Sizing {
    /// `scale` multiplies the least size of a job.
    pub fn new(scale: f64) -> Self {
        Self {
            depths: Vec::new(),
            before: 0,
            resumed: 0,
            pace: (1e3, 1e-4),
            round_trip: None,
            scale,
        }
    }

    /// Notes that a depth is finished, with the search at `nodes` in all.
    pub fn finish_depth(&mut self, nodes: u64) {
        self.depths.push((nodes - self.before).saturating_add(std::mem::take(&mut self.resumed)));
        self.before = nodes;
    }

    /// Notes a job's `nodes` in `thread_time`, and what was left of its `round_trip` without that.
    pub fn observe(&mut self, nodes: u64, thread_time: Duration, round_trip: Duration) {
        self.pace =
            (0.99 * self.pace.0 + nodes as f64, 0.99 * self.pace.1 + thread_time.as_secs_f64());
        // A loaded manager or network lengthens the trip, and jobs must then grow with it.
        self.round_trip = Some(self.round_trip.map_or(round_trip, |usual| {
            (usual * 15 + round_trip.min(4 * usual + Duration::from_micros(50))) / 16
        }));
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
        let whole = expected.max((nodes - self.before) as f64 + self.resumed as f64);
        // Large jobs keep a worker's table and history to the point, but many workers need finer
        // ones for a depth to end evenly.
        let jobs = JOBS_PER_WORKER * workers as f64 * (workers as f64).sqrt();
        let seconds = whole / self.rate(threads) / jobs;
        Duration::from_secs_f64(
            seconds.max(self.scale * workers as f64 * JOB_SECONDS_PER_WORKER).min(600.0),
        )
        .max(self.least_time())
    }

    /// The shortest that the children of an expanded node may be on average, so that `workers`
    /// together do not send results faster than the manager can take them.
    pub fn least_child_time(&self, workers: usize) -> Duration {
        Duration::from_secs_f64(self.scale * workers as f64 * CHILD_SECONDS_PER_WORKER)
    }

    /// The nodes that a worker of `threads` plays in `time`.
    pub fn nodes_in(&self, time: Duration, threads: usize) -> u64 {
        (time.as_secs_f64() * self.rate(threads)) as u64
    }

    fn rate(&self, threads: usize) -> f64 {
        (self.pace.0 / self.pace.1).clamp(1.0, 1e10) * threads as f64
    }
}
