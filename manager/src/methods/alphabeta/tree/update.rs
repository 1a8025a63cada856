//! Keeps the queries of the nodes, and with them the agenda, up to date.
//!
//! A result touches its node and the ancestors whose bounds it changes. Only those work out again
//! what their children are asked, and only a query that differs from before goes further down. So a
//! result costs as much as it changes, however large the tree is.

use std::collections::BTreeMap;
use std::mem;

use manyply_search::Tuning;

use super::bounds::Tree;
use super::children::child_queries;
use super::node_id::NodeId;
use super::query::Query;

/// What adding or withdrawing a query costs, in steps.
const QUERY_STEPS: u64 = 2;

impl Tree {
    /// The node that a query is about, if it has been made.
    pub(super) fn node_of(&self, query: Query) -> Option<NodeId> {
        match query.parent {
            Some(parent) => self[parent].edges[query.place].child,
            None => self.roots[query.place].map(|root| root.node),
        }
    }

    /// Replaces what the root moves are asked.
    pub(super) fn ask_root_moves(&mut self, mut queries: Vec<Query>) {
        let old = mem::take(&mut self.agenda.root_queries);
        self.replace_queries(&old, &mut queries);
        self.agenda.root_queries = queries;
    }

    /// Whether some root move has the answer to its query.
    pub(super) fn has_root_answer(&self) -> bool {
        let is_answered =
            |&query: &Query| self.node_of(query).is_some_and(|id| self[id].answers(query.window));
        self.agenda.root_queries.iter().any(is_answered)
    }

    /// Hands a query of the frontier to its node, which has just been made.
    pub(super) fn pass_to_new_node(&mut self, query: Query) {
        self.agenda.remove(query);
        self.ask(query);
    }

    /// Brings the queries into line with the touched nodes. Parents come first, so a node is looked
    /// at once, when all that it is asked is settled.
    pub(super) fn update_agenda(&mut self, tuning: &Tuning) {
        while let Some((_, id)) = self.agenda.touched.pop_first() {
            let query = self[id].most_urgent_query();
            self.steps += QUERY_STEPS;
            if let Some(old) = mem::replace(&mut self[id].query, query) {
                self.agenda.remove(old);
            }
            let mut below = Vec::new();
            if let Some(query) = query {
                (self[id].window, self[id].node_type) = (query.window, query.node_type);
                if self[id].edges.is_empty() {
                    self.agenda.insert(query);
                } else {
                    self.steps += 2 * self[id].edges.len() as u64;
                    below = child_queries(self, tuning, id, query);
                }
            }
            let old = mem::take(&mut self[id].child_queries);
            self.replace_queries(&old, &mut below);
            self[id].child_queries = below;
        }
    }

    /// Withdraws the `old` queries of one node's moves, and asks the `new`, where they differ.
    fn replace_queries(&mut self, old: &[Query], new: &mut [Query]) {
        new.sort_unstable_by_key(|query| query.place);
        self.steps += new.len() as u64;
        let lacks = |queries: &[Query], query: &Query| {
            let found = queries.binary_search_by_key(&query.place, |other| other.place);
            !found.is_ok_and(|found| queries[found] == *query)
        };
        old.iter().filter(|query| lacks(new, query)).for_each(|&query| self.withdraw(query));
        new.iter().filter(|query| lacks(old, query)).for_each(|&query| self.ask(query));
    }

    fn ask(&mut self, query: Query) {
        self.steps += QUERY_STEPS;
        let Some(id) = self.node_of(query) else { return self.agenda.insert(query) };
        self[id].asked.push(query);
        self.touch(id);
    }

    fn withdraw(&mut self, query: Query) {
        self.steps += QUERY_STEPS;
        let Some(id) = self.node_of(query) else { return self.agenda.remove(query) };
        self[id].asked.retain(|&other| other != query);
        self.touch(id);
    }

    /// Panics unless every node that is not touched has the queries that a walk of the whole tree
    /// would give it, and the frontier has those of the leaves and of the nodes not made.
    pub fn check_agenda(&self, tuning: &Tuning) {
        let mut standing = self.agenda.root_queries.clone();
        let (mut frontier, mut handed_over) = (BTreeMap::new(), 0);
        for (slot, node) in self.nodes.iter().enumerate() {
            let (id, Some(node)) = (NodeId(slot), node) else { continue };
            standing.extend(&node.child_queries);
            handed_over += node.asked.len();
            frontier
                .extend(node.query.filter(|_| node.edges.is_empty()).map(|q| (q.priority(), q)));
            if !self.agenda.touched.contains(&(node.path.len(), id)) {
                assert_eq!(node.query, node.most_urgent_query());
                let inner = node.query.filter(|_| !node.edges.is_empty());
                let mut below = inner.map_or(Vec::new(), |q| child_queries(self, tuning, id, q));
                below.sort_unstable_by_key(|query| query.place);
                assert_eq!(node.child_queries, below);
            }
        }
        for query in standing {
            match self.node_of(query) {
                Some(id) => {
                    assert!(self[id].asked.contains(&query), "a query did not reach its node");
                    handed_over -= 1;
                }
                None => drop(frontier.insert(query.priority(), query)),
            }
        }
        assert_eq!(handed_over, 0, "a node has a query that was withdrawn");
        assert_eq!(frontier, self.agenda.frontier);
    }
}
