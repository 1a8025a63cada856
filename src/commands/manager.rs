//! `manager`: the long-running service.

use std::path::PathBuf;

use clap::Args;
use manyply_common::limits::{MAX_THREADS, MAX_WORKERS};
use manyply_machine as machine;
use manyply_manager::{Limits, Retention};
use manyply_search::Registry;

use crate::cli::endpoint::Endpoint;
use crate::cli::failure::Failure;
use crate::cli::logs::LogOptions;
use crate::cli::output_file::OutputFile;
use crate::cli::web::WebOptions;
use crate::cli::{access, journal, service, units};
use crate::engine::background::manager_threads;
use crate::engine::child_worker::Launcher;
use crate::engine::spawned::random_token;
use crate::engine::{local, sockets};
use crate::web::{Admission, LivePage, Subject};

const EXAMPLES: &str = "\
Examples:
  manyply manager
  manyply manager --web 127.0.0.1:7680
  manyply manager --listen 0.0.0.0:7650 --token-file token --journal /var/lib/manyply
  manyply manager --token-file token --tls-cert head.pem --tls-key head.key --metrics 127.0.0.1:9650
  manyply manager --listen 127.0.0.1:0 --address-file address";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct Manager {
    /// Where to listen. Port 0 picks a free one
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:7650", value_parser = access::address)]
    listen: String,
    /// Write the address to this file once it listens
    #[arg(long, value_name = "FILE")]
    address_file: Option<PathBuf>,
    /// Keep finished work and detached searches in this directory, and resume from what it holds
    #[arg(long, value_name = "DIR")]
    journal: Option<PathBuf>,
    /// The file with the token that clients and workers must give [default: the variable MANYPLY_TOKEN]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Listen beyond this machine with no token
    #[arg(long)]
    insecure: bool,
    /// Take calls over TLS only, with the certificates in this PEM file, the manager's own first
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The PEM file with that certificate's private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Serve Prometheus metrics at /metrics, under the same token and TLS, and health at /healthz
    #[arg(long, value_name = "HOST:PORT", value_parser = access::address)]
    metrics: Option<String>,
    #[command(flatten)]
    logs: LogOptions,
    /// Searches that share the workers at once. One client may have a quarter of them
    #[arg(long, value_name = "N", default_value_t = Limits::default().running)]
    #[arg(value_parser = |text: &str| units::within(text, "the searches that run", 1, 1024))]
    max_running: usize,
    /// Searches that may wait for their turn. One client may have a quarter of them
    #[arg(long, value_name = "N", default_value_t = Limits::default().queued)]
    #[arg(value_parser = |text: &str| units::within(text, "the searches that wait", 0, 16_384))]
    max_queued: usize,
    /// Threads to search with while there is no worker [default: every core]
    #[arg(long, value_name = "N", value_parser = units::threads)]
    threads: Option<usize>,
    /// Table size to search with while there is no worker [default: as for worker]
    #[arg(long, value_name = "SIZE", value_parser = units::size)]
    hash: Option<u64>,
    #[command(flatten)]
    web: WebOptions,
}

impl Manager {
    pub fn run(self, registry: &Registry) -> Result<(), Failure> {
        let token = access::find_token(self.token_file.as_deref())?;
        let table = local::table_size(self.hash, 1)?;
        let files = self.tls_cert.as_deref().zip(self.tls_key.as_deref());
        let identity = files.map(|(chain, key)| access::identity(chain, key)).transpose()?;
        // All addresses are checked before any is bound.
        let resolve = |place| Endpoint::resolve(place, token.is_some() || self.insecure, true);
        let grpc = resolve(&self.listen)?;
        let metrics = self.metrics.as_deref().map(resolve).transpose()?;
        self.web.web.as_deref().map(resolve).transpose()?;
        self.logs.start();
        let warn = |warning: String| tracing::warn!(warning, "journal");
        let open =
            |directory: &PathBuf| journal::open(directory, registry, Retention::Nothing, warn);
        let journal = self.journal.as_ref().map(open).transpose()?;
        let stop = service::stop_signal();
        let room = sockets::make_room(1);
        let (listener, address) = grpc.listen()?;
        let (metrics, metrics_address) = metrics.map(Endpoint::listen).transpose()?.unzip();
        let admission = Admission {
            token: token.clone(),
            identity: identity.clone(),
            is_insecure: self.insecure,
        };
        let (page, monitor) =
            LivePage::start(&self.web, registry, Subject::Service, admission)?.unzip();
        if let Some(path) = &self.address_file {
            OutputFile::check(path)?
                .write(|out| writeln!(out, "{}", sockets::for_others(address)))?;
        }
        let scrapes = metrics_address.map(tracing::field::display);
        let (has_token, tls) = (token.is_some(), identity.is_some());
        tracing::info!(%address, token = has_token, tls, metrics = scrapes, page = page.as_ref().map(|page| &page.url), "listening");
        if room < MAX_WORKERS {
            tracing::warn!(
                "the limit on open files has room for {room} workers; for more, raise the hard \
                 limit that `ulimit -Hn` shows"
            );
        }

        let threads = self.threads.unwrap_or_else(machine::cores).min(MAX_THREADS);
        let standby_token = random_token()
            .map(Some)
            .map_err(|error| Failure::Run(format!("cannot start: {error}")))?;
        let launcher = Launcher {
            manager: sockets::for_this_machine(address),
            token: standby_token.clone(),
            threads,
            table,
            plugins: registry.plugins(),
        };
        let settings = manyply_manager::Settings {
            registry: registry.clone(),
            token,
            identity,
            standby_token,
            start_standby: launcher.standby(),
            limits: Limits { running: self.max_running, queued: self.max_queued },
            metrics,
            journal,
            monitor,
        };
        service::run(manager_threads(MAX_WORKERS), async {
            tokio::select! {
                reason = manyply_manager::serve(listener, settings) => {
                    Err(format!("the manager stopped: {reason}"))
                }
                () = stop => Ok(()),
            }
        })
    }
}
