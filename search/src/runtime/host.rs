//! The one place where a thread waits or reads the time.

use std::time::{Duration, Instant};

use super::Padded;
use super::parker::Parker;

/// Work that takes time. On a real machine it has taken it already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Charge {
    /// Positions played.
    Nodes(u64),
    /// Reads of an array that need no position, or as much other work.
    Lookups(u64),
    /// Opening and closing a split point, or dealing one of its moves.
    Split,
    /// Looking for a split point and joining it.
    Steal,
    /// Setting a job up, and handing in its result.
    Job,
}

/// Memory that several threads write, so that its cache lines move between their cores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SharedLine {
    /// The lock of the split point that this thread has opened at this depth.
    SplitPoint(usize, u8),
    /// The lock of this thread's offers.
    Offers(usize),
    /// The lock of the list of idle threads.
    IdleThreads,
    /// The count of cancels, with the versions that a thread reads once it has risen.
    AbortEpoch,
    /// The one lock of a method's own state, such as the top of a tree.
    Lock {
        /// How long it is held, in steps as large as those of a manager's scheduler.
        steps: u64,
    },
    /// The counts at the root of a Monte Carlo tree.
    Root,
    /// Those of the root move with this id.
    RootMove(u16),
}

/// What a pool's threads run on: real cores, or virtual ones.
pub trait Host: Send + Sync {
    /// The time since some fixed moment.
    fn now(&self) -> Duration;

    /// Accounts for work done by the calling thread. Others may run meanwhile, so it holds no lock.
    fn charge(&self, charge: Charge);

    /// Accounts for the calling thread's use of `line`. No other thread runs meanwhile.
    fn touch(&self, _line: SharedLine) {}

    /// Blocks the calling thread, whose number is `thread`, until it is unparked. An unpark that
    /// came earlier counts, and the wait may end for no reason.
    fn park(&self, thread: usize);

    /// Ends the present or next wait of `thread`.
    fn unpark(&self, thread: usize);
}

/// How long a thread with nothing to do spins before it sleeps.
pub const SPIN_TIME: Duration = Duration::from_micros(100);

/// Real threads, which spin briefly and then sleep.
pub struct Parking {
    parkers: Box<[Padded<Parker>]>,
    spin: Duration,
    origin: Instant,
}

impl Parking {
    /// A host for `threads` threads.
    pub fn new(threads: usize) -> Self {
        // Most waits are shorter than a sleep and a wake-up, but a spinning thread must not keep a
        // working one from its core.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let spin = if threads <= cores { SPIN_TIME } else { Duration::ZERO };
        Self {
            parkers: (0..threads).map(|_| Padded::default()).collect(),
            spin,
            origin: Instant::now(),
        }
    }
}

impl Host for Parking {
    fn now(&self) -> Duration {
        self.origin.elapsed()
    }

    fn charge(&self, _charge: Charge) {}

    fn park(&self, thread: usize) {
        let start = Instant::now();
        self.parkers[thread].park(|| start.elapsed() < self.spin);
    }

    fn unpark(&self, thread: usize) {
        self.parkers[thread].unpark();
    }
}
