//! One run of the simulated world with clients, a journal, and processes that can be lost.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use manyply_common::{Event, Report, Seeded};
use manyply_manager::{Command, Journal, Retention, Submission, WorkerId};
use manyply_proto::v1::{self, from_worker, to_worker};
use manyply_proto::{KEEPALIVE, nanos};
use manyply_search::runtime::lock;
use manyply_search::{Request, Table};
use manyply_worker::hello;

use super::cases::{Case, GAMES};
use super::plan::{Fault, FaultPlan, MILLISECOND, SECOND};
use crate::sim::cluster::Cluster;
use crate::sim::manager_cores::Stage;
use crate::sim::world::{Message, Turn, World};

/// A run that has not ended after this many turns never will.
const MOST_TURNS: u32 = 1_000_000;
/// A search fails, as it should, once the standby has died more often than this.
const STANDBY_CRASHES: u32 = 2;

pub enum SimEvent {
    /// One end of a link learns that it is closed.
    ManagerHangsUp(usize),
    WorkerHangsUp(usize),
    /// A worker that is leaving ends its stream, once it has answered every job.
    Depart(usize),
    /// A machine's worker dials the manager.
    Dial(usize),
    StartManager,
    /// A client gives the manager its batch.
    StartBatch(usize),
    /// A fault strikes a machine.
    Strike(Fault, usize),
}

pub struct Machine {
    table: Arc<Table>,
    pub greatest_depth: u32,
    /// The link that its worker believes in.
    pub link: Option<usize>,
}

/// A search, which its client submits again to each new manager until it has a result.
pub struct Client {
    pub case: &'static Case,
    pub request: Request,
    pub result: Option<Result<Report, String>>,
    pub notices: Vec<String>,
    /// With some items it is a batch, each of which is the request's own position.
    pub items: Vec<Option<Report>>,
}

