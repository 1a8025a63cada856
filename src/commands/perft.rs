//! `perft`: counts move sequences. It tests a game's rules, so it trusts no key and no symmetry.

use std::sync::Arc;

use clap::Args;
use indicatif::HumanCount;
use manyply_common::limits::MAX_DEPTH;
use manyply_common::{Event, Progress};
use manyply_search::{Goal, Options, Registry, Request, Run};
use serde::Serialize;

use crate::cli::console::{self, STRONG};
use crate::cli::failure::Failure;
use crate::cli::levels::{self, LevelOptions, Runner, WithPipeline};
use crate::cli::placement::PlacementOptions;
use crate::cli::positions::{InputOptions, Rules};
use crate::cli::progress::Bar;
use crate::cli::{human, interrupt, json, units};
use crate::cluster::launch::Ranks;

const EXAMPLES: &str = "\
Examples:
  manyply perft chess --depth 6
  manyply perft checkers --depth 8 --divide --mode sequential
  manyply perft czech-draughts --depth 13 --device gpu --stages
  manyply perft czech-draughts --depth 16 --manager head:7650 --token-file token";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
#[command(mut_arg("journal", |journal| journal.hide(true)))]
pub struct Perft {
    #[command(flatten)]
    input: InputOptions,
    /// The length of the sequences, in plies
    #[arg(long, value_name = "N", value_parser = depth)]
    depth: u32,
    /// Give the count after each root move too
    #[arg(long)]
    divide: bool,
    /// Print one JSON object for each position, and nothing else
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    placement: PlacementOptions,
    #[command(flatten)]
    levels: LevelOptions,
}

fn depth(text: &str) -> Result<u32, String> {
    units::within(text, "the depth", 0, MAX_DEPTH as usize).map(|depth| depth as u32)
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

impl Perft {
    pub fn on(mut self, ranks: Arc<Ranks>) -> Self {
        self.placement.ranks = Some(ranks);
        self
    }

    pub fn run(self, registry: &Registry) -> Result<(), Failure> {
        if self.placement.journal.is_some() {
            return Err(Failure::input("a perft cannot be resumed; drop --journal"));
        }
        let positions = self.input.open(registry, Rules::Unrestricted)?;
        let (levels, placement) = Runner::resolve(&self.levels, &self.placement)?;
        let announces = !self.json && self.input.is_file();
        let mut runner = Runner::start(levels, placement, registry, announces)?;
        let options = Options {
            depth: Some(self.depth),
            all_moves: self.divide,
            ..Options::new(Goal::Perft)
        };
        positions.each(self.json, |record, line| {
            if !self.json && line.is_none() {
                console::print(human::board(&record))?;
            }
            let request = Request { record, options: options.clone() };
            let run = count(&mut runner, &request)?;
            let (answer, pipeline) = (self.answer(&request, &run, line), runner.describe().1);
            match line {
                _ if self.json => console::print_json(&WithPipeline { answer, pipeline }),
                Some(line) => console::print(format_args!("line {line}: {}", brief(&answer))),
                None => console::print(levels::with_pipeline(summary(&answer, &run), pipeline)),
            }
        })
    }

    fn answer(&self, request: &Request, run: &Run, line: Option<usize>) -> Answer {
        let (root, report) = (request.record.position(), &run.report);
        let moves = (0..root.move_count()).zip(&report.counts);
        let moves = moves.map(|(index, &count)| RootMove { r#move: root.move_text(index), count });
        Answer {
            subject: json::Subject::new(&report.game, &report.position, line),
            depth: self.depth,
            count: report.count,
            complete: report.count.is_some(),
            seconds: report.elapsed.as_secs_f64(),
            ran: json::Ran::new(run.shape, run.fallback),
            moves: self.divide.then(|| moves.collect()),
        }
    }
}

fn count(runner: &mut Runner, request: &Request) -> Result<Run, Failure> {
    let mut bar = Bar::new();
    let run = runner.measure(request, interrupt::flag(), &mut |event| match event {
        Event::Progress(Progress { settled, total, .. }) => {
            let percent = || format!("about {}%", settled * 100 / total.max(1));
            bar.show(settled as u64, total as u64, percent);
        }
        Event::Notice(notice) => bar.suspend(|| console::note(notice)),
        _ => {}
    });
    // Ctrl-C at a terminal reaches the whole process group, and may be what broke the run.
    run.or_else(|error| interrupt::check().and(Err(error.into())))
}

fn summary(answer: &Answer, run: &Run) -> String {
    let moves = answer.moves.iter().flatten();
    let mut lines: Vec<_> = moves.map(|mv| human::field(&mv.r#move, digits(mv.count))).collect();
    if !lines.is_empty() {
        lines.push(String::new());
    }
    let grouped = answer.count.filter(|&total| total >= 10_000);
    let grouped = grouped.map(|total| format!(" ({})", HumanCount(total))).unwrap_or_default();
    let time = match answer.count {
        Some(total) => human::time_and_rate(total, run.report.elapsed),
        None => human::time(run.report.elapsed),
    };
    let fallback = if run.fallback { ", as a fallback" } else { "" };
    lines.extend([
        human::field("count", format!("{STRONG}{}{STRONG:#}{grouped}", digits(answer.count))),
        human::field("depth", answer.depth),
        human::field("time", time),
        human::field("ran in", human::shape(run.shape) + fallback),
    ]);
    lines.join("\n")
}

/// Plain digits, as other programs print them, so that outputs can be compared.
fn digits(count: Option<u64>) -> String {
    count.map_or_else(|| "interrupted".to_owned(), |count| count.to_string())
}

fn brief(answer: &Answer) -> String {
    let moves = answer.moves.iter().flatten();
    let moves = moves.map(|mv| format!("; {}: {}", mv.r#move, digits(mv.count)));
    digits(answer.count) + &moves.collect::<String>()
}
