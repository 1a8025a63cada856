//! The coordinator of retrograde analysis. Each worker holds one shard, and its task is the next step.

use std::collections::BTreeMap;
use std::time::Duration;

use manyply_common::{Event, Progress, Report};
use manyply_proto::v1;
use manyply_search::Request;
use manyply_search::checkpoint::Checkpoint;
use manyply_search::retrograde::Analysis;
use manyply_search::runtime::lock;

use super::entries::SharedExchange;
use crate::scheduler::{
    Context, Coordinator, Lease, Place, Placement, Rejection, Task, TaskKey, Wanted, Worker,
    WorkerId,
};

/// A task's key is the number of its step, above this many bits for its shard.
const SHARD_BITS: u32 = 16;
/// Each shard needs a link to every other. More than so many send their parcels through the manager.
const MOST_LINKED_SHARDS: usize = 64;
/// A worker that lacks parcels says when they have come. In case that is missed, it is asked this often.
const RETRY_PERIOD: Duration = Duration::from_millis(200);
/// Parcels that have not come for this long are lost.
const PATIENCE: Duration = Duration::from_secs(10);

/// A step has reached a worker before all its parcels.
struct Early {
    /// When the worker first gave the step back.
    since: Duration,
    /// When it gets the step again, unless it says sooner that it has the parcels.
    retry: Duration,
}

pub(super) struct RetrogradeCoordinator {
    problem: v1::Problem,
    analysis: Analysis,
    entries: SharedExchange,
    /// The worker of each shard.
    holders: Vec<WorkerId>,
    /// The tasks of the present step that were early.
    early: BTreeMap<TaskKey, Early>,
    /// For each worker, the last such step whose parcels have since come.
    ready_steps: BTreeMap<WorkerId, u64>,
    has_lost_parcels: bool,
    is_stopped: bool,
}

fn shard_of(task: TaskKey) -> usize {
    task as usize % (1 << SHARD_BITS)
}

impl RetrogradeCoordinator {
    pub fn new(request: &Request, problem: v1::Problem, entries: SharedExchange) -> Self {
        Self {
            problem,
            analysis: Analysis::new(request),
            entries,
            holders: Vec::new(),
            early: BTreeMap::new(),
            ready_steps: BTreeMap::new(),
            has_lost_parcels: false,
            is_stopped: false,
        }
    }

    /// Divides the positions among the workers anew where a shard is lost, or where nothing is lost by it.
    fn choose_holders(&mut self, context: &mut Context<'_>) {
        let able = Vec::from_iter(
            context.members().iter().copied().filter(|&id| context.workers[id].proves()),
        );
        self.is_stopped |= able.is_empty() && !context.members().is_empty();
        let has_lost = self.holders.iter().any(|id| able.binary_search(id).is_err());
        if has_lost && !self.analysis.is_fresh() {
            let notice = "a worker that held a part of the retrograde analysis is gone, so the others start it again";
            context.tell(Event::Notice(notice.to_owned()));
        }
        if has_lost
            || (able != self.holders && (self.holders.is_empty() || self.analysis.is_fresh()))
        {
            context.drop_tasks();
            self.analysis.restart(able.len());
            self.holders = able;
        }
    }

    fn key_of(&self, shard: usize) -> TaskKey {
        self.analysis.number() << SHARD_BITS | shard as u64
    }

    /// Where the worker of each shard listens, unless the parcels must go through the manager.
    fn peers(&self, context: &Context<'_>) -> Option<Vec<v1::Peer>> {
        if self.has_lost_parcels || self.holders.len() > MOST_LINKED_SHARDS {
            return None;
        }
        self.holders.iter().map(|&id| context.workers[id].peer.clone()).collect()
    }

    /// The shards that have not replied, but for those that wait for parcels.
    fn ready_shards(&mut self, context: &mut Context<'_>) -> Vec<usize> {
        let number = self.analysis.number();
        self.early.retain(|task, _| task >> SHARD_BITS == number);
        let mut ready = Vec::new();
        for shard in self.analysis.awaited() {
            let has_parcels = self.ready_steps.get(&self.holders[shard]) == Some(&number);
            match self.early.get(&self.key_of(shard)) {
                Some(early) if !has_parcels && early.retry > context.now => {
                    context.search.dispatch_by(early.retry)
                }
                _ => ready.push(shard),
            }
        }
        ready
    }

