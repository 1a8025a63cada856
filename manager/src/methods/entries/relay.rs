//! Passes costly table entries from each worker to all the others, in batches and best effort.
//!
//! That is needed only while jobs are very short, or some workers cannot reach each other. Otherwise
//! it sends just the manager's own entries, to one worker, which passes them round the ring.

use std::collections::BTreeMap;
use std::time::Duration;

use manyply_proto::{nanos, v1};
use manyply_search::Tuning;
use manyply_search::alphabeta::Threshold;
use prost::bytes::Bytes;

use crate::scheduler::WorkerId;

/// The most bytes of entries on their way to one worker, and so the most that a cancel can be behind.
const WINDOW_BYTES: u64 = 128 << 10;
/// The first threshold.
const FIRST_NODES: u64 = 128;
/// Batches are sent this many times in the time of a job, and within these periods.
const FLUSHES_PER_JOB: u32 = 8;
const SHORTEST_PERIOD: Duration = Duration::from_millis(1);
const LONGEST_PERIOD: Duration = Duration::from_millis(10);
/// The manager's own table needs only entries this many times as costly as those that workers share.
const MANAGER_FACTOR: u64 = 16;
/// A worker whose window is still full after this many reviews has a slow link, or is stuck.
const PATIENT_REVIEWS: u32 = 3;

/// The flow of entries to one worker.
#[derive(Default)]
struct Flow {
    sent: u64,
    received: u64,
    /// Its window has been full since the threshold was last reviewed.
    was_full: bool,
    /// At how many reviews in a row it had been.
    full_reviews: u32,
}

struct SentEntries {
    /// It does not get its own entries back.
    sender: Option<WorkerId>,
    entries: Bytes,
}

pub(super) struct Relay {
    batches: Vec<SentEntries>,
    flows: BTreeMap<WorkerId, Flow>,
    threshold: Threshold,
    direct: Option<v1::Direct>,
    period: Duration,
    last_flush: Duration,
    tuning: Tuning,
}

impl Relay {
    pub fn new(now: Duration, tuning: Tuning) -> Self {
        Self {
            batches: Vec::new(),
            flows: BTreeMap::new(),
            threshold: Threshold::new(now, FIRST_NODES),
            direct: None,
            period: SHORTEST_PERIOD,
            last_flush: now,
            tuning,
        }
    }

    /// A worker is sent entries from now on.
    pub fn subscribe(&mut self, worker: WorkerId) {
        self.flows.entry(worker).or_default();
    }

    pub fn forget(&mut self, worker: WorkerId) {
        self.flows.remove(&worker);
    }

    /// Notes what a worker has received, and whether it has had to drop entries of its own.
    pub fn acknowledge(&mut self, worker: WorkerId, update: &v1::Update) {
        if let Some(flow) = self.flows.get_mut(&worker) {
            flow.received = update.received.clamp(flow.received, flow.sent);
            self.threshold.note_congestion(update.overflowed);
        }
    }

    pub fn add(&mut self, sender: Option<WorkerId>, entries: Bytes) {
        self.threshold.count(entries.len());
        if !entries.is_empty() && (self.direct.is_none() || sender.is_none()) {
            self.batches.push(SentEntries { sender, entries });
        }
    }

    /// When the waiting batches are due.
    pub fn due(&self) -> Option<Duration> {
        (!self.batches.is_empty()).then_some(self.last_flush + self.period)
    }

    /// Whether a period has passed since the last flush.
    pub fn is_due(&self, now: Duration) -> bool {
        now >= self.last_flush + self.period
    }

    /// The workers that it sends to.
    pub fn workers(&self) -> impl Iterator<Item = WorkerId> {
        self.flows.keys().copied()
    }

    /// The batches to send to each worker, where they have `threads` and jobs last about `job_time`.
    pub fn flush(
        &mut self,
        now: Duration,
        threads: usize,
        job_time: Duration,
    ) -> BTreeMap<WorkerId, Vec<Bytes>> {
        let per_worker = Duration::from_secs_f64(self.tuning.relay_seconds_per_worker);
        let period = (job_time / FLUSHES_PER_JOB).clamp(SHORTEST_PERIOD, LONGEST_PERIOD);
        (self.period, self.last_flush) = (period.max(per_worker * self.flows.len() as u32), now);
        if self.threshold.is_due(now, Duration::from_nanos(self.terms().period_nanos)) {
            self.review_threshold(now, threads);
        }

        let (batches, mut messages) = (std::mem::take(&mut self.batches), BTreeMap::new());
        let receivers = if self.direct.is_some() { 1 } else { usize::MAX };
        for (&worker, flow) in self.flows.iter_mut().take(receivers) {
            let mut message = Vec::new();
            for SentEntries { entries, .. } in
                batches.iter().filter(|batch| batch.sender != Some(worker))
            {
                if flow.sent - flow.received + entries.len() as u64 > WINDOW_BYTES {
                    flow.was_full = true;
                    break;
                }
                flow.sent += entries.len() as u64;
                message.push(entries.clone());
            }
            if !message.is_empty() {
                messages.insert(worker, message);
            }
        }
        messages
    }

