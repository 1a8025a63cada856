//! How `manager` and `worker` run and end.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use signal_hook::consts::SIGTERM;

use crate::cli::failure::Failure;
use crate::cli::interrupt;

/// How soon a signal is seen.
const SIGNAL_PERIOD: Duration = Duration::from_millis(100);

/// Resolves at the first Ctrl-C or SIGTERM after this call.
pub fn stop_signal() -> Result<impl Future<Output = ()>, Failure> {
    let terminated = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(SIGTERM, Arc::clone(&terminated)).map_err(cannot_start)?;
    Ok(async move {
        while interrupt::check().is_ok() && !terminated.load(Ordering::Relaxed) {
            tokio::time::sleep(SIGNAL_PERIOD).await;
        }
    })
}

/// Runs a service to its end. SIGTERM is how a service is meant to end, so it is no failure.
pub fn run(service: impl Future<Output = Result<(), String>>) -> Result<(), Failure> {
    let runtime = super::runtime().map_err(cannot_start)?;
    let served = runtime.block_on(service);
    // A pool may be stuck in a game's code, and the process need not wait for it.
    runtime.shutdown_background();
    served.map_err(Failure::Run).and_then(|()| interrupt::check())
}

fn cannot_start(error: io::Error) -> Failure {
    Failure::Run(format!("cannot start: {error}"))
}
