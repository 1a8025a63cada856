//! The workload of a pool that runs simulations: each thread in a lane of its own, or all in one tree.

use std::any::Any;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};

use manyply_common::stats::{Activity, ThreadStats};

use super::counts::Counts;
use super::descent::{Descent, Path};
use super::job::{JobSource, RunningJob, Work};
use super::plan::{MAX_SIMULATIONS, Plan};
use super::shared_tree::SharedTree;
use super::summary::Summary;
use super::tree::Tree;
use crate::alphabeta::Problem;
use crate::runtime::{Charge, ThreadContext, ThreadGroup, Workload, lock};
use crate::table::Table;

/// The most memory of a lane's tree. It is the same on every machine, since the result depends on it.
const LANE_BYTES: usize = 16 << 20;
/// A lane tells of the nodes that have one of so many parts of its visits.
const LANE_PARTS: u32 = 256;
/// A thread looks at its limits after about so many positions, or fewer in a game whose positions are slow.
const CHECK_NODES: u64 = 1024;
const CHECK_NANOS: u64 = 1_000_000;

/// What one process keeps for one search.
pub struct Trees {
    problem: Problem,
    plan: Plan,
    table: Arc<Table>,
    /// The memory that its trees may take together.
    bytes: usize,
    shared: OnceLock<Arc<SharedTree>>,
    /// The simulations that this search has made in that tree.
    simulations: AtomicU64,
}

impl Trees {
    /// The trees of a search that has one of so many `shares` of the memory of `table`.
    pub fn new(problem: Problem, plan: Plan, table: &Arc<Table>, shares: usize) -> Self {
        let bytes = table.bytes() / shares;
        Self {
            problem,
            plan,
            table: Arc::clone(table),
            bytes,
            shared: OnceLock::new(),
            simulations: AtomicU64::new(0),
        }
    }

    /// The plan.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    fn descent(&self) -> Descent<'_> {
        Descent::new(
            self.problem.root.erased().walker(&self.problem.repetitions),
            &self.plan,
            self.plan.random(0),
        )
    }

    /// The shared tree, which takes the place of the last search's.
    fn shared(&self) -> &SharedTree {
        self.shared.get_or_init(|| {
            let earlier =
                lock(&self.table.kept).take().and_then(|kept| kept.downcast::<SharedTree>().ok());
            let shared =
                Arc::new(SharedTree::new(&self.problem.root, self.bytes, earlier.as_deref()));
            self.descent().prepare(&shared.tree);
            *lock(&self.table.kept) = Some(Arc::clone(&shared) as Arc<dyn Any + Send + Sync>);
            shared
        })
    }

    /// The simulations in the shared tree that are this search's.
    pub(super) fn simulations(&self) -> u64 {
        self.simulations.load(Relaxed)
    }

    /// The top of the shared tree, with their number.
    pub(super) fn export(&self) -> (Summary, u64) {
        (self.shared().export(), self.simulations())
    }
}

/// The threads of one pool, while they run simulations.
pub struct Simulating {
    trees: Arc<Trees>,
    group: ThreadGroup,
    source: Arc<dyn JobSource>,
    /// The threads that are in a job or looking for one. Memory limits the lanes that run at once.
    takers: AtomicUsize,
    /// A slice is under way, which every thread helps with.
    is_in_slice: AtomicBool,
    stream: AtomicU64,
}

impl Simulating {
    /// The threads of `group` take their jobs from `source`.
    pub fn new(trees: Arc<Trees>, group: ThreadGroup, source: Arc<dyn JobSource>) -> Self {
        let (takers, is_in_slice, stream) = Default::default();
        Self { trees, group, source, takers, is_in_slice, stream }
    }

    /// The next job, or `None` within it for a slice that another thread has taken.
    fn find_work(&self) -> Option<Option<Arc<RunningJob>>> {
        if self.is_in_slice.load(SeqCst) {
            return Some(None);
        }
        let most = if self.trees.plan.lanes == 0 {
            usize::MAX
        } else {
            (self.trees.bytes / LANE_BYTES).max(1)
        };
        self.takers
            .fetch_update(SeqCst, SeqCst, |takers| (takers < most).then_some(takers + 1))
            .ok()?;
        let job = self.source.take();
        if job.is_none() {
            self.takers.fetch_sub(1, SeqCst);
        }
        job.map(Some)
    }
}

impl Workload for Simulating {
    fn group(&self) -> &ThreadGroup {
        &self.group
    }

