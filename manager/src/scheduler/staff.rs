//! The workers, and the jobs that each holds.

use std::collections::BTreeMap;

use manyply_common::limits::{MAX_THREADS, MAX_WORKERS};
use manyply_common::text::printable;
use manyply_proto::{PROTOCOL, v1};
use manyply_search::pool::JobId;

use super::{Command, WorkerId};

/// How much of a worker's name is kept.
const NAME_CHARS: usize = 80;

pub(super) struct Worker {
    pub name: String,
    pub threads: usize,
    pub standby: bool,
    /// The jobs that it holds and that are still wanted, oldest first.
    pub jobs: Vec<JobId>,
    games: Vec<String>,
    goals: Vec<i32>,
    greatest_depth: u32,
}

impl Worker {
    /// Whether it has declared this family of games, kind of job and depth.
    pub fn takes(&self, family: &str, goal: i32, depth: u8) -> bool {
        self.goals.contains(&goal)
            && u32::from(depth) <= self.greatest_depth
            && self.games.iter().any(|game| game == family)
    }
}

#[derive(Default)]
pub(super) struct Staff {
    pub workers: BTreeMap<WorkerId, Worker>,
    /// Rises whenever a worker comes or goes.
    pub changes: u64,
    pub commands: Vec<Command>,
    last_job: JobId,
}

impl Staff {
    pub fn join(&mut self, id: WorkerId, hello: v1::Hello) -> Result<(), String> {
        let threads = hello.threads as usize;
        if hello.protocol != PROTOCOL {
            return Err(format!(
                "it speaks protocol {}, and the manager {PROTOCOL}",
                hello.protocol
            ));
        } else if !(1..=MAX_THREADS).contains(&threads) {
            return Err(format!("a worker has 1 to {MAX_THREADS} threads, not {threads}"));
        } else if self.workers.len() >= MAX_WORKERS {
            return Err(format!("the manager has its limit of {MAX_WORKERS} workers"));
        }
        let name = printable(&hello.name.chars().take(NAME_CHARS).collect::<String>());
        let v1::Hello { games, goals, greatest_depth, standby, .. } = hello;
        self.workers.insert(
            id,
            Worker { name, threads, standby, jobs: Vec::new(), games, goals, greatest_depth },
        );
        self.changes += 1;
        Ok(())
    }

    pub fn leave(&mut self, id: WorkerId) -> Option<Worker> {
        self.changes += 1;
        self.workers.remove(&id)
    }

    /// Gives a worker a new job, and returns its id.
    pub fn assign(&mut self, worker: WorkerId) -> JobId {
        self.last_job += 1;
        self.workers.get_mut(&worker).expect("a worker of the team").jobs.push(self.last_job);
        self.last_job
    }

    /// Takes a job off a worker's list, and returns the one that it turns to because of that.
    pub fn release(&mut self, worker: WorkerId, job: JobId) -> Option<JobId> {
        let Worker { jobs, threads, .. } = self.workers.get_mut(&worker)?;
        let place = jobs.iter().position(|&held| held == job)?;
        jobs.remove(place);
        jobs.get(*threads - 1).copied().filter(|_| place < *threads)
    }

    pub fn status(&self) -> Vec<v1::WorkerStatus> {
        let status = |(&id, worker): (&WorkerId, &Worker)| v1::WorkerStatus {
            id,
            name: worker.name.clone(),
            threads: worker.threads as u32,
            jobs: worker.jobs.len() as u32,
            standby: worker.standby,
        };
        self.workers.iter().map(status).collect()
    }
}
