//! A worker's jobs, of every method, between the manager's messages and the pool.
//!
//! The pool does one kind of job for one search at a time, and turns to another once none of those is left.
//! The queue has no socket and starts no thread, so the real worker and the simulator share it.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use manyply_common::stats::{ThreadStats, WorkerStats};
use manyply_common::{InputError, guarded};
use manyply_proto::nanos;
use manyply_proto::v1::{self, from_worker, to_worker};
use manyply_search::runtime::{Host, ThreadGroup, Workload, lock};
use manyply_search::{Contradiction, Table};

use crate::executor::{AcceptedJob, Executor, Jobs, NewExecutor, Surroundings};
use crate::io::WorkerIo;

struct HeldJob {
    id: u64,
    search: u64,
    /// See [`Executor::kind_of`].
    kind: usize,
    task: Arc<dyn AcceptedJob>,
    since: Duration,
    /// Once it is called back, whether it is to be divided.
    divide: Option<bool>,
}

/// What is kept about one search, from its first job until it is finished.
struct SearchContext {
    executor: Arc<dyn Executor>,
    /// The measurements of its workloads that have ended, with at most `spans` for each thread.
    threads: Vec<ThreadStats>,
    spans: usize,
    /// The network's processor time when the search began.
    network_before: Duration,
}

/// The search that the pool's threads are at work on.
struct ActiveSearch {
    id: u64,
    kind: usize,
    workload: Arc<dyn Workload>,
    /// The searches whose tallies wait for its threads to return, with when the manager asked.
    finished: BTreeMap<u64, Duration>,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<HeldJob>,
    /// They all belong to the active search.
    running: Vec<HeldJob>,
    searches: BTreeMap<u64, SearchContext>,
    active: Option<ActiveSearch>,
    last_job: u64,
    leaving: bool,
}

impl State {
    /// The pool's threads, if they are at work on this search.
    fn group(&self, search: u64) -> Option<&ThreadGroup> {
        self.active
            .as_ref()
            .filter(|active| active.id == search)
            .map(|active| active.workload.group())
    }
}

/// The jobs that a worker holds for one connection to a manager.
pub struct JobQueue {
    threads: usize,
    table: Arc<Table>,
    host: Arc<dyn Host>,
    io: Arc<dyn WorkerIo>,
    new_executor: NewExecutor,
    state: Mutex<State>,
    has_job: AtomicBool,
    /// When the next update is due, in nanoseconds of the host's clock.
    next_update: AtomicU64,
}

impl JobQueue {
    pub(crate) fn new(
        threads: usize,
        table: Arc<Table>,
        host: Arc<dyn Host>,
        io: Arc<dyn WorkerIo>,
        new_executor: NewExecutor,
    ) -> Arc<Self> {
        let (state, has_job, next_update) = Default::default();
        Arc::new(Self { threads, table, host, io, new_executor, state, has_job, next_update })
    }

    /// Acts on a message from the manager.
    pub fn receive(self: &Arc<Self>, body: to_worker::Body) {
        match body {
            to_worker::Body::Job(job) => self.change(|state| self.accept(state, &job)),
            to_worker::Body::Bound(bound) => self.change(|state| revise(state, &bound)),
            to_worker::Body::Cancel(cancel) => self.change(|state| self.cancel(state, cancel)),
            to_worker::Body::Finish(finish) => {
                self.change(|state| self.finish_search(state, finish.search))
            }
            to_worker::Body::Entries(entries) => {
                self.absorb(entries.search, |executor| executor.absorb(&entries))
            }
            // It names no search. The manager, which takes in the same entries, finds any conflict.
            to_worker::Body::Restore(restore) => _ = self.table.restore(&restore.entries),
            to_worker::Body::Clear(_) => self.io.clear_table(),
        }
    }

