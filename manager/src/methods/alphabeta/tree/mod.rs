//! The top of the game tree, which the manager holds. Its leaves are the tasks.
//!
//! Each node has a proven interval. A leaf's comes from results, and an inner node's from its
//! children (`bounds`). What a node's children are asked follows from those (`children`), and is
//! kept up to date as results come (`update`). The leaves' queries wait in the `agenda`, and the most
//! urgent become tasks (`leaves`).

mod agenda;
mod bounds;
mod children;
mod grow;
mod leaves;
mod node;
mod node_id;
mod query;
mod update;

pub(super) use bounds::Tree;
pub(super) use leaves::{Expansion, LeafLimits, LeafQuery};
pub(super) use node_id::NodeId;
