//! What this process may use of the machine.

use std::fs;

/// The cores that this process may use, within its CPU mask and its container's quota.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The most memory that this process has held, in bytes, or 0 where the system does not say.
pub fn peak_memory() -> u64 {
    fs::read_to_string("/proc/self/status")
        .ok()
        .and_then(|status| kibibytes(&status, "VmHWM:"))
        .unwrap_or(0)
}

/// The bytes in a line such as `VmHWM: 1024 kB`.
fn kibibytes(text: &str, label: &str) -> Option<u64> {
    let rest = text.lines().find_map(|line| line.strip_prefix(label))?;
    rest.split_whitespace().next()?.parse::<u64>().ok()?.checked_mul(1024)
}
