//! The options that choose the rows of a comparison.

use std::collections::BTreeSet;
use std::sync::Arc;

use clap::builder::Resettable;
use clap::{ArgGroup, Args};
use manyply_common::limits::{MAX_THREADS, MAX_WORKERS};
use manyply_common::{Mode, Partition, Split, Switches};
use manyply_gpu::{Levels, Settings};
use manyply_lab::compare::{Lineup, Machine, Place, Series, Setup, Simulation, doublings};
use manyply_search::{Backend, Registry, SearchError, Shape};

use crate::cli::access::AccessOptions;
use crate::cli::failure::Failure;
use crate::cli::web::WebOptions;
use crate::cli::{access, placement, units};
use crate::engine::local;
use crate::engine::remote::Remote;
use crate::launch::{RankResources, Ranks};
use crate::web::{CommandPage, Subject};

const HEADING: &str = "Rows (each list is parted by commas)";
const CLUSTER: &str = "A running cluster";
/// How far `--simulate` goes by default, unless this machine is half as large.
const SIMULATED_CORES: usize = 64;
/// Up to this many ranks, every number of them gets a row.
const FEW_RANKS: usize = 8;

#[derive(Args, Debug)]
#[command(group(ArgGroup::new("guarded").args(["manager", "web"]).multiple(true)))]
#[command(mut_arg("token_file", |file| file.requires(Resettable::Reset).requires("guarded")))]
pub struct RowOptions {
    /// Of sequential, threads, flat and hybrid [default: all]
    #[arg(long, alias = "mode", value_name = "LIST", value_delimiter = ',', help_heading = HEADING)]
    modes: Vec<Mode>,
    /// Cores of a machine [default: 1, 2, 4… up to this machine's, or to 64 with --simulate]
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = HEADING)]
    #[arg(value_parser = |text: &str| units::within(text, "the cores", 1, MAX_THREADS))]
    cores: Vec<usize>,
    /// Machines, for flat and hybrid; more than one needs launch or --simulate [default: 1, or under launch 1 to all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = HEADING)]
    #[arg(value_parser = |text: &str| units::within(text, "the machines", 1, MAX_WORKERS))]
    machines: Vec<usize>,
    /// Threads of a hybrid worker [default: a NUMA node's, and at most half of four cores or more]
    #[arg(long, value_name = "N", value_parser = units::threads, help_heading = HEADING)]
    threads: Option<usize>,
    /// Of strided, root, fraction[=0.25], pv[=tactical], capped[=48], ybwc and abdada
    #[arg(long, alias = "split", value_name = "LIST", value_delimiter = ',', help_heading = HEADING)]
    #[arg(default_values_t = [Split::default()])]
    splits: Vec<Split>,
    /// Of strided, root and tree
    #[arg(long, alias = "partition", value_name = "LIST", value_delimiter = ',')]
    #[arg(default_values_t = [Partition::default()], help_heading = HEADING)]
    partitions: Vec<Partition>,
    /// Compare this manager's workers with one thread of this machine
    #[arg(long, value_name = "HOST:PORT", value_parser = access::address, help_heading = CLUSTER)]
    #[arg(conflicts_with_all = ["modes", "cores", "machines", "threads", "simulate"])]
    manager: Option<String>,
    #[command(flatten, next_help_heading = CLUSTER)]
    access: AccessOptions,
    /// How many of its workers to use [default: 1, 2, 4… and all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = units::workers)]
    #[arg(requires = "manager", help_heading = CLUSTER)]
    workers: Vec<usize>,
    #[command(flatten)]
    web: WebOptions,
    /// The rows are named by their modes alone, since their method has no split or partition.
    #[arg(skip)]
    pub has_no_schemes: bool,
    /// Set by `launch`.
    #[arg(skip)]
    pub ranks: Option<Arc<Ranks>>,
}

