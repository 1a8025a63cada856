//! The executor of a search, a solve or a proof. Its jobs may be of any method, since those take
//! turns, and all share their costly table entries by one exchange.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use manyply_common::InputError;
use manyply_proto::v1;
use manyply_search::alphabeta::Problem;
use manyply_search::retrograde::{ShardHolder, Tablebases};
use manyply_search::runtime::{ThreadGroup, Workload};
use manyply_search::{Contradiction, Storage, Table};

use super::alphabeta::AlphaBetaExecutor;
use super::dfpn::ProofExecutor;
use super::exchange::Exchange;
use super::retrograde::RetrogradeExecutor;
use crate::executor::{AcceptedJob, Executor, Jobs, Surroundings};

pub(super) struct TurnsExecutor {
    /// By [`Executor::kind_of`].
    methods: [Arc<dyn Executor>; 3],
    /// The one whose workload was started last.
    current: AtomicUsize,
    table: Arc<Table>,
    exchange: Arc<Exchange>,
    retrograde: Arc<RetrogradeExecutor>,
}

impl TurnsExecutor {
    pub fn new(
        problem: Problem,
        threads: usize,
        (table, tablebases): (&Arc<Table>, &Arc<Tablebases>),
        is_journalled: bool,
        around: Surroundings,
    ) -> Self {
        let (problem, storage) = (Arc::new(problem), Storage::new(table));
        if is_journalled {
            storage.outbox.collect_bookmarks();
        }
        let exchange = Arc::new(Exchange::new(around.clone(), Arc::clone(&storage.outbox)));
        let holder = ShardHolder::new(
            &problem.root,
            problem.repetitions.clone(),
            table,
            Arc::clone(tablebases),
        );
        let retrograde = Arc::new(RetrogradeExecutor::new(holder, &problem.tuning, around));
        let methods: [Arc<dyn Executor>; 3] = [
            Arc::new(AlphaBetaExecutor::new(
                Arc::clone(&problem),
                threads,
                storage.clone(),
                Arc::clone(&exchange),
            )),
            Arc::new(ProofExecutor::new(problem, storage, Arc::clone(&exchange))),
            retrograde.clone(),
        ];
        Self {
            methods,
            current: AtomicUsize::new(0),
            table: Arc::clone(table),
            exchange,
            retrograde,
        }
    }

    fn current(&self) -> &Arc<dyn Executor> {
        &self.methods[self.current.load(Ordering::Relaxed)]
    }
}

impl Executor for TurnsExecutor {
    fn kind_of(&self, job: &v1::Job) -> usize {
        if job.step.is_some() { 2 } else { job.proof.is_some().into() }
    }

    fn accept(&self, job: &v1::Job) -> Result<Arc<dyn AcceptedJob>, InputError> {
        self.exchange.set_terms(job.sharing);
        self.methods[self.kind_of(job)].accept(job)
    }

    fn turn_to(&self, kind: usize) {
        self.current.store(kind, Ordering::Relaxed);
    }

    fn start(self: Arc<Self>, group: ThreadGroup, jobs: Arc<dyn Jobs>) -> Arc<dyn Workload> {
        Arc::clone(self.current()).start(group, jobs)
    }

    fn runs_jobs_alone(&self) -> bool {
        self.current().runs_jobs_alone()
    }

    fn absorb(&self, entries: &v1::Entries) -> Result<bool, Contradiction> {
        entries.batches.iter().try_for_each(|batch| self.table.absorb(batch))?;
        Ok(self.exchange.receive(entries))
    }

    fn absorb_from_peer(&self, message: &v1::PeerMessage) -> Result<bool, Contradiction> {
        self.exchange.pass_on(message);
        message.entries.values().try_for_each(|entries| self.table.absorb(entries))?;
        self.retrograde.absorb_from_peer(message)
    }

    fn fill_update(&self, update: &mut v1::Update) -> Duration {
        self.exchange.fill_update(update).min(self.retrograde.fill_update(update))
    }

    fn contradiction(&self) -> Option<String> {
        self.current().contradiction()
    }
}