impl Client {
    fn new((case, request): (&'static Case, Request)) -> Self {
        Self { case, request, result: None, notices: Vec::new(), items: Vec::new() }
    }

    fn batch(&self) -> Option<Arc<v1::BatchRequest>> {
        let (search, item) =
            (Some((&self.request).into()), v1::BatchItem::from(&self.request.record));
        let items = vec![item; self.items.len()];
        (!items.is_empty())
            .then(|| Arc::new(v1::BatchRequest { search, items, ..Default::default() }))
    }
}

/// A job as it reached a worker.
pub struct SeenJob {
    pub at: u64,
    pub link: usize,
    pub job: v1::Job,
}

pub struct FaultRun {
    pub world: World<SimEvent>,
    pub plan: FaultPlan,
    /// The last is the manager's own.
    pub machines: Vec<Machine>,
    pub clients: Vec<Client>,
    /// The journal's file, if there is one.
    pub disk: Option<Vec<u8>>,
    pub jobs: Vec<SeenJob>,
    /// The links that were made after the first job.
    pub late_joiners: u32,
    /// The manager's journal, while the manager runs.
    manager: Option<Journal>,
    /// The clients whose batches it has.
    batches: BTreeSet<usize>,
    /// For each link, whether the manager's end is open.
    manager_listens: Vec<bool>,
}

impl FaultRun {
    /// The last of the cluster's workers is the standby. No process has started.
    pub fn new(cluster: Cluster, searches: Vec<(&'static Case, Request)>) -> Self {
        let table = || Arc::new(Table::new(cluster.table_bytes).unwrap());
        let machine = |_| Machine { table: table(), greatest_depth: 255, link: None };
        let games = searches.iter().map(|(case, _)| case.game.clone()).collect();
        Self {
            plan: FaultPlan::new(Seeded::new(cluster.seed)),
            machines: (0..cluster.workers).map(machine).collect(),
            world: World::new(cluster.clone(), &searches[0].1, games),
            clients: searches.into_iter().map(Client::new).collect(),
            disk: None,
            jobs: Vec::new(),
            late_joiners: 0,
            manager: None,
            batches: BTreeSet::new(),
            manager_listens: Vec::new(),
        }
    }

    pub fn standby(&self) -> usize {
        self.machines.len() - 1
    }

    /// Makes `event` happen after a `delay`.
    pub fn after(&mut self, delay: u64, event: SimEvent) {
        self.world.plan(self.world.now + delay, Turn::Planned(event));
    }

    /// Runs until every client has its result, and checks the scheduler after each of its steps.
    pub fn run(&mut self) {
        for _ in 0..MOST_TURNS {
            if self.clients.iter().all(|client| client.result.is_some()) {
                return;
            }
            match self.world.turn().unwrap() {
                Turn::Core => {}
                Turn::Arrival(Message::ToWorker(link, body)) => self.arrive_at_worker(link, body),
                Turn::Arrival(Message::ToManager(link, body)) => self.arrive_at_manager(link, body),
                Turn::Arrival(Message::FromPeer(link, message)) => {
                    self.arrive_at_peer(link, message)
                }
                Turn::Planned(event) => self.happen(event),
                Turn::Manager(commands) => {
                    self.world.scheduler.check_invariants();
                    if let Some((journal, disk)) = self.manager.as_ref().zip(self.disk.as_mut()) {
                        disk.append(&mut journal.take_frames());
                    }
                    commands.into_iter().for_each(|command| self.obey(command));
                }
            }
        }
        panic!("the cluster is stuck");
    }

    fn arrive_at_worker(&mut self, link: usize, body: to_worker::Body) {
        if !self.world.links[link].worker_is_open {
            return;
        }
        if let to_worker::Body::Job(job) = &body {
            let machine = self.world.links[link].machine;
            let is_perft = job.problem.as_ref().unwrap().goal() == v1::Goal::Perft;
            assert!(
                is_perft || job.depth <= self.machines[machine].greatest_depth,
                "too deep a job"
            );
            self.jobs.push(SeenJob { at: self.world.now, link, job: job.clone() });
            if self.plan.is_poison(job) {
                return self.kill(machine, 0);
            }
            if machine != self.standby() && self.plan.hands_back() {
                let back = v1::HandBack { job: job.id, reason: "it has no room".to_owned() };
                let back = Message::ToManager(link, from_worker::Body::HandBack(back));
                return self.world.send(self.world.now, 0, back);
            }
        }
        for _ in 0..=u8::from(self.plan.duplicates()) {
            self.world.deliver(Message::ToWorker(link, body.clone()));
        }
    }

    /// A message between workers may be lost, or come again much later.
    fn arrive_at_peer(&mut self, link: usize, message: v1::PeerMessage) {
        if !self.world.links[link].worker_is_open || self.plan.loses_peer_message() {
            return;
        }
        let message = Message::FromPeer(link, message);
        if self.plan.duplicates() {
            let late = self.world.now + self.plan.below(2 * SECOND);
            self.world.plan(late, Turn::Arrival(message.clone()));
        }
        self.plan.count("message between workers");
        self.world.deliver(message);
    }

    fn arrive_at_manager(&mut self, link: usize, body: from_worker::Body) {
        if !self.manager_listens[link] {
            return;
        }
        let message = Message::ToManager(link, body);
        if self.plan.duplicates() {
            // A copy may come long after the messages that followed it.
            let late = self.world.now + self.plan.below(2 * SECOND);
            self.world.plan(late, Turn::Arrival(message.clone()));
        }
        self.world.deliver(message);
        if let Some(fault) = self.plan.next_fault() {
            // It strikes within the next job or so.
            let delay = self.plan.below(100) * nanos(self.world.cluster.node_time.unwrap());
            let machine = self.plan.below(self.standby() as u64) as usize;
            self.after(delay, SimEvent::Strike(fault, machine));
        }
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::Tell(id, event) => {
                let client = &mut self.clients[id as usize];
                match event {
                    Event::Depth(report) => client.case.verify(&client.request, &report),
                    Event::Notice(notice) => client.notices.push(notice),
                    _ => {}
                }
            }
            Command::Answer(id, v1::BatchAnswers { answers, .. }) => {
                let Client { case, request, items, .. } = &mut self.clients[id as usize];
                for answer in answers.into_iter().filter(|answer| answer.finished) {
                    let answer = answer.read(&request.record).unwrap();
                    case.verify_result(request, &answer.report);
                    items[answer.index] = Some(answer.report);
                }
            }
            Command::Checked(..) => unreachable!("no client here checks a proof"),
            Command::Done(id, result) => {
                self.clients[id as usize].result = Some(result.map(|run| run.report))
            }
            Command::StartStandby => {
                // Each takes the place of the one before.
                self.kill(self.standby(), 0);
                self.after(30 * MILLISECOND, SimEvent::Dial(self.standby()));
            }
            Command::Send(..) => unreachable!("the world sends the messages"),
        }
    }

