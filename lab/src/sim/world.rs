//! A manager, its workers and the network between them, in virtual time.
//!
//! This one world runs the benchmarks and the fault tests. Its caller takes it one turn at a time,
//! and may drop or repeat a message, close a link, or plan events of its own.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use manyply_common::Seeded;
use manyply_manager::{Command, Scheduler, WorkerId};
use manyply_proto::nanos;
use manyply_proto::v1::{self, from_worker, to_worker};
use manyply_search::runtime::lock;
use manyply_search::{Request, SHARED_ENTRY_BYTES, SearchError, Table, Tuning};
use manyply_worker::{JobQueue, KnownGame, job_queue};

use super::cluster::Cluster;
use super::cores::Cores;
use super::costs;
use super::io::{IoRequest, SimulatedIo};
use super::manager_cores::{ManagerCores, Stage};

/// What TCP, HTTP/2 and gRPC add to a message.
const FRAMING_BYTES: usize = 80;
/// With nothing searched for this many of the manager's turns, the run is stuck.
const IDLE_TURNS: u32 = 1_000_000;

/// A message on the link with this number.
#[derive(Clone)]
pub(super) enum Message {
    ToWorker(usize, to_worker::Body),
    ToManager(usize, from_worker::Body),
    /// From another worker to the one that has the link.
    FromPeer(usize, v1::PeerMessage),
}

/// What happened in one turn. `E` is the type of the caller's own events.
#[expect(clippy::large_enum_variant, reason = "nearly all that wait in the agenda are messages")]
pub(super) enum Turn<E> {
    /// A core has worked.
    Core,
    /// A message has come, which the caller may [deliver](World::deliver).
    Arrival(Message),
    /// The manager has taken a step, and left these commands, which are not messages.
    Manager(Vec<Command>),
    /// An event that the caller has planned is due.
    #[cfg_attr(not(test), expect(dead_code, reason = "only the fault tests plan events"))]
    Planned(E),
}

/// A time for each direction.
#[derive(Clone, Copy, Default)]
pub(super) struct BothWays {
    pub to_worker: u64,
    pub to_manager: u64,
}

/// One worker's connection. Its number is the worker's id.
pub(super) struct Link {
    pub machine: usize,
    pub queue: Arc<JobQueue>,
    pub io: Arc<SimulatedIo>,
    /// The latest arrivals. No message overtakes another.
    pub latest: BothWays,
    /// What the worker sends is lost once it has closed its end.
    pub worker_is_open: bool,
}

/// The real time that the scheduler has taken for so many steps.
#[derive(Default)]
pub(super) struct SchedulerTime {
    pub real: Duration,
    pub steps: u64,
}

pub(super) struct World<E> {
    /// The time of the last turn, in nanoseconds.
    pub now: u64,
    pub cluster: Cluster,
    pub cores: Cores,
    pub links: Vec<Link>,
    /// For each machine, the queue that its cores work for.
    pub working_for: Vec<Option<Arc<JobQueue>>>,
    pub scheduler: Scheduler,
    pub scheduler_time: SchedulerTime,
    /// The messages that wait for the scheduler, each with when it has been read and its link.
    pub inbox: VecDeque<(u64, usize, from_worker::Body)>,
    pub manager_cores: ManagerCores,
    /// When the scheduler next has something to do, apart from its inbox.
    pub manager_due: u64,
    /// When the manager's network card is next free. All links share its bandwidth.
    card: BothWays,
    jitter: Seeded,
    /// By time, and then in the order of planning.
    agenda: BTreeMap<(u64, u64), Turn<E>>,
    planned: u64,
    requests: Arc<Mutex<Vec<IoRequest>>>,
    games: Vec<KnownGame>,
    tuning: Tuning,
    idle_turns: u32,
}

impl<E> World<E> {
    /// Machines that know these `games`, with the node time and the tuning of `request`. None is connected.
    pub fn new(cluster: Cluster, request: &Request, games: Vec<KnownGame>) -> Self {
        Self {
            now: 0,
            cores: Cores::new(&cluster, request),
            links: Vec::new(),
            working_for: vec![None; cluster.workers],
            scheduler: manyply_manager::scheduler(),
            scheduler_time: SchedulerTime::default(),
            inbox: VecDeque::new(),
            manager_cores: ManagerCores::new(cluster.has_network_threads),
            manager_due: 0,
            card: BothWays::default(),
            jitter: Seeded::new(!cluster.seed),
            agenda: BTreeMap::new(),
            planned: 0,
            requests: Arc::default(),
            games,
            tuning: request.options.tuning,
            idle_turns: 0,
            cluster,
        }
    }

