//! Decides which worker does what, for searches of any method.
//!
//! It has no socket, clock or thread, so the gRPC service and the simulator drive the same code.
//! A driver reports what has happened, calls [`Scheduler::step`], and carries out the commands.
//! What is particular to a method is behind [`Coordinator`].

mod commands;
mod context;
mod coordinator;
mod dispatch;
mod eligible;
mod fair_share;
mod leases;
mod liveness;
mod pace;
mod poison;
mod relay;
mod replies;
mod search;
mod stats;
mod stragglers;
mod task;
mod watch;
mod workers;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use manyply_common::guarded;
use manyply_proto::v1::{self, from_worker};
use manyply_search::Request;
use manyply_search::checkpoint::CheckpointStore;

pub(crate) use commands::JobId;
pub use commands::{Command, SearchId, WorkerId};
pub(crate) use context::Context;
use context::SearchState;
pub(crate) use coordinator::{Coordinator, Rejection};
use fair_share::FairShare;
pub(crate) use leases::{Lease, LeaseState};
pub(crate) use pace::Pace;
pub use relay::Relays;
use search::Search;
pub(crate) use task::{Division, Place, Placement, Task, TaskKey, Wanted};
use workers::WorkerRegistry;
pub(crate) use workers::{Worker, most_jobs};

/// After this long between steps the manager was itself held up, and cannot tell who was silent.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// A search to start.
pub struct Submission<'a> {
    /// A valid request.
    pub request: &'a Request,
    /// The fingerprint of its game.
    pub fingerprint: u64,
    /// The most workers that it may use.
    pub most_workers: usize,
    /// The journal's work on it, which it resumes from and adds to.
    pub store: Option<Arc<dyn CheckpointStore>>,
    /// The positions to search in place of the request's own. The request then has no limit of time
    /// or nodes.
    pub batch: Option<Arc<v1::BatchRequest>>,
    /// A proof of the request's position, to check in place of a search.
    pub checks: Option<v1::ProofSource>,
}

impl<'a> Submission<'a> {
    /// One position, for any workers and with no journal.
    pub fn new(request: &'a Request, fingerprint: u64) -> Self {
        Self {
            request,
            fingerprint,
            most_workers: usize::MAX,
            store: None,
            batch: None,
            checks: None,
        }
    }
}

/// Makes the coordinator for a search, or says why it cannot.
pub(crate) type NewCoordinator =
    fn(&Submission<'_>, &Context<'_>) -> Result<Box<dyn Coordinator>, String>;

/// A search under way. The two halves are apart, so that the state can be lent to the coordinator.
struct ActiveSearch {
    search: Search,
    state: SearchState,
}

impl ActiveSearch {
    fn served(&mut self, now: Duration) -> Duration {
        self.search.share.served(now, self.state.leases.held().count())
    }
}

/// The workers and the searches of one manager.
pub struct Scheduler {
    new_coordinator: NewCoordinator,
    workers: WorkerRegistry,
    searches: BTreeMap<SearchId, ActiveSearch>,
    relays: Relays,
    commands: Vec<Command>,
    /// A standby worker has been asked for, and has not yet joined.
    standby_coming: bool,
    /// The steps of searches that are over.
    past_steps: u64,
    last_step: Duration,
}

impl Scheduler {
    pub(crate) fn new(new_coordinator: NewCoordinator) -> Self {
        let (workers, searches, relays, commands, standby_coming, past_steps, last_step) =
            Default::default();
        Self {
            new_coordinator,
            workers,
            searches,
            relays,
            commands,
            standby_coming,
            past_steps,
            last_step,
        }
    }

    /// What a driver gives each message of a worker to, before [`Self::receive`] and on any thread.
    pub fn relays(&self) -> Relays {
        self.relays.clone()
    }

    /// Takes a worker on, or says why not.
    pub fn join(&mut self, worker: WorkerId, hello: v1::Hello) -> Result<(), String> {
        let is_standby = hello.standby;
        self.workers.join(worker, hello).inspect(|()| self.standby_coming &= !is_standby)
    }

    /// A worker is gone. Its jobs go to others.
    pub fn leave(&mut self, worker: WorkerId) {
        if self.workers.get(worker).is_some() {
            self.with_each(|search, context| search.lose(context, worker));
            self.workers.leave(worker);
        }
    }

    /// No standby worker could be started, for this reason.
    pub fn standby_failed(&mut self, reason: &str) {
        self.standby_coming = false;
        self.with_each(|search, context| search.go_without_standby(context, reason));
    }

    /// Takes in a worker's message. One that names no job or search of that worker is ignored.
    pub fn receive(&mut self, now: Duration, worker: WorkerId, body: from_worker::Body) {
        if self.workers.get(worker).is_none() {
            return;
        }
        // A worker whose pool hangs still acknowledges entries, and answers for jobs in its queue.
        let shows_life = match &body {
            from_worker::Body::Result(result) => !result.never_begun,
            from_worker::Body::Update(update) => (self.searches.get(&update.search))
                .is_none_or(|active| update.nodes > active.state.stats.nodes_of(worker)),
            _ => true,
        };
        if shows_life {
            self.workers.hear(now, worker, matches!(body, from_worker::Body::Leaving(_)));
        }
        let id = match &body {
            from_worker::Body::Result(v1::JobResult { job, .. })
            | from_worker::Body::HandBack(v1::HandBack { job, .. }) => {
                let holds = |state: &&SearchState| {
                    state.leases.by_job.get(job).is_some_and(|lease| lease.worker == worker)
                };
                self.searches.values().map(|active| &active.state).find(holds).map(|state| state.id)
            }
            from_worker::Body::Update(update) => Some(update.search),
            from_worker::Body::Refusal(refusal) => Some(refusal.search),
            from_worker::Body::Tally(tally) => Some(tally.search),
            from_worker::Body::Hello(_)
            | from_worker::Body::Cleared(_)
            | from_worker::Body::Leaving(_) => None,
        };
        if let Some((search, mut context)) = id.and_then(|id| self.open(now, id)) {
            search.receive(&mut context, worker, body);
        }
    }

