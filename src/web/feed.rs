//! Feeds a monitor where no manager does. Each of a command's backends is shown as a worker, and each search as a job.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use manyply_common::Report;
use manyply_machine as machine;
use manyply_manager::monitor::{Cluster, JobEnd, JobSpan, Monitor, Order, WorkerView};
use manyply_proto::v1::SearchState;
use manyply_search::Request;

/// The search that a backend is at work on.
struct Running {
    id: u64,
    since: Duration,
    nodes: u64,
}

struct Worker {
    name: String,
    threads: usize,
    nodes: u64,
    running: Option<Running>,
    has_left: bool,
}

pub(super) struct Feed {
    pub monitor: Monitor,
    origin: Instant,
    workers: BTreeMap<u64, Worker>,
    last_search: u64,
    /// Each worker's searches that have ended since the last snapshot, as one span.
    ended: BTreeMap<u64, JobSpan>,
    /// A page has asked to cancel, and no search has been told yet.
    pub is_cancelled: bool,
}

impl Feed {
    pub fn new(monitor: Monitor) -> Self {
        let (workers, last_search, ended, is_cancelled) = Default::default();
        Self { monitor, origin: Instant::now(), workers, last_search, ended, is_cancelled }
    }

    /// Shows a backend, and gives its worker's number. It takes the place of one that has left, if any has.
    pub fn join(&mut self, name: String, threads: usize) -> u64 {
        let free = self.workers.iter().find(|(_, worker)| worker.has_left);
        let (number, nodes) =
            free.map_or((self.workers.len() as u64, 0), |(&number, worker)| (number, worker.nodes));
        self.workers
            .insert(number, Worker { name, threads, nodes, running: None, has_left: false });
        number
    }

    /// A backend is dropped. The command may be over, so the page hears at once.
    pub fn leave(&mut self, worker: u64) {
        self.workers.entry(worker).and_modify(|worker| worker.has_left = true);
        self.publish();
    }

    /// Starts a search on a `worker`, and gives its id.
    pub fn begin(&mut self, worker: u64, request: &Request, task: Option<String>) -> u64 {
        self.last_search += 1;
        let (id, since) = (self.last_search, self.origin.elapsed());
        let worker = self.workers.get_mut(&worker).expect("a worker that has joined");
        worker.running = Some(Running { id, since, nodes: 0 });
        self.monitor.add(id, request, &worker.name, task);
        self.monitor.start(id, since);
        id
    }

    /// The search of a `worker` has played so many `nodes`. The new ones count for the line that it is in.
    pub fn count(&mut self, worker: u64, nodes: u64, path: &[u16]) {
        if let Some(Worker { nodes: all, running: Some(running), .. }) =
            self.workers.get_mut(&worker)
        {
            let more = nodes.saturating_sub(running.nodes);
            (*all, running.nodes) = (*all + more, running.nodes + more);
            self.monitor.update(running.id, |view| view.add_work(path, more));
        }
    }

    pub fn end(&mut self, worker: u64, result: Result<Report, String>, is_interrupted: bool) {
        let state = match &result {
            Ok(report) if report.complete => SearchState::Finished,
            _ if is_interrupted => SearchState::Cancelled,
            Ok(_) => SearchState::Finished,
            Err(_) => SearchState::Failed,
        };
        self.count(worker, result.as_ref().map_or(0, |report| report.nodes), &[]);
        let running = self.workers.get_mut(&worker).and_then(|worker| worker.running.take());
        let running = running.expect("a search that has begun");
        self.monitor.end(running.id, state, result);
        let last = self.span(worker, &running, JobEnd::Done);
        let join = |all: &mut JobSpan| {
            (all.end, all.busy, all.count) = (last.end, all.busy + last.busy, all.count + 1);
        };
        self.ended.entry(worker).and_modify(join).or_insert(last);
    }

    /// Takes the page's orders, and publishes a snapshot if one is due.
    pub fn tick(&mut self) {
        // The page may name an earlier search of a match or a file, and still means the whole command.
        while let Ok(Order::Cancel(id, reply)) = self.monitor.orders.try_recv() {
            self.is_cancelled = self.workers.values().any(|worker| worker.running.is_some());
            _ = reply.send(Ok(id));
        }
        if self.origin.elapsed() >= self.monitor.due() && !self.workers.is_empty() {
            self.publish();
        }
    }

    fn span(&self, worker: u64, running: &Running, how: JobEnd) -> JobSpan {
        let (start, end) = (running.since, self.origin.elapsed());
        JobSpan { worker, start, end, busy: end - start, how, count: 1 }
    }

    fn publish(&mut self) {
        let ended = std::mem::take(&mut self.ended).into_values();
        let running = self.workers.iter().filter_map(|(&number, worker)| {
            Some(self.span(number, worker.running.as_ref()?, JobEnd::Running))
        });
        let view = |(&id, worker): (&u64, &Worker)| WorkerView {
            id,
            name: worker.name.clone(),
            threads: worker.threads,
            state: if worker.running.is_some() { "working" } else { "idle" },
            nodes: worker.nodes,
            memory: machine::peak_memory(),
        };
        let (workers, jobs) =
            (self.workers.iter().map(view).collect(), ended.chain(running).collect());
        self.monitor
            .publish(self.origin.elapsed(), Cluster { workers, jobs, ..Cluster::default() });
    }
}