    /// Joins a machine's worker to the manager, and gives the number of its link.
    pub fn connect(
        &mut self,
        machine: usize,
        table: Arc<Table>,
        hello: v1::Hello,
    ) -> Result<usize, String> {
        let link = self.links.len();
        let peer = v1::Peer { address: link.to_string(), ..Default::default() };
        let peer = (self.cluster.has_peer_links && !hello.standby).then_some(peer);
        self.scheduler.join(link as WorkerId, v1::Hello { peer, ..hello })?;
        let io = SimulatedIo::new(
            link,
            self.games.clone(),
            self.cluster.bandwidth,
            &self.cores.clock,
            &self.requests,
        );
        let queue = job_queue(
            self.cluster.threads,
            table,
            self.cores.host(machine),
            io.clone(),
            self.tuning,
        );
        self.links.push(Link {
            machine,
            queue,
            io,
            latest: BothWays::default(),
            worker_is_open: true,
        });
        self.manager_due = self.manager_due.min(self.now);
        Ok(link)
    }

    /// Makes `turn` happen `at` some time.
    pub fn plan(&mut self, at: u64, turn: Turn<E>) {
        self.planned += 1;
        self.agenda.insert((at, self.planned), turn);
    }

    /// Lets the earliest core, message, event or step of the manager have its turn.
    pub fn turn(&mut self) -> Result<Turn<E>, SearchError> {
        self.carry_out_requests()?;
        let core = lock(&self.cores.clock).next_core().unwrap_or(u64::MAX);
        let planned = self.agenda.first_key_value().map_or(u64::MAX, |(&(at, _), _)| at);
        let read = self.inbox.front().map_or(u64::MAX, |&(read, ..)| read);
        let manager = self.manager_due.min(read).max(self.manager_cores.free(Stage::Scheduling));
        let next = core.min(planned).min(manager);
        if next == u64::MAX || self.idle_turns > IDLE_TURNS {
            return Err(SearchError::Failed("the simulated cluster is stuck".to_owned()));
        }
        self.now = self.now.max(next);
        if core < planned.min(manager) {
            self.idle_turns = 0;
            if let Some(machine) = self.cores.run_next(planned.min(manager)) {
                self.working_for[machine].take().expect("a queue at work").end_workload(None);
            }
            Ok(Turn::Core)
        } else if planned <= manager {
            lock(&self.cores.clock).now = self.now;
            Ok(self.agenda.pop_first().expect("a planned turn").1)
        } else {
            self.idle_turns += 1;
            Ok(Turn::Manager(self.run_manager()))
        }
    }

    /// Gives a message to its receiver.
    pub fn deliver(&mut self, message: Message) {
        match message {
            Message::ToManager(link, mut body) => {
                let cost = costs::message(body.encoded_len());
                let read = self.manager_cores.work(Stage::Reading, self.now, cost);
                let (relays, now) = (self.scheduler.relays(), Duration::from_nanos(read));
                relays.pass_on(now, link as WorkerId, &mut body, |worker, entries| {
                    self.write(read, worker, entries);
                });
                self.inbox.push_back((read, link, body));
            }
            Message::ToWorker(link, body) => {
                let bytes = body.encoded_len();
                let entries = if matches!(body, to_worker::Body::Entries(_)) {
                    bytes / SHARED_ENTRY_BYTES
                } else {
                    0
                };
                self.charge_network(link, costs::message(bytes) + costs::ENTRY * entries as u64);
                self.links[link].queue.receive(body);
            }
            Message::FromPeer(link, message) => {
                let entries = (entry_bytes(&message) / SHARED_ENTRY_BYTES) as u64;
                self.charge_network(
                    link,
                    costs::message(all_bytes(&message)) + costs::ENTRY * entries,
                );
                self.links[link].queue.receive_from_peer(&message);
            }
        }
    }

    /// Puts a message of so many `bytes` on a link of the manager's `at` some time.
    pub fn send(&mut self, at: u64, bytes: usize, message: Message) {
        let (on_the_wire, delay) = (self.time_on_the_wire(bytes), self.delay());
        let (card, latest) = match message {
            Message::ToWorker(link, _) => {
                (&mut self.card.to_worker, &mut self.links[link].latest.to_worker)
            }
            Message::ToManager(link, _) => {
                (&mut self.card.to_manager, &mut self.links[link].latest.to_manager)
            }
            Message::FromPeer(..) => unreachable!("it does not pass the manager"),
        };
        *card = (*card).max(at) + on_the_wire;
        *latest = (*card + delay).max(*latest);
        let arrival = *latest;
        self.plan(arrival, Turn::Arrival(message));
    }