    /// Acts on a message from another worker.
    pub fn receive_from_peer(self: &Arc<Self>, message: &v1::PeerMessage) {
        self.absorb(message.search, |executor| executor.absorb_from_peer(message));
    }

    /// Called once the threads of the last workload have returned, with the message if one panicked.
    pub fn end_workload(self: &Arc<Self>, panic: Option<String>) {
        self.change(|state| {
            let Some(ActiveSearch { id, workload, finished, .. }) = state.active.take() else {
                return;
            };
            state.running.clear();
            let search = state.searches.get_mut(&id).expect("the active search");
            for (sum, more) in search.threads.iter_mut().zip(workload.group().take_stats()) {
                sum.absorb(more);
                sum.trim(search.spans);
            }
            if let Some(message) = panic {
                self.refuse_search(state, id, message);
            } else if let Some(contradiction) = search.executor.contradiction() {
                self.contradict(state, id, contradiction);
            }
            finished.into_iter().for_each(|(search, asked)| self.send_tally(state, search, asked));
        });
    }

    /// Drops every job, as the manager is gone.
    pub fn close(&self) {
        let mut state = lock(&self.state);
        state.waiting.clear();
        state.active.iter().for_each(|active| active.workload.group().close());
    }

    /// Tells the manager that this worker is leaving, and gives every job back with what is
    /// finished of it. All have been sent once [`Self::is_idle`].
    pub fn retire(&self) {
        let state = &mut *lock(&self.state);
        if !std::mem::replace(&mut state.leaving, true) {
            self.io.send(from_worker::Body::Leaving(v1::Leaving {}));
        }
        state.waiting.drain(..).for_each(|held| self.hand_back(held.id));
        for job in Vec::from_iter(state.running.iter().map(|held| held.id)) {
            self.cancel(state, v1::Cancel { job, divide: true });
        }
        self.offer(state);
    }

    /// Whether every job has been answered.
    pub fn is_idle(&self) -> bool {
        let state = lock(&self.state);
        state.waiting.is_empty() && state.running.is_empty()
    }

    /// Changes the state, and then starts a workload if the pool has none and a job waits.
    fn change(self: &Arc<Self>, change: impl FnOnce(&mut State)) {
        let state = &mut *lock(&self.state);
        change(state);
        if state.active.is_none()
            && let Some(&HeldJob { search: id, kind, .. }) = state.waiting.front()
        {
            let group = ThreadGroup::new(self.threads, Arc::clone(&self.host));
            let executor = Arc::clone(&state.searches[&id].executor);
            executor.turn_to(kind);
            let workload = executor.start(group, self.clone());
            state.active = Some(ActiveSearch {
                id,
                kind,
                workload: Arc::clone(&workload),
                finished: BTreeMap::new(),
            });
            self.io.start(workload);
        }
        self.offer(state);
    }

    /// Wakes the workload for its next job, or ends it once only another workload's jobs are left.
    fn offer(&self, state: &State) {
        let Some(ActiveSearch { id, kind, workload, .. }) = &state.active else { return };
        let next = state.waiting.front().map(|held| (held.search, held.kind));
        let executor = &state.searches[id].executor;
        executor.on_jobs_changed();
        let runs_alone = executor.runs_jobs_alone();
        let has_job = next == Some((*id, *kind)) && (state.running.is_empty() || !runs_alone);
        self.has_job.store(has_job, Ordering::SeqCst);
        if has_job {
            workload.group().wake(if runs_alone { self.threads } else { 1 });
        } else if next.is_some() && state.running.is_empty() {
            workload.group().close();
        }
    }

