//! The rayon pool and the table that a process keeps from search to search.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::{Crew, Feed, Host, Parking, Problem};
use crate::table::Table;
use crate::{AnyPosition, counting};

/// Room for 255 plies and a quiescence of large positions. It is touched only as it is used.
const STACK_BYTES: usize = 16 << 20;

struct OnDrop<F: Fn()>(F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// A process's search threads, and their table.
pub struct Pool {
    threads: rayon::ThreadPool,
    table: Arc<Table>,
    host: Arc<Parking>,
}

impl Pool {
    /// Starts `threads` threads that share a table of `table_bytes`.
    pub fn new(threads: usize, table_bytes: usize) -> io::Result<Self> {
        let builder = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(STACK_BYTES)
            .thread_name(|index| format!("search-{index}"));
        Ok(Self {
            threads: builder.build().map_err(io::Error::other)?,
            table: Arc::new(Table::new(table_bytes)?),
            host: Arc::new(Parking::new(threads)),
        })
    }

    /// The number of threads.
    pub fn threads(&self) -> usize {
        self.threads.current_num_threads()
    }

    /// The table.
    pub fn table(&self) -> &Arc<Table> {
        &self.table
    }

    /// What the threads wait on, and the clock of their spans.
    pub fn host(&self) -> Arc<dyn Host> {
        self.host.clone()
    }

    /// Empties the table and touches all of it, so that the next search starts cold but pays for
    /// no page.
    pub fn clear_table(&self) {
        self.table.grow();
        self.threads
            .broadcast(|thread| self.table.clear_part(thread.index(), thread.num_threads()));
    }

    /// The sequences of `depth` plies that start with each move, as far as they are counted before
    /// `stop` is set. Now and then it tells `progress` what share is done.
    pub fn perft(
        &self,
        root: &AnyPosition,
        depth: u32,
        stop: &AtomicBool,
        progress: &mut dyn FnMut(f64),
    ) -> Vec<Option<u64>> {
        counting::divide(&self.threads, root, depth, stop, progress)
    }

    /// A crew for this pool.
    pub fn crew(&self, problem: Arc<Problem>, feed: Arc<dyn Feed>) -> Crew {
        Crew::new(problem, self.threads(), Arc::clone(&self.table), self.host(), feed)
    }

    /// Lends every thread to `crew` until it is closed.
    ///
    /// The pool is entered once, by broadcast. A thread that waited in rayon's `join` would pick up
    /// unrelated work on its own stack, and a cutoff would have to wait for that.
    pub fn lend(&self, crew: &Crew) {
        self.threads.broadcast(|thread| work(crew, thread.index(), &|| {}));
    }

    /// Like [`Self::lend`], while the caller does `meanwhile`, whose end closes the crew too. The
    /// first thread calls `on_close` as it returns, even from a panic.
    pub fn lend_while<T>(
        &self,
        crew: &Crew,
        on_close: &(dyn Fn() + Sync),
        meanwhile: impl FnOnce() -> T,
    ) -> T {
        self.threads.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, thread| work(crew, thread.index(), on_close));
            let _guard = OnDrop(|| crew.close());
            meanwhile()
        })
    }
}

fn work(crew: &Crew, thread: usize, on_close: &dyn Fn()) {
    let _guard = OnDrop(|| {
        // A game that panics must not leave the other threads waiting.
        crew.close();
        if thread == 0 {
            on_close();
        }
    });
    crew.work(thread);
}