    /// Starts a search.
    pub fn submit(
        &mut self,
        now: Duration,
        id: SearchId,
        submission: Submission<'_>,
    ) -> Result<(), String> {
        // A newcomer has no claim on the time before it came.
        let served = self.searches.values_mut().map(|other| other.served(now)).min();
        let share = FairShare::new(now, served.unwrap_or_default());
        let mut state = SearchState::new(now, id, submission.request, submission.most_workers);
        let (workers, commands) = (&mut self.workers, &mut self.commands);
        let context = &mut Context { now, search: &mut state, workers, commands };
        let coordinator = guarded(|| (self.new_coordinator)(&submission, context))??;
        let mut search = Search::new(now, submission.request, coordinator, share);
        submission.store.into_iter().for_each(|store| search.resume(context, store));
        // The others' slices start again even where one search has ended and their number is the same.
        self.searches.values_mut().for_each(|other| other.search.share.active_searches = None);
        self.relays.insert(id, &state.relay);
        self.searches.insert(id, ActiveSearch { search, state });
        Ok(())
    }

    /// Makes a search one of `count` that together get the share of one.
    pub fn divide_share(&mut self, id: SearchId, count: usize) {
        if let Some(active) = self.searches.get_mut(&id) {
            active.search.share.weight = count.max(1) as u32;
        }
    }

    /// Ends a search with what it has finished.
    pub fn interrupt(&mut self, id: SearchId) {
        if let Some(active) = self.searches.get_mut(&id) {
            active.search.coordinator.stop(true);
        }
    }

    /// Ends a search whose result nobody waits for.
    pub fn abandon(&mut self, id: SearchId) {
        if let Some(active) = self.searches.get_mut(&id) {
            active.search.fail("its client went away".to_owned());
        }
    }

    /// Acts on all that has happened, and returns the commands. It is due again by [`Self::next_step`].
    pub fn step(&mut self, now: Duration) -> Vec<Command> {
        if now.saturating_sub(std::mem::replace(&mut self.last_step, now)) > LONGEST_PAUSE {
            self.workers.restart_timeouts(now);
        }
        // The search that has had the least of the workers' time chooses first.
        let mut order =
            Vec::from_iter(self.searches.iter_mut().map(|(&id, active)| (active.served(now), id)));
        order.sort_unstable();
        let active_searches = order.len();
        for (_, id) in order {
            let (search, mut context) = self.open(now, id).expect("a listed search");
            if let Some(result) = search.step(&mut context, active_searches) {
                self.past_steps += search.steps();
                self.searches.remove(&id);
                self.relays.remove(id);
                self.commands.push(Command::Done(id, Box::new(result)));
            } else if search.needs_standby(&context)
                && !std::mem::replace(&mut self.standby_coming, true)
            {
                self.commands.push(Command::StartStandby);
            }
        }
        std::mem::take(&mut self.commands)
    }

    /// When to step if nothing happens first.
    pub fn next_step(&self) -> Option<Duration> {
        self.searches.values().map(|active| active.search.next_step(&active.state)).min()
    }

    /// Shares the time that the driver has spent in the scheduler among the searches under way.
    pub fn spend(&mut self, time: Duration) {
        let share = time / self.searches.len().max(1) as u32;
        self.searches.values_mut().for_each(|active| active.state.stats.manager += share);
    }

    /// A count that rises in proportion to the time spent here, and is the same in every run.
    pub fn steps(&self) -> u64 {
        self.past_steps + self.searches.values().map(|active| active.search.steps()).sum::<u64>()
    }

    /// The workers.
    pub fn workers(&self) -> Vec<v1::WorkerStatus> {
        self.workers.status()
    }

    /// The workers, and their jobs since the last call. Before the first call, no job is kept.
    pub(crate) fn cluster(&mut self, now: Duration) -> crate::monitor::Cluster {
        watch::cluster(
            now,
            &mut self.workers,
            self.searches.values().flat_map(|active| active.state.leases.by_job.values()),
        )
    }

    /// A worker's name, and whether it has said that it is leaving.
    pub(crate) fn describe(&self, worker: WorkerId) -> Option<(&str, bool)> {
        self.workers.get(worker).map(|worker| (&*worker.name, worker.leaving))
    }

    /// Panics if the leases, the workers' lists of jobs or any coordinator is inconsistent.
    pub fn check_invariants(&self) {
        let mut running = 0;
        for ActiveSearch { search, state } in self.searches.values() {
            state.leases.check_invariants(&self.workers);
            search.coordinator.check_invariants();
            running += state.leases.iter().filter(|(_, lease)| lease.runs()).count();
        }
        let listed: usize = self.workers.iter().map(|(_, worker)| worker.jobs.len()).sum();
        assert_eq!(listed, running, "a worker lists a job that has no lease");
    }

    fn open(&mut self, now: Duration, id: SearchId) -> Option<(&mut Search, Context<'_>)> {
        let ActiveSearch { search, state } = self.searches.get_mut(&id)?;
        let (workers, commands) = (&mut self.workers, &mut self.commands);
        Some((search, Context { now, search: state, workers, commands }))
    }

    fn with_each(&mut self, mut call: impl FnMut(&mut Search, &mut Context<'_>)) {
        for ActiveSearch { search, state } in self.searches.values_mut() {
            let (workers, commands) = (&mut self.workers, &mut self.commands);
            call(search, &mut Context { now: self.last_step, search: state, workers, commands });
        }
    }
}
