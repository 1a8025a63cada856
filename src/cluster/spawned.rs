//! Flat and hybrid runs: a manager in this process, and worker processes on loopback.

use std::io;
use std::net::Ipv4Addr;
use std::sync::atomic::AtomicBool;
use std::thread;
use std::time::{Duration, Instant};

use manyply_common::Event;
use manyply_search::machine::Topology;
use manyply_search::{Backend, Registry, Request, Run, SearchError, Shape};

use super::background::Background;
use super::tether::{Launcher, Tethered};
use super::{Remote, Token, sockets};

/// How long to wait for the next worker to join.
const JOIN_TIMEOUT: Duration = Duration::from_secs(30);
/// This process holds each worker's connection and its standard input.
const FILES_PER_WORKER: usize = 2;

/// A cluster that lasts as long as this value.
pub struct Spawned {
    client: Remote,
    // The workers go before their manager, so that they never see it vanish.
    _workers: Workers,
    _manager: Background,
}

struct Workers(Vec<Tethered>);

impl Drop for Workers {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(Tethered::kill);
    }
}

impl Spawned {
    /// Starts the processes of `shape`, each with a table of `table_bytes`, and waits for them all.
    pub fn start(
        registry: &Registry,
        shape: Shape,
        table_bytes: usize,
    ) -> Result<Self, SearchError> {
        let room = sockets::make_room(FILES_PER_WORKER);
        if shape.workers > room {
            return Err(SearchError::Failed(format!(
                "the limit on open files has room for {room} workers, not {}; give fewer \
                 --workers, or raise the hard limit that `ulimit -Hn` shows",
                shape.workers
            )));
        }
        let listener = sockets::listen(&[(Ipv4Addr::LOCALHOST, 0).into()])?;
        let token = random_token()?;
        let launcher = Launcher {
            manager: listener.local_addr()?,
            token: Some(token.clone()),
            threads: shape.threads,
            table_bytes,
        };
        let settings = manyply_manager::Settings {
            registry: registry.clone(),
            token: Some(token.clone()),
            start_standby: launcher.clone().standby(),
        };
        // A manager that fails shows as a lost connection, to the client that reports it.
        let manager = Background::start("manager", manyply_manager::serve(listener, settings))?;

        let mut workers = Workers(Vec::new());
        for node in Topology::read().place(shape.workers, shape.threads) {
            let placement = node.map(|node| format!("--numa-node={node}"));
            workers.0.push(launcher.launch(placement.as_deref().as_slice())?);
        }
        let mut client = Remote::connect(&launcher.manager.to_string(), Some(token))?;
        let (mut joined, mut since) = (0, Instant::now());
        while joined < shape.workers {
            if let Some(status) = workers.0.iter_mut().find_map(Tethered::ended) {
                return Err(SearchError::Failed(format!(
                    "a worker process ended before it joined ({status})"
                )));
            } else if since.elapsed() > JOIN_TIMEOUT {
                return Err(SearchError::Failed(format!(
                    "only {joined} of {} worker processes joined",
                    shape.workers
                )));
            }
            thread::sleep(Duration::from_millis(1 + joined as u64 / 16));
            let count = client.status()?.len();
            if std::mem::replace(&mut joined, count) != count {
                since = Instant::now();
            }
        }
        Ok(Self { client, _workers: workers, _manager: manager })
    }
}

/// A secret that only this process and its workers know, so that no other can join or search.
fn random_token() -> io::Result<Token> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Token::new(&format!("{:032x}", u128::from_le_bytes(bytes))).map_err(io::Error::other)
}

impl Backend for Spawned {
    fn measure(
        &mut self,
        request: &Request,
        interrupt: &AtomicBool,
        observer: &mut dyn FnMut(Event),
    ) -> Result<Run, SearchError> {
        self.client.measure(request, interrupt, observer)
    }

    fn clear_tables(&mut self) -> Result<(), SearchError> {
        self.client.clear_tables()
    }
}
