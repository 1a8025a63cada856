//! `compare`: the same search under several configurations.

mod files;
mod rows;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use clap::{Args, ValueEnum};
use manyply_common::text::quoted;
use manyply_common::{InputError, Method, Switches};
use manyply_lab::compare::{
    Bench, BenchEvent, Effort, Experiment, MAX_PLIES, MAX_RUNS, Machine, Network, Plan, Setup,
    Simulation, Stop, Work,
};
use manyply_lab::{output, study};
use manyply_search::{Goal, Options, Registry};

use self::files::FileOptions;
use self::rows::RowOptions;
use crate::cli::duel::DuelOptions;
use crate::cli::failure::Failure;
use crate::cli::network::{self, NetworkOptions};
use crate::cli::positions::{PositionOptions, Rules};
use crate::cli::progress::Bar;
use crate::cli::tuning::{SimulationOptions, SwitchOptions};
use crate::cli::{console, interrupt, units};
use crate::engine::local;
use crate::launch::{RankResources, Ranks};

const EXAMPLES: &str = "\
Examples:
  manyply compare connect4 --depth 20 --report connect4.html
  manyply compare chess --depth 8 --modes threads --splits ybwc,abdada,pv --csv splits.csv
  manyply compare abalone --depth 6 --simulate --cores 2,8,32,128
  manyply compare mnk:4x4,k=4 --depth 16 --whole-game --no-table
  manyply compare mnk:7x4,k=4 --prove --method dfpn
  manyply compare hex:9x9 --method mcts --time 5ms --games 40
  manyply compare chess --depth 10 --manager head:7650 --token-file token
  manyply compare --study flat-vs-hybrid --report study.html";

const DEFAULT_RUNS: usize = 3;

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
#[command(mut_arg("game", |game| game.required(false).required_unless_present("study")))]
pub struct Compare {
    #[command(flatten)]
    position: Option<PositionOptions>,
    /// The depth of every search, in plies
    #[arg(long, value_name = "N", value_parser = units::depth)]
    depth: Option<u32>,
    /// Find the game's true value, as `solve` does, in place of a depth
    #[arg(long, conflicts_with_all = ["depth", "study"])]
    solve: bool,
    /// Find who wins, as `prove` does, in place of a depth
    #[arg(long, conflicts_with_all = ["depth", "study", "solve", "plies", "whole_game"])]
    prove: bool,
    /// To search: alphabeta or mcts. To solve or prove: auto, alphabeta, deepening, retrograde, or dfpn for --prove alone
    #[arg(long, value_name = "NAME", default_value_t, conflicts_with = "study")]
    method: Method,
    /// With mcts: the time of every search, in place of a depth
    #[arg(long, value_name = "DURATION", value_parser = units::duration)]
    #[arg(conflicts_with_all = ["simulations"])]
    time: Option<Duration>,
    /// Taken only to say why it is refused.
    #[arg(long, hide = true)]
    nodes: Option<String>,
    #[command(flatten)]
    simulations: SimulationOptions,
    #[command(flatten)]
    duel: DuelOptions,
    /// Search and play this many moves in turn, keeping the tables
    #[arg(long, value_name = "N", value_parser = |text: &str| units::within(text, "the plies", 1, MAX_PLIES))]
    plies: Option<usize>,
    /// The same, until the game ends
    #[arg(long, conflicts_with = "plies")]
    whole_game: bool,
    /// Run a TOML file, or one of flat-vs-hybrid, top-level, serial-fraction, pv-split, gpu-levels, mcts and this-machine
    #[arg(long, value_name = "NAME_OR_FILE")]
    #[arg(conflicts_with_all = ["PositionOptions", "depth", "plies", "whole_game", "simulations", "games", "handicap"])]
    #[arg(conflicts_with_all = ["modes", "cores", "machines", "threads", "splits", "partitions", "manager"])]
    study: Option<PathBuf>,
    /// Timed runs of each measured row [default: 3]
    #[arg(long, value_name = "N", value_parser = |text: &str| units::within(text, "the runs", 1, MAX_RUNS))]
    runs: Option<usize>,
    /// Table memory of a machine, which its processes divide [default: 256MiB]
    #[arg(long, value_name = "SIZE", value_parser = units::size)]
    hash: Option<u64>,
    /// Print one JSON object, and nothing else
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    files: FileOptions,
    #[command(flatten)]
    rows: RowOptions,
    #[command(flatten)]
    switches: SwitchOptions,
    /// Simulate the rows that this machine cannot hold, or with =all, the others as well
    #[arg(long, value_name = "ROWS", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "beyond", help_heading = network::HEADING)]
    simulate: Option<Simulated>,
    #[command(flatten)]
    network: NetworkOptions,
    /// The same seed gives the same simulated runs, and the same playouts
    #[arg(long, value_name = "N", help_heading = network::HEADING)]
    seed: Option<u64>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Simulated {
    Beyond,
    All,
}

impl Compare {
    pub fn on(mut self, ranks: Arc<Ranks>) -> Self {
        self.rows.ranks = Some(ranks);
        self
    }

