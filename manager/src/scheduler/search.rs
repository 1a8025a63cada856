//! The life of one search at the manager: its start, its steps, its limits and its end.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use manyply_common::{Event, guarded};
use manyply_proto::v1::{self, from_worker, to_worker};
use manyply_search::checkpoint::{CheckpointStore, CheckpointWriter};
use manyply_search::runtime::lock;
use manyply_search::{PROGRESS_PERIOD, Request, Run};

use super::commands::WorkerId;
use super::context::{Context, SearchState};
use super::coordinator::Coordinator;
use super::dispatch::Dispatcher;
use super::fair_share::FairShare;
use super::leases::{LeaseState, ids};
use super::liveness::expire_leases;
use super::replies::Replies;
use super::stragglers::duplicate_stragglers;

/// How long a result waits for the workers' measurements, beyond two round trips.
const TALLY_TIMEOUT: Duration = Duration::from_secs(1);
/// The same for a search whose time is up.
const HURRIED_TALLY_TIMEOUT: Duration = Duration::from_millis(80);

/// A search that has its answer, and waits for the workers' measurements.
struct Closing {
    since: Duration,
    until: Duration,
    awaited: BTreeSet<WorkerId>,
}

pub(super) struct Search {
    request: Request,
    pub coordinator: Box<dyn Coordinator>,
    pub share: FairShare,
    deadline: Option<Duration>,
    next_tick: Duration,
    /// The dispatcher's part of [`Scheduler::steps`](super::Scheduler::steps).
    steps: u64,
    failure: Option<String>,
    closing: Option<Closing>,
}

impl Search {
    pub fn new(
        now: Duration,
        request: &Request,
        coordinator: Box<dyn Coordinator>,
        share: FairShare,
    ) -> Self {
        Self {
            request: request.clone(),
            coordinator,
            share,
            deadline: request.options.time_limit().and_then(|limit| now.checked_add(limit)),
            next_tick: now + PROGRESS_PERIOD,
            steps: 0,
            failure: None,
            closing: None,
        }
    }

    pub fn fail(&mut self, reason: String) {
        self.failure.get_or_insert(reason);
    }

    /// Calls what may run the game's code, and fails the search if that panics or gives a reason.
    fn guard(&mut self, call: impl FnOnce(&mut Self) -> Result<(), String>) {
        if let Err(reason) = guarded(|| call(self)).flatten() {
            self.fail(reason);
        }
    }

    /// Takes up the work in `store`, before the first step, and adds to it from now on.
    pub fn resume(&mut self, context: &mut Context<'_>, store: Arc<dyn CheckpointStore>) {
        let (writer, saved) = CheckpointWriter::open(store, context.now);
        context.search.journal = Some(writer);
        self.guard(|search| {
            search
                .coordinator
                .resume(context, saved)
                .map_err(|rejection| rejection.into_failure(context))
        });
    }

    pub fn receive(
        &mut self,
        context: &mut Context<'_>,
        worker: WorkerId,
        mut body: from_worker::Body,
    ) {
        let state = &mut *context.search;
        if !state.stats.has_worker(worker) {
            return;
        }
        state.stats.message(context.now, worker, body.kind(), body.encoded_len());
        match (body, &mut self.closing) {
            (from_worker::Body::Tally(tally), Some(closing)) => {
                if closing.awaited.remove(&worker) {
                    state.stats.tally(context.now, closing.since, worker, tally);
                }
            }
            (from_worker::Body::Update(update), Some(_)) => state.stats.count(worker, update.nodes),
            (_, Some(_)) => {}
            (other, None) => {
                body = other;
                if !matches!(body, from_worker::Body::Update(_)) {
                    state.dispatch_by(Duration::ZERO);
                }
                if !context.workers[worker].shares_entries {
                    body.drop_entries();
                }
                self.guard(|search| {
                    Replies { context, coordinator: &mut *search.coordinator, worker }.receive(body)
                });
            }
        }
    }

