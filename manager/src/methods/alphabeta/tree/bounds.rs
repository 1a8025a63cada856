//! The tree's nodes, and the bounds that results prove about them.

use std::collections::HashMap;

use manyply_common::Interval;
use manyply_search::alphabeta::{NodeType, RootResult, TableView};
use manyply_search::solve::OpenMove;
use manyply_search::{Contradiction, SHARED_ENTRY_BYTES};

use super::agenda::Agenda;
use super::node::{Edge, Identity, Node};
use super::node_id::NodeId;
use crate::scheduler::WorkerId;

/// Past this many nodes, those that are no longer in use are dropped. Each holds a position, and
/// the positions of a game with hundreds of moves take kilobytes.
pub(super) fn node_limit(root_moves: usize) -> usize {
    ((1 << 20) / root_moves.max(1)).clamp(1 << 10, 1 << 14)
}

/// The node of a root move, and what the root search has been told of it.
#[derive(Clone, Copy)]
pub(super) struct RootMove {
    pub node: NodeId,
    pub spent: u64,
    pub bounds: Interval,
    pub has_line: bool,
}

/// What was learnt about a node in the previous iteration of deepening.
#[derive(Clone, Debug)]
pub(super) struct PreviousIteration {
    pub spent: u64,
    pub best: Option<u16>,
    pub worker: Option<WorkerId>,
    pub needed_all: bool,
}

pub(crate) struct Tree {
    pub(super) view: TableView,
    pub(super) pruning: bool,
    /// The depth of the root.
    pub(super) depth: u8,
    /// A slot is empty once its node is dropped.
    pub(super) nodes: Vec<Option<Node>>,
    pub(super) free: Vec<NodeId>,
    /// How many nodes there may be before the next collection.
    pub(super) limit: usize,
    pub(super) by_identity: HashMap<Identity, NodeId>,
    pub(super) roots: Vec<Option<RootMove>>,
    pub(super) previous: HashMap<Identity, PreviousIteration>,
    /// How much more a node costs than at the depth before.
    pub(super) growth: f64,
    pub(super) agenda: Agenda,
    /// Results of inner nodes, for the workers' tables.
    pub shared: Vec<u8>,
    /// Those also say, for a journal, which move each inner node is in.
    pub bookmarks: bool,
    /// A measure of the work done here: one for each edge looked at, more for each node made.
    pub steps: u64,
}

impl std::ops::Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        self.nodes[id.0].as_ref().expect("a node in use")
    }
}

impl std::ops::IndexMut<NodeId> for Tree {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        self.nodes[id.0].as_mut().expect("a node in use")
    }
}

impl Tree {
    pub fn new(view: TableView, pruning: bool) -> Self {
        Self {
            limit: node_limit(view.root().position.move_count()),
            view,
            pruning,
            depth: 0,
            nodes: Vec::new(),
            free: Vec::new(),
            by_identity: HashMap::new(),
            roots: Vec::new(),
            previous: HashMap::new(),
            growth: 1.0,
            agenda: Agenda::default(),
            shared: Vec::new(),
            bookmarks: false,
            steps: 0,
        }
    }

    pub fn depth(&self) -> u8 {
        self.depth
    }

    /// Takes in table entries, which give new nodes their bounds, best moves and costs.
    pub fn absorb(&mut self, entries: &[u8]) -> Result<(), Contradiction> {
        self.steps += (4 * entries.len() / SHARED_ENTRY_BYTES) as u64;
        Ok(self.view.table().absorb(entries)?)
    }

    /// Starts again at another depth, where nodes should cost `growth` times as much. Every
    /// [`NodeId`] is then void.
    pub fn restart(&mut self, depth: u8, growth: f64) {
        let previous = |node: &Node| PreviousIteration {
            spent: node.cost.spent,
            best: self.best_edge(node).map(|edge| edge.index),
            worker: node.cost.worker,
            needed_all: node.bounds.upper <= node.window.alpha || node.line.is_some(),
        };
        let searched = self.nodes.iter().flatten().filter(|node| node.cost.spent > 0);
        self.previous = searched.map(|node| (node.identity, previous(node))).collect();
        self.steps += 4 * self.nodes.len() as u64;
        (self.depth, self.growth) = (depth, growth);
        (self.nodes, self.free, self.by_identity, self.agenda) = Default::default();
        self.roots = vec![None; self.view.root().position.move_count()];
        self.view.table().age();
    }

