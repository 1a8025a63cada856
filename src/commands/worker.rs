//! `worker`: searches what a manager sends.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use clap::Args;
use manyply_common::limits::MAX_THREADS;
use manyply_search::Registry;
use manyply_search::machine::{self, Topology};
use manyply_worker::{OnLevels, Settings};
use signal_hook::consts::SIGTERM;

use crate::cli::failure::Failure;
use crate::cli::levels::{self, DeviceOptions};
use crate::cli::{interrupt, placement, units};
use crate::cluster::{self, AccessOptions, LogOptions, tether};

/// How soon a signal is seen.
const SIGNAL_PERIOD: Duration = Duration::from_millis(100);
/// Unpruned, jobs of these depths have up to some hundreds of millions, and of thousands, of leaves.
const GPU_DEPTH: u32 = 10;
const CPU_DEPTH: u32 = 6;

const EXAMPLES: &str = "\
Examples:
  manyply worker --manager 127.0.0.1:7650
  manyply worker --manager head:7650 --token-file token --numa-node 1 --hash 8GiB
  manyply worker --manager head:7650 --token-file token --device gpu --adapter 1";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct Worker {
    /// The manager to dial. The worker waits for it, and dials again if it is lost
    #[arg(long, value_name = "HOST:PORT", value_parser = cluster::address)]
    manager: String,
    #[command(flatten)]
    access: AccessOptions,
    /// Threads in the pool [default: every core that the process may use]
    #[arg(long, value_name = "N", value_parser = units::threads)]
    threads: Option<usize>,
    /// Table size [default: 256MiB, or less where memory is short]
    #[arg(long, value_name = "SIZE", value_parser = units::size)]
    hash: Option<u64>,
    /// Keep to the cores and the memory of this NUMA node
    #[arg(long, value_name = "N")]
    numa_node: Option<usize>,
    #[command(flatten)]
    logs: LogOptions,
    #[command(flatten)]
    device: DeviceOptions,
    /// The deepest job of a search to take on levels [default: 10 on a GPU, else 6]
    #[arg(long, value_name = "N", value_parser = units::depth, help_heading = levels::HEADING)]
    max_depth: Option<u32>,
    /// Started by a manager, which holds standard input
    #[arg(long, hide = true)]
    tethered: bool,
    /// Used only for want of other workers
    #[arg(long, hide = true)]
    standby: bool,
}

impl Worker {
    pub fn run(self, registry: &Registry) -> Result<(), Failure> {
        // This comes before any other thread is started, since threads inherit it.
        let node_cores =
            self.numa_node.map(|node| Topology::read().bind_to_node(node)).transpose()?;
        let threads = self.threads.or(node_cores).unwrap_or_else(machine::cores).min(MAX_THREADS);
        let (access, table_bytes) = if self.tethered {
            // The parent has checked the memory, before the other workers began to use theirs.
            (tether::hold()?.into(), self.hash.unwrap_or_default() as usize)
        } else {
            self.logs.start();
            (self.access.read()?, placement::table_bytes(self.hash, 1)?)
        };
        let mut name = format!("{}/{}", machine::host_name(), std::process::id());
        let on_levels = self.open_levels(threads)?;
        // Levels take one job at a time, and use no table.
        let (threads, table_bytes) =
            if on_levels.is_some() { (1, 0) } else { (threads, table_bytes) };
        if let Some(OnLevels { levels, greatest_depth }) = &on_levels {
            tracing::info!(greatest_depth, "levels on {levels}");
            let device = levels.adapter().map_or("the CPU", |adapter| &adapter.name);
            name += &format!(" (levels on {device})");
        }
        let settings = Settings {
            manager: self.manager,
            access,
            name,
            threads,
            table_bytes,
            standby: self.standby,
        };
        serve(registry, settings, on_levels)
    }

    fn open_levels(&self, threads: usize) -> Result<Option<OnLevels>, Failure> {
        let Some(settings) = self.device.settings(false)? else {
            let refusal = Failure::input("--max-depth is for levels; add --device gpu");
            return self.max_depth.map_or(Ok(None), |_| Err(refusal));
        };
        let levels = levels::open(manyply_gpu::Settings { threads, ..settings }, false)?;
        let is_real = levels.adapter().is_some_and(|adapter| !adapter.is_software);
        let greatest_depth = self.max_depth.unwrap_or(if is_real { GPU_DEPTH } else { CPU_DEPTH });
        Ok(Some(OnLevels { levels, greatest_depth }))
    }
}

/// Works until Ctrl-C or SIGTERM, and hands the jobs back. SIGTERM is how a service is meant to
/// end, so it is no failure.
fn serve(
    registry: &Registry,
    settings: Settings,
    on_levels: Option<OnLevels>,
) -> Result<(), Failure> {
    let cannot_start = |error| Failure::Run(format!("cannot start: {error}"));
    let terminated = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(SIGTERM, Arc::clone(&terminated)).map_err(cannot_start)?;
    let stop = async {
        while interrupt::check().is_ok() && !terminated.load(Ordering::Relaxed) {
            tokio::time::sleep(SIGNAL_PERIOD).await;
        }
    };
    let runtime = cluster::runtime().map_err(cannot_start)?;
    let served =
        runtime.block_on(manyply_worker::serve_until(registry.clone(), settings, on_levels, stop));
    // The pool may be stuck in a game's code, and the process need not wait for it.
    runtime.shutdown_background();
    served.map_err(|error| Failure::Run(error.to_string())).and_then(|()| interrupt::check())
}