    fn happen(&mut self, event: SimEvent) {
        match event {
            // The manager reads all that came before the end of a stream.
            SimEvent::ManagerHangsUp(link)
                if self.world.inbox.iter().any(|&(_, from, _)| from == link) =>
            {
                let cores = &self.world.manager_cores;
                let free = cores.free(Stage::Reading).max(cores.free(Stage::Scheduling));
                self.after(free.saturating_sub(self.world.now) + 1, event);
            }
            SimEvent::ManagerHangsUp(link) => {
                if std::mem::take(&mut self.manager_listens[link]) {
                    self.world.scheduler.leave(link as WorkerId);
                    self.world.manager_due = self.world.now;
                }
            }
            SimEvent::WorkerHangsUp(link) => {
                if self.hang_up(link) {
                    self.redial(self.world.links[link].machine);
                }
            }
            SimEvent::Depart(link) if !self.world.links[link].worker_is_open => {}
            SimEvent::Depart(link) if self.world.links[link].queue.is_idle() => {
                self.kill(self.world.links[link].machine, 0)
            }
            SimEvent::Depart(_) => self.after(20 * MILLISECOND, event),
            SimEvent::Dial(machine) => self.dial(machine),
            SimEvent::StartManager => self.start_manager(),
            SimEvent::StartBatch(id) => {
                if self.manager.is_some() && self.batches.insert(id) {
                    self.start_search(id);
                }
            }
            SimEvent::Strike(fault, machine) => self.strike(fault, machine),
        }
    }

    fn strike(&mut self, fault: Fault, machine: usize) {
        let (standby, patience) = (self.standby(), nanos(2 * KEEPALIVE));
        let may_lose_standby = self
            .plan
            .struck
            .get(Fault::StandbyCrash.name())
            .is_none_or(|&count| count < STANDBY_CRASHES);
        match (fault, self.machines[machine].link) {
            (Fault::ManagerCrash, _) if self.manager.is_some() => self.crash_manager(),
            (Fault::EveryWorkerCrashes, _) => {
                (0..standby).for_each(|machine| self.kill(machine, 0))
            }
            (Fault::StandbyCrash, _)
                if self.machines[standby].link.is_some() && may_lose_standby =>
            {
                self.kill(standby, 0)
            }
            (Fault::ManagerCrash | Fault::StandbyCrash, _) | (_, None) => return,
            (Fault::Crash, _) => self.kill(machine, 0),
            (Fault::PowerCut, _) => self.kill(machine, patience),
            (Fault::Terminate, Some(link)) => {
                self.world.links[link].queue.retire();
                self.after(1, SimEvent::Depart(link));
            }
            (Fault::Freeze(length), Some(link)) => {
                self.hinder(machine, length, 1.0);
                self.cut(link, length, patience);
            }
            (Fault::Hang(length), _) => self.hinder(machine, length, 1.0),
            (Fault::Partition(length), Some(link)) => self.cut(link, length, patience),
            (Fault::Isolation(length), Some(link)) => {
                self.world.links[link]
                    .io
                    .isolated_until
                    .store(self.world.now + length, Ordering::Relaxed);
            }
            (Fault::Lag, _) => self.hinder(machine, 0, 100.0),
        }
        self.plan.count(fault.name());
    }

    /// Stalls a machine's cores for some `length` of time, and makes them so many `times` as slow.
    pub fn hinder(&mut self, machine: usize, length: u64, times: f64) {
        lock(&self.world.cores.clock).hinder(self.world.cores.of(machine), length, times);
    }

    /// Holds a link's messages back. Its ends give up after `patience`.
    fn cut(&mut self, link: usize, length: u64, patience: u64) {
        let (healed, latest) = (self.world.now + length, &mut self.world.links[link].latest);
        (latest.to_worker, latest.to_manager) =
            (latest.to_worker.max(healed), latest.to_manager.max(healed));
        if length > patience {
            self.after(patience, SimEvent::ManagerHangsUp(link));
            self.after(length, SimEvent::WorkerHangsUp(link));
        }
    }

    /// Closes the worker's end. Returns whether it was open.
    fn hang_up(&mut self, link: usize) -> bool {
        let link = &mut self.world.links[link];
        let was_open = std::mem::take(&mut link.worker_is_open);
        if was_open {
            link.queue.close();
            self.machines[link.machine].link = None;
        }
        was_open
    }

