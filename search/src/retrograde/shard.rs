//! One process's part of an analysis. It cuts each step into tasks that threads can do side by side.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use manyply_common::InputError;

use super::cells::{Block, Cells};
use super::expand::Listing;
use super::frontier::{Chunk, Naming};
use super::index::{NEW, shorten};
use super::step::{Action, Parcel, ParcelKind, Reply, Step};
use super::tablebases::Tablebase;
use crate::game::AnyPosition;
use crate::runtime::lock;

/// The moves that each thread plays in one step, and the tasks that they are cut into.
const MOVES_PER_THREAD: u64 = 60_000;
const TASKS_PER_THREAD: u64 = 16;
/// What one shard sends in a step stays within this many bytes, even if every move finds a new position.
const STEP_BYTES: u64 = 16 << 20;
/// The words of one parcel of values, which is one task for its receiver.
const VALUE_WORDS: usize = 8 << 10;
/// The blocks of one task of a sweep.
const SWEPT_BLOCKS: usize = 16;

/// A part of a step.
pub(super) enum Task {
    Expand(Box<dyn Chunk>),
    Answer(Parcel),
    ReceiveIds(Vec<Parcel>),
    ReceivePositions(Parcel),
    Sweep(Range<usize>),
    Apply(Vec<u32>),
}

/// What a task has done.
#[derive(Default)]
pub(super) struct Done {
    /// The positions that it has played.
    pub played: u64,
    /// The other things that it has looked at, each of which takes some nanoseconds.
    pub seen: u64,
    pub parcels: Vec<Parcel>,
}

/// The positions' moves and values, once all are listed.
struct Graph {
    blocks: Vec<Block>,
    cells: Cells,
}

pub(super) struct Shard {
    listing: Listing,
    graph: OnceLock<Graph>,
    /// The limit of the move clock, where it counts.
    clock_limit: Option<u32>,
    shards: u64,
    text_bytes: u64,
    /// The positions that have been taken from the frontier, and their moves.
    expanded: AtomicU64,
    played: AtomicU64,
    /// The changes of this round that have not been applied here, and those that have not been sent.
    unapplied: Mutex<Vec<Vec<u32>>>,
    unsent: Mutex<Vec<u32>>,
}

impl Shard {
    /// The shard that the first `step` of an analysis asks for. One of them holds `root`.
    pub fn new(root: &AnyPosition, repetitions: &[u128], step: &Step) -> Result<Self, InputError> {
        let naming =
            if step.is_exact { Naming::Exact(repetitions.to_vec()) } else { Naming::Symmetric };
        let listing =
            Listing::new(root.erased().frontier(naming), step.shard as usize, step.shards as usize);
        let (key, text) =
            (if step.is_exact { root.key() } else { root.erased().symmetric_key() }, root.text());
        let mut id = [0];
        listing.index.number(&[shorten(key)], &mut id, &mut Vec::new());
        if id[0] & NEW != 0 {
            listing.frontier.push_texts(&mut [(id[0] & !NEW, &*text)].into_iter())?;
        }
        let (graph, expanded, unapplied, unsent) = Default::default();
        Ok(Self {
            listing,
            graph,
            clock_limit: root.clock().and_then(|clock| clock.limit).filter(|_| step.is_exact),
            shards: step.shards.into(),
            text_bytes: text.len() as u64,
            expanded,
            played: AtomicU64::new(root.move_count() as u64),
            unapplied,
            unsent,
        })
    }

    /// The tasks of `step`, for so many `threads`.
    pub fn plan(&self, step: &mut Step, threads: usize) -> Vec<Task> {
        let (mut tasks, mut answers) = (Vec::new(), BTreeMap::<u32, Vec<Parcel>>::new());
        for parcel in std::mem::take(&mut step.parcels) {
            match parcel.kind {
                ParcelKind::Keys => tasks.push(Task::Answer(parcel)),
                ParcelKind::Ids => answers.entry(parcel.chunk).or_default().push(parcel),
                ParcelKind::Positions => tasks.push(Task::ReceivePositions(parcel)),
                ParcelKind::Values => tasks.push(Task::Apply(parcel.words)),
                ParcelKind::Sent => {}
            }
        }
        tasks.extend(answers.into_values().map(Task::ReceiveIds));
        match step.action {
            Action::Expand => self.take_chunks(threads as u64, &mut tasks),
            Action::Sweep => {
                let new = || Graph {
                    blocks: std::mem::take(&mut lock(&self.listing.blocks)),
                    cells: Cells::new(step.ids.min(NEW)),
                };
                let blocks = self.graph.get_or_init(new).blocks.len();
                tasks.extend(
                    (0..blocks)
                        .step_by(SWEPT_BLOCKS)
                        .map(|first| Task::Sweep(first..blocks.min(first + SWEPT_BLOCKS))),
                );
            }
            Action::Apply => tasks.extend(lock(&self.unapplied).drain(..).map(Task::Apply)),
            Action::LookUp | Action::Keep => {}
        }
        tasks
    }

