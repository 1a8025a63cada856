//! The faults, and when they strike.

use std::collections::BTreeMap;
use std::sync::Arc;

use manyply_proto::v1::{self, from_worker, to_worker};
use manyply_proto::{KEEPALIVE, nanos};
use manyply_search::Table;
use manyply_search::pool::lock;

use super::world::{Happening, MILLISECOND, SECOND, World};

/// A search fails, as it should, once the standby has died more often than this.
const STANDBY_CRASHES: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// The process dies, and its connection is reset.
    Crash,
    /// The machine dies, and nobody is told.
    PowerCut,
    EveryWorkerCrashes,
    StandbyCrash,
    Terminate,
    /// The process stands still for so many milliseconds.
    Freeze(u64),
    /// Its pool does, while its connection stays alive.
    Hang(u64),
    /// Nothing crosses its link, for a moment or until both ends have given up.
    Partition(u64),
    /// From now on its cores are a hundred times as slow.
    Lag,
    ManagerCrash,
}

#[derive(Default)]
pub struct Weather {
    /// How many faults are still to come. Each message to the manager brings one by a chance of
    /// one in `calm`.
    pub faults_left: u32,
    pub calm: usize,
    /// Messages come twice, and jobs are handed back, by a chance of one in so many, unless it is 0.
    pub duplicates: usize,
    pub hand_backs: usize,
    /// A worker of the first search dies of any job that reaches the end of this line.
    pub poison: Option<Vec<u32>>,
    /// A worker that is lost is started again.
    pub restarts: bool,
    /// How often each kind of fault has struck.
    pub struck: BTreeMap<&'static str, u32>,
}

impl World {
    fn chance(&mut self, one_in: usize) -> bool {
        one_in > 0 && self.random.below(one_in) == 0
    }

    fn count(&mut self, kind: &'static str) {
        *self.weather.struck.entry(kind).or_default() += 1;
    }

    /// Whether the next message comes twice.
    pub fn repeats(&mut self) -> bool {
        let repeats = self.chance(self.weather.duplicates);
        if repeats {
            self.count("duplicate");
        }
        repeats
    }

    /// Perhaps plans a fault, for some time within the next job or so.
    pub fn tempt_fate(&mut self) {
        if self.weather.faults_left == 0 || !self.chance(self.weather.calm) {
            return;
        }
        self.weather.faults_left -= 1;
        let length = [200, 2000, 5000, 12_000][self.random.below(4)];
        let faults = [
            Fault::Crash,
            Fault::Crash,
            Fault::PowerCut,
            Fault::EveryWorkerCrashes,
            Fault::StandbyCrash,
            Fault::Terminate,
            Fault::Freeze(length),
            Fault::Hang(length),
            Fault::Partition(length),
            Fault::Lag,
            Fault::ManagerCrash,
            Fault::ManagerCrash,
        ];
        let (fault, workers) = (faults[self.random.below(faults.len())], self.standby());
        let delay = self.random.below(100) as u64 * nanos(self.cluster.node_time.unwrap());
        let machine = self.random.below(workers);
        self.plan(self.now + delay, Happening::Strike(fault, machine));
    }

    /// Whether a message never reaches the worker's desk, since it is a job that the worker hands
    /// back or dies of.
    pub fn intercept(&mut self, link: usize, body: &to_worker::Body) -> bool {
        let (to_worker::Body::Job(job), machine) = (body, self.links[link].machine) else {
            return false;
        };
        let reaches = |line: &Vec<u32>| {
            line.starts_with(&job.path) && job.path.len() + job.depth as usize >= line.len()
        };
        if job.search == 0 && self.weather.poison.as_ref().is_some_and(reaches) {
            self.kill(machine, 0);
        } else if machine != self.standby() && self.chance(self.weather.hand_backs) {
            self.count("hand-back");
            let back = v1::HandBack { job: job.id, reason: "it has no room".to_owned() };
            let arrival = self.arrival(link, 1, self.now);
            self.plan(arrival, Happening::AtManager(link, from_worker::Body::HandBack(back)));
        } else {
            return false;
        }
        true
    }