impl RowOptions {
    /// Every mode with every split and partition that applies to it.
    pub fn lineup(
        &self,
        switches: Switches,
        machine: &Machine,
        simulation: Simulation,
    ) -> Result<Lineup, Failure> {
        let mut lineup = Lineup::new(switches);
        if self.ranks.is_some() {
            placement::refuse_manager(self.manager.as_deref())?;
        }
        if self.manager.is_some() {
            let sizes = self.remote_sizes()?;
            let is_flat = sizes.iter().all(|(shape, _)| shape.mode == Mode::Flat);
            let mode = if is_flat { Mode::Flat } else { Mode::Hybrid };
            self.schemes(mode, switches)
                .try_for_each(|series| lineup.add_remote(&series, &sizes))?;
            return Ok(lineup);
        }
        let machines = match machine.count {
            _ if !self.machines.is_empty() => self.machines.clone(),
            count @ ..=FEW_RANKS => (1..=count).collect(),
            count => doublings(count),
        };
        let cores = match simulation {
            _ if !self.cores.is_empty() => self.cores.clone(),
            _ if !self.machines.is_empty() || machine.count > 1 => vec![machine.cores],
            Simulation::Never => doublings(machine.cores),
            _ => [machine.cores, SIMULATED_CORES.max(2 * machine.cores).min(MAX_THREADS)]
                .map(doublings)
                .concat(),
        };
        for &mode in if self.modes.is_empty() { Mode::ALL } else { &self.modes } {
            for mut series in self.schemes(mode, switches) {
                if matches!(mode, Mode::Flat | Mode::Hybrid) {
                    series.machines.clone_from(&machines);
                }
                lineup.add(&Series { cores: cores.clone(), ..series }, machine, simulation)?;
            }
        }
        Ok(lineup)
    }

    fn schemes(&self, mode: Mode, switches: Switches) -> impl Iterator<Item = Series> {
        self.partitions.iter().flat_map(move |&partition| {
            self.splits.iter().map(move |&split| {
                let (machines, cores, threads) = (vec![1], vec![1], self.threads);
                Series {
                    name: self.has_no_schemes.then(|| mode.to_string()),
                    mode,
                    machines,
                    cores,
                    threads,
                    split,
                    partition,
                    switches,
                }
            })
        })
    }

    fn connect(&self) -> Result<Remote, SearchError> {
        let address = self.manager.as_deref().expect("only --manager gives remote rows");
        Ok(Remote::connect(address, self.access.read()?)?)
    }

    /// The shape of each part of the running cluster that is to be timed, and its machines.
    fn remote_sizes(&self) -> Result<Vec<(Shape, usize)>, Failure> {
        let all = self.connect()?.status()?;
        if all.is_empty() {
            return Err(Failure::Run("the manager has no workers to compare; start some".into()));
        }
        let size = |count: usize| {
            let workers = all.get(..count).ok_or_else(|| {
                Failure::input(format_args!(
                    "--workers {count} is more than the manager's {}",
                    all.len()
                ))
            })?;
            let threads = workers.iter().map(|worker| worker.threads as usize).fold(1, usize::max);
            // A worker calls itself HOST/PROCESS.
            let hosts: BTreeSet<_> =
                workers.iter().map(|worker| worker.name.split('/').next()).collect();
            Ok((Shape::cluster(count, threads), hosts.len()))
        };
        let counts =
            if self.workers.is_empty() { doublings(all.len()) } else { self.workers.clone() };
        counts.into_iter().map(size).collect()
    }

    /// Starts the live page, if there is one. It shows the measured runs.
    pub fn start_page(&self, registry: &Registry) -> Result<CommandPage, Failure> {
        let web = self.web.under(self.ranks.as_ref().map(|ranks| &ranks.web));
        let token_file = self.access.token_file.as_deref();
        Ok(CommandPage::start(web, token_file, registry, Subject::Process)?.0)
    }

    /// The backend of a measured row, with `hash` bytes of table in each process that it starts.
    pub fn open(
        &self,
        registry: &Registry,
        setup: Setup,
        hash: usize,
    ) -> Result<Box<dyn Backend>, SearchError> {
        if let Some((device, mapping)) = setup.levels {
            let threads = setup.shape.threads;
            let settings = Settings { device, mapping, threads, ..Settings::default() };
            return Ok(Box::new(Levels::open(settings)?));
        } else if let Some(ranks) = self.ranks.as_ref().filter(|_| setup.partition.is_some()) {
            return Ok(Box::new(ranks.start(
                registry,
                RankResources::row(setup, hash),
                Default::default(),
            )?));
        } else if setup.place != Place::Remote {
            return Ok(local::open(registry, setup.shape, hash.into(), None)?);
        }
        let mut remote = self.connect()?;
        remote.limit_workers(setup.shape.workers);
        Ok(Box::new(remote))
    }
}
