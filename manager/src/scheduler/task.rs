//! The pieces of work that a coordinator wants done.

use std::time::Duration;

use super::commands::{JobId, WorkerId};

/// A coordinator's own name for a task.
pub(crate) type TaskKey = u64;

/// Where in the game tree a task lies.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    /// The moves from the root to its node.
    pub path: Vec<u16>,
    /// The plies below that node.
    pub depth: u8,
}

impl Place {
    /// The place of a task that is no subtree. Its path starts with an index that no move has.
    pub fn outside_the_tree(task: TaskKey) -> Self {
        let words = [48, 32, 16, 0].map(|shift| (task >> shift) as u16);
        Self { path: [u16::MAX].into_iter().chain(words).collect(), depth: 1 }
    }

    /// Whether its path is one of moves.
    pub(super) fn is_in_the_tree(&self) -> bool {
        self.path.first() != Some(&u16::MAX)
    }
}

/// Which worker a task should go to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Placement {
    Any,
    /// This worker has the first choice, since its table knows the task.
    Prefer(WorkerId),
    /// The task waits for this worker.
    Only(WorkerId),
}

/// One piece of work. It may be run more than once, so a second result must be harmless.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Task {
    pub key: TaskKey,
    /// The plies below its node.
    pub depth: u8,
    /// How likely the work is to be wasted. It is 0 where a sequential run would do it too.
    pub speculation: u8,
    pub placement: Placement,
    /// When this changes, the coordinator is asked what to tell the task's running job.
    pub version: u64,
    /// The job that is doing it.
    pub job: Option<JobId>,
}

/// How long a job runs before it is called back, so that its task can be divided.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Division {
    /// While every worker has work.
    pub after: Duration,
    /// While some worker has none.
    pub if_starved_after: Duration,
}

/// All that a coordinator wants now.
pub(crate) struct Wanted {
    /// Of those with no job, the least speculative come first. A job whose task is not here is cancelled.
    pub tasks: Vec<Task>,
    /// It is `None` where tasks cannot be divided.
    pub division: Option<Division>,
    /// New jobs go only to this many of the members.
    pub useful_workers: usize,
    /// A job takes one thread of its worker, and not all of them.
    pub is_for_one_thread: bool,
}

impl Default for Wanted {
    fn default() -> Self {
        Self {
            tasks: Vec::new(),
            division: None,
            useful_workers: usize::MAX,
            is_for_one_thread: false,
        }
    }
}
