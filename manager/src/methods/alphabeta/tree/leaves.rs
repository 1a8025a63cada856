//! Takes the leaves that should be searched now from the top of the agenda, and grows the tree there.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Included, Unbounded};

use manyply_search::Contradiction;
use manyply_search::alphabeta::{RootQuery, RootSearch};

use super::bounds::Tree;
use super::children::all_node_speculation;
use super::node::Node;
use super::node_id::NodeId;
use super::query::{MAX_SPECULATION, Priority, Query, SearchOrder};
use crate::scheduler::{Context, JobId};

/// A leaf that is wanted, with the window that its node now has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LeafQuery {
    pub node: NodeId,
    /// It is 0 where sequential search would ask it too.
    pub speculation: u8,
    /// The job that is answering it.
    pub job: Option<JobId>,
}

/// Which leaves are expanded for their size.
#[derive(Clone, Copy)]
pub(crate) struct Expansion {
    /// The leaf should cost more nodes than this.
    pub above_nodes: u64,
    /// Its average move should cost at least this many.
    pub least_child_nodes: u64,
}

/// How many leaves to look for, and how large they may be.
pub(crate) struct LeafLimits<'a> {
    pub context: &'a Context<'a>,
    /// The jobs that workers hold.
    pub held: BTreeMap<NodeId, JobId>,
    /// How many leaves without a job to look for.
    pub room: usize,
    pub expansion: Option<Expansion>,
    /// No worker takes a leaf that is deeper than this.
    pub deepest: u8,
}

impl LeafLimits<'_> {
    /// Whether a leaf is too large for one job. One that may have killed workers is tried as it is.
    fn is_too_large(&self, leaf: &Node) -> bool {
        let seems_large =
            self.expansion.is_some_and(|Expansion { above_nodes, least_child_nodes }| {
                leaf.cost.estimate > above_nodes
                    && leaf.cost.estimate / leaf.state.position.move_count().max(1) as u64
                        >= least_child_nodes
                    && !self.context.is_suspect(|| leaf.place())
            });
        leaf.depth >= 2 && (seems_large || leaf.cost.divided || leaf.depth > self.deepest)
    }
}

impl Tree {
    /// The leaves wanted for the `queries` of `root`: the most urgent that have no job, and then all
    /// that have one. It is `None` if a query was answered on the way, so that the root must be told
    /// and asked again.
    pub fn wanted_leaves(
        &mut self,
        root: &RootSearch,
        queries: &[RootQuery],
        limits: &LeafLimits<'_>,
    ) -> Result<Option<Vec<LeafQuery>>, Contradiction> {
        self.ask_root_moves(self.root_queries(root, queries, limits));
        let waiting = self.waiting_leaves(root, limits)?;
        self.steps += 2 * limits.held.len() as u64;
        let waiting = waiting.into_iter().map(|(_, id)| (id, None));
        let running = limits.held.iter().map(|(&id, &job)| (id, Some(job)));
        let leaves = waiting.chain(running).filter_map(|(node, job)| {
            let query = self[node].query.filter(|_| self[node].edges.is_empty())?;
            Some(LeafQuery { node, speculation: query.speculation, job })
        });
        Ok((!self.has_root_answer()).then(|| leaves.collect()))
    }

    fn root_queries(
        &self,
        root: &RootSearch,
        queries: &[RootQuery],
        limits: &LeafLimits<'_>,
    ) -> Vec<Query> {
        let speculation =
            all_node_speculation(self, &limits.context.search.tuning, true).min(MAX_SPECULATION);
        let guess = root.guess().map(|guess| guess.score.for_child());
        // Turns are counted from the end, so that they stay the same as elder moves are answered.
        let turns = self.roots.len() - queries.len()..;
        let query = |(&RootQuery { index, window, node_type, early }, turn)| Query {
            parent: None,
            place: index.into(),
            window,
            node_type,
            guess,
            speculation: if early { speculation } else { 0 },
            order: SearchOrder::ROOT.of_child(turn, self.roots.len()),
            alone: false,
        };
        queries.iter().zip(turns).map(query).collect()
    }

    /// Goes along the frontier until it has enough leaves with no job. On the way it makes the nodes
    /// that are missing, and expands the leaves that are too large.
    fn waiting_leaves(
        &mut self,
        root: &RootSearch,
        limits: &LeafLimits<'_>,
    ) -> Result<Vec<(Priority, NodeId)>, Contradiction> {
        let (mut leaves, mut from) = (Vec::new(), Unbounded);
        loop {
            // What the table knew of a new node may have changed queries that were already passed.
            self.update_agenda(&limits.context.search.tuning);
            if let (Some(change), Excluded(passed)) = (self.agenda.first_change.take(), from)
                && change <= passed
            {
                leaves.truncate(leaves.partition_point(|&(priority, _)| priority < change));
                from = Included(change);
            }
            let next = self.agenda.frontier.range((from, Unbounded)).next();
            let Some((&priority, &query)) = next.filter(|_| leaves.len() < limits.room) else {
                return Ok(leaves);
            };
            from = Excluded(priority);
            self.steps += 1;
            match self.node_of(query) {
                None => {
                    match query.parent {
                        Some(parent) => self.child(parent, query.place, query.alone)?,
                        None => self.root_child(query.place as u16, root)?,
                    };
                    self.pass_to_new_node(query);
                }
                Some(id) if limits.held.contains_key(&id) => {}
                Some(id) if limits.is_too_large(&self[id]) => self.expand(id)?,
                Some(id) => leaves.push((priority, id)),
            }
        }
    }
}
