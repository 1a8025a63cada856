//! Where a search runs: the options, their defaults, and the backend that they open.

use std::path::PathBuf;
use std::sync::Arc;

use clap::builder::Resettable;
use clap::{ArgGroup, Args};
use manyply_common::limits::MAX_THREADS;
use manyply_common::{Device, InputError, Mode};
use manyply_gpu::{Levels, Settings};
use manyply_manager::Retention;
use manyply_manager::monitor::Monitor;
use manyply_search::{Backend, Registry, SearchError, Shape, TableSize};

use super::failure::Failure;
use super::web::WebOptions;
use super::{console, journal, units};
use crate::cli::access;
use crate::cli::access::AccessOptions;
use crate::engine::fallback::Fallback;
use crate::engine::local::{open, shape, table_size};
use crate::engine::remote::{ConnectError, Remote};
use crate::engine::spawned::{ManagerParts, Spawned};
use crate::engine::{Engine, Started};
use crate::launch::{Ranks, Share};
use crate::web::{CommandPage, Subject, Watched};

const HEADING: &str = "Where it runs";
/// What the live page calls the only backend of a command.
const THIS_COMMAND: &str = "this command";

/// The mode and its processes, or a running manager.
#[derive(Args, Clone, Debug)]
#[command(group(ArgGroup::new("guarded").args(["manager", "web"]).multiple(true)))]
#[command(mut_arg("token_file", |file| file.requires(Resettable::Reset).requires("guarded")))]
pub struct PlacementOptions {
    /// sequential, threads (the default), flat or hybrid
    #[arg(long, help_heading = HEADING)]
    mode: Option<Mode>,
    /// Worker processes to start [default: one a core if flat, one a NUMA node if hybrid]
    #[arg(long, value_name = "N", value_parser = units::workers, help_heading = HEADING)]
    workers: Option<usize>,
    /// Threads in each process [default: the cores, divided among the workers]
    #[arg(long, value_name = "N", value_parser = units::threads, help_heading = HEADING)]
    pub threads: Option<usize>,
    /// Table size per process [default: 256MiB or less, which a long solve grows towards half the memory]
    #[arg(long, value_name = "SIZE", value_parser = units::size, help_heading = HEADING)]
    pub hash: Option<u64>,
    /// Use a running manager
    #[arg(long, value_name = "HOST:PORT", value_parser = access::address, help_heading = HEADING)]
    pub manager: Option<String>,
    #[command(flatten, next_help_heading = HEADING)]
    pub access: AccessOptions,
    /// Search on this machine if the manager cannot be reached, or is lost
    #[arg(long, requires = "manager", help_heading = HEADING)]
    fallback: bool,
    /// Keep finished work in this directory, and resume from what it holds
    #[arg(long, value_name = "DIR", help_heading = HEADING)]
    pub journal: Option<PathBuf>,
    #[command(flatten)]
    pub web: WebOptions,
    /// Set by `launch`.
    #[arg(skip)]
    pub ranks: Option<Arc<Ranks>>,
}

impl PlacementOptions {
    /// Gives `levels` their threads, and refuses options that would take them out of this process.
    pub fn place_levels(&self, levels: Settings) -> Result<Settings, InputError> {
        let shape = shape(self.mode, self.workers, self.threads)?;
        let is_local = matches!(shape.mode, Mode::Sequential | Mode::Threads);
        if !is_local || self.manager.is_some() || self.ranks.is_some() {
            return Err(InputError::new(
                "--levels and --device gpu run in this process alone; in a cluster, drop them here \
                 and start workers with --device gpu",
            ));
        }
        if self.journal.is_some() {
            return Err(InputError::new(
                "--levels and --device gpu have no table to resume from; drop them, or --journal",
            ));
        }
        if self.hash.is_some() || (self.threads.is_some() && levels.device == Device::Gpu) {
            console::note("levels use no --hash, and a GPU no --threads");
        }
        Ok(Settings { threads: shape.threads, ..levels })
    }

    /// Starts the live page of a `subject`, if these options or `launch` ask for one. See [`CommandPage::start`].
    pub fn start_page(
        &self,
        registry: &Registry,
        subject: Subject,
    ) -> Result<(CommandPage, Option<Monitor>), Failure> {
        let web = self.web.under(self.ranks.as_ref().map(|ranks| &ranks.web));
        CommandPage::start(web, self.access.token_file.as_deref(), registry, subject)
    }

    /// The same options with `manager` in place of any workers of their own, and no fallback.
    pub fn through(&self, manager: String) -> Self {
        Self { mode: None, workers: None, manager: Some(manager), fallback: false, ..self.clone() }
    }

    /// Checks the options against each other and this machine. It starts nothing.
    pub fn resolve(&self) -> Result<Placement, InputError> {
        if let Some(ranks) = &self.ranks {
            refuse_manager(self.manager.as_deref())?;
            let shares =
                ranks.resources.shares(self.mode, self.workers, self.threads, self.hash)?;
            let Share { workers, threads, table } = shares[0];
            let shape = Shape { mode: self.mode.unwrap_or(Mode::Hybrid), workers, threads };
            return Ok(Placement { options: self.clone(), shape, table, shares });
        }
        if self.manager.is_some() && !self.fallback {
            if self.mode.is_some() || self.workers.is_some() {
                return Err(InputError::new(
                    "a running manager has its own workers; drop --mode and --workers, or add \
                     --fallback to use them where it cannot be reached",
                ));
            }
            if self.journal.is_some() {
                return Err(InputError::new(
                    "a running manager keeps its own journal; give --journal to the manager, or \
                     add --fallback to use this one where it cannot be reached",
                ));
            }
            if self.threads.is_some() || self.hash.is_some() {
                console::note("a running manager's workers keep their own --threads and --hash");
            }
        }
        let shape = shape(self.mode, self.workers, self.threads)?;
        let table = table_size(self.hash, shape.workers)?;
        Ok(Placement { options: self.clone(), shape, table, shares: Vec::new() })
    }
}

