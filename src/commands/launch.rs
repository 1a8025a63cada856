//! `launch`: a command on all the ranks that `srun` or `mpirun` starts.

use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, Parser};
use manyply_common::text::{quoted, tidy};
use manyply_search::Registry;

use super::compare::Compare;
use super::perft::Perft;
use super::search::Search;
use super::solve::Solve;
use crate::cli::failure::Failure;
use crate::cli::{console, units};
use crate::cluster::launch::{self, Rank, Ranks, Rendezvous};

const EXAMPLES: &str = "\
Examples:
  srun --nodes 4 --cpus-per-task 32 manyply launch -- search chess --time 30s
  mpirun --map-by ppr:1:node --bind-to none manyply launch -- solve connect4 --hash 8GiB
  srun manyply launch --rendezvous /scratch/me/meet -- compare chess --depth 10 --report chess.html

In the command, --mode, --workers, --threads and --hash apply to each rank.";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct Launch {
    /// The file through which the ranks meet, which every machine must see [default: one for this job, in the current folder]
    #[arg(long, value_name = "FILE")]
    rendezvous: Option<PathBuf>,
    /// The name or address at which rank 0 listens [default: loopback if all ranks are on one machine, or else every address]
    #[arg(long, value_name = "HOST")]
    listen: Option<String>,
    /// How long the ranks wait for each other
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = units::duration)]
    wait: Duration,
    /// search, solve, perft or compare, with its options
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// The commands that can use the ranks
#[derive(Debug, Parser)]
#[command(bin_name = "manyply launch --", no_binary_name = true, args_override_self = true)]
enum Launched {
    /// Find the best move and its value
    Search(Search),
    /// Find the game's true value
    Solve(Solve),
    /// Count the move sequences of a given length
    Perft(Perft),
    /// Run the same search on 1 to all ranks, and compare
    Compare(Box<Compare>),
}

impl Launch {
    pub fn run(self, registry: &Registry) -> Result<(), Failure> {
        let (rank, command) = (Rank::this(), Launched::try_parse_from(&self.command));
        let command = match command {
            Ok(command) => command,
            // Every rank has the same arguments, and one message is enough.
            Err(_) if rank.as_ref().is_ok_and(|rank| rank.number > 0) => return Ok(()),
            Err(usage) => usage.exit(),
        };
        let rank = rank?;
        let file = self.rendezvous.clone().unwrap_or_else(|| rank.rendezvous_file());
        let rendezvous = Rendezvous { file, patience: self.wait };
        if rank.number > 0 {
            return launch::attend(&rank, &rendezvous);
        }
        let ranks = Arc::new(Ranks::gather(&rank, &self.addresses(&rank)?, &rendezvous)?);
        ranks.roster.binding_warning().into_iter().for_each(console::note);
        match command {
            Launched::Search(search) => search.on(ranks).run(registry),
            Launched::Solve(solve) => solve.on(ranks).run(registry),
            Launched::Perft(perft) => perft.on(ranks).run(registry),
            Launched::Compare(compare) => compare.on(ranks).run(registry),
        }
    }

    fn addresses(&self, rank: &Rank) -> Result<Vec<SocketAddr>, Failure> {
        let Some(host) = self.listen.as_deref().map(tidy) else {
            let all = if rank.all_here { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED };
            return Ok(vec![(all, 0).into()]);
        };
        let found = (host.trim_matches(['[', ']']), 0).to_socket_addrs().map_err(|error| {
            Failure::input(format_args!(
                "--listen {}: {error}; give a name or address of rank 0's machine, with no port",
                quoted(host)
            ))
        });
        Ok(found?.collect())
    }
}
