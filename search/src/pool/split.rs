//! A node whose remaining moves any thread may take.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use manyply_common::{Score, Switch, Switches, Window};

use super::doubt::{doubt, rank};
use super::{Expect, Order, lock};

/// Ties work to the job or split point that wants it, as that stood when the work began.
#[derive(Clone)]
pub(crate) enum Link {
    Job(Arc<Order>, u32),
    /// With the version, and the index of the move.
    Split(Arc<SplitPoint>, u32, usize),
}

impl Link {
    /// Whether a cutoff, a cancel or a better bound has come anywhere above. It stays so for good.
    pub fn is_stale(&self) -> bool {
        let mut link = self;
        loop {
            match link {
                Self::Job(order, version) => {
                    return order.version.load(Ordering::Acquire) != *version;
                }
                Self::Split(split, version, _)
                    if split.version.load(Ordering::Acquire) != *version =>
                {
                    return true;
                }
                Self::Split(split, ..) => link = &split.parent,
            }
        }
    }

    /// The split points above, nearest first.
    pub fn splits(&self) -> impl Iterator<Item = &Arc<SplitPoint>> {
        self.line().map(|(split, _)| split)
    }

    /// The same, each with the index of the move that leads here.
    fn line(&self) -> impl Iterator<Item = (&Arc<SplitPoint>, usize)> {
        fn step(link: &Link) -> Option<(&Arc<SplitPoint>, usize)> {
            if let Link::Split(split, _, index) = link { Some((split, *index)) } else { None }
        }
        std::iter::successors(step(self), |(below, _)| step(&below.parent))
    }
}

/// How a node stands when it is split.
pub(crate) struct Terms {
    pub depth: u8,
    pub expect: Expect,
    /// With alpha as the finished moves have raised it.
    pub window: Window,
    /// A score this high ends the node.
    pub cutoff: Score,
    pub best: Score,
    /// The moves before this one are finished.
    pub tried: usize,
    pub moves: usize,
    /// With strided dealing, the number of threads.
    pub stride: Option<usize>,
    pub switches: Switches,
}

/// One move of a split point, as it was dealt.
#[derive(Clone, Copy)]
pub(crate) struct Task {
    pub index: usize,
    pub window: Window,
    /// No move has a result yet, so there is no bound to scout against.
    pub first: bool,
    /// It may be put off once, if another thread is in the same position.
    pub deferrable: bool,
    pub version: u32,
}

/// What others must hear about a change to a split point.
#[derive(Clone, Copy, Default)]
pub(crate) struct News {
    /// Running tasks can no longer matter.
    pub cancel: bool,
    /// Running tasks should start again from a better bound.
    pub bound: bool,
    /// The owner has something to do.
    pub for_owner: bool,
    /// The rank has changed.
    pub reranked: bool,
}

/// What the owner finds.
pub(crate) enum Standing {
    /// There is a move for it to take.
    Open,
    /// Others have the last moves.
    Waiting,
    /// The best score, and its move unless that was finished before the split.
    Done(Score, Option<usize>),
    /// Something above is stale.
    Abandoned,
}

struct Deal {
    /// Each move's index, and whether it may still be deferred.
    queue: VecDeque<(u16, bool)>,
    /// The thread and the move's index of each running task.
    running: Vec<(usize, u16)>,
    alpha: Score,
    best: Score,
    best_index: Option<usize>,
    finished: usize,
    nodes: u64,
    abandoned: bool,
}

pub(crate) struct SplitPoint {
    pub parent: Link,
    pub owner: usize,
    pub terms: Terms,
    /// The position and its moves, in the game's own types.
    pub node: Box<dyn Any + Send + Sync>,
    /// Rises with each cutoff or better bound, which makes the running tasks stale.
    version: AtomicU32,
    /// How much a free thread should want to join. It is 0 with no move to take.
    rank: AtomicU32,
    /// The index of the first unfinished move, which the split points below read without the lock.
    eldest: AtomicU16,
    /// The owner is parked until there is work below this point.
    pub owner_waits: AtomicBool,
    deal: Mutex<Deal>,
}

impl SplitPoint {
    pub fn new(parent: Link, owner: usize, terms: Terms, node: Box<dyn Any + Send + Sync>) -> Self {
        let deal = Deal {
            queue: (terms.tried..terms.moves).map(|index| (index as u16, index > 0)).collect(),
            running: Vec::with_capacity(4),
            alpha: terms.window.alpha,
            best: terms.best,
            best_index: None,
            finished: terms.tried,
            nodes: 0,
            abandoned: false,
        };
        let split = Self {
            parent,
            owner,
            terms,
            node,
            version: AtomicU32::new(0),
            rank: AtomicU32::new(0),
            eldest: AtomicU16::new(0),
            owner_waits: AtomicBool::new(false),
            deal: Mutex::new(deal),
        };
        split.rerank(&lock(&split.deal));
        split
    }

    pub fn rank(&self) -> u32 {
        self.rank.load(Ordering::Relaxed)
    }

    /// The threads at work on its moves.
    pub fn helpers(&self, out: &mut Vec<usize>) {
        out.extend(lock(&self.deal).running.iter().map(|&(thread, _)| thread));
    }

