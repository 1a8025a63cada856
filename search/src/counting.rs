//! A whole perft: its report, and how the threads of a pool share it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use manyply_common::{Event, Progress, Report};
use rayon::ThreadPool;
use rayon::prelude::*;

use crate::{AnyPosition, PROGRESS_PERIOD, Request};

/// The whole tree, in the units of a subtree's share of it.
const WHOLE: u64 = 1 << 48;
/// Enough tasks for a thread that uneven subtrees even out, and that progress shows.
const TASKS_PER_THREAD: u64 = 256;
/// A subtree of this depth costs less to count than to share out.
const SMALL_DEPTH: u32 = 3;

/// The length of the sequences that a valid perft counts.
pub fn depth(request: &Request) -> u32 {
    request.options.depth.expect("a perft has a depth")
}

/// The report that the counts of some `parts` add up to. Where every move's count is asked for,
/// the parts are the root moves. A part is `None` where an interrupt came first.
pub fn report(request: &Request, parts: Vec<Option<u64>>, elapsed: Duration) -> Report {
    let mut report = Report::default();
    (report.game, report.position) = (request.record.game().name().into(), request.record.text());
    (report.depth, report.elapsed) = (depth(request), elapsed);
    let parts = if report.depth == 0 { vec![Some(1)] } else { parts };
    report.nodes = parts.iter().flatten().fold(0, |sum, &part| sum.saturating_add(part));
    report.complete = parts.iter().all(Option::is_some);
    report.count = report.complete.then_some(report.nodes);
    if request.options.all_moves && report.depth > 0 {
        report.counts = parts;
    }
    report
}

/// The news that about this `share` of a perft is done.
pub fn progress(request: &Request, share: f64) -> Event {
    let mut progress = Progress::default();
    (progress.depth, progress.settled, progress.total) =
        (depth(request), (share * 1e3) as usize, 1000);
    Event::Progress(progress)
}

/// See [`Pool::perft`](crate::pool::Pool::perft).
pub(crate) fn divide(
    threads: &ThreadPool,
    root: &AnyPosition,
    depth: u32,
    stop: &AtomicBool,
    progress: &mut dyn FnMut(f64),
) -> Vec<Option<u64>> {
    let task_share = WHOLE / (threads.current_num_threads() as u64 * TASKS_PER_THREAD);
    let dealer = Dealer { stop, task_share, done: AtomicU64::new(0) };
    let mut counts = Vec::new();
    threads.in_place_scope(|scope| {
        let (running, ended) = mpsc::channel::<()>();
        scope.spawn(|_| {
            let _running = running;
            counts = dealer.divide(root, depth, WHOLE);
        });
        while ended.recv_timeout(PROGRESS_PERIOD) == Err(RecvTimeoutError::Timeout) {
            progress(dealer.done.load(Ordering::Relaxed) as f64 / WHOLE as f64);
        }
    });
    counts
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
