//! Monte Carlo tree search: UCT, with RAVE where a game asks for it, and with proven outcomes backed up exactly.
//!
//! A search for a number of simulations is divided into lanes. Each is a seeded search with a tree of its own, so
//! their sum does not depend on where they run. Any other search has one tree in each process, which its threads
//! share. Workers then tell each other about the tops of their trees, slice by slice.

mod counts;
mod descent;
mod job;
mod local;
mod plan;
mod root;
mod shared_tree;
mod summary;
mod tree;
mod walker;
mod workload;

pub use job::{JobSource, RunningJob, Work};
pub(crate) use local::LocalMonteCarlo;
pub use plan::{MAX_LANES, MAX_SIMULATIONS, Plan};
pub use root::TreeSearch;
pub use summary::{Statistics, Summary, WIN};
pub(crate) use walker::{Hooks, TypedWalker, Walker};
pub use workload::{Simulating, Trees};
