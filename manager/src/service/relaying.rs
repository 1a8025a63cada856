//! Relays table entries in the tasks that read the workers' messages, so that they pass the event loop by.

use std::collections::HashMap;
use std::sync::Mutex;

use manyply_proto::v1::from_worker;
use manyply_search::runtime::lock;
use tokio::time::Instant;

use super::worker_sender::Lane;
use crate::scheduler::{Relays, WorkerId};

pub(super) struct Relaying {
    relays: Relays,
    /// When the scheduler's clock began.
    origin: Instant,
    lanes: Mutex<HashMap<WorkerId, Lane>>,
}

impl Relaying {
    pub fn new(relays: Relays, origin: Instant) -> Self {
        Self { relays, origin, lanes: Mutex::default() }
    }

    /// A worker's entries go into this `lane` from now on.
    pub fn open(&self, worker: WorkerId, lane: Lane) {
        lock(&self.lanes).insert(worker, lane);
    }

    pub fn close(&self, worker: WorkerId) {
        lock(&self.lanes).remove(&worker);
    }

    /// See [`Relays::pass_on`]. A worker that is gone, or does not read, misses the entries.
    pub fn pass_on(&self, worker: WorkerId, body: &mut from_worker::Body) {
        self.relays.pass_on(self.origin.elapsed(), worker, body, |receiver, entries| {
            if let Some(lane) = lock(&self.lanes).get(&receiver) {
                _ = lane.try_send(Ok(entries));
            }
        });
    }
}
