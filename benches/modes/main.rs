//! The modes of the real binary: their speed, how promptly they stop and start, and their memory.
//!
//! The variable `MANYPLY` names the binary, where it is not the one built with this benchmark.

mod command;
mod memory;
#[path = "../support/mod.rs"]
mod support;

use std::process::ExitCode;
use std::time::Duration;

use clap::{Parser, ValueEnum};
use manyply::Record;

use command::{Answer, Search, Shape, search};
use support::{Effort, Outcome, Spread, depth_lasting, geometric_means, positions};

const GAMES: [&str; 5] = ["connect4", "checkers", "chess", "abalone", "gomoku"];
/// A trivial search is repeated this many times more than the others, since it is cheap and noisy.
const TRIVIAL_REPEATS: u16 = 7;

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// Time to the same depth, against one thread
    Speed,
    /// How far a search runs past --time
    Overrun,
    /// The whole process of a trivial search
    Start,
    /// Each process's peak memory beyond its table
    Memory,
}

/// Times the modes of the manyply binary
#[derive(Parser)]
struct Arguments {
    /// What to measure
    #[arg(default_values = ["speed", "overrun", "start", "memory"])]
    parts: Vec<Part>,
    /// The games to search
    #[arg(long, value_delimiter = ',', value_parser = GAMES, default_values = GAMES)]
    games: Vec<String>,
    #[command(flatten)]
    effort: Effort,
}

fn main() -> ExitCode {
    let mut arguments = Arguments::parse();
    arguments.effort.announce();
    let Arguments { parts, games, effort } = &arguments;
    support::finish(parts.iter().try_for_each(|part| match part {
        Part::Speed => games.iter().try_for_each(|game| speed(game, effort)),
        Part::Overrun => overrun(games, effort),
        Part::Start => start(effort),
        Part::Memory => peak_memory(games, effort),
    }))
}

fn speed(game: &str, effort: &Effort) -> Outcome {
    println!("\n{game}: seconds to the same depth, with the same table in all");
    let shapes = Shape::all(effort.cores);
    // By position, shape and run.
    let mut answers = Vec::new();
    for record in positions(game, effort)? {
        let depth = depth_lasting(&record, effort.length, effort)?;
        let results = effort.interleaved(&shapes, |shape| {
            let options = shape.options(effort.table_bytes() / usize::from(shape.workers));
            search(&record, &format!("--depth {depth} {options}"))
        })?;
        let Answer { score, best_move, nodes, .. } = &results[0][0];
        println!("  depth {depth} of {}", record.text());
        println!("    score {score} for {best_move}, in {nodes} nodes on one thread");
        for (shape, runs) in shapes.iter().zip(&results) {
            println!(
                "    {:16} {:.3}",
                shape.label(),
                Spread::of(runs.iter().map(|run| run.seconds))
            );
            if let Some(run) =
                runs.iter().find(|run| (&run.score, &run.best_move) != (score, best_move))
            {
                return Err(
                    format!("{} gave {} for {}", shape.label(), run.score, run.best_move).into()
                );
            }
        }
        answers.push(results);
    }

    let ratio = |above: usize, below: usize, figure: fn(&Answer) -> f64| {
        let of_position = |results: &Vec<Vec<Answer>>| {
            results[above].iter().zip(&results[below]).map(|(a, b)| figure(a) / figure(b)).collect()
        };
        Spread::of(geometric_means(&answers.iter().map(of_position).collect::<Vec<_>>()))
    };
    println!("  {:18} {:22} nodes, against one thread", "geometric means", "speed-up");
    for (index, shape) in shapes.iter().enumerate().skip(1) {
        let (speedup, nodes) =
            (ratio(0, index, |run| run.seconds), ratio(index, 0, |run| run.nodes as f64));
        println!("    {:16} {speedup:22} {nodes}", shape.label());
    }
    println!("    hybrid takes {} times as long as threads", ratio(2, 1, |run| run.seconds));
    Ok(())
}

fn overrun(games: &[String], effort: &Effort) -> Outcome {
    let limit = Duration::from_millis(if effort.smoke { 50 } else { 500 });
    println!("\nMilliseconds past --time {limit:?}, over all the games");
    println!("  {:16} {:28} whole process", "", "search");
    let shapes = Shape::all(effort.cores);
    let results = timed(games, limit, effort, search)?;
    for (shape, runs) in shapes.iter().zip(results) {
        let past = |seconds: f64| 1e3 * (seconds - limit.as_secs_f64());
        let search = Spread::of(runs.iter().map(|run| past(run.seconds)));
        let process = Spread::of(runs.iter().map(|run| past(run.process.as_secs_f64())));
        println!("  {:16} {search:28.1} {process:.1}", shape.label());
    }
    Ok(())
}

fn start(effort: &Effort) -> Outcome {
    println!(
        "\nMilliseconds for the whole process of connect4 --depth 4, with each mode's defaults"
    );
    let record = Record::new(&manyply::games().open("connect4")?);
    let modes = Shape::all(effort.cores).map(|shape| shape.mode);
    let often = Effort { runs: effort.runs.saturating_mul(TRIVIAL_REPEATS), ..effort.clone() };
    let results =
        often.interleaved(&modes, |mode| search(&record, &format!("--depth 4 --mode {mode}")))?;
    for (mode, runs) in modes.iter().zip(results) {
        println!(
            "  {mode:16} {:.1}",
            Spread::of(runs.iter().map(|run| 1e3 * run.process.as_secs_f64()))
        );
    }
    Ok(())
}

fn peak_memory(games: &[String], effort: &Effort) -> Outcome {
    let limit = effort.length.max(Duration::from_millis(100));
    println!("\nPeak MiB beyond a table of {} a process, in searches of {limit:?}", effort.hash);
    println!("  {:16} {:28} largest worker", "", "command");
    let watch = |record: &Record, options: &str| {
        memory::watch(Search::start(record, options)?, effort.hash.as_u64())
    };
    for (shape, runs) in Shape::all(effort.cores).iter().zip(timed(games, limit, effort, watch)?) {
        let mebibytes = |bytes: u64| bytes as f64 / f64::from(1 << 20);
        let command = Spread::of(runs.iter().map(|run| mebibytes(run.command)));
        let workers: Option<Vec<_>> = runs.iter().map(|run| run.worker.map(mebibytes)).collect();
        let worker = workers.map_or("none".to_owned(), |peaks| format!("{:.1}", Spread::of(peaks)));
        println!("  {:16} {command:28.1} {worker}", shape.label());
    }
    Ok(())
}

/// Measures searches of `limit` on each game's first position, and gives each shape's results.
fn timed<T>(
    games: &[String],
    limit: Duration,
    effort: &Effort,
    measure: impl Fn(&Record, &str) -> Outcome<T>,
) -> Outcome<[Vec<T>; 4]> {
    let mut by_shape = [const { Vec::new() }; 4];
    for game in games {
        let record = &positions(game, effort)?[0];
        let results = effort.interleaved(&Shape::all(effort.cores), |shape| {
            let options = shape.options(effort.table_bytes());
            measure(record, &format!("--time {}ms {options}", limit.as_millis()))
        })?;
        by_shape.iter_mut().zip(results).for_each(|(all, runs)| all.extend(runs));
    }
    Ok(by_shape)
}
