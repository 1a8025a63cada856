//! Searches through a manager: one that is running, or one started for this command.

mod background;
pub mod launch;
mod remote;
pub mod sockets;
mod spawned;
pub mod tether;

use std::env::{self, VarError};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use manyply_common::InputError;
use manyply_common::text::{quoted, tidy};
pub use manyply_proto::Token;
pub use remote::{ConnectError, Remote};
pub use spawned::Spawned;

use crate::cli::failure::Failure;
use crate::cli::interrupt;

const TOKEN_VARIABLE: &str = "MANYPLY_TOKEN";

/// The token in `file`, or else in the environment, if there is one.
pub fn find_token(file: Option<&Path>) -> Result<Option<Token>, InputError> {
    let Some(file) = file else {
        return match env::var(TOKEN_VARIABLE) {
            Err(VarError::NotPresent) => Ok(None),
            text => Token::new(&text.unwrap_or_default())
                .map(Some)
                .map_err(|error| error.at(TOKEN_VARIABLE)),
        };
    };
    let place = format!("the token file '{}'", file.display());
    let mut bytes = Vec::new();
    let read = File::open(file).and_then(|file| file.take(4096).read_to_end(&mut bytes));
    read.map_err(|error| InputError::new(format!("cannot read {place}: {error}")))?;
    Token::new(&String::from_utf8_lossy(&bytes)).map(Some).map_err(|error| error.at(place))
}

/// Reads a `HOST:PORT` option.
pub fn address(text: &str) -> Result<String, String> {
    let text = tidy(text);
    let is_host = |host: &str| {
        let is_ipv6 = host
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
            .is_some_and(|inner| inner.parse::<std::net::Ipv6Addr>().is_ok());
        is_ipv6
            || (!host.is_empty()
                && host.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c)))
    };
    match text.rsplit_once(':') {
        Some((host, port)) if is_host(host) && port.parse::<u16>().is_ok() => Ok(text.to_owned()),
        _ => Err(format!(
            "{} is not HOST:PORT, such as head:7650, 10.0.0.1:7650 or [::1]:7650",
            quoted(text)
        )),
    }
}

/// A runtime on the calling thread. Messages are small, and a second thread would only add wake-ups.
pub fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

/// Sends the logs of a long-running service to standard error.
pub fn log_to_stderr() {
    // A user's program may have chosen its own subscriber.
    _ = tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false)
        .try_init();
}

/// Runs a service until Ctrl-C, or until it ends with the reason why.
pub fn run_service(service: impl Future<Output = String>) -> Result<(), Failure> {
    let runtime = runtime().map_err(|error| Failure::Run(format!("cannot start: {error}")))?;
    let interrupted = async {
        while interrupt::check().is_ok() {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    let failure = runtime.block_on(async {
        tokio::select! {
            reason = service => Failure::Run(reason),
            () = interrupted => Failure::Interrupted,
        }
    });
    // A worker's pool may still be searching, and the process need not wait for it.
    runtime.shutdown_background();
    Err(failure)
}
