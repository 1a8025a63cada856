//! The measurements of one search, as the manager gathers them.

use std::collections::BTreeMap;
use std::time::Duration;

use manyply_common::stats::{RunStats, Signal, ThreadStats, Traffic, WorkerStats};
use manyply_proto::v1;
use manyply_search::Shape;
use manyply_search::runtime::spans_per_thread;

use super::commands::WorkerId;
use super::workers::{Worker, WorkerRegistry};

/// A trace keeps the first this many messages.
const MAX_SIGNALS: usize = 1 << 16;

struct WorkerRecord {
    stats: WorkerStats,
    standby: bool,
    /// The latest count, which is all that is known of a worker that is lost.
    nodes: u64,
    tallied: bool,
}

struct TracedMessage {
    at: Duration,
    worker: WorkerId,
    kind: &'static str,
}

/// Counts of messages, by the name of their kind.
#[derive(Default)]
pub(super) struct TrafficByKind(BTreeMap<&'static str, Traffic>);

impl TrafficByKind {
    pub fn add(&mut self, kind: &'static str, messages: u64, bytes: u64) {
        let traffic = self.0.entry(kind).or_default();
        traffic.messages = traffic.messages.saturating_add(messages);
        traffic.bytes = traffic.bytes.saturating_add(bytes);
    }
}

#[derive(Default)]
pub(crate) struct StatsCollector {
    start: Duration,
    traces: bool,
    records: BTreeMap<WorkerId, WorkerRecord>,
    nodes: u64,
    traffic: TrafficByKind,
    signals: Vec<TracedMessage>,
    pub manager: Duration,
    /// The most workers at one time. One that reconnects has two records.
    most_members: usize,
}

impl StatsCollector {
    pub fn new(start: Duration, traces: bool) -> Self {
        Self { start, traces, ..Self::default() }
    }

    /// Makes a worker part of the search, whether or not it ever gets a job.
    pub fn add_worker(&mut self, id: WorkerId, worker: &Worker) {
        self.records.entry(id).or_insert_with(|| {
            let threads = vec![ThreadStats::default(); worker.threads];
            let stats =
                WorkerStats { name: worker.name.clone(), threads, ..WorkerStats::default() };
            WorkerRecord { stats, standby: worker.standby, nodes: 0, tallied: false }
        });
    }

    /// Does the same for the workers that now get the search's jobs.
    pub fn add_members(&mut self, members: &[WorkerId], workers: &WorkerRegistry) {
        self.most_members = self.most_members.max(members.len());
        members.iter().for_each(|&id| self.add_worker(id, &workers[id]));
    }

    pub fn has_worker(&self, id: WorkerId) -> bool {
        self.records.contains_key(&id)
    }

    pub fn message(&mut self, now: Duration, worker: WorkerId, kind: &'static str, bytes: usize) {
        self.traffic.add(kind, 1, bytes as u64);
        if self.traces && self.signals.len() < MAX_SIGNALS {
            self.signals.push(TracedMessage { at: now.saturating_sub(self.start), worker, kind });
        }
    }

    /// Notes what a worker says that it has sent to others.
    pub fn count_peer_messages(&mut self, sent: v1::Traffic) {
        self.traffic.add("between workers", sent.messages, sent.bytes);
    }

    /// Notes all that a worker has played so far.
    pub fn count(&mut self, worker: WorkerId, nodes: u64) {
        if let Some(record) = self.records.get_mut(&worker).filter(|record| nodes > record.nodes) {
            self.nodes = self.nodes.saturating_add(nodes - record.nodes);
            record.nodes = nodes;
        }
    }

    pub fn nodes(&self) -> u64 {
        self.nodes
    }

    pub fn nodes_of(&self, worker: WorkerId) -> u64 {
        self.records.get(&worker).map_or(0, |record| record.nodes)
    }

    /// Takes in a worker's answer, at `now`, to the request that left at `asked`.
    pub fn tally(&mut self, now: Duration, asked: Duration, worker: WorkerId, tally: v1::Tally) {
        let (Some(record), Some(stats)) = (self.records.get_mut(&worker), tally.stats) else {
            return;
        };
        let mut stats = WorkerStats { name: record.stats.name.clone(), ..stats.into() };
        stats.threads.resize(record.stats.threads.len(), ThreadStats::default());
        // The two trips are taken to be equally long, so the middles of both ends' waits coincide.
        let ours = (asked + now) / 2 - self.start;
        let theirs = Duration::from_nanos(tally.asked_nanos.midpoint(tally.answered_nanos));
        for span in stats.threads.iter_mut().flat_map(|thread| &mut thread.spans) {
            span.start = (span.start + ours).saturating_sub(theirs);
        }
        let nodes =
            stats.threads.iter().fold(0, |sum: u64, thread| sum.saturating_add(thread.nodes));
        (record.stats, record.tallied) = (stats, true);
        self.count(worker, nodes);
    }

    /// The measurements with what was `relayed`, the shape of the run, and whether it ran on the
    /// standby worker alone.
    pub(super) fn close(mut self, relayed: TrafficByKind) -> (RunStats, Shape, bool) {
        for (kind, Traffic { messages, bytes }) in relayed.0 {
            self.traffic.add(kind, messages, bytes);
        }
        let standby_alone =
            !self.records.is_empty() && self.records.values().all(|record| record.standby);
        let threads =
            self.records.values().map(|record| record.stats.threads.len()).max().unwrap_or(1);
        let shape = if standby_alone {
            Shape::local(threads)
        } else {
            Shape::cluster(self.most_members, threads)
        };
        let ids: Vec<_> = self.records.keys().copied().collect();
        let signal = |TracedMessage { at, worker, kind }| {
            Some(Signal { at, worker: ids.binary_search(&worker).ok()?, kind: kind.to_owned() })
        };
        // Workers may have joined since the search began, when each thread's share was set.
        let spans =
            spans_per_thread(self.records.values().map(|record| record.stats.threads.len()).sum());
        let stats_of = |mut record: WorkerRecord| {
            record.stats.threads.iter_mut().for_each(|thread| thread.trim(spans));
            if !record.tallied {
                record.stats.threads[0].nodes = record.nodes;
            }
            record.stats
        };
        let stats = RunStats {
            workers: self.records.into_values().map(stats_of).collect(),
            traffic: self
                .traffic
                .0
                .into_iter()
                .map(|(kind, traffic)| (kind.to_owned(), traffic))
                .collect(),
            manager: self.manager,
            signals: self.signals.into_iter().filter_map(signal).collect(),
        };
        (stats, shape, standby_alone)
    }
}
