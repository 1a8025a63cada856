//! The costly table entries that a crew has found and not yet sent to other workers.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Padded, lock};
use crate::table::{Entry, TableKey, encode};

/// Sharing is best effort: what does not fit before the next collection is dropped.
const CAPACITY: usize = 48 << 10;

/// See the module's description.
pub struct Outbox {
    least_nodes: Padded<AtomicU64>,
    bytes: Mutex<Vec<u8>>,
}

impl Outbox {
    pub(super) fn new() -> Self {
        Self { least_nodes: Padded(AtomicU64::new(u64::MAX)), bytes: Mutex::default() }
    }

    /// From now on, collects the entries that cost at least this many nodes. At first it collects none.
    pub fn collect_from(&self, nodes: u64) {
        if self.least_nodes() != nodes {
            self.least_nodes.store(nodes, Ordering::Relaxed);
        }
    }

    /// Takes what has been collected.
    pub fn take(&self) -> Vec<u8> {
        std::mem::take(&mut lock(&self.bytes))
    }

    #[inline]
    pub(crate) fn least_nodes(&self) -> u64 {
        self.least_nodes.load(Ordering::Relaxed)
    }

    #[cold]
    pub(crate) fn add(&self, key: TableKey, entry: Entry) {
        let mut bytes = lock(&self.bytes);
        if bytes.len() < CAPACITY {
            encode(key, entry, &mut bytes);
        }
    }
}
