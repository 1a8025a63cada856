//! One thread's simulations: selection, expansion, playout and backup.
//!
//! Only the operations that IEEE 754 fixes to the last bit are used, so a seed gives the same tree on every system.

use std::sync::atomic::Ordering::Relaxed;

use manyply_common::{MOVE_IDS, Score, Seeded};

use super::counts::Counts;
use super::plan::Plan;
use super::summary::{WIN, proven_by};
use super::tree::{Node, Tree};
use super::walker::{Policy, Walker, reward_of};

/// A prior counts as so many playouts.
const PRIOR_PLAYOUTS: u64 = 12;
/// However many playouts RAVE has seen, they count as no more than so many of the move's own.
const RAVE_WEIGHT: f32 = 200.0;
/// Once a node has so many visits, RAVE learns from ever fewer of them. It knows enough by then, and every
/// thread reads those nodes.
const RAVE_VISITS: u32 = 1024;
/// A leaf is expanded after a visit for so many of the root's moves, and later as the tree fills.
const MOVES_PER_VISIT: usize = 12;
/// A choice at a node stands for one more descent for each so many of its visits, up to so many. So few visits
/// hardly change the bounds there, and choosing is most of a simulation's cost.
const VISITS_PER_REPEAT: u32 = 32;
const MOST_REPEATS: u32 = 15;
const DEEPEST: usize = 500;
/// The one of [`Node::rave`] that counts a playout.
const PLAYOUT: u64 = 1 << 32;

pub(super) struct Descent<'a> {
    walker: Box<dyn Walker + 'a>,
    plan: &'a Plan,
    policy: Policy,
    pub random: Seeded,
    /// The visits that a leaf needs in an empty tree.
    least_visits: f32,
    /// The moves of the latest playout.
    played: Vec<u16>,
    /// By the parity of the ply and by move id, the last playout in which that side has played the move.
    seen: Vec<u32>,
    playouts: u32,
    /// The latest choice at each ply.
    choices: Vec<Choice>,
}

#[derive(Clone, Copy, Default)]
struct Choice {
    /// The address of the node at which it was made.
    node: usize,
    index: usize,
    has_draw: bool,
    repeats_left: u32,
}

/// The nodes from the root to a leaf, each with whether its side to move has a move that is a proven draw.
pub(super) type Path<'t> = Vec<(&'t Node, bool)>;

/// A natural logarithm that is right to within 0.06.
fn logarithm(number: u32) -> f32 {
    let power = number.max(1).ilog2();
    (power as f32 + number.max(1) as f32 / (1_u64 << power) as f32 - 1.0) * std::f32::consts::LN_2
}

impl<'a> Descent<'a> {
    pub fn new(mut walker: Box<dyn Walker + 'a>, plan: &'a Plan, random: Seeded) -> Self {
        let (policy, least_visits) =
            (walker.policy(), (2 + walker.list() / MOVES_PER_VISIT) as f32);
        let seen = vec![0; if policy.uses_rave { 2 * usize::from(MOVE_IDS) } else { 0 }];
        Self {
            walker,
            plan,
            policy,
            random,
            least_visits,
            played: Vec::new(),
            seen,
            playouts: 0,
            choices: vec![Choice::default(); DEEPEST + 1],
        }
    }

    /// Gives the root its children, unless it has them, and finds whether they prove it.
    pub fn prepare(&mut self, tree: &Tree) {
        self.walker.restart();
        self.expand(tree, &tree.root);
        self.update_proof(tree, &tree.root);
    }

