//! `worker`: searches what a manager sends.

use clap::Args;
use manyply_common::limits::MAX_THREADS;
use manyply_machine as machine;
use manyply_machine::Topology;
use manyply_search::{Registry, TableSize};
use manyply_worker::{OnLevels, Settings};

use crate::cli::access::AccessOptions;
use crate::cli::failure::Failure;
use crate::cli::levels::{self, DeviceOptions};
use crate::cli::logs::LogOptions;
use crate::cli::{access, service, units};
use crate::engine::{child_worker, local};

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
    #[arg(long, value_name = "HOST:PORT", value_parser = access::address)]
    manager: String,
    #[command(flatten)]
    access: AccessOptions,
    /// The port on which other workers send it table entries [default: any free one]
    #[arg(long, value_name = "PORT")]
    peer_port: Option<u16>,
    /// Threads in the pool [default: every core that the process may use]
    #[arg(long, value_name = "N", value_parser = units::threads)]
    threads: Option<usize>,
    /// Table size [default: 256MiB or less, which a long solve grows towards half the memory]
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
    /// The --hash of a tethered worker is only the default, which a long solve may outgrow
    #[arg(long, hide = true)]
    outgrow_hash: bool,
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
        let (access, table) = if self.tethered {
            // The parent has checked the memory, before the other workers began to use theirs.
            let bytes = self.hash.unwrap_or_default() as usize;
            (
                child_worker::read_token()?.into(),
                TableSize { bytes, may_outgrow: self.outgrow_hash },
            )
        } else {
            self.logs.start();
            (self.access.read()?, local::table_size(self.hash, 1)?)
        };
        if self.standby {
            machine::volunteer_for_oom();
        }
        let mut name = format!("{}/{}", machine::host_name(), std::process::id());
        let on_levels = self.open_levels(threads)?;
        // Levels take one job at a time, and use no table.
        let (threads, table) = if on_levels.is_some() { (1, 0.into()) } else { (threads, table) };
        if let Some(OnLevels { levels, greatest_depth }) = &on_levels {
            tracing::info!(greatest_depth, "levels on {levels}");
            let device = levels.adapter().map_or("the CPU", |adapter| &adapter.name);
            name += &format!(" (levels on {device})");
        }
        let settings = Settings {
            manager: self.manager,
            peer_port: self.peer_port.unwrap_or(0),
            access,
            name,
            threads,
            table,
            standby: self.standby,
        };
        let stop = service::stop_signal();
        let served = manyply_worker::serve_until(registry.clone(), settings, on_levels, stop);
        service::run(1, async { served.await.map_err(|error| error.to_string()) })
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
