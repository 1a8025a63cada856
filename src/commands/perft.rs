//! `perft`: counts move sequences. It tests a game's rules, so it trusts no key and no symmetry.

use std::time::Duration;

use clap::Args;
use indicatif::HumanCount;
use manyply_common::Mode;
use manyply_common::limits::MAX_DEPTH;
use manyply_gpu::{Levels, Settings};
use manyply_search::counting::{Counted, PerftPool, PerftRequest};
use manyply_search::{AnyPosition, Record, Registry, SearchError, Shape};
use serde::Serialize;

use crate::cli::console::{self, STRONG};
use crate::cli::failure::Failure;
use crate::cli::levels::{self, LevelOptions, Pipeline, WithPipeline};
use crate::cli::positions::{InputOptions, Rules};
use crate::cli::progress::Bar;
use crate::cli::{human, interrupt, json, placement, units};

const EXAMPLES: &str = "\
Examples:
  manyply perft chess --depth 6
  manyply perft checkers --depth 8 --divide --mode sequential
  manyply perft czech-draughts --depth 13 --device gpu --stages";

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
    #[command(flatten)]
    levels: LevelOptions,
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

/// What counts.
enum Counter {
    Pool(PerftPool),
    Levels(Box<Levels>),
}

impl Perft {
    pub fn run(self, registry: &Registry) -> Result<(), Failure> {
        let positions = self.input.open(registry, Rules::Unrestricted)?;
        let shape = placement::shape(self.mode, None, self.threads)?;
        let mut counter = match self.levels.settings()? {
            Some(settings) => {
                let settings = Settings { threads: shape.threads, ..settings };
                Counter::Levels(levels::open(settings, !self.json && self.input.is_file())?)
            }
            None => Counter::Pool(PerftPool::new(shape.threads).map_err(SearchError::from)?),
        };
        positions.each(self.json, |record, line| {
            if !self.json && line.is_none() {
                console::print(human::board(&record))?;
            }
            let counts = self.count(&mut counter, record.position())?;
            let (shape, pipeline) = match &mut counter {
                Counter::Pool(_) => (shape, None),
                Counter::Levels(levels) => (levels.shape(), Some(Pipeline::take(levels))),
            };
            match line {
                _ if self.json => {
                    let answer = self.answer(&record, counts, shape, line);
                    console::print_json(&WithPipeline { answer, pipeline })
                }
                Some(line) => console::print(format_args!("line {line}: {}", brief(&counts))),
                None => {
                    console::print(levels::with_pipeline(self.summary(&counts, shape), pipeline))
                }
            }
        })
    }

    fn count(&self, counter: &mut Counter, root: &AnyPosition) -> Result<Counts, Failure> {
        let (stop, mut bar) = (interrupt::flag(), Bar::new());
        let progress = &mut |share: f64| {
            bar.show((share * 1e3) as u64, 1000, || format!("about {:.0}%", share * 1e2));
        };
        let request = PerftRequest { root: root.clone(), depth: self.depth, divide: self.divide };
        let Counted { total, moves, elapsed } = match counter {
            Counter::Pool(pool) => pool.count(&request, stop, progress),
            Counter::Levels(levels) => levels.count(&request, stop, progress)?,
        };
        let moves = moves.into_iter().enumerate();
        let moves = moves.map(|(index, count)| RootMove { r#move: root.move_text(index), count });
        Ok(Counts { total, elapsed, moves: moves.collect() })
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
