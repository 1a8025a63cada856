//! A runtime on a thread of its own, whose connections stay alive whatever the command is doing.

use std::io;
use std::thread::{self, JoinHandle};

use tokio::runtime::Handle;
use tokio::sync::oneshot;

use crate::cli::interrupt::STACK_BYTES;

/// The thread, which ends with all its tasks when this is dropped.
pub struct Background {
    handle: Handle,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Background {
    /// Starts the thread. It also ends when `work` does.
    pub fn start(name: &str, work: impl Future + Send + 'static) -> io::Result<Self> {
        let (runtime, (running, stopped)) = (super::runtime()?, oneshot::channel());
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
        Ok(Self { handle, running: Some((running, thread)) })
    }

    /// Runs `future` on the calling thread, with the sockets, timers and tasks of this runtime.
    pub fn block_on<F: Future>(&self, future: F) -> F::Output {
        self.handle.block_on(future)
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if let Some((running, thread)) = self.running.take() {
            drop(running);
            _ = thread.join();
        }
    }
}
