//! A question about a node of the manager's tree, and how urgent it is.

use manyply_common::{Score, Window};
use manyply_search::alphabeta::NodeType;

use super::node_id::NodeId;

/// Work with more speculation than this is not worth starting.
pub(super) const MAX_SPECULATION: u8 = 8;

/// A question about the node after a move. That node is made only once there is room for its job.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Query {
    /// The parent and the place among its edges, or else a root move's index.
    pub parent: Option<NodeId>,
    pub place: usize,
    /// For the side to move after the move.
    pub window: Window,
    pub node_type: NodeType,
    pub guess: Option<Score>,
    pub speculation: u8,
    pub order: SearchOrder,
    /// No sibling is likely to be needed.
    pub alone: bool,
}

impl Query {
    pub fn priority(&self) -> Priority {
        let Self { speculation, order, parent, place, .. } = *self;
        Priority { speculation, order: order.start, parent, place }
    }
}

/// The least speculative query comes first, and among equals the one that a sequential search
/// would come to first. No two that stand have the same priority.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Priority {
    speculation: u8,
    order: u128,
    parent: Option<NodeId>,
    place: usize,
}

/// The place of a subtree in depth-first order, as a range of numbers that its children divide.
/// Some dozens of plies down the range is used up, and only siblings keep their order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct SearchOrder {
    start: u128,
    width: u128,
}

impl SearchOrder {
    pub const ROOT: Self = Self { start: 0, width: u128::MAX };

    /// The place of the child that has this `turn` among `count`.
    pub fn of_child(self, turn: usize, count: usize) -> Self {
        let width = self.width >> count.next_power_of_two().ilog2();
        Self { start: self.start + width * turn as u128, width }
    }
}

#[cfg(test)]
mod tests {
    use super::SearchOrder;

    #[test]
    fn a_subtree_comes_before_its_younger_siblings() {
        let [elder, younger] = [3, 4].map(|turn| SearchOrder::ROOT.of_child(turn, 7));
        let mut last = elder;
        for _ in 0..300 {
            let below = last.of_child(34, 35);
            assert!(last.start <= below.start && below.start < younger.start);
            last = below;
        }
    }
}
