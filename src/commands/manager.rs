//! `manager`: the long-running service.

use std::net::ToSocketAddrs;
use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::Args;
use manyply_common::limits::{MAX_THREADS, MAX_WORKERS};
use manyply_search::{Registry, machine};

use crate::cli::failure::Failure;
use crate::cli::{placement, units};
use crate::cluster::tether::Launcher;
use crate::cluster::{self, sockets};

const EXAMPLES: &str = "\
Examples:
  manyply manager
  manyply manager --listen 0.0.0.0:7650 --token-file token
  manyply manager --listen 127.0.0.1:0 --address-file address";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct Manager {
    /// Where to listen. Port 0 picks a free one
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:7650", value_parser = cluster::address)]
    listen: String,
    /// Write the address to this file once it listens
    #[arg(long, value_name = "FILE")]
    address_file: Option<PathBuf>,
    /// The file with the token that clients and workers must give [default: the variable MANYPLY_TOKEN]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Listen beyond this machine with no token
    #[arg(long)]
    insecure: bool,
    /// Threads to search with while there is no worker [default: every core]
    #[arg(long, value_name = "N", value_parser = units::threads)]
    threads: Option<usize>,
    /// Table size to search with while there is no worker [default: 256MiB, or less where memory is short]
    #[arg(long, value_name = "SIZE", value_parser = units::size)]
    hash: Option<u64>,
}

impl Manager {
    pub fn run(self, registry: &Registry) -> Result<(), Failure> {
        let token = cluster::find_token(self.token_file.as_deref())?;
        let table_bytes = placement::table_bytes(self.hash, 1)?;
        let cannot_listen =
            |error| Failure::Run(format!("cannot listen on {}: {error}", self.listen));
        let addresses: Vec<_> = self.listen.to_socket_addrs().map_err(cannot_listen)?.collect();
        if token.is_none()
            && !self.insecure
            && !addresses.iter().all(|address| address.ip().is_loopback())
        {
            return Err(Failure::input(format_args!(
                "anyone who can reach {} could search or pose as a worker; give --token-file FILE, \
                 set MANYPLY_TOKEN, or pass --insecure",
                self.listen
            )));
        }
        let room = sockets::make_room(1);
        let listener = sockets::listen(&addresses).map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        if let Some(path) = &self.address_file {
            write_whole(path, &format!("{}\n", sockets::for_others(address)))
                .map_err(|error| Failure::unwritable(path, error))?;
        }
        cluster::log_to_stderr();
        tracing::info!(%address, token = token.is_some(), "listening");
        if room < MAX_WORKERS {
            tracing::warn!(
                "the limit on open files has room for {room} workers; for more, raise the hard \
                 limit that `ulimit -Hn` shows"
            );
        }

        let threads = self.threads.unwrap_or_else(machine::cores).min(MAX_THREADS);
        let launcher = Launcher {
            manager: sockets::for_this_machine(address),
            token: token.clone(),
            threads,
            table_bytes,
        };
        let settings = manyply_manager::Settings {
            registry: registry.clone(),
            token,
            start_standby: launcher.standby(),
        };
        cluster::run_service(async {
            format!("the manager stopped: {}", manyply_manager::serve(listener, settings).await)
        })
    }
}

/// Writes a file so that a script that waits for it never reads a part.
fn write_whole(path: &Path, text: &str) -> io::Result<()> {
    // A rename would replace a device, a pipe or a link, not write to it.
    if fs::symlink_metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, text);
    }
    let draft = path.with_added_extension(format!("{}.part", std::process::id()));
    fs::write(&draft, text)
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| _ = fs::remove_file(&draft))
}