    fn accept(&self, state: &mut State, job: &v1::Job) {
        // Ids rise, so this one is a copy, which no cancel would reach.
        if job.id <= state.last_job {
            return;
        }
        state.last_job = job.id;
        if state.leaving {
            return self.hand_back(job.id);
        }
        let read = || match state.searches.entry(job.search) {
            Entry::Occupied(known) => known.get().executor.accept(job),
            Entry::Vacant(new) => new.insert(self.open_search(job)?).executor.accept(job),
        };
        match guarded(read).map_err(InputError::new).flatten() {
            Ok(task) => {
                let (id, search, since) = (job.id, job.search, self.host.now());
                let kind = state.searches[&search].executor.kind_of(job);
                state.waiting.push_back(HeldJob { id, search, kind, task, since, divide: None });
            }
            Err(error) => self.refuse_search(state, job.search, error.to_string()),
        }
    }

    fn open_search(&self, job: &v1::Job) -> Result<SearchContext, InputError> {
        let problem =
            job.problem.as_ref().ok_or_else(|| InputError::new("a job has no problem"))?;
        let around = Surroundings {
            search: job.search,
            host: Arc::clone(&self.host),
            io: Arc::clone(&self.io),
        };
        Ok(SearchContext {
            executor: (self.new_executor)(problem, &self.io.game(&problem.game)?, around)?,
            threads: vec![ThreadStats::default(); self.threads],
            spans: problem.spans as usize,
            network_before: self.io.network_time(),
        })
    }

    fn cancel(&self, state: &mut State, v1::Cancel { job, divide }: v1::Cancel) {
        if let Some(held) = state.running.iter_mut().find(|held| held.id == job) {
            held.divide.get_or_insert(divide);
            held.task.cancel();
            state.active.iter().for_each(|active| active.workload.group().raise_abort_epoch());
        } else if let Some(place) = state.waiting.iter().position(|held| held.id == job) {
            state.waiting.remove(place);
            // With an idle pool this answer is a sign of life. With a busy one it is none.
            let is_stopping = |active: &ActiveSearch| active.workload.group().is_closed();
            let never_begun =
                !state.running.is_empty() || state.active.as_ref().is_some_and(is_stopping);
            let result = v1::JobResult { job, never_begun, ..Default::default() };
            self.io.send(from_worker::Body::Result(result));
        }
    }

    fn finish_search(&self, state: &mut State, search: u64) {
        stop_search(state, search);
        // A tally is a sign of life, so none leaves while threads that were told to stop have not.
        match state.active.as_mut().filter(|active| active.workload.group().is_closed()) {
            Some(active) => _ = active.finished.insert(search, self.host.now()),
            None => self.send_tally(state, search, self.host.now()),
        }
    }

    /// Lets the executor of a search take in what has come, with no lock held. It may ask for an update.
    fn absorb(
        self: &Arc<Self>,
        search: u64,
        take: impl FnOnce(&dyn Executor) -> Result<bool, Contradiction>,
    ) {
        let executor =
            lock(&self.state).searches.get(&search).map(|known| Arc::clone(&known.executor));
        match executor.map(|executor| take(&*executor)) {
            Some(Ok(true)) => self.send_update(&lock(&self.state), search),
            Some(Err(contradiction)) => {
                self.change(|state| self.contradict(state, search, contradiction.to_string()))
            }
            Some(Ok(false)) | None => {}
        }
    }

    fn hand_back(&self, job: u64) {
        let reason = "it is leaving".to_owned();
        self.io.send(from_worker::Body::HandBack(v1::HandBack { job, reason }));
    }

    fn refuse_search(&self, state: &mut State, search: u64, reason: String) {
        stop_search(state, search);
        self.io.send(from_worker::Body::Refusal(v1::Refusal {
            search,
            reason,
            contradiction: false,
        }));
    }

    /// Fails a search, and empties the table, since any of its entries may be the wrong one.
    fn contradict(&self, state: &mut State, search: u64, reason: String) {
        stop_search(state, search);
        let refusal = v1::Refusal { search, reason, contradiction: true };
        self.io.send(from_worker::Body::Refusal(refusal));
        self.io.clear_table();
    }

