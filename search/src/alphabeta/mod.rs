//! Parallel alpha-beta search.
//!
//! `root` decides which root moves to search with which windows. A pool searches them as jobs:
//! `thread` is the recursion, and `shared` is what its threads have in common. `local` joins the
//! two in one process, as the manager and its workers do over the network.

mod busy;
mod frame;
mod job;
mod local;
mod move_picker;
mod ply;
mod policy;
mod problem;
mod root;
mod shared;
mod speculation;
mod split_point;
mod split_registry;
mod table_view;
mod thread;
mod windows;

pub use crate::checkpoint::RootResult;
pub use job::{Job, JobId, JobResult, NodeType, RunningJob};
pub(crate) use local::Local;
pub use policy::Policy;
pub use problem::{AlphaBeta, Problem};
pub(crate) use root::probes::short_plies;
pub use root::{RootQuery, RootSearch};
pub use shared::{JobSource, SharedSearch};
pub use table_view::{Cost, KnownValue, NodeState, TableView};
pub(crate) use thread::{NoJobs, SearchThread};
pub use windows::{is_floor, window_for_value, window_to_beat};