    /// Shares fewer entries when the cluster cannot take them, and more when there is room. A few
    /// workers whose windows stay full only miss entries, and the others go on as before.
    fn review_threshold(&mut self, now: Duration, threads: usize) {
        let (workers, tuning) = (self.flows.len().max(1), &self.tuning);
        let relayed =
            (tuning.relay_bytes / workers as f64).min(tuning.intake_bytes * threads as f64);
        for flow in self.flows.values_mut() {
            flow.full_reviews =
                if std::mem::take(&mut flow.was_full) { flow.full_reviews + 1 } else { 0 };
        }
        let mut full =
            self.flows.values().map(|flow| flow.full_reviews).filter(|&reviews| reviews > 0);
        self.threshold.note_congestion(
            2 * full.clone().count() > workers || full.any(|reviews| reviews <= PATIENT_REVIEWS),
        );
        self.threshold
            .review(now, if self.direct.is_some() { tuning.manager_bytes } else { relayed });
    }

    /// Says on which terms the workers send to each other, if they do.
    pub fn set_direct(&mut self, now: Duration, direct: Option<v1::Direct>) {
        let nodes = self.threshold.least_nodes();
        match (std::mem::replace(&mut self.direct, direct), direct) {
            (None, Some(_)) => self.threshold = Threshold::new(now, nodes * MANAGER_FACTOR),
            (Some(_), None) => self.threshold = Threshold::new(now, nodes / MANAGER_FACTOR),
            _ => {}
        }
    }

    /// The cost of the cheapest entry for the manager's table. Linked workers send it no others.
    pub fn least_nodes_for_manager(&self) -> u64 {
        self.threshold.least_nodes() * if self.direct.is_some() { 1 } else { MANAGER_FACTOR }
    }

    pub fn terms(&self) -> v1::Sharing {
        let period =
            if self.direct.is_some() { self.period.max(LONGEST_PERIOD) } else { self.period };
        v1::Sharing {
            least_nodes: self.threshold.least_nodes(),
            period_nanos: nanos(period),
            direct: self.direct,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Worker 0 sends `bytes` every millisecond to four others, of which the first few are `stuck`
    /// and acknowledge nothing. Returns the threshold that results.
    fn threshold(bytes: usize, stuck: u64, overflowed: bool) -> u64 {
        let mut relay = Relay::new(Duration::ZERO, Tuning::default());
        (0..5).for_each(|worker| relay.subscribe(worker));
        let mut received = [0; 5];
        for now in (1..200).map(Duration::from_millis) {
            relay.add(Some(0), vec![0; bytes].into());
            for (worker, batches) in relay.flush(now, 1, Duration::ZERO) {
                assert_ne!(worker, 0, "a batch went back to its sender");
                let received = &mut received[worker as usize];
                *received += batches.iter().map(|batch| batch.len() as u64).sum::<u64>();
                if worker > stuck {
                    relay.acknowledge(
                        worker,
                        &v1::Update { received: *received, overflowed, ..Default::default() },
                    );
                } else {
                    assert!(*received <= WINDOW_BYTES);
                }
            }
        }
        relay.terms().least_nodes
    }

    #[test]
    fn the_threshold_falls_with_room_and_rises_with_load() {
        assert_eq!(threshold(2400, 0, false), 16);
        assert!(threshold(2400, 4, false) > 1 << 20);
        assert!(threshold(48_000, 0, false) > 1 << 20);
    }

    #[test]
    fn one_stuck_worker_does_not_stop_the_others_sharing() {
        assert_eq!(threshold(2400, 1, false), 16);
    }

    #[test]
    fn a_full_outbox_does_not_pass_for_a_light_load() {
        assert!(threshold(2400, 0, true) > 1 << 20);
    }
}
