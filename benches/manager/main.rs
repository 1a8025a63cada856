//! A real manager under load: the jobs a second that it serves, and its memory over a long solve.
//!
//! The variable `MANYPLY` names the binary, where it is not the one built with this benchmark.

mod cluster;
#[allow(dead_code, unused_imports, reason = "the other benchmarks use the rest")]
#[path = "../support/mod.rs"]
mod support;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::{Parser, ValueEnum, value_parser};
use manyply::{Record, Request, Searcher};
use manyply_common::Partition;
use manyply_search::Run;

use cluster::{Cluster, Usage};
use support::{Effort, Outcome, Spread};

/// A solve that no cluster finishes.
const ENDLESS: &str = "connect4:9x9";
/// The memory of a solve is shown for this many equal parts of its time.
const PARTS: u32 = 10;

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// Jobs a second, by the clock and by the manager's own processor time
    Jobs,
    /// The manager's resident memory over a long solve
    Memory,
}

/// Loads a manyply manager with real worker processes. --length is the time of each search
#[derive(Parser)]
struct Arguments {
    /// What to measure
    #[arg(default_values = ["jobs", "memory"])]
    parts: Vec<Part>,
    /// The numbers of workers, of one thread each
    #[arg(long, value_delimiter = ',', default_value = "2,16,256", value_parser = value_parser!(u16).range(1..=4096))]
    workers: Vec<u16>,
    /// How long the solve lasts, on each number of workers
    #[arg(long, default_value = "60s", value_parser = humantime::parse_duration)]
    solve: Duration,
    #[command(flatten)]
    effort: Effort,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let mut arguments = Arguments::parse();
    arguments.effort.announce();
    if arguments.effort.smoke {
        (arguments.workers, arguments.solve) = (vec![3], Duration::from_millis(300));
    }
    support::finish(run(&arguments).await)
}

async fn run(Arguments { parts, workers, solve, effort }: &Arguments) -> Outcome {
    for part in parts {
        for &count in workers {
            let cluster = Cluster::start(count.into(), effort.table_bytes()).await?;
            match part {
                Part::Jobs => jobs(cluster, count, effort).await?,
                Part::Memory => memory(cluster, count, *solve).await?,
            }
        }
    }
    Ok(())
}

fn position(game: &str, moves: &str) -> Outcome<Record> {
    Ok(Record::parse(&manyply::games().open(game)?, moves)?)
}

/// The jobs that came back, finished or not.
fn jobs_of(run: &Run) -> f64 {
    run.stats.traffic.get("result").map_or(0.0, |results| results.messages as f64)
}

async fn jobs(mut cluster: Cluster, workers: u16, effort: &Effort) -> Outcome {
    // Each job is a single leaf, so only messages and scheduling take time.
    let mut empty = Request::search(position("synthetic,width=512,height=2", "")?).depth(1);
    (empty.options.partition, empty.options.all_moves) = (Partition::Root, true);
    let timed = |game, moves| position(game, moves).map(Request::search);
    let loads = [
        ("empty jobs", empty),
        ("connect4", timed("connect4", "43")?.time(effort.length)),
        ("chess", timed("chess", "e4 e5 Nf3 Nc6 Bb5 a6")?.time(effort.length)),
    ];

    println!("\nJobs on {workers} workers");
    println!(
        "  {:12} {:28} {:28} manager's share of a core",
        "", "a second", "a second of manager"
    );
    let mut alone = Searcher::new(1, effort.table_bytes())?;
    for (name, request) in &loads {
        // For each run: its jobs, its seconds, and the manager's processor seconds.
        let mut runs = Vec::new();
        for _ in 0..effort.runs {
            let (mut jobs, mut elapsed, mut processor) = (0.0, Duration::ZERO, Duration::ZERO);
            let start = Instant::now();
            while start.elapsed() < effort.length {
                let mut last = Usage::default();
                let run = cluster.measure(request, |usage| last = usage).await?;
                check(&run, request, &mut alone)?;
                jobs += jobs_of(&run);
                (elapsed, processor) = (elapsed + run.report.elapsed, processor + last.processor);
            }
            runs.push([jobs, elapsed.as_secs_f64(), processor.as_secs_f64()]);
        }
        let ratio =
            |above: usize, below: usize| Spread::of(runs.iter().map(|run| run[above] / run[below]));
        println!("  {name:12} {:28.0} {:28.0} {:.2}", ratio(0, 1), ratio(0, 2), ratio(2, 1));
    }
    Ok(())
}

/// Fails unless `run` has the answer of one thread at the depth that it reached.
fn check(run: &Run, request: &Request, alone: &mut Searcher) -> Outcome {
    let found = &run.report;
    let expected = alone.run(&Request::search(request.record.clone()).depth(found.depth))?;
    if (found.score, found.best_move()) == (expected.score, expected.best_move()) {
        return Ok(());
    }
    Err(format!("the cluster gave {found:?}, and one thread {expected:?}").into())
}

async fn memory(mut cluster: Cluster, workers: u16, length: Duration) -> Outcome {
    let mebibytes = |bytes: u64| bytes as f64 / f64::from(1 << 20);
    println!("\nThe manager's resident MiB in a solve of {ENDLESS} on {workers} workers");
    println!("  {:>10} {:8.1}", "before", mebibytes(cluster.usage()?.resident));
    let request = Request::solve(position(ENDLESS, "")?).time(length);
    let (start, mut part, mut most) = (Instant::now(), 1, 0);
    let sample = |usage: Usage| {
        most = most.max(usage.resident);
        if part <= PARTS && start.elapsed() >= length * part / PARTS {
            let until = format!("to {:.1} s", start.elapsed().as_secs_f64());
            println!("  {until:>10} {:8.1}", mebibytes(std::mem::take(&mut most)));
            part += 1;
        }
    };
    let run = cluster.measure(&request, sample).await?;
    let Usage { resident, peak, .. } = cluster.usage()?;
    println!(
        "  {:>10} {:8.1}\n  {:>10} {:8.1}",
        "after",
        mebibytes(resident),
        "peak",
        mebibytes(peak)
    );
    println!("  It served {} jobs of {} nodes in all.", jobs_of(&run), run.report.nodes);
    Ok(())
}
