//! Passes costly table entries from each worker to all the others, in batches and best effort.
//!
//! That is needed only while some workers cannot reach each other. Otherwise it sends just the
//! manager's own entries, to one worker, which passes them round the ring.
//!
//! The scheduler only sets the terms. Whoever reads a worker's message does the relaying, so the
//! scheduler gets no entry that it does not keep, and sends none.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use manyply_proto::nanos;
use manyply_proto::v1::{self, from_worker, to_worker};
use manyply_search::checkpoint::keep_costly;
use manyply_search::runtime::lock;
use manyply_search::{Threshold, Tuning};
use prost::bytes::Bytes;

use super::commands::{SearchId, WorkerId};
use super::stats::TrafficByKind;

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

/// The relays of a scheduler's searches, for the threads that read the workers' messages.
#[derive(Clone, Default)]
pub struct Relays(Arc<Mutex<BTreeMap<SearchId, Arc<Mutex<Relay>>>>>);

impl Relays {
    pub(super) fn insert(&self, search: SearchId, relay: &Arc<Mutex<Relay>>) {
        lock(&self.0).insert(search, Arc::clone(relay));
    }

    pub(super) fn remove(&self, search: SearchId) {
        lock(&self.0).remove(&search);
    }

    /// Takes the entries for other workers out of a worker's message, before the scheduler gets it.
    /// It calls `send`, which must not block, with the batches that are due.
    pub fn pass_on(
        &self,
        now: Duration,
        worker: WorkerId,
        body: &mut from_worker::Body,
        mut send: impl FnMut(WorkerId, to_worker::Body),
    ) {
        let kind = body.kind();
        let (from_worker::Body::Update(update)
        | from_worker::Body::Result(v1::JobResult { update: Some(update), .. })) = body
        else {
            return;
        };
        let Some(relay) = lock(&self.0).get(&update.search).cloned() else { return };
        let (relay, bytes) = (&mut *lock(&relay), update.entries.len());
        relay.receive(worker, update);
        relay.traffic.add(kind, 0, (bytes - update.entries.len()) as u64);
        // They leave under the lock, so that these terms cannot follow newer ones.
        let (search, sharing) = (update.search, Some(relay.terms()));
        for (worker, batches) in relay.flush(now) {
            let body =
                to_worker::Body::Entries(v1::Entries { search, batches, sharing, ring: None });
            relay.traffic.add(body.kind(), 1, body.encoded_len() as u64);
            send(worker, body);
        }
    }
}

/// The relay of one search.
pub(crate) struct Relay {
    batches: Vec<SentEntries>,
    flows: BTreeMap<WorkerId, Flow>,
    threshold: Threshold,
    /// The cost of the cheapest entry for the journal, if it takes any.
    pub least_nodes_for_journal: Option<u64>,
    direct: Option<v1::Direct>,
    period: Duration,
    last_flush: Duration,
    tuning: Tuning,
    /// What it has sent or taken out of messages, which the scheduler does not see.
    pub(super) traffic: TrafficByKind,
}

impl Relay {
    pub(super) fn new(now: Duration, tuning: Tuning) -> Self {
        Self {
            batches: Vec::new(),
            flows: BTreeMap::new(),
            threshold: Threshold::new(now, FIRST_NODES),
            least_nodes_for_journal: None,
            direct: None,
            period: SHORTEST_PERIOD,
            last_flush: now,
            tuning,
            traffic: TrafficByKind::default(),
        }
    }

    /// A worker is sent entries from now on.
    pub fn subscribe(&mut self, worker: WorkerId) {
        self.flows.entry(worker).or_default();
    }

    pub fn forget(&mut self, worker: WorkerId) {
        self.flows.remove(&worker);
    }

    /// Takes in a worker's entries, and leaves in its `update` those for the manager's table and
    /// journal. It also notes what the worker has received, and whether it has had to drop entries.
    fn receive(&mut self, worker: WorkerId, update: &mut v1::Update) {
        let Some(flow) = self.flows.get_mut(&worker) else { return };
        flow.received = update.received.clamp(flow.received, flow.sent);
        self.threshold.note_congestion(update.overflowed);
        let [mut relayed, mut kept] = [Vec::new(), Vec::new()];
        keep_costly(&update.entries, self.threshold.least_nodes(), &mut relayed);
        keep_costly(&update.entries, self.or_journal(self.least_nodes_for_manager()), &mut kept);
        update.entries = kept.into();
        self.add(Some(worker), relayed.into());
    }

    /// Adds entries to the next batch. The manager's own have no `sender`.
    pub fn add(&mut self, sender: Option<WorkerId>, entries: Bytes) {
        self.threshold.count(entries.len());
        if !entries.is_empty() && (self.direct.is_none() || sender.is_none()) {
            self.batches.push(SentEntries { sender, entries });
        }
    }

    /// The workers that it sends to.
    pub fn workers(&self) -> Vec<WorkerId> {
        self.flows.keys().copied().collect()
    }

