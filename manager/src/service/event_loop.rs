//! The one task that owns the scheduler, and carries out its commands.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use manyply_common::guarded;
use manyply_proto::v1::search_update::Update;
use manyply_proto::v1::{self, SearchState, from_worker, to_worker};
use manyply_search::Registry;
use tokio::sync::mpsc::{self, UnboundedReceiver};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep_until};
use tonic::Status;

use super::call::{Call, QUEUED_CALLS};
use super::detached;
use super::metrics::Metrics;
use super::queue::{Limits, Queue};
use super::relaying::Relaying;
use super::search_registry::{SearchRecord, SearchRegistry, ValidatedRequest};
use super::update_stream::{Cancellations, Subscriber, UpdateStream};
use super::worker_sender::WorkerSender;
use crate::journal::Journal;
use crate::methods::scheduler;
use crate::monitor::{Change, Cluster, Monitor, Order};
use crate::scheduler::{Command, Scheduler, SearchId, Submission, WorkerId};

/// A standby worker that has not joined after this long has failed.
const STANDBY_TIMEOUT: Duration = Duration::from_secs(20);

/// The workers that are emptying their tables, and the clients that wait for them.
#[derive(Default)]
struct Clearing {
    workers: BTreeSet<WorkerId>,
    waiters: Vec<oneshot::Sender<bool>>,
}

pub(super) struct EventLoop {
    scheduler: Scheduler,
    origin: Instant,
    senders: HashMap<WorkerId, WorkerSender>,
    queue: Queue,
    searches: SearchRegistry,
    last_search: SearchId,
    cancellations: Cancellations,
    cancelled: UnboundedReceiver<SearchId>,
    clearing: Clearing,
    start_standby: Box<dyn FnMut() -> Result<(), String> + Send>,
    standby_due: Option<Instant>,
    metrics: Metrics,
    journal: Option<Arc<Journal>>,
    monitor: Option<Monitor>,
}

impl EventLoop {
    pub fn new(
        start_standby: Box<dyn FnMut() -> Result<(), String> + Send>,
        limits: Limits,
        metrics: Metrics,
        monitor: Option<Monitor>,
    ) -> Self {
        let (senders, searches, clearing, standby_due) = Default::default();
        let (cancellations, cancelled) = mpsc::unbounded_channel();
        // Ids count on from the clock, so that one from before a restart names no other search.
        let last_search = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        Self {
            scheduler: scheduler(),
            origin: Instant::now(),
            senders,
            queue: Queue::new(limits),
            searches,
            last_search,
            cancellations,
            cancelled,
            clearing,
            start_standby,
            standby_due,
            metrics,
            journal: None,
            monitor,
        }
    }

    /// What passes on the entries of its searches.
    pub fn relaying(&self) -> Relaying {
        Relaying::new(self.scheduler.relays(), self.origin)
    }

    /// Takes up the detached searches of `journal`, and keeps all work there from now on.
    pub fn recover(&mut self, journal: Arc<Journal>, registry: &Registry) {
        for search in journal.detached() {
            let (id, record) = (search.id, detached::restore(search, registry));
            self.last_search = self.last_search.max(id);
            self.monitor.iter_mut().for_each(|monitor| record.show(id, monitor, Some(registry)));
            if record.state() == SearchState::Queued {
                tracing::info!(search = id, "search recovered");
                self.queue.admit(&record.wire.client, id);
                self.searches.open.insert(id, record);
            } else {
                self.searches.keep(id, record);
            }
        }
        self.journal = Some(journal);
        self.start_waiting(self.origin.elapsed());
    }

    /// Takes calls in batches, so that a busy manager plans once for many results.
    pub async fn run(mut self, mut calls: mpsc::Receiver<Call>) {
        let (mut batch, mut cancelled) = (Vec::new(), Vec::new());
        loop {
            let step_due = self.scheduler.next_step().map(|due| self.origin + due);
            let snapshot_due = self.monitor.as_ref().map(|monitor| self.origin + monitor.due());
            let due = step_due.into_iter().chain(self.standby_due).chain(snapshot_due).min();
            let mut order = None;
            tokio::select! {
                biased;
                _ = self.cancelled.recv_many(&mut cancelled, QUEUED_CALLS) => {}
                Some(next) = async { self.monitor.as_mut()?.orders.recv().await } => order = Some(next),
                count = calls.recv_many(&mut batch, QUEUED_CALLS) => if count == 0 { return },
                () = sleep_until(due.unwrap_or(self.origin)), if due.is_some() => {}
            }
            let start = Instant::now();
            let now = start - self.origin;
            cancelled.drain(..).for_each(|id| self.abandon(id));
            let is_snapshot_due = order.is_some() || snapshot_due.is_some_and(|due| due <= start);
            order.into_iter().for_each(|order| self.obey(now, order));
            batch.drain(..).for_each(|call| self.take(now, call));
            loop {
                self.scheduler.step(now).into_iter().for_each(|command| self.carry_out(command));
                // This follows the step, in which a new search finds its workers.
                if self.standby_due.take_if(|due| *due <= start).is_some() {
                    self.scheduler.standby_failed("it did not join in time");
                } else if !self.start_waiting(now) {
                    break;
                }
            }
            if self.clearing.workers.is_empty() {
                self.clearing.waiters.drain(..).for_each(|waiter| _ = waiter.send(true));
            }
            if let Some(monitor) = self.monitor.as_mut().filter(|_| is_snapshot_due) {
                let manager_time = Some(Duration::from_secs_f64(self.metrics.scheduling.get()));
                monitor.publish(now, Cluster { manager_time, ..self.scheduler.cluster(now) });
            }
            let spent = start.elapsed();
            self.scheduler.spend(spent);
            self.metrics.scheduling.inc_by(spent.as_secs_f64());
        }
    }

