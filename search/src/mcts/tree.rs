//! The tree, which threads share without a lock. It knows no game: a child's place among its siblings is its move.

use std::collections::VecDeque;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI16, AtomicU16, AtomicU32, AtomicU64, AtomicUsize};

use manyply_common::limits::MAX_MOVES;
use manyply_common::{MOVE_IDS, Score};

use super::summary::{Statistics, Summary, WIN};

/// Memory is taken in chunks of so many nodes, each of which has room for any position's moves.
const CHUNK: usize = MAX_MOVES;
/// The values of [`Node::children`] that give no place.
const LEAF: u32 = 0;
const EXPANDING: u32 = 1;
/// In [`Node::proven`], zero says that nothing is, so a draw has this value.
const DRAWN: i16 = 1;
/// In [`Node::move_id`], it says that the game gives the move for its id, so that the moves need not be listed.
const RECALLED: u16 = 1 << 15;

/// A move, and the position after it. Its statistics are for the side that plays the move.
#[derive(Default)]
pub(super) struct Node {
    /// A simulation counts on its way down, and adds its reward only on its way back. Until then it is a loss,
    /// which sends other threads elsewhere (virtual loss).
    pub visits: AtomicU32,
    /// Two more than the place of its first child.
    children: AtomicU32,
    pub reward: AtomicU64,
    /// The prior and what RAVE has added to it: the playouts in the high half, and their rewards in the low half.
    pub rave: AtomicU64,
    child_count: AtomicU16,
    /// The move's id, with [`RECALLED`].
    move_id: AtomicU16,
    /// The reward that the game has guessed.
    pub prior: AtomicU16,
    proven: AtomicI16,
}

impl Node {
    pub fn set_move(&self, id: u16, is_recalled: bool) {
        self.move_id.store(
            if is_recalled && id < MOVE_IDS { id | RECALLED } else { id.min(MOVE_IDS - 1) },
            Relaxed,
        );
    }

    #[inline]
    pub fn move_id(&self) -> u16 {
        self.move_id.load(Relaxed) & !RECALLED
    }

    #[inline]
    pub fn recalled_id(&self) -> Option<u16> {
        self.move_id.load(Relaxed).checked_sub(RECALLED)
    }

    #[inline]
    pub fn proven(&self) -> Option<Score> {
        match self.proven.load(Relaxed) {
            0 => None,
            DRAWN => Some(Score::DRAW),
            score => Some(Score::new(score.into())),
        }
    }

    pub fn prove(&self, score: Score) {
        self.proven.store(if score == Score::DRAW { DRAWN } else { score.get() as i16 }, Relaxed);
    }

    pub fn statistics(&self) -> Statistics {
        let (reward, visits) = (self.reward.load(Relaxed), self.visits.load(Relaxed).into());
        Statistics { visits, reward: reward.min(visits * WIN), proven: self.proven() }
    }

    pub fn add(&self, more: Statistics) {
        self.visits.fetch_add(more.visits as u32, Relaxed);
        self.reward.fetch_add(more.reward, Relaxed);
        more.proven.into_iter().for_each(|score| self.prove(score));
    }
}

pub(super) struct Tree {
    pub root: Node,
    chunks: Box<[OnceLock<Box<[Node]>>]>,
    /// The place after the last node.
    used: AtomicUsize,
}

impl Tree {
    /// A tree that may grow to about so many bytes, and has room for the root's moves.
    pub fn new(bytes: usize) -> Self {
        let chunks = (bytes / (CHUNK * size_of::<Node>())).clamp(1, u32::MAX as usize / CHUNK - 1);
        Self {
            root: Node::default(),
            chunks: (0..chunks).map(|_| OnceLock::new()).collect(),
            used: AtomicUsize::new(0),
        }
    }

    /// The part of its memory that is free, from 0 to 1.
    pub fn free_share(&self) -> f32 {
        1.0 - self.used.load(Relaxed) as f32 / (self.chunks.len() * CHUNK) as f32
    }

    /// The children of `node`, which a leaf has none of.
    #[inline]
    pub fn children(&self, node: &Node) -> &[Node] {
        match node.children.load(Acquire) {
            LEAF | EXPANDING => &[],
            place => self.nodes(place as usize - 2, node.child_count.load(Relaxed).into()),
        }
    }

    fn nodes(&self, first: usize, count: usize) -> &[Node] {
        let chunk = self.chunks[first / CHUNK]
            .get_or_init(|| (0..CHUNK).map(|_| Node::default()).collect());
        &chunk[first % CHUNK..][..count]
    }

    /// Gives a leaf so many children, which `fill` sets up before any other thread sees them. It does nothing
    /// where another thread is at it, or there is no room.
    pub fn expand(&self, node: &Node, count: usize, fill: impl FnOnce(&[Node])) {
        if node.children.compare_exchange(LEAF, EXPANDING, Relaxed, Relaxed).is_err() {
            return;
        }
        let first_after = |used: usize| {
            if used % CHUNK + count > CHUNK { used.next_multiple_of(CHUNK) } else { used }
        };
        let take =
            |used| Some(first_after(used) + count).filter(|&end| end <= self.chunks.len() * CHUNK);
        if let Ok(first) = self.used.fetch_update(Relaxed, Relaxed, take).map(first_after) {
            fill(self.nodes(first, count));
            node.child_count.store(count as u16, Relaxed);
            node.children.store(first as u32 + 2, Release);
        }
    }

    /// The node at the end of `path`, if the tree has it.
    pub fn find(&self, path: &[u16]) -> Option<&Node> {
        path.iter().try_fold(&self.root, |node, &index| self.children(node).get(usize::from(index)))
    }

    /// The root's moves, and the nodes that have one of so many `parts` of its visits.
    pub fn summary(&self, parts: u32) -> Summary {
        let least = (self.root.visits.load(Relaxed) / parts).max(1);
        let (mut summary, mut open) = (Summary::new(), vec![(&self.root, Vec::new())]);
        while let Some((node, path)) = open.pop() {
            for (index, child) in (0..).zip(self.children(node)) {
                if path.is_empty() || child.visits.load(Relaxed) >= least {
                    let path = [&path[..], &[index]].concat();
                    summary.insert(path.clone(), child.statistics());
                    open.push((child, path));
                }
            }
        }
        summary
    }

    /// Makes this empty tree a copy of what lies below `top` in `other`, down to the nodes of so many visits.
    pub fn copy(&self, other: &Self, top: &Node, least_visits: u32, keeps_proofs: bool) {
        self.root.add(Statistics { proven: None, ..top.statistics() });
        let mut open = VecDeque::from([(top, &self.root)]);
        while let Some((from, to)) = open.pop_front() {
            let children = other.children(from);
            if children.is_empty() || from.visits.load(Relaxed) < least_visits {
                continue;
            }
            self.expand(to, children.len(), |copies| {
                for (child, copy) in children.iter().zip(copies) {
                    let statistics = child.statistics();
                    copy.add(Statistics {
                        proven: statistics.proven.filter(|_| keeps_proofs),
                        ..statistics
                    });
                    copy.prior.store(child.prior.load(Relaxed), Relaxed);
                    copy.rave.store(child.rave.load(Relaxed), Relaxed);
                    copy.move_id.store(child.move_id.load(Relaxed), Relaxed);
                }
            });
            open.extend(children.iter().zip(self.children(to)));
        }
    }
}