    /// Fits the terms to workers that have so many `threads`, and to jobs that last about
    /// `job_time`. Returns the period of the batches.
    pub fn review(&mut self, now: Duration, threads: usize, job_time: Duration) -> Duration {
        let per_worker = Duration::from_secs_f64(self.tuning.relay_seconds_per_worker);
        let period = (job_time / FLUSHES_PER_JOB).clamp(SHORTEST_PERIOD, LONGEST_PERIOD);
        self.period = period.max(per_worker * self.flows.len() as u32);
        if self.threshold.is_due(now, Duration::from_nanos(self.terms().period_nanos)) {
            self.review_threshold(now, threads);
        }
        self.period
    }

    /// Once a period, the batches to send to each worker.
    fn flush(&mut self, now: Duration) -> BTreeMap<WorkerId, Vec<Bytes>> {
        if self.batches.is_empty() || now < self.last_flush + self.period {
            return BTreeMap::new();
        }
        self.last_flush = now;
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

    /// The lesser of `least_nodes` and what the journal asks for.
    fn or_journal(&self, least_nodes: u64) -> u64 {
        least_nodes.min(self.least_nodes_for_journal.unwrap_or(u64::MAX))
    }

    /// Which entries workers should send: those to pass on, and those for the journal.
    pub fn terms(&self) -> v1::Sharing {
        let period =
            if self.direct.is_some() { self.period.max(LONGEST_PERIOD) } else { self.period };
        v1::Sharing {
            least_nodes: self.or_journal(self.threshold.least_nodes()),
            period_nanos: nanos(period),
            direct: self.direct,
        }
    }
}

#[cfg(test)]
mod tests {
    use manyply_common::{Interval, Score};
    use manyply_search::alphabeta::{Problem, TableView};
    use manyply_search::{Record, Request, Table};

    use super::*;

    /// One entry for each of these `costs`.
    fn entries(costs: &[u64]) -> Bytes {
        let game = manyply_boards::games().open("connect4").unwrap();
        let problem = Problem::new(&Request::search(Record::parse(&game, "").unwrap()), 1);
        let view = TableView::new(Arc::new(problem), Arc::new(Table::new(1024).unwrap()));
        let (bounds, mut bytes) = (Interval::exactly(Score::DRAW), Vec::new());
        for &nodes in costs {
            view.store(&view.root(), 5, bounds, None, nodes, &mut bytes).unwrap();
        }
        bytes.into()
    }

    /// The first of three workers sends entries of 64, 512 and 8,192 nodes. Returns those that reach
    /// the scheduler, and the batches for each other worker.
    fn pass_on(change: impl FnOnce(&mut Relay)) -> (Bytes, Vec<(WorkerId, Vec<Bytes>)>) {
        let mut relay = Relay::new(Duration::ZERO, Tuning::default());
        (0..3).for_each(|worker| relay.subscribe(worker));
        change(&mut relay);
        let (relays, mut sent) = (Relays::default(), Vec::new());
        relays.insert(7, &Arc::new(Mutex::new(relay)));
        let update =
            v1::Update { search: 7, entries: entries(&[64, 512, 8192]), ..Default::default() };
        let mut body = from_worker::Body::Update(update);
        relays.pass_on(SHORTEST_PERIOD, 0, &mut body, |worker, body| {
            let to_worker::Body::Entries(message) = body else { panic!("{body:?}") };
            sent.push((worker, message.batches));
        });
        let from_worker::Body::Update(update) = body else { panic!("{body:?}") };
        (update.entries, sent)
    }

    #[test]
    fn the_scheduler_gets_only_the_entries_for_its_table_and_its_journal() {
        let to_the_others = Vec::from([1, 2].map(|worker| (worker, vec![entries(&[512, 8192])])));
        assert_eq!(pass_on(|_| {}), (entries(&[8192]), to_the_others.clone()));
        let journalled = pass_on(|relay| relay.least_nodes_for_journal = Some(64));
        assert_eq!(journalled, (entries(&[64, 512, 8192]), to_the_others));
    }

    #[test]
    fn linked_workers_are_sent_only_the_managers_entries_and_only_once() {
        let linked = pass_on(|relay| {
            relay.set_direct(Duration::ZERO, Some(v1::Direct::default()));
            relay.add(None, entries(&[1]));
        });
        assert_eq!(linked, (entries(&[8192]), vec![(0, vec![entries(&[1])])]));
    }

    /// Worker 0 sends `bytes` every millisecond to four others, of which the first few are `stuck`
    /// and acknowledge nothing. Returns the threshold that results.
    fn threshold(bytes: usize, stuck: u64, overflowed: bool) -> u64 {
        let mut relay = Relay::new(Duration::ZERO, Tuning::default());
        (0..5).for_each(|worker| relay.subscribe(worker));
        let mut received = [0; 5];
        for now in (1..200).map(Duration::from_millis) {
            relay.add(Some(0), vec![0; bytes].into());
            relay.review(now, 1, Duration::ZERO);
            for (worker, batches) in relay.flush(now) {
                assert_ne!(worker, 0, "a batch went back to its sender");
                let received = &mut received[worker as usize];
                *received += batches.iter().map(|batch| batch.len() as u64).sum::<u64>();
                if worker > stuck {
                    relay.receive(
                        worker,
                        &mut v1::Update { received: *received, overflowed, ..Default::default() },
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