    /// Carries out what a live page asks for, as the call of a client would be.
    fn obey(&mut self, now: Duration, order: Order) {
        let (done, reply) = match order {
            Order::Start(search, reply) => {
                let (request, wire) = *search;
                let validated = ValidatedRequest { request, wire, batch: None, checks: None };
                (self.submit(now, validated, true).map(|(id, _)| id), reply)
            }
            Order::Cancel(id, reply) => (self.cancel(id).map(|()| id), reply),
        };
        _ = reply.send(done.map_err(|status| status.message().to_owned()));
    }

    /// Tells a live page `what` a worker has done, given whether it has said that it is leaving.
    fn note_change(&mut self, id: WorkerId, what: impl FnOnce(bool) -> String) {
        if let Some((monitor, (name, is_leaving))) =
            self.monitor.as_mut().zip(self.scheduler.describe(id))
        {
            monitor.note(Change {
                at: self.origin.elapsed(),
                worker: name.to_owned(),
                what: what(is_leaving),
            });
        }
    }

    // A reply fails only where its caller has gone away, which is then noticed by other means.
    fn take(&mut self, now: Duration, call: Call) {
        match call {
            Call::Join(id, hello, sender, reply) => {
                let (name, threads, standby) = (hello.name.clone(), hello.threads, hello.standby);
                let joined = self.scheduler.join(id, hello);
                match &joined {
                    Ok(()) => {
                        tracing::info!(worker = id, name, threads, standby, "worker joined");
                        self.senders.insert(id, sender);
                        self.note_change(id, |_| "joined".to_owned());
                        self.standby_due.take_if(|_| standby);
                    }
                    Err(reason) => tracing::warn!(name, reason, "worker refused"),
                }
                if reply.send(joined).is_err() {
                    self.dismiss(id, None);
                }
            }
            Call::Message(id, from_worker::Body::Cleared(_)) => {
                _ = self.clearing.workers.remove(&id)
            }
            Call::Message(id, body) => self.scheduler.receive(now, id, body),
            Call::Leave(id, fault) => self.dismiss(id, fault),
            Call::Search(validated, reply) => {
                _ = reply.send(
                    self.submit(now, *validated, false)
                        .map(|(_, stream)| stream.expect("the stream of its client")),
                );
            }
            Call::Submit(validated, reply) => {
                match (self.submit(now, *validated, true).map(|(id, _)| id), &self.journal) {
                    // Once a client has the id, the search outlives the manager.
                    (Ok(id), Some(journal)) => {
                        let cancellations = self.cancellations.clone();
                        journal.once_written(move |is_written| {
                            if !is_written {
                                _ = cancellations.send(id);
                            }
                            let refusal = || unwritten("the search is dropped");
                            _ = reply.send(is_written.then_some(id).ok_or_else(refusal));
                        });
                    }
                    (submitted, _) => _ = reply.send(submitted),
                }
            }
            Call::Attach(v1::AttachRequest { id, progress_nanos }, reply) => {
                _ = reply
                    .send(self.searches.find(id).and_then(|record| record.attach(progress_nanos)));
            }
            Call::Cancel(id, reply) => {
                let is_detached = self.searches.open.get(&id).is_some_and(|record| record.detached);
                match (self.cancel(id), self.journal.as_ref().filter(|_| is_detached)) {
                    (Ok(()), Some(journal)) => journal.once_written(move |is_written| {
                        let warning = || unwritten("the search ends, but a restart may resume it");
                        _ = reply.send(is_written.then_some(()).ok_or_else(warning));
                    }),
                    (cancelled, _) => _ = reply.send(cancelled),
                }
            }
            Call::Status(request, reply) => {
                let (searches, finished) = if request.workers_only {
                    Default::default()
                } else {
                    self.searches.status(now)
                };
                let workers = self.scheduler.workers();
                _ = reply.send(v1::StatusResponse { workers, searches, finished });
            }
            Call::Metrics(reply) => {
                _ = reply.send(self.metrics.text(&self.scheduler.workers(), self.queue.counts()));
            }
            Call::ClearTables(reply) if !self.searches.open.is_empty() => _ = reply.send(false),
            Call::ClearTables(reply) => {
                for (&id, sender) in &self.senders {
                    if !self.clearing.workers.contains(&id)
                        && sender.send(to_worker::Body::Clear(v1::Clear {}))
                    {
                        self.clearing.workers.insert(id);
                    }
                }
                self.clearing.waiters.retain(|waiter| !waiter.is_closed());
                self.clearing.waiters.push(reply);
            }
        }
    }