    /// A worker has given `task` back for want of parcels. No worker keeps what it has sent, so where they are
    /// lost the analysis starts again.
    fn wait_for_parcels(&mut self, context: &mut Context<'_>, task: TaskKey) {
        let since = self.early.get(&task).map_or(context.now, |early| early.since);
        self.early.insert(task, Early { since, retry: context.now + RETRY_PERIOD });
        if context.now - since >= PATIENCE {
            let notice = "a link between two workers has lost positions of the retrograde analysis, so it \
                          starts again through the manager";
            context.tell(Event::Notice(notice.to_owned()));
            context.drop_tasks();
            self.has_lost_parcels = true;
            self.analysis.restart(self.holders.len());
        }
    }
}

impl Coordinator for RetrogradeCoordinator {
    /// The journal holds only the answer of an analysis, whose state is as large as the workers' memory.
    fn resume(&mut self, _context: &mut Context<'_>, _saved: Checkpoint) -> Result<(), Rejection> {
        self.problem.journal = true;
        Ok(())
    }

    fn wanted(&mut self, context: &mut Context<'_>) -> Result<Option<Wanted>, Rejection> {
        self.choose_holders(context);
        let shards = self.ready_shards(context);
        let jobs = BTreeMap::from_iter(context.search.leases.held_tasks());
        let task = |shard: usize| {
            let (key, placement) = (self.key_of(shard), Placement::Only(self.holders[shard]));
            Task {
                key,
                depth: 0,
                speculation: 0,
                placement,
                version: 0,
                job: jobs.get(&key).copied(),
            }
        };
        let tasks = shards.into_iter().map(task).collect();
        Ok((!self.is_over()).then_some(Wanted { tasks, ..Wanted::default() }))
    }

    fn place(&self, _task: TaskKey) -> Place {
        Place { path: Vec::new(), depth: 0 }
    }

    fn job(&mut self, context: &mut Context<'_>, task: TaskKey, _worker: WorkerId) -> v1::Job {
        let step = self.analysis.step(shard_of(task));
        let peers = step.is_first().then(|| self.peers(context)).flatten().unwrap_or_default();
        let step = Some(Box::new(v1::Step { peers, ..step.into() }));
        v1::Job { problem: Some(self.problem.clone()), step, ..v1::Job::default() }
    }

    fn has_capacity(&self, _context: &Context<'_>, worker: &Worker) -> bool {
        worker.jobs.is_empty()
    }

    fn on_result(
        &mut self,
        context: &mut Context<'_>,
        lease: &Lease,
        result: v1::JobResult,
    ) -> Result<(), Rejection> {
        let is_current =
            |task: &TaskKey| task >> SHARD_BITS == self.analysis.number() && result.has_answer();
        let Some(task) = lease.key().filter(is_current) else { return Ok(()) };
        if result.reply.as_ref().is_some_and(|reply| reply.early) {
            self.wait_for_parcels(context, task);
            return Ok(());
        }
        let reply = result
            .reply
            .as_deref()
            .and_then(v1::StepReply::read)
            .ok_or(Rejection::Impossible("it sent a malformed reply"))?;
        self.analysis.record(shard_of(task), reply)?;
        self.analysis
            .take_notice()
            .into_iter()
            .for_each(|notice| context.tell(Event::Notice(notice)));
        Ok(())
    }

    fn stop(&mut self, _interrupted: bool) {
        self.is_stopped = true;
    }

    fn is_over(&self) -> bool {
        self.is_stopped || self.analysis.is_over()
    }

    fn progress(&self) -> Progress {
        self.analysis.progress()
    }

    fn report(&self, _nodes: u64, _elapsed: Duration) -> Report {
        self.analysis.findings().report()
    }

    fn save(&mut self, context: &mut Context<'_>) {
        context
            .search
            .journal
            .iter_mut()
            .for_each(|journal| journal.snapshot(self.analysis.findings().snapshot()));
    }

    fn forget(&mut self, worker: WorkerId) {
        self.ready_steps.remove(&worker);
        lock(&self.entries).forget(worker);
    }

    /// Only its own worker has the shard for a step.
    fn duplicates(&self) -> bool {
        false
    }

    /// The last entries of another method's turn may still come.
    fn on_update(
        &mut self,
        context: &mut Context<'_>,
        worker: WorkerId,
        update: v1::Update,
    ) -> Result<(), Rejection> {
        if update.ready_step > 0 {
            self.ready_steps.insert(worker, update.ready_step);
            context.search.dispatch_by(context.now);
        }
        lock(&self.entries).receive(context, worker, &update);
        Ok(())
    }
}
