//! A whole perft: what is asked, what comes back, and a pool of threads that counts it.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::pool::STACK_BYTES;
use crate::{AnyPosition, PROGRESS_PERIOD};

/// The whole tree, in the units of a subtree's share of it.
const WHOLE: u64 = 1 << 48;
/// Enough tasks for a thread that uneven subtrees even out, and that progress shows.
const TASKS_PER_THREAD: u64 = 256;
/// A subtree of this depth costs less to count than to share out.
const SMALL_DEPTH: u32 = 3;

/// Asks for the number of move sequences of one length.
#[derive(Clone, Debug)]
pub struct PerftRequest {
    /// Where they start.
    pub root: AnyPosition,
    /// Their length.
    pub depth: u32,
    /// The count after each root move is wanted too.
    pub divide: bool,
}

/// The answer to a [`PerftRequest`]. A count is `None` where an interrupt came first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counted {
    /// All sequences.
    pub total: Option<u64>,
    /// Those that start with each root move, where they were asked for.
    pub moves: Vec<Option<u64>>,
    /// The wall time, without any set-up.
    pub elapsed: Duration,
}

impl PerftRequest {
    /// The answer that these counts add up to. Where it is divided, they are the root moves'.
    pub fn counted(&self, parts: Vec<Option<u64>>, elapsed: Duration) -> Counted {
        let total = if self.depth == 0 { Some(1) } else { parts.iter().copied().sum() };
        let moves = if self.divide && self.depth > 0 { parts } else { Vec::new() };
        Counted { total, moves, elapsed }
    }
}

/// Threads that count depth first.
pub struct PerftPool(ThreadPool);

impl PerftPool {
    /// Starts the threads.
    pub fn new(threads: usize) -> io::Result<Self> {
        let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
        pool.map(Self).map_err(io::Error::other)
    }

    /// Answers `request`, and now and then tells `progress` what share is done. Once `stop` is
    /// set, it ends with the root moves that are counted.
    pub fn count(
        &self,
        request: &PerftRequest,
        stop: &AtomicBool,
        progress: &mut dyn FnMut(f64),
    ) -> Counted {
        let task_share = WHOLE / (self.0.current_num_threads() as u64 * TASKS_PER_THREAD);
        let (start, dealer) =
            (Instant::now(), Dealer { stop, task_share, done: AtomicU64::new(0) });
        let mut counts = Vec::new();
        self.0.in_place_scope(|scope| {
            let (running, ended) = mpsc::channel::<()>();
            scope.spawn(|_| {
                let _running = running;
                counts = dealer.divide(&request.root, request.depth, WHOLE);
            });
            while ended.recv_timeout(PROGRESS_PERIOD) == Err(RecvTimeoutError::Timeout) {
                progress(dealer.done.load(Ordering::Relaxed) as f64 / WHOLE as f64);
            }
        });
        request.counted(counts, start.elapsed())
    }
}

/// Shares out the top of the tree. The moves of a node divide its share of the whole equally.
struct Dealer<'a> {
    stop: &'a AtomicBool,
    /// A subtree with no larger share is one task.
    task_share: u64,
    /// The shares of the tasks that are finished.
    done: AtomicU64,
}

impl Dealer<'_> {
    /// The sequences of `depth` plies that start with each move.
    fn divide(&self, position: &AnyPosition, depth: u32, share: u64) -> Vec<Option<u64>> {
        let Some(below) = depth.checked_sub(1) else { return Vec::new() };
        let moves = position.move_count();
        let count = |index| self.count(&position.play(index), below, share / moves as u64);
        (0..moves).into_par_iter().with_max_len(1).map(count).collect()
    }

    fn count(&self, position: &AnyPosition, depth: u32, share: u64) -> Option<u64> {
        if self.stop.load(Ordering::Relaxed) {
            return None;
        }
        if depth > SMALL_DEPTH && share > self.task_share && position.move_count() > 0 {
            return self.divide(position, depth, share).into_iter().sum();
        }
        let count = position.perft(depth, self.stop);
        self.done.fetch_add(share, Ordering::Relaxed);
        count
    }
}
