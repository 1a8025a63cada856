//! Making the tree's nodes as they are needed, and dropping them when they are not.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use manyply_common::{Interval, Window};
use manyply_search::Contradiction;
use manyply_search::alphabeta::{Cost, NodeState, NodeType, RootSearch};

use super::bounds::{RootMove, Tree, node_limit};
use super::node::{Edge, Identity, Node, NodeCost};
use super::node_id::NodeId;

/// What making a node costs, in steps.
const NODE_STEPS: u64 = 150;

impl Tree {
    /// Makes the node of a root move.
    pub(super) fn root_child(
        &mut self,
        index: u16,
        root: &RootSearch,
    ) -> Result<NodeId, Contradiction> {
        let hint = root.hint(index);
        let id = self.node_at(self.view.child(&self.view.root(), index), vec![index], u64::MAX)?;
        if !hint.is_empty() {
            self[id].hint = hint.to_vec();
        }
        self.roots[usize::from(index)] =
            Some(RootMove { node: id, spent: 0, bounds: Interval::ANY, has_line: false });
        Ok(id)
    }

    /// Turns a leaf into an inner node.
    pub(super) fn expand(&mut self, id: NodeId) -> Result<(), Contradiction> {
        let node = &self[id];
        let mut moves = self.view.moves(&node.state, node.depth);
        if let Some(place) = moves.iter().position(|index| Some(index) == node.hint.first()) {
            moves[..=place].rotate_right(1);
        }
        self.steps += NODE_STEPS + 8 * moves.len() as u64;
        self[id].edges = moves.into_iter().map(|index| Edge { index, child: None }).collect();
        self.touch(id);
        if self[id].cost.divided || !self[id].cost.line_nodes.is_empty() {
            // The children that the job had finished are in the table, and show what kind of node this is.
            for place in 0..self[id].edges.len() {
                self.child(id, place, false)?;
            }
        }
        Ok(())
    }

    /// Makes the child at `place` among a node's edges. It is `alone` if no sibling is likely to be needed.
    pub(super) fn child(
        &mut self,
        parent: NodeId,
        place: usize,
        alone: bool,
    ) -> Result<NodeId, Contradiction> {
        let node = &self[parent];
        let index = node.edges[place].index;
        let follows = node.hint.first() == Some(&index);
        let hint = if follows { node.hint[1..].to_vec() } else { Vec::new() };
        let spent_below = node.cost.line_nodes.split_first().filter(|_| follows);
        let spent_below = spent_below.map(|(&first, rest)| (first, rest.to_vec()));
        let share = node.cost.estimate / if alone { 1 } else { node.edges.len() as u64 };
        let worker = node.cost.worker;
        let path = [&node.path[..], &[index]].concat();
        let id = self.node_at(self.view.child(&node.state, index), path, node.cost.estimate)?;

        let child = &mut self[id];
        child.parents.push(parent);
        if !hint.is_empty() {
            child.hint = hint;
        }
        child.cost.worker = child.cost.worker.or(worker);
        if child.cost.estimate == 0 {
            child.cost.estimate = share;
        }
        if let Some((spent, below)) = spent_below {
            (child.cost.estimate, child.cost.worker) =
                (child.cost.estimate.max(spent.saturating_mul(2)), worker);
            child.cost.line_nodes = below;
        }
        self[parent].edges[place].child = Some(id);
        self.reduce(parent)?;
        Ok(id)
    }

