//! The cores of the simulated manager.

/// What the manager's threads do.
#[derive(Clone, Copy)]
pub(super) enum Stage {
    Scheduling,
    Reading,
    Writing,
}

/// One core for each stage, or else one for them all. A real manager's threads take whatever is to
/// be done, so that a message wakes only one of them unless that is busy. Passing a message from
/// stage to stage therefore costs nothing here.
pub(super) struct ManagerCores {
    /// When each is next free, in nanoseconds.
    free: [u64; 3],
    has_network_threads: bool,
    /// The time of the scheduler's core that has not been reported.
    unreported: u64,
}

impl ManagerCores {
    pub fn new(has_network_threads: bool) -> Self {
        Self { free: [0; 3], has_network_threads, unreported: 0 }
    }

    /// When the core of this `stage` is next free.
    pub fn free(&self, stage: Stage) -> u64 {
        self.free[self.core(stage)]
    }

    /// Does so many `nanos` of work, which is ready `at` some time. Returns when it is done.
    pub fn work(&mut self, stage: Stage, at: u64, nanos: u64) -> u64 {
        let core = self.core(stage);
        if core == self.core(Stage::Scheduling) {
            self.unreported += nanos;
        }
        self.free[core] = self.free[core].max(at) + nanos;
        self.free[core]
    }

    /// How long the scheduler's core has worked since the last call.
    pub fn take_scheduler_nanos(&mut self) -> u64 {
        std::mem::take(&mut self.unreported)
    }

    fn core(&self, stage: Stage) -> usize {
        if self.has_network_threads { stage as usize } else { 0 }
    }
}
