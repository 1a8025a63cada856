//! The executor of retrograde analysis: each job is one step for this worker's shard.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use manyply_common::InputError;
use manyply_proto::v1;
use manyply_search::retrograde::{Analyser, Parcel, Reply, ShardHolder, Step, StepSource};
use manyply_search::runtime::{ThreadGroup, Workload, lock};
use manyply_search::{Contradiction, Tuning};

use crate::executor::{AcceptedJob, Executor, Jobs, Surroundings, UPDATE_PERIOD, downcast};
use crate::peers::{Incoming, Outgoing};

struct StepJob {
    id: u64,
    step: Mutex<Option<Step>>,
    peers: Vec<v1::Peer>,
}

impl AcceptedJob for StepJob {
    /// A step is short, and the shard is of no use with half of one done.
    fn cancel(&self) {}
}

pub(super) struct RetrogradeExecutor {
    holder: Arc<ShardHolder>,
    around: Surroundings,
    outgoing: Mutex<Outgoing>,
    incoming: Mutex<Incoming>,
}

impl RetrogradeExecutor {
    pub fn new(holder: Arc<ShardHolder>, tuning: &Tuning, around: Surroundings) -> Self {
        Self {
            holder,
            around,
            outgoing: Mutex::new(Outgoing::new(tuning)),
            incoming: Mutex::default(),
        }
    }
}

impl Executor for RetrogradeExecutor {
    fn accept(&self, wire: &v1::Job) -> Result<Arc<dyn AcceptedJob>, InputError> {
        let read = wire.step.as_deref().and_then(|step| Some((step.read()?, step.peers.clone())));
        let (step, peers) = read.ok_or_else(|| InputError::new("a step is malformed"))?;
        Ok(Arc::new(StepJob { id: wire.id, step: Mutex::new(Some(step)), peers }))
    }

    fn start(self: Arc<Self>, group: ThreadGroup, jobs: Arc<dyn Jobs>) -> Arc<dyn Workload> {
        let holder = Arc::clone(&self.holder);
        let source = Arc::new(Source { executor: self, jobs, running: AtomicU64::new(0) });
        Arc::new(Analyser::new(group, holder, source))
    }

    fn absorb_from_peer(&self, message: &v1::PeerMessage) -> Result<bool, Contradiction> {
        Ok(message.parcels.as_ref().is_some_and(|parcels| lock(&self.incoming).receive(parcels)))
    }

    fn fill_update(&self, update: &mut v1::Update) -> Duration {
        update.ready_step = lock(&self.incoming).ready_step().unwrap_or(0);
        let sent = std::mem::take(&mut lock(&self.outgoing).traffic);
        if sent.messages > 0 {
            let all = update.to_peers.get_or_insert_default();
            (all.messages, all.bytes) = (all.messages + sent.messages, all.bytes + sent.bytes);
        }
        UPDATE_PERIOD
    }
}

/// The job queue and the other workers, as the pool's analysis sees them.
struct Source {
    executor: Arc<RetrogradeExecutor>,
    jobs: Arc<dyn Jobs>,
    /// The job of the step that is under way.
    running: AtomicU64,
}

impl Source {
    fn reply(&self, reply: v1::StepReply) {
        let job = self.running.load(Ordering::Relaxed);
        self.jobs.finish(v1::JobResult { job, reply: Some(Box::new(reply)), ..Default::default() });
    }
}

impl StepSource for Source {
    /// A step that lacks parcels is given back at once, so that no job waits for another worker.
    fn take(&self, _group: &ThreadGroup) -> Option<Step> {
        let RetrogradeExecutor { around, outgoing, incoming, .. } = &*self.executor;
        loop {
            let job = downcast::<StepJob>(self.jobs.take()?);
            self.running.store(job.id, Ordering::Relaxed);
            let mut step = lock(&job.step).take()?;
            if lock(incoming).gather(&mut step) {
                let outgoing = &mut *lock(outgoing);
                outgoing.begin(&step, &job.peers);
                outgoing.others().for_each(|peer| _ = around.io.ensure_link(peer));
                return Some(step);
            }
            self.reply(v1::StepReply { early: true, ..Default::default() });
        }
    }

    fn forward(&self, parcels: Vec<Parcel>, is_last: bool) -> Vec<Parcel> {
        let Surroundings { search, io, .. } = &self.executor.around;
        lock(&self.executor.outgoing).forward(parcels, is_last, |peer, parcels| {
            io.send_to_peer(
                peer,
                v1::PeerMessage { search: *search, parcels: Some(parcels), ..Default::default() },
            )
        })
    }

    fn finish(&self, _group: &ThreadGroup, reply: Result<Reply, InputError>) {
        match reply {
            Ok(reply) => self.reply(reply.into()),
            Err(error) => self.jobs.refuse(error.to_string()),
        }
    }

    fn count(&self, _group: &ThreadGroup, _nodes: u64) {
        self.jobs.report_if_due();
    }
}
