//! Flat and hybrid runs: a manager in this process, and worker processes that last as long.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};
use std::{io, thread};

use manyply_common::Event;
use manyply_machine::Topology;
use manyply_manager::Journal;
use manyply_manager::monitor::Monitor;
use manyply_proto::Token;
use manyply_search::batch::Batch;
use manyply_search::proofs::{CheckCall, Checked};
use manyply_search::{Backend, BatchEvent, Registry, Request, Run, SearchError, Shape, TableSize};

use super::background::{Background, manager_threads};
use super::child_worker::{ChildWorker, Launcher};
use super::remote::Remote;
use super::{journalled, sockets};

/// How long to wait for the next worker to join.
const JOIN_TIMEOUT: Duration = Duration::from_secs(30);
/// This process holds each worker's connection and its standard input.
const FILES_PER_WORKER: usize = 2;

/// What a cluster's manager may have.
#[derive(Default)]
pub struct ManagerParts {
    pub journal: Option<Arc<Journal>>,
    pub monitor: Option<Monitor>,
}

/// A cluster that lasts as long as this value.
pub struct Spawned {
    client: Remote,
    /// The manager's address and token.
    manager: (String, Token),
    shape: Shape,
    journal: Option<Arc<Journal>>,
    // The workers go before their manager, so that they never see it vanish.
    _workers: Box<dyn WorkerGroup>,
    _manager: Background,
}

/// Where a cluster's workers run. They end when it is dropped.
pub trait WorkerGroup: Send {
    /// The address at which their manager listens.
    fn interface(&self) -> IpAddr;
    /// Starts them.
    fn start(&mut self, launcher: &Launcher) -> io::Result<()>;
    /// Why some will never join.
    fn fault(&mut self) -> Option<String>;
}

/// Workers on this machine, dealt round its NUMA nodes.
pub struct LocalWorkers {
    count: usize,
    running: Vec<ChildWorker>,
}

impl LocalWorkers {
    pub fn new(count: usize) -> Self {
        Self { count, running: Vec::new() }
    }
}

impl WorkerGroup for LocalWorkers {
    fn interface(&self) -> IpAddr {
        Ipv4Addr::LOCALHOST.into()
    }

    fn start(&mut self, launcher: &Launcher) -> io::Result<()> {
        for node in Topology::read().place(self.count, launcher.threads) {
            let placement = node.map(|node| format!("--numa-node={node}"));
            self.running.push(launcher.launch(self.count, placement.as_deref().as_slice())?);
        }
        Ok(())
    }

    fn fault(&mut self) -> Option<String> {
        let status = self.running.iter_mut().find_map(ChildWorker::ended)?;
        Some(format!("a worker process ended before it joined ({status})"))
    }
}

impl Drop for LocalWorkers {
    fn drop(&mut self) {
        self.running.iter_mut().for_each(ChildWorker::kill);
    }
}

impl Spawned {
    /// Starts the processes of `shape`, each with a `table`, and waits for them all.
    pub fn start(
        registry: &Registry,
        shape: Shape,
        table: TableSize,
        parts: ManagerParts,
    ) -> Result<Self, SearchError> {
        Self::start_at(Box::new(LocalWorkers::new(shape.workers)), registry, shape, table, parts)
    }

    /// The same, with the workers of `group`.
    pub fn start_at(
        mut group: Box<dyn WorkerGroup>,
        registry: &Registry,
        shape: Shape,
        table: TableSize,
        ManagerParts { journal, monitor }: ManagerParts,
    ) -> Result<Self, SearchError> {
        let room = sockets::make_room(FILES_PER_WORKER);
        if shape.workers > room {
            return Err(SearchError::Failed(format!(
                "the limit on open files has room for {room} workers, not {}; give fewer \
                 --workers, or raise the hard limit that `ulimit -Hn` shows",
                shape.workers
            )));
        }
        let listener = sockets::listen(&[(group.interface(), 0).into()])?;
        let token = random_token()?;
        let launcher = Launcher {
            manager: sockets::for_this_machine(listener.local_addr()?),
            token: Some(token.clone()),
            threads: shape.threads,
            table,
            plugins: registry.plugins(),
        };
        let standby = launcher.clone().standby();
        let mut settings =
            manyply_manager::Settings::new(registry.clone(), Some(token.clone()), standby);
        (settings.journal, settings.monitor) = (journal.clone(), monitor);
        // A manager that fails shows as a lost connection, to the client that reports it.
        let serve = manyply_manager::serve(listener, settings);
        let manager = Background::with_threads("manager", manager_threads(shape.workers), serve)?;

        group.start(&launcher)?;
        let address = launcher.manager.to_string();
        let mut client = Remote::connect(&address, Some(token.clone()))?;
        let (mut joined, mut since) = (0, Instant::now());
        while joined < shape.workers {
            if let Some(fault) = group.fault() {
                return Err(SearchError::Failed(fault));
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
        Ok(Self {
            client,
            manager: (address, token),
            shape,
            journal,
            _workers: group,
            _manager: manager,
        })
    }

    /// A connection of its own to the manager, for searches that run beside the others.
    pub fn another_client(&self) -> Result<Remote, SearchError> {
        let (address, token) = &self.manager;
        Ok(Remote::connect(address, Some(token.clone()))?)
    }

    /// The number of its workers.
    pub fn workers(&self) -> usize {
        self.shape.workers
    }
}

/// A secret that only this process and its workers know, so that no other can join or search.
pub fn random_token() -> io::Result<Token> {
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

    fn run_batch(
        &mut self,
        batch: &Batch,
        interrupt: &AtomicBool,
        observer: &mut dyn FnMut(BatchEvent),
    ) -> Result<(), SearchError> {
        match &self.journal {
            Some(journal) => journalled::run_batch(
                journal,
                (&mut self.client, self.shape),
                batch,
                interrupt,
                observer,
            ),
            None => self.client.run_batch(batch, interrupt, observer),
        }
    }

    fn check_on_workers(
        &mut self,
        call: &mut CheckCall,
    ) -> Option<Result<(Checked, Shape), SearchError>> {
        self.client.check_on_workers(call)
    }

    fn clear_tables(&mut self) -> Result<(), SearchError> {
        self.client.clear_tables()
    }
}
