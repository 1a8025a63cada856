//! A cluster in virtual time: the real scheduler, workers and search, on a coroutine a core.
//!
//! Nothing is predicted by a formula. Each core searches for real, and its clock advances by a
//! measured cost for each node, split point, wake-up and message. The core whose clock is earliest
//! runs next, so a seed fixes the whole run. Threads pay for the pool's shared locks, but contention
//! for memory and caches is left out, unless it is in the cost of a node.

mod cluster;
mod cores;
pub mod costs;
#[cfg(test)]
mod faults;
mod io;
mod managed;
mod manager_cores;
mod node_time;
mod unmanaged;
mod user;
mod world;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use manyply_common::Event;
use manyply_search::{Backend, Registry, Request, Run, SearchError, Table};

pub use cluster::Cluster;
pub use node_time::measure_node_nanos;
use user::User;
use world::SchedulerTime;

/// A simulated cluster, which keeps its tables from search to search. All its times are virtual.
pub struct Simulator {
    registry: Registry,
    cluster: Cluster,
    tables: Vec<Arc<Table>>,
    scheduling: SchedulerTime,
}

impl Simulator {
    /// The simulator of `cluster`, whose workers know the games of `registry`.
    pub fn new(registry: &Registry, cluster: Cluster) -> Result<Self, SearchError> {
        cluster.validate()?;
        let mut simulator = Self {
            registry: registry.clone(),
            cluster,
            tables: Vec::new(),
            scheduling: Default::default(),
        };
        simulator.clear_tables()?;
        Ok(simulator)
    }

    /// The real seconds that a step of the scheduler has taken, from which its cost is set.
    pub fn real_step_time(&self) -> f64 {
        self.scheduling.real.as_secs_f64() / self.scheduling.steps as f64
    }
}

impl Backend for Simulator {
    fn measure(
        &mut self,
        request: &Request,
        interrupt: &AtomicBool,
        observer: &mut dyn FnMut(Event),
    ) -> Result<Run, SearchError> {
        request.validate()?;
        let mut user = User::new(interrupt, observer);
        if self.cluster.managed {
            managed::run(
                &self.registry,
                &self.cluster,
                &self.tables,
                request,
                &mut user,
                &mut self.scheduling,
            )
        } else {
            unmanaged::run(&self.cluster, &self.tables[0], request, &mut user)
        }
    }

    fn clear_tables(&mut self) -> Result<(), SearchError> {
        self.tables.clear();
        for _ in 0..self.cluster.workers {
            // A page costs no virtual time, so a table has its full size from the start.
            let table = Table::new(self.cluster.table_bytes)?;
            table.use_all();
            self.tables.push(Arc::new(table));
        }
        Ok(())
    }
}
