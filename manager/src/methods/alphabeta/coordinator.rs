//! Turns the root search's queries into tasks, and their results into bounds.

use std::sync::Arc;
use std::time::Duration;

use manyply_common::{Event, Partition, Progress, Report};
use manyply_proto::indices;
use manyply_proto::v1::{self, to_worker};
use manyply_search::alphabeta::{Job, Policy, Problem, RootSearch, TableView};
use manyply_search::checkpoint::Checkpoint;
use manyply_search::{Request, Table};

use super::sizing::Sizing;
use super::tree::{Expansion, LeafLimits, LeafQuery, NodeId, Tree};
use crate::methods::entries::SharedExchange;
use crate::scheduler::{
    Context, Coordinator, Division, JobId, Lease, LeaseState, Place, Placement, Rejection, Task,
    TaskKey, Wanted, Worker, WorkerId, most_jobs,
};
use manyply_search::runtime::lock;

/// The manager's own table holds only the costliest entries.
const TABLE_BYTES: usize = 4 << 20;

pub(crate) struct AlphaBetaCoordinator {
    problem: v1::Problem,
    partition: Partition,
    policy: Policy,
    root: RootSearch,
    tree: Tree,
    sizing: Sizing,
    entries: SharedExchange,
}

impl AlphaBetaCoordinator {
    pub(in crate::methods) fn new(
        request: &Request,
        fingerprint: u64,
        entries: SharedExchange,
        context: &Context<'_>,
    ) -> Result<Self, String> {
        let cores = context.workers.iter().map(|(_, worker)| worker.threads).sum();
        let problem = Arc::new(Problem::new(request, cores));
        let (partition, policy) = (request.options.partition, problem.policy(1));
        let table = Table::new(TABLE_BYTES)
            .map_err(|error| format!("the manager is out of memory: {error}"))?;
        Ok(Self {
            problem: v1::Problem::new(&problem, fingerprint),
            partition,
            policy,
            root: RootSearch::new(request, |_| usize::from(partition != Partition::Strided)),
            tree: Tree::new(TableView::new(problem, Arc::new(table)), policy.prunes),
            sizing: Sizing::new(&request.options),
            entries,
        })
    }

    /// The members that get new jobs. A short search is faster on a few than on many.
    fn workers<'a>(&self, context: &'a Context<'_>) -> &'a [WorkerId] {
        let (search, members) = (&*context.search, context.members());
        let useful =
            self.sizing.useful_workers(&search.pace, search.stats.nodes(), context.least_threads());
        if self.partition == Partition::Tree {
            &members[..useful.min(members.len())]
        } else {
            members
        }
    }

    fn job_time(&self, context: &Context<'_>) -> Duration {
        let (search, workers) = (&*context.search, self.workers(context).len());
        self.sizing.job_time(&search.pace, search.stats.nodes(), workers, context.least_threads())
    }

    /// Whether the tree grows below the root moves.
    fn divides(&self, context: &Context<'_>) -> bool {
        self.partition == Partition::Tree && context.members().len() > 1
    }

    /// Ends the depth under way, whose queries are all answered.
    fn finish_depth(&mut self, context: &mut Context<'_>) {
        let nodes = context.search.stats.nodes();
        self.root.advance();
        self.sizing.finish_depth(nodes);
        // Some workers may not take the jobs of the next depth.
        context.search.eligible.invalidate();
        if self.root.is_answered() {
            context.tell(Event::Depth(self.report(nodes, context.now - context.search.start)));
        }
    }

    fn leaf_limits<'a>(&self, context: &'a Context<'a>) -> LeafLimits<'a> {
        let (search, members, threads) =
            (&*context.search, self.workers(context), context.least_threads());
        let free =
            members.iter().filter(|&&id| self.has_capacity(context, &context.workers[id])).count();
        let deepest = members.iter().map(|&id| search.eligible.depth_limit(id)).max();
        LeafLimits {
            context,
            held: search.leases.held_tasks().map(|(task, job)| (NodeId::of(task), job)).collect(),
            room: match self.partition {
                Partition::Strided => usize::MAX,
                _ => threads * free + search.tuning.choice,
            },
            expansion: self.divides(context).then(|| Expansion {
                above_nodes: search.pace.nodes_in(self.job_time(context), threads),
                least_child_nodes: search
                    .pace
                    .nodes_in(self.sizing.least_child_time(members.len()), threads),
            }),
            deepest: deepest.filter(|_| self.partition == Partition::Tree).unwrap_or(u8::MAX),
        }
    }