    /// Ends a machine's worker with its table. The manager learns of that after a `delay`.
    fn kill(&mut self, machine: usize, delay: u64) {
        let Some(link) = self.machines[machine].link else { return };
        self.hang_up(link);
        let in_flight = self.world.links[link].latest.to_manager.saturating_sub(self.world.now);
        self.after(
            in_flight.max(delay + nanos(self.world.cluster.latency)),
            SimEvent::ManagerHangsUp(link),
        );
        self.machines[machine].table =
            Arc::new(Table::new(self.world.cluster.table_bytes).unwrap());
        if let Some(longest) = self.plan.restarts_within.filter(|_| machine != self.standby()) {
            let pause = self.plan.below(longest);
            self.after(pause, SimEvent::Dial(machine));
        }
    }

    fn redial(&mut self, machine: usize) {
        let pause = 50 * MILLISECOND + self.plan.below(SECOND);
        self.after(pause, SimEvent::Dial(machine));
    }

    fn dial(&mut self, machine: usize) {
        let (own, standby) = (&self.machines[machine], machine == self.standby());
        if own.link.is_some() || (standby && self.manager.is_none()) {
            return;
        }
        if self.manager.is_none() || self.world.working_for[machine].is_some() {
            return self.redial(machine);
        }
        let hello =
            hello(&GAMES, format!("machine-{machine}"), self.world.cluster.threads, standby);
        let hello = v1::Hello { greatest_depth: own.greatest_depth, ..hello };
        self.machines[machine].link =
            Some(self.world.connect(machine, Arc::clone(&own.table), hello).unwrap());
        self.manager_listens.push(true);
        self.late_joiners += u32::from(!self.jobs.is_empty());
    }

    fn start_manager(&mut self) {
        let (journal, compacted) =
            Journal::read(self.disk.as_deref().unwrap_or_default(), Retention::Nothing).unwrap();
        self.disk.iter_mut().for_each(|disk| disk.clone_from(&compacted));
        self.manager = Some(journal);
        for id in 0..self.clients.len() {
            // A batch that found no worker would end at once, so it comes when most have dialled.
            match &self.clients[id] {
                Client { result: Some(_), .. } => {}
                Client { items, .. } if items.is_empty() => self.start_search(id),
                _ => self.after(1100 * MILLISECOND, SimEvent::StartBatch(id)),
            }
        }
    }

    /// Adds a client, whose search the running manager starts now.
    pub fn submit(&mut self, case: &'static Case, request: Request) {
        self.clients.push(Client::new((case, request)));
        self.start_search(self.clients.len() - 1);
    }

    fn start_search(&mut self, id: usize) {
        let (request, fingerprint) =
            (&self.clients[id].request, self.clients[id].case.game.fingerprint);
        let journal = self.manager.as_ref().filter(|_| self.disk.is_some());
        let batch = self.clients[id].batch();
        let store = journal
            .filter(|_| batch.is_none())
            .map(|journal| journal.store(request, fingerprint, None));
        let submission = Submission { store, batch, ..Submission::new(request, fingerprint) };
        let now = Duration::from_nanos(self.world.now);
        self.world.scheduler.submit(now, id as u64, submission).unwrap();
        self.world.manager_due = self.world.now;
    }

    /// The journal loses some of its tail, and now and then a bit in its middle.
    fn crash_manager(&mut self) {
        self.kill(self.standby(), 0);
        (self.manager, self.world.scheduler) = (None, manyply_manager::scheduler());
        self.world.inbox.clear();
        self.batches.clear();
        self.manager_listens.fill(false);
        for link in 0..self.world.links.len() {
            let in_flight = self.world.links[link].latest.to_worker.saturating_sub(self.world.now);
            self.after(
                in_flight.max(nanos(self.world.cluster.latency)),
                SimEvent::WorkerHangsUp(link),
            );
        }
        if let Some(disk) = &mut self.disk {
            disk.truncate(disk.len().saturating_sub(self.plan.below(100) as usize));
            if self.plan.below(4) == 0 && disk.len() > 100 {
                let place = 100 + self.plan.below(disk.len() as u64 - 100) as usize;
                disk[place] ^= 1 << self.plan.below(8);
            }
        }
        let pause = self.plan.below(2 * SECOND);
        self.after(pause, SimEvent::StartManager);
    }
}
