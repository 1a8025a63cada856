//! A runtime on a thread of its own, whose connections stay alive whatever the command is doing.

use std::io;
use std::thread::{self, JoinHandle};

use tokio::runtime::Handle;
use tokio::sync::oneshot;

/// Room for 255 plies of large positions. It is touched only as it is used.
pub const STACK_BYTES: usize = 16 << 20;

/// A runtime on the calling thread. Messages are small, and a second thread would only add wake-ups.
pub fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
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
        let (runtime, (stop, stopped)) = (runtime()?, oneshot::channel());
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
