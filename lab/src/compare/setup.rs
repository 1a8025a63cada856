//! One way to run a search.

use manyply_common::{Device, Mapping, Partition, Split, Switches};
use manyply_search::{Options, Shape};

/// Where a setup's cores are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// On this machine, and on the other ranks of a launch.
    Here,
    /// At a running manager.
    Remote,
    /// In the simulator.
    Simulated,
}

/// The processes, threads and settings of one row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Setup {
    /// Where it runs.
    pub place: Place,
    /// Its processes and threads, over all machines.
    pub shape: Shape,
    /// The machines that hold the workers.
    pub machines: usize,
    /// The split, where a process has threads to divide work among.
    pub split: Option<Split>,
    /// The partition, where there is a manager.
    pub partition: Option<Partition>,
    /// The techniques that are off.
    pub switches: Switches,
    /// Where it expands whole levels, in place of the depth-first search.
    pub levels: Option<(Device, Mapping)>,
}

impl Setup {
    /// One thread of this machine.
    pub fn sequential(switches: Switches) -> Self {
        let shape = Shape::local(1);
        Self {
            place: Place::Here,
            shape,
            machines: 1,
            split: None,
            partition: None,
            switches,
            levels: None,
        }
    }

    /// The same program on one core: sequential, or a manager with one worker of one thread.
    pub(super) fn on_one_core(self) -> Self {
        let shape = if self.partition.is_some() { Shape::cluster(1, 1) } else { Shape::local(1) };
        let place = if self.place == Place::Remote { Place::Remote } else { Place::Here };
        Self { place, shape, machines: 1, split: None, ..self }
    }

    /// Whether it runs on a GPU.
    pub fn is_on_gpu(self) -> bool {
        matches!(self.levels, Some((Device::Gpu, _)))
    }

    /// Whether its figures come from the simulator.
    pub fn is_simulated(self) -> bool {
        self.place == Place::Simulated
    }

    /// Each process's table, where every machine has `per_machine` bytes for its workers to share.
    pub fn table_bytes(self, per_machine: usize) -> usize {
        per_machine / self.shape.workers.div_ceil(self.machines)
    }

    pub(super) fn apply(self, options: &mut Options) {
        options.split = self.split.unwrap_or_default();
        options.partition = self.partition.unwrap_or_default();
        options.switches = self.switches;
    }

    /// Its cores as `8`, or as workers times threads: `4×2`.
    pub(crate) fn cores_text(self) -> String {
        match self.partition {
            Some(_) => format!("{}×{}", self.shape.workers, self.shape.threads),
            None => self.shape.threads.to_string(),
        }
    }
}
