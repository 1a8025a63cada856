//! The workload of a pool whose threads do one step of an analysis after another, together.

use std::sync::{Arc, Mutex};

use manyply_common::InputError;
use manyply_common::stats::ThreadStats;

use super::shard::{Done, Shard, Task};
use super::step::{Action, Parcel, Reply, Step};
use super::tablebases::Tablebases;
use crate::game::AnyPosition;
use crate::runtime::{Charge, SharedLine, ThreadContext, ThreadGroup, Workload, lock};
use crate::table::Table;

/// Where a pool's steps come from and its replies go. The pool's own threads call it, one at a time.
pub trait StepSource: Send + Sync {
    /// The next step. None is asked for before the last has its reply.
    fn take(&self, group: &ThreadGroup) -> Option<Step>;

    /// It may send these `parcels` of the present step ahead of the reply. Returns those that the reply must
    /// hold. Any thread may call it, and one call `is_last` in each step.
    fn forward(&self, parcels: Vec<Parcel>, _is_last: bool) -> Vec<Parcel> {
        parcels
    }

    /// Called once for each step taken, unless the group is closed first.
    fn finish(&self, group: &ThreadGroup, reply: Result<Reply, InputError>);

    /// Each thread reports its nodes here after each task, and holds no lock as it does.
    fn count(&self, group: &ThreadGroup, nodes: u64);
}

/// The step that is under way.
struct Open {
    step: Step,
    /// The tasks that no thread has taken, and how many are not finished.
    waiting: Vec<Task>,
    unfinished: usize,
    parcels: Result<Vec<Parcel>, InputError>,
}

#[derive(Default)]
struct State {
    shard: Option<Arc<Shard>>,
    open: Option<Open>,
    /// The number of the last step, and its reply.
    last: Option<(u64, Reply)>,
}

/// What one process holds of one search's analysis, from turn to turn.
pub struct ShardHolder {
    root: AnyPosition,
    repetitions: Vec<u128>,
    table: Arc<Table>,
    tablebases: Arc<Tablebases>,
    state: Mutex<State>,
}

impl ShardHolder {
    /// It holds nothing yet. The size of `table` says how much memory it may take.
    pub fn new(
        root: &AnyPosition,
        repetitions: Vec<u128>,
        table: &Arc<Table>,
        tablebases: Arc<Tablebases>,
    ) -> Arc<Self> {
        Arc::new(Self {
            root: root.clone(),
            repetitions,
            table: Arc::clone(table),
            tablebases,
            state: Mutex::default(),
        })
    }

    /// Starts `step` on so many `threads`.
    fn open(&self, state: &mut State, mut step: Step, threads: usize) -> Open {
        let is_repeat = state.last.as_ref().is_some_and(|(number, _)| *number == step.number);
        let mut plan = || {
            if step.action == Action::LookUp {
                // An analysis that has been given up is of no more use.
                state.shard = None;
                return Ok(Vec::new());
            } else if step.is_first() {
                state.shard = None;
                state.shard = Some(Arc::new(Shard::new(&self.root, &self.repetitions, &step)?));
            }
            let shard = state
                .shard
                .as_ref()
                .ok_or_else(|| InputError::new("it has missed the start of the analysis"))?;
            Ok(shard.plan(&mut step, threads))
        };
        let (waiting, parcels) = match if is_repeat { Ok(Vec::new()) } else { plan() } {
            Ok(tasks) => (tasks, Ok(Vec::new())),
            Err(error) => (Vec::new(), Err(error)),
        };
        Open { step, unfinished: waiting.len(), waiting, parcels }
    }

    /// The reply to a step whose tasks are done.
    fn close(
        &self,
        state: &mut State,
        Open { step, parcels, .. }: Open,
        source: &dyn StepSource,
    ) -> Result<Reply, InputError> {
        let mut parcels = parcels?;
        if let Some((_, reply)) = state.last.as_ref().filter(|(number, _)| *number == step.number) {
            return Ok(reply.clone());
        }
        let game = self.root.game();
        let mut reply = match &state.shard {
            Some(shard) => shard.reply(&step, |used| self.table.room_outside(used)),
            None => {
                let cell = |(place, &key): (usize, &u128)| {
                    Some((place as u32, self.tablebases.find(&game, &self.table, key)?.0))
                };
                Reply {
                    cells: step.keys.iter().enumerate().filter_map(cell).collect(),
                    ..Reply::default()
                }
            }
        };
        if step.action == Action::Keep {
            let finished =
                state.shard.take().and_then(Arc::into_inner).and_then(Shard::into_tablebase);
            finished
                .into_iter()
                .for_each(|tablebase| self.tablebases.keep(&game, &self.table, tablebase));
        }
        parcels.extend(source.forward(std::mem::take(&mut reply.parcels), true));
        reply.parcels = parcels;
        state.last = Some((step.number, reply.clone()));
        Ok(reply)
    }
}

/// The threads of one pool, while they work for an analysis.
pub struct Analyser {
    group: ThreadGroup,
    holder: Arc<ShardHolder>,
    source: Arc<dyn StepSource>,
}

impl Analyser {
    /// The threads of `group` take their steps from `source`.
    pub fn new(group: ThreadGroup, holder: Arc<ShardHolder>, source: Arc<dyn StepSource>) -> Self {
        Self { group, holder, source }
    }

    /// Takes note of a task that is `done`, and gives the next with its shard and its round. Where a
    /// step has no task left, it replies and starts the next.
    fn next_task(&self, done: Option<Result<Done, InputError>>) -> Option<(Task, Arc<Shard>, u32)> {
        let state = &mut *lock(&self.holder.state);
        self.group.host().touch(SharedLine::Lock { steps: 1 });
        if let Some((done, open)) = done.zip(state.open.as_mut()) {
            open.unfinished -= 1;
            match (done, &mut open.parcels) {
                (Ok(mut done), Ok(parcels)) => parcels.append(&mut done.parcels),
                (Err(error), parcels) => *parcels = Err(error),
                (Ok(_), Err(_)) => {}
            }
        }
        while !self.group.is_closed() {
            match state.open.take_if(|open| open.unfinished == 0) {
                Some(open) => {
                    self.source.finish(&self.group, self.holder.close(state, open, &*self.source))
                }
                None if state.open.is_some() => {
                    let open = state.open.as_mut()?;
                    return Some((open.waiting.pop()?, state.shard.clone()?, open.step.round));
                }
                None => {
                    let open = self.holder.open(
                        state,
                        self.source.take(&self.group)?,
                        self.group.threads(),
                    );
                    self.group.wake(open.unfinished.saturating_sub(1));
                    state.open = Some(open);
                }
            }
        }
        None
    }
}

impl Workload for Analyser {
    fn group(&self) -> &ThreadGroup {
        &self.group
    }

    fn work(&self, thread: usize) -> ThreadStats {
        let (mut context, mut done) = (ThreadContext::new(&self.group, thread, 0), None);
        while let Some((task, shard, round)) = context.next_work(|_| self.next_task(done.take())) {
            let result = shard.run(task, round);
            drop(shard);
            // A task that plays no move counts as one node, which shows that the worker is alive.
            let (nodes, seen) =
                result.as_ref().map_or((1, 0), |done| (done.played.max(1), done.seen));
            context.nodes += nodes;
            context.catch_up();
            context.host().charge(Charge::Lookups(seen));
            context.publish_nodes();
            self.source.count(&self.group, nodes);
            done =
                Some(result.map(|done| Done {
                    parcels: self.source.forward(done.parcels, false),
                    ..done
                }));
        }
        context.finish()
    }
}
