//! A runtime on a thread of its own, whose connections stay alive whatever the command is doing.

use std::io;
use std::thread::{self, JoinHandle};

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::oneshot;

/// Room for 255 plies of large positions. It is touched only as it is used.
pub const STACK_BYTES: usize = 16 << 20;

/// A manager has a thread for this many workers, and at most this many threads.
const WORKERS_PER_THREAD: usize = 4;
const MOST_THREADS: usize = 4;

/// A runtime with so many `threads`, where a single one is the calling thread. For all but a
/// manager of many workers, more would only add wake-ups.
pub fn runtime(threads: usize) -> io::Result<Runtime> {
    if threads <= 1 {
        return Builder::new_current_thread().enable_all().build();
    }
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(threads).thread_name("manager").thread_stack_size(STACK_BYTES);
    builder.enable_all().build()
}

/// The threads of a manager that has up to so many `workers`.
pub fn manager_threads(workers: usize) -> usize {
    workers.div_ceil(WORKERS_PER_THREAD).min(MOST_THREADS).min(manyply_machine::cores())
}

/// The thread, which ends with all its tasks when this is dropped.
pub struct Background {
    handle: Handle,
    /// Dropping it tells the thread to end.
    stop: Option<oneshot::Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

impl Background {
    /// Starts the thread. It also ends when `work` does.
    pub fn start(name: &str, work: impl Future + Send + 'static) -> io::Result<Self> {
        Self::with_threads(name, 1, work)
    }

    /// The same, with the tasks that `work` starts on so many `threads`.
    pub fn with_threads(
        name: &str,
        threads: usize,
        work: impl Future + Send + 'static,
    ) -> io::Result<Self> {
        let (runtime, (stop, stopped)) = (runtime(threads)?, oneshot::channel());
        let handle = runtime.handle().clone();
        let builder = thread::Builder::new().name(name.to_owned()).stack_size(STACK_BYTES);
        let thread = builder.spawn(move || {
            runtime.block_on(async {
                tokio::select! {
                    _ = work => {}
                    _ = stopped => {}
                }
            });
        })?;
        Ok(Self { handle, stop: Some(stop), thread: Some(thread) })
    }

    /// Runs `task` on its thread, for as long as that lasts.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.handle.spawn(task);
    }

    /// Runs `future` on the calling thread, with the sockets, timers and tasks of this runtime.
    pub fn block_on<F: Future>(&self, future: F) -> F::Output {
        self.handle.block_on(future)
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.stop = None;
        _ = self.thread.take().map(JoinHandle::join);
    }
}