    fn take_chunks(&self, threads: u64, tasks: &mut Vec<Task>) {
        let branching =
            self.played.load(Relaxed).div_ceil(self.expanded.load(Relaxed).max(1)).max(1);
        let sendable =
            if self.shards > 1 { STEP_BYTES / (2 * self.text_bytes + 24) } else { u64::MAX };
        let mut left = (MOVES_PER_THREAD * threads).min(sendable).div_ceil(branching);
        // A short frontier is still cut up for all the threads.
        let waiting = self.listing.index.size().0.saturating_sub(self.expanded.load(Relaxed));
        let each = left
            .min(waiting)
            .div_ceil(if threads > 1 { TASKS_PER_THREAD * threads } else { 1 })
            .max(16);
        while left > 0
            && let Some(chunk) = self.listing.frontier.take(each as usize)
        {
            left = left.saturating_sub(chunk.positions() as u64);
            self.expanded.fetch_add(chunk.positions() as u64, Relaxed);
            tasks.push(Task::Expand(chunk));
        }
    }

    /// Does one task of a step in this `round`.
    pub fn run(&self, task: Task, round: u32) -> Result<Done, InputError> {
        let mut done = Done::default();
        match task {
            Task::Expand(chunk) => {
                done.played = self.listing.expand(chunk, &mut done.parcels);
                self.played.fetch_add(done.played, Relaxed);
            }
            Task::Answer(keys) => {
                done.parcels.push(self.listing.answer(&keys));
                done.seen = 4 * keys.words.len() as u64;
            }
            Task::ReceiveIds(answers) => {
                self.listing.receive_ids(&answers, &mut done.parcels)?;
                done.seen =
                    4 * done.parcels.iter().map(|parcel| parcel.texts.len() as u64).sum::<u64>();
            }
            Task::ReceivePositions(parcel) => {
                self.listing.receive_positions(&parcel)?;
                done.seen = 8 * parcel.texts.len() as u64;
            }
            Task::Sweep(blocks) => {
                let (graph, mut changes) =
                    (self.graph.get().expect("a sweep has a graph"), Vec::new());
                for block in &graph.blocks[blocks] {
                    graph.cells.sweep(block, round, self.clock_limit, &mut changes);
                    done.seen += block.edges.len() as u64;
                }
                done.seen += 32 * changes.len() as u64;
                lock(&self.unapplied).extend(Some(changes).filter(|changes| !changes.is_empty()));
            }
            Task::Apply(changes) => {
                self.graph.get().into_iter().for_each(|graph| graph.cells.apply(&changes));
                done.seen = changes.len() as u64;
            }
        }
        Ok(done)
    }

    /// The reply to `step` once its tasks are done, but for their parcels. `room` gives the bytes that
    /// are left where so many are in use.
    pub fn reply(&self, step: &Step, room: impl FnOnce(u64) -> u64) -> Reply {
        let ((positions, ids, index_bytes), expanded) =
            (self.listing.index.size(), self.expanded.load(Relaxed));
        let mut reply = Reply { positions, expanded, ids, ..Reply::default() };
        if step.action == Action::Expand {
            let bytes_of_moves = 10 * expanded + 4 * self.played.load(Relaxed);
            let frontier_bytes = self.listing.frontier.position_bytes() as u64;
            // Every position will have its moves, its slots in the index and a cell at each shard.
            let each = bytes_of_moves / expanded.max(1) + 28 + frontier_bytes / 8 + 4 * self.shards;
            let used =
                index_bytes + bytes_of_moves + positions.saturating_sub(expanded) * frontier_bytes;
            let left = room(used);
            reply.capacity = if left == 0 {
                0
            } else {
                ((used + left) / each).min(u64::from(NEW) / 8 * 7 / self.shards)
            };
            reply.is_busy = positions > expanded || self.listing.is_waiting();
        }
        let Some(graph) = self.graph.get() else { return reply };
        let unsent = &mut *lock(&self.unsent);
        if step.action == Action::Sweep {
            graph.cells.end_sweep();
            let changes = lock(&self.unapplied);
            reply.changes = changes.iter().map(|changes| changes.len() as u64 / 2).sum();
            reply.has_margins = step.round == 1 && graph.blocks.iter().any(Block::has_margins);
            if self.shards > 1 {
                changes.iter().for_each(|changes| unsent.extend(changes));
            }
        }
        let sendable = (STEP_BYTES / 8 / self.shards * 2) as usize;
        for words in unsent.split_off(unsent.len().saturating_sub(sendable)).chunks(VALUE_WORDS) {
            reply.parcels.extend((0..step.shards).filter(|&peer| peer != step.shard).map(|peer| {
                Parcel {
                    peer,
                    kind: ParcelKind::Values,
                    chunk: 0,
                    words: words.to_vec(),
                    texts: String::new(),
                }
            }));
        }
        let cell = |(place, &key): (usize, &u128)| {
            Some((place as u32, graph.cells.get(self.listing.index.find(shorten(key))?).0))
        };
        reply.cells = step.keys.iter().enumerate().filter_map(cell).collect();
        reply
    }

    /// What is worth keeping, once the values are final.
    pub fn into_tablebase(self) -> Option<Tablebase> {
        Some(Tablebase { index: self.listing.index, cells: self.graph.into_inner()?.cells })
    }
}