    fn resources(&self) -> Option<&RankResources> {
        self.rows.ranks.as_ref().map(|ranks| &ranks.resources)
    }

    pub fn run(mut self, registry: &Registry) -> Result<(), Failure> {
        self.rows.has_no_schemes =
            self.method == Method::Mcts || self.simulations.simulations.is_some();
        let machine = self.resources().map_or_else(Machine::this, RankResources::machine);
        let stop = interrupt::flag();
        let plan = self.plan(registry, &machine)?;
        let (files, page) = (self.files.check()?, self.rows.start_page(registry)?);

        let (mut bar, mut printed) = (Bar::new(), Ok(()));
        let mut print = |text: String| {
            if !self.json && printed.is_ok() {
                printed = console::print(text);
                // With no file to write either, nobody would see the result.
                stop.fetch_or(printed.is_err() && files.is_empty(), Ordering::Relaxed);
            }
        };
        print(output::heading(&plan, &machine));
        let warnings = self.resources().map(RankResources::warnings).unwrap_or_default();
        warnings.iter().for_each(console::note);
        let bench = Bench {
            registry,
            machine,
            open: &mut |setup: Setup, hash| {
                let (backend, shape) = (self.rows.open(registry, setup, hash)?, setup.shape);
                Ok(Box::new(page.watch(backend, &shape.mode.to_string(), shape.cores())))
            },
            interrupt: stop,
            observer: &mut |event| match event {
                BenchEvent::Running { done, total, label } => {
                    bar.show(done as u64, total as u64, || {
                        format!("run {} of {total}: {label}", done + 1)
                    })
                }
                BenchEvent::Warning(warning) => bar.suspend(|| console::note(warning)),
                BenchEvent::Finished(section) => {
                    bar.suspend(|| print(format!("\n{}", output::trial(section))))
                }
            },
            timelines: self.files.wants_charts(),
        };
        let mut comparison = bench.run(&plan);
        comparison.warnings.extend(warnings);
        drop(bar);
        if comparison.sections.iter().any(|section| !section.trials.is_empty()) {
            print(format!("\n{}", output::footnotes(&plan)));
        }
        if self.json {
            printed = console::print_json(&output::json(&comparison));
        }
        let written = files.write(&comparison);
        match comparison.stop {
            Some(Stop::Failed(reason)) => Err(Failure::Run(reason)),
            Some(Stop::Interrupted) => written.and(printed).and(Err(Failure::Interrupted)),
            None => written.and(printed),
        }
    }

