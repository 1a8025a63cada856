//! Where a manager listens, with room for thousands of connections.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};

use manyply_common::limits::MAX_WORKERS;
use manyply_machine as machine;
use tokio::net::TcpSocket;

/// The files that a manager holds besides its workers', with some for clients.
const SPARE_FILES: usize = 32;

/// Listens on the first of `addresses` that can be bound.
pub fn listen(addresses: &[SocketAddr]) -> io::Result<TcpListener> {
    let runtime = super::background::runtime(1)?;
    let _entered = runtime.enter();
    let listen = |address: SocketAddr| {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // A manager can then restart at once. On Windows it would let two share the port.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        // Past the usual queue of 128, workers that dial together would each wait for seconds.
        socket.listen(MAX_WORKERS as u32)?.into_std()
    };
    let none = Err(io::Error::other("the name has no address"));
    addresses.iter().fold(none, |bound, &address| bound.or_else(|_| listen(address)))
}

/// A wildcard cannot be dialled, so it becomes this machine's name.
pub fn for_others(address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        format!("{}:{}", machine::host_name(), address.port())
    } else {
        address.to_string()
    }
}

/// A wildcard becomes loopback.
pub fn for_this_machine(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    address
}

/// Raises the limit on open files, which is often 1,024, as far as the system lets it. Returns how
/// many workers there is then room for, where each takes `files_each`.
pub fn make_room(files_each: usize) -> usize {
    // The rest is for a running manager's clients.
    let wanted = MAX_WORKERS * files_each + 1024;
    (raise_file_limit(wanted as u64) as usize).saturating_sub(SPARE_FILES) / files_each
}

/// Returns the new limit, or `wanted` if that is less.
#[cfg(unix)]
fn raise_file_limit(wanted: u64) -> u64 {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    let limit = getrlimit(Resource::Nofile);
    let [current, raised] =
        [limit.current, limit.maximum].map(|files| files.unwrap_or(u64::MAX).min(wanted));
    let raise = || setrlimit(Resource::Nofile, Rlimit { current: Some(raised), ..limit }).is_ok();
    if current < raised && raise() { raised } else { current }
}

#[cfg(not(unix))]
fn raise_file_limit(wanted: u64) -> u64 {
    wanted
}
