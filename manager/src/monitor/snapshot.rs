//! The contents of a snapshot. Its times count from the start of whoever publishes it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use manyply_common::{Progress, Report};
use manyply_proto::v1::SearchState;
use manyply_search::Request;

/// A search's work is kept by the first so many plies of its lines, for up to so many lines.
pub(super) const WORK_PLIES: usize = 3;
const WORK_LINES: usize = 2048;

/// The cluster and its searches at one moment.
#[derive(Default)]
pub struct Snapshot {
    /// That moment.
    pub at: Duration,
    /// The workers and their jobs.
    pub cluster: Cluster,
    /// Oldest first.
    pub searches: Vec<Arc<SearchView>>,
    /// The latest, newest first.
    pub changes: Vec<Change>,
}

/// The workers, and what they have done since the last snapshot.
#[derive(Default)]
pub struct Cluster {
    /// All the time that the scheduler has taken so far, where there is a manager.
    pub manager_time: Option<Duration>,
    /// Those that are there now.
    pub workers: Vec<WorkerView>,
    /// The jobs that have ended, and then those that run.
    pub jobs: Vec<JobSpan>,
    /// The nodes of those that have ended, by search and by the first moves of their lines.
    pub work: BTreeMap<(u64, Vec<u16>), u64>,
}

/// One worker.
pub struct WorkerView {
    /// It is never used for another.
    pub id: u64,
    /// What it calls itself.
    pub name: String,
    /// Its pool's.
    pub threads: usize,
    /// One word for people.
    pub state: &'static str,
    /// All that it has played.
    pub nodes: u64,
    /// The most bytes that it has held, or 0 where it does not say.
    pub memory: u64,
}

/// How a job has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobEnd {
    /// It has not.
    Running,
    /// With an answer, or by being divided.
    Done,
    /// Its work was not needed after all, or is lost.
    Cancelled,
}

/// A job on one worker, or several short ones that have ended alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobSpan {
    /// That worker.
    pub worker: u64,
    /// When the first began.
    pub start: Duration,
    /// When the last ended.
    pub end: Duration,
    /// The time between them in which one ran.
    pub busy: Duration,
    /// How.
    pub how: JobEnd,
    /// How many they are.
    pub count: u32,
}

/// A worker has joined or gone.
#[derive(Clone)]
pub struct Change {
    /// When.
    pub at: Duration,
    /// Its name.
    pub worker: String,
    /// What it did, in words that follow its name.
    pub what: String,
}

/// One search.
#[derive(Clone)]
pub struct SearchView {
    /// What `attach` and `cancel` take.
    pub id: u64,
    /// What it is asked.
    pub request: Arc<Request>,
    /// By whom.
    pub client: String,
    /// What it is, unless that is a search of the request's position.
    pub task: Option<String>,
    /// Whether it waits, runs or is over.
    pub state: SearchState,
    /// When it began.
    pub since: Duration,
    /// How far it is.
    pub progress: Progress,
    /// Its last finished depth, or its result.
    pub report: Option<Report>,
    /// Its last notice, or why it has no result.
    pub remark: String,
    /// The nodes below each of the first few moves of its lines, by their indices, without those of longer lines.
    pub work: BTreeMap<Vec<u16>, u64>,
}

impl SearchView {
    pub(super) fn new(id: u64, request: Request, client: String, task: Option<String>) -> Self {
        let (since, progress, report, remark, work) = Default::default();
        Self {
            id,
            request: Arc::new(request),
            client,
            task,
            state: SearchState::Queued,
            since,
            progress,
            report,
            remark,
            work,
        }
    }

    /// Whether it neither waits nor runs.
    pub fn is_over(&self) -> bool {
        !matches!(self.state, SearchState::Queued | SearchState::Running)
    }

    /// Counts so many `nodes` below `path`. With no room for that line, they count for its first move.
    pub fn add_work(&mut self, path: &[u16], nodes: u64) {
        let path = &path[..path.len().min(WORK_PLIES)];
        let has_room = self.work.len() < WORK_LINES || self.work.contains_key(path);
        let kept = self
            .work
            .entry(path[..if has_room { path.len() } else { path.len().min(1) }].to_vec())
            .or_default();
        *kept = kept.saturating_add(nodes);
    }
}