    fn plan(&self, registry: &Registry, machine: &Machine) -> Result<Plan, Failure> {
        if self.nodes.is_some() || self.time.is_some() && self.method != Method::Mcts {
            return Err(Failure::input(
                "runs can be compared only on equal work, so there is no --time or --nodes; give a \
                 depth, as in --depth 12, or --method mcts with its time",
            ));
        }
        let simulation = match self.simulate {
            Some(Simulated::All) => Simulation::All,
            None if self.study.is_none() => Simulation::Never,
            _ => Simulation::Beyond,
        };
        let mut plan = match (&self.study, &self.position) {
            (Some(_), _) if self.switches.switches() != Switches::default() => {
                return Err(Failure::input(
                    "a study sets its own switches; drop the --no-… options",
                ));
            }
            (Some(name), _) => study::read(&study_text(name)?, registry, machine, simulation)
                .map_err(|error| error.at(format_args!("the study '{}'", name.display())))?,
            (None, position) => Plan {
                study: None,
                about: String::new(),
                runs: DEFAULT_RUNS,
                table_bytes: 0,
                network: Network::default(),
                experiments: vec![Experiment {
                    name: String::new(),
                    about: String::new(),
                    works: vec![self.work(position.as_ref(), registry)?],
                    lineup: self.rows.lineup(self.switches.switches(), machine, simulation)?,
                }],
            },
        };
        plan.experiments.iter().try_for_each(Experiment::validate)?;
        let hash = self.hash.or(plan.study.is_some().then_some(plan.table_bytes as u64));
        plan.table_bytes = local::table_bytes(hash, plan.most_machines())?;
        if let Some(resources) = self.resources() {
            plan.table_bytes = plan.table_bytes.min(resources.table_memory(hash)?);
        }
        plan.runs = self.runs.unwrap_or(plan.runs);
        plan.network = self.network.over(plan.network, self.seed);
        Ok(plan)
    }

    fn work(
        &self,
        position: Option<&PositionOptions>,
        registry: &Registry,
    ) -> Result<Work, InputError> {
        let incomplete =
            || InputError::new("give a game and a depth, as in: compare connect4 --depth 20");
        let position = position.ok_or_else(incomplete)?;
        let (goal, rules) = match (self.solve, self.prove) {
            (true, _) => (Goal::Solve, Rules::Unrestricted),
            (_, true) => (Goal::Prove, Rules::Unrestricted),
            _ => (Goal::Search, Rules::AsNamed),
        };
        let mut options = Options {
            method: self.method,
            depth: self.depth,
            time: self.time,
            ..Options::new(goal)
        };
        self.simulations.apply(&mut options);
        options.validate_method()?;
        let by_count = options.simulations.map(|count| Effort::Simulations(count, options.lanes));
        let effort = self.duel.for_search(&options)?.map(Effort::Time).or(by_count);
        if options.method == Method::Mcts && effort.is_none() {
            return Err(InputError::new("give mcts a time or simulations, as in --time 10ms"));
        } else if self.time.is_some() && (self.whole_game || self.plies.is_some()) {
            return Err(InputError::new(
                "searches for a time differ in their moves; drop --plies and --whole-game",
            ));
        }
        Ok(Work {
            board: position.board.clone(),
            record: position.record(registry, rules)?,
            depth: self
                .depth
                .or((goal.solves() || effort.is_some()).then_some(0))
                .ok_or_else(incomplete)?,
            plies: if self.whole_game { MAX_PLIES } else { self.plies.unwrap_or(1) },
            goal,
            method: options.method,
            effort,
        })
    }
}

/// The study that is built in under `name`, or else the file.
fn study_text(name: &Path) -> Result<String, Failure> {
    if let Some((_, text)) = study::BUILT_IN.iter().find(|(known, _)| name == Path::new(known)) {
        return Ok((*text).to_owned());
    }
    let path = name.to_owned();
    // Opening a named pipe waits for its writer.
    let read = interrupt::abandoning(|| {
        let mut bytes = Vec::new();
        File::open(path)?.take(study::MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    })?;
    let name = quoted(&name.to_string_lossy());
    let bytes = read.map_err(|error| {
        let names = study::BUILT_IN.map(|(name, _)| name).join(", ");
        Failure::input(format_args!(
            "cannot read the study {name}: {error}; give a TOML file, or one of {names}"
        ))
    })?;
    if bytes.len() > study::MAX_BYTES {
        let limit = study::MAX_BYTES >> 20;
        return Err(Failure::input(format_args!(
            "the study {name} is over the limit of {limit} MiB"
        )));
    }
    String::from_utf8(bytes)
        .map_err(|_| Failure::input(format_args!("the study {name} is not UTF-8; save it as that")))
}
