//! The queries that wait for a job, the most urgent first, and the nodes whose queries may be out of date.

use std::collections::{BTreeMap, BTreeSet};

use super::node_id::NodeId;
use super::query::{Priority, Query};

#[derive(Default)]
pub(super) struct Agenda {
    /// What the root moves are asked, by their index.
    pub root_queries: Vec<Query>,
    /// The queries of the leaves, and those whose node is not made yet.
    pub frontier: BTreeMap<Priority, Query>,
    /// The first place at which the frontier has changed since this was last taken.
    pub first_change: Option<Priority>,
    /// The nodes whose bounds, children or queries have changed, each after its ply.
    pub touched: BTreeSet<(usize, NodeId)>,
}

impl Agenda {
    pub fn insert(&mut self, query: Query) {
        self.frontier.insert(query.priority(), query);
        self.note_change(query);
    }

    pub fn remove(&mut self, query: Query) {
        self.frontier.remove(&query.priority());
        self.note_change(query);
    }

    fn note_change(&mut self, query: Query) {
        self.first_change = self.first_change.into_iter().chain([query.priority()]).min();
    }
}