    /// Forgets a worker, and ends its stream with its `fault` if it has one.
    fn dismiss(&mut self, id: WorkerId, fault: Option<Status>) {
        let Some(sender) = self.senders.remove(&id) else { return };
        self.note_change(id, |is_leaving| match &fault {
            Some(fault) => format!("was dismissed: {}", fault.message()),
            None => if is_leaving { "left" } else { "was lost" }.to_owned(),
        });
        match fault {
            None => tracing::info!(worker = id, "worker left"),
            Some(fault) => {
                tracing::warn!(worker = id, reason = fault.message(), "worker dismissed");
                sender.close(fault);
            }
        }
        self.metrics.departures.inc();
        self.clearing.workers.remove(&id);
        self.scheduler.leave(id);
    }

    /// Puts a search in the queue, and starts it if there is a place. Unless it is `detached`, it
    /// comes with its client's stream.
    fn submit(
        &mut self,
        now: Duration,
        validated: ValidatedRequest,
        detached: bool,
    ) -> Result<(SearchId, Option<UpdateStream>), Status> {
        let (id, client) = (self.last_search + 1, validated.wire.client.as_str());
        if let Err(reason) = self.queue.push(client, id) {
            tracing::warn!(client, reason, "search refused");
            self.metrics.refused_searches.inc();
            return Err(Status::resource_exhausted(reason));
        }
        self.last_search = id;
        let record = SearchRecord::new(validated, detached);
        if let Some(journal) = self.journal.as_ref().filter(|_| detached) {
            journal.note(detached::record(id, &record, None));
        }
        self.monitor.iter_mut().for_each(|monitor| record.show(id, monitor, None));
        self.searches.open.insert(id, record);
        let stream = (!detached).then(|| self.subscribe_owner(id));
        self.start_waiting(now);
        if let Some(record) =
            self.searches.open.get_mut(&id).filter(|record| record.state() == SearchState::Queued)
        {
            tracing::info!(search = id, client = record.wire.client, "search queued");
            record.announce_queue();
        }
        Ok((id, stream))
    }

    /// The stream of the client that started a search, which ends the search when it is dropped.
    fn subscribe_owner(&mut self, id: SearchId) -> UpdateStream {
        let record = self.searches.open.get_mut(&id).expect("a search that was just submitted");
        let cancel_on_drop = Some((id, self.cancellations.clone()));
        let (subscriber, updates) =
            Subscriber::new(Update::Accepted(id), record.wire.progress_nanos, cancel_on_drop);
        record.subscribers.push(subscriber);
        updates
    }

    /// Starts the searches for which there is a place. Returns whether there were any.
    fn start_waiting(&mut self, now: Duration) -> bool {
        let mut any = false;
        while let Some(id) = self.queue.start_next() {
            any = true;
            let record = self.searches.open.get_mut(&id).expect("a search in the queue");
            let (request, wire, detached) = (record.start(now), &record.wire, record.detached);
            self.monitor.iter_mut().for_each(|monitor| monitor.start(id, now));
            let workers = if wire.workers == 0 { usize::MAX } else { wire.workers as usize };
            let (client, game) = (wire.client.as_str(), wire.game.as_str());
            tracing::info!(search = id, client, game, detached, "search started");
            let store = |journal: &Arc<Journal>| {
                guarded(|| journal.store(&request, wire.fingerprint, detached.then_some(id)))
            };
            // The client of a batch keeps its work. Long items are left to searches that are saved here.
            let checks = record.checks.take();
            let journal =
                self.journal.as_ref().filter(|_| record.batch.is_none() && checks.is_none());
            let mut batch = record.batch.take();
            if let Some(batch) = batch.as_mut().filter(|_| self.journal.is_some()) {
                Arc::make_mut(batch).journalled = true;
            }
            let started = journal.map(store).transpose().and_then(|store| {
                let submission = Submission {
                    request: &request,
                    fingerprint: wire.fingerprint,
                    most_workers: workers,
                    store,
                    batch,
                    checks,
                };
                self.scheduler.submit(now, id, submission)
            });
            if let Err(reason) = started {
                self.end(id, Err(Status::aborted(reason)));
            }
        }
        if any {
            self.share_out();
        }
        any
    }

