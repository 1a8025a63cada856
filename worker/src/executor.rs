//! The seam between a worker's job queue and a search method.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use manyply_common::InputError;
use manyply_proto::v1;
use manyply_search::Contradiction;
use manyply_search::runtime::{Host, ThreadGroup, Workload};

use crate::io::{KnownGame, WorkerIo};

/// The usual time between updates. A slow game reports less often.
pub(crate) const UPDATE_PERIOD: Duration = Duration::from_millis(20);

/// A job in the form that its method works on.
pub(crate) trait AcceptedJob: Any + Send + Sync {
    /// Makes the threads that work on it stop, and answer for it.
    fn cancel(&self);

    /// Gives it a new window and speculation. Returns whether that makes the work under way stale.
    fn revise(&self, _bound: &v1::Bound) -> bool {
        false
    }
}

/// What a workload's threads see of the queue.
pub(crate) trait Jobs: Send + Sync {
    /// Whether a job may be waiting. It is asked often, so it takes no lock.
    fn has_job(&self) -> bool;

    /// The next job, which then counts as running.
    fn take(&self) -> Option<Arc<dyn AcceptedJob>>;

    /// A job that is running, and whether the manager has called it back in order to divide it.
    fn running(&self, job: u64) -> (Arc<dyn AcceptedJob>, bool);

    /// Ends a running job. The queue adds its times and an update.
    fn finish(&self, result: v1::JobResult);

    /// Tells the manager of the work so far, if that is due. It renews the worker's leases.
    fn report_if_due(&self);

    /// Gives the search up, for this reason.
    fn refuse(&self, reason: String);

    /// Tells the manager that this worker is leaving, and calls back every job.
    fn retire(&self);
}

/// The job that an executor has accepted, in its own type.
pub(crate) fn downcast<T: AcceptedJob>(task: Arc<dyn AcceptedJob>) -> Arc<T> {
    Arc::downcast(task).expect("a workload is given only the jobs of its own search")
}

/// A method's part at a worker, for one search. The queue does the rest: the order of jobs,
/// cancels, updates, measurements and leaving. It holds its lock while it calls any method
/// but the two that absorb, so they must not call back into it.
pub(crate) trait Executor: Send + Sync {
    /// Checks a job, and readies it.
    fn accept(&self, job: &v1::Job) -> Result<Arc<dyn AcceptedJob>, InputError>;

    /// Which of its workloads a job is for, where it has several.
    fn kind_of(&self, _job: &v1::Job) -> usize {
        0
    }

    /// Says which kind the next workload is to be.
    fn turn_to(&self, _kind: usize) {}

    /// The work for the threads of `group`: to do the search's `jobs` until the group is closed.
    /// It is asked again each time that the pool comes back to this search.
    fn start(self: Arc<Self>, group: ThreadGroup, jobs: Arc<dyn Jobs>) -> Arc<dyn Workload>;

    /// Whether a job has the whole pool, so that the next waits for its end.
    fn runs_jobs_alone(&self) -> bool {
        false
    }

    /// Called when a job comes, starts or ends while the pool is at work on its search.
    fn on_jobs_changed(&self) {}

    /// Takes in what other workers have found. Returns whether the manager needs an update now.
    fn absorb(&self, _entries: &v1::Entries) -> Result<bool, Contradiction> {
        Ok(false)
    }

    /// The same for what comes straight from another worker.
    fn absorb_from_peer(&self, _message: &v1::PeerMessage) -> Result<bool, Contradiction> {
        Ok(false)
    }

    /// Adds what it has for other workers to an update, and gives the time until the next.
    fn fill_update(&self, _update: &mut v1::Update) -> Duration {
        UPDATE_PERIOD
    }

    /// The contradiction that ended its last workload, if one did.
    fn contradiction(&self) -> Option<String> {
        None
    }
}

/// What an executor may use of its worker.
#[derive(Clone)]
pub(crate) struct Surroundings {
    /// The id of its search.
    pub search: u64,
    pub host: Arc<dyn Host>,
    pub io: Arc<dyn WorkerIo>,
}

/// Makes the executor for a problem.
pub(crate) type NewExecutor = Box<
    dyn Fn(&v1::Problem, &KnownGame, Surroundings) -> Result<Arc<dyn Executor>, InputError>
        + Send
        + Sync,
>;