    /// A worker is about to be taken out of the registry.
    pub fn lose(&mut self, context: &mut Context<'_>, worker: WorkerId) {
        if let Some(closing) = &mut self.closing {
            closing.awaited.remove(&worker);
        }
        self.guard(|Self { coordinator, request, .. }| {
            Replies { context, coordinator: &mut **coordinator, worker }
                .lose(request.record.position())
        });
    }

    /// Whether a standby worker should be started for it.
    pub fn needs_standby(&self, context: &Context<'_>) -> bool {
        (context.members().is_empty() || context.search.suspects.awaits_standby)
            && self.closing.is_none()
            && !context.search.eligible.waits_for_the_silent(context.now)
    }

    /// No standby could be started. The search goes on only if a silent worker may yet return.
    pub fn go_without_standby(&mut self, context: &mut Context<'_>, reason: &str) {
        if !self.needs_standby(context) || context.search.eligible.wait_longer(context.now) {
            return;
        }
        self.fail(if context.members().is_empty() {
            format!("there is no worker, and the manager could not start its own: {reason}")
        } else {
            format!(
                "one job has cost several workers, and the manager could not start its own to try \
                 it on: {reason}"
            )
        });
    }

    /// Moves the search on, as one of so many `active_searches`. Returns its result once it is over.
    pub fn step(
        &mut self,
        context: &mut Context<'_>,
        active_searches: usize,
    ) -> Option<Result<Run, String>> {
        if self.closing.is_none() {
            if self.failure.is_none() {
                self.guard(|search| search.advance(context, active_searches));
            }
            if self.failure.is_some() || self.coordinator.is_over() {
                self.close(context);
            }
        }
        let closing = self
            .closing
            .take_if(|closing| closing.awaited.is_empty() || context.now >= closing.until)?;
        let (nodes, elapsed) = (context.search.stats.nodes(), closing.since - context.search.start);
        let report = self
            .failure
            .take()
            .map_or_else(|| guarded(|| self.coordinator.report(nodes, elapsed)), Err);
        let relayed = std::mem::take(&mut lock(&context.search.relay).traffic);
        let (stats, shape, fallback) = std::mem::take(&mut context.search.stats).close(relayed);
        Some(report.map(|report| Run { report, stats, shape, fallback }))
    }

    fn advance(&mut self, context: &mut Context<'_>, active_searches: usize) -> Result<(), String> {
        let (now, nodes) = (context.now, context.search.stats.nodes());
        let is_out_of_nodes = self.request.options.nodes.is_some_and(|limit| nodes >= limit);
        if self.deadline.take_if(|deadline| *deadline <= now).is_some() || is_out_of_nodes {
            self.coordinator.stop(false);
        }
        let is_tick = now >= self.next_tick;
        self.review_workers(context, is_tick);

        let coordinator = &mut *self.coordinator;
        if is_dispatch_due(context, &self.share, active_searches) {
            context.search.next_dispatch = None;
            self.share.set_active_searches(active_searches);
            let wanted =
                coordinator.wanted(context).map_err(|rejection| rejection.into_failure(context))?;
            if let Some(wanted) = wanted {
                self.steps +=
                    3 * (context.members().len() + context.search.leases.by_job.len()) as u64;
                Dispatcher { context, coordinator }.dispatch(wanted, &mut self.share);
            }
        }
        coordinator.after_step(context);

        if is_tick && !coordinator.is_over() {
            self.next_tick = now + PROGRESS_PERIOD;
            coordinator.save(context);
            context.search.journal.iter_mut().for_each(|journal| journal.tick(now, nodes));
            if active_searches == 1 && coordinator.duplicates() {
                duplicate_stragglers(&mut Dispatcher { context, coordinator });
            }
            let mut progress = coordinator.progress();
            progress.nodes = nodes;
            context.tell(Event::Progress(progress));
        }
        Ok(())
    }