    /// Lets each client's searches divide one share of the workers' time among them.
    fn share_out(&mut self) {
        for searches in self.queue.running() {
            searches.iter().for_each(|&id| self.scheduler.divide_share(id, searches.len()));
        }
    }

    fn cancel(&mut self, id: SearchId) -> Result<(), Status> {
        let record = self.searches.find(id)?;
        match record.state() {
            SearchState::Queued => {
                self.end(id, Err(Status::cancelled("the search was cancelled before it started")));
            }
            SearchState::Running => {
                record.cancelled = true;
                if let Some(journal) = self.journal.as_ref().filter(|_| record.detached) {
                    journal.note(detached::record(id, record, None));
                }
                self.scheduler.interrupt(id);
            }
            SearchState::Finished | SearchState::Cancelled | SearchState::Failed => {}
        }
        Ok(())
    }

    /// Ends a search whose client has gone, unless it is over.
    fn abandon(&mut self, id: SearchId) {
        let Some(record) = self.searches.open.get_mut(&id) else { return };
        record.cancelled = true;
        if record.state() == SearchState::Queued {
            self.end(id, Err(Status::cancelled("its client went away")));
        } else {
            self.scheduler.abandon(id);
        }
    }

    /// Gives a search its result, and frees its place.
    fn end(&mut self, id: SearchId, result: Result<v1::SearchResult, Status>) {
        let Some(mut record) = self.searches.open.remove(&id) else { return };
        match result.as_ref().map(|result| result.report.as_ref()) {
            Ok(None) => {}
            Ok(Some(&v1::Report { depth, nodes, complete, elapsed_nanos, .. })) => {
                let seconds = Duration::from_nanos(elapsed_nanos).as_secs_f64();
                tracing::info!(search = id, depth, nodes, seconds, complete, "search finished");
                self.metrics.nodes.inc_by(nodes.saturating_sub(record.nodes()));
                self.metrics.durations.observe(seconds);
            }
            Err(status) if status.code() == tonic::Code::Cancelled => {
                tracing::info!(search = id, reason = status.message(), "search cancelled");
            }
            Err(status) => tracing::warn!(search = id, reason = status.message(), "search failed"),
        }
        if let Some(journal) = self.journal.as_ref().filter(|_| record.detached) {
            journal.note(detached::record(id, &record, Some(&result)));
        }
        record.end(result);
        self.monitor.iter_mut().for_each(|monitor| record.show_end(id, monitor));
        self.metrics.count_end(record.state());
        self.queue.remove(&record.wire.client, id);
        self.share_out();
        if record.detached {
            self.searches.keep(id, record);
        }
    }

    fn carry_out(&mut self, command: Command) {
        match command {
            Command::Send(worker, body) => {
                if matches!(body, to_worker::Body::Job(_)) {
                    self.metrics.jobs.inc();
                }
                if self.senders.get(&worker).is_some_and(|sender| !sender.send(body)) {
                    let fault = Status::unavailable("it does not read its messages");
                    self.dismiss(worker, Some(fault));
                }
            }
            Command::Tell(id, event) => {
                self.monitor.iter_mut().for_each(|monitor| monitor.tell(id, &event));
                if let Some((record, update)) =
                    self.searches.open.get_mut(&id).zip(Update::from_event(event))
                {
                    if let Update::Notice(notice) = &update {
                        tracing::warn!(search = id, notice, "search notice");
                    }
                    let before = record.nodes();
                    record.tell(update);
                    self.metrics.nodes.inc_by(record.nodes().saturating_sub(before));
                }
            }
            Command::Answer(id, answers) => {
                if let Some(record) = self.searches.open.get_mut(&id) {
                    record.answer(answers);
                }
            }
            Command::Checked(id, checked) => {
                if let Some(record) = self.searches.open.get_mut(&id) {
                    record.tell(Update::Checked(checked));
                }
            }
            Command::Done(id, result) => {
                let cancelled = self.searches.open.get(&id).is_some_and(|record| record.cancelled);
                let status = if cancelled { Status::cancelled } else { Status::aborted };
                self.end(id, result.map(Into::into).map_err(status));
            }
            Command::StartStandby => match (self.start_standby)() {
                Ok(()) => self.standby_due = Some(Instant::now() + STANDBY_TIMEOUT),
                Err(reason) => self.scheduler.standby_failed(&reason),
            },
        }
    }
}

/// The answer to a call whose record did not reach the disk.
fn unwritten(consequence: &str) -> Status {
    Status::failed_precondition(format!("its journal cannot be written, so {consequence}"))
}
