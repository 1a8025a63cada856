//! How `manager` and `worker` run and end.

use std::io;
use std::time::Duration;

use crate::cli::failure::Failure;
use crate::cli::interrupt::{self, Signal};

/// How long a service waits for its threads to end their tasks.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(10);

/// Resolves at the first Ctrl-C or SIGTERM after this call.
pub fn stop_signal() -> impl Future<Output = ()> {
    interrupt::flag();
    async { _ = interrupt::signal().await }
}

/// Runs a service to its end, on so many `threads`. SIGTERM is how a service is meant to end, so it
/// is no failure.
pub fn run(
    threads: usize,
    service: impl Future<Output = Result<(), String>>,
) -> Result<(), Failure> {
    let runtime = crate::engine::background::runtime(threads).map_err(cannot_start)?;
    let served = runtime.block_on(service);
    // A pool may be stuck in a game's code, and the process need not wait for it. A manager's other
    // threads must have the time to close its journal.
    runtime.shutdown_timeout(if threads > 1 { SHUTDOWN_TIMEOUT } else { Duration::ZERO });
    served.map_err(Failure::Run)?;
    match interrupt::received() {
        Some(Signal::Interrupt) => Err(Failure::Interrupted),
        Some(Signal::Terminate) | None => Ok(()),
    }
}

fn cannot_start(error: io::Error) -> Failure {
    Failure::Run(format!("cannot start: {error}"))
}