    fn task(
        &self,
        LeafQuery { node: id, speculation, job }: LeafQuery,
        members: &[WorkerId],
    ) -> Task {
        let node = &self.tree[id];
        let placement = if self.partition == Partition::Strided && !members.is_empty() {
            Placement::Only(members[self.root.lane(node.path[0], members.len())])
        } else {
            node.cost.worker.map_or(Placement::Any, Placement::Prefer)
        };
        let [alpha, beta] =
            [node.window.alpha, node.window.beta].map(|score| u64::from(score.get() as u32));
        Task {
            key: id.key(),
            depth: node.depth,
            speculation,
            placement,
            version: alpha << 32 | beta,
            job,
        }
    }
}

impl Coordinator for AlphaBetaCoordinator {
    fn resume(&mut self, context: &mut Context<'_>, saved: Checkpoint) -> Result<(), Rejection> {
        let mut depths = Vec::new();
        self.root.replay(&saved.results, |root| depths.push(Event::Depth(root.report())))?;
        // A solve has said so already, for all its methods.
        let is_search = self.problem.goal() == v1::Goal::Search;
        let notice = saved.notice(self.root.is_over()).filter(|_| is_search).map(Event::Notice);
        notice.into_iter().chain(depths).for_each(|event| context.tell(event));
        // Jobs as small as those of a new search would cut the top tree far too fine.
        self.sizing.resumed = saved.nodes;
        if self.policy.uses_table {
            self.tree.absorb(&saved.entries)?;
            (self.problem.journal, lock(&self.entries).is_journalled, self.tree.bookmarks) =
                (true, true, true);
        }
        Ok(())
    }

    /// Passes new results up to the root search, goes on to the next depth where one is finished,
    /// and finds the leaves that the root's queries need.
    fn wanted(&mut self, context: &mut Context<'_>) -> Result<Option<Wanted>, Rejection> {
        let leaves = loop {
            for result in self.tree.take_root_results() {
                context
                    .search
                    .journal
                    .iter_mut()
                    .for_each(|journal| journal.record(result.clone()));
                self.root.record(result)?;
            }
            if self.root.is_over() {
                return Ok(None);
            }
            if self.tree.depth() != self.root.depth() {
                context.drop_tasks();
                self.tree.restart(self.root.depth(), self.sizing.growth());
            }
            let queries = self.root.queries();
            if queries.is_empty()
                && (self.policy.cancels || context.search.leases.held().count() == 0)
            {
                self.finish_depth(context);
                continue;
            }
            let limits = self.leaf_limits(context);
            if let Some(leaves) = self.tree.wanted_leaves(&self.root, &queries, &limits)? {
                break leaves;
            }
        };
        let division = self.divides(context).then(|| Division {
            after: context.search.tuning.overrun * self.job_time(context),
            if_starved_after: context.search.pace.least_time(),
        });
        let tasks = leaves.into_iter().map(|leaf| self.task(leaf, context.members())).collect();
        Ok(Some(Wanted {
            tasks,
            division,
            useful_workers: self.workers(context).len(),
            is_for_one_thread: false,
        }))
    }

    fn place(&self, task: TaskKey) -> Place {
        self.tree[NodeId::of(task)].place()
    }

    fn job(&mut self, context: &mut Context<'_>, task: TaskKey, worker: WorkerId) -> v1::Job {
        let node = &self.tree[NodeId::of(task)];
        let (path, hint) = (node.path.clone(), node.hint.clone());
        let job = Job {
            id: 0,
            path,
            depth: node.depth,
            window: node.window,
            node_type: node.node_type,
            hint,
        };
        v1::Job::new(0, self.problem.clone(), &job, lock(&self.entries).enlist(context, worker))
    }

