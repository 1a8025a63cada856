//! How large a job should be, from what the search has cost so far.

use std::time::Duration;

use manyply_search::{Options, Tuning};

use crate::scheduler::Pace;

/// No job is meant to be longer than this many seconds.
const LONGEST_SECONDS: f64 = 600.0;
/// The fraction of a depth's nodes that is taken to be needed. Many workers waste the rest, which
/// must not be a reason to use still more.
const NEEDED_SHARE: f64 = 0.25;

pub(super) struct Sizing {
    /// The nodes of each finished depth.
    depths: Vec<u64>,
    /// The nodes before the depth under way.
    before: u64,
    /// What earlier runs spent, which counts as part of the first depth under way.
    pub resumed: u64,
    grain: f64,
    pub tuning: Tuning,
}

impl Sizing {
    pub fn new(options: &Options) -> Self {
        Self {
            depths: Vec::new(),
            before: 0,
            resumed: 0,
            grain: options.grain,
            tuning: options.tuning,
        }
    }

    /// Notes that a depth is finished, with the search at `nodes` in all.
    pub fn finish_depth(&mut self, nodes: u64) {
        self.depths.push((nodes - self.before).saturating_add(std::mem::take(&mut self.resumed)));
        self.before = nodes;
    }

    /// How much more this depth should cost than the last. Odd and even depths grow differently.
    pub fn growth(&self) -> f64 {
        match self.depths[..] {
            [.., a, b, _] => (b as f64 / a.max(1) as f64).clamp(1.2, 50.0),
            _ => 4.0,
        }
    }

    /// The nodes of the depth under way: what it should cost, or else this `share` of what it has
    /// cost, with the search at `nodes`.
    fn depth_nodes(&self, nodes: u64, share: f64) -> f64 {
        let expected = self.depths.last().map_or(0.0, |&last| last as f64 * self.growth());
        expected.max(share * (nodes - self.before) as f64 + self.resumed as f64)
    }

    /// How many workers of so many `threads` are worth using for that depth. Each one makes all jobs
    /// longer and the manager slower, so it must have enough to do.
    pub fn useful_workers(&self, pace: &Pace, nodes: u64, threads: usize) -> usize {
        let seconds = self.depth_nodes(nodes, NEEDED_SHARE) / pace.rate(threads);
        let workers = seconds / (self.grain * self.tuning.depth_seconds_per_worker);
        (workers as usize).max(self.tuning.least_workers)
    }

    /// The time that a job should take at most, with the search at `nodes` on so many `workers` of
    /// `threads` each.
    pub fn job_time(&self, pace: &Pace, nodes: u64, workers: usize, threads: usize) -> Duration {
        // Large jobs keep a worker's table and history to the point, but many workers need finer
        // ones for a depth to end evenly.
        let workers = workers.max(1) as f64;
        let jobs = self.tuning.jobs_per_worker * workers * workers.sqrt();
        let least = self.grain * workers * self.tuning.job_seconds_per_worker;
        let seconds = (self.depth_nodes(nodes, 1.0) / pace.rate(threads) / jobs)
            .max(least)
            .min(LONGEST_SECONDS);
        Duration::from_secs_f64(seconds).max(pace.least_time())
    }

    /// The shortest that the children of an expanded node may be on average, so that `workers`
    /// together do not send results faster than the manager can take them.
    pub fn least_child_time(&self, workers: usize) -> Duration {
        Duration::from_secs_f64(self.grain * workers as f64 * self.tuning.child_seconds_per_worker)
    }
}
