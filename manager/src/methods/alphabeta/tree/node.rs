//! A node of the manager's tree.

use manyply_common::{Interval, Window};
use manyply_search::alphabeta::{NodeState, NodeType};

use super::node_id::NodeId;
use super::query::Query;
use crate::scheduler::{Place, WorkerId};

/// Nodes with one identity have one value, and the same moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Identity {
    pub key: u128,
    pub ply: u8,
    pub repeats: bool,
    pub clock: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub index: u16,
    /// A child is made only once it is needed.
    pub child: Option<NodeId>,
}

/// What a node has cost, and is likely to.
#[derive(Debug, Default)]
pub(crate) struct NodeCost {
    /// The nodes that a job for it is likely to cost.
    pub estimate: u64,
    /// What its jobs, and those below it, have cost.
    pub spent: u64,
    /// The worker whose table knows most about it.
    pub worker: Option<WorkerId>,
    /// In the previous iteration every one of its moves was needed.
    pub needed_all: bool,
    /// Its job turned out large, and was called back.
    pub divided: bool,
    /// What such a job, here or above, had spent below each move of the node's hint.
    pub line_nodes: Vec<u64>,
}

#[derive(Debug)]
pub(crate) struct Node {
    pub(super) identity: Identity,
    pub(super) state: NodeState,
    /// The first path by which it was reached.
    pub path: Vec<u16>,
    pub depth: u8,
    /// The moves to try first: the last principal variation, or the line that a divided job was in.
    pub hint: Vec<u16>,
    pub(super) parents: Vec<NodeId>,
    /// In the order of search. A leaf has none.
    pub(super) edges: Vec<Edge>,
    pub(super) bounds: Interval,
    /// The principal variation, once the value is exact.
    pub(super) line: Option<Vec<u16>>,
    /// The last window asked of it, and the likely result.
    pub window: Window,
    pub node_type: NodeType,
    pub cost: NodeCost,
    /// What its parents ask of it. A transposition has several parents.
    pub(super) asked: Vec<Query>,
    /// The one of those that it was working on at the agenda's last update.
    pub(super) query: Option<Query>,
    /// What its children were then asked for that, by their place.
    pub(super) child_queries: Vec<Query>,
}

impl Node {
    pub fn place(&self) -> Place {
        Place { path: self.path.clone(), depth: self.depth }
    }

    /// Whether it needs no more search for `window`. A value inside it needs its line too.
    pub(super) fn answers(&self, window: Window) -> bool {
        self.bounds.lower >= window.beta || self.bounds.upper <= window.alpha || self.line.is_some()
    }

    /// The query to work on. A transposition answers one at a time.
    pub(super) fn most_urgent_query(&self) -> Option<Query> {
        let open = self.asked.iter().filter(|query| !self.answers(query.window));
        open.copied().min_by_key(Query::priority)
    }
}
