//! The coordinator of the prover. It holds the top of the proof, and each of its leaves is a task for
//! one thread of a worker.

use std::collections::BTreeMap;
use std::time::Duration;

use manyply_common::{Event, Progress, Report};
use manyply_proto::v1;
use manyply_search::Request;
use manyply_search::checkpoint::Checkpoint;
use manyply_search::dfpn::{ProofJob, ProofSearch};
use manyply_search::runtime::lock;

use super::entries::SharedExchange;
use crate::scheduler::{
    Context, Coordinator, Lease, Place, Placement, Rejection, Task, TaskKey, Wanted, Worker,
    WorkerId, most_jobs,
};

pub(super) struct ProofCoordinator {
    problem: v1::Problem,
    search: ProofSearch,
    entries: SharedExchange,
    /// The threads of the workers, and about how long the latest job takes.
    cores: usize,
    job_time: Duration,
    is_stopped: bool,
}

impl ProofCoordinator {
    pub fn new(request: &Request, problem: v1::Problem, entries: SharedExchange) -> Self {
        let (search, job_time) = (ProofSearch::new(request), Duration::ZERO);
        Self { problem, search, entries, cores: 1, job_time, is_stopped: false }
    }

    fn proof_job(&self, leaf: TaskKey) -> Option<(ProofJob, Option<WorkerId>)> {
        self.search.job(leaf, self.cores, true)
    }
}

impl Coordinator for ProofCoordinator {
    /// Workers get the journal's entries with their first jobs.
    fn resume(&mut self, _context: &mut Context<'_>, _saved: Checkpoint) -> Result<(), Rejection> {
        self.problem.journal = true;
        Ok(())
    }

    /// Chooses leaves until every thread has one. A leaf goes to the worker whose table knows it, as
    /// long as that one's queue is short.
    fn wanted(&mut self, context: &mut Context<'_>) -> Result<Option<Wanted>, Rejection> {
        let jobs = BTreeMap::from_iter(context.search.leases.held_tasks());
        for leaf in Vec::from_iter(self.search.busy().filter(|leaf| !jobs.contains_key(leaf))) {
            self.search.release(leaf)?;
        }
        let task = |key, placement, job| Task {
            key,
            depth: 0,
            speculation: 0,
            placement,
            version: 0,
            job,
        };
        let able = context.members().iter().filter(|&&id| context.workers[id].proves());
        let mut held = BTreeMap::from_iter(able.map(|&id| (id, 0)));
        self.is_stopped |= held.is_empty() && !context.members().is_empty();
        let mut tasks = Vec::new();
        for leaf in self.search.busy() {
            held.entry(context.search.leases.by_job[&jobs[&leaf]].worker)
                .and_modify(|count| *count += 1);
            tasks.push(task(leaf, Placement::Any, Some(jobs[&leaf])));
        }
        let threads = |id: WorkerId| context.workers[id].threads;
        self.cores = held.keys().map(|&id| threads(id)).sum::<usize>().max(1);
        while let Some((&idlest, _)) = held
            .iter()
            .filter(|&(&id, &count)| count < threads(id))
            .max_by_key(|&(&id, &count)| threads(id) - count)
            && let Some(leaf) = self.search.select()?
        {
            let has_room = |id: &WorkerId| {
                held.get(id).is_some_and(|&count| count <= threads(*id) + threads(*id) / 4)
            };
            let worker = self
                .proof_job(leaf)
                .and_then(|(_, worker)| worker)
                .filter(has_room)
                .unwrap_or(idlest);
            held.entry(worker).and_modify(|count| *count += 1);
            tasks.push(task(leaf, Placement::Only(worker), None));
        }
        Ok((!self.is_over()).then_some(Wanted {
            tasks,
            is_for_one_thread: true,
            ..Wanted::default()
        }))
    }

    fn place(&self, task: TaskKey) -> Place {
        Place { path: self.proof_job(task).map(|(job, _)| job.path).unwrap_or_default(), depth: 0 }
    }

    fn job(&mut self, context: &mut Context<'_>, task: TaskKey, worker: WorkerId) -> v1::Job {
        let (job, _) = self.proof_job(task).expect("a wanted leaf");
        self.job_time = Duration::from_secs_f64(job.nodes as f64 / context.search.pace.rate(1));
        let sharing = lock(&self.entries).enlist(context, worker);
        v1::Job { problem: Some(self.problem.clone()), sharing, ..job.into() }
    }

    fn has_capacity(&self, _context: &Context<'_>, worker: &Worker) -> bool {
        worker.jobs.len() < most_jobs(worker.threads)
    }

    fn on_result(
        &mut self,
        context: &mut Context<'_>,
        lease: &Lease,
        result: v1::JobResult,
    ) -> Result<(), Rejection> {
        let Some((leaf, (job, _))) =
            lease.key().and_then(|leaf| Some((leaf, self.proof_job(leaf)?)))
        else {
            return Ok(());
        };
        if !result.has_answer() {
            return Ok(());
        }
        let proof = result
            .proof
            .and_then(|proof| proof.read(job.aim))
            .filter(|proof| self.search.is_possible(leaf, proof));
        let proof = proof.ok_or(Rejection::Impossible("it sent an impossible proof"))?;
        self.search.record((leaf, Some(lease.worker)), proof, self.cores, true)?;
        self.search.notice().into_iter().for_each(|notice| context.tell(Event::Notice(notice)));
        Ok(())
    }

    fn stop(&mut self, _interrupted: bool) {
        self.is_stopped = true;
    }

    fn is_over(&self) -> bool {
        self.is_stopped || self.search.is_over()
    }

    fn progress(&self) -> Progress {
        self.search.progress()
    }

    fn report(&self, _nodes: u64, _elapsed: Duration) -> Report {
        self.search.findings().report()
    }

    fn save(&mut self, context: &mut Context<'_>) {
        context
            .search
            .journal
            .iter_mut()
            .for_each(|journal| journal.snapshot(self.search.findings().snapshot()));
        lock(&self.entries).update_terms(context);
    }

    fn forget(&mut self, worker: WorkerId) {
        lock(&self.entries).forget(worker);
    }

    fn check_invariants(&self) {
        self.search.check_invariants();
    }

    fn on_update(
        &mut self,
        context: &mut Context<'_>,
        worker: WorkerId,
        update: v1::Update,
    ) -> Result<(), Rejection> {
        lock(&self.entries).receive(context, worker, &update);
        Ok(())
    }

    fn after_step(&mut self, context: &mut Context<'_>) {
        let entries = &mut *lock(&self.entries);
        entries.add(context, std::mem::take(&mut self.search.entries));
        entries.review(context, self.job_time);
    }

    fn steps(&self) -> u64 {
        self.search.steps()
    }
}