    /// The node for a state: that of a transposition, or a new one.
    fn node_at(
        &mut self,
        state: NodeState,
        path: Vec<u16>,
        parents_estimate: u64,
    ) -> Result<NodeId, Contradiction> {
        self.steps += NODE_STEPS;
        let (position, ply) = (&state.position, path.len() as u8);
        let clock = position.clock().map(|clock| clock.plies);
        let mut identity = Identity { key: position.key(), ply, repeats: state.repeats, clock };
        if let Some(&id) = self.by_identity.get(&identity) {
            // Equal keys promise equal values, but not the same moves.
            let text = position.text();
            if self[id].state.position.text() == text {
                return Ok(id);
            }
            identity.key ^=
                u128::from(BuildHasherDefault::<DefaultHasher>::default().hash_one(&text)) << 64
                    | 1;
            if let Some(&id) = self
                .by_identity
                .get(&identity)
                .filter(|&&id| self[id].state.position.text() == text)
            {
                return Ok(id);
            }
        }

        let depth = self.depth - ply;
        let known = self.view.known_value(&state, depth)?;
        let previous = self.previous.get(&identity);
        let earlier_cost =
            previous.map(|previous| Cost { nodes: previous.spent, plies_short: 1 }).or(known.cost);
        let node = Node {
            identity,
            state,
            path,
            depth,
            hint: previous.and_then(|previous| previous.best).into_iter().collect(),
            parents: Vec::new(),
            edges: Vec::new(),
            bounds: known.bounds,
            line: known.is_over.then(Vec::new),
            window: Window::FULL,
            node_type: NodeType::Pv,
            cost: NodeCost {
                estimate: earlier_cost
                    .map_or(0, |cost| extrapolate(cost, self.growth, parents_estimate)),
                worker: previous.and_then(|previous| previous.worker),
                needed_all: previous.is_some_and(|previous| previous.needed_all),
                ..NodeCost::default()
            },
            asked: Vec::new(),
            query: None,
            child_queries: Vec::new(),
        };
        let id = self.free.pop().unwrap_or_else(|| {
            self.nodes.push(None);
            NodeId(self.nodes.len() - 1)
        });
        self.nodes[id.0] = Some(node);
        self.by_identity.insert(identity, id);
        Ok(id)
    }

    /// Once the tree is large, keeps only the nodes that have a query, their children,
    /// the root moves and the `leased` nodes. The table remembers the best of the rest.
    pub fn collect(&mut self, leased: impl Iterator<Item = NodeId>) {
        if self.nodes.len() - self.free.len() <= self.limit {
            return;
        }
        let mut keep = vec![false; self.nodes.len()];
        let mut open = keep.clone();
        leased
            .chain(self.roots.iter().flatten().map(|root| root.node))
            .for_each(|id| keep[id.0] = true);
        for (slot, node) in self.nodes.iter().enumerate() {
            if let Some(node) = node.as_ref().filter(|node| node.query.is_some()) {
                (keep[slot], open[slot]) = (true, true);
                node.edges.iter().filter_map(|edge| edge.child).for_each(|id| keep[id.0] = true);
            }
        }
        for (slot, entry) in self.nodes.iter_mut().enumerate() {
            if entry.take_if(|_| !keep[slot]).is_some() {
                self.free.push(NodeId(slot));
            } else if let Some(node) = entry {
                node.parents.retain(|parent| open[parent.0]);
                if !open[slot] {
                    node.edges = Vec::new();
                }
            }
        }
        self.by_identity.retain(|_, id| keep[id.0]);
        self.agenda.touched.retain(|(_, id)| keep[id.0]);
        self.steps += 8 * self.nodes.len() as u64;
        self.limit = node_limit(self.roots.len()).max(2 * (self.nodes.len() - self.free.len()));
    }
}

/// What a node should cost, from the cost of a shallower search of it.
///
/// Too low a guess costs one job that is called back. Too high a guess is inherited, and has the
/// manager expand thousands of trivial nodes. `growth` is one ply's, and noisy, so an older cost
/// is grown by two plies at most, and is not trusted beyond the parent's.
fn extrapolate(
    Cost { nodes, plies_short: plies }: Cost,
    growth: f64,
    parents_estimate: u64,
) -> u64 {
    let grown = (nodes as f64 * growth.powi(plies.min(2).into())) as u64;
    if plies > 1 { grown.min(parents_estimate) } else { grown }
}

#[cfg(test)]
mod tests {
    use super::{Cost, extrapolate};

    #[test]
    fn an_old_cost_is_not_compounded_or_trusted_beyond_the_parents() {
        let cost = |plies_short| Cost { nodes: 100, plies_short };
        assert_eq!(extrapolate(cost(0), 3.0, 50), 100);
        assert_eq!(extrapolate(cost(1), 3.0, 50), 300);
        assert_eq!(extrapolate(cost(17), 3.0, u64::MAX), 900);
        assert_eq!(extrapolate(cost(2), 3.0, 500), 500);
    }
}