    /// A worker gets further jobs so that it never waits for a message, and so that a pool has work
    /// for every thread. Behind a long job, another would only be held up.
    fn has_capacity(&self, context: &Context<'_>, worker: &Worker) -> bool {
        let (search, tuning) = (&*context.search, &context.search.tuning);
        let estimate =
            |job| Some(self.tree[NodeId::of(search.leases.by_job.get(job)?.key()?)].cost.estimate);
        let load = worker
            .jobs
            .iter()
            .map(|job| estimate(job).unwrap_or(u64::MAX))
            .fold(0, u64::saturating_add);
        let ahead =
            search.pace.nodes_in(search.pace.round_trip() * tuning.trips_ahead, worker.threads);
        let spread = (worker.threads as u64 - 1) * tuning.nodes_per_thread;
        worker.jobs.len() < most_jobs(worker.threads) && load <= ahead + spread
    }

    fn on_result(
        &mut self,
        context: &mut Context<'_>,
        lease: &Lease,
        result: v1::JobResult,
    ) -> Result<(), Rejection> {
        let is_shared = lock(&self.entries).shares(context);
        if is_shared || self.problem.journal || context.workers[lease.worker].leaving {
            self.tree.absorb(&result.entries)?;
        }
        let Some(node) = lease.key().map(NodeId::of) else { return Ok(()) };
        if result.nodes > 0 {
            self.tree.charge(node, lease.worker, result.nodes)?;
        }
        // A slow worker may not have begun a job that is overdue. Left whole, it would be called back for ever.
        let has_had_time =
            result.nodes > 0 || (lease.state == LeaseState::Dividing && lease.begun.is_some());
        if result.has_answer() {
            let bounds = result.bounds.and_then(v1::Bounds::read);
            let bounds = bounds.ok_or(Rejection::Impossible("it sent an impossible score"))?;
            self.tree.record(node, bounds, indices(&result.line))?;
        } else if lease.state != LeaseState::Cancelled
            && has_had_time
            && self.partition == Partition::Tree
        {
            self.tree.divide(node, indices(&result.line), result.line_nodes);
        }
        Ok(())
    }

    fn divide(&mut self, task: TaskKey) {
        self.tree.open(NodeId::of(task));
    }

    fn stop(&mut self, interrupted: bool) {
        self.root.stop(interrupted);
    }

    fn is_over(&self) -> bool {
        self.root.is_over()
    }

    fn progress(&self) -> Progress {
        self.root.progress(self.tree.open_line())
    }

    fn report(&self, nodes: u64, elapsed: Duration) -> Report {
        let mut report = self.root.report();
        (report.nodes, report.elapsed) = (nodes, elapsed);
        report
    }

    fn save(&mut self, context: &mut Context<'_>) {
        lock(&self.entries).update_terms(context);
    }

    fn forget(&mut self, worker: WorkerId) {
        lock(&self.entries).forget(worker);
    }

    fn check_invariants(&self) {
        self.tree.check_invariants();
        self.tree.check_agenda(&self.sizing.tuning);
    }

    fn greatest_depth(&self, worker: &Worker) -> u8 {
        worker.greatest_depth
    }

    fn least_depth(&self) -> u8 {
        let below_a_root_move = self.root.depth() - 1;
        if self.partition == Partition::Tree { below_a_root_move.min(1) } else { below_a_root_move }
    }

    fn cancels(&self) -> bool {
        self.policy.cancels
    }

    fn revise(&self, job: JobId, task: Task) -> Option<to_worker::Body> {
        let (window, speculation) =
            (Some(self.tree[NodeId::of(task.key)].window.into()), task.speculation.into());
        self.policy.shares_bounds.then_some(to_worker::Body::Bound(v1::Bound {
            job,
            window,
            speculation,
        }))
    }

    fn on_update(
        &mut self,
        context: &mut Context<'_>,
        worker: WorkerId,
        update: v1::Update,
    ) -> Result<(), Rejection> {
        Ok(self.tree.absorb(&lock(&self.entries).receive(context, worker, &update))?)
    }

    fn after_step(&mut self, context: &mut Context<'_>) {
        self.tree.collect(
            context.search.leases.iter().filter_map(|(_, lease)| lease.key().map(NodeId::of)),
        );
        lock(&self.entries).add(context, std::mem::take(&mut self.tree.shared));
        let job_time = self.job_time(context);
        lock(&self.entries).review(context, job_time);
    }

    fn steps(&self) -> u64 {
        self.tree.steps
    }
}