/// Refuses `--manager` in a command that `launch` runs.
pub fn refuse_manager(manager: Option<&str>) -> Result<(), InputError> {
    let refusal = "launch starts a manager of its own; drop --manager, or drop launch";
    manager.map_or(Ok(()), |_| Err(InputError::new(refusal)))
}

/// A placement that this machine can hold.
#[derive(Clone)]
pub struct Placement {
    options: PlacementOptions,
    /// What it starts on this machine, unless it has a manager.
    pub shape: Shape,
    /// The table size of each process that it starts.
    pub table: TableSize,
    /// The workers of each rank, under `launch`.
    shares: Vec<Share>,
}

impl Placement {
    /// Whether it is only threads of this process.
    pub fn is_in_process(&self) -> bool {
        matches!(self.shape.mode, Mode::Sequential | Mode::Threads)
            && self.options.manager.is_none()
            && self.options.ranks.is_none()
    }

    /// As many threads in this process, with one table and no manager.
    pub fn on_threads(&self) -> Self {
        let options = PlacementOptions { manager: None, ranks: None, ..self.options.clone() };
        let shape = Shape::local(self.shape.cores().min(MAX_THREADS));
        Self { options, shape, table: self.table, shares: Vec::new() }
    }

    /// Connects to the manager, for searches that it is to run with no client.
    pub fn connect(self) -> Result<Remote, SearchError> {
        if self.options.web.web.is_some() {
            let refusal = "a detached search outlives this command; give --web to its manager";
            return Err(InputError::new(refusal).into());
        }
        let address = self.options.manager.as_deref().expect("the options name a manager");
        Ok(Remote::connect(address, self.options.access.read()?)?)
    }

    /// Starts its worker processes, if it has any, with no journal.
    pub fn start_workers(self, registry: &Registry) -> Result<Option<Spawned>, SearchError> {
        match &self.options.ranks {
            Some(ranks) => ranks.start(registry, self.shares, ManagerParts::default()).map(Some),
            None if self.is_in_process() || self.options.manager.is_some() => Ok(None),
            None => {
                Spawned::start(registry, self.shape, self.table, ManagerParts::default()).map(Some)
            }
        }
    }

    /// Starts the threads or the workers, or connects to the manager, and starts the live page if there is one.
    pub fn start(self, registry: &Registry) -> Result<Engine, Failure> {
        let has_no_manager = self.is_in_process() || self.options.manager.is_some();
        let subject = if has_no_manager { Subject::Process } else { Subject::Cluster };
        let ((page, monitor), cores) =
            (self.options.start_page(registry, subject)?, self.shape.cores());
        let engine = self.start_backend(registry, monitor)?;
        let backend = Box::new(page.watch(engine.backend, THIS_COMMAND, cores));
        Ok(Engine { backend, ..engine })
    }

    /// Shows `levels` on the live page, if there is one.
    pub fn watch_levels(
        self,
        levels: Box<Levels>,
        registry: &Registry,
    ) -> Result<Watched<Levels>, Failure> {
        let (page, _) = self.options.start_page(registry, Subject::Process)?;
        Ok(page.watch(levels, THIS_COMMAND, self.shape.threads))
    }

    /// The same with no page. A `monitor` is for the manager of its own workers.
    pub fn start_backend(
        self,
        registry: &Registry,
        monitor: Option<Monitor>,
    ) -> Result<Engine, Failure> {
        let Self { options, shape, table, shares } = self;
        let open_journal = |directory: &PathBuf| {
            journal::open(directory, registry, Retention::Answer, console::note)
        };
        let journal = options.journal.as_ref().map(open_journal).transpose()?;
        if let Some(address) = &options.manager {
            match Remote::connect(address, options.access.read()?) {
                Ok(remote) => {
                    let backend: Box<dyn Backend + Send> = if options.fallback {
                        let registry = registry.clone();
                        let here = Box::new(move || open(&registry, shape, table, journal.clone()));
                        Box::new(Fallback::new(remote, shape.mode, here))
                    } else {
                        Box::new(remote)
                    };
                    return Ok(Engine { backend, started: None, is_fallback: false });
                }
                Err(ConnectError::Unreachable(reason)) if options.fallback => {
                    console::note(format_args!("{reason}; searching on this machine"));
                }
                Err(error) => return Err(SearchError::from(error).into()),
            }
        }
        let backend = match &options.ranks {
            Some(ranks) => {
                Box::new(ranks.start(registry, shares, ManagerParts { journal, monitor })?)
            }
            None if monitor.is_some() => {
                Box::new(Spawned::start(registry, shape, table, ManagerParts { journal, monitor })?)
            }
            None => open(registry, shape, table, journal)?,
        };
        Ok(Engine {
            backend,
            started: Some(Started { mode: shape.mode, table, cores: shape.cores() }),
            is_fallback: options.fallback,
        })
    }
}