    fn update(&self, state: &State, id: u64) -> Option<v1::Update> {
        let search = state.searches.get(&id)?;
        let earlier: u64 = search.threads.iter().map(|thread| thread.nodes).sum();
        let nodes = earlier + state.group(id).map_or(0, ThreadGroup::nodes);
        let mut update = v1::Update { search: id, nodes, ..Default::default() };
        let period = search.executor.fill_update(&mut update);
        self.next_update.store(nanos(self.host.now() + period), Ordering::Relaxed);
        Some(update)
    }

    fn send_update(&self, state: &State, search: u64) {
        if let Some(update) = self.update(state, search) {
            self.io.send(from_worker::Body::Update(update));
        }
    }

    /// Forgets a search, and sends its measurements, for which the manager `asked` at this time.
    fn send_tally(&self, state: &mut State, search: u64, asked: Duration) {
        let stats = state.searches.remove(&search).map(|search| WorkerStats {
            name: String::new(),
            threads: search.threads,
            network: self.io.network_time().saturating_sub(search.network_before),
            peak_memory: self.io.peak_memory(),
        });
        self.io.send(from_worker::Body::Tally(v1::Tally {
            search,
            stats: stats.map(Into::into),
            asked_nanos: nanos(asked),
            answered_nanos: nanos(self.host.now()),
        }));
    }
}

/// Gives a job a new window. Its threads see that within 64 nodes.
fn revise(state: &State, bound: &v1::Bound) {
    let is_stale = |held: &HeldJob| held.id == bound.job && held.task.revise(bound);
    if !state.waiting.iter().any(is_stale) && state.running.iter().any(is_stale) {
        state.active.iter().for_each(|active| active.workload.group().raise_abort_epoch());
    }
}

/// Drops a search's jobs unanswered, since a tally or a refusal answers for them all.
fn stop_search(state: &mut State, search: u64) {
    state.waiting.retain(|held| held.search != search);
    state.group(search).into_iter().for_each(ThreadGroup::close);
}

impl Jobs for JobQueue {
    fn has_job(&self) -> bool {
        self.has_job.load(Ordering::SeqCst)
    }

    fn take(&self) -> Option<Arc<dyn AcceptedJob>> {
        let state = &mut *lock(&self.state);
        let is_open =
            state.active.as_ref().is_some_and(|active| !active.workload.group().is_closed());
        let held = state.waiting.pop_front_if(|_| is_open && self.has_job())?;
        let task = Arc::clone(&held.task);
        state.running.push(held);
        self.offer(state);
        Some(task)
    }

    fn running(&self, job: u64) -> (Arc<dyn AcceptedJob>, bool) {
        let state = lock(&self.state);
        let held = state.running.iter().find(|held| held.id == job).expect("a job that was taken");
        (Arc::clone(&held.task), held.divide == Some(true))
    }

    fn finish(&self, mut result: v1::JobResult) {
        let state = &mut *lock(&self.state);
        let place = state.running.iter().position(|held| held.id == result.job);
        let held = state.running.swap_remove(place.expect("a job that was taken"));
        // Otherwise it ended because its search was stopped.
        if result.has_answer() || held.divide.is_some() {
            result.held_nanos = nanos(self.host.now().saturating_sub(held.since));
            result.update = self.update(state, held.search);
            self.io.send(from_worker::Body::Result(result));
            self.offer(state);
        }
    }

    fn report_if_due(&self) {
        let is_due = || nanos(self.host.now()) >= self.next_update.load(Ordering::Relaxed);
        if is_due() {
            let state = &*lock(&self.state);
            state
                .active
                .iter()
                .filter(|_| is_due())
                .for_each(|active| self.send_update(state, active.id));
        }
    }

    fn refuse(&self, reason: String) {
        let state = &mut *lock(&self.state);
        let search = state.active.as_ref().expect("the caller's own search").id;
        self.refuse_search(state, search, reason);
    }

    fn retire(&self) {
        JobQueue::retire(self);
    }
}