    /// Takes in what a job proved about its node, and the line where that is exact.
    pub fn record(
        &mut self,
        id: NodeId,
        bounds: Interval,
        line: Vec<u16>,
    ) -> Result<(), Contradiction> {
        self.tighten(id, bounds, bounds.exact().map(|_| line))
    }

    /// Notes what a job cost, finished or not.
    pub fn charge(
        &mut self,
        id: NodeId,
        worker: WorkerId,
        nodes: u64,
    ) -> Result<(), Contradiction> {
        self[id].cost.estimate = nodes;
        let mut next = Some(id);
        while let Some(id) = next {
            let node = &mut self[id];
            node.cost.spent = node.cost.spent.saturating_add(nodes);
            // An inner node follows the worker that has done the most of it.
            if nodes >= node.cost.spent / 2 {
                node.cost.worker = Some(worker);
            }
            next = node.parents.first().copied();
            let has_doubled =
                node.cost.spent.checked_ilog2() > (node.cost.spent - nodes).checked_ilog2();
            if let Some(parent) = next.filter(|_| self.bookmarks && has_doubled) {
                self.bookmark(parent)?;
            }
        }
        Ok(())
    }

    /// Makes a search that is resumed go first to the open move with the most work below it.
    fn bookmark(&mut self, id: NodeId) -> Result<(), Contradiction> {
        let (node, mut shared) = (&self[id], Vec::new());
        let open = node.edges.iter().filter(|&&edge| self.value(edge).upper > node.window.alpha);
        let costliest =
            open.filter_map(|edge| Some((self[edge.child?].cost.spent, edge.index))).max();
        if let Some((nodes, index)) = costliest.filter(|_| !node.answers(node.window)) {
            self.view.store(
                &node.state,
                node.depth,
                node.bounds,
                Some(index),
                nodes,
                &mut shared,
            )?;
            self.shared.append(&mut shared);
        }
        Ok(())
    }

    /// Marks a node whose job turned out large, with the line it was in and the cost below each move.
    pub fn divide(&mut self, id: NodeId, line: Vec<u16>, line_nodes: Vec<u64>) {
        let node = &mut self[id];
        if !line.is_empty() {
            node.hint = line;
        }
        (node.cost.estimate, node.cost.divided, node.cost.line_nodes) =
            (node.cost.estimate.saturating_mul(2), true, line_nodes);
    }

    /// Has a leaf expanded when its turn comes, whatever its size.
    pub fn open(&mut self, id: NodeId) {
        self[id].cost.divided = true;
    }

    /// What has changed for the root moves since the last call.
    pub fn take_root_results(&mut self) -> Vec<RootResult> {
        let mut results = Vec::new();
        for index in 0..self.roots.len() {
            let Some(told) = self.roots[index] else { continue };
            let node = &self[told.node];
            let (spent, bounds, has_line) = (node.cost.spent, node.bounds, node.line.is_some());
            if (bounds, has_line) != (told.bounds, told.has_line) {
                results.push(RootResult {
                    index: index as u16,
                    depth: self.depth,
                    bounds: bounds.for_parent(),
                    line: node.line.clone(),
                    nodes: spent - told.spent,
                });
                self.roots[index] = Some(RootMove { spent, bounds, has_line, ..told });
            }
        }
        results
    }

    /// The line of the eldest open moves, as far as the tree goes.
    pub fn open_line(&self) -> Vec<OpenMove> {
        let is_open = |id: NodeId| self[id].query.is_some() && !self[id].answers(self[id].window);
        let roots = self.roots.iter().flatten().map(|root| root.node).filter(|&id| is_open(id));
        let Some(mut node) = roots.map(|id| &self[id]).max_by_key(|node| node.cost.spent) else {
            return Vec::new();
        };
        let may_cut_off = node.node_type == NodeType::All;
        let mut line = vec![OpenMove { index: node.path[0], done: 0, of: 0, may_cut_off }];
        while let Some((index, child)) = node
            .edges
            .iter()
            .find_map(|edge| Some((edge.index, edge.child.filter(|&id| is_open(id))?)))
        {
            let done = node
                .edges
                .iter()
                .filter(|&&edge| self.value(edge).upper <= node.window.alpha)
                .count();
            let may_cut_off = node.node_type == NodeType::Cut && done < 2;
            line.push(OpenMove { index, done, of: node.edges.len(), may_cut_off });
            node = &self[child];
        }
        line
    }

