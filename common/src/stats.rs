//! Where a search's time, nodes and messages went.

use std::collections::BTreeMap;
use std::time::Duration;

/// What a thread did for a while.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// It ran a job from the top.
    Job,
    /// It took moves from another thread's split point.
    Help,
    /// It had nothing to do.
    Idle,
    /// It fetched a job or handed in a result.
    Communicate,
}

/// One stretch of a trace. Spans of one thread nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// What the thread did.
    pub activity: Activity,
    /// When it began. In [`RunStats`] this counts from the start of the search.
    pub start: Duration,
    /// How long it lasted.
    pub length: Duration,
    /// The remaining depth of the job or split point.
    pub depth: u32,
}

/// One thread's share of a search.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ThreadStats {
    /// Positions played.
    pub nodes: u64,
    /// Time in the tree.
    pub searching: Duration,
    /// Time spent fetching jobs and handing in results.
    pub communicating: Duration,
    /// Jobs that it began.
    pub jobs: u64,
    /// Split points that it opened.
    pub splits: u64,
    /// Moves that it took from others' split points.
    pub steals: u64,
    /// Cutoffs with which it stopped running siblings.
    pub cancels: u64,
    /// Better bounds that it gave to running siblings.
    pub bound_updates: u64,
    /// The trace, where one was asked for.
    pub spans: Vec<Span>,
}

impl ThreadStats {
    /// The part of a search of length `elapsed` in which the thread had nothing to do.
    pub fn idle(&self, elapsed: Duration) -> Duration {
        elapsed.saturating_sub(self.searching + self.communicating)
    }

    /// Adds a later stint of the same thread.
    pub fn absorb(&mut self, later: Self) {
        self.nodes += later.nodes;
        self.searching += later.searching;
        self.communicating += later.communicating;
        self.jobs += later.jobs;
        self.splits += later.splits;
        self.steals += later.steals;
        self.cancels += later.cancels;
        self.bound_updates += later.bound_updates;
        self.spans.extend(later.spans);
    }

    /// Keeps only the `count` longest spans.
    pub fn trim(&mut self, count: usize) {
        if self.spans.len() > count {
            self.spans.sort_by_key(|span| std::cmp::Reverse(span.length));
            self.spans.truncate(count);
        }
    }
}

/// One process's share of a search.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WorkerStats {
    /// What the worker calls itself.
    pub name: String,
    /// Each thread of its pool.
    pub threads: Vec<ThreadStats>,
    /// Processor time spent on messages outside the pool.
    pub network: Duration,
    /// The most memory that the process held, in bytes, or 0 where the system does not say.
    pub peak_memory: u64,
}

/// The messages of one kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// How many were sent.
    pub messages: u64,
    /// Their encoded size, without the transport's framing.
    pub bytes: u64,
}

/// A message as the manager saw it, in a trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signal {
    /// When it was sent or received, from the start of the search.
    pub at: Duration,
    /// The index in [`RunStats::workers`] of the other end.
    pub worker: usize,
    /// A key of [`RunStats::traffic`].
    pub kind: String,
}

/// The measurements of one search.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RunStats {
    /// Each process that searched.
    pub workers: Vec<WorkerStats>,
    /// Messages between manager and workers, by kind.
    pub traffic: BTreeMap<String, Traffic>,
    /// Time that the manager spent scheduling.
    pub manager: Duration,
    /// The messages one by one, where a trace was asked for.
    pub signals: Vec<Signal>,
}

impl RunStats {
    /// Every thread of every worker.
    pub fn threads(&self) -> impl Iterator<Item = &ThreadStats> {
        self.workers.iter().flat_map(|worker| &worker.threads)
    }

    /// Positions played.
    pub fn nodes(&self) -> u64 {
        self.threads().map(|thread| thread.nodes).sum()
    }

    /// Time in the tree, over all threads.
    pub fn searching(&self) -> Duration {
        self.threads().map(|thread| thread.searching).sum()
    }

    /// Time spent on jobs, results and messages, over all threads, workers and the manager.
    pub fn communicating(&self) -> Duration {
        let network: Duration = self.workers.iter().map(|worker| worker.network).sum();
        self.threads().map(|thread| thread.communicating).sum::<Duration>() + network + self.manager
    }

    /// The share of all threads' time in which they had nothing to do.
    pub fn idle_share(&self, elapsed: Duration) -> f64 {
        let idle: Duration = self.threads().map(|thread| thread.idle(elapsed)).sum();
        let whole = elapsed.as_secs_f64() * self.threads().count() as f64;
        if whole > 0.0 { idle.as_secs_f64() / whole } else { 0.0 }
    }
}
