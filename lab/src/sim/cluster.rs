//! The machines and the network to simulate.

use std::time::Duration;

use manyply_common::limits::{MAX_THREADS, MAX_WORKERS};
use manyply_common::{InputError, Mode};
use manyply_search::Shape;

/// Each core has a stack, and the system limits a process's mappings.
const MAX_CORES: usize = 16_384;

/// The machines to simulate.
#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    /// The processes that search.
    pub workers: usize,
    /// The threads of each, a core for each thread.
    pub threads: usize,
    /// There is a manager, on a machine of its own. Without one there is a single process.
    pub managed: bool,
    /// The manager reads and writes messages on two more cores. Otherwise it has one for all.
    pub has_network_threads: bool,
    /// The workers can reach each other. Otherwise their entries go through the manager.
    pub has_peer_links: bool,
    /// Threads pay for the locks and cache lines that they share.
    pub has_contention: bool,
    /// The table of each process.
    pub table_bytes: usize,
    /// The time that a message travels, one way.
    pub latency: Duration,
    /// The bytes a second through each machine's network card, in each direction.
    pub bandwidth: u64,
    /// Each message is delayed by up to this much more.
    pub jitter: Duration,
    /// Fixes the jitter, and the small variations in the cores' speed.
    pub seed: u64,
    /// The time of a node. The default is the game's own figure.
    pub node_time: Option<Duration>,
    /// The speed of the first workers, where 1 is normal.
    pub speeds: Vec<f64>,
}

impl Cluster {
    /// Machines of this shape on a fast local network.
    pub fn new(shape: Shape, table_bytes: usize) -> Self {
        Self {
            workers: shape.workers,
            threads: shape.threads,
            managed: matches!(shape.mode, Mode::Flat | Mode::Hybrid),
            has_network_threads: true,
            has_peer_links: true,
            has_contention: true,
            table_bytes,
            latency: Duration::from_micros(100),
            bandwidth: 1_250_000_000,
            jitter: Duration::ZERO,
            seed: 0,
            node_time: None,
            speeds: Vec::new(),
        }
    }

    pub(super) fn validate(&self) -> Result<(), InputError> {
        let hour = Duration::from_secs(3600);
        let fault = if !(1..=MAX_WORKERS).contains(&self.workers) {
            format!("the workers must be from 1 to {MAX_WORKERS}, not {}", self.workers)
        } else if !(1..=MAX_THREADS).contains(&self.threads) {
            format!("the threads must be from 1 to {MAX_THREADS}, not {}", self.threads)
        } else if self.workers * self.threads > MAX_CORES {
            format!(
                "a simulation has at most {MAX_CORES} cores, not {}",
                self.workers * self.threads
            )
        } else if !self.managed && self.workers > 1 {
            "several workers need a manager".to_owned()
        } else if self.latency > hour || self.jitter > hour {
            "the latency and the jitter are at most an hour".to_owned()
        } else if self.node_time.is_some_and(|time| time.is_zero() || time > Duration::from_secs(1))
        {
            "a node takes from 1ns to 1s".to_owned()
        } else if self.bandwidth < 1000 {
            "the bandwidth is at least 1 kB a second".to_owned()
        } else if !self.speeds.iter().all(|speed| (0.001..=1000.0).contains(speed)) {
            "a worker's speed is from 0.001 to 1000".to_owned()
        } else {
            return Ok(());
        };
        Err(InputError::new(fault))
    }
}