    /// The same from the worker of one `link` to that of another. It takes the sender's card, and
    /// may overtake an earlier one.
    fn send_to_peer(&mut self, at: u64, link: usize, peer: usize, message: v1::PeerMessage) {
        let (bytes, delay) = (all_bytes(&message), self.delay());
        self.charge_network(link, costs::message(bytes));
        let [from, to] = [link, peer].map(|link| &self.links[link].io);
        let start = from.card_free.load(Ordering::Relaxed).max(at) + costs::message(bytes);
        let sent = start + self.time_on_the_wire(bytes);
        from.card_free.store(sent, Ordering::Relaxed);
        if [from, to].iter().all(|io| io.isolated_until.load(Ordering::Relaxed) <= at) {
            self.plan(
                sent + delay + costs::message(bytes),
                Turn::Arrival(Message::FromPeer(peer, message)),
            );
        }
    }

    fn time_on_the_wire(&self, bytes: usize) -> u64 {
        (bytes + FRAMING_BYTES) as u64 * 1_000_000_000 / self.cluster.bandwidth
    }

    /// The latency of one message, with its jitter.
    fn delay(&mut self) -> u64 {
        nanos(self.cluster.latency)
            + self.jitter.below(nanos(self.cluster.jitter) as usize + 1) as u64
    }

    /// Charges a worker for a message. Its network thread has no core of its own.
    fn charge_network(&self, link: usize, nanos: u64) {
        let Link { machine, io, .. } = &self.links[link];
        io.network_nanos.fetch_add(nanos, Ordering::Relaxed);
        lock(&self.cores.clock).tax(self.cores.of(*machine), nanos);
    }

    /// Does what the workers' queues have asked for since the last turn.
    pub fn carry_out_requests(&mut self) -> Result<(), SearchError> {
        let requests = std::mem::take(&mut *lock(&self.requests));
        for request in requests {
            match request {
                IoRequest::Start { link, workload } => {
                    let Link { machine, queue, .. } = &self.links[link];
                    self.working_for[*machine] = Some(Arc::clone(queue));
                    self.cores.start(*machine, &workload)?;
                }
                IoRequest::Send { link, at, body } if self.links[link].worker_is_open => {
                    let bytes = body.encoded_len();
                    self.charge_network(link, costs::message(bytes));
                    self.send(at + costs::message(bytes), bytes, Message::ToManager(link, body));
                }
                IoRequest::SendToPeer { link, peer, at, message }
                    if self.links[link].worker_is_open =>
                {
                    self.send_to_peer(at, link, peer, message);
                }
                IoRequest::Send { .. } | IoRequest::SendToPeer { .. } => {}
            }
        }
        Ok(())
    }

    /// One turn of the scheduler. Returns the commands that are not messages.
    fn run_manager(&mut self) -> Vec<Command> {
        let (steps, began) = (self.scheduler.steps(), Instant::now());
        let now = Duration::from_nanos(self.now);
        while let Some((_, link, body)) = self.inbox.pop_front_if(|(read, ..)| *read <= self.now) {
            self.scheduler.receive(now, link as WorkerId, body);
        }
        let commands = self.scheduler.step(now);
        let steps = self.scheduler.steps() - steps;
        self.scheduler_time.real += began.elapsed();
        self.scheduler_time.steps += steps;
        let cost = 1 + costs::SCHEDULER_STEP * steps;
        let done = self.manager_cores.work(Stage::Scheduling, self.now, cost);
        let mut others = Vec::new();
        for command in commands {
            match command {
                Command::Send(worker, body) => self.write(done, worker, body),
                other => others.push(other),
            }
        }
        self.scheduler.spend(Duration::from_nanos(self.manager_cores.take_scheduler_nanos()));
        self.manager_due = self.scheduler.next_step().map_or(u64::MAX, nanos);
        others
    }

    /// Has the manager write a message that is ready `at` some time.
    fn write(&mut self, at: u64, worker: WorkerId, body: to_worker::Body) {
        let bytes = body.encoded_len();
        let cost = costs::message(bytes);
        let written = self.manager_cores.work(Stage::Writing, at, cost);
        // The worker acts on it once its own end has read it.
        self.send(written + cost, bytes, Message::ToWorker(worker as usize, body));
    }
}

fn entry_bytes(message: &v1::PeerMessage) -> usize {
    message.entries.values().map(|entries| entries.len()).sum()
}

fn all_bytes(message: &v1::PeerMessage) -> usize {
    entry_bytes(message) + message.parcels.as_ref().map_or(0, v1::Parcels::bytes)
}

impl<E> Drop for World<E> {
    /// A queue and its workload hold each other until the workload ends.
    fn drop(&mut self) {
        for Link { queue, .. } in &self.links {
            queue.close();
            queue.end_workload(None);
        }
        lock(&self.requests).clear();
    }
}
