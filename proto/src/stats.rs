//! Measurements on the wire.

use std::time::Duration;

use manyply_common::stats::{Activity, RunStats, Signal, Span, ThreadStats, Traffic, WorkerStats};
use manyply_common::text::printable;

use crate::{nanos, v1};

/// In the order of the protocol's numbers.
const ACTIVITIES: [Activity; 4] =
    [Activity::Job, Activity::Help, Activity::Idle, Activity::Communicate];

impl From<ThreadStats> for v1::ThreadStats {
    fn from(stats: ThreadStats) -> Self {
        let span = |span: Span| v1::Span {
            activity: ACTIVITIES.iter().position(|&known| known == span.activity).unwrap_or(0)
                as i32,
            start_nanos: nanos(span.start),
            length_nanos: nanos(span.length),
            depth: span.depth,
        };
        Self {
            nodes: stats.nodes,
            searching_nanos: nanos(stats.searching),
            communicating_nanos: nanos(stats.communicating),
            jobs: stats.jobs,
            splits: stats.splits,
            steals: stats.steals,
            cancels: stats.cancels,
            bound_updates: stats.bound_updates,
            spans: stats.spans.into_iter().map(span).collect(),
        }
    }
}

impl From<v1::ThreadStats> for ThreadStats {
    fn from(wire: v1::ThreadStats) -> Self {
        let span = |span: v1::Span| {
            Some(Span {
                activity: *ACTIVITIES.get(usize::try_from(span.activity).ok()?)?,
                start: Duration::from_nanos(span.start_nanos),
                length: Duration::from_nanos(span.length_nanos),
                depth: span.depth,
            })
        };
        Self {
            nodes: wire.nodes,
            searching: Duration::from_nanos(wire.searching_nanos),
            communicating: Duration::from_nanos(wire.communicating_nanos),
            jobs: wire.jobs,
            splits: wire.splits,
            steals: wire.steals,
            cancels: wire.cancels,
            bound_updates: wire.bound_updates,
            spans: wire.spans.into_iter().filter_map(span).collect(),
        }
    }
}

impl From<WorkerStats> for v1::WorkerStats {
    fn from(stats: WorkerStats) -> Self {
        Self {
            name: stats.name,
            threads: stats.threads.into_iter().map(Into::into).collect(),
            network_nanos: nanos(stats.network),
            peak_memory_bytes: stats.peak_memory,
        }
    }
}

impl From<v1::WorkerStats> for WorkerStats {
    fn from(wire: v1::WorkerStats) -> Self {
        Self {
            name: printable(&wire.name),
            threads: wire.threads.into_iter().map(Into::into).collect(),
            network: Duration::from_nanos(wire.network_nanos),
            peak_memory: wire.peak_memory_bytes,
        }
    }
}

impl From<RunStats> for v1::RunStats {
    fn from(stats: RunStats) -> Self {
        let traffic = |(kind, Traffic { messages, bytes })| (kind, v1::Traffic { messages, bytes });
        let signal = |Signal { at, worker, kind }| v1::Signal {
            at_nanos: nanos(at),
            worker: worker as u32,
            kind,
        };
        Self {
            workers: stats.workers.into_iter().map(Into::into).collect(),
            traffic: stats.traffic.into_iter().map(traffic).collect(),
            manager_nanos: nanos(stats.manager),
            signals: stats.signals.into_iter().map(signal).collect(),
        }
    }
}

impl From<v1::RunStats> for RunStats {
    fn from(wire: v1::RunStats) -> Self {
        let traffic = |(kind, v1::Traffic { messages, bytes })| (kind, Traffic { messages, bytes });
        let signal = |v1::Signal { at_nanos, worker, kind }| Signal {
            at: Duration::from_nanos(at_nanos),
            worker: worker as usize,
            kind,
        };
        let known = |signal: &Signal| signal.worker < wire.workers.len();
        Self {
            signals: wire.signals.into_iter().map(signal).filter(known).collect(),
            workers: wire.workers.into_iter().map(Into::into).collect(),
            traffic: wire.traffic.into_iter().map(traffic).collect(),
            manager: Duration::from_nanos(wire.manager_nanos),
        }
    }
}