    fn work(&self, thread: usize) -> ThreadStats {
        let context = ThreadContext::new(&self.group, thread, self.trees.problem.spans);
        let node_nanos = u64::from(self.trees.problem.root.game().node_nanos().max(1));
        let check_nodes = (CHECK_NANOS / node_nanos).clamp(1, CHECK_NODES);
        let mut thread =
            SimulatingThread { pool: self, context, descent: self.trees.descent(), check_nodes };
        while let Some(job) =
            thread.context.next_work(|context| context.communicate(|| self.find_work()))
        {
            let start = self.group.host().now();
            match &job {
                Some(job) => thread.run(job),
                None => thread.search_shared(|| !self.is_in_slice.load(Relaxed)),
            }
            let activity = if job.is_some() { Activity::Job } else { Activity::Help };
            thread.context.meter.record(activity, start, self.group.host().now(), 0);
        }
        thread.context.finish()
    }
}

struct SimulatingThread<'a> {
    pool: &'a Simulating,
    context: ThreadContext<'a>,
    descent: Descent<'a>,
    check_nodes: u64,
}

impl SimulatingThread<'_> {
    fn run(&mut self, job: &RunningJob) {
        let Simulating { trees, group, source, takers, is_in_slice, stream } = self.pool;
        let (host, is_ended) =
            (group.host(), || job.is_cancelled.load(Relaxed) || group.is_closed());
        host.charge(Charge::Job);
        let found = match &job.work {
            &Work::Lane(lane) => {
                group.wake(1);
                let (tree, mut left) = (Tree::new(LANE_BYTES), trees.plan.simulations_of(lane));
                self.descent = trees.descent();
                self.descent.random = trees.plan.random(lane.into());
                self.descent.prepare(&tree);
                while left > 0 && tree.root.proven().is_none() && !is_ended() {
                    left -= self.simulate(&tree, 1, left);
                }
                (tree.summary(LANE_PARTS), trees.plan.simulations_of(lane) - left)
            }
            Work::Slice { stream: own, time, others } => {
                let end = host.now().saturating_add(*time);
                trees.shared().import(others);
                stream.store(*own, Relaxed);
                is_in_slice.store(true, SeqCst);
                group.wake(group.threads());
                self.search_shared(|| is_ended() || host.now() >= end);
                let found = trees.export();
                host.charge(Charge::Lookups(100 * (found.0.len() + others.len()) as u64));
                is_in_slice.store(false, SeqCst);
                found
            }
        };
        self.context.meter.stats.jobs += 1;
        takers.fetch_sub(1, SeqCst);
        self.context.communicate(|| source.finish(group, job, found, !is_ended()));
    }

    /// Searches the shared tree until it `is_ended`, or there is nothing left to do in it.
    fn search_shared(&mut self, is_ended: impl Fn() -> bool) {
        let Simulating { trees, group, stream, .. } = self.pool;
        let shared = trees.shared();
        let thread = (self.context.thread as u64) << 48;
        self.descent.random = trees
            .plan
            .random(stream.load(Relaxed) ^ thread ^ (shared.inherited + self.context.nodes) << 20);
        loop {
            let room = MAX_SIMULATIONS.saturating_sub(shared.tree.root.visits.load(Relaxed).into());
            let left = trees.plan.simulations.saturating_sub(trees.simulations()).min(room);
            if left == 0 || shared.tree.root.proven().is_some() {
                // The slice's own thread sees the same, and ends it.
                return group.host().charge(Charge::Job);
            }
            let made = self.simulate(&shared.tree, group.threads(), left);
            trees.simulations.fetch_add(made, Relaxed);
            if is_ended() || group.is_closed() {
                return;
            }
        }
    }

    /// Makes up to `most` simulations in a tree that so many `threads` share, reports their nodes, and returns
    /// their number.
    fn simulate(&mut self, tree: &Tree, threads: usize, most: u64) -> u64 {
        let (host, mut path, mut counts) = (self.context.host(), Path::new(), Counts::new(threads));
        let (mut made, mut nodes) = (0, 0);
        while made < most && nodes < self.check_nodes && tree.root.proven().is_none() {
            self.descent.descend(tree, &mut path, &mut counts);
            counts.written.drain(..).for_each(|line| host.touch(line));
            let (reward, length) = self.descent.play_out(&path);
            self.descent.update_rave(tree, &path, reward);
            let plies = path.len() as u64 + length;
            // Other simulated cores run here, and so meet this descent's virtual loss.
            host.charge(Charge::Nodes(plies));
            self.descent.back_up(tree, &path, reward, &mut counts);
            (made, nodes) = (made + 1, nodes + plies);
        }
        counts.release_from(0);
        counts.written.drain(..).for_each(|line| host.touch(line));
        self.context.nodes += nodes;
        self.context.publish_nodes();
        self.pool.source.count(&self.pool.group, nodes);
        made
    }
}