    /// Finds the workers that are silent or late, and chooses the members again where any has changed.
    fn review_workers(&mut self, context: &mut Context<'_>, is_tick: bool) {
        let Context { now, search, workers, .. } = context;
        let round_trip = search.pace.round_trip();
        if is_tick {
            expire_leases(*now, &search.leases, round_trip, workers);
        }
        let has_changed =
            search.late.review(*now, &search.leases, round_trip, &search.eligible.members, workers);
        if !has_changed && !search.eligible.is_stale(workers) {
            return;
        }
        search.dispatch_by(Duration::ZERO);
        // The tasks of a worker that does not answer are given out again. The first answer counts.
        for job in ids(search
            .leases
            .held()
            .filter(|(_, lease)| !search.late.answers(lease.worker, workers)))
        {
            let lease = search.leases.get_mut(job);
            lease.state = if lease.runs() { LeaseState::Spare } else { LeaseState::Cancelled };
            if workers[lease.worker].silent {
                search.suspects.blame(lease, workers[lease.worker].heard);
            }
            lock(&search.relay).forget(lease.worker);
            self.coordinator.forget(lease.worker);
        }
        let least_depth = self.coordinator.least_depth();
        search.eligible.choose(*now, workers, &search.late, least_depth, |worker| {
            self.coordinator.greatest_depth(worker)
        });
        let members = &search.eligible.members;
        let falls_back =
            members.iter().any(|&id| workers[id].standby && !search.stats.has_worker(id));
        search.stats.add_members(members, workers);
        if falls_back {
            let notice = "the manager has no worker for this search, and searches on its own cores";
            context.tell(Event::Notice(notice.to_owned()));
        }
    }

    /// Broadcasts the best move, which also ends every job.
    fn close(&mut self, context: &mut Context<'_>) {
        let (now, nodes) = (context.now, context.search.stats.nodes());
        let (elapsed, mut report) = (now - context.search.start, None);
        self.guard(|search| {
            search.coordinator.save(context);
            report = search.failure.is_none().then(|| search.coordinator.report(nodes, elapsed));
            Ok(())
        });
        if let Some(journal) = context.search.journal.take() {
            journal.close(now, nodes, report.as_ref().is_some_and(|report| report.complete));
        }
        for job in ids(context.search.leases.iter()) {
            context.end_lease(job, None);
        }
        let best_move = report.as_ref().and_then(|report| report.best_move()).unwrap_or_default();
        let finish = v1::Finish { search: context.search.id, best_move: best_move.to_owned() };
        let took_part = context
            .workers
            .iter()
            .map(|(id, _)| id)
            .filter(|&id| context.search.stats.has_worker(id));
        let mut awaited = BTreeSet::from_iter(took_part);
        awaited.iter().for_each(|&id| context.send(id, to_worker::Body::Finish(finish.clone())));
        awaited.retain(|&id| context.search.late.answers(id, context.workers));
        let is_overdue = self.request.options.time_limit().is_some_and(|limit| elapsed >= limit);
        let timeout = if is_overdue { HURRIED_TALLY_TIMEOUT } else { TALLY_TIMEOUT };
        let until = now + timeout + 2 * context.search.pace.round_trip();
        self.closing = Some(Closing { since: now, until, awaited });
    }

    /// When it needs a step, if nothing happens first.
    pub fn next_step(&self, state: &SearchState) -> Duration {
        let timers =
            [self.deadline, state.next_dispatch, state.late.next, self.coordinator.next_step()];
        match &self.closing {
            Some(closing) => closing.until,
            None => timers.into_iter().flatten().fold(self.next_tick, Duration::min),
        }
    }

    pub fn steps(&self) -> u64 {
        self.steps + self.coordinator.steps()
    }
}

/// Whether the search's own events call for a dispatch, or else other searches have left a worker
/// idle, have all gone, or have come and want a turn. Without this test, every result would cost a
/// dispatch in every search.
fn is_dispatch_due(context: &Context<'_>, share: &FairShare, active_searches: usize) -> bool {
    let has_idle = || context.members().iter().any(|&id| context.workers[id].jobs.is_empty());
    let has_jobs = || context.search.leases.held().next().is_some();
    context.search.next_dispatch.is_some_and(|due| due <= context.now)
        || (active_searches > 1 && has_idle())
        || (share.active_searches != Some(active_searches) && (active_searches == 1 || has_jobs()))
}
