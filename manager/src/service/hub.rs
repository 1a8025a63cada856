//! The one task that owns the scheduler, and carries out its commands.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use manyply_proto::v1::search_update::Update;
use manyply_proto::v1::{self, from_worker, to_worker};
use manyply_search::Request;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout_at};
use tonic::Status;

use super::QUEUED_CALLS;
use super::workers::Outlet;
use crate::{Command, Scheduler, SearchId, WorkerId};

/// More searches than this at once are refused.
const MAX_SEARCHES: usize = 256;
/// A standby worker that has not joined after this long has failed.
const STANDBY_TIMEOUT: Duration = Duration::from_secs(20);

pub(super) type Updates = mpsc::Sender<Result<v1::SearchUpdate, Status>>;

/// Where a search's news goes.
pub(super) struct Client {
    pub updates: Updates,
    /// Room kept for the result, which even a slow reader must get.
    pub last: mpsc::OwnedPermit<Result<v1::SearchUpdate, Status>>,
    /// Dropped with the rest, to end the task that watches for the client going away.
    pub _watched: oneshot::Sender<()>,
}

pub(super) struct Submission {
    pub id: SearchId,
    pub request: Request,
    pub fingerprint: u64,
    pub most_workers: usize,
    pub client: Client,
}

pub(super) enum Call {
    Join(WorkerId, v1::Hello, Outlet, oneshot::Sender<Result<(), String>>),
    Message(WorkerId, from_worker::Body),
    Leave(WorkerId),
    Submit(Box<Submission>, oneshot::Sender<Result<(), Status>>),
    Interrupt(SearchId, oneshot::Sender<bool>),
    Abandon(SearchId),
    Status(oneshot::Sender<Vec<v1::WorkerStatus>>),
    /// The answer is whether they were cleared.
    ClearTables(oneshot::Sender<bool>),
}

pub(super) struct Hub {
    scheduler: Scheduler,
    origin: Instant,
    outlets: HashMap<WorkerId, Outlet>,
    clients: HashMap<SearchId, Client>,
    /// The workers that are clearing their tables, and those who wait for them.
    clearing: (BTreeSet<WorkerId>, Vec<oneshot::Sender<bool>>),
    start_standby: Box<dyn FnMut() -> Result<(), String> + Send>,
    standby_due: Option<Instant>,
}

impl Hub {
    pub fn new(start_standby: Box<dyn FnMut() -> Result<(), String> + Send>) -> Self {
        let (scheduler, outlets, clients, clearing, standby_due) = Default::default();
        Self {
            scheduler,
            origin: Instant::now(),
            outlets,
            clients,
            clearing,
            start_standby,
            standby_due,
        }
    }

    /// Takes calls in batches, so that a busy manager plans once for many results.
    pub async fn run(mut self, mut calls: mpsc::Receiver<Call>) {
        let mut batch = Vec::new();
        loop {
            let due = self.scheduler.next_step().map(|due| self.origin + due);
            let received = calls.recv_many(&mut batch, QUEUED_CALLS);
            let closed = match due {
                Some(due) => timeout_at(due, received).await == Ok(0),
                None => received.await == 0,
            };
            if closed {
                return;
            }
            let start = Instant::now();
            let now = start - self.origin;
            batch.drain(..).for_each(|call| self.take(now, call));
            if self.standby_due.take_if(|due| *due <= start).is_some() {
                self.scheduler.standby_failed("it did not join in time");
            }
            self.scheduler.step(now).into_iter().for_each(|command| self.carry_out(command));
            if self.clearing.0.is_empty() {
                self.clearing.1.drain(..).for_each(|waiter| _ = waiter.send(true));
            }
            self.scheduler.spend(start.elapsed());
        }
    }

    // A reply fails only where its caller has gone away, which is then noticed by other means.
    fn take(&mut self, now: Duration, call: Call) {
        match call {
            Call::Join(id, hello, outlet, reply) => {
                let (name, threads, standby) = (hello.name.clone(), hello.threads, hello.standby);
                let joined = self.scheduler.join(id, hello);
                if joined.is_ok() {
                    tracing::info!(worker = id, ?name, threads, standby, "worker joined");
                    self.outlets.insert(id, outlet);
                    self.standby_due.take_if(|_| standby);
                }
                if reply.send(joined).is_err() {
                    self.take(now, Call::Leave(id));
                }
            }
            Call::Message(id, from_worker::Body::Cleared(_)) => _ = self.clearing.0.remove(&id),
            Call::Message(id, body) => self.scheduler.receive(now, id, body),
            Call::Leave(id) => {
                tracing::info!(worker = id, "worker left");
                self.outlets.remove(&id);
                self.clearing.0.remove(&id);
                self.scheduler.leave(id);
            }
            Call::Submit(submission, reply) => _ = reply.send(self.submit(now, *submission)),
            Call::Interrupt(id, reply) => _ = reply.send(self.scheduler.interrupt(id)),
            Call::Abandon(id) => self.scheduler.abandon(id),
            Call::Status(reply) => _ = reply.send(self.scheduler.workers()),
            Call::ClearTables(reply) if !self.clients.is_empty() => _ = reply.send(false),
            Call::ClearTables(reply) => {
                for (&id, outlet) in &self.outlets {
                    if self.clearing.0.insert(id) {
                        outlet.send(to_worker::Body::Clear(v1::Clear {}));
                    }
                }
                self.clearing.1.push(reply);
            }
        }
    }

    fn submit(&mut self, now: Duration, submission: Submission) -> Result<(), Status> {
        let Submission { id, request, fingerprint, most_workers, client } = submission;
        if self.clients.len() >= MAX_SEARCHES {
            return Err(Status::resource_exhausted(format!(
                "the manager has its limit of {MAX_SEARCHES} searches"
            )));
        }
        let submitted = self.scheduler.submit(now, id, &request, fingerprint, most_workers);
        submitted.map_err(|error| {
            Status::resource_exhausted(format!("the manager is out of memory: {error}"))
        })?;
        tracing::info!(search = id, game = request.record.game().name(), "search started");
        self.clients.insert(id, client);
        Ok(())
    }

    fn carry_out(&mut self, command: Command) {
        match command {
            Command::Send(worker, body) => {
                if let Some(outlet) = self.outlets.get(&worker) {
                    outlet.send(body);
                }
            }
            Command::Tell(id, event) => {
                if let Some(client) = self.clients.get(&id) {
                    _ = client
                        .updates
                        .try_send(Ok(v1::SearchUpdate { update: Update::from_event(event) }));
                }
            }
            Command::Done(id, result) => {
                match &*result {
                    Ok(run) => tracing::info!(
                        search = id,
                        depth = run.report.depth,
                        nodes = run.report.nodes,
                        "search finished"
                    ),
                    Err(reason) => tracing::warn!(search = id, reason, "search failed"),
                }
                let update =
                    result.map(|run| v1::SearchUpdate { update: Some(Update::Result(run.into())) });
                if let Some(client) = self.clients.remove(&id) {
                    client.last.send(update.map_err(Status::aborted));
                }
            }
            Command::StartStandby => match (self.start_standby)() {
                Ok(()) => self.standby_due = Some(Instant::now() + STANDBY_TIMEOUT),
                Err(reason) => self.scheduler.standby_failed(&reason),
            },
        }
    }
}
