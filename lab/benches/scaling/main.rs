//! Simulated speed-ups on a suite of positions: time to the same depth, against the sequential search.
//!
//! Each position is searched to the first depth that takes one thread `--nodes` nodes. A cluster has
//! the same total table as the sequential run. All times are virtual, so a busy machine changes nothing.

mod baseline;
mod suite;

use std::error::Error;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use baseline::Baseline;
use bytesize::ByteSize;
use clap::Parser;
use manyply_common::{Event, Partition, Split};
use manyply_lab::sim::{Cluster, Simulator};
use manyply_search::{Backend, Record, Request, Run, Shape};
use rayon::prelude::*;

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// The name of the row for all the games together.
const ALL: &str = "all";

#[derive(Parser)]
struct Arguments {
    /// The games [default: all of the suite]
    #[arg(long, value_delimiter = ',')]
    games: Vec<String>,
    /// Workers x threads. One worker has no manager
    #[arg(long, value_delimiter = ',', default_value = "1x16,1x64,8x8,64x1", value_parser = shape)]
    shapes: Vec<Shape>,
    /// The least sequential nodes of a position, in millions
    #[arg(long, default_value_t = 100.0)]
    nodes: f64,
    /// How many positions of each game
    #[arg(long, default_value_t = 4)]
    positions: usize,
    /// Use the positions that this seed chooses, which are not for tuning
    #[arg(long, conflicts_with = "tune")]
    seed: Option<u64>,
    /// Keep the sequential runs in this folder, and use them again. Empty it when the search changes
    #[arg(long, value_name = "FOLDER")]
    baselines: Option<PathBuf>,
    /// Charge nothing for shared locks and cache lines
    #[arg(long)]
    no_contention: bool,
    /// The manager has one core for its scheduler and its messages
    #[arg(long)]
    no_network_threads: bool,
    /// The workers cannot reach each other
    #[arg(long)]
    no_peer_links: bool,
    /// Bytes a second
    #[arg(long, default_value = "1.25GB")]
    bandwidth: ByteSize,
    /// One way
    #[arg(long, default_value = "100us", value_parser = humantime::parse_duration)]
    latency: Duration,
    /// The cost of a node [default: each game's stored cost]
    #[arg(long, value_parser = humantime::parse_duration)]
    node_time: Option<Duration>,
    /// All tables together
    #[arg(long, default_value = "1GiB")]
    hash: ByteSize,
    #[arg(long, default_value_t)]
    split: Split,
    #[arg(long, default_value_t)]
    partition: Partition,
    /// Changes a tuned constant, as in overrun=4. search/src/tuning.rs lists them
    #[arg(long, value_name = "NAME=VALUE")]
    tune: Vec<String>,
    /// Print each position's run too
    #[arg(long)]
    verbose: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn shape(text: &str) -> Outcome<Shape> {
    let (workers, threads) = text.split_once('x').ok_or("write workers x threads, as in 8x8")?;
    let (workers, threads) = (workers.parse()?, threads.parse()?);
    Ok(if workers == 1 { Shape::local(threads) } else { Shape::cluster(workers, threads) })
}

/// One position, to the depth of its sequential run.
struct Case {
    game: &'static str,
    request: Request,
    alone: Baseline,
}

/// One run's speed-up, nodes over the sequential nodes, idle share and manager's load.
type Figures = [f64; 4];

impl Arguments {
    fn simulator(&self, shape: Shape) -> Outcome<Simulator> {
        let cluster = Cluster::new(shape, self.hash.as_u64() as usize / shape.workers);
        let cluster = Cluster {
            latency: self.latency,
            bandwidth: self.bandwidth.0,
            node_time: self.node_time,
            has_contention: !self.no_contention,
            has_network_threads: !self.no_network_threads,
            has_peer_links: !self.no_peer_links,
            ..cluster
        };
        Ok(Simulator::new(&manyply_boards::games(), cluster)?)
    }

    /// Searches on one core to the first depth that takes so many `nodes`.
    fn baseline(&self, record: &Record, nodes: f64) -> Outcome<Baseline> {
        let request = Request::search(record.clone()).depth(255);
        let (reached, mut found) = (AtomicBool::new(false), None);
        self.simulator(Shape::local(1))?.measure(&request, &reached, &mut |event| {
            if let Event::Depth(report) = event
                && report.nodes as f64 >= nodes
                && !reached.swap(true, Ordering::Relaxed)
            {
                found = Some(Baseline::new(&report));
            }
        })?;
        Ok(found.ok_or_else(|| format!("{} is solved within the node budget", record.text()))?)
    }

