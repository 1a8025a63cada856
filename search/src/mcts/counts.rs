//! How one thread adds to the visits and the rewards of a tree's nodes.
//!
//! Every simulation passes the top of the tree, and threads that all wrote there would wait for the same cache
//! lines. So while a thread keeps coming through a node that has many visits, it holds its own back, and adds
//! them all at once.

use std::sync::atomic::Ordering::Relaxed;

use super::tree::Node;
use crate::runtime::SharedLine;

/// All threads together hold back at most one of so many parts of a node's visits.
const HELD_PARTS: u32 = 4;

/// What a thread has not yet added to one node.
struct Held<'t> {
    node: &'t Node,
    visits: u32,
    reward: u64,
}

impl Held<'_> {
    fn release(&mut self) {
        if self.visits > 0 {
            self.node.reward.fetch_add(std::mem::take(&mut self.reward), Relaxed);
            self.node.visits.fetch_add(std::mem::take(&mut self.visits), Relaxed);
        }
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.release();
    }
}

/// Whatever it holds back is added when it is dropped.
pub(super) struct Counts<'t> {
    threads: u32,
    /// For each ply of the latest descent.
    held: Vec<Held<'t>>,
    /// Its writes to the root and the root moves since this was last emptied, which the simulator charges for.
    pub written: Vec<SharedLine>,
}

impl<'t> Counts<'t> {
    /// For a tree that so many `threads` share.
    pub fn new(threads: usize) -> Self {
        Self { threads: threads as u32, held: Vec::new(), written: Vec::new() }
    }

    /// Counts a visit to `node`, which a descent has come to at this `ply`. Returns its earlier visits.
    #[inline]
    pub fn add_visit(&mut self, ply: usize, node: &'t Node) -> u32 {
        let visits = node.visits.load(Relaxed);
        if self.threads == 1 {
            // A plain addition is much faster than an atomic one.
            node.visits.store(visits.wrapping_add(1), Relaxed);
            return visits;
        }
        if !self.held.get(ply).is_some_and(|held| std::ptr::eq(held.node, node)) {
            self.release_from(ply);
            self.held.push(Held { node, visits: 0, reward: 0 });
        }
        let held = &mut self.held[ply];
        if held.visits < visits / (HELD_PARTS * self.threads) {
            held.visits += 1;
            return visits;
        }
        held.release();
        self.note_write(ply, node);
        node.visits.fetch_add(1, Relaxed)
    }

    /// Adds all that it holds back for this `ply` and those below.
    pub fn release_from(&mut self, ply: usize) {
        while let Some(held) = (self.held.len() > ply).then(|| self.held.pop()).flatten() {
            if held.visits > 0 {
                self.note_write(self.held.len(), held.node);
            }
        }
    }

    fn note_write(&mut self, ply: usize, node: &Node) {
        match ply {
            0 => self.written.push(SharedLine::Root),
            1 => self.written.push(SharedLine::RootMove(node.move_id())),
            _ => {}
        }
    }

    /// Adds the reward for that visit.
    #[inline]
    pub fn add_reward(&mut self, ply: usize, node: &Node, reward: u64) {
        match self.held.get_mut(ply) {
            None => node.reward.store(node.reward.load(Relaxed) + reward, Relaxed),
            Some(held) if held.visits > 0 => held.reward += reward,
            Some(_) => _ = node.reward.fetch_add(reward, Relaxed),
        }
    }
}

#[cfg(test)]
mod tests {
    use manyply_common::Seeded;

    use super::*;

    #[test]
    fn threads_lose_no_count_and_seldom_write_to_the_top() {
        let (root, moves) = (Node::default(), [Node::default(), Node::default()]);
        let descend = |seed| {
            let (mut counts, mut random, mut writes, mut made) =
                (Counts::new(4), Seeded::new(seed), 0, [0; 2]);
            for _ in 0..1000 {
                let index = random.below(2);
                for _ in 0..16 {
                    let path = [&root, &moves[index]].into_iter().enumerate();
                    path.clone().for_each(|(ply, node)| _ = counts.add_visit(ply, node));
                    path.rev().for_each(|(ply, node)| counts.add_reward(ply, node, 3));
                    writes += counts.written.drain(..).count();
                    made[index] += 1;
                }
            }
            assert!(writes < 2000, "{writes}");
            made
        };
        let made = std::thread::scope(|scope| {
            [0, 1, 2, 3]
                .map(|seed| scope.spawn(move || descend(seed)))
                .map(|thread| thread.join().unwrap())
        });
        let [first, second] = [0, 1].map(|index| made.iter().map(|made| made[index]).sum::<u64>());
        for (node, visits) in [(&root, first + second), (&moves[0], first), (&moves[1], second)] {
            assert_eq!((node.statistics().visits, node.statistics().reward), (visits, 3 * visits));
        }
    }
}
