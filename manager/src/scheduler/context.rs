//! What the scheduler keeps for a search of any method, and lends to its coordinator.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use manyply_common::Event;
use manyply_proto::v1::{self, to_worker};
use manyply_search::checkpoint::CheckpointWriter;
use manyply_search::{Request, Tuning};

use super::commands::{Command, JobId, SearchId, WorkerId};
use super::eligible::EligibleWorkers;
use super::leases::{Lease, LeaseState, Leases, ids};
use super::liveness::LateWorkers;
use super::pace::Pace;
use super::poison::Suspects;
use super::relay::Relay;
use super::stats::StatsCollector;
use super::task::Place;
use super::watch;
use super::workers::WorkerRegistry;

/// The part of a search that is the same for every method.
pub(crate) struct SearchState {
    pub id: SearchId,
    pub start: Duration,
    pub tuning: Tuning,
    pub leases: Leases,
    pub eligible: EligibleWorkers,
    pub pace: Pace,
    pub stats: StatsCollector,
    pub journal: Option<CheckpointWriter>,
    pub relay: Arc<Mutex<Relay>>,
    pub(super) late: LateWorkers,
    pub(super) suspects: Suspects,
    /// When the coordinator is next asked what it wants. It is zero once that may have changed.
    pub(super) next_dispatch: Option<Duration>,
}

impl SearchState {
    pub(super) fn new(now: Duration, id: SearchId, request: &Request, most_workers: usize) -> Self {
        Self {
            id,
            start: now,
            tuning: request.options.tuning,
            leases: Leases::default(),
            eligible: EligibleWorkers::new(request, most_workers),
            pace: Pace::new(&request.options),
            stats: StatsCollector::new(now, request.options.trace),
            journal: None,
            relay: Arc::new(Mutex::new(Relay::new(now, request.options.tuning))),
            late: LateWorkers::new(request.options.time_limit()),
            suspects: Suspects::default(),
            next_dispatch: Some(Duration::ZERO),
        }
    }

    /// Schedules a dispatch for no later than `due`.
    pub fn dispatch_by(&mut self, due: Duration) {
        self.next_dispatch = Some(self.next_dispatch.map_or(due, |next| next.min(due)));
    }
}

/// One search and the cluster, at one moment.
pub(crate) struct Context<'a> {
    pub now: Duration,
    pub search: &'a mut SearchState,
    pub workers: &'a mut WorkerRegistry,
    pub(super) commands: &'a mut Vec<Command>,
}

impl Context<'_> {
    pub fn send(&mut self, worker: WorkerId, body: to_worker::Body) {
        self.search.stats.message(self.now, worker, body.kind(), body.encoded_len());
        self.commands.push(Command::Send(worker, body));
    }

    /// Tells the search's client.
    pub fn tell(&mut self, event: Event) {
        self.commands.push(Command::Tell(self.search.id, event));
    }

    /// Gives the client of a batch some of its answers.
    pub fn answer(&mut self, answers: v1::BatchAnswers) {
        self.commands.push(Command::Answer(self.search.id, answers));
    }

    /// Gives the client of a proof's check what has been found.
    pub fn tell_checked(&mut self, checked: v1::Checked) {
        self.commands.push(Command::Checked(self.search.id, checked));
    }

    /// The workers that get the search's jobs.
    pub fn members(&self) -> &[WorkerId] {
        &self.search.eligible.members
    }

    /// The threads of the smallest of them.
    pub fn least_threads(&self) -> usize {
        self.members().iter().map(|&id| self.workers[id].threads).min().unwrap_or(1)
    }

    /// Whether the task at `place` may have killed workers. It should then be left whole.
    pub fn is_suspect(&self, place: impl FnOnce() -> Place) -> bool {
        self.search.suspects.trial_time(place, self.workers).is_some()
    }

    /// Cancels every job, and forgets their tasks, so that the coordinator can use the keys again.
    pub fn drop_tasks(&mut self) {
        for job in ids(self.search.leases.held()) {
            self.call_back(job, LeaseState::Cancelled);
        }
        self.search.leases.by_job.values_mut().for_each(|lease| lease.task = None);
        self.search.suspects.clear();
    }

    /// Stops a job. Its lease is in the new `state` until the worker has answered.
    pub(super) fn call_back(&mut self, job: JobId, state: LeaseState) {
        let lease = self.search.leases.get_mut(job);
        let (worker, runs) = (lease.worker, lease.runs());
        lease.state = state;
        if runs {
            self.release(worker, job);
            let cancel = v1::Cancel { job, divide: state == LeaseState::Dividing };
            self.send(worker, to_worker::Body::Cancel(cancel));
        }
    }

    /// Ends a lease. The job has cost so many `nodes`, where its result has come.
    pub(super) fn end_lease(&mut self, job: JobId, nodes: Option<u64>) -> Lease {
        let lease = self.search.leases.by_job.remove(&job).expect("a job with a lease");
        self.release(lease.worker, job);
        watch::note_job(self.workers, self.now, self.search.id, &lease, nodes);
        lease
    }

    /// Ends every lease of a worker.
    pub(super) fn end_leases(&mut self, worker: WorkerId) -> Vec<Lease> {
        let jobs = ids(self.search.leases.iter().filter(|(_, lease)| lease.worker == worker));
        jobs.into_iter().map(|job| self.end_lease(job, None)).collect()
    }

    /// Takes a job off its worker's list, and notes that the one behind it begins.
    fn release(&mut self, worker: WorkerId, job: JobId) {
        let next = self.workers.release(worker, job);
        if let Some(next) = next.and_then(|next| self.search.leases.by_job.get_mut(&next)) {
            next.begun.get_or_insert(self.now);
        }
    }
}