    /// The position with this `number` for a game of the suite.
    fn case(&self, game: usize, number: usize) -> Outcome<Case> {
        let (name, share, fixed) = suite::SUITE[game];
        let text = self
            .seed
            .map_or(Ok(fixed[number].to_owned()), |seed| suite::seeded(seed, game, number))?;
        let record = Record::parse(&manyply_boards::games().open(name)?, &text)?;
        let Self { nodes, hash, node_time, .. } = *self;
        let key = BuildHasherDefault::<DefaultHasher>::default().hash_one((
            &text,
            nodes.to_bits(),
            hash.0,
            node_time,
        ));
        let file =
            self.baselines.as_ref().map(|folder| folder.join(format!("{name}-{key:x}.json")));
        let alone = match file.as_deref().and_then(Baseline::load) {
            Some(saved) => saved,
            None => self.baseline(&record, share * nodes * 1e6)?,
        };
        file.map_or(Ok(()), |file| alone.save(&file))?;
        let mut request = Request::search(record).depth(alone.depth).split(self.split);
        request.options.partition = self.partition;
        self.tune.iter().try_for_each(|setting| request.options.tuning.set(setting))?;
        Ok(Case { game: name, request, alone })
    }

    fn measure(&self, Case { game, request, alone }: &Case, shape: Shape) -> Outcome<Figures> {
        let Run { report, stats, .. } =
            self.simulator(shape)?.measure(request, &AtomicBool::new(false), &mut |_| {})?;
        alone.check(&report).map_err(|fault| format!("{shape:?} gives {fault}"))?;
        let figures = [
            alone.elapsed.div_duration_f64(report.elapsed),
            report.nodes as f64 / alone.nodes as f64,
            stats.idle_share(report.elapsed),
            stats.manager.div_duration_f64(report.elapsed),
        ];
        if self.verbose {
            let messages: Vec<_> = stats
                .traffic
                .iter()
                .map(|(kind, traffic)| format!("{kind} {}", traffic.messages))
                .collect();
            let size = format!("depth {}, {:.0} M nodes", alone.depth, alone.nodes as f64 / 1e6);
            eprintln!(
                "{}  {size}, {:.0?}; {}",
                row(game, shape, figures),
                report.elapsed,
                messages.join(", ")
            );
        }
        Ok(figures)
    }
}

fn row(game: &str, shape: Shape, [speedup, nodes, idle, manager]: Figures) -> String {
    let shape = format!("{}x{}", shape.workers, shape.threads);
    let [extra, idle, manager] =
        [nodes - 1.0, idle, manager].map(|share| format!("{:.0}%", 100.0 * share));
    format!("{game:<10}{shape:>7}{speedup:>10.1}{extra:>13}{idle:>7}{manager:>9}")
}

fn main() -> Outcome<()> {
    let mut arguments = Arguments::parse();
    if cfg!(debug_assertions) {
        println!("A debug build: this is only a smoke test.");
        (arguments.nodes, arguments.positions, arguments.hash) = (0.05, 1, ByteSize::mib(16));
    }
    let chosen =
        |game: &str| arguments.games.is_empty() || arguments.games.iter().any(|name| name == game);
    let games =
        Vec::from_iter((0..suite::SUITE.len()).filter(|&game| chosen(suite::SUITE[game].0)));
    let numbers = 0..arguments.positions.min(suite::SUITE[0].2.len());
    let positions =
        Vec::from_iter(numbers.flat_map(|number| games.iter().map(move |&game| (game, number))));
    let runs: Vec<(&str, Vec<Figures>)> = positions
        .into_iter()
        .par_bridge()
        .map(|(game, number)| {
            let case = arguments.case(game, number)?;
            let figures = arguments
                .shapes
                .par_iter()
                .with_max_len(1)
                .map(|&shape| arguments.measure(&case, shape));
            Ok((case.game, figures.collect::<Outcome<_>>()?))
        })
        .collect::<Outcome<_>>()?;

    println!("Simulated, without memory contention. Speed-ups and nodes are geometric means.");
    println!("game        shape  speed-up  extra nodes   idle  manager");
    for (column, &shape) in arguments.shapes.iter().enumerate() {
        for game in games.iter().map(|&game| suite::SUITE[game].0).chain([ALL]) {
            let own = runs.iter().filter(|(name, _)| *name == game || game == ALL);
            let own = Vec::from_iter(own.map(|(_, figures)| figures[column]));
            let mean =
                |of: &dyn Fn(&Figures) -> f64| own.iter().map(of).sum::<f64>() / own.len() as f64;
            let means = [
                mean(&|run| run[0].ln()).exp(),
                mean(&|run| run[1].ln()).exp(),
                mean(&|run| run[2]),
                mean(&|run| run[3]),
            ];
            println!("{}", row(game, shape, means));
        }
    }
    Ok(())
}
