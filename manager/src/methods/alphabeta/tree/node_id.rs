//! The name of a node of the manager's tree, which is also the key of its task.

use crate::scheduler::TaskKey;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct NodeId(pub(super) usize);

impl NodeId {
    /// The node of a task.
    pub fn of(task: TaskKey) -> Self {
        Self(task as usize)
    }

    /// The key of its task.
    pub fn key(self) -> TaskKey {
        self.0 as TaskKey
    }
}