    /// Selection and expansion: walks down to a leaf, which `path` then ends with, and counts the visit.
    pub fn descend<'t>(&mut self, tree: &'t Tree, path: &mut Path<'t>, counts: &mut Counts<'t>) {
        let mut node = &tree.root;
        self.walker.restart();
        path.clear();
        loop {
            let earlier = counts.add_visit(path.len(), node);
            if tree.children(node).is_empty() && node.proven().is_none() {
                self.visit_leaf(tree, node, if path.len() < DEEPEST { earlier } else { 0 });
            }
            let children =
                if node.proven().is_some() && !path.is_empty() { &[] } else { tree.children(node) };
            let (index, has_draw) = self.choose(node, children, earlier, path.len());
            path.push((node, has_draw));
            let Some(index) = index else {
                if !children.is_empty() {
                    self.update_proof(tree, node);
                }
                return;
            };
            node = &children[index];
            if self.walker.play(index, node.recalled_id()) {
                node.prove(Score::DRAW);
            }
        }
    }

    /// Proves a leaf that has had so many visits where the game knows its outcome, or else may expand it.
    fn visit_leaf(&mut self, tree: &Tree, node: &Node, visits: u32) {
        match self.walker.known_outcome() {
            Some(score) => node.prove(score.for_parent()),
            None if (visits as f32) < self.least_visits => {}
            None if visits as f32 * tree.free_share() * tree.free_share() < self.least_visits => {}
            None => self.expand(tree, node),
        }
    }

    fn expand(&mut self, tree: &Tree, node: &Node) {
        tree.expand(node, self.walker.list(), |children| {
            self.walker.describe(&mut |index, id, is_recalled, prior| {
                let (child, reward) =
                    (&children[index], (prior.clamp(0.0, 1.0) * WIN as f32) as u64);
                child.set_move(id, is_recalled);
                child.prior.store(reward as u16, Relaxed);
                child.rave.store(PRIOR_PLAYOUTS * (PLAYOUT + reward), Relaxed);
            });
        });
    }

    /// The last choice at this `ply` where that still stands, or else a new one.
    fn choose(
        &mut self,
        node: &Node,
        children: &[Node],
        visits: u32,
        ply: usize,
    ) -> (Option<usize>, bool) {
        let (address, place) = (std::ptr::from_ref(node).addr(), ply.min(DEEPEST));
        let last = &mut self.choices[place];
        if last.node == address
            && last.repeats_left > 0
            && children.get(last.index).is_some_and(|child| child.proven().is_none())
        {
            last.repeats_left -= 1;
            return (Some(last.index), last.has_draw);
        }
        let (found, has_draw) = self.select(children, visits, ply == 0);
        if let Some(index) = found {
            self.choices[place] = Choice {
                node: address,
                index,
                has_draw,
                repeats_left: (visits / VISITS_PER_REPEAT).min(MOST_REPEATS),
            };
        }
        (found, has_draw)
    }

    /// The unproven child with the highest upper confidence bound, and whether another is a proven draw.
    fn select(&self, children: &[Node], visits: u32, is_root: bool) -> (Option<usize>, bool) {
        let bias = self.policy.bias / WIN as f32;
        // A prior of a half adds nothing.
        let exploration =
            self.policy.exploration * logarithm(visits).sqrt() - self.policy.bias / 2.0;
        let is_limited = is_root && !self.plan.root_moves.is_empty();
        let (mut best, mut highest, mut has_draw) = (None, f32::MIN, false);
        for (index, child) in children.iter().enumerate() {
            if is_limited && !self.plan.allows(index) {
                continue;
            } else if let Some(score) = child.proven() {
                has_draw |= score == Score::DRAW;
                if score.is_win() {
                    return (None, false);
                }
                continue;
            }
            let (visits, reward) =
                (child.visits.load(Relaxed) as f32, child.reward.load(Relaxed) as i64 as f32);
            let rave = child.rave.load(Relaxed);
            let (rave_visits, rave_reward) =
                ((rave / PLAYOUT) as i64 as f32, (rave % PLAYOUT) as i64 as f32);
            let own_weight = 1.0 + rave_visits * (1.0 / RAVE_WEIGHT);
            let mean = (reward * own_weight + rave_reward)
                / ((visits * own_weight + rave_visits) * WIN as f32);
            let value = mean
                + (exploration + bias * f32::from(child.prior.load(Relaxed)))
                    / (visits + 1.0).sqrt();
            if value > highest {
                (best, highest) = (Some(index), value);
            }
        }
        (best, has_draw)
    }

    /// Proves `node` where its children's proofs say what it is worth.
    fn update_proof(&self, tree: &Tree, node: &Node) {
        let is_root = std::ptr::eq(node, &tree.root);
        let counted = tree
            .children(node)
            .iter()
            .enumerate()
            .filter(|&(index, _)| !is_root || self.plan.allows(index));
        proven_by(counted.map(|(_, child)| child.proven()))
            .into_iter()
            .for_each(|score| node.prove(score.for_parent()));
    }

    /// A playout from the end of `path`. Gives its reward for the side that has moved there, and its plies.
    pub fn play_out(&mut self, path: &Path) -> (u64, u64) {
        self.played.clear();
        let reward = match path[path.len() - 1].0.proven() {
            Some(score) => reward_of(score),
            None => WIN - self.walker.play_out(&mut self.random, &mut self.played),
        };
        (reward, self.played.len() as u64)
    }

    /// Tells the children along `path` of the latest playout, as if each side had played its moves first.
    pub fn update_rave(&mut self, tree: &Tree, path: &Path, mut reward: u64) {
        if !self.policy.uses_rave {
            return;
        }
        self.playouts = self.playouts.wrapping_add(1);
        let slot = |ply: usize, id: u16| 2 * usize::from(id.min(MOVE_IDS - 1)) + ply % 2;
        for (ply, &id) in (path.len() - 1..).zip(&self.played) {
            self.seen[slot(ply, id)] = self.playouts;
        }
        for (ply, &(node, _)) in path.iter().enumerate().rev() {
            reward = WIN - reward;
            if self.playouts.is_multiple_of(1 + node.visits.load(Relaxed) / RAVE_VISITS) {
                for child in tree.children(node) {
                    let is_seen = self.seen[slot(ply, child.move_id())] == self.playouts;
                    // An update that another thread overwrites is only one playout lost.
                    child.rave.store(
                        child.rave.load(Relaxed) + u64::from(is_seen) * (PLAYOUT + reward),
                        Relaxed,
                    );
                }
            }
            self.seen[slot(ply + 1, node.move_id())] = if ply > 0 { self.playouts } else { 0 };
        }
    }

    /// Backup: adds a playout's `reward` along `path`, and passes on any new proof.
    pub fn back_up(&self, tree: &Tree, path: &Path, mut reward: u64, counts: &mut Counts) {
        let mut is_proven = false;
        for (ply, &(node, has_draw)) in path.iter().enumerate().rev() {
            if is_proven {
                self.update_proof(tree, node);
            }
            is_proven = node.proven().is_some();
            // A side that can force a draw need not put up with less.
            reward = if has_draw { reward.min(WIN / 2) } else { reward };
            counts.add_reward(ply, node, reward);
            reward = WIN - reward;
        }
    }
}
