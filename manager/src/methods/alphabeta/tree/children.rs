//! What to ask of an inner node's children: principal-variation search over proven intervals.
//!
//! Where sequential search would wait for the eldest child, the younger ones are asked too, with
//! more speculation: a guess at how likely their work is to be wasted.

use manyply_common::{Interval, Score, Window};
use manyply_search::Tuning;
use manyply_search::alphabeta::{NodeType, is_floor, window_for_value, window_to_beat};

use super::bounds::Tree;
use super::node_id::NodeId;
use super::query::{MAX_SPECULATION, Query, SearchOrder};

/// The speculation of an all node's later moves while its first runs.
pub(super) fn all_node_speculation(tree: &Tree, tuning: &Tuning, needed_all_before: bool) -> u8 {
    match needed_all_before {
        _ if tree.previous.is_empty() => tuning.all_node_untried,
        true => tuning.all_node_again,
        false => tuning.all_node,
    }
}

/// The queries for the children of a node that has not answered its own.
pub(super) fn child_queries(tree: &Tree, tuning: &Tuning, id: NodeId, query: Query) -> Vec<Query> {
    let values = tree[id].edges.iter().map(|&edge| tree.value(edge)).collect();
    let children = Children { tree, tuning, id, query, values };
    let mut queries = if !tree.pruning {
        children.of_minimax()
    } else if query.window.is_null() {
        children.of_null_window()
    } else {
        children.of_open_window()
    };
    queries.retain(|query| query.speculation <= MAX_SPECULATION);
    queries
}

struct Children<'a> {
    tree: &'a Tree,
    tuning: &'a Tuning,
    id: NodeId,
    query: Query,
    /// The bounds of each move, for the side that plays it.
    values: Vec<Interval>,
}

impl Children<'_> {
    /// Without pruning, every move is searched.
    fn of_minimax(&self) -> Vec<Query> {
        let Query { window, node_type, .. } = self.query;
        let is_open = |&place: &usize| {
            self.child(place).is_none_or(|child| !self.tree[child].answers(window.for_child()))
        };
        (0..self.values.len())
            .filter(is_open)
            .map(|place| self.ask(place, window, node_type, 0))
            .collect()
    }

    /// Every move that may still cut off is asked whether it does.
    fn of_null_window(&self) -> Vec<Query> {
        let Query { window, node_type, .. } = self.query;
        let open = self.above(window.alpha);
        let (failed, is_cut_node) = (self.values.len() - open.len(), node_type == NodeType::Cut);
        let speculation = match failed {
            0 if is_cut_node => self.tuning.cut_node_first,
            1 if is_cut_node => self.tuning.cut_node_second,
            2 if is_cut_node => self.tuning.cut_node_third,
            0 => self.all_node_speculation(),
            _ => 0,
        };
        let first = open.first().map(|&place| Query {
            alone: is_cut_node && failed == 0,
            ..self.ask(place, window, node_type.of_child(failed == 0), 0)
        });
        let others =
            open.iter().skip(1).map(|&place| self.ask(place, window, NodeType::Cut, speculation));
        first.into_iter().chain(others).collect()
    }

    /// The leading move is searched for its value, and the others are scouted against it.
    fn of_open_window(&self) -> Vec<Query> {
        let (node, values) = (&self.tree[self.id], &self.values);
        let limits = window_for_value(node.bounds, self.query.window);
        let leads = |&place: &usize| values[place].lower > limits.alpha && is_floor(values[place]);
        let leader = (0..values.len()).rev().filter(leads).max_by_key(|&place| values[place].lower);
        let open = self.above(leader.map_or(limits.alpha, |leader| values[leader].lower));
        let (first, to_beat, speculation) = match leader {
            Some(leader) => (Some(leader), Some(values[leader].lower), 0),
            // Before any move has a value, the younger ones are tested against the guess.
            None if open.len() == values.len() || limits.alpha.is_loss() => {
                let guess =
                    self.query.guess.map(|guess| guess.clamp(limits.alpha, limits.beta - 1));
                (open.first().copied(), guess, self.all_node_speculation())
            }
            None => (None, Some(limits.alpha), 0),
        };
        let lacks_line =
            |&place: &usize| self.child(place).is_none_or(|child| self.tree[child].line.is_none());
        let first_query = first.filter(lacks_line).map(|place| Query {
            alone: true,
            order: self.order(0),
            ..self.ask(place, window_for_value(values[place], limits), NodeType::Pv, 0)
        });
        let others = open.into_iter().filter(|&place| Some(place) != first).filter_map(|place| {
            let window = window_to_beat(values[place], to_beat?, limits)?;
            let node_type =
                if values[place].lower > to_beat? { NodeType::Pv } else { NodeType::Cut };
            Some(self.ask(place, window, node_type, speculation))
        });
        first_query.into_iter().chain(others).collect()
    }

    /// The query for a move, from the `window` of the side that plays it.
    fn ask(
        &self,
        place: usize,
        window: Window,
        node_type: NodeType,
        more_speculation: u8,
    ) -> Query {
        Query {
            parent: Some(self.id),
            place,
            window: window.for_child(),
            node_type,
            guess: self.query.guess.map(Score::for_child),
            speculation: self.query.speculation.saturating_add(more_speculation),
            order: self.order(place + 1),
            alone: false,
        }
    }

    /// Turn 0 is kept for the leading move, wherever it is among the edges.
    fn order(&self, turn: usize) -> SearchOrder {
        self.query.order.of_child(turn, self.values.len() + 1)
    }

    fn child(&self, place: usize) -> Option<NodeId> {
        self.tree[self.id].edges[place].child
    }

    /// The moves that may be better than `floor`.
    fn above(&self, floor: Score) -> Vec<usize> {
        (0..self.values.len()).filter(|&place| self.values[place].upper > floor).collect()
    }

    fn all_node_speculation(&self) -> u8 {
        all_node_speculation(self.tree, self.tuning, self.tree[self.id].cost.needed_all)
    }
}