    /// Panics unless parents and children know each other, and each node's bounds are a proper
    /// interval within what its children prove.
    pub fn check_invariants(&self) {
        for (slot, node) in self.nodes.iter().enumerate() {
            let (id, Some(node)) = (NodeId(slot), node) else { continue };
            assert!(node.bounds.lower <= node.bounds.upper);
            assert!(node.line.is_none() || node.bounds.exact().is_some(), "a line with no value");
            assert_eq!(node.path.len() + usize::from(node.depth), self.depth.into());
            let mut children = node.edges.iter().filter_map(|edge| edge.child);
            assert!(children.all(|child| self[child].parents.contains(&id)));
            let has_edge =
                |&parent: &NodeId| self[parent].edges.iter().any(|edge| edge.child == Some(id));
            assert!(node.parents.iter().all(has_edge));
            if let Some(derived) = self.bounds_from_children(node) {
                assert_eq!(
                    node.bounds.intersect(derived),
                    Some(node.bounds),
                    "a result was not passed up"
                );
            }
        }
    }

    /// What the moves of an inner node prove about it.
    fn bounds_from_children(&self, node: &Node) -> Option<Interval> {
        let values = node.edges.iter().map(|&edge| self.value(edge));
        values.reduce(|a, b| Interval::new(a.lower.max(b.lower), a.upper.max(b.upper)))
    }

    /// The bounds of a move, for the side that plays it.
    pub(super) fn value(&self, edge: Edge) -> Interval {
        edge.child.map_or(Interval::ANY, |child| self[child].bounds).for_parent()
    }

    /// The move with the highest lower bound, if that is above the node's alpha.
    fn best_edge(&self, node: &Node) -> Option<Edge> {
        let best = node.edges.iter().rev().copied().max_by_key(|&edge| self.value(edge).lower)?;
        (self.value(best).lower > node.window.alpha).then_some(best)
    }

    /// Has the agenda's next update look at a node again.
    pub(super) fn touch(&mut self, id: NodeId) {
        self.agenda.touched.insert((self[id].path.len(), id));
    }

    /// Merges new bounds into a node's, and passes any change up to its parents.
    fn tighten(
        &mut self,
        id: NodeId,
        new: Interval,
        line: Option<Vec<u16>>,
    ) -> Result<(), Contradiction> {
        let (root_depth, node) = (self.depth, &mut self[id]);
        let (known, was_answered) = (node.bounds, node.answers(node.window));
        node.bounds = known.intersect(new).ok_or_else(|| Contradiction {
            place: format!("the position {} at depth {root_depth}", node.state.position.text()),
            known,
            new,
        })?;
        let gains_line = node.line.is_none() && line.is_some();
        if gains_line {
            node.line = line;
        } else if node.bounds == known {
            return Ok(());
        }
        let is_answered = !was_answered && node.answers(node.window);
        self.touch(id);
        let node = &self[id];
        if is_answered && !node.edges.is_empty() {
            let (best, mut shared) = (self.best_edge(node).map(|edge| edge.index), Vec::new());
            self.view.store(
                &node.state,
                node.depth,
                node.bounds,
                best,
                node.cost.spent,
                &mut shared,
            )?;
            self.shared.append(&mut shared);
        }
        self[id].parents.clone().into_iter().try_for_each(|parent| self.reduce(parent))
    }

    /// Derives an inner node's bounds from its children's.
    pub(super) fn reduce(&mut self, id: NodeId) -> Result<(), Contradiction> {
        self.steps += self[id].edges.len() as u64;
        self.touch(id);
        let node = &self[id];
        let Some(bounds) = self.bounds_from_children(node) else { return Ok(()) };
        let value = bounds.intersect(node.bounds).and_then(Interval::exact);
        let line_through = |edge: &Edge| {
            let below =
                self[edge.child?].line.as_deref().filter(|_| self.value(*edge).exact() == value)?;
            Some([&[edge.index], below].concat())
        };
        let line = value.and_then(|_| node.edges.iter().find_map(line_through));
        self.tighten(id, bounds, line)
    }
}
