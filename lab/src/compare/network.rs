//! The links of simulated clusters.

use std::time::Duration;

use bytesize::ByteSize;
use manyply_common::InputError;
use manyply_common::text::{quoted, tidy};
use manyply_search::Shape;

use crate::figures::time;
use crate::sim::Cluster;

const LONGEST_DELAY: Duration = Duration::from_secs(1);
const LEAST_BANDWIDTH: u64 = 1000;

/// What lies between a simulated manager and its workers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Network {
    /// How long a message takes, one way.
    pub latency: Duration,
    /// Bytes a second, on each link.
    pub bandwidth: u64,
    /// Picks one of the runs that are possible.
    pub seed: u64,
}

impl Network {
    /// Reads a latency or a jitter, as in `100us`.
    pub fn parse_delay(text: &str) -> Result<Duration, InputError> {
        let delay = humantime::parse_duration(tidy(text)).ok();
        delay.filter(|&delay| delay <= LONGEST_DELAY).ok_or_else(|| {
            let text = quoted(text);
            InputError::new(format!(
                "{text} is no delay of up to 1s; write one such as 100us or 2ms"
            ))
        })
    }

    /// Reads the bytes a second of a link, as in `1.25GB` or `1.25GB/s`.
    pub fn parse_bandwidth(text: &str) -> Result<u64, InputError> {
        let size = tidy(text).trim_end_matches("/s");
        // `10Gb` would be read as bytes, where it means bits.
        let bytes = size.parse().ok().filter(|_| !size.ends_with('b')).map(|ByteSize(bytes)| bytes);
        bytes.filter(|&bytes| bytes >= LEAST_BANDWIDTH).ok_or_else(|| {
            InputError::new(format!(
                "{} is no bandwidth of at least 1kB/s; write bytes, not bits, such as 1.25GB/s",
                quoted(text)
            ))
        })
    }

    /// A cluster of `shape` on these links, with a table of `table_bytes` in each process.
    pub fn cluster(self, shape: Shape, table_bytes: usize) -> Cluster {
        let mut cluster = Cluster::new(shape, table_bytes);
        (cluster.latency, cluster.bandwidth, cluster.seed) =
            (self.latency, self.bandwidth, self.seed);
        cluster
    }
}

impl Default for Network {
    fn default() -> Self {
        let Cluster { latency, bandwidth, seed, .. } = Cluster::new(Shape::local(1), 0);
        Self { latency, bandwidth, seed }
    }
}

impl std::fmt::Display for Network {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (latency, bandwidth) = (time(self.latency.as_secs_f64()), ByteSize(self.bandwidth));
        write!(
            f,
            "latency {latency}, bandwidth {:.2}/s, seed {}",
            bandwidth.display().si(),
            self.seed
        )
    }
}
