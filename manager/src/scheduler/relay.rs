//! Passes costly table entries from each worker to all the others, in batches and best effort.

use std::collections::BTreeMap;
use std::time::Duration;

use manyply_proto::{nanos, v1};
use prost::bytes::Bytes;

use super::{SearchId, WorkerId};

/// The most bytes of entries on their way to one worker, and so the most that a cancel can be behind.
const WINDOW_BYTES: u64 = 128 << 10;
/// The bytes a second that the manager sends to all workers together.
const BUDGET: f64 = 400e6;
/// The bytes a second that one worker takes in for each of its threads: about 3% of their time.
const INTAKE: f64 = 20e6;
/// The cheapest entry that is ever shared costs 2^this nodes.
const LEAST_WORK: u32 = 4;
/// Batches are this much further apart for each worker, so that they take little of the manager's time.
const PERIOD_PER_WORKER: Duration = Duration::from_micros(150);

#[derive(Default)]
struct Link {
    sent: u64,
    received: u64,
}

pub(super) struct Relay {
    /// Each batch with its sender, which does not get it back.
    batches: Vec<(Option<WorkerId>, Bytes)>,
    links: BTreeMap<WorkerId, Link>,
    /// Entries that cost 2^this nodes are shared.
    work: u32,
    period: Duration,
    last_flush: Duration,
    /// Since `work` was last reviewed: the start, the bytes that came in, and whether a link was full.
    review: (Duration, u64, bool),
}

impl Relay {
    pub fn new(now: Duration) -> Self {
        Self {
            batches: Vec::new(),
            links: BTreeMap::new(),
            work: LEAST_WORK + 3,
            period: Duration::from_millis(1),
            last_flush: now,
            review: (now, 0, false),
        }
    }

    /// The terms for a worker, which is sent entries from now on.
    pub fn subscribe(&mut self, worker: WorkerId) -> v1::Sharing {
        self.links.entry(worker).or_default();
        self.terms()
    }

    pub fn forget(&mut self, worker: WorkerId) {
        self.links.remove(&worker);
    }

    pub fn acknowledge(&mut self, worker: WorkerId, received: u64) {
        if let Some(link) = self.links.get_mut(&worker) {
            link.received = received.clamp(link.received, link.sent);
        }
    }

    pub fn add(&mut self, sender: Option<WorkerId>, batch: Bytes) {
        if !batch.is_empty() {
            self.review.1 += batch.len() as u64;
            self.batches.push((sender, batch));
        }
    }

    /// When the waiting batches are due.
    pub fn due(&self) -> Option<Duration> {
        (!self.batches.is_empty()).then_some(self.last_flush + self.period)
    }

    /// The messages to send now, among workers of `threads` whose jobs last about `job_time`.
    pub fn flush(
        &mut self,
        now: Duration,
        search: SearchId,
        threads: usize,
        job_time: Duration,
    ) -> Vec<(WorkerId, v1::Entries)> {
        if self.due().is_none_or(|due| now < due) {
            return Vec::new();
        }
        let least = (PERIOD_PER_WORKER * self.links.len() as u32).max(Duration::from_millis(1));
        self.period = (job_time / 8).min(Duration::from_millis(10)).max(least);
        self.last_flush = now;
        self.review_threshold(now, threads);

        let (batches, sharing) = (std::mem::take(&mut self.batches), Some(self.terms()));
        let mut messages = Vec::new();
        for (&worker, link) in &mut self.links {
            let mut entries = v1::Entries { search, batches: Vec::new(), sharing };
            for (_, batch) in batches.iter().filter(|(sender, _)| *sender != Some(worker)) {
                if link.sent - link.received + batch.len() as u64 > WINDOW_BYTES {
                    self.review.2 = true;
                    break;
                }
                link.sent += batch.len() as u64;
                entries.batches.push(batch.clone());
            }
            if !entries.batches.is_empty() {
                messages.push((worker, entries));
            }
        }
        messages
    }

    /// Shares fewer entries when a link fills or the budget is passed, and more when there is room.
    fn review_threshold(&mut self, now: Duration, threads: usize) {
        let (since, bytes, was_full) = self.review;
        if now - since < 3 * self.period {
            return;
        }
        let allowed = (BUDGET / self.links.len().max(1) as f64).min(INTAKE * threads as f64);
        let load = bytes as f64 / (now - since).as_secs_f64() / allowed;
        if was_full || load > 1.0 {
            self.work = (self.work + 1 + u32::from(load > 3.0)).min(40);
        } else if load < 0.4 {
            self.work = (self.work - 1).max(LEAST_WORK);
        }
        self.review = (now, 0, false);
    }

    pub fn terms(&self) -> v1::Sharing {
        v1::Sharing { least_nodes: 1 << self.work, period_nanos: nanos(self.period) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends `bytes` from worker 1 every millisecond, and returns the threshold that results.
    fn threshold(bytes: usize, acknowledges: bool) -> u64 {
        let mut relay = Relay::new(Duration::ZERO);
        (1..=2).for_each(|worker| _ = relay.subscribe(worker));
        let mut sent = 0;
        for now in (1..200).map(Duration::from_millis) {
            relay.add(Some(1), vec![0; bytes].into());
            for (worker, entries) in relay.flush(now, 1, 1, Duration::ZERO) {
                assert_eq!(worker, 2, "a batch went back to its sender");
                sent += entries.batches.iter().map(|batch| batch.len() as u64).sum::<u64>();
            }
            if acknowledges {
                relay.acknowledge(2, sent);
            }
        }
        assert!(acknowledges || sent <= WINDOW_BYTES);
        relay.terms().least_nodes
    }

    #[test]
    fn the_threshold_falls_with_room_and_rises_when_a_link_fills() {
        assert_eq!(threshold(2400, true), 1 << LEAST_WORK);
        assert!(threshold(2400, false) > 1 << 20);
        assert!(threshold(48_000, true) > 1 << 20);
    }
}