    /// What its finished and aborted tasks cost.
    pub fn nodes(&self) -> u64 {
        lock(&self.deal).nodes
    }

    fn place_for(&self, deal: &Deal, thread: usize) -> Option<usize> {
        deal.queue.iter().position(|&(index, _)| {
            self.terms
                .stride
                .is_none_or(|threads| (self.owner + usize::from(index)) % threads == thread)
        })
    }

    pub fn has_move_for(&self, thread: usize) -> bool {
        self.rank() > 0
            && (self.terms.stride.is_none() || self.place_for(&lock(&self.deal), thread).is_some())
    }

    pub fn take(&self, thread: usize) -> Option<(Task, News)> {
        let mut deal = lock(&self.deal);
        let place = self.place_for(&deal, thread)?;
        let (index, deferrable) = deal.queue.remove(place)?;
        deal.running.push((thread, index));
        let task = Task {
            index: index.into(),
            window: Window::new(deal.alpha, self.terms.window.beta),
            first: deal.finished == 0,
            deferrable,
            version: self.version.load(Ordering::Relaxed),
        };
        Some((task, News { reranked: self.rerank(&deal), ..News::default() }))
    }

    /// Takes in a task's fail-soft score. `if_best` runs under the lock where it is the best so far.
    pub fn finish(
        &self,
        thread: usize,
        task: Task,
        score: Score,
        nodes: u64,
        if_best: &mut dyn FnMut(),
    ) -> News {
        let switches = self.terms.switches;
        self.leave(thread, nodes, |deal, news| {
            deal.finished += 1;
            if score <= deal.best || deal.best >= self.terms.cutoff {
                return;
            }
            (deal.best, deal.best_index) = (score, Some(task.index));
            if_best();
            let others = !deal.running.is_empty();
            if score >= self.terms.cutoff {
                deal.queue.clear();
                news.cancel = others && !switches.has(Switch::NoCancel);
            } else if score > deal.alpha && !switches.has(Switch::NoPruning) {
                deal.alpha = score;
                news.bound = others && !switches.has(Switch::NoShareBounds);
            }
        })
    }

    /// Puts an unfinished task back: last if it is `deferred`, else first.
    pub fn give_back(&self, thread: usize, task: Task, nodes: u64, deferred: bool) -> News {
        self.leave(thread, nodes, |deal, _| {
            if deal.abandoned || deal.best >= self.terms.cutoff {
            } else if deferred {
                deal.queue.push_back((task.index as u16, false));
            } else {
                deal.queue.push_front((task.index as u16, task.deferrable));
            }
        })
    }

    /// Ends it with no result, and stops its tasks.
    pub fn abandon(&self) -> News {
        let mut deal = lock(&self.deal);
        deal.abandoned = true;
        deal.queue.clear();
        self.version.fetch_add(1, Ordering::Release);
        News {
            cancel: !deal.running.is_empty(),
            bound: false,
            for_owner: true,
            reranked: self.rerank(&deal),
        }
    }

    pub fn standing(&self) -> Standing {
        let deal = lock(&self.deal);
        let cut = deal.best >= self.terms.cutoff && !self.terms.switches.has(Switch::NoCancel);
        if deal.abandoned {
            Standing::Abandoned
        } else if cut || (deal.queue.is_empty() && deal.running.is_empty()) {
            Standing::Done(deal.best, deal.best_index)
        } else if self.place_for(&deal, self.owner).is_some() {
            Standing::Open
        } else {
            Standing::Waiting
        }
    }

    fn leave(&self, thread: usize, nodes: u64, change: impl FnOnce(&mut Deal, &mut News)) -> News {
        let mut deal = lock(&self.deal);
        let mut news = News::default();
        deal.running.retain(|&(other, _)| other != thread);
        deal.nodes += nodes;
        change(&mut deal, &mut news);
        if news.cancel || news.bound {
            self.version.fetch_add(1, Ordering::Release);
        }
        news.for_owner = news.cancel || deal.running.is_empty() || !deal.queue.is_empty();
        news.reranked = self.rerank(&deal);
        news
    }

    fn doubt(&self, index: usize) -> u32 {
        doubt(self.terms.expect, self.eldest.load(Ordering::Relaxed).into(), index)
    }

    /// Ranks the next move by the doubts of the whole line to it. Returns whether the rank changed.
    fn rerank(&self, deal: &Deal) -> bool {
        let next = deal.queue.front().map(|&(index, _)| index);
        if let Some(eldest) = deal.running.iter().map(|&(_, index)| index).chain(next).min() {
            self.eldest.store(eldest, Ordering::Relaxed);
        }
        let rank = next.map_or(0, |next| {
            // With no task running, the owner is about to take the first move itself.
            let here = self.doubt(usize::from(next) + usize::from(deal.running.is_empty()));
            let above: u32 = self.parent.line().map(|(split, index)| split.doubt(index)).sum();
            rank(self.terms.depth, here + above)
        });
        let changed = self.rank() != rank;
        if changed {
            self.rank.store(rank, Ordering::Relaxed);
        }
        changed
    }
}