    pub fn strike(&mut self, fault: Fault, machine: usize) {
        let (standby, patience) = (self.standby(), nanos(2 * KEEPALIVE));
        let standby_crashes = self.weather.struck.get("standby crash").copied().unwrap_or(0);
        let kind = match (fault, self.machines[machine].link) {
            (Fault::ManagerCrash, _) if self.manager.is_some() => {
                self.crash_manager();
                "manager crash"
            }
            (Fault::EveryWorkerCrashes, _) => {
                (0..standby).for_each(|machine| self.kill(machine, 0));
                "crash of every worker"
            }
            (Fault::StandbyCrash, _)
                if self.machines[standby].link.is_some() && standby_crashes < STANDBY_CRASHES =>
            {
                self.kill(standby, 0);
                "standby crash"
            }
            (Fault::ManagerCrash | Fault::StandbyCrash, _) | (_, None) => return,
            (Fault::Crash, _) => {
                self.kill(machine, 0);
                "crash"
            }
            (Fault::PowerCut, _) => {
                self.kill(machine, patience);
                "power cut"
            }
            (Fault::Terminate, Some(link)) => {
                self.links[link].desk.retire();
                self.plan(self.now + 1, Happening::Depart(link));
                "termination"
            }
            (Fault::Freeze(length), Some(link)) => {
                self.stall(machine, length * MILLISECOND);
                self.cut(link, length * MILLISECOND, patience);
                "freeze"
            }
            (Fault::Hang(length), _) => {
                self.stall(machine, length * MILLISECOND);
                "hang"
            }
            (Fault::Partition(length), Some(link)) => {
                self.cut(link, length * MILLISECOND, patience);
                if length * MILLISECOND > patience { "partition" } else { "delay" }
            }
            (Fault::Lag, _) => {
                lock(&self.cores.clock).hinder(self.cores.of(machine), 0, 100.0);
                "straggler"
            }
        };
        self.count(kind);
    }

    fn stall(&mut self, machine: usize, length: u64) {
        lock(&self.cores.clock).hinder(self.cores.of(machine), length, 1.0);
    }

    /// Holds a link's messages back. Its ends give up after `patience`.
    fn cut(&mut self, link: usize, length: u64, patience: u64) {
        let healed = self.now + length;
        self.links[link].latest.iter_mut().for_each(|latest| *latest = healed.max(*latest));
        if length > patience {
            self.plan(self.now + patience, Happening::ManagerHangsUp(link));
            self.plan(healed, Happening::WorkerHangsUp(link));
        }
    }

    /// Ends a machine's worker with its table. The manager learns of that `after` some time.
    pub fn kill(&mut self, machine: usize, after: u64) {
        let Some(link) = self.machines[machine].link else { return };
        self.hang_up(link);
        let noticed = self.arrival(link, 1, self.now + after);
        self.plan(noticed, Happening::ManagerHangsUp(link));
        self.machines[machine].table = Arc::new(Table::new(self.cluster.table_bytes).unwrap());
        if self.weather.restarts && machine != self.standby() {
            let pause = self.random.below(3 * SECOND as usize) as u64;
            self.plan(self.now + pause, Happening::Dial(machine));
        }
    }

    pub fn depart(&mut self, link: usize) {
        if self.links[link].worker_listens {
            self.kill(self.links[link].machine, 0);
        }
    }

    /// The journal loses some of its tail, and now and then a byte in its middle.
    fn crash_manager(&mut self) {
        self.kill(self.standby(), 0);
        self.manager = None;
        for link in 0..self.links.len() {
            self.links[link].manager_listens = false;
            let noticed = self.arrival(link, 0, self.now);
            self.plan(noticed, Happening::WorkerHangsUp(link));
        }
        let is_damaged = self.chance(4);
        if let Some(disk) = &mut self.disk {
            disk.truncate(disk.len().saturating_sub(self.random.below(100)));
            if is_damaged && disk.len() > 100 {
                let place = 100 + self.random.below(disk.len() - 100);
                disk[place] ^= 1 << self.random.below(8);
            }
        }
        let pause = self.random.below(2 * SECOND as usize) as u64;
        self.plan(self.now + pause, Happening::StartManager);
    }
}
