//! Ctrl-C. The first asks the command to stop and print what it has; the second exits at once.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{panic, process, thread};

use super::failure::{Failure, INTERRUPTED};

/// How soon a command that waits sees Ctrl-C.
const POLL_PERIOD: Duration = Duration::from_millis(20);
/// Room for 255 plies of large positions. It is touched only as it is used.
pub const STACK_BYTES: usize = 16 << 20;

static STOP: AtomicBool = AtomicBool::new(false);

/// The flag that Ctrl-C sets. The first call installs the handler.
pub fn flag() -> &'static AtomicBool {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| {
        // Where a user's program has set a handler of its own, Ctrl-C stays that program's business.
        let _ = ctrlc::set_handler(|| {
            if STOP.swap(true, Ordering::Relaxed) {
                process::exit(INTERRUPTED.into());
            }
        });
    });
    &STOP
}

/// Fails once Ctrl-C has been pressed.
pub fn check() -> Result<(), Failure> {
    if flag().load(Ordering::Relaxed) { Err(Failure::Interrupted) } else { Ok(()) }
}

/// The next message, or `None` once the sender is gone. Ctrl-C ends the wait.
pub fn receive<T>(messages: &Receiver<T>) -> Result<Option<T>, Failure> {
    loop {
        let message = messages.recv_timeout(POLL_PERIOD);
        check()?;
        if !matches!(message, Err(RecvTimeoutError::Timeout)) {
            return Ok(message.ok());
        }
    }
}

/// Does work that cannot watch the flag, and leaves it behind on Ctrl-C.
pub fn abandoning<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Failure> {
    check()?;
    let (running, ended) = mpsc::channel::<()>();
    let thread = spawn(move || {
        let _running = running;
        work()
    })?;
    receive(&ended)?;
    Ok(thread.join().unwrap_or_else(|reason| panic::resume_unwind(reason)))
}

/// Starts a thread that may run a game's code.
pub fn spawn<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<thread::JoinHandle<T>, Failure> {
    let spawned = thread::Builder::new().stack_size(STACK_BYTES).spawn(work);
    spawned.map_err(|error| Failure::Run(format!("cannot start a thread: {error}")))
}
