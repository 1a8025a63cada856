//! `perft`: counts move sequences. It tests a game's rules, so it trusts no key and no symmetry.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::HumanCount;
use manyply_common::Mode;
use manyply_common::limits::MAX_DEPTH;
use manyply_search::{AnyPosition, PROGRESS_PERIOD, Record, Registry, Shape};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::Serialize;

use crate::cli::console::{self, STRONG};
use crate::cli::failure::Failure;
use crate::cli::positions::{InputOptions, Rules};
use crate::cli::progress::Bar;
use crate::cli::{human, interrupt, json, placement, units};

const EXAMPLES: &str = "\
Examples:
  manyply perft chess --depth 6
  manyply perft checkers --depth 8 --divide --mode sequential";

/// The whole tree, in the units of a subtree's share of it.
const WHOLE: u64 = 1 << 48;
/// Enough tasks for a thread that uneven subtrees even out, and that the bar moves.
const TASKS_PER_THREAD: u64 = 256;
/// A subtree of this depth costs less to count than to share out.
const SMALL_DEPTH: u32 = 3;

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Perft {
    #[command(flatten)]
    input: InputOptions,
    /// The length of the sequences, in plies
    #[arg(long, value_name = "N", value_parser = depth)]
    depth: u32,
    /// Give the count after each root move too
    #[arg(long)]
    divide: bool,
    /// sequential or threads (the default)
    #[arg(long, value_parser = local_mode)]
    mode: Option<Mode>,
    /// Threads to count on [default: one a core]
    #[arg(long, value_name = "N", value_parser = units::threads)]
    threads: Option<usize>,
    /// Print one JSON object for each position, and nothing else
    #[arg(long)]
    json: bool,
}

fn depth(text: &str) -> Result<u32, String> {
    units::within(text, "the depth", 0, MAX_DEPTH as usize).map(|depth| depth as u32)
}

fn local_mode(text: &str) -> Result<Mode, &'static str> {
    let mode = text.parse().ok().filter(|mode| matches!(mode, Mode::Sequential | Mode::Threads));
    mode.ok_or("perft runs in one process; choose from sequential, threads")
}

#[derive(Serialize)]
struct Answer {
    #[serde(flatten)]
    subject: json::Subject,
    depth: u32,
    count: Option<u64>,
    complete: bool,
    seconds: f64,
    #[serde(flatten)]
    ran: json::Ran,
    #[serde(skip_serializing_if = "Option::is_none")]
    moves: Option<Vec<RootMove>>,
}

#[derive(Serialize)]
struct RootMove {
    r#move: String,
    count: Option<u64>,
}

/// A count is `None` where Ctrl-C came first.
struct Counts {
    total: Option<u64>,
    /// Empty without `--divide`.
    moves: Vec<RootMove>,
    elapsed: Duration,
}

impl Perft {
    pub fn run(self, registry: &Registry) -> Result<(), Failure> {
        let positions = self.input.open(registry, Rules::Unrestricted)?;
        let shape = placement::shape(self.mode, None, self.threads)?;
        let pool = ThreadPoolBuilder::new()
            .num_threads(shape.threads)
            .stack_size(interrupt::STACK_BYTES)
            .build()
            .map_err(|error| Failure::Run(format!("cannot start the threads: {error}")))?;
        positions.each(self.json, |record, line| {
            if !self.json && line.is_none() {
                console::print(human::board(&record))?;
            }
            let counts = self.count(&pool, record.position());
            match line {
                _ if self.json => console::print_json(&self.answer(&record, counts, shape, line)),
                Some(line) => console::print(format_args!("line {line}: {}", brief(&counts))),
                None => console::print(self.summary(&counts, shape)),
            }
        })
    }

    fn count(&self, pool: &ThreadPool, root: &AnyPosition) -> Counts {
        let (start, mut bar) = (Instant::now(), Bar::new());
        let counter = Counter {
            stop: interrupt::flag(),
            task_share: WHOLE / (pool.current_num_threads() as u64 * TASKS_PER_THREAD),
            done: AtomicU64::new(0),
        };
        let mut counts = Vec::new();
        pool.in_place_scope(|scope| {
            let (running, ended) = mpsc::channel::<()>();
            scope.spawn(|_| {
                let _running = running;
                counts = counter.divide(root, self.depth, WHOLE);
            });
            while ended.recv_timeout(PROGRESS_PERIOD) == Err(RecvTimeoutError::Timeout) {
                let done = counter.done.load(Ordering::Relaxed);
                bar.show(done, WHOLE, || format!("about {}%", done * 100 / WHOLE));
            }
        });
        let total = if self.depth == 0 { Some(1) } else { counts.iter().copied().sum() };
        let listed = counts.into_iter().enumerate().filter(|_| self.divide);
        let moves = listed.map(|(index, count)| RootMove { r#move: root.move_text(index), count });
        Counts { total, elapsed: start.elapsed(), moves: moves.collect() }
    }

    fn answer(&self, record: &Record, counts: Counts, shape: Shape, line: Option<usize>) -> Answer {
        Answer {
            subject: json::Subject::new(record.game().name(), &record.text(), line),
            depth: self.depth,
            count: counts.total,
            complete: counts.total.is_some(),
            seconds: counts.elapsed.as_secs_f64(),
            ran: json::Ran::new(shape, false),
            moves: self.divide.then_some(counts.moves),
        }
    }

    fn summary(&self, counts: &Counts, shape: Shape) -> String {
        let moves = counts.moves.iter().map(|mv| human::field(&mv.r#move, digits(mv.count)));
        let mut lines: Vec<_> = moves.collect();
        if !lines.is_empty() {
            lines.push(String::new());
        }
        let grouped = counts.total.filter(|&total| total >= 10_000);
        let grouped = grouped.map(|total| format!(" ({})", HumanCount(total))).unwrap_or_default();
        let time = match counts.total {
            Some(total) => human::time_and_rate(total, counts.elapsed),
            None => human::time(counts.elapsed),
        };
        lines.extend([
            human::field("count", format!("{STRONG}{}{STRONG:#}{grouped}", digits(counts.total))),
            human::field("depth", self.depth),
            human::field("time", time),
            human::field("ran in", human::shape(shape)),
        ]);
        lines.join("\n")
    }
}

/// Plain digits, as other programs print them, so that outputs can be compared.
fn digits(count: Option<u64>) -> String {
    count.map_or_else(|| "interrupted".to_owned(), |count| count.to_string())
}

fn brief(counts: &Counts) -> String {
    let moves = counts.moves.iter().map(|mv| format!("; {}: {}", mv.r#move, digits(mv.count)));
    digits(counts.total) + &moves.collect::<String>()
}

/// Shares out the top of the tree. The moves of a node divide its share of the whole equally.
struct Counter {
    stop: &'static AtomicBool,
    /// A subtree with no larger share is one task.
    task_share: u64,
    /// The shares of the tasks that are finished.
    done: AtomicU64,
}

impl Counter {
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
